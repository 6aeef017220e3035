//! `parse_ini_string` and `parse_ini_file`.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Level, convert, names, warn};
use creole_php_support::text::Scanner;
use creole_php_support::{FALSE, Path, ini, value_error};
use creole_vm::{Cx, Result, builtins};

const RAW: i64 = 1;
const TYPED: i64 = 2;
const DEEPEST: usize = 256;

/// What was unexpected.
type Parsed<T> = std::result::Result<T, String>;

struct Parser<'a> {
    input: Scanner<'a>,
    mode: i64,
    depth: usize,
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_line_end(byte: u8) -> bool {
    matches!(byte, b'\r' | b'\n')
}

fn keyword(word: &[u8]) -> Option<(Value, &'static str)> {
    match &word.to_ascii_lowercase()[..] {
        b"true" | b"on" | b"yes" => Some((true.into(), "BOOL_TRUE")),
        b"false" | b"off" | b"no" | b"none" => Some((FALSE, "BOOL_FALSE")),
        b"null" => Some((Value::NULL, "NULL_NULL")),
        _ => None,
    }
}

impl Parser<'_> {
    fn unexpected<T>(&self, expecting: &str) -> Parsed<T> {
        Err(match self.input.peek() {
            None => format!("end of file{expecting}"),
            Some(byte) if is_line_end(byte) => format!("END_OF_LINE{expecting}"),
            Some(byte) => format!("'{}'{expecting}", char::from(byte)),
        })
    }

    /// What follows `${`.
    fn variable(&mut self, cx: &mut Cx) -> Parsed<Str> {
        let inside = Str::new(self.input.take_while(|byte| byte != b'}' && !is_line_end(byte))).to_string();
        if !self.input.eat(b'}') {
            return self.unexpected(", expecting TC_FALLBACK or '}'");
        }
        let (name, fallback) = inside.split_once(":-").unwrap_or((&inside, ""));
        let setting = ini::all(cx).get(name).and_then(|setting| setting.initial.clone());
        Ok(setting
            .or_else(|| creole_php_standard::environment(cx).get(&Str::from(name))?.as_str().cloned())
            .unwrap_or(fallback.trim_matches('"').into()))
    }

    fn quoted(&mut self, cx: &mut Cx, text: &mut Str) -> Parsed<()> {
        loop {
            let (kept, length) = match *self.input.rest {
                [] => return self.unexpected(", expecting TC_DOLLAR_CURLY or TC_QUOTED_STRING or '\"'"),
                [b'"', ..] => return Ok(_ = self.input.byte()),
                // A Windows path may end in a backslash.
                [b'\\', b'"'] | [b'\\', b'"', b'\r' | b'\n', ..] => (b'\\', 1),
                [b'\\', byte @ (b'"' | b'\\' | b'$'), ..] => (byte, 2),
                [b'$', b'{', ..] => {
                    self.input.take(2);
                    text.append(&self.variable(cx)?);
                    continue;
                }
                [byte, ..] => (byte, 1),
            };
            text.push([kept]);
            self.input.take(length);
        }
    }

    /// Words, constants, variables and strings, joined. Also gives the word, if one is all there is.
    fn pieces(&mut self, cx: &mut Cx, stops: &[u8], has_constants: bool) -> Parsed<(Str, Option<Str>)> {
        let (mut text, mut words, mut count) = (Str::empty(), Vec::new(), 0);
        loop {
            let blanks = self.input.take_while(is_blank);
            match self.input.peek() {
                Some(b'"') => {
                    self.input.byte();
                    self.quoted(cx, &mut text)?;
                    self.input.take_while(is_blank);
                }
                Some(byte) if !is_line_end(byte) && !stops.contains(&byte) => {
                    text.push(if count > 0 { blanks } else { b"" });
                    if self.input.eat_text("${") {
                        text.append(&self.variable(cx)?);
                    } else if self.input.eat(b'\'') {
                        text.push(self.input.take_while(|byte| byte != b'\''));
                        self.input.eat(b'\'').then_some(()).ok_or("end of file")?;
                    } else {
                        let rest = self.input.rest;
                        let ends = |at: &usize| {
                            matches!(rest[*at..], [b'"' | b'\'' | b' ' | b'\t' | b'\r' | b'\n', ..] | [b'$', b'{', ..])
                                || stops.contains(&rest[*at])
                        };
                        let word = Str::new(
                            self.input.take((0..rest.len()).find(ends).unwrap_or(rest.len())).unwrap_or_default(),
                        );
                        let is_name = has_constants
                            && !word[0].is_ascii_digit()
                            && word.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
                        let constant = is_name
                            .then(|| names::declared(cx, names::CONSTANTS, &word))
                            .flatten()
                            .filter(|it| it.as_array().is_none() && it.as_object().is_none());
                        text.append(&constant.and_then(|it| convert::to_string(cx, &it).ok()).unwrap_or(word.clone()));
                        words.push(word);
                    }
                }
                None if count > 0 && !blanks.is_empty() => text.push(blanks),
                _ => return Ok((text, words.pop().filter(|_| count == 1))),
            }
            count += 1;
        }
    }

    fn term(&mut self, cx: &mut Cx) -> Parsed<Value> {
        self.input.take_while(is_blank);
        self.depth += 1;
        let value = match self.input.byte_if(|byte| b"~!(".contains(&byte)) {
            _ if self.depth > DEEPEST => return self.unexpected(&format!(" at a depth of more than {DEEPEST}")),
            Some(b'(') => {
                let inner = self.expression(cx)?;
                if !self.input.eat(b')') {
                    return self.unexpected(", expecting '^' or '|' or '&' or ')'");
                }
                self.input.take_while(is_blank);
                inner
            }
            Some(operator) => {
                let operand = integer(&self.term(cx)?);
                self.computed(if operator == b'~' { !operand } else { i64::from(operand == 0) })
            }
            None => {
                let (text, word) = self.pieces(cx, b";=&|^~()!", true)?;
                let number = word.as_ref().filter(|word| {
                    !matches!(word[..], [b'0', b'0'..=b'9', ..])
                        && word.iter().all(|byte| b"-.0123456789".contains(byte))
                });
                let number = number
                    .and_then(|word| convert::numeric(word).filter(|it| it.as_int().is_some() || word.contains(&b'.')));
                match word.and_then(|word| keyword(&word)) {
                    Some((value, _)) if self.mode == TYPED => value,
                    Some((value, _)) => if value.as_bool() == Some(true) { "1" } else { "" }.into(),
                    None => number.filter(|_| self.mode == TYPED).unwrap_or(text.into()),
                }
            }
        };
        self.depth -= 1;
        Ok(value)
    }

    fn computed(&self, number: i64) -> Value {
        if self.mode == TYPED { number.into() } else { Str::from_int(number).into() }
    }

    fn expression(&mut self, cx: &mut Cx) -> Parsed<Value> {
        let mut value = self.term(cx)?;
        while let Some(operator) = self.input.byte_if(|byte| b"&|^".contains(&byte)) {
            let (left, right) = (integer(&value), integer(&self.term(cx)?));
            value = self.computed(match operator {
                b'&' => left & right,
                b'|' => left | right,
                _ => left ^ right,
            });
        }
        Ok(value)
    }

    fn raw(&mut self) -> Value {
        let line = self.input.take_while(|byte| !is_line_end(byte)).trim_ascii();
        let quoted = if line.starts_with(b"\"") { memchr::memrchr(b'"', line).unwrap_or(0) } else { 0 };
        let text = line[..memchr::memchr(b';', &line[quoted..]).map_or(line.len(), |comment| quoted + comment)]
            .trim_ascii_end();
        Str::new(if let [b'"', inside @ .., b'"'] = text { inside } else { text }).into()
    }

    /// What follows a `[`.
    fn bracketed(&mut self, cx: &mut Cx, has_constants: bool) -> Parsed<Str> {
        let (name, _) = self.pieces(cx, b"]", has_constants)?;
        if self.input.eat(b']') { Ok(name) } else { Err("end of file, expecting ']'".into()) }
    }

    fn entry(&mut self, cx: &mut Cx, into: &mut Array) -> Parsed<()> {
        let name = Str::new(self.input.take_while(|byte| !b"=\r\n\t;&|^$~(){}!\"[".contains(&byte)).trim_ascii_end());
        let offset = self.input.eat(b'[').then(|| self.bracketed(cx, true)).transpose()?;
        self.input.take_while(is_blank);
        if let Some((_, token)) = keyword(&name).filter(|_| offset.is_none()) {
            return Err(token.into());
        } else if !name.is_empty() && self.input.eat(b'=') {
            let value = if self.mode == RAW { self.raw() } else { self.expression(cx)? };
            match offset {
                None => into.insert(&name, value),
                Some(offset) => {
                    let mut list = into.entry(&name).take().as_array().cloned().unwrap_or_default();
                    if offset.is_empty() {
                        _ = list.push(value)
                    } else {
                        list.insert(&offset, value)
                    }
                    into.insert(&name, list);
                }
            }
        }
        if self.input.peek().is_none_or(|byte| byte == b';' || is_line_end(byte)) {
            Ok(())
        } else {
            self.unexpected("")
        }
    }

    fn file(&mut self, cx: &mut Cx, has_sections: bool) -> Parsed<Array> {
        let (mut all, mut section) = (Array::new(), None);
        self.input.eat_text("\u{FEFF}");
        while let Some(first) = (self.input.take_while(|byte| is_blank(byte) || is_line_end(byte)), self.input.peek()).1
        {
            if first == b';' {
                self.input.take_while(|byte| !is_line_end(byte));
            } else if self.input.eat(b'[') {
                section = Some(self.bracketed(cx, false)?)
                    .filter(|_| has_sections)
                    .inspect(|name| all.insert(name, Array::new()));
            } else {
                match section.as_ref().and_then(|name| all.get_mut(name)?.as_array_mut()) {
                    Some(section) => self.entry(cx, section)?,
                    None => self.entry(cx, &mut all)?,
                }
            }
        }
        Ok(all)
    }
}

