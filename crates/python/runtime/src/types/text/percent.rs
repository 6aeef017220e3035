//! The `%` operator of text and bytes.

use super::specification::{take, take_number};
use super::{Specification, Strand, numeric};
use crate::native::type_name;
use crate::types::int::{self, Integer};
use crate::types::{bytes, float};
use crate::{attribute, bail, protocol, type_of, unbox};
use creole_heap::{Kind, Str, Value};
use creole_vm::{Cx, Result, builtins};

struct Interpolator<'a> {
    template: &'a Strand,
    rest: &'a [u8],
    operand: &'a Value,
    unused: &'a [Value],
}

impl Interpolator<'_> {
    fn next_argument(&mut self, cx: &mut Cx) -> Result<Value> {
        match self.unused.split_off_first() {
            Some(argument) => Ok(argument.clone()),
            None => bail!(cx, TYPE_ERROR, "not enough arguments for format string"),
        }
    }

    fn has_mapping(&self, cx: &mut Cx) -> bool {
        let class = type_of(cx, self.operand);
        unbox(self.operand).as_tuple().is_none()
            && self.template.like(cx, self.operand).is_none()
            && attribute::lookup(cx, class, "__getitem__").is_some()
    }

    /// The item that a key in parentheses names.
    fn keyed_argument(&mut self, cx: &mut Cx) -> Result<Option<Value>> {
        if take(&mut self.rest, b"(").is_none() {
            return Ok(None);
        } else if !self.has_mapping(cx) {
            bail!(cx, TYPE_ERROR, "format requires a mapping");
        }
        let mut depth = 1;
        let closes = |&byte: &u8| {
            depth += isize::from(byte == b'(') - isize::from(byte == b')');
            depth == 0
        };
        let Some(end) = self.rest.iter().position(closes) else { bail!(cx, VALUE_ERROR, "incomplete format key") };
        let key = Str::new(&self.rest[..end]);
        (self.rest, self.unused) = (&self.rest[end + 1..], &[]);
        let key = if self.template.is_text() { key.into() } else { Value::bytes(key) };
        protocol::item(cx, self.operand, &key).map(Some)
    }

    /// A width or a precision, which `*` takes from the arguments.
    fn size(&mut self, cx: &mut Cx, what: &str) -> Result<i64> {
        if take(&mut self.rest, b"*").is_none() {
            let Ok(size) = take_number(&mut self.rest).unwrap_or(0).try_into() else {
                bail!(cx, VALUE_ERROR, "{what} too big")
            };
            return Ok(size);
        }
        let argument = self.next_argument(cx)?;
        if Integer::of(&argument).is_none() {
            bail!(cx, TYPE_ERROR, "* wants int");
        }
        protocol::index(cx, &argument)
    }

    /// Takes the flags and the sizes.
    fn specification(&mut self, cx: &mut Cx) -> Result<Specification> {
        let flags = self.rest;
        while take(&mut self.rest, b"-+ #0").is_some() {}
        let flags = &flags[..flags.len() - self.rest.len()];
        let width = self.size(cx, "width")?;
        let precision = take(&mut self.rest, b".").map(|_| self.size(cx, "precision")).transpose()?;
        take(&mut self.rest, b"hlL");
        let is_left_aligned = flags.contains(&b'-') || width < 0;
        Ok(Specification {
            align: is_left_aligned.then_some(b'<'),
            sign: [b'+', b' '].into_iter().find(|sign| flags.contains(sign)),
            alternate: flags.contains(&b'#'),
            zero_padded: flags.contains(&b'0') && !is_left_aligned,
            width: width.unsigned_abs() as usize,
            precision: precision.map(|precision| precision.max(0) as usize),
            ..Specification::default()
        })
    }

    /// Takes and performs the conversion that follows a `%`.
    fn conversion(&mut self, cx: &mut Cx) -> Result<Str> {
        let plain = match (self.rest.first(), self.unused.first().map(Value::kind)) {
            (Some(b's'), Some(Kind::Str(text))) => Some(text.clone()),
            (Some(b's' | b'd'), Some(Kind::Int(number))) => Some(Str::from_int(number)),
            _ => None,
        };
        if let Some(text) = plain.filter(|_| self.template.is_text()) {
            (self.rest, self.unused) = (&self.rest[1..], &self.unused[1..]);
            return Ok(text);
        }
        let keyed = self.keyed_argument(cx)?;
        let mut specification = self.specification(cx)?;
        let offset = self.template.len() - self.rest.len();
        let Some((code, next)) = self.template.unit_at(offset) else { bail!(cx, VALUE_ERROR, "incomplete format") };
        self.rest = &self.template[next..];
        let argument = keyed.map_or_else(|| self.next_argument(cx), Ok)?;
        let kind = char::from_u32(code).filter(|kind| matches!(kind, ' '..='~')).unwrap_or('?');
        specification.kind = Some(kind);
        let text = match (kind, self.template.is_text()) {
            ('d' | 'i' | 'u' | 'o' | 'x' | 'X', _) => return integer(cx, &specification, kind, &argument),
            ('e' | 'E' | 'f' | 'F' | 'g' | 'G', _) => {
                return float::real(cx, &argument).and_then(|number| specification.float(cx, number));
            }
            ('s', true) => protocol::text(cx, &argument)?,
            ('r', true) => protocol::repr(cx, &argument)?,
            ('r' | 'a', _) => protocol::ascii(cx, &argument)?,
            ('s' | 'b', false) => match bytes::try_convert(cx, &argument)? {
                Some(bytes) => bytes,
                None => bail!(
                    cx,
                    TYPE_ERROR,
                    "%b requires a bytes-like object, or an object that implements __bytes__, not '{}'",
                    type_name(cx, &argument)
                ),
            },
            ('c', _) => {
                specification.precision = None;
                self.character(cx, &argument)?
            }
            _ => {
                let index = self.template.count_in(0..offset);
                bail!(cx, VALUE_ERROR, "unsupported format character '{kind}' ({code:#x}) at index {index}")
            }
        };
        if specification.width == 0 && specification.precision.is_none() {
            return Ok(text);
        }
        let text = if self.template.is_text() { Strand::Text(text) } else { Strand::Bytes(text) };
        let count = text.count().min(specification.precision.unwrap_or(usize::MAX));
        Specification { zero_padded: false, ..specification }.pad(cx, "", &text[..text.offset(count)], count, b'>')
    }

    fn character(&self, cx: &mut Cx, argument: &Value) -> Result<Str> {
        let (wanted, noun) = match self.template.is_text() {
            true => ("an int or a unicode character", "a string"),
            false => ("an integer in range(256) or a single byte", "a bytes object"),
        };
        match self.template.like(cx, argument) {
            Some(one) if one.count() == 1 => return Ok(one.to_str()),
            Some(other) => bail!(cx, TYPE_ERROR, "%c requires {wanted}, not {noun} of length {}", other.count()),
            None => {}
        }
        match int::try_index(cx, argument)?.as_ref().and_then(Integer::of) {
            None => {
                let class = type_of(cx, argument);
                bail!(cx, TYPE_ERROR, "%c requires {wanted}, not {}", crate::types::class::full_name(cx, class))
            }
            Some(code) if self.template.is_text() => numeric::character(cx, code),
            Some(Integer::Small(byte @ 0..256)) => Ok(Str::byte(byte as u8)),
            Some(_) => bail!(cx, OVERFLOW_ERROR, "%c arg not in range(256)"),
        }
    }
}

