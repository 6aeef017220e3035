//! Interpreting a sound pattern, by backtracking. Positions are offsets in bytes.
//!
//! Only assertions and atomic parts recurse, so the native stack is bounded by the pattern's nesting.

use super::characters::{folded, is_at, is_in_set, takes};
use super::program::opcode;
use super::tree::UNBOUNDED;
use creole_python_runtime::types::text::Strand;
use rustpython_sre_engine::SreOpcode::{self, *};
use smallvec::SmallVec;
use std::ops::Range;

const NOWHERE: usize = usize::MAX;

/// One turn of a loop. It never changes, so a choice need only remember which was current.
#[derive(Clone, Copy)]
struct Turn {
    /// The address of the `REPEAT`.
    head: usize,
    /// The turns before this one.
    count: u32,
    /// Where the last optional turn started. One that takes nothing ends the loop.
    start: usize,
    outer: usize,
}

#[derive(Clone, Copy)]
enum Way {
    Go,
    /// The later alternatives of a branch.
    Alternative,
    /// Gives back a character, down to an offset.
    Fewer(usize),
    /// Takes a character by the instruction at an address, at most so many more times.
    More(usize, u32),
    /// Goes through a lazy loop's body once more.
    Again,
}

#[derive(Clone, Copy)]
struct Choice {
    way: Way,
    pc: usize,
    at: usize,
    turn: usize,
    turns: usize,
    changes: usize,
}

pub struct Matcher<'a> {
    code: &'a [u32],
    text: &'a Strand,
    /// The text up to the end of the search.
    bytes: &'a [u8],
    is_wide: bool,
    /// Each group's start and end, and then the number of the group that closed last.
    marks: SmallVec<[usize; 16]>,
    /// The marks that were written, with what they held.
    changes: SmallVec<[(usize, usize); 16]>,
    choices: SmallVec<[Choice; 8]>,
    turns: SmallVec<[Turn; 8]>,
    turn: usize,
}

impl<'a> Matcher<'a> {
    pub fn new(code: &'a [u32], groups: usize, text: &'a Strand, end: usize) -> Self {
        let (marks, (changes, choices, turns)) = (SmallVec::from_elem(NOWHERE, 2 * groups + 1), Default::default());
        Self {
            code,
            text,
            bytes: &text[..end],
            is_wide: text.wide().is_some(),
            marks,
            changes,
            choices,
            turns,
            turn: NOWHERE,
        }
    }

    /// By its number, from 0.
    pub fn group(&self, index: usize) -> Option<Range<usize>> {
        Some(self.marks[2 * index]..self.marks[2 * index + 1]).filter(|it| it.start <= it.end && it.end != NOWHERE)
    }

    pub fn last_group(&self) -> isize {
        self.marks[self.marks.len() - 1] as isize
    }

    /// The character at an offset, and the offset after it.
    #[inline]
    fn next(&self, at: usize) -> Option<(u32, usize)> {
        match *self.bytes.get(at)? {
            0x80.. if self.is_wide => self.text.unit_at(at),
            byte => Some((byte.into(), at + 1)),
        }
    }

    #[inline]
    fn previous(&self, at: usize) -> Option<(u32, usize)> {
        match self.bytes[at.checked_sub(1)?] {
            0x80.. if self.is_wide => self.text.unit_before(at),
            byte => Some((byte.into(), at - 1)),
        }
    }

    /// Takes up to so many characters by one instruction. Gives how many, and the offset after them.
    #[inline]
    fn take(&self, pc: usize, mut at: usize, most: u32) -> (u32, usize) {
        let mut count = 0;
        while count < most
            && let Some((unit, after)) = self.next(at)
            && takes(&self.code[pc..], unit).is_some()
        {
            (count, at) = (count + u32::from(most != UNBOUNDED), after);
        }
        (count, at)
    }

    fn mark(&mut self, index: usize, value: usize) {
        self.changes.push((index, std::mem::replace(&mut self.marks[index], value)));
    }

    fn undo(&mut self, changes: usize) {
        self.changes.drain(changes..).rev().for_each(|(index, old)| self.marks[index] = old);
    }

    fn choose(&mut self, way: Way, pc: usize, at: usize) {
        self.choices.push(Choice {
            way,
            pc,
            at,
            turn: self.turn,
            turns: self.turns.len(),
            changes: self.changes.len(),
        });
    }

    /// Starts the current loop's next turn, and gives the address of its body.
    fn begin_turn(&mut self, turn: Turn, start: usize) -> usize {
        self.turn = self.turns.len();
        self.turns.push(Turn { count: turn.count.saturating_add(1), start, ..turn });
        turn.head + 4
    }

