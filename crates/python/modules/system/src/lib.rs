//! Python's native modules: system.

mod sys;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&sys::MODULE];
