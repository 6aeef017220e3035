//! Frames: a header, then the registers.
//!
//! Every register of a live frame holds a value and owns it. Frames lie on the worker's stack, which never moves,
//! except that a generator's lies on the heap; `top` says where the next one goes in either case.

use crate::{Code, Cx, Fault, Function, Result};
use creole_bytecode::{Instruction, Word};
use creole_heap::{Heap, Object, Tag, Value, layout};
use memmap2::{MmapMut, MmapOptions};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

const STACK_SIZE: usize = 1 << 30;
/// The stack counts toward the memory limit in steps of this size.
pub(crate) const STACK_STEP: usize = 1 << 20;
/// Native stack that is kept for builtins that do not check, and for reporting that the rest has run out.
const NATIVE_RESERVE: usize = 1 << 20;

/// What happens when a frame returns or yields, besides giving the value to its caller's instruction.
pub mod exit {
    /// Rust called it, and takes the value.
    pub const TO_NATIVE: u8 = 1;
    /// Machine code called it: the caller's instruction takes the value, and then the interpreter stops.
    pub const TO_COMPILED: u8 = 2;
    /// The value crosses to another language.
    pub const ADMITS: u8 = 4;
    /// It is an initialiser, and the call's result is in the callee's register.
    pub const CONSTRUCTS: u8 = 8;
    pub const GENERATOR: u8 = 16;
    /// It is a getter, so the caller's instruction is no call.
    pub const READS: u8 = 32;
}

#[repr(C, align(16))]
pub struct Frame {
    /// Null only in the frame at the base of the stack.
    pub code: *const Code,
    /// The instruction that is running. The interpreter stores it before anything can look.
    pub pc: *const u32,
    pub caller: *mut Frame,
    pub top: *mut Frame,
    /// The function object, which the caller keeps alive.
    pub function: u64,
    pub depth: u32,
    pub arguments: u16,
    pub exit: u8,
}

/// A live frame. The VM hands these out only with a borrow of the [`Cx`], or keeps them while the frame runs.
#[derive(Clone, Copy, PartialEq, Eq)]
#[repr(transparent)]
pub struct FrameRef(pub(crate) NonNull<Frame>);

impl FrameRef {
    #[inline(always)]
    #[expect(clippy::mut_from_ref, reason = "a frame is reached only through pointers")]
    pub(crate) fn header(&self) -> &mut Frame {
        // SAFETY: the frame is live, and callers use the reference within one expression.
        unsafe { &mut *self.0.as_ptr() }
    }

