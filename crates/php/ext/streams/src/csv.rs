//! Comma-separated values, in PHP's dialect.

use crate::handle::StreamArgument;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::convert;
use creole_php_support::text::is_space;
use creole_php_support::{FALSE, OrFalse, deprecated, list, value_error};
use creole_vm::{Cx, Result, builtins};

struct Dialect {
    separator: u8,
    enclosure: u8,
    escape: Option<u8>,
}

fn without_line_end(line: &[u8]) -> &[u8] {
    match line {
        [bare @ .., b'\r', b'\n'] | [bare @ .., b'\r' | b'\n'] => bare,
        _ => line,
    }
}

impl Dialect {
    /// From three arguments, of which the first has this index.
    fn new(
        cx: &mut Cx,
        index: usize,
        separator: Option<Str>,
        enclosure: Option<Str>,
        escape: Option<Str>,
    ) -> Result<Self> {
        let mut character = |given: Option<Str>, usual, index| match given.as_deref() {
            None => Ok(usual),
            Some(&[byte]) => Ok(byte),
            _ => Err(value_error(cx, index, "must be a single character")),
        };
        let (separator, enclosure) = (character(separator, b',', index)?, character(enclosure, b'"', index + 1)?);
        let escape = match escape.as_deref() {
            None => deprecated(cx, "the $escape parameter must be provided as its default value will change")
                .map(|()| Some(b'\\'))?,
            Some(escape @ ([] | [_])) => escape.first().copied(),
            _ => return Err(value_error(cx, index + 2, "must be empty or a single character")),
        };
        Ok(Self { separator, enclosure, escape })
    }

    /// Reads a record. An enclosed field may go on in further lines.
    fn parse(&self, mut line: Str, mut more: impl FnMut() -> Result<Option<Str>>) -> Result<Array> {
        if without_line_end(&line).is_empty() {
            return Ok(list![()]);
        }
        let (mut fields, mut at) = (Array::new(), 0);
        loop {
            let start = at + line[at..].iter().take_while(|&&byte| is_space(byte) && byte != self.separator).count();
            let (mut field, is_enclosed) = (Vec::new(), line.get(start) == Some(&self.enclosure));
            at = if is_enclosed { start + 1 } else { at };
            let mut is_open = is_enclosed;
            while is_open {
                // How many bytes are read, and how many of them are kept.
                let (read, kept) = match line[at..] {
                    [] => {
                        let Some(next) = more()? else { break };
                        (line, at) = (next, 0);
                        continue;
                    }
                    [first, second, ..] if first == self.enclosure && second == first => (2, 1),
                    [first, ..] if first == self.enclosure => (1, 0),
                    [first, _, ..] if Some(first) == self.escape => (2, 2),
                    _ => (1, 1),
                };
                field.extend(&line[at..at + kept]);
                (at, is_open) = (at + read, kept > 0);
            }
            let rest = without_line_end(&line).get(at..).unwrap_or_default();
            let end = memchr::memchr(self.separator, rest);
            let bare = &rest[..end.unwrap_or(rest.len())];
            fields.push(if is_enclosed { Str::from([&field, bare].concat()) } else { without_line_end(bare).into() });
            let Some(end) = end else { return Ok(fields) };
            at += end + 1;
        }
    }

    fn write(&self, record: &mut Vec<u8>, field: &[u8]) {
        if !field.iter().any(|&byte| {
            [self.separator, self.enclosure, b'\n', b'\r', b'\t', b' '].contains(&byte) || Some(byte) == self.escape
        }) {
            return record.extend(field);
        }
        record.push(self.enclosure);
        field.iter().fold(false, |is_escaped, &byte| {
            record.extend(std::iter::repeat_n(
                byte,
                if byte == self.enclosure && !is_escaped && Some(byte) != self.escape { 2 } else { 1 },
            ));
            Some(byte) == self.escape
        });
        record.push(self.enclosure);
    }
}

#[builtins]
impl Functions {
    fn str_getcsv(
        cx: &mut Cx,
        string: Str,
        separator: Option<Str>,
        enclosure: Option<Str>,
        escape: Option<Str>,
    ) -> Result<Array> {
        Dialect::new(cx, 1, separator, enclosure, escape)?.parse(string, || Ok(None))
    }

    fn fgetcsv(
        cx: &mut Cx,
        stream: StreamArgument,
        length: Option<i64>,
        separator: Option<Str>,
        enclosure: Option<Str>,
        escape: Option<Str>,
    ) -> Result<Value> {
        let dialect = Dialect::new(cx, 2, separator, enclosure, escape)?;
        let most = match length.unwrap_or(0) {
            0 => usize::MAX,
            ..0 | i64::MAX => return Err(value_error(cx, 1, &format!("must be between 0 and {}", i64::MAX - 1))),
            most => most as usize,
        };
        stream
            .line(cx, most)?
            .map_or(Ok(FALSE), |line| dialect.parse(line, || stream.line(cx, usize::MAX)).map(Value::from))
    }

    fn fputcsv(
        cx: &mut Cx,
        stream: StreamArgument,
        fields: Array,
        separator: Option<Str>,
        enclosure: Option<Str>,
        escape: Option<Str>,
        #[default("\n".into())] eol: Str,
    ) -> Result<Value> {
        let (dialect, mut record) = (Dialect::new(cx, 2, separator, enclosure, escape)?, Vec::new());
        for (index, field) in fields.values().enumerate() {
            record.extend((index > 0).then_some(dialect.separator));
            dialect.write(&mut record, &convert::to_string(cx, field)?);
        }
        record.extend(eol.iter());
        stream.write(cx, &record).map(OrFalse::or_false)
    }
}
