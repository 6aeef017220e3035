//! Where each word is. A word gets a register when it is made or read, and a slot on the native stack when it must
//! give that up: for a call, or as the one that was read longest ago.

use super::Emitter;
use super::assembler::{Operand, RAX, RBX, RCX, RSP, Register, Size};
use super::liveness::LATER;
use crate::ir::Ref;

/// The registers that are given to words. `rax`, `rcx` and `xmm15` are scratch, and `rbx` holds the frame.
pub const VOLATILE: u32 = 0b0000_1111_1100_0100;
pub const PRESERVED: u32 = 0b1111_0000_0010_0000;
pub const FLOATS: u32 = 0x7FFF_0000;

#[derive(Clone, Copy, Default)]
pub struct Whereabouts {
    pub register: Option<Register>,
    /// Whether its slot has it.
    pub is_stored: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Location {
    Register(Register),
    Slot(u32),
    Constant(i64),
}

#[derive(Default)]
pub struct Registers {
    pub whereabouts: Vec<Whereabouts>,
    /// Each word's slot, from 1.
    slots: Vec<u32>,
    pub slot_count: u32,
    pub owners: [u32; 32],
    pub occupied: u32,
    pub ever_occupied: u32,
    read_at: [u32; 32],
    clock: u32,
    /// The constant that `rcx` is known to hold.
    pub base: Option<i64>,
}

impl Registers {
    pub fn new(words: usize) -> Self {
        Self { whereabouts: vec![Whereabouts::default(); words], slots: vec![0; words], ..Self::default() }
    }

    pub fn slot(&mut self, word: u32) -> u32 {
        if self.slots[word as usize] == 0 {
            self.slot_count += 1;
            self.slots[word as usize] = self.slot_count;
        }
        self.slots[word as usize] - 1
    }

    fn touch(&mut self, register: Register) {
        self.clock += 1;
        self.read_at[usize::from(register.0)] = self.clock;
    }

    pub fn occupy(&mut self, register: Register, word: u32) {
        self.owners[usize::from(register.0)] = word;
        self.whereabouts[word as usize].register = Some(register);
        self.occupied |= register.bit();
        self.ever_occupied |= register.bit();
        self.touch(register);
    }

    pub fn vacate(&mut self, register: Register) {
        let word = self.owner(register);
        self.whereabouts[word as usize].register = None;
        self.occupied &= !register.bit();
    }

    pub fn owner(&self, register: Register) -> u32 {
        self.owners[usize::from(register.0)]
    }

    pub fn locate(&mut self, word: Ref) -> Location {
        match word {
            Ref::FRAME => Location::Register(RBX),
            Ref::Int(value) => Location::Constant(value),
            Ref::Address(address) => Location::Constant(address as i64),
            Ref::Float(bits) => Location::Constant(bits as i64),
            Ref::Word(number) | Ref::FloatWord(number) => match self.whereabouts[number as usize].register {
                Some(register) => Location::Register(register),
                None => Location::Slot(self.slot(number)),
            },
            Ref::Unborn(_) | Ref::Unloaded | Ref::Varying => unreachable!("only states hold placeholders"),
        }
    }
}

pub fn slot_address(slot: u32) -> Operand {
    Operand::Memory(RSP, slot as i32 * 8)
}

/// The first register that is not taken, out of the first of the sets that has one.
pub fn first_free(sets: &[u32], taken: u32) -> Option<Register> {
    sets.iter().find_map(|set| Register::all(set & !taken).next())
}

pub fn preferences(is_float: bool, outlives_call: bool) -> &'static [u32] {
    match (is_float, outlives_call) {
        (true, _) => &[FLOATS],
        (_, true) => &[PRESERVED, VOLATILE],
        _ => &[VOLATILE, PRESERVED],
    }
}

