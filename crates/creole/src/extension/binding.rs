//! Turns extensions into a worker's builtins. A builtin holds no closure, so each finds its own by its address.

use super::signature::Failure;
use super::{Extension, Routine};
use crate::Value;
use crate::value::type_error;
use creole_heap::{Dict, HashMap, PayloadKind, Str, Tag, Trace, Untraced, Value as Guest};
use creole_php_runtime::{Library, NativeClass, PHP, names, throw, throw_error};
use creole_python_runtime::{ModuleDef, PYTHON, errors};
use creole_vm::{Builtin, BuiltinParameter, Cx, FromArg, Language, Result};
use std::any::Any;
use std::cell::RefCell;

#[derive(Default, Trace)]
struct Instance(Untraced<RefCell<Option<Box<dyn Any>>>>);

type Run = fn(&mut Cx, &[Guest]) -> Result<Guest>;

#[derive(Default)]
struct Bindings {
    routines: RefCell<HashMap<*const Builtin, &'static Routine>>,
    /// For each op that overrides another: that one, and the position of its operand.
    overridden: RefCell<HashMap<*const Builtin, (&'static Builtin, usize)>>,
    extensions: RefCell<Vec<&'static Extension>>,
}

fn routine_of(cx: &mut Cx, builtin: &Builtin) -> &'static Routine {
    cx.state::<Bindings>().routines.borrow()[&std::ptr::from_ref(builtin)]
}

fn running_builtin(cx: &Cx) -> &'static Builtin {
    cx.current_frame().and_then(|frame| frame.code().builtin).expect("a builtin runs in a frame of its own")
}

fn running_op(cx: &mut Cx) -> Result<&'static Builtin> {
    let frame = cx
        .current_frame()
        .filter(|frame| frame.code().builtin.is_none() && frame.instruction().op == creole_bytecode::Op::Extension);
    let op = frame.map(|frame| frame.code().unit().extensions[frame.instruction().index(1)]);
    let is_ours = |cx: &mut Cx, op| cx.state::<Bindings>().routines.borrow().contains_key(&std::ptr::from_ref(op));
    op.filter(|&op| is_ours(cx, op)).ok_or_else(|| cx.fault(creole_vm::Fault::BadCode))
}

/// An argument, converted as the running language converts those of its own builtins.
fn converted(cx: &mut Cx, argument: &Guest, index: usize, scalar: Option<Tag>) -> Result<Guest> {
    match scalar {
        Some(Tag::Bool) => bool::from_arg(cx, argument, index).map(Guest::from),
        Some(Tag::Int) => i64::from_arg(cx, argument, index).map(Guest::from),
        Some(Tag::Float) => f64::from_arg(cx, argument, index).map(Guest::from),
        Some(Tag::Str) => Str::from_arg(cx, argument, index).map(Guest::from),
        _ => Ok(argument.clone()),
    }
}

/// Runs a routine. Its result and its errors are for the language of the code that has called.
fn perform(cx: &mut Cx, routine: &Routine, this: Option<&Instance>, arguments: &[Guest]) -> Result<Guest> {
    let caller: &'static Language = cx.guest_frame().map_or(cx.language(), |frame| frame.code().language);
    let mut values = Vec::new();
    for (index, ((_, parameter), argument)) in routine.parameters.iter().zip(arguments).enumerate() {
        let is_absent = parameter.is_optional && (argument.is_unset() || argument.is_null());
        let argument = if is_absent {
            Guest::NULL
        } else {
            converted(cx, argument, index + usize::from(this.is_some()), parameter.scalar)?
        };
        values.push(Value::from_guest(cx, cx.language(), &argument)?);
    }
    let outcome = match this {
        Some(this) => (routine.body)(&mut this.0.borrow_mut(), values),
        None => (routine.body)(&mut None, values),
    };
    match outcome {
        Ok(result) => result.to_guest(cx, caller),
        Err(Failure::Mismatch(index)) => {
            let (name, parameter) = routine.parameters[index];
            Err(type_error(
                cx,
                caller,
                format!("{}(): argument '{name}' must be a valid {}", routine.name, parameter.name),
            ))
        }
        Err(Failure::Refused(why)) if caller == &PHP => Err(throw_error(cx, "RuntimeException", why)),
        Err(Failure::Refused(why)) => Err(creole_python_runtime::raise(cx, &errors::RUNTIME_ERROR, why)),
    }
}

fn run_function(cx: &mut Cx, arguments: &[Guest]) -> Result<Guest> {
    let routine = routine_of(cx, running_builtin(cx));
    perform(cx, routine, None, arguments)
}

fn run_method(cx: &mut Cx, arguments: &[Guest]) -> Result<Guest> {
    let routine = routine_of(cx, running_builtin(cx));
    let Some(this) = arguments[0].payload::<Instance>() else {
        throw!(cx, "TypeError", "{}() needs an instance of its class", routine.name)
    };
    perform(cx, routine, Some(this), &arguments[1..])
}

fn run_op(cx: &mut Cx, operands: &[Guest]) -> Result<Guest> {
    let routine = running_op(cx).map(|op| routine_of(cx, op))?;
    let given = operands.iter().take_while(|operand| !operand.is_unset()).count();
    if given > routine.parameters.len() || routine.parameters[given..].iter().any(|(_, it)| !it.is_optional) {
        let message = format!("the op {} takes {} operands, not {given}", routine.name, routine.parameters.len());
        return Err(type_error(cx, cx.language(), message));
    }
    perform(cx, routine, None, operands)
}

