//! `str`, and the methods that it shares with `bytes` and `bytearray`.

mod case;
mod search;
pub mod sequence;
mod split;
mod strand;
mod unicode;

pub use sequence::{Comparisons, Sequence};
pub use strand::Strand;

use crate::{Boxed, TypeDef, protocol};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result, builtins};

pub static STR: TypeDef = TypeDef {
    methods: &[
        Methods::BUILTINS,
        Sequence::BUILTINS,
        Comparisons::BUILTINS,
        search::Search::BUILTINS,
        split::Split::BUILTINS,
        case::Case::BUILTINS,
    ],
    ..TypeDef::with_payload::<Boxed>("str")
};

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
    fn __new__(cx: &mut Cx, class: &Value, object: Option<&Value>) -> Result<Value> {
        let text = object.map_or(Ok(Str::empty()), |object| protocol::text(cx, object))?;
        STR.box_as(cx, class, text.into())
    }

    fn __str__(this: Str) -> Str {
        this
    }

    fn __repr__(this: Str) -> Str {
        quote(&Strand::Text(this))
    }

    fn __hash__(this: Str) -> i64 {
        this.hash_code() as i64
    }
}
