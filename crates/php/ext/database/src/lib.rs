//! What PHP's database extensions share.
//!
//! Each has a low half in Rust, which throws `__SqlError`, and its public classes in PHP, which report that error in
//! their own ways.

pub mod charset;
mod helpers;
pub mod lifetime;
mod stream;
mod tls;
mod wire;

pub use tls::Tls;
pub use wire::Wire;

use creole_heap::{Array, PayloadKind, Str, Trace, Value};
use creole_php_runtime::{Library, NativeClass, errors, restore};
use creole_php_support::{element, methods};
use creole_vm::{Builtin, Cx, Raised};

pub static LIBRARY: Library = Library {
    name: "PDO",
    classes: &[include_str!("classes.php")],
    native_classes: &[methods("__Database", &[], helpers::Statics::BUILTINS)],
    ..Library::EMPTY
};

pub struct SqlError {
    pub state: Str,
    pub code: i64,
    pub message: Str,
}

impl SqlError {
    pub fn new(state: impl Into<Str>, code: i64, message: impl Into<Str>) -> Self {
        Self { state: state.into(), code, message: message.into() }
    }

    pub fn throw(self, cx: &mut Cx) -> Raised {
        let exception = errors::new_exception(cx, "__SqlError", self.message);
        let mut fields = [("code", Value::from(self.code)), ("state", self.state.into())].into_iter();
        let outcome = fields.try_for_each(|(name, value)| restore::set_property(cx, &exception, &name.into(), value));
        outcome.err().unwrap_or_else(|| cx.raise(exception.into()))
    }
}

pub const fn with_payload(name: &'static str, payload: PayloadKind, methods: &'static [Builtin]) -> NativeClass {
    NativeClass { name, payload, methods, static_methods: &[] }
}

#[derive(Default, Trace)]
struct Opaque {}

/// A class whose objects can be neither cloned nor serialized.
pub const fn opaque(name: &'static str) -> NativeClass {
    with_payload(name, PayloadKind::defaulted::<Opaque>(), &[])
}

/// What a connection is opened with, by name.
pub struct Options<'a>(pub &'a Cx, pub &'a Array);

impl Options<'_> {
    /// Empty if it is missing.
    pub fn text(&self, name: &str) -> Str {
        element(self.0, self.1, name).and_then(|it| it.as_str().cloned()).unwrap_or_default()
    }

    /// Zero if it is missing.
    pub fn number(&self, name: &str) -> i64 {
        element(self.0, self.1, name).and_then(|it| it.as_int().or(it.as_bool().map(i64::from))).unwrap_or(0)
    }

    /// No limit unless it is positive.
    pub fn seconds(&self, name: &str) -> Option<std::time::Duration> {
        u32::try_from(self.number(name)).ok().filter(|&it| it > 0).map(|it| std::time::Duration::from_secs(it.into()))
    }
}
