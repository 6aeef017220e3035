//! Warnings, fatal errors and exceptions.

use crate::state::session;
use crate::{NativeClass, PHP, callable, class, convert, names};
use creole_heap::{Array, Kind, Native, Object, PayloadKind, Str, Value};
use creole_vm::{Cx, FrameRef, Raised, Result, Thrown, TraceEntry, Type, builtins};

/// Returns a thrown exception of a library class: `throw!(cx, "TypeError", "format {string}", …)`.
#[macro_export]
macro_rules! throw {
    ($cx:expr, $class:literal, $($message:tt)+) => {{
        let message = format!($($message)+);
        return Err($crate::throw_error($cx, $class, message));
    }};
}

pub const FATAL_STATUS: i32 = 255;
/// The slots that `Exception` and `Error` declare.
const MESSAGE: usize = 0;
const FILE: usize = 2;
const LINE: usize = 3;
const PREVIOUS: usize = 4;
/// A trace shows this many bytes of a string argument.
const SHOWN_BYTES: usize = 15;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Warning = 2,
    Notice = 8,
    UserWarning = 512,
    UserNotice = 1024,
    Deprecated = 8192,
    UserDeprecated = 16384,
}

fn is_visible(frame: &FrameRef) -> bool {
    !frame.code().proto.flags.internal
}

/// The file and the line that the program has reached.
pub fn location(cx: &Cx) -> (&'static str, u32) {
    cx.frames().find(is_visible).map_or(("Unknown", 0), |frame| (frame.code().path().unwrap_or_default(), frame.line()))
}

/// The name of the running builtin, for the start of its messages.
pub fn current_function(cx: &Cx) -> &'static str {
    cx.frames().next().map_or("", |frame| &frame.code().proto.qualified_name)
}

pub fn warn(cx: &mut Cx, level: Level, message: impl Into<Str>) -> Result<()> {
    let (message, (file, line)) = (message.into(), location(cx));
    if let Some((handler, _)) = session(cx)
        .error_handlers
        .last()
        .filter(|(handler, levels)| !handler.is_null() && levels & level as i64 != 0)
        .cloned()
    {
        session(cx).error_handlers.push((Value::NULL, 0));
        let outcome =
            callable::call(cx, &handler, &[(level as i64).into(), (&message).into(), file.into(), line.into()]);
        session(cx).error_handlers.pop_if(|(handler, _)| handler.is_null());
        if outcome?.as_bool() != Some(false) {
            return Ok(());
        }
    }
    let label = match level {
        _ if session(cx).unreported & level as i64 != 0 => return Ok(()),
        Level::Warning | Level::UserWarning => "Warning",
        Level::Notice | Level::UserNotice => "Notice",
        Level::Deprecated | Level::UserDeprecated => "Deprecated",
    };
    cx.print([format!("\n{label}: ").as_bytes(), &message, format!(" in {file} on line {line}\n").as_bytes()].concat())
}

/// Reports an error that ends the program.
pub fn fatal_at(cx: &mut Cx, label: &str, message: &str, place: impl std::fmt::Display) -> Raised {
    cx.set_limit(None);
    cx.print(format!("\n{label}: {message} in {place}\n")).err().unwrap_or_else(|| cx.abort(FATAL_STATUS))
}

pub fn fatal(cx: &mut Cx, message: impl AsRef<str>) -> Raised {
    let (file, line) = location(cx);
    fatal_at(cx, "Fatal error", message.as_ref(), format!("{file} on line {line}"))
}

/// Records where an exception is made.
pub(crate) fn prepare(cx: &mut Cx, exception: &Object) {
    let describe = |frame: FrameRef| {
        let passed =
            frame.registers(cx).iter().take(frame.argument_count().min(frame.code().proto.signature.positional()));
        (TraceEntry { code: frame.code(), pc: frame.pc() }, passed.map(|value| value.resolve(cx).clone()).collect())
    };
    let (origin, (file, line)) = (cx.frames().map(describe).collect(), location(cx));
    exception.payload::<Thrown>().inspect(|thrown| thrown.origin.set(cx, origin));
    exception.assign(cx, FILE, file.into());
    exception.assign(cx, LINE, line.into());
}

pub fn new_exception(cx: &mut Cx, class: &str, message: impl Into<Str>) -> Object {
    let class = names::builtin_class(cx, class);
    let exception = class::blank_instance(cx, class).expect("the library's exceptions have constant defaults");
    exception.assign(cx, MESSAGE, message.into().into());
    exception
}

#[cold]
pub fn throw_error(cx: &mut Cx, class: &str, message: impl Into<Str>) -> Raised {
    let exception = new_exception(cx, class, message);
    cx.raise(exception.into())
}

