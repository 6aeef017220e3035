//! `sys.settrace` and `sys.setprofile`. While either is set, the interpreter shows each step to this module, whatever
//! its language.

use crate::types::frame::Frame;
use crate::{PYTHON, State, protocol, type_of};
use creole_bytecode::Op;
use creole_heap::{HashMap, Native, Tuple, Value};
use creole_vm::{Cx, FrameRef, Moment, Result, builtins};

#[derive(Default)]
pub(crate) struct Watchers {
    tracer: Option<Value>,
    profiler: Option<Value>,
    /// One of the two is running, and is not shown its own steps.
    is_busy: bool,
    /// The frames that have been entered or given a tracer, by address.
    frames: HashMap<usize, Native<Frame>>,
}

fn watchers<T>(cx: &mut Cx, work: impl FnOnce(&mut Watchers) -> T) -> T {
    work(&mut cx.state::<State>().thread.borrow_mut().watchers)
}

impl crate::ThreadState {
    /// For a thread that is not running.
    pub fn set_tracer(&mut self, function: Option<Value>) {
        self.watchers.tracer = function;
    }

    pub fn set_profiler(&mut self, function: Option<Value>) {
        self.watchers.profiler = function;
    }
}

/// Steps if the running thread asks for that.
pub fn follow_thread(cx: &mut Cx) {
    let steps = watchers(cx, |it| it.tracer.is_some() || it.profiler.is_some());
    cx.set_stepper(steps.then_some(step));
}

/// Keeps the object of a running frame until that ends.
pub(crate) fn watch(cx: &mut Cx, running: FrameRef, frame: &Native<Frame>) {
    watchers(cx, |it| it.frames.insert(running.address(), frame.clone()));
}

/// Calls a tracer or a profiler. One that fails is removed.
fn tell(cx: &mut Cx, watcher: &Value, frame: &Native<Frame>, event: &str, argument: &Value) -> Result<Value> {
    watchers(cx, |it| it.is_busy = true);
    let outcome = protocol::call(cx, watcher, &[frame.into(), event.into(), argument.clone()]);
    watchers(cx, |it| it.is_busy = false);
    if outcome.is_err() {
        watchers(cx, |it| it.profiler.take_if(|profiler| profiler.is(watcher)).or_else(|| it.tracer.take()));
        frame.tracer.set(cx, Value::NULL);
        follow_thread(cx);
    }
    outcome
}

fn report(cx: &mut Cx, frame: &Native<Frame>, event: &str, argument: &Value) -> Result<()> {
    let (tracer, profiler) = watchers(cx, |it| (it.tracer.clone(), it.profiler.clone()));
    let tracer = tracer.map(|tracer| if event == "call" { tracer } else { frame.tracer.cloned(cx) });
    if let Some(tracer) = tracer.filter(|tracer| !tracer.is_null()) {
        let next = tell(cx, &tracer, frame, event, argument)?;
        if !next.is_null() {
            frame.tracer.set(cx, next);
        }
    }
    let profiler = profiler.filter(|_| matches!(event, "call" | "return"));
    profiler.map_or(Ok(()), |profiler| tell(cx, &profiler, frame, event, argument).map(drop))
}

/// Whether an instruction stands for a part of the source, and not for tidying up after one.
fn starts_line(running: FrameRef) -> bool {
    let (it, code) = (running.instruction(), running.code());
    let is_foreign = code.language != &PYTHON;
    match it.op {
        _ if is_foreign && code.proto.position(it.pc).span.range().is_empty() => false,
        // A foreign function gives its parameters their defaults itself.
        _ if is_foreign && running.line() == code.proto.line && code.proto.declaration.end_line > running.line() => {
            false
        }
        Op::Check => false,
        Op::Return if is_foreign && code.proto.flags.top_level => false,
        Op::Jump => {
            let source = code.unit().unit.source.get(code.proto.position(it.pc).span.range());
            let is_jump = |word: &[u8]| matches!(word, b"break" | b"continue" | b"goto");
            match source {
                Some(source) if is_foreign => source.split(|byte| !byte.is_ascii_alphabetic()).take(1).any(is_jump),
                _ => it.target() == Some(it.next()) || source.is_some_and(is_jump),
            }
        }
        Op::Return => it.next() < code.proto.code.len(),
        Op::Throw => !it.has(creole_bytecode::aux::RAW),
        Op::Clear | Op::Capture | Op::Share | Op::Unbind | Op::BranchTag => false,
        _ => true,
    }
}

