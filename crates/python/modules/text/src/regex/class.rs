//! The characters that one instruction takes, as a PCRE2 class.

use super::program::opcode;
use creole_pcre2::{Regex, Searcher, Subject, UTF};
use rustpython_sre_engine::SreCatCode;
use rustpython_sre_engine::SreOpcode::*;
use rustpython_unicode::classify;
use std::sync::LazyLock;

/// The first and the last of some consecutive characters.
type Run = [u32; 2];
pub type ByteSet = [bool; 256];

const LAST_CHARACTER: u32 = char::MAX as u32;
/// Later planes hold no letters, numbers or spaces.
const LAST_CLASSIFIED: char = '\u{3FFFF}';
const ASCII_WORD: &[Run] = &[[0x30, 0x39], [0x41, 0x5A], [0x5F, 0x5F], [0x61, 0x7A]];

static DIGITS: LazyLock<Vec<Run>> = LazyLock::new(|| runs_where(classify::is_decimal));
static SPACES: LazyLock<Vec<Run>> = LazyLock::new(|| runs_where(classify::is_space));

/// The inside of a class for `\w`. It lists the letters and numbers that are newer than PCRE2's tables.
pub static WORD: LazyLock<Option<String>> = LazyLock::new(|| {
    let (members, others): (String, String) = ('\0'..=LAST_CLASSIFIED).partition(|&it| classify::is_alnum(it));
    let mut searcher = Searcher::default();
    let mut found_in = |text: &str, pattern: &[u8]| {
        let (regex, mut found, mut start) = (Regex::new(pattern, UTF, true).ok()?, String::new(), 0);
        while let Some(next) = searcher.find(&regex, Subject::Text(text), start, false).ok()? {
            let range = next.group(0)?;
            start = range.end;
            found += &text[range];
        }
        Some(found)
    };
    let newer = listed(&runs(found_in(&members, br"[^\p{L}\p{N}]+")?.chars().map(u32::from)));
    found_in(&others, br"[\p{L}\p{N}]")?.is_empty().then(|| format!(r"\p{{L}}\p{{N}}_{newer}"))
});

fn merged(sorted: impl IntoIterator<Item = Run>) -> Vec<Run> {
    let mut runs = Vec::<Run>::new();
    for [first, last] in sorted {
        match runs.last_mut() {
            Some([_, end]) if first <= *end + 1 => *end = last.max(*end),
            _ => runs.push([first, last]),
        }
    }
    runs
}

fn runs(sorted: impl Iterator<Item = u32>) -> Vec<Run> {
    merged(sorted.map(|code| [code; 2]))
}

fn runs_where(is_member: fn(char) -> bool) -> Vec<Run> {
    runs(('\0'..=LAST_CLASSIFIED).filter(|&it| is_member(it)).map(u32::from))
}

fn complement(runs: &[Run], top: u32) -> Vec<Run> {
    let starts = std::iter::once(0).chain(runs.iter().map(|run| run[1] + 1));
    let ends = runs.iter().map(|run| run[0]).chain([top + 1]);
    starts.zip(ends).filter(|(start, end)| start < end).map(|(start, end)| [start, end - 1]).collect()
}

/// The inside of a class. PCRE2 refuses to name a surrogate, and no subject that it sees has one.
fn listed(runs: &[Run]) -> String {
    let is_surrogate = |code| char::from_u32(code).is_none();
    let one = |&[first, last]: &Run| {
        let first = if is_surrogate(first) { 0xE000 } else { first };
        let last = if is_surrogate(last) { 0xD7FF } else { last };
        match first.cmp(&last) {
            std::cmp::Ordering::Less => format!(r"\x{{{first:x}}}-\x{{{last:x}}}"),
            std::cmp::Ordering::Equal => format!(r"\x{{{first:x}}}"),
            std::cmp::Ordering::Greater => String::new(),
        }
    };
    runs.iter().map(one).collect()
}

fn class(runs: &[Run], top: u32) -> String {
    let (inside, outside) = (listed(runs), listed(&complement(runs, top)));
    match runs {
        _ if outside.is_empty() => ".".into(),
        _ if inside.is_empty() => format!("[^{outside}]"),
        [[first, last]] if first == last => inside,
        [.., [_, last]] if *last == top => format!("[^{outside}]"),
        _ => format!("[{inside}]"),
    }
}

/// Where only ASCII can occur, the other bytes get the simplest answer.
pub fn bytes_of(instruction: &[u32], is_ascii: bool) -> ByteSet {
    let takes = |byte: u8| super::characters::takes(instruction, byte.into()).is_some();
    let beyond_ascii = takes(0x7F);
    std::array::from_fn(|byte| if is_ascii && byte > 0x7F { beyond_ascii } else { takes(byte as u8) })
}

