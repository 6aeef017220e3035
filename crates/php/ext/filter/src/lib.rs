//! PHP's `filter` extension.

mod addresses;
mod flags;
mod numbers;
mod sanitizing;

use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::{Library, arrays, callable, convert, errors, names, throw};
use creole_php_support::{FALSE, OrFalse, call_named, element, fail, resolved, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};
use flags::*;

pub static LIBRARY: Library = Library {
    name: "filter",
    functions: &[Functions::BUILTINS],
    deprecated_constants: &[
        ("FILTER_SANITIZE_STRING", || SANITIZE_STRING.into(), "8.1, use htmlspecialchars() instead"),
        ("FILTER_SANITIZE_STRIPPED", || SANITIZE_STRING.into(), "8.1, use htmlspecialchars() instead"),
    ],
    constant,
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

/// A filter with its flags and options.
struct Request {
    filter: i64,
    flags: i64,
    /// An array, or the callback.
    options: Value,
}

impl Request {
    /// From flags or an array. `shape` applies unless the flags say otherwise.
    fn new(cx: &mut Cx, filter: i64, given: &Value, shape: i64) -> Result<Self> {
        let all = arrays::as_array(cx, given)?;
        let field = |cx: &Cx, key| all.as_ref().and_then(|all| element(cx, all, key));
        let filter = field(cx, "filter").map_or(Ok(filter), |it| convert::to_int(cx, &it))?;
        let options =
            field(cx, "options").filter(|it| filter == CALLBACK || arrays::is_array(it)).unwrap_or(Value::NULL);
        let flags = match field(cx, "flags")
            .or(all.is_none().then(|| given.clone()))
            .map(|it| convert::to_int(cx, &it))
            .transpose()?
        {
            Some(flags) if flags & (REQUIRE_ARRAY | FORCE_ARRAY) == 0 => flags | REQUIRE_SCALAR,
            Some(flags) => flags,
            None if filter == CALLBACK && !options.is_null() => 0,
            None => shape,
        };
        if flags & NULL_ON_FAILURE != 0 && flags & THROW_ON_FAILURE != 0 {
            let index = if errors::current_function(cx) == "filter_input" {
                3
            } else {
                2 - usize::from(errors::current_function(cx).ends_with("array"))
            };
            return Err(value_error(cx, index, "cannot use both FILTER_NULL_ON_FAILURE and FILTER_THROW_ON_FAILURE"));
        }
        Ok(Self { filter, flags, options })
    }

    fn has(&self, flag: i64) -> bool {
        self.flags & flag != 0
    }

    fn option(&self, cx: &mut Cx, key: &str) -> Result<Option<Value>> {
        Ok(arrays::as_array(cx, &self.options)?.and_then(|all| element(cx, &all, key)))
    }

    fn text_option(&self, cx: &mut Cx, key: &str) -> Result<Option<Str>> {
        Ok(self.option(cx, key)?.and_then(|it| it.as_str().cloned()))
    }

    fn failure(&self, cx: &mut Cx, why: impl FnOnce() -> String) -> Result<Value> {
        if self.has(THROW_ON_FAILURE) {
            throw!(cx, "Filter\\FilterFailedException", "filter validation failed: {}", why());
        }
        Ok(if self.has(NULL_ON_FAILURE) { Value::NULL } else { FALSE })
    }

    fn text(&self, cx: &mut Cx, text: &Str) -> Result<Option<Value>> {
        let if_valid = |is_valid: bool| is_valid.then(|| text.into());
        Ok(match self.filter {
            VALIDATE_INT => numbers::integer(cx, text, self)?.map(Value::from),
            VALIDATE_FLOAT => numbers::float(cx, text, self)?.map(Value::from),
            VALIDATE_BOOL => numbers::boolean(text).map(Value::from),
            VALIDATE_DOMAIN => if_valid(addresses::is_domain(text, self.has(FLAG_HOSTNAME))),
            VALIDATE_URL => if_valid(addresses::is_url(text, self)),
            VALIDATE_EMAIL => if_valid(addresses::is_email(text, self.has(FLAG_EMAIL_UNICODE))),
            VALIDATE_IP => if_valid(addresses::is_ip(text, self)),
            VALIDATE_MAC => match self.text_option(cx, "separator")?.as_deref() {
                Some([] | [_, _, ..]) => throw!(
                    cx,
                    "ValueError",
                    "{}(): \"separator\" option must be one character long",
                    errors::current_function(cx)
                ),
                separator => if_valid(addresses::is_mac(text, separator.map(|it| it[0]))),
            },
            VALIDATE_REGEXP => match self.text_option(cx, "regexp")? {
                Some(pattern) => {
                    if_valid(call_named(cx, "preg_match", &[pattern.into(), text.into()])?.as_int() == Some(1))
                }
                None => throw!(cx, "ValueError", "{}(): \"regexp\" option is missing", errors::current_function(cx)),
            },
            CALLBACK => match callable::resolve(cx, &self.options)? {
                Ok(callback) => Some(callable::call(cx, &callback, &[text.into()])?),
                Err(_) => {
                    throw!(cx, "TypeError", "{}(): Option must be a valid callback", errors::current_function(cx))
                }
            },
            _ => Some(
                sanitizing::apply(cx, text, self).and_then(|result| creole_php_support::within_limit(cx, result))?,
            ),
        })
    }

    fn scalar(&self, cx: &mut Cx, value: &Value) -> Result<Value> {
        let is_opaque = value.as_object().is_some()
            && creole_php_runtime::resource::of(value).is_none()
            && !names::is_instance(value, "Stringable");
        let result = if is_opaque {
            self.failure(cx, || format!("object of type {} has no __toString() method", convert::type_name(value)))?
        } else {
            let (text, name) = (
                convert::to_string(cx, value)?,
                NAMES.iter().find(|it| it.1 == self.filter).map_or("unsafe_raw", |it| it.0),
            );
            self.text(cx, &text)?
                .map_or_else(|| self.failure(cx, || format!("filter {name} not satisfied by '{text}'")), Ok)?
        };
        let has_failed =
            self.filter != CALLBACK && if self.has(NULL_ON_FAILURE) { result.is_null() } else { result.is(&FALSE) };
        Ok(if has_failed { self.option(cx, "default")?.unwrap_or(result) } else { result })
    }

    fn nested(&self, cx: &mut Cx, value: &Value, open: &mut Vec<u64>) -> Result<Value> {
        let Some(mut array) = arrays::as_array(cx, value)? else { return self.scalar(cx, value) };
        cx.check_depth()?;
        if !open.contains(&value.bits()) {
            open.push(value.bits());
            for (key, item) in array.clone().iter() {
                array.insert(key, self.nested(cx, &resolved(cx, item), open)?);
            }
            open.pop();
        }
        Ok(array.into())
    }

    fn apply(&self, cx: &mut Cx, value: &Value) -> Result<Value> {
        match arrays::is_array(value) {
            true if self.has(REQUIRE_SCALAR) => self.failure(cx, || "not a scalar value (got an array)".into()),
            true => self.nested(cx, value, &mut Vec::new()),
            false if self.has(REQUIRE_ARRAY) => {
                self.failure(cx, || format!("not an array (got {})", convert::type_name(value)))
            }
            false if self.has(FORCE_ARRAY) => Ok(creole_php_support::list![self.scalar(cx, value)?].into()),
            false => self.scalar(cx, value),
        }
    }
}

/// A parameter of type `array|int`.
struct Options(Value);

impl FromArg<'_> for Options {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match value {
            _ if arrays::is_array(value) => Ok(Self(value.clone())),
            _ if value.is_null() => creole_php_support::deprecate_null(cx, index, "array|int").map(|()| Self(0.into())),
            _ if value.as_object().is_some() || value.as_str().is_some_and(|it| convert::numeric(it).is_none()) => {
                Err(type_error(cx, index, "array|int", value))
            }
            _ => i64::from_arg(cx, value, index).map(|flags| Self(flags.into())),
        }
    }
}

