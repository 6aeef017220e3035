//! Members and tests of class for which there are too many shapes to tell apart: a row of the dispatch table.

use super::registers::ALIASES;
use super::state::{Hold, Operand, Place, Region, Val};
use super::{Attempt, Builder};
use crate::dispatch::{self, Access, MULTIPLIER, MUST_BE_SET, MUST_BE_UNSET, OFFSET_SHIFT, OFFSETS, ROW_BITS, Row};
use crate::ir::{Binary, Graph, Ref, Test};
use crate::runtime::function;
use creole_bytecode::{Instruction, Op, Tag, Tags};
use creole_heap::{Value, layout};
use creole_vm::{Accepts, Quick, Site};
use std::mem::offset_of;

impl Builder<'_> {
    fn table(&self) -> Ref {
        Ref::to(&raw const self.compiled.jit.dispatch)
    }

    /// A row's word, or what a miss finds.
    fn look_up(&mut self, key: Ref, asker: Ref, miss: impl FnOnce(&mut Graph) -> [Ref; 1]) -> Ref {
        let (ir, row_bits) = (&mut self.ir, size_of::<Row>().ilog2());
        let mixed = ir.binary(Binary::Xor, key, asker);
        let hash = ir.binary(Binary::Mul, mixed, MULTIPLIER as i64);
        let high = ir.binary(Binary::Shr, hash, i64::from(usize::BITS - ROW_BITS - row_bits));
        let offset = ir.binary(Binary::And, high, ((1 << ROW_BITS) - 1) << row_bits);
        let row = ir.binary(Binary::Add, offset, Ref::to(self.compiled.jit.dispatch.rows.as_ptr()));
        let word = ir.word(row, offset_of!(Row, word));
        let [by_key, by_asker] = [(offset_of!(Row, key), key), (offset_of!(Row, asker), asker)].map(|(at, wanted)| {
            let found = ir.word(row, at);
            ir.binary(Binary::Xor, found, wanted)
        });
        let difference = ir.binary(Binary::Or, by_key, by_asker);
        let is_hit = ir.not(difference);
        ir.unless(is_hit, [word], miss)[0]
    }

    /// Gives the word for a member. The case in which there is none is declined.
    fn look_up_member(&mut self, object: Ref, site: &Site, access: Ref) -> Ref {
        let (table, shape) = (self.table(), self.shape_of(object));
        let asker = self.ir.binary(Binary::Add, Ref::to(site), access);
        let miss = |ir: &mut Graph| ir.call(function!(dispatch::member), &[table, shape, Ref::to(site), access]);
        let word = self.look_up(shape, asker, miss);
        self.decline_unless(word);
        word
    }

    pub(super) fn member_by_table(&mut self, it: &Instruction, site: &Site, receiver: Operand) -> Attempt {
        let object = receiver.val.bits;
        if it.op == Op::Method {
            let function = self.look_up_member(object, site, Ref::Int(Access::Method as i64));
            let receiver = self.acquire(1, receiver);
            return self.set_pair(it, Operand::new(Val::of(Tag::Object, function), Hold::Pinned), receiver);
        }
        let crosses = site.entries().any(|entry| entry.crosses);
        let access = if crosses { Access::ReadAcross } else { Access::Read };
        let word = self.look_up_member(object, site, Ref::Int(access as i64));
        let (inside, is_offset) =
            (self.ir.binary(Binary::Add, object, word), self.ir.test(Test::Below, word, OFFSETS as i64));
        let place = Place::new(Region::Volatile, self.ir.select(is_offset, inside, word), 0);
        let member = self.result_at(place, receiver.hold.inside(), 0, crosses)?;
        self.give(member, [1])
    }

    pub(super) fn set_member_by_table(&mut self, site: &Site, object: Ref) -> Attempt {
        let value = self.peek(2)?;
        let access = self.ir.binary(Binary::Add, value.val.tag, Access::Write as i64);
        let word = self.look_up_member(object, site, access);
        let offset = self.ir.binary(Binary::Shr, word, i64::from(OFFSET_SHIFT));
        let place = Place::new(Region::Volatile, self.ir.binary(Binary::Add, object, offset), 0);
        let old = self.tag_at(place);
        let old = self.expect(old, Tags::ALL.without(ALIASES))?;
        let is_unset = self.has_tag(old, Tag::Unset.into());
        let unmet = self.ir.select(is_unset, Ref::Int(MUST_BE_SET as i64), Ref::Int(MUST_BE_UNSET as i64));
        let unmet = self.ir.binary(Binary::And, word, unmet);
        self.guard_not(unmet)?;
        let value = self.acquire(2, value);
        let shape = self.ir.binary(Binary::And, word, (1 << OFFSET_SHIFT) - 1 - (MUST_BE_SET | MUST_BE_UNSET) as i64);
        self.write(Place::new(Region::Shapes, object, layout::OBJECT_SHAPE), shape);
        self.forget(Region::Values);
        self.overwrite(place, old, value);
        self.consume([0]);
        self.go_on()
    }

    pub(super) fn is_accepted(&mut self, shape: Ref, accepts: &Accepts) -> Ref {
        let arguments = [self.table(), shape, Ref::to(accepts)];
        self.look_up(shape, Ref::to(accepts), |ir| ir.call(function!(dispatch::is_accepted), &arguments))
    }

    /// Whether a value is of a class, by a builtin's quick answer or else by the language's. It is negative if there
    /// is no such answer.
    pub(super) fn verdict(&mut self, value: Val, class: Ref, judge: Option<Quick>) -> Ref {
        let (table, worker, buffer) = (self.table(), self.worker(), self.buffer());
        let (bits, is_object) = (self.born(value.bits), self.has_tag(value, Tag::Object.into()));
        let key = match is_object.constant() {
            Some(0) => value.tag,
            Some(_) => self.shape_of(bits),
            None => {
                // Any other value's payload must not be followed, so the class stands in for it.
                let holder = self.ir.select(is_object, bits, class);
                let shape = self.ir.word(holder, layout::OBJECT_SHAPE);
                self.ir.select(is_object, shape, value.tag)
            }
        };
        let (shape, by) =
            (self.shape_of(class), judge.map_or(Ref::to(self.code().language), |it| Ref::to(it as *const ())));
        let asker = self.ir.binary(Binary::Xor, shape, by);
        let word = self.look_up(key, asker, |ir| {
            for (index, word) in [value.tag, bits, Tag::Object.into(), class].into_iter().enumerate() {
                ir.set_word(buffer, index * size_of::<Value>() / 2, word);
            }
            match judge {
                Some(_) => ir.call(function!(dispatch::judge), &[table, asker, worker, by, buffer]),
                None => ir.call(function!(dispatch::is_a), &[table, asker, by, buffer]),
            }
        });
        self.ir.binary(Binary::Sub, word, 1)
    }
}