    /// The address to go on at, from the end of a loop's body.
    fn end_turn(&mut self, operation: SreOpcode, pc: usize, at: usize) -> Option<usize> {
        let (current, turn) = (self.turn, *self.turns.get(self.turn)?);
        let (least, most) = (self.code[turn.head + 2], self.code[turn.head + 3]);
        if turn.count < least {
            return Some(self.begin_turn(turn, turn.start));
        }
        let may_go_on = (turn.count < most || most == UNBOUNDED) && at != turn.start;
        if may_go_on && operation == MIN_UNTIL {
            self.choose(Way::Again, pc, at);
        }
        self.turn = turn.outer;
        if may_go_on && operation == MAX_UNTIL {
            self.choose(Way::Go, pc + 1, at);
            return Some(self.begin_turn(self.turns[current], at));
        }
        Some(pc + 1)
    }

    fn repeat_one(&mut self, operation: SreOpcode, pc: usize, at: usize) -> Option<usize> {
        let (after, least, most) = (pc + 1 + self.code[pc + 1] as usize, self.code[pc + 2], self.code[pc + 3]);
        let (_, floor) = Some(self.take(pc + 4, at, least)).filter(|&(count, _)| count == least)?;
        let optional = if most == UNBOUNDED { most } else { most.saturating_sub(least) };
        if operation == MIN_REPEAT_ONE {
            self.choose(Way::More(pc + 4, optional), after, floor);
            return Some(floor);
        }
        let (_, end) = self.take(pc + 4, floor, optional);
        if operation == REPEAT_ONE && end > floor {
            self.choose(Way::Fewer(floor), after, end);
        }
        Some(end)
    }

    fn repeat_possessively(&mut self, pc: usize, mut at: usize) -> Option<usize> {
        let (least, most) = (self.code[pc + 2], self.code[pc + 3]);
        at = (0..least).try_fold(at, |at, _| self.run(pc + 4, at, &|_| true))?;
        for _ in least..most {
            match self.run(pc + 4, at, &|_| true) {
                Some(after) if after != at => at = after,
                _ => break,
            }
        }
        Some(at)
    }

    fn look(&mut self, pc: usize, at: usize) -> bool {
        let back = self.code[pc + 2] as usize;
        let start = match at.checked_sub(back) {
            Some(_) if self.is_wide => (0..back).try_fold(at, |at, _| Some(self.previous(at)?.1)),
            start => start,
        };
        start.and_then(|start| self.run(pc + 3, start, &|_| true)).is_some()
    }

    fn refer(&self, operation: SreOpcode, group: u32, mut at: usize) -> Option<usize> {
        let Range { mut start, end } = self.group(group as usize)?;
        while start < end {
            let (wanted, found);
            ((wanted, start), (found, at)) = (self.next(start)?, self.next(at)?);
            (folded(operation, wanted) == folded(operation, found)).then_some(())?;
        }
        Some(at)
    }

    /// Runs one instruction other than `SUCCESS`, and gives the next address and offset.
    #[inline]
    fn step(&mut self, pc: usize, at: usize) -> Option<(usize, usize)> {
        let (code, operation) = (self.code, opcode(self.code[pc])?);
        let past_block = || pc + 1 + code[pc + 1] as usize;
        Some(match operation {
            INFO | JUMP => (past_block(), at),
            AT => {
                let [before, after] = [self.previous(at), self.next(at)].map(|it| it.map(|(unit, _)| unit));
                is_at(code[pc + 1].try_into().ok()?, before, after, self.bytes.len() - at).then_some((pc + 2, at))?
            }
            MARK => {
                let index = code[pc + 1] as usize;
                self.mark(index, at);
                if index % 2 == 1 {
                    self.mark(self.marks.len() - 1, index / 2 + 1);
                }
                (pc + 2, at)
            }
            BRANCH => (self.alternative(pc + 1, at)?, at),
            REPEAT_ONE | MIN_REPEAT_ONE | POSSESSIVE_REPEAT_ONE => (past_block(), self.repeat_one(operation, pc, at)?),
            REPEAT => {
                self.turns.push(Turn { head: pc, count: 0, start: NOWHERE, outer: self.turn });
                self.turn = self.turns.len() - 1;
                (past_block(), at)
            }
            MAX_UNTIL | MIN_UNTIL => (self.end_turn(operation, pc, at)?, at),
            POSSESSIVE_REPEAT => (past_block() + 1, self.repeat_possessively(pc, at)?),
            ATOMIC_GROUP => (past_block(), self.run(pc + 2, at, &|_| true)?),
            ASSERT | ASSERT_NOT => (self.look(pc, at) == (operation == ASSERT)).then(|| (past_block(), at))?,
            GROUPREF | GROUPREF_IGNORE | GROUPREF_LOC_IGNORE | GROUPREF_UNI_IGNORE => {
                (pc + 2, self.refer(operation, code[pc + 1], at)?)
            }
            GROUPREF_EXISTS if self.group(code[pc + 1] as usize).is_some() => (pc + 3, at),
            GROUPREF_EXISTS => (pc + 1 + code[pc + 2] as usize, at),
            _ => {
                let (unit, after) = self.next(at)?;
                (pc + takes(&code[pc..], unit)?, after)
            }
        })
    }

