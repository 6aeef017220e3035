//! Properties that Rust computes. The class's source declares each with empty hooks, which these replace.

use creole_heap::{Array, Object, Value};
use creole_php_runtime::class::{self, Hook};
use creole_php_runtime::{arrays, callable};
use creole_vm::{Builtin, BuiltinParameter, Cx, Result, Type};

const PARAMETER: BuiltinParameter =
    BuiltinParameter { name: "value", optional: false, nullable: false, named_only: false, by_reference: false };

pub const fn hook(name: &'static str, sets: bool, run: fn(&mut Cx, &[Value]) -> Result<Value>) -> Builtin {
    let parameters: &[_] = if sets { &[PARAMETER, PARAMETER] } else { &[PARAMETER] };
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

/// A table of getters: `getters!(|cx, this: Type| { name => value, … })`. A value may use `?`.
#[macro_export]
macro_rules! getters {
    (|$cx:ident, $this:ident: $type:ty| { $($name:ident => $value:expr),* $(,)? }) => {
        &[$($crate::properties::hook(concat!("$", stringify!($name), "::get"), false, |$cx, arguments| {
            let $this = <$type as ::creole_vm::FromArg>::from_arg($cx, &arguments[0], 0)?;
            let _ = &$this;
            Ok(::creole_heap::Value::from($value))
        })),*]
    };
}

/// A table of setters: `setters!(|cx, this: Type| { name(value: Type) => change, … })`.
#[macro_export]
macro_rules! setters {
    (|$cx:ident, $this:ident: $type:ty| { $($name:ident($value:ident: $kind:ty) => $change:expr),* $(,)? }) => {
        &[$($crate::properties::hook(concat!("$", stringify!($name), "::set"), true, |$cx, arguments| {
            let $this = <$type as ::creole_vm::FromArg>::from_arg($cx, &arguments[0], 0)?;
            let $value = <$kind as ::creole_vm::FromArg>::from_arg($cx, &arguments[1], 1)?;
            $change;
            Ok(::creole_heap::Value::NULL)
        })),*]
    };
}

pub const fn join<const COUNT: usize>(mut tables: &[&[Builtin]]) -> [Builtin; COUNT] {
    let (mut all, mut filled) = ([const { hook("", false, |_, _| Ok(Value::NULL)) }; COUNT], 0);
    while let [table, others @ ..] = tables {
        let mut table = *table;
        while let [builtin, rest @ ..] = table {
            all[filled] = Builtin { ..*builtin };
            (filled, table) = (filled + 1, rest);
        }
        tables = others;
    }
    all
}

/// One table of builtins from several.
#[macro_export]
macro_rules! joined {
    ($($table:expr),* $(,)?) => { &$crate::properties::join::<{ 0 $(+ $table.len())* }>(&[$($table),*]) };
}

/// What `var_dump` shows: the object's own properties, and then the computed ones, the subclass's first.
pub fn debug_info(cx: &mut Cx, object: &Object) -> Result<Array> {
    let (mut shown, slots) =
        (arrays::to_array(cx, &object.into())?, class::members(cx, Type::of_object(object)).map(|it| it.slots.clone()));
    let computed: Vec<_> = slots.into_iter().flatten().filter(|it| it.is_computed()).collect();
    for property in computed.chunk_by(|left, right| left.owner == right.owner).rev().flatten() {
        if let Some(getter) = property.hook(Hook::Get) {
            let value = callable::call(cx, getter.function, &[object.into()])?;
            shown.insert(
                &property.name,
                if value.as_object().is_some() { "(object value omitted)".into() } else { value },
            );
        }
    }
    Ok(shown)
}

#[creole_vm::builtins]
impl DebugInfo {
    fn __debugInfo(cx: &mut Cx, this: Object) -> Result<Array> {
        debug_info(cx, &this)
    }
}
