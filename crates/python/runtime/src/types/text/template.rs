//! `str.format` and `str.format_map`.

use super::specification::{show_code, take, take_number};
use crate::{attribute, bail, errors, protocol};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Keywords, Result, builtins};

/// Fields may stand in a field's specification, but no deeper.
const MOST_NESTING: usize = 1;

enum Numbering {
    Undecided,
    Automatic(usize),
    Manual,
}

struct Expander<'a> {
    /// `None` for `format_map`.
    positional: Option<&'a [Value]>,
    named: Option<Value>,
    numbering: Numbering,
}

struct Field<'a> {
    name: &'a [u8],
    conversion: Option<char>,
    specification: &'a [u8],
}

/// Takes what comes before the first of these bytes.
fn take_until<'a>(rest: &mut &'a [u8], stops: &[u8]) -> &'a [u8] {
    let (taken, tail) = rest.split_at(rest.iter().position(|byte| stops.contains(byte)).unwrap_or(rest.len()));
    *rest = tail;
    taken
}

/// Takes a field, from after its `{` to after its `}`.
fn take_field<'a>(rest: &mut &'a [u8]) -> std::result::Result<Field<'a>, &'static str> {
    let start = *rest;
    take_until(rest, b"[{}:!");
    while take(rest, b"[").is_some() {
        take_until(rest, b"]");
        take_until(rest, b"[{}:!");
    }
    let mut field = Field { name: &start[..start.len() - rest.len()], conversion: None, specification: b"" };
    match take(rest, b"{}:!") {
        None => return Err("expected '}' before end of string"),
        Some(b'{') => return Err("unexpected '{' in field name"),
        Some(b'}') => return Ok(field),
        Some(b'!') => {
            let head = String::from_utf8_lossy(&rest[..rest.len().min(4)]);
            let conversion = head.chars().next().ok_or("end of string while looking for conversion specifier")?;
            (field.conversion, *rest) = (Some(conversion), rest.get(conversion.len_utf8()..).unwrap_or_default());
            match take(rest, b"}:") {
                Some(b'}') => return Ok(field),
                None if !rest.is_empty() => return Err("expected ':' after conversion specifier"),
                _ => {}
            }
        }
        Some(_) => {}
    }
    let mut depth = 1;
    let closes = |&byte: &u8| {
        depth += isize::from(byte == b'{') - isize::from(byte == b'}');
        depth == 0
    };
    let end = rest.iter().position(closes).ok_or("unmatched '{' in format spec")?;
    (field.specification, *rest) = (&rest[..end], &rest[end + 1..]);
    Ok(field)
}

fn as_number(cx: &mut Cx, mut text: &[u8]) -> Result<Option<usize>> {
    match take_number(&mut text).filter(|_| text.is_empty()) {
        Some(number) if number > isize::MAX as usize => {
            bail!(cx, VALUE_ERROR, "Too many decimal digits in format string")
        }
        number => Ok(number),
    }
}

