//! Packages that need C extensions run in a real CPython, which is loaded into the process when one is first imported.
//!
//! The two sides never touch each other's values. `ours` turns Creole's into [`message`]s, `theirs` does so for CPython's,
//! and a [`route`] carries those. The library's `_creole_side` and `_cpython_side` build the proxies' classes.

mod discovery;
mod message;
mod ours;
mod placement;
mod route;
mod theirs;
mod wake;

pub use ours::{MODULE, end_environment};
pub use placement::{IMPORT_HOOKS, set_cache_folder};
