//! The encodings of x86-64 that the backend uses. Nothing that moves a value changes the flags.

/// The sixteen general registers, then the sixteen for floats.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register(pub u8);

pub const RAX: Register = Register(0);
pub const RCX: Register = Register(1);
pub const RDX: Register = Register(2);
pub const RBX: Register = Register(3);
pub const RSP: Register = Register(4);
pub const RSI: Register = Register(6);
pub const RDI: Register = Register(7);
pub const R11: Register = Register(11);
pub const XMM15: Register = Register(31);

impl Register {
    pub fn is_float(self) -> bool {
        self.0 >= 16
    }

    pub fn bit(self) -> u32 {
        1 << self.0
    }

    /// The registers whose bits are in a mask.
    pub fn all(mut mask: u32) -> impl Iterator<Item = Self> {
        std::iter::from_fn(move || {
            let lowest = (mask != 0).then(|| Self(mask.trailing_zeros() as u8))?;
            mask &= mask - 1;
            Some(lowest)
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    Register(Register),
    Memory(Register, i32),
    /// A constant that follows the code.
    Pooled(Label),
    /// The memory at a distance from the thread's base.
    Thread(i32),
}

impl From<Register> for Operand {
    fn from(register: Register) -> Self {
        Self::Register(register)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    Byte,
    Half,
    Word,
}

/// The number of a condition on the flags.
#[derive(Clone, Copy)]
pub struct Condition(u8);

impl Condition {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const NOT_BELOW: Self = Self(3);
    pub const EQUAL: Self = Self(4);
    pub const NOT_EQUAL: Self = Self(5);
    pub const ABOVE: Self = Self(7);
    pub const ORDERED: Self = Self(11);
    pub const LESS: Self = Self(12);
    pub const NOT_LESS: Self = Self(13);
    pub const NOT_GREATER: Self = Self(14);
    pub const GREATER: Self = Self(15);

    pub fn negated(self) -> Self {
        Self(self.0 ^ 1)
    }
}

/// The operations that share their encodings, by the number that tells them apart.
#[derive(Clone, Copy)]
pub enum Arithmetic {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Compare = 7,
}

#[derive(Clone, Copy)]
pub enum Shift {
    Left = 4,
    Right = 5,
    SignedRight = 7,
}

/// What is done to `rdx` and `rax`, with one more operand.
#[derive(Clone, Copy)]
pub enum Wide {
    Multiply = 4,
    SignedMultiply = 5,
    Divide = 6,
    SignedDivide = 7,
}

#[derive(Clone, Copy)]
pub enum Scalar {
    SquareRoot = 0x51,
    Add = 0x58,
    Multiply = 0x59,
    Subtract = 0x5C,
    Divide = 0x5E,
}

/// The parts of the code, in the order in which they are joined.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Section {
    Prologue,
    #[default]
    Hot,
    Cold,
    Stubs,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Label(u32);

type Position = (Section, u32);

/// Code that can be copied to any multiple of [`ALIGNMENT`], once its calls have been aimed.
pub struct Assembly {
    pub bytes: Vec<u8>,
    pub entry: usize,
    /// Where each call's distance ends, and its target.
    pub calls: Vec<(usize, usize)>,
}

pub const ALIGNMENT: usize = 32;

#[derive(Default)]
pub struct Assembler {
    sections: [Vec<u8>; 4],
    pub section: Section,
    labels: Vec<Position>,
    jumps: Vec<(Position, Label)>,
    calls: Vec<(Position, usize)>,
    /// For each section, the index among the jumps of a plain one at its end.
    last_jumps: [Option<usize>; 4],
}

impl Assembler {
    #[inline]
    fn bytes(&mut self, bytes: &[u8]) {
        self.sections[self.section as usize].extend_from_slice(bytes);
        self.last_jumps[self.section as usize] = None;
    }

    fn position(&self) -> Position {
        (self.section, self.sections[self.section as usize].len() as u32)
    }

    fn encode(&mut self, prefix: Option<u8>, size: Size, opcode: &[u8], field: u8, operand: Operand) {
        let base = if let Operand::Register(base) | Operand::Memory(base, _) = operand { base.0 } else { 0 };
        let extension = u8::from(size == Size::Word) << 3 | field >> 1 & 4 | base >> 3 & 1;
        self.last_jumps[self.section as usize] = None;
        let (out, field, base) = (&mut self.sections[self.section as usize], (field & 7) << 3, base & 7);
        out.extend(matches!(operand, Operand::Thread(_)).then_some(0x64));
        out.extend(prefix);
        out.extend((extension != 0 || size == Size::Byte).then_some(0x40 | extension));
        out.extend_from_slice(opcode);
        match operand {
            Operand::Register(_) => out.push(0xC0 | field | base),
            Operand::Pooled(label) => {
                out.extend([field | 5, 0, 0, 0, 0]);
                self.jumps.push(((self.section, out.len() as u32), label));
            }
            Operand::Thread(distance) => out.extend([field | 4, 0x25].into_iter().chain(distance.to_le_bytes())),
            Operand::Memory(_, distance) => {
                let (mode, length) = match distance {
                    0 if base != 5 => (0, 0),
                    -128..128 => (0x40, 1),
                    _ => (0x80, 4),
                };
                out.push(mode | field | base);
                out.extend((base == 4).then_some(0x24));
                out.extend_from_slice(&distance.to_le_bytes()[..length]);
            }
        }
    }

    /// An instruction with a form for a constant of one byte, and one for four.
    fn encode_with(&mut self, size: Size, [short, long]: [u8; 2], field: u8, operand: Operand, constant: i32) {
        let is_short = i8::try_from(constant).is_ok();
        self.encode(None, size, &[if is_short { short } else { long }], field, operand);
        self.bytes(&constant.to_le_bytes()[..if is_short { 1 } else { 4 }]);
    }

    /// An instruction whose last byte has a general register's number.
    fn encode_in_opcode(&mut self, size: Size, opcode: u8, register: Register) {
        match u8::from(size == Size::Word) << 3 | register.0 >> 3 {
            0 => self.bytes(&[opcode | register.0]),
            extension => self.bytes(&[0x40 | extension, opcode | register.0 & 7]),
        }
    }

    /// Copies a word to a register of either kind.
    pub fn copy(&mut self, to: Register, from: impl Into<Operand>) {
        match (from.into(), to.is_float()) {
            (Operand::Register(from), _) if from == to => {}
            (Operand::Register(from), true) if from.is_float() => {
                self.encode(None, Size::Half, &[0x0F, 0x28], to.0, from.into())
            }
            (from @ Operand::Register(_), true) => self.encode(Some(0x66), Size::Word, &[0x0F, 0x6E], to.0, from),
            (from, true) => self.encode(Some(0xF2), Size::Half, &[0x0F, 0x10], to.0, from),
            (Operand::Register(from), false) if from.is_float() => {
                self.encode(Some(0x66), Size::Word, &[0x0F, 0x7E], from.0, to.into())
            }
            (from, false) => self.load(Size::Word, to, from),
        }
    }

    /// Loads a general register, and fills it with zeros.
    pub fn load(&mut self, size: Size, to: Register, from: Operand) {
        self.encode(None, size, if size == Size::Byte { &[0x0F, 0xB6] } else { &[0x8B] }, to.0, from);
    }

    pub fn constant(&mut self, to: Register, value: i64) {
        if let Ok(value) = u32::try_from(value) {
            self.encode_in_opcode(Size::Half, 0xB8, to);
            self.bytes(&value.to_le_bytes());
        } else if let Ok(value) = i32::try_from(value) {
            self.store_constant(Size::Word, to.into(), value);
        } else {
            self.encode_in_opcode(Size::Word, 0xB8, to);
            self.bytes(&value.to_le_bytes());
        }
    }

    pub fn store(&mut self, size: Size, to: Operand, from: Register) {
        match from.is_float() {
            true => self.encode(Some(0xF2), Size::Half, &[0x0F, 0x11], from.0, to),
            false => self.encode(None, size, &[if size == Size::Byte { 0x88 } else { 0x89 }], from.0, to),
        }
    }

    pub fn store_constant(&mut self, size: Size, to: Operand, value: i32) {
        self.encode(None, size, &[if size == Size::Byte { 0xC6 } else { 0xC7 }], 0, to);
        self.bytes(&value.to_le_bytes()[..if size == Size::Byte { 1 } else { 4 }]);
    }

    pub fn address(&mut self, to: Register, of: Operand) {
        self.encode(None, Size::Word, &[0x8D], to.0, of);
    }

    pub fn arithmetic(&mut self, op: Arithmetic, left: Register, right: impl Into<Operand>) {
        self.encode(None, Size::Word, &[(op as u8) << 3 | 3], left.0, right.into());
    }

    pub fn arithmetic_with(&mut self, op: Arithmetic, size: Size, left: impl Into<Operand>, right: i32) {
        self.encode_with(size, [0x83, 0x81], op as u8, left.into(), right);
    }

    /// Sets the flags by whether a word is zero.
    pub fn test(&mut self, word: Operand) {
        match word {
            Operand::Register(register) => self.encode(None, Size::Word, &[0x85], register.0, word),
            _ => self.arithmetic_with(Arithmetic::Compare, Size::Word, word, 0),
        }
    }

    pub fn multiply(&mut self, left: Register, right: Operand) {
        self.encode(None, Size::Word, &[0x0F, 0xAF], left.0, right);
    }

    pub fn multiply_with(&mut self, to: Register, left: Operand, right: i32) {
        self.encode_with(Size::Word, [0x6B, 0x69], to.0, left, right);
    }

    pub fn wide(&mut self, op: Wide, operand: Operand) {
        self.encode(None, Size::Word, &[0xF7], op as u8, operand);
    }

    /// Fills `rdx` with the sign of `rax`.
    pub fn spread_sign(&mut self) {
        self.bytes(&[0x48, 0x99]);
    }

    /// Shifts by a constant, or else by `rcx`.
    pub fn shift(&mut self, op: Shift, word: Register, places: Option<u8>) {
        self.encode(None, Size::Word, &[if places.is_some() { 0xC1 } else { 0xD3 }], op as u8, word.into());
        self.bytes(places.as_slice());
    }

    pub fn set(&mut self, condition: Condition, to: Register) {
        self.encode(None, Size::Byte, &[0x0F, 0x90 | condition.0], 0, to.into());
        self.load(Size::Byte, to, to.into());
    }

    pub fn copy_if(&mut self, condition: Condition, to: Register, from: Operand) {
        self.encode(None, Size::Word, &[0x0F, 0x40 | condition.0], to.0, from);
    }

    pub fn scalar(&mut self, op: Scalar, left: Register, right: Operand) {
        self.encode(Some(0xF2), Size::Half, &[0x0F, op as u8], left.0, right);
    }

    /// Sets the flags as for numbers without signs. If one is no number, the left one is below.
    pub fn order_floats(&mut self, left: Register, right: Operand) {
        self.encode(Some(0x66), Size::Half, &[0x0F, 0x2E], left.0, right);
    }

    /// An operand for a constant word. No constant may follow it in its instruction.
    pub fn pooled(&mut self, word: u64) -> Operand {
        let label = self.label();
        self.aside(|code| {
            code.bind(label);
            code.bytes(&word.to_le_bytes());
        });
        Operand::Pooled(label)
    }

    /// Clearing the register first spares the conversion a wait for its last value.
    pub fn convert(&mut self, to: Register, integer: Operand) {
        self.encode(None, Size::Half, &[0x0F, 0x57], to.0, to.into());
        self.encode(Some(0xF2), Size::Word, &[0x0F, 0x2A], to.0, integer);
    }

    pub fn push(&mut self, register: Register) {
        self.encode_in_opcode(Size::Half, 0x50, register);
    }

    pub fn pop(&mut self, register: Register) {
        self.encode_in_opcode(Size::Half, 0x58, register);
    }

    pub fn call(&mut self, target: usize) {
        self.bytes(&[0xE8, 0, 0, 0, 0]);
        self.calls.push((self.position(), target));
    }

    pub fn call_through(&mut self, target: Register) {
        self.encode(None, Size::Half, &[0xFF], 2, target.into());
    }

    pub fn leave(&mut self) {
        self.bytes(&[0xC3]);
    }

    pub fn trap(&mut self) {
        self.bytes(&[0x0F, 0x0B]);
    }

    pub fn label(&mut self) -> Label {
        self.labels.push((Section::Prologue, 0));
        Label(self.labels.len() as u32 - 1)
    }

    /// A jump to here from just before is taken back.
    pub fn bind(&mut self, label: Label) {
        let last = self.last_jumps[self.section as usize].take();
        if let Some(jump) = last.filter(|&jump| self.jumps[jump].1 == label) {
            let bytes = &mut self.sections[self.section as usize];
            bytes.truncate(bytes.len() - 5);
            self.jumps[jump].0.1 = 0;
        }
        self.labels[label.0 as usize] = self.position();
    }

    pub fn jump(&mut self, label: Label) {
        self.bytes(&[0xE9, 0, 0, 0, 0]);
        self.last_jumps[self.section as usize] = Some(self.jumps.len());
        self.jumps.push((self.position(), label));
    }

    pub fn jump_if(&mut self, condition: Condition, label: Label) {
        self.bytes(&[0x0F, 0x80 | condition.0, 0, 0, 0, 0]);
        self.jumps.push((self.position(), label));
    }

    /// Jumps over a few instructions.
    pub fn skip_if(&mut self, condition: Condition, skipped: impl FnOnce(&mut Self)) {
        self.bytes(&[0x70 | condition.0, 0]);
        let start = self.position().1 as usize;
        skipped(self);
        let bytes = &mut self.sections[self.section as usize];
        bytes[start - 1] = (bytes.len() - start) as u8;
    }

    /// Adds instructions to the stubs.
    pub fn aside(&mut self, stub: impl FnOnce(&mut Self)) {
        let section = std::mem::replace(&mut self.section, Section::Stubs);
        stub(self);
        self.section = section;
    }

    /// The prologue runs into the hot section, which is aligned.
    pub fn finish(self) -> Assembly {
        let entry = self.sections[0].len().next_multiple_of(ALIGNMENT) - self.sections[0].len();
        let mut bytes = vec![0xCC; entry];
        let starts = self.sections.map(|section| {
            bytes.extend_from_slice(&section);
            bytes.len() - section.len()
        });
        let at = |(section, offset): Position| starts[section as usize] + offset as usize;
        for (end, label) in self.jumps.into_iter().filter(|((_, offset), _)| *offset > 0) {
            let distance = at(self.labels[label.0 as usize]).wrapping_sub(at(end)) as u32;
            bytes[at(end) - 4..at(end)].copy_from_slice(&distance.to_le_bytes());
        }
        Assembly { bytes, entry, calls: self.calls.into_iter().map(|(end, target)| (at(end), target)).collect() }
    }
}

impl Assembly {
    /// The most bytes that [`Assembly::place`] can give.
    pub fn room(&self) -> usize {
        self.bytes.len() + FAR_JUMP * self.calls.len()
    }

    /// The bytes for an address. A call whose target is too far goes through a jump at the end.
    pub fn place(mut self, address: usize) -> Vec<u8> {
        for (end, target) in self.calls {
            let distance = i32::try_from(target.wrapping_sub(address + end) as isize).unwrap_or_else(|_| {
                self.bytes.extend([0xFF, 0x25, 0, 0, 0, 0].into_iter().chain(target.to_le_bytes()));
                (self.bytes.len() - FAR_JUMP - end) as i32
            });
            self.bytes[end - 4..end].copy_from_slice(&distance.to_le_bytes());
        }
        self.bytes
    }
}

const FAR_JUMP: usize = 14;
