//! Warnings and fatal errors.

use crate::callable;
use crate::settings::{self, Display};
use crate::state::session;
use creole_bytecode::{Instruction, Op};
use creole_heap::Str;
use creole_vm::{Cx, Raised, Result};
use std::io::Write;

pub use crate::exception::{new_exception, throw_error, uncaught};

/// Returns a thrown exception of a library class: `throw!(cx, "TypeError", "format {string}", …)`.
#[macro_export]
macro_rules! throw {
    ($cx:expr, $class:literal, $($message:tt)+) => {{
        let message = format!($($message)+);
        return Err($crate::throw_error($cx, $class, message));
    }};
}

pub const FATAL_STATUS: i32 = 255;
/// The levels that end a program, which `@` does not silence.
pub const FATAL_LEVELS: i64 = 4437;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    Error = 1,
    Warning = 2,
    Parse = 4,
    Notice = 8,
    CompileError = 64,
    CompileWarning = 128,
    UserError = 256,
    UserWarning = 512,
    UserNotice = 1024,
    Deprecated = 8192,
    UserDeprecated = 16384,
}

impl Level {
    fn label(self) -> &'static str {
        match self {
            Self::Error | Self::CompileError | Self::UserError => "Fatal error",
            Self::Parse => "Parse error",
            Self::Warning | Self::CompileWarning | Self::UserWarning => "Warning",
            Self::Notice | Self::UserNotice => "Notice",
            Self::Deprecated | Self::UserDeprecated => "Deprecated",
        }
    }
}

/// A file and a line.
pub type Place<'a> = (&'a str, u32);

#[derive(Clone)]
pub struct Report {
    pub level: Level,
    pub message: Str,
    pub file: String,
    pub line: u32,
}

/// The file and the line that the program has reached.
pub fn location(cx: &Cx) -> Place<'static> {
    let frame = cx.frames().find(|frame| !frame.code().proto.flags.internal);
    frame.map_or(("Unknown", 0), |frame| (frame.code().path().unwrap_or_default(), frame.line()))
}

/// The name of the running builtin, for the start of its messages.
pub fn current_function(cx: &Cx) -> &'static str {
    cx.frames().next().map_or("", |frame| &frame.code().proto.qualified_name)
}

/// Whether the caller of the running function drops its result, without a cast to `void`.
pub fn is_result_discarded(cx: &Cx) -> bool {
    cx.frames().nth(1).is_some_and(drops_result)
}

/// Whether a frame of the program is making a call whose result it drops.
pub fn drops_result(caller: creole_vm::FrameRef) -> bool {
    !caller.code().proto.flags.internal && caller.code().builtin.is_none() && {
        let call = caller.instruction();
        let next = Instruction::at(&caller.code().proto.code, call.next());
        call.op == Op::Call
            && next.is_some_and(|next| next.op == Op::Clear && next.word(0).register() == call.word(0).register())
    }
}

/// What `#[NoDiscard]` says then. A reason starts with a comma.
pub fn discard_warning(subject: &str, reason: &str) -> String {
    format!(
        "The return value of {subject} should either be used or intentionally ignored by casting it as (void){reason}"
    )
}

/// A line for the log. In a server's, a client's text can neither start an entry nor steer a terminal.
pub fn log_entry(cx: &mut Cx, text: &[u8]) -> Vec<u8> {
    let is_serving = crate::is_serving(cx);
    [&if is_serving { creole_io::inert(text) } else { text.to_vec() }[..], b"\n"].concat()
}

/// Shows and logs an error, as far as the settings say.
fn show(cx: &mut Cx, level: Level, message: Str, (file, line): Place<'_>, trace: &str) -> Result<()> {
    let last = session(cx).last_error.replace(Report { level, message: message.clone(), file: file.into(), line });
    session(cx).has_failed |= level as i64 & FATAL_LEVELS != 0;
    let (settings, label) = (settings::of(cx), level.label());
    let is_repeated = |last: Report| {
        last.message == message && (settings.ignores_repeated_source || (&*last.file, last.line) == (file, line))
    };
    if settings.error_reporting & level as i64 == 0
        || (settings.ignores_repeated_errors && last.is_some_and(is_repeated))
    {
        return Ok(());
    }
    let around = |before: String, after: String| [before.as_bytes(), &message, after.as_bytes()].concat();
    let end = format!(" in {file} on line {line}{trace}\n");
    let (display, is_html, log) = (settings.display_errors, settings.html_errors, settings.error_log.clone());
    // A log or a standard error that cannot be written has nowhere left to be reported.
    if settings.log_errors && (!log.is_empty() || display != Display::StandardError) {
        let entry = log_entry(cx, &around(format!("PHP {label}:  "), end.trim_end_matches('\n').into()));
        drop(match std::fs::OpenOptions::new().append(true).create(true).open(log) {
            Ok(mut file) => file.write_all(&entry),
            Err(_) => cx.output.flush().and_then(|()| std::io::stderr().write_all(&entry)),
        });
    }
    match display {
        Display::Nowhere => Ok(()),
        Display::StandardError => std::io::stderr().write_all(&around(format!("{label}: "), end)).or(Ok(())),
        Display::Output if is_html => {
            let escape = |text: &str| text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;");
            let (message, file, trace) = (escape(&message.lossy()), escape(file), escape(trace));
            cx.print(format!(
                "<br />\n<b>{label}</b>:  {message} in <b>{file}</b> on line <b>{line}</b>{trace}<br />\n"
            ))
        }
        Display::Output => cx.print(around(format!("\n{label}: "), end)),
    }
}

