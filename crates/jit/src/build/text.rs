//! Strings: joining, comparing, single characters, and the facts that let them cross as they are.

use super::state::{Hold, Operand, Place, Region, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, Graph, Ref, Test, Width};
use crate::runtime::{self, function};
use crate::tiering::BUFFER_WORDS;
use creole_bytecode::{Instruction, Tag, Tags};
use creole_heap::{Value, layout};
use std::ops::Range;

/// Tests a string's flag, which is clear until the string has been scanned.
fn has_fact(ir: &mut Graph, text: Ref, flag: u8, scan: (&'static str, Ref)) -> [Ref; 1] {
    let flags = ir.load(Width::Byte, text, layout::FLAGS);
    let is_known = ir.binary(Binary::And, flags, i64::from(flag));
    ir.unless(is_known, [is_known], |ir| ir.call(scan, &[text]))
}

impl Builder<'_> {
    fn constant_text(&self, text: Ref) -> Option<&creole_heap::Str> {
        self.constant_at(text)?.as_str()
    }

    /// Guards that a value is not a string that changes when it crosses.
    pub(super) fn expect_neutral_text(&mut self, val: Val) -> Attempt {
        if !val.tags.has(Tag::Str) || self.constant_text(val.bits).is_some_and(|text| text.is_utf8()) {
            return Ok(());
        }
        let is_other = self.has_tag(val, Tags::ALL.without(Tag::Str.into()));
        let is_utf8 = |ir: &mut Graph| has_fact(ir, val.bits, layout::STR_UTF8_FLAG, function!(runtime::is_utf8));
        let [is_neutral] = self.ir.unless(is_other, [Ref::Int(1)], is_utf8);
        self.guard(is_neutral)
    }

    pub(super) fn expect_ascii(&mut self, text: Ref) -> Attempt {
        let flags = Place::new(Region::Frozen, text, layout::FLAGS);
        if self.known(flags).is_none() {
            let [is_ascii] = has_fact(&mut self.ir, text, layout::STR_ASCII_FLAG, function!(runtime::is_ascii));
            self.guard(is_ascii)?;
            self.remember(flags, Ref::Int(layout::STR_ASCII_FLAG.into()));
        }
        Ok(())
    }

    pub(super) fn byte_at(&mut self, text: Ref, index: Ref) -> Ref {
        let address = self.ir.binary(Binary::Add, text, index);
        self.ir.load(Width::Byte, address, layout::STR_BYTES)
    }

    /// The string is known not to be empty.
    pub(super) fn first_byte(&mut self, text: Ref) -> Ref {
        self.read_as(Width::Byte, Place::new(Region::Frozen, text, layout::STR_BYTES))
    }

    /// The shared string of one byte.
    pub(super) fn character(&mut self, byte: Ref) -> Operand {
        let offset = self.ir.binary(Binary::Shl, byte, 3);
        let address = self.ir.binary(Binary::Add, Ref::Address(layout::characters_address()), offset);
        let text = self.ir.word(address, 0);
        self.remember(Place::new(Region::Frozen, text, layout::STR_LEN), Ref::Int(1));
        self.remember(Place::new(Region::Frozen, text, layout::STR_BYTES), byte);
        Operand::new(Val::of(Tag::Str, text), Hold::Pinned)
    }

    pub(super) fn is_character(&mut self, text: Ref, byte: u8) -> Ref {
        let length = self.read(Region::Frozen, text, layout::STR_LEN);
        if length == Ref::Int(1) {
            let first = self.first_byte(text);
            return self.ir.test(Test::Equal, first, i64::from(byte));
        }
        let is_other = self.ir.test(Test::NotEqual, length, 1);
        let [holds] = self.ir.unless(is_other, [Ref::Int(0)], |ir| {
            let first = ir.load(Width::Byte, text, layout::STR_BYTES);
            [ir.test(Test::Equal, first, i64::from(byte))]
        });
        holds
    }

    pub(super) fn same_text(&mut self, left: Ref, right: Ref) -> Ref {
        if let Some(&[byte]) = self.constant_text(right).map(|text| text.as_bytes()) {
            return self.is_character(left, byte);
        }
        let [a, b] = [left, right].map(|text| self.read(Region::Frozen, text, layout::STR_LEN));
        let differ = self.ir.test(Test::NotEqual, a, b);
        let [holds] =
            self.ir.unless(differ, [Ref::Int(0)], |ir| ir.call(function!(runtime::same_text), &[left, right]));
        holds
    }

    /// Writes values to the buffer, and gives the two words that describe them to the runtime.
    pub(super) fn fill_buffer(&mut self, values: &[Val]) -> [Ref; 2] {
        // The birth of a closure uses the buffer too.
        let payloads: Vec<_> = values.iter().map(|val| self.born(val.bits)).collect();
        for (index, (val, bits)) in values.iter().zip(payloads).enumerate() {
            self.ir.set_word(self.buffer(), index * size_of::<Value>(), val.tag);
            self.ir.set_word(self.buffer(), index * size_of::<Value>() + layout::VALUE_PAYLOAD, bits);
        }
        [self.buffer(), Ref::Int(values.len() as i64)]
    }

    /// Joins strings and integers, into the first of them if that is the result too, or a temporary.
    pub(super) fn join(&mut self, it: &Instruction, indexes: Range<usize>) -> Attempt {
        if indexes.is_empty() || indexes.len() > BUFFER_WORDS / 2 {
            return Err(Declined);
        }
        let peek = |index| self.peek_through(index, Tags::INDIRECT, Tags::NONE, Tags::of(&[Tag::Str, Tag::Int]));
        let parts = indexes.clone().map(peek).collect::<Attempt<Vec<_>>>()?;
        let (vals, first, word): (Vec<_>, _, _) =
            (parts.iter().map(|part| part.val).collect(), parts[0], it.word(indexes.start));
        let is_ours = word.is_taken() && first.cell.is_none() && !self.state.slots[self.slot_of(word)].hold.is_lent();
        if !first.val.is(Tag::Str) || !(is_ours || word == it.word(0)) {
            let items = self.fill_buffer(&vals);
            let [joined] = self.ir.call(function!(runtime::join), &items);
            self.guard(joined)?;
            return self.give(Val::of(Tag::Str, joined), indexes);
        }
        self.before_changing(word, first, Tag::Str);
        let [items, count] = self.fill_buffer(&vals[1..]);
        let [joined] = self.ir.call(function!(runtime::append), &[first.val.bits, items, count]);
        self.guard(joined)?;
        self.changed(word, first, joined);
        self.consume(indexes.start + 1..indexes.end);
        if word == it.word(0) {
            return self.go_on();
        }
        let joined = self.move_out(self.slot_of(word));
        self.give(joined, [])
    }
}
