//! The exceptions that have fields besides `args`. The fields are not in the instance's dict.

use super::exception::{Methods, arguments};
use super::text::{Strand, escape};
use crate::{bail, errors, iteration, protocol, unbox};
use creole_heap::{Dict, Native, Str, Tuple, Value};
use creole_vm::{Cx, Keywords, Result, Thrown, Type, builtins};

type Exception = Native<Thrown>;

pub fn field(cx: &Cx, thrown: &Thrown, name: &str) -> Option<Value> {
    thrown.details.get(cx).as_ref()?.find(cx, name).cloned()
}

pub fn set_field(cx: &mut Cx, thrown: &Thrown, name: &str, value: impl Into<Value>) {
    thrown.details.get_mut(cx).get_or_insert_default().clone().set(cx, name, value);
}

fn set_fields(cx: &mut Cx, thrown: &Thrown, names: &[&str], values: &[Value]) {
    names.iter().zip(values).for_each(|(name, value)| set_field(cx, thrown, name, value));
}

/// What a field is until it is set: nothing, the first argument, the only argument, or all of them.
fn nothing(_: &Tuple) -> Value {
    Value::NULL
}

fn first(given: &Tuple) -> Value {
    given.first().into()
}

fn only(given: &Tuple) -> Value {
    given.first().filter(|_| given.len() == 1).into()
}

fn all(given: &Tuple) -> Value {
    if given.len() > 1 { given.into() } else { first(given) }
}

macro_rules! fields {
    ($($getters:ident $setters:ident: $($name:ident $default:ident),*;)*) => {$(
        #[builtins]
        impl $getters {$(
            fn $name(cx: &mut Cx, this: Exception) -> Value {
                field(cx, &this, stringify!($name).trim_end_matches('_')).unwrap_or_else(|| $default(&arguments(cx, &this)))
            }
        )*}

        #[builtins]
        impl $setters {$(
            fn $name(cx: &mut Cx, this: Exception, value: Option<Value>) {
                set_field(cx, &this, stringify!($name).trim_end_matches('_'), value);
            }
        )*}
    )*};
}

fields! {
    StopGetters StopSetters: value first;
    ExitGetters ExitSetters: code all;
    NameGetters NameSetters: name nothing;
    AttributeGetters AttributeSetters: name nothing, obj nothing;
    ImportGetters ImportSetters: msg only, name nothing, path nothing, name_from nothing;
    OsGetters OsSetters: errno nothing, strerror nothing, filename nothing, filename2 nothing;
    UnicodeGetters UnicodeSetters: encoding nothing, object nothing, start nothing, end nothing, reason nothing;
    SyntaxGetters SyntaxSetters: msg first, filename nothing, lineno nothing, offset nothing, text nothing,
        end_lineno nothing, end_offset nothing, print_file_and_line nothing, _metadata_ nothing;
}

/// `__init__` for an exception whose keywords are fields.
fn initialise(cx: &mut Cx, this: Exception, names: &[&str], keywords: &Keywords, given: &[Value]) -> Result<()> {
    names.iter().for_each(|name| set_field(cx, &this, name, ()));
    for (name, value) in keywords.pairs(cx) {
        let Some(name) = names.iter().find(|known| name == **known) else {
            bail!(
                cx,
                TYPE_ERROR,
                "{}() got an unexpected keyword argument '{name}'",
                Type::of_object(this.object()).name
            )
        };
        set_field(cx, &this, name, value);
    }
    Methods::__init__(cx, this, Keywords::default(), given)
}

fn reduce_with(cx: &mut Cx, this: Exception, names: &[&str]) -> Tuple {
    let state: Dict = this.object().spill(cx).copy(cx);
    for name in names {
        field(cx, &this, name)
            .filter(|value| !value.is_null())
            .into_iter()
            .for_each(|value| state.set(cx, *name, value));
    }
    let plain = Methods::__reduce__(cx, this);
    plain[..2].iter().cloned().chain((state.len(cx) > 0).then(|| state.into())).collect()
}

#[builtins]
impl KeyErrorMethods {
    fn __str__(cx: &mut Cx, this: Exception) -> Result<Str> {
        match &arguments(cx, &this)[..] {
            [key] => protocol::repr(cx, key),
            _ => Methods::__str__(cx, this),
        }
    }
}

#[builtins]
impl NameMethods {
    fn __init__(cx: &mut Cx, this: Exception, keywords: Keywords, given: &[Value]) -> Result<()> {
        initialise(cx, this, &["name"], &keywords, given)
    }
}

#[builtins]
impl AttributeMethods {
    fn __init__(cx: &mut Cx, this: Exception, keywords: Keywords, given: &[Value]) -> Result<()> {
        initialise(cx, this, &["name", "obj"], &keywords, given)
    }

