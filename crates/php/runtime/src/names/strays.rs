//! Names from a source that is not UTF-8.
//!
//! A unit's names are Rust strings, so the compiler spells each stray byte as a private-use character. Programs see
//! the bytes.

use creole_heap::Str;

/// The compiler adds a stray byte to this.
const STRAY_BYTES: u32 = 0x10_FF00;

/// The bytes that a name had in its source.
pub fn restored(name: impl Into<Str>) -> Str {
    let name = name.into();
    if !name.contains(&0xF4) {
        return name;
    }
    let (mut bytes, mut rest) = (Vec::new(), &name[..]);
    loop {
        let (byte, later) = match *rest {
            [0xF4, 0x8F, high @ 0xBE..=0xBF, low, ref later @ ..] => ((high << 6) | (low & 0x3F), later),
            [byte, ref later @ ..] => (byte, later),
            [] => return bytes.into(),
        };
        bytes.push(byte);
        rest = later;
    }
}

/// A name as a unit spells it.
pub fn as_in_unit(name: &Str) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        text.push_str(chunk.valid());
        text.extend(chunk.invalid().iter().filter_map(|&byte| char::from_u32(STRAY_BYTES + u32::from(byte))));
    }
    text
}
