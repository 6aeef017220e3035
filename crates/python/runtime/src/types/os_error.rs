//! `OSError`, which picks its subclass by the error's number.

use super::exception;
use crate::{TypeDef, errors, protocol};
use creole_heap::{Native, Str, Tuple, Value};
use creole_vm::{Cx, Keywords, Raised, Result, Thrown, builtins};
use std::io::{Error, ErrorKind};

use super::exception_fields::{field, set_field};

const FIELDS: [&str; 5] = ["errno", "strerror", "filename", "winerror", "filename2"];
const WRITTEN: &str = "characters_written";

fn class_for(number: i32) -> &'static TypeDef {
    match Error::from_raw_os_error(number).kind() {
        _ if number == libc::ECHILD => &errors::CHILD_PROCESS_ERROR,
        _ if number == libc::ESRCH => &errors::PROCESS_LOOKUP_ERROR,
        _ if number == libc::ESHUTDOWN => &errors::BROKEN_PIPE_ERROR,
        _ if number == libc::EINPROGRESS || number == libc::EALREADY => &errors::BLOCKING_IO_ERROR,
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

pub fn words_for(number: i32) -> String {
    Error::from_raw_os_error(number).to_string().trim_end_matches(&format!(" (os error {number})")).into()
}

/// Raises what the system reported, about a path if there is one.
pub fn raise(cx: &mut Cx, error: &Error, path: Option<&Value>) -> Raised {
    raise_about(cx, error, [path, None])
}

pub fn serve_signals(cx: &mut Cx) -> Result<()> {
    let state = cx.state::<crate::State>();
    [&state.on_wake, &state.serve_signals].into_iter().filter_map(std::cell::Cell::get).try_for_each(|serve| serve(cx))
}

/// Calls the system until no signal interrupts it.
pub fn uninterrupted<T>(cx: &mut Cx, mut call: impl FnMut() -> std::io::Result<T>) -> Result<std::io::Result<T>> {
    loop {
        match call() {
            Err(error) if error.kind() == ErrorKind::Interrupted => serve_signals(cx)?,
            outcome => return Ok(outcome),
        }
    }
}

/// As [`uninterrupted`], raising any error.
pub fn attempt<T>(cx: &mut Cx, path: Option<&Value>, call: impl FnMut() -> std::io::Result<T>) -> Result<T> {
    uninterrupted(cx, call)?.map_err(|error| raise(cx, &error, path))
}

/// Writes to the output that the languages share.
pub fn print(cx: &mut Cx, bytes: &[u8]) -> Result<()> {
    cx.print_or(bytes, |cx, error| raise(cx, &error, None))
}

pub fn raise_about(cx: &mut Cx, error: &Error, [first, second]: [Option<&Value>; 2]) -> Raised {
    let Some(number) = error.raw_os_error() else { return crate::raise(cx, &errors::VALUE_ERROR, error.to_string()) };
    let arguments = [number.into(), words_for(number).into(), first.into(), Value::NULL, second.into()];
    errors::raise_made(cx, &errors::OS_ERROR, &arguments[..if first.is_some() { 5 } else { 2 }])
}

#[builtins]
impl Getters {
    fn characters_written(cx: &mut Cx, this: Native<Thrown>) -> Result<Value> {
        field(cx, &this, WRITTEN)
            .filter(|count| !count.is_null())
            .ok_or_else(|| crate::raise(cx, &errors::ATTRIBUTE_ERROR, WRITTEN))
    }
}

#[builtins]
impl Setters {
    fn characters_written(cx: &mut Cx, this: Native<Thrown>, count: Option<i64>) {
        set_field(cx, &this, WRITTEN, count);
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Native<Thrown>> {
        let number =
            arguments.first().and_then(|it| crate::unbox(it).as_int()).and_then(|number| i32::try_from(number).ok());
        let class = match number.filter(|_| arguments.len() > 1 && class.is(&errors::OS_ERROR.value(cx))) {
            Some(number) => class_for(number).value(cx),
            None => class.clone(),
        };
        exception::Methods::__new__(cx, &class, keywords, arguments)
    }

    fn __init__(cx: &mut Cx, this: Native<Thrown>, arguments: &[Value]) {
        let (mut kept, mut names) = (arguments, FIELDS);
        if (2..=5).contains(&arguments.len()) {
            match arguments.get(2).filter(|third| !third.is_null()) {
                Some(third)
                    if third.as_int().is_some() && errors::BLOCKING_IO_ERROR.is_instance(cx, &(&this).into()) =>
                {
                    names[2] = WRITTEN
                }
                Some(_) => kept = &arguments[..2],
                None => {}
            }
            names.into_iter().zip(arguments).for_each(|(name, value)| set_field(cx, &this, name, value));
        }
        this.arguments.set(cx, Tuple::new(kept).into());
    }

    fn __str__(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        let [number, words, first, _, second] = FIELDS.map(|name| field(cx, &this, name).filter(|it| !it.is_null()));
        if first.is_none() && (number.is_none() || words.is_none()) {
            return exception::Methods::__str__(cx, this);
        }
        let mut text =
            format!("[Errno {}] {}", protocol::text(cx, &number.into())?, protocol::text(cx, &words.into())?);
        for (separator, path) in [": ", " -> "].into_iter().zip([first, second].into_iter().map_while(|path| path)) {
            text += &format!("{separator}{}", protocol::repr(cx, &path)?);
        }
        Ok(text.into())
    }

    fn __reduce__(cx: &mut Cx, this: Native<Thrown>) -> Tuple {
        let (mut parts, mut given) =
            (exception::Methods::__reduce__(cx, this.clone()).to_vec(), exception::arguments(cx, &this).to_vec());
        if given.len() == 2 && field(cx, &this, "filename").is_some_and(|path| !path.is_null()) {
            given.extend(FIELDS[2..].iter().map(|name| field(cx, &this, name).into()));
            parts[1] = Tuple::new(given).into();
        }
        Tuple::new(parts)
    }
}
