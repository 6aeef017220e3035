//! Complex numbers to and from text.

use super::Complex;
use crate::bail;
use crate::types::float::digits;
use crate::types::text::Specification;
use creole_heap::{Native, Str};
use creole_vm::{Cx, Result};

fn without_empty_fraction(text: &Str, keeps_point: bool) -> String {
    let text = text.lossy();
    text.strip_suffix(".0").map_or(&*text, |whole| &text[..whole.len() + usize::from(keeps_point)]).to_owned()
}

fn is_only_imaginary(number: Complex) -> bool {
    number.real == 0.0 && number.real.is_sign_positive()
}

pub fn repr(number: Complex) -> String {
    let [real, imaginary] =
        [number.real, number.imaginary].map(|part| without_empty_fraction(&digits::repr(part), false));
    let plus = if imaginary.starts_with('-') { "" } else { "+" };
    if is_only_imaginary(number) { format!("{imaginary}j") } else { format!("({real}{plus}{imaginary}j)") }
}

pub fn format(cx: &mut Cx, number: &Native<Complex>, specification: &Str) -> Result<Str> {
    let whole = Specification::parse(cx, specification, &number.into(), None)?;
    if !whole.is_for_floats() || whole.kind == Some('%') {
        return whole.refuse_kind(cx, &number.into());
    } else if whole.fill() == '0'.into() {
        bail!(cx, VALUE_ERROR, "Zero padding is not allowed in complex format specifier");
    } else if whole.align == Some(b'=') {
        bail!(cx, VALUE_ERROR, "'=' alignment flag is not allowed in complex format specifier");
    }
    let kind = whole.kind.or(whole.precision.map(|_| 'g'));
    let mut part = |part, sign| {
        let text = Specification { width: 0, sign, kind, ..whole }.float(cx, part)?;
        Ok(if kind.is_none() { without_empty_fraction(&text, whole.alternate) } else { text.to_string() })
    };
    let text = match whole.kind {
        None if is_only_imaginary(**number) => format!("{}j", part(number.imaginary, whole.sign)?),
        None => format!("({}{}j)", part(number.real, whole.sign)?, part(number.imaginary, Some(b'+'))?),
        Some(_) => format!("{}{}j", part(number.real, whole.sign)?, part(number.imaginary, Some(b'+'))?),
    };
    whole.pad(cx, "", text.as_bytes(), text.len(), b'>')
}

pub fn parse(text: &str) -> Option<Complex> {
    let text = text.strip_prefix('(').and_then(|inner| inner.strip_suffix(')')).map_or(text, str::trim);
    let Some(text) = text.strip_suffix(['j', 'J']) else { return Some(Complex::new(digits::parse(text)?, 0.0)) };
    let mut signs = text.rmatch_indices(['+', '-']).map(|(at, _)| at);
    let (real, imaginary) = text.split_at(signs.find(|&at| !text[..at].ends_with(['e', 'E'])).unwrap_or(0));
    let imaginary = match imaginary {
        "" | "+" => 1.0,
        "-" => -1.0,
        _ => digits::parse(imaginary)?,
    };
    Some(Complex::new(if real.is_empty() { 0.0 } else { digits::parse(real)? }, imaginary))
}
