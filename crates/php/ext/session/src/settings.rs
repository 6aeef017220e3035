//! When the settings of sessions may change, and to what.

use crate::IsActive;
use creole_heap::Str;
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{convert, local};
use creole_php_support::{call_named, warning};
use creole_vm::{Cx, Result};

fn complaint(name: &str, value: &Str) -> Option<String> {
    let (number, is_any) =
        (convert::leading_number(value).and_then(|(number, _)| number.as_int()).unwrap_or(0), |words: &[&str]| {
            words.iter().any(|word| value.eq_ignore_ascii_case(word.as_bytes()))
        });
    let is_bad_name = value.is_empty()
        || convert::numeric(value).is_some()
        || value.iter().any(|it| b"=,;.[ \t\r\n\x0B\x0C\0".contains(it));
    Some(match name {
        "save_handler" if is_any(&["user"]) => "Session save handler \"user\" cannot be set by ini_set()".into(),
        "save_handler" if !is_any(&["files", "redis"]) => format!("Session save handler \"{value}\" cannot be found"),
        "serialize_handler" if !is_any(&["php", "php_binary", "php_serialize"]) => {
            format!("Serialization handler \"{value}\" cannot be found")
        }
        "name" if is_bad_name => format!(
            "session.name \"{value}\" must not be numeric, empty, contain null bytes or any of the following characters \
             \"=,;.[ \\t\\r\\n\\013\\014\""
        ),
        "cookie_lifetime" if number < 0 => "CookieLifetime cannot be negative".into(),
        "gc_probability" if number < 0 => "session.gc_probability must be greater than or equal to 0".into(),
        "gc_divisor" if number <= 0 => "session.gc_divisor must be greater than 0".into(),
        "sid_length" if !(22..=256).contains(&number) => {
            "session.configuration \"session.sid_length\" must be between 22 and 256".into()
        }
        "sid_bits_per_character" if !(4..=6).contains(&number) => {
            "session.configuration \"session.sid_bits_per_character\" must be between 4 and 6".into()
        }
        _ => return None,
    })
}

pub fn check_setting(cx: &mut Cx, name: &str, value: &Str) -> Result<bool> {
    let Some(name) = name.strip_prefix("session.") else { return Ok(true) };
    let is_running = cx.frames().next().is_some();
    if is_running && (local::<IsActive>(cx).0 || creole_php_http::sent_at(cx).is_some()) {
        return call_named(cx, "__Session::mayChange", &["ini settings".into()]).map(|_| false);
    } else if is_running && name == "save_path" && !value.is_empty() && !value.contains(&b':') {
        return basedir::check(cx, value.rsplit(|&byte| byte == b';').next().unwrap_or_default());
    }
    complaint(name, value).map_or(Ok(true), |why| warning(cx, why).map(|()| false))
}
