//! Encoding and decoding: UTF-8, ASCII and Latin-1 here, and the rest by way of the registry.

use super::Strand;
use super::codec_errors::{Fault, SURROGATES};
use crate::native::type_name;
use crate::{attribute, bail, import, protocol, unbox};
use creole_heap::{Dict, List, Str, Value};
use creole_vm::{Cx, Result};

#[derive(Clone, Copy, PartialEq)]
pub enum Encoding {
    Utf8,
    Ascii,
    Latin1,
}

#[derive(Default)]
pub struct Registry {
    pub searches: List,
    pub found: Dict,
}

/// Encodes each character with a function that says whether it could.
pub fn encode_with(
    cx: &mut Cx,
    [encoding, reason]: [&str; 2],
    text: &Str,
    handler: Option<&Str>,
    mut put: impl FnMut(&mut Cx, &mut Str, u32) -> Result<bool>,
) -> Result<Str> {
    let (input, mut bytes, mut position, mut offset) =
        (&Strand::Text(text.clone()), Str::with_capacity(text.len()), 0, 0);
    while let Some((code, mut next)) = text.char_at(offset) {
        if put(cx, &mut bytes, code)? {
            (position, offset) = (position + 1, next);
            continue;
        }
        let mut end = position + 1;
        while let Some((code, after)) =
            text.char_at(next).filter(|_| !encoding.contains("16") && !encoding.contains("32"))
            && !put(cx, &mut Str::empty(), code)?
        {
            (end, next) = (end + 1, after);
        }
        let fault = Fault { encoding, input, range: position..end, reason };
        let (replacement, resume) = fault.handle(cx, handler)?;
        replacement.as_bytes().inspect(|replacement| bytes.push(replacement));
        for code in replacement.as_str().into_iter().flat_map(Str::code_points) {
            if !put(cx, &mut bytes, code)? {
                return fault.raise(cx);
            }
        }
        cx.reserve(bytes.len(), 2)?;
        (position, offset) = (resume, text.char_offset(resume));
    }
    Ok(bytes)
}

