//! What the registers hold at one instruction. Only those that something is known of take room.

use super::effects::Write;
use super::{Outline, Term, TermId, UNKNOWN};

/// Every branch copies the registers, so knowing more would make a long function's cost quadratic.
const MOST_KNOWN: usize = 128;
/// A longer loop is taken to change everything.
const MOST_WRITES: usize = 4096;

#[derive(Clone, Copy, Default)]
pub struct Held {
    pub term: TermId,
    /// The term as it was before any call could have changed it.
    pub origin: TermId,
}

impl From<TermId> for Held {
    fn from(term: TermId) -> Self {
        Self { term, origin: term }
    }
}

#[derive(Clone, Default)]
pub struct Registers(Vec<(usize, Held)>);

impl Registers {
    pub fn get(&self, register: usize) -> Held {
        self.0.iter().rfind(|(own, _)| *own == register).map(|(_, held)| *held).unwrap_or_default()
    }

    pub fn set(&mut self, register: usize, held: Held) {
        self.forget(|own, _| own == register);
        if held.term != UNKNOWN {
            if self.0.len() == MOST_KNOWN {
                self.0.remove(0);
            }
            self.0.push((register, held));
        }
    }

    pub fn forget(&mut self, is_lost: impl Fn(usize, Held) -> bool) {
        self.0.retain(|&(register, held)| !is_lost(register, held));
    }

    /// Keeps what holds on both ways to an instruction.
    pub fn meet(&mut self, other: &Self, outline: &mut Outline) {
        self.0.retain_mut(|(register, held)| {
            let other = other.get(*register);
            if other.origin == held.origin && other.term != held.term {
                held.term = outline.add(Term::Merged(held.term, other.term));
            }
            other.origin == held.origin
        });
    }

    /// Keeps what holds however often some code has run. Only a literal is likely to be a callee's to fill.
    pub fn outlast(&mut self, writes: &[Write], outline: &Outline) {
        let is_literal =
            |held: Held| matches!(outline.term(held.origin), Term::Constant(_) | Term::Tagged(_) | Term::Joined(_));
        self.forget(|register, held| {
            writes.len() > MOST_WRITES
                || writes.iter().any(|write| write.register == register && (!write.is_argument || is_literal(held)))
        });
    }
}
