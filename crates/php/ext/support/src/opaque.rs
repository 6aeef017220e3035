//! Classes such as `CurlHandle`, whose objects only hold the Rust state that functions work on.

use crate::type_error;
use creole_heap::{Native, Object, Payload, PayloadKind, Value};
use creole_php_runtime::{NativeClass, names};
use creole_vm::{Cx, FromArg, Result};

pub trait Opaque: Payload + Default {
    const CLASS: &'static str;
}

pub const fn class<T: Opaque>() -> NativeClass {
    NativeClass { name: T::CLASS, payload: PayloadKind::defaulted::<T>(), methods: &[], static_methods: &[] }
}

/// An object of such a class, and a parameter that takes one.
pub struct Handle<T>(pub Native<T>);

impl<T: Opaque> Handle<T> {
    pub fn new(cx: &mut Cx, state: T) -> Self {
        Self(Object::with(names::builtin_class(cx, T::CLASS).shape, state))
    }

    pub fn of(value: &Value) -> Option<Self> {
        value.as_object().and_then(Object::native).map(Self)
    }

    pub fn value(&self) -> Value {
        (&self.0).into()
    }
}

impl<T: Opaque> FromArg<'_> for Handle<T> {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Self::of(value).ok_or_else(|| type_error(cx, index, T::CLASS, value))
    }
}

impl<T> From<Handle<T>> for Value {
    fn from(handle: Handle<T>) -> Self {
        handle.0.into()
    }
}

impl<T> std::ops::Deref for Handle<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.0
    }
}
