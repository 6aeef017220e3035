//! Copying, clearing and binding variables, and making references and ties of them.

use super::operands::ARRAYS;
use super::state::{Hold, Operand, Place, Region, Slot, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, Ref, Test};
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Op, Tag, Tags, aux};
use creole_heap::{Value, layout};
use creole_vm::tier::{Frame, layout::function_captures};

impl Builder<'_> {
    pub(super) fn copy(&mut self, it: &Instruction) -> Attempt {
        let unset = if it.has(aux::QUIET) { Tag::Unset.into() } else { Tags::NONE };
        let allowed = if it.op == Op::Admit { Tags::PLAIN.without(ARRAYS) } else { Tags::PLAIN };
        let operand = self.peek_through(1, Tags::INDIRECT, unset, allowed | unset)?;
        if it.op == Op::Admit {
            self.expect_neutral_text(operand.val)?;
            return self.give(operand, []);
        }
        let operand = self.acquire(1, operand);
        self.give(if operand.val.is(Tag::Unset) { Val::NULL.into() } else { operand }, [])
    }

    pub(super) fn variable(&mut self, it: &Instruction) -> Attempt {
        let slot = self.slot_of(it.word(0));
        match it.op {
            Op::LoadInt => return self.give(Val::of(Tag::Int, it.int(1).into()), []),
            Op::Refer => {
                let reference = self.enclose(1, Tag::Ref)?;
                return self.give(reference, []);
            }
            Op::Capture => {
                let capture = self.capture(it.index(1));
                self.set_slot(slot, capture);
            }
            Op::Clear => self.set_slot(slot, Val::UNSET.into()),
            _ => {
                if !it.has(aux::RAW) {
                    let val = self.tagged(slot);
                    let is_shared = self.seen(0).levels[0].has(Tag::Var);
                    self.expect(val, if is_shared { Tags::NONE } else { Tags::ALL.without(Tag::Var.into()) })?;
                }
                let source = (it.op == Op::Bind).then(|| it.word(1));
                let value = source.map_or(Val::UNSET.into(), |word| match word.is_taken() {
                    true => self.move_out(self.slot_of(word)),
                    false => self.lend(self.slot_of(word)),
                });
                self.set_slot(slot, value);
            }
        }
        self.go_on()
    }

    pub(super) fn share(&mut self, it: &Instruction) -> Attempt {
        let slot = self.slot_of(it.word(0));
        if !self.enclose_unborn(slot, Tag::Var) && !self.tagged(slot).is(Tag::Var) {
            let (place, val) = (self.surrender(slot), self.loaded(slot));
            let (is_shared, bits) =
                (self.has_tag(val, Tag::Var.into()), self.ir.unary(crate::ir::Unary::ToBits, val.bits));
            let [cell] = self.ir.unless(is_shared, [bits], |ir| ir.call(function!(runtime::share), &[place]));
            self.state.slots[slot] = Slot { val: Val::of(Tag::Var, cell), ..Slot::at_home(Tag::Var.into()) };
        }
        self.go_on()
    }

    pub(super) fn closure(&mut self, it: &Instruction) -> Attempt {
        let inner = self.code().unit().known_code(it.index(1) as u32, self.code().scope);
        let inner = inner.filter(|_| it.rest().len() <= 64).ok_or(Declined)?;
        let mut captures = Vec::new();
        for word in it.rest() {
            let capture = match word.constant() {
                Some(index) => self.constant(&self.code().constants()[index], Hold::Pinned),
                None if word.is_taken() => self.move_out(self.slot_of(word)),
                None => self.lend(self.slot_of(word)),
            };
            captures.push(self.own(capture));
        }
        let closure = self.new_closure(inner, &captures);
        self.give(Val::of(Tag::Object, closure), [])
    }

    /// One of the running closure's captures, which its caller keeps alive.
    fn capture(&mut self, index: usize) -> Operand {
        let (depth, scope) = (self.state.scopes.len() - 1, *self.state.scope());
        let (function, hold) = if depth == 0 || scope.generator.is_some() {
            let frame = self.frame_address(depth);
            (self.read(Region::Frozen, frame, std::mem::offset_of!(Frame, function)), Hold::FROM_HEAP)
        } else if scope.exit == creole_vm::tier::exit::READS {
            (scope.function, Hold::FROM_HEAP)
        } else {
            (self.function_of(depth), self.lend(self.callee_slot(depth)).hold.inside())
        };
        let place = Self::unborn_capture(function, index).unwrap_or_else(|| {
            let captures = self.read(Region::Frozen, function, function_captures());
            Place::new(Region::Frozen, captures, index * size_of::<Value>())
        });
        let val = self.tag_at(place);
        Operand::new(self.with_bits(place, val), hold)
    }

    /// Moves a variable's value into a reference or a tie, unless it is in one, and lends that. A failed guard after
    /// this does no harm, since the instruction would then do the same.
    pub(super) fn enclose(&mut self, index: usize, kind: Tag) -> Attempt<Operand> {
        let (through, allowed, make) = match kind {
            Tag::Ref => (Tags::of(&[Tag::Var]), Tags::ALL, function!(runtime::refer)),
            _ => (Tags::of(&[Tag::Var, Tag::Ref]), Tags::of(&[Tag::Array, Tag::Tie]), function!(runtime::tie)),
        };
        let operand = self.peek_through(index, through, Tags::NONE, allowed)?;
        if operand.val.is(kind) {
            return Ok(operand);
        }
        let slot = self.slot_of(self.it().word(index));
        if operand.cell.is_none() && !operand.val.tags.has(Tag::Unset) && self.enclose_unborn(slot, kind) {
            return Ok(self.lend(slot));
        }
        let (place, hold) = match operand.cell {
            Some(cell) => (self.ir.binary(Binary::Add, cell, layout::CELL_VALUE as i64), self.lend(slot).hold.inside()),
            None => (self.surrender(slot), Hold::Borrowed { lender: Some(slot), deep: false }),
        };
        let is_enclosed = self.ir.test(Test::Equal, operand.val.tag, kind);
        let bits = self.ir.unary(crate::ir::Unary::ToBits, operand.val.bits);
        let [cell] = self.ir.unless(is_enclosed, [bits], |ir| ir.call(make, &[place]));
        let val = Val::of(kind, cell);
        match operand.cell {
            Some(_) => self.forget(Region::Values),
            None => self.state.slots[slot] = Slot { val, ..Slot::at_home(val.tags) },
        }
        Ok(Operand { cell: operand.cell, ..Operand::new(val, hold) })
    }

    pub(super) fn check(&mut self, it: &Instruction) -> Attempt {
        let accepts = &self.code().sites()[it.index(1)].accepts;
        let by_shape = if accepts.tags.has(Tag::Object) { Tags::NONE } else { Tag::Object.into() };
        let operand = self.peek_through(0, Tags::INDIRECT, by_shape, accepts.tags | by_shape)?;
        self.expect_accepted(operand.val, accepts)?;
        self.go_on()
    }

    /// The value is an object, or else known not to be one, unless all objects are accepted.
    pub(super) fn expect_accepted(&mut self, val: Val, accepts: &creole_vm::Accepts) -> Attempt {
        if !val.is(Tag::Object) || accepts.tags.has(Tag::Object) {
            return self.expect(val, accepts.tags).map(drop);
        }
        let (shape, shapes): (_, Vec<_>) = (self.shape_of(val.bits), accepts.shapes().map(Ref::Address).collect());
        if accepts.has_overflowed() {
            let is_known = shape.constant().is_some_and(|shape| accepts.knows(shape as usize));
            let passes = if is_known { Ref::Int(1) } else { self.is_accepted(shape, accepts) };
            return self.guard(passes);
        }
        let passes = shapes.iter().fold(Ref::Int(0), |passes, &known| {
            let is_known = self.ir.test(Test::Equal, shape, known);
            if is_known == Ref::Int(1) { is_known } else { self.ir.binary(Binary::Or, passes, is_known) }
        });
        if passes == Ref::Int(0) {
            return Err(Declined);
        }
        self.guard(passes)?;
        if let [only] = shapes[..] {
            self.learn_word(shape, only);
        }
        Ok(())
    }
}
