//! Integers to and from text.

use super::{Integer, from_big};
use crate::{bail, protocol};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result};
use num_bigint::BigInt;
use std::borrow::Cow;
use std::cell::Cell;

/// The most decimal digits that are converted, since that takes more than linear time. Zero means no limit.
pub struct DigitLimit(pub Cell<usize>);

impl Default for DigitLimit {
    fn default() -> Self {
        Self(Cell::new(4300))
    }
}

fn exceeded_limit(cx: &mut Cx, digits: usize) -> Option<usize> {
    Some(cx.state::<DigitLimit>().0.get()).filter(|&limit| limit != 0 && digits > limit)
}

const ADVICE: &str = "use sys.set_int_max_str_digits() to increase the limit";

/// The digits of the magnitude.
pub fn magnitude(cx: &mut Cx, integer: Integer, base: u32) -> Result<String> {
    let fewest_digits = (integer.bits() * 3 / 10) as usize;
    let digits = match (integer, base) {
        (Integer::Small(small), 10) => return Ok(small.unsigned_abs().to_string()),
        (Integer::Small(small), 16) => return Ok(format!("{:x}", small.unsigned_abs())),
        (Integer::Small(small), 2) => return Ok(format!("{:b}", small.unsigned_abs())),
        (_, 10) if exceeded_limit(cx, fewest_digits).is_some() => String::new(),
        _ => integer.big().magnitude().to_str_radix(base),
    };
    match exceeded_limit(cx, digits.len().max(fewest_digits)).filter(|_| base == 10) {
        Some(limit) => {
            bail!(cx, VALUE_ERROR, "Exceeds the limit ({limit} digits) for integer string conversion; {ADVICE}")
        }
        None => Ok(digits),
    }
}

/// The sign, the prefix and the digits.
pub fn spell(cx: &mut Cx, integer: Integer, prefix: &str, base: u32) -> Result<Str> {
    if let (Integer::Small(small), 10) = (integer, base) {
        return Ok(Str::from_int(small));
    }
    Ok([if integer.is_negative() { "-" } else { "" }, prefix, &magnitude(cx, integer, base)?].concat().into())
}

/// The text without its underscores, if each stands between two digits.
pub fn without_underscores(text: &str, is_digit: fn(&u8) -> bool) -> Option<Cow<'_, str>> {
    let bytes = text.as_bytes();
    let is_between = |at: usize| at > 0 && is_digit(&bytes[at - 1]) && bytes.get(at + 1).is_some_and(is_digit);
    match bytes.contains(&b'_') {
        true => memchr::memchr_iter(b'_', bytes).all(is_between).then(|| text.replace('_', "").into()),
        false => Some(text.into()),
    }
}

/// Base 0 takes the base from a prefix, as a literal does. `None` if the text is no integer.
fn read(cx: &mut Cx, text: &str, base: u32) -> Result<Option<Value>> {
    let unsigned = text.strip_prefix(['-', '+']).unwrap_or(text);
    let prefixed = match unsigned.as_bytes() {
        [b'0', b'x' | b'X', ..] => Some(16),
        [b'0', b'o' | b'O', ..] => Some(8),
        [b'0', b'b' | b'B', ..] => Some(2),
        _ => None,
    };
    let (digits, base) = match prefixed.filter(|&prefixed| base == 0 || base == prefixed) {
        Some(base) => (unsigned[2..].strip_prefix('_').unwrap_or(&unsigned[2..]), base),
        None if base != 0 => (unsigned, base),
        None if unsigned.starts_with('0') && unsigned.contains(|digit| digit != '0' && digit != '_') => {
            return Ok(None);
        }
        None => (unsigned, 10),
    };
    let digits = without_underscores(digits, u8::is_ascii_alphanumeric);
    let Some(digits) = digits.filter(|digits| digits.chars().all(|digit| digit.is_digit(base))) else {
        return Ok(None);
    };
    let (sign, count) = (if text.starts_with('-') { -1 } else { 1 }, digits.len());
    if let Ok(small) = i64::from_str_radix(&digits, base) {
        return Ok(Some((sign * small).into()));
    }
    if let Some(limit) = exceeded_limit(cx, count).filter(|_| !base.is_power_of_two()) {
        bail!(
            cx,
            VALUE_ERROR,
            "Exceeds the limit ({limit} digits) for integer string conversion: value has {count} digits; {ADVICE}"
        );
    }
    Ok(BigInt::parse_bytes(digits.as_bytes(), base).map(|big| from_big(cx, big * sign)))
}

/// `int(text, base)`, unless the value is neither text nor bytes.
pub fn parse(cx: &mut Cx, value: &Value, base: u32) -> Result<Option<Value>> {
    let Some(strand) = crate::types::text::Strand::of(cx, value) else { return Ok(None) };
    match read(cx, &strand.numeral(), base)? {
        None => {
            let shown = protocol::repr(cx, value)?;
            let shown = shown.slice(0..shown.char_offset(200));
            bail!(cx, VALUE_ERROR, "invalid literal for int() with base {base}: {shown}")
        }
        integer => Ok(integer),
    }
}

/// The value of an integer literal, in any base.
pub(crate) fn from_literal(cx: &mut Cx, literal: &str) -> Result<Value> {
    match read(cx, literal, 0)? {
        Some(integer) => Ok(integer),
        None => bail!(cx, SYNTAX_ERROR, "invalid integer literal"),
    }
}
