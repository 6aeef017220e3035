//! What a codec does with text or bytes that it cannot convert.

use super::{Strand, escape};
use crate::types::exception_fields::field;
use crate::{attribute, bail, errors, protocol, unbox};
use creole_heap::{Dict, Str, Tuple, Value};
use creole_vm::{Cx, Result, Thrown, builtins};
use std::ops::Range;

/// `surrogateescape` keeps a stray byte as the surrogate this much above it.
const ESCAPE_BASE: u32 = 0xDC00;
pub const SURROGATES: Range<u32> = 0xD800..0xE000;
pub const STANDARD: [&str; 8] = [
    "strict",
    "ignore",
    "replace",
    "backslashreplace",
    "xmlcharrefreplace",
    "namereplace",
    "surrogateescape",
    "surrogatepass",
];

/// The handlers that a program has registered, by name.
#[derive(Default)]
pub struct Handlers(pub Dict);

/// Some positions in text or in bytes that a codec could not convert.
pub struct Fault<'a> {
    pub encoding: &'a str,
    pub input: &'a Strand,
    pub range: Range<usize>,
    pub reason: &'a str,
}

/// The width and the byte order of a Unicode encoding's units.
fn unit_form(encoding: &str) -> Option<(usize, bool)> {
    let name = encoding.to_ascii_lowercase().replace(['-', '_'], "");
    [("utf8", 1), ("utf16", 2), ("utf32", 4)]
        .into_iter()
        .find(|(start, _)| name.starts_with(start))
        .map(|(_, width)| (width, name.ends_with("be")))
}

pub fn unit_bytes(unit: u32, width: usize, is_big: bool) -> impl Iterator<Item = u8> {
    (0..width).map(move |index| unit.to_le_bytes()[if is_big { width - 1 - index } else { index }])
}

pub fn unit_of(bytes: &[u8], is_big: bool) -> u32 {
    let add = |unit: u32, &byte: &u8| unit << 8 | u32::from(byte);
    if is_big { bytes.iter().fold(0, add) } else { bytes.iter().rev().fold(0, add) }
}

