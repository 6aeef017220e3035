//! Making calls, and looking at those that are running.

use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::trace::{self, Detail};
use creole_php_runtime::{Callable, PHP, callable, convert, errors, instance, names, scope, session, throw};
use creole_php_support::{type_error, value_error};
use creole_vm::{Arguments, Cx, FrameRef, Keywords, Result, Type, builtins};

pub const PROVIDE_OBJECT: i64 = 1;
pub const IGNORE_ARGS: i64 = 2;

/// The function that has called this builtin by its name, unless that is the top level.
fn caller(cx: &mut Cx) -> Result<Option<FrameRef>> {
    match cx.frames().nth(1).filter(|caller| caller.code().builtin.is_none()) {
        Some(caller) => Ok(Some(caller).filter(|caller| !caller.code().proto.flags.top_level)),
        None => throw!(cx, "Error", "Cannot call {}() dynamically", errors::current_function(cx)),
    }
}

fn spread(cx: &mut Cx, all: &Array) -> Result<Arguments> {
    let mut arguments = Arguments::default();
    for (key, value) in all.iter() {
        match key {
            KeyRef::Str(name) => arguments.named.push((name.clone(), value.clone())),
            _ if arguments.named.is_empty() => arguments.positional.push(value.clone()),
            _ => throw!(cx, "Error", "Cannot use positional argument after named argument"),
        }
    }
    Ok(arguments)
}

/// A static method, bound to the class that `static` stands for now if that derives from its own.
fn forwarded(cx: &mut Cx, callback: Callable) -> Result<Value> {
    let Some(called) = scope::called_class(cx) else {
        throw!(cx, "Error", "Cannot call {}() when no class scope is active", errors::current_function(cx))
    };
    Ok(match callable::unwrap(&callback.0) {
        Some((function, bound)) if matches!(&bound[..], [class] if Type::from_value(class).is_some_and(|class| called.is_subtype(class))) => {
            callable::bind(cx, function.into(), called.value().clone())
        }
        _ => callback.0,
    })
}

#[builtins]
impl Functions {
    #[name("exit")]
    #[name("die")]
    fn exit(cx: &mut Cx, #[default(0.into())] status: Value) -> Result<()> {
        let status = match convert::string_of(&status) {
            Some(text) => cx.print(text).map(|()| 0)?,
            None if names::is_instance(&status, "Stringable") => {
                convert::to_string(cx, &status).and_then(|text| cx.print(text)).map(|()| 0)?
            }
            None if status.tag().is_counted() => return Err(type_error(cx, 0, "string|int", &status)),
            None if status.is_null() => creole_php_support::deprecate_null(cx, 0, "string|int").map(|()| 0)?,
            None => <i64 as creole_vm::FromArg>::from_arg(cx, &status, 0)?,
        };
        Err(cx.exit(status as i32))
    }

    #[name("clone")]
    fn clone_with(cx: &mut Cx, object: &Value, withProperties: Option<Array>) -> Result<Value> {
        instance::clone(cx, object, withProperties.as_ref())
    }

    fn call_user_func(cx: &mut Cx, callback: Callable, named: Keywords, args: &[Value]) -> Result<Value> {
        cx.call_from(&PHP, &callback.0, Arguments::new(args).with_named(named.pairs(cx)))
    }

    fn call_user_func_array(cx: &mut Cx, callback: Callable, args: Array) -> Result<Value> {
        spread(cx, &args).and_then(|arguments| cx.call_from(&PHP, &callback.0, arguments))
    }

    fn forward_static_call(cx: &mut Cx, callback: Callable, args: &[Value]) -> Result<Value> {
        forwarded(cx, callback).and_then(|callee| callable::call(cx, &callee, args))
    }

    fn forward_static_call_array(cx: &mut Cx, callback: Callable, args: Array) -> Result<Value> {
        let callee = if scope::class(cx).is_some() { forwarded(cx, callback)? } else { callback.0 };
        Self::call_user_func_array(cx, Callable(callee), args)
    }

    fn register_shutdown_function(cx: &mut Cx, callback: Callable, args: &[Value]) {
        session(cx).shutdown_functions.push_back((callback.0, args.to_vec()));
    }

    fn register_tick_function(cx: &mut Cx, callback: Callable, args: &[Value]) -> bool {
        session(cx).tick_functions.push((callback.0, args.to_vec()));
        true
    }

    fn unregister_tick_function(cx: &mut Cx, callback: Callable) -> Result<()> {
        let session = session(cx);
        let position = session.tick_functions.iter().position(|(known, _)| callable::same_target(known, &callback.0));
        if position.is_some() && position == session.running_tick {
            throw!(cx, "Error", "Registered tick function cannot be unregistered while it is being executed");
        }
        position.map(|position| session.tick_functions.remove(position));
        Ok(())
    }

    fn func_num_args(cx: &mut Cx) -> Result<usize> {
        let Some(frame) = caller(cx)? else {
            throw!(cx, "Error", "func_num_args() must be called from a function context")
        };
        Ok(frame.argument_count().saturating_sub(trace::has_receiver(frame.code()).into()))
    }

    fn func_get_args(cx: &mut Cx) -> Result<Array> {
        let Some(frame) = caller(cx)? else {
            throw!(cx, "Error", "func_get_args() cannot be called from the global scope")
        };
        Ok(trace::arguments(cx, frame).collect())
    }

    fn func_get_arg(cx: &mut Cx, position: i64) -> Result<Value> {
        let Ok(position) = usize::try_from(position) else {
            return Err(value_error(cx, 0, "must be greater than or equal to 0"));
        };
        let Some(frame) = caller(cx)? else {
            throw!(cx, "Error", "func_get_arg() cannot be called from the global scope")
        };
        let found = trace::arguments(cx, frame).nth(position);
        found.ok_or_else(|| {
            errors::argument_error(
                cx,
                "Error",
                0,
                "must be less than the number of the arguments passed to the currently executed function",
            )
        })
    }

    fn get_defined_vars(cx: &mut Cx) -> Result<Array> {
        let Some(table) = caller(cx).map(|_| scope::variables(cx))? else {
            throw!(cx, "Error", "Cannot call get_defined_vars() dynamically")
        };
        let mut all = Array::new();
        for name in table.pairs(cx).iter().filter(|(_, value)| !value.is_unset()).filter_map(|(name, _)| name.as_str())
        {
            let variable = names::variable(cx, &table, name);
            all.insert(name, instance::carried(cx, variable.raw(cx)));
        }
        Ok(all)
    }

    fn debug_backtrace(cx: &mut Cx, #[default(PROVIDE_OBJECT)] options: i64, #[default(0)] limit: i64) -> Array {
        let detail = Detail { arguments: options & IGNORE_ARGS == 0, instances: options & PROVIDE_OBJECT != 0 };
        let frames = trace::record(cx, cx.frames().skip(1), detail);
        let calls = trace::calls(cx, &frames, detail.arguments);
        if limit > 0 { calls.values().take(limit as usize).collect() } else { calls }
    }

    fn debug_print_backtrace(cx: &mut Cx, #[default(0)] options: i64, #[default(0)] limit: i64) -> Result<()> {
        let calls = Self::debug_backtrace(cx, options & IGNORE_ARGS, limit);
        let text = Str::from(trace::lines(cx, &calls));
        cx.print(text)
    }
}
