//! Encoding text as UTF-8, ASCII or Latin-1, and decoding it.

use super::escape;
use crate::{bail, errors};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Raised, Result};
use std::ops::Range;

#[derive(Clone, Copy, PartialEq)]
enum Encoding {
    Utf8,
    Ascii,
    Latin1,
}

const SURROGATES: Range<u32> = 0xD800..0xE000;
/// `surrogateescape` keeps a stray byte as the surrogate this much above it.
const ESCAPE_BASE: u32 = 0xDC00;

impl Encoding {
    fn named(cx: &mut Cx, name: Option<Str>) -> Result<Self> {
        let Some(name) = name else { return Ok(Self::Utf8) };
        let plain: Vec<_> = name.iter().filter(|it| it.is_ascii_alphanumeric()).map(u8::to_ascii_lowercase).collect();
        match &plain[..] {
            b"utf8" | b"u8" | b"utf" => Ok(Self::Utf8),
            b"ascii" | b"usascii" | b"646" => Ok(Self::Ascii),
            b"latin1" | b"latin" | b"l1" | b"iso88591" => Ok(Self::Latin1),
            _ => bail!(cx, LOOKUP_ERROR, "unknown encoding: {name}"),
        }
    }

    fn name(self) -> &'static str {
        match self {
            Self::Utf8 => "utf-8",
            Self::Ascii => "ascii",
            Self::Latin1 => "latin-1",
        }
    }

    fn can_encode(self, code: u32) -> bool {
        match self {
            Self::Utf8 => !SURROGATES.contains(&code),
            Self::Ascii => code < 0x80,
            Self::Latin1 => code < 0x100,
        }
    }

    fn limit(self) -> &'static str {
        match self {
            Self::Utf8 => "surrogates not allowed",
            Self::Ascii => "ordinal not in range(128)",
            Self::Latin1 => "ordinal not in range(256)",
        }
    }

    /// Raises the error for a range of positions in text or in bytes, which starts with the unit `first`.
    fn fail(self, cx: &mut Cx, object: Value, range: Range<usize>, first: u32, reason: &str) -> Raised {
        let (class, action, one) = match object.as_str() {
            Some(_) => (&errors::UNICODE_ENCODE_ERROR, "encode character", format!("'{}'", escape(first))),
            None => (&errors::UNICODE_DECODE_ERROR, "decode byte", format!("{first:#04x}")),
        };
        let (name, Range { start, end }) = (self.name(), range);
        let message = match end - start {
            1 => format!("'{name}' codec can't {action} {one} in position {start}: {reason}"),
            _ => format!("'{name}' codec can't {action}s in position {start}-{}: {reason}", end - 1),
        };
        let exception = errors::new_exception(cx, class, &[message.into()]);
        let details = [name.into(), object, start.into(), end.into(), reason.into()];
        for (name, value) in ["encoding", "object", "start", "end", "reason"].into_iter().zip(details) {
            exception.as_object().inspect(|exception| exception.set_attribute(cx, &name.into(), value));
        }
        errors::raise_value(cx, exception)
    }
}

fn refuse_handler(cx: &mut Cx, name: &[u8]) -> Result<Str> {
    bail!(cx, LOOKUP_ERROR, "unknown error handler name '{}'", String::from_utf8_lossy(name))
}

pub fn encode(cx: &mut Cx, text: &Str, encoding: Option<Str>, handler: Option<Str>) -> Result<Str> {
    let encoding = Encoding::named(cx, encoding)?;
    if text.is_ascii() || (encoding == Encoding::Utf8 && text.is_utf8()) {
        return Ok(text.clone());
    }
    let mut bytes = Str::with_capacity(text.len());
    for (position, code) in text.code_points().enumerate() {
        match (handler.as_deref().unwrap_or(b"strict"), encoding, encoding.can_encode(code)) {
            (_, Encoding::Utf8, true) | (b"surrogatepass", Encoding::Utf8, _) => bytes.push_code_point(code),
            (_, _, true) => bytes.push([code as u8]),
            (b"ignore", ..) => {}
            (b"replace", ..) => bytes.push("?"),
            (b"backslashreplace", ..) => bytes.push(escape(code)),
            (b"xmlcharrefreplace", ..) => bytes.push(format!("&#{code};")),
            (b"surrogateescape", ..) if matches!(code.wrapping_sub(ESCAPE_BASE), 0x80..0x100) => {
                bytes.push([code as u8])
            }
            (b"strict" | b"surrogateescape" | b"surrogatepass", ..) => {
                let run = text.code_points().skip(position).take_while(|&code| !encoding.can_encode(code)).count();
                return Err(encoding.fail(cx, text.into(), position..position + run, code, encoding.limit()));
            }
            (other, ..) => return refuse_handler(cx, other),
        }
    }
    Ok(bytes)
}

/// The first bytes that do not decode, and why.
fn first_fault(encoding: Encoding, bytes: &[u8]) -> Option<(Range<usize>, &'static str)> {
    if encoding == Encoding::Ascii {
        return bytes.iter().position(|byte| !byte.is_ascii()).map(|at| (at..at + 1, encoding.limit()));
    }
    let error = std::str::from_utf8(bytes).err()?;
    let start = error.valid_up_to();
    Some(match (error.error_len(), bytes[start]) {
        (None, _) => (start..bytes.len(), "unexpected end of data"),
        (Some(length), 0xC2..=0xF4) => (start..start + length, "invalid continuation byte"),
        (Some(length), _) => (start..start + length, "invalid start byte"),
    })
}

pub fn decode(cx: &mut Cx, bytes: &Str, encoding: Option<Str>, handler: Option<Str>) -> Result<Str> {
    let encoding = Encoding::named(cx, encoding)?;
    if bytes.is_ascii() || (encoding == Encoding::Utf8 && bytes.is_utf8()) {
        return Ok(bytes.clone());
    } else if encoding == Encoding::Latin1 {
        return Ok(super::from_codes(bytes.iter().map(|&byte| byte.into())));
    }
    let (mut text, mut done) = (Str::with_capacity(bytes.len()), 0);
    while let Some((range, reason)) = first_fault(encoding, &bytes[done..]) {
        let (start, mut end) = (done + range.start, done + range.end);
        let strays = bytes[start..end].iter().map(|&byte| u32::from(byte));
        text.push(&bytes[done..start]);
        match (handler.as_deref().unwrap_or(b"strict"), &bytes[start..]) {
            (b"ignore", _) => {}
            (b"replace", _) => text.push("\u{FFFD}"),
            (b"backslashreplace", _) => strays.for_each(|byte| text.push(escape(byte))),
            (b"surrogateescape", _) => strays.for_each(|byte| text.push_code_point(ESCAPE_BASE + byte)),
            (b"surrogatepass", [0xED, 0xA0..0xC0, 0x80..0xC0, ..]) if encoding == Encoding::Utf8 => {
                end = start + 3;
                text.push(&bytes[start..end]);
            }
            (b"strict" | b"surrogatepass", _) => {
                return Err(encoding.fail(cx, Value::bytes(bytes), start..end, bytes[start].into(), reason));
            }
            (other, _) => return refuse_handler(cx, other),
        }
        done = end;
    }
    text.push(&bytes[done..]);
    Ok(text)
}
