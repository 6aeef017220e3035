//! Python's native modules: system.

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[];
