//! The instructions that look at one character, or at the two around a position.

use super::program::opcode;
use rustpython_sre_engine::SreOpcode::{self, *};
use rustpython_sre_engine::string::{lower_ascii, lower_unicode, upper_unicode};
use rustpython_sre_engine::{SreAtCode, SreCatCode};
use rustpython_unicode::classify;

pub const NEWLINE: u32 = b'\n' as u32;

fn is_ascii_word(unit: u32) -> bool {
    u8::try_from(unit).is_ok_and(|byte| byte == b'_' || byte.is_ascii_alphanumeric())
}

fn is_word(unit: u32) -> bool {
    is_ascii_word(unit) || unit > 0x7F && char::from_u32(unit).is_some_and(classify::is_alnum)
}

/// The locale is always C's.
fn other_ascii_case(unit: u32) -> u32 {
    if u8::try_from(unit).is_ok_and(|byte| byte.is_ascii_alphabetic()) { unit ^ 0x20 } else { unit }
}

fn is_in_category(category: u32, unit: u32) -> bool {
    // Each category's opposite has the odd number after it.
    let is_member = match (category & !1).try_into() {
        Ok(SreCatCode::DIGIT) => matches!(unit, 0x30..=0x39),
        Ok(SreCatCode::SPACE) => matches!(unit, 9..=13 | 32),
        Ok(SreCatCode::WORD | SreCatCode::LOC_WORD) => is_ascii_word(unit),
        Ok(SreCatCode::UNI_DIGIT) => char::from_u32(unit).is_some_and(classify::is_decimal),
        Ok(SreCatCode::UNI_SPACE) => char::from_u32(unit).is_some_and(classify::is_space),
        Ok(SreCatCode::UNI_WORD) => is_word(unit),
        _ => unit == NEWLINE,
    };
    is_member == (category & 1 == 0)
}

/// The set is sound, and ends with a `FAILURE`.
pub fn is_in_set(mut set: &[u32], unit: u32) -> bool {
    let has_bit = |words: &[u32], bit: u32| words[bit as usize / 32] >> (bit % 32) & 1 != 0;
    let mut if_found = true;
    loop {
        let is_within = |unit| (set[1]..=set[2]).contains(&unit);
        let (is_found, length) = match opcode(set[0]) {
            Some(NEGATE) => (false, (if_found = !if_found, 1).1),
            Some(LITERAL) => (unit == set[1], 2),
            Some(CATEGORY) => (is_in_category(set[1], unit), 2),
            Some(RANGE) => (is_within(unit), 3),
            Some(RANGE_UNI_IGNORE) => (is_within(unit) || is_within(upper_unicode(unit)), 3),
            Some(CHARSET) => (unit < 256 && has_bit(&set[1..], unit), 9),
            Some(BIGCHARSET) => {
                let block = || u32::from(set[2 + unit as usize / 1024].to_ne_bytes()[unit as usize / 256 % 4]);
                (unit < 0x10000 && has_bit(&set[66..], block() * 256 + unit % 256), 66 + 8 * set[1] as usize)
            }
            _ => return !if_found,
        };
        if is_found {
            return if_found;
        }
        set = &set[length..];
    }
}

/// How an instruction that ignores case sees a character.
pub fn folded(operation: SreOpcode, unit: u32) -> u32 {
    match operation {
        LITERAL_IGNORE | NOT_LITERAL_IGNORE | IN_IGNORE | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE => lower_ascii(unit),
        LITERAL_UNI_IGNORE | NOT_LITERAL_UNI_IGNORE | IN_UNI_IGNORE | GROUPREF_UNI_IGNORE => lower_unicode(unit),
        _ => unit,
    }
}

/// The length of the instruction that starts the code, if it takes this character.
#[inline]
pub fn takes(code: &[u32], unit: u32) -> Option<usize> {
    let operation = opcode(code[0])?;
    let (seen, either_case) = (folded(operation, unit), || [unit, other_ascii_case(unit)]);
    match operation {
        ANY => (unit != NEWLINE).then_some(1),
        ANY_ALL => Some(1),
        LITERAL | LITERAL_IGNORE | LITERAL_UNI_IGNORE => (seen == code[1]).then_some(2),
        NOT_LITERAL | NOT_LITERAL_IGNORE | NOT_LITERAL_UNI_IGNORE => (seen != code[1]).then_some(2),
        LITERAL_LOC_IGNORE => either_case().contains(&code[1]).then_some(2),
        NOT_LITERAL_LOC_IGNORE => (!either_case().contains(&code[1])).then_some(2),
        IN | IN_IGNORE | IN_UNI_IGNORE => is_in_set(&code[2..], seen).then_some(1 + code[1] as usize),
        IN_LOC_IGNORE => either_case().iter().any(|&it| is_in_set(&code[2..], it)).then_some(1 + code[1] as usize),
        _ => None,
    }
}

/// Whether a position, with these characters around it and so many bytes after it, is of a kind.
pub fn is_at(kind: SreAtCode, before: Option<u32>, after: Option<u32>, left: usize) -> bool {
    use SreAtCode::*;
    let is_boundary = |is_word: fn(u32) -> bool| before.is_some_and(is_word) != after.is_some_and(is_word);
    match kind {
        BEGINNING | BEGINNING_STRING => before.is_none(),
        BEGINNING_LINE => before.is_none_or(|unit| unit == NEWLINE),
        END => after.is_none_or(|unit| unit == NEWLINE && left == 1),
        END_LINE => after.is_none_or(|unit| unit == NEWLINE),
        END_STRING => after.is_none(),
        BOUNDARY | LOC_BOUNDARY => is_boundary(is_ascii_word),
        NON_BOUNDARY | LOC_NON_BOUNDARY => !is_boundary(is_ascii_word),
        UNI_BOUNDARY => is_boundary(is_word),
        UNI_NON_BOUNDARY => !is_boundary(is_word),
    }
}
