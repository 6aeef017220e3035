//! Measuring, cutting and joining strings.

use crate::support::{array_argument, size, span, type_error, value_error};
use creole_heap::{Array, Kind, Str, Value};
use creole_php_runtime::{arrays, convert};
use creole_vm::{Cx, FromArg, Result, builtins};
use memchr::memmem;

/// A position in the haystack, which is the first argument. A negative one counts from the end.
pub fn offset_in(cx: &mut Cx, haystack: &[u8], offset: i64, index: usize) -> Result<usize> {
    usize::try_from(if offset < 0 { offset + haystack.len() as i64 } else { offset })
        .ok()
        .filter(|&start| start <= haystack.len())
        .ok_or_else(|| value_error(cx, index, "must be contained in argument #1 ($haystack)"))
}

#[inline]
pub fn find(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    match *needle {
        [byte] => memchr::memchr(byte, haystack),
        _ => memmem::find(haystack, needle),
    }
}

/// Makes room in a string whose length the program chose.
#[inline]
pub fn append(cx: &mut Cx, text: &mut Str, more: &Str) -> Result<()> {
    cx.reserve(more.len(), 1).map(|()| text.append(more))
}

fn join(cx: &mut Cx, separator: &Str, pieces: &Array) -> Result<Str> {
    let length = |piece: &Value| separator.len() + piece.as_str().map_or(4, |text| text.len());
    let expected = pieces.values().map(length).fold(0, usize::saturating_add);
    cx.reserve(expected, 1)?;
    let mut joined = Str::with_capacity(expected);
    for (index, piece) in pieces.values().enumerate() {
        if index > 0 && !separator.is_empty() {
            joined.append(separator);
        }
        match piece.kind() {
            Kind::Str(text) => joined.append(text),
            Kind::Int(number) => joined.push_int(number),
            _ => convert::to_string(cx, piece).and_then(|text| append(cx, &mut joined, &text))?,
        }
    }
    Ok(joined)
}

#[builtins]
impl Functions {
    #[intrinsic(ByteLength)]
    fn strlen(string: Str) -> usize {
        string.len()
    }

    #[intrinsic(CharacterCode)]
    fn ord(character: Str) -> i64 {
        character.first().map_or(0, |&byte| byte.into())
    }

    #[intrinsic(Character)]
    fn chr(codepoint: i64) -> Str {
        Str::byte(codepoint as u8)
    }

    #[name("implode")]
    #[name("join")]
    fn implode(cx: &mut Cx, separator: &Value, array: Option<&Value>) -> Result<Str> {
        let (separator, pieces) = match array.filter(|array| !array.is_null()) {
            Some(array) if !arrays::is_array(array) => return Err(type_error(cx, 1, "?array", array)),
            Some(array) => (Str::from_arg(cx, separator, 0)?, array),
            None => (Str::empty(), separator),
        };
        array_argument(cx, 0, pieces).and_then(|pieces| join(cx, &separator, &pieces))
    }

    fn substr(string: Str, offset: i64, length: Option<i64>) -> Str {
        string.slice(span(string.len(), offset, length))
    }

    fn strpos(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64) -> Result<Value> {
        let start = offset_in(cx, &haystack, offset, 2)?;
        Ok(find(&haystack[start..], &needle).map_or(Value::bool(false), |at| (start + at).into()))
    }

    fn substr_count(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        #[default(0)] offset: i64,
        length: Option<i64>,
    ) -> Result<usize> {
        let rest = &haystack[offset_in(cx, &haystack, offset, 2)?..];
        let part = &rest[..length.map_or(Ok(rest.len()), |length| offset_in(cx, rest, length, 3))?];
        match *needle {
            [] => Err(value_error(cx, 1, "must not be empty")),
            [byte] => Ok(memchr::memchr_iter(byte, part).count()),
            _ => Ok(memmem::find_iter(part, &needle).count()),
        }
    }

    fn strtoupper(mut string: Str) -> Str {
        string.make_mut().make_ascii_uppercase();
        string
    }

    fn strtolower(mut string: Str) -> Str {
        string.make_mut().make_ascii_lowercase();
        string
    }

    fn str_repeat(cx: &mut Cx, string: Str, times: i64) -> Result<Str> {
        let times = size(cx, 1, times)?;
        cx.reserve(times, string.len())?;
        Ok(string.repeat(times).into())
    }
}