fn is_known(cx: &mut Cx, filter: i64) -> Result<bool> {
    if NAMES.iter().any(|it| it.1 == filter) {
        Ok(true)
    } else {
        warning(cx, format!("Unknown filter with ID {filter}")).map(|()| false)
    }
}

fn input(cx: &mut Cx, kind: i64) -> Result<Array> {
    let Some(name) = INPUTS.get(kind as usize).filter(|name| !name.is_empty()) else {
        return Err(value_error(cx, 0, "must be an INPUT_* constant"));
    };
    let name = format!("_{name}");
    let received = creole_php_runtime::local::<creole_php_runtime::program::Received>(cx).0.get(&Str::from(&name));
    Ok(received.and_then(Value::as_array).cloned().unwrap_or_default())
}

#[builtins]
impl Functions {
    fn filter_var(
        cx: &mut Cx,
        value: &Value,
        #[default(DEFAULT)] filter: i64,
        #[default(Options(0.into()))] options: Options,
    ) -> Result<Value> {
        if is_known(cx, filter)? {
            Request::new(cx, filter, &options.0, REQUIRE_SCALAR)?.apply(cx, value)
        } else {
            Ok(FALSE)
        }
    }

    fn filter_var_array(
        cx: &mut Cx,
        array: Array,
        #[default(Options(DEFAULT.into()))] options: Options,
        #[default(true)] add_empty: bool,
    ) -> Result<Value> {
        let Some(definitions) = arrays::as_array(cx, &options.0)? else {
            let request =
                Request { filter: options.0.as_int().unwrap_or(DEFAULT), flags: REQUIRE_ARRAY, options: Value::NULL };
            return if is_known(cx, request.filter)? { request.apply(cx, &array.into()) } else { Ok(FALSE) };
        };
        let mut results = Array::new();
        for (key, definition) in definitions.iter() {
            let definition = resolved(cx, definition);
            match (key, array.get(key)) {
                (KeyRef::Int(_), _) => {
                    return Err(errors::argument_error(cx, "TypeError", 1, "must contain only string keys"));
                }
                (KeyRef::Str(name), _) if name.is_empty() => {
                    return Err(value_error(cx, 1, "cannot contain empty keys"));
                }
                (_, Some(value)) => {
                    let request = match arrays::is_array(&definition) {
                        true => Request::new(cx, DEFAULT, &definition, REQUIRE_SCALAR)?,
                        false => Request {
                            filter: convert::to_int(cx, &definition)?,
                            flags: REQUIRE_SCALAR,
                            options: Value::NULL,
                        },
                    };
                    results.insert(key, request.apply(cx, &resolved(cx, value))?);
                }
                (_, None) if add_empty => results.insert(key, Value::NULL),
                (_, None) => {}
            }
        }
        Ok(results.into())
    }

