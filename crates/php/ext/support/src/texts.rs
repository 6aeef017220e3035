//! A parameter of type `array|string`.

use crate::{resolved, type_error};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{arrays, convert, names};
use creole_vm::{Cx, FromArg, Result};

#[derive(Clone)]
pub enum Texts {
    One(Str),
    Many(Array),
}

impl FromArg<'_> for Texts {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        value.as_str().map_or_else(|| Self::convert(cx, value, index), |text| Ok(Self::One(text.clone())))
    }
}

impl Texts {
    fn convert(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match arrays::as_array(cx, value)? {
            Some(array) => Ok(Self::Many(array)),
            None if value.is_null() && !crate::arguments::caller_is_strict(cx) => {
                crate::arguments::deprecate_null(cx, index, "array|string").map(|()| Self::One(Str::empty()))
            }
            None if value.as_object().is_some()
                && convert::foreign(value).is_none()
                && !names::is_instance(value, "Stringable") =>
            {
                Err(type_error(cx, index, "array|string", value))
            }
            None => Str::from_arg(cx, value, index).map(Self::One),
        }
    }

    /// The string, or the elements, which may be references.
    pub fn values(&self) -> impl Iterator<Item = Value> {
        let (one, many) = match self {
            Self::One(text) => (Some(text.into()), None),
            Self::Many(array) => (None, Some(array.values().cloned())),
        };
        one.into_iter().chain(many.into_iter().flatten())
    }

    /// The string for ever, or the elements once.
    pub fn padded(&self) -> impl Iterator<Item = Value> {
        let again = if let Self::One(text) = self { Some(text) } else { None };
        self.values().chain(again.into_iter().cycle().map(Value::from))
    }

    /// Changes the string, or each element under its key. Where the change gives nothing, an element is left out.
    #[inline]
    pub fn map(&self, cx: &mut Cx, mut change: impl FnMut(&mut Cx, Str) -> Result<Option<Str>>) -> Result<Value> {
        let array = match self {
            Self::One(text) => return change(cx, text.clone()).map(Value::from),
            Self::Many(array) => array,
        };
        let mut changed = Array::new();
        for (key, element) in array.iter() {
            let text = convert::to_string(cx, &resolved(cx, element))?;
            change(cx, text)?.into_iter().for_each(|text| changed.insert(key, text));
        }
        Ok(changed.into())
    }
}
