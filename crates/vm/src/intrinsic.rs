//! Builtins whose common cases the VM can do itself, in the interpreter and in machine code.

use crate::Cx;
use creole_heap::{Kind, Lookup, Str, Value};

/// A promise that a builtin agrees with the VM wherever [`Intrinsic::apply`] gives a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Intrinsic {
    /// The bytes in a string.
    ByteLength,
    /// The elements of a container.
    Count,
    /// The elements of a container, or the characters of an ASCII string.
    Length,
    /// The code of a string that is one ASCII character.
    CharacterCode,
    /// The string of one ASCII character.
    Character,
    SquareRoot,
    Absolute,
    /// A tuple itself, if it has the given length.
    OfLength,
    /// Appends to a list.
    Push,
    /// Its quick answer for a value and a class rests on their shapes or tags, until a type's members are all
    /// invalidated.
    ByClass,
    /// A dict's value for a key, or a default.
    GetOr,
}

impl Intrinsic {
    /// Runs no guest code, and frees nothing.
    #[inline(always)]
    pub fn apply(self, cx: &mut Cx, first: &Value, second: Option<&Value>, third: Option<&Value>) -> Option<Value> {
        Some(match (self, first.kind(), second) {
            (Self::ByteLength, Kind::Str(text), None) => text.len().into(),
            (Self::Length, Kind::Str(text), None) if text.is_ascii() => text.len().into(),
            (Self::Count, Kind::Array(array), None) => array.len().into(),
            (Self::Count | Self::Length, Kind::List(list), None) => list.items(cx).len().into(),
            (Self::Count | Self::Length, Kind::Tuple(tuple), None) => tuple.len().into(),
            (Self::Count | Self::Length, Kind::Dict(dict), None) => dict.len(cx).into(),
            (Self::CharacterCode, Kind::Str(text), None) if matches!(**text, [0..128]) => i64::from(text[0]).into(),
            (Self::Character, Kind::Int(code @ 0..128), None) => Str::byte(code as u8).into(),
            (Self::SquareRoot, Kind::Float(number), None) if number >= 0.0 => number.sqrt().into(),
            (Self::Absolute, Kind::Float(number), None) => number.abs().into(),
            (Self::Absolute, Kind::Int(number), None) => number.checked_abs()?.into(),
            (Self::OfLength, Kind::Tuple(tuple), Some(length))
                if third.is_none() && length.as_int() == Some(tuple.len() as i64) =>
            {
                first.clone()
            }
            (Self::Push, Kind::List(list), Some(item)) if third.is_none() => {
                list.push(cx, item);
                Value::NULL
            }
            (Self::GetOr, Kind::Dict(dict), Some(key)) => match dict.lookup(cx, key) {
                Lookup::Found(position) => dict.value_at(cx, position).clone(),
                Lookup::Missing { .. } => third.map_or(Value::NULL, Value::clone),
                Lookup::Undecided => return None,
            },
            _ => return None,
        })
    }
}
