//! The instructions that touch memory or call.

use super::Emitter;
use super::arithmetic::immediate;
use super::assembler::{Arithmetic, Condition, Operand, R11, RAX, RCX, RDI, RDX, RSI, Register, Size};
use super::registers::{FLOATS, Location, PRESERVED, VOLATILE, slot_address};
use super::thunks::Thunks;
use crate::ir::{Ref, Width};
use creole_bytecode::Tag;
use creole_heap::layout;

const ARGUMENTS: [Register; 6] = [RDI, RSI, RDX, RCX, Register(8), Register(9)];

fn size_of(width: Width) -> Size {
    match width {
        Width::Byte => Size::Byte,
        Width::Half => Size::Half,
        _ => Size::Word,
    }
}

impl Emitter<'_> {
    pub(super) fn load(&mut self, result: Ref, width: Width, base: Ref, offset: i32) {
        let from = self.memory(base, offset);
        self.dying(base).into_iter().for_each(|register| self.registers.vacate(register));
        match self.define(result) {
            register if register.is_float() => self.code.copy(register, from),
            register => self.code.load(size_of(width), register, from),
        }
    }

    pub(super) fn store(&mut self, width: Width, base: Ref, offset: i32, value: Ref) {
        let to = self.memory(base, offset);
        match immediate(value) {
            Some(value) => self.code.store_constant(size_of(width), to, value),
            None => {
                let value = self.read_register(value, RAX);
                self.code.store(size_of(width), to, value);
            }
        }
    }

    /// Adds or removes a count; with a tag, only if that is a counted one.
    pub(super) fn count(&mut self, tag: Option<Ref>, block: Ref, op: Arithmetic) {
        let count = self.memory(block, layout::COUNT as i32);
        let freeing = matches!(op, Arithmetic::Sub).then(|| (self.code.label(), self.code.label()));
        let change = |code: &mut super::assembler::Assembler| {
            code.arithmetic_with(op, Size::Half, count, 1);
            freeing.inspect(|(stub, _)| code.jump_if(Condition::EQUAL, *stub));
        };
        match tag {
            Some(tag) => {
                self.compare(tag, Tag::Str.into());
                self.code.skip_if(Condition::LESS, change);
            }
            None => change(&mut self.code),
        }
        let Some((stub, back)) = freeing else { return };
        self.code.bind(back);
        let floats = Register::all(self.registers.occupied & FLOATS);
        let floats: Vec<_> =
            floats.map(|it| (it, slot_address(self.registers.slot(self.registers.owner(it))))).collect();
        self.code.aside(|code| {
            code.bind(stub);
            match (block.constant(), count) {
                (None, Operand::Memory(register, _)) => code.copy(RAX, register),
                (address, _) => code.constant(RAX, address.unwrap_or_default()),
            }
            floats.iter().for_each(|&(register, slot)| code.store(Size::Word, slot, register));
            code.call(Thunks::get().free);
            floats.iter().for_each(|&(register, slot)| code.copy(register, slot));
            code.jump(back);
        });
    }

    pub(super) fn call(&mut self, results: &[Ref], target: Ref, arguments: &[Ref]) {
        let preserved = if self.blocks[self.block].is_cold { 0 } else { PRESERVED };
        for register in Register::all(self.registers.occupied & (VOLATILE | FLOATS)) {
            if self.outlives(self.registers.owner(register))
                && (register.is_float() || !self.relocate(register, preserved))
            {
                self.save(register);
            }
        }
        assert!(arguments.len() <= ARGUMENTS.len());
        let (mut moves, through) =
            (std::mem::take(&mut self.moves), target.constant().is_none().then_some((R11, &target)));
        let passed = ARGUMENTS.into_iter().zip(arguments).chain(through);
        moves.extend(passed.map(|(register, &word)| (Location::Register(register), self.registers.locate(word))));
        self.shuffle(&mut moves);
        self.moves = moves;
        match target.constant() {
            Some(address) => self.code.call(address as usize),
            None => self.code.call_through(R11),
        }
        Register::all(self.registers.occupied & (VOLATILE | FLOATS)).for_each(|it| self.registers.vacate(it));
        self.registers.base = None;
        self.expire();
        if let [_, second] = *results {
            self.define_in(second, RDX);
        }
        if let Some(&first) = results.first().filter(|it| it.number().is_some_and(|word| self.outlives(word))) {
            let register = self.define(first);
            self.code.copy(register, RAX);
        }
    }
}
