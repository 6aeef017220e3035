//! Where paths meet. A register that has one tag on all of them becomes a parameter; any other goes home.

use super::Builder;
use super::state::{BARE, Edge, Hold, Slot, State, UNCOUNTED, Val};
use crate::ir::{End, Ref};
use creole_bytecode::{Tag, Tags};

impl Slot {
    pub(super) fn vary(&mut self) {
        if !self.val.tags.within(BARE) {
            self.val.bits = Ref::Varying;
        }
    }

    fn joined(self, other: Self) -> Self {
        let (tags, stale) = (self.val.tags | other.val.tags, self.in_memory() | other.in_memory());
        let hold = match (self.hold, other.hold) {
            _ if self == other => return self,
            (Hold::Dead, Hold::Dead) => return Self::dead(stale),
            (Hold::Dead, _) | (_, Hold::Dead) if tags == Tag::Unset.into() => Hold::Owned,
            (Hold::Dead, _) | (_, Hold::Dead) => return Self::at_home(tags | UNCOUNTED),
            (Hold::Home, Hold::Home) => Hold::Home,
            (Hold::Pinned, lent) | (lent, Hold::Pinned) if lent.is_lent() => lent,
            (Hold::Borrowed { lender, deep }, Hold::Borrowed { lender: same, deep: also }) if lender == same => {
                Hold::Borrowed { lender, deep: deep || also }
            }
            _ => Hold::Owned,
        };
        let is_loaded = ![self.val.tag, self.val.bits].contains(&Ref::Unloaded);
        let mut joined =
            Self { val: Val { tags, ..self.val }, hold, stale: if hold == Hold::Home { Tags::NONE } else { stale } };
        match (self.val.tag == other.val.tag, self.val.bits == other.val.bits) {
            (true, true) if is_loaded || hold == Hold::Home => {}
            _ if hold != Hold::Home && tags.single().is_some() => joined.vary(),
            _ => joined = Self::at_home(tags),
        }
        joined
    }
}

impl State {
    /// What holds on both paths, once each has been brought to it.
    pub(super) fn joined(mut self, other: &Self) -> Self {
        self.slots.iter_mut().zip(&other.slots).for_each(|(slot, other)| *slot = slot.joined(*other));
        for (scope, other) in self.scopes.iter_mut().zip(&other.scopes) {
            scope.is_pushed &= other.is_pushed;
            scope.stored_pc = scope.stored_pc.filter(|_| scope.stored_pc == other.stored_pc);
        }
        self.join_unborn(other);
        self.memory.retain(|fact| other.memory.contains(fact));
        self.has_freed |= other.has_freed;
        self.has_called |= other.has_called;
        self
    }

    pub(super) fn assume_nothing(&mut self) {
        // The callers' registers keep their tags: each has found out whether its call's result goes through a cell.
        let first = self.scope().first;
        for slot in &mut self.slots[..first] {
            *slot = Slot::at_home(if slot.hold == Hold::Dead { UNCOUNTED } else { slot.val.tags });
        }
        self.slots[first..].fill(Slot::at_home(Tags::ALL));
        self.memory.clear();
        self.scopes.iter_mut().for_each(|scope| scope.stored_pc = None);
    }
}

impl Builder<'_> {
    pub(super) fn merge(&mut self, mut edges: Vec<Edge>) -> Edge {
        if edges.len() == 1 {
            return edges.swap_remove(0);
        }
        if !edges[1..].iter().all(|edge| edge.state.has_unborn_like(&edges[0].state)) {
            edges = edges.into_iter().map(|edge| self.with_all_born(edge)).collect();
        }
        let template = edges[1..].iter().fold(edges[0].state.clone(), |state, edge| state.joined(&edge.state));
        let merged = self.open(&template, edges.iter().all(|edge| self.ir.blocks[edge.block].is_cold));
        edges.into_iter().for_each(|edge| self.close(edge, &template, merged.block));
        merged
    }

    /// Makes a block with a parameter for each slot that varies.
    pub(super) fn open(&mut self, template: &State, is_cold: bool) -> Edge {
        let (block, mut state) = (self.ir.block(is_cold), template.clone());
        for slot in state.slots.iter_mut().filter(|slot| slot.val.bits == Ref::Varying) {
            slot.val.bits = self.ir.fresh(slot.val.is(Tag::Float));
            self.ir.blocks[block].parameters.push(slot.val.bits);
        }
        for (number, index, is_float) in template.varying_words() {
            state.unborn[number].words[index] = self.ir.fresh(is_float);
            self.ir.blocks[block].parameters.push(state.unborn[number].words[index]);
        }
        state.recount_unborn();
        Edge { block, state, is_backward: false }
    }

    /// Brings an edge's state to a template that it was joined into, and jumps to the block made from that.
    pub(super) fn close(&mut self, edge: Edge, template: &State, block: usize) {
        self.resume(edge);
        let mut arguments = Vec::new();
        for (index, wanted) in template.slots.iter().enumerate() {
            match wanted.hold {
                Hold::Home => self.send_home(index),
                Hold::Owned => self.own_slot(index),
                _ => {}
            }
            if wanted.val.bits == Ref::Varying {
                arguments.push(self.loaded(index).bits);
            }
        }
        arguments.extend(self.varying_arguments(template));
        self.ir.end(End::Jump(block, arguments));
    }
}
