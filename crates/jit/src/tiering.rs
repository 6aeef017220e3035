//! When to observe, compile, install and discard.
//!
//! Ticks sample the places where the interpreter polls. One that is sampled often is observed on its next arrivals, and then
//! compiled. Code whose guards keep failing is compiled again with what its exits have taught, each time more
//! reluctantly.

use crate::background::{Background, Product};
use crate::exit::{Exit, Exits, Reason};
use crate::profile::Profiles;
use crate::runtime::next_random;
use crate::x64::{self, CodeSpace, Departures, Installed};
use crate::{Log, build};
use creole_bytecode::{Instruction, Op};
use creole_heap::{HashMap, Value};
use creole_vm::tier::{CompiledEntry, Frame, Tier, services};
use creole_vm::{Code, Cx, FrameRef};
use std::ptr::NonNull;

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::VecDeque;
use std::rc::{Rc, Weak};

/// The words that a function of the runtime can be given.
pub const BUFFER_WORDS: usize = 2048;
/// With this many bytes of machine code alive, nothing more is compiled.
const CODE_BUDGET: usize = 256 << 20;
/// A graph with fewer words is compiled sooner than another thread could be woken and heard from.
const BACKGROUND_WORDS: u32 = 4000;
const MAX_GENERATIONS: u32 = 12;
/// From this generation on, paths that never ran are compiled too.
const THOROUGH_GENERATION: u32 = 7;
/// A place that was hot in an earlier run needs only so many samples. One would not tell it from a cold use of it.
const RECALLING_SAMPLES: u32 = 2;
/// Instructions to observe after an exit.
const LESSON: u32 = 300;
/// The stress mode verifies the heap once in as many exits as it has of these bytes, which keeps the cost linear.
const VERIFIED_BYTES: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Mode {
    /// Compiles what is hot; large functions in the background.
    #[default]
    On,
    /// Compiles almost at once, on the same thread.
    Eager,
    /// Eager, with seeded forced exits and frequent verification of the heap's counts.
    Stress,
}

struct Thresholds {
    /// The most polls between two ticks.
    polls: u64,
    samples: u32,
    /// A place is observed for so many arrivals, unless so many instructions are seen before.
    arrivals: u32,
    observed: u32,
    failures: u32,
}

impl Mode {
    fn thresholds(self) -> Thresholds {
        match self {
            Self::On => Thresholds { polls: 400, samples: 14, arrivals: 12, observed: 1600, failures: 16 },
            _ => Thresholds { polls: 1, samples: 2, arrivals: 1, observed: 1, failures: 2 },
        }
    }
}

/// The machine code for one place of a function.
pub struct Compiled {
    pub jit: &'static Jit,
    pub code: &'static Code,
    pub pc: usize,
    generation: u32,
    /// Machine code tests this whenever guest code has run.
    pub is_invalid: Cell<bool>,
    failures: Cell<u32>,
    exits: OnceCell<Exits>,
    machine_code: OnceCell<(Installed, Departures)>,
}

impl Compiled {
    pub fn exits(&self) -> &Exits {
        self.exits.get_or_init(Exits::default)
    }

    pub fn departures(&self) -> &Departures {
        &self.machine_code.get().expect("only machine code departs").1
    }

    pub fn is_thorough(&self) -> bool {
        self.generation >= THOROUGH_GENERATION
    }
}

#[derive(Default)]
struct Place {
    samples: u32,
    arrivals: u32,
    /// How many instructions have been observed on its behalf.
    observed: u32,
    generations: u32,
    is_compiling: bool,
    installed: Option<Rc<Compiled>>,
}

#[derive(Default)]
struct State {
    profiles: Profiles,
    places: HashMap<(*const Code, usize), Place>,
    /// By the address of what they assume.
    dependents: HashMap<usize, Vec<Weak<Compiled>>>,
    background: OnceCell<Option<Background>>,
    waiting: VecDeque<Rc<Compiled>>,
    /// Code that may still be on the stack.
    retired: Vec<Rc<Compiled>>,
    space: CodeSpace,
    /// The place that observing serves, and the top of its frame. Observing ends when that has returned.
    subject: Option<((*const Code, usize), usize)>,
}

