//! Reading JSON.

use crate::{BIGINT_AS_STRING, OBJECT_AS_ARRAY, Problem, Step, UTF8_IGNORE, UTF8_SUBSTITUTE};
use creole_heap::{Array, HashMap, Str, Value};
use creole_php_runtime::class;
use creole_php_support::text::Scanner;
use creole_vm::Cx;

struct Decoder<'a> {
    input: Scanner<'a>,
    flags: i64,
    is_utf8: bool,
    /// Keys repeat, and one string with its hash serves for each.
    keys: HashMap<&'a [u8], Str>,
}

pub fn document(cx: &mut Cx, json: &Str, depth: i64, flags: i64) -> Step<Value> {
    let mut decoder = Decoder { input: Scanner::new(json), flags, is_utf8: json.is_utf8(), keys: HashMap::default() };
    let value = decoder.value(cx, depth)?;
    if decoder.next().is_none() { Ok(value) } else { Err(decoder.unexpected().into()) }
}

impl<'a> Decoder<'a> {
    /// The next byte after any white space.
    #[inline]
    fn next(&mut self) -> Option<u8> {
        self.input.take_while(|byte| matches!(byte, b' ' | b'\t' | b'\r' | b'\n'));
        self.input.peek()
    }

    #[inline]
    fn eat(&mut self, byte: u8) -> bool {
        self.next() == Some(byte) && self.input.eat(byte)
    }

    fn unexpected(&mut self) -> Problem {
        match self.next() {
            Some(..0x20) => Problem::Control,
            Some(0x80..) if self.input.rest.utf8_chunks().next().is_some_and(|it| it.valid().is_empty()) => {
                Problem::Utf8
            }
            Some(b'"') => self.input.byte().and_then(|_| self.string().err()).unwrap_or(Problem::Syntax),
            _ => Problem::Syntax,
        }
    }

    fn value(&mut self, cx: &mut Cx, depth: i64) -> Step<Value> {
        Ok(match self.next() {
            Some(b'-' | b'0'..=b'9') => self.number().ok_or(Problem::Syntax)?,
            _ if self.input.eat(b'"') => self.string()?.into(),
            _ if self.input.eat(b'[') => {
                let mut list = Array::new();
                self.members(cx, depth, b']', |this, cx| this.value(cx, depth - 1).map(|item| _ = list.push(item)))?;
                list.into()
            }
            _ if self.input.eat(b'{') => self.object(cx, depth)?,
            _ if self.input.eat_text("true") => true.into(),
            _ if self.input.eat_text("false") => false.into(),
            _ if self.input.eat_text("null") => Value::NULL,
            _ => return Err(self.unexpected().into()),
        })
    }

    fn members(
        &mut self,
        cx: &mut Cx,
        depth: i64,
        closing: u8,
        mut member: impl FnMut(&mut Self, &mut Cx) -> Step<()>,
    ) -> Step<()> {
        cx.check_depth()?;
        cx.reserve(0, 0)?;
        if depth <= 1 {
            return Err(Problem::Depth.into());
        }
        let mut goes_on = !matches!(self.next(), Some(b']' | b'}'));
        while goes_on {
            member(self, cx)?;
            goes_on = self.eat(b',');
        }
        match self.next() {
            _ if self.input.eat(closing) => Ok(()),
            Some(b']' | b'}') => Err(Problem::Mismatch.into()),
            _ => Err(self.unexpected().into()),
        }
    }

    fn object(&mut self, cx: &mut Cx, depth: i64) -> Step<Value> {
        let (as_array, mut array, mut object) = (self.flags & OBJECT_AS_ARRAY != 0, None::<Array>, None);
        self.members(cx, depth, b'}', |this, cx| {
            let key = this.key()?;
            let value = this.value(cx, depth - 1)?;
            match as_array {
                true => array.get_or_insert_default().insert(&key, value),
                false if key.starts_with(b"\0") => return Err(Problem::PropertyName.into()),
                false => object.get_or_insert_with(|| class::new_std_class(cx)).set_attribute(cx, &key, value),
            }
            Ok(())
        })?;
        Ok(if as_array {
            array.unwrap_or_default().into()
        } else {
            object.unwrap_or_else(|| class::new_std_class(cx)).into()
        })
    }

