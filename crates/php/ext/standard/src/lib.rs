//! PHP's standard functions.

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library { ..Library::EMPTY };
