//! Letter case, in text and in bytes.

use super::Strand;
use super::unicode::{LetterCase, case_of};
use creole_heap::{Str, Value};
use creole_vm::{Cx, builtins};

/// Text that is not all ASCII is converted in the stretches between its surrogates.
fn convert(cx: &mut Cx, this: &Strand, ascii: impl Fn(&mut [u8]), mut unicode: impl FnMut(&str) -> String) -> Value {
    let mut result = Str::with_capacity(this.len());
    match this.wide() {
        None => {
            result.push(&**this);
            ascii(result.make_mut());
        }
        Some(text) => text.utf8_chunks().for_each(|chunk| {
            result.push(unicode(chunk.valid()));
            result.push(chunk.invalid());
        }),
    }
    this.with(cx, result)
}

/// Gives each character the case that is chosen for it, or leaves it.
fn recase(text: &str, mut choose: impl FnMut(char) -> Option<LetterCase>) -> String {
    // The lower case of a sigma depends on its neighbours, so it is taken from that of the whole text.
    let (lowered, mut result) = (text.to_lowercase(), String::with_capacity(text.len()));
    let mut lowered = lowered.chars();
    for character in text.chars() {
        let lower = lowered.by_ref().take(character.to_lowercase().len());
        match (choose(character), unicode_case_mapping::to_titlecase(character)) {
            (Some(LetterCase::Lower), _) => {
                result.extend(lower);
                continue;
            }
            (Some(LetterCase::Upper), _) => result.extend(character.to_uppercase()),
            (None, _) | (_, [0, ..]) => result.push(character),
            (_, title) => result.extend(title.into_iter().filter(|&code| code != 0).filter_map(char::from_u32)),
        }
        lower.for_each(drop);
    }
    result
}

/// The case of each unit. Only ASCII letters have one in bytes.
fn cases(this: &Strand) -> impl Iterator<Item = Option<LetterCase>> {
    this.units().map(|unit| char::from_u32(unit).filter(|unit| unit.is_ascii() || this.is_text()).and_then(case_of))
}

fn has_only(this: &Strand, wanted: LetterCase) -> bool {
    let mut cased = cases(this).flatten().peekable();
    cased.peek().is_some() && cased.all(|case| case == wanted)
}

#[builtins]
impl Case {
    fn upper(cx: &mut Cx, this: Strand) -> Value {
        convert(cx, &this, <[u8]>::make_ascii_uppercase, str::to_uppercase)
    }

    fn lower(cx: &mut Cx, this: Strand) -> Value {
        convert(cx, &this, <[u8]>::make_ascii_lowercase, str::to_lowercase)
    }

    fn swapcase(cx: &mut Cx, this: Strand) -> Value {
        let ascii = |bytes: &mut [u8]| bytes.iter_mut().filter(|it| it.is_ascii_alphabetic()).for_each(|it| *it ^= 32);
        convert(cx, &this, ascii, |text| {
            recase(text, |character| match case_of(character)? {
                LetterCase::Lower => Some(LetterCase::Upper),
                LetterCase::Upper => Some(LetterCase::Lower),
                LetterCase::Title => None,
            })
        })
    }

    fn capitalize(cx: &mut Cx, this: Strand) -> Value {
        let ascii = |bytes: &mut [u8]| {
            bytes.make_ascii_lowercase();
            bytes.iter_mut().take(1).for_each(u8::make_ascii_uppercase);
        };
        let mut next = LetterCase::Title;
        convert(cx, &this, ascii, |text| {
            let mut next = std::mem::replace(&mut next, LetterCase::Lower);
            recase(text, |_| Some(std::mem::replace(&mut next, LetterCase::Lower)))
        })
    }

    fn title(cx: &mut Cx, this: Strand) -> Value {
        let ascii = |bytes: &mut [u8]| {
            bytes.make_ascii_lowercase();
            let words = bytes.split_mut(|byte| !byte.is_ascii_alphabetic());
            words.filter_map(|word| word.first_mut()).for_each(u8::make_ascii_uppercase);
        };
        convert(cx, &this, ascii, |text| {
            let mut in_word = false;
            recase(text, |character| match std::mem::replace(&mut in_word, case_of(character).is_some()) {
                true => Some(LetterCase::Lower),
                false => Some(LetterCase::Title),
            })
        })
    }

    fn islower(this: Strand) -> bool {
        has_only(&this, LetterCase::Lower)
    }

    fn isupper(this: Strand) -> bool {
        has_only(&this, LetterCase::Upper)
    }

    fn istitle(this: Strand) -> bool {
        let mut pairs = std::iter::once(None).chain(cases(&this)).zip(cases(&this));
        cases(&this).any(|case| case.is_some())
            && pairs.all(|(before, case)| case.is_none_or(|case| (case == LetterCase::Lower) == before.is_some()))
    }
}

#[builtins]
impl Folding {
    fn casefold(cx: &mut Cx, this: Strand) -> Value {
        convert(cx, &this, <[u8]>::make_ascii_lowercase, caseless::default_case_fold_str)
    }
}
