//! Leaving machine code. An exit says what the frames still lack, and why the interpreter takes over.

use crate::runtime::blank_object;
use crate::tiering::Compiled;
use creole_heap::{Tag, Tuple, Value};
use creole_vm::tier::{Frame, Outcome};
use creole_vm::{Code, Cx};
use std::mem::ManuallyDrop;
use std::ptr::NonNull;

/// A function, which equals only itself.
#[derive(Clone, Copy)]
pub struct CodeRef(pub &'static Code);

impl PartialEq for CodeRef {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self.0, other.0)
    }
}

impl std::ops::Deref for CodeRef {
    type Target = &'static Code;
    fn deref(&self) -> &&'static Code {
        &self.0
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Source {
    Constant(u64),
    Buffer(usize),
    /// One of the blocks that the exit allocates.
    Unborn(usize),
}

/// A value that is in no register's memory. It gets a count of its own if it is borrowed.
#[derive(Clone, Copy, PartialEq)]
pub struct Loose {
    pub tag: Source,
    pub bits: Source,
    pub is_borrowed: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub struct Header {
    pub function: Source,
    pub arguments: u16,
    pub exit: u8,
}

#[derive(Clone, PartialEq)]
pub struct Activation {
    pub code: CodeRef,
    pub pc: usize,
    /// For an inlined frame that has not been pushed.
    pub header: Option<Header>,
    pub registers: Vec<(usize, Loose)>,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Reason {
    Guard,
    /// A guard on what a callee gave: the call is then completed as by a frame that exits in this way.
    Returned(CodeRef, u8, Loose),
    /// A guard on what a loop's generator gave.
    Yielded(Loose),
    Unrun,
    /// `is_caught` says that a handler which never ran is waiting.
    Raised {
        is_caught: bool,
    },
    /// The instruction there has made finalizers due, or broken an assumption.
    Serve {
        after: usize,
    },
    Poll,
    NoRoom,
    /// The instruction is one that only ever runs once in a frame.
    Farewell,
    Stress,
}

impl Reason {
    /// Whether compiling again might avoid the exit.
    pub fn is_failure(self) -> bool {
        self.is_guard() || matches!(self, Self::Unrun | Self::Raised { is_caught: true })
    }

    pub fn is_guard(self) -> bool {
        matches!(self, Self::Guard | Self::Returned(..) | Self::Yielded(_))
    }