    #[inline(always)]
    pub(crate) fn code_if_any(&self) -> Option<&'static Code> {
        // SAFETY: code lives as long as the worker.
        unsafe { self.header().code.as_ref() }
    }

    #[inline(always)]
    pub fn code(&self) -> &'static Code {
        // SAFETY: the base frame, which has no code, never runs and is never handed out.
        unsafe { &*self.header().code }
    }

    #[inline(always)]
    pub(crate) fn caller(&self) -> FrameRef {
        // SAFETY: every frame but the base has a caller.
        Self(unsafe { NonNull::new_unchecked(self.header().caller) })
    }

    /// The frame itself, or for the base of a stack the one that has resumed its coroutine, if any.
    #[inline(always)]
    pub(crate) fn or_resumer(self) -> Option<FrameRef> {
        if self.header().code.is_null() { NonNull::new(self.header().caller).map(Self) } else { Some(self) }
    }

    #[inline(always)]
    pub fn pc(&self) -> usize {
        (self.header().pc as usize - self.code().instructions() as usize) / 4
    }

    #[inline(always)]
    pub(crate) fn set_pc(&self, pc: usize) {
        self.header().pc = self.code().instructions().wrapping_add(pc);
    }

    #[inline(always)]
    pub fn instruction(&self) -> Instruction<'static> {
        Instruction::at(self.code().words.get(), self.pc()).expect("the unit is verified")
    }

    pub fn line(&self) -> u32 {
        self.code().proto.position(self.pc()).line
    }

    /// How many positional arguments were passed.
    pub fn argument_count(&self) -> usize {
        self.header().arguments.into()
    }

    /// Where the frames that it calls lie.
    pub fn top(&self) -> usize {
        self.header().top.addr()
    }

    pub fn depth(&self) -> u32 {
        self.header().depth
    }

    pub fn function(&self) -> Value {
        // SAFETY: the caller keeps the function object alive, and the clone gets a count of its own.
        Value::clone(&ManuallyDrop::new(unsafe { Value::from_parts(Tag::Object, self.header().function) }))
    }

    #[inline(always)]
    pub(crate) fn closure(&self) -> &Function {
        // SAFETY: the caller keeps the function object alive.
        unsafe { &*((self.header().function as usize + layout::OBJECT_PAYLOAD) as *const Function) }
    }

    #[inline(always)]
    pub(crate) fn register(&self, index: usize) -> *mut Value {
        self.0.as_ptr().wrapping_add(1).cast::<Value>().wrapping_add(index)
    }

    #[inline(always)]
    pub(crate) fn all(&self) -> *mut [Value] {
        let count = match self.code().builtin {
            Some(_) => (self.header().top as usize - self.register(0) as usize) / size_of::<Value>(),
            None => self.code().registers as usize,
        };
        std::ptr::slice_from_raw_parts_mut(self.register(0), count)
    }

    /// The registers as they are stored. A builtin's are its arguments.
    #[inline(always)]
    pub fn registers<'a>(&self, _: &'a Heap) -> &'a [Value] {
        // SAFETY: registers are written only by code that holds the token mutably.
        unsafe { &*self.all() }
    }

    #[inline(always)]
    pub(crate) fn slot<'a>(&self, _: &'a mut Heap, index: usize) -> &'a mut Value {
        // SAFETY: the verifier has checked the index, and the token is borrowed for as long as the register.
        unsafe { &mut *self.register(index) }
    }

    /// What an operand holds, as it is stored.
    #[inline(always)]
    pub fn raw<'a>(&self, heap: &'a Heap, word: Word) -> &'a Value {
        word.constant().map_or_else(|| &self.registers(heap)[word.register()], |index| &self.code().constants()[index])
    }

    /// Assigns to a register: through a variable's cell or a reference, and in place of a tie.
    #[inline(always)]
    pub(crate) fn assign(&self, _: &mut Heap, index: usize, value: Value) {
        // SAFETY: the verifier has checked the index, and we hold the token.
        drop(unsafe { Value::end_of_chain(self.register(index), Tag::Ref).replace(value) });
    }

    /// Where a variable's binding is: in its cell, if it has one.
    #[inline]
    pub(crate) fn binding<'a>(&self, _: &'a mut Heap, index: usize) -> &'a mut Value {
        // SAFETY: the verifier has checked the index, and the token is borrowed for as long as the place.
        unsafe { &mut *Value::end_of_chain(self.register(index), Tag::Var) }
    }

    /// Unsets the registers from an index on.
    #[inline]
    pub(crate) fn clear_from(&self, _: &mut Heap, first: usize) {
        // SAFETY: we hold the token, and dropping a value reads no register.
        unsafe {
            (&mut *self.all())[first..]
                .iter_mut()
                .filter(|value| value.tag().is_counted())
                .for_each(|value| drop(value.take()))
        }
    }
}

pub(crate) struct Stack {
    memory: MmapMut,
    /// No frame may end past this until more of the stack has been counted.
    pub end: usize,
    pub native_floor: usize,
}

impl Drop for Stack {
    fn drop(&mut self) {
        creole_heap::refund(self.end - self.memory.as_ptr() as usize - STACK_STEP);
    }
}

impl Stack {
    /// For the calling thread, which has so much native stack left.
    pub fn for_thread(native_stack: usize) -> Option<Self> {
        Self::new(STACK_SIZE, native_position() - native_stack)
    }

