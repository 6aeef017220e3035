//! One source of text: the document, or an entity.

use crate::encoding::{Charset, Decoder};
use crate::names::{continues_name, first_character, is_space, starts_name};
use crate::{Excerpt, Node, Problem};
use memchr::memmem;

/// How far the search for the end of the next token has come, so that small pieces cost no more than large ones.
#[derive(Clone, Copy, Default)]
struct Search {
    offset: usize,
    /// What ends the literal, comment or instruction that it is in.
    awaited: &'static [u8],
    is_in_subset: bool,
}

#[derive(Default)]
pub(crate) struct Input {
    text: Vec<u8>,
    at: usize,
    /// The bytes that are no longer in `text`.
    dropped: usize,
    is_complete: bool,
    decoder: Option<Decoder>,
    search: Search,
    /// An offset, with the lines before it and the columns before it on its line.
    counted: (usize, u32, u32),
    /// Where the last token began.
    pub token: usize,
    pub url: Option<String>,
    pub entity: Option<Node>,
    /// The open elements and the expanded bytes that there were when the entity began.
    pub began: (usize, usize),
}

/// The longest part of a line that is shown with a problem.
const EXCERPT: usize = 80;

impl Input {
    pub fn new(url: Option<String>) -> Self {
        Self { url, ..Self::default() }
    }

    pub fn feed(&mut self, bytes: &[u8], is_last: bool) {
        if self.at > self.text.len() / 2 + EXCERPT {
            self.position();
            let dropped = self.text.drain(..self.at - EXCERPT).len();
            (self.at, self.counted.0, self.dropped) = (EXCERPT, EXCERPT, self.dropped + dropped);
        }
        match &mut self.decoder {
            Some(decoder) => decoder.decode(bytes, &mut self.text),
            None => self.text.extend_from_slice(bytes),
        }
        self.is_complete = is_last;
    }

    /// Decodes what has not been read, unless an encoding has been chosen already.
    pub fn switch_to(&mut self, charset: Charset) {
        if self.decoder.is_none() {
            let rest = self.text.split_off(self.at);
            self.decoder.insert(charset.decoder()).decode(&rest, &mut self.text);
        }
    }

    pub fn detect_charset(&mut self) {
        if let Some((charset, mark)) = Charset::detect(self.rest()) {
            self.skip(mark);
            self.counted.0 = self.at;
            self.switch_to(charset);
        }
    }

    #[inline]
    pub fn rest(&self) -> &[u8] {
        &self.text[self.at..]
    }

    #[inline]
    pub fn peek(&self) -> Option<u8> {
        self.text.get(self.at).copied()
    }

    #[inline]
    pub fn sees(&self, text: &str) -> bool {
        self.rest().starts_with(text.as_bytes())
    }

    #[inline]
    pub fn skip(&mut self, length: usize) {
        self.at = (self.at + length).min(self.text.len());
    }

    #[inline]
    pub fn eat(&mut self, text: &str) -> bool {
        self.sees(text).then(|| self.at += text.len()).is_some()
    }

    #[inline]
    pub fn take_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &[u8] {
        let start = self.at;
        self.at += self.rest().iter().position(|&byte| !is_wanted(byte)).unwrap_or(self.rest().len());
        &self.text[start..self.at]
    }

    pub fn spaces(&mut self) -> bool {
        !self.take_while(is_space).is_empty()
    }

    pub fn quote(&mut self) -> Option<u8> {
        self.peek().filter(|byte| b"\"'".contains(byte)).inspect(|_| self.at += 1)
    }

    pub fn name_length(&self, checks_start: bool) -> usize {
        let (rest, mut length) = (self.rest(), 0);
        while let Some(character) = first_character(&rest[length..]) {
            if !(if length == 0 && checks_start { starts_name(character) } else { continues_name(character) }) {
                break;
            }
            length += character.len_utf8();
        }
        length
    }

    pub fn is_complete(&self) -> bool {
        self.is_complete
    }

    pub fn last_token(&self) -> &[u8] {
        self.text.get(self.token.saturating_sub(self.dropped)..self.at).unwrap_or_default()
    }

