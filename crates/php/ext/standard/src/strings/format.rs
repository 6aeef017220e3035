//! `sprintf` and its relatives.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_php_support::text::{Scanner, append};
use creole_php_support::{notice, resolved};
use creole_vm::{Cx, Result, builtins};
use std::io::Write;

const MAX_FLOAT_PRECISION: usize = 53;
const LIMIT: i64 = i32::MAX as i64;

#[derive(Default)]
struct Conversion {
    left_aligned: bool,
    always_signed: bool,
    padding: Option<u8>,
    width: usize,
    /// -1 asks for the shortest form.
    precision: Option<i64>,
}

impl Conversion {
    fn float(&self, cx: &mut Cx, digits: &mut Vec<u8>, number: f64, letter: u8) -> Result<()> {
        let mut precision = self.precision.unwrap_or(6) as usize;
        if self.precision > Some(MAX_FLOAT_PRECISION as i64) {
            notice(
                cx,
                format!(
                    "Requested precision of {precision} digits was truncated to PHP maximum of {MAX_FLOAT_PRECISION} digits"
                ),
            )?;
            precision = MAX_FLOAT_PRECISION;
        }
        match letter.to_ascii_lowercase() {
            b'f' => _ = write!(digits, "{:.precision$}", number + 0.0),
            b'e' => {
                digits.extend(format!("{:.precision$e}", number + 0.0).replace('e', "e+").replace("+-", "-").bytes())
            }
            _ => digits.extend(
                convert::format_float(number, (self.precision != Some(-1)).then_some(precision.max(1)))
                    .to_ascii_lowercase()
                    .bytes(),
            ),
        }
        if letter.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        Ok(())
    }

    fn pad(&self, cx: &mut Cx, output: &mut Str, sign: &[u8], body: &[u8]) -> Result<()> {
        cx.reserve(self.width.max(body.len()), 1)?;
        let fill = &vec![self.padding.unwrap_or(b' '); self.width.saturating_sub(sign.len() + body.len())][..];
        let parts = match self.padding {
            _ if self.left_aligned => [sign, body, fill],
            Some(b'0') => [sign, fill, body],
            _ => [fill, sign, body],
        };
        parts.into_iter().filter(|part| !part.is_empty()).for_each(|part| output.push(part));
        Ok(())
    }

    fn write(mut self, cx: &mut Cx, output: &mut Str, digits: &mut Vec<u8>, letter: u8, value: &Value) -> Result<()> {
        digits.clear();
        self.padding.take_if(|&mut byte| byte == b'0' && self.left_aligned && matches!(letter, b'd' | b'u'));
        match letter {
            _ if self.precision == Some(-1) && !b"gGhH".contains(&letter) => {
                throw!(cx, "ValueError", "Precision -1 is only supported for %g, %G, %h and %H")
            }
            b's' => {
                let text = convert::to_string(cx, value)?;
                return self.pad(cx, output, b"", &text[..text.len().min(self.precision.unwrap_or(i64::MAX) as usize)]);
            }
            b'%' => return append(cx, output, b"%"),
            b'c' => return convert::to_int(cx, value).map(|code| output.push([code as u8])),
            b'd' => digits.extend(itoa::Buffer::new().format(convert::to_int(cx, value)?).as_bytes()),
            b'b' | b'o' | b'x' | b'X' if self.precision.is_some() => {}
            b'u' => _ = write!(digits, "{}", convert::to_int(cx, value)? as u64),
            b'b' => _ = write!(digits, "{:b}", convert::to_int(cx, value)?),
            b'o' => _ = write!(digits, "{:o}", convert::to_int(cx, value)?),
            b'x' => _ = write!(digits, "{:x}", convert::to_int(cx, value)?),
            b'X' => _ = write!(digits, "{:X}", convert::to_int(cx, value)?),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'h' | b'H' => match convert::to_float(cx, value)? {
                number if number.is_nan() => return append(cx, output, b"NaN"),
                f64::INFINITY => return append(cx, output, b"INF"),
                f64::NEG_INFINITY => return append(cx, output, b"-INF"),
                number => self.float(cx, digits, number, letter)?,
            },
            _ => throw!(cx, "ValueError", "Unknown format specifier \"{}\"", char::from(letter)),
        }
        match digits.strip_prefix(b"-") {
            Some(digits) => self.pad(cx, output, b"-", digits),
            None => {
                self.pad(cx, output, if self.always_signed && !b"uboxX".contains(&letter) { b"+" } else { b"" }, digits)
            }
        }
    }
}

struct Formatter<'a> {
    format: Scanner<'a>,
    values: &'a [Value],
    next: usize,
    /// How many values the format has asked for.
    wanted: usize,
    digits: Vec<u8>,
}

