//! Raising and handling errors.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::callable::Callback;
use creole_php_runtime::{ErrorHandler, Level, session, settings, warn};
use creole_php_support::{ini, record, value_error};
use creole_vm::{Cx, Result, builtins};

/// An argument that must be given, and may be null.
fn callback_or_null(cx: &mut Cx, value: &Value) -> Result<Option<Callback>> {
    match (!value.is_null()).then(|| creole_php_runtime::callable::resolve(cx, value)).transpose()?.transpose() {
        Ok(callee) => Ok(callee.map(|callee| Callback { given: value.clone(), callee })),
        Err(why) => Err(creole_php_runtime::errors::argument_error(
            cx,
            "TypeError",
            0,
            &format!("must be a valid callback or null, {why}"),
        )),
    }
}

#[builtins]
impl Functions {
    fn error_reporting(cx: &mut Cx, error_level: Option<i64>) -> i64 {
        let before = settings::of(cx).error_reporting;
        error_level.map(|levels| ini::set(cx, "error_reporting", Str::from_int(levels)));
        before
    }

    #[name("trigger_error")]
    #[name("user_error")]
    fn trigger_error(cx: &mut Cx, message: Str, #[default(Level::UserNotice as i64)] error_level: i64) -> Result<bool> {
        let levels = [Level::UserError, Level::UserWarning, Level::UserNotice, Level::UserDeprecated];
        let Some(level) = levels.into_iter().find(|&level| level as i64 == error_level) else {
            return Err(value_error(
                cx,
                1,
                "must be one of E_USER_ERROR, E_USER_WARNING, E_USER_NOTICE, or E_USER_DEPRECATED",
            ));
        };
        if level == Level::UserError {
            let advice = "throw an exception or call exit with a string message instead";
            warn(
                cx,
                Level::Deprecated,
                format!("Passing E_USER_ERROR to trigger_error() is deprecated since 8.4, {advice}"),
            )?;
        }
        warn(cx, level, message).map(|()| true)
    }

    fn set_error_handler(
        cx: &mut Cx,
        callback: &Value,
        #[default(settings::ALL_LEVELS)] error_levels: i64,
    ) -> Result<Option<Value>> {
        let handler = callback_or_null(cx, callback)?.map(|callback| ErrorHandler { callback, levels: error_levels });
        let (before, session) = (Self::get_error_handler(cx), session(cx));
        session.earlier_error_handlers.push(std::mem::replace(&mut session.error_handler, handler));
        Ok(before)
    }

    fn get_error_handler(cx: &mut Cx) -> Option<Value> {
        session(cx).error_handler.as_ref().map(|handler| handler.callback.given.clone())
    }

    fn restore_error_handler(cx: &mut Cx) -> bool {
        session(cx).error_handler = session(cx).earlier_error_handlers.pop().flatten();
        true
    }

    fn set_exception_handler(cx: &mut Cx, callback: &Value) -> Result<Option<Value>> {
        let (handler, before, session) =
            (callback_or_null(cx, callback)?, Self::get_exception_handler(cx), session(cx));
        session.earlier_exception_handlers.push(std::mem::replace(&mut session.exception_handler, handler));
        Ok(before)
    }

    fn get_exception_handler(cx: &mut Cx) -> Option<Value> {
        session(cx).exception_handler.as_ref().map(|handler| handler.given.clone())
    }

    fn restore_exception_handler(cx: &mut Cx) -> bool {
        session(cx).exception_handler = session(cx).earlier_exception_handlers.pop().flatten();
        true
    }

    fn error_get_last(cx: &mut Cx) -> Option<Array> {
        let last = session(cx).last_error.clone()?;
        Some(
            record! { "type" => last.level as i64, "message" => last.message, "file" => last.file, "line" => last.line },
        )
    }

    fn error_clear_last(cx: &mut Cx) {
        session(cx).last_error = None;
    }
}
