//! The methods that `bytes` and `bytearray` have, and `str` does not.

use crate::native::type_name;
use crate::types::text::{Strand, codec};
use crate::{bail, protocol};
use creole_heap::{Str, Value};
use creole_vm::{Bytes, Cx, Result, builtins};

fn bytes_like(cx: &mut Cx, value: &Value) -> Result<Strand> {
    Strand::Bytes(Str::empty()).operand(cx, value, "")
}

fn from_hexadecimal(cx: &mut Cx, text: &[u8]) -> Result<Vec<u8>> {
    let mut bytes = Vec::with_capacity(text.len() / 2);
    let mut digits = text.iter().enumerate().map(|(at, &digit)| (at, digit, char::from(digit).to_digit(16)));
    while let Some(first) = digits.find(|(_, digit, _)| !matches!(digit, 9..=13 | b' ')) {
        match (first, digits.next()) {
            ((_, _, Some(high)), Some((_, _, Some(low)))) => bytes.push((high << 4 | low) as u8),
            ((at, _, None), _) | (_, Some((at, ..))) => {
                bail!(cx, VALUE_ERROR, "non-hexadecimal number found in fromhex() arg at position {at}")
            }
            _ => bail!(cx, VALUE_ERROR, "fromhex() arg must contain an even number of hexadecimal digits"),
        }
    }
    Ok(bytes)
}

#[builtins]
impl Methods {
    fn decode(cx: &mut Cx, this: Strand, encoding: Option<Str>, errors: Option<Str>) -> Result<Str> {
        codec::decode(cx, &this.to_str(), encoding, errors)
    }

    fn hex(cx: &mut Cx, this: Strand, sep: Option<&Value>, #[default(1)] bytes_per_sep: i64) -> Result<Str> {
        let sep: Option<Strand> = sep
            .map(|mark| protocol::length(cx, mark).and_then(|_| creole_vm::FromArg::from_arg(cx, mark, 1)))
            .transpose()?;
        match &sep {
            Some(mark) if mark.count() != 1 => bail!(cx, VALUE_ERROR, "sep must be length 1."),
            Some(mark) if !mark.is_ascii() => bail!(cx, VALUE_ERROR, "sep must be ASCII."),
            _ => {}
        }
        let mut text = Str::with_capacity(this.len() * 2);
        for (index, &byte) in this.iter().enumerate() {
            let from_edge = if bytes_per_sep < 0 { index } else { this.len() - index };
            if index > 0 && from_edge.is_multiple_of(bytes_per_sep.unsigned_abs() as usize) {
                text.push(sep.as_deref().unwrap_or_default());
            }
            text.push([byte >> 4, byte & 15].map(|digit| b"0123456789abcdef"[usize::from(digit)]));
        }
        Ok(text)
    }

    fn translate(cx: &mut Cx, this: Strand, table: &Value, delete: Option<&Value>) -> Result<Value> {
        let mut replacements: [_; 256] = std::array::from_fn(|byte| Some(byte as u8));
        if !table.is_null() {
            let Ok(table) = <[u8; 256]>::try_from(&*bytes_like(cx, table)?) else {
                bail!(cx, VALUE_ERROR, "translation table must be 256 characters long")
            };
            replacements = table.map(Some);
        }
        if let Some(deleted) = delete {
            bytes_like(cx, deleted)?.iter().for_each(|&byte| replacements[usize::from(byte)] = None);
        }
        Ok(this.with(cx, this.iter().filter_map(|&byte| replacements[usize::from(byte)]).collect::<Vec<_>>()))
    }
}

#[builtins]
impl ClassMethods {
    fn fromhex(cx: &mut Cx, class: &Value, string: &Value) -> Result<Value> {
        let Some(text) = Strand::of(cx, string) else {
            bail!(cx, TYPE_ERROR, "fromhex() argument must be str or bytes-like, not {}", type_name(cx, string))
        };
        let bytes = Value::bytes(from_hexadecimal(cx, &text)?);
        protocol::call(cx, class, &[bytes])
    }
}

#[builtins]
impl StaticMethods {
    fn maketrans(cx: &mut Cx, frm: &Value, to: &Value) -> Result<Bytes> {
        let (from, to) = (bytes_like(cx, frm)?, bytes_like(cx, to)?);
        if from.len() != to.len() {
            bail!(cx, VALUE_ERROR, "maketrans arguments must have same length");
        }
        let mut table: Vec<u8> = (0..=u8::MAX).collect();
        from.iter().zip(to.iter()).for_each(|(&from, &to)| table[usize::from(from)] = to);
        Ok(Bytes(table.into()))
    }
}
