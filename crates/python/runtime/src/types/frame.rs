//! Frames, tracebacks and code, as programs inspect them. A frame is a record of one moment, and does not follow the
//! function further.

use crate::{TypeDef, attribute, bail};
use creole_heap::{Dict, Native, Trace, Tuple, Untraced, Value};
use creole_vm::{Code, Cx, FrameRef, Result, TraceEntry, builtins};
use std::rc::Rc;

/// The hidden parameter that holds the names of a class body, or of `exec` with its own locals.
const OWN_NAMES: &str = ".names";

/// One of a list of positions, which is innermost first.
#[derive(Clone)]
struct Place {
    entries: Rc<[TraceEntry]>,
    index: usize,
}

impl Place {
    fn entry(&self) -> TraceEntry {
        self.entries[self.index]
    }

    fn moved(&self, by: isize) -> Option<Untraced<Self>> {
        let index = self.index.checked_add_signed(by).filter(|&index| index < self.entries.len())?;
        Some(Untraced(Self { index, ..self.clone() }))
    }
}

#[derive(Trace)]
pub struct Frame {
    place: Untraced<Place>,
    /// Known only for the frame that `sys._getframe` gave.
    locals: Option<Value>,
}

#[derive(Trace)]
pub struct Traceback(Untraced<Place>);

#[derive(Trace)]
pub struct CodeObject(pub &'static Code);

pub static FRAME: TypeDef =
    TypeDef { getters: &[FrameGetters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Frame>("frame") };
pub static TRACEBACK: TypeDef =
    TypeDef { getters: &[TraceGetters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Traceback>("traceback") };
pub static CODE: TypeDef =
    TypeDef { getters: &[CodeGetters::BUILTINS], is_final: true, ..TypeDef::with_payload::<CodeObject>("code") };

/// The traceback of these positions, unless there are none.
pub fn traceback(cx: &mut Cx, entries: Rc<[TraceEntry]>) -> Option<Value> {
    let index = entries.len().checked_sub(1)?;
    Some(TRACEBACK.make(cx, Traceback(Untraced(Place { entries, index }))).into())
}

impl Traceback {
    pub fn entries(&self) -> &[TraceEntry] {
        &self.0.entries[..=self.0.index]
    }
}

/// The names of a running frame. Those of a function are a snapshot.
pub fn locals(cx: &mut Cx, frame: FrameRef) -> Value {
    let (code, names) = (frame.code(), Dict::new());
    for (register, name) in code.proto.locals.iter().enumerate() {
        let value = frame.registers(cx)[register].resolve(cx).clone();
        if name == OWN_NAMES {
            return value;
        } else if !value.is_unset() && !name.starts_with('.') {
            names.set(cx, name, value);
        }
    }
    if code.proto.flags.top_level { code.unit().globals.clone() } else { names }.into()
}

fn guest_frames(cx: &Cx, skipped: i64) -> impl Iterator<Item = FrameRef> + use<> {
    cx.frames().filter(|frame| frame.code().builtin.is_none()).skip(skipped.max(0) as usize)
}

#[builtins]
impl Functions {
    #[name("_getframe")]
    fn frame(cx: &mut Cx, #[default(0)] depth: i64) -> Result<Native<Frame>> {
        let Some(running) = guest_frames(cx, depth).next() else {
            bail!(cx, VALUE_ERROR, "call stack is not deep enough")
        };
        let entries = guest_frames(cx, depth).map(|frame| TraceEntry { code: frame.code(), pc: frame.pc() }).collect();
        let locals = (running.code().language == &crate::PYTHON).then(|| locals(cx, running));
        Ok(FRAME.make(cx, Frame { place: Untraced(Place { entries, index: 0 }), locals }))
    }

    #[name("_getframemodulename")]
    fn module_name(cx: &mut Cx, #[default(0)] depth: i64) -> Option<Value> {
        guest_frames(cx, depth).next()?.code().unit().globals.find(cx, "__name__").cloned()
    }
}

#[builtins]
impl FrameGetters {
    fn f_back(cx: &mut Cx, this: Native<Frame>) -> Option<Native<Frame>> {
        this.place.moved(1).map(|place| FRAME.make(cx, Frame { place, locals: None }))
    }

    fn f_code(cx: &mut Cx, this: Native<Frame>) -> Native<CodeObject> {
        CODE.make(cx, CodeObject(this.place.entry().code))
    }

    fn f_lineno(this: Native<Frame>) -> u32 {
        this.place.entry().position().line
    }

    fn f_globals(this: Native<Frame>) -> Dict {
        this.place.entry().code.unit().globals.clone()
    }

    fn f_locals(cx: &mut Cx, this: Native<Frame>) -> Result<Value> {
        this.locals.clone().ok_or_else(|| attribute::missing(cx, &this.into(), &"f_locals".into()))
    }
}

#[builtins]
impl TraceGetters {
    fn tb_next(cx: &mut Cx, this: Native<Traceback>) -> Option<Native<Traceback>> {
        this.0.moved(-1).map(|place| TRACEBACK.make(cx, Traceback(place)))
    }

    fn tb_frame(cx: &mut Cx, this: Native<Traceback>) -> Native<Frame> {
        FRAME.make(cx, Frame { place: this.0.clone(), locals: None })
    }

    fn tb_lineno(this: Native<Traceback>) -> u32 {
        this.0.entry().position().line
    }
}

#[builtins]
impl CodeGetters {
    fn co_name(this: Native<CodeObject>) -> &'static str {
        &this.0.proto.name
    }

    fn co_qualname(this: Native<CodeObject>) -> &'static str {
        &this.0.proto.qualified_name
    }

    fn co_filename(this: Native<CodeObject>) -> &'static str {
        &this.0.unit().unit.path
    }

    fn co_firstlineno(this: Native<CodeObject>) -> u32 {
        this.0.proto.line
    }

    fn co_argcount(this: Native<CodeObject>) -> usize {
        this.0.proto.signature.positional()
    }

    fn co_kwonlyargcount(this: Native<CodeObject>) -> usize {
        this.0.proto.signature.parameters.len() - this.0.proto.signature.positional()
    }

    fn co_varnames(this: Native<CodeObject>) -> Tuple {
        this.0.proto.locals.iter().map(String::as_str).filter(|name| !name.starts_with('.')).collect()
    }
}
