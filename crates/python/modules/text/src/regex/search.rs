//! Running the engine over text or bytes, from one match to the next.

use creole_heap::Str;
use creole_python_runtime::types::text::Strand;
use rustpython_sre_engine::{Request, State, StrDrive, StringCursor};
use rustpython_wtf8::Wtf8;

/// The start and the end of the whole match and of each group, in characters; -1 for a group that took no part.
pub type Spans = Vec<[i64; 2]>;

#[derive(Clone, Copy, PartialEq)]
pub enum Anchor {
    None,
    Start,
    Both,
}

/// Text that is not ASCII. The engine would count its characters for every match; the string has an index.
#[derive(Clone, Copy)]
struct Wide<'a>(&'a Str);

/// The engine walks a pointer through the whole text, so a cursor may be made from any character of it.
impl StrDrive for Wide<'_> {
    fn count(&self) -> usize {
        self.0.char_count()
    }

    fn create_cursor(&self, position: usize) -> StringCursor {
        let offset = self.0.char_offset(position);
        let mut cursor = (&self.0[offset..]).create_cursor(0);
        cursor.position = position;
        cursor
    }

    fn adjust_cursor(&self, cursor: &mut StringCursor, position: usize) {
        *cursor = self.create_cursor(position);
    }

    fn advance(cursor: &mut StringCursor) -> u32 {
        <&Wtf8>::advance(cursor)
    }

    fn peek(cursor: &StringCursor) -> u32 {
        <&Wtf8>::peek(cursor)
    }

    fn skip(cursor: &mut StringCursor, count: usize) {
        <&Wtf8>::skip(cursor, count)
    }

    fn back_advance(cursor: &mut StringCursor) -> u32 {
        <&Wtf8>::back_advance(cursor)
    }

    fn back_peek(cursor: &StringCursor) -> u32 {
        <&Wtf8>::back_peek(cursor)
    }

    fn back_skip(cursor: &mut StringCursor, count: usize) {
        <&Wtf8>::back_skip(cursor, count)
    }
}

#[derive(Clone, Copy)]
pub struct Progress {
    pub start: usize,
    pub end: usize,
    /// The last match was empty, so the next may not be an empty one in the same place.
    pub must_advance: bool,
}

impl Progress {
    fn run(&mut self, text: impl StrDrive, code: &[u32], groups: usize, anchor: Anchor) -> Option<(Spans, isize)> {
        let (mut state, request) =
            (State::default(), Request::new(text, self.start, self.end, code, anchor == Anchor::Both));
        let request = Request { must_advance: self.must_advance, ..request };
        if self.start > self.end
            || !if anchor == Anchor::None { state.search(request) } else { state.py_match(&request) }
        {
            self.start = usize::MAX;
            return None;
        }
        (self.start, self.must_advance) = (state.cursor.position, state.cursor.position == state.start);
        let group = |index| match state.marks.get(index) {
            (start, end) if start.is_some() && end.is_some() && start.unpack() <= end.unpack() => {
                [start.unpack() as i64, end.unpack() as i64]
            }
            _ => [-1; 2],
        };
        Some((
            std::iter::once([state.start as i64, self.start as i64]).chain((0..groups).map(group)).collect(),
            state.marks.last_index(),
        ))
    }

    /// The next match, and the number of the last group that it closed.
    pub fn next(&mut self, text: &Strand, code: &[u32], groups: usize, anchor: Anchor) -> Option<(Spans, isize)> {
        match text.wide() {
            Some(wide) => self.run(Wide(wide), code, groups, anchor),
            None => self.run(&text[..], code, groups, anchor),
        }
    }
}
