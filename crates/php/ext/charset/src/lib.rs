//! Character encodings, as conversions between bytes and code points that report each error where it is.

mod decode;
mod encode;
pub mod mime;
mod shifted;
mod table;
mod utf7;

pub use encode::Encoder;
pub use table::{ASCII, LATIN1, LISTED, UTF8};

/// Stands for bytes that mean nothing.
pub const INVALID: u32 = u32::MAX;
/// Stands for the start of a character that the input ends in.
pub const TRUNCATED: u32 = u32::MAX - 1;

#[inline]
pub fn is_error(code: u32) -> bool {
    code >= TRUNCATED
}

#[derive(Clone, Copy, PartialEq)]
pub enum Order {
    Big,
    Little,
    /// Big-endian, unless the input starts with a byte-order mark.
    Marked,
}

#[derive(Clone, Copy)]
pub enum Scheme {
    Utf8,
    Utf7 {
        is_imap: bool,
    },
    /// Each byte up to this one is its own code point.
    Direct(u8),
    Single(&'static encoding_rs::Encoding),
    /// Has control characters from 0x80 to 0x9F, whatever the table says.
    Iso(&'static encoding_rs::Encoding),
    Dos(&'static (dyn yore::CodePage + Sync)),
    /// Units of two or four bytes. Only the UTF forms know of surrogates.
    Units {
        width: usize,
        order: Order,
        is_utf: bool,
    },
    /// With the length of a character that starts with a byte.
    Multi(&'static encoding_rs::Encoding, fn(u8) -> usize),
    Shifted(&'static shifted::Shifts),
    Iso2022Jp,
    /// A notation for bytes or characters, which the caller converts.
    Notation,
}

pub struct Charset {
    pub name: &'static str,
    /// Empty if it has none.
    pub mime_name: &'static str,
    aliases: &'static str,
    pub scheme: Scheme,
}

impl PartialEq for Charset {
    fn eq(&self, other: &Self) -> bool {
        self.name == other.name
    }
}

impl Charset {
    /// One of [`LISTED`], by its name, its name in MIME or an alias.
    pub fn listed(name: &[u8]) -> Option<&'static Self> {
        let is = |own: &str| !own.is_empty() && own.as_bytes().eq_ignore_ascii_case(name);
        if is("UTF-8") {
            return Some(UTF8);
        }
        let by = |matches: &dyn Fn(&Self) -> bool| LISTED.iter().find(|it| matches(it));
        by(&|it| is(it.name)).or_else(|| by(&|it| is(it.mime_name))).or_else(|| by(&|it| it.aliases().any(is)))
    }

    /// Any charset, by a name whose punctuation does not matter.
    pub fn named(name: &[u8]) -> Option<&'static Self> {
        fn letters(name: &[u8]) -> impl Iterator<Item = u8> {
            name.iter().filter(|byte| !b"-_".contains(byte)).map(u8::to_ascii_lowercase)
        }
        let is = |own: &str| !own.is_empty() && letters(own.as_bytes()).eq(letters(name));
        let found = Self::listed(name).or_else(|| {
            LISTED.iter().chain(&table::OTHERS).find(|it| is(it.name) || is(it.mime_name) || it.aliases().any(is))
        });
        found.filter(|it| !matches!(it.scheme, Scheme::Notation))
    }

    pub fn aliases(&self) -> impl Iterator<Item = &'static str> {
        self.aliases.split_whitespace()
    }

    #[inline]
    pub fn is_utf8(&self) -> bool {
        matches!(self.scheme, Scheme::Utf8)
    }

    /// The length of every character, if they all have the same.
    #[inline]
    pub fn width(&self) -> Option<usize> {
        match self.scheme {
            Scheme::Direct(_) | Scheme::Single(_) | Scheme::Iso(_) | Scheme::Dos(_) | Scheme::Notation => Some(1),
            Scheme::Units { width, is_utf, .. } if width == 4 || !is_utf => Some(width),
            _ => None,
        }
    }

    /// The length of a character from its first byte, where that tells.
    pub fn lengths(&self) -> Option<fn(u8) -> usize> {
        match self.scheme {
            Scheme::Utf8 => Some(|byte| match byte {
                0xC2..=0xDF => 2,
                0xE0..=0xEF => 3,
                0xF0..=0xF7 => 4,
                _ => 1,
            }),
            Scheme::Multi(encoding, lengths) if encoding != encoding_rs::GB18030 => Some(lengths),
            _ => None,
        }
    }

    /// Whether what a byte means depends on earlier characters.
    pub fn has_state(&self) -> bool {
        matches!(self.scheme, Scheme::Utf7 { .. } | Scheme::Iso2022Jp | Scheme::Shifted(_))
    }

    /// Whether text in ASCII is the same in this encoding.
    pub fn extends_ascii(&self) -> bool {
        !self.has_state() && !matches!(self.scheme, Scheme::Units { .. } | Scheme::Notation)
    }

    pub fn code_points(&self, bytes: &[u8]) -> Vec<u32> {
        let mut codes = Vec::new();
        self.decode(bytes, &mut |code| codes.push(code));
        codes
    }

    pub fn is_valid(&self, bytes: &[u8]) -> bool {
        let mut is_valid = true;
        self.decode(bytes, &mut |code| is_valid &= !is_error(code));
        is_valid
    }
}
