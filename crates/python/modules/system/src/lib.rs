//! Python's native modules: system.

mod atexit; mod gc; mod sys; mod thread;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&gc::MODULE, &sys::MODULE, &thread::MODULE, &atexit::MODULE];