fn integer(value: &Value) -> i64 {
    let number = value.as_str().and_then(|text| convert::leading_number(text)).map_or(value.clone(), |it| it.0);
    number.as_int().or(number.as_float().map(convert::float_to_int)).unwrap_or(0)
}

fn parse(cx: &mut Cx, text: &[u8], name: &str, has_sections: bool, mode: i64) -> Result<Value> {
    if !(0..=TYPED).contains(&mode) {
        return Err(value_error(cx, 2, "must be one of INI_SCANNER_NORMAL, INI_SCANNER_RAW, or INI_SCANNER_TYPED"));
    }
    let text = text.split(|&byte| byte == 0).next().unwrap_or_default();
    let mut parser = Parser { input: Scanner::new(text), mode, depth: 0 };
    parser.file(cx, has_sections).map(Value::from).or_else(|what| {
        let line = 1 + memchr::memchr_iter(b'\n', &text[..text.len() - parser.input.rest.len()]).count();
        warn(cx, Level::Warning, format!("syntax error, unexpected {what} in {name} on line {line}\n")).map(|()| FALSE)
    })
}

#[builtins]
impl Functions {
    fn parse_ini_string(
        cx: &mut Cx,
        ini_string: Str,
        #[default(false)] process_sections: bool,
        #[default(0)] scanner_mode: i64,
    ) -> Result<Value> {
        parse(cx, &ini_string, "Unknown", process_sections, scanner_mode)
    }

    fn parse_ini_file(
        cx: &mut Cx,
        filename: Path,
        #[default(false)] process_sections: bool,
        #[default(0)] scanner_mode: i64,
    ) -> Result<Value> {
        if filename.is_empty() {
            return Err(value_error(cx, 0, "must not be empty"));
        }
        crate::whole::contents(cx, &filename, true, &Value::NULL)?
            .map_or(Ok(FALSE), |text| parse(cx, &text, &filename.lossy(), process_sections, scanner_mode))
    }
}