/// How far a decoder got: some bytes, or up to the end of what is complete, or to some that are wrong.
pub enum Decoded {
    Took(usize),
    Incomplete(&'static str),
    Wrong(usize, &'static str),
}

/// Decodes with a function that takes from the front. Gives the text and the number of bytes taken.
pub fn decode_with(
    cx: &mut Cx,
    encoding: &str,
    (input, mut done): (&Strand, usize),
    handler: Option<&Str>,
    is_final: bool,
    mut take: impl FnMut(&mut Cx, &mut Str, &[u8]) -> Result<Decoded>,
) -> Result<(Str, usize)> {
    let mut text = Str::with_capacity(input.len());
    while done < input.len() {
        let (end, reason) = match take(cx, &mut text, &input[done..])? {
            Decoded::Took(count) => {
                done += count;
                continue;
            }
            Decoded::Incomplete(_) if !is_final => break,
            Decoded::Incomplete(reason) => (input.len(), reason),
            Decoded::Wrong(count, reason) => (done + count, reason),
        };
        let (replacement, resume) = Fault { encoding, input, range: done..end, reason }.handle(cx, handler)?;
        replacement.as_str().inspect(|replacement| text.append(replacement));
        cx.reserve(text.len(), 2)?;
        done = resume;
    }
    Ok((text, done))
}

fn take_utf8(text: &mut Str, bytes: &[u8], is_final: bool) -> Decoded {
    let Err(error) = std::str::from_utf8(bytes) else { return (text.push(bytes), Decoded::Took(bytes.len())).1 };
    text.push(&bytes[..error.valid_up_to()]);
    match (error.valid_up_to(), error.error_len(), bytes) {
        (count @ 1.., ..) => Decoded::Took(count),
        (_, None, _) => Decoded::Incomplete("unexpected end of data"),
        (.., [0xED, 0xA0..0xC0]) if !is_final => Decoded::Incomplete(""),
        (_, Some(length), [0xC2..=0xF4, ..]) => Decoded::Wrong(length, "invalid continuation byte"),
        (_, Some(length), _) => Decoded::Wrong(length, "invalid start byte"),
    }
}

impl Encoding {
    pub fn named(name: &[u8]) -> Option<Self> {
        let plain: Vec<_> = name.iter().filter(|it| !b"-_ ".contains(it)).map(u8::to_ascii_lowercase).collect();
        match &plain[..] {
            b"utf8" => Some(Self::Utf8),
            b"ascii" | b"usascii" => Some(Self::Ascii),
            b"latin1" | b"iso88591" => Some(Self::Latin1),
            _ => None,
        }
    }

    /// Its name, and why it cannot encode a character.
    fn words(self) -> [&'static str; 2] {
        match self {
            Self::Utf8 => ["utf-8", "surrogates not allowed"],
            Self::Ascii => ["ascii", "ordinal not in range(128)"],
            Self::Latin1 => ["latin-1", "ordinal not in range(256)"],
        }
    }

    pub fn encode(self, cx: &mut Cx, text: &Str, handler: Option<&Str>) -> Result<Str> {
        if text.is_ascii() || (self == Self::Utf8 && text.is_utf8()) {
            return Ok(text.clone());
        }
        encode_with(cx, self.words(), text, handler, |_, bytes, code| {
            match (self, code) {
                (Self::Utf8, _) if !SURROGATES.contains(&code) => bytes.push_code_point(code),
                (Self::Ascii, ..0x80) | (Self::Latin1, ..0x100) => bytes.push([code as u8]),
                _ => return Ok(false),
            }
            Ok(true)
        })
    }

    pub fn decode(self, cx: &mut Cx, bytes: &Str, handler: Option<&Str>, is_final: bool) -> Result<(Str, usize)> {
        if bytes.is_ascii() || (self == Self::Utf8 && bytes.is_utf8()) {
            return Ok((bytes.clone(), bytes.len()));
        }
        decode_with(cx, self.words()[0], (&Strand::Bytes(bytes.clone()), 0), handler, is_final, |_, text, bytes| {
            Ok(match (self, bytes[0]) {
                (Self::Utf8, _) => take_utf8(text, bytes, is_final),
                (Self::Ascii, 0x80..) => Decoded::Wrong(1, self.words()[1]),
                (_, byte) => (text.push_code_point(byte.into()), Decoded::Took(1)).1,
            })
        })
    }
}

/// `codecs.lookup`.
pub fn lookup(cx: &mut Cx, name: &Str) -> Result<Value> {
    let (registry, key) = (cx.state::<Registry>(), Str::from(name.lossy().to_ascii_lowercase().replace(' ', "-")));
    if let Some(codec) = registry.found.get(cx, &key) {
        return Ok(codec.clone());
    } else if name.contains(&0) {
        bail!(cx, VALUE_ERROR, "embedded null character");
    }
    import::import(cx, "encodings")?;
    for search in registry.searches.items(cx).to_vec() {
        match protocol::call(cx, &search, &[(&key).into()])? {
            codec if codec.is_null() => {}
            codec if unbox(&codec).as_tuple().is_some_and(|parts| parts.len() == 4) => {
                return Ok((registry.found.set(cx, key, &codec), codec).1);
            }
            _ => bail!(cx, TYPE_ERROR, "codec search functions must return 4-tuples"),
        }
    }
    bail!(cx, LOOKUP_ERROR, "unknown encoding: {name}")
}

/// A codec between text and bytes. The error for another kind advises to use `instead`.
pub fn lookup_for_text(cx: &mut Cx, name: &Str, instead: &str) -> Result<Value> {
    let codec = lookup(cx, name)?;
    if attribute::find(cx, &codec, &"_is_text_encoding".into())?.is_some_and(|it| it.as_bool() == Some(false)) {
        bail!(cx, LOOKUP_ERROR, "'{name}' is not a text encoding; use {instead} to handle arbitrary codecs");
    }
    Ok(codec)
}

/// Runs a codec's encoder or its decoder.
pub fn apply(
    cx: &mut Cx,
    (codec, name): (&Value, &Str),
    decodes: bool,
    input: Value,
    handler: Option<Str>,
) -> Result<Value> {
    let (function, verb) =
        (protocol::item(cx, codec, &usize::from(decodes).into())?, if decodes { "decod" } else { "encod" });
    let result =
        protocol::call(cx, &function, &std::iter::once(input).chain(handler.map(Value::from)).collect::<Vec<_>>())
            .or_else(|raised| {
                let error = cx.catch(raised)?;
                attribute::call_method(
                    cx,
                    &error,
                    "add_note",
                    &[format!("{verb}ing with '{name}' codec failed").into()],
                )?;
                Err(cx.raise(error))
            })?;
    match result.as_tuple().map(|pair| &pair[..]) {
        Some([output, _]) => Ok(output.clone()),
        _ => bail!(cx, TYPE_ERROR, "{verb}er must return a tuple (object, integer)"),
    }
}

pub fn encode(cx: &mut Cx, text: &Str, encoding: Option<Str>, handler: Option<Str>) -> Result<Str> {
    let Some(name) = encoding else { return Encoding::Utf8.encode(cx, text, handler.as_ref()) };
    if let Some(encoding) = Encoding::named(&name) {
        return encoding.encode(cx, text, handler.as_ref());
    }
    let output = lookup_for_text(cx, &name, "codecs.encode()")
        .and_then(|codec| apply(cx, (&codec, &name), false, text.into(), handler))?;
    match Strand::of(cx, &output).filter(|bytes| !bytes.is_text()) {
        Some(bytes) => Ok(bytes.to_str()),
        None => bail!(
            cx,
            TYPE_ERROR,
            "'{name}' encoder returned '{}' instead of 'bytes'; use codecs.encode() to encode to arbitrary types",
            type_name(cx, &output)
        ),
    }
}

pub fn decode(cx: &mut Cx, bytes: &Str, encoding: Option<Str>, handler: Option<Str>) -> Result<Str> {
    let name = encoding.unwrap_or_else(|| "utf8".into());
    if let Some(encoding) = Encoding::named(&name) {
        return Ok(encoding.decode(cx, bytes, handler.as_ref(), true)?.0);
    }
    let output = lookup_for_text(cx, &name, "codecs.decode()")
        .and_then(|codec| apply(cx, (&codec, &name), true, Value::bytes(bytes), handler))?;
    match unbox(&output).as_str() {
        Some(text) => Ok(text.clone()),
        None => bail!(
            cx,
            TYPE_ERROR,
            "'{name}' decoder returned '{}' instead of 'str'; use codecs.decode() to decode to arbitrary types",
            type_name(cx, &output)
        ),
    }
}