pub struct Jit {
    pub(crate) mode: Mode,
    log: Log,
    pub(crate) cx: *mut Cx,
    pub(crate) buffer: Box<[Cell<u64>]>,
    pub(crate) dispatch: crate::dispatch::Dispatch,
    pub(crate) random: Cell<u64>,
    compilations: Cell<usize>,
    pub(crate) thread_base: usize,
    state: RefCell<State>,
}

impl State {
    fn place(&mut self, code: &'static Code, pc: usize) -> &mut Place {
        self.places.entry((code, pc)).or_default()
    }

    fn retire(&mut self, code: &'static Code, pc: usize) {
        // SAFETY: having no machine code is always right.
        unsafe { code.set_entry(pc, None) };
        let installed = self.place(code, pc).installed.take();
        self.retired.extend(installed);
    }

    /// Has the next arrivals at a place observed, as if so many had been already.
    fn await_arrivals(&mut self, code: &'static Code, pc: usize, arrivals: u32) {
        let place = self.place(code, pc);
        (place.samples, place.arrivals, place.observed) = (0, arrivals, 0);
        // SAFETY: this entry leaves any frame to the interpreter as it is.
        unsafe { code.set_entry(pc, Some(services::report_arrival)) };
    }

    /// Observes on a place's behalf, until the frame with this top returns.
    fn attend(&mut self, cx: &mut Cx, place: (*const Code, usize), top: usize, instructions: u32) {
        let outer = self.subject.filter(|&(_, outer)| cx.is_observing() && outer <= top);
        self.subject = outer.or(Some((place, top)));
        cx.observe(instructions);
    }

    /// Counts a miss for each guard that has failed although nothing new was seen there.
    fn blame(&mut self, compiled: &Compiled) {
        for exit in compiled.exits().all.iter().filter(|exit| exit.times_taken.get() > 0 && exit.reason.is_guard()) {
            let (code, pc) = exit.place();
            let record = self.profiles.of(code).records.of(pc);
            if record.version == exit.version {
                record.misses = record.misses.max(exit.misses + 1);
            }
        }
    }
}

