//! Numbers, laid out by a format specification.

use super::Specification;
use crate::bail;
use crate::types::float::digits as float_digits;
use crate::types::int::{Integer, digits};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result};

/// Puts a mark between groups of digits, and adds zeros in front until the whole is at least `width` long.
fn group(digits: &str, mark: u8, size: usize, width: usize) -> Vec<u8> {
    let count = digits.len().max(width - width.saturating_sub(1) / (size + 1));
    let padded = std::iter::repeat_n(b'0', count - digits.len()).chain(digits.bytes()).enumerate();
    let mark_before = |index: usize| (index > 0 && (count - index).is_multiple_of(size)).then_some(mark);
    padded.flat_map(|(index, digit)| mark_before(index).into_iter().chain([digit])).collect()
}

impl Specification {
    fn sign_text(&self, is_negative: bool) -> &'static str {
        match self.sign {
            _ if is_negative => "-",
            Some(b'+') => "+",
            Some(b' ') => " ",
            _ => "",
        }
    }

    fn number(&self, cx: &mut Cx, head: &str, whole: &str, rest: &str, group_size: usize) -> Result<Str> {
        let align = self.align.unwrap_or(if self.zero_padded { b'=' } else { b'>' });
        let mut body = match self.grouping.filter(|_| !whole.is_empty()) {
            None => whole.into(),
            Some(mark) => {
                let width = if align == b'=' && self.fill() == '0'.into() { self.width } else { 0 };
                cx.reserve(width, 3)?;
                group(whole, mark, group_size, width.saturating_sub(head.len() + rest.len()))
            }
        };
        body.extend(rest.as_bytes());
        self.pad(cx, head, &body, body.len(), align)
    }

    /// The kind is one of `b`, `o`, `x`, `X`, or else decimal. The precision is the least number of digits.
    pub fn integer(&self, cx: &mut Cx, integer: Integer) -> Result<Str> {
        let (base, prefix) = match self.kind {
            Some('b') => (2, "0b"),
            Some('o') => (8, "0o"),
            Some('x') => (16, "0x"),
            Some('X') => (16, "0X"),
            _ => (10, ""),
        };
        let mut digits = digits::magnitude(cx, integer, base)?;
        if self.kind == Some('X') {
            digits.make_ascii_uppercase();
        }
        if let Some(zeros) = self.precision.and_then(|least| least.checked_sub(digits.len())) {
            cx.reserve(zeros, 4)?;
            digits.insert_str(0, &"0".repeat(zeros));
        }
        let head = [self.sign_text(integer.is_negative()), if self.alternate { prefix } else { "" }].concat();
        self.number(cx, &head, &digits, "", if base == 10 { 3 } else { 4 })
    }

    pub fn is_for_floats(&self) -> bool {
        matches!(self.kind, None | Some('e' | 'E' | 'f' | 'F' | 'g' | 'G' | 'n' | '%'))
    }

    pub fn float(&self, cx: &mut Cx, number: f64) -> Result<Str> {
        if self.precision.is_some_and(|precision| precision > i32::MAX as usize) {
            bail!(cx, VALUE_ERROR, "precision too big");
        }
        cx.reserve(self.precision.unwrap_or(0), 4)?;
        let mut text = float_digits::styled(number.abs(), self.kind, self.precision, self.alternate);
        if self.kind.is_some_and(|kind| kind.is_ascii_uppercase()) {
            text.make_ascii_uppercase();
        }
        let is_zero = || number.is_finite() && !text.contains(|digit| matches!(digit, '1'..='9'));
        let is_negative = number.is_sign_negative() && !number.is_nan() && !(self.drops_zero_sign && is_zero());
        let digits_in = |text: &str| text.bytes().take_while(u8::is_ascii_digit).count();
        let (whole, rest) = text.split_at(digits_in(&text));
        let regrouped = self.fraction_grouping.zip(rest.strip_prefix('.')).map(|(mark, rest)| {
            let (fraction, rest) = rest.split_at(digits_in(rest));
            let groups: Vec<_> = fraction.as_bytes().chunks(3).collect();
            format!(".{}{rest}", String::from_utf8_lossy(&groups.join(&mark)))
        });
        self.number(cx, self.sign_text(is_negative), whole, regrouped.as_deref().unwrap_or(rest), 3)
    }
}

/// The character for `%c` or `{:c}`.
pub fn character(cx: &mut Cx, code: Integer) -> Result<Str> {
    match code.saturated() {
        code @ 0..0x11_0000 => Ok(Str::from_code_point(code as u32)),
        _ => bail!(cx, OVERFLOW_ERROR, "%c arg not in range(0x110000)"),
    }
}

/// `int.__format__`.
pub fn format_integer(cx: &mut Cx, subject: &Value, integer: Integer, specification: &Str) -> Result<Str> {
    let parsed = Specification::parse(cx, specification, subject, Some('d'))?;
    let refusal = match parsed.kind {
        Some('b' | 'c' | 'd' | 'n' | 'o' | 'x' | 'X') => match parsed.kind {
            _ if parsed.precision.is_some() => "Precision not allowed in integer format specifier",
            _ if parsed.drops_zero_sign => "Negative zero coercion (z) not allowed in integer format specifier",
            Some('c') if parsed.sign.is_some() => "Sign not allowed with integer format specifier 'c'",
            Some('c') if parsed.alternate => "Alternate form (#) not allowed with integer format specifier 'c'",
            Some('c') => return character(cx, integer).and_then(|text| parsed.pad(cx, "", &text, 1, b'>')),
            _ => return parsed.integer(cx, integer),
        },
        _ if parsed.is_for_floats() => return integer.to_float(cx).and_then(|number| parsed.float(cx, number)),
        _ => return parsed.refuse_kind(cx, subject),
    };
    bail!(cx, VALUE_ERROR, "{refusal}")
}

/// `float.__format__`.
pub fn format_float(cx: &mut Cx, subject: &Value, number: f64, specification: &Str) -> Result<Str> {
    let parsed = Specification::parse(cx, specification, subject, None)?;
    if parsed.is_for_floats() { parsed.float(cx, number) } else { parsed.refuse_kind(cx, subject) }
}
