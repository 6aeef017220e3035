//! Reading rows.

use super::dialect::{Dialect, Quoting};
use super::fail;
use creole_heap::{List, Native, Str, Trace, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{TypeDef, iteration, unbox};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

pub static READER: TypeDef = creole_python_runtime::iterator_type!(Reader, "reader", module: "_csv", getters: &[Getters::BUILTINS], is_final: true);

#[derive(Trace)]
pub struct Reader {
    pub lines: Value,
    pub dialect: Native<Dialect>,
    pub line_number: Cell<usize>,
}

#[derive(Clone, Copy, PartialEq)]
enum Place {
    RowStart,
    FieldStart,
    Plain,
    /// After an escaped line break, where the end of the line does not end the row.
    Continued,
    Escaped {
        is_quoted: bool,
    },
    Quoted,
    AfterQuote,
    RowEnd,
}

struct Row<'a> {
    dialect: &'a Dialect,
    fields: List,
    field: Vec<u32>,
    is_quoted: bool,
    limit: i64,
}

impl Row<'_> {
    fn add(&mut self, cx: &mut Cx, code: u32, next: Place) -> Result<Place> {
        if self.field.len() as i64 >= self.limit {
            return fail(cx, format!("field larger than field limit ({})", self.limit));
        }
        self.field.push(code);
        Ok(next)
    }

    fn end_field(&mut self, cx: &mut Cx, next: Place) -> Result<Place> {
        let mut text = Str::with_capacity(self.field.len());
        self.field.drain(..).for_each(|code| text.push_code_point(code));
        let value = match (std::mem::take(&mut self.is_quoted), text.is_empty(), *self.dialect.quoting) {
            (false, true, Quoting::Strings | Quoting::NotNull) => Value::NULL,
            (false, false, Quoting::Strings | Quoting::NonNumeric) => {
                creole_python_runtime::types::float::convert(cx, &text.into())?.into()
            }
            _ => text.into(),
        };
        self.fields.push(cx, value);
        Ok(next)
    }

    /// Takes a character, or the end of a line.
    fn step(&mut self, cx: &mut Cx, place: Place, code: Option<u32>) -> Result<Place> {
        let dialect = self.dialect;
        let (is_break, is_escape) = (matches!(code, Some(10 | 13)), code.is_some() && code == dialect.escape);
        let is_quote = code == dialect.quote && *dialect.quoting != Quoting::Never;
        match (place, code) {
            (Place::RowStart | Place::RowEnd, None) => Ok(Place::RowStart),
            (Place::RowStart | Place::RowEnd, _) if is_break => Ok(Place::RowEnd),
            (Place::RowEnd, _) => {
                fail(cx, "new-line character seen in unquoted field - do you need to open the file with newline=''?")
            }
            (Place::Escaped { is_quoted }, _) => {
                let plain = if is_break { Place::Continued } else { Place::Plain };
                self.add(cx, code.unwrap_or(10), if is_quoted { Place::Quoted } else { plain })
            }
            (Place::Quoted | Place::Continued, None) => Ok(place),
            (_, None) => self.end_field(cx, Place::RowStart),
            _ if is_escape && place != Place::AfterQuote => Ok(Place::Escaped { is_quoted: place == Place::Quoted }),
            (Place::Quoted, _) if is_quote => Ok(if dialect.doubles_quotes { Place::AfterQuote } else { Place::Plain }),
            (Place::Quoted, Some(code)) => self.add(cx, code, place),
            (Place::AfterQuote, Some(code)) if is_quote => self.add(cx, code, Place::Quoted),
            _ if is_break => self.end_field(cx, Place::RowEnd),
            (Place::RowStart | Place::FieldStart, _) if is_quote => {
                self.is_quoted = true;
                Ok(Place::Quoted)
            }
            (Place::RowStart | Place::FieldStart, Some(32)) if dialect.skips_spaces => Ok(Place::FieldStart),
            (_, Some(code)) if code == dialect.delimiter => self.end_field(cx, Place::FieldStart),
            (Place::AfterQuote, _) if dialect.is_strict => {
                let [delimiter, quote] =
                    [dialect.delimiter, dialect.quote.unwrap_or_default()].map(Str::from_code_point);
                fail(cx, format!("'{delimiter}' expected after '{quote}'"))
            }
            (_, Some(code)) => self.add(cx, code, if place == Place::Continued { place } else { Place::Plain }),
        }
    }
}

impl Reader {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let mut row = Row {
            dialect: &self.dialect,
            fields: List::new(),
            field: Vec::new(),
            is_quoted: false,
            limit: super::field_limit(cx),
        };
        let mut place = Place::RowStart;
        while let Some(line) = iteration::next(cx, &self.lines)? {
            let Some(line) = unbox(&line).as_str() else {
                let kind = type_name(cx, &line);
                return fail(
                    cx,
                    format!("iterator should return strings, not {kind} (the file should be opened in text mode)"),
                );
            };
            self.line_number.update(|number| number + 1);
            place =
                line.code_points().map(Some).chain([None]).try_fold(place, |place, code| row.step(cx, place, code))?;
            if place == Place::RowStart {
                return Ok(Some(row.fields.into()));
            }
        }
        if row.field.is_empty() && place != Place::Quoted {
            return Ok(None);
        } else if self.dialect.is_strict {
            return fail(cx, "unexpected end of data");
        }
        row.end_field(cx, place).map(|_| Some(row.fields.into()))
    }
}

#[builtins]
impl Getters {
    fn dialect(this: Native<Reader>) -> Native<Dialect> {
        this.dialect.clone()
    }

    fn line_num(this: Native<Reader>) -> usize {
        this.line_number.get()
    }
}
