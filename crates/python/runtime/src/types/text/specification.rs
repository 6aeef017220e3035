//! The format specification: reading one, and padding to its width.

use crate::bail;
use crate::native::type_name;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result};

#[derive(Clone, Copy, Default)]
pub struct Specification {
    pub fill: Option<u32>,
    pub align: Option<u8>,
    pub sign: Option<u8>,
    pub drops_zero_sign: bool,
    pub alternate: bool,
    pub zero_padded: bool,
    pub width: usize,
    pub grouping: Option<u8>,
    pub precision: Option<usize>,
    pub fraction_grouping: Option<u8>,
    pub kind: Option<char>,
}

/// Takes the next byte, if it is one of these.
pub fn take(rest: &mut &[u8], choices: &[u8]) -> Option<u8> {
    let (&first, tail) = rest.split_first().filter(|(first, _)| choices.contains(first))?;
    *rest = tail;
    Some(first)
}

/// Takes a decimal number, which stops growing at `usize::MAX`.
pub fn take_number(rest: &mut &[u8]) -> Option<usize> {
    let digits = std::iter::from_fn(|| take(rest, b"0123456789")).map(|digit| usize::from(digit - b'0'));
    digits.reduce(|number, digit| number.saturating_mul(10).saturating_add(digit))
}

fn take_grouping(cx: &mut Cx, rest: &mut &[u8]) -> Result<Option<u8>> {
    if rest.starts_with(b",_") || rest.starts_with(b"_,") {
        bail!(cx, VALUE_ERROR, "Cannot specify both ',' and '_'.");
    }
    Ok(take(rest, b",_"))
}

/// A format code as messages show it.
pub fn show_code(code: char) -> String {
    if code.is_ascii_graphic() { code.into() } else { format!("\\x{:x}", u32::from(code)) }
}

impl Specification {
    pub fn parse(cx: &mut Cx, text: &Str, subject: &Value, default_kind: Option<char>) -> Result<Self> {
        const ALIGNMENTS: &[u8] = b"<>=^";
        let fill = text.char_at(0).filter(|&(_, next)| text.get(next).is_some_and(|it| ALIGNMENTS.contains(it)));
        let rest = &mut &text[fill.map_or(0, |(_, next)| next)..];
        let mut parsed = Self {
            fill: fill.map(|(fill, _)| fill),
            align: take(rest, ALIGNMENTS),
            sign: take(rest, b"+- "),
            drops_zero_sign: take(rest, b"z").is_some(),
            alternate: take(rest, b"#").is_some(),
            zero_padded: fill.is_none() && take(rest, b"0").is_some(),
            width: take_number(rest).unwrap_or(0),
            grouping: take_grouping(cx, rest)?,
            ..Self::default()
        };
        if take(rest, b".").is_some() {
            (parsed.precision, parsed.fraction_grouping) = (take_number(rest), take_grouping(cx, rest)?);
            if parsed.precision.is_none() && parsed.fraction_grouping.is_none() {
                bail!(cx, VALUE_ERROR, "Format specifier missing precision");
            }
        }
        if parsed.width.max(parsed.precision.unwrap_or(0)) > isize::MAX as usize {
            bail!(cx, VALUE_ERROR, "Too many decimal digits in format string");
        }
        let rest = String::from_utf8_lossy(rest);
        if rest.chars().nth(1).is_some() {
            bail!(cx, VALUE_ERROR, "Invalid format specifier '{text}' for object of type '{}'", type_name(cx, subject));
        }
        parsed.kind = rest.chars().next().or(default_kind);
        match (parsed.grouping, parsed.fraction_grouping, parsed.kind) {
            (_, Some(mark), Some(kind @ 'n')) => parsed.refuse_grouping(cx, mark, kind),
            (None, ..) | (_, _, None | Some('d' | 'e' | 'E' | 'f' | 'F' | 'g' | 'G' | '%')) => Ok(parsed),
            (Some(b'_'), _, Some('b' | 'o' | 'x' | 'X')) => Ok(parsed),
            (Some(mark), _, Some(kind)) => parsed.refuse_grouping(cx, mark, kind),
        }
    }

    fn refuse_grouping(self, cx: &mut Cx, mark: u8, kind: char) -> Result<Self> {
        bail!(cx, VALUE_ERROR, "Cannot specify '{}' with '{}'.", char::from(mark), show_code(kind))
    }

    pub fn refuse_kind(&self, cx: &mut Cx, subject: &Value) -> Result<Str> {
        let code = self.kind.map(show_code).unwrap_or_default();
        bail!(cx, VALUE_ERROR, "Unknown format code '{code}' for object of type '{}'", type_name(cx, subject))
    }

    pub fn fill(&self) -> u32 {
        self.fill.unwrap_or(if self.zero_padded { '0' } else { ' ' }.into())
    }

    /// Pads a body of `count` units, and the sign and prefix that go before it.
    pub fn pad(&self, cx: &mut Cx, head: &str, body: &[u8], count: usize, default_align: u8) -> Result<Str> {
        let (missing, fill) = (self.width.saturating_sub(head.len() + count), Str::from_code_point(self.fill()));
        let (before, between) = match self.align.unwrap_or(default_align) {
            b'<' => (0, 0),
            b'^' => (missing / 2, 0),
            b'=' => (0, missing),
            _ => (missing, 0),
        };
        cx.reserve(missing, fill.len())?;
        let mut padded = Str::with_capacity(head.len() + body.len() + missing * fill.len());
        for (fills, text) in [(before, head.as_bytes()), (between, body), (missing - before - between, b"")] {
            (0..fills).for_each(|_| padded.append(&fill));
            padded.push(text);
        }
        Ok(padded)
    }

    /// Cuts text to the precision, and pads it.
    pub fn text(&self, cx: &mut Cx, text: &Str) -> Result<Str> {
        let count = text.char_count().min(self.precision.unwrap_or(usize::MAX));
        self.pad(cx, "", &text[..text.char_offset(count)], count, b'<')
    }
}

/// `str.__format__`.
pub fn format_text(cx: &mut Cx, subject: &Value, text: &Str, specification: &Str) -> Result<Str> {
    let parsed = Specification::parse(cx, specification, subject, Some('s'))?;
    let refused = match parsed.sign {
        _ if parsed.kind != Some('s') => return parsed.refuse_kind(cx, subject),
        Some(b' ') => "Space",
        Some(_) => "Sign",
        _ if parsed.drops_zero_sign => "Negative zero coercion (z)",
        _ if parsed.alternate => "Alternate form (#)",
        _ if parsed.align == Some(b'=') => "'=' alignment",
        _ => return parsed.text(cx, text),
    };
    bail!(cx, VALUE_ERROR, "{refused} not allowed in string format specifier")
}
