//! The encoded words of mail headers (RFC 2047).

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};

const LENIENT: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// Skips whatever is not a digit.
pub fn from_base64(text: &[u8]) -> Vec<u8> {
    let mut digits: Vec<u8> =
        text.iter().copied().filter(|byte| byte.is_ascii_alphanumeric() || b"+/".contains(byte)).collect();
    digits.truncate(digits.len() - usize::from(digits.len() % 4 == 1));
    LENIENT.decode(digits).unwrap_or_default()
}

fn from_quoted(mut text: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    while let Some(&byte) = text.split_off_first() {
        let digit = |at: usize| char::from(*text.get(at)?).to_digit(16);
        match (byte, digit(0).zip(digit(1))) {
            (b'=', Some((high, low))) => {
                bytes.push((high * 16 + low) as u8);
                text = &text[2..];
            }
            _ => bytes.push(if byte == b'_' { b' ' } else { byte }),
        }
    }
    bytes
}

pub struct Word<'a> {
    pub charset: &'a [u8],
    pub bytes: Vec<u8>,
    /// How long it is in the header.
    pub length: usize,
}

/// The encoded word that a text starts with.
pub fn word(text: &[u8]) -> Option<Word<'_>> {
    let mut fields = text.strip_prefix(b"=?")?.splitn(4, |&byte| byte == b'?');
    let (charset, method, payload) = (fields.next()?, fields.next()?, fields.next()?);
    let rest = fields.next()?.strip_prefix(b"=")?;
    let bytes = match method {
        b"B" | b"b" => from_base64(payload),
        b"Q" | b"q" => from_quoted(payload),
        _ => return None,
    };
    Some(Word { charset: charset.split(|&byte| byte == b'*').next()?, bytes, length: text.len() - rest.len() })
}

/// The payload of a word, in base64 or else with escapes for the bytes that are not plain.
pub fn payload(bytes: &[u8], is_base64: bool, is_plain: fn(u8) -> bool) -> String {
    if is_base64 {
        return LENIENT.encode(bytes);
    }
    bytes.iter().map(|&byte| if is_plain(byte) { char::from(byte).into() } else { format!("={byte:02X}") }).collect()
}
