//! Bytecode and recipes to machine code. Nothing here names a language.

mod background;
mod build;
mod dispatch;
mod exit;
mod ir;
mod listing;
mod log;

mod operations;
mod profile;
mod runtime;
mod saved;
mod tiering;
mod x64;

pub use log::Log;
pub use saved::Archive;
pub use tiering::{Jit, Mode};
