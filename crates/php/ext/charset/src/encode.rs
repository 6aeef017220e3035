//! From code points to bytes.

use crate::{Charset, Order, Scheme, is_error, table, utf7};
use encoding_rs::EncoderResult;

pub struct Encoder {
    charset: &'static Charset,
    by_table: Option<encoding_rs::Encoder>,
    /// The units that UTF-7 has yet to write in base64.
    shifted: Vec<u8>,
    state: crate::shifted::State,
    pub bytes: Vec<u8>,
}

impl Encoder {
    pub fn new(charset: &'static Charset) -> Self {
        let by_table = match charset.scheme {
            Scheme::Single(encoding) | Scheme::Iso(encoding) | Scheme::Multi(encoding, _) => {
                Some(encoding.new_encoder())
            }
            Scheme::Iso2022Jp => Some(encoding_rs::ISO_2022_JP.new_encoder()),
            _ => None,
        };
        Self { charset, by_table, shifted: Vec::new(), state: Default::default(), bytes: Vec::new() }
    }

    fn look_up(&mut self, text: &str, is_last: bool) -> Option<()> {
        let mut buffer = [0; 16];
        let (result, _, written) =
            self.by_table.as_mut()?.encode_from_utf8_without_replacement(text, &mut buffer, is_last);
        self.bytes.extend(&buffer[..written]);
        (result == EncoderResult::InputEmpty).then_some(())
    }

    fn unit(&mut self, code: u32, width: usize, order: Order) {
        match order {
            Order::Little => self.bytes.extend(&code.to_le_bytes()[..width]),
            _ => self.bytes.extend(&code.to_be_bytes()[4 - width..]),
        }
    }

    fn try_push(&mut self, code: u32) -> Option<()> {
        let buffer = &mut [0; 4];
        match self.charset.scheme {
            Scheme::Utf8 if matches!(code, 0xD800..=0xDFFF) => {
                self.bytes.extend([0xED, 0x80 | (code >> 6) as u8 & 0x3F, 0x80 | code as u8 & 0x3F])
            }
            Scheme::Utf8 => self.bytes.extend(char::from_u32(code)?.encode_utf8(buffer).bytes()),
            Scheme::Utf7 { is_imap } => {
                utf7::encode(char::from_u32(code)?, is_imap, &mut self.shifted, &mut self.bytes)
            }
            Scheme::Direct(last) => self.bytes.push(u8::try_from(code).ok().filter(|&byte| byte <= last)?),
            Scheme::Shifted(shifts) => shifts.encode(char::from_u32(code)?, &mut self.state, &mut self.bytes)?,
            Scheme::Notation => self.bytes.push(code.try_into().ok()?),
            Scheme::Dos(page) => self.bytes.extend(page.encode(char::from_u32(code)?.encode_utf8(buffer)).ok()?.iter()),
            Scheme::Units { width: 2, order, is_utf: true } if code > 0xFFFF => char::from_u32(code)?
                .encode_utf16(&mut [0; 2])
                .iter()
                .for_each(|&unit| self.unit(unit.into(), 2, order)),
            Scheme::Units { width, order, is_utf } => (code
                <= if width == 2 {
                    0xFFFF
                } else if is_utf {
                    0x10FFFF
                } else {
                    u32::MAX
                })
            .then(|| self.unit(code, width, order))?,
            Scheme::Iso(_) if code < 0xA0 => self.bytes.push(code as u8),
            Scheme::Iso(_) => {
                self.look_up(char::from_u32(code)?.encode_utf8(buffer), false)?;
                return self.bytes.pop_if(|byte| *byte < 0xA0).is_none().then_some(());
            }
            Scheme::Single(_) | Scheme::Multi(..) | Scheme::Iso2022Jp => {
                let code = table::web_code(self.by_table.as_ref()?.encoding(), code);
                self.look_up(char::from_u32(code)?.encode_utf8(buffer), false)?
            }
        }
        Some(())
    }

    /// Adds a character, and says whether the encoding has it.
    pub fn push(&mut self, code: u32) -> bool {
        !is_error(code) && self.try_push(code).is_some()
    }

    pub fn push_text(&mut self, text: &str) -> bool {
        text.chars().all(|character| self.push(character.into()))
    }

    /// All the bytes, which end in the encoding's first state.
    pub fn finish(mut self) -> Vec<u8> {
        self.look_up("", true);
        if let Scheme::Utf7 { is_imap } = self.charset.scheme {
            utf7::unshift(is_imap, true, &mut self.shifted, &mut self.bytes);
        } else if let Scheme::Shifted(shifts) = self.charset.scheme {
            shifts.unshift(&mut self.state, &mut self.bytes);
        }
        self.bytes
    }
}
