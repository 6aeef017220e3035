//! Comparisons, truth and branches, wherever [`creole_vm::quick`] has an answer.

use super::arithmetic::NUMBERS;
use super::state::{Region, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, Ref, Test, Unary};
use crate::runtime::{self, function};
use creole_bytecode::{Comparison, Instruction, Op, Tag, Tags, aux};
use creole_heap::layout;
use creole_vm::quick;

/// Values with these tags are the same exactly when their words are.
const IMMEDIATES: Tags = Tags::of(&[Tag::Null, Tag::Bool, Tag::Int]);

fn test_for(comparison: Comparison) -> Test {
    match comparison {
        Comparison::Less => Test::Less,
        Comparison::LessOrEqual => Test::LessOrEqual,
        Comparison::Greater => Test::Greater,
        Comparison::GreaterOrEqual => Test::GreaterOrEqual,
        _ if comparison.is_negated() => Test::NotEqual,
        _ => Test::Equal,
    }
}

impl Builder<'_> {
    /// Ends the instruction with a jump if the word's truth is as given.
    pub(super) fn decide(&mut self, it: &Instruction, word: Ref, jumps_if: bool) -> Attempt {
        self.decide_learning(it, word, jumps_if, |_, _| {})
    }

    fn decide_learning(
        &mut self,
        it: &Instruction,
        word: Ref,
        jumps_if: bool,
        learn: impl Fn(&mut Self, bool),
    ) -> Attempt {
        let arrive = |builder: &mut Self, truth: bool| {
            learn(builder, truth);
            builder.go_to(it.target().filter(|_| truth == jumps_if).unwrap_or(it.next()));
        };
        match word.constant() {
            Some(known) => arrive(self, known != 0),
            None => {
                let other = self.fork(word, false);
                arrive(self, true);
                self.resume(other);
                arrive(self, false);
            }
        }
        Ok(())
    }

    fn are_identical(&mut self, left: Val, right: Val) -> Ref {
        let (left, right) = if left.tags.single().is_some() { (right, left) } else { (left, right) };
        let same_tag = match right.tags.single() {
            Some(_) => self.has_tag(left, right.tags),
            None => self.ir.test(Test::Equal, left.tag, right.tag),
        };
        if same_tag == Ref::Int(0) || right.is(Tag::Null) {
            return same_tag;
        }
        let (a, b) = (self.ir.unary(Unary::ToBits, left.bits), self.ir.unary(Unary::ToBits, right.bits));
        let mut same_bits = self.ir.test(Test::Equal, a, b);
        if (left.tags & right.tags).has(Tag::Null) {
            let is_null = self.has_tag(right, Tag::Null.into());
            same_bits = self.ir.binary(Binary::Or, same_bits, is_null);
        }
        if same_tag == Ref::Int(1) { same_bits } else { self.ir.binary(Binary::And, same_tag, same_bits) }
    }

    /// The operand as a float, which an integer must convert to exactly.
    fn exactly(&mut self, number: Val) -> Attempt<Ref> {
        if number.is(Tag::Int) {
            let shifted = self.ir.binary(Binary::Add, number.bits, quick::EXACT as i64);
            self.require(Test::Below, shifted, 2 * quick::EXACT as i64)?;
        }
        Ok(self.as_float(number))
    }

    fn comparison(&mut self, it: &Instruction) -> Attempt<Ref> {
        let (comparison, test) = (Comparison::from_aux(it.aux), test_for(Comparison::from_aux(it.aux)));
        let operands = |builder: &mut Self, apart: Tags| -> Attempt<_> {
            let left = builder.peek_apart(1, apart)?.val;
            Ok((
                left,
                if it.op == Op::BranchInt {
                    Val::of(Tag::Int, it.int(2).into())
                } else {
                    builder.peek_apart(2, apart)?.val
                },
            ))
        };
        if comparison.is_strict() {
            let (left, right) = operands(self, Tags::NONE)?;
            if matches!(comparison, Comparison::Is | Comparison::IsNot)
                || left.tags.within(IMMEDIATES)
                || right.tags.within(IMMEDIATES)
            {
                let same = self.are_identical(left, right);
                return Ok(if comparison.is_negated() { self.ir.not(same) } else { same });
            }
        }
        let (left, right) = operands(self, NUMBERS | Tag::Str.into())?;
        let by_bytes = !comparison.is_ordering() && !matches!(comparison, Comparison::Alike | Comparison::NotAlike);
        let same = match (left.tags.single(), right.tags.single()) {
            (Some(Tag::Int), Some(Tag::Int)) | (Some(Tag::Float), Some(Tag::Float)) => {
                return Ok(self.ir.test(test, left.bits, right.bits));
            }
            (Some(Tag::Int | Tag::Float), Some(Tag::Int | Tag::Float)) if !comparison.is_strict() => {
                let (left, right) = (self.exactly(left)?, self.exactly(right)?);
                return Ok(self.ir.test(test, left, right));
            }
            (Some(Tag::Str), Some(Tag::Str)) if by_bytes => self.same_text(left.bits, right.bits),

            _ => return Err(Declined),
        };
        Ok(if comparison.is_negated() { self.ir.not(same) } else { same })
    }

    pub(super) fn compare(&mut self, it: &Instruction) -> Attempt {
        let (holds, operands) = (self.comparison(it)?, 1..2 + usize::from(it.op != Op::BranchInt));
        if it.op == Op::Compare {
            return self.give(Val::of(Tag::Bool, holds), operands);
        }
        self.consume(operands);
        self.decide(it, holds, it.has(aux::WHEN))
    }

    /// A word that is zero exactly when the operand is false.
    pub(super) fn truth(&mut self, index: usize) -> Attempt<Ref> {
        let known = IMMEDIATES | Tags::of(&[Tag::Float, Tag::Str, Tag::Array, Tag::List, Tag::Tuple, Tag::Dict]);
        let objects = if self.record().refused { Tags::NONE } else { Tag::Object.into() };
        let (tag, operand) = self.peek_one_of(index, known | objects)?;
        let bits = operand.val.bits;
        Ok(match tag {
            Tag::Null | Tag::Bool | Tag::Int => bits,
            Tag::Object => {
                let shape = self.shape_of(bits);
                let class = self.read(Region::Frozen, shape, layout::SHAPE_OWNER);
                let habits = self.ir.load(crate::ir::Width::Half, class, creole_vm::tier::layout::TYPE_HABITS);
                let is_true = self.ir.binary(Binary::And, habits, i64::from(creole_vm::Habits::TRUE.0));
                self.guard(is_true).map(|()| Ref::Int(1))?
            }
            Tag::Float => {
                let is_number = self.ir.test(Test::Equal, bits, bits);
                self.guard(is_number)?;
                self.ir.test(Test::NotEqual, bits, Ref::Float(0))
            }
            Tag::Str => {
                let is_zero = self.is_character(bits, b'0');
                self.guard_not(is_zero)?;
                self.read(Region::Frozen, bits, layout::STR_LEN)
            }
            _ => self.length(tag, bits),
        })
    }

    pub(super) fn branch_on_truth(&mut self, it: &Instruction) -> Attempt {
        let truth = self.truth(1)?;
        self.consume([1]);
        self.decide(it, truth, it.has(aux::WHEN))
    }

    pub(super) fn branch_on_tag(&mut self, it: &Instruction) -> Attempt {
        let (tags, unset) = (Tags(it.word(2).0), Tags::from(Tag::Unset));
        let wanted = if tags.has(Tag::Null) && it.has(aux::QUIET) { tags | unset } else { tags };
        let allowed = if tags.has(Tag::Unset) || it.has(aux::QUIET) { Tags::PLAIN | unset } else { Tags::PLAIN };
        let val = self.peek_through(1, Tags::INDIRECT, Tags::NONE, allowed)?.val;
        let holds = self.has_tag(val, wanted);
        self.decide_learning(it, holds, it.has(aux::WHEN), |builder, holds| {
            builder.learn_tags(val, if holds { wanted } else { Tags::ALL.without(wanted) });
            builder.consume([1]);
        })
    }

    pub(super) fn is_a(&mut self, _: &Instruction) -> Attempt {
        let value = self.peek(1)?.val;
        let class = self.peek_one_of(2, Tags::of(&[Tag::Object, Tag::Null]))?.1.val;
        let verdict = if class.is(Tag::Object) {
            self.verdict(value, class.bits, None)
        } else {
            let arguments = [Ref::to(self.code().language), value.tag, self.born(value.bits)];
            self.ir.call::<1>(function!(runtime::is_of_unloaded_class), &arguments)[0]
        };
        self.require(Test::GreaterOrEqual, verdict, 0)?;
        self.give(Val::of(Tag::Bool, verdict), [1, 2])
    }
}
