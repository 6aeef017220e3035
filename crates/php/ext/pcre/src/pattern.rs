//! Compiling patterns, and going through their matches.

use creole_heap::{HashMap, Str};
use creole_pcre2::{self as pcre2, Failure, Found, Regex, Searcher, Subject};
use creole_php_support::text::is_space;
use creole_php_support::{ini, warning};
use creole_vm::{Cx, Result};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

const MOST_CACHED: usize = 4096;

pub struct Pattern {
    pub regex: Regex,
    /// By group, or empty if no group has one.
    pub names: Vec<Option<Str>>,
}

/// What outlasts an environment.
#[derive(Default)]
pub struct Engine {
    patterns: RefCell<HashMap<Str, Rc<Pattern>>>,
    searcher: RefCell<Searcher>,
    /// The version of the settings that the searcher's limits came from.
    settings: Cell<u64>,
}

#[derive(Default)]
pub struct LastFailure(pub Option<Failure>);

fn split(source: &[u8]) -> std::result::Result<(&[u8], &[u8]), String> {
    let (&opening, rest) = source[source.iter().take_while(|&&byte| is_space(byte)).count()..]
        .split_first()
        .ok_or("Empty regular expression")?;
    if opening.is_ascii_alphanumeric() || opening == b'\\' || opening == 0 {
        return Err("Delimiter must not be alphanumeric, backslash, or NUL byte".into());
    }
    let closing = b"([{<".iter().position(|&bracket| bracket == opening).map_or(opening, |kind| b")]}>"[kind]);
    let (mut depth, mut at) = (1, 0);
    while let Some(&byte) = rest.get(at) {
        depth += if byte == closing { -1 } else { i32::from(byte == opening) };
        if depth == 0 {
            return Ok((&rest[..at], &rest[at + 1..]));
        }
        at += 1 + usize::from(byte == b'\\');
    }
    Err(format!(
        "No ending {}delimiter '{}' found",
        if opening == closing { "" } else { "matching " },
        char::from(closing)
    ))
}

fn compile(source: &[u8], uses_jit: bool) -> std::result::Result<Pattern, String> {
    let ((body, modifiers), mut options, mut prefix) = (split(source)?, 0, "");
    for &modifier in modifiers {
        options |= match modifier {
            b'i' => pcre2::CASELESS,
            b'm' => pcre2::MULTILINE,
            b'n' => pcre2::NO_AUTO_CAPTURE,
            b's' => pcre2::DOT_ALL,
            b'x' => pcre2::EXTENDED,
            b'A' => pcre2::ANCHORED,
            b'D' => pcre2::DOLLAR_END_ONLY,
            b'U' => pcre2::UNGREEDY,
            b'J' => pcre2::DUPLICATE_NAMES,
            b'u' => pcre2::UTF | pcre2::UNICODE_PROPERTIES,
            b'r' => (prefix = "(?r)", 0).1,
            b'S' | b'X' | b' ' | b'\n' | b'\r' => 0,
            0 => return Err("NUL byte is not a valid modifier".into()),
            _ => return Err(format!("Unknown modifier '{}'", char::from(modifier))),
        };
    }
    let regex = Regex::new(&[prefix.as_bytes(), body].concat(), options, uses_jit);
    let regex = regex.map_err(|(why, offset)| {
        format!("Compilation failed: {why} at offset {}", offset.saturating_sub(prefix.len()))
    })?;
    let mut names = Vec::new();
    for (group, name) in regex.names() {
        names.resize(regex.groups, None);
        names[group] = Some(name.into());
    }
    Ok(Pattern { regex, names })
}

/// The compiled form of a pattern with its delimiters and modifiers. Warns if there is none.
pub fn pattern(cx: &mut Cx, source: &Str) -> Result<Option<Rc<Pattern>>> {
    let (engine, version) = (cx.state::<Engine>(), ini::version(cx));
    creole_php_runtime::local::<LastFailure>(cx).0 = None;
    if engine.settings.replace(version) != version {
        let [backtracks, depth] =
            ["pcre.backtrack_limit", "pcre.recursion_limit"].map(|name| ini::number(cx, name) as u32);
        engine.searcher.borrow_mut().set_limits(backtracks, depth);
    }
    if let Some(known) = engine.patterns.borrow().get(source) {
        return Ok(Some(known.clone()));
    }
    match compile(source, ini::number(cx, "pcre.jit") != 0).map(Rc::new) {
        Ok(pattern) => {
            let mut patterns = engine.patterns.borrow_mut();
            if patterns.len() >= MOST_CACHED {
                patterns.clear();
            }
            patterns.insert(source.clone(), pattern.clone());
            Ok(Some(pattern))
        }
        Err(why) => warning(cx, why)
            .map(|()| creole_php_runtime::local::<LastFailure>(cx).0 = Some(Failure::Internal))
            .map(|()| None),
    }
}

pub struct Matches<'a> {
    engine: &'static Engine,
    regex: &'a Regex,
    bytes: &'a [u8],
    subject: Subject<'a>,
    position: usize,
    /// The last match was empty, so the next one may not be empty in the same place.
    pub must_advance: bool,
    failure: Option<Failure>,
}

impl<'a> Matches<'a> {
    #[inline]
    pub fn new(cx: &mut Cx, pattern: &'a Pattern, bytes: &'a Str, position: usize) -> Self {
        let subject =
            pattern.regex.is_utf().then(|| bytes.to_str()).flatten().map_or(Subject::Bytes(bytes), Subject::Text);
        Self { engine: cx.state(), regex: &pattern.regex, bytes, subject, position, must_advance: false, failure: None }
    }

    /// Reads the next match. The reader runs no guest code, which could start another search.
    #[inline]
    pub fn next<T>(&mut self, read: impl FnOnce(&Found<'_>, std::ops::Range<usize>) -> T) -> Option<T> {
        let mut searcher = self.engine.searcher.borrow_mut();
        loop {
            match searcher.find(self.regex, self.subject, self.position, self.must_advance) {
                Ok(Some(found)) => {
                    let whole = found.group(0).filter(|whole| whole.start <= whole.end && whole.start >= self.position);
                    self.failure = whole.is_none().then_some(Failure::Internal);
                    return whole.map(|whole| {
                        (self.position, self.must_advance) = (whole.end, whole.is_empty());
                        read(&found, whole)
                    });
                }
                Ok(None) if self.must_advance && self.position < self.bytes.len() => {
                    let tail = self.bytes[self.position + 1..]
                        .iter()
                        .take_while(|&&byte| self.regex.is_utf() && byte & 0xC0 == 0x80);
                    (self.position, self.must_advance) = (self.position + 1 + tail.count(), false);
                }
                ended => {
                    self.failure = ended.err();
                    return None;
                }
            }
        }
    }

    /// Keeps any failure for `preg_last_error`, and gives the result if there was none.
    #[inline]
    pub fn finish<T>(self, cx: &mut Cx, result: T) -> Option<T> {
        if self.failure.is_some() {
            creole_php_runtime::local::<LastFailure>(cx).0 = self.failure;
        }
        self.failure.is_none().then_some(result)
    }
}
