//! Loops: counting, and walking containers and strings.

use super::elements::{Container, INDEXABLE, KEYS};
use super::guards::Question;
use super::state::{Operand, Place, Region, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, End, Ref, Test};
use crate::profile::Callee;
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Op, Tag, Tags};
use creole_heap::Value;
use creole_vm::tier::DICT_PARTS;
use creole_vm::{Pairing, Part};

fn integer(bits: impl Into<Ref>) -> Operand {
    Operand::owned(Tag::Int, bits.into())
}

impl Builder<'_> {
    fn start_loop(&mut self, first: usize, parts: [Operand; 3]) {
        (first..).zip(parts).for_each(|(slot, part)| self.set_slot(slot, part));
    }

    pub(super) fn iterate(&mut self, it: &Instruction) -> Attempt {
        let subject = self.peek_one_of(1, Tags::of(&[Tag::Array, Tag::List, Tag::Tuple, Tag::ListView]))?.1;
        let subject = self.acquire(1, subject);
        self.start_loop(self.slot_of(it.word(0)), [subject, integer(0), integer(Part::Values as i64)]);
        self.go_on()
    }

    pub(super) fn count(&mut self, it: &Instruction) -> Attempt {
        let is_range = matches!(self.callee(2)?.0, Callee::Class(class) if class.counts());
        if !is_range || !(1..=3).contains(&it.rest().len()) {
            return self.go_on();
        }
        let bounds = (4..4 + it.rest().len()).map(|index| Ok(self.peek_one_of(index, Tag::Int.into())?.1.val.bits));
        let (start, stop, step) = match bounds.collect::<Attempt<Vec<_>>>()?[..] {
            [start, stop, step] => (start, stop, step),
            [start, stop] => (start, stop, Ref::Int(1)),
            ref bounds => (Ref::Int(0), bounds[0], Ref::Int(1)),
        };
        self.guard(step)?;
        self.discard(self.slot_of(it.word(2)));
        self.consume(4..4 + it.rest().len());
        self.start_loop(self.slot_of(it.word(1)), [start, stop, step].map(integer));
        self.decide(it, Ref::Int(1), true)
    }

    pub(super) fn end_loop(&mut self, it: &Instruction) {
        (0..3).for_each(|by| self.discard(self.slot_of(it.word(1)) + by));
        self.go_to(it.next());
    }

    /// Ends the loop unless the word is true.
    pub(super) fn continue_if(&mut self, it: &Instruction, word: Ref) {
        let (ended, going) = (self.fork(word, false), self.suspend());
        self.resume(ended);
        self.end_loop(it);
        self.resume(going);
    }

    /// Gives the loop's variables their values, and jumps.
    pub(super) fn deliver(&mut self, it: &Instruction, values: &[Operand]) -> Attempt {
        values.iter().rev().for_each(|&value| self.carry(value));
        for index in 2..2 + values.len() {
            let value = self.put_down();
            self.assign(self.slot_of(it.word(index)), value);
        }
        self.decide(it, Ref::Int(1), true)
    }

    pub(super) fn advance(&mut self, it: &Instruction) -> Attempt {
        let subjects = INDEXABLE | Tags::of(&[Tag::Int, Tag::Object]);
        let subject = self.peek_through(1, Tags::NONE, subjects, subjects)?;
        match (subject.val.tags.single(), it.op) {
            (Some(Tag::Int), Op::Next) => self.count_on(it, subject.val.bits),
            (Some(Tag::Object), _) => self.resume_generator(it, subject.val.bits),
            (Some(Tag::Int), _) => Err(Declined),
            _ => self.walk(it, subject),
        }
    }

    fn count_on(&mut self, it: &Instruction, number: Ref) -> Attempt {
        let first = self.slot_of(it.word(1));
        let (stop, mut step) = (self.integer(first + 1), self.integer(first + 2));
        if step.constant().is_none() && !self.record().irregular {
            self.require(Test::Equal, step, 1)?;
            step = Ref::Int(1);
            self.state.slots[first + 2].val.bits = step;
        }
        let (is_rising, is_before) = (self.ir.test(Test::Greater, step, 0), self.ir.test(Test::Less, number, stop));
        let is_after = if is_rising == Ref::Int(1) { is_before } else { self.ir.test(Test::Greater, number, stop) };
        let goes_on = self.ir.select(is_rising, is_before, is_after);
        self.continue_if(it, goes_on);
        let next = match step {
            Ref::Int(-1 | 1) => self.ir.binary(Binary::Add, number, step),
            _ => self.checked(Binary::Add, number, step)?,
        };
        self.set_slot(first, integer(next));
        self.deliver(it, &[integer(number)])
    }

    /// Which part of each entry the loop takes. For a dict, this guards that the size has not changed.
    fn part(&mut self, container: &Container, detail: Ref) -> Attempt<Part> {
        if !matches!(container.seen_as, Tag::Array | Tag::Dict | Tag::DictView) {
            return Ok(Part::Values);
        }
        let parts = [Part::Keys, Part::Values, Part::Pairs]
            .into_iter()
            .filter(|&part| self.record().parts >> part as u8 & 1 != 0);
        let (parts, mut size): (Vec<_>, _) = (parts.map(|part| (part as usize, part)).collect(), Ref::Int(0));
        if container.seen_as != Tag::Array {
            let length = self.length(container.tag, container.block());
            size = self.ir.binary(Binary::Mul, length, DICT_PARTS);
        }
        let part = self.ir.binary(Binary::Sub, detail, size);
        self.choose(Question::Shape, parts, false, |builder, wanted| builder.ir.test(Test::Equal, part, wanted as i64))
    }

    /// How a loop makes its pairs of a list or a tuple, unless they are its items.
    fn pairing(&mut self, it: &Instruction, container: &Container, detail: Ref) -> Attempt<Option<Pairing>> {
        if it.op == Op::Next || !matches!(container.seen_as, Tag::List | Tag::Tuple) || self.code().language.keyed_loops
        {
            return Ok(None);
        }
        let number = |pairing: Option<Pairing>| pairing.map_or(Part::Values as usize, |it| it as usize);
        let ways = [None, Some(Pairing::Numbered), Some(Pairing::Parallel)].map(|it| (number(it), it));
        let seen: Vec<_> = ways.into_iter().filter(|(number, _)| self.record().parts >> number & 1 != 0).collect();
        self.choose(Question::Callee, seen, false, |builder, it| {
            builder.ir.test(Test::Equal, detail, number(it) as i64)
        })
    }

    fn walk(&mut self, it: &Instruction, subject: Operand) -> Attempt {
        let (first, container) = (self.slot_of(it.word(1)), self.container(subject)?);
        let (position, detail) = (self.integer(first + 1), self.integer(first + 2));
        let pairing = self.pairing(it, &container, detail)?;
        let (part, block, hold) = (self.part(&container, detail)?, container.block(), container.operand.hold.inside());
        let is_keyed = it.op == Op::NextPair && (self.code().language.keyed_loops || pairing.is_some());
        let (wants_key, wants_value) = match (part, it.op == Op::NextPair) {
            (Part::Keys, false) => (true, false),
            (Part::Values, _) => (is_keyed, true),
            (Part::Pairs, true) => (true, true),
            _ => return Err(Declined),
        };
        let is_parallel = pairing == Some(Pairing::Parallel);
        let is_hashed = is_parallel
            || container.tag == Tag::Dict
            || (self.record().irregular && container.tag == Tag::Array && container.seen_as != Tag::ListView);
        let (mut values, next) = (
            Vec::new(),
            if is_hashed {
                let arguments = [self.worker(), container.tag.into(), block, position, self.buffer()];
                self.ir.call::<1>(
                    if is_parallel { function!(runtime::next_row) } else { function!(runtime::next_entry) },
                    &arguments,
                )[0]
            } else {
                match container.tag {
                    Tag::Array => self.expect_packed(block)?,
                    Tag::Str => self.expect_ascii(block)?,
                    _ => {}
                }
                let count = self.item_count(container.tag, block);
                self.ir.test(Test::Below, position, count)
            },
        );
        self.continue_if(it, next);
        let in_buffer =
            |builder: &Self, index: usize| Place::new(Region::Volatile, builder.buffer(), index * size_of::<Value>());
        if wants_key {
            values.push(if is_hashed {
                self.result_at(in_buffer(self, 0), hold, 2, container.crosses)?
            } else {
                integer(position)
            });
            if container.crosses {
                self.expect(values[0].val, KEYS)?;
            }
        }
        if wants_value {
            let out = 2 + values.len();
            match (container.tag, if is_hashed { Some(in_buffer(self, 1)) } else { None }) {
                (Tag::Str, _) if it.op == Op::Next => {
                    let byte = self.byte_at(block, position);
                    values.push(self.character(byte));
                }
                (Tag::Str, _) => return Err(Declined),
                (tag, place) => {
                    let place = place.unwrap_or_else(|| self.item_place(tag, block, position));
                    match it.op == Op::NextPair && !wants_key {
                        true => values.extend(self.split_pair(place, &container)?),
                        false => values.push(self.result_at(place, hold, out, container.crosses)?),
                    }
                }
            }
        }
        let next = if is_hashed && !is_parallel { next } else { self.ir.binary(Binary::Add, position, 1) };
        self.set_slot(first + 1, integer(next));
        self.deliver(it, &values)
    }

    /// The items of the tuple of two in a place.
    fn split_pair(&mut self, place: Place, container: &Container) -> Attempt<[Operand; 2]> {
        let pair = self.value_at(place, Tag::Tuple.into())?.bits;
        let count = self.item_count(Tag::Tuple, pair);
        self.require(Test::Equal, count, 2)?;
        let mut item = |index: usize| {
            let place = self.item_place(Tag::Tuple, pair, Ref::Int(index as i64));
            self.result_at(place, container.operand.hold.inside(), 2 + index, false)
        };
        Ok([item(0)?, item(1)?])
    }

    pub(super) fn return_words(&mut self, val: Val) -> Attempt {
        let bits = self.born(val.bits);
        let bits = self.ir.unary(crate::ir::Unary::ToBits, bits);
        self.ir.end(End::Return(val.tag, bits));
        Ok(())
    }
}
