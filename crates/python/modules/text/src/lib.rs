//! Python's native modules for text.

mod codecs;
mod regex;
mod unicode;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&codecs::MODULE, &regex::MODULE, &unicode::MODULE];