impl Expander<'_> {
    fn argument(&mut self, cx: &mut Cx, name: &[u8]) -> Result<Value> {
        let (index, numbering) = match (as_number(cx, name)?, &self.numbering) {
            (None, _) if !name.is_empty() => {
                let key = Value::from(Str::new(name));
                let Some(named) = &self.named else { return Err(crate::raise(cx, &errors::KEY_ERROR, key)) };
                return protocol::item(cx, named, &key);
            }
            (None, Numbering::Undecided) => (0, Numbering::Automatic(1)),
            (None, &Numbering::Automatic(next)) => (next, Numbering::Automatic(next + 1)),
            (None, Numbering::Manual) => {
                bail!(cx, VALUE_ERROR, "cannot switch from manual field specification to automatic field numbering")
            }
            (Some(_), Numbering::Automatic(_)) => {
                bail!(cx, VALUE_ERROR, "cannot switch from automatic field numbering to manual field specification")
            }
            (Some(index), _) => (index, Numbering::Manual),
        };
        self.numbering = numbering;
        match self.positional.map(|values| values.get(index)) {
            Some(Some(value)) => Ok(value.clone()),
            Some(None) => bail!(cx, INDEX_ERROR, "Replacement index {index} out of range for positional args tuple"),
            None => bail!(cx, VALUE_ERROR, "Format string contains positional fields"),
        }
    }

    /// An argument, and then the attributes and items of it that the name goes through.
    fn value(&mut self, cx: &mut Cx, mut name: &[u8]) -> Result<Value> {
        let rest = &mut name;
        let mut value = self.argument(cx, take_until(rest, b".["))?;
        while let Some(opener) = take(rest, b".[") {
            let key = take_until(rest, if opener == b'.' { b".[" } else { b"]" });
            value = match opener {
                b'[' if take(rest, b"]").is_none() => bail!(cx, VALUE_ERROR, "Missing ']' in format string"),
                _ if key.is_empty() => bail!(cx, VALUE_ERROR, "Empty attribute in format string"),
                b'.' => attribute::get(cx, &value, &Str::new(key))?,
                _ => {
                    let key = as_number(cx, key)?.map_or_else(|| Str::new(key).into(), Value::from);
                    protocol::item(cx, &value, &key)?
                }
            };
        }
        if !rest.is_empty() {
            bail!(cx, VALUE_ERROR, "Only '.' or '[' may follow ']' in format field specifier");
        }
        Ok(value)
    }

    fn field(&mut self, cx: &mut Cx, field: &Field, nesting: usize) -> Result<Str> {
        let value = self.value(cx, field.name)?;
        let value = match field.conversion {
            None => value,
            Some('s') => protocol::text(cx, &value)?.into(),
            Some('r') => protocol::repr(cx, &value)?.into(),
            Some('a') => protocol::ascii(cx, &value)?.into(),
            Some(other) => bail!(cx, VALUE_ERROR, "Unknown conversion specifier {}", show_code(other)),
        };
        let specification = match field.specification.contains(&b'{') {
            true if nesting == MOST_NESTING => bail!(cx, VALUE_ERROR, "Max string recursion exceeded"),
            true => self.expand(cx, field.specification, nesting + 1)?,
            false => Str::new(field.specification),
        };
        protocol::format(cx, &value, &specification)
    }

    fn expand(&mut self, cx: &mut Cx, mut template: &[u8], nesting: usize) -> Result<Str> {
        let (mut result, rest) = (Str::with_capacity(template.len() * 2), &mut template);
        loop {
            result.push(take_until(rest, b"{}"));
            match take(rest, b"{}") {
                None => return Ok(result),
                Some(brace) if take(rest, &[brace]).is_some() => result.push([brace]),
                Some(b'{') if !rest.is_empty() => {
                    let field = take_field(rest).map_err(|problem| crate::raise(cx, &errors::VALUE_ERROR, problem))?;
                    let text = self.field(cx, &field, nesting)?;
                    super::extend(cx, &mut result, &text)?;
                }
                Some(brace) => bail!(cx, VALUE_ERROR, "Single '{}' encountered in format string", char::from(brace)),
            }
        }
    }
}

#[builtins]
impl Template {
    /// The receiver comes with the rest, so that a keyword may have any name.
    fn format(cx: &mut Cx, keywords: Keywords, arguments: &[Value]) -> Result<Str> {
        let Some((this, positional)) = arguments.split_first() else {
            bail!(cx, TYPE_ERROR, "unbound method str.format() needs an argument")
        };
        let template: Str = creole_vm::FromArg::from_arg(cx, this, 0)?;
        Expander { positional: Some(positional), named: keywords.0.map(Value::from), numbering: Numbering::Undecided }
            .expand(cx, &template, 0)
    }

    fn format_map(cx: &mut Cx, this: Str, mapping: Value) -> Result<Str> {
        Expander { positional: None, named: Some(mapping), numbering: Numbering::Undecided }.expand(cx, &this, 0)
    }
}