    pub fn describe(self) -> &'static str {
        match self {
            Self::Guard => "a guard failed",
            Self::Returned(..) | Self::Yielded(_) => "a result was not as expected",
            Self::Unrun => "the path had never run",
            Self::Raised { .. } => "an exception was raised",
            Self::Serve { .. } => "a finalizer was due, or an assumption broke",
            Self::Poll => "a poll had work to do",
            Self::NoRoom => "the stack was near a limit",
            Self::Farewell => "the frame ends in the interpreter",
            Self::Stress => "the stress mode forced it",
        }
    }
}

#[derive(Clone, PartialEq)]
pub struct Exit {
    /// Outermost first. Each inlined frame lies at the `top` of the one before.
    pub frames: Vec<Activation>,
    /// The blocks to allocate first, each with a shape or a length, a number, and the words of its values. One that
    /// is gone has no words.
    pub unborn: Vec<(Tag, Vec<Source>)>,
    pub reason: Reason,
    /// What was known about the innermost instruction when it was compiled.
    pub version: u32,
    pub misses: u8,
    pub times_taken: std::cell::Cell<u32>,
}

impl Exit {
    pub fn place(&self) -> (&'static Code, usize) {
        self.frames.last().map(|frame| (frame.code.0, frame.pc)).expect("an exit has a frame")
    }
}

impl Source {
    fn read(self, buffer: &[std::cell::Cell<u64>]) -> u64 {
        match self {
            Self::Constant(word) => word,
            Self::Buffer(index) => buffer[index].get(),
            Self::Unborn(_) => unreachable!("only a value's payload is a block"),
        }
    }
}

impl Loose {
    /// # Safety
    /// The buffer holds the words of this value's exit, and the value is taken once.
    unsafe fn take(self, buffer: &[std::cell::Cell<u64>], born: &[Value]) -> Value {
        if let Source::Unborn(number) = self.bits {
            return born[number].clone();
        }
        // SAFETY: machine code held these parts of a live value.
        let value = unsafe { Value::from_parts(Tag::ALL[self.tag.read(buffer) as usize], self.bits.read(buffer)) };
        if self.is_borrowed { Value::clone(&ManuallyDrop::new(value)) } else { value }
    }
}

/// # Safety
/// The buffer holds the words of this exit, whose blocks are allocated once.
unsafe fn bear(exit: &Exit, cx: &mut Cx, buffer: &[std::cell::Cell<u64>]) -> Vec<Value> {
    let mut born = Vec::with_capacity(exit.unborn.len());
    for (tag, words) in &exit.unborn {
        let Some(([shape, number], rest)) = words.split_first_chunk() else {
            born.push(Value::NULL);
            continue;
        };
        let loose = rest.as_chunks().0.iter().map(|&[tag, bits]| Loose { tag, bits, is_borrowed: false });
        // SAFETY: the block held a count of each value.
        let values = loose.map(|value| unsafe { value.take(buffer, &born) });
        born.push(if *tag == Tag::Tuple {
            Tuple::new(values).into()
        } else {
            // SAFETY: the first word is the object's shape.
            let object = blank_object(unsafe { &*(shape.read(buffer) as *const _) }, number.read(buffer) as u32);
            object.slots_mut(cx).iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
            object.into()
        });
    }
    born
}

/// Completes the frames, and does what the reason asks.
///
/// # Safety
/// The code that runs in the frame has just filled the buffer for this exit.
pub unsafe extern "C" fn depart(compiled: &Compiled, number: usize, root: NonNull<Frame>) -> Outcome {
    let (exit, jit) = (&compiled.exits()[number], compiled.jit);
    // SAFETY: whoever called the machine code lent it the worker, and it has handed that on.
    let (cx, buffer): (&mut Cx, _) = (unsafe { &mut *jit.cx }, &jit.buffer[..]);
    // SAFETY: the caller has filled the buffer.
    let (mut frame, born) = (root, unsafe { bear(exit, cx, buffer) });
    for (depth, activation) in exit.frames.iter().enumerate() {
        // SAFETY: the prologue has checked that the inlined frames fit. A register that is written owns nothing.
        unsafe {
            let (caller, code) = (frame.as_ptr(), activation.code.0);
            frame = if depth == 0 { root } else { NonNull::new_unchecked((*caller).top) };
            let registers = frame.add(1).cast::<Value>();
            if let Some(Header { function, arguments, exit }) = activation.header {
                let (top, depth) = (registers.add(code.registers as usize), (*caller).depth + code.frame_weight);
                let (pc, top, function) = (code.address_of(0), top.as_ptr().cast(), function.read(buffer));
                frame.write(Frame { code, pc, caller, top, function, depth, arguments, exit });
            }
            activation
                .registers
                .iter()
                .for_each(|&(index, value)| registers.add(index).write(value.take(buffer, &born)));
            cx.make_current(frame, activation.pc);
        }
    }
    let result = match exit.reason {
        // SAFETY: nothing has used the buffer since it was filled.
        Reason::Returned(.., value) | Reason::Yielded(value) => unsafe { value.take(buffer, &born) },
        _ => Value::UNSET,
    };
    drop(born);
    jit.departed(cx, compiled, exit, &result);
    Outcome::interrupted(match exit.reason {
        Reason::Returned(callee, how, _) => cx.complete_call(callee.0, how, result),
        Reason::Yielded(_) => cx.complete_yield(result),
        Reason::Raised { .. } => return Outcome { tag: Tag::Unset, payload: Outcome::RAISED },
        Reason::Serve { after } => {
            // SAFETY: the frame is complete, and both addresses are those of its instructions.
            unsafe {
                cx.make_current(frame, after);
                cx.serve().map(|()| cx.make_current(frame, exit.place().1))
            }
        }
        Reason::Poll => cx.poll(),
        Reason::NoRoom => cx.claim_stack(),
        _ => Ok(()),
    })
}
