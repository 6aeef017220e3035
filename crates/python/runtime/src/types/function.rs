//! Functions and bound methods.

use super::cell::{CELL, Variable};
use super::code::CodeObject;
use crate::{PYTHON, TypeDef, attribute, bail, mapping, protocol};
use creole_heap::{Dict, List, Native, Str, Tag, Tuple, Value};
use creole_vm::{Arguments, Bound, Code, Cx, Function, Keywords, Result, builtins};

pub static FUNCTION: TypeDef = TypeDef {
    methods: &[Calling::BUILTINS, Binding::BUILTINS, FunctionMethods::BUILTINS],
    getters: &[Names::BUILTINS, FunctionGetters::BUILTINS],
    setters: &[Renaming::BUILTINS, FunctionSetters::BUILTINS],
    has_dict: true,
    is_final: true,
    ..TypeDef::with_payload::<Function>("function")
};

pub static METHOD: TypeDef = TypeDef {
    methods: &[Calling::BUILTINS, BoundMethods::BUILTINS],
    getters: &[BoundGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Bound>("method")
};

/// Whether a function takes the instance first when a class holds it. Of the builtins, only a type's methods do.
#[inline]
pub fn binds(code: &Code) -> bool {
    match code.builtin {
        Some(builtin) => code.proto.qualified_name.len() > builtin.name.len() && builtin.name != "__new__",
        None => code.language == &PYTHON || code.proto.flags.implicit_receiver,
    }
}

pub fn bound(cx: &mut Cx, function: Value, receiver: Value) -> Value {
    match function.payload::<Function>().map(|it| it.code).filter(|code| code.builtin.is_some() && binds(code)) {
        Some(code) => super::builtin_function::bound(cx, code, Bound { function, receiver }),
        None => METHOD.make(cx, Bound { function, receiver }).into(),
    }
}

/// A function that calls a callee.
pub(crate) fn indirect(cx: &mut Cx, callee: Value) -> Value {
    let call = cx.builtin(&PYTHON, &Calling::BUILTINS[0], "function.");
    bound(cx, call, callee)
}

#[builtins]
impl Calling {
    fn __call__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&PYTHON, this, Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }
}

#[builtins]
impl Binding {
    fn __get__(cx: &mut Cx, this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_null() { this } else { bound(cx, this, instance) }
    }
}

#[builtins]
impl FunctionMethods {
    fn __new__(
        cx: &mut Cx,
        _class: &Value,
        code: Native<CodeObject>,
        globals: &Value,
        name: Option<Str>,
        argdefs: Option<Tuple>,
        closure: Option<Tuple>,
        kwdefaults: Option<Dict>,
    ) -> Result<Value> {
        let Some(globals) = crate::builtins::adopt_globals(cx, globals) else {
            bail!(
                cx,
                TYPE_ERROR,
                "function() argument 'globals' must be dict, not {}",
                crate::type_of(cx, globals).name
            )
        };
        let function = from_code(cx, &code, &globals, &closure.unwrap_or_default())?;
        name.into_iter().for_each(|name| Renaming::__name__(cx, function.clone(), name));
        FunctionSetters::__defaults__(cx, function.clone(), argdefs);
        FunctionSetters::__kwdefaults__(cx, function.clone(), kwdefaults);
        Ok(function.into())
    }

    fn __repr__(cx: &mut Cx, this: Native<Function>) -> Result<String> {
        let name = Names::__qualname__(cx, this.clone());
        Ok(format!("<function {} at {:#x}>", protocol::text(cx, &name)?, this.object().address()))
    }
}

