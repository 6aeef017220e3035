//! `OSError`, which picks its subclass by the error's number.

use super::exception;
use crate::{TypeDef, errors, protocol};
use creole_heap::{Native, Str, Tuple, Value};
use creole_vm::{Cx, Keywords, Raised, Result, Thrown, builtins};
use std::io::{Error, ErrorKind};

const FIELDS: [&str; 3] = ["errno", "strerror", "filename"];

fn class_for(kind: ErrorKind) -> &'static TypeDef {
    match kind {
        ErrorKind::AlreadyExists => &errors::FILE_EXISTS_ERROR,
        ErrorKind::BrokenPipe => &errors::BROKEN_PIPE_ERROR,
        ErrorKind::ConnectionAborted => &errors::CONNECTION_ABORTED_ERROR,
        ErrorKind::ConnectionRefused => &errors::CONNECTION_REFUSED_ERROR,
        ErrorKind::ConnectionReset => &errors::CONNECTION_RESET_ERROR,
        ErrorKind::Interrupted => &errors::INTERRUPTED_ERROR,
        ErrorKind::IsADirectory => &errors::IS_A_DIRECTORY_ERROR,
        ErrorKind::NotADirectory => &errors::NOT_A_DIRECTORY_ERROR,
        ErrorKind::NotFound => &errors::FILE_NOT_FOUND_ERROR,
        ErrorKind::PermissionDenied => &errors::PERMISSION_ERROR,
        ErrorKind::TimedOut => &errors::TIMEOUT_ERROR,
        ErrorKind::WouldBlock => &errors::BLOCKING_IO_ERROR,
        _ => &errors::OS_ERROR,
    }
}

/// Raises what the system reported, about a path if there is one.
pub fn raise(cx: &mut Cx, error: &Error, path: Option<&Value>) -> Raised {
    let Some(number) = error.raw_os_error() else { return crate::raise(cx, &errors::VALUE_ERROR, error.to_string()) };
    let text = error.to_string();
    let words = text.strip_suffix(&format!(" (os error {number})")).unwrap_or(&text);
    let (class, arguments) = (errors::OS_ERROR.value(cx), [number.into(), words.into(), path.into()]);
    protocol::call(cx, &class, &arguments).map_or_else(|raised| raised, |exception| errors::raise_value(cx, exception))
}

pub(crate) fn add_defaults(cx: &mut Cx, class: &'static creole_vm::Type) {
    FIELDS.into_iter().for_each(|field| class.members.set(cx, field, Value::NULL));
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Native<Thrown>> {
        let number = arguments.first().and_then(Value::as_int).and_then(|number| i32::try_from(number).ok());
        let class = match number.filter(|_| arguments.len() > 1 && class.is(&errors::OS_ERROR.value(cx))) {
            Some(number) => class_for(Error::from_raw_os_error(number).kind()).value(cx),
            None => class.clone(),
        };
        exception::Methods::__new__(cx, &class, keywords, arguments)
    }

    fn __init__(cx: &mut Cx, this: Native<Thrown>, arguments: &[Value]) {
        let has_fields = (2..=5).contains(&arguments.len());
        for (field, value) in FIELDS.into_iter().zip(arguments).filter(|_| has_fields) {
            this.object().set_attribute(cx, &field.into(), value.clone());
        }
        this.arguments.set(cx, Tuple::new(if has_fields { &arguments[..2] } else { arguments }).into());
    }

    fn __str__(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        let fields = FIELDS.map(|field| this.object().attribute(cx, &field.into()).filter(|it| !it.is_null()).cloned());
        let [Some(number), Some(words), path] = fields else { return exception::Methods::__str__(cx, this) };
        let (number, words) = (protocol::text(cx, &number)?, protocol::text(cx, &words)?);
        let path = path.map(|path| protocol::repr(cx, &path)).transpose()?.map(|path| format!(": {path}"));
        Ok(format!("[Errno {number}] {words}{}", path.unwrap_or_default()).into())
    }
}
