//! PHP's standard functions.

mod arrays;
mod constants;
mod dump;
mod format;
mod math;
mod objects;
mod strings;
mod support;

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    functions: &[
        arrays::Functions::BUILTINS,
        dump::Functions::BUILTINS,
        format::Functions::BUILTINS,
        math::Functions::BUILTINS,
        objects::Functions::BUILTINS,
        strings::Functions::BUILTINS,
    ],
    constant: constants::constant,
    ..Library::EMPTY
};