impl Jit {
    /// Gives a worker a JIT, if the machine can run its code. That holds the worker's address, which the box keeps
    /// steady.
    pub fn install(cx: &mut Box<Cx>, mode: Mode, log: Log) -> Option<&'static Self> {
        let thread_base = x64::thread_base()?;
        let (buffer, random) = (vec![Cell::new(0); BUFFER_WORDS].into(), Cell::new(0x9E37_79B9_7F4A_7C15));
        let (compilations, dispatch, state) = Default::default();
        let jit = Box::leak(Box::new(Self {
            mode,
            log,
            cx: &raw mut **cx,
            buffer,
            dispatch,
            random,
            compilations,
            thread_base,
            state,
        }));
        cx.set_tier(jit);
        Some(jit)
    }

    /// Starts from the profiles of earlier runs, and lets [`Jit::save_profiles`] keep this one's.
    pub fn use_archive(&self, archive: Box<dyn crate::Archive>) {
        self.state.borrow_mut().profiles.saved.archive = Some(archive);
    }

    pub fn save_profiles(&self) {
        let State { profiles, places, .. } = &mut *self.state.borrow_mut();
        profiles.save(places.values().filter_map(|place| place.installed.as_ref()).map(|it| (it.code, it.pc)));
    }

    /// How many pieces of machine code have been made.
    pub fn compilations(&self) -> usize {
        self.compilations.get()
    }

    fn compile(&'static self, cx: &Cx, state: &mut State, code: &'static Code, pc: usize) {
        let (size, place) = (state.space.size(), state.place(code, pc));
        let generation = place.generations;
        if place.is_compiling || generation == MAX_GENERATIONS || size > CODE_BUDGET {
            return;
        }
        (place.generations, place.is_compiling) = (generation + 1, true);
        let (is_invalid, failures, exits, machine_code) = Default::default();
        let compiled = Rc::new(Compiled { jit: self, code, pc, generation, is_invalid, failures, exits, machine_code });
        let Some(built) = build::build(cx, &state.profiles, &compiled) else {
            return self.log.event("skipped", code, pc, "it is too large");
        };
        self.log.built(code, pc, &built);
        self.compilations.update(|count| count + 1);
        compiled.exits.get_or_init(|| built.exits);
        for assumption in built.assumptions {
            let dependents = state.dependents.entry(assumption).or_default();
            dependents.retain(|other| other.strong_count() > 0);
            dependents.push(Rc::downgrade(&compiled));
        }
        if self.mode != Mode::On || built.graph.words < BACKGROUND_WORDS {
            return self.put_in_place(state, compiled, x64::compile(&built.graph));
        }
        if state
            .background
            .get_or_init(Background::start)
            .as_ref()
            .is_some_and(|it| it.graphs.send(built.graph).is_ok())
        {
            state.waiting.push_back(compiled);
        }
    }

    fn put_in_place(&self, state: &mut State, compiled: Rc<Compiled>, product: Product) {
        let (code, pc) = (compiled.code, compiled.pc);
        let Some((assembly, departures)) = product else {
            return self.log.event("skipped", code, pc, "it is too large");
        };
        let (installed, _) = match state.space.install(assembly) {
            Ok(installed) => compiled.machine_code.get_or_init(|| (installed, departures)),
            Err(problem) => return self.log.event("skipped", code, pc, &problem.to_string()),
        };
        state.retire(code, pc);
        state.place(code, pc).is_compiling = false;
        if !compiled.is_invalid.get() {
            // SAFETY: the code was built for this place with that signature, and is kept until it has been retired.
            unsafe { code.set_entry(pc, Some(std::mem::transmute::<*const u8, CompiledEntry>(installed.entry))) };
            state.place(code, pc).installed = Some(compiled);
        }
    }

    fn collect_products(&self, state: &mut State) {
        while !state.waiting.is_empty()
            && let Some(product) = state.background.get().and_then(|it| it.as_ref()?.products.try_recv().ok())
            && let Some(compiled) = state.waiting.pop_front()
        {
            self.put_in_place(state, compiled, product);
        }
    }

    fn sample(&self, state: &mut State, code: &'static Code, pc: usize) {
        let place = state.place(code, pc);
        if place.is_compiling || place.generations == MAX_GENERATIONS {
            return;
        }
        place.samples += 1;
        let (samples, is_fresh) = (place.samples, place.generations == 0);
        let mut was_hot = || state.profiles.saved.recall(code).is_some_and(|saved| saved.hot.contains(&(pc as u32)));
        if samples == RECALLING_SAMPLES && is_fresh && was_hot() {
            self.log.event("recalled", code, pc, "it was hot in an earlier run");
            state.await_arrivals(code, pc, 0);
        } else if samples >= self.mode.thresholds().samples {
            state.await_arrivals(code, pc, 0);
        }
    }

    /// Learns from an exit, whose frames are complete. `result` is the value that failed a guard after a call.
    pub(crate) fn departed(
        &'static self,
        cx: &mut Cx,
        compiled: &Compiled,
        exit: &Exit,
        result: &Value,
        root: NonNull<Frame>,
    ) {
        if !matches!(exit.reason, Reason::Raised { .. }) {
            cx.tick_soon();
        }
        exit.times_taken.update(|times| times.saturating_add(1));
        if exit.times_taken.get() == 1 {
            self.log.departed(exit);
        }
        let interval = || 1 + (creole_heap::bytes_in_use() / VERIFIED_BYTES) as u64;
        if self.mode == Mode::Stress && next_random(&self.random).is_multiple_of(interval()) {
            cx.verify();
        }
        if !exit.reason.is_failure() || compiled.generation + 1 == MAX_GENERATIONS {
            return;
        }
        let (state, (code, pc)) = (&mut *self.state.borrow_mut(), exit.place());
        if let Some(it) = Instruction::at(&code.proto.code, pc).filter(|_| !result.is_unset()) {
            state.profiles.note_result(code, &it, result);
        }
        compiled.failures.update(|failures| failures.saturating_add(1));
        let enough = self.mode.thresholds().failures << compiled.generation;
        let is_current = |place: &Place| place.installed.as_deref().is_some_and(|it| std::ptr::eq(it, compiled));
        if compiled.failures.get() < enough {
            // An exit that is taken again and again has less and less to teach.
            if exit.times_taken.get() < 8 || exit.times_taken.get().is_power_of_two() {
                // SAFETY: the frame that the machine code was entered with is still there.
                state.attend(cx, (compiled.code, compiled.pc), unsafe { root.as_ref() }.top.addr(), LESSON);
            }
        } else if compiled.failures.get() == enough && is_current(state.place(compiled.code, compiled.pc)) {
            state.blame(compiled);
            self.compile(cx, state, compiled.code, compiled.pc);
        }
    }
}

