//! PHP's values, classes and errors: what compiled PHP and PHP's library both stand on.

pub mod arrays;
mod attributes;
mod binding;
pub mod callable;
pub mod class;
pub mod closure;
pub mod compare;
pub mod compose;
pub mod convert;
mod declare;
pub mod deferred;
pub mod enums;
pub mod errors;
pub mod exception;
pub mod foreign_classes;
pub mod generator;
pub mod include;
mod inheritance;
pub mod instance;
pub mod iteration;
pub mod lazy;
pub mod library_classes;
pub mod loan;
mod local;
pub mod member;
mod merge;
mod method;
pub mod names;
pub mod operators;
mod ops;
pub mod program;
mod properties_loop;
pub mod property;
mod purpose;
pub mod quick;
pub mod resource;
pub mod restore;
mod rules;
pub mod scope;
pub mod settings;
pub mod sources;
mod state;
mod statics;
mod time_limit;
pub mod trace;
mod traits;
mod typed_reference;
pub mod types;
pub mod variance;
mod walk;
mod weak;
mod write;

pub use callable::Callable;
pub use errors::{Level, throw_error, warn};
pub use local::local;
pub use state::{Compile, ErrorHandler, Host, Library, NativeClass, Source, State, interface, is_serving, session};

use creole_heap::{Tag, Tags};
use creole_vm::{Cx, Language};

pub static PHP: Language = Language {
    name: "php",
    rules: &rules::PhpRules,
    containers: Tags::of(&[Tag::Array]),
    ties_arrays: false,
    keyed_loops: true,
    frame_weight: 0,
    rules_heirs: false,
    keywords: &[],
};

pub use settings::DEFAULT_MEMORY_LIMIT;

/// The classes that the language itself needs.
static CORE: Library = Library {
    name: "Core",
    classes: &[
        include_str!("prelude/interfaces.php"),
        include_str!("prelude/exceptions.php"),
        include_str!("prelude/attributes.php"),
        include_str!("prelude/weak.php"),
    ],
    native_classes: &[
        exception::EXCEPTION,
        exception::ERROR,
        closure::CLOSURE,
        generator::GENERATOR,
        weak::REFERENCE,
        weak::MAP,
    ],
    ..Library::EMPTY
};

/// Adds PHP to a worker. Nothing is built until a program uses it.
pub fn install(cx: &mut Cx, mut host: Host) {
    cx.add_language(&PHP);
    cx.on_broken_seal = loan::on_broken_seal;
    names::SPACES.iter().chain([&deferred::SPACE]).for_each(|space| cx.add_space(space));
    for extensions in [
        attributes::Extensions::BUILTINS,
        closure::Extensions::BUILTINS,
        declare::Extensions::BUILTINS,
        deferred::Extensions::BUILTINS,
        ops::calls::Extensions::BUILTINS,
        ops::classes::Extensions::BUILTINS,
        ops::values::Extensions::BUILTINS,
        ops::variables::Extensions::BUILTINS,
        walk::Extensions::BUILTINS,
        write::Extensions::BUILTINS,
        generator::Extensions::BUILTINS,
        include::Extensions::BUILTINS,
    ] {
        cx.add_extensions(&PHP, extensions);
    }
    host.libraries.insert(0, &CORE);
    cx.state::<State>().set_host(host);
}
