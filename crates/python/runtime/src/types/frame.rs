//! Frames, as programs inspect them. A frame object records a place, and looks at the real frame while that runs.

use super::code::CodeObject;
use super::mixed_frame;
use crate::{TypeDef, bail, import, protocol};
use creole_heap::{Dict, HashMap, Locked, Native, Str, Trace, Untraced, Value, Weak};
use creole_vm::{Code, Cx, FrameRef, Generator, GeneratorState, Keywords, Result, TraceEntry, builtins};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// The hidden parameter that holds the names of a class body, or of `exec` with its own locals.
pub const OWN_NAMES: &str = ".names";

/// Places, innermost first, each with the address of its frame if that is known.
pub type Places = Rc<[(TraceEntry, Option<usize>)]>;

#[derive(Trace)]
pub struct Frame {
    places: Untraced<Places>,
    index: usize,
    generator: Locked<Option<Native<Generator>>>,
    /// The variables that it had when an exception ended it.
    variables: Locked<Vec<Value>>,
    /// The frame that called it, in a traceback.
    caller: Locked<Option<This>>,
    /// Names that a program has added to `f_locals`.
    extras: Locked<Option<Dict>>,
    pub(crate) tracer: Locked<Value>,
    pub(crate) traces_lines: Cell<bool>,
    pub(crate) traces_opcodes: Cell<bool>,
    /// The instruction and the line that a tracer last saw.
    pub(crate) last_step: Cell<Option<(usize, u32)>>,
    /// Whether the instruction that a tracer last saw can jump to the first, which is then no new call.
    pub(crate) may_loop_to_start: Cell<bool>,
    /// The offset and the line to show in place of those of the instruction, while it is entered or left.
    pub(crate) shown: Cell<Option<(usize, u32)>>,
}

/// The object that was last made for the frame at each address.
#[derive(Default)]
struct Made(RefCell<HashMap<usize, Weak>>);

fn made_at(cx: &mut Cx, address: usize) -> Option<This> {
    cx.state::<Made>().0.borrow().get(&address)?.upgrade()?.native()
}

/// Whether two lists of places are of the same call, as far as its callers tell.
fn is_same_call(first: &[(TraceEntry, Option<usize>)], second: &[(TraceEntry, Option<usize>)]) -> bool {
    let key = |(index, (entry, address)): (usize, &(TraceEntry, Option<usize>))| {
        (std::ptr::from_ref(entry.code), *address, (index > 0).then_some(entry.pc))
    };
    let depth = if first[0].0.code.makes_generator() { 1 } else { usize::MAX };
    first.iter().enumerate().take(depth).map(key).eq(second.iter().enumerate().take(depth).map(key))
}

pub static FRAME: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Frame>("frame")
};

type This = Native<Frame>;

fn place_of(frame: FrameRef) -> (TraceEntry, Option<usize>) {
    (TraceEntry { code: frame.code(), pc: frame.pc() }, Some(frame.address()))
}

fn guest_frames(cx: &Cx) -> impl Iterator<Item = FrameRef> + use<> {
    cx.frames().filter(|frame| frame.code().builtin.is_none())
}

impl Frame {
    fn fresh(cx: &mut Cx, places: &Places, index: usize) -> This {
        let frame = Self {
            places: Untraced(places.clone()),
            index,
            generator: Locked::default(),
            variables: Locked::default(),
            caller: Locked::default(),
            extras: Locked::default(),
            tracer: Locked::new(Value::NULL),
            traces_lines: true.into(),
            traces_opcodes: false.into(),
            last_step: None.into(),
            may_loop_to_start: false.into(),
            shown: None.into(),
        };
        let (frame, mut made) = (FRAME.make(cx, frame), cx.state::<Made>().0.borrow_mut());
        if made.len() == made.capacity() {
            made.retain(|_, frame| frame.upgrade().is_some());
        }
        made.extend(places[index].1.map(|address| (address, Weak::new(frame.object()))));
        frame
    }

    fn at(cx: &mut Cx, places: &Places, index: usize) -> This {
        let known = places[index].1.and_then(|address| made_at(cx, address));
        let known = known.filter(|known| is_same_call(&known.places[known.index..], &places[index..]));
        known.unwrap_or_else(|| Self::fresh(cx, places, index))
    }

    /// The innermost frame with instructions, from one of any thread outward.
    pub fn snapshot(cx: &mut Cx, innermost: FrameRef) -> Option<This> {
        let places: Places = innermost.outward().filter(|frame| frame.code().builtin.is_none()).map(place_of).collect();
        (!places.is_empty()).then(|| Self::at(cx, &places, 0))
    }

    pub fn current(cx: &mut Cx) -> Option<This> {
        cx.current_frame().and_then(|frame| Self::snapshot(cx, frame))
    }

    /// The current frame, which has just been called or resumed.
    pub(crate) fn entered(cx: &mut Cx, running: FrameRef) -> This {
        let places: Places = guest_frames(cx).map(place_of).collect();
        if running.is_resumed() { Self::at(cx, &places, 0) } else { Self::fresh(cx, &places, 0) }
    }

