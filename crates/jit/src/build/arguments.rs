//! Passing arguments and results, within a language or across two.

use super::guards::Completion;
use super::operands::{ARRAYS, likely};
use super::state::{Hold, Operand, Val};
use super::{Attempt, Builder, Declined};
use crate::exit::Kind;
use crate::profile::LEVELS;
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Tag, Tags, Wish, aux};
use creole_vm::{Code, Language};

/// An argument whose guards have passed.
#[derive(Clone, Copy)]
pub struct Argument {
    /// Its place among the instruction's operands.
    pub index: usize,
    pub operand: Operand,
    pub form: Form,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    /// The operand is the value, which may have to be admitted.
    Value,
    /// The operand is lent by a variable, and ready.
    Lent,
    /// A container with identity that goes to a parameter by reference.
    Aliased,
    /// The operand becomes a list view.
    Listed,
}

impl Builder<'_> {
    /// The guards that let a value cross. Arrays need none, since [`Builder::admit`] converts them.
    pub(super) fn expect_admissible(&mut self, val: Val, from: &Language, to: &Language) -> Attempt {
        if from == to {
            return Ok(());
        }
        // Whether an array becomes a list depends on its keys, which is left to the interpreter.
        if self.cx.hands_lists && to.ties_arrays && val.tags.meets(ARRAYS) {
            let is_other = self.has_tag(val, Tags::ALL.without(ARRAYS));
            self.guard(is_other)?;
        }
        self.expect_neutral_text(val)
    }

    pub(super) fn admit(&mut self, operand: Operand, from: &Language, to: &Language) -> Operand {
        let (foreign, own) = if to.ties_arrays { (Tag::Array, Tag::DictView) } else { (Tag::DictView, Tag::Array) };
        if from == to || !operand.val.tags.has(foreign) {
            return operand;
        }
        if operand.val.is(Tag::DictView) {
            let place = super::state::Place::in_cell(operand.val.bits);
            if self.known(place) == Some(Tag::Array.into()) {
                let array = self.with_bits(place, Val::unknown(Tag::Array.into()));
                let array = self.own(Operand::new(array, Hold::FROM_HEAP));
                (!operand.hold.is_lent()).then(|| self.release(operand.val));
                return array.into();
            }
        }
        let mut val = self.own(operand);
        if let Some(cell) = val.is(Tag::Array).then(|| self.unborn_cell(Kind::Cell, val)).flatten() {
            return Operand::owned(Tag::DictView, cell);
        }
        val.bits = self.born(val.bits);
        let [tag, bits] = match to.ties_arrays {
            true => self.ir.call(function!(runtime::view_array), &[val.tag, val.bits]),
            false => self.ir.call(function!(runtime::unview_array), &[self.worker(), val.tag, val.bits]),
        };
        let tags = val.tags.without(foreign.into()) | own.into();
        Val::returned(tags, [tags.single().map_or(tag, Into::into), bits]).into()
    }

    /// Guards what a frame has given, for the instruction's operand, and admits it.
    pub(super) fn accept_result(&mut self, completion: Completion, index: usize, from: &Language) -> Attempt<Operand> {
        let (seen, to) = (self.seen(index).results, self.code().language);
        let tags = match completion.1 {
            Some((_, how)) if how & creole_vm::tier::exit::CONSTRUCTS != 0 => Tag::Null.into(),
            _ => likely(if from != to && seen.meets(ARRAYS) { seen | ARRAYS } else { seen }, Tags::PLAIN),
        };
        self.cases.completion = Some(completion);
        let val = self.expect(completion.0, tags)?;
        self.expect_admissible(val, from, to)?;
        self.cases.completion = None;
        Ok(self.admit(val.into(), from, to))
    }

    pub(super) fn argument(
        &mut self,
        it: &Instruction,
        index: usize,
        callee: &Code,
        position: usize,
    ) -> Attempt<Argument> {
        let (word, caller) = (it.word(index), self.code());
        let is_variable =
            it.has(aux::PLACES) && word.constant().is_none() && word.register() < caller.proto.locals.len();
        let passed = |operand, form| Ok(Argument { index, operand, form });
        if callee.takes_reference(position, None) {
            return match is_variable {
                true => passed(self.enclose(index, Tag::Ref)?, Form::Lent),
                false if word.is_taken() && self.seen(index).levels[0] == Tag::Ref.into() => {
                    passed(self.peek_through(index, Tags::NONE, Tags::NONE, Tag::Ref.into())?, Form::Value)
                }
                false if callee.may_reassign(position) => Err(Declined),
                false => passed(
                    self.peek_one_of(index, caller.language.containers & Tags::of(&[Tag::List, Tag::Dict]))?.1,
                    Form::Aliased,
                ),
            };
        }
        let (crosses, seen) = (caller.language != callee.language, self.seen(index).levels);
        let wish = callee.parameter_for(position, None).map_or(Wish::Any, |(_, parameter)| parameter.wish);
        let may_tie = is_variable && callee.language.ties_arrays;
        let ties = may_tie && (0..LEVELS).any(|level| seen[level].has(Tag::Array));
        let allowed = if may_tie && !ties { Tags::PLAIN.without(Tag::Array.into()) } else { Tags::PLAIN };
        let apart = match wish {
            Wish::List => ARRAYS,
            _ if ties => Tag::Array.into(),
            _ => Tags::NONE,
        };
        // A seal is a tie that may hold anything, so the value is looked at first.
        let (mut operand, mut form) = (self.peek_through(index, Tags::INDIRECT, apart, allowed)?, Form::Value);
        if ties && operand.val.is(Tag::Array) {
            let tie = self.enclose(index, Tag::Tie)?;
            (operand, form) = (Operand { val: Val::of(Tag::DictView, tie.val.bits), ..tie }, Form::Lent);
        }
        self.expect_admissible(operand.val, caller.language, callee.language)?;
        match wish {
            Wish::List if operand.val.tags.meets(ARRAYS) => {
                let array = self.container(operand)?.block();
                self.expect_packed(array)?;
                passed(operand, Form::Listed)
            }
            Wish::Bytes if crosses && operand.val.tags.has(Tag::Str) => Err(Declined),
            _ => passed(operand, form),
        }
    }

    /// The argument in the callee's form. Its temporary is consumed.
    pub(super) fn pass_argument(&mut self, argument: Argument, callee: &Code) -> Operand {
        let Argument { index, operand, form } = argument;
        let (operand, from) =
            (if form == Form::Lent { operand } else { self.acquire(index, operand) }, self.code().language);
        match form {
            Form::Lent => operand,
            Form::Value => self.admit(operand, from, callee.language),
            Form::Listed => {
                let view = self.admit(operand, from, callee.language);
                Operand { val: Val::of(Tag::ListView, view.val.bits), ..view }
            }
            Form::Aliased => {
                let val = self.own(operand);
                if let Some(cell) = self.unborn_cell(Kind::AliasingCell, val) {
                    return Operand::owned(Tag::Ref, cell);
                }
                let [cell] = self.ir.call(function!(runtime::aliasing_cell), &[val.tag, val.bits]);
                let place = super::state::Place::in_cell(cell);
                self.remember(place, val.tag);
                self.remember(place.payload(), val.bits);
                Operand::owned(Tag::Ref, cell)
            }
        }
    }
}
