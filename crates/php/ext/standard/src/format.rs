//! `sprintf` and its relatives.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{convert, throw};
use creole_vm::{Cx, Result, builtins};

const MAX_FLOAT_PRECISION: usize = 53;

#[derive(Default)]
struct Conversion {
    left_aligned: bool,
    always_signed: bool,
    padding: Option<u8>,
    width: usize,
    precision: Option<usize>,
}

impl Conversion {
    fn float(&self, number: f64, letter: u8) -> String {
        let precision = self.precision.unwrap_or(6).min(MAX_FLOAT_PRECISION);
        let text = match letter.to_ascii_lowercase() {
            _ if number.is_nan() => return "NaN".into(),
            _ if number.is_infinite() => return if number > 0.0 { "INF" } else { "-INF" }.into(),
            b'f' => format!("{:.precision$}", number + 0.0),
            b'e' => format!("{number:.precision$e}").replace('e', "e+").replace("+-", "-"),
            _ => convert::format_float(number, Some(precision)).to_ascii_lowercase(),
        };
        if letter.is_ascii_uppercase() { text.to_ascii_uppercase() } else { text }
    }

    fn write(&self, cx: &mut Cx, output: &mut Str, letter: u8, value: &Value) -> Result<()> {
        let text: Str = match letter {
            b's' => convert::to_string(cx, value)
                .map(|it| it.slice(0..it.len().min(self.precision.unwrap_or(usize::MAX))))?,
            b'd' => Str::from_int(convert::to_int(cx, value)?),
            b'u' => (convert::to_int(cx, value)? as u64).to_string().into(),
            b'b' => format!("{:b}", convert::to_int(cx, value)?).into(),
            b'o' => format!("{:o}", convert::to_int(cx, value)?).into(),
            b'x' => format!("{:x}", convert::to_int(cx, value)?).into(),
            b'X' => format!("{:X}", convert::to_int(cx, value)?).into(),
            b'c' => return convert::to_int(cx, value).map(|code| output.push([code as u8])),
            b'e' | b'E' | b'f' | b'F' | b'g' | b'G' | b'h' | b'H' => {
                self.float(convert::to_float(cx, value)?, letter).into()
            }
            _ => throw!(cx, "ValueError", "Unknown format specifier \"{}\"", char::from(letter)),
        };
        let (sign, digits): (&[u8], _) = match text.strip_prefix(b"-") {
            _ if !b"deEfFgGhH".contains(&letter) => (b"", &*text),
            Some(digits) => (b"-", digits),
            None => (if self.always_signed { b"+" } else { b"" }, &*text),
        };
        cx.reserve(self.width.max(text.len()), 1)?;
        let padding = self.padding.filter(|&byte| !(byte == b'0' && self.left_aligned && letter == b'd'));
        let fill = &vec![padding.unwrap_or(b' '); self.width.saturating_sub(sign.len() + digits.len())][..];
        let parts = match padding {
            _ if self.left_aligned => [sign, digits, fill],
            Some(b'0') => [sign, fill, digits],
            _ => [fill, sign, digits],
        };
        parts.into_iter().for_each(|part| output.push(part));
        Ok(())
    }
}

struct Formatter<'a> {
    rest: &'a [u8],
    values: &'a [Value],
    next: usize,
    from_array: bool,
}

impl<'a> Formatter<'a> {
    fn eat(&mut self, byte: u8) -> bool {
        self.rest.strip_prefix(&[byte]).map(|rest| self.rest = rest).is_some()
    }

    fn number(&mut self) -> usize {
        let digits;
        (digits, self.rest) = self.rest.split_at(self.rest.iter().take_while(|byte| byte.is_ascii_digit()).count());
        digits.iter().fold(0, |number: usize, digit| number.saturating_mul(10).saturating_add((digit - b'0').into()))
    }

