//! Upper, lower and title case, and folding.

use crate::text::{Encoding, characters};
use caseless::Caseless;
use creole_heap::Str;
use creole_php_support::value_error;
use creole_vm::{Cx, Result, builtins};
use unicode_general_category::{GeneralCategory as Category, get_general_category};

#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    Upper,
    Lower,
    Title,
    Fold,
}

fn is_cased(character: char) -> bool {
    character.is_lowercase() || character.is_uppercase() || get_general_category(character) == Category::TitlecaseLetter
}

fn is_ignorable(character: char) -> bool {
    use Category::{EnclosingMark, Format, ModifierLetter, ModifierSymbol, NonspacingMark};
    matches!(get_general_category(character), NonspacingMark | EnclosingMark | Format | ModifierLetter | ModifierSymbol)
        || "'.:·\u{387}\u{55F}\u{5F4}‘’\u{2024}\u{2027}\u{FE13}\u{FE52}\u{FE55}＇．：".contains(character)
}

/// At most three characters, followed by zeros.
fn full(character: char, case: Case) -> [u32; 3] {
    fn gather(mut all: impl Iterator<Item = char>) -> [u32; 3] {
        std::array::from_fn(|_| all.next().map_or(0, u32::from))
    }
    match case {
        Case::Upper => gather(character.to_uppercase()),
        Case::Lower => gather(character.to_lowercase()),
        Case::Fold => gather(std::iter::once(character).default_case_fold()),
        Case::Title => Some(unicode_case_mapping::to_titlecase(character)).filter(|it| it[0] != 0).unwrap_or([
            character.into(),
            0,
            0,
        ]),
    }
}

fn simple(character: char, case: Case) -> u32 {
    match (case, full(character, case)) {
        (Case::Fold, _) => unicode_case_mapping::case_folded(character).map_or(character.into(), u32::from),
        (_, [only, 0, _]) | (Case::Lower, [only, ..]) => only,
        (Case::Upper, _) => simple(character, Case::Title),
        _ => character.into(),
    }
}

/// Changes text in UTF-8. A simple change keeps the number of characters.
pub fn change(text: &Str, case: Case, is_simple: bool, encoding: Encoding) -> Str {
    let is_turkish = encoding.name == "ISO-8859-9";
    if text.is_ascii() && case != Case::Title && !is_turkish {
        return if case == Case::Upper { text.to_ascii_uppercase() } else { text.to_ascii_lowercase() }.into();
    }
    let (mut changed, mut is_in_word, mut offset) = (Str::with_capacity(text.len()), false, 0);
    for code in text.code_points() {
        offset += char::from_u32(code).map_or(3, char::len_utf8);
        let Some(character) = char::from_u32(code) else {
            changed.push_code_point(code);
            continue;
        };
        let own = if case == Case::Title && is_in_word { Case::Lower } else { case };
        let ends_word = || {
            let following = std::iter::successors(text.char_at(offset), |&(_, next)| text.char_at(next));
            !following.filter_map(|(code, _)| char::from_u32(code)).find(|&it| !is_ignorable(it)).is_some_and(is_cased)
        };
        let codes = match (character, own) {
            ('i', Case::Upper | Case::Title) if is_turkish => [0x130, 0, 0],
            ('I', Case::Lower | Case::Fold) if is_turkish => [0x131, 0, 0],
            ('İ', Case::Lower | Case::Fold) if is_turkish => ['i'.into(), 0, 0],
            ('Σ', Case::Lower) if !is_simple && is_in_word && ends_word() => ['ς'.into(), 0, 0],
            _ if is_simple => [simple(character, own), 0, 0],
            _ => full(character, own),
        };
        codes
            .into_iter()
            .enumerate()
            .filter(|&(at, code)| at == 0 || code != 0)
            .for_each(|(_, code)| changed.push_code_point(code));
        if matches!(case, Case::Lower | Case::Title) && !is_ignorable(character) {
            is_in_word = is_cased(character);
        }
    }
    changed
}

fn change_first(cx: &mut Cx, string: Str, case: Case, encoding: Encoding) -> Result<Str> {
    let text = encoding.read(&string);
    let first = characters(&text, 0..text.len().min(1));
    let changed = change(&first, case, false, encoding);
    if changed == first { Ok(string) } else { encoding.write(cx, [&changed[..], &text[first.len()..]].concat().into()) }
}

#[builtins]
impl Functions {
    fn mb_convert_case(cx: &mut Cx, string: Str, mode: i64, encoding: Encoding) -> Result<Str> {
        if !(0..8).contains(&mode) {
            return Err(value_error(cx, 1, "must be one of the MB_CASE_* constants"));
        }
        let case = [Case::Upper, Case::Lower, Case::Title, Case::Fold][mode as usize % 4];
        let changed = change(&encoding.read(&string), case, mode >= 4, encoding);
        cx.reserve(0, 0).and_then(|()| encoding.write(cx, changed))
    }

    fn mb_strtoupper(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Str> {
        Self::mb_convert_case(cx, string, 0, encoding)
    }

    fn mb_strtolower(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Str> {
        Self::mb_convert_case(cx, string, 1, encoding)
    }

    fn mb_ucfirst(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Str> {
        change_first(cx, string, Case::Title, encoding)
    }

    fn mb_lcfirst(cx: &mut Cx, string: Str, encoding: Encoding) -> Result<Str> {
        change_first(cx, string, Case::Lower, encoding)
    }
}
