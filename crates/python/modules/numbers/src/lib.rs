//! Python's native modules: numbers.

mod math;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&math::MODULE];
