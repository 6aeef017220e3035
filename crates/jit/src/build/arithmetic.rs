//! Arithmetic on integers and floats, wherever [`creole_vm::quick`] has an answer.

use super::state::Val;
use super::{Attempt, Builder, Declined};
use crate::ir::{Binary, Ref, Test, Unary};
use creole_bytecode::{BinaryOp, Instruction, Op, Tag, Tags, UnaryOp, aux};

pub const NUMBERS: Tags = Tags::of(&[Tag::Int, Tag::Float]);

impl Builder<'_> {
    pub(super) fn arithmetic(&mut self, it: &Instruction, has_right: bool) -> Attempt {
        let joins = it.op == Op::Add && it.has(aux::JOINS);
        let (tag, left) = self.peek_one_of(1, if joins { NUMBERS | Tag::Str.into() } else { NUMBERS })?;
        if tag == Tag::Str {
            self.peek_one_of(2, Tag::Str.into())?;
            return self.join(it, 1..3);
        }
        let right = if has_right { self.peek_one_of(2, NUMBERS)?.1.val } else { Val::of(Tag::Int, it.int(2).into()) };
        let op = BinaryOp::from_aux(it.aux);
        let result = match left.val.is(Tag::Int) && right.is(Tag::Int) {
            true => Val::of(Tag::Int, self.integers(op, left.val.bits, right.bits)?),
            false => Val::of(Tag::Float, self.floats(op, left.val, right)?),
        };
        self.give(result, 1..2 + usize::from(has_right))
    }

    pub(super) fn checked(&mut self, op: Binary, left: Ref, right: Ref) -> Attempt<Ref> {
        let [result, has_overflowed] = self.ir.checked(op, left, right);
        self.guard_not(has_overflowed).map(|()| result)
    }

    fn integers(&mut self, op: BinaryOp, left: Ref, right: Ref) -> Attempt<Ref> {
        Ok(match op {
            BinaryOp::Add | BinaryOp::Increment => self.checked(Binary::Add, left, right)?,
            BinaryOp::Sub | BinaryOp::Decrement => self.checked(Binary::Sub, left, right)?,
            BinaryOp::Mul => self.checked(Binary::Mul, left, right)?,
            BinaryOp::And => self.ir.binary(Binary::And, left, right),
            BinaryOp::Or => self.ir.binary(Binary::Or, left, right),
            BinaryOp::Xor => self.ir.binary(Binary::Xor, left, right),
            BinaryOp::Rem | BinaryOp::Mod | BinaryOp::FloorDiv => self.divide(op, left, right)?,
            BinaryOp::Shr => {
                self.require(Test::Below, right, 64)?;
                self.ir.binary(Binary::Shr, left, right)
            }
            BinaryOp::Shl => {
                self.require(Test::Below, right, 64)?;
                let shifted = self.ir.binary(Binary::Shl, left, right);
                let restored = self.ir.binary(Binary::Shr, shifted, right);
                self.require(Test::Equal, restored, left)?;
                shifted
            }
            _ => return Err(Declined),
        })
    }

    /// The two kinds of remainder agree, and are cheaper, until a dividend has been negative.
    fn divide(&mut self, op: BinaryOp, left: Ref, right: Ref) -> Attempt<Ref> {
        self.require(Test::Greater, right, 0)?;
        if !self.is_careful() && op != BinaryOp::FloorDiv {
            self.require(Test::GreaterOrEqual, left, 0)?;
            return Ok(self.ir.binary(Binary::UnsignedRem, left, right));
        }
        let remainder = self.ir.binary(Binary::Rem, left, right);
        let sign = self.ir.binary(Binary::Shr, remainder, 63);
        let (truncated, correction) = match op {
            BinaryOp::Rem => return Ok(remainder),
            BinaryOp::Mod => (remainder, self.ir.binary(Binary::And, sign, right)),
            _ => (self.ir.binary(Binary::Div, left, right), sign),
        };
        Ok(self.ir.binary(Binary::Add, truncated, correction))
    }

    pub(super) fn as_float(&mut self, number: Val) -> Ref {
        if number.is(Tag::Int) { self.ir.unary(Unary::ToFloat, number.bits) } else { number.bits }
    }

    fn floats(&mut self, op: BinaryOp, left: Val, right: Val) -> Attempt<Ref> {
        let op = match op {
            BinaryOp::Add | BinaryOp::Increment => Binary::Add,
            BinaryOp::Sub | BinaryOp::Decrement => Binary::Sub,
            BinaryOp::Mul => Binary::Mul,
            BinaryOp::Div => Binary::Div,
            _ => return Err(Declined),
        };
        let (left, right) = (self.as_float(left), self.as_float(right));
        if op == Binary::Div {
            self.require(Test::NotEqual, right, Ref::Float(0))?;
        }
        Ok(self.ir.binary(op, left, right))
    }

    pub(super) fn unary(&mut self, it: &Instruction) -> Attempt {
        let result = match UnaryOp::from_aux(it.aux) {
            op @ (UnaryOp::Truth | UnaryOp::Not) => {
                let truth = self.truth(1)?;
                Val::of(
                    Tag::Bool,
                    self.ir.test(if op == UnaryOp::Not { Test::Equal } else { Test::NotEqual }, truth, 0),
                )
            }
            op => match (op, self.peek_one_of(1, NUMBERS)?) {
                (UnaryOp::Negate, (Tag::Int, it)) => {
                    Val::of(Tag::Int, self.checked(Binary::Sub, Ref::Int(0), it.val.bits)?)
                }
                (UnaryOp::Negate, (_, it)) => Val::of(Tag::Float, self.ir.unary(Unary::Negate, it.val.bits)),
                (UnaryOp::Invert, (Tag::Int, it)) => Val::of(Tag::Int, self.ir.binary(Binary::Xor, it.val.bits, -1)),
                _ => return Err(Declined),
            },
        };
        self.give(result, [1])
    }
}