pub(crate) fn place_exception(cx: &mut Cx, exception: &Object, file: &str, line: u32) {
    exception.assign(cx, FILE, file.into());
    exception.assign(cx, LINE, line.into());
}

/// Throws about an argument of the running builtin: `f(): Argument #1 ($name) must …`.
pub fn argument_error(cx: &mut Cx, class: &str, index: usize, complaint: &str) -> Raised {
    let code = cx.frames().next().expect("a builtin is running").code();
    let number = index + usize::from(!code.proto.qualified_name.contains("::"));
    let name = code
        .proto
        .signature
        .parameters
        .get(index)
        .map(|parameter| format!(" (${})", parameter.name))
        .unwrap_or_default();
    throw_error(cx, class, format!("{}(): Argument #{number}{name} {complaint}", code.proto.qualified_name))
}

/// One call in a trace.
struct Call<'a> {
    from: Option<(&'static str, u32)>,
    class: Option<(&'static str, &'static str)>,
    function: &'static str,
    arguments: &'a [Value],
}

fn calls(origin: &[(TraceEntry, Vec<Value>)]) -> impl Iterator<Item = Call<'_>> {
    let shown = origin
        .iter()
        .enumerate()
        .filter(|(_, (entry, _))| !entry.code.proto.flags.inline && !entry.code.proto.flags.top_level);
    shown.map(|(index, (entry, arguments))| {
        let (proto, caller) = (
            entry.code.proto,
            origin.get(index + 1).map(|(caller, _)| caller).filter(|caller| !caller.code.proto.flags.internal),
        );
        let arrow = if proto.locals.first().is_some_and(|first| first == ".class") { "::" } else { "->" };
        let class = proto
            .qualified_name
            .split_once("::")
            .filter(|_| !proto.name.starts_with('{'))
            .map(|(class, _)| (class, arrow));
        let from = caller.map(|caller| (caller.code.path().unwrap_or_default(), caller.position().line));
        Call {
            from,
            class,
            function: &proto.name,
            arguments: arguments.get(usize::from(class.is_some())..).unwrap_or_default(),
        }
    })
}

fn shown_argument(value: &Value) -> String {
    match value.kind() {
        Kind::Str(text) | Kind::Bytes(text) => {
            format!(
                "'{}{}'",
                String::from_utf8_lossy(&text[..text.len().min(SHOWN_BYTES)]),
                if text.len() > SHOWN_BYTES { "..." } else { "" }
            )
        }
        Kind::Unset | Kind::Null => "NULL".into(),
        Kind::Bool(_) | Kind::Int(_) | Kind::Float(_) => format!("{value:?}"),
        Kind::Object(_) => format!("Object({})", convert::type_name(value)),
        _ => "Array".into(),
    }
}

fn trace_text(origin: &[(TraceEntry, Vec<Value>)]) -> String {
    let lines = calls(origin).map(|call| {
        let from = call.from.map_or("[internal function]".into(), |(file, line)| format!("{file}({line})"));
        let (class, arguments) =
            (call.class.map(|(class, arrow)| [class, arrow].concat()), call.arguments.iter().map(shown_argument));
        format!("{from}: {}{}({})", class.unwrap_or_default(), call.function, arguments.collect::<Vec<_>>().join(", "))
    });
    lines
        .chain(["{main}".into()])
        .enumerate()
        .map(|(number, line)| format!("#{number} {line}"))
        .collect::<Vec<_>>()
        .join("\n")
}

/// The frames of an exception of any language: where it was made, or else what it has been thrown through.
fn frames(cx: &Cx, thrown: &Thrown) -> Vec<(TraceEntry, Vec<Value>)> {
    let unwound = || thrown.unwound.get(cx).iter().map(|&entry| (entry, Vec::new())).collect();
    Some(thrown.origin.cloned(cx)).filter(|origin| !origin.is_empty()).unwrap_or_else(unwound)
}

/// The message, file, line and previous exception of an exception of any language.
pub(crate) fn details(cx: &mut Cx, exception: &Native<Thrown>) -> Result<(Str, Str, i64, Value)> {
    let object = exception.object();
    if class::derives_from(Type::of_object(object), "Throwable") {
        let [message, file, line, previous] =
            [MESSAGE, FILE, LINE, PREVIOUS].map(|slot| object.slots(cx)[slot].resolve(cx).clone());
        return Ok((
            convert::to_string(cx, &message)?,
            convert::to_string(cx, &file)?,
            line.as_int().unwrap_or(0),
            previous,
        ));
    }
    let (file, line) = exception
        .unwound
        .get(cx)
        .first()
        .map_or(("", 0), |entry| (entry.code.path().unwrap_or_default(), entry.position().line));
    Ok((convert::to_string(cx, &exception.into())?, file.into(), line.into(), exception.cause.get(cx).if_set().into()))
}

