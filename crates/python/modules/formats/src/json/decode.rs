//! Reading JSON. Places are offsets of bytes here, and of characters in what a program sees.

use creole_heap::{Dict, HashSet, List, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::types::{float, int};
use creole_python_runtime::{TypeDef, attribute, bail, errors, import, protocol};
use creole_vm::{Cx, Result, builtins};

pub static SCANNER: TypeDef = TypeDef {
    module: "_json",
    methods: &[Methods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Scanner>("Scanner")
};

#[derive(Trace)]
struct Scanner {
    is_strict: bool,
    object_hook: Value,
    pairs_hook: Value,
    parse_float: Value,
    parse_int: Value,
    parse_constant: Value,
}

struct Reader<'a> {
    text: &'a Str,
    at: usize,
    is_strict: bool,
    /// Equal keys share one string.
    keys: HashSet<Str>,
}

impl<'a> Reader<'a> {
    fn new(cx: &mut Cx, text: &'a Str, position: i64, is_strict: bool) -> Result<Self> {
        let Ok(position) = usize::try_from(position) else { bail!(cx, VALUE_ERROR, "idx cannot be negative") };
        Ok(Self { text, at: text.char_offset(position), is_strict, keys: HashSet::default() })
    }

    fn position(&self, offset: usize) -> Value {
        if self.text.is_ascii() {
            offset
        } else {
            self.text[..offset].iter().filter(|&&byte| byte & 0xC0 != 0x80).count()
        }
        .into()
    }

    fn fail<T>(&self, cx: &mut Cx, message: &str, offset: usize) -> Result<T> {
        let error = import::call(
            cx,
            "json.decoder",
            "JSONDecodeError",
            &[message.into(), self.text.into(), self.position(offset)],
        )?;
        Err(errors::raise_value(cx, error))
    }

    fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    fn take(&mut self, word: &str) -> bool {
        let is_there = self.text[self.at..].starts_with(word.as_bytes());
        self.at += if is_there { word.len() } else { 0 };
        is_there
    }

    fn skip(&mut self, test: impl Fn(u8) -> bool) {
        self.at += self.text[self.at..].iter().take_while(|&&byte| test(byte)).count();
    }

    fn skip_space(&mut self) {
        self.skip(|byte| matches!(byte, b' ' | b'\t' | b'\n' | b'\r'));
    }

    fn hexadecimal(&self, at: usize) -> Option<u32> {
        self.text.get(at..at + 4)?.iter().try_fold(0, |code, &digit| Some(code << 4 | char::from(digit).to_digit(16)?))
    }

    /// The character of an escape, after its backslash.
    fn escape(&mut self, cx: &mut Cx, letter: u8) -> Result<u32> {
        self.at += 1;
        if letter != b'u' {
            let known = b"\"\\/bfnrt".iter().position(|&known| known == letter);
            return known.map_or_else(
                || self.fail(cx, "Invalid \\escape", self.at - 2),
                |at| Ok(b"\"\\/\x08\x0C\n\r\t"[at].into()),
            );
        }
        let Some(code) = self.hexadecimal(self.at) else { return self.fail(cx, "Invalid \\uXXXX escape", self.at - 1) };
        self.at += 4;
        let low = self.text[self.at..].starts_with(b"\\u").then(|| self.hexadecimal(self.at + 2)).flatten();
        let (0xD800..0xDC00, Some(low @ 0xDC00..0xE000)) = (code, low) else { return Ok(code) };
        self.at += 6;
        Ok(0x10000 + ((code & 0x3FF) << 10 | low & 0x3FF))
    }

    /// A string, after its opening quote.
    fn string(&mut self, cx: &mut Cx) -> Result<Str> {
        let (opening, is_strict, mut out) = (self.at.saturating_sub(1), self.is_strict, None::<Str>);
        loop {
            let start = self.at;
            self.skip(|byte| byte != b'"' && byte != b'\\' && (byte >= b' ' || !is_strict));
            let plain = start..self.at;
            self.at += 1;
            match (self.text.get(plain.end), self.peek()) {
                (Some(b'"'), _) => {
                    let Some(mut out) = out else { return Ok(self.text.slice(plain)) };
                    out.push(&self.text[plain]);
                    return Ok(out);
                }
                (Some(b'\\'), Some(letter)) => {
                    let out = out.get_or_insert_default();
                    out.push(&self.text[plain]);
                    out.push_code_point(self.escape(cx, letter)?);
                }
                (None | Some(b'\\'), _) => return self.fail(cx, "Unterminated string starting at", opening),
                _ => return self.fail(cx, "Invalid control character at", plain.end),
            }
        }
    }

    fn number(&mut self, cx: &mut Cx, scanner: &Scanner) -> Result<Value> {
        let (start, is_digit) = (self.at, |byte: u8| byte.is_ascii_digit());
        self.take("-");
        if !self.peek().is_some_and(is_digit) {
            return Err(creole_python_runtime::raise(cx, &errors::STOP_ITERATION, self.position(start)));
        } else if !self.take("0") {
            self.skip(is_digit);
        }
        let whole_end = self.at;
        if let [b'.', b'0'..=b'9', ..] = self.text[self.at..] {
            self.at += 1;
            self.skip(is_digit);
        }
        if let [b'e' | b'E', b'0'..=b'9', ..] | [b'e' | b'E', b'+' | b'-', b'0'..=b'9', ..] = self.text[self.at..] {
            self.at += 2;
            self.skip(is_digit);
        }
        let digits = String::from_utf8_lossy(&self.text[start..self.at]);
        let (parse, usual, quick) = match self.at == whole_end {
            true => (&scanner.parse_int, &int::INT, digits.parse().ok().map(Value::int)),
            false => (&scanner.parse_float, &float::FLOAT, digits.parse().ok().map(Value::float)),
        };
        quick
            .filter(|_| parse.is(usual.get(cx).value()))
            .map_or_else(|| protocol::call(cx, parse, &[(*digits).into()]), Ok)
    }

    /// Reads the parts of an array or an object, after its opening.
    fn parts(
        &mut self,
        cx: &mut Cx,
        [closing, what]: [&str; 2],
        mut part: impl FnMut(&mut Self, &mut Cx) -> Result<()>,
    ) -> Result<()> {
        cx.check_depth()?;
        self.skip_space();
        while !self.take(closing) {
            part(self, cx)?;
            self.skip_space();
            let comma = self.at;
            if self.take(",") {
                self.skip_space();
                if self.take(closing) {
                    return self.fail(cx, &format!("Illegal trailing comma before end of {what}"), comma);
                }
            } else if self.peek() != closing.bytes().next() {
                return self.fail(cx, "Expecting ',' delimiter", comma);
            }
        }
        Ok(())
    }

    fn object(&mut self, cx: &mut Cx, scanner: &Scanner) -> Result<Value> {
        let (dict, pairs) = (Dict::new(), (!scanner.pairs_hook.is_null()).then(List::new));
        self.parts(cx, ["}", "object"], |this, cx| {
            if !this.take("\"") {
                return this.fail(cx, "Expecting property name enclosed in double quotes", this.at);
            }
            let key = this.string(cx)?;
            let key = this.keys.get(&key).cloned().unwrap_or_else(|| (this.keys.insert(key.clone()), key).1);
            this.skip_space();
            if !this.take(":") {
                return this.fail(cx, "Expecting ':' delimiter", this.at);
            }
            this.skip_space();
            this.value(cx, scanner).map(|value| match &pairs {
                Some(pairs) => pairs.push(cx, Tuple::new([key.into(), value])),
                None => dict.set(cx, key, value),
            })
        })?;
        match pairs {
            Some(pairs) => protocol::call(cx, &scanner.pairs_hook, &[pairs.into()]),
            None if scanner.object_hook.is_null() => Ok(dict.into()),
            None => protocol::call(cx, &scanner.object_hook, &[dict.into()]),
        }
    }

    fn value(&mut self, cx: &mut Cx, scanner: &Scanner) -> Result<Value> {
        match self.peek() {
            Some(b'"') if self.take("\"") => self.string(cx).map(Value::from),
            Some(b'{') if self.take("{") => self.object(cx, scanner),
            Some(b'[') if self.take("[") => {
                let list = List::new();
                self.parts(cx, ["]", "array"], |this, cx| this.value(cx, scanner).map(|item| list.push(cx, item)))?;
                Ok(list.into())
            }
            Some(b'n') if self.take("null") => Ok(Value::NULL),
            Some(b't') if self.take("true") => Ok(true.into()),
            Some(b'f') if self.take("false") => Ok(false.into()),
            _ => match ["NaN", "Infinity", "-Infinity"].into_iter().find(|word| self.take(word)) {
                Some(word) => protocol::call(cx, &scanner.parse_constant, &[word.into()]),
                None => self.number(cx, scanner),
            },
        }
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, context: &Value) -> Result<Native<Scanner>> {
        let is_strict = attribute::named(cx, context, "strict").and_then(|strict| protocol::truth(cx, &strict))?;
        let mut get = |name| attribute::named(cx, context, name);
        let scanner = Scanner {
            is_strict,
            object_hook: get("object_hook")?,
            pairs_hook: get("object_pairs_hook")?,
            parse_float: get("parse_float")?,
            parse_int: get("parse_int")?,
            parse_constant: get("parse_constant")?,
        };
        Ok(SCANNER.make(cx, scanner))
    }

    fn __call__(cx: &mut Cx, this: Native<Scanner>, string: Str, idx: i64) -> Result<Tuple> {
        let mut reader = Reader::new(cx, &string, idx, this.is_strict)?;
        reader.value(cx, &this).map(|value| Tuple::new([value, reader.position(reader.at)]))
    }
}

#[builtins]
impl Functions {
    fn scanstring(cx: &mut Cx, string: Str, end: i64, #[default(true)] strict: bool) -> Result<Tuple> {
        let mut reader = Reader::new(cx, &string, end, strict)?;
        reader.string(cx).map(|text| Tuple::new([text.into(), reader.position(reader.at)]))
    }
}
