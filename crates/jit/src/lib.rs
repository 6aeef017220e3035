//! Bytecode and recipes to machine code. Nothing here names a language.

mod backend;
mod build;
mod exit;
mod ir;
mod listing;
mod log;
mod lower;
mod operations;
mod profile;
mod runtime;
mod tiering;

pub use log::Log;
pub use tiering::{Jit, Mode};
