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
mod tiering;
mod x64;

pub use log::Log;
pub use tiering::{Jit, Mode};