fn run_overrider(cx: &mut Cx, operands: &[Guest]) -> Result<Guest> {
    let (op, mut operands) = (running_op(cx)?, operands.to_vec());
    let (routine, (own, index)) =
        (routine_of(cx, op), cx.state::<Bindings>().overridden.borrow()[&std::ptr::from_ref(op)]);
    let text = cx.language().rules.text(cx, &operands[index])?;
    operands[index] = perform(cx, routine, None, &[text.into()])?;
    (own.run)(cx, &operands)
}

fn builtin(name: &'static str, parameters: &'static [BuiltinParameter], run: Run) -> Builtin {
    Builtin {
        name,
        parameters,
        takes_rest: false,
        rest_by_reference: false,
        takes_keywords: false,
        intrinsic: None,
        quick: None,
        run,
    }
}

/// The builtins of some routines. `leading` names the parameters that come before each one's own.
fn table(
    cx: &mut Cx,
    routines: &'static [Routine],
    leading: &[&'static str],
    run: Run,
    name: fn(&'static str) -> &'static str,
) -> &'static [Builtin] {
    let parameter = |name, optional| BuiltinParameter {
        name,
        optional,
        nullable: optional,
        named_only: false,
        by_reference: false,
    };
    let entry = |routine: &Routine| {
        let own = routine.parameters.iter().map(|(name, it)| parameter(name, it.is_optional));
        builtin(
            name(routine.name),
            leading.iter().map(|name| parameter(name, false)).chain(own).collect::<Vec<_>>().leak(),
            run,
        )
    };
    let table = &*routines.iter().map(entry).collect::<Vec<_>>().leak();
    cx.state::<Bindings>().routines.borrow_mut().extend(table.iter().map(std::ptr::from_ref).zip(routines));
    table
}

/// Gives an extension's module its classes.
fn add_classes(cx: &mut Cx, names: &Dict) -> Result<()> {
    let (name, extensions) = (
        names.find(cx, "__name__").and_then(Guest::as_str).cloned(),
        cx.state::<Bindings>().extensions.borrow().clone(),
    );
    for (class, _) in
        extensions.iter().filter(|it| name.as_ref().is_some_and(|name| *name == it.name)).flat_map(|it| &it.classes)
    {
        let value = names::builtin_class(cx, class).value().clone();
        names.set(cx, *class, value);
    }
    Ok(())
}

/// Registers an extension's ops, and gives what PHP and Python are to be installed with.
pub fn install(cx: &mut Cx, extension: &Extension) -> (&'static Library, &'static ModuleDef) {
    let extension = &*Box::leak(Box::new(extension.clone()));
    cx.state::<Bindings>().extensions.borrow_mut().push(extension);
    let ops = table(cx, &extension.ops, &[], run_op, creole_bytecode::embedder_op);
    cx.add_extensions(&PHP, ops);
    let mut class = |(name, methods): &'static (&'static str, Vec<Routine>)| {
        let methods = table(cx, methods, &["this"], run_method, |name| name);
        let source = &*format!("<?php final class {name} {{ private function __clone() {{}} }}").leak();
        (source, NativeClass { name, payload: PayloadKind::defaulted::<Instance>(), methods, static_methods: &[] })
    };
    let (sources, classes): (Vec<_>, Vec<_>) = extension.classes.iter().map(&mut class).unzip();
    let mut functions = |name| &*vec![table(cx, &extension.functions, &[], run_function, name)].leak();
    let library = Library {
        name: extension.name,
        functions: functions(|name| name.to_ascii_lowercase().leak()),
        classes: sources.leak(),
        native_classes: classes.leak(),
        ..Library::EMPTY
    };
    let module =
        ModuleDef { functions: functions(|name| name), finish: Some(add_classes), ..ModuleDef::new(extension.name) };
    (Box::leak(Box::new(library)), Box::leak(Box::new(module)))
}

/// The name of an op that passes one operand of a language's own op through an embedder's.
pub fn overrider(cx: &mut Cx, own: &str, operand: usize, op: &str) -> Result<&'static str> {
    let (name, bindings) = (creole_bytecode::label(&format!("{own} through {op}")), cx.state::<Bindings>());
    let find = |name| cx.extension_ops().find(|it| it.name == name);
    let (Some(own), Some(given), known) = (find(own), find(creole_bytecode::embedder_op(op)), find(name)) else {
        throw!(cx, "ValueError", "No extension has the op \"{op}\"")
    };
    if given.parameters.len() != 1 {
        throw!(cx, "ValueError", "The op \"{op}\" must take one operand to override another");
    } else if known.is_none() {
        let (table, routine) = (&*vec![builtin(name, own.parameters, run_overrider)].leak(), routine_of(cx, given));
        bindings.routines.borrow_mut().insert(table.as_ptr(), routine);
        bindings.overridden.borrow_mut().insert(table.as_ptr(), (own, operand));
        cx.add_extensions(if own.name.starts_with(PHP.name) { &PHP } else { &PYTHON }, table);
    }
    Ok(name)
}
