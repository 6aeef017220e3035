//! The order in which instructions are built: by address, with each loop built until its first state holds again.
//!
//! A pass walks one function, or one turn of one loop. Edges that it cannot take go to the pass around it.

use super::Builder;
use super::state::{Edge, Hold};
use crate::exit::Reason;
use crate::ir::{Binary, Ref, Width};
use creole_bytecode::{Instruction, Role};
use creole_heap::{Signal, layout};
use creole_vm::Code;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::ops::Range;
use std::rc::Rc;

/// A first turn that needs more words than this is not peeled.
const MAX_PEELED_WORDS: u32 = 2000;

/// Where each loop ends, by where it starts. Loops that overlap are nested.
pub type Loops = BTreeMap<usize, usize>;

fn find_loops(code: &Code) -> Loops {
    let jumps =
        Instruction::all(&code.proto.code).filter_map(|it| Some((it.target().filter(|&to| to <= it.pc)?, it.next())));
    let mut nested = Loops::new();
    for (start, end) in jumps.collect::<Loops>().into_iter().rev() {
        let end = nested.range(start..end).map(|(_, &end)| end).fold(end, usize::max);
        nested.insert(start, end);
    }
    nested
}

#[derive(Default)]
pub(super) struct Passed {
    /// The edges to the start of the pass's own loop.
    repeating: Vec<Edge>,
    pub leaving: Vec<Edge>,
}

/// How much had been built.
struct Mark {
    blocks: usize,
    words: u32,
    exits: usize,
}

