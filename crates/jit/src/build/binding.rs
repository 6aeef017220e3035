//! Which argument goes to which of a callee's registers, worked out once for a call.

use super::state::{Hold, Operand, Slot, Val};
use super::{Attempt, Builder, Declined};
use crate::ir::Ref;
use crate::runtime::{self, function};
use creole_bytecode::{Tag, Tags};
use creole_heap::Value;
use creole_vm::Code;

const MAX_CALLEE_REGISTERS: usize = 512;
const MAX_ARGUMENTS: usize = 64;

/// The arguments are numbered from 0: the positional ones, then the named ones.
pub struct Binding {
    /// For each parameter, its argument.
    parameters: Vec<Option<usize>>,
    /// The names and the arguments that no parameter takes.
    keywords: Vec<(&'static Value, usize)>,
    rest: std::ops::Range<usize>,
    /// What the frame says of how many positional arguments there were.
    pub count: usize,
}

impl Binding {
    pub fn of(code: &Code, positional: usize, names: &'static [Value]) -> Attempt<Self> {
        let signature = &code.proto.signature;
        let fixed = positional.min(signature.positional());
        let needs_no_care =
            code.takes_values || (names.is_empty() && (code.builtin.is_some() || code.binds_simply(positional)));
        let fits = code.registers as usize <= MAX_CALLEE_REGISTERS && positional + names.len() <= MAX_ARGUMENTS;
        if !code.is_prepared() || !needs_no_care || !fits || (fixed < positional && !signature.takes_rest) {
            return Err(Declined);
        }
        let parameters = (0..signature.parameters.len()).map(|index| (index < fixed).then_some(index)).collect();
        let mut binding = Self { parameters, keywords: Vec::new(), rest: fixed..positional, count: positional };
        for (argument, name) in (positional..).zip(names) {
            match code.parameter_named(name.as_str().ok_or(Declined)?) {
                Some(index) if binding.parameters[index].is_none() => {
                    binding.parameters[index] = Some(argument);
                    binding.count = binding.count.max(if index < signature.positional() { index + 1 } else { 0 });
                }
                None if signature.takes_keywords && binding.keywords.iter().all(|(other, _)| !other.is(name)) => {
                    binding.keywords.push((name, argument))
                }
                _ => return Err(Declined),
            }
        }
        let is_complete =
            signature.parameters.iter().zip(&binding.parameters).all(|(it, given)| it.optional || given.is_some());
        is_complete.then_some(binding).ok_or(Declined)
    }
}

impl Builder<'_> {
    /// Turns the arguments, which are being carried from a slot on, into the callee's registers.
    pub(super) fn arrange(&mut self, first: usize, binding: &Binding, function: Ref, code: &Code) {
        let given = self.state.slots.split_off(first);
        let operand = |slot: &Slot| Operand::new(slot.val, slot.hold);
        for (index, argument) in binding.parameters.iter().enumerate() {
            let value = match argument {
                Some(argument) => operand(&given[*argument]),
                None if code.builtin.is_some() || function.unborn().is_some() => Val::UNSET.into(),
                None => {
                    let words = self
                        .ir
                        .call(function!(runtime::default_argument), &[self.worker(), function, Ref::Int(index as i64)]);
                    Val::returned(Tags::PLAIN | Tag::Unset.into(), words).into()
                }
            };
            self.carry(value);
        }
        if code.proto.signature.takes_keywords && code.builtin.is_some() && binding.keywords.is_empty() {
            self.carry(Val::UNSET.into());
        } else if code.proto.signature.takes_keywords {
            let mut items = Vec::new();
            for &(name, argument) in &binding.keywords {
                items.extend([self.constant(name, Hold::Pinned), operand(&given[argument])].map(|it| self.own(it)));
            }
            let [items, count] = self.fill_buffer(&items);
            let [keywords] = self.ir.call(function!(runtime::keywords), &[self.worker(), items, count]);
            self.carry(Operand::owned(Tag::Dict, keywords));
        }
        let rest = given[binding.rest.clone()].iter().map(operand);
        if code.builtin.is_some() {
            rest.for_each(|argument| self.carry(argument));
        } else if code.proto.signature.takes_rest {
            let items: Vec<_> = rest.map(|argument| self.own(argument)).collect();
            let tuple = self.unborn_tuple(&items).unwrap_or_else(|| {
                let [items, count] = self.fill_buffer(&items);
                self.ir.call::<1>(function!(runtime::pack), &[Tag::Tuple.into(), items, count])[0]
            });
            self.carry(Operand::owned(Tag::Tuple, tuple));
        }
        (self.state.slots.len()..first + code.registers as usize).for_each(|_| self.carry(Val::UNSET.into()));
    }
}