    /// Whether the code at an address starts with a literal that is not at the offset.
    #[inline]
    fn is_hopeless(&self, pc: usize, at: usize) -> bool {
        self.code[pc] == LITERAL as u32 && self.next(at).is_none_or(|(unit, _)| unit != self.code[pc + 1])
    }

    /// The address of the first alternative from here on that may match.
    fn alternative(&mut self, mut pc: usize, at: usize) -> Option<usize> {
        while self.code[pc] != 0 {
            let later = pc + self.code[pc] as usize;
            if !self.is_hopeless(pc + 1, at) {
                if self.code[later] != 0 {
                    self.choose(Way::Alternative, later, at);
                }
                return Some(pc + 1);
            }
            pc = later;
        }
        None
    }

    /// Takes up a choice, unless it has nothing left.
    fn resume(&mut self, Choice { way, pc, mut at, turn, turns, changes }: Choice) -> Option<(usize, usize)> {
        self.undo(changes);
        self.turns.truncate(turns);
        self.turn = turn;
        match way {
            Way::Go => {}
            Way::Alternative => return Some((self.alternative(pc, at)?, at)),
            Way::Again => return Some((self.begin_turn(self.turns[turn], at), at)),
            Way::Fewer(floor) => {
                at = self.previous(at)?.1;
                while at > floor && self.is_hopeless(pc, at) {
                    at = self.previous(at)?.1;
                }
                if at > floor {
                    self.choose(way, pc, at);
                }
            }
            Way::More(item, left) => {
                (_, at) = Some(self.take(item, at, left.min(1))).filter(|&(count, _)| count == 1)?;
                self.choose(Way::More(item, left - u32::from(left != UNBOUNDED)), pc, at);
            }
        }
        Some((pc, at))
    }

    /// Runs to a `SUCCESS` at an offset that is accepted, and gives that. It leaves no choices; failing, no marks.
    pub fn run(&mut self, pc: usize, at: usize, accepts: &dyn Fn(usize) -> bool) -> Option<usize> {
        let (choices, changes, turns, turn) = (self.choices.len(), self.changes.len(), self.turns.len(), self.turn);
        let mut next = Some((pc, at));
        let end = loop {
            next = match next {
                Some((pc, at)) if self.code[pc] != SUCCESS as u32 => self.step(pc, at),
                Some((_, at)) if accepts(at) => break Some(at),
                _ if self.choices.len() > choices => self.choices.pop().and_then(|choice| self.resume(choice)),
                _ => break None,
            };
        };
        self.choices.truncate(choices);
        self.turns.truncate(turns);
        self.turn = turn;
        if end.is_none() {
            self.undo(changes);
        }
        end
    }

    /// The first offset from here on at which a match may start, by what the pattern's `INFO` says.
    pub fn candidate(&self, mut at: usize) -> Option<usize> {
        let [operation, length, flags, shortest, _, ref details @ ..] = *self.code else { return Some(at) };
        if operation != INFO as u32 {
            return Some(at);
        }
        let anchors = [[AT as u32, 0], [AT as u32, 2]];
        if at > 0 && anchors.iter().any(|anchor| self.code[1 + length as usize..].starts_with(anchor)) {
            return None;
        }
        match (flags & 5, details) {
            (1 | 5, &[_, _, first @ ..0x80, ..]) => at += memchr::memchr(first as u8, &self.bytes[at..])?,
            (4, set) => {
                while let Some((_, after)) = Some(self.next(at)?).filter(|&(unit, _)| !is_in_set(set, unit)) {
                    at = after;
                }
            }
            _ => {}
        }
        (self.bytes.len() - at >= shortest as usize).then_some(at)
    }

    pub fn after(&self, at: usize) -> Option<usize> {
        Some(self.next(at)?.1)
    }
}
