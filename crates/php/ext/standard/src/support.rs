//! What the groups of functions share.

use creole_heap::{Array, KeyRef, Tag, Value};
use creole_php_runtime::{arrays, convert, errors};
use creole_vm::{Cx, FromArg, Raised, Result};
use std::ops::Range;

pub fn value_error(cx: &mut Cx, index: usize, complaint: &str) -> Raised {
    errors::argument_error(cx, "ValueError", index, complaint)
}

pub fn type_error(cx: &mut Cx, index: usize, expected: &str, given: &Value) -> Raised {
    let complaint = format!("must be of type {expected}, {} given", convert::value_name(given));
    errors::argument_error(cx, "TypeError", index, &complaint)
}

/// An argument that must not be negative.
pub fn size(cx: &mut Cx, index: usize, number: i64) -> Result<usize> {
    usize::try_from(number).map_err(|_| value_error(cx, index, "must be greater than or equal to 0"))
}

pub fn array_argument(cx: &mut Cx, index: usize, value: &Value) -> Result<Array> {
    arrays::as_array(cx, value)?.ok_or_else(|| type_error(cx, index, "array", value))
}

/// The variadic arguments, of which the first has this index.
pub fn array_arguments(cx: &mut Cx, first: usize, values: &[Value]) -> Result<Vec<Array>> {
    (first..).zip(values).map(|(index, value)| array_argument(cx, index, value)).collect()
}

/// The part of a sequence that an offset and a length choose. Negative ones count from the end.
#[inline]
pub fn span(total: usize, offset: i64, length: Option<i64>) -> Range<usize> {
    let place = |at: i64, from: usize| match usize::try_from(at) {
        Ok(at) => from.saturating_add(at).min(total),
        Err(_) => total.saturating_sub(at.unsigned_abs() as usize),
    };
    let start = place(offset, 0);
    start..length.map_or(total, |length| place(length, start).max(start))
}

/// An element for another array: a reference stays one only while something else shares it.
#[inline(always)]
pub fn carried(cx: &Cx, element: &Value) -> Value {
    if element.tag() == Tag::Ref && element.count() > 1 { element } else { element.resolve(cx) }.clone()
}

/// Adds an element under its key if that is a string or `keep_key`, and at the end otherwise.
#[inline]
pub fn add(array: &mut Array, key: KeyRef<'_>, value: Value, keep_key: bool) {
    match key {
        KeyRef::Int(_) if !keep_key => _ = array.push(value),
        _ => array.insert(key, value),
    }
}

/// A parameter of type `int|float`.
pub enum Number {
    Int(i64),
    Float(f64),
}

impl FromArg<'_> for Number {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let spelled = convert::string_of(value).and_then(|text| convert::numeric(text));
        match spelled.as_ref().unwrap_or(value).tag() {
            Tag::Float => f64::from_arg(cx, value, index).map(Self::Float),
            Tag::Int | Tag::Bool | Tag::Null => i64::from_arg(cx, value, index).map(Self::Int),
            _ => Err(type_error(cx, index, "int|float", value)),
        }
    }
}

impl Number {
    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }
}
