//! Keys for how English words sound.

use creole_heap::Str;
use creole_php_support::size;
use creole_vm::{Cx, Result, builtins};

fn is_vowel(letter: u8) -> bool {
    b"AEIOU".contains(&letter)
}

/// The sound of the letter at a place, by Philips's rules, and how many letters it takes.
fn sound(word: &[u8], at: usize) -> (&[u8], usize) {
    let near = |distance: isize| at.checked_add_signed(distance).and_then(|at| word.get(at)).copied().unwrap_or(0);
    let softens = |letter| b"EIY".contains(&letter);
    match (near(-1), word[at], near(1), near(2)) {
        (before, letter, ..) if before == letter && letter != b'C' => (b"", 1),
        (b'M', b'B', ..) | (b'C', b'K', ..) | (_, b'T', b'C', b'H') => (b"", 1),
        (_, b'C', b'I', b'A') | (_, b'C' | b'S', b'H', _) => (b"X", 2),
        (before, b'C', next, _) if softens(next) => (if before == b'S' { b"" } else { b"S" }, 2),
        (_, b'D', b'G', after) if softens(after) => (b"J", 2),
        (_, b'G', b'H', _) if b"BDH".contains(&near(-3)) || near(-4) == b'H' => (b"", 1),
        (_, b'G', b'H', _) => (b"F", 2),
        (_, b'G', b'N', after) if !after.is_ascii_alphabetic() || (after, near(3)) == (b'E', b'D') => (b"", 1),
        (_, b'G', next, _) if softens(next) => (b"J", 1),
        (_, b'C' | b'G' | b'Q', ..) => (b"K", 1),
        (before, b'H', next, _) if is_vowel(next) && !b"CGPST".contains(&before) => (b"H", 1),
        (_, b'P', b'H', _) | (_, b'V', ..) => (b"F", 1),
        (_, b'S' | b'T', b'I', b'O' | b'A') => (b"X", 1),
        (_, b'T', b'H', _) => (b"0", 2),
        (_, b'D', ..) => (b"T", 1),
        (_, b'X', ..) => (b"KS", 1),
        (_, b'Z', ..) => (b"S", 1),
        (_, b'W' | b'Y', next, _) if is_vowel(next) => (&word[at..=at], 1),
        (_, letter, ..) if b"BFJKLMNPRST".contains(&letter) => (&word[at..=at], 1),
        _ => (b"", 1),
    }
}

#[builtins]
impl Functions {
    fn metaphone(cx: &mut Cx, string: Str, #[default(0)] max_phonemes: i64) -> Result<Str> {
        let (most, word) = (
            size(cx, 1, max_phonemes)?,
            string.split(|&byte| byte == 0).next().unwrap_or_default().to_ascii_uppercase(),
        );
        let start = word.iter().position(u8::is_ascii_alphabetic).unwrap_or(word.len());
        let (mut key, taken) = match word[start..] {
            [b'A', second @ b'E', ..] | [b'G' | b'K' | b'P', second @ b'N', ..] | [b'W', second @ b'R', ..] => {
                (vec![second], 2)
            }
            [b'W', second, ..] if second == b'H' || is_vowel(second) => (vec![b'W'], 2),
            [b'X', ..] => (vec![b'S'], 1),
            [first, ..] if is_vowel(first) => (vec![first], 1),
            _ => (Vec::new(), 0),
        };
        let mut at = start + taken;
        while at < word.len() && (most == 0 || key.len() < most) {
            let (sound, taken) = sound(&word, at);
            key.extend(sound);
            at += taken;
        }
        Ok(key.into())
    }

    fn soundex(string: Str) -> Str {
        /// Vowels, marked 0, part equal codes; H and W do not.
        const CODES: &[u8; 26] = b"0123012-02245501262301-202";
        let (mut key, mut last) = (Vec::new(), 0);
        for letter in string.iter().map(u8::to_ascii_uppercase).filter(u8::is_ascii_uppercase) {
            match CODES[usize::from(letter - b'A')] {
                code if key.is_empty() => (key, last) = (vec![letter], code),
                b'-' => {}
                code => key.extend((std::mem::replace(&mut last, code) != code && code != b'0').then_some(code)),
            }
        }
        key.resize(4, b'0');
        key.into()
    }
}
