//! From bytes to code points.

use crate::{Charset, INVALID, Order, Scheme, TRUNCATED, utf7};
use encoding_rs::{DecoderResult, Encoding};

type Sink<'a> = &'a mut dyn FnMut(u32);

fn utf8(mut bytes: &[u8], sink: Sink<'_>) {
    while let Some(chunk) = bytes.utf8_chunks().next() {
        chunk.valid().chars().for_each(|character| sink(character.into()));
        bytes = &bytes[chunk.valid().len() + chunk.invalid().len()..];
        match chunk.invalid() {
            [] => {}
            [0xC2..=0xF4, ..] if bytes.is_empty() => sink(TRUNCATED),
            _ => sink(INVALID),
        }
    }
}

/// Joins the surrogates among units of UTF-16.
pub(crate) fn pairs(units: impl Iterator<Item = u32>, sink: Sink<'_>) {
    let mut units = units.peekable();
    while let Some(unit) = units.next() {
        sink(match unit {
            0xD800..=0xDBFF => match units.next_if(|low| matches!(low, 0xDC00..=0xDFFF)) {
                Some(low) => 0x10000 + ((unit - 0xD800) << 10) + (low - 0xDC00),
                None => units.peek().map_or(TRUNCATED, |_| INVALID),
            },
            0xDC00..=0xDFFF => INVALID,
            _ => unit,
        });
    }
}

fn units(bytes: &[u8], width: usize, order: Order, is_utf: bool, sink: Sink<'_>) {
    let read = |unit: &[u8], is_little: bool| {
        let add = |code: u32, byte: &u8| code << 8 | u32::from(*byte);
        if is_little { unit.iter().rev().fold(0, add) } else { unit.iter().fold(0, add) }
    };
    let first = bytes.get(..width).filter(|_| order == Order::Marked);
    let mark = first.and_then(|first| [false, true].into_iter().find(|&is_little| read(first, is_little) == 0xFEFF));
    let is_little = mark.unwrap_or(order == Order::Little);
    let codes = bytes.chunks_exact(width).skip(mark.is_some().into()).map(|unit| read(unit, is_little));
    match (width, is_utf) {
        (2, true) => pairs(codes, sink),
        (_, true) => codes.for_each(|code| sink(char::from_u32(code).map_or(INVALID, u32::from))),
        (_, false) => codes.for_each(&mut *sink),
    }
    if !bytes.len().is_multiple_of(width) {
        sink(TRUNCATED);
    }
}

fn by_table(encoding: &'static Encoding, mut bytes: &[u8], sink: Sink<'_>) {
    let (mut decoder, mut buffer, mut is_last) = (encoding.new_decoder_without_bom_handling(), [0; 256], false);
    loop {
        let (result, read, written) = decoder.decode_to_utf16_without_replacement(bytes, &mut buffer, is_last);
        pairs(buffer[..written].iter().map(|&unit| unit.into()), sink);
        bytes = &bytes[read..];
        match result {
            DecoderResult::InputEmpty if is_last => return,
            DecoderResult::InputEmpty => is_last = true,
            DecoderResult::OutputFull => {}
            DecoderResult::Malformed(..) => sink(if is_last { TRUNCATED } else { INVALID }),
        }
    }
}

impl Charset {
    pub fn decode(&self, bytes: &[u8], sink: Sink<'_>) {
        match self.scheme {
            Scheme::Utf8 => utf8(bytes, sink),
            Scheme::Utf7 { is_imap } => utf7::decode(bytes, is_imap, sink),
            Scheme::Direct(last) => {
                bytes.iter().for_each(|&byte| sink(if byte <= last { byte.into() } else { INVALID }))
            }
            Scheme::Notation => bytes.iter().for_each(|&byte| sink(byte.into())),
            Scheme::Single(encoding) => by_table(encoding, bytes, sink),
            Scheme::Iso(encoding) => {
                let mut originals = bytes.iter();
                by_table(encoding, bytes, &mut |code| {
                    sink(originals.next().filter(|byte| **byte < 0xA0).map_or(code, |&byte| byte.into()))
                });
            }
            Scheme::Dos(page) => {
                page.decode_lossy(bytes).chars().for_each(|it| sink(if it == '\u{FFFD}' { INVALID } else { it.into() }))
            }
            Scheme::Units { width, order, is_utf } => units(bytes, width, order, is_utf, sink),
            Scheme::Multi(encoding, _) => by_table(encoding, bytes, &mut |code| sink(self.standard_code(code))),
            Scheme::Shifted(shifts) => shifts.decode(bytes, sink),
            Scheme::Iso2022Jp => {
                // The Web's decoder refuses two escapes in a row, which joining two texts makes.
                let mut rest = bytes;
                while !rest.is_empty() {
                    let end = rest[1..].iter().position(|&byte| byte == 0x1B).map_or(rest.len(), |at| at + 1);
                    by_table(encoding_rs::ISO_2022_JP, &rest[..end], &mut |code| sink(self.standard_code(code)));
                    rest = &rest[end..];
                }
            }
        }
    }
}