    /// The frame of a place in a traceback, which called another. One with no variables may still be running.
    pub(crate) fn unwound(
        cx: &mut Cx,
        entry: TraceEntry,
        variables: Option<Vec<Value>>,
        callee: Option<&This>,
    ) -> This {
        let running =
            guest_frames(cx).find(|frame| std::ptr::eq(frame.code(), entry.code)).filter(|_| variables.is_none());
        let frame = running.and_then(|running| Self::snapshot(cx, running)).unwrap_or_else(|| {
            let frame = Self::fresh(cx, &Rc::from([(entry, None)]), 0);
            frame.variables.set(cx, variables.unwrap_or_default());
            frame
        });
        if let Some(callee) = callee.filter(|callee| callee.places[callee.index].1.is_none()) {
            callee.caller.set(cx, Some(frame.clone()));
        }
        frame
    }

    pub fn of_generator(cx: &mut Cx, generator: Native<Generator>) -> Option<This> {
        let places = Rc::from([place_of(*generator.frame())]);
        let frame = (generator.state() != GeneratorState::Finished).then(|| Self::at(cx, &places, 0))?;
        frame.generator.set(cx, Some(generator));
        Some(frame)
    }

    pub fn code(&self) -> &'static Code {
        self.places[self.index].0.code
    }

    /// The real frame, if it still runs.
    fn running(&self, cx: &Cx) -> Option<FrameRef> {
        let address = self.places[self.index].1?;
        guest_frames(cx).find(|frame| frame.address() == address && std::ptr::eq(frame.code(), self.code()))
    }

    fn real(&self, cx: &Cx) -> Option<FrameRef> {
        self.generator.get(cx).as_ref().map(|generator| *generator.frame()).or_else(|| self.running(cx))
    }

    fn entry(&self, cx: &Cx) -> TraceEntry {
        let is_paused =
            self.generator.get(cx).as_ref().is_some_and(|generator| generator.state() != GeneratorState::Running);
        let now = |frame: FrameRef| TraceEntry { code: frame.code(), pc: frame.pc().saturating_sub(is_paused.into()) };
        self.real(cx).map_or(self.places[self.index].0, now)
    }
}

/// What stands for the offset of an instruction: twice the number of its position. Zero is for the function's start.
pub fn instruction_offset(entry: TraceEntry) -> usize {
    2 * entry.code.proto.positions.partition_point(|position| position.pc as usize <= entry.pc)
}

/// The names of a running frame. Those of a function are a snapshot.
pub fn locals(cx: &mut Cx, frame: FrameRef) -> Value {
    let variables = frame.registers(cx)[..frame.code().proto.locals.len()].to_vec();
    named(cx, frame.code(), &variables)
}

pub(super) fn set_variable(cx: &mut Cx, frame: FrameRef, index: usize, value: Value) -> Result<()> {
    if !cx.set_variable(frame, index, value) {
        bail!(cx, RUNTIME_ERROR, "cannot set a variable through f_locals while machine code is running");
    }
    Ok(())
}

fn named(cx: &mut Cx, code: &Code, variables: &[Value]) -> Value {
    let (names, is_class) = (Dict::new(), code.proto.locals.first().is_some_and(|first| first == OWN_NAMES));
    for (value, name) in variables.iter().zip(&code.proto.locals) {
        let value = value.resolve(cx).clone();
        if is_class && !value.is_unset() {
            return value;
        } else if !value.is_unset() && !name.starts_with('.') {
            names.set(cx, name, value);
        }
    }
    if code.proto.flags.top_level { crate::builtins::globals_object(cx, &code.unit().globals) } else { names.into() }
}

#[builtins]
impl Functions {
    #[name("_getframe")]
    fn frame(cx: &mut Cx, #[default(0)] depth: i64) -> Result<This> {
        let places: Places = guest_frames(cx).skip(depth.max(0) as usize).map(place_of).collect();
        if places.is_empty() {
            bail!(cx, VALUE_ERROR, "call stack is not deep enough");
        }
        Ok(Frame::at(cx, &places, 0))
    }

    #[name("_getframemodulename")]
    fn module_name(cx: &mut Cx, #[default(0)] depth: i64) -> Option<Value> {
        guest_frames(cx).nth(depth.max(0) as usize)?.code().unit().globals.find(cx, "__name__").cloned()
    }
}

#[builtins]
impl Methods {
    fn clear(cx: &mut Cx, this: This) -> Result<()> {
        match &this.generator.cloned(cx) {
            _ if this.running(cx).is_some() => bail!(cx, RUNTIME_ERROR, "cannot clear an executing frame"),
            Some(generator) if generator.state() == GeneratorState::Suspended => {
                bail!(cx, RUNTIME_ERROR, "cannot clear a suspended frame")
            }
            Some(generator) => super::generator::finalize(cx, generator)
                .and_then(|()| super::generator::close(cx, generator))
                .map(drop)?,
            None => this.variables.set(cx, Vec::new()),
        }
        Ok(())
    }

    /// Whether its code is another language's, or stands in such a file.
    fn _is_mixed_(this: This) -> bool {
        mixed_frame::is_mixed(this.code())
    }

