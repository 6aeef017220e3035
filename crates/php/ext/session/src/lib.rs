//! PHP's sessions. The functions here only take the arguments; `__Session`, which is written in PHP, does the work.

mod helpers;
mod settings;

use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{Callable, Library, local, names};
use creole_php_support::{Path, call_named, ini, methods, type_error};
use creole_vm::{Cx, FromArg, Result, builtins};

pub use settings::check_setting;

pub static LIBRARY: Library = Library {
    name: "session",
    functions: &[Functions::BUILTINS],
    constant,
    classes: &[include_str!("session.php"), include_str!("handlers.php")],
    native_classes: &[methods("__Session", &[], helpers::Statics::BUILTINS)],
    ..Library::EMPTY
};

creole_php_support::constants! { PHP_SESSION_DISABLED = 0, PHP_SESSION_NONE = 1, PHP_SESSION_ACTIVE = 2 }

#[derive(Default)]
struct IsActive(bool);

fn ask(cx: &mut Cx, method: &str, arguments: &[Value]) -> Result<Value> {
    call_named(cx, &format!("__Session::{method}"), arguments)
}

/// Starts a session if the settings say so.
pub fn begin(cx: &mut Cx) -> Result<()> {
    if ini::is_on(cx, "session.auto_start") { call_named(cx, "session_start", &[]).map(drop) } else { Ok(()) }
}

/// Writes a session that the program has left open.
pub fn finish(cx: &mut Cx) -> Result<()> {
    if local::<IsActive>(cx).0 { ask(cx, "close", &[true.into()]).map(drop) } else { Ok(()) }
}

#[builtins]
impl Functions {
    fn session_status(cx: &mut Cx) -> i64 {
        1 + i64::from(local::<IsActive>(cx).0)
    }

    fn session_start(cx: &mut Cx, #[default(Array::new())] options: Array) -> Result<Value> {
        ask(cx, "start", &[options.into()])
    }

    fn session_name(cx: &mut Cx, name: Option<Path>) -> Result<Value> {
        ask(cx, "setting", &["name".into(), "name".into(), name.map(|it| it.0).into()])
    }

    fn session_save_path(cx: &mut Cx, path: Option<Path>) -> Result<Value> {
        ask(cx, "setting", &["save_path".into(), "save path".into(), path.map(|it| it.0).into()])
    }

    fn session_cache_limiter(cx: &mut Cx, value: Option<Str>) -> Result<Value> {
        ask(cx, "setting", &["cache_limiter".into(), "cache limiter".into(), value.into()])
    }

    fn session_cache_expire(cx: &mut Cx, value: Option<i64>) -> Result<Value> {
        ask(cx, "expiry", &[value.into()])
    }

    fn session_module_name(cx: &mut Cx, module: Option<Path>) -> Result<Value> {
        ask(cx, "module", &[module.map(|it| it.0).into()])
    }

    fn session_id(cx: &mut Cx, id: Option<Str>) -> Result<Value> {
        ask(cx, "id", &[id.into()])
    }

    fn session_create_id(cx: &mut Cx, #[default(Path::default())] prefix: Path) -> Result<Value> {
        ask(cx, "createId", &[prefix.0.into()])
    }

    fn session_regenerate_id(cx: &mut Cx, #[default(false)] delete_old_session: bool) -> Result<Value> {
        ask(cx, "regenerate", &[delete_old_session.into()])
    }

    fn session_decode(cx: &mut Cx, data: Str) -> Result<Value> {
        ask(cx, "decode", &[data.into()])
    }

    fn session_encode(cx: &mut Cx) -> Result<Value> {
        ask(cx, "encode", &[])
    }

    fn session_destroy(cx: &mut Cx) -> Result<Value> {
        ask(cx, "destroy", &[])
    }

    fn session_unset(cx: &mut Cx) -> Result<Value> {
        ask(cx, "clear", &[])
    }

    fn session_gc(cx: &mut Cx) -> Result<Value> {
        ask(cx, "collect", &[])
    }

    fn session_reset(cx: &mut Cx) -> Result<Value> {
        ask(cx, "reset", &[])
    }

    #[name("session_write_close")]
    #[name("session_commit")]
    fn session_write_close(cx: &mut Cx) -> Result<Value> {
        ask(cx, "close", &[true.into()])
    }

    fn session_abort(cx: &mut Cx) -> Result<Value> {
        ask(cx, "close", &[false.into()])
    }

    fn session_register_shutdown(cx: &mut Cx) -> Result<()> {
        call_named(cx, "register_shutdown_function", &["session_write_close".into()]).map(drop)
    }

    fn session_get_cookie_params(cx: &mut Cx) -> Result<Value> {
        ask(cx, "cookie", &[])
    }

    fn session_set_cookie_params(
        cx: &mut Cx,
        lifetime_or_options: &Value,
        path: Option<Str>,
        domain: Option<Str>,
        secure: Option<bool>,
        httponly: Option<bool>,
    ) -> Result<Value> {
        let first = match creole_php_runtime::arrays::as_array(cx, lifetime_or_options)? {
            Some(options) => options.into(),
            None => Value::from(i64::from_arg(cx, lifetime_or_options, 0)?),
        };
        ask(cx, "setCookie", &[first, path.into(), domain.into(), secure.into(), httponly.into()])
    }

    #[expect(clippy::too_many_arguments, reason = "PHP's signature")]
    fn session_set_save_handler(
        cx: &mut Cx,
        open: &Value,
        close: Option<&Value>,
        read: Option<Callable>,
        write: Option<Callable>,
        destroy: Option<Callable>,
        gc: Option<Callable>,
        create_sid: Option<Callable>,
        validate_sid: Option<Callable>,
        update_timestamp: Option<Callable>,
    ) -> Result<Value> {
        if read.is_none() {
            let handler = open.as_object().filter(|_| names::is_instance(open, "SessionHandlerInterface"));
            let handler: Object = handler.cloned().ok_or_else(|| type_error(cx, 0, "SessionHandlerInterface", open))?;
            let registers = close.map_or(Ok(true), |it| bool::from_arg(cx, it, 1))?;
            return ask(cx, "useObject", &[handler.into(), registers.into()]);
        } else if gc.is_none() {
            creole_php_runtime::throw!(
                cx,
                "ArgumentCountError",
                "Wrong parameter count for session_set_save_handler()"
            );
        }
        creole_php_support::deprecated(
            cx,
            "Providing individual callbacks instead of an object implementing SessionHandlerInterface is deprecated",
        )?;
        let first = [Callable::from_arg(cx, open, 0)?, Callable::from_arg(cx, close.unwrap_or(&Value::NULL), 1)?];
        let all =
            first.map(Some).into_iter().chain([read, write, destroy, gc, create_sid, validate_sid, update_timestamp]);
        ask(cx, "useCallbacks", &[all.map(|it| Value::from(it.map(|it| it.0))).collect::<Array>().into()])
    }
}