    fn key(&mut self) -> Result<Str, Problem> {
        const MOST_KEYS: usize = 1024;
        if !self.eat(b'"') {
            return Err(self.unexpected());
        }
        let mut ahead = self.input;
        let spelled = ahead.take_while(is_plain);
        let key = if self.is_utf8 && self.keys.len() < MOST_KEYS && ahead.eat(b'"') {
            self.input = ahead;
            self.keys.entry(spelled).or_insert_with(|| spelled.into()).clone()
        } else {
            self.string()?
        };
        if self.eat(b':') { Ok(key) } else { Err(self.unexpected()) }
    }

    fn number(&mut self) -> Option<Value> {
        let (start, input) = (self.input.rest, &mut self.input);
        input.eat(b'-');
        input.eat(b'0').then_some(0).or_else(|| input.number())?;
        let whole = input.rest.len();
        if input.eat(b'.') {
            input.number()?;
        }
        if input.eat_word("e") {
            input.minus();
            input.number()?;
        }
        let (text, is_whole) =
            (std::str::from_utf8(&start[..start.len() - input.rest.len()]).ok()?, whole == input.rest.len());
        match is_whole.then(|| text.parse::<i64>()) {
            Some(Ok(number)) => Some(number.into()),
            Some(Err(_)) if self.flags & BIGINT_AS_STRING != 0 => Some(text.into()),
            _ => text.parse().ok().map(Value::float),
        }
    }

    fn code_unit(&mut self) -> Result<u32, Problem> {
        let digits = self.input.take(4).filter(|digits| digits.iter().all(u8::is_ascii_hexdigit));
        digits.and_then(|digits| Scanner::new(digits).digits(4, 16)).map(|unit| unit as u32).ok_or(Problem::Syntax)
    }

    fn escape(&mut self) -> Result<u32, Problem> {
        Ok(match self.input.byte() {
            Some(byte @ (b'"' | b'\\' | b'/')) => byte.into(),
            Some(b'b') => 8,
            Some(b't') => 9,
            Some(b'n') => 10,
            Some(b'f') => 12,
            Some(b'r') => 13,
            Some(b'u') => match self.code_unit()? {
                high @ 0xD800..0xDC00 if self.input.eat_text("\\u") => match self.code_unit() {
                    Ok(low @ 0xDC00..0xE000) => 0x10000 + ((high & 0x3FF) << 10 | low & 0x3FF),
                    _ => return Err(Problem::Utf16),
                },
                0xD800..0xE000 => return Err(Problem::Utf16),
                unit => unit,
            },
            _ => return Err(Problem::Syntax),
        })
    }

    /// What follows an opening quote.
    fn string(&mut self) -> Result<Str, Problem> {
        let mut text = Str::empty();
        loop {
            match self.input.take_while(is_plain) {
                plain if self.is_utf8 && text.is_empty() => text = plain.into(),
                plain if self.is_utf8 => text.push(plain),
                mixed => {
                    for chunk in mixed.utf8_chunks() {
                        text.push(chunk.valid());
                        match chunk.invalid().len() {
                            count if count == 0 || self.flags & UTF8_IGNORE != 0 => {}
                            count if self.flags & UTF8_SUBSTITUTE != 0 => text.push("\u{FFFD}".repeat(count)),
                            _ => return Err(Problem::Utf8),
                        }
                    }
                }
            }
            match self.input.byte() {
                Some(b'"') => return Ok(text),
                Some(b'\\') => text.push_code_point(self.escape()?),
                _ => return Err(Problem::Control),
            }
        }
    }
}

#[inline]
fn is_plain(byte: u8) -> bool {
    byte >= 0x20 && byte != b'"' && byte != b'\\'
}
