//! What PHP keeps on a worker, and what belongs to the current environment.

use crate::callable::Callback;
use creole_bytecode::{Diagnostic, Notes, Unit};
use creole_heap::{Cell, Dict, HashMap, HashSet, Locked, PayloadKind, Str, Value};
use creole_vm::{Builtin, Cx, FrameRef, Linked, Type};
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a [u8],
    /// The text starts as code, as for `eval`.
    pub starts_in_code: bool,
    pub internal: bool,
    /// `<?` opens code. The setting `short_open_tag` may overrule it.
    pub short_tags: bool,
}

impl<'a> Source<'a> {
    pub fn file(path: &'a str, text: &'a [u8]) -> Self {
        Self { path, text, starts_in_code: false, internal: false, short_tags: true }
    }
}

pub type Compile = fn(Source<'_>) -> Result<Arc<Unit>, Diagnostic>;

/// The Rust half of a class that a library declares in PHP.
pub struct NativeClass {
    pub name: &'static str,
    pub payload: PayloadKind,
    /// Each takes the object first; a static one takes the class.
    pub methods: &'static [Builtin],
    pub static_methods: &'static [Builtin],
}

/// A name, its value, and the words after "deprecated since".
pub type DeprecatedConstant = (&'static str, fn() -> Value, &'static str);

/// An extension: static tables, whose entries are made on first use.
pub struct Library {
    /// The name that `extension_loaded` knows it by. Several libraries may share one.
    pub name: &'static str,
    pub functions: &'static [&'static [Builtin]],
    /// Gives the value of a constant, by its name.
    pub constant: fn(&mut Cx, &str) -> Option<Value>,
    /// The constants whose every use is reported.
    pub deprecated_constants: &'static [DeprecatedConstant],
    /// PHP source that only declares classes.
    pub classes: &'static [&'static str],
    pub native_classes: &'static [NativeClass],
}

impl Library {
    pub const EMPTY: Self = Self {
        name: "standard",
        functions: &[],
        constant: |_, _| None,
        deprecated_constants: &[],
        classes: &[],
        native_classes: &[],
    };
}

/// What the program that embeds PHP gives it.
pub struct Host {
    pub compile: Compile,
    /// What `PHP_SAPI` says.
    pub interface: &'static str,
    pub libraries: Vec<&'static Library>,
    /// Finds a function or a class that PHP's own tables and autoloaders do not have.
    pub foreign_name: fn(&mut Cx, &str) -> creole_vm::Result<Option<Value>>,
    /// Words to add to the complaint that such a name is missing.
    pub foreign_hint: fn(&mut Cx, &str) -> creole_vm::Result<String>,
    /// The stream that stands for another language's object, if that is a file.
    pub foreign_stream: fn(&mut Cx, &Value) -> creole_vm::Result<Option<Value>>,
}

#[derive(Clone)]
pub struct ErrorHandler {
    pub callback: Callback,
    pub levels: i64,
}

