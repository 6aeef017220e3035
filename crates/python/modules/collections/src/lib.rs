//! Python's native modules: collections.

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[];
