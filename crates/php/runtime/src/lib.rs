//! PHP's values, classes and errors: what compiled PHP and PHP's library both stand on.

pub mod arrays;
pub mod callable;
pub mod class;
pub mod compare;
mod compose;
pub mod convert;
pub mod errors;
pub mod extensions;
mod generator;
pub mod include;
pub mod iteration;
mod library_classes;
mod local;
pub mod member;
pub mod names;
pub mod operators;
pub mod resource;
pub mod restore;
mod rules;
pub mod settings;
mod state;
mod time_limit;
mod types;
mod write;

pub use callable::Callable;
pub use errors::{Level, throw_error, warn};
pub use local::local;
pub use state::{Compile, Host, Library, NativeClass, Source, State};

use creole_heap::{Tag, Tags};
use creole_vm::{Cx, Language};

pub static PHP: Language = Language {
    name: "php",
    rules: &rules::PhpRules,
    containers: Tags::of(&[Tag::Array]),
    ties_arrays: false,
    keyed_loops: true,
    frame_weight: 0,
};

pub use settings::DEFAULT_MEMORY_LIMIT;

/// The classes that the language itself needs.
static CORE: Library = Library {
    classes: &[include_str!("prelude/interfaces.php"), include_str!("prelude/exceptions.php")],
    native_classes: &[errors::EXCEPTION, errors::ERROR, callable::CLOSURE, generator::GENERATOR],
    ..Library::EMPTY
};

/// Adds PHP to a worker. Nothing is built until a program uses it.
pub fn install(cx: &mut Cx, mut host: Host) {
    cx.add_language(&PHP);
    names::SPACES.iter().for_each(|space| cx.add_space(space));
    for extensions in [
        extensions::Extensions::BUILTINS,
        write::Extensions::BUILTINS,
        generator::Extensions::BUILTINS,
        include::Extensions::BUILTINS,
    ] {
        cx.add_extensions(&PHP, extensions);
    }
    host.libraries.insert(0, &CORE);
    cx.state::<State>().set_host(host);
}
