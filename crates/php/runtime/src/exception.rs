//! `Exception` and `Error`, and what becomes of one that nothing catches.

use crate::errors::{FATAL_STATUS, Level, Place, fatal_at, location};
use crate::state::session;
use crate::trace::{self, Detail};
use crate::{NativeClass, PHP, callable, class, convert, names, settings};
use creole_heap::{Array, HashSet, Native, Object, PayloadKind, Str, Value};
use creole_vm::{Code, Cx, Raised, Result, Thrown, TraceEntry, Type, builtins};
use std::io::Write;

/// The slots that `Exception` and `Error` declare.
const MESSAGE: usize = 0;
const TEXT: usize = 1;
const FILE: usize = 3;
const LINE: usize = 4;
const TRACE: usize = 5;
const PREVIOUS: usize = 6;

/// Records where an exception is made.
pub(crate) fn prepare(cx: &mut Cx, exception: &Object) {
    let detail = Detail { arguments: !settings::of(cx).traces_ignore_arguments, instances: false };
    let origin = trace::record(cx, cx.frames(), detail);
    exception.payload::<Thrown>().inspect(|thrown| thrown.origin.set(cx, origin));
    place(cx, exception, Some(location(cx)).filter(|(_, line)| *line != 0).unwrap_or(("[no active file]", 0)));
}

pub(crate) fn place(cx: &mut Cx, exception: &Object, (file, line): Place<'_>) {
    exception.assign(cx, FILE, file.into());
    exception.assign(cx, LINE, line.into());
}

/// Makes an exception come from a function whose frame was never pushed.
pub(crate) fn place_in(cx: &mut Cx, exception: &Object, code: &'static Code, arguments: &[Value]) {
    let instance = Some(true).filter(|_| trace::has_receiver(code) && !code.proto.declaration.is_shared);
    let shown = arguments.iter().skip(trace::has_receiver(code).into()).map(|it| it.resolve(cx).clone());
    let frame = (TraceEntry { code, pc: 0 }, std::iter::once(instance.into()).chain(shown).collect());
    exception.payload::<Thrown>().inspect(|thrown| thrown.origin.get_mut(cx).insert(0, frame));
    code.path().filter(|_| !code.proto.flags.internal).inspect(|path| place(cx, exception, (path, code.proto.line)));
}

pub fn new_exception(cx: &mut Cx, class: &str, message: impl Into<Str>) -> Object {
    let class = names::builtin_class(cx, class);
    let exception = class::blank_instance(cx, class).expect("the library's exceptions have constant defaults");
    let message = crate::errors::with_source_bytes(cx, message.into());
    exception.assign(cx, MESSAGE, message.into());
    exception
}

#[cold]
pub fn throw_error(cx: &mut Cx, class: &str, message: impl Into<Str>) -> Raised {
    let exception = new_exception(cx, class, message);
    cx.raise(exception.into())
}

fn is_own(exception: &Object) -> bool {
    class::derives_from(Type::of_object(exception), "Throwable")
}

/// Puts an earlier exception at the end of another's chain, unless that would make a cycle.
pub(crate) fn chain(cx: &mut Cx, later: &Value, earlier: &Value) {
    let chain_of = |first: &Value| {
        let (own, mut seen) = (|value: &Value| value.as_object().filter(|it| is_own(it)).cloned(), HashSet::default());
        let links = std::iter::successors(own(first), |it| own(it.slots(cx)[PREVIOUS].resolve(cx)));
        links.take_while(|it| seen.insert(it.address())).collect::<Vec<_>>()
    };
    let (links, others) = (chain_of(later), chain_of(earlier));
    if let Some(last) = links.last().filter(|last| !others.is_empty() && others.last() != Some(last)) {
        last.assign(cx, PREVIOUS, earlier.clone());
    }
}

/// Stores an exception's trace in its property, where it is kept only once something lists the properties.
pub fn settle_trace(cx: &mut Cx, exception: &Object) {
    if let Some(thrown) = exception.native::<Thrown>().filter(|it| is_own(exception) && !it.origin.get(cx).is_empty()) {
        let calls = Methods::getTrace(cx, thrown);
        exception.assign(cx, TRACE, calls.into());
    }
}

pub struct Details {
    pub message: Str,
    file: Str,
    line: i64,
    pub previous: Value,
}

/// What PHP asks of an exception of any language.
pub fn details(cx: &mut Cx, exception: &Native<Thrown>) -> Result<Details> {
    let object = exception.object();
    if is_own(object) {
        let [message, file, line, previous] =
            [MESSAGE, FILE, LINE, PREVIOUS].map(|slot| object.slots(cx)[slot].resolve(cx).clone());
        let (message, file) = (convert::to_string(cx, &message)?, convert::to_string(cx, &file)?);
        return Ok(Details { message, file, line: line.as_int().unwrap_or(0), previous });
    }
    let first = crate::trace::shown_unwound(cx, exception).next();
    let (file, line) = first.map_or(("", 0), |entry| (entry.code.path().unwrap_or_default(), entry.position().line));
    let (message, previous) = (convert::to_string(cx, &exception.into())?, exception.cause.get(cx).if_set().into());
    Ok(Details { message, file: file.into(), line: line.into(), previous })
}

/// PHP's own message has no column, so that goes to the standard error.
pub(crate) fn show_column(cx: &mut Cx, message: &str, (file, line): Place<'_>, column: usize) {
    if !crate::built::is_composing(cx) {
        drop(cx.output.flush().and_then(|()| writeln!(std::io::stderr(), "{file}:{line}:{column}: {message}")));
    }
}