impl Builder<'_> {
    pub(super) fn loops_of(&mut self, code: &'static Code) -> Rc<Loops> {
        self.loops.entry(code).or_insert_with(|| Rc::new(find_loops(code))).clone()
    }

    /// Ends this case of the instruction.
    pub(super) fn go_to(&mut self, pc: usize) {
        let after = std::mem::replace(&mut self.state.scope_mut().pc, pc);
        self.state.renumber_unborn();
        if self.state.has_freed || self.state.has_called {
            let signals = self.signals(Width::Half);
            let mut is_due = self.ir.binary(Binary::And, signals, i64::from(Signal::URGENT));
            if self.state.has_called {
                let is_invalid = self.ir.load(Width::Byte, Ref::to(self.compiled.is_invalid.as_ptr()), 0);
                is_due = self.ir.binary(Binary::Or, is_due, is_invalid);
            }
            (self.state.has_freed, self.state.has_called) = (false, false);
            self.leave_if(is_due, true, Reason::Serve { after });
        }
        if std::mem::take(&mut self.ir.calls_out) && self.cx.on_glance.is_some() {
            let signals = self.signals(Width::Shared);
            let is_due = self.ir.binary(Binary::And, signals, i64::from(creole_heap::Interrupter::GLANCE) << 32);
            self.leave_if(is_due, true, Reason::Serve { after });
        }
        let edge = Edge { is_backward: pc <= after, ..self.suspend() };
        self.cases.finished.push(edge);
    }

    pub(super) fn go_on(&mut self) -> super::Attempt {
        self.go_to(self.it().next());
        Ok(())
    }

    fn signals(&mut self, width: Width) -> Ref {
        self.ir.load(width, Ref::Address(layout::signals_address()), 0)
    }

    pub(super) fn poll(&mut self) {
        let signals = self.signals(Width::Shared);
        self.leave_if(signals, true, Reason::Poll);
    }

    /// Builds what the edges lead to, within the innermost scope of the first and within a loop if one is given.
    pub(super) fn pass(&mut self, edges: Vec<Edge>, within: Option<(usize, &Range<usize>)>) -> Passed {
        let mut passed = Passed::default();
        let Some(depth) = within.map(|(depth, _)| depth).or(edges.first().map(|edge| edge.state.scopes.len())) else {
            return passed;
        };
        let (mut pending, mut edges) = (BTreeMap::<_, Vec<Edge>>::new(), edges);
        loop {
            for edge in edges {
                let scope = *edge.state.scope();
                match within.map(|(_, range)| range) {
                    _ if edge.state.scopes.len() < depth => passed.leaving.push(edge),
                    Some(range) if scope.pc == range.start => passed.repeating.push(edge),
                    Some(range) if !range.contains(&scope.pc) => passed.leaving.push(edge),
                    _ => {
                        // A jump back waits until every other one to that loop has been found.
                        let end = self.loops_of(scope.code.0).get(&scope.pc).copied().filter(|_| edge.is_backward);
                        pending
                            .entry((end.unwrap_or(scope.pc), end.is_none(), Reverse(scope.pc)))
                            .or_default()
                            .push(edge);
                    }
                }
            }
            let Some((_, arrived)) = pending.pop_first() else { return passed };
            let edge = self.merge(arrived);
            let Some(&end) = self.loops_of(edge.state.scope().code.0).get(&edge.state.scope().pc) else {
                edges = self.instruction(edge);
                continue;
            };
            edges = self.repeat(edge.state.scope().pc..end, edge);
        }
    }

    fn turn(&mut self, edge: Edge, range: &Range<usize>) -> Passed {
        let depth = edge.state.scopes.len();
        let edges = self.instruction(edge);
        self.pass(edges, Some((depth, range)))
    }

    fn mark(&self) -> Mark {
        Mark { blocks: self.ir.blocks.len(), words: self.ir.words, exits: self.exits.len() }
    }

    fn forget_since(&mut self, mark: &Mark) {
        self.ir.blocks.truncate(mark.blocks);
        self.ir.words = mark.words;
        self.ir.exits.truncate(mark.exits);
        self.exits.truncate(mark.exits);
    }

    /// Builds the first turn of an innermost loop apart, so that the others need not repeat its guards and loads.
    fn peel(&mut self, range: &Range<usize>, entry: &Edge) -> Option<Passed> {
        let is_innermost = self.loops_of(entry.state.scope().code.0).range(range.clone()).count() == 1;
        if !is_innermost || self.is_frugal() {
            return None;
        }
        let (mark, block) = (self.mark(), self.ir.block(self.ir.blocks[entry.block].is_cold));
        let passed = self.turn(Edge { block, ..entry.clone() }, range);
        if self.ir.words - mark.words > MAX_PEELED_WORDS {
            self.forget_since(&mark);
            return None;
        }
        self.ir.blocks[entry.block].end = crate::ir::End::Jump(block, Vec::new());
        Some(passed)
    }

    /// Builds a loop, and gives the edges that leave it.
    fn repeat(&mut self, range: Range<usize>, mut entry: Edge) -> Vec<Edge> {
        let mut leaving = Vec::new();
        if let Some(passed) = self.peel(&range, &entry) {
            if passed.repeating.is_empty() {
                return passed.leaving;
            }
            (entry, leaving) = (self.merge(passed.repeating), passed.leaving);
        }
        self.ir.has_loops = true;
        let mut template = Self::first_guess(&entry, &range);
        let mut keeps_unborn = true;
        loop {
            if !template.unborn.is_empty() && (self.is_frugal() || !keeps_unborn) {
                entry = self.with_all_born(entry);
                template = Self::first_guess(&entry, &range);
            }
            if self.is_frugal() {
                template.assume_nothing();
            }
            let (mark, start) = (self.mark(), self.open(&template, false));
            let block = start.block;
            self.resume(start);
            self.poll();
            let edge = self.suspend();
            let mut passed = self.turn(edge, &range);
            if template.unborn.is_empty() {
                passed.repeating = passed.repeating.into_iter().map(|edge| self.with_all_born(edge)).collect();
            } else if !passed.repeating.iter().all(|edge| edge.state.has_unborn_like(&template)) {
                keeps_unborn = false;
                self.forget_since(&mark);
                continue;
            }
            let widened = passed.repeating.iter().fold(template.clone(), |state, edge| state.joined(&edge.state));
            if widened == template {
                std::iter::once(entry).chain(passed.repeating).for_each(|edge| self.close(edge, &template, block));
                leaving.extend(passed.leaving);
                return leaving;
            }
            template = widened;
            self.forget_since(&mark);
        }
    }

    /// Spares the loop a first round, whose only finding would be that the registers it writes change.
    fn first_guess(entry: &Edge, range: &Range<usize>) -> super::State {
        let mut template = entry.state.clone();
        let scope = *template.scope();
        let code = &scope.code.0.proto.code;
        let next = |it: &Instruction| Instruction::at(code, it.next()).filter(|next| next.pc < range.end);
        for (role, word) in std::iter::successors(Instruction::at(code, range.start), next).flat_map(|it| it.operands())
        {
            let Some(slot) = template.slots.get_mut(scope.first + word.register()) else { continue };
            if role == Role::Out
                && slot.hold == Hold::Owned
                && slot.val.tags.single().is_some()
                && slot.val.bits.unborn().is_none()
            {
                slot.vary();
            }
        }
        template
    }
}
