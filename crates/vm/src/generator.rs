//! Generators. Each keeps its frame on the heap, and links it into the stack while it runs.
//!
//! A suspended frame's `pc` is just past its `Generate` or `Yield`. Whoever resumes a generator keeps it alive.

use crate::frame::{Frame, FrameRef, exit};
use crate::{Code, Cx, Fault, Result, Role};
use creole_bytecode::Word;
use creole_heap::{Buf, Heap, Locked, Native, Object, Trace, Tracer, Value, new_buf};
use std::cell::Cell;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

/// The words of a `Yield`.
const YIELD_LENGTH: usize = 3;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u8)]
pub enum GeneratorState {
    Fresh,
    Suspended,
    Running,
    Finished,
}

pub enum Resumption {
    Send(Value),
    Throw(Value),
}

pub enum Resumed {
    Yielded(Value),
    Returned(Value),
}

#[repr(C)]
pub struct Generator {
    pub(crate) frame: FrameRef,
    pub(crate) state: Cell<GeneratorState>,
    function: Value,
    /// What the function returned, or unset if it threw. Until it ends, this is its language's to use.
    pub result: Locked<Value>,
    /// The address of this payload, then the frame.
    _memory: Buf<MaybeUninit<u128>>,
}

// SAFETY: a frame that is not running owns its registers; a running one is on the stack, and so a root.
unsafe impl Trace for Generator {
    fn trace(&self, tracer: &mut Tracer<'_>) {
        self.function.trace(tracer);
        self.result.trace(tracer);
        if self.state.get() != GeneratorState::Running {
            // SAFETY: the frame lives as long as the generator, and nothing writes it during a collection.
            unsafe { (*self.frame.all()).trace(tracer) }
        }
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        // SAFETY: a running generator is kept alive, so the frame is at rest, and owns its registers.
        unsafe { self.frame.all().drop_in_place() }
    }
}

impl Generator {
    #[inline]
    pub fn state(&self) -> GeneratorState {
        self.state.get()
    }

    #[inline]
    pub fn code(&self) -> &'static Code {
        self.frame.code()
    }

    /// The key and the value that it last yielded, if its code keeps them.
    #[inline]
    pub fn current<'a>(&'a self, heap: &'a Heap) -> Option<(&'a Value, &'a Value)> {
        let key = self.code().proto.key_register.filter(|_| self.state() == GeneratorState::Suspended)? as usize;
        let registers = self.frame.registers(heap);
        Some((registers[key].resolve(heap), registers[key + 1].resolve(heap)))
    }

    /// Whether throwing into it now would run one of its handlers.
    pub fn is_protected(&self) -> bool {
        self.state() == GeneratorState::Suspended && self.code().proto.handler(self.frame.pc() - YIELD_LENGTH).is_some()
    }

    /// Records the end of the generator of a frame whose `exit` has `GENERATOR`.
    #[inline]
    pub(crate) fn end(heap: &mut Heap, frame: FrameRef, result: Value) {
        let generator = Self::of_frame(frame);
        generator.state.set(GeneratorState::Finished);
        generator.result.set(heap, result);
        // SAFETY: this is the address of the payload, and whoever resumed it keeps it alive.
        unsafe { Object::forgo_finalizer(frame.0.as_ptr().cast::<*const Self>().sub(2).read()) };
    }

    /// The generator of a frame whose `exit` has `GENERATOR`.
    #[inline(always)]
    pub(crate) fn of_frame<'a>(frame: FrameRef) -> &'a Self {
        // SAFETY: the payload's address stands before the frame, and whoever resumed it keeps it alive.
        unsafe { &**frame.0.as_ptr().cast::<*const Self>().sub(2) }
    }
}

