//! PHP's standard functions, except those for files and streams.

mod arrays;
mod clock;
mod constants;
mod dump;
mod export;
mod installation;
mod math;
mod options;
mod output;
pub mod query;
pub mod rounding;
pub mod serial;
pub mod strings;
mod system;
pub mod url;
mod variables;

pub use dump::enum_case;
pub use output::{finish_output, start_output};
pub use system::{GatewayVariables, environment};

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    functions: &[
        arrays::callbacks::Functions::BUILTINS,
        arrays::cursor::Functions::BUILTINS,
        arrays::joining::Functions::BUILTINS,
        arrays::making::Functions::BUILTINS,
        arrays::scope::Functions::BUILTINS,
        arrays::searching::Functions::BUILTINS,
        arrays::sets::Functions::BUILTINS,
        arrays::sets::Selections::BUILTINS,
        arrays::sorting::Functions::BUILTINS,
        clock::Functions::BUILTINS,
        dump::Functions::BUILTINS,
        export::Functions::BUILTINS,
        installation::Functions::BUILTINS,
        math::Elementary::BUILTINS,
        math::Functions::BUILTINS,
        options::Functions::BUILTINS,
        output::Functions::BUILTINS,
        query::Functions::BUILTINS,
        rounding::Functions::BUILTINS,
        serial::read::Functions::BUILTINS,
        serial::write::Functions::BUILTINS,
        strings::changing::Functions::BUILTINS,
        strings::comparing::Functions::BUILTINS,
        strings::encoding::Functions::BUILTINS,
        strings::escaping::Functions::BUILTINS,
        strings::format::Functions::BUILTINS,
        strings::html::Functions::BUILTINS,
        strings::language::Functions::BUILTINS,
        strings::locale::Functions::BUILTINS,
        strings::sounds::Functions::BUILTINS,
        strings::pack::Functions::BUILTINS,
        strings::paths::Functions::BUILTINS,
        strings::replacing::Functions::BUILTINS,
        strings::scan::Functions::BUILTINS,
        strings::searching::Functions::BUILTINS,
        strings::splitting::Functions::BUILTINS,
        strings::tags::Functions::BUILTINS,
        strings::version::Functions::BUILTINS,
        system::Functions::BUILTINS,
        url::Functions::BUILTINS,
        variables::Functions::BUILTINS,
    ],
    constant: |cx, name| match name {
        "PHP_SAPI" => Some(creole_php_runtime::interface(cx).into()),
        _ => constants::constant(cx, name).or_else(|| strings::language::constant(name)),
    },
    deprecated_constants: &[("E_STRICT", || 2048.into(), "8.4, the error level was removed")],
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};
