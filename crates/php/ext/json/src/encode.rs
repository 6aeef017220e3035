//! Writing JSON.

use crate::*;
use creole_heap::{Array, HashSet, KeyRef, Kind};
use creole_php_runtime::{arrays, class, convert, member, names, resource, settings};
use creole_php_support::resolved;
use creole_vm::Type;

struct Encoder {
    text: Vec<u8>,
    flags: i64,
    depth: i64,
    deepest: i64,
    problem: Problem,
    /// The arrays that are being written. Only a reference or another language's container can lead back to one.
    open_arrays: HashSet<u64>,
}

/// The objects that are being written, by any call.
#[derive(Default)]
struct OpenObjects(HashSet<u64>);

pub fn document(cx: &mut Cx, value: &Value, deepest: i64, flags: i64) -> Result<(Str, Problem)> {
    let mut encoder = Encoder {
        text: Vec::with_capacity(128),
        flags,
        depth: 0,
        deepest,
        problem: Problem::None,
        open_arrays: HashSet::default(),
    };
    match encoder.value(cx, value) {
        Err(Stop::Raised(raised)) => Err(raised),
        _ => cx.reserve(encoder.text.len(), 1).map(|()| (encoder.text.into(), encoder.problem)),
    }
}

impl Encoder {
    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    fn put(&mut self, text: &str) {
        self.text.extend_from_slice(text.as_bytes());
    }

    /// Stops, unless partial output is wanted.
    fn fail(&mut self, problem: Problem, instead: &str) -> Step<()> {
        self.problem = problem;
        self.put(instead);
        if self.has(PARTIAL_OUTPUT) { Ok(()) } else { Err(problem.into()) }
    }

    fn new_line(&mut self) {
        if self.has(PRETTY_PRINT) {
            self.put("\n");
            (0..self.depth).for_each(|_| self.put("    "));
        }
    }

    fn value(&mut self, cx: &mut Cx, value: &Value) -> Step<()> {
        match value.kind() {
            Kind::Null | Kind::Unset => self.put("null"),
            Kind::Bool(truth) => self.put(if truth { "true" } else { "false" }),
            Kind::Int(number) => self.put(itoa::Buffer::new().format(number)),
            Kind::Float(number) if !number.is_finite() => self.fail(Problem::NotFinite, "0")?,
            Kind::Float(number) => {
                let digits = convert::format_float(number, settings::of(cx).serialize_precision).replace('E', "e");
                self.put(&digits);
                self.put(if self.has(ZERO_FRACTION) && !digits.contains('.') { ".0" } else { "" });
            }
            Kind::Str(text) | Kind::Bytes(text) => {
                match self.has(NUMERIC_CHECK).then(|| convert::numeric(text)).flatten() {
                    Some(number) if convert::as_float(&number).is_finite() => self.value(cx, &number)?,
                    _ => self.string(text, "null")?,
                }
            }
            Kind::Array(array) => self.container(cx, array, array.is_list() && !self.has(FORCE_OBJECT))?,
            Kind::Object(_) if resource::of(value).is_some() => self.fail(Problem::Unsupported, "null")?,
            Kind::Object(_) if !local::<OpenObjects>(cx).0.insert(value.bits()) => {
                self.fail(Problem::Recursion, "null")?
            }
            Kind::Object(_) => {
                let outcome = self.object(cx, value);
                local::<OpenObjects>(cx).0.remove(&value.bits());
                outcome?;
            }
            _ if !self.open_arrays.insert(value.bits()) => self.fail(Problem::Recursion, "null")?,
            _ => {
                let inner = arrays::as_array(cx, value)?.map_or_else(|| resolved(cx, value), Value::from);
                self.value(cx, &inner)?;
                self.open_arrays.remove(&value.bits());
            }
        }
        Ok(())
    }

