//! The filters that remove or escape bytes.

use crate::Request;
use crate::flags::*;
use creole_heap::{Str, Value};
use creole_php_support::call_named;
use creole_vm::{Cx, Result};

pub fn is_in_url(byte: &u8) -> bool {
    byte.is_ascii_graphic()
}

fn keep(text: &[u8], is_kept: impl Fn(&u8) -> bool) -> Str {
    text.iter().copied().filter(is_kept).collect::<Vec<_>>().into()
}

/// Removes and escapes what the flags say, and escapes `always`.
fn escape(text: &[u8], flags: i64, always: &[u8]) -> Str {
    let (has, mut escaped) = (|flag| flags & flag != 0, Str::with_capacity(text.len()));
    for &byte in text {
        let (strip, encode) = match byte {
            ..32 => (FLAG_STRIP_LOW, FLAG_ENCODE_LOW),
            127.. => (FLAG_STRIP_HIGH, FLAG_ENCODE_HIGH),
            b'`' => (FLAG_STRIP_BACKTICK, 0),
            b'&' => (0, FLAG_ENCODE_AMP),
            _ => (0, 0),
        };
        match () {
            () if has(strip) => {}
            () if has(encode) || always.contains(&byte) => escaped.push(format!("&#{byte};")),
            () => escaped.push([byte]),
        }
    }
    escaped
}

pub fn apply(cx: &mut Cx, text: &Str, request: &Request) -> Result<Value> {
    let (flags, has) = (request.flags, |flag| request.has(flag));
    let or_null = |text: Value| {
        if has(FLAG_EMPTY_STRING_NULL) && text.as_str().is_some_and(|it| it.is_empty()) { Value::NULL } else { text }
    };
    Ok(match request.filter {
        SANITIZE_STRING => {
            let escaped = escape(text, flags, if has(FLAG_NO_ENCODE_QUOTES) { b"" } else { b"'\"" });
            // Here a `<` starts a tag even before white space.
            let tagged = escaped.split(|&byte| byte == b'<').collect::<Vec<_>>().join(&b"<a"[..]);
            or_null(call_named(cx, "strip_tags", &[Str::from(tagged).into()])?)
        }
        SANITIZE_ENCODED => {
            let stripped = escape(text, flags & (FLAG_STRIP_LOW | FLAG_STRIP_HIGH | FLAG_STRIP_BACKTICK), b"");
            creole_php_standard::url::encode(&stripped, true).lossy().replace('~', "%7E").into()
        }
        SANITIZE_SPECIAL_CHARS => escape(text, flags | FLAG_ENCODE_LOW, b"'\"<>&").into(),
        SANITIZE_FULL_SPECIAL_CHARS => {
            let quotes = if has(FLAG_NO_ENCODE_QUOTES) { 0 } else { 3 };
            call_named(cx, "htmlentities", &[text.into(), quotes.into(), Value::NULL, false.into()])?
        }
        SANITIZE_EMAIL => {
            keep(text, |byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-=?^_`{|}~@.[]".contains(byte)).into()
        }
        SANITIZE_URL => keep(text, is_in_url).into(),
        SANITIZE_NUMBER_INT => keep(text, |byte| byte.is_ascii_digit() || b"+-".contains(byte)).into(),
        SANITIZE_NUMBER_FLOAT => keep(text, |byte| match byte {
            b'.' => has(FLAG_ALLOW_FRACTION),
            b',' => has(FLAG_ALLOW_THOUSAND),
            b'e' | b'E' => has(FLAG_ALLOW_SCIENTIFIC),
            _ => byte.is_ascii_digit() || b"+-".contains(byte),
        })
        .into(),
        SANITIZE_ADD_SLASHES => call_named(cx, "addslashes", &[text.into()])?,
        _ if text.is_empty() => or_null(text.into()),
        _ => escape(text, flags, b"").into(),
    })
}