    fn __reduce__(cx: &mut Cx, this: Exception) -> Tuple {
        reduce_with(cx, this, &["name"])
    }
}

#[builtins]
impl ImportMethods {
    fn __init__(cx: &mut Cx, this: Exception, keywords: Keywords, given: &[Value]) -> Result<()> {
        initialise(cx, this, &["name", "path", "name_from"], &keywords, given)
    }

    fn __str__(cx: &mut Cx, this: Exception) -> Result<Str> {
        field(cx, &this, "msg")
            .and_then(|message| message.as_str().cloned())
            .map_or_else(|| Methods::__str__(cx, this), Ok)
    }

    fn __reduce__(cx: &mut Cx, this: Exception) -> Tuple {
        reduce_with(cx, this, &["name", "path", "name_from"])
    }
}

#[builtins]
impl SyntaxMethods {
    fn __init__(cx: &mut Cx, this: Exception, given: &[Value]) -> Result<()> {
        if let [_, place] = given {
            let place = iteration::collect(cx, place)?;
            match place.len() {
                5 => bail!(cx, TYPE_ERROR, "end_offset must be provided when end_lineno is provided"),
                4..=7 => set_fields(
                    cx,
                    &this,
                    &["filename", "lineno", "offset", "text", "end_lineno", "end_offset", "_metadata"],
                    &[&place[..], &[Value::NULL; 3]].concat(),
                ),
                count => bail!(cx, TYPE_ERROR, "function takes from 4 to 7 arguments ({count} given)"),
            }
        }
        Methods::__init__(cx, this, Keywords::default(), given)
    }

    fn __str__(cx: &mut Cx, this: Exception) -> Result<String> {
        let message = SyntaxGetters::msg(cx, this.clone());
        let file =
            field(cx, &this, "filename").and_then(|path| Some(path.as_str()?.lossy().rsplit('/').next()?.to_string()));
        let line = field(cx, &this, "lineno").and_then(|line| line.as_int()).map(|line| format!("line {line}"));
        let (message, place): (_, Vec<_>) = (protocol::text(cx, &message)?, file.into_iter().chain(line).collect());
        Ok(if place.is_empty() { message.to_string() } else { format!("{message} ({})", place.join(", ")) })
    }
}

#[builtins]
impl UnicodeMethods {
    fn __init__(cx: &mut Cx, this: Exception, given: &[Value]) -> Result<()> {
        let [translates, decodes] = [&errors::UNICODE_TRANSLATE_ERROR, &errors::UNICODE_DECODE_ERROR]
            .map(|class| class.is_instance(cx, &(&this).into()));
        let names = &["encoding", "object", "start", "end", "reason"][usize::from(translates)..];
        if given.len() != names.len() {
            bail!(cx, TYPE_ERROR, "function takes exactly {} arguments ({} given)", names.len(), given.len());
        }
        for (index, (&name, value)) in names.iter().zip(given).enumerate() {
            let value = match name {
                "start" | "end" => protocol::index(cx, value)?.into(),
                "object" if decodes => Value::bytes(crate::buffer::read(cx, value)?.to_str()),
                _ if unbox(value).as_str().is_some() => value.clone(),
                _ => {
                    bail!(cx, TYPE_ERROR, "argument {} must be str, not {}", index + 1, crate::type_of(cx, value).name)
                }
            };
            set_field(cx, &this, name, value);
        }
        Methods::__init__(cx, this, Keywords::default(), given)
    }

    fn __str__(cx: &mut Cx, this: Exception) -> Result<String> {
        let [encoding, object, start, end, reason] =
            ["encoding", "object", "start", "end", "reason"].map(|name| Value::from(field(cx, &this, name)));
        let (Some(object), Some(start), Some(end)) = (Strand::of(cx, &object), start.as_int(), end.as_int()) else {
            return Ok(String::new());
        };
        let action = match (errors::UNICODE_TRANSLATE_ERROR.is_instance(cx, &this.into()), object.is_text()) {
            (true, _) => "can't translate character".into(),
            (_, is_text) => format!(
                "'{}' codec can't {}",
                protocol::text(cx, &encoding)?,
                if is_text { "encode character" } else { "decode byte" }
            ),
        };
        let (reason, is_one) = (protocol::text(cx, &reason)?, start >= 0 && start.checked_add(1) == Some(end));
        Ok(match is_one.then(|| object.unit_at(object.offset(start as usize))).flatten() {
            Some((unit, _)) if object.is_text() => format!("{action} '{}' in position {start}: {reason}", escape(unit)),
            Some((unit, _)) => format!("{action} {unit:#04x} in position {start}: {reason}"),
            None => format!("{action}s in position {start}-{}: {reason}", end.saturating_sub(1)),
        })
    }
}
