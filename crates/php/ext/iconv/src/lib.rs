//! PHP's `iconv` extension. Names and byte orders follow the GNU C library's.

mod conversion;
mod mail;

use conversion::{Conversion, Failure};
use creole_heap::{Str, Value};
use creole_php_runtime::Library;
use creole_php_streams::layers::{Family, Layers};
use creole_php_support::{FALSE, OrFalse, deprecated, ini, record, span, value_error};
use creole_vm::{Cx, Result, builtins};

pub static LIBRARY: Library =
    Library { name: "iconv", functions: &[Functions::BUILTINS, mail::Functions::BUILTINS], constant, ..Library::EMPTY };

pub static LAYERS: Layers =
    Layers { schemes: &[], filters: &[Family { prefix: "convert.iconv.", create: conversion::filter }] };

creole_php_support::constants! {
    ICONV_IMPL = "unknown", ICONV_VERSION = "unknown", ICONV_MIME_DECODE_STRICT = 1, ICONV_MIME_DECODE_CONTINUE_ON_ERROR = 2,
}

const KINDS: [&str; 3] = ["input_encoding", "output_encoding", "internal_encoding"];

pub fn check_setting(cx: &mut Cx, name: &str, value: &Str) -> Result<bool> {
    if name.strip_prefix("iconv.").is_some_and(|kind| KINDS.contains(&kind)) && !value.is_empty() {
        deprecated(cx, format!("Use of {name} is deprecated"))?;
    }
    Ok(true)
}

fn configured(cx: &mut Cx, kind: &str) -> Str {
    let names = [&format!("iconv.{kind}"), kind, "default_charset"];
    names.into_iter().map(|name| ini::text(cx, name)).find(|it| !it.is_empty()).unwrap_or_default()
}

fn or_internal(cx: &mut Cx, encoding: Option<Str>) -> Str {
    encoding.unwrap_or_else(|| configured(cx, "internal_encoding"))
}

/// A string in UTF-8, where characters can be counted.
fn read(string: &Str, encoding: &Str) -> std::result::Result<Str, Failure> {
    Conversion::new(encoding, b"UTF-8").map_err(|failure| failure.naming_target("UCS-4LE"))?.apply(string)
}

fn position(haystack: &Str, at: Option<usize>) -> Value {
    at.map(|at| haystack.slice(0..at).char_count()).or_false()
}

#[builtins]
impl Functions {
    fn iconv(cx: &mut Cx, from_encoding: Str, to_encoding: Str, string: Str) -> Result<Value> {
        let converted = Conversion::new(&from_encoding, &to_encoding).and_then(|it| it.apply(&string));
        cx.reserve(0, 0).and_then(|()| Failure::or_report(cx, converted))
    }

    fn ob_iconv_handler(cx: &mut Cx, string: Str, _status: i64) -> Result<Value> {
        let [from, to] = ["internal_encoding", "output_encoding"].map(|kind| configured(cx, kind));
        Self::iconv(cx, from, to, string)
    }

    fn iconv_strlen(cx: &mut Cx, string: Str, encoding: Option<Str>) -> Result<Value> {
        let length = read(&string, &or_internal(cx, encoding)).map(|text| text.char_count());
        Failure::or_report(cx, length)
    }

    fn iconv_substr(
        cx: &mut Cx,
        string: Str,
        offset: i64,
        length: Option<i64>,
        encoding: Option<Str>,
    ) -> Result<Value> {
        let encoding = or_internal(cx, encoding);
        let part = read(&string, &encoding).and_then(|text| {
            let range = span(text.char_count(), offset, length);
            Conversion::new(b"UTF-8", &encoding)?
                .apply(&text.slice(text.char_offset(range.start)..text.char_offset(range.end)))
        });
        Failure::or_report(cx, part)
    }

    fn iconv_strpos(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        #[default(0)] offset: i64,
        encoding: Option<Str>,
    ) -> Result<Value> {
        let encoding = or_internal(cx, encoding);
        let found = match read(&haystack, &encoding).and_then(|haystack| Ok((haystack, read(&needle, &encoding)?))) {
            Ok((haystack, _)) if offset.unsigned_abs() as usize > haystack.char_count() => {
                return Err(value_error(cx, 2, "must be contained in argument #1 ($haystack)"));
            }
            texts => texts.map(|(haystack, needle)| {
                let start = haystack.char_offset(span(haystack.char_count(), offset, None).start);
                let at = memchr::memmem::find(&haystack[start..], &needle).filter(|_| !needle.is_empty());
                position(&haystack, at.map(|at| start + at))
            }),
        };
        Failure::or_report(cx, found)
    }

    fn iconv_strrpos(cx: &mut Cx, haystack: Str, needle: Str, encoding: Option<Str>) -> Result<Value> {
        let encoding = or_internal(cx, encoding);
        let found = read(&haystack, &encoding)
            .and_then(|haystack| Ok(position(&haystack, memchr::memmem::rfind(&haystack, &read(&needle, &encoding)?))));
        if needle.is_empty() { Ok(FALSE) } else { Failure::or_report(cx, found) }
    }

    fn iconv_set_encoding(cx: &mut Cx, r#type: Str, encoding: Str) -> Result<Value> {
        match KINDS.into_iter().find(|kind| r#type.eq_ignore_ascii_case(kind.as_bytes())) {
            _ if encoding.len() >= conversion::LONGEST_NAME => Failure::LongName.report(cx),
            Some(kind) => {
                check_setting(cx, &format!("iconv.{kind}"), &encoding)?;
                Ok(ini::set(cx, &format!("iconv.{kind}"), encoding).is_some().into())
            }
            None => Ok(FALSE),
        }
    }

    fn iconv_get_encoding(cx: &mut Cx, #[default("all".into())] r#type: Str) -> Value {
        let mut all = record! { KINDS[0] => configured(cx, KINDS[0]), KINDS[1] => configured(cx, KINDS[1]), KINDS[2] => configured(cx, KINDS[2]) };
        if r#type.eq_ignore_ascii_case(b"all") {
            all.into()
        } else {
            all.remove(&Str::from(r#type.to_ascii_lowercase())).or_false()
        }
    }
}
