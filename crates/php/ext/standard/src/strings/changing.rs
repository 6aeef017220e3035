//! Case, trimming, padding and counting with letters.

use super::Mask;
use creole_heap::{Str, Value};
use creole_php_runtime::names::lowercase;
use creole_php_support::{size, value_error};
use creole_vm::{Cx, Result, builtins};

const BLANKS: &str = " \n\r\t\x0B\0";

#[inline]
fn without(text: &Str, mask: &Mask, left: bool, right: bool) -> Str {
    let end = text.len() - text.iter().rev().take_while(|&&byte| right && mask.has(byte)).count();
    text.slice(text[..end].iter().take_while(|&&byte| left && mask.has(byte)).count()..end)
}

fn trim(cx: &mut Cx, text: &Str, characters: Str, left: bool, right: bool) -> Result<Str> {
    Ok(without(text, &Mask::with_ranges(cx, &characters)?, left, right))
}

/// Where the characters name no range.
#[inline]
fn trim_quickly(arguments: &[Value], left: bool, right: bool) -> Option<Value> {
    let (text, mask) = match arguments {
        [text] => (text, const { Mask::of(BLANKS.as_bytes()) }),
        [text, list] => (text, Mask::of(list.as_str().filter(|list| !list.windows(2).any(|pair| pair == b".."))?)),
        _ => return None,
    };
    Some(without(text.as_str()?, &mask, left, right).into())
}

fn change_first(mut text: Str, change: fn(&u8) -> u8) -> Str {
    if let Some(changed) = text.first().map(change).filter(|&changed| changed != text[0]) {
        text.make_mut()[0] = changed;
    }
    text
}

/// Steps a counter of letters and digits, and says whether its first place wrapped around.
fn step(cx: &mut Cx, text: &Str, upward: bool) -> Result<(Vec<u8>, bool)> {
    if text.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    } else if !text.iter().all(u8::is_ascii_alphanumeric) {
        return Err(value_error(cx, 0, "must be composed only of alphanumeric ASCII characters"));
    }
    let (mut places, (ends, starts)) = (text.to_vec(), if upward { (b"zZ9", b"aA0") } else { (b"aA0", b"zZ9") });
    let wrapped = places.iter_mut().rev().all(|place| {
        let wrap = ends.iter().position(|end| end == place);
        *place = wrap.map_or(if upward { *place + 1 } else { *place - 1 }, |kind| starts[kind]);
        wrap.is_some()
    });
    Ok((places, wrapped))
}

#[builtins]
impl Functions {
    fn strtoupper(string: Str) -> Str {
        if string.iter().any(u8::is_ascii_lowercase) { changed(string, <[u8]>::make_ascii_uppercase) } else { string }
    }

    fn strtolower(string: Str) -> Str {
        lowercase(&string)
    }

    fn ucfirst(string: Str) -> Str {
        change_first(string, u8::to_ascii_uppercase)
    }

    fn lcfirst(string: Str) -> Str {
        change_first(string, u8::to_ascii_lowercase)
    }

    fn ucwords(cx: &mut Cx, string: Str, #[default(" \t\r\n\x0C\x0B".into())] separators: Str) -> Result<Str> {
        let separators = Mask::with_ranges(cx, &separators)?;
        Ok(changed(string, |bytes| {
            for at in 0..bytes.len() {
                if at == 0 || separators.has(bytes[at - 1]) {
                    bytes[at].make_ascii_uppercase();
                }
            }
        }))
    }

    fn strrev(string: Str) -> Str {
        changed(string, <[u8]>::reverse)
    }

    fn str_rot13(string: Str) -> Str {
        changed(string, |bytes| {
            bytes.iter_mut().for_each(|byte| match byte.to_ascii_lowercase() {
                b'a'..=b'm' => *byte += 13,
                b'n'..=b'z' => *byte -= 13,
                _ => {}
            })
        })
    }

    #[quick(|_, arguments| trim_quickly(arguments, true, true))]
    fn trim(cx: &mut Cx, string: Str, #[default(BLANKS.into())] characters: Str) -> Result<Str> {
        trim(cx, &string, characters, true, true)
    }

    #[quick(|_, arguments| trim_quickly(arguments, true, false))]
    fn ltrim(cx: &mut Cx, string: Str, #[default(BLANKS.into())] characters: Str) -> Result<Str> {
        trim(cx, &string, characters, true, false)
    }

    #[name("rtrim")]
    #[name("chop")]
    #[quick(|_, arguments| trim_quickly(arguments, false, true))]
    fn rtrim(cx: &mut Cx, string: Str, #[default(BLANKS.into())] characters: Str) -> Result<Str> {
        trim(cx, &string, characters, false, true)
    }

    fn str_repeat(cx: &mut Cx, string: Str, times: i64) -> Result<Str> {
        let times = size(cx, 1, times)?;
        cx.reserve(times, string.len())?;
        let total = times * string.len();
        let (block, mut repeated) =
            (string.repeat(times.min(4096 / string.len().max(1) + 1)), Str::with_capacity(total));
        while repeated.len() < total {
            repeated.push(&block[..block.len().min(total - repeated.len())]);
        }
        Ok(repeated)
    }

    fn str_pad(
        cx: &mut Cx,
        string: Str,
        length: i64,
        #[default(Str::byte(b' '))] pad_string: Str,
        #[default(1)] pad_type: i64,
    ) -> Result<Str> {
        let missing = (length.max(0) as usize).saturating_sub(string.len());
        let left = match pad_type {
            _ if missing == 0 => return Ok(string),
            _ if pad_string.is_empty() => return Err(value_error(cx, 2, "must not be empty")),
            0 => missing,
            1 => 0,
            2 => missing / 2,
            _ => return Err(value_error(cx, 3, "must be STR_PAD_LEFT, STR_PAD_RIGHT, or STR_PAD_BOTH")),
        };
        cx.reserve(length as usize, 1)?;
        let (padding, mut padded) =
            (pad_string.repeat(missing.div_ceil(pad_string.len())), Str::with_capacity(length as usize));
        [&padding[..left], &string, &padding[..missing - left]].into_iter().for_each(|part| padded.push(part));
        Ok(padded)
    }

    fn str_increment(cx: &mut Cx, string: Str) -> Result<Str> {
        let (mut places, wrapped) = step(cx, &string, true)?;
        if wrapped {
            places.insert(0, places[0].max(b'1'));
        }
        Ok(places.into())
    }

    fn str_decrement(cx: &mut Cx, string: Str) -> Result<Str> {
        let (places, wrapped) = step(cx, &string, false)?;
        if string[0] == b'0' || (wrapped && places.len() == 1) {
            return Err(value_error(cx, 0, &format!("\"{string}\" is out of decrement range")));
        }
        Ok(Str::new(&places[usize::from(wrapped || (places[0] == b'0' && places.len() > 1))..]))
    }
}

pub(super) fn changed(mut text: Str, change: impl FnOnce(&mut [u8])) -> Str {
    change(text.make_mut());
    text
}
