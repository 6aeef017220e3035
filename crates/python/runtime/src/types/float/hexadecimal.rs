//! Floats to and from their hexadecimal form.

use super::digits;
use crate::bail;
use crate::types::int::Integer;
use crate::types::int::arithmetic::nearest_quotient;
use creole_heap::Str;
use creole_vm::{Cx, Result};
use num_bigint::BigInt;
use std::num::IntErrorKind;

pub fn spell(number: f64) -> Str {
    let sign = if number.is_sign_negative() { "-" } else { "" };
    let (biased, fraction) = ((number.abs().to_bits() >> 52) as i32, number.to_bits() & ((1 << 52) - 1));
    match number {
        _ if !number.is_finite() => digits::repr(number),
        0.0 => format!("{sign}0x0.0p+0").into(),
        _ => format!("{sign}0x{}.{fraction:013x}p{:+}", biased.min(1), biased.max(1) - 1023).into(),
    }
}

/// The text is in lower case, with no sign.
fn magnitude(text: &str) -> Option<f64> {
    let text = text.strip_prefix("0x").unwrap_or(text);
    let (mantissa, exponent) = text.split_once('p').unwrap_or((text, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let digits = Some([whole, fraction].concat()).filter(|digits| digits.bytes().all(|it| it.is_ascii_hexdigit()))?;
    let mantissa = BigInt::parse_bytes(digits.as_bytes(), 16)?;
    let exponent = match exponent.parse::<i32>().map_err(|error| *error.kind()) {
        Err(IntErrorKind::PosOverflow) => i32::MAX,
        Err(IntErrorKind::NegOverflow) => i32::MIN,
        exponent => exponent.ok()?,
    };
    // Beyond these bounds, the result is zero or too large whatever the digits are.
    let exponent = (i64::from(exponent) - 4 * fraction.len() as i64).clamp(-1100 - mantissa.bits() as i64, 1100);
    let (numerator, denominator) = (mantissa << exponent.max(0), BigInt::from(1) << (-exponent).max(0));
    Some(nearest_quotient(Integer::Big(&numerator), Integer::Big(&denominator)))
}

pub fn parse(cx: &mut Cx, text: &str) -> Result<f64> {
    let text = text.trim().to_ascii_lowercase();
    if let Some(special) = text.parse::<f64>().ok().filter(|_| text.contains('n')) {
        return Ok(special);
    }
    match magnitude(text.strip_prefix(['-', '+']).unwrap_or(&text)) {
        None => bail!(cx, VALUE_ERROR, "invalid hexadecimal floating-point string"),
        Some(f64::INFINITY) => bail!(cx, OVERFLOW_ERROR, "hexadecimal value too large to represent as a float"),
        Some(magnitude) => Ok(if text.starts_with('-') { -magnitude } else { magnitude }),
    }
}
