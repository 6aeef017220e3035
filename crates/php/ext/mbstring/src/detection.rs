//! Guessing an encoding: the one in which the text has the fewest errors and the most ordinary characters wins.

use crate::settings;
use crate::text::Encoding;
use creole_heap::{Str, Value};
use creole_php_charset::{Charset, Scheme, is_error};
use creole_php_support::{OrFalse, Texts, ini};
use creole_vm::{Cx, Result, builtins};

/// Whether a national standard puts a character in its first level, by the lead bytes of that level.
fn is_everyday(character: char) -> bool {
    let levels = [
        (encoding_rs::EUC_JP, 0xB0..=0xCF),
        (encoding_rs::GBK, 0xB0..=0xD7),
        (encoding_rs::EUC_KR, 0xB0..=0xC8),
        (encoding_rs::BIG5, 0xA4..=0xB8),
    ];
    let buffer = &mut [0; 4];
    let text = character.encode_utf8(buffer);
    levels.iter().any(|(encoding, leads)| matches!(*encoding.encode(text).0, [lead, trail] if leads.contains(&lead) && (trail >= 0xA1 || *encoding == encoding_rs::BIG5)))
}

fn oddness(code: u32) -> u64 {
    match code {
        _ if is_error(code) => 1000,
        0x10000.. => 40,
        0x21..=0x2F => 6,
        0x20..=0x7E | 0xA1..=0xAC | 0xAE..=0x17E | 0x386..=0x3CE | 0x400..=0x45F | 0x5D0..=0x5EA | 0x621..=0x655 => 1,
        0x2010..=0x2026 | 0x20AC | 0x3000..=0x3015 | 0x3041..=0x30FC | 0xFF01..=0xFF5E => 1,
        0x4E00..=0x9FFF | 0xAC00..=0xD7A3 if char::from_u32(code).is_some_and(is_everyday) => 1,
        _ => 30,
    }
}

/// Valid, and in UTF-7 without a shift that nothing follows.
pub fn is_sound(charset: &Charset, string: &[u8]) -> bool {
    let is_unshifted = |pair: &[u8]| pair[0] == b'+' && !pair[1].is_ascii_alphanumeric() && !b"+/-".contains(&pair[1]);
    charset.is_valid(string) && !(charset.name == "UTF-7" && string.windows(2).any(is_unshifted))
}

/// Earlier candidates are preferred. A strict guess allows no error.
pub fn guess(strings: &[Str], candidates: &[&'static Charset], is_strict: bool) -> Option<&'static Charset> {
    let mut candidates: Vec<_> = candidates
        .iter()
        .copied()
        .filter(|it| !matches!(it.scheme, Scheme::Notation) && !it.name.ends_with("bit"))
        .collect();
    // These have no room for doubt: ordinary text often passes for them with a few errors.
    candidates.retain(|it| !it.has_state() || strings.iter().all(|string| is_sound(it, string)));
    if is_strict {
        candidates.retain(|&it| strings.iter().all(|string| Encoding(it).is_ready(string) || it.is_valid(string)));
    }
    let &first = candidates.first()?;
    if candidates.len() == 1
        || strings.iter().all(|string| string.is_ascii()) && candidates.iter().all(|it| it.extends_ascii())
    {
        return Some(first);
    }
    let score = |&(rank, charset): &(usize, &Charset)| {
        let mut total = 0;
        for string in strings {
            let mut is_first = true;
            charset.decode(string, &mut |code| {
                let is_order_mark = std::mem::take(&mut is_first) && code == 0xFEFF;
                total += if is_order_mark { 0 } else { oddness(code) };
            });
        }
        (total as f64 * (1.0 + 0.3 * rank as f64 / candidates.len() as f64)) as u64
    };
    candidates.iter().copied().enumerate().min_by_key(score).map(|(_, charset)| charset)
}

/// The only candidate, or else the best guess.
pub fn choose(cx: &mut Cx, strings: &[Str], candidates: &[&'static Charset]) -> Option<&'static Charset> {
    if let [only] = candidates {
        Some(only)
    } else {
        guess(strings, candidates, ini::is_on(cx, "mbstring.strict_detection"))
    }
}

#[builtins]
impl Functions {
    fn mb_detect_encoding(cx: &mut Cx, string: Str, encodings: Option<Texts>, strict: Option<bool>) -> Result<Value> {
        let candidates = match encodings {
            Some(given) => settings::list(cx, &given, 1)?,
            None => settings::detection_order(cx),
        };
        let is_strict = candidates.len() == 1 || strict.unwrap_or_else(|| ini::is_on(cx, "mbstring.strict_detection"));
        Ok(guess(&[string], &candidates, is_strict).map(|it| it.name).or_false())
    }
}
