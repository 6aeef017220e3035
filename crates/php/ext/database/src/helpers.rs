//! What the classes need and PHP code cannot do.

use creole_bytecode::Modifiers;
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{callable, class, errors, member, names, throw_error, trace};
use creole_vm::{Code, Cx, Request, Result, Type, builtins};

/// The function or the method of a database extension that the program has called.
fn entry(cx: &Cx) -> Option<&'static Code> {
    let is_public = |code: &&Code| {
        let name = trace::function_name(code);
        ["PDO", "Pdo", "SQLite3", "mysqli"].iter().any(|start| name.starts_with(start))
    };
    cx.frames().map(|frame| frame.code()).take_while(|code| code.proto.flags.internal).filter(is_public).last()
}

fn caller_name(cx: &Cx) -> String {
    entry(cx).map(trace::function_name).unwrap_or_default()
}

#[builtins]
impl Statics {
    fn caller(cx: &mut Cx, _class: &Value) -> String {
        caller_name(cx)
    }

    /// The start of a complaint about one of the caller's arguments.
    fn argument(cx: &mut Cx, _class: &Value, name: Str) -> String {
        let number = entry(cx).and_then(|code| {
            let index = code.proto.signature.parameters.iter().position(|it| name == it.name.as_str())?;
            Some(format!("#{} ", index + usize::from(!trace::has_receiver(code))))
        });
        format!("{}(): Argument {}(${name})", caller_name(cx), number.unwrap_or_default())
    }

    /// Whether the program drops the result of the method that asks.
    #[name("isResultDiscarded")]
    fn is_result_discarded(cx: &mut Cx, _class: &Value) -> bool {
        cx.frames().nth(2).is_some_and(errors::drops_result)
    }

    /// Whether `open_basedir` allows a path. It warns if not.
    fn allows(cx: &mut Cx, _class: &Value, path: Str) -> Result<bool> {
        basedir::check_for(cx, &caller_name(cx), &path)
    }

    /// Sets properties as a method of the object's class would, or else as anyone may.
    fn fill(
        cx: &mut Cx,
        _class: &Value,
        object: Object,
        names: Array,
        values: Array,
        #[default(true)] is_own: bool,
    ) -> Result<()> {
        let (scope, object) = (is_own.then(|| Type::of_object(&object)), Value::from(object));
        names.values().filter_map(Value::as_str).zip(values.values()).try_for_each(|(name, value)| {
            let request = Request { scope, ..member::request(cx, &object, name, 0) };
            member::write(cx, request, value.clone())
        })
    }

    /// An object's constructor, whatever its visibility.
    fn constructor(cx: &mut Cx, _class: &Value, object: Object) -> Option<Value> {
        let method = class::method(cx, Type::of_object(&object), "__construct")?;
        Some(callable::bind(cx, method.function.clone(), object.into()))
    }

    /// A callable that the program has given, which may be a method that only its caller can see.
    fn closure(cx: &mut Cx, _class: &Value, given: &Value) -> Result<Value> {
        let scope =
            cx.frames().map(|frame| frame.code()).find(|code| !code.proto.flags.internal).and_then(|it| it.scope);
        if let Some([receiver, name]) = given.as_array().and_then(Array::packed)
            && let Some(method) = Type::of(receiver).zip(name.as_str()).and_then(|(class, name)| {
                class::method_named(cx, class, &names::lowercase(name))
                    .filter(|it| it.is_visible(scope) && !it.modifiers.has(Modifiers::SHARED))
            })
        {
            return Ok(callable::bind(cx, method.function.clone(), receiver.clone()));
        }
        callable::resolve(cx, given)?.map_err(|why| throw_error(cx, "TypeError", why))
    }

    /// Each value under both its name and its index.
    fn both(_class: &Value, names: Array, values: Array, is_name_first: bool) -> Array {
        let mut row = Array::new();
        for ((index, name), value) in (0..).zip(names.values().filter_map(Value::as_str)).zip(values.values()) {
            is_name_first.then(|| row.insert(name, value));
            // A column whose name is a number keeps that key.
            row.get(index).is_none().then(|| row.insert(index, value));
            (!is_name_first).then(|| row.insert(name, value));
        }
        row
    }

    /// A stream whose work an object's `read`, `write` and `seek` do. Each gives false if it fails.
    fn stream(cx: &mut Cx, _class: &Value, device: &Value, kind: Str, mode: Str) -> Value {
        crate::stream::open(cx, device, &kind, &mode)
    }
}
