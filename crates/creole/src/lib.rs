//! Creole as a library. A [`Worker`] belongs to a thread, and runs PHP and Python in one [`Environment`] after another.
//!
//! ```
//! use creole::{Limits, Settings, Value, Worker};
//!
//! let mut worker = Worker::new(&Settings::default(), Box::new(std::io::stdout())).unwrap();
//! let mut environment = worker.environment(&Limits::default());
//! environment.php("function double(int $n): int { return 2 * $n; }")?;
//! assert_eq!(environment.python("<?php= double(21) ?>")?, Value::Int(42));
//! # Ok::<(), creole::Error>(())
//! ```
//!
//! An [`Extension`] gives both languages functions, classes and ops that are written in Rust. [`Worker::run`] runs a
//! whole [`Program`] as the command does, and [`web`] answers requests as the server does.

mod cache;
mod environment;
mod error;
mod extension;
mod guests;
mod module;
mod php;
mod program;
mod prompt;
mod python;
mod sampler;
mod value;
pub mod web;
mod worker;

pub use creole_bytecode::file::{EXTENSION as COMPILED_EXTENSION, is_compiled_from, names_for as compiled_names};
pub use creole_jit::{Log as JitLog, Mode as JitMode};
#[doc(hidden)]
pub use creole_php_support::ini::defaults as php_ini_defaults;
pub use environment::{Environment, Limits};
pub use error::Error;
pub use extension::{Class, Extension, Function, Method, Outcome};
pub use module::{Module, Overridable};
#[doc(hidden)]
pub use php::check as check_php;
pub use program::{Language, Program, disassemble};
#[doc(hidden)]
pub use prompt::Session;
#[doc(hidden)]
pub use python::{Options as PythonOptions, Start as PythonStart, packages_of as python_packages_of};
#[doc(hidden)]
pub use sampler::{Call, Profile, ProfiledFunction};
pub use value::{FromValue, Value};
pub use worker::{Settings, Worker};

/// Makes the hashes of strings the same in every run. Call it before making any worker.
pub fn seed_hashes(seed: u64) {
    creole_heap::Str::seed_hashes(seed);
}