pub(crate) fn from_code(
    cx: &mut Cx,
    code: &Native<CodeObject>,
    globals: &Dict,
    closure: &[Value],
) -> Result<Native<Function>> {
    let captures = closure.iter().map(|cell| cell.payload::<Variable>().map(|it| Value::cell(Tag::Var, it.0.clone())));
    let Some(captures) = captures.collect::<Option<Vec<_>>>() else {
        bail!(cx, TYPE_ERROR, "arg 5 (closure) expected cell")
    };
    let (name, wanted) = (&code.proto().name, code.proto().captures as usize);
    if captures.len() != wanted {
        bail!(cx, VALUE_ERROR, "{name} requires closure of length {wanted}, not {}", captures.len());
    }
    let linked = CodeObject::link(code, cx, globals)?;
    Ok(FUNCTION.make(cx, Function::new(linked, captures)))
}

pub(crate) fn evaluate_annotations(cx: &mut Cx, annotate: &Value) -> Result<Value> {
    const VALUES: Value = Value::int(1);
    let annotations =
        if protocol::is_callable(cx, annotate) { protocol::call(cx, annotate, &[VALUES])? } else { Dict::new().into() };
    if super::dict::subject(&annotations).is_none() {
        bail!(cx, TYPE_ERROR, "__annotate__ returned non-dict of type '{}'", crate::type_of(cx, &annotations).name);
    }
    Ok(annotations)
}

pub(crate) fn checked_annotate(cx: &mut Cx, annotate: Option<Value>) -> Result<Value> {
    match annotate {
        None => bail!(cx, TYPE_ERROR, "cannot delete __annotate__ attribute"),
        Some(annotate) if annotate.is_null() || protocol::is_callable(cx, &annotate) => Ok(annotate),
        Some(_) => bail!(cx, TYPE_ERROR, "__annotate__ must be callable or None"),
    }
}

/// The code object that a function shows, which may have more flags than the code that it runs.
pub(crate) fn code_object(cx: &mut Cx, function: &Function) -> Native<CodeObject> {
    let shown = renamed(cx, function, "__code__").and_then(|code| code.as_object()?.native());
    shown.unwrap_or_else(|| CodeObject::of(cx, function.code))
}

pub(crate) fn renamed(cx: &Cx, function: &Function, name: &str) -> Option<Value> {
    function.details.get(cx).as_ref()?.find(cx, name).cloned()
}

#[builtins]
impl Names {
    fn __name__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__name__").unwrap_or_else(|| cx.intern(&this.code.proto.name).into())
    }

    fn __qualname__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__qualname__").unwrap_or_else(|| cx.intern(&this.code.proto.qualified_name).into())
    }

    fn __doc__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__doc__")
            .unwrap_or_else(|| this.code.proto.documentation.as_ref().map(|text| cx.intern(text)).into())
    }

    fn __module__(cx: &mut Cx, this: Native<Function>) -> Value {
        let own = this.code.linked.map_or_else(|| "builtins".into(), |unit| unit.globals.find(cx, "__name__").into());
        renamed(cx, &this, "__module__").unwrap_or(own)
    }
}

pub(crate) fn rename(cx: &mut Cx, function: &Function, name: &str, value: Option<Value>) {
    function.details.get_mut(cx).get_or_insert_default().clone().set(cx, name, value);
}

#[builtins]
impl Renaming {
    fn __name__(cx: &mut Cx, this: Native<Function>, name: Str) {
        rename(cx, &this, "__name__", Some(name.into()));
    }

    fn __qualname__(cx: &mut Cx, this: Native<Function>, name: Str) {
        rename(cx, &this, "__qualname__", Some(name.into()));
    }

    fn __doc__(cx: &mut Cx, this: Native<Function>, text: Option<Value>) {
        rename(cx, &this, "__doc__", text);
    }

    fn __module__(cx: &mut Cx, this: Native<Function>, module: Option<Value>) {
        rename(cx, &this, "__module__", module);
    }
}

#[builtins]
impl FunctionSetters {
    fn __defaults__(cx: &mut Cx, this: Native<Function>, given: Option<Tuple>) {
        let (signature, given, defaults) =
            (&this.code.proto.signature, given.unwrap_or_default(), this.defaults.get_mut(cx));
        defaults.resize(signature.parameters.len(), Value::UNSET);
        let mut given = given.iter().rev().cloned();
        defaults[..signature.positional()].iter_mut().rev().for_each(|place| *place = given.next().unwrap_or_default());
    }

