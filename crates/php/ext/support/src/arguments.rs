//! Kinds of parameters, and checks on them.

use crate::{type_error, value_error};
use creole_heap::{Array, Str, Tag, Value};
use creole_php_runtime::{arrays, convert};
use creole_vm::{Cx, FromArg, Reference, Result};
use std::ops::Range;
use std::os::unix::ffi::OsStrExt;

/// An argument that must not be negative.
#[inline]
pub fn size(cx: &mut Cx, index: usize, number: i64) -> Result<usize> {
    usize::try_from(number).map_err(|_| value_error(cx, index, "must be greater than or equal to 0"))
}

#[inline]
pub fn array_argument(cx: &mut Cx, index: usize, value: &Value) -> Result<Array> {
    arrays::as_array(cx, value)?.ok_or_else(|| type_error(cx, index, "array", value))
}

/// A parameter that is an array, of which only the first and the last element matter.
pub struct Ends(pub Array);

impl FromArg<'_> for Ends {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        arrays::ends(cx, value)?.map(Self).ok_or_else(|| type_error(cx, index, "array", value))
    }
}

/// The variadic arguments, of which the first has this index.
pub fn array_arguments(cx: &mut Cx, first: usize, values: &[Value]) -> Result<Vec<Array>> {
    (first..).zip(values).map(|(index, value)| array_argument(cx, index, value)).collect()
}

/// Assigns to a parameter that is passed by reference, if it was given.
#[inline]
pub fn assign(cx: &mut Cx, target: Option<&Reference>, value: impl Into<Value>) {
    if let Some(Reference(cell)) = target {
        cell.set(cx, value.into());
    }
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

pub fn caller_is_strict(cx: &Cx) -> bool {
    cx.frames().nth(1).is_some_and(|caller| caller.code().proto.flags.strict)
}

/// Reports null for a parameter whose type is a union.
pub fn deprecate_null(cx: &mut Cx, index: usize, union: &str) -> Result<()> {
    let parameter = cx.frames().next().and_then(|it| it.code().proto.signature.parameters.get(index));
    let name = parameter.map_or("", |it| &it.name);
    crate::deprecated(cx, format!("Passing null to parameter #{} (${name}) of type {union} is deprecated", index + 1))
}

/// A parameter of type `int|float`.
#[derive(Clone, Copy)]
pub enum Number {
    Int(i64),
    Float(f64),
}

impl FromArg<'_> for Number {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let ready = value.as_int().map(Self::Int).or_else(|| value.as_float().map(Self::Float));
        ready.map_or_else(|| Self::convert(cx, value, index), Ok)
    }
}

impl Number {
    fn convert(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let spelled = convert::string_of(value).and_then(|text| convert::numeric(text));
        match spelled.as_ref().unwrap_or(value).tag() {
            _ if convert::foreign(value).is_some() => f64::from_arg(cx, value, index).map(Self::Float),
            _ if caller_is_strict(cx) => Err(type_error(cx, index, "int|float", value)),
            Tag::Float => f64::from_arg(cx, value, index).map(Self::Float),
            Tag::Int | Tag::Bool => i64::from_arg(cx, value, index).map(Self::Int),
            Tag::Null => deprecate_null(cx, index, "int|float").map(|()| Self::Int(0)),
            _ => Err(type_error(cx, index, "int|float", value)),
        }
    }

    #[inline]
    pub fn float(self) -> f64 {
        match self {
            Self::Int(number) => number as f64,
            Self::Float(number) => number,
        }
    }
}

/// A string parameter that goes to the operating system, so it has no null byte.
#[derive(Clone, Default)]
pub struct Path(pub Str);

impl FromArg<'_> for Path {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let text = Str::from_arg(cx, value, index)?;
        if text.contains(&0) { Err(value_error(cx, index, "must not contain any null bytes")) } else { Ok(Self(text)) }
    }
}

impl std::ops::Deref for Path {
    type Target = Str;
    fn deref(&self) -> &Str {
        &self.0
    }
}

impl AsRef<std::path::Path> for Path {
    fn as_ref(&self) -> &std::path::Path {
        std::ffi::OsStr::from_bytes(&self.0).as_ref()
    }
}

/// A parameter of type `string|int`.
#[derive(Clone)]
pub enum IntOrText {
    Int(i64),
    Text(Str),
}

impl FromArg<'_> for IntOrText {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match value.tag() {
            Tag::Int => i64::from_arg(cx, value, index).map(Self::Int),
            Tag::Str | Tag::Bytes => Str::from_arg(cx, value, index).map(Self::Text),
            _ if caller_is_strict(cx) => Err(type_error(cx, index, "string|int", value)),
            Tag::Float if value.as_float().is_some_and(|it| it.abs() >= i64::MAX as f64 || it.is_nan()) => {
                Str::from_arg(cx, value, index).map(Self::Text)
            }
            Tag::Bool | Tag::Float => i64::from_arg(cx, value, index).map(Self::Int),
            Tag::Null => deprecate_null(cx, index, "string|int").map(|()| Self::Int(0)),
            _ if creole_php_runtime::names::is_instance(value, "Stringable") => {
                Str::from_arg(cx, value, index).map(Self::Text)
            }
            _ => Err(type_error(cx, index, "string|int", value)),
        }
    }
}
