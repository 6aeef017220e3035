//! Frames, as programs inspect them. A frame object records a place, and looks at the real frame while that runs.

use super::code::CodeObject;
use crate::{TypeDef, bail, protocol};
use creole_heap::{Dict, Native, Trace, Untraced, Value};
use creole_vm::{Code, Cx, FrameRef, Generator, GeneratorState, Result, TraceEntry, builtins};
use std::rc::Rc;

/// The hidden parameter that holds the names of a class body, or of `exec` with its own locals.
pub(crate) const OWN_NAMES: &str = ".names";

/// Places, innermost first, each with the address of its frame if that is known.
pub type Places = Rc<[(TraceEntry, Option<usize>)]>;

#[derive(Trace)]
pub struct Frame {
    places: Untraced<Places>,
    index: usize,
    generator: Option<Native<Generator>>,
}

pub static FRAME: TypeDef = TypeDef { methods: &[Methods::BUILTINS], getters: &[Getters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Frame>("frame") };

type This = Native<Frame>;

fn place_of(frame: FrameRef) -> (TraceEntry, Option<usize>) {
    (TraceEntry { code: frame.code(), pc: frame.pc() }, Some(frame.address()))
}

fn guest_frames(cx: &Cx) -> impl Iterator<Item = FrameRef> + use<> {
    cx.frames().filter(|frame| frame.code().builtin.is_none())
}

impl Frame {
    pub fn at(cx: &mut Cx, places: &Places, index: usize) -> This {
        FRAME.make(cx, Self { places: Untraced(places.clone()), index, generator: None })
    }

    pub fn of_generator(cx: &mut Cx, generator: Native<Generator>) -> Option<This> {
        let places = Untraced(Rc::from([place_of(*generator.frame())]));
        (generator.state() != GeneratorState::Finished).then(|| FRAME.make(cx, Self { places, index: 0, generator: Some(generator) }))
    }

    pub fn code(&self) -> &'static Code { self.places[self.index].0.code }

    /// The real frame, if it still runs. Of a traceback's, only the outermost can.
    fn running(&self, cx: &Cx) -> Option<FrameRef> {
        let (address, is_outermost) = (self.places[self.index].1, self.index + 1 == self.places.len());
        guest_frames(cx).find(|frame| std::ptr::eq(frame.code(), self.code()) && address.map_or(is_outermost, |address| frame.address() == address))
    }

    fn real(&self, cx: &Cx) -> Option<FrameRef> {
        self.generator.as_ref().map(|generator| *generator.frame()).or_else(|| self.running(cx))
    }

    fn entry(&self, cx: &Cx) -> TraceEntry {
        let is_paused = self.generator.as_ref().is_some_and(|generator| generator.state() != GeneratorState::Running);
        let now = |frame: FrameRef| TraceEntry { code: frame.code(), pc: frame.pc().saturating_sub(is_paused.into()) };
        self.real(cx).map_or(self.places[self.index].0, now)
    }
}

/// What stands for the offset of an instruction: twice the index of its position.
pub fn instruction_offset(entry: TraceEntry) -> usize {
    2 * entry.code.proto.positions.partition_point(|position| position.pc as usize <= entry.pc).saturating_sub(1)
}

/// The names of a running frame. Those of a function are a snapshot.
pub fn locals(cx: &mut Cx, frame: FrameRef) -> Value {
    let (code, names) = (frame.code(), Dict::new());
    for (register, name) in code.proto.locals.iter().enumerate() {
        let value = frame.registers(cx)[register].resolve(cx).clone();
        if name == OWN_NAMES && !value.is_unset() {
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
    /// A frame that has ended keeps no variables, so only a generator's has any to clear.
    fn clear(cx: &mut Cx, this: This) -> Result<()> {
        match &this.generator {
            _ if this.running(cx).is_some() => bail!(cx, RUNTIME_ERROR, "cannot clear an executing frame"),
            Some(generator) if generator.state() == GeneratorState::Suspended => bail!(cx, RUNTIME_ERROR, "cannot clear a suspended frame"),
            Some(generator) => super::generator::close(cx, generator).map(drop),
            None => Ok(()),
        }
    }

    fn __eq__(cx: &mut Cx, this: This, other: &Value) -> Value {
        let key = |frame: &Frame| (std::ptr::from_ref(frame.code()), frame.real(cx).map(|real| real.address()).ok_or(std::ptr::from_ref(frame)));
        let is_same = other.payload::<Frame>().map(|other| key(&this) == key(other));
        protocol::or_not_implemented(cx, is_same)
    }

    fn __hash__(this: This) -> usize { std::ptr::from_ref(this.code()) as usize }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let (code, line) = (this.code(), this.entry(cx).position().line);
        format!("<frame at {:#x}, file '{}', line {line}, code {}>", this.object().address(), code.unit().unit.path, code.proto.name)
    }
}

#[builtins]
impl Getters {
    fn f_back(cx: &mut Cx, this: This) -> Option<This> {
        if this.index + 1 < this.places.len() {
            return Some(Frame::at(cx, &this.places, this.index + 1));
        }
        let running = this.running(cx)?;
        let callers: Places = guest_frames(cx).skip_while(|frame| *frame != running).skip(1).map(place_of).collect();
        (!callers.is_empty()).then(|| Frame::at(cx, &callers, 0))
    }

    fn f_code(cx: &mut Cx, this: This) -> Native<CodeObject> { CodeObject::of(cx, this.code()) }

    fn f_lineno(cx: &mut Cx, this: This) -> u32 { this.entry(cx).position().line }

    fn f_lasti(cx: &mut Cx, this: This) -> usize { instruction_offset(this.entry(cx)) }

    fn f_globals(cx: &mut Cx, this: This) -> Value { crate::builtins::globals_object(cx, &this.code().unit().globals) }

    fn f_builtins(cx: &mut Cx, this: This) -> Value { crate::builtins::of_globals(cx, &this.code().unit().globals) }

    fn f_locals(cx: &mut Cx, this: This) -> Value {
        match this.real(cx).filter(|_| this.code().language == &crate::PYTHON) {
            Some(frame) => locals(cx, frame),
            None if this.code().proto.flags.top_level => Self::f_globals(cx, this),
            None => Dict::new().into(),
        }
    }

    fn f_generator(this: This) -> Option<Native<Generator>> { this.generator.clone() }

    fn f_trace(_this: This) {}
}