impl Fault<'_> {
    fn exception(&self, cx: &mut Cx) -> Result<Value> {
        let (class, bytes) = (
            if self.input.is_text() { &errors::UNICODE_ENCODE_ERROR } else { &errors::UNICODE_DECODE_ERROR }.value(cx),
            self.input.to_str(),
        );
        let object = if self.input.is_text() { bytes.into() } else { Value::bytes(bytes) };
        protocol::call(
            cx,
            &class,
            &[self.encoding.into(), object, self.range.start.into(), self.range.end.into(), self.reason.into()],
        )
    }

    pub fn raise<T>(&self, cx: &mut Cx) -> Result<T> {
        self.exception(cx).and_then(|exception| Err(errors::raise_value(cx, exception)))
    }

    fn pass_surrogates(&self, mut units: impl Iterator<Item = u32>) -> Option<(Value, usize)> {
        let ((width, is_big), Range { start, end }) = (unit_form(self.encoding)?, self.range.clone());
        if self.input.is_text() {
            let bytes = units.try_fold(Vec::new(), |mut bytes, unit| {
                if width == 1 {
                    bytes.extend(Str::from_code_point(unit).iter())
                } else {
                    bytes.extend(unit_bytes(unit, width, is_big))
                }
                SURROGATES.contains(&unit).then_some(bytes)
            });
            return Some((Value::bytes(bytes?), end));
        }
        let bytes = self.input.get(start..start + if width == 1 { 3 } else { width })?;
        let unit = match *bytes {
            [0xED, high @ 0xA0..0xC0, low @ 0x80..0xC0] => 0xD000 | u32::from(high & 63) << 6 | u32::from(low & 63),
            _ => unit_of(bytes, is_big),
        };
        SURROGATES.contains(&unit).then(|| (Str::from_code_point(unit).into(), start + bytes.len()))
    }

    /// What a standard handler puts in its place and where it goes on, unless the handler gives up.
    fn standard(&self, cx: &mut Cx, handler: &[u8]) -> Result<Option<(Value, usize)>> {
        let (input, is_text, end) = (self.input, self.input.is_text(), self.range.end);
        let first = input.unit_at(input.offset(self.range.start));
        let units =
            std::iter::successors(first, |&(_, next)| input.unit_at(next)).map(|(unit, _)| unit).take(self.range.len());
        let replacement: Value = match handler {
            b"ignore" => "".into(),
            b"replace" => {
                if is_text {
                    "?".repeat(self.range.len()).into()
                } else {
                    "\u{FFFD}".into()
                }
            }
            b"backslashreplace" => units.map(escape).collect::<String>().into(),
            b"xmlcharrefreplace" | b"namereplace" if !is_text => {
                bail!(cx, TYPE_ERROR, "don't know how to handle UnicodeDecodeError in error callback")
            }
            b"xmlcharrefreplace" => units.map(|unit| format!("&#{unit};")).collect::<String>().into(),
            b"namereplace" => units
                .map(|unit| {
                    let name = crate::import::call(
                        cx,
                        "unicodedata",
                        "name",
                        &[Str::from_code_point(unit).into(), Value::NULL],
                    )?;
                    Ok(name.as_str().map_or_else(|| escape(unit), |name| format!("\\N{{{name}}}")))
                })
                .collect::<Result<String>>()?
                .into(),
            b"surrogateescape" if is_text => {
                let bytes: Option<Vec<_>> = units
                    .map(|unit| u8::try_from(unit.wrapping_sub(ESCAPE_BASE)).ok().filter(|byte| !byte.is_ascii()))
                    .collect();
                return Ok(bytes.map(|bytes| (Value::bytes(bytes), end)));
            }
            b"surrogateescape" => {
                let codes: Vec<_> = units.take_while(|&byte| byte >= 0x80).map(|byte| ESCAPE_BASE + byte).collect();
                return Ok((!codes.is_empty())
                    .then(|| (super::from_codes(codes.iter().copied()).into(), self.range.start + codes.len())));
            }
            b"surrogatepass" => return Ok(self.pass_surrogates(units)),
            _ => return Ok(None),
        };
        Ok(Some((replacement, end)))
    }

    /// What to put in its place, as text or as bytes, and the position to go on from.
    pub fn handle(&self, cx: &mut Cx, handler: Option<&Str>) -> Result<(Value, usize)> {
        let name = handler.cloned().unwrap_or_else(|| "strict".into());
        let Some(function) = cx.state::<Handlers>().0.get(cx, &name).cloned() else {
            lookup(cx, &name)?;
            return self.standard(cx, &name)?.map_or_else(|| self.raise(cx), Ok);
        };
        let (exception, length) = (self.exception(cx)?, self.input.count() as i64);
        let result = protocol::call(cx, &function, &[exception])?;
        let is_usable = |value: &Value| {
            unbox(value).as_str().is_some() || (self.input.is_text() && unbox(value).as_bytes().is_some())
        };
        let Some([replacement, position]) =
            result.as_tuple().map(|it| &it[..]).filter(|pair| pair.first().is_some_and(is_usable))
        else {
            bail!(
                cx,
                TYPE_ERROR,
                "{}",
                if self.input.is_text() {
                    "encoding error handler must return (str/bytes, int) tuple"
                } else {
                    "decoding error handler must return (str, int) tuple"
                }
            )
        };
        match protocol::index(cx, position)? {
            position if (-length..=length).contains(&position) => {
                Ok((unbox(replacement).clone(), if position < 0 { position + length } else { position } as usize))
            }
            position => bail!(cx, INDEX_ERROR, "position {position} from error handler out of bounds"),
        }
    }
}

pub fn lookup(cx: &mut Cx, name: &Str) -> Result<Value> {
    if let Some(function) = cx.state::<Handlers>().0.get(cx, name) {
        return Ok(function.clone());
    } else if !STANDARD.iter().any(|standard| name == *standard) {
        bail!(cx, LOOKUP_ERROR, "unknown error handler name '{name}'");
    }
    let function = cx.builtin(&crate::PYTHON, &Standard::BUILTINS[0], "str.");
    Ok(crate::types::function::bound(cx, function, name.into()))
}

#[builtins]
impl Standard {
    fn handle_error(cx: &mut Cx, name: Str, exception: Value) -> Result<Tuple> {
        let input = exception.payload::<Thrown>().and_then(|thrown| Strand::of(cx, &field(cx, thrown, "object")?));
        let outcome = match input {
            _ if name == "strict" && exception.payload::<Thrown>().is_some() => None,
            Some(input) => {
                let [start, end] = ["start", "end"]
                    .map(|name| attribute::named(cx, &exception, name).and_then(|it| protocol::index(cx, &it)));
                let (encoding, clamp) = (attribute::named(cx, &exception, "encoding")?, |position: i64| {
                    position.clamp(0, input.count() as i64) as usize
                });
                let (encoding, range) = (protocol::text(cx, &encoding)?, clamp(start?)..clamp(end?));
                Fault { encoding: &encoding.lossy(), input: &input, range, reason: "" }.standard(cx, &name)?
            }
            None => bail!(
                cx,
                TYPE_ERROR,
                "don't know how to handle {} in error callback",
                crate::type_of(cx, &exception).name
            ),
        };
        outcome.map(|(replacement, end)| Tuple::new([replacement, end.into()])).ok_or_else(|| cx.raise(exception))
    }
}
