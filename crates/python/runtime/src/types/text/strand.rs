//! What `str`, `bytes` and `bytearray` have in common, so that they can share their methods.

use super::unicode;
use crate::native::type_name;
use crate::types::bytes::{self, ByteArray};
use crate::{bail, unbox};
use creole_heap::{Buf, Heap, Kind, Str, Value};
use creole_vm::{Cx, FromArg, Result};
use std::borrow::Cow;
use std::ops::Range;
use std::rc::Rc;

/// A run of units, which are characters for text and bytes for the others. An offset counts bytes, and a position
/// counts units.
#[derive(Clone)]
pub enum Strand {
    Text(Str),
    Bytes(Str),
    Array(Rc<Buf<u8>>),
}

impl Strand {
    #[inline]
    pub fn of(heap: &Heap, value: &Value) -> Option<Self> {
        match unbox(value).kind() {
            Kind::Str(text) => Some(Self::Text(text.clone())),
            Kind::Bytes(bytes) => Some(Self::Bytes(bytes.clone())),
            _ => {
                let array = value
                    .payload::<ByteArray>()
                    .or_else(|| value.payload::<crate::buffer::Numbers>().map(|numbers| &*numbers.storage));
                let viewed = || {
                    value
                        .payload::<crate::buffer::View>()
                        .filter(|view| !view.is_released(heap))
                        .map(|view| Self::Bytes(view.to_bytes(heap)))
                };
                array.map(|array| array.strand(heap)).or_else(viewed)
            }
        }
    }

    #[inline]
    pub fn is_text(&self) -> bool {
        matches!(self, Self::Text(_))
    }

    /// The text, if some of its characters take more than a byte.
    #[inline]
    pub fn wide(&self) -> Option<&Str> {
        match self {
            Self::Text(text) if !text.is_ascii() => Some(text),
            _ => None,
        }
    }

    /// Another value's strand, if both are text or neither is.
    #[inline]
    pub fn like(&self, heap: &Heap, value: &Value) -> Option<Self> {
        Self::of(heap, value).filter(|other| other.is_text() == self.is_text())
    }

    /// As [`Self::like`]. The error for text starts with `subject`.
    #[inline]
    pub fn operand(&self, cx: &mut Cx, value: &Value, subject: &str) -> Result<Self> {
        match self.like(cx, value) {
            Some(other) => Ok(other),
            None if self.is_text() => bail!(cx, TYPE_ERROR, "{subject}must be str, not {}", type_name(cx, value)),
            None => bail!(cx, TYPE_ERROR, "a bytes-like object is required, not '{}'", type_name(cx, value)),
        }
    }

    #[inline]
    pub fn count(&self) -> usize {
        self.wide().map_or(self.len(), Str::char_count)
    }

    #[inline]
    pub fn offset(&self, position: usize) -> usize {
        self.wide().map_or(position.min(self.len()), |text| text.char_offset(position))
    }

    /// How many units lie between two offsets.
    #[inline]
    pub fn count_in(&self, range: Range<usize>) -> usize {
        self.wide().map_or(range.len(), |text| text[range].iter().filter(|&&byte| !is_continuation(byte)).count())
    }

    /// The unit at an offset, and the offset of the next.
    #[inline]
    pub fn unit_at(&self, offset: usize) -> Option<(u32, usize)> {
        match (self, *self.get(offset)?) {
            (Self::Text(text), 0x80..) => text.char_at(offset),
            (_, byte) => Some((byte.into(), offset + 1)),
        }
    }

    /// The unit that ends at an offset, and its own offset.
    #[inline]
    pub fn unit_before(&self, end: usize) -> Option<(u32, usize)> {
        let start = self[..end].iter().rposition(|&byte| !self.is_text() || !is_continuation(byte))?;
        Some((self.unit_at(start)?.0, start))
    }

    pub fn units(&self) -> impl Iterator<Item = u32> {
        std::iter::successors(self.unit_at(0), |&(_, next)| self.unit_at(next)).map(|(unit, _)| unit)
    }

    #[inline]
    pub fn is_space(&self, unit: u32) -> bool {
        if self.is_text() { unicode::is_space(unit) } else { matches!(unit, 9..=13 | 32) }
    }

    pub fn to_str(&self) -> Str {
        match self {
            Self::Text(text) | Self::Bytes(text) => text.clone(),
            Self::Array(bytes) => Str::new(bytes),
        }
    }

    /// A value of the same builtin type, with other contents.
    #[inline]
    pub fn with(&self, cx: &mut Cx, contents: impl Into<Str>) -> Value {
        match self {
            Self::Text(_) => contents.into().into(),
            Self::Bytes(_) => Value::bytes(contents),
            Self::Array(_) => bytes::new_array(cx, &contents.into()),
        }
    }

    /// The value for what lies between two offsets.
    #[inline]
    pub fn part(&self, cx: &mut Cx, range: Range<usize>) -> Value {
        match self {
            Self::Text(text) => text.slice(range).into(),
            Self::Bytes(bytes) => Value::bytes(bytes.slice(range)),
            Self::Array(bytes) => bytes::new_array(cx, &bytes[range]),
        }
    }

    /// The text that a number is read from: without the space around it, and with every decimal digit in ASCII.
    pub fn numeral(&self) -> Cow<'_, str> {
        match self.wide() {
            None => std::str::from_utf8(self)
                .unwrap_or_default()
                .trim_matches([' ', '\t', '\n', '\x0B', '\x0C', '\r'])
                .into(),
            Some(text) => text.lossy().trim().chars().map(unicode::to_ascii_digit).collect(),
        }
    }
}

#[inline]
pub fn is_continuation(byte: u8) -> bool {
    byte & 0xC0 == 0x80
}

impl std::ops::Deref for Strand {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match self {
            Self::Text(text) | Self::Bytes(text) => text,
            Self::Array(bytes) => bytes,
        }
    }
}

impl FromArg<'_> for Strand {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match Self::of(cx, value) {
            Some(strand) => Ok(strand),
            None => Str::from_arg(cx, value, index).map(Self::Text),
        }
    }

    #[inline]
    fn exactly(value: &Value) -> Option<Self> {
        unbox(value).as_str().cloned().map(Self::Text)
    }
}
