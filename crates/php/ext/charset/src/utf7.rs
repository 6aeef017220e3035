//! UTF-7 (RFC 2152), and IMAP's form of it (RFC 3501).

use crate::{INVALID, decode::pairs, is_error};
use base64::engine::{
    GeneralPurpose,
    general_purpose::{NO_PAD, STANDARD_NO_PAD},
};
use base64::{Engine, alphabet};

const IMAP: GeneralPurpose = GeneralPurpose::new(&alphabet::IMAP_MUTF7, NO_PAD);

fn shift(is_imap: bool) -> u8 {
    if is_imap { b'&' } else { b'+' }
}

fn digit(byte: u8, is_imap: bool) -> Option<u32> {
    let alphabet = if is_imap { &alphabet::IMAP_MUTF7 } else { &alphabet::STANDARD };
    alphabet.as_str().bytes().position(|own| own == byte).map(|at| at as u32)
}

pub fn decode(mut bytes: &[u8], is_imap: bool, sink: &mut dyn FnMut(u32)) {
    while let Some(&byte) = bytes.split_off_first() {
        if byte != shift(is_imap) {
            let is_direct = matches!(byte, b' '..=b'~') && (is_imap || !b"\\~".contains(&byte));
            sink(if is_direct || (!is_imap && b"\0\t\r\n".contains(&byte)) { byte.into() } else { INVALID });
            continue;
        } else if let Some(rest) = bytes.strip_prefix(b"-") {
            bytes = rest;
            sink(byte.into());
            continue;
        }
        let (mut units, mut bits, mut count) = (Vec::new(), 0, 0);
        while let Some(digit) = bytes.first().and_then(|&byte| digit(byte, is_imap)) {
            (bytes, bits, count) = (&bytes[1..], bits << 6 | digit, count + 6);
            if count >= 16 {
                count -= 16;
                units.push(bits >> count);
                bits &= (1 << count) - 1;
            }
        }
        let is_needless = |code| is_imap && matches!(code, 0x20..=0x25 | 0x27..=0x7E);
        pairs(units.into_iter(), &mut |code| sink(if is_error(code) || is_needless(code) { INVALID } else { code }));
        let is_closed = bytes.first() == Some(&b'-');
        bytes = &bytes[usize::from(is_closed || (is_imap && !bytes.is_empty()))..];
        if count >= 6 || bits != 0 || (is_imap && !is_closed) {
            sink(INVALID);
        }
    }
}

pub fn unshift(is_imap: bool, needs_dash: bool, shifted: &mut Vec<u8>, bytes: &mut Vec<u8>) {
    if !shifted.is_empty() {
        bytes.push(shift(is_imap));
        bytes.extend(if is_imap { IMAP } else { STANDARD_NO_PAD }.encode(std::mem::take(shifted)).bytes());
        bytes.extend((is_imap || needs_dash).then_some(b'-'));
    }
}

pub fn encode(character: char, is_imap: bool, shifted: &mut Vec<u8>, bytes: &mut Vec<u8>) {
    let needs_dash = character.is_ascii_alphanumeric() || "\0/-".contains(character);
    if if is_imap { matches!(character, ' '..='~') } else { needs_dash || " \t\r\n'(),.:?".contains(character) } {
        unshift(is_imap, needs_dash, shifted, bytes);
        bytes.push(character as u8);
        bytes.extend((character == '&').then_some(b'-'));
    } else {
        shifted.extend(character.encode_utf16(&mut [0; 2]).iter().flat_map(|unit| unit.to_be_bytes()));
    }
}