fn show_last_step(frame: &Frame) {
    let code = frame.code();
    let offset = |pc| crate::types::frame::instruction_offset(creole_vm::TraceEntry { code, pc });
    frame.shown.set(Some(frame.last_step.get().map_or((0, code.proto.line), |(pc, line)| (offset(pc), line))));
}

fn step(cx: &mut Cx, moment: Moment<'_>) -> Result<()> {
    let is_shown = |frame: &FrameRef| {
        frame.code().builtin.is_none()
            && !frame.code().proto.flags.internal
            && frame.is_resumed() == frame.code().makes_generator()
    };
    let Some(running) = cx.current_frame().filter(is_shown).filter(|_| !watchers(cx, |it| it.is_busy)) else {
        return Ok(());
    };
    let known = watchers(cx, |it| it.frames.get(&running.address()).cloned());
    let is_looping = known.as_ref().is_some_and(|frame| frame.may_loop_to_start.get());
    let is_start = running.pc() == 0 && matches!(moment, Moment::Instruction) && !is_looping;
    let frame = match known.filter(|frame| !is_start && std::ptr::eq(frame.code(), running.code())) {
        Some(frame) => frame,
        None if is_start || running.is_resumed() => {
            let frame = Frame::entered(cx, running);
            watch(cx, running, &frame);
            show_last_step(&frame);
            let outcome = report(cx, &frame, "call", &Value::NULL);
            frame.shown.set(None);
            outcome.map(|()| frame)?
        }
        None => return Ok(()),
    };
    let result = match moment {
        Moment::Thrown(exception) => {
            let traceback = exception.payload().and_then(|thrown| crate::types::traceback::of(cx, thrown));
            let details = Tuple::new([type_of(cx, exception).value().clone(), exception.clone(), traceback.into()]);
            return report(cx, &frame, "exception", &details.into());
        }
        Moment::Unwinding(_) => Value::NULL,
        Moment::Instruction => {
            if starts_line(running) {
                let (pc, line) = (running.pc(), running.line());
                let is_new = frame.last_step.replace(Some((pc, line))).is_none_or(|last| pc < last.0 || line != last.1);
                if is_new && frame.traces_lines.get() {
                    report(cx, &frame, "line", &Value::NULL)?;
                }
            }
            if frame.traces_opcodes.get() {
                report(cx, &frame, "opcode", &Value::NULL)?;
            }
            let it = running.instruction();
            frame.may_loop_to_start.set(it.target() == Some(0));
            let operand = match it.op {
                Op::Return => 0,
                Op::Yield => 1,
                _ => return Ok(()),
            };
            let result = running.raw(cx, it.word(operand)).resolve(cx).if_set().into();
            PYTHON.admit(cx, running.code().language, result)?
        }
    };
    show_last_step(&frame);
    let outcome = report(cx, &frame, "return", &result);
    frame.shown.set(None);
    watchers(cx, |it| it.frames.remove(&running.address()));
    outcome
}

fn replace(cx: &mut Cx, place: fn(&mut Watchers) -> &mut Option<Value>, function: Value) {
    if !function.is_null() {
        cx.leave_machine_code();
    }
    watchers(cx, |it| {
        *place(it) = Some(function).filter(|function| !function.is_null());
        if it.tracer.is_none() && it.profiler.is_none() {
            it.frames.clear();
        }
    });
    follow_thread(cx);
}

#[builtins]
impl Functions {
    fn settrace(cx: &mut Cx, function: Value) {
        replace(cx, |it| &mut it.tracer, function);
    }

    fn setprofile(cx: &mut Cx, function: Value) {
        replace(cx, |it| &mut it.profiler, function);
    }

    fn gettrace(cx: &mut Cx) -> Option<Value> {
        watchers(cx, |it| it.tracer.clone())
    }

    fn getprofile(cx: &mut Cx) -> Option<Value> {
        watchers(cx, |it| it.profiler.clone())
    }

    fn call_tracing(cx: &mut Cx, function: &Value, arguments: Tuple) -> Result<Value> {
        let was_busy = watchers(cx, |it| std::mem::take(&mut it.is_busy));
        let outcome = protocol::call(cx, function, &arguments);
        watchers(cx, |it| it.is_busy = was_busy);
        outcome
    }
}
