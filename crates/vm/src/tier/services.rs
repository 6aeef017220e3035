//! What machine code asks of the interpreter. It first completes its frames, and makes the innermost one current.

use super::{Frame, Outcome, exit};
use crate::machine::Machine;
use crate::{Code, Cx, FrameRef, Raised, Result};
use creole_heap::{Tag, Value};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

impl Outcome {
    /// The frames are complete, and the interpreter is to go on with the current one.
    pub const RESUME: u64 = 0;
    /// The frames are complete, and the current one has raised.
    pub const RAISED: u64 = 1;
    /// The frame has raised, and has been popped. Only the services here give this.
    const UNWOUND: u64 = 2;

    /// Leaves the current frame to the interpreter.
    pub fn interrupted(how: Result<()>) -> Self {
        Self { tag: Tag::Unset, payload: if how.is_ok() { Self::RESUME } else { Self::RAISED } }
    }

    #[inline(always)]
    fn of(result: Result<Value>) -> Self {
        let unwound = Self { tag: Tag::Unset, payload: Self::UNWOUND };
        result.map(ManuallyDrop::new).map_or(unwound, |value| Self { tag: value.tag(), payload: value.bits() })
    }
}

/// Runs the current instruction to its end, with whatever it calls. Gives the next one, or null if it has raised.
/// The instruction does not leave its frame.
pub extern "C" fn step(cx: &mut Cx) -> *const u32 {
    let outcome = cx.try_extension();
    finish_step(cx, outcome)
}

/// [`step`] for a call.
pub extern "C" fn step_call(cx: &mut Cx) -> *const u32 {
    let machine = Machine { frame: cx.frame, pc: cx.frame.header().pc };
    // SAFETY: machine code asks this only at a call.
    let outcome = unsafe { machine.call_function(cx) };
    finish_step(cx, outcome)
}

/// [`step`] for a loop's next value.
pub extern "C" fn step_next(cx: &mut Cx) -> *const u32 {
    let machine = Machine { frame: cx.frame, pc: cx.frame.header().pc };
    // SAFETY: machine code asks this only at that instruction.
    let outcome = unsafe { machine.advance_iterator(cx) };
    finish_step(cx, outcome)
}

#[inline(always)]
fn finish_step(cx: &mut Cx, is_done: Result<bool>) -> *const u32 {
    match is_done {
        Ok(true) => cx.frame.header().pc,
        Ok(false) => step_generally(cx),
        Err(_) => std::ptr::null(),
    }
}

/// Records that the generator whose frame this is has returned.
pub extern "C" fn end_generator(cx: &mut Cx, frame: FrameRef, result: Value) {
    crate::Generator::end(cx, frame, result);
}

#[inline(never)]
fn step_generally(cx: &mut Cx) -> *const u32 {
    let frame = cx.frame;
    let mut is_done = cx.execute_with(false).is_ok();
    if is_done && cx.frame != frame {
        cx.frame.header().exit |= exit::TO_COMPILED;
        is_done = cx.run().is_ok_and(|went_well| went_well.as_bool() == Some(true));
    }
    if is_done { frame.header().pc } else { std::ptr::null() }
}

/// Stands in for the machine code of a frame that has none. The frame exits to native code.
pub extern "C" fn interpret(cx: &mut Cx, _: FrameRef) -> Outcome {
    Outcome::of(cx.run())
}

/// Stands in for machine code that is about to be made. It tells the tier, and leaves the frame to the interpreter.
///
/// # Safety
/// It is entered as machine code is.
pub unsafe extern "C" fn report_arrival(cx: *mut Cx, frame: FrameRef) -> Outcome {
    // SAFETY: whoever enters machine code lends it the worker.
    let cx = unsafe { &mut *cx };
    cx.tier.inspect(|tier| tier.arrive(cx, frame));
    Outcome::interrupted(Ok(()))
}

/// Like [`interpret`], for a builtin's frame.
pub extern "C" fn run_builtin(cx: &mut Cx, _: FrameRef) -> Outcome {
    Outcome::of(cx.run_builtin())
}

/// Ends a call whose outcome was no value, with this payload. Gives the result, or unset if it has raised.
pub extern "C" fn finish(cx: &mut Cx, payload: u64) -> Outcome {
    let so_far = match payload {
        Outcome::RESUME => cx.serve().map(|()| Value::UNSET),
        Outcome::RAISED => Err(Raised(())),
        _ => return Outcome::of(Err(Raised(()))),
    };
    Outcome::of(cx.run_from(so_far))
}

/// Sends the exception to a frame's handler, past inner frames that have none. Says false for an exit.
pub extern "C" fn catch(cx: &mut Cx, frame: FrameRef) -> usize {
    let is_exception = !cx.exception.is_unset();
    while is_exception && !cx.enter_handler() && cx.frame != frame {
        cx.pop_frame();
    }
    is_exception.into()
}

impl Cx {
    /// # Safety
    /// The frame and its callers are complete.
    pub unsafe fn make_current(&mut self, frame: NonNull<Frame>, pc: usize) {
        self.frame = FrameRef(frame);
        self.frame.set_pc(pc);
    }

    /// Gives the current instruction, a call, the result of a frame that has left in this way.
    pub fn complete_call(&mut self, callee: &Code, how: u8, result: Value) -> Result<()> {
        let next = self.deliver_result(self.frame, &self.frame.instruction(), callee, how, result);
        self.go_on(how, next).map(drop)
    }

    /// Gives the current instruction, a loop, what its generator has yielded.
    pub fn complete_yield(&mut self, value: Value) -> Result<()> {
        let subject = self.frame.raw(self, self.frame.instruction().word(1));
        let frame = subject.payload::<crate::Generator>().expect("the loop keeps its generator").frame;
        frame.header().exit = exit::GENERATOR;
        self.leave_released(frame, value).map(drop)
    }

    /// Counts the part of the stack that the current frame reaches.
    pub fn claim_stack(&mut self) -> Result<()> {
        self.make_room(0)
    }
}
