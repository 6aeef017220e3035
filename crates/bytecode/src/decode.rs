//! Reading instructions back from words.

use crate::{Op, Role};

/// An operand word that names a register or a constant.
///
/// A register is stored doubled in the low half, so that one scaled addressing mode reaches it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Word(pub u32);

impl Word {
    pub const TAKE: u32 = 1 << 16;
    pub const CONSTANT: u32 = 1 << 31;
    pub const MAX_REGISTERS: usize = 1 << 15;

    #[inline(always)]
    pub fn constant(self) -> Option<usize> {
        (self.0 & Self::CONSTANT != 0).then_some((self.0 & !Self::CONSTANT) as usize)
    }

    #[inline(always)]
    pub fn register(self) -> usize {
        (self.0 as u16 / 2) as usize
    }

    /// Whether this is a temporary that reading consumes.
    #[inline(always)]
    pub fn is_taken(self) -> bool {
        self.0 & (Self::TAKE | Self::CONSTANT) == Self::TAKE
    }
}

#[derive(Clone, Copy)]
pub struct Instruction<'a> {
    pub pc: usize,
    pub op: Op,
    pub aux: u32,
    operands: &'a [u32],
}

impl<'a> Instruction<'a> {
    /// The instruction that starts at `pc`, if the words there are one.
    #[inline(always)]
    pub fn at(code: &'a [u32], pc: usize) -> Option<Self> {
        let first = *code.get(pc)?;
        let op = *Op::ALL.get(first as u8 as usize)?;
        let fixed = op.roles().len();
        let rest = if op.roles().last() == Some(&Role::Rest) { *code.get(pc + fixed)? as usize } else { 0 };
        Some(Self { pc, op, aux: first >> 8, operands: code.get(pc + 1..pc + 1 + fixed + rest)? })
    }

    pub fn all(code: &'a [u32]) -> impl Iterator<Item = Self> {
        std::iter::successors(Self::at(code, 0), |previous| Self::at(code, previous.next()))
    }

    #[inline]
    pub fn next(&self) -> usize {
        self.pc + 1 + self.operands.len()
    }

    #[inline]
    pub fn has(&self, flag: u32) -> bool {
        self.aux & flag != 0
    }

    #[inline]
    pub fn word(&self, index: usize) -> Word {
        Word(self.operands[index])
    }

    #[inline]
    pub fn int(&self, index: usize) -> i64 {
        (self.operands[index] as i32).into()
    }

    #[inline]
    pub fn index(&self, index: usize) -> usize {
        self.operands[index] as usize
    }

    /// Where the instruction may jump. A target is always the first operand.
    #[inline]
    pub fn target(&self) -> Option<usize> {
        (self.op.roles().first() == Some(&Role::Target)).then(|| self.pc.wrapping_add_signed(self.int(0) as isize))
    }

    /// The operands after the count.
    #[inline]
    pub fn rest(&self) -> impl ExactSizeIterator<Item = Word> + DoubleEndedIterator + Clone + use<'a> {
        self.operands[self.op.roles().len()..].iter().map(|&word| Word(word))
    }

    /// Every operand, with its role.
    pub fn operands(&self) -> impl Iterator<Item = (Role, Word)> + use<'a> {
        let roles = self.op.roles().iter().copied().chain(std::iter::repeat(Role::Any));
        roles.zip(self.operands.iter().map(|&word| Word(word)))
    }
}