impl<'a> Formatter<'a> {
    /// Reads `3$`, if that comes next.
    fn position(&mut self, cx: &mut Cx) -> Result<Option<usize>> {
        let mut ahead = self.format;
        let Some(number) = ahead.number().or(Some(0)).filter(|_| ahead.eat(b'$')) else { return Ok(None) };
        if !(1..LIMIT).contains(&number) {
            throw!(cx, "ValueError", "Argument number specifier must be greater than zero and less than {LIMIT}");
        }
        self.format = ahead;
        Ok(Some(number as usize - 1))
    }

    fn value(&mut self, position: Option<usize>) -> Option<&'a Value> {
        let index = position.unwrap_or(self.next);
        self.next += usize::from(position.is_none());
        self.wanted = self.wanted.max(index + 1);
        self.values.get(index)
    }

    fn size(&mut self, cx: &mut Cx, what: &str, lowest_passed: i64) -> Result<Option<i64>> {
        let (size, lowest) = if self.format.eat(b'*') {
            let position = self.position(cx)?;
            let Some(size) = self.value(position).map_or(Some(0), Value::as_int) else {
                throw!(cx, "ValueError", "{what} must be an integer")
            };
            (Some(size), lowest_passed)
        } else {
            (self.format.number(), 0)
        };
        if size.is_some_and(|size| !(lowest..=LIMIT).contains(&size)) {
            throw!(cx, "ValueError", "{what} must be between {lowest} and {LIMIT}");
        }
        Ok(size)
    }

    fn convert(&mut self, cx: &mut Cx, output: &mut Str) -> Result<()> {
        let (position, mut conversion) = (self.position(cx)?, Conversion::default());
        while let Some(flag) = self.format.byte_if(|byte| matches!(byte, b'-' | b'+' | b'0' | b' ' | b'\'')) {
            match flag {
                b'-' => conversion.left_aligned = true,
                b'+' => conversion.always_signed = true,
                b'\'' if self.format.peek().is_none() => throw!(cx, "ValueError", "Missing padding character"),
                b'\'' => conversion.padding = self.format.byte(),
                padding => conversion.padding = Some(padding),
            }
        }
        conversion.width = self.size(cx, "Width", 0)?.unwrap_or(0) as usize;
        if self.format.eat(b'.') {
            let is_float = self.format.peek().is_some_and(|letter| b"eEfFgGhH".contains(&letter));
            conversion.precision = self.size(cx, "Precision", -1)?.or(is_float.then_some(0));
        }
        self.format.eat(b'l');
        let Some(value) = self.value(position) else { return Ok(()) };
        match self.format.byte() {
            Some(letter) => conversion.write(cx, output, &mut self.digits, letter, value),
            None => throw!(cx, "ValueError", "Missing format specifier at end of string"),
        }
    }
}

/// Formats values that follow so many other arguments, or that came in an array.
pub fn render(cx: &mut Cx, format: &[u8], values: &[Value], arguments_before: Option<usize>) -> Result<Str> {
    let mut formatter = Formatter { format: Scanner::new(format), values, next: 0, wanted: 0, digits: Vec::new() };
    let mut output = Str::with_capacity(format.len() + 16);
    loop {
        output.push(formatter.format.take_while(|byte| byte != b'%'));
        match formatter.format.byte() {
            None => break,
            Some(_) if formatter.format.eat(b'%') => output.push("%"),
            Some(_) => formatter.convert(cx, &mut output)?,
        }
    }
    match (formatter.wanted, values.len(), arguments_before) {
        (wanted, given, _) if wanted <= given => Ok(output),
        (wanted, given, None) => {
            throw!(cx, "ValueError", "The arguments array must contain {wanted} items, {given} given")
        }
        (wanted, given, Some(before)) => {
            throw!(cx, "ArgumentCountError", "{} arguments are required, {} given", wanted + before, given + before)
        }
    }
}

pub fn render_array(cx: &mut Cx, format: &[u8], values: &Array) -> Result<Str> {
    render(cx, format, &values.values().map(|value| resolved(cx, value)).collect::<Vec<_>>(), None)
}

#[builtins]
impl Functions {
    fn sprintf(cx: &mut Cx, format: Str, values: &[Value]) -> Result<Str> {
        render(cx, &format, values, Some(1))
    }

    fn vsprintf(cx: &mut Cx, format: Str, values: Array) -> Result<Str> {
        render_array(cx, &format, &values)
    }

    fn printf(cx: &mut Cx, format: Str, values: &[Value]) -> Result<usize> {
        Self::sprintf(cx, format, values).and_then(|text| cx.print(&text).map(|()| text.len()))
    }

    fn vprintf(cx: &mut Cx, format: Str, values: Array) -> Result<usize> {
        Self::vsprintf(cx, format, values).and_then(|text| cx.print(&text).map(|()| text.len()))
    }
}
