//! Floats to and from text.

use crate::types::int::digits::without_underscores;
use creole_heap::Str;

/// The shortest text that reads back as the number.
pub fn repr(number: f64) -> Str {
    match number.abs() {
        0.0 | 1e-4..1e16 => ryu::Buffer::new().format_finite(number).into(),
        f64::INFINITY => if number < 0.0 { "-inf" } else { "inf" }.into(),
        _ if number.is_nan() => "nan".into(),
        _ => {
            // Rust's own digits are as short, but not always the nearest.
            let mut buffer = ryu::Buffer::new();
            let shortest = buffer.format_finite(number);
            let text = if shortest.contains('e') {
                shortest.into()
            } else {
                let digits = shortest.trim_start_matches(['-', '0', '.']).len();
                format!("{number:.0$e}", digits.saturating_sub(1))
            };
            let (mantissa, exponent) = split_exponent(&text);
            format!("{mantissa}e{exponent:+03}").into()
        }
    }
}

/// Takes apart what Rust's `{:e}` writes.
pub fn split_exponent(text: &str) -> (&str, i32) {
    text.split_once('e').map_or((text, 0), |(mantissa, exponent)| (mantissa, exponent.parse().unwrap_or(0)))
}

pub fn parse(text: &str) -> Option<f64> {
    without_underscores(text, u8::is_ascii_digit)?.parse().ok()
}

/// Every digit of a float after this many is a zero.
const MOST_DIGITS: usize = 1100;

fn fixed(magnitude: f64, places: usize) -> String {
    format!("{magnitude:.0$}", places.min(MOST_DIGITS)) + &"0".repeat(places.saturating_sub(MOST_DIGITS))
}

fn scientific(magnitude: f64, places: usize) -> (String, i32) {
    let text = format!("{magnitude:.0$e}", places.min(MOST_DIGITS));
    let (mantissa, exponent) = split_exponent(&text);
    (mantissa.to_owned() + &"0".repeat(places.saturating_sub(MOST_DIGITS)), exponent)
}

/// A number with no sign, in the style that a format code names, in lower case.
pub fn styled(magnitude: f64, kind: Option<char>, precision: Option<usize>, alternate: bool) -> String {
    let (magnitude, unit) = if kind == Some('%') { (magnitude * 100.0, "%") } else { (magnitude, "") };
    let (mut mantissa, exponent) = match (kind, precision.unwrap_or(6)) {
        _ if !magnitude.is_finite() => return format!("{}{unit}", repr(magnitude)),
        (None, _) if precision.is_none() => {
            let text = repr(magnitude).to_string();
            let (mantissa, exponent) = split_exponent(&text);
            (mantissa.to_owned(), Some(exponent).filter(|&exponent| exponent != 0))
        }
        (Some('f' | 'F' | '%'), places) => (fixed(magnitude, places), None),
        (Some('e' | 'E'), places) => {
            let (mantissa, exponent) = scientific(magnitude, places);
            (mantissa, Some(exponent))
        }
        (_, digits) => general(magnitude, digits.max(1), kind.is_none(), alternate),
    };
    if alternate && !mantissa.contains('.') {
        mantissa.push('.');
    }
    match exponent {
        Some(exponent) => format!("{mantissa}e{exponent:+03}"),
        None => mantissa + unit,
    }
}

/// So many significant digits, with an exponent only if the number is too large or too small for them.
fn general(magnitude: f64, digits: usize, needs_fraction: bool, keeps_zeros: bool) -> (String, Option<i32>) {
    let (mantissa, exponent) = scientific(magnitude, digits - 1);
    let places = digits as i64 - 1 - i64::from(exponent);
    let (mut text, exponent) = match exponent >= -4 && places >= needs_fraction.into() {
        true => (fixed(magnitude, places as usize), None),
        false => (mantissa, Some(exponent)),
    };
    if !keeps_zeros && text.contains('.') {
        text.truncate(text.trim_end_matches('0').trim_end_matches('.').len());
    }
    if needs_fraction && exponent.is_none() && !text.contains('.') {
        text.push_str(".0");
    }
    (text, exponent)
}