    fn __kwdefaults__(cx: &mut Cx, this: Native<Function>, given: Option<Dict>) {
        let parameters = &this.code.proto.signature.parameters;
        this.defaults.get_mut(cx).resize(parameters.len(), Value::UNSET);
        for (index, parameter) in parameters.iter().enumerate().filter(|(_, parameter)| parameter.named_only) {
            this.defaults.get_mut(cx)[index] =
                given.as_ref().and_then(|given| given.find(cx, &parameter.name)).cloned().unwrap_or_default();
        }
    }

    fn __code__(cx: &mut Cx, this: Native<Function>, code: Option<&Value>) -> Result<()> {
        let Some(code) = code.and_then(|code| code.as_object()?.native::<CodeObject>()) else {
            bail!(cx, TYPE_ERROR, "__code__ must be set to a code object")
        };
        let (old, new) = (this.code.proto, code.proto());
        if old.captures != new.captures {
            bail!(
                cx,
                VALUE_ERROR,
                "{}() requires a code object with {} free vars, not {}",
                old.name,
                old.captures,
                new.captures
            );
        } else if (&old.code, &*old.constants, old.line) != (&new.code, &*new.constants, new.line)
            && !std::ptr::eq(old, new)
        {
            bail!(cx, NOT_IMPLEMENTED_ERROR, "Creole cannot change the instructions of a function");
        }
        rename(cx, &this, "__code__", Some(code.into()));
        Ok(())
    }

    fn __annotate__(cx: &mut Cx, this: Native<Function>, annotate: Option<Value>) -> Result<()> {
        let annotate = checked_annotate(cx, annotate)?;
        if !annotate.is_null() {
            rename(cx, &this, "__annotations__", None);
        }
        rename(cx, &this, "__annotate__", Some(annotate));
        Ok(())
    }

    fn __annotations__(cx: &mut Cx, this: Native<Function>, annotations: Option<Value>) -> Result<()> {
        if annotations.as_ref().is_some_and(|it| !it.is_null() && super::dict::subject(it).is_none()) {
            bail!(cx, TYPE_ERROR, "__annotations__ must be set to a dict object");
        }
        rename(cx, &this, "__annotations__", annotations);
        rename(cx, &this, "__annotate__", None);
        Ok(())
    }

    fn __type_params__(cx: &mut Cx, this: Native<Function>, parameters: Tuple) {
        rename(cx, &this, "__type_params__", Some(parameters.into()));
    }
}

#[builtins]
impl FunctionGetters {
    fn __globals__(cx: &mut Cx, this: Native<Function>) -> Option<Value> {
        this.code.linked.map(|unit| crate::builtins::globals_object(cx, &unit.globals))
    }

    fn __builtins__(cx: &mut Cx, this: Native<Function>) -> Option<Value> {
        this.code.linked.map(|unit| crate::builtins::of_globals(cx, &unit.globals))
    }

    fn __closure__(cx: &mut Cx, this: Native<Function>) -> Option<Tuple> {
        let cells: Tuple = this
            .captures()
            .iter()
            .filter_map(Value::as_cell)
            .map(|cell| CELL.make(cx, Variable(cell.clone())))
            .collect();
        (!cells.is_empty()).then_some(cells)
    }

    fn __annotate__(cx: &mut Cx, this: Native<Function>) -> Option<Value> {
        renamed(cx, &this, "__annotate__")
    }

    fn __annotations__(cx: &mut Cx, this: Native<Function>) -> Result<Value> {
        if let Some(known) = renamed(cx, &this, "__annotations__").filter(|known| !known.is_null()) {
            return Ok(known);
        }
        let annotate = renamed(cx, &this, "__annotate__").into();
        evaluate_annotations(cx, &annotate)
            .inspect(|annotations| rename(cx, &this, "__annotations__", Some(annotations.clone())))
    }

