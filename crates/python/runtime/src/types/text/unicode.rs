//! The classes of characters.

use unicode_general_category::{GeneralCategory as Category, get_general_category};

fn category(code: u32) -> Category {
    char::from_u32(code).map_or(Category::Surrogate, get_general_category)
}

#[inline]
pub fn is_space(code: u32) -> bool {
    matches!(code, 9..=13 | 0x1C..=0x20) || (code > 0x7F && char::from_u32(code).is_some_and(char::is_whitespace))
}

/// Whether the character exists in the version of Unicode that Python uses. Other tables may be newer.
pub fn is_assigned(code: u32) -> bool {
    category(code) != Category::Unassigned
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

/// Decimal digits, and the other characters whose numeric type in Unicode is Digit.
#[rustfmt::skip]
pub fn is_digit(code: u32) -> bool {
    is_decimal(code) || matches!(code,
        0xB2..=0xB3 | 0xB9 | 0x1369..=0x1371 | 0x19DA | 0x2070 | 0x2074..=0x2079 | 0x2080..=0x2089 | 0x2460..=0x2468
        | 0x2474..=0x247C | 0x2488..=0x2490 | 0x24EA | 0x24F5..=0x24FD | 0x24FF | 0x2776..=0x277E | 0x2780..=0x2788
        | 0x278A..=0x2792 | 0x10A40..=0x10A43 | 0x10E60..=0x10E68 | 0x11052..=0x1105A | 0x1F100..=0x1F10A)
}

/// The letters that have a numeric value in Unicode.
const NUMERIC_LETTERS: &str = "\
    \u{3405}\u{3483}\u{382A}\u{3B4D}一七万三两九二五亖京亿什仟仨伍佰俩倆億兆兩八六十千卄卅卌叁参參叄四壱壹\
    幺廾廿弌弍弎弐拐拾捌柒洞漆玖百皕秭肆萬貮貳贰鈎钩阡陆陌陸零\u{F96B}\u{F973}\u{F978}\u{F9B2}\u{F9D1}\u{F9D3}\
    \u{F9FD}\u{20001}\u{20064}\u{200E2}\u{20121}\u{2092A}\u{20983}\u{2098C}\u{2099C}\u{20AEA}\u{20AFD}\u{20B19}\
    \u{22390}\u{22998}\u{23B1B}\u{2626D}\u{2F890}";

pub fn is_numeric(code: u32) -> bool {
    matches!(category(code), Category::DecimalNumber | Category::LetterNumber | Category::OtherNumber)
        || (code > 0x7F && char::from_u32(code).is_some_and(|letter| NUMERIC_LETTERS.contains(letter)))
}

pub fn is_letter(code: u32) -> bool {
    use Category::*;
    matches!(category(code), UppercaseLetter | LowercaseLetter | TitlecaseLetter | ModifierLetter | OtherLetter)
}

#[derive(Clone, Copy, PartialEq)]
pub enum LetterCase {
    Lower,
    Upper,
    Title,
}

pub fn case_of(character: char) -> Option<LetterCase> {
    match category(character.into()) {
        Category::TitlecaseLetter => Some(LetterCase::Title),
        Category::Unassigned => None,
        _ if character.is_lowercase() => Some(LetterCase::Lower),
        _ => character.is_uppercase().then_some(LetterCase::Upper),
    }
}
