//! What PHP's extensions share: kinds of parameters, reports, and ways through arrays and bytes.

mod arguments;
mod elements;
pub mod ini;
pub mod inner;
mod objects;
pub mod opaque;
mod reports;
pub mod text;
mod texts;

pub use arguments::{
    Ends, IntOrText, Number, Path, array_argument, array_arguments, assign, caller_is_strict, deprecate_null, size,
    span,
};
pub use creole_heap::{Array, Value};
pub use elements::{add, carried, change_array, element, referenced_array, resolved, store_array};
pub use objects::{exported_properties, methods, public_properties, throw_with_code};
pub use reports::{deprecated, deprecated_function, fail, notice, type_error, value_error, warning};
pub use texts::Texts;

pub const FALSE: Value = Value::bool(false);
pub const TRUE: Value = Value::bool(true);

/// The result of a function that gives `false` for nothing.
pub trait OrFalse {
    fn or_false(self) -> Value;
}

impl<T: Into<Value>> OrFalse for Option<T> {
    #[inline]
    fn or_false(self) -> Value {
        self.map_or(FALSE, Into::into)
    }
}

/// An array with string keys: `record! { "name" => value }`.
#[macro_export]
macro_rules! record {
    ($($key:expr => $value:expr),* $(,)?) => {{
        let mut record = $crate::Array::new();
        $(record.put($key, $value);)*
        record
    }};
}

/// A list of values of different types.
#[macro_export]
macro_rules! list {
    ($($value:expr),* $(,)?) => { $crate::Array::from_iter([$($crate::Value::from($value)),*]) };
}

/// Declares `fn constant`, for `Library::constant`.
#[macro_export]
macro_rules! constants {
    ($($name:ident = $value:expr),* $(,)?) => {
        pub fn constant(_: &mut ::creole_vm::Cx, name: &str) -> Option<$crate::Value> {
            match name {
                $(stringify!($name) => Some($value.into()),)*
                _ => None,
            }
        }
    };
}

/// Gives a result that is a few times the size of its input, unless making it has passed the memory limit.
#[inline]
pub fn within_limit<T>(cx: &mut creole_vm::Cx, result: T) -> creole_vm::Result<T> {
    cx.reserve(0, 0).map(|()| result)
}

/// Calls a function of another extension.
pub fn call_named(cx: &mut creole_vm::Cx, name: &str, arguments: &[Value]) -> creole_vm::Result<Value> {
    creole_php_runtime::callable::call(cx, &name.into(), arguments)
}
