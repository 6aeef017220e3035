//! What the types of a Rust closure say about calling it.

use crate::{FromValue, Value};
use creole_heap::Tag;

#[derive(Clone, Copy)]
pub struct Parameter {
    pub name: &'static str,
    pub scalar: Option<Tag>,
    pub is_optional: bool,
}

pub enum Failure {
    /// The argument at this position is not of its parameter's type.
    Mismatch(usize),
    Refused(String),
}

/// A result: anything that converts into a [`Value`], or a `Result` of that. An error is thrown with its text, as
/// `RuntimeException` in PHP and `RuntimeError` in Python.
pub trait Outcome {
    fn into_value(self) -> Result<Value, String>;
}

impl<T: Into<Value>> Outcome for T {
    fn into_value(self) -> Result<Value, String> {
        Ok(self.into())
    }
}

impl<T: Into<Value>, E: std::fmt::Display> Outcome for Result<T, E> {
    fn into_value(self) -> Result<Value, String> {
        self.map(Into::into).map_err(|error| error.to_string())
    }
}

/// A function or a closure with up to six parameters that implement [`FromValue`].
pub trait Function<Parameters>: Send + Sync + 'static {
    type Output;
    #[doc(hidden)]
    fn parameters() -> Vec<Parameter>;
    #[doc(hidden)]
    fn call(&self, arguments: Vec<Value>) -> Result<Self::Output, Failure>;
}

/// The same, with `&mut T` before those parameters.
pub trait Method<T, Parameters>: Send + Sync + 'static {
    type Output;
    #[doc(hidden)]
    fn parameters() -> Vec<Parameter>;
    #[doc(hidden)]
    fn call(&self, this: &mut T, arguments: Vec<Value>) -> Result<Self::Output, Failure>;
}

fn parameter<T: FromValue>() -> Parameter {
    Parameter { name: T::NAME, scalar: T::SCALAR, is_optional: T::IS_OPTIONAL }
}

fn take<T: FromValue>(arguments: &mut [Value], index: usize) -> Result<T, Failure> {
    T::from_value(std::mem::take(&mut arguments[index])).ok_or(Failure::Mismatch(index))
}

macro_rules! arities {
    ($(($($type:ident $index:literal),*))*) => {$(
        impl<Body: Fn($($type),*) -> R + Send + Sync + 'static, R, $($type: FromValue),*> Function<($($type,)*)> for Body {
            type Output = R;

            fn parameters() -> Vec<Parameter> {
                vec![$(parameter::<$type>()),*]
            }

            fn call(&self, mut _arguments: Vec<Value>) -> Result<R, Failure> {
                Ok(self($(take(&mut _arguments, $index)?),*))
            }
        }

        impl<Body: Fn(&mut T, $($type),*) -> R + Send + Sync + 'static, T, R, $($type: FromValue),*> Method<T, ($($type,)*)> for Body {
            type Output = R;

            fn parameters() -> Vec<Parameter> {
                vec![$(parameter::<$type>()),*]
            }

            fn call(&self, this: &mut T, mut _arguments: Vec<Value>) -> Result<R, Failure> {
                Ok(self(this, $(take(&mut _arguments, $index)?),*))
            }
        }
    )*};
}

arities!(() (A 0) (A 0, B 1) (A 0, B 1, C 2) (A 0, B 1, C 2, D 3) (A 0, B 1, C 2, D 3, E 4) (A 0, B 1, C 2, D 3, E 4, F 5));
