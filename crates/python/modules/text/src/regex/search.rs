//! Running a pattern over text or bytes, from one match to the next.

use super::machine::Variants;
use creole_heap::Str;
use creole_python_runtime::types::text::Strand;
use rustpython_sre_engine::{Request, State, StrDrive, StringCursor};
use rustpython_wtf8::Wtf8;
use smallvec::SmallVec;

/// The start and the end of the whole match and of each group, in characters; -1 for a group that took no part.
pub type Spans = SmallVec<[[i64; 2]; 4]>;

/// A match's spans, and the number of the last group that it closed, or -1.
pub type Outcome = Option<(Spans, isize)>;

pub struct Program {
    pub code: Vec<u32>,
    pub groups: usize,
    pub variants: Variants,
}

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
    #[inline(never)]
    fn interpret(self, text: impl StrDrive, program: &Program, anchor: Anchor) -> Outcome {
        let mut state = State::default();
        let request = Request::new(text, self.start, self.end, &program.code, anchor == Anchor::Both);
        let request = Request { must_advance: self.must_advance, ..request };
        if !if anchor == Anchor::None { state.search(request) } else { state.py_match(&request) } {
            return None;
        }
        let group = |index| match state.marks.get(index) {
            (start, end) if start.is_some() && end.is_some() && start.unpack() <= end.unpack() => {
                [start.unpack() as i64, end.unpack() as i64]
            }
            _ => [-1; 2],
        };
        let whole = [state.start as i64, state.cursor.position as i64];
        Some((std::iter::once(whole).chain((0..program.groups).map(group)).collect(), state.marks.last_index()))
    }

    #[inline(always)]
    pub fn find(self, text: &Strand, program: &Program, anchor: Anchor) -> Outcome {
        if self.start > self.end {
            return None;
        }
        program.run(text, self, anchor).unwrap_or_else(|| match text.wide() {
            Some(wide) => self.interpret(Wide(wide), program, anchor),
            None => self.interpret(&text[..], program, anchor),
        })
    }

    /// Finds a match, and moves past it.
    pub fn next(&mut self, text: &Strand, program: &Program, anchor: Anchor) -> Outcome {
        let outcome = self.find(text, program, anchor);
        (self.start, self.must_advance) = match &outcome {
            Some((spans, _)) => (spans[0][1] as usize, spans[0][0] == spans[0][1]),
            None => (usize::MAX, false),
        };
        outcome
    }
}
