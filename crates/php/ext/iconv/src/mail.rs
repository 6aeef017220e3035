//! Mail headers.

use crate::conversion::{Conversion, Failure};
use crate::or_internal;
use creole_heap::{Array, Str, Value};
use creole_php_charset::mime;
use creole_php_runtime::convert;
use creole_php_support::text::Scanner;
use creole_php_support::{element, list};
use creole_vm::{Cx, Result, builtins};

const STRICT: i64 = 1;
const CONTINUE_ON_ERROR: i64 = 2;

type Outcome<T> = std::result::Result<T, Failure>;

/// The header that the text starts with, which goes on where a line starts with white space.
fn decode_header(scanner: &mut Scanner<'_>, mode: i64, encoding: &Str) -> Outcome<Str> {
    let (plain, mut text, mut follows_word) = (Conversion::new(b"ASCII", encoding)?, Str::empty(), false);
    let is_blank = |byte| byte == b' ' || byte == b'\t';
    loop {
        let mut gap = scanner.take_while(is_blank);
        while scanner.eat_text("\r\n") || scanner.eat(b'\n') {
            if scanner.take_while(is_blank).is_empty() {
                return Ok(text);
            }
            gap = if follows_word { b"" } else { b" " };
        }
        let stands_alone = |word: &mime::Word<'_>| {
            mode & STRICT == 0 || scanner.rest.get(word.length).is_none_or(u8::is_ascii_whitespace)
        };
        let word = mime::word(scanner.rest);
        let is_malformed = word.is_none() && scanner.rest.starts_with(b"=?");
        let decoded = word.filter(stands_alone).map(|word| {
            Ok((
                Conversion::new(word.charset, encoding)
                    .map_err(|_| Failure::Unknown("???".into(), encoding.to_string()))?
                    .apply(&word.bytes.into())?,
                word.length,
            ))
        });
        let decoded = if is_malformed { Err(Failure::Malformed) } else { decoded.transpose() };
        let decoded = if mode & CONTINUE_ON_ERROR == 0 { decoded? } else { decoded.unwrap_or_default() };
        if !(scanner.rest.is_empty() || follows_word && decoded.is_some()) {
            text.append(&plain.apply(&gap.into())?);
        }
        follows_word = decoded.is_some();
        match decoded {
            Some((piece, length)) => scanner.take(length).into_iter().for_each(|_| text.append(&piece)),
            None => match scanner.byte().map(|byte| plain.apply(&Str::byte(byte))) {
                Some(Ok(piece)) => text.append(&piece),
                Some(Err(failure)) if mode & CONTINUE_ON_ERROR == 0 => return Err(failure),
                Some(Err(_)) => {}
                None => return Ok(text),
            },
        }
    }
}

fn decode_headers(text: &[u8], mode: i64, encoding: &Str) -> Outcome<Array> {
    let (mut scanner, mut headers) = (Scanner::new(text), Array::new());
    loop {
        let line = decode_header(&mut scanner, mode, encoding)?;
        let Some(colon) = memchr::memchr(b':', &line) else {
            if line.is_empty() { return Ok(headers) } else { continue }
        };
        let (name, value) = (line.slice(0..colon), Str::new(line[colon + 1..].trim_ascii_start()));
        match headers.get_mut(&name) {
            Some(known) if known.as_array().is_some() => _ = known.as_array_mut().map(|all| all.push(value)),
            Some(known) => *known = list![known.clone(), value].into(),
            None => headers.insert(&name, value),
        }
    }
}

struct Style {
    is_base64: bool,
    input: Str,
    output: Str,
    line_length: usize,
    newline: Str,
}

fn encode_header(name: &Str, value: &Str, style: &Style) -> Outcome<Str> {
    let opening = format!("=?{}?{}?", style.output, if style.is_base64 { 'B' } else { 'Q' });
    Conversion::new(&style.input, &style.output)?;
    if name.len() + 2 >= style.line_length || opening.len() + 7 >= style.line_length {
        return Err(Failure::NoRoom);
    }
    let (conversion, text) =
        (Conversion::new(b"UTF-8", &style.output)?, Conversion::new(&style.input, b"UTF-8")?.apply(value)?);
    let mut header = Conversion::new(&style.input, b"ASCII//IGNORE")?.apply(name)?;
    header.push(": ");
    let (mut column, mut start) = (header.len(), 0);
    loop {
        if start > 0 || style.line_length - column < opening.len() + 6 {
            header.push([&style.newline[..], b" "].concat());
            column = 1;
        }
        let room = style.line_length - column - opening.len() - 2;
        let payload = |count: usize| {
            let bytes = conversion.apply(&text.slice(text.char_offset(start)..text.char_offset(start + count)))?;
            let payload =
                mime::payload(&bytes, style.is_base64, |byte| byte.is_ascii_graphic() && !b"=?_".contains(&byte));
            // PHP keeps four bytes free for a return to the first state.
            Ok((if style.is_base64 { bytes.len() + 4 <= room / 4 * 3 } else { payload.len() <= room }, payload))
        };
        let left = text.char_count() - start;
        let (mut fitting, mut too_many) = (left.min(1), left.min(room) + 1);
        while fitting + 1 < too_many {
            let middle = fitting.midpoint(too_many);
            *if payload(middle)?.0 { &mut fitting } else { &mut too_many } = middle;
        }
        header.push(format!("{opening}{}?=", payload(fitting)?.1));
        start += fitting;
        if fitting == left {
            return Ok(header);
        }
    }
}

#[builtins]
impl Functions {
    fn iconv_mime_decode(cx: &mut Cx, string: Str, #[default(0)] mode: i64, encoding: Option<Str>) -> Result<Value> {
        let header = decode_header(&mut Scanner::new(&string), mode, &or_internal(cx, encoding));
        cx.reserve(0, 0).and_then(|()| Failure::or_report(cx, header))
    }

    fn iconv_mime_decode_headers(
        cx: &mut Cx,
        headers: Str,
        #[default(0)] mode: i64,
        encoding: Option<Str>,
    ) -> Result<Value> {
        let headers = decode_headers(&headers, mode, &or_internal(cx, encoding));
        cx.reserve(0, 0).and_then(|()| Failure::or_report(cx, headers))
    }

    fn iconv_mime_encode(
        cx: &mut Cx,
        field_name: Str,
        field_value: Str,
        #[default(Array::new())] options: Array,
    ) -> Result<Value> {
        let text =
            |cx: &Cx, key| element(cx, &options, key).and_then(|it| it.as_str().cloned()).filter(|it| !it.is_empty());
        let (input, output) = (text(cx, "input-charset"), text(cx, "output-charset"));
        let style = Style {
            is_base64: text(cx, "scheme").is_none_or(|name| !b"Qq".contains(&name[0])),
            input: or_internal(cx, input),
            output: or_internal(cx, output),
            line_length: element(cx, &options, "line-length").map_or(Ok(76), |length| convert::to_int(cx, &length))?
                as u32 as usize,
            newline: element(cx, &options, "line-break-chars")
                .map_or(Ok("\r\n".into()), |text| convert::to_string(cx, &text))?,
        };
        cx.reserve(field_value.len() / style.line_length.max(1), style.newline.len())?;
        let header = creole_php_support::within_limit(cx, encode_header(&field_name, &field_value, &style))?;
        Failure::or_report(cx, header)
    }
}