    pub fn new(size: usize, native_end: usize) -> Option<Self> {
        let mut memory = MmapOptions::new().len(size).no_reserve_swap().map_anon().ok()?;
        let base = memory.as_mut_ptr().cast::<Frame>();
        // SAFETY: the mapping is zeroed, aligned and large, and zero is a valid header.
        unsafe { (*base).top = base.add(1) };
        Some(Self { memory, end: base as usize + STACK_STEP, native_floor: native_end + NATIVE_RESERVE })
    }

    pub fn base(&self) -> FrameRef {
        FrameRef(NonNull::from(&self.memory[0]).cast())
    }

    #[inline(always)]
    pub fn has_native_room(&self) -> bool {
        native_position() > self.native_floor
    }
}

#[inline(always)]
fn native_position() -> usize {
    let marker = std::mem::MaybeUninit::<u8>::uninit();
    marker.as_ptr() as usize
}

impl Cx {
    /// The frames, innermost first. Use them before any of them returns.
    pub fn frames(&self) -> impl Iterator<Item = FrameRef> + use<> {
        std::iter::successors(self.frame.or_resumer(), |frame| frame.caller().or_resumer())
    }

    /// The innermost frame that runs instructions.
    #[inline]
    pub fn guest_frame(&self) -> Option<FrameRef> {
        self.frames().find(|frame| frame.code().builtin.is_none())
    }

    /// Makes sure that a frame of this code is not too deep. The error is its own language's, whoever calls it.
    #[inline]
    pub(crate) fn check_weight(&mut self, code: &Code) -> Result<()> {
        let is_too_deep = self.frame.depth() + code.frame_weight > self.depth_limit && code.frame_weight > 0;
        if is_too_deep { Err(code.language.rules.fault(self, Fault::TooDeep)) } else { Ok(()) }
    }

    /// Makes sure that a frame of so many registers can be pushed.
    #[inline(always)]
    pub(crate) fn make_room(&mut self, registers: usize) -> Result<()> {
        let end = self.frame.header().top as usize + size_of::<Frame>() + registers * size_of::<Value>();
        if end > self.stack.end { self.extend_stack(end) } else { Ok(()) }
    }

    #[cold]
    fn extend_stack(&mut self, end: usize) -> Result<()> {
        while end > self.stack.end {
            // The last step is slack for machine code.
            if self.stack.end + 2 * STACK_STEP > self.stack.memory.as_ptr() as usize + self.stack.memory.len() {
                return Err(self.fault(Fault::TooDeep));
            }
            self.reserve(STACK_STEP / 4, 1)?;
            creole_heap::charge(STACK_STEP);
            self.stack.end += STACK_STEP;
        }
        Ok(())
    }

    /// Stops counting the stack that deeper calls reached. It stays mapped, so frames that were promised room keep it.
    pub(crate) fn refund_unused_stack(&mut self) {
        let unused = self.stack.end.saturating_sub(self.frame.header().top as usize) / STACK_STEP * STACK_STEP;
        creole_heap::refund(unused);
        self.stack.end -= unused;
    }

    /// Pushes a frame with unset registers.
    #[inline(always)]
    pub(crate) fn push_frame(&mut self, function: &Object, code: &'static Code, registers: usize) -> Result<FrameRef> {
        if !code.is_prepared() {
            self.prepare(code)?;
        }
        self.check_weight(code)?;
        self.make_room(registers)?;
        let (caller, at) = (self.frame, self.frame.header().top);
        // SAFETY: there is room for the frame, and every register is written before it becomes the current one.
        unsafe {
            let frame = FrameRef(NonNull::new_unchecked(at));
            at.write(Frame {
                code,
                pc: code.instructions(),
                caller: caller.0.as_ptr(),
                top: frame.register(registers).cast(),
                function: function.address() as u64,
                depth: caller.depth() + code.frame_weight,
                arguments: 0,
                exit: 0,
            });
            (0..registers).for_each(|index| frame.register(index).cast::<Tag>().write_volatile(Tag::Unset));
            self.frame = frame;
            Ok(frame)
        }
    }

    /// Pops the current frame, and releases its registers.
    #[inline]
    pub(crate) fn pop_frame(&mut self) {
        let frame = self.frame;
        self.frame = frame.caller();
        frame.clear_from(self, 0);
    }
}
