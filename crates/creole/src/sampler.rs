//! A sampling profiler. A thread asks for a glance now and then, and the worker notes its frames.
//!
//! Each sample weighs the time since the last, so a long builtin is charged in full to the function that called it.

use crate::{Language, Program, Worker};
use creole_heap::{HashMap, Interrupter};
use creole_vm::{Code, Cx, Glance, Moment, Result};
use std::cell::RefCell;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

const INTERVAL: Duration = Duration::from_millis(1);
/// A sample costs time for each frame, so one of a very deep stack puts off the next.
const REST_PER_FRAME: Duration = Duration::from_nanos(500);
/// Of a deeper stack, only half as many frames are kept at each end.
const MOST_FRAMES: usize = 200;
/// Machine code polls only at loops and after calls, where no small inlined function is running. So a sample that is
/// asked for at a poll is taken up to this many instructions later.
const LONGEST_DRIFT: u32 = 256;

#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ProfiledFunction {
    pub name: String,
    pub language: Language,
    pub path: String,
    pub line: u32,
}

/// A function as it was reached by one chain of callers.
pub struct Call {
    pub function: usize,
    /// It comes earlier among the calls.
    pub caller: Option<usize>,
    /// The time in the function itself, and in the builtins that it called.
    pub own_time: Duration,
}

#[derive(Default)]
pub struct Profile {
    pub functions: Vec<ProfiledFunction>,
    pub calls: Vec<Call>,
    pub samples: usize,
}

struct Sampler {
    profile: Profile,
    by_code: HashMap<*const Code, usize>,
    by_function: HashMap<ProfiledFunction, usize>,
    by_call: HashMap<(Option<usize>, usize), usize>,
    last: Instant,
    rest: Duration,
    /// The instructions that are left before the sample that is waiting.
    drift: Option<u32>,
    report: Box<dyn FnOnce(Profile)>,
    process: u32,
    /// The thread ends when this is dropped.
    _stop: Sender<()>,
}

#[derive(Default)]
struct Running(RefCell<Option<Sampler>>);

impl Sampler {
    fn function_of(&mut self, code: &'static Code) -> usize {
        *self.by_code.entry(code).or_insert_with(|| {
            let is_closure = code.proto.name.starts_with('{');
            let function = ProfiledFunction {
                name: if is_closure { code.proto.name.clone() } else { creole_php_runtime::trace::function_name(code) },
                language: if code.language == &creole_php_runtime::PHP { Language::Php } else { Language::Python },
                path: code.path().unwrap_or_default().into(),
                line: code.proto.line,
            };
            let functions = &mut self.profile.functions;
            *self
                .by_function
                .entry(function.clone())
                .or_insert_with(|| (functions.push(function), functions.len() - 1).1)
        })
    }

    fn sample(&mut self, cx: &Cx) {
        let (start, is_shown) = (Instant::now(), |code: &&Code| code.builtin.is_none() && !code.proto.flags.internal);
        let mut stack: Vec<_> = cx.frames().map(|frame| frame.code()).filter(is_shown).collect();
        self.rest = REST_PER_FRAME * stack.len() as u32;
        // A function that calls itself is shown once.
        stack.dedup_by(|inner, outer| std::ptr::eq(*inner, *outer));
        if stack.len() > MOST_FRAMES {
            stack.drain(MOST_FRAMES / 2..stack.len() - MOST_FRAMES / 2);
        }
        let innermost = stack.into_iter().rev().fold(None, |caller, code| {
            let (function, calls) = (self.function_of(code), &mut self.profile.calls);
            let add = || (calls.push(Call { function, caller, own_time: Duration::ZERO }), calls.len() - 1).1;
            Some(*self.by_call.entry((caller, function)).or_insert_with(add))
        });
        if let Some(call) = innermost {
            self.profile.calls[call].own_time += start - self.last;
            self.profile.samples += 1;
        }
        self.last = start;
    }
}

fn look(cx: &mut Cx, place: Glance) {
    let mut running = cx.state::<Running>().0.borrow_mut();
    let Some(sampler) = running.as_mut().filter(|sampler| sampler.last.elapsed() >= sampler.rest) else { return };
    let is_in_builtin = cx.current_frame().is_none_or(|frame| frame.code().builtin.is_some());
    if place == Glance::AtPoll && !is_in_builtin && !cx.has_stepper() && !cx.is_observing() {
        sampler.drift = Some(fastrand::u32(..LONGEST_DRIFT));
        cx.set_stepper(Some(drift));
    } else {
        sampler.drift = None;
        sampler.sample(cx);
    }
}

fn drift(cx: &mut Cx, _: Moment<'_>) -> Result<()> {
    if let Some(sampler) = cx.state::<Running>().0.borrow_mut().as_mut() {
        match sampler.drift.take().map(|left| left.checked_sub(1)) {
            Some(None) => sampler.sample(cx),
            left => sampler.drift = left.flatten(),
        }
        if sampler.drift.is_some() {
            return Ok(());
        }
    }
    cx.set_stepper(None);
    cx.stop_observing();
    cx.tick_soon();
    Ok(())
}

/// Reports the profile, if one is being taken. A forked child leaves that to its parent.
pub(crate) fn finish(cx: &mut Cx) {
    if let Some(sampler) = cx.state::<Running>().0.take().filter(|sampler| sampler.process == std::process::id()) {
        drop(cx.output.finish());
        (sampler.report)(sampler.profile);
    }
}

impl Worker {
    /// Runs a program as the worker's first, and reports where its time went before it ends, even by Ctrl-C.
    pub fn profile(&mut self, program: &Program, report: impl FnOnce(Profile) + 'static) -> std::io::Result<i32> {
        let ((stop, stopped), interrupter) = (channel(), Interrupter::new());
        std::thread::Builder::new().name("sampler".into()).spawn(move || {
            while stopped.recv_timeout(INTERVAL) == Err(RecvTimeoutError::Timeout) {
                interrupter.glance();
            }
        })?;
        let (profile, by_code, by_function, by_call, rest, drift) = Default::default();
        let (last, report, process) = (Instant::now(), Box::new(report), std::process::id());
        let sampler =
            Sampler { profile, by_code, by_function, by_call, last, rest, drift, report, process, _stop: stop };
        self.cx.state::<Running>().0.replace(Some(sampler));
        self.cx.on_glance = Some(look);
        if program.language == Language::Php && program.python.handles_interrupts {
            creole_python_os::handle_interrupts(&mut self.cx);
        }
        let status = self.run(program);
        finish(&mut self.cx);
        Ok(status)
    }
}
