//! Guards, the exits that they take, and the splitting of an instruction into cases.

use super::state::{BARE, Edge, Hold, State, Val};
use super::unborn::Unborn;
use super::{Attempt, Builder, Declined};
use crate::exit::{Activation, CodeRef, Exit, Header, Loose, Reason, Source};
use crate::ir::{Binary, End, Inst, Ref, Test, Unary};
use creole_bytecode::{Tag, Tags};
use creole_heap::HashMap;

const MAX_SAVED_WORDS: usize = 2048;

#[derive(Clone, Copy, PartialEq)]
pub enum Question {
    /// Of an operand, behind so many cells.
    Tag(usize, usize),
    Shape,
    Callee,
    Receiver,
    /// Whether there is a quick answer.
    Answer,
}

/// A value that a callee has given, and its code and way of exit unless it is a loop's generator.
#[derive(Clone, Copy)]
pub struct Completion(pub Val, pub Option<(CodeRef, u8)>);

/// The words that an exit needs of machine code.
struct Words<'a> {
    saved: Vec<Ref>,
    constants: &'a mut HashMap<u64, u16>,
    state: &'a State,
}

impl Words<'_> {
    fn source(&mut self, word: Ref) -> Source {
        let constant = match word {
            Ref::Unborn(number) if self.state.unborn_at(word).is_some() => return Source::Unborn(number as u16),
            Ref::Int(value) if let Ok(small) = value.try_into() => return Source::Small(small),
            Ref::Float(bits) => Some(bits),
            _ => word.constant().map(|constant| constant as u64),
        };
        if let Some(constant) = constant {
            let next = self.constants.len() as u16;
            return Source::Constant(*self.constants.entry(constant).or_insert(next));
        }
        Source::Saved(self.saved.iter().position(|&known| known == word).unwrap_or_else(|| {
            self.saved.push(word);
            self.saved.len() - 1
        }) as u16)
    }

    fn loose(&mut self, val: Val, hold: Hold) -> Loose {
        Loose { tag: self.source(val.tag), bits: self.source(val.bits), is_borrowed: hold.is_lent() }
    }
}