pub fn warn(cx: &mut Cx, level: Level, message: impl Into<Str>) -> Result<()> {
    let message = with_source_bytes(cx, message.into());
    warn_at(cx, level, message, location(cx))
}

/// A message in which names have the bytes of their sources.
pub(crate) fn with_source_bytes(cx: &mut Cx, message: Str) -> Str {
    if session(cx).has_strays { crate::names::restored(message) } else { message }
}

/// Gives an error to the program's handler, or else shows it.
pub fn warn_at(cx: &mut Cx, level: Level, message: impl Into<Str>, place: Place<'_>) -> Result<()> {
    let message = message.into();
    let takes = |handler: &mut crate::state::ErrorHandler| handler.levels & level as i64 != 0;
    if let Some(handler) = session(cx).error_handler.take_if(|it| level != Level::CompileWarning && takes(it)) {
        let arguments = [(level as i64).into(), (&message).into(), place.0.into(), place.1.into()];
        let outcome = callable::call(cx, &handler.callback.callee, &arguments);
        session(cx).error_handler.get_or_insert(handler);
        if outcome?.as_bool() != Some(false) {
            return Ok(());
        }
    }
    if level == Level::UserError {
        Err(fatal_at(cx, level, &message.lossy(), place))
    } else {
        show(cx, level, message, place, "")
    }
}

/// Reports an error that ends the program.
pub fn fatal_at(cx: &mut Cx, level: Level, message: &str, place: Place<'_>) -> Raised {
    if level == Level::CompileError && crate::built::is_composing(cx) {
        return throw_error(cx, "CompileError", message);
    }
    cx.set_limit(None);
    let is_traced = settings::of(cx).fatal_error_backtraces && level != Level::Parse;
    let trace = if is_traced { format!("\nStack trace:\n{}", crate::trace::current_text(cx)) } else { String::new() };
    show(cx, level, message.into(), place, &trace).err().unwrap_or_else(|| cx.abort(FATAL_STATUS))
}

/// The same, in one line.
pub(crate) fn fatal_plainly(cx: &mut Cx, message: &str, place: Place<'_>) -> Raised {
    show(cx, Level::Error, message.into(), place, "").err().unwrap_or_else(|| cx.abort(FATAL_STATUS))
}

/// Reports an exception that ends the program. Its text has a trace already, and destructors will still run.
pub(crate) fn fatal_exception(cx: &mut Cx, message: &str, place: Place<'_>) -> Raised {
    show(cx, Level::Error, message.into(), place, "").err().unwrap_or_else(|| cx.exit(FATAL_STATUS))
}

pub fn fatal(cx: &mut Cx, message: impl AsRef<str>) -> Raised {
    fatal_at(cx, Level::Error, message.as_ref(), location(cx))
}

/// The number and the name of an argument of the running builtin: `#1 ($name)`.
pub(crate) fn argument_label(cx: &Cx, index: usize) -> String {
    let proto = cx.frames().next().expect("a builtin is running").code().proto;
    let number = index + usize::from(!proto.qualified_name.contains("::"));
    let name = proto.signature.parameters.get(index).map(|parameter| format!(" (${})", parameter.name));
    format!("#{number}{}", name.unwrap_or_default())
}

/// Throws about an argument of the running builtin: `f(): Argument #1 ($name) must …`.
pub fn argument_error(cx: &mut Cx, class: &str, index: usize, complaint: &str) -> Raised {
    throw_error(cx, class, format!("{}(): Argument {} {complaint}", current_function(cx), argument_label(cx, index)))
}