    pub fn consumed(&self) -> usize {
        self.dropped + self.at
    }

    /// Whether the next token can be read without more input.
    pub fn has_token(&mut self, is_start: bool) -> bool {
        if self.is_complete {
            return true;
        } else if is_start && self.rest().len() >= 4 {
            self.detect_charset();
        }
        let is_undecided = |start: &&str| self.rest().len() < start.len() && start.as_bytes().starts_with(self.rest());
        let is_whole = match self.rest() {
            rest if is_start && rest.len() < 4 => false,
            _ if ["<!--", "<![CDATA[", "<!DOCTYPE"].iter().any(is_undecided) => false,
            _ if self.sees("<!--") => self.finds(b"-->"),
            _ if self.sees("<![CDATA[") => self.finds(b"]]>"),
            [b'<', b'?', ..] => self.finds(b"?>"),
            [b'<', ..] => self.finds_end_of_markup(),
            [b'&', ..] => self.finds(b";"),
            rest => rest.len() >= 300 || rest.contains(&b'<'),
        };
        if is_whole {
            self.search = Search::default();
        }
        is_whole
    }

    fn finds(&mut self, end: &[u8]) -> bool {
        let from = self.search.offset.saturating_sub(end.len()).min(self.rest().len());
        self.search.offset = self.rest().len();
        memmem::find(&self.rest()[from..], end).is_some()
    }

    fn finds_end_of_markup(&mut self) -> bool {
        let (is_doctype, rest, search) = (self.sees("<!DOCTYPE"), &self.text[self.at..], &mut self.search);
        while let Some(ahead @ [byte, ..]) = rest.get(search.offset..) {
            if !search.awaited.is_empty() {
                let Some(end) = memmem::find(ahead, search.awaited) else {
                    search.offset += ahead.len().saturating_sub(search.awaited.len());
                    return false;
                };
                search.offset += end + std::mem::take(&mut search.awaited).len();
                continue;
            }
            match byte {
                b'"' => search.awaited = b"\"",
                b'\'' => search.awaited = b"'",
                b'<' if search.is_in_subset && ahead.len() < 4 => return false,
                b'<' if search.is_in_subset && ahead.starts_with(b"<!--") => search.awaited = b"-->",
                b'<' if search.is_in_subset && ahead.starts_with(b"<?") => search.awaited = b"?>",
                b'[' | b']' => search.is_in_subset = is_doctype && *byte == b'[',
                b'>' if !search.is_in_subset => return true,
                _ => {}
            }
            search.offset += 1;
        }
        false
    }

    pub fn position(&mut self) -> (u32, u32, usize) {
        let (offset, lines, columns) = &mut self.counted;
        let passed = &self.text[(*offset).min(self.at)..self.at];
        let line = memchr::memrchr(b'\n', passed).map_or(passed, |last| {
            (*lines, *columns) = (lines.saturating_add(memchr::memchr_iter(b'\n', passed).count() as u32), 0);
            &passed[last + 1..]
        });
        *columns = columns.saturating_add(line.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32);
        *offset = self.at;
        (lines.saturating_add(1), columns.saturating_add(1), self.consumed())
    }

    pub fn locate(&mut self, problem: Problem) -> Problem {
        let (line, column, _) = self.position();
        let excerpt = Some(Excerpt::around(&self.text, self.at));
        Problem { file: self.url.clone(), line, column, excerpt, ..problem }
    }
}

impl Excerpt {
    pub(crate) fn around(text: &[u8], at: usize) -> Self {
        let is_break = |byte: &&u8| matches!(byte, b'\n' | b'\r');
        let inside = at
            - text[..text.len().min(at + 1)]
                .iter()
                .rev()
                .take_while(|it| at < text.len() && is_break(it))
                .count()
                .min(at);
        let start = inside - text[..inside].iter().rev().take(EXCERPT).take_while(|it| !is_break(it)).count();
        let line: Vec<_> = text[start..].iter().take(EXCERPT).take_while(|it| !is_break(it)).copied().collect();
        Self { offset: (at - start).min(line.len()), line }
    }
}
