//! The classes of characters.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

fn category(code: u32) -> Category {
    char::from_u32(code).map_or(Category::Surrogate, get_general_category)
}

#[inline]
pub fn is_space(code: u32) -> bool {
    matches!(code, 9..=13 | 0x1C..=0x20) || (code > 0x7F && char::from_u32(code).is_some_and(char::is_whitespace))
}

pub fn is_decimal(code: u32) -> bool {
    category(code) == Category::DecimalNumber
}

/// Decimal digits are encoded in runs of ten, from zero.
pub fn to_ascii_digit(character: char) -> char {
    match (0..=u32::from(character)).rev().take_while(|&code| is_decimal(code)).count() {
        0 => character,
        run => char::from(b'0' + ((run - 1) % 10) as u8),
    }
}

pub fn is_printable(code: u32) -> bool {
    use Category::*;
    code == 0x20
        || !matches!(
            category(code),
            Control
                | Format
                | Surrogate
                | PrivateUse
                | Unassigned
                | LineSeparator
                | ParagraphSeparator
                | SpaceSeparator
        )
}
