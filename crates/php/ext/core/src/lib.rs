//! The functions by which a program reaches the engine: its names, classes, calls, handlers and collector.

mod assertions;
mod autoload;
mod calls;
mod classes;
mod collector;
mod handlers;
mod names;

use creole_php_runtime::Library;

pub static LIBRARY: Library = Library {
    name: "Core",
    functions: &[
        assertions::Functions::BUILTINS,
        autoload::Functions::BUILTINS,
        calls::Functions::BUILTINS,
        classes::Functions::BUILTINS,
        collector::Functions::BUILTINS,
        handlers::Functions::BUILTINS,
        names::Functions::BUILTINS,
    ],
    constant,
    ..Library::EMPTY
};

creole_php_support::constants! {
    DEBUG_BACKTRACE_PROVIDE_OBJECT = calls::PROVIDE_OBJECT,
    DEBUG_BACKTRACE_IGNORE_ARGS = calls::IGNORE_ARGS,
    ASSERT_ACTIVE = 1,
    ASSERT_CALLBACK = 2,
    ASSERT_BAIL = 3,
    ASSERT_WARNING = 4,
    ASSERT_EXCEPTION = 5,
}
