//! Running a pattern over text or bytes, from one match to the next.

use super::machine::Variants;
use super::matcher::Matcher;
use creole_python_runtime::types::text::Strand;
use smallvec::SmallVec;
use std::ops::Range;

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

#[derive(Clone, Copy)]
pub struct Progress {
    pub start: usize,
    pub end: usize,
    /// The last match was empty, so the next may not be an empty one in the same place.
    pub must_advance: bool,
}

impl Progress {
    #[inline(never)]
    fn interpret(self, text: &Strand, program: &Program, anchor: Anchor) -> Outcome {
        let (first, last) = (text.offset(self.start), text.offset(self.end));
        let accepts = |end| (anchor != Anchor::Both || end == last) && !(self.must_advance && end == first);
        let (mut matcher, mut start) = (Matcher::new(&program.code, program.groups, text, last), first);
        let end = loop {
            if anchor == Anchor::None {
                start = matcher.candidate(start)?;
            }
            match matcher.run(0, start, &accepts) {
                Some(end) => break end,
                None => start = matcher.after(start).filter(|_| anchor == Anchor::None)?,
            }
        };
        let groups = (0..program.groups).map(|index| matcher.group(index));
        Some((self.spans(text, first, start..end, groups), matcher.last_group()))
    }

    /// The spans of a match and its groups, which are given in bytes. `first` is the offset of `self.start`.
    #[inline]
    pub fn spans(
        self,
        text: &Strand,
        first: usize,
        whole: Range<usize>,
        groups: impl Iterator<Item = Option<Range<usize>>>,
    ) -> Spans {
        let start = self.start + text.count_in(first..whole.start);
        let span = |range: Range<usize>| {
            let from = match range.start < whole.start {
                true => start - text.count_in(range.start..whole.start),
                false => start + text.count_in(whole.start..range.start),
            };
            [from as i64, (from + text.count_in(range)) as i64]
        };
        std::iter::once(Some(whole.clone())).chain(groups).map(|group| group.map_or([-1; 2], span)).collect()
    }

    #[inline(always)]
    pub fn find(self, text: &Strand, program: &Program, anchor: Anchor) -> Outcome {
        if self.start > self.end {
            return None;
        }
        program.run(text, self, anchor).unwrap_or_else(|| self.interpret(text, program, anchor))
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
