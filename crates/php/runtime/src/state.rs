//! What PHP keeps on a worker, and what belongs to the current environment.

use creole_bytecode::{Diagnostic, Unit};
use creole_heap::{Cell, Dict, HashMap, HashSet, Locked, PayloadKind, Str, Value};
use creole_vm::{Builtin, Cx, Linked, Type};
use std::cell::{OnceCell, RefCell};
use std::sync::Arc;

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a [u8],
    /// The text starts as code, as for `eval`.
    pub starts_in_code: bool,
    pub internal: bool,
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

/// An extension: static tables, whose entries are made on first use.
pub struct Library {
    pub functions: &'static [&'static [Builtin]],
    /// Gives the value of a constant, by its name.
    pub constant: fn(&mut Cx, &str) -> Option<Value>,
    /// PHP source that only declares classes.
    pub classes: &'static [&'static str],
    pub native_classes: &'static [NativeClass],
}

impl Library {
    pub const EMPTY: Self = Self { functions: &[], constant: |_, _| None, classes: &[], native_classes: &[] };
}

/// What the program that embeds PHP gives it.
pub struct Host {
    pub compile: Compile,
    pub libraries: Vec<&'static Library>,
    /// Finds a function or a class that PHP's own tables and autoloaders do not have.
    pub foreign_name: fn(&mut Cx, &str) -> creole_vm::Result<Option<Value>>,
}

/// What a program can change, and the next one must not see.
#[derive(Default)]
pub struct Session {
    pub(crate) locals: HashMap<std::any::TypeId, Box<dyn std::any::Any>>,
    pub settings: crate::settings::Settings,
    pub included: HashSet<String>,
    pub autoloaders: Vec<Value>,
    pub(crate) autoloading: HashSet<Str>,
    /// Each with the levels that it takes, innermost last. Null stands for PHP's own.
    pub error_handlers: Vec<(Value, i64)>,
    pub exception_handlers: Vec<Value>,
    /// Each function with its arguments.
    pub shutdown_functions: Vec<(Value, Vec<Value>)>,
    /// The levels that are not reported.
    pub unreported: i64,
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
    pub(crate) builtin_functions: OnceCell<HashMap<&'static str, &'static Builtin>>,
    pub(crate) composed: RefCell<HashMap<Declaration, &'static Type>>,
    /// The files that have been linked, by path.
    pub(crate) units: RefCell<HashMap<String, &'static Linked>>,
    pub(crate) closure_type: OnceCell<&'static Type>,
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

pub(crate) fn session(cx: &mut Cx) -> &mut Session {
    cx.state::<State>().session.get_mut(cx)
}
