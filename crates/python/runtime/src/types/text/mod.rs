//! `str`, and the methods that it shares with `bytes` and `bytearray`.

mod case;
mod classes;
pub mod codec;
pub mod codec_errors;
pub mod numeric;
mod pad;
mod percent;
pub(crate) mod search;
pub mod sequence;
mod specification;
mod split;
mod strand;
mod template;
mod translate;
pub mod unicode;

pub use specification::Specification;
pub use strand::Strand;

use crate::native::type_name;
use crate::{Boxed, TypeDef, bail, buffer, protocol};
use creole_heap::{Str, Tuple, Value};
use creole_vm::{Builtin, Bytes, Cx, FromArg, Result, builtins};

const SHARED_METHODS: [&[Builtin]; 8] = [
    sequence::Sequence::BUILTINS,
    sequence::Comparisons::BUILTINS,
    search::Search::BUILTINS,
    split::Split::BUILTINS,
    case::Case::BUILTINS,
    classes::Classes::BUILTINS,
    pad::Pad::BUILTINS,
    percent::Percent::BUILTINS,
];

pub static STR: TypeDef = TypeDef {
    methods: &with_shared::<13>(&[
        Methods::BUILTINS,
        case::Folding::BUILTINS,
        classes::TextClasses::BUILTINS,
        template::Template::BUILTINS,
        translate::Translate::BUILTINS,
    ]),
    static_methods: &[translate::Tables::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("str")
};

/// The shared tables and then a type's own, whose methods replace any of the same name.
pub(super) const fn with_shared<const ALL: usize>(own: &[&'static [Builtin]]) -> [&'static [Builtin]; ALL] {
    let mut tables: [&[Builtin]; ALL] = [&[]; ALL];
    let (first, rest) = tables.split_at_mut(SHARED_METHODS.len());
    first.copy_from_slice(&SHARED_METHODS);
    rest.copy_from_slice(own);
    tables
}

/// Appends to text whose final size the guest decides.
#[inline]
fn extend(cx: &mut Cx, text: &mut Str, more: &Str) -> Result<()> {
    if (text.len() + more.len()).next_power_of_two() > text.len().next_power_of_two() {
        cx.reserve(text.len() + more.len(), 2)?;
    }
    text.append(more);
    Ok(())
}

pub fn from_codes(codes: impl IntoIterator<Item = u32>) -> Str {
    let mut text = Str::empty();
    codes.into_iter().for_each(|code| text.push_code_point(code));
    text
}

/// The escape sequence that names a character by its number.
pub fn escape(code: u32) -> String {
    match code {
        ..0x100 => format!("\\x{code:02x}"),
        0x100..0x10000 => format!("\\u{code:04x}"),
        _ => format!("\\U{code:08x}"),
    }
}

/// The strand between quotes, as a literal spells it.
pub fn quote(strand: &Strand) -> Str {
    let mark = if strand.contains(&b'\'') && !strand.contains(&b'"') { b'"' } else { b'\'' };
    let mut quoted = Str::with_capacity(strand.len() + 2);
    quoted.push([mark]);
    for unit in strand.units() {
        match unit {
            0x09 => quoted.push("\\t"),
            0x0A => quoted.push("\\n"),
            0x0D => quoted.push("\\r"),
            _ if unit == mark.into() || unit == b'\\'.into() => quoted.push([b'\\', unit as u8]),
            0x20..0x7F => quoted.push([unit as u8]),
            _ if strand.is_text() && unicode::is_printable(unit) => quoted.push_code_point(unit),
            _ => quoted.push(escape(unit)),
        }
    }
    quoted.push([mark]);
    quoted
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        object: Option<&Value>,
        encoding: Option<Str>,
        errors: Option<Str>,
    ) -> Result<Value> {
        let text = match object {
            None => Str::empty(),
            Some(object) if encoding.is_none() && errors.is_none() && class.is(STR.get(cx).value()) => {
                return protocol::shown(cx, object, "__str__");
            }
            Some(object) if encoding.is_none() && errors.is_none() => protocol::text(cx, object)?,
            Some(object) => match Strand::of(cx, object)
                .map_or_else(|| buffer::try_read(cx, object), |it| Ok(Some(it)))?
            {
                Some(Strand::Text(_)) => bail!(cx, TYPE_ERROR, "decoding str is not supported"),
                Some(bytes) => codec::decode(cx, &bytes.to_str(), encoding, errors)?,
                None => {
                    bail!(cx, TYPE_ERROR, "decoding to str: need a bytes-like object, {} found", type_name(cx, object))
                }
            },
        };
        STR.box_as(cx, class, text.into())
    }

    fn __str__(this: Str) -> Str {
        this
    }

    fn __repr__(this: Str) -> Str {
        quote(&Strand::Text(this))
    }

    fn __format__(cx: &mut Cx, this: &Value, format_spec: Str) -> Result<Str> {
        let text = Str::from_arg(cx, this, 0)?;
        match format_spec.is_empty() {
            true => protocol::text(cx, this),
            false => specification::format_text(cx, this, &text, &format_spec),
        }
    }

    fn __getnewargs__(this: Str) -> Tuple {
        Tuple::new([this])
    }

    fn encode(cx: &mut Cx, this: Str, encoding: Option<Str>, errors: Option<Str>) -> Result<Bytes> {
        codec::encode(cx, &this, encoding, errors).map(Bytes)
    }

    fn __hash__(this: Str) -> i64 {
        this.hash_code() as i64
    }
}
