//! Which words are needed where. An instruction whose result nothing needs does not need its operands either.

use crate::ir::{End, Graph, Inst, Ref};

/// The position of a use in a later block.
pub const LATER: u32 = u32::MAX;

#[derive(Clone, Copy, Default)]
struct Use {
    /// The scan that this was last written in.
    scan: u32,
    last: u32,
    is_only: bool,
    is_made_here: bool,
}

pub struct Liveness<'a> {
    graph: &'a Graph,
    /// For each block, the words that it needs from before, and those of its parameters that it needs.
    pub entering: Vec<Vec<u32>>,
    /// For each parameter, its block and its index there.
    parameters: Vec<(u32, u32)>,
    uses: Vec<Use>,
    used: Vec<u32>,
    scan: u32,
}

impl<'a> Liveness<'a> {
    pub fn of(graph: &'a Graph) -> Self {
        let (words, blocks) = (graph.words as usize, graph.blocks.len());
        let mut parameters = vec![(u32::MAX, 0); words];
        for (number, block) in (0..).zip(&graph.blocks) {
            for (index, word) in (0..).zip(block.parameters.iter().filter_map(|it| it.number())) {
                parameters[word as usize] = (number, index);
            }
        }
        let (entering, uses) = (vec![Vec::new(); blocks], vec![Use::default(); words]);
        let mut liveness = Self { graph, entering, parameters, uses, used: Vec::new(), scan: 0 };
        while liveness.sweep() && graph.has_loops {}
        liveness
    }

    /// Says whether any block was found to need more.
    fn sweep(&mut self) -> bool {
        let mut has_grown = false;
        for block in (0..self.entering.len()).rev() {
            self.scan(block);
            self.used.retain(|&word| !self.uses[word as usize].is_made_here);
            if self.used.len() != self.entering[block].len() {
                has_grown = true;
                self.entering[block].clone_from(&self.used);
            }
        }
        has_grown
    }

    /// The index of a word among a block's parameters.
    pub fn parameter(&self, block: usize, word: u32) -> Option<usize> {
        let (owner, index) = self.parameters[word as usize];
        (owner as usize == block).then_some(index as usize)
    }

    #[inline]
    fn note(&mut self, word: Option<u32>, position: u32) {
        let Some(word) = word else { return };
        match &mut self.uses[word as usize] {
            known if known.scan == self.scan => known.is_only = false,
            stale => {
                *stale = Use { scan: self.scan, last: position, is_only: position != LATER, is_made_here: false };
                self.used.push(word);
            }
        }
    }

    fn note_exit(&mut self, exit: usize, position: u32) {
        self.graph.exits[exit].iter().for_each(|word| self.note(word.number(), position));
    }

    fn note_successor(&mut self, block: usize, arguments: &[Ref]) {
        for index in 0..self.entering[block].len() {
            let word = self.entering[block][index];
            self.note(self.parameter(block, word).map_or(Some(word), |index| arguments[index].number()), LATER);
        }
    }

    /// Goes through a block from its end. The other methods then speak of this block.
    pub fn scan(&mut self, block: usize) {
        let block = &self.graph.blocks[block];
        let end = block.insts.len() as u32;
        self.scan += 1;
        self.used.clear();
        match block.end {
            End::Open => {}
            End::Jump(target, ref arguments) => self.note_successor(target, arguments),
            End::Branch(condition, taken, other) => {
                [taken, other].into_iter().for_each(|target| self.note_successor(target, &[]));
                self.note(condition.number(), end);
            }
            End::Exit(exit) => self.note_exit(exit, end),
            End::Return(tag, bits) => [tag, bits].iter().for_each(|word| self.note(word.number(), end)),
        }
        for (position, inst) in (0..end).zip(&block.insts).rev() {
            if !self.is_needed(inst) {
                continue;
            }
            for word in inst.results().iter().filter_map(|result| result.number()) {
                self.uses[word as usize].is_made_here = true;
            }
            inst.each_operand(|word| self.note(word.number(), position));
            if let Inst::Guard(_, _, exit) = *inst {
                self.note_exit(exit, position);
            }
        }
    }

    #[inline]
    pub fn is_needed(&self, inst: &Inst) -> bool {
        let is_used = |result: &Ref| result.number().is_some_and(|word| self.last_use(word).is_some());
        matches!(inst, Inst::Call { .. }) || inst.results().is_empty() || inst.results().iter().any(is_used)
    }

    #[inline]
    pub fn last_use(&self, word: u32) -> Option<u32> {
        Some(self.uses[word as usize]).filter(|it| it.scan == self.scan).map(|it| it.last)
    }

    /// The position of a word's use, if it has just one.
    pub fn only_use(&self, word: u32) -> Option<u32> {
        self.last_use(word).filter(|_| self.uses[word as usize].is_only)
    }
}