impl Tier for Jit {
    fn tick(&'static self, cx: &mut Cx) -> i32 {
        let state = &mut *self.state.borrow_mut();
        self.collect_products(state);
        if !cx.is_in_machine_code() {
            state.retired.clear();
        }
        if let Some((code, pc)) = cx.current_frame().map(|frame| (frame.code(), frame.pc()))
            && code.entry_at(pc).is_none()
            && !(pc == 0 && code.makes_generator())
        {
            self.sample(state, code, pc);
        }
        // A steady interval could keep landing on the same few places of a loop.
        1 + (next_random(&self.random) % self.mode.thresholds().polls) as i32
    }

    fn arrive(&'static self, cx: &mut Cx, frame: FrameRef) {
        let (state, thresholds) = (&mut *self.state.borrow_mut(), self.mode.thresholds());
        let (code, pc, observed) = (frame.code(), frame.pc(), std::mem::take(&mut state.profiles.observed));
        if let Some(served) = state.subject.and_then(|(place, _)| state.places.get_mut(&place)) {
            served.observed = served.observed.saturating_add(observed);
        }
        let place = state.place(code, pc);
        place.arrivals += 1;
        // A loop's turns are short, and differ more than calls do.
        let enough = if pc == 0 { thresholds.arrivals } else { thresholds.arrivals * thresholds.arrivals };
        if place.arrivals == 1 || (place.arrivals <= enough && place.observed < thresholds.observed) {
            return state.attend(cx, (code, pc), frame.top(), thresholds.observed.max(LESSON) / 2);
        }
        state.retire(code, pc);
        self.compile(cx, state, code, pc);
        // The interpreter looks for a loop's code only now and then, so later calls should not need it.
        if code.entry.get().is_none() && !code.makes_generator() && state.place(code, 0).generations == 0 {
            state.await_arrivals(code, 0, thresholds.arrivals.saturating_sub(2));
        }
    }

    fn observe(&self, cx: &mut Cx, frame: FrameRef) {
        let state = &mut *self.state.borrow_mut();
        if state.subject.is_some_and(|(_, top)| frame.top() < top) {
            state.subject = None;
            return cx.stop_observing();
        }
        state.profiles.observe(cx, frame);
        let it = frame.instruction();
        if it.op == Op::SetGlobal {
            let cells = build::linked_cells(&frame.code().sites()[it.index(0)]);
            cells
                .and_then(|(cells, _)| cells.first())
                .filter(|cell| !cell.get(cx).is_unset())
                .inspect(|cell| cell.expect_writes());
        }
    }

    fn note_answer(&self, frame: FrameRef, is_answered: bool) {
        self.state.borrow_mut().profiles.note_answer(frame, is_answered);
    }

    fn invalidate(&self, address: usize) {
        self.dispatch.invalidate(address);
        let state = &mut *self.state.borrow_mut();
        if address == creole_vm::tier::EVERYTHING {
            let all = state.places.values().filter_map(|place| place.installed.as_ref()).chain(&state.retired);
            state.dependents.insert(address, all.map(Rc::downgrade).collect());
        }
        for compiled in state.dependents.remove(&address).iter().flatten().filter_map(Weak::upgrade) {
            let (code, pc) = (compiled.code, compiled.pc);
            compiled.is_invalid.set(true);
            if state.place(code, pc).installed.as_ref().is_some_and(|installed| Rc::ptr_eq(installed, &compiled)) {
                self.log.event("discarded", code, pc, "a name or a class that it assumed has changed");
                state.retire(code, pc);
            }
        }
    }
}