fn integer(cx: &mut Cx, specification: &Specification, kind: char, argument: &Value) -> Result<Str> {
    let is_decimal = matches!(kind, 'd' | 'i' | 'u');
    let by_int =
        if is_decimal && Integer::of(argument).is_none() { int::by_special(cx, argument, "__int__")? } else { None };
    let converted = by_int.map_or_else(|| int::try_index(cx, argument), |it| Ok(Some(it)))?;
    match converted.as_ref().and_then(Integer::of) {
        Some(integer) => specification.integer(cx, integer),
        None => {
            let wanted = if is_decimal { "a real number" } else { "an integer" };
            bail!(cx, TYPE_ERROR, "%{kind} format: {wanted} is required, not {}", type_name(cx, argument))
        }
    }
}

#[builtins]
impl Percent {
    fn __rmod__(cx: &mut Cx, this: Strand, template: &Value) -> Result<Value> {
        match this.like(cx, template).filter(|other| std::mem::discriminant(other) == std::mem::discriminant(&this)) {
            Some(template) => {
                let operand = this.part(cx, 0..this.len());
                Self::__mod__(cx, template, &operand)
            }
            None => Ok(crate::types::object::not_implemented(cx)),
        }
    }

    fn __mod__(cx: &mut Cx, this: Strand, operand: &Value) -> Result<Value> {
        let unused = unbox(operand).as_tuple().map_or(std::slice::from_ref(operand), |arguments| arguments);
        let mut state = Interpolator { template: &this, rest: &this, operand, unused };
        let mut result = Str::with_capacity(this.len() * 2);
        while let Some(mark) = memchr::memchr(b'%', state.rest) {
            result.push(&state.rest[..mark]);
            state.rest = &state.rest[mark + 1..];
            let text = take(&mut state.rest, b"%").map_or_else(|| state.conversion(cx), |mark| Ok(Str::byte(mark)))?;
            super::extend(cx, &mut result, &text)?;
        }
        result.push(state.rest);
        if !state.unused.is_empty() && !state.has_mapping(cx) {
            let noun = if this.is_text() { "string" } else { "bytes" };
            bail!(cx, TYPE_ERROR, "not all arguments converted during {noun} formatting");
        }
        Ok(this.with(cx, result))
    }
}
