//! Python's native modules: system.

mod gc;
mod sys;
mod time;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&gc::MODULE, &sys::MODULE, &time::MODULE];
