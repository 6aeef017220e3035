//! Finding and counting within strings.

use super::Mask;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::names::lowercase;
use creole_php_runtime::{Level, warn};
use creole_php_support::text::{find, occurrences};
use creole_php_support::{OrFalse, deprecated, span, value_error};
use creole_vm::{Cx, Result, builtins};

/// A position in the haystack, which is the first argument. A negative one counts from the end.
#[inline]
fn offset_in(cx: &mut Cx, haystack: &[u8], offset: i64, index: usize) -> Result<usize> {
    usize::try_from(if offset < 0 { offset + haystack.len() as i64 } else { offset })
        .ok()
        .filter(|&start| start <= haystack.len())
        .ok_or_else(|| value_error(cx, index, "must be contained in argument #1 ($haystack)"))
}

fn find_in_any_case(haystack: &[u8], needle: &[u8]) -> Option<usize> {
    let Some(first) = needle.first() else { return Some(0) };
    let mut starts = memchr::memchr2_iter(first.to_ascii_lowercase(), first.to_ascii_uppercase(), haystack);
    starts.find(|&at| haystack[at..].get(..needle.len()).is_some_and(|part| part.eq_ignore_ascii_case(needle)))
}

fn side(haystack: &Str, at: Option<usize>, before: bool) -> Value {
    at.map(|at| haystack.slice(if before { 0..at } else { at..haystack.len() })).or_false()
}

#[inline]
fn run_length(text: &[u8], characters: &[u8], offset: i64, length: Option<i64>, is_member: bool) -> usize {
    let mask = Mask::of(characters);
    text[span(text.len(), offset, length)].iter().take_while(|&&byte| mask.has(byte) == is_member).count()
}

#[builtins]
impl Functions {
    #[intrinsic(ByteLength)]
    fn strlen(string: Str) -> usize {
        string.len()
    }

    #[intrinsic(CharacterCode)]
    fn ord(cx: &mut Cx, character: Str) -> Result<i64> {
        match character.len() {
            0 => deprecated(cx, "Providing an empty string is deprecated")?,
            1 => {}
            _ => {
                deprecated(cx, "Providing a string that is not one byte long is deprecated. Use ord($str[0]) instead")?
            }
        }
        Ok(character.first().map_or(0, |&byte| byte.into()))
    }

    #[intrinsic(Character)]
    fn chr(cx: &mut Cx, codepoint: i64) -> Result<Str> {
        if !(0..256).contains(&codepoint) {
            warn(
                cx,
                Level::Deprecated,
                "chr(): Providing a value not in-between 0 and 255 is deprecated, this is because a byte value must be in the [0, 255] interval. The value used will be constrained using % 256",
            )?;
        }
        Ok(Str::byte(codepoint as u8))
    }

    fn substr(string: Str, offset: i64, length: Option<i64>) -> Str {
        string.slice(span(string.len(), offset, length))
    }

    fn str_contains(haystack: Str, needle: Str) -> bool {
        find(&haystack, &needle).is_some()
    }

    fn str_starts_with(haystack: Str, needle: Str) -> bool {
        haystack.starts_with(&needle)
    }

    fn str_ends_with(haystack: Str, needle: Str) -> bool {
        haystack.ends_with(&needle)
    }

    #[quick(|_, arguments| {
let ([haystack, needle], rest) = arguments.split_first_chunk()?;
let start = match rest { [] => 0, [offset] => usize::try_from(offset.as_int()?).ok()?, _ => return None };
Some(find(haystack.as_str()?.get(start..)?, needle.as_str()?).map(|at| start + at).or_false())
})]
    fn strpos(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64) -> Result<Value> {
        let start = offset_in(cx, &haystack, offset, 2)?;
        Ok(find(&haystack[start..], &needle).map(|at| start + at).or_false())
    }

    fn stripos(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64) -> Result<Value> {
        let start = offset_in(cx, &haystack, offset, 2)?;
        Ok(find_in_any_case(&haystack[start..], &needle).map(|at| start + at).or_false())
    }

    fn strrpos(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64) -> Result<Value> {
        let place = offset_in(cx, &haystack, offset, 2)?;
        let (start, end) =
            if offset < 0 { (0, haystack.len().min(place + needle.len())) } else { (place, haystack.len()) };
        let found = match *needle {
            [byte] => memchr::memrchr(byte, &haystack[start..end]),
            _ => memchr::memmem::rfind(&haystack[start..end], &needle),
        };
        Ok(found.map(|at| start + at).or_false())
    }

    fn strripos(cx: &mut Cx, haystack: Str, needle: Str, #[default(0)] offset: i64) -> Result<Value> {
        Self::strrpos(cx, lowercase(&haystack), lowercase(&needle), offset)
    }

    #[name("strstr")]
    #[name("strchr")]
    fn strstr(haystack: Str, needle: Str, #[default(false)] before_needle: bool) -> Value {
        side(&haystack, find(&haystack, &needle), before_needle)
    }

    fn stristr(haystack: Str, needle: Str, #[default(false)] before_needle: bool) -> Value {
        side(&haystack, find_in_any_case(&haystack, &needle), before_needle)
    }

    fn strrchr(haystack: Str, needle: Str, #[default(false)] before_needle: bool) -> Value {
        side(&haystack, memchr::memrchr(needle.first().copied().unwrap_or(0), &haystack), before_needle)
    }

    fn strpbrk(cx: &mut Cx, string: Str, characters: Str) -> Result<Value> {
        if characters.is_empty() {
            return Err(value_error(cx, 1, "must be a non-empty string"));
        }
        Ok(side(&string, Some(run_length(&string, &characters, 0, None, false)).filter(|&at| at < string.len()), false))
    }

    fn strspn(string: Str, characters: Str, #[default(0)] offset: i64, length: Option<i64>) -> usize {
        run_length(&string, &characters, offset, length, true)
    }

    fn strcspn(string: Str, characters: Str, #[default(0)] offset: i64, length: Option<i64>) -> usize {
        run_length(&string, &characters, offset, length, false)
    }

    fn substr_count(
        cx: &mut Cx,
        haystack: Str,
        needle: Str,
        #[default(0)] offset: i64,
        length: Option<i64>,
    ) -> Result<usize> {
        if needle.is_empty() {
            return Err(value_error(cx, 1, "must not be empty"));
        }
        let rest = &haystack[offset_in(cx, &haystack, offset, 2)?..];
        let part = &rest[..length.map_or(Ok(rest.len()), |length| offset_in(cx, rest, length, 3))?];
        Ok(if let [byte] = *needle {
            memchr::memchr_iter(byte, part).count()
        } else {
            occurrences(part, &needle).count()
        })
    }

    fn count_chars(cx: &mut Cx, string: Str, #[default(0)] mode: i64) -> Result<Value> {
        let (mut counts, mut array) = ([0_i64; 256], Array::new());
        string.iter().for_each(|&byte| counts[usize::from(byte)] += 1);
        let chosen = (0..=255_u8).zip(counts).filter(|&(_, count)| mode == 0 || (count > 0) == (mode % 2 == 1));
        match mode {
            0..=2 => chosen.for_each(|(byte, count)| array.insert(i64::from(byte), count)),
            3 | 4 => return Ok(Str::from(chosen.map(|(byte, _)| byte).collect::<Vec<_>>()).into()),
            _ => return Err(value_error(cx, 1, "must be between 0 and 4 (inclusive)")),
        }
        Ok(array.into())
    }
}
