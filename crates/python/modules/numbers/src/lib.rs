//! Python's native modules: numbers.

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[];
