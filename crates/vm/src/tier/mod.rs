//! How a compiler to machine code plugs in. The VM works without one.

pub mod layout;
pub mod services;

use crate::frame::FrameRef;
use crate::{Code, Cx, Raised, Result};
use creole_heap::{Signal, Tag, Value};

pub use crate::execute::DICT_PARTS;
pub use crate::frame::{Frame, exit};
pub use crate::site::Entry as SiteEntry;

/// Polls between two ticks when no tier asks for others.
const IDLE_FUEL: i32 = 1000;
/// The most polls that a glance waits for in the interpreter.
const GLANCE_FUEL: i32 = 12;

/// Stands for an address, when what any class derives from or how it judges its instances may have changed.
pub const ANCESTRY: usize = 0;

/// Stands for an address, when all machine code must stop.
pub const EVERYTHING: usize = 1;

pub trait Tier {
    /// Called at a poll now and then, with the current frame at a function's start, a loop's or a generator's.
    /// Gives the number of polls until the next time.
    fn tick(&'static self, cx: &mut Cx) -> i32;
    /// Called when a frame comes to a place whose entry is [`services::report_arrival`].
    fn arrive(&'static self, cx: &mut Cx, frame: FrameRef);
    /// Called before each instruction while the worker is observing.
    fn observe(&self, cx: &mut Cx, frame: FrameRef);
    /// Says, while the worker is observing, whether the frame's instruction has had a quick answer.
    fn note_answer(&self, frame: FrameRef, is_answered: bool);
    /// Says that what was assumed about the site, constructor or cell at an address no longer holds.
    fn invalidate(&self, address: usize);
}

/// What machine code gives back: a value, or `Unset` with [`Outcome::RESUME`] or [`Outcome::RAISED`].
#[repr(C)]
pub struct Outcome {
    pub tag: Tag,
    pub payload: u64,
}

/// Runs the current frame from its `pc`. A value means that it has returned and released its registers, or yielded.
pub type CompiledEntry = unsafe extern "C" fn(cx: *mut Cx, frame: FrameRef) -> Outcome;

impl Code {
    #[inline(always)]
    pub fn entry_at(&self, pc: usize) -> Option<CompiledEntry> {
        let entries = self.inner_entries.get();
        // SAFETY: the table has an entry for every word of the code, and is never freed.
        if entries.is_null() || pc >= self.words.get().len() { None } else { unsafe { (*entries.add(pc)).get() } }
    }

    /// # Safety
    /// The machine code keeps the contract of [`CompiledEntry`] for this code at `pc`.
    pub unsafe fn set_entry(&self, pc: usize, entry: Option<CompiledEntry>) {
        assert!(pc < self.proto.code.len());
        // SAFETY: the table has an entry for every word of the code.
        unsafe { (*self.entries().add(pc)).set(entry) };
        if pc == 0 {
            self.entry.set(entry);
        }
    }
}

impl Cx {
    pub fn set_tier(&mut self, tier: &'static dyn Tier) {
        self.tier = Some(tier);
    }

    /// Shows the tier at least the next so many instructions.
    pub fn observe(&mut self, instructions: u32) {
        self.observing = self.observing.max(instructions);
    }

    pub fn is_observing(&self) -> bool {
        self.observing > 0
    }

    pub fn stop_observing(&mut self) {
        self.observing = 0;
    }

    /// Passes on the current instruction's quick answer, or the lack of one.
    #[inline(always)]
    pub(crate) fn noted<T>(&mut self, answer: Option<T>) -> Option<T> {
        if self.observing > 0 {
            std::hint::cold_path();
            self.tier.inspect(|tier| tier.note_answer(self.frame, answer.is_some()));
        }
        answer
    }

    /// Makes the next poll a tick, which also looks for machine code.
    pub fn tick_soon(&mut self) {
        self.fuel = 0;
    }

    /// Whether any machine code is on the native stack.
    pub fn is_in_machine_code(&self) -> bool {
        self.machine_code_depth > 0
    }

    /// The frame that is running.
    pub fn current_frame(&self) -> Option<FrameRef> {
        self.frames().next()
    }

    /// A poll: counts down to the next tick, and enters machine code if there is any for this place.
    /// Gives what [`Cx::execute`] gives.
    #[inline(never)]
    pub(crate) fn arrive(&mut self) -> Result<Value> {
        self.arrive_inline()
    }

    #[cold]
    fn tick(&mut self) -> Result<()> {
        self.fuel = IDLE_FUEL;
        self.poll()?;
        if self.spare_fuel > 0 {
            self.fuel = std::mem::take(&mut self.spare_fuel);
        } else if let Some(tier) = self.tier.filter(|_| self.stepper.is_none()) {
            self.fuel = tier.tick(self);
        }
        if self.on_glance.is_some() && self.fuel > GLANCE_FUEL {
            (self.fuel, self.spare_fuel) = (GLANCE_FUEL, self.fuel - GLANCE_FUEL);
        }
        Ok(())
    }

    #[inline(always)]
    pub(crate) fn arrive_inline(&mut self) -> Result<Value> {
        self.fuel -= 1;
        if self.fuel <= 0 {
            self.tick()?;
        }
        let frame = self.frame;
        // A builtin that is calling back may have broken an assumption that the tier has not heard of yet.
        let may_enter = || self.stack.has_native_room() && !Signal::is_urgent() && self.stepper.is_none();
        let Some(entry) = frame.code().entry_at(frame.pc()).filter(|_| may_enter()) else {
            return Ok(Value::UNSET);
        };
        self.machine_code_depth += 1;
        // SAFETY: the entry was made for this code and place, and the frame is the current one.
        let outcome = unsafe { entry(self, frame) };
        self.machine_code_depth -= 1;
        match outcome {
            Outcome { tag: Tag::Unset, payload: Outcome::RESUME } => self.serve().map(|()| Value::UNSET),
            Outcome { tag: Tag::Unset, .. } => Err(Raised(())),
            Outcome { tag, payload } if frame.header().exit == exit::TO_NATIVE => {
                self.frame = frame.caller();
                // SAFETY: machine code returns a value that it owned, and never a reference.
                Ok(unsafe { Value::from_parts(tag, payload) })
            }
            // SAFETY: machine code returns a value that it owned.
            Outcome { tag, payload } => self.leave_released(frame, unsafe { Value::from_parts(tag, payload) }),
        }
    }
}