impl Builder<'_> {
    fn exit(&mut self, reason: Reason) -> usize {
        let mut words = Words { saved: Vec::new(), constants: &mut self.exit_constants, state: &self.state };
        let earlier = self.exits.last().map_or(&[][..], |exit| &exit.frames);
        let reason = match self.cases.completion.filter(|_| reason == Reason::Guard) {
            Some(Completion(val, Some((callee, how)))) => Reason::Returned(callee, how, words.loose(val, Hold::Owned)),
            Some(Completion(val, None)) => Reason::Yielded(words.loose(val, Hold::Owned)),
            None => reason,
        };
        let frames = self.state.scopes.iter().enumerate().map(|(depth, scope)| {
            let slots = self.state.slots[scope.first..][..scope.registers].iter().enumerate();
            let away = slots.filter(|(_, slot)| !slot.is_presentable());
            let registers = away.map(|(index, slot)| (index as u16, words.loose(slot.val, slot.hold))).collect();
            let (arguments, exit) = (scope.arguments, scope.exit);
            let header = (!scope.is_pushed).then(|| Header {
                function: (scope.function != Ref::Unloaded).then(|| words.source(scope.function)),
                arguments,
                exit,
            });
            let home = scope.generator.map(|(_, frame)| words.source(frame));
            let activation = Activation { code: scope.code, pc: scope.pc as u32, home, header, registers };
            earlier.get(depth).filter(|same| ***same == activation).cloned().unwrap_or_else(|| activation.into())
        });
        let frames = frames.collect();
        let sources = |block: &Unborn| (block.kind, block.words.iter().map(|&word| words.source(word)).collect());
        let (unborn, words) = (self.state.unborn.iter().map(sources).collect(), words.saved);
        let record = self.record();
        let exit =
            Exit { frames, unborn, reason, version: record.version, misses: record.misses, times_taken: 0.into() };
        if words.len() > MAX_SAVED_WORDS {
            self.work += super::MAX_WORK;
        }
        if self.exits.last() != Some(&exit) || self.ir.exits.last() != Some(&words) {
            self.exits.push(exit);
            self.ir.exits.push(words);
        }
        self.exits.len() - 1
    }

    pub(super) fn leave(&mut self, reason: Reason) {
        let exit = self.exit(reason);
        self.ir.end(End::Exit(exit));
    }

    pub(super) fn leave_if(&mut self, word: Ref, truth: bool, reason: Reason) {
        if word.constant().is_none_or(|constant| (constant != 0) == truth) {
            let exit = self.exit(reason);
            self.ir.push(Inst::Guard(word, !truth, exit));
        }
    }

    /// Goes on where the word is true, and gives the edge where it is not.
    pub(super) fn fork(&mut self, word: Ref, other_is_cold: bool) -> Edge {
        Edge { block: self.ir.fork(word, other_is_cold), state: self.state.clone(), is_backward: false }
    }

    /// Leaves the case in which the word is zero to a slower way.
    pub(super) fn decline_unless(&mut self, word: Ref) {
        let edge = self.fork(word, true);
        self.cases.declined.push(edge);
    }

    fn guard_truth(&mut self, word: Ref, truth: bool) -> Attempt {
        match word.constant().map(|constant| constant != 0) {
            Some(known) if known == truth => {}
            _ if self.cases.completion.is_some() => self.leave_if(word, !truth, Reason::Guard),
            Some(_) => return Err(Declined),
            None if self.is_careful() => {
                let word = if truth { word } else { self.ir.not(word) };
                self.decline_unless(word);
            }
            None => self.leave_if(word, !truth, Reason::Guard),
        }
        Ok(())
    }

    pub(super) fn guard(&mut self, word: Ref) -> Attempt {
        self.guard_truth(word, true)
    }

    pub(super) fn guard_not(&mut self, word: Ref) -> Attempt {
        self.guard_truth(word, false)
    }

    pub(super) fn require(&mut self, test: Test, left: Ref, right: impl Into<Ref>) -> Attempt {
        let holds = self.ir.test(test, left, right);
        self.guard(holds)
    }

    /// Takes the first answer that passes its test. The instruction is built again for each of the others, which
    /// are told apart by their keys. If none passes, a guard fails; with `is_open`, the instruction declines.
    pub(super) fn choose<T: Copy>(
        &mut self,
        question: Question,
        answers: impl IntoIterator<Item = (usize, T)>,
        is_open: bool,
        test: impl Fn(&mut Self, T) -> Ref,
    ) -> Attempt<T> {
        let is_left = |(key, _): &(usize, T)| !self.cases.excluded.contains(&(question, *key));
        let answers: Vec<_> = answers.into_iter().filter(is_left).collect();
        for (index, &(key, answer)) in answers.iter().enumerate() {
            let passes = test(self, answer);
            match passes.constant() {
                Some(0) => continue,
                Some(_) => {}
                None if index + 1 == answers.len() && !is_open => self.guard(passes)?,
                None => {
                    let (edge, excluded) = (self.fork(passes, false), &self.cases.excluded);
                    self.cases.waiting.push((edge, [&excluded[..], &[(question, key)]].concat()));
                }
            }
            return Ok(answer);
        }
        Err(Declined)
    }

    /// Whether a value, whose tag is loaded, has one of the tags.
    pub(super) fn has_tag(&mut self, val: Val, wanted: Tags) -> Ref {
        let (possible, others) = (val.tags & wanted, val.tags.without(wanted));
        if possible == Tags::NONE || others == Tags::NONE {
            return Ref::Int((others == Tags::NONE).into());
        }
        let (lowest, highest) = (possible.0.trailing_zeros(), possible.0.ilog2());
        let (below, above) = (Tags((1 << lowest) - 1), Tags(!0 << highest << 1));
        match (possible.single(), others.single()) {
            (Some(tag), _) => self.ir.test(Test::Equal, val.tag, tag),
            (_, Some(tag)) => self.ir.test(Test::NotEqual, val.tag, tag),
            _ if others.within(above) => self.ir.test(Test::LessOrEqual, val.tag, i64::from(highest)),
            _ if others.within(below) => self.ir.test(Test::GreaterOrEqual, val.tag, i64::from(lowest)),
            _ if others.within(below | above) => {
                let distance = self.ir.binary(Binary::Sub, val.tag, i64::from(lowest));
                self.ir.test(Test::Below, distance, i64::from(highest - lowest + 1))
            }
            _ => {
                let shifted = self.ir.binary(Binary::Shr, i64::from(possible.0).into(), val.tag);
                self.ir.binary(Binary::And, shifted, 1)
            }
        }
    }

    fn narrowed(&mut self, val: Val, tags: Tags) -> Val {
        let tags = if val.tags.meets(tags) { val.tags & tags } else { tags };
        let bits = match val.bits {
            _ if tags.within(BARE) => Ref::Int(0),
            bits if bits != Ref::Unloaded && tags == Tag::Float.into() => self.ir.unary(Unary::FromBits, bits),
            bits => bits,
        };
        Val { tags, tag: tags.single().map_or(val.tag, Ref::from), bits }
    }

    /// Records that a value has one of the tags, wherever its tag is known to be.
    pub(super) fn learn_tags(&mut self, val: Val, tags: Tags) -> Val {
        let narrowed = self.narrowed(val, tags);
        if val.tag.constant().is_none() {
            for index in 0..self.state.slots.len() {
                let other = self.state.slots[index].val;
                if other.tag == val.tag {
                    let val = if other == val { narrowed } else { self.narrowed(other, narrowed.tags) };
                    let slot = &mut self.state.slots[index];
                    slot.val = val;
                    if !val.may_be_counted() && slot.hold.is_lent() {
                        slot.hold = Hold::Owned;
                    }
                }
            }
            self.learn_word(val.tag, narrowed.tag);
        }
        narrowed
    }

    pub(super) fn expect(&mut self, val: Val, tags: impl Into<Tags>) -> Attempt<Val> {
        let tags = tags.into();
        let passes = self.has_tag(val, tags);
        self.guard(passes)?;
        Ok(self.learn_tags(val, tags))
    }
}
