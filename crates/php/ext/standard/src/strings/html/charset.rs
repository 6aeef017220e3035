//! The character sets that the HTML functions know.

use creole_heap::Str;
use creole_php_support::warning;
use creole_vm::{Cx, Result};
use encoding_rs::Encoding;

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Utf8,
    Latin1,
    SingleByte(&'static Encoding),
    /// Only its ASCII has entities.
    MultiByte(&'static Encoding),
}

impl Charset {
    pub fn named(cx: &mut Cx, name: Option<Str>) -> Result<Self> {
        let name =
            name.filter(|name| !name.is_empty()).unwrap_or_else(|| creole_php_support::ini::internal_charset(cx));
        if name.is_empty() || name.eq_ignore_ascii_case(b"utf-8") {
            return Ok(Self::Utf8);
        }
        Ok(match name.lossy().to_ascii_lowercase().as_str() {
            "iso-8859-1" | "iso8859-1" => Self::Latin1,
            "iso-8859-15" | "iso8859-15" => Self::SingleByte(encoding_rs::ISO_8859_15),
            "iso-8859-5" | "iso8859-5" => Self::SingleByte(encoding_rs::ISO_8859_5),
            "cp1252" | "windows-1252" | "1252" => Self::SingleByte(encoding_rs::WINDOWS_1252),
            "cp1251" | "windows-1251" | "win-1251" => Self::SingleByte(encoding_rs::WINDOWS_1251),
            "cp866" | "866" | "ibm866" => Self::SingleByte(encoding_rs::IBM866),
            "koi8-r" | "koi8-ru" | "koi8r" => Self::SingleByte(encoding_rs::KOI8_R),
            "macroman" => Self::SingleByte(encoding_rs::MACINTOSH),
            "big5" | "950" | "big5-hkscs" => Self::MultiByte(encoding_rs::BIG5),
            "gb2312" | "936" => Self::MultiByte(encoding_rs::GBK),
            "shift_jis" | "sjis" | "932" | "sjis-win" | "cp932" => Self::MultiByte(encoding_rs::SHIFT_JIS),
            "eucjp" | "euc-jp" | "eucjp-win" => Self::MultiByte(encoding_rs::EUC_JP),
            _ => {
                return warning(cx, format!("Charset \"{name}\" is not supported, assuming UTF-8"))
                    .map(|()| Self::Utf8);
            }
        })
    }

    /// The length of the first character, and the character if it is valid.
    pub fn first(self, text: &[u8]) -> (usize, Option<char>) {
        let decode = |encoding: &'static Encoding, length| {
            encoding.decode_without_bom_handling_and_without_replacement(text.get(..length)?)?.chars().next()
        };
        match self {
            _ if text[0] < 0x80 || self == Self::Latin1 => (1, Some(text[0].into())),
            Self::SingleByte(encoding) => (1, decode(encoding, 1).or(Some('\u{FFFF}'))),
            Self::MultiByte(encoding) => {
                (1..=3).find_map(|length| Some((length, Some(decode(encoding, length)?)))).unwrap_or((1, None))
            }
            _ => {
                let length = match text[0] {
                    0xC2..0xE0 => 2,
                    0xE0..0xF0 => 3,
                    0xF0..0xF5 => 4,
                    _ => 1,
                };
                // A broken sequence ends before any byte that could start a character.
                let length = 1 + text[1..]
                    .iter()
                    .take(length - 1)
                    .take_while(|byte| matches!(byte, 0x80..0xC2 | 0xF5..))
                    .count();
                (length, std::str::from_utf8(&text[..length]).ok().and_then(|it| it.chars().next()))
            }
        }
    }

    pub fn encode(self, characters: &str) -> Option<Vec<u8>> {
        match self {
            _ if self == Self::Utf8 || characters.is_ascii() => Some(characters.into()),
            Self::Latin1 => characters.chars().map(|it| u8::try_from(it).ok()).collect(),
            Self::SingleByte(encoding) => {
                Some(encoding.encode(characters)).filter(|(.., failed)| !failed).map(|(bytes, ..)| bytes.into())
            }
            _ => None,
        }
    }
}