    /// A snapshot of the variables, for the proxy that `f_locals` gives.
    fn _variables_(cx: &mut Cx, this: This) -> Result<Value> {
        let names = match this.real(cx) {
            Some(frame) if mixed_frame::is_mixed(this.code()) => mixed_frame::variables(cx, frame)?.into(),
            Some(frame) => locals(cx, frame),
            None => {
                let variables = this.variables.cloned(cx);
                named(cx, this.code(), &variables)
            }
        };
        if let Some((names, extras)) = names.as_dict().zip(this.extras.cloned(cx)) {
            Keywords(Some(extras)).pairs(cx).into_iter().for_each(|(name, value)| names.set(cx, name, value));
        }
        Ok(names)
    }

    /// Sets a variable or another name. Only another name can be deleted.
    fn _assign_(cx: &mut Cx, this: This, name: Str, value: Option<Value>) -> Result<()> {
        if let Some((frame, value)) = this.real(cx).filter(|_| mixed_frame::is_mixed(this.code())).zip(value.clone())
            && mixed_frame::assign(cx, frame, &name, value)?
        {
            return Ok(());
        }
        match (this.code().proto.locals.iter().position(|local| name == **local), value, this.real(cx)) {
            (Some(_), None, _) => bail!(cx, VALUE_ERROR, "cannot remove local variables from FrameLocalsProxy"),
            (Some(index), Some(value), Some(frame)) => set_variable(cx, frame, index, value)?,
            (Some(index), Some(value), None) => {
                this.variables.get_mut(cx).resize(this.code().proto.locals.len(), Value::UNSET);
                this.variables.get_mut(cx)[index] = value;
            }
            (None, value, _) => {
                let extras = this.extras.get_mut(cx).get_or_insert_default().clone();
                protocol::set_item(cx, &extras.into(), &name.into(), value.unwrap_or_default())?;
            }
        }
        Ok(())
    }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let (code, line) = (this.code(), Getters::f_lineno(cx, this.clone()));
        format!(
            "<frame at {:#x}, file '{}', line {line}, code {}>",
            this.object().address(),
            code.unit().unit.path,
            code.proto.name
        )
    }
}

#[builtins]
impl Getters {
    fn f_back(cx: &mut Cx, this: This) -> Option<This> {
        match this.running(cx) {
            Some(running) => running.outward().nth(1).and_then(|caller| Frame::snapshot(cx, caller)),
            None if this.index + 1 < this.places.len() && !this.code().makes_generator() => {
                Some(Frame::at(cx, &this.places, this.index + 1))
            }
            None => this.caller.cloned(cx),
        }
    }

    fn f_code(cx: &mut Cx, this: This) -> Native<CodeObject> {
        CodeObject::of(cx, this.code())
    }

    fn f_lineno(cx: &mut Cx, this: This) -> u32 {
        this.shown.get().map_or_else(|| this.entry(cx).position().line, |(_, line)| line)
    }

    fn f_lasti(cx: &mut Cx, this: This) -> usize {
        this.shown.get().map_or_else(|| instruction_offset(this.entry(cx)), |(offset, _)| offset)
    }

    fn f_globals(cx: &mut Cx, this: This) -> Value {
        crate::builtins::globals_object(cx, &this.code().unit().globals)
    }

    fn f_builtins(cx: &mut Cx, this: This) -> Value {
        crate::builtins::of_globals(cx, &this.code().unit().globals)
    }

    fn f_locals(cx: &mut Cx, this: This) -> Result<Value> {
        let proto = this.code().proto;
        let has_namespace = proto.flags.top_level || proto.locals.first().is_some_and(|first| first == OWN_NAMES);
        if has_namespace && !mixed_frame::is_mixed(this.code()) {
            return Methods::_variables_(cx, this);
        }
        import::call(cx, "_frame_locals", "FrameLocalsProxy", &[this.into()])
    }

    fn f_generator(cx: &mut Cx, this: This) -> Option<Native<Generator>> {
        this.generator.cloned(cx)
    }

    fn f_trace(cx: &mut Cx, this: This) -> Value {
        this.tracer.cloned(cx)
    }

    fn f_trace_lines(this: This) -> bool {
        this.traces_lines.get()
    }

    fn f_trace_opcodes(this: This) -> bool {
        this.traces_opcodes.get()
    }
}

#[builtins]
impl Setters {
    fn f_trace(cx: &mut Cx, this: This, tracer: Option<Value>) {
        if let Some(running) = this.running(cx).filter(|_| tracer.as_ref().is_some_and(|tracer| !tracer.is_null())) {
            this.last_step.update(|last| last.or(Some((running.pc(), running.line()))));
            crate::tracing::watch(cx, running, &this);
        }
        this.tracer.set(cx, tracer.into());
    }

    fn f_lineno(cx: &mut Cx, _this: This, _line: i64) -> Result<()> {
        bail!(cx, VALUE_ERROR, "Creole cannot jump to another line")
    }

    fn f_trace_lines(this: This, traces: bool) {
        this.traces_lines.set(traces);
    }

    fn f_trace_opcodes(this: This, traces: bool) {
        this.traces_opcodes.set(traces);
    }
}
