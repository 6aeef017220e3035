//! Python's native modules for binary data.

mod packing;
mod random;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&packing::MODULE, &random::MODULE];
