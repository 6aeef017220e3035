//! What `__Session` needs and PHP code cannot do.

use crate::IsActive;
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Level, local, trace, warn};
use creole_php_standard::serial::{read, write};
use creole_php_support::{OrFalse, ini};
use creole_vm::{Cx, Result, builtins};

/// How messages name the function or the method that the program has called.
fn caller(cx: &Cx) -> String {
    let codes = cx.frames().map(|frame| frame.code()).take_while(|code| code.proto.flags.internal);
    let is_public = |name: &String| {
        name.starts_with("session_") || name.starts_with("ini_") || name.starts_with("SessionHandler::")
    };
    codes.map(trace::function_name).filter(is_public).last().map_or("PHP Request Shutdown".into(), |name| name + "()")
}

fn name_before_bar(data: &mut &[u8]) -> Option<Str> {
    let name = Str::new(data.split_off(..data.iter().position(|&byte| byte == b'|')?)?);
    data.split_off_first().map(|_| name)
}

fn name_after_length(data: &mut &[u8]) -> Option<Str> {
    let length = usize::from(data.split_off_first()? & 0x7f);
    data.split_off(..length).map(Str::new)
}

#[builtins]
impl Statics {
    fn warn(cx: &mut Cx, _class: &Value, message: Str, #[default(false)] is_notice: bool) -> Result<bool> {
        let level = if is_notice { Level::Notice } else { Level::Warning };
        warn(cx, level, [caller(cx).as_bytes(), b": ", &message].concat()).map(|()| false)
    }

    fn activate(cx: &mut Cx, _class: &Value, is_active: bool) {
        local::<IsActive>(cx).0 = is_active;
    }

    /// Changes a setting without any check.
    fn force(cx: &mut Cx, _class: &Value, name: Str, value: Str) {
        ini::set(cx, &name.lossy(), value);
    }

    /// Where the program is, for messages.
    fn place(cx: &mut Cx, _class: &Value) -> String {
        let (file, line) = creole_php_runtime::errors::location(cx);
        format!("{file} on line {line}")
    }

    fn retract(cx: &mut Cx, _class: &Value, start: Str) {
        creole_php_http::remove_starting(cx, &start);
    }

    fn pieces(cx: &mut Cx, _class: &Value, values: Array) -> Result<Array> {
        write::in_turn(cx, &values.values().cloned().collect::<Vec<_>>())
    }

    fn named(cx: &mut Cx, _class: &Value, data: Str, is_binary: bool) -> Result<Value> {
        read::read_named(cx, &data, if is_binary { name_after_length } else { name_before_bar }).map(OrFalse::or_false)
    }
}
