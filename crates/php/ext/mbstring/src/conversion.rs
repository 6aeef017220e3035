//! Converting and checking strings, and what holds them.

use crate::text::{Encoding, Writer};
use crate::{detection, entities, settings};
use base64::Engine;
use creole_heap::{Array, KeyRef, Kind, Str, Tag, Value};
use creole_php_charset::{Charset, Encoder, Scheme, is_error, mime};
use creole_php_runtime::{member, restore, throw};
use creole_php_support::{FALSE, OrFalse, Texts, assign, call_named, deprecated, fail, resolved, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};

fn by_function(cx: &mut Cx, name: &str, string: &Str) -> Result<Str> {
    Ok(call_named(cx, name, &[string.into()])?.as_str().cloned().unwrap_or_default())
}

pub fn convert(cx: &mut Cx, string: &Str, from: &'static Charset, to: &'static Charset) -> Result<Str> {
    match (from.name, to.name) {
        _ if Encoding(from).is_ready(string) && Encoding(to).is_ready(string) => Ok(string.clone()),
        (_, "BASE64") => {
            let lines: Vec<_> = string.chunks(57).map(|line| base64::prelude::BASE64_STANDARD.encode(line)).collect();
            Ok(lines.join("\r\n").into())
        }
        (_, "Quoted-Printable") => by_function(cx, "quoted_printable_encode", string),
        (_, "UUENCODE") => by_function(cx, "convert_uuencode", string),
        ("UUENCODE", _) if !string.starts_with(b"begin ") => Ok(Str::empty()),
        ("BASE64", _) => Ok(mime::from_base64(string).into()),
        ("Quoted-Printable", _) => by_function(cx, "quoted_printable_decode", string),
        ("UUENCODE", _) => {
            let body = string.strip_prefix(b"begin ").and_then(|rest| rest.splitn(2, |&byte| byte == b'\n').nth(1));
            by_function(cx, "convert_uudecode", &body.unwrap_or(string).into())
        }
        ("HTML-ENTITIES", _) => {
            entities::from_html(cx, string).and_then(|text| convert(cx, &text, creole_php_charset::UTF8, to))
        }
        (_, "HTML-ENTITIES") => {
            convert(cx, string, from, creole_php_charset::UTF8).and_then(|text| entities::to_html(cx, &text))
        }
        _ => {
            let mut writer = Writer::new(cx, to);
            from.decode(string, &mut |code| writer.push(code));
            settings::of(cx).errors += writer.errors;
            writer.finish(cx)
        }
    }
}

/// Converts from the best of some encodings.
struct Converter<'a> {
    from: &'a [&'static Charset],
    to: &'static Charset,
    open: Vec<usize>,
}

impl Converter<'_> {
    fn string(&self, cx: &mut Cx, string: &Str) -> Result<Option<Str>> {
        match detection::choose(cx, std::slice::from_ref(string), self.from) {
            Some(from) => convert(cx, string, from, self.to).map(Some),
            None => warning(cx, "Unable to detect character encoding").map(|()| None),
        }
    }

    fn array(&mut self, cx: &mut Cx, array: &Array) -> Result<Array> {
        cx.check_depth()?;
        let mut converted = Array::new();
        if self.open.contains(&array.address()) {
            return warning(cx, "Cannot convert recursively referenced values").map(|()| converted);
        }
        self.open.push(array.address());
        for (key, value) in array.iter() {
            let key =
                if let KeyRef::Str(key) = key { self.string(cx, key)?.map(Into::into) } else { Some(key.to_owned()) };
            let value = resolved(cx, value);
            let value = match value.kind() {
                Kind::Str(string) => self.string(cx, string)?.map(Value::from),
                Kind::Array(inner) => Some(self.array(cx, inner)?.into()),
                Kind::Object(_) => warning(cx, "Object is not supported").map(|()| None)?,
                _ => Some(value.clone()),
            };
            key.zip(value).into_iter().for_each(|(key, value)| converted.insert(&key, value));
            cx.reserve(0, 0)?;
        }
        self.open.pop();
        Ok(converted)
    }
}

type Change<'a> = &'a mut dyn FnMut(&mut Cx, &Str) -> Result<Str>;

/// A value with each string in it changed, and objects changed in place. Gives nothing if it holds itself.
fn change_strings(cx: &mut Cx, value: &Value, open: &mut Vec<u64>, change: Change<'_>) -> Result<Option<Value>> {
    let value = resolved(cx, value);
    cx.check_depth()?;
    let mut entries = match value.kind() {
        Kind::Str(string) => return change(cx, string).map(|changed| Some(changed.into())),
        Kind::Array(_) | Kind::Object(_) if open.contains(&value.bits()) => return Ok(None),
        Kind::Array(array) => array.clone(),
        Kind::Object(object) => member::properties(cx, object).into_iter().fold(Array::new(), |mut all, it| {
            all.insert(&it.mangled_name(), it.value);
            all
        }),
        _ => return Ok(Some(value)),
    };
    open.push(value.bits());
    for (key, item) in entries.clone().iter() {
        let Some(changed) = change_strings(cx, item, open, change)? else { return Ok(None) };
        match (value.as_object(), key) {
            _ if changed.is(item.resolve(cx)) => {}
            (Some(object), KeyRef::Str(name)) => restore::set_property(cx, object, name, changed)?,
            _ => entries.insert(key, changed),
        }
    }
    open.pop();
    Ok(Some(if value.tag() == Tag::Array { entries.into() } else { value }))
}

