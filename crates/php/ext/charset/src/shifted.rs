//! The seven-bit encodings that shift into and out of an EUC set: HZ (RFC 1843) and ISO-2022-KR (RFC 1557).

use crate::{INVALID, TRUNCATED};

pub struct Shifts {
    pub set: &'static encoding_rs::Encoding,
    /// Comes first, unless the text is empty.
    announcement: &'static [u8],
    into: &'static [u8],
    back: &'static [u8],
    /// The byte that starts sequences. Doubled, a printable one stands for itself.
    escape: u8,
}

pub static HZ: Shifts = Shifts { set: encoding_rs::GBK, announcement: b"", into: b"~{", back: b"~}", escape: b'~' };
pub static KOREAN: Shifts =
    Shifts { set: encoding_rs::EUC_KR, announcement: b"\x1B$)C", into: b"\x0E", back: b"\x0F", escape: 0x1B };

#[derive(Default)]
pub struct State {
    is_shifted: bool,
    is_announced: bool,
}

impl Shifts {
    pub fn decode(&self, mut bytes: &[u8], sink: &mut dyn FnMut(u32)) {
        let mut is_shifted = false;
        while let Some(&first) = bytes.first() {
            let starts = |sequence: &[u8]| !sequence.is_empty() && bytes.starts_with(sequence);
            let (length, code) = match *bytes {
                _ if starts(self.into) || starts(self.back) => {
                    is_shifted = starts(self.into);
                    (self.into.len(), None)
                }
                _ if starts(self.announcement) => (self.announcement.len(), None),
                [b'~', b'~', ..] if self.escape == b'~' => (2, Some(first.into())),
                [b'~', b'\n', ..] if self.escape == b'~' => (2, None),
                _ if first == self.escape || !first.is_ascii() => (1, Some(INVALID)),
                _ if !is_shifted || !first.is_ascii_graphic() => (1, Some(first.into())),
                [_, second @ b'!'..=b'~', ..] => {
                    let pair = [first | 0x80, second | 0x80];
                    let text = self.set.decode_without_bom_handling_and_without_replacement(&pair);
                    (2, Some(text.and_then(|text| text.chars().next()).map_or(INVALID, u32::from)))
                }
                [_] => (1, Some(TRUNCATED)),
                _ => (2, Some(INVALID)),
            };
            bytes = &bytes[length..];
            code.into_iter().for_each(&mut *sink);
        }
    }

    pub fn encode(&self, character: char, state: &mut State, bytes: &mut Vec<u8>) -> Option<()> {
        if !std::mem::replace(&mut state.is_announced, true) {
            bytes.extend(self.announcement);
        }
        match *self.set.encode(character.encode_utf8(&mut [0; 4])).0 {
            [byte @ 0..=0x7F] => {
                self.unshift(state, bytes);
                bytes.extend(std::iter::repeat_n(byte, 1 + usize::from(byte == b'~' && self.escape == byte)));
            }
            [first @ 0xA1..=0xFE, second @ 0xA1..=0xFE] => {
                if !std::mem::replace(&mut state.is_shifted, true) {
                    bytes.extend(self.into);
                }
                bytes.extend([first & 0x7F, second & 0x7F]);
            }
            _ => return None,
        }
        Some(())
    }

    pub fn unshift(&self, state: &mut State, bytes: &mut Vec<u8>) {
        if std::mem::take(&mut state.is_shifted) {
            bytes.extend(self.back);
        }
    }
}
