//! Text, with the protocol's positions: lines that end in LF, CRLF or CR, and columns in UTF-16 units.

use creole_bytecode::Span;
use lsp_types::{Position, Range};

pub struct Text {
    pub source: String,
    line_starts: Vec<u32>,
    /// Where each character outside ASCII ends, in bytes and in UTF-16 units from the start of the text.
    wide_ends: Vec<(u32, u32)>,
}

impl Text {
    pub fn new(source: String) -> Self {
        let bytes = source.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| !bytes[at..].starts_with(b"\r\n"));
        let line_starts = std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect();
        let (mut wide_ends, mut surplus) = (Vec::new(), 0);
        if !source.is_ascii() {
            for (at, character) in source.char_indices().filter(|(_, character)| !character.is_ascii()) {
                let end = at + character.len_utf8();
                surplus += character.len_utf8() - character.len_utf16();
                wide_ends.push((end as u32, (end - surplus) as u32));
            }
        }
        Self { source, line_starts, wide_ends }
    }

    pub fn slice(&self, span: Span) -> &str {
        self.source.get(span.start as usize..(span.end as usize).min(self.source.len())).unwrap_or_default()
    }

    fn line_number(&self, offset: u32) -> usize {
        self.line_starts.partition_point(|&start| start <= offset) - 1
    }

    /// A line without its end. Any line past the last is empty.
    pub fn line(&self, number: usize) -> Span {
        let start_of = |number: usize| self.line_starts.get(number).map_or(self.source.len(), |&at| at as usize);
        let start = start_of(number);
        Span::new(start, start + self.source[start..start_of(number + 1)].trim_end_matches(['\r', '\n']).len())
    }

    pub fn line_at(&self, offset: u32) -> Span {
        self.line(self.line_number(offset))
    }

    /// How the text ends its lines.
    pub fn line_end(&self) -> &str {
        self.line_starts.get(1).map_or("\n", |&end| self.slice(Span { start: self.line(0).end, end }))
    }

    fn units_before(&self, offset: u32) -> u32 {
        let last = self.wide_ends[..self.wide_ends.partition_point(|&(end, _)| end <= offset)].last();
        last.map_or(offset, |&(end, units)| units + (offset - end))
    }

    pub fn position(&self, offset: u32) -> Position {
        let offset = self.source.floor_char_boundary(offset as usize) as u32;
        let number = self.line_number(offset);
        let line = self.line(number);
        Position::new(number as u32, self.units_before(offset.min(line.end)) - self.units_before(line.start))
    }

    pub fn range(&self, span: Span) -> Range {
        Range::new(self.position(span.start), self.position(span.end.max(span.start)))
    }

    /// A position past the end of its line, or of the text, stands for that end.
    pub fn offset(&self, position: Position) -> u32 {
        let line = self.line(position.line as usize);
        let wanted = self.units_before(line.start).saturating_add(position.character);
        let last = self.wide_ends[..self.wide_ends.partition_point(|&(_, units)| units <= wanted)].last();
        let offset = last.map_or(wanted, |&(end, units)| end.saturating_add(wanted - units));
        self.source.floor_char_boundary(offset.min(line.end) as usize) as u32
    }

    pub fn replace(&mut self, range: Range, new: &str) {
        let (start, end) = (self.offset(range.start) as usize, self.offset(range.end) as usize);
        self.source.replace_range(start.min(end)..start.max(end), new);
        *self = Self::new(std::mem::take(&mut self.source));
    }
}

pub fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

pub fn indentation(line: &str) -> &str {
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

pub fn encloses(outer: Span, inner: Span) -> bool {
    outer.start <= inner.start && inner.end <= outer.end
}