impl Cx {
    /// Moves the current frame's registers into a new generator, which will go on at `pc`.
    pub(crate) fn make_generator(&mut self, pc: usize) -> Value {
        let (old, code) = (self.frame, self.frame.code());
        let shape = code.shape_for(self, Role::Generator);
        let mut memory = new_buf::<MaybeUninit<u128>>(1 + size_of::<Frame>() / 16 + code.registers as usize);
        // SAFETY: the buffer has room for the address, the header and the registers, and never moves or grows.
        let generator = unsafe {
            let start = memory.as_mut_ptr();
            let frame = FrameRef(NonNull::new_unchecked(start.add(1).cast()));
            frame.0.write(old.0.read());
            (0..code.registers as usize).for_each(|index| frame.register(index).write((*old.register(index)).take()));
            let (state, result) = (Cell::new(GeneratorState::Fresh), Locked::default());
            let generator =
                Object::with(shape, Generator { frame, state, function: old.function(), result, _memory: memory });
            start.cast::<*const Generator>().write(&*generator);
            generator
        };
        generator.frame.set_pc(pc);
        generator.object().set_finalized(!code.proto.handlers.is_empty());
        generator.into()
    }

    /// Makes a fresh or suspended generator's frame the current one.
    #[inline(always)]
    pub(crate) fn enter_generator(&mut self, generator: &Generator, how: u8) -> Result<()> {
        let (caller, frame) = (self.frame, generator.frame);
        let depth = caller.depth() + frame.code().frame_weight;
        self.check_weight(frame.code())?;
        let header = frame.header();
        (header.caller, header.top, header.depth) = (caller.0.as_ptr(), caller.header().top, depth);
        header.exit = exit::GENERATOR | how;
        generator.state.set(GeneratorState::Running);
        self.frame = frame;
        Ok(())
    }

    /// Pops the current frame, which is a generator's, for good.
    pub(crate) fn finish_generator(&mut self, result: Value) {
        let frame = self.frame;
        Generator::end(self, frame, result);
        self.pop_frame();
    }

    /// [`Cx::resume`] with nothing to send. Gives `None` once it has ended. The caller keeps it alive.
    #[inline]
    pub fn next_yielded(&mut self, generator: &Generator) -> Result<Option<Value>> {
        match generator.state() {
            GeneratorState::Running => return Err(self.fault(Fault::GeneratorRunning)),
            GeneratorState::Finished => return Ok(None),
            _ => self.check_depth()?,
        }
        self.enter_generator(generator, exit::TO_NATIVE)?;
        let value = self.run()?;
        self.serve().map(|()| (generator.state() != GeneratorState::Finished).then_some(value))
    }

    /// Runs a generator until it yields or ends. Values are in the form of its own language.
    pub fn resume(&mut self, generator: &Native<Generator>, how: Resumption) -> Result<Resumed> {
        let (state, frame) = (generator.state(), generator.frame);
        match (state, &how) {
            (GeneratorState::Running, _) => return Err(self.fault(Fault::GeneratorRunning)),
            (GeneratorState::Finished, Resumption::Send(_)) => return Ok(Resumed::Returned(Value::NULL)),
            (GeneratorState::Finished, Resumption::Throw(exception)) => return Err(self.raise(exception.clone())),
            _ => {}
        }
        self.check_depth()?;
        self.enter_generator(generator, exit::TO_NATIVE)?;
        let suspended_at = frame.pc() - if state == GeneratorState::Fresh { 1 } else { YIELD_LENGTH };
        match how {
            Resumption::Send(value) if state == GeneratorState::Suspended => {
                frame.assign(self, Word(frame.code().proto.code[suspended_at + 1]).register(), value);
            }
            Resumption::Send(_) => {}
            Resumption::Throw(exception) => {
                frame.set_pc(suspended_at);
                let raised = self.raise(exception);
                self.unwind(raised)?;
            }
        }
        let value = self.run()?;
        self.serve()?;
        Ok(match generator.state() {
            GeneratorState::Finished => Resumed::Returned(generator.result.cloned(self)),
            _ => Resumed::Yielded(value),
        })
    }
}
