//! `bytes`.

use super::int::Index;
use super::text::{self, Strand};
use crate::native::type_name;
use crate::{Boxed, TypeDef, bail, iteration};
use creole_heap::{Locked, Str, Trace, Untraced, Value};
use creole_vm::{Cx, Result};
use std::rc::Rc;

pub static BYTES: TypeDef = TypeDef {
    methods: &[text::Sequence::BUILTINS, text::Comparisons::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("bytes")
};

/// A reader shares the bytes, so that it needs no copy and sees no change while it runs.
#[derive(Default, Trace)]
pub struct ByteArray(pub Untraced<Locked<Rc<Vec<u8>>>>);

pub static BYTE_ARRAY: TypeDef = TypeDef::with_payload::<ByteArray>("bytearray");

pub fn new_array(cx: &mut Cx, bytes: Vec<u8>) -> Value {
    BYTE_ARRAY.make(cx, ByteArray(Untraced(Locked::new(Rc::new(bytes))))).into()
}

pub fn byte(cx: &mut Cx, value: &Value, what: &str) -> Result<u8> {
    match u8::try_from(Index::of(cx, value)?.get().saturated()) {
        Ok(byte) => Ok(byte),
        Err(_) => bail!(cx, VALUE_ERROR, "{what} must be in range(0, 256)"),
    }
}

/// The bytes of a bytes-like value, or of an iterable of integers.
pub fn gather(cx: &mut Cx, source: &Value) -> Result<Str> {
    let iterator = match Strand::of(cx, source) {
        Some(Strand::Text(_)) => None,
        Some(bytes) => return Ok(bytes.to_str()),
        None => iteration::try_iterator(cx, source)?,
    };
    let Some(iterator) = iterator else {
        bail!(cx, TYPE_ERROR, "cannot convert '{}' object to bytes", type_name(cx, source))
    };
    let mut bytes = Str::empty();
    while let Some(item) = iteration::next(cx, &iterator)? {
        bytes.push([byte(cx, &item, "bytes")?]);
    }
    Ok(bytes)
}