    /// Reads `3$`, if that comes next.
    fn position(&mut self, cx: &mut Cx) -> Result<Option<usize>> {
        let before = self.rest;
        let number = self.number();
        if !self.eat(b'$') {
            self.rest = before;
            return Ok(None);
        }
        if !(1..i32::MAX as usize).contains(&number) {
            throw!(cx, "ValueError", "Argument number specifier must be greater than zero and less than 2147483647");
        }
        Ok(Some(number - 1))
    }

    fn value(&mut self, cx: &mut Cx, position: Option<usize>) -> Result<&'a Value> {
        let (index, given) = (position.unwrap_or(self.next), self.values.len());
        self.next += usize::from(position.is_none());
        match self.values.get(index) {
            Some(value) => Ok(value),
            None if self.from_array => {
                throw!(cx, "ValueError", "The arguments array must contain {} items, {given} given", index + 1)
            }
            None => throw!(cx, "ArgumentCountError", "{} arguments are required, {} given", index + 2, given + 1),
        }
    }

    fn size(&mut self, cx: &mut Cx, what: &str) -> Result<usize> {
        let size = if self.eat(b'*') {
            let position = self.position(cx)?;
            let Some(size) = self.value(cx, position)?.as_int() else {
                throw!(cx, "ValueError", "{what} must be an integer")
            };
            size as usize
        } else {
            self.number()
        };
        if size > i32::MAX as usize {
            throw!(cx, "ValueError", "{what} must be between 0 and 2147483647");
        }
        Ok(size)
    }

    fn convert(&mut self, cx: &mut Cx, output: &mut Str) -> Result<()> {
        let (position, mut conversion) = (self.position(cx)?, Conversion::default());
        loop {
            match *self.rest {
                [b'-', ..] => conversion.left_aligned = true,
                [b'+', ..] => conversion.always_signed = true,
                [padding @ (b'0' | b' '), ..] => conversion.padding = Some(padding),
                [b'\'', padding, ..] => (conversion.padding, self.rest) = (Some(padding), &self.rest[1..]),
                _ => break,
            }
            self.rest = &self.rest[1..];
        }
        conversion.width = self.size(cx, "Width")?;
        conversion.precision = self.eat(b'.').then(|| self.size(cx, "Precision")).transpose()?;
        self.eat(b'l');
        let value = self.value(cx, position)?;
        match self.rest.split_off_first() {
            Some(&letter) => conversion.write(cx, output, letter, value),
            None => throw!(cx, "ValueError", "Missing format specifier at end of string"),
        }
    }
}

fn render(cx: &mut Cx, format: &[u8], values: &[Value], from_array: bool) -> Result<Str> {
    let mut formatter = Formatter { rest: format, values, next: 0, from_array };
    let mut output = Str::with_capacity(format.len() + 16);
    while let Some(at) = memchr::memchr(b'%', formatter.rest) {
        output.push(&formatter.rest[..at]);
        formatter.rest = &formatter.rest[at + 1..];
        if formatter.eat(b'%') { output.push("%") } else { formatter.convert(cx, &mut output)? }
    }
    output.push(formatter.rest);
    Ok(output)
}

#[builtins]
impl Functions {
    fn sprintf(cx: &mut Cx, format: Str, values: &[Value]) -> Result<Str> {
        render(cx, &format, values, false)
    }

    fn vsprintf(cx: &mut Cx, format: Str, values: Array) -> Result<Str> {
        let values: Vec<_> = values.values().map(|value| value.resolve(cx).clone()).collect();
        render(cx, &format, &values, true)
    }

    fn printf(cx: &mut Cx, format: Str, values: &[Value]) -> Result<usize> {
        Self::sprintf(cx, format, values).and_then(|text| cx.print(&text).map(|()| text.len()))
    }

    fn vprintf(cx: &mut Cx, format: Str, values: Array) -> Result<usize> {
        Self::vsprintf(cx, format, values).and_then(|text| cx.print(&text).map(|()| text.len()))
    }
}
