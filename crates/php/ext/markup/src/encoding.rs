//! The encodings of documents. Trees hold UTF-8.

use crate::lossy;
use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE, WINDOWS_1252};

#[derive(Clone, Copy, PartialEq)]
pub enum Charset {
    Utf8,
    /// Each byte up to this one is its own code point.
    Direct(u8),
    /// Little-endian, after a byte-order mark.
    Utf16,
    Other(&'static Encoding),
}

impl Charset {
    pub fn named(name: &str) -> Option<Self> {
        let letters = name.to_ascii_lowercase().replace(['-', '_'], "");
        Some(match &*letters {
            "ascii" | "usascii" => Self::Direct(0x7F),
            "utf16" => Self::Utf16,
            "cp932" => Self::Other(encoding_rs::SHIFT_JIS),
            _ => match Encoding::for_label_no_replacement(name.as_bytes())? {
                found if found == UTF_8 => Self::Utf8,
                found if found == WINDOWS_1252 && !letters.contains("1252") => Self::Direct(0xFF),
                found => Self::Other(found),
            },
        })
    }

    /// What the first bytes of a document prove, with the length of their byte-order mark.
    pub fn detect(start: &[u8]) -> Option<(Self, usize)> {
        match start {
            [0xEF, 0xBB, 0xBF, ..] => Some((Self::Utf8, 3)),
            [0xFF, 0xFE, ..] => Some((Self::Utf16, 2)),
            [0xFE, 0xFF, ..] => Some((Self::Other(UTF_16BE), 2)),
            [b'<', 0, b'?', 0, ..] => Some((Self::Utf16, 0)),
            [0, b'<', 0, b'?', ..] => Some((Self::Other(UTF_16BE), 0)),
            _ => None,
        }
    }

    pub fn decoder(self) -> Decoder {
        let encoding = match self {
            Self::Utf16 => Some(UTF_16LE),
            Self::Other(encoding) => Some(encoding),
            Self::Utf8 | Self::Direct(_) => None,
        };
        Decoder(self, encoding.map(Encoding::new_decoder_without_bom_handling))
    }

    pub fn mark(self) -> &'static [u8] {
        if self == Self::Utf16 { b"\xFF\xFE" } else { b"" }
    }

    /// A character that the encoding lacks becomes a reference.
    pub fn encode(self, text: Vec<u8>) -> Vec<u8> {
        match self {
            Self::Utf8 => text,
            Self::Direct(last) => {
                let mut encoded = Vec::with_capacity(text.len());
                lossy(&text).chars().for_each(|character| match u8::try_from(character) {
                    Ok(byte) if byte <= last => encoded.push(byte),
                    _ => encoded.extend(format!("&#{};", u32::from(character)).bytes()),
                });
                encoded
            }
            Self::Other(it) if it == UTF_16BE => lossy(&text).encode_utf16().flat_map(u16::to_be_bytes).collect(),
            Self::Other(it) if it != UTF_16LE => it.encode(&lossy(&text)).0.into_owned(),
            _ => lossy(&text).encode_utf16().flat_map(u16::to_le_bytes).collect(),
        }
    }
}

pub struct Decoder(Charset, Option<encoding_rs::Decoder>);

impl Decoder {
    /// Appends UTF-8. Bytes that mean nothing end it with a byte that is not UTF-8, for the parser to find.
    pub fn decode(&mut self, bytes: &[u8], text: &mut Vec<u8>) {
        match (self.0, &mut self.1) {
            (_, Some(decoder)) => {
                let mut decoded = String::with_capacity(decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
                let (outcome, _) = decoder.decode_to_string_without_replacement(bytes, &mut decoded, false);
                text.extend_from_slice(decoded.as_bytes());
                text.extend((outcome != encoding_rs::DecoderResult::InputEmpty).then_some(0xFF));
            }
            (Charset::Direct(0xFF), _) => text.extend_from_slice(encoding_rs::mem::decode_latin1(bytes).as_bytes()),
            (Charset::Direct(last), _) => text.extend(bytes.iter().map(|&byte| if byte > last { 0xFF } else { byte })),
            _ => text.extend_from_slice(bytes),
        }
    }
}
