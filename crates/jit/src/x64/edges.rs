//! From block to block. The first edge to reach a block decides where its words are, and the others conform.

use super::Emitter;
use super::assembler::Register;
use super::registers::{Location, PRESERVED, VOLATILE, Whereabouts, first_free, preferences};
use crate::ir::{End, Inst, Ref};
use std::cmp::Reverse;

/// The general registers that a loop's own words get, at least.
const WORKING_REGISTERS: u32 = 3;

/// What a loop does on its usual paths.
struct Habits {
    /// The words that it reads, with the most read first.
    reads: Vec<Ref>,
    calls: bool,
}

impl Emitter<'_> {
    /// Takes up the registers as they are at the start of a block.
    pub(super) fn arrive(&mut self, block: usize) {
        (self.registers.occupied, self.registers.base) = (0, None);
        for (&word, &whereabouts) in self.liveness.entering[block].iter().zip(&self.blocks[block].entry) {
            self.registers.whereabouts[word as usize] = whereabouts;
            whereabouts.register.into_iter().for_each(|register| self.registers.occupy(register, word));
        }
    }

    fn as_they_are(&self, block: usize) -> Vec<Whereabouts> {
        let whereabouts = |&word: &u32| match self.liveness.parameter(block, word) {
            Some(_) => Whereabouts { register: None, is_stored: true },
            None => self.registers.whereabouts[word as usize],
        };
        self.liveness.entering[block].iter().map(whereabouts).collect()
    }

    fn schedule(&mut self, block: usize, entry: Vec<Whereabouts>) {
        (self.blocks[block].entry, self.blocks[block].is_reached) = (entry, true);
        self.waiting.push(Reverse((self.blocks[block].is_cold, block)));
    }

    /// Reaches a block that has no parameters, and no other edge.
    pub(super) fn branch_to(&mut self, block: usize) {
        self.schedule(block, self.as_they_are(block));
    }

    fn habits(&self, header: usize, last: usize) -> Habits {
        let mut counts: Vec<_> = self.liveness.entering[header].iter().map(|&word| (word, 0, Ref::Unloaded)).collect();
        counts.sort_unstable_by_key(|(word, ..)| *word);
        let mut count = |operand: Ref| {
            if let Ok(index) = counts.binary_search_by_key(&operand.number(), |(word, ..)| Some(*word)) {
                (counts[index].1, counts[index].2) = (counts[index].1 + 1, operand);
            }
        };
        let mut calls = false;
        for block in (header..=last).filter(|&block| !self.blocks[block].is_cold).map(|it| &self.graph.blocks[it]) {
            calls |= block.insts.iter().any(|inst| matches!(inst, Inst::Call { .. }));
            block.insts.iter().for_each(|inst| inst.each_operand(&mut count));
            if let End::Branch(condition, ..) = block.end {
                count(condition);
            }
        }
        counts.retain(|(_, count, _)| *count > 0);
        counts.sort_by_key(|&(word, count, _)| (self.liveness.parameter(header, word).is_none(), Reverse(count)));
        Habits { reads: counts.into_iter().map(|(.., word)| word).collect(), calls }
    }

    /// Only what a loop reads keeps a register there. The rest is stored before, so that no turn need store it.
    fn plan_loop(&mut self, header: usize, last: usize) -> Vec<Whereabouts> {
        let (Habits { reads, calls }, mut taken) = (self.habits(header, last), 0_u32);
        let words = &self.liveness.entering[header];
        let mut entry = vec![Whereabouts { register: None, is_stored: true }; words.len()];
        let unread = self.graph.blocks[header].parameters.iter().filter(|parameter| !reads.contains(parameter));
        for word in reads.iter().chain(unread) {
            let Some(index) = words.iter().position(|&own| Some(own) == word.number()) else { continue };
            let is_parameter = self.liveness.parameter(header, words[index]).is_some();
            let is_crowded = ((VOLATILE | PRESERVED) & !taken).count_ones() <= WORKING_REGISTERS;
            let register = first_free(preferences(word.is_float(), true), taken)
                .filter(|it| it.is_float() || !is_crowded)
                .filter(|it| is_parameter || !calls || it.bit() & PRESERVED != 0);
            taken |= register.map_or(0, Register::bit);
            entry[index] = Whereabouts { register, is_stored: register.is_none() || !is_parameter };
        }
        entry
    }

    /// A parameter takes its argument's register, if no other word keeps that.
    fn plan_merge(&mut self, block: usize, arguments: &[Ref]) -> Vec<Whereabouts> {
        let mut entry = self.as_they_are(block);
        let mut taken = entry.iter().filter_map(|it| it.register).map(Register::bit).sum::<u32>();
        for (whereabouts, &word) in entry.iter_mut().zip(&self.liveness.entering[block]) {
            let Some(index) = self.liveness.parameter(block, word) else { continue };
            let sets = preferences(self.graph.blocks[block].parameters[index].is_float(), self.makes_calls);
            let own = arguments[index].number().and_then(|it| self.registers.whereabouts[it as usize].register);
            let own = own.map_or(0, Register::bit) & sets.iter().sum::<u32>();
            if let Some(register) = first_free(&[own], taken).or_else(|| first_free(sets, taken)) {
                *whereabouts = Whereabouts { register: Some(register), is_stored: false };
                taken |= register.bit();
            }
        }
        entry
    }

    pub(super) fn jump_to(&mut self, block: usize, arguments: &[Ref]) {
        if !self.blocks[block].is_reached {
            let entry = match self.blocks[block].loops_until {
                Some(last) => self.plan_loop(block, last),
                None => self.plan_merge(block, arguments),
            };
            self.schedule(block, entry);
        }
        let mut moves = std::mem::take(&mut self.moves);
        for (&word, wanted) in self.liveness.entering[block].iter().zip(&self.blocks[block].entry) {
            let source = self.liveness.parameter(block, word).map_or(Ref::Word(word), |index| arguments[index]);
            let from = self.registers.locate(source);
            moves.extend(wanted.register.map(|register| (Location::Register(register), from)));
            let is_stored = source.number() == Some(word) && self.registers.whereabouts[word as usize].is_stored;
            if wanted.is_stored && !is_stored {
                moves.push((Location::Slot(self.registers.slot(word)), from));
            }
        }
        self.shuffle(&mut moves);
        self.moves = moves;
        self.code.jump(self.blocks[block].label);
    }
}