fn is_valid(cx: &mut Cx, value: &Value, encoding: Encoding, open: &mut Vec<u64>) -> Result<bool> {
    match value.kind() {
        Kind::Str(string) => Ok(encoding.is_ready(string) || encoding.is_valid(string)),
        Kind::Array(_) if open.contains(&value.bits()) => {
            warning(cx, "Cannot not handle circular references").map(|()| false)
        }
        Kind::Array(array) => {
            cx.check_depth()?;
            open.push(value.bits());
            let mut is_all_valid = true;
            for (key, item) in array.iter() {
                is_all_valid &=
                    is_valid(cx, &key.into(), encoding, open)? && is_valid(cx, &resolved(cx, item), encoding, open)?;
            }
            open.pop();
            Ok(is_all_valid)
        }
        other => Ok(!matches!(other, Kind::Object(_))),
    }
}

fn refuse_stateful(cx: &mut Cx, function: &str, encoding: Encoding) -> Result<()> {
    if encoding.has_state() || matches!(encoding.scheme, Scheme::Notation) {
        throw!(cx, "ValueError", "{function}() does not support the \"{}\" encoding", encoding.name);
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn mb_convert_encoding(
        cx: &mut Cx,
        string: Texts,
        to_encoding: Str,
        from_encoding: Option<Texts>,
    ) -> Result<Value> {
        let to = Encoding::named(cx, &to_encoding, 1)?.0;
        let from = match from_encoding {
            Some(given) => settings::list(cx, &given, 2)?,
            None => vec![settings::internal(cx)],
        };
        let mut converter = Converter { from: &from, to, open: Vec::new() };
        match string {
            Texts::One(string) => converter.string(cx, &string).map(OrFalse::or_false),
            Texts::Many(array) => converter.array(cx, &array).map(Value::from),
        }
    }

    #[rest_by_reference]
    fn mb_convert_variables(
        cx: &mut Cx,
        to_encoding: Str,
        from_encoding: Texts,
        var: Reference,
        vars: &[Value],
    ) -> Result<Value> {
        let (to, candidates) = (Encoding::named(cx, &to_encoding, 0)?.0, settings::list(cx, &from_encoding, 1)?);
        let (cells, mut strings): (Vec<_>, _) =
            ([&var.0].into_iter().chain(vars.iter().filter_map(Value::as_cell)).collect(), Vec::new());
        for cell in &cells {
            let mut note =
                |cx: &mut Cx, string: &Str| cx.reserve(0, 0).map(|()| strings.push_mut(string.clone()).clone());
            if change_strings(cx, &cell.get(cx).clone(), &mut Vec::new(), &mut note)?.is_none() {
                return fail(cx, "Cannot handle recursive references");
            }
        }
        let Some(from) = detection::choose(cx, &strings, &candidates) else {
            return fail(cx, "Unable to detect encoding");
        };
        for cell in cells {
            let changed = change_strings(cx, &cell.get(cx).clone(), &mut Vec::new(), &mut |cx, string| {
                convert(cx, string, from, to)
            })?;
            changed.into_iter().for_each(|changed| assign(cx, Some(&Reference(cell.clone())), changed));
        }
        Ok(from.name.into())
    }

    fn mb_check_encoding(cx: &mut Cx, value: Option<Texts>, encoding: Encoding) -> Result<bool> {
        match value {
            Some(Texts::One(string)) => is_valid(cx, &string.into(), encoding, &mut Vec::new()),
            Some(Texts::Many(array)) => is_valid(cx, &array.into(), encoding, &mut Vec::new()),
            None => deprecated(cx, "Calling mb_check_encoding() without argument is deprecated")
                .map(|()| settings::of(cx).errors == 0),
        }
    }

    fn mb_scrub(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Str> {
        convert(cx, &string, encoding.0, encoding.0)
    }

    fn mb_ord(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Value> {
        if string.is_empty() {
            return Err(value_error(cx, 0, "must not be empty"));
        }
        refuse_stateful(cx, "mb_ord", encoding)?;
        let mut first = None;
        encoding.decode(&string[..string.len().min(8)], &mut |code| _ = first.get_or_insert(code));
        Ok(first.filter(|&code| !is_error(code)).or_false())
    }

    fn mb_chr(cx: &mut Cx, codepoint: i64, encoding: Encoding) -> Result<Value> {
        refuse_stateful(cx, "mb_chr", encoding)?;
        let mut encoder = Encoder::new(encoding.0);
        let is_allowed =
            matches!(codepoint, 0..=0x10FFFF) && !(encoding.is_utf8() && matches!(codepoint, 0xD800..=0xDFFF));
        Ok(if is_allowed && encoder.push(codepoint as u32) { Str::from(encoder.finish()).into() } else { FALSE })
    }

    fn mb_parse_str(cx: &mut Cx, string: Str, result: Reference) -> Result<bool> {
        let (variables, candidates) = (creole_php_standard::query::parse(cx, &string)?, settings::input_list(cx));
        let from = detection::choose(cx, &[creole_php_standard::url::decode(&string)], &candidates);
        if from.is_none() && !candidates.is_empty() {
            warning(cx, "Unable to detect encoding")?;
        }
        settings::of(cx).input = from;
        let converted = from.map(|from| {
            Converter { from: &[from], to: settings::internal(cx), open: Vec::new() }.array(cx, &variables)
        });
        assign(cx, Some(&result), converted.unwrap_or(Ok(variables))?);
        Ok(!string.is_empty())
    }

    fn mb_output_handler(cx: &mut Cx, string: Str, _status: i64) -> Result<Str> {
        let pattern = creole_php_support::ini::text(cx, "mbstring.http_output_conv_mimetypes");
        let (is_text, from) =
            (crate::regex::is_found(&pattern, &creole_php_http::content_type(cx)), settings::internal(cx));
        settings::output(cx).filter(|_| is_text).map_or(Ok(string.clone()), |to| convert(cx, &string, from, to))
    }
}