pub fn for_bytes(set: &ByteSet) -> String {
    class(&runs((0..256).filter(|&byte| set[byte as usize])), 255)
}

/// A class for UTF-8, unless the instruction ignores case.
pub fn for_text(instruction: &[u32]) -> Option<String> {
    let mut set = TextSet::default();
    match (opcode(*instruction.first()?)?, &instruction[1..]) {
        (ANY_ALL, _) => set.is_negated = true,
        (ANY, _) => (set.is_negated, set.runs) = (true, vec![[b'\n'.into(); 2]]),
        (LITERAL, &[code]) => set.runs.push([code; 2]),
        (NOT_LITERAL, &[code]) => (set.is_negated, set.runs) = (true, vec![[code; 2]]),
        (IN, [_, first, members @ .., _]) if *first == NEGATE as u32 => {
            set.is_negated = true;
            set.add_members(members)?;
        }
        (IN, [_, members @ .., _]) => set.add_members(members)?,
        _ => return None,
    }
    set.class()
}

#[derive(Default)]
struct TextSet {
    runs: Vec<Run>,
    has_word: bool,
    has_non_word: bool,
    is_negated: bool,
}

impl TextSet {
    fn add_members(&mut self, mut code: &[u32]) -> Option<()> {
        let has_bit = |words: &[u32], bit: u32| words[bit as usize / 32] >> (bit % 32) & 1 != 0;
        while let [first, rest @ ..] = code {
            let length = match opcode(*first)? {
                LITERAL | CATEGORY => 1,
                RANGE => 2,
                CHARSET => 8,
                BIGCHARSET => 65 + 8 * *rest.first()? as usize,
                _ => return None,
            };
            let operands;
            (operands, code) = rest.split_at_checked(length)?;
            match opcode(*first)? {
                CATEGORY => self.add_category(operands[0].try_into().ok()?)?,
                CHARSET => self.runs.extend(runs((0..256).filter(|&code| has_bit(operands, code)))),
                BIGCHARSET => {
                    let blocks: Vec<_> = operands[1..65].iter().flat_map(|word| word.to_ne_bytes()).collect();
                    let bit = |code: u32| u32::from(blocks[code as usize / 256]) * 256 + code % 256;
                    self.runs.extend(runs((0..0x10000).filter(|&code| has_bit(&operands[65..], bit(code)))));
                }
                _ => self.runs.push([operands[0], operands[length - 1]]),
            }
        }
        Some(())
    }

    fn add_category(&mut self, category: SreCatCode) -> Option<()> {
        use SreCatCode as Category;
        let runs: &[Run] = match category {
            Category::DIGIT | Category::NOT_DIGIT => &[[0x30, 0x39]],
            Category::SPACE | Category::NOT_SPACE => &[[9, 13], [32, 32]],
            Category::WORD | Category::NOT_WORD => ASCII_WORD,
            Category::UNI_DIGIT | Category::UNI_NOT_DIGIT => &DIGITS,
            Category::UNI_SPACE | Category::UNI_NOT_SPACE => &SPACES,
            Category::UNI_WORD | Category::UNI_NOT_WORD => {
                *if matches!(category, Category::UNI_WORD) { &mut self.has_word } else { &mut self.has_non_word } =
                    true;
                return Some(());
            }
            _ => return None,
        };
        // Each category's opposite has the odd number after it.
        self.runs.extend(if category as u32 & 1 == 0 { runs.to_vec() } else { complement(runs, LAST_CHARACTER) });
        Some(())
    }

    fn class(mut self) -> Option<String> {
        if self.has_word && self.has_non_word {
            (self.runs, self.has_word, self.has_non_word) = (vec![[0, LAST_CHARACTER]], false, false);
        }
        self.runs.sort_unstable();
        let clipped = self.runs.iter().map(|&[first, last]| [first, last.min(LAST_CHARACTER)]);
        let runs = merged(clipped.filter(|[first, last]| first <= last));
        if !self.has_word && !self.has_non_word {
            return Some(class(
                &if self.is_negated { complement(&runs, LAST_CHARACTER) } else { runs },
                LAST_CHARACTER,
            ));
        }
        let (word, others) = (WORD.as_ref()?, listed(&runs));
        Some(match (self.has_word, self.is_negated) {
            (true, false) => format!("[{word}{others}]"),
            (true, true) => format!("[^{word}{others}]"),
            (false, false) if others.is_empty() => format!("[^{word}]"),
            (false, true) if others.is_empty() => format!("[{word}]"),
            (false, false) => format!("(?>[^{word}]|[{others}])"),
            (false, true) => format!("(?:(?![{others}])[{word}])"),
        })
    }
}
