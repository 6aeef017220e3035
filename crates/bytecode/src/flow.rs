//! Leaving nested constructs: jumps and returns that must clean up and run `finally` blocks on their way.
//!
//! A `finally` block is compiled once. Whoever enters it says why in a register, and its end acts on the reason.

use crate::{Builder, Comparison, Label, Reg, Src, Tag, emit};

/// A label, and the constructs that are open there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Destination {
    pub label: Label,
    pub depth: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Exit {
    Jump(Destination),
    Return,
}

/// A protected range, and then the block that runs however the range is left.
pub struct Finally {
    start: Label,
    entry: Label,
    reason: Reg,
    result: Reg,
    /// Holds what was thrown, or nothing counted. The block may clear it to swallow the exception.
    pub exception: Reg,
    exits: Vec<Exit>,
    /// `RAW` if the result is a reference.
    return_flags: u32,
}

pub(crate) enum Region {
    Temporary(Reg),
    Variable(Reg),
    Finally(Finally),
}

impl Builder {
    pub fn destination(&mut self) -> Destination {
        Destination { label: self.label(), depth: self.regions.len() }
    }

    /// Until [`Builder::close_region`], any jump out clears the temporary.
    pub fn open_temporary(&mut self, register: Reg) {
        self.regions.push(Region::Temporary(register));
    }

    /// Until [`Builder::close_region`], any jump out unbinds the variable.
    pub fn open_variable(&mut self, register: Reg) {
        self.regions.push(Region::Variable(register));
    }

    pub fn close_region(&mut self) {
        self.regions.pop();
    }

    pub fn jump_to(&mut self, destination: Destination) {
        self.leave(Exit::Jump(destination));
    }

    pub fn return_value(&mut self, value: Src, flags: u32) {
        let innermost = self.regions.iter_mut().rev().find_map(|region| match region {
            Region::Finally(finally) => {
                finally.return_flags = flags;
                Some(finally.result)
            }
            _ => None,
        });
        match innermost {
            None => emit!(self, Return[flags], value),
            Some(result) => {
                if flags == 0 {
                    self.copy(result, value)
                } else {
                    emit!(self, Bind[flags], result, value)
                }
                self.leave(Exit::Return);
            }
        }
    }

    fn leave(&mut self, exit: Exit) {
        let depth = if let Exit::Jump(destination) = exit { destination.depth } else { 0 };
        for index in (depth..self.regions.len()).rev() {
            match &mut self.regions[index] {
                &mut Region::Temporary(register) => emit!(self, Clear, register),
                &mut Region::Variable(register) => emit!(self, Unbind, register),
                Region::Finally(finally) => {
                    let known = finally.exits.iter().position(|other| *other == exit);
                    let number = known.unwrap_or_else(|| (finally.exits.len(), finally.exits.push(exit)).0);
                    let (reason, entry) = (finally.reason, finally.entry);
                    emit!(self, LoadInt, reason, number as i32 + 1);
                    return emit!(self, Jump, entry);
                }
            }
        }
        if let Exit::Jump(destination) = exit {
            emit!(self, Jump, destination.label);
        }
    }

    /// Starts the protected range.
    pub fn open_finally(&mut self) {
        let (reason, result, exception) = (self.temp(), self.temp(), self.temp());
        let (start, entry) = (self.here(), self.label());
        self.regions.push(Region::Finally(Finally {
            start,
            entry,
            reason,
            result,
            exception,
            exits: Vec::new(),
            return_flags: 0,
        }));
    }

    /// Ends the protected range, and starts the block.
    pub fn enter_finally(&mut self) -> Finally {
        let Some(Region::Finally(finally)) = self.regions.pop() else { unreachable!("regions nest") };
        let fresh = self.label();
        self.handle(finally.start, fresh, finally.exception);
        self.bind(fresh);
        emit!(self, LoadInt, finally.reason, 0);
        self.bind(finally.entry);
        self.open_temporary(finally.result);
        self.open_temporary(finally.exception);
        finally
    }

    /// Ends the block, and goes on as the protected range was going to.
    pub fn close_finally(&mut self, finally: Finally) {
        self.regions.truncate(self.regions.len() - 2);
        self.mark_handling(finally.entry, finally.exception);
        for (number, exit) in (1..).zip(finally.exits) {
            let (other, number) = (self.label(), self.int(number));
            self.branch(Comparison::Same, false, other, Src::Keep(finally.reason), number);
            match exit {
                Exit::Jump(_) => self.leave(exit),
                Exit::Return => self.return_value(Src::Take(finally.result), finally.return_flags),
            }
            self.bind(other);
        }
        let done = self.label();
        self.branch_tag(Tag::Object.into(), false, done, Src::Keep(finally.exception), crate::aux::QUIET);
        emit!(self, Throw[crate::aux::RAW], Src::Take(finally.exception));
        self.bind(done);
    }
}
