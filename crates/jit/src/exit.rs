//! Leaving machine code. An exit says what the frames still lack, and why the interpreter takes over.

use crate::runtime::{blank_object, closure_of};
use crate::tiering::Compiled;
use creole_heap::{Cell, Object, Shape, Tag, Tuple, Value};
use creole_vm::tier::{Frame, Outcome};
use creole_vm::{Bound, Code, Cx};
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
    Small(i16),
    /// One of the constants that a function's exits share.
    Constant(u16),
    /// One of the words that machine code held.
    Saved(u16),
    /// One of the blocks that the exit allocates.
    Unborn(u16),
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
    /// `None` for the callee of the caller's instruction, and for a generator, which has its own.
    pub function: Option<Source>,
    pub arguments: u16,
    pub exit: u8,
}

#[derive(Clone, PartialEq)]
pub struct Activation {
    pub code: CodeRef,
    pub pc: u32,
    /// The frame of a generator that was fused.
    pub home: Option<Source>,
    /// For an inlined frame that has not been pushed.
    pub header: Option<Header>,
    pub registers: Box<[(u16, Loose)]>,
}

/// What a block that has not been allocated will be.
#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Instance,
    Tuple,
    Cell,
    AliasingCell,
    Bound,
    Closure,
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
    pub frames: Box<[std::rc::Rc<Activation>]>,
    /// The blocks to allocate first, each with a shape or a length, a number, and the words of its values. One that
    /// is gone has no words.
    pub unborn: Box<[(Kind, Box<[Source]>)]>,
    pub reason: Reason,
    /// What was known about the innermost instruction when it was compiled.
    pub version: u32,
    pub misses: u8,
    pub times_taken: std::cell::Cell<u32>,
}

impl Exit {
    pub fn place(&self) -> (&'static Code, usize) {
        self.frames.last().map(|frame| (frame.code.0, frame.pc as usize)).expect("an exit has a frame")
    }
}

#[derive(Default)]
pub struct Exits {
    pub all: Box<[Exit]>,
    pub constants: Box<[u64]>,
}

/// The words of one departure.
struct Words<'a> {
    constants: &'a [u64],
    places: &'a [u16],
    saved: *const u64,
}

impl Words<'_> {
    fn read(&self, source: Source) -> u64 {
        match source {
            Source::Small(value) => value as u64,
            Source::Constant(number) => self.constants[usize::from(number)],
            // SAFETY: the places are those of the registers and the slots that lie there until the exit returns.
            Source::Saved(index) => unsafe { *self.saved.add(self.places[usize::from(index)].into()) },
            Source::Unborn(_) => unreachable!("only a value's payload is a block"),
        }
    }

    /// # Safety
    /// The value is one of this exit's, and is taken once.
    unsafe fn take(&self, loose: Loose, born: &[Value]) -> Value {
        let (bits, is_borrowed) = match loose.bits {
            Source::Unborn(number) => (born[usize::from(number)].bits(), true),
            bits => (self.read(bits), loose.is_borrowed),
        };
        // SAFETY: machine code held these parts of a live value.
        let value = unsafe { Value::from_parts(Tag::ALL[self.read(loose.tag) as usize], bits) };
        if is_borrowed { Value::clone(&ManuallyDrop::new(value)) } else { value }
    }
}

