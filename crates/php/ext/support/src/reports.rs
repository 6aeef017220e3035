//! Warnings and errors that name the running builtin.

use crate::FALSE;
use creole_heap::Value;
use creole_php_runtime::{Level, convert, errors, warn};
use creole_vm::{Cx, Raised, Result};

#[cold]
pub fn value_error(cx: &mut Cx, index: usize, complaint: &str) -> Raised {
    errors::argument_error(cx, "ValueError", index, complaint)
}

#[cold]
pub fn type_error(cx: &mut Cx, index: usize, expected: &str, given: &Value) -> Raised {
    let parameter = cx.frames().next().and_then(|frame| frame.code().builtin?.parameters.get(index));
    let takes_null = parameter.is_some_and(|it| it.nullable) && expected.contains('|') && !expected.contains("null");
    let null = if takes_null { "|null" } else { "" };
    let complaint = format!("must be of type {expected}{null}, {} given", convert::value_name(given));
    errors::argument_error(cx, "TypeError", index, &complaint)
}

#[cold]
fn report(cx: &mut Cx, level: Level, message: &[u8]) -> Result<()> {
    let message = match errors::current_function(cx) {
        "" => [b"PHP Startup: ", message].concat(),
        function => [function.as_bytes(), b"(): ", message].concat(),
    };
    warn(cx, level, message)
}

pub fn warning(cx: &mut Cx, message: impl AsRef<[u8]>) -> Result<()> {
    report(cx, Level::Warning, message.as_ref())
}

pub fn notice(cx: &mut Cx, message: impl AsRef<[u8]>) -> Result<()> {
    report(cx, Level::Notice, message.as_ref())
}

pub fn deprecated(cx: &mut Cx, message: impl AsRef<[u8]>) -> Result<()> {
    report(cx, Level::Deprecated, message.as_ref())
}

/// Warns, and gives `false`.
pub fn fail(cx: &mut Cx, message: impl AsRef<[u8]>) -> Result<Value> {
    warning(cx, message).map(|()| FALSE)
}

/// Reports the running builtin itself. `since` is a version, and any advice after a comma.
pub fn deprecated_function(cx: &mut Cx, since: &str) -> Result<()> {
    let name = errors::current_function(cx);
    let kind = if name.contains("::") { "Method" } else { "Function" };
    warn(cx, Level::Deprecated, format!("{kind} {name}() is deprecated since {since}"))
}
