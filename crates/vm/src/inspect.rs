//! What a language may ask of frames and generators in order to show them to a program.

use crate::{FrameRef, Generator};

use crate::{Cx, Result};
use creole_heap::{Cell, Interrupter, Tag, Value};

impl FrameRef {
    /// This frame and those that it was called from.
    pub fn outward(self) -> impl Iterator<Item = FrameRef> {
        std::iter::successors(Some(self), |frame| frame.caller().or_resumer())
    }

    /// Whether it is a generator's, and has been resumed.
    pub fn is_resumed(&self) -> bool {
        self.header().exit & crate::frame::exit::GENERATOR != 0
    }
    /// Tells the frame from every other that is live.
    pub fn address(&self) -> usize {
        self.0.as_ptr() as usize
    }
}

impl Generator {
    /// Its frame, which lives as long as it does.
    pub fn frame(&self) -> &FrameRef {
        &self.frame
    }
}

/// When a stepper is called.
pub enum Moment<'a> {
    /// The current frame's instruction is about to run.
    Instruction,
    /// An exception has come to the current frame.
    Thrown(&'a Value),
    /// An exception is about to end the current frame.
    Unwinding(&'a Value),
}

/// Where a glance has found the worker.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Glance {
    /// At the start of a function or of a loop's turn, or in a builtin that polls.
    AtPoll,
    /// After a builtin or a slow path, which may have taken long.
    AfterWork,
}

pub type Stepper = fn(&mut Cx, Moment<'_>) -> Result<()>;

impl Cx {
    /// Shows every step to a function, from the next call or loop on. No machine code is entered meanwhile.
    pub fn set_stepper(&mut self, stepper: Option<Stepper>) {
        self.stepper = stepper;
        if stepper.is_some() {
            self.observe(1);
            self.tick_soon();
        }
    }

    /// Has the frames that are in machine code go on in the interpreter, where a stepper sees them.
    pub fn leave_machine_code(&mut self) {
        self.tier.filter(|_| self.is_in_machine_code()).inspect(|tier| tier.invalidate(crate::tier::EVERYTHING));
    }

    pub fn has_stepper(&self) -> bool {
        self.stepper.is_some()
    }

    /// Serves a glance, if one has been asked for. The frames must be complete.
    #[inline(always)]
    pub fn glance(&mut self, place: Glance) {
        if Interrupter::take_glance()
            && let Some(look) = self.on_glance
        {
            look(self, place);
        }
    }

    /// Ties the array in a variable of a live frame, unless machine code could be assuming its form.
    pub fn tie_variable(&mut self, frame: FrameRef, index: usize) -> Option<Cell> {
        (index < frame.code().proto.locals.len() && !self.is_in_machine_code()).then_some(())?;
        // SAFETY: the index is a variable's, and we hold the token.
        unsafe { (*Value::end_of_chain(frame.register(index), Tag::Ref)).make_tie() }
    }

    /// Gives the exception that goes on, which is the stepper's own if it fails.
    pub(crate) fn show_exception(&mut self, moment: for<'a> fn(&'a Value) -> Moment<'a>, exception: Value) -> Value {
        match self.stepper.filter(|_| !exception.is_unset()).map(|stepper| stepper(self, moment(&exception))) {
            Some(Err(_)) => self.exception.take(),
            _ => exception,
        }
    }

    /// Assigns to a variable of a live frame, unless machine code could be assuming its value.
    pub fn set_variable(&mut self, frame: FrameRef, index: usize, value: Value) -> bool {
        let is_safe = index < frame.code().proto.locals.len() && !self.is_in_machine_code();
        if is_safe {
            frame.assign(self, index, value);
        }
        is_safe
    }
}
