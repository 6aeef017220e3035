//! The two pieces of code that all the rest shares. They keep exits and freeing down to a few bytes each.

use super::assembler::{Arithmetic, Assembler, Operand, RAX, RBX, RCX, RDI, RDX, RSI, RSP, Register, Size};
use super::memory::CodeSpace;
use super::registers::VOLATILE;
use std::sync::OnceLock;

/// The place of the first slot among the words that an exit saves: after the registers, a gap and a return address.
pub const FIRST_SLOT: u32 = 34;

pub struct Thunks {
    /// Frees the block in `rax`, and keeps every other general register.
    pub free: usize,
    /// Saves every register, and calls [`depart`](crate::exit::depart) with the owner in `rcx` and the number in `rax`.
    pub depart: usize,
}

fn adjust_stack(code: &mut Assembler, words: i32) {
    code.arithmetic_with(Arithmetic::Add, Size::Word, RSP, 8 * words);
}

fn free(code: &mut Assembler) {
    let kept: Vec<_> = Register::all(VOLATILE | RCX.bit() | RAX.bit()).collect();
    kept.iter().for_each(|&register| code.push(register));
    code.copy(RDI, RAX);
    code.call(creole_heap::free_block as *const () as usize);
    kept.iter().rev().for_each(|&register| code.pop(register));
}

fn depart(code: &mut Assembler) {
    adjust_stack(code, 1 - FIRST_SLOT as i32);
    for register in Register::all(u32::MAX) {
        code.store(Size::Word, Operand::Memory(RSP, 8 * i32::from(register.0)), register);
    }
    [(RDI, RCX), (RSI, RAX), (RDX, RBX), (RCX, RSP)].into_iter().for_each(|(to, from)| code.copy(to, from));
    code.call(crate::exit::depart as *const () as usize);
    adjust_stack(code, FIRST_SLOT as i32 - 1);
}

static THUNKS: OnceLock<Option<Thunks>> = OnceLock::new();

impl Thunks {
    /// Says whether the process may run code that it has made.
    pub fn prepare() -> bool {
        let make = || {
            let mut space = CodeSpace::default();
            let [free, depart] = [free, depart].map(|write| {
                let mut code = Assembler::default();
                write(&mut code);
                code.leave();
                space.install(code.finish()).ok().map(|installed| std::mem::ManuallyDrop::new(installed).entry as usize)
            });
            Some(Self { free: free?, depart: depart? })
        };
        THUNKS.get_or_init(make).is_some()
    }

    pub fn get() -> &'static Self {
        THUNKS.get().and_then(Option::as_ref).expect("nothing is compiled before the thunks")
    }
}
