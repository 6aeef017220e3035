//! The library's classes and their objects.

use creole_heap::{Array, KeyRef, PayloadKind, Str, Value};
use creole_php_runtime::{NativeClass, arrays, callable, errors, restore};
use creole_php_runtime::{class, lazy, member};
use creole_vm::{Builtin, Cx, Raised, Result, Type};

/// The Rust methods of a class that has no payload.
pub const fn methods(
    name: &'static str,
    methods: &'static [Builtin],
    static_methods: &'static [Builtin],
) -> NativeClass {
    NativeClass { name, payload: PayloadKind::NONE, methods, static_methods }
}

pub fn throw_with_code(cx: &mut Cx, class: &str, message: impl Into<Str>, code: i64) -> Raised {
    let exception = errors::new_exception(cx, class, message);
    restore::set_property(cx, &exception, &"code".into(), code.into())
        .err()
        .unwrap_or_else(|| cx.raise(exception.into()))
}

/// What a cast to array shows, but of a lazy object once it is initialised, and with the values of `get` hooks.
pub fn exported_properties(cx: &mut Cx, value: &Value) -> Result<Array> {
    let Some(object) = value.as_object() else { return arrays::to_array(cx, value) };
    let real = lazy::initialised(cx, object)?;
    if !class::members(cx, Type::of_object(&real)).is_some_and(|it| it.slots.iter().any(|slot| slot.is_hooked())) {
        return arrays::to_array(cx, &real.into());
    }
    let mut all = Array::new();
    for property in member::stored(cx, &real) {
        match property.declared.and_then(|it| it.hook(class::Hook::Get)) {
            Some(hook) => {
                all.insert(&property.mangled_name(), callable::call(cx, hook.function, std::slice::from_ref(value))?)
            }
            None if property.value.is_unset() => {}
            None => all.insert(&property.mangled_name(), property.value),
        }
    }
    Ok(all)
}

/// What a cast to array shows of an object, without its private and protected properties.
pub fn public_properties(cx: &mut Cx, object: &Value) -> Result<Array> {
    let (all, mut public) = (exported_properties(cx, object)?, Array::new());
    let is_mangled = |key| matches!(key, KeyRef::Str(key) if key.starts_with(b"\0"));
    all.iter()
        .filter(|&(key, _)| !is_mangled(key) && !callable::is_closure(object))
        .for_each(|(key, value)| public.insert(key, value));
    Ok(public)
}
