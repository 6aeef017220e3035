//! Loads and stores in the heap. What a place is known to hold is not loaded again, so neither is it guarded again.

use super::state::{BARE, Hold, Operand, Place, Region, Val};
use super::{Attempt, Builder};
use crate::ir::{Ref, Test, Unary, Width};
use creole_bytecode::{Tag, Tags};
use creole_heap::{Value, layout};

const MAX_FACTS: usize = 64;

impl Builder<'_> {
    pub(super) fn known(&self, place: Place) -> Option<Ref> {
        let fact = || self.state.memory.iter().find(|(other, _)| *other == place).map(|&(_, word)| word);
        self.state.unborn_word(place).or_else(fact)
    }

    pub(super) fn remember(&mut self, place: Place, word: Ref) {
        if place.base.unborn().is_some() {
            word.constant().inspect(|_| _ = self.state.set_unborn_word(place, word));
        } else if place.region != Region::Volatile {
            self.state.memory.retain(|(other, _)| *other != place);
            if self.state.memory.len() == MAX_FACTS {
                self.state.memory.remove(0);
            }
            self.state.memory.push((place, word));
        }
    }

    pub(super) fn forget(&mut self, region: Region) {
        self.state.memory.retain(|(place, _)| place.region != region);
    }

    /// Records that a word has been found equal to another, which is more telling.
    pub(super) fn learn_word(&mut self, word: Ref, better: Ref) {
        let facts = self.state.memory.iter_mut().map(|(_, known)| known);
        let words = self.state.unborn.iter_mut().flat_map(|block| &mut block.words);
        facts.chain(words).filter(|known| **known == word).for_each(|known| *known = better);
    }

    pub(super) fn read_as(&mut self, width: Width, place: Place) -> Ref {
        let word = match self.known(place) {
            Some(word) => self.ir.unary(if width == Width::Float { Unary::FromBits } else { Unary::ToBits }, word),
            None => self.ir.load(width, place.base, place.offset),
        };
        self.remember(place, word);
        word
    }

    pub(super) fn read(&mut self, region: Region, base: Ref, offset: usize) -> Ref {
        self.read_as(Width::Word, Place::new(region, base, offset))
    }

    /// Guards that a place holds a constant.
    pub(super) fn expect_word(&mut self, place: Place, wanted: Ref) -> Attempt {
        let word = self.read_as(Width::Word, place);
        self.require(Test::Equal, word, wanted)?;
        self.remember(place, wanted);
        Ok(())
    }

    pub(super) fn write(&mut self, place: Place, word: Ref) {
        if self.state.set_unborn_word(place, word) {
            return;
        }
        let word = self.born(word);
        if self.state.set_unborn_word(place, word) {
            return;
        }
        if self.known(place) != Some(word) {
            self.ir.set_word(place.base, place.offset, word);
        }
        let is_elsewhere = |other: &Place| {
            let are_apart = matches!((other.base, place.base), (Ref::Address(a), Ref::Address(b)) if a != b);
            other.region != place.region || other.offset != place.offset || are_apart
        };
        self.state.memory.retain(|(other, known)| is_elsewhere(other) || *known == word);
        self.remember(place, word);
    }

    /// The value in a place, with only its tag loaded.
    pub(super) fn tag_at(&mut self, place: Place) -> Val {
        let tag = self.read_as(Width::Word, place);
        // In a case that cannot happen, the place may be known to hold some other kind of word.
        let known = tag.constant().and_then(|tag| Tag::ALL.get(tag as usize));
        Val { tag, ..Val::unknown(known.map_or(Tags::ALL, |&tag| tag.into())) }
    }

    pub(super) fn with_bits(&mut self, place: Place, val: Val) -> Val {
        if val.bits != Ref::Unloaded {
            return val;
        }
        Val { bits: self.read_as(if val.is(Tag::Float) { Width::Float } else { Width::Word }, place.payload()), ..val }
    }

    /// The value in a place, which is guarded to have one of the tags.
    pub(super) fn value_at(&mut self, place: Place, tags: Tags) -> Attempt<Val> {
        let val = self.tag_at(place);
        // What is known outweighs what was seen, which may have been in another caller.
        let tags =
            if val.tags.within(Tags::PLAIN) && tags.within(Tags::PLAIN) && !val.tags.meets(super::operands::ARRAYS) {
                val.tags
            } else {
                tags
            };
        let val = self.expect(val, tags)?;
        Ok(self.with_bits(place, val))
    }

    /// Writes a value's words, and takes no care of counts.
    pub(super) fn write_value(&mut self, place: Place, val: Val, old: Tags) {
        if old != val.tags || old.single().is_none() {
            self.write(place, val.tag);
        }
        if !val.tags.within(BARE) || !old.within(BARE) {
            self.write(place.payload(), val.bits);
        }
    }

    /// Replaces what a place holds, which is no cell to assign through.
    pub(super) fn overwrite(&mut self, place: Place, mut old: Val, value: Operand) {
        let val = self.own(value);
        if old.may_be_counted() {
            self.own_where(|slot| matches!(slot.hold, Hold::Borrowed { deep: true, .. }));
            old = self.with_bits(place, old);
        }
        self.write_value(place, val, old.tags);
        self.release(old);
    }

    pub(super) fn shape_of(&mut self, object: Ref) -> Ref {
        self.read(Region::Shapes, object, layout::OBJECT_SHAPE)
    }

    /// A value that is alive whenever the machine code is valid.
    pub(super) fn constant(&mut self, value: &Value, hold: Hold) -> Operand {
        let bits = match value.tag() {
            Tag::Unset | Tag::Null => Ref::Int(0),
            Tag::Float => Ref::Float(value.bits()),
            Tag::Bool | Tag::Int => Ref::Int(value.bits() as i64),
            _ => {
                self.constants.insert(value.bits() as usize, value.clone());
                Ref::Address(value.bits() as usize)
            }
        };
        let is_class = creole_vm::Type::from_value(value).is_some();
        Operand::new(Val::of(value.tag(), bits), if is_class { Hold::Pinned } else { hold })
    }

    /// The value behind a constant block's address.
    pub(super) fn constant_at(&self, bits: Ref) -> Option<&Value> {
        if let Ref::Address(address) = bits { self.constants.get(&address) } else { None }
    }
}