    fn __type_params__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__type_params__").unwrap_or_else(|| Tuple::empty().into())
    }

    fn __code__(cx: &mut Cx, this: Native<Function>) -> Option<Native<CodeObject>> {
        this.code.linked.map(|_| code_object(cx, &this))
    }

    fn __kwdefaults__(cx: &mut Cx, this: Native<Function>) -> Option<Dict> {
        let (defaults, parameters) = (Dict::new(), this.code.proto.signature.parameters.iter());
        for (parameter, default) in parameters.zip(this.defaults.cloned(cx)) {
            if parameter.named_only && !default.is_unset() {
                defaults.set(cx, &parameter.name, default);
            }
        }
        Some(defaults).filter(|defaults| defaults.len(cx) > 0)
    }

    fn __defaults__(cx: &mut Cx, this: Native<Function>) -> Option<Tuple> {
        let positional = this.defaults.get(cx).iter().take(this.code.proto.signature.positional());
        Some(positional.filter_map(Value::if_set).collect::<Tuple>()).filter(|defaults| !defaults.is_empty())
    }
}

#[builtins]
impl BoundMethods {
    fn __new__(cx: &mut Cx, _class: &Value, function: Value, instance: Value) -> Result<Native<Bound>> {
        if !protocol::is_callable(cx, &function) {
            bail!(cx, TYPE_ERROR, "first argument must be callable");
        } else if instance.is_null() {
            bail!(cx, TYPE_ERROR, "instance must not be None");
        }
        Ok(METHOD.make(cx, Bound { function, receiver: instance }))
    }

    fn __reduce__(cx: &mut Cx, this: Native<Bound>) -> Result<Tuple> {
        attribute::named(cx, &this.function, "__name__")
            .map(|name| crate::reduce::by_builtin(cx, "getattr", [this.receiver.clone(), name]))
    }

    fn __dir__(cx: &mut Cx, this: Native<Bound>) -> List {
        let own = this.function.as_object().map(|function| function.attributes(cx)).unwrap_or_default();
        let names = attribute::names(cx, &this.into());
        own.into_iter().for_each(|(name, _)| names.push(cx, name));
        names
    }

    fn __get__(this: Native<Bound>, _instance: &Value, _owner: Option<&Value>) -> Native<Bound> {
        this
    }

    fn __getattr__(cx: &mut Cx, this: Native<Bound>, name: Str) -> Result<Value> {
        attribute::get(cx, &this.function, &name)
    }

    pub fn __eq__(cx: &mut Cx, this: Native<Bound>, other: &Value) -> Value {
        let same = other
            .payload::<Bound>()
            .map(|other| other.function.is(&this.function) && other.receiver.is(&this.receiver));
        protocol::or_not_implemented(cx, same)
    }

    fn __hash__(this: Native<Bound>) -> i64 {
        mapping::hash_identity(&this.function) ^ mapping::hash_identity(&this.receiver)
    }

    fn __repr__(cx: &mut Cx, this: Native<Bound>) -> Result<String> {
        let mut names =
            ["__qualname__", "__name__"].into_iter().map(|name| attribute::find(cx, &this.function, &name.into()));
        let name = names
            .find_map(Result::transpose)
            .transpose()?
            .filter(|name| name.as_str().is_some())
            .unwrap_or_else(|| "?".into());
        Ok(format!("<bound method {} of {}>", protocol::text(cx, &name)?, protocol::repr(cx, &this.receiver)?))
    }
}

#[builtins]
impl BoundGetters {
    fn __func__(this: Native<Bound>) -> Value {
        this.function.clone()
    }

    fn __self__(this: Native<Bound>) -> Value {
        this.receiver.clone()
    }

    fn __doc__(cx: &mut Cx, this: Native<Bound>) -> Result<Value> {
        attribute::named(cx, &this.function, "__doc__")
    }
}
