//! Raising and unwinding. The exception waits in the worker, so that an error is zero-sized.

use crate::frame::exit;
use crate::{Code, Cx, Raised, Result};
use creole_bytecode::{Op, Position, aux};
use creole_heap::{Locked, Tag, Trace, Value};
use std::cell::Cell;

use crate::{FrameRef, Moment};

#[derive(Clone, Copy, Trace)]
pub struct TraceEntry {
    pub code: &'static Code,
    pub pc: usize,
}

impl TraceEntry {
    pub fn position(&self) -> Position {
        self.code.proto.position(self.pc)
    }
}

/// The payload of every language's exceptions.
#[derive(Default, Trace)]
pub struct Thrown {
    /// The frames that it has been thrown through, innermost first.
    pub unwound: Locked<Vec<TraceEntry>>,
    /// The frames that were running when it was made, innermost first, with their arguments, if its language asks.
    pub origin: Locked<Vec<(TraceEntry, Vec<Value>)>>,
    /// For each frame that it ended, if its language asks: the index of its place in `unwound`, then its variables.
    pub variables: Locked<Vec<Value>>,
    pub arguments: Locked<Value>,
    pub cause: Locked<Value>,
    pub context: Locked<Value>,
    pub hides_context: Cell<bool>,
    /// Whatever else a language records about it.
    pub details: Locked<Option<creole_heap::Dict>>,
}

impl Cx {
    #[cold]
    pub fn raise(&mut self, exception: Value) -> Raised {
        if self.environment.exit_status.is_none() {
            self.exception = exception;
        }
        Raised(())
    }

    /// The exception that is being raised; unset for an exit.
    pub fn raised(&self, _: &Raised) -> &Value {
        &self.exception
    }

    /// Stops the exception and gives it. An exit goes on.
    pub fn catch(&mut self, raised: Raised) -> Result<Value> {
        Some(self.exception.take()).filter(|exception| !exception.is_unset()).ok_or(raised)
    }

    /// The exception that the innermost running handler took.
    pub fn handled_exception(&self) -> Option<Value> {
        self.frames().filter(|frame| frame.code().has_handling.get()).find_map(|frame| {
            let ranges = frame.code().proto.handling.iter().filter(|range| range.covers(frame.pc()));
            ranges
                .map(|range| &frame.registers(self)[range.register as usize])
                .find(|it| it.tag() == Tag::Object)
                .cloned()
        })
    }

    /// Moves the variables of a frame that is about to be popped into the exception.
    fn keep_variables(&mut self, frame: FrameRef) {
        let (code, exception) = (frame.code(), self.exception.clone());
        let Some(thrown) = exception.payload::<Thrown>().filter(|_| code.language.rules.keeps_unwound_variables())
        else {
            return;
        };
        let unwound = thrown.unwound.get(self);
        if !code.proto.locals.is_empty() && unwound.last().is_some_and(|entry| std::ptr::eq(entry.code, code)) {
            let (place, mut kept) = (unwound.len() - 1, std::mem::take(thrown.variables.get_mut(self)));
            kept.reserve(1 + code.proto.locals.len());
            kept.push(place.into());
            kept.extend((0..code.proto.locals.len()).map(|index| frame.slot(self, index).take()));
            thrown.variables.set(self, kept);
        }
    }

    /// Sends the exception to a handler of the current frame, if it has one.
    pub(crate) fn enter_handler(&mut self) -> bool {
        let (frame, exception) = (self.frame, self.exception.take());
        let (code, pc) = (frame.code(), frame.pc());
        let rethrown = creole_bytecode::Instruction::at(code.words.get(), pc)
            .is_some_and(|it| it.op == Op::Throw && it.has(aux::RAW));
        if let Some(thrown) = exception.payload::<Thrown>().filter(|_| !rethrown) {
            thrown.unwound.get_mut(self).push(TraceEntry { code, pc });
        }
        let exception = if rethrown { exception } else { self.show_exception(|it| Moment::Thrown(it), exception) };
        let Some(handler) = code.proto.handler(pc).filter(|_| !exception.is_unset()) else {
            self.exception = self.show_exception(|it| Moment::Unwinding(it), exception);
            self.keep_variables(frame);
            return false;
        };
        frame.clear_from(self, handler.register as usize);
        *frame.slot(self, handler.register as usize) = exception;
        frame.set_pc(handler.target as usize);
        true
    }

    /// Tells the language of the exception that is being raised which earlier one it has replaced.
    pub(crate) fn supersede(&mut self, earlier: &Value) {
        let later = self.exception.clone();
        if let Some(class) = crate::Type::of(&later).filter(|_| !earlier.is_unset()) {
            class.language.rules.supersede(self, &later, earlier);
        }
    }

    /// Pops frames until one has a handler. Fails once it has popped one that Rust or machine code is waiting for.
    pub(crate) fn unwind(&mut self, mut raised: Raised) -> Result<()> {
        loop {
            let (frame, pc) = (self.frame, self.frame.pc());
            if self.enter_handler() {
                // A finalizer that throws while the temporaries are released does so inside the protected range.
                let target = frame.pc();
                frame.set_pc(pc);
                let Err(again) = self.serve() else {
                    frame.set_pc(target);
                    return Ok(());
                };
                let caught =
                    frame.code().proto.handler(pc).map(|handler| frame.slot(self, handler.register as usize).take());
                self.supersede(&caught.unwrap_or_default());
                raised = again;
                continue;
            }
            let how = self.frame.header().exit;
            if how & exit::GENERATOR != 0 {
                self.finish_generator(Value::UNSET);
                if !self.exception.is_unset() {
                    let (code, exception) = (frame.code(), self.exception.take());
                    self.exception = code.language.rules.escaping(self, code, exception);
                }
            } else {
                self.pop_frame();
            }
            if how & (exit::TO_NATIVE | exit::TO_COMPILED) != 0 {
                return Err(raised);
            }
        }
    }
}
