//! Measuring, cutting, trimming and padding.

use crate::text::{Encoding, characters};
use creole_heap::{Array, HashSet, Str};
use creole_php_charset::{Order, Scheme};
use creole_php_support::{deprecated, span, value_error};
use creole_vm::{Cx, Result, builtins};
use unicode_width::UnicodeWidthChar;

fn width(code: u32) -> usize {
    // Wide marks and the wide filler take no room on a terminal, but have their East Asian width here.
    let is_wide = matches!(code, 0x302A..=0x302F | 0x3099 | 0x309A | 0x3164)
        || (code >= 0x1100 && char::from_u32(code).and_then(UnicodeWidthChar::width) == Some(2));
    1 + usize::from(is_wide)
}

fn length(string: &Str, encoding: Encoding) -> usize {
    encoding.width().map_or_else(|| encoding.read(string).char_count(), |width| string.len() / width)
}

fn trim(cx: &mut Cx, string: Str, set: Option<Str>, (start, end): (bool, bool), encoding: Encoding) -> Result<Str> {
    let set: Option<HashSet<u32>> = set.map(|set| encoding.read(&set).code_points().collect());
    let is_space = |code: u32| matches!(code, 0 | 0x180E) || char::from_u32(code).is_some_and(char::is_whitespace);
    let is_trimmed = |code: &u32| set.as_ref().map_or_else(|| is_space(*code), |set| set.contains(code));
    let text = encoding.read(&string);
    let (total, first) = (text.char_count(), if start { text.code_points().take_while(is_trimmed).count() } else { 0 });
    let backwards = (first..total).rev().filter_map(|at| text.char_at(text.char_offset(at))).map(|(code, _)| code);
    let last = total - if end { backwards.take_while(is_trimmed).count() } else { 0 };
    if (first, last) == (0, total) { Ok(string) } else { encoding.write(cx, characters(&text, first..last)) }
}

/// The greatest boundary between characters that is not after an offset.
fn boundary(bytes: &[u8], offset: usize, encoding: Encoding) -> usize {
    match (encoding.scheme, encoding.width()) {
        (_, Some(width)) => offset / width * width,
        _ if offset >= bytes.len() => bytes.len(),
        (Scheme::Units { order, .. }, _) => {
            let (even, is_little) =
                (offset & !1, order == Order::Little || (order == Order::Marked && bytes.starts_with(b"\xFF\xFE")));
            if even >= 2 && bytes[even - 2 + usize::from(is_little)] & 0xFC == 0xD8 { even - 2 } else { even }
        }
        (Scheme::Multi(_, lengths), _) => {
            let is_long = |at: usize| {
                encoding.lengths().is_none() && bytes[at] > 0x80 && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
            };
            let next = |&at: &usize| {
                Some(at + if is_long(at) { 4 } else { lengths(bytes[at]) }).filter(|&next| next <= offset)
            };
            std::iter::successors(Some(0), next).last().unwrap_or(0)
        }
        _ => (0..=offset).rfind(|&at| bytes[at] & 0xC0 != 0x80).unwrap_or(0),
    }
}

/// The most characters from the start whose encoding is at most so long.
fn fitting(cx: &mut Cx, text: &Str, room: usize, encoding: Encoding) -> Result<usize> {
    let (mut fits, mut too_many) = (0, text.char_count().min(room) + 1);
    while fits + 1 < too_many {
        let middle = fits.midpoint(too_many);
        *if encoding.write(cx, characters(text, 0..middle))?.len() <= room { &mut fits } else { &mut too_many } =
            middle;
    }
    Ok(fits)
}

#[builtins]
impl Functions {
    fn mb_strlen(string: Str, encoding: Encoding) -> usize {
        length(&string, encoding)
    }

    fn mb_strwidth(string: Str, encoding: Encoding) -> usize {
        encoding.read(&string).code_points().map(width).sum()
    }

    fn mb_substr(cx: &mut Cx, string: Str, start: i64, length: Option<i64>, encoding: Encoding) -> Result<Str> {
        if let Some(index) = [Some(start), length].iter().position(|number| *number == Some(i64::MIN)) {
            return Err(value_error(cx, index + 1, &format!("must be between {} and {}", i64::MIN + 1, i64::MAX)));
        } else if let Some(width) = encoding.width() {
            let range = span(string.len().div_ceil(width), start, length);
            return Ok(string.slice(string.len().min(range.start * width)..string.len().min(range.end * width)));
        }
        let text = encoding.read(&string);
        encoding.write(cx, characters(&text, span(text.char_count(), start, length)))
    }

