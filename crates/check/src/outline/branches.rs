//! Which ways of a branch are followed, and what a test casts doubt on.

use super::reader::Reader;
use super::registers::Held;
use super::{Term, UNKNOWN, UNSET};
use creole_bytecode::{Instruction, Op, Tag, Tags, aux};

impl Reader<'_> {
    pub fn extension_at(&self, pc: usize) -> &'static str {
        let next = Instruction::at(&self.proto.code, pc).filter(|next| next.op == Op::Extension);
        next.map_or("", |next| self.unit.extensions[next.index(1)])
    }

    /// Whether a branch jumps, if only one way is worth following.
    pub fn branch(&mut self, it: Instruction<'_>) -> Option<bool> {
        match it.op {
            Op::BranchPlace | Op::Count => return Some(false),
            Op::BranchTag if self.extension_at(it.next()) == "php.ties" => return Some(true),
            Op::BranchTag => {
                let (held, tags) = (self.registers.get(it.word(1).register()), Tags(it.index(2) as u32));
                if held.term == UNSET || (held.term != UNKNOWN && tags == Tag::Unset.into()) {
                    return Some((held.term == UNSET) == it.has(aux::WHEN));
                }
                self.doubt(held, !tags.within(Tags::of(&[Tag::Unset, Tag::Null])));
            }
            Op::Branch | Op::BranchInt | Op::BranchTruth => {
                let held = self.registers.get(it.word(1).register());
                self.doubt(held, false);
            }
            _ => {}
        }
        None
    }

    /// A test may guard code that the value never reaches. Any does so for a constant, and one of its kind for all.
    pub fn doubt(&mut self, held: Held, tests_kind: bool) {
        let is_constant = match self.outline.term(held.origin) {
            Term::Constant(_) | Term::Tagged(_) | Term::Joined(_) | Term::Global(..) => true,
            Term::Member(access) => access.flags & aux::CONSTANT != 0 || !access.from_php,
            _ => false,
        };
        if held.term != UNKNOWN && (tests_kind || is_constant) {
            let word = self.outline.word(held.origin);
            self.doubted.extend((!word.is_empty()).then(|| word.into()));
            self.registers.forget(|_, other| other.origin == held.origin);
        }
    }
}