fn report(cx: &mut Cx, exception: &Native<Thrown>) -> Result<Raised> {
    let (value, class) = (Value::from(exception), &Type::of_object(exception.object()).name);
    let Details { message, file, line, .. } = details(cx, exception)?;
    let place = (&*if file.is_empty() { "Unknown".into() } else { file.lossy() }, line as u32);
    if *class == "ParseError" || *class == "CompileError" {
        let exit = fatal_at(
            cx,
            if *class == "ParseError" { Level::Parse } else { Level::CompileError },
            &message.lossy(),
            place,
        );
        exception
            .arguments
            .get(cx)
            .as_int()
            .inspect(|&column| show_column(cx, &message.lossy(), place, column as usize));
        return Ok(exit);
    }
    let text = match convert::foreign(&value) {
        Some(_) => Methods::__toString(cx, exception.clone())?,
        None => convert::to_string(cx, &value)?.to_string(),
    };
    Ok(crate::errors::fatal_exception(cx, &format!("Uncaught {text}\n  thrown"), place))
}

/// Reports an exception that nothing caught, unless a handler takes it.
pub fn uncaught(cx: &mut Cx, exception: &Value) -> Raised {
    let mut exception = exception.clone();
    // Reporting may throw as well, but not for ever.
    for _ in 0..1000 {
        let outcome = match (session(cx).exception_handler.take(), exception.as_object().and_then(Object::native)) {
            (Some(handler), _) => {
                session(cx).earlier_exception_handlers.push(Some(handler.clone()));
                callable::call(cx, &handler.callee, &[exception]).map(|_| {
                    // The handler comes back, unless it has changed the handlers itself.
                    let session = session(cx);
                    if session.exception_handler.is_none() {
                        session.exception_handler = session.earlier_exception_handlers.pop().flatten();
                    }
                    cx.exit(FATAL_STATUS)
                })
            }
            (None, Some(thrown)) => report(cx, &thrown),
            (None, None) => break,
        };
        match outcome.map_err(|raised| cx.catch(raised)) {
            Ok(exit) | Err(Err(exit)) => return exit,
            Err(Ok(next)) => exception = next,
        }
    }
    cx.abort(FATAL_STATUS)
}

const fn throwable(name: &'static str) -> NativeClass {
    NativeClass { name, payload: PayloadKind::defaulted::<Thrown>(), methods: Methods::BUILTINS, static_methods: &[] }
}

pub(crate) const EXCEPTION: NativeClass = throwable("Exception");
pub(crate) const ERROR: NativeClass = throwable("Error");

#[builtins]
impl Methods {
    fn getTrace(cx: &mut Cx, this: Native<Thrown>) -> Array {
        let stored = is_own(this.object()).then(|| this.object().slots(cx)[TRACE].resolve(cx).as_array().cloned());
        stored.flatten().filter(|stored| !stored.is_empty()).unwrap_or_else(|| {
            let (frames, with_arguments) = (trace::of_exception(cx, &this), !settings::of(cx).traces_ignore_arguments);
            trace::calls(cx, &frames, with_arguments)
        })
    }

    fn getTraceAsString(cx: &mut Cx, this: Native<Thrown>) -> String {
        let calls = Self::getTrace(cx, this);
        trace::text(cx, &calls)
    }

    fn __toString(cx: &mut Cx, this: Native<Thrown>) -> Result<String> {
        let first = this.object().clone();
        let (mut parts, mut seen, mut link) = (Vec::new(), HashSet::default(), Some(this));
        while let Some(exception) = link.filter(|exception| seen.insert(exception.object().address())) {
            let (Details { message, file, line, previous }, name) =
                (details(cx, &exception)?, convert::type_name(&(&exception).into()));
            let colon = if message.is_empty() { "" } else { ": " };
            let defined =
                if name == "TypeError" && message.lossy().contains(", called in ") { " and defined" } else { "" };
            let trace = Self::getTraceAsString(cx, exception);
            parts.push(format!("{name}{colon}{message}{defined} in {file}:{line}\nStack trace:\n{trace}"));
            link = previous.as_object().and_then(Object::native);
        }
        parts.reverse();
        let text = parts.join("\n\nNext ");
        is_own(&first).then(|| first.assign(cx, TEXT, (&*text).into()));
        Ok(text)
    }
}

#[builtins]
impl ForeignMethods {
    fn getMessage(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        Ok(details(cx, &this)?.message)
    }

    fn getCode(_this: &Value) -> i64 {
        0
    }

    fn getFile(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        Ok(details(cx, &this)?.file)
    }

    fn getLine(cx: &mut Cx, this: Native<Thrown>) -> Result<i64> {
        Ok(details(cx, &this)?.line)
    }

    fn getPrevious(cx: &mut Cx, this: Native<Thrown>) -> Result<Value> {
        Ok(details(cx, &this)?.previous)
    }
}

/// A method of `Throwable`, for an exception of another language.
pub fn foreign_method(cx: &mut Cx, exception: &Value, name: &Str) -> Option<Value> {
    exception.payload::<Thrown>().and(convert::foreign(exception))?;
    let mut methods = ForeignMethods::BUILTINS.iter().chain(Methods::BUILTINS);
    let method = cx.builtin(&PHP, methods.find(|it| name.eq_ignore_ascii_case(it.name.as_bytes()))?, "Exception::");
    Some(callable::bind(cx, method, exception.clone()))
}