/// Reports an exception that nothing caught, unless a handler takes it.
pub fn uncaught(cx: &mut Cx, exception: &Value) -> Raised {
    if let Some(handler) = session(cx).exception_handlers.pop().filter(|handler| !handler.is_null()) {
        return match callable::call(cx, &handler, std::slice::from_ref(exception)).map_err(|raised| cx.catch(raised)) {
            Ok(_) => cx.exit(FATAL_STATUS),
            Err(Ok(next)) => uncaught(cx, &next),
            Err(Err(exit)) => exit,
        };
    }
    let Some(thrown) = exception.as_object().and_then(Object::native::<Thrown>) else { return cx.abort(FATAL_STATUS) };
    match (ThrowableMethods::__toString(cx, thrown.clone()), details(cx, &thrown)) {
        (_, Ok((message, file, line, _))) if convert::type_name(exception) == "ParseError" => {
            let column =
                thrown.arguments.get(cx).as_int().map(|column| format!(", column {column}")).unwrap_or_default();
            fatal_at(cx, "Parse error", &message.lossy(), format!("{file} on line {line}{column}"))
        }
        (Ok(text), Ok((_, file, line, _))) => {
            fatal_at(cx, "Fatal error", &format!("Uncaught {text}\n  thrown"), format!("{file} on line {line}"))
        }
        _ => cx.abort(FATAL_STATUS),
    }
}

const fn throwable(name: &'static str) -> NativeClass {
    NativeClass {
        name,
        payload: PayloadKind::defaulted::<Thrown>(),
        methods: ThrowableMethods::BUILTINS,
        static_methods: &[],
    }
}

pub(crate) const EXCEPTION: NativeClass = throwable("Exception");
pub(crate) const ERROR: NativeClass = throwable("Error");

#[builtins]
impl ThrowableMethods {
    fn getTrace(cx: &mut Cx, this: Native<Thrown>) -> Array {
        let describe = |call: Call<'_>| {
            let mut entry = Array::new();
            call.from.inspect(|&(file, line)| (entry.put("file", file), entry.put("line", line)).1);
            entry.put("function", call.function);
            call.class.inspect(|&(class, arrow)| (entry.put("class", class), entry.put("type", arrow)).1);
            entry.put("args", call.arguments.iter().map(|argument| Value::from(argument.if_set())).collect::<Array>());
            entry
        };
        calls(&frames(cx, &this)).map(describe).collect()
    }

    fn getTraceAsString(cx: &mut Cx, this: Native<Thrown>) -> String {
        trace_text(&frames(cx, &this))
    }

    fn __toString(cx: &mut Cx, this: Native<Thrown>) -> Result<String> {
        let (mut parts, mut seen, mut link) = (Vec::new(), creole_heap::HashSet::default(), Some(this));
        while let Some(exception) = link.filter(|exception| seen.insert(exception.object().address())) {
            let ((message, file, line, previous), name) =
                (details(cx, &exception)?, convert::type_name(&(&exception).into()));
            let colon = if message.is_empty() { "" } else { ": " };
            parts.push(format!(
                "{name}{colon}{message} in {file}:{line}\nStack trace:\n{}",
                trace_text(&frames(cx, &exception))
            ));
            link = previous.as_object().and_then(Object::native);
        }
        parts.reverse();
        Ok(parts.join("\n\nNext "))
    }
}

#[builtins]
impl ForeignThrowable {
    fn getMessage(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        Ok(details(cx, &this)?.0)
    }

    fn getCode(_this: &Value) -> i64 {
        0
    }

    fn getFile(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        Ok(details(cx, &this)?.1)
    }

    fn getLine(cx: &mut Cx, this: Native<Thrown>) -> Result<i64> {
        Ok(details(cx, &this)?.2)
    }

    fn getPrevious(cx: &mut Cx, this: Native<Thrown>) -> Result<Value> {
        Ok(details(cx, &this)?.3)
    }
}

/// A method of `Throwable`, for an exception of another language.
pub(crate) fn foreign_method(cx: &mut Cx, exception: &Value, name: &Str) -> Option<Value> {
    exception.payload::<Thrown>()?;
    let method = ForeignThrowable::BUILTINS
        .iter()
        .chain(ThrowableMethods::BUILTINS)
        .find(|it| name.eq_ignore_ascii_case(it.name.as_bytes()))?;
    let method = cx.builtin(&PHP, method, "Exception::");
    Some(callable::bind(cx, method, exception.clone()))
}
