//! Boxes, and what each language sees of the other.

mod adapters;
pub mod classes;
mod compilers;
mod contents;
mod generators;
mod helpers;
mod liaison;
mod members;
pub mod names;
mod numbers;
mod php_module;
mod protocol;
pub mod scan;
mod streams;
mod supplied_to_php;
mod supplied_to_python;
pub mod units;

pub use compilers::{Composer, compile_php, compile_python, outline_php};
pub use helpers::LIBRARY;
pub use names::{php_hint, python_hint, python_name};
pub use php_module::MODULE;
pub use protocol::LIBRARY as PROTOCOL;
pub use streams::stream_for;

/// Joins the two languages of a worker.
pub fn install(cx: &mut creole_vm::Cx) {
    cx.liaison = Some(&liaison::Between);
    cx.add_extensions(&creole_php_runtime::PHP, helpers::Extensions::BUILTINS);
    names::SPACES.iter().for_each(|space| cx.add_space(space));
}
