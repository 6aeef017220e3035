//! Names and members: the recipes of their sites, as machine code.

use super::guards::Question;
use super::operands::ARRAYS;
use super::state::{Hold, Operand, Place, Region, UNCOUNTED, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Ref, Test};

use creole_bytecode::{Instruction, Op, Tag, Tags, aux};
use creole_heap::{Cell, layout};
use creole_vm::tier::SiteEntry;
use creole_vm::{Action, Site, quick};

/// Each may lead to a callee of its own.
const MAX_INLINE_SHAPES: usize = crate::profile::MAX_CALLEES;

/// The cells of a site for names, and whether their values cross.
pub fn linked_cells(site: &Site) -> Option<(&'static [Cell], bool)> {
    let entry = site.entry(0)?;
    if let Action::Names(cells) = entry.action { Some((cells, entry.crosses)) } else { None }
}

impl Builder<'_> {
    /// Whether the cell's contents may be assumed; they then are.
    fn watch(&mut self, cell: &Cell) -> bool {
        let is_steady = !cell.raw(self.cx).tag().is_indirect() && cell.watch();
        if is_steady {
            self.assumptions.push(cell.address());
        }
        is_steady
    }

    /// The value in a place, for the instruction's result.
    pub(super) fn result_at(&mut self, place: Place, hold: Hold, index: usize, crosses: bool) -> Attempt<Operand> {
        let val = self.value_at(place, self.likely_result(index, crosses))?;
        if crosses {
            self.expect_neutral_text(val)?;
        }
        Ok(Operand::new(val, hold))
    }

    fn read_cell(&mut self, cell: &Cell, crosses: bool) -> Attempt<Operand> {
        let value = cell.raw(self.cx);
        if value.is_unset() || value.tag().is_indirect() || (crosses && !quick::is_neutral(value)) {
            return Err(Declined);
        }
        match self.watch(cell) {
            true => Ok(self.constant(value, Hold::Borrowed { lender: None, deep: false })),
            false => self.result_at(Place::in_cell(Ref::Address(cell.address())), Hold::FROM_HEAP, 0, crosses),
        }
    }

    pub(super) fn global(&mut self, it: &Instruction) -> Attempt {
        let (cells, crosses) = linked_cells(&self.code().sites()[it.index(1)]).ok_or(Declined)?;
        if it.op == Op::GlobalCell {
            cells[0].expect_writes();
            return self.give(Operand::new(Val::of(Tag::Var, Ref::Address(cells[0].address())), Hold::Pinned), []);
        }
        let bound = cells.iter().position(|cell| !cell.get(self.cx).is_unset());
        let bound = bound.or((it.has(aux::QUIET) && !it.has(aux::LOADS)).then_some(cells.len())).ok_or(Declined)?;
        for cell in &cells[..bound] {
            if !self.watch(cell) {
                self.expect_word(Place::in_cell(Ref::Address(cell.address())), Tag::Unset.into())?;
            }
        }
        let value = cells.get(bound).map_or(Ok(Val::NULL.into()), |cell| self.read_cell(cell, crosses))?;
        self.give(value, [])
    }

    /// The value to store, which must be the same in both languages if it crosses.
    pub(super) fn peek_stored(&mut self, index: usize, apart: Tags, crosses: bool) -> Attempt<Operand> {
        let allowed = if crosses { Tags::PLAIN.without(ARRAYS) } else { Tags::PLAIN };
        let value = self.peek_through(index, Tags::INDIRECT, apart, allowed)?;
        if crosses {
            self.expect_neutral_text(value.val)?;
        }
        Ok(value)
    }

    /// Writes an operand to a place whose old value has one of the tags, and none to assign through.
    pub(super) fn store(&mut self, place: Place, allowed: Tags, index: usize, value: Operand) -> Attempt {
        let old = self.tag_at(place);
        // A number most often replaces a number, which needs no count.
        let is_hopeful = !value.val.may_be_counted() && !self.is_careful() && old.tags.meets(UNCOUNTED & allowed);
        let old = self
            .expect(old, allowed & if is_hopeful { UNCOUNTED } else { Tags::ALL.without(super::registers::ALIASES) })?;
        let value = self.acquire(index, value);
        self.overwrite(place, old, value);
        Ok(())
    }

    fn store_in_cell(&mut self, cell: &Cell, index: usize, value: Operand) -> Attempt {
        cell.expect_writes();
        self.store(Place::in_cell(Ref::Address(cell.address())), Tags::PLAIN, index, value)
    }

    pub(super) fn set_global(&mut self, it: &Instruction) -> Attempt {
        let (cells, crosses) = linked_cells(&self.code().sites()[it.index(0)]).ok_or(Declined)?;
        let value = self.peek_stored(1, Tags::NONE, crosses)?;
        self.store_in_cell(cells.first().ok_or(Declined)?, 1, value)?;
        self.go_on()
    }

    /// Splits the instruction by the recipes of its site, which follows the receiver among its operands. There is
    /// none for the case that is left to the dispatch table.
    fn recipe(&mut self, it: &Instruction, index: usize) -> Attempt<(Operand, Option<SiteEntry>)> {
        let site = &self.code().sites()[it.index(index + 1)];
        let (tag, receiver) = self.peek_one_of(index, Tags::PLAIN)?;
        self.assume(site);
        if tag != Tag::Object {
            return Ok((receiver, Some(site.any_entry(tag as usize).ok_or(Declined)?)));
        }
        let is_open = self.record().stranger.is_some_and(|key| site.entry(key).is_none());
        let shape = self.shape_of(receiver.val.bits);
        // The table cannot run getters.
        let is_crowded = site.has_overflowed() || site.entries().count() > MAX_INLINE_SHAPES;
        // An inlined callee's site serves all its callers, and this one may know better.
        if let Some(entry) = shape.constant().and_then(|shape| site.any_entry(shape as usize)) {
            return Ok((receiver, Some(entry)));
        }
        let is_inline =
            |entry: &SiteEntry| !is_crowded || (self.record().irregular && matches!(entry.action, Action::Getter(_)));
        let entries: Vec<_> = site
            .entries()
            .filter(|entry| entry.key >= Tag::ALL.len())
            .filter(is_inline)
            .map(|entry| (entry.key, entry))
            .collect();

        let is_for =
            |builder: &mut Self, entry: SiteEntry| builder.ir.test(Test::Equal, shape, Ref::Address(entry.key));
        let entry = match self.choose(Question::Shape, entries, is_open || is_crowded, is_for) {
            Err(Declined) if is_crowded && receiver.val.bits.unborn().is_none() => return Ok((receiver, None)),
            entry => entry?,
        };
        self.learn_word(shape, Ref::Address(entry.key));
        Ok((receiver, Some(entry)))
    }

    pub(super) fn member(&mut self, it: &Instruction) -> Attempt {
        let (receiver, entry) = self.recipe(it, 1)?;
        let Some(entry) = entry else { return self.member_by_table(it, &self.code().sites()[it.index(2)], receiver) };
        let (member, takes_receiver) = match entry.action {
            Action::Slot { .. } => {
                let place = Place::new(Region::Values, receiver.val.bits, entry.offset as usize);
                (self.result_at(place, receiver.hold.inside(), 0, entry.crosses)?, false)
            }
            Action::Cell(cell) => (self.read_cell(cell, entry.crosses)?, false),
            Action::Constant(value) if !entry.crosses || quick::is_neutral(value) => {
                (self.constant(value, Hold::Pinned), false)
            }
            Action::Method(function) if it.op == Op::Method => (self.constant(function, Hold::Pinned), true),
            Action::MethodOf(function, first) if it.op == Op::Method => {
                let [function, first] = [function, first].map(|value| self.constant(value, Hold::Pinned));
                self.consume([1]);
                return self.set_pair(it, function, first);
            }
            Action::Getter(function) if it.op == Op::Member => return self.call_getter(function, receiver),
            Action::Bound(cell, shape) if it.op == Op::Member => {
                let [function, receiver] = [self.read_cell_as_object(cell)?, receiver].map(|operand| self.own(operand));
                (Operand::owned(Tag::Object, self.bound_function(shape, function, receiver)), false)
            }
            _ => return Err(Declined),
        };
        if it.op == Op::Member {
            return self.give(member, [1]);
        }
        self.carry(member);
        let receiver =
            if takes_receiver { self.acquire(1, receiver) } else { (self.consume([1]), Val::UNSET.into()).1 };
        let member = self.put_down();
        self.set_pair(it, member, receiver)
    }

    /// Gives a callee and its first argument, and goes on.
    pub(super) fn set_pair(&mut self, it: &Instruction, callee: Operand, first: Operand) -> Attempt {
        let pair = self.slot_of(it.word(0));
        self.carry(callee);
        self.set_slot(pair + 1, first);
        let callee = self.put_down();
        self.set_slot(pair, callee);
        self.go_on()
    }

    fn read_cell_as_object(&mut self, cell: &Cell) -> Attempt<Operand> {
        let val = self.value_at(Place::in_cell(Ref::Address(cell.address())), Tag::Object.into())?;
        Ok(Operand::new(val, Hold::FROM_HEAP))
    }

    fn extend_shape(&mut self, place: Place, old: usize, new: Ref) {
        if !self.state.set_unborn_word(place, new) {
            self.ir.set_word(place.base, place.offset, new);
            // Only an object that had the old shape can be this one.
            let is_other = |known: Ref| known.constant().is_some_and(|known| known as usize != old);
            self.state.memory.retain(|(place, known)| place.region != Region::Shapes || is_other(*known));
            self.remember(place, new);
        }
    }

    pub(super) fn set_member(&mut self, it: &Instruction) -> Attempt {
        let (receiver, entry) = self.recipe(it, 0)?;
        let Some(entry) = entry else {
            return self.set_member_by_table(&self.code().sites()[it.index(1)], receiver.val.bits);
        };
        let accepts = if let Action::Store { accepts, .. } | Action::StoreCell(_, accepts) = entry.action {
            accepts
        } else {
            None
        };
        let value = self.peek_stored(2, accepts.map_or(Tags::NONE, |_| Tag::Object.into()), entry.crosses)?;
        accepts.map(|accepts| self.expect_accepted(value.val, accepts)).transpose()?;
        let (object, unset) = (receiver.val.bits, Tags::from(Tag::Unset));
        let place = Place::new(Region::Values, object, entry.offset as usize);
        match entry.action {
            Action::Store { if_unset, if_set, .. } => {
                let only = |holds, tags| if holds { tags } else { Tags::NONE };
                self.store(place, only(if_unset, unset) | only(if_set, Tags::ALL.without(unset)), 2, value)?;
            }
            Action::Extend { shape, .. } => {
                let value = self.acquire(2, value);
                self.overwrite(place, Val::UNSET, value);
                self.extend_shape(Place::new(Region::Shapes, object, layout::OBJECT_SHAPE), entry.key, Ref::to(shape));
            }
            Action::StoreCell(cell, _) => self.store_in_cell(cell, 2, value)?,
            _ => return Err(Declined),
        }
        self.consume([0]);
        self.go_on()
    }
}
