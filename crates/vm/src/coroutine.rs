//! Stackful coroutines. Each has a native stack and a stack of frames, which take the worker's place while it runs.
//!
//! Nothing ever unwinds through one. One that is dropped while suspended releases its frames' registers, and forgets
//! whatever Rust code on its native stack held.

use crate::frame::{FrameRef, Stack, exit};
use crate::{Cx, Fault, Result, Resumed, Resumption};
use corosensei::stack::{DefaultStack, Stack as _};
use corosensei::{CoroutineResult, Yielder};
use creole_heap::Value;
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;

const NATIVE_STACK_SIZE: usize = 8 << 20;
/// What each counts toward the memory limit, which so bounds their number.
const FOOTPRINT: usize = 16 << 10;

/// The worker travels with each switch, so that only one side has it at a time.
type Input = (*mut Cx, Resumption);

pub(crate) type Switch = Yielder<Input, Value>;

struct Stacks {
    native: corosensei::Coroutine<Input, Value, Result<Value>>,
    frames: Stack,
    innermost: FrameRef,
}

pub struct Coroutine {
    /// Borrowed while it runs, and gone once it has ended.
    stacks: RefCell<Option<Stacks>>,
    switch: Cell<Option<NonNull<Switch>>>,
}

impl Stacks {
    /// The frames of a coroutine at rest, except those of generators, which own theirs.
    fn on_stack(&self) -> impl Iterator<Item = FrameRef> + use<> {
        let frames = self.innermost.or_resumer().into_iter().flat_map(FrameRef::outward);
        frames.filter(|frame| frame.header().exit & exit::GENERATOR == 0)
    }
}

// SAFETY: the frames of a coroutine at rest are complete and own their registers, which dropping it releases.
unsafe impl creole_heap::Trace for Coroutine {
    fn trace(&self, tracer: &mut creole_heap::Tracer<'_>) {
        for frame in self.stacks.try_borrow().iter().flat_map(|stacks| stacks.iter()).flat_map(Stacks::on_stack) {
            // SAFETY: the frame lives as long as the coroutine, and nothing writes it during a collection.
            unsafe { (*frame.all()).trace(tracer) }
        }
    }
}

impl Drop for Stacks {
    fn drop(&mut self) {
        creole_heap::refund(FOOTPRINT);
        let on_stack = self.on_stack();
        // SAFETY: the frames are complete and will never run again, and each owns its registers.
        on_stack.collect::<Vec<_>>().into_iter().for_each(|frame| unsafe { frame.all().drop_in_place() });
        if self.native.started() {
            // SAFETY: nothing outside points into the native stack, and forgetting what it holds only leaks.
            unsafe { self.native.force_reset() };
        }
    }
}

impl Coroutine {
    pub fn is_running(&self) -> bool {
        self.stacks.try_borrow().is_err()
    }

    /// Its innermost frame if it is suspended, to be used before it is resumed or dropped.
    pub fn resting_frame(&self) -> Option<FrameRef> {
        self.stacks.try_borrow().ok()?.as_ref()?.innermost.or_resumer()
    }

    pub fn has_ended(&self) -> bool {
        self.stacks.try_borrow().is_ok_and(|stacks| stacks.is_none())
    }
}

impl Cx {
    /// A coroutine that will do the work when it is first resumed, with so many bytes for its frames.
    pub fn coroutine(
        &mut self,
        room: usize,
        work: impl FnOnce(&mut Cx) -> Result<Value> + 'static,
    ) -> Result<Coroutine> {
        self.reserve(FOOTPRINT, 1)?;
        let native = DefaultStack::new(NATIVE_STACK_SIZE).ok();
        let frames = native.as_ref().and_then(|native| Stack::new(room, native.base().get() - NATIVE_STACK_SIZE));
        let (Some(native), Some(frames)) = (native, frames) else {
            return Err(self.fault(Fault::OutOfMemory { wanted: NATIVE_STACK_SIZE }));
        };
        let native = corosensei::Coroutine::with_stack(native, |switch: &Switch, (cx, _): Input| {
            // SAFETY: whoever resumes a coroutine lends it the worker until it switches back.
            let cx = unsafe { &mut *cx };
            cx.switch = Some(switch.into());
            work(cx)
        });
        creole_heap::charge(FOOTPRINT);
        Ok(Coroutine {
            stacks: RefCell::new(Some(Stacks { native, innermost: frames.base(), frames })),
            switch: Cell::new(None),
        })
    }

    /// Runs a coroutine until it suspends or ends. Only a builtin may call this; traces go on through its frame.
    pub fn resume_coroutine(&mut self, coroutine: &Coroutine, how: Resumption) -> Result<Resumed> {
        self.enter_coroutine(coroutine, how, true)
    }

    /// Runs a coroutine as a thread of its own: its traces and its depth start at its first frame.
    pub fn switch_to(&mut self, coroutine: &Coroutine) -> Result<Resumed> {
        self.enter_coroutine(coroutine, Resumption::Send(Value::NULL), false)
    }

    /// Tells the running coroutine from every other; 0 outside any.
    pub fn coroutine_identity(&self) -> usize {
        self.switch.map_or(0, |switch| switch.as_ptr() as usize)
    }

    fn enter_coroutine(&mut self, coroutine: &Coroutine, how: Resumption, is_linked: bool) -> Result<Resumed> {
        let Ok(mut state) = coroutine.stacks.try_borrow_mut() else { return Err(self.fault(Fault::GeneratorRunning)) };
        let Some(stacks) = &mut *state else { return Ok(Resumed::Returned(Value::NULL)) };
        let (resumer, base) = (self.frame, stacks.frames.base());
        if is_linked {
            assert!(resumer.code().builtin.is_some());
            base.header().caller = resumer.0.as_ptr();
            base.header().depth = resumer.depth();
        }
        let outer = std::mem::replace(&mut self.switch, coroutine.switch.get());
        std::mem::swap(&mut self.stack, &mut stacks.frames);
        self.frame = stacks.innermost;

        let outcome = stacks.native.resume((self, how));

        base.header().caller = std::ptr::null_mut();
        stacks.innermost = std::mem::replace(&mut self.frame, resumer);
        std::mem::swap(&mut self.stack, &mut stacks.frames);
        coroutine.switch.set(std::mem::replace(&mut self.switch, outer));
        match outcome {
            CoroutineResult::Yield(value) => Ok(Resumed::Yielded(value)),
            CoroutineResult::Return(result) => {
                *state = None;
                result.map(Resumed::Returned)
            }
        }
    }

    /// Gives a value to whoever resumed the running coroutine, and waits for the next. Gives `None` outside any.
    pub fn suspend(&mut self, value: Value) -> Option<Result<Value>> {
        // SAFETY: the switch lies on the native stack that is running.
        let (cx, how) = unsafe { self.switch?.as_ref() }.suspend(value);
        debug_assert!(std::ptr::eq(cx, self));
        Some(match how {
            Resumption::Send(value) => Ok(value),
            Resumption::Throw(exception) => Err(self.raise(exception)),
        })
    }
}
