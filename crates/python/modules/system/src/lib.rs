//! Python's native modules: system.

mod atexit;
mod gc;
mod sys;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&gc::MODULE, &sys::MODULE, &atexit::MODULE];