    fn filter_input(
        cx: &mut Cx,
        r#type: i64,
        var_name: Str,
        #[default(DEFAULT)] filter: i64,
        #[default(Options(0.into()))] options: Options,
    ) -> Result<Value> {
        if NAMES.iter().all(|it| it.1 != filter) {
            return fail(cx, format!("Unknown filter with ID {filter}"));
        }
        let request = Request::new(cx, filter, &options.0, REQUIRE_SCALAR)?;
        match (input(cx, r#type)?.get(&var_name), request.option(cx, "default")?) {
            (Some(value), _) => request.apply(cx, &resolved(cx, value)),
            (_, Some(default)) => Ok(default),
            _ if request.has(THROW_ON_FAILURE) => {
                throw!(cx, "Filter\\FilterFailedException", "input value '{var_name}' not found")
            }
            _ => Ok(if request.has(NULL_ON_FAILURE) { FALSE } else { Value::NULL }),
        }
    }

    fn filter_input_array(
        cx: &mut Cx,
        r#type: i64,
        #[default(Options(DEFAULT.into()))] options: Options,
        #[default(true)] add_empty: bool,
    ) -> Result<Value> {
        match input(cx, r#type)? {
            _ if !options.0.as_int().map_or(Ok(true), |filter| is_known(cx, filter))? => Ok(FALSE),
            nothing if nothing.is_empty() => Ok(Value::NULL),
            variables => Self::filter_var_array(cx, variables, options, add_empty),
        }
    }

    fn filter_has_var(cx: &mut Cx, input_type: i64, var_name: Str) -> Result<bool> {
        Ok(input(cx, input_type)?.get(&var_name).is_some())
    }

    fn filter_list() -> Array {
        NAMES.iter().map(|it| it.0).collect()
    }

    fn filter_id(name: Str) -> Value {
        NAMES.iter().find(|it| name == it.0).map(|it| it.1).or_false()
    }
}
