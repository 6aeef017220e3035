//! The instructions that compute. A truth that only the next instruction asks for stays in the flags.

use super::Emitter;
use super::assembler::{Arithmetic, Condition, Operand, RAX, RCX, RDX, Scalar, Shift, Size, Wide, XMM15};
use super::registers::{Location, PRESERVED, VOLATILE};
use crate::ir::{Binary, End, Inst, Ref, Test, Unary};

pub fn immediate(word: Ref) -> Option<i32> {
    word.constant()?.try_into().ok()
}

impl Emitter<'_> {
    fn is_asked_next(&self, truth: Ref) -> bool {
        let Some(position) = truth.number().and_then(|word| self.liveness.only_use(word)) else { return false };
        let (block, position) = (&self.graph.blocks[self.block], position as usize);
        let asks = match block.insts.get(position) {
            Some(Inst::Guard(asked, ..) | Inst::Select(_, asked, ..)) => *asked == truth,
            Some(Inst::Test(_, Test::Equal | Test::NotEqual, asked, Ref::Int(0))) => *asked == truth,
            Some(_) => false,
            None => matches!(block.end, End::Branch(asked, ..) if asked == truth),
        };
        asks && !block.insts[self.position as usize + 1..position].iter().any(|inst| self.liveness.is_needed(inst))
    }

    fn give_truth(&mut self, result: Ref, condition: Condition) {
        if self.is_asked_next(result) {
            self.flags = Some(condition);
        } else {
            let register = self.define(result);
            self.code.set(condition, register);
        }
    }

    /// The condition under which a word is not zero.
    pub(super) fn ask(&mut self, truth: Ref) -> Condition {
        self.flags.take().unwrap_or_else(|| {
            let word = self.read(truth, RAX);
            self.code.test(word);
            Condition::NOT_EQUAL
        })
    }

    pub(super) fn test(&mut self, result: Ref, test: Test, left: Ref, right: Ref) {
        let condition = match test {
            _ if left.is_float() => self.compare_floats(test, left, right),
            Test::Equal if right == Ref::Int(0) => self.ask(left).negated(),
            Test::NotEqual if right == Ref::Int(0) => self.ask(left),
            _ => {
                self.compare(left, right);
                match test {
                    Test::Equal => Condition::EQUAL,
                    Test::NotEqual => Condition::NOT_EQUAL,
                    Test::Less => Condition::LESS,
                    Test::LessOrEqual => Condition::NOT_GREATER,
                    Test::Greater => Condition::GREATER,
                    Test::GreaterOrEqual => Condition::NOT_LESS,
                    Test::Below => Condition::BELOW,
                }
            }
        };
        self.give_truth(result, condition);
    }

    pub(super) fn compare(&mut self, left: Ref, right: Ref) {
        if let Some(right) = immediate(right) {
            let left = self.read(left, RAX);
            return self.code.arithmetic_with(Arithmetic::Compare, Size::Word, left, right);
        }
        let right = self.read(right, if left.constant().is_some() { RCX } else { RAX });
        let left = self.read_register(left, RAX);
        self.code.arithmetic(Arithmetic::Compare, left, right);
    }

    fn compare_floats(&mut self, test: Test, left: Ref, right: Ref) -> Condition {
        let is_turned = matches!(test, Test::Less | Test::LessOrEqual | Test::Below);
        let (left, right) = if is_turned { (right, left) } else { (left, right) };
        let right = self.read_float(right);
        let left = self.read_register(left, XMM15);
        self.code.order_floats(left, right);
        if let Test::Equal | Test::NotEqual = test {
            self.registers.base = None;
            self.code.set(Condition::EQUAL, RAX);
            self.code.set(Condition::ORDERED, RCX);
            self.code.arithmetic(Arithmetic::And, RAX, RCX);
            return if test == Test::Equal { Condition::NOT_EQUAL } else { Condition::EQUAL };
        }
        if matches!(test, Test::LessOrEqual | Test::GreaterOrEqual) { Condition::NOT_BELOW } else { Condition::ABOVE }
    }

    /// A float that leaves the scratch register to another operand.
    fn read_float(&mut self, word: Ref) -> Operand {
        match word {
            Ref::Float(bits) => self.code.pooled(bits),
            _ => self.read(word, XMM15),
        }
    }

    pub(super) fn select(&mut self, result: Ref, truth: Ref, then: Ref, otherwise: Ref) {
        let (condition, then) = (self.ask(truth), self.read(then, RAX));
        let register = self.define_from(result, otherwise);
        self.code.copy_if(condition, register, then);
    }

    pub(super) fn checked(&mut self, [result, has_overflowed]: [Ref; 2], op: Binary, left: Ref, right: Ref) {
        self.with_flags(result, op, left, right);
        self.give_truth(has_overflowed, Condition::OVERFLOW);
    }

    fn with_flags(&mut self, result: Ref, op: Binary, left: Ref, right: Ref) {
        let is_better = left.constant().is_some() || (self.dying(left).is_none() && self.dying(right).is_some());
        let (left, right) = if op != Binary::Sub && is_better { (right, left) } else { (left, right) };
        let op = match op {
            Binary::Add => Some(Arithmetic::Add),
            Binary::Sub => Some(Arithmetic::Sub),
            Binary::And => Some(Arithmetic::And),
            Binary::Or => Some(Arithmetic::Or),
            Binary::Xor => Some(Arithmetic::Xor),
            _ => None,
        };
        match (op, immediate(right)) {
            (Some(op), Some(right)) => {
                let register = self.define_from(result, left);
                self.code.arithmetic_with(op, Size::Word, register, right);
            }
            (None, Some(right)) => {
                let (left, register) = (self.read(left, RAX), self.define(result));
                self.code.multiply_with(register, left, right);
            }
            _ => {
                let (right, register) = (self.read(right, RAX), self.define_from(result, left));
                match op {
                    Some(op) => self.code.arithmetic(op, register, right),
                    None => self.code.multiply(register, right),
                }
            }
        }
    }

    pub(super) fn binary(&mut self, result: Ref, op: Binary, left: Ref, right: Ref) {
        match op {
            _ if left.is_float() => {
                let (right, register) = (self.read_float(right), self.define_from(result, left));
                let op = match op {
                    Binary::Add => Scalar::Add,
                    Binary::Sub => Scalar::Subtract,
                    Binary::Mul => Scalar::Multiply,
                    _ => Scalar::Divide,
                };
                self.code.scalar(op, register, right);
            }
            Binary::Shl | Binary::Shr => {
                let places = right.constant().map(|places| places as u8 & 63);
                if places.is_none() {
                    let places = self.registers.locate(right);
                    self.transfer(Location::Register(RCX), places);
                }
                let register = self.define_from(result, left);
                self.code.shift(if op == Binary::Shl { Shift::Left } else { Shift::SignedRight }, register, places);
            }
            Binary::UnsignedRem if let Some(divisor) = right.constant().filter(|it| it.count_ones() == 1) => {
                self.with_flags(result, Binary::And, left, Ref::Int(divisor.wrapping_sub(1)))
            }
            Binary::Div | Binary::Rem | Binary::UnsignedRem => self.divide(result, op, left, right),
            Binary::Add
                if self.dying(left).is_none()
                    && let (Some(offset), Location::Register(base)) =
                        (immediate(right), self.registers.locate(left)) =>
            {
                let register = self.define(result);
                self.code.address(register, Operand::Memory(base, offset));
            }
            _ => {
                self.with_flags(result, op, left, right);

                self.flags = self.is_asked_next(result).then_some(Condition::NOT_EQUAL).filter(|_| op != Binary::Mul);
            }
        }
    }

    /// The divisor is positive, and so is the dividend of an unsigned remainder.
    fn divide(&mut self, result: Ref, op: Binary, left: Ref, right: Ref) {
        if self.registers.occupied & RDX.bit() != 0 && !self.relocate(RDX, VOLATILE | PRESERVED) {
            self.save(RDX);
            self.registers.vacate(RDX);
        }
        let (divisor, dividend) = (right.constant().filter(|&it| it > 1), self.registers.locate(left));
        let Some(divisor) = divisor else {
            let divisor = self.read(right, RCX);
            self.transfer(Location::Register(RAX), dividend);
            self.code.spread_sign();
            self.code.wide(if op == Binary::UnsignedRem { Wide::Divide } else { Wide::SignedDivide }, divisor);
            self.code.copy(RDX, if op == Binary::Div { RAX } else { RDX });
            self.define_in(result, RDX);
            return;
        };
        // Granlund and Montgomery's multiplication by a reciprocal, which is exact for 63 bits.
        let bits = (divisor as u64).next_power_of_two().ilog2();
        let dividend = self.read(left, RCX);
        self.code.constant(RAX, ((1_u128 << (63 + bits)) / divisor as u128 + 1) as i64);
        if op == Binary::UnsignedRem {
            self.code.wide(Wide::Multiply, dividend);
            self.code.shift(Shift::Right, RDX, Some(bits as u8 - 1));
        } else {
            self.code.wide(Wide::SignedMultiply, dividend);
            self.code.arithmetic(Arithmetic::Add, RDX, dividend);
            self.code.shift(Shift::SignedRight, RDX, Some(bits as u8 - 1));
            self.code.copy(RAX, dividend);
            self.code.shift(Shift::Right, RAX, Some(63));
            self.code.arithmetic(Arithmetic::Add, RDX, RAX);
        }
        if op != Binary::Div {
            self.code.constant(RAX, -divisor);
            self.code.multiply(RDX, RAX.into());
            self.code.arithmetic(Arithmetic::Add, RDX, dividend);
        }
        self.define_in(result, RDX);
    }

    pub(super) fn unary(&mut self, result: Ref, op: Unary, operand: Ref) {
        match op {
            Unary::FromBits | Unary::ToBits => _ = self.define_from(result, operand),
            Unary::ToFloat => {
                let (integer, register) = (self.read(operand, RAX), self.define(result));
                self.code.convert(register, integer);
            }
            Unary::SquareRoot => {
                let register = self.define_from(result, operand);
                self.code.scalar(Scalar::SquareRoot, register, register.into());
            }
            Unary::Negate | Unary::Absolute => {
                let register = self.define_from(result, operand);
                let (op, mask) =
                    if op == Unary::Negate { (Arithmetic::Xor, i64::MIN) } else { (Arithmetic::And, i64::MAX) };
                let mask = self.code.pooled(mask as u64);
                self.code.copy(RAX, register);
                self.code.arithmetic(op, RAX, mask);
                self.code.copy(register, RAX);
            }
        }
    }
}