/// # Safety
/// The words are those of this exit, whose blocks are allocated once.
unsafe fn bear(exit: &Exit, cx: &mut Cx, words: &Words<'_>) -> Vec<Value> {
    let mut born = Vec::with_capacity(exit.unborn.len());
    for (kind, sources) in &exit.unborn {
        let Some((&[shape, number], rest)) = sources.split_first_chunk() else {
            born.push(Value::NULL);
            continue;
        };
        let loose = rest.as_chunks().0.iter().map(|&[tag, bits]| Loose { tag, bits, is_borrowed: false });
        // SAFETY: the block held a count of each value.
        let mut values: Vec<_> = loose.map(|value| unsafe { words.take(value, &born) }).collect();
        // SAFETY: an object's first word is its shape.
        let (shape, number) = (|| unsafe { &*(words.read(shape) as *const Shape) }, words.read(number) as u32);
        born.push(match kind {
            Kind::Tuple => Tuple::new(values).into(),
            Kind::Cell => Value::cell(Tag::Var, Cell::new(values[0].take())),
            Kind::AliasingCell => Value::cell(Tag::Var, Cell::aliasing(values[0].take())),
            Kind::Closure => closure_of(shape(), number, &mut values).into(),
            Kind::Bound => {
                creole_heap::return_number(number);
                Object::with(shape(), Bound { function: values[0].take(), receiver: values[1].take() }).into()
            }
            Kind::Instance => {
                let object = blank_object(shape(), number);
                object.slots_mut(cx).iter_mut().zip(values).for_each(|(slot, value)| *slot = value);
                object.into()
            }
        });
    }
    born
}

/// Completes the frames, and does what the reason asks.
///
/// # Safety
/// The code that runs in the frame has just saved its words for this departure.
pub unsafe extern "C" fn depart(
    compiled: &Compiled,
    number: usize,
    root: NonNull<Frame>,
    saved: *const u64,
) -> Outcome {
    let ((exit, places), jit) = (compiled.departures().get(number), compiled.jit);
    let (exit, words) = (&compiled.exits().all[exit], Words { constants: &compiled.exits().constants, places, saved });
    // SAFETY: whoever called the machine code lent it the worker, and it has handed that on.
    let cx: &mut Cx = unsafe { &mut *jit.cx };
    // SAFETY: the words are this exit's.
    let (mut frame, born) = (root, unsafe { bear(exit, cx, &words) });
    for (depth, activation) in exit.frames.iter().enumerate() {
        // SAFETY: the prologue has checked that the inlined frames fit. A register that is written owns nothing.
        unsafe {
            let (caller, code) = (frame.as_ptr(), activation.code.0);
            frame = match activation.home {
                _ if depth == 0 => root,
                Some(home) => NonNull::new_unchecked(words.read(home) as *mut Frame),
                None => NonNull::new_unchecked((*caller).top),
            };
            let registers = frame.add(1).cast::<Value>();
            if let Some(Header { function, arguments, exit }) = activation.header {
                let depth = (*caller).depth + code.frame_weight;
                frame.write(if activation.home.is_some() {
                    Frame { caller, top: (*caller).top, depth, exit, ..frame.read() }
                } else {
                    let callee = || cx.current_frame().map_or(0, |it| it.raw(cx, it.instruction().word(1)).bits());
                    let function = function.map_or_else(callee, |function| words.read(function));
                    let (pc, top) = (code.address_of(0), registers.add(code.registers as usize).as_ptr().cast());
                    Frame { code, pc, caller, top, function, depth, arguments, exit }
                });
            }
            activation
                .registers
                .iter()
                .for_each(|&(index, value)| registers.add(index.into()).write(words.take(value, &born)));
            cx.make_current(frame, activation.pc as usize);
        }
    }
    let result = match exit.reason {
        // SAFETY: no frame has taken this value.
        Reason::Returned(.., value) | Reason::Yielded(value) => unsafe { words.take(value, &born) },
        _ => Value::UNSET,
    };
    drop(born);
    jit.departed(cx, compiled, exit, &result, root);
    Outcome::interrupted(match exit.reason {
        Reason::Returned(callee, how, _) => cx.complete_call(callee.0, how, result),
        Reason::Yielded(_) => cx.complete_yield(result),
        Reason::Raised { .. } => return Outcome { tag: Tag::Unset, payload: Outcome::RAISED },
        Reason::Serve { after } => {
            // SAFETY: the frame is complete, and both addresses are those of its instructions.
            unsafe {
                cx.make_current(frame, after);
                cx.glance(creole_vm::Glance::AfterWork);
                cx.serve().map(|()| cx.make_current(frame, exit.place().1))
            }
        }
        Reason::Poll => cx.poll(),
        Reason::NoRoom => cx.claim_stack(),
        _ => Ok(()),
    })
}
