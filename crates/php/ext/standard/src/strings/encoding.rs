//! Bytes as text: hexadecimal, Base64, quoted-printable, uuencode and Latin-1.

use base64::Engine;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use creole_heap::{Str, Value};
use creole_php_support::text::{hex, hex_byte};
use creole_php_support::{FALSE, OrFalse, deprecated_function, fail};
use creole_vm::{Cx, Result, builtins};

const BASE64: GeneralPurpose = GeneralPurpose::new(
    &base64::alphabet::STANDARD,
    GeneralPurposeConfig::new()
        .with_decode_allow_trailing_bits(true)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);
const LATIN_1_ADVICE: &str = "8.2, visit the php.net documentation for various alternatives";
const UU_LINE: usize = 45;

fn uudecode(text: &[u8]) -> Option<Str> {
    let (mut bytes, six) = (Vec::new(), |digit: &u8| u32::from(digit.wrapping_sub(b' ') & 63));
    for line in text.split(|&byte| byte == b'\n').take_while(|line| line.first().is_some_and(|first| six(first) > 0)) {
        let length = six(&line[0]) as usize;
        let groups = line
            .get(1..=length.div_ceil(3) * 4)?
            .chunks(4)
            .map(|group| group.iter().fold(0, |bits, digit| bits << 6 | six(digit)));
        bytes.extend(groups.flat_map(|bits| bits.to_be_bytes().into_iter().skip(1)).take(length));
    }
    Some(bytes.into())
}

#[builtins]
impl Functions {
    fn bin2hex(string: Str) -> Str {
        hex(&string)
    }

    fn hex2bin(cx: &mut Cx, string: Str) -> Result<Value> {
        match string.chunks(2).map(hex_byte).collect::<Option<Vec<_>>>() {
            Some(bytes) => Ok(Str::from(bytes).into()),
            None if string.len() % 2 == 1 => fail(cx, "Hexadecimal input string must have an even length"),
            None => fail(cx, "Input string must be hexadecimal string"),
        }
    }

    fn base64_encode(string: Str) -> String {
        BASE64.encode(&string)
    }

    fn base64_decode(string: Str, #[default(false)] strict: bool) -> Value {
        let is_digit = |byte: &u8| byte.is_ascii_alphanumeric() || b"+/".contains(byte);
        let mut digits: Vec<_> = string
            .iter()
            .copied()
            .filter(|byte| if strict { !b" \t\r\n".contains(byte) } else { is_digit(byte) })
            .collect();
        if strict && digits.ends_with(b"=") && !digits.len().is_multiple_of(4) {
            return FALSE;
        }
        digits.truncate(digits.len() - usize::from(!strict && digits.len() % 4 == 1));
        BASE64.decode(digits).ok().map(Str::from).or_false()
    }

    fn quoted_printable_encode(string: Str) -> Str {
        const WIDTH: usize = 75;
        let (mut encoded, mut column, mut bytes) = (Str::empty(), 0, string.iter().copied().peekable());
        while let Some(byte) = bytes.next() {
            if byte == b'\r' && bytes.next_if_eq(&b'\n').is_some() {
                encoded.push("\r\n");
                column = 0;
                continue;
            }
            let is_plain = (32..127).contains(&byte) && byte != b'=' && !(byte == b' ' && bytes.peek() == Some(&b'\r'));
            // A character of several bytes stays on one line.
            let (width, needed) = match byte {
                _ if is_plain => (1, 1),
                ..0x80 => (3, 3),
                0x80..0xE0 => (3, 6),
                0xE0..0xF0 => (3, 9),
                0xF0..0xF5 => (3, 12),
                _ => (3, 0),
            };
            if needed > 0 && column + needed > WIDTH {
                encoded.push("=\r\n");
                column = 0;
            }
            if is_plain {
                encoded.push([byte])
            } else {
                encoded.push(format!("={byte:02X}"))
            }
            column += width;
        }
        encoded
    }

    fn quoted_printable_decode(string: Str) -> Str {
        super::escaping::unescape(&string, b'=', |rest| {
            if let Some(byte) = hex_byte(rest.rest) {
                return rest.take(2).map(|_| byte);
            }
            let mut ahead = *rest;
            ahead.take_while(|byte| matches!(byte, b' ' | b'\t'));
            if ahead.peek().is_none() || ahead.eat_text("\r\n") || ahead.eat(b'\r') || ahead.eat(b'\n') {
                *rest = ahead;
                return None;
            }
            Some(b'=')
        })
    }

    fn convert_uuencode(string: Str) -> Str {
        let (mut encoded, digit) =
            (Vec::new(), |bits: usize| if bits & 63 == 0 { b'`' } else { (bits & 63) as u8 + b' ' });
        for line in string.chunks(UU_LINE).chain([&[][..]]) {
            encoded.push(digit(line.len()));
            for group in line.chunks(3) {
                let bits = (0..3).fold(0, |bits, at| bits << 8 | group.get(at).map_or(0, |&byte| usize::from(byte)));
                encoded.extend([18, 12, 6, 0].map(|shift| digit(bits >> shift)));
            }
            encoded.push(b'\n');
        }
        encoded.into()
    }

    fn convert_uudecode(cx: &mut Cx, string: Str) -> Result<Value> {
        match uudecode(&string) {
            Some(bytes) if !string.is_empty() => Ok(bytes.into()),
            _ => fail(cx, "Argument #1 ($data) is not a valid uuencoded string"),
        }
    }

    fn utf8_encode(cx: &mut Cx, string: Str) -> Result<String> {
        deprecated_function(cx, LATIN_1_ADVICE).map(|()| string.iter().copied().map(char::from).collect())
    }

    fn utf8_decode(cx: &mut Cx, string: Str) -> Result<Str> {
        deprecated_function(cx, LATIN_1_ADVICE)?;
        Ok(string.lossy().chars().map(|character| u8::try_from(character).unwrap_or(b'?')).collect::<Vec<_>>().into())
    }
}