    fn mb_strcut(cx: &mut Cx, string: Str, start: i64, length: Option<i64>, encoding: Encoding) -> Result<Str> {
        let range = span(string.len(), start, length);
        let room = length.and_then(|length| usize::try_from(length).ok()).unwrap_or(if length.is_some() {
            range.len()
        } else {
            string.len()
        });
        if range.start == string.len() {
            return Ok(Str::empty());
        } else if encoding.has_state() {
            let skipped = encoding
                .code_points(&string[..range.start])
                .into_iter()
                .filter(|&code| !creole_php_charset::is_error(code))
                .count();
            let text = encoding.read(&string);
            let rest = characters(&text, skipped.min(text.char_count())..text.char_count());
            return fitting(cx, &rest, room, encoding)
                .and_then(|count| encoding.write(cx, characters(&rest, 0..count)));
        }
        let start = boundary(&string, range.start, encoding);
        Ok(string.slice(start..start.max(boundary(&string, start.saturating_add(room).min(string.len()), encoding))))
    }

    fn mb_str_split(cx: &mut Cx, string: Str, #[default(1)] length: i64, encoding: Encoding) -> Result<Array> {
        let length = match length {
            ..=0 => return Err(value_error(cx, 1, "must be greater than 0")),
            0x4000_0000.. => return Err(value_error(cx, 1, "is too large")),
            _ => length as usize,
        };
        let (mut pieces, mut at) = (Array::new(), 0);
        let is_direct = encoding.width().is_some() || encoding.lengths().is_some();
        let (text, lengths) = if is_direct {
            (string, encoding.lengths())
        } else {
            (encoding.read(&string), creole_php_charset::UTF8.lengths())
        };
        while at < text.len() {
            let end = match lengths {
                Some(lengths) => (0..length).try_fold(at, |end, _| text.get(end).map(|&first| end + lengths(first))),
                None => encoding.width().map(|width| at + length * width),
            };
            let piece = text.slice(at..end.unwrap_or(usize::MAX).min(text.len()));
            at += piece.len();
            pieces.push(if is_direct { cx.reserve(0, 0).map(|()| piece) } else { encoding.write(cx, piece) }?);
        }
        Ok(pieces)
    }

    fn mb_strimwidth(
        cx: &mut Cx,
        string: Str,
        start: i64,
        width: i64,
        #[default(Str::empty())] trim_marker: Str,
        encoding: Encoding,
    ) -> Result<Str> {
        let text = encoding.read(&string);
        if start.unsigned_abs() as usize > text.char_count() {
            return Err(value_error(cx, 1, "is out of range"));
        }
        let text = characters(&text, span(text.char_count(), start, None));
        let total: usize = text.code_points().map(self::width).sum();
        if width < 0 {
            deprecated(cx, "passing a negative integer to argument #3 ($width) is deprecated")?;
        }
        let room = usize::try_from(if width < 0 { width + total as i64 } else { width })
            .map_err(|_| value_error(cx, 2, "is out of range"))?;
        if total <= room {
            return encoding.write(cx, text);
        }
        let mut left = room.saturating_sub(Self::mb_strwidth(trim_marker.clone(), encoding));
        let kept =
            text.code_points().map_while(|code| left.checked_sub(self::width(code)).map(|rest| left = rest)).count();
        encoding.write(cx, Str::concat(&characters(&text, 0..kept), &encoding.read(&trim_marker)))
    }

    fn mb_str_pad(
        cx: &mut Cx,
        string: Str,
        length: i64,
        #[default(" ".into())] pad_string: Str,
        #[default(1)] pad_type: i64,
        encoding: Encoding,
    ) -> Result<Str> {
        let (missing, unit) = (
            (length.max(0) as usize).saturating_sub(self::length(&string, encoding)),
            self::length(&pad_string, encoding),
        );
        let left = match pad_type {
            _ if unit == 0 => return Err(value_error(cx, 2, "must not be empty")),
            0 => missing,
            1 => 0,
            2 => missing / 2,
            _ => return Err(value_error(cx, 3, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH")),
        };
        if missing.div_ceil(unit).checked_mul(pad_string.len()).is_none() {
            creole_php_runtime::throw!(cx, "Error", "String size overflow");
        }
        cx.reserve(missing / unit, pad_string.len())?;
        let mut padding = |count: usize| {
            let rest = Self::mb_substr(cx, pad_string.clone(), 0, Some((count % unit) as i64), encoding)?;
            Ok([pad_string.repeat(count / unit), rest.to_vec()].concat())
        };
        Ok([&padding(left)?[..], &string, &padding(missing - left)?].concat().into())
    }

    fn mb_trim(cx: &mut Cx, string: Str, characters: Option<Str>, encoding: Encoding) -> Result<Str> {
        trim(cx, string, characters, (true, true), encoding)
    }

    fn mb_ltrim(cx: &mut Cx, string: Str, characters: Option<Str>, encoding: Encoding) -> Result<Str> {
        trim(cx, string, characters, (true, false), encoding)
    }

    fn mb_rtrim(cx: &mut Cx, string: Str, characters: Option<Str>, encoding: Encoding) -> Result<Str> {
        trim(cx, string, characters, (false, true), encoding)
    }
}