/// What a program can change, and the next one must not see.
#[derive(Default)]
pub struct Session {
    /// For each of the libraries' own values, what drops it.
    pub(crate) locals: Vec<fn(&mut Cx)>,
    pub settings: crate::settings::Settings,
    pub included: indexmap::IndexSet<String, foldhash::fast::RandomState>,
    /// The program's functions, classes and constants in order, each with its space.
    pub declared: Vec<(&'static str, Str)>,
    /// Their cells stay unset, so that every use is reported. Each has its value and its warning.
    pub(crate) deprecated_constants: HashMap<Str, (Value, String)>,
    /// The constants that have attributes, by key.
    pub constant_notes: HashMap<Str, (&'static Linked, &'static Notes)>,
    /// Whether a source that is not UTF-8 has run, so that messages may have its names in them.
    pub(crate) has_strays: bool,
    pub autoloaders: Vec<Callback>,
    pub(crate) deferred: Vec<crate::deferred::Deferred>,
    pub(crate) autoloading: HashSet<Str>,
    /// The classes that wait for their relatives to load, in lower case, and those whose checks wait for these.
    pub(crate) linking: (Vec<Str>, Vec<&'static Type>),
    pub error_handler: Option<ErrorHandler>,
    pub earlier_error_handlers: Vec<Option<ErrorHandler>>,
    pub exception_handler: Option<Callback>,
    pub earlier_exception_handlers: Vec<Option<Callback>>,
    pub last_error: Option<crate::errors::Report>,
    /// Whether a fatal error has been reported.
    pub has_failed: bool,
    /// The classes whose boxes have run, by the addresses of their plans.
    pub(crate) opened_classes: HashSet<usize>,
    /// Each function with its arguments.
    pub shutdown_functions: std::collections::VecDeque<(Value, Vec<Value>)>,
    pub tick_functions: Vec<(Value, Vec<Value>)>,
    /// The position of the tick function that is running.
    pub running_tick: Option<usize>,
    /// The statements since the last tick.
    pub(crate) ticks: i64,
    /// The frames of the generators that run their `finally` blocks because they have been dropped.
    pub(crate) closing: Vec<usize>,
    /// The magic methods that are running: the object, the method and the property.
    pub(crate) guards: HashSet<(u64, &'static str, Str)>,
    /// The objects that are being cloned, each with the readonly slots that have been written.
    pub(crate) reopened: Vec<(usize, Vec<usize>)>,
    /// The lazy objects whose initialisers are running.
    pub(crate) initialising: Vec<usize>,
    /// The containers that are being compared, outermost first.
    pub(crate) comparing: Vec<u64>,
    /// The frame that wants the reference that an accessor returns, and that reference.
    pub(crate) returning: (Option<FrameRef>, Value),
}

/// A class as a unit declares it, with the addresses of its parents, interfaces and traits.
pub(crate) type Declaration = (usize, usize, Vec<usize>);

#[derive(Default)]
pub struct State {
    host: OnceCell<Host>,
    pub session: Locked<Session>,
    /// The global variables' cells, by name.
    pub globals: Dict,
    /// The cells of functions, classes, constants and static variables, by space and key.
    pub(crate) cells: RefCell<HashMap<(&'static str, Str), Cell>>,
    /// Those of functions, classes and constants again, by the spellings that have been used.
    pub(crate) spelled_cells: RefCell<[HashMap<Str, Cell>; 3]>,
    pub(crate) builtin_functions: OnceCell<HashMap<&'static str, &'static Builtin>>,
    pub(crate) composed: RefCell<HashMap<Declaration, &'static Type>>,
    /// The sources that have been linked, by path and hash.
    pub(crate) units: RefCell<HashMap<(String, u64), &'static Linked>>,
    /// Those of them that have boxes, whose names belong to the environment.
    pub(crate) mixed_units: RefCell<Vec<&'static Linked>>,
    pub(crate) closure_type: OnceCell<&'static Type>,
    pub(crate) function_type: OnceCell<&'static Type>,
    pub(crate) bound_closure_shape: OnceCell<&'static creole_heap::Shape>,
    pub(crate) null: OnceCell<Value>,
    pub(crate) metatype: OnceCell<&'static Type>,
    pub(crate) bound_shape: OnceCell<&'static creole_heap::Shape>,
    pub(crate) cursor_type: OnceCell<&'static Type>,
}

impl State {
    pub(crate) fn set_host(&self, host: Host) {
        self.host.get_or_init(|| host);
    }

    pub fn host(&self) -> &Host {
        self.host.get().expect("PHP is installed")
    }
}

#[inline]
pub fn session(cx: &mut Cx) -> &mut Session {
    cx.has_touched_environment = true;
    cx.state::<State>().session.get_mut(cx)
}

/// What `PHP_SAPI` says.
pub fn interface(cx: &mut Cx) -> &'static str {
    cx.state::<State>().host().interface
}

pub fn is_serving(cx: &mut Cx) -> bool {
    interface(cx) != "cli"
}
