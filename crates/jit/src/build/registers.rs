//! Moving values in and out of registers, and placing the counts that this needs as late as possible.

use super::Builder;
use super::state::{BARE, Hold, Operand, Place, Slot, Val};
use crate::ir::{Binary, Inst, Ref, Test, Width};
use crate::runtime::{self, function};
use creole_bytecode::{Tag, Tags, Word};
use creole_heap::{Value, layout};
use creole_vm::tier::Frame;

/// The cells that assignment goes through.
pub const ALIASES: Tags = Tags::of(&[Tag::Ref, Tag::Var]);
/// What can be freed without anything else dying.
const LEAVES: Tags = Tags::of(&[Tag::Str, Tag::Bytes]);

impl Builder<'_> {
    /// The slot of one of the innermost scope's registers.
    pub(super) fn slot_of(&self, word: Word) -> usize {
        self.state.scope().first + word.register()
    }

    /// The base and the offset of a scope's frame.
    pub(super) fn frame_of(&self, depth: usize) -> (Ref, usize) {
        match self.state.scopes[depth].generator {
            _ if depth == 0 => (Ref::FRAME, 0),
            Some((_, frame)) => (frame, 0),
            None => (self.top.0, self.top.1 + self.state.scopes[depth].offset),
        }
    }

    fn home_of(&self, index: usize) -> (Ref, usize) {
        let depth = self.state.scopes.partition_point(|scope| scope.first <= index) - 1;
        let (base, offset) = self.frame_of(depth);
        (base, offset + size_of::<Frame>() + (index - self.state.scopes[depth].first) * size_of::<Value>())
    }

    /// A slot's value, with at least its tag loaded.
    pub(super) fn tagged(&mut self, index: usize) -> Val {
        if self.state.slots[index].val.tag == Ref::Unloaded {
            let (base, offset) = self.home_of(index);
            self.state.slots[index].val.tag = self.ir.word(base, offset);
        }
        self.state.slots[index].val
    }

    pub(super) fn loaded(&mut self, index: usize) -> Val {
        let val = self.tagged(index);
        if val.bits == Ref::Unloaded {
            let ((base, offset), width) =
                (self.home_of(index), if val.is(Tag::Float) { Width::Float } else { Width::Word });
            self.state.slots[index].val.bits = self.ir.load(width, base, offset + layout::VALUE_PAYLOAD);
        }
        self.state.slots[index].val
    }

    /// The integer that the instructions keep in a slot of a loop.
    pub(super) fn integer(&mut self, index: usize) -> Ref {
        if !self.state.slots[index].val.is(Tag::Int) && self.state.slots[index].hold == Hold::Home {
            self.state.slots[index] = Slot::at_home(Tag::Int.into());
        }
        self.loaded(index).bits
    }

    /// A slot's value, which stays the slot's.
    pub(super) fn lend(&mut self, index: usize) -> Operand {
        let (val, hold) = (self.loaded(index), self.state.slots[index].hold);
        Operand::new(val, if hold.is_lent() { hold } else { Hold::Borrowed { lender: Some(index), deep: false } })
    }

    fn retain(&mut self, val: Val) {
        if val.may_be_counted() && !self.state.retain_unborn(val.bits) {
            self.ir.push(Inst::Retain((!val.tags.within(Tags::COUNTED)).then_some(val.tag), val.bits));
        }
    }

    pub(super) fn release(&mut self, val: Val) {
        if val.may_be_counted() && !self.release_unborn(val.bits) {
            self.ir.push(Inst::Release((!val.tags.within(Tags::COUNTED)).then_some(val.tag), val.bits));
            self.state.has_freed |= !(val.tags & Tags::COUNTED).within(LEAVES);
        }
    }

    /// The value, with a count that the caller must pass on.
    pub(super) fn own(&mut self, operand: Operand) -> Val {
        if operand.hold.is_lent() {
            self.retain(operand.val);
        }
        operand.val
    }

    pub(super) fn own_slot(&mut self, index: usize) {
        let slot = self.state.slots[index];
        if slot.hold.is_lent() {
            self.retain(slot.val);
            self.state.slots[index].hold = Hold::Owned;
        }
    }

    /// Gives the borrowed values that are at risk a count of their own.
    pub(super) fn own_where(&mut self, is_at_risk: impl Fn(&Slot) -> bool) {
        for index in 0..self.state.slots.len() {
            if matches!(self.state.slots[index].hold, Hold::Borrowed { .. }) && is_at_risk(&self.state.slots[index]) {
                self.own_slot(index);
            }
        }
    }

    fn recall_loans(&mut self, index: usize) {
        self.own_where(|slot| matches!(slot.hold, Hold::Borrowed { lender: Some(lender), .. } if lender == index));
    }

    /// Empties a slot, and gives what it held.
    pub(super) fn move_out(&mut self, index: usize) -> Operand {
        self.recall_loans(index);
        let (val, slot) = (self.loaded(index), self.state.slots[index]);
        self.state.slots[index] = Slot::dead(slot.in_memory());
        Operand::new(val, if slot.hold.is_lent() { slot.hold } else { Hold::Owned })
    }

    pub(super) fn discard(&mut self, index: usize) {
        let slot = self.state.slots[index];
        if slot.val.may_be_counted() && !slot.hold.is_lent() {
            let val = self.move_out(index).val;
            self.release(val);
        }
        self.state.slots[index] = Slot::dead(slot.in_memory());
    }

    /// Keeps a value safe, in a slot past the registers, while others are released.
    pub(super) fn carry(&mut self, operand: Operand) {
        self.state.slots.push(Slot { val: operand.val, hold: operand.hold, stale: Tags::ALL });
    }

    pub(super) fn put_down(&mut self) -> Operand {
        self.state.slots.pop().map(|slot| Operand::new(slot.val, slot.hold)).expect("something is being carried")
    }

    /// Replaces what a slot holds, raw.
    pub(super) fn set_slot(&mut self, index: usize, operand: Operand) {
        self.carry(operand);
        self.discard(index);
        let Operand { val, hold, .. } = self.put_down();
        self.state.slots[index] = Slot { val, hold, stale: self.state.slots[index].stale };
    }

    /// Assigns to a register that is known either to be a cell to assign through, or not to be one.
    pub(super) fn assign(&mut self, index: usize, operand: Operand) {
        if !self.state.slots[index].val.tags.meets(ALIASES) {
            return self.set_slot(index, operand);
        }
        debug_assert!(self.state.slots[index].val.tags.within(ALIASES));
        let cell = self.loaded(index).bits;
        self.assign_cell(cell, operand);
    }

    pub(super) fn assign_cell(&mut self, cell: Ref, operand: Operand) {
        let place = Place::in_cell(cell);
        let mut old = self.tag_at(place);
        // A reference gets into a cell only by way of the interpreter.
        if cell.unborn().is_some() {
            old.tags = old.tags.without(ALIASES);
        }
        if old.tags.within(ALIASES) {
            let inner = self.with_bits(place, old).bits;
            return self.assign_cell(inner, operand);
        }
        if !old.tags.meets(ALIASES) {
            return self.overwrite(place, old, operand);
        }
        let (val, worker) = (self.own(operand), self.worker());
        self.own_where(|slot| matches!(slot.hold, Hold::Borrowed { deep: true, .. }));
        let is_vacant = self.ir.test(Test::Less, old.tag, Tag::Str);
        let [cell] = self.ir.unless(is_vacant, [cell], |ir| ir.call(function!(runtime::vacate), &[worker, cell]));
        self.state.has_freed = true;
        self.state.memory.retain(|(other, _)| {
            other.region != place.region || ![place.offset, place.payload().offset].contains(&other.offset)
        });
        self.write_value(Place::in_cell(cell), val, Tags::ALL);
    }

    /// Makes a slot's memory fit to be seen.
    pub(super) fn send_home(&mut self, index: usize) {
        self.own_slot(index);
        self.born(self.state.slots[index].val.bits);
        let (slot, (base, offset)) = (self.state.slots[index], self.home_of(index));
        if slot.hold == Hold::Home || (slot.hold == Hold::Dead && slot.is_presentable()) {
            return;
        }
        if slot.stale != slot.val.tags || slot.stale.single().is_none() {
            self.ir.set_word(base, offset, slot.val.tag);
        }
        if !slot.val.tags.within(BARE) {
            self.ir.set_word(base, offset + layout::VALUE_PAYLOAD, slot.val.bits);
        }
        self.state.slots[index] = match slot.hold {
            Hold::Dead => Slot::dead(slot.val.tags),
            _ => Slot { hold: Hold::Home, stale: Tags::NONE, ..slot },
        };
    }

    /// The address of a slot's memory, for a function that changes what is there.
    pub(super) fn surrender(&mut self, index: usize) -> Ref {
        self.recall_loans(index);
        self.send_home(index);
        let (base, offset) = self.home_of(index);
        self.ir.binary(Binary::Add, base, offset as i64)
    }
}