    fn object(&mut self, cx: &mut Cx, value: &Value) -> Step<()> {
        cx.check_depth()?;
        if names::is_instance(value, "JsonSerializable") {
            let replacement = member::call(cx, value, "jsonserialize", &[])?;
            if !replacement.is(value) {
                return self.value(cx, &replacement);
            }
        } else if let Some(scalar) =
            convert::foreign(value).map(|_| cx.liaison().scalar(cx, value)).transpose()?.flatten()
        {
            return match scalar {
                creole_vm::Scalar::Is(own) | creole_vm::Scalar::Converts(own) => self.value(cx, &own),
                creole_vm::Scalar::Wide(digits) => {
                    self.text.extend_from_slice(digits.as_bytes());
                    Ok(())
                }
            };
        } else if let Some(case) =
            value.as_object().filter(|it| class::modifiers(Type::of_object(it)).has(creole_bytecode::Modifiers::ENUM))
        {
            return match case.slots(cx).get(1).cloned() {
                Some(backing) => self.value(cx, &backing),
                None => self.fail(Problem::UnbackedEnum, "0"),
            };
        }
        let visible = creole_php_support::public_properties(cx, value)?;
        self.container(cx, &visible, false)
    }

    fn container(&mut self, cx: &mut Cx, entries: &Array, is_list: bool) -> Step<()> {
        cx.check_depth()?;
        self.put(if is_list { "[" } else { "{" });
        self.depth += 1;
        for (index, (key, value)) in entries.iter().enumerate() {
            self.put(if index > 0 { "," } else { "" });
            self.new_line();
            match key {
                _ if is_list => {}
                KeyRef::Int(key) => self.put(&format!("\"{key}\"")),
                KeyRef::Str(key) => self.string(key, "\"\"")?,
            }
            self.put(if is_list {
                ""
            } else if self.has(PRETTY_PRINT) {
                ": "
            } else {
                ":"
            });
            self.value(cx, value)?;
            cx.reserve(self.text.len(), 1)?;
        }
        self.depth -= 1;
        if self.depth >= self.deepest && !(is_list && entries.is_empty()) {
            self.fail(Problem::Depth, "")?;
        }
        if !entries.is_empty() {
            self.new_line();
        }
        self.put(if is_list { "]" } else { "}" });
        Ok(())
    }

    fn string(&mut self, text: &Str, instead: &str) -> Step<()> {
        if !text.is_utf8() && !self.has(UTF8_IGNORE | UTF8_SUBSTITUTE) {
            return self.fail(Problem::Utf8, instead);
        }
        self.put("\"");
        match text.to_str() {
            Some(text) => self.characters(text),
            None if self.has(UTF8_IGNORE) => text.utf8_chunks().for_each(|chunk| self.characters(chunk.valid())),
            None => self.characters(&text.lossy()),
        }
        self.put("\"");
        Ok(())
    }

    fn characters(&mut self, mut text: &str) {
        loop {
            let plain = text
                .bytes()
                .take_while(|byte| {
                    matches!(byte, 0x20..0x80) && !matches!(byte, b'"' | b'\\' | b'/' | b'<' | b'>' | b'&' | b'\'')
                })
                .count();
            self.put(&text[..plain]);
            let mut rest = text[plain..].chars();
            let Some(character) = rest.next() else { return };
            text = rest.as_str();
            match character {
                '"' if self.has(HEX_QUOT) => self.put("\\u0022"),
                '"' => self.put("\\\""),
                '\\' => self.put("\\\\"),
                '/' if !self.has(UNESCAPED_SLASHES) => self.put("\\/"),
                '\u{8}' => self.put("\\b"),
                '\u{C}' => self.put("\\f"),
                '\n' => self.put("\\n"),
                '\r' => self.put("\\r"),
                '\t' => self.put("\\t"),
                '<' if self.has(HEX_TAG) => self.put("\\u003C"),
                '>' if self.has(HEX_TAG) => self.put("\\u003E"),
                '&' if self.has(HEX_AMP) => self.put("\\u0026"),
                '\'' if self.has(HEX_APOS) => self.put("\\u0027"),
                '\0'..' ' => self.units(character),
                '\u{2028}' | '\u{2029}' if !self.has(UNESCAPED_LINE_ENDS) => self.units(character),
                '\u{80}'.. if !self.has(UNESCAPED_UNICODE) => self.units(character),
                _ => self.put(character.encode_utf8(&mut [0; 4])),
            }
        }
    }

    fn units(&mut self, character: char) {
        for unit in character.encode_utf16(&mut [0; 2]) {
            self.put("\\u");
            self.text.extend([12, 8, 4, 0].map(|shift| b"0123456789abcdef"[usize::from(*unit >> shift & 15)]));
        }
    }
}