impl Emitter<'_> {
    pub(super) fn outlives(&self, word: u32) -> bool {
        self.liveness.last_use(word).is_some_and(|last| last > self.position)
    }

    /// Frees the registers whose words are not needed after this instruction.
    pub(super) fn expire(&mut self) {
        for register in Register::all(self.registers.occupied) {
            if !self.outlives(self.registers.owner(register)) {
                self.registers.vacate(register);
            }
        }
    }

    /// Makes sure that the slot of a register's word has it.
    pub(super) fn save(&mut self, register: Register) {
        let word = self.registers.owner(register);
        if !std::mem::replace(&mut self.registers.whereabouts[word as usize].is_stored, true) {
            self.code.store(Size::Word, slot_address(self.registers.slot(word)), register);
        }
    }

    /// Moves a register's word to a free register among some others, and says whether there was one.
    pub(super) fn relocate(&mut self, register: Register, others: u32) -> bool {
        let Some(other) = first_free(&[others], self.registers.occupied) else { return false };
        self.code.copy(other, register);
        self.registers.vacate(register);
        self.registers.occupy(other, self.registers.owner(register));
        true
    }

    /// A register that holds no word, and none of those that the instruction has just read.
    fn free_register(&mut self, word: u32, is_float: bool) -> Register {
        let outlives_call = match self.liveness.last_use(word) {
            Some(LATER) => self.makes_calls,
            last => last > Some(self.next_call),
        };
        let sets = preferences(is_float, outlives_call);
        first_free(sets, self.registers.occupied).unwrap_or_else(|| {
            let candidates = Register::all(sets.iter().sum());
            let oldest = candidates.min_by_key(|it| self.registers.read_at[usize::from(it.0)]);
            let oldest = oldest.expect("each kind has registers");
            self.save(oldest);
            self.registers.vacate(oldest);
            oldest
        })
    }

    pub(super) fn define_in(&mut self, result: Ref, register: Register) -> Register {
        let word = result.number().expect("a result is a word");
        self.registers.whereabouts[word as usize].is_stored = false;
        self.registers.occupy(register, word);
        register
    }

    /// A register for a result, which is none of the operands'.
    pub(super) fn define(&mut self, result: Ref) -> Register {
        let register = self.free_register(result.number().expect("a result is a word"), result.is_float());
        self.define_in(result, register)
    }

    /// The register of an operand that is not needed afterwards.
    pub(super) fn dying(&self, operand: Ref) -> Option<Register> {
        let word = operand.number().filter(|&word| !self.outlives(word))?;
        self.registers.whereabouts[word as usize].register
    }

    /// A register for a result, which starts as a copy of an operand.
    pub(super) fn define_from(&mut self, result: Ref, operand: Ref) -> Register {
        if let Some(register) = self.dying(operand).filter(|it| it.is_float() == result.is_float()) {
            self.registers.vacate(register);
            return self.define_in(result, register);
        }
        let (from, register) = (self.read_anywhere(operand), self.define(result));
        self.transfer(Location::Register(register), from);
        register
    }

    fn read_anywhere(&mut self, word: Ref) -> Location {
        let location = self.registers.locate(word);
        if let Location::Register(register) = location {
            self.registers.touch(register);
        }
        location
    }

    /// A word in a register or in its slot. A constant goes to the scratch register.
    pub(super) fn read(&mut self, word: Ref, scratch: Register) -> Operand {
        match self.read_anywhere(word) {
            Location::Register(register) => register.into(),
            Location::Slot(slot) => slot_address(slot),
            constant => {
                self.transfer(Location::Register(scratch), constant);
                scratch.into()
            }
        }
    }

    pub(super) fn read_register(&mut self, word: Ref, scratch: Register) -> Register {
        match (self.read(word, scratch), word.number()) {
            (Operand::Register(register), _) => register,
            (slot, number) => {
                let number = number.expect("only words have slots");
                let register = self.free_register(number, word.is_float());
                self.code.copy(register, slot);
                self.registers.occupy(register, number);
                register
            }
        }
    }

    /// The memory at an offset from a word. One constant in `rcx` serves for all the addresses near it.
    pub(super) fn memory(&mut self, base: Ref, offset: i32) -> Operand {
        let Some(address) = base.constant().map(|base| base.wrapping_add(offset.into())) else {
            return Operand::Memory(self.read_register(base, RCX), offset);
        };
        let distance = |from: i64| i32::try_from(address.wrapping_sub(from)).ok();
        if let Some(distance) = distance(self.thread_base) {
            return Operand::Thread(distance);
        }
        let distance = self.registers.base.and_then(distance).unwrap_or_else(|| {
            self.code.constant(RCX, address);
            self.registers.base = Some(address);
            0
        });
        Operand::Memory(RCX, distance)
    }

    /// What cannot go directly goes through `rcx`.
    pub(super) fn transfer(&mut self, to: Location, from: Location) {
        if to == Location::Register(RCX) {
            self.registers.base = None;
        }
        match (to, from) {
            (Location::Register(to), Location::Register(from)) => self.code.copy(to, from),
            (Location::Register(to), Location::Slot(from)) => self.code.copy(to, slot_address(from)),
            (Location::Register(to), Location::Constant(value)) if !to.is_float() => self.code.constant(to, value),
            (Location::Slot(to), Location::Register(from)) => self.code.store(Size::Word, slot_address(to), from),
            _ => {
                self.transfer(Location::Register(RCX), from);
                self.transfer(to, Location::Register(RCX));
            }
        }
    }

    /// Makes the moves, each to a location from another, as if all at once. `rax` breaks their cycles.
    pub(super) fn shuffle(&mut self, moves: &mut Vec<(Location, Location)>) {
        moves.retain(|(to, from)| to != from);
        while let Some(&(blocked, _)) = moves.first() {
            match moves.iter().rposition(|(to, _)| moves.iter().all(|(_, from)| from != to)) {
                Some(ready) => {
                    let (to, from) = moves.swap_remove(ready);
                    self.transfer(to, from);
                }
                None => {
                    self.transfer(Location::Register(RAX), blocked);
                    let readers = moves.iter_mut().filter(|(_, from)| *from == blocked);
                    readers.for_each(|(_, from)| *from = Location::Register(RAX));
                }
            }
        }
    }
}
