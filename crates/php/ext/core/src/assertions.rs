//! `assert` and its options.

use creole_heap::{Str, Value};
use creole_php_runtime::{callable, convert, errors, local, settings, throw_error};
use creole_php_support::{deprecated_function, ini, value_error, warning};
use creole_vm::{Cx, Result, Thrown, builtins};

/// The settings behind the options, in the order of their numbers.
const OPTIONS: [&str; 5] = ["assert.active", "assert.callback", "assert.bail", "assert.warning", "assert.exception"];

/// The callback that the program has set, which need not be a string.
#[derive(Default)]
struct Callback(Option<Value>);

fn callback(cx: &mut Cx) -> Value {
    let setting = Some(ini::text(cx, "assert.callback")).filter(|name| !name.is_empty());
    local::<Callback>(cx).0.clone().unwrap_or(setting.into())
}

#[builtins]
impl Functions {
    fn assert(cx: &mut Cx, assertion: &Value, #[default(Value::NULL)] description: Value) -> Result<bool> {
        if convert::to_bool(cx, assertion)? || settings::of(cx).assertions <= 0 || ini::number(cx, "assert.active") == 0
        {
            return Ok(true);
        } else if description.payload::<Thrown>().is_some() {
            return Err(cx.raise(description));
        }
        let (text, (file, line)) =
            ((!description.is_null()).then(|| convert::to_string(cx, &description)).transpose()?, errors::location(cx));
        let callback = callback(cx);
        if !callback.is_null() {
            let arguments: Vec<_> =
                [file.into(), line.into(), Value::NULL].into_iter().chain(text.clone().map(Value::from)).collect();
            callable::call(cx, &callback, &arguments)?;
        }
        if settings::of(cx).assertions_throw {
            return Err(throw_error(cx, "AssertionError", text.unwrap_or_else(|| "assert(false)".into())));
        } else if ini::number(cx, "assert.warning") != 0 {
            warning(cx, format!("{} failed", text.unwrap_or_else(|| "Assertion".into())))?;
        }
        if ini::number(cx, "assert.bail") == 0 { Ok(false) } else { Err(cx.exit(errors::FATAL_STATUS)) }
    }

    fn assert_options(cx: &mut Cx, option: i64, value: Option<Value>) -> Result<Value> {
        deprecated_function(cx, "8.3")?;
        let Some(&name) = OPTIONS.get((option as usize).wrapping_sub(1)) else {
            return Err(value_error(cx, 0, "must be an ASSERT_* constant"));
        };
        let before = if name == "assert.callback" { callback(cx) } else { ini::number(cx, name).into() };
        match value {
            Some(value) if name == "assert.callback" => local::<Callback>(cx).0 = Some(value),
            Some(value) => drop(convert::to_int(cx, &value).map(|number| ini::set(cx, name, Str::from_int(number)))?),
            None => {}
        }
        Ok(before)
    }
}
