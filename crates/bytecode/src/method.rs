//! Making a method of a closure.

use crate::{Instruction, Op, Parameter, Proto, Role, Word};

impl Proto {
    /// The same function with a receiver before its parameters, which takes the place of some captures. The function has
    /// been verified. Gives `None` if there is no register to spare.
    pub fn with_receiver(&self, replaced: &[usize]) -> Option<Self> {
        /// One register, as an operand counts them.
        const STEP: u32 = 2;
        (self.registers as usize + 1 < Word::MAX_REGISTERS).then_some(())?;
        let mut method = self.clone();
        for it in Instruction::all(&self.code) {
            for (index, (role, word)) in it.operands().enumerate() {
                let is_register =
                    matches!(role, Role::Out | Role::In | Role::Any | Role::Place | Role::Pair | Role::Loop);
                if is_register && word.constant().is_none() {
                    method.code[it.pc + 1 + index] += STEP;
                }
            }
            if it.op == Op::Capture && replaced.contains(&it.index(1)) {
                (method.code[it.pc], method.code[it.pc + 2]) = (Op::Move as u32, 0);
            }
        }
        let body = &mut *method;
        body.handlers.iter_mut().chain(&mut body.handling).for_each(|range| range.register += 1);
        method.locals.insert(0, ".receiver".into());
        let receiver = Parameter { name: ".receiver".into(), positional_only: true, ..Parameter::default() };
        method.signature.parameters.insert(0, receiver);
        method.key_register = self.key_register.map(|key| key + 1);
        (method.registers, method.flags.implicit_receiver) = (self.registers + 1, true);
        Some(method)
    }
}
