//! What compiled PHP says about a read, in flags that its instruction has no use for.

use creole_bytecode::aux;

pub const QUIET: u32 = aux::QUIET;
pub const UPDATE: u32 = aux::UPDATE;
/// Only whether it is set matters.
pub const PRESENCE: u32 = aux::WHEN;
/// A property of it is about to change.
pub const HOLDER: u32 = aux::PLACES;
/// It is incremented or decremented.
pub const STEP: u32 = aux::JOINS;
/// With `QUIET`: only whether it is empty matters.
pub const EMPTINESS: u32 = STEP;
pub const DESTRUCTURE: u32 = aux::PAIRS;
