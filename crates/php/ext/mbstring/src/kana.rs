//! Japanese text in full and half widths, and in either syllabary.

use crate::text::Encoding;
use creole_heap::Str;
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};
use unicode_normalization::char::{compose, decompose_canonical, decompose_compatible};

const FLAGS: &str = "ARNSKHMCarnskhmcV";
const TO_FULL_WIDTH: u32 = 0xFEE0;
const TO_KATAKANA: u32 = 0x60;
const HALF_WIDTH: std::ops::RangeInclusive<char> = '｡'..='ﾟ';
/// The signs that the flags `M` and `m` exchange.
const SIGNS: [(char, char); 4] = [('\\', '￥'), ('~', '￣'), ('\'', '’'), ('"', '”')];

fn shifted(character: char, by: i32) -> char {
    char::from_u32(u32::from(character).wrapping_add_signed(by)).unwrap_or(character)
}

/// The full form of a half-width character. Voicing marks come out as combining ones.
fn widened(mut character: char) -> char {
    decompose_compatible(character, |wide| character = wide);
    character
}

fn narrowed(character: char) -> Vec<char> {
    let plain = match character {
        'ヮ' => 'ワ',
        'ヰ' => 'イ',
        'ヱ' => 'エ',
        '゛' | '゜' => shifted(character, -2),
        _ => character,
    };
    let mut parts = Vec::new();
    decompose_canonical(plain, |part| {
        parts.push(HALF_WIDTH.into_iter().find(|&half| widened(half) == part).unwrap_or(part))
    });
    parts
}

fn check(cx: &mut Cx, mode: &str) -> Result<()> {
    let has = |flag| mode.contains(flag);
    let implies = |flag: char| has(flag) || ("RN".contains(flag) && has('A')) || ("rn".contains(flag) && has('a'));
    let opposite =
        FLAGS[..8].chars().map(|flag| (flag, flag.to_ascii_lowercase())).filter(|&(flag, _)| !"KHC".contains(flag));
    let clash = opposite
        .chain([('H', 'K'), ('h', 'C'), ('h', 'c'), ('k', 'C'), ('k', 'c')])
        .find(|&(one, other)| implies(one) && implies(other));
    let spelled = |flag: char| {
        if has(flag) {
            flag
        } else if flag.is_lowercase() {
            'a'
        } else {
            'A'
        }
    };
    match (mode.chars().find(|&flag| !FLAGS.contains(flag)), clash) {
        (Some(flag), _) => Err(value_error(cx, 1, &format!("contains invalid flag: '{flag}'"))),
        (_, Some((one, other))) => {
            Err(value_error(cx, 1, &format!("must not combine '{}' and '{}' flags", spelled(one), spelled(other))))
        }
        _ => Ok(()),
    }
}

fn change(character: char, mode: &str, following: &mut std::iter::Peekable<impl Iterator<Item = u32>>) -> Vec<char> {
    let has = |flags: &str| flags.chars().any(|flag| mode.contains(flag));
    let is_chosen = |ascii: char, [all, letters, digits]: [&str; 3]| {
        (has(all) && matches!(ascii, '!'..='}') && !"\"'\\".contains(ascii))
            || (has(letters) && ascii.is_ascii_alphabetic())
            || (has(digits) && ascii.is_ascii_digit())
    };
    let (wide, narrow) = (shifted(character, TO_FULL_WIDTH as i32), shifted(character, -(TO_FULL_WIDTH as i32)));
    let sign = SIGNS.iter().find_map(|&(half, full)| {
        (half == character && has("M")).then_some(full).or((full == character && has("m")).then_some(half))
    });
    vec![match character {
        _ if is_chosen(character, ["A", "R", "N"]) => wide,
        '！'..='｝' if is_chosen(narrow, ["a", "r", "n"]) => narrow,
        ' ' if has("S") => '\u{3000}',
        '\u{3000}' if has("s") => ' ',
        '−' if has("a") => '-',
        '｡'..='ﾟ' if has("KH") => {
            let voiced = |mark: &u32| {
                compose(widened(character), widened(char::from_u32(*mark).filter(|it| matches!(it, 'ﾞ' | 'ﾟ'))?))
                    .filter(|&it| it <= if has("K") { 'ヴ' } else { 'ポ' })
            };
            let joined = following.next_if(|mark| has("V") && voiced(mark).is_some()).and_then(|mark| voiced(&mark));
            match joined.unwrap_or(widened(character)) {
                mark @ ('\u{3099}' | '\u{309A}') => shifted(mark, 2),
                letter @ 'ァ'..='ン' if has("H") => shifted(letter, -(TO_KATAKANA as i32)),
                other => other,
            }
        }
        'ァ'..='ヴ' if has("k") => return narrowed(character),
        'ぁ'..='ん' if has("h") => return narrowed(shifted(character, TO_KATAKANA as i32)),
        '、' | '。' | '「' | '」' | '゛' | '゜' | 'ー' | '・' if has("kh") => return narrowed(character),
        'ぁ'..='ん' | 'ゝ' | 'ゞ' if has("C") => shifted(character, TO_KATAKANA as i32),
        'ァ'..='ン' | 'ヽ' | 'ヾ' if has("c") => shifted(character, -(TO_KATAKANA as i32)),
        _ => sign.unwrap_or(character),
    }]
}

#[builtins]
impl Functions {
    fn mb_convert_kana(cx: &mut Cx, string: Str, #[default("KV".into())] mode: Str, encoding: Encoding) -> Result<Str> {
        let (mode, text, mut changed) = (mode.lossy(), encoding.read(&string), Str::empty());
        check(cx, &mode)?;
        let mut codes = text.code_points().peekable();
        while let Some(code) = codes.next() {
            match char::from_u32(code) {
                Some(character) => changed.push(String::from_iter(change(character, &mode, &mut codes))),
                None => changed.push_code_point(code),
            }
        }
        encoding.write(cx, changed)
    }
}
