//! What Python keeps on a worker.

use crate::ModuleDef;
use creole_bytecode::{Diagnostic, Unit};
use creole_heap::{Dict, HashMap, HashSet, List, Locked, Str, Tag, Value};
use creole_vm::Type;
use std::cell::{Cell, OnceCell, RefCell};

#[derive(Clone, Copy)]
pub struct Source<'a> {
    pub path: &'a str,
    pub text: &'a [u8],
    pub options: crate::Options,
}

pub type SignalServer = fn(&mut creole_vm::Cx) -> creole_vm::Result<()>;
pub type Compile = fn(Source<'_>) -> Result<std::sync::Arc<Unit>, Diagnostic>;

/// What each of a program's threads has its own of. A switch swaps it.
#[derive(Default)]
pub struct ThreadState {
    /// How many imports are under way. The thread keeps its turn meanwhile, so that no other sees half a module.
    pub imports: u32,
    /// What `sys.set_asyncgen_hooks` set: for the first step, and for finalizing.
    pub generator_hooks: [Option<Value>; 2],
    pub(crate) watchers: crate::tracing::Watchers,
    /// The containers whose reprs are being written.
    pub(crate) shown: HashSet<u64>,
}

/// What the program that embeds Python gives it.
pub struct Host {
    pub compile: Compile,
    /// The modules that are written in Rust.
    pub modules: Vec<&'static ModuleDef>,
    /// Words to add to the complaint that a name in a box, with these candidates, is not defined.
    pub foreign_hint: fn(&mut creole_vm::Cx, &[creole_bytecode::Link]) -> String,
    pub import_hooks: &'static crate::import::Hooks,
    /// Called when an environment ends, once its modules have gone.
    pub end_environment: fn(&mut creole_vm::Cx),
}

#[derive(Default)]
pub struct State {
    host: OnceCell<Host>,
    pub builtins: Dict,
    /// `sys.modules`, `sys.path` and `sys.argv`.
    pub modules: Dict,
    pub path: List,
    pub arguments: List,
    pub settings: RefCell<crate::system::Settings>,
    /// Set once `sys.stdout` does anything but pass UTF-8 to the shared output.
    pub has_unusual_output: Cell<bool>,
    /// Runs the handlers of the signals that have arrived, once a program has set any.
    pub serve_signals: Cell<Option<SignalServer>>,
    /// Called before a wait, and whenever a signal has ended one.
    pub on_wake: Cell<Option<SignalServer>>,
    /// Lets an extension whose classes have their own `__getattribute__` name a method that call sites may remember.
    pub method_finder: Cell<Option<crate::attribute::MethodFinder>>,
    /// Whether [`Hooks::is_hidden`](crate::import::Hooks::is_hidden) may hold for any module.
    pub has_hidden_modules: Cell<bool>,
    pub thread: RefCell<ThreadState>,
    pub(crate) native_types: RefCell<HashMap<usize, &'static Type>>,
    pub(crate) tag_types: [Cell<Option<&'static Type>>; Tag::ALL.len()],
    /// Interned names, by the address and length of their spelling in Rust.
    pub(crate) names: RefCell<HashMap<(usize, usize), Str>>,
    /// What the iterator that `yield from` was driving returned.
    pub(crate) delegated_result: Locked<Value>,
    pub(crate) ellipsis: OnceCell<Value>,
    pub(crate) not_implemented: OnceCell<Value>,
}

impl State {
    pub(crate) fn set_host(&self, host: Host) {
        self.host.get_or_init(|| host);
    }

    pub fn host(&self) -> &Host {
        self.host.get().expect("Python is installed")
    }
}
