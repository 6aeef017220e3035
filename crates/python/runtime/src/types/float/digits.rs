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
            let text = format!("{number:e}");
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
