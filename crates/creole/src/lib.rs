//! Creole as a library: a worker that runs programs, each in an environment of its own.

mod cache;
mod guests;
mod php;
mod python;
pub mod web;
mod worker;

pub use creole_jit::{Log as JitLog, Mode as JitMode};
pub use creole_php_support::ini::defaults as php_ini_defaults;
pub use php::check as check_php;
pub use python::{Options as PythonOptions, PACKAGES as PYTHON_PACKAGES, Start as PythonStart};
pub use worker::{Language, Program, Settings, Worker, disassemble};

/// Makes the hashes of strings the same in every run. Call it before making any worker.
pub fn seed_hashes(seed: u64) {
    creole_heap::Str::seed_hashes(seed);
}
