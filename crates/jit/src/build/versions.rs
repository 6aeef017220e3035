//! What the types of arguments and results say about a whole function.

use super::Builder;
use super::state::{Edge, Slot};
use crate::exit::Reason;
use crate::ir::{Binary, Ref, Test};
use crate::profile::Signature;
use creole_bytecode::{Instruction, Op, SitePlan, Tag, Tags};
use creole_vm::Code;

/// A longer function, in words of bytecode, has one version.
const MAX_VERSIONED_LENGTH: usize = 600;
const NUMBERS: Tags = super::arithmetic::NUMBERS;

/// The tags of a function's results, where a declared type or a constant proves each to be a number or its like.
pub fn proven_results(code: &Code) -> Option<Tags> {
    let scalars = NUMBERS | Tags::of(&[Tag::Null, Tag::Bool]);
    let all: Vec<_> = Instruction::all(&code.proto.code).collect();
    let is_joined = |pc| {
        all.iter().any(|it| it.target() == Some(pc)) || code.proto.handlers.iter().any(|it| it.target as usize == pc)
    };
    let returns = all.iter().enumerate().filter(|(_, it)| it.op == Op::Return);
    let mut proofs = returns.map(|(index, it)| match it.word(0).constant() {
        Some(constant) => Some(code.constants()[constant].tag().into()),
        None => {
            let check = all[..index].last().filter(|check| check.op == Op::Check && it.word(0).is_taken())?;
            let SitePlan::Check(constraint, _) = &code.proto.sites[check.index(1)] else { return None };
            let is_whole = constraint.classes.is_empty() && constraint.keywords.is_empty();
            (is_whole && check.word(0).register() == it.word(0).register() && !is_joined(it.pc))
                .then_some(constraint.tags)
        }
    });
    let is_plain = code.builtin.is_none() && !code.makes_generator() && code.proto.declaration.result.is_some();
    is_plain
        .then(|| proofs.try_fold(Tags::NONE, |tags, proof| Some(tags | proof?)))?
        .filter(|tags| tags.within(scalars))
}

impl Builder<'_> {
    /// The parameters that are sometimes one kind of number, and sometimes anything else.
    fn telling_parameters(signatures: &[Signature]) -> Vec<usize> {
        let seen = |index: usize| signatures.iter().fold(Tags::NONE, |tags, signature| tags | signature[index].into());
        let is_telling = |&index: &usize| seen(index).single().is_none() && seen(index).meets(NUMBERS);
        (0..size_of::<Signature>() / size_of::<Tag>()).filter(is_telling).collect()
    }

    /// Builds a function from its start, once for each way in which its arguments have been numbers. No path then
    /// meets another version's, so each keeps its own values unboxed.
    pub(super) fn versions(&mut self, start: Edge) {
        let code = start.state.scope().code.0;
        self.resume(start);
        let is_fit = code.proto.code.len() <= MAX_VERSIONED_LENGTH && !self.is_careful();
        let signatures = self
            .profiles
            .get(self.code())
            .and_then(|profile| profile.signatures())
            .filter(|_| is_fit)
            .unwrap_or_default();
        let (telling, mut built) = (Self::telling_parameters(signatures), Vec::new());
        if telling.is_empty() {
            let edge = self.suspend();
            self.pass(vec![edge], None);
            return;
        }
        for signature in signatures {
            let wanted: Vec<_> = telling.iter().map(|&index| (index, signature[index])).collect();
            if built.contains(&wanted) {
                continue;
            }
            let differs = wanted.iter().fold(Ref::Int(0), |differs, &(index, tag)| {
                let own = self.tagged(index).tag;
                let difference = self.ir.binary(Binary::Xor, own, tag);
                self.ir.binary(Binary::Or, differs, difference)
            });
            let matches = self.ir.test(Test::Equal, differs, 0);
            let other = self.fork(matches, false);
            wanted.iter().for_each(|&(index, tag)| self.state.slots[index] = Slot::at_home(tag.into()));
            let version = self.suspend();
            self.pass(vec![version], None);
            self.resume(other);
            built.push(wanted);
        }
        self.leave(Reason::Guard);
    }
}
