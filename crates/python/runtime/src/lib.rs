//! Python's object model and builtins.
//!
//! Builtin types define their operations as special methods, like any class. The VM does the hottest cases itself,
//! and the functions in [`protocol`] find the special method for the rest.

mod advice;
pub mod array_view;
pub mod attribute;
pub mod buffer;
pub mod builtins;
pub mod class;
pub mod display;
pub mod errors;
mod extensions;
mod habits;
pub mod import;
pub mod iteration;
pub mod lifecycle;
pub mod lifetime;
pub mod linking;
mod lookups;
pub mod mapping;
mod matching;
mod messages;
pub mod native;
pub mod protocol;
mod quick;
pub mod record;
pub mod reduce;
pub mod reference;
pub mod report;
mod rules;
pub mod sequence;
mod sort;
mod state;
pub mod system;
pub mod tracing;
pub mod types;

pub use creole_python_compiler::Options;
pub use errors::raise;
pub use import::ModuleDef;
pub use native::{Boxed, TypeDef, type_of, unbox};
pub use state::{Compile, Host, Source, State, ThreadState};

use creole_heap::{Tag, Tags};
use creole_vm::{Cx, Language, Space};

pub static PYTHON: Language = Language {
    name: "python",
    rules: &rules::PythonRules,
    containers: Tags::of(&[Tag::List, Tag::Tuple, Tag::Dict, Tag::DictView, Tag::ListView]),
    ties_arrays: true,
    keyed_loops: false,

    frame_weight: 1,
    rules_heirs: true,
    keywords: &[
        "False", "None", "True", "and", "as", "assert", "async", "await", "break", "class", "continue", "def", "del",
        "elif", "else", "except", "finally", "for", "from", "global", "if", "import", "in", "is", "lambda", "nonlocal",
        "not", "or", "pass", "raise", "return", "try", "while", "with", "yield",
    ],
};

const DEFAULT_RECURSION_LIMIT: u32 = 1000;

/// Python code in another language's file has that file's stem as the name of its module.
fn global_cell(cx: &mut Cx, linked: &'static creole_vm::Linked, name: &creole_heap::Str) -> creole_heap::Cell {
    let unit = &linked.unit;
    if name == "__name__" && unit.functions[unit.main as usize].language != PYTHON.name {
        linked.globals.set(
            cx,
            name,
            &*std::path::Path::new(&unit.path).file_stem().unwrap_or_default().to_string_lossy(),
        );
    }
    linked.globals.cell(cx, name)
}

static GLOBALS: Space = Space {
    name: "py.global",
    language: &PYTHON,
    cell: global_cell,
    load: Some(builtins::load),
    bind: Some(|cx, unit, name, value| {
        unit.globals.set(cx, name, value);
        Ok(())
    }),
};

static BUILTINS: Space =
    Space { name: "py.builtin", language: &PYTHON, cell: builtins::cell_for, load: None, bind: None };

/// Adds Python to a worker. Nothing is built until a program uses it.
pub fn install(cx: &mut Cx, host: Host) {
    cx.add_language(&PYTHON);
    cx.add_space(&GLOBALS);
    cx.add_space(&BUILTINS);
    cx.add_extensions(&PYTHON, extensions::Extensions::BUILTINS);
    cx.add_extensions(&PYTHON, import::ImportExtensions::BUILTINS);
    cx.add_extensions(&PYTHON, matching::Extensions::BUILTINS);
    cx.add_extensions(&PYTHON, types::exception_group::Extensions::BUILTINS);
    cx.depth_limit = DEFAULT_RECURSION_LIMIT;
    cx.state::<State>().set_host(host);
}
