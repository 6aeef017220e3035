//! Boxes, and what each language sees of the other.

mod adapters;
pub mod classes;
mod compilers;
mod generators;
mod helpers;
mod liaison;
mod members;
pub mod names;
mod numbers;
mod php_module;
pub mod scan;
mod streams;
mod supplied_to_php;
mod supplied_to_python;

pub use compilers::{Composer, compile_php, compile_python};
pub use helpers::LIBRARY;
pub use names::{php_hint, python_hint, python_name};
pub use php_module::MODULE;
pub use streams::stream_for;

/// Joins the two languages of a worker.
pub fn install(cx: &mut creole_vm::Cx) {
    cx.liaison = Some(&liaison::Between);
    cx.add_extensions(&creole_php_runtime::PHP, helpers::Extensions::BUILTINS);
    names::SPACES.iter().for_each(|space| cx.add_space(space));
}
