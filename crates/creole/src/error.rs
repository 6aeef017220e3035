//! How guest code can fail, as its embedder hears of it.

use creole_bytecode::{Diagnostic, Lines};

/// Why something has given no result.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Error {
    /// A source does not compile. Lines and columns count from 1.
    Syntax { path: String, line: u32, column: usize, message: String },
    /// A compiled file is truncated, damaged or too new.
    Unreadable { path: String, reason: String },
    /// Guest code has thrown. The class is named as PHP names it, such as `Python\KeyError`. The environment goes on.
    Thrown { class: String, message: String },
    /// A fatal error has ended the environment, as passing the memory limit does.
    Fatal(String),
    /// Passing the time limit has ended the environment.
    Timeout,
    /// Guest code has ended the environment, with this status.
    Exited(i32),
    /// The environment had ended already.
    Ended,
}

impl Error {
    pub(crate) fn syntax(path: &str, text: &[u8], Diagnostic { message, span, .. }: Diagnostic) -> Self {
        let lines = Lines::new(text);
        Self::Syntax {
            path: path.into(),
            line: lines.line(span.start),
            column: lines.column(text, span.start),
            message,
        }
    }

    pub(crate) fn unreadable(path: &str, reason: impl ToString) -> Self {
        Self::Unreadable { path: path.into(), reason: reason.to_string() }
    }
}

impl std::fmt::Display for Error {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Syntax { path, line, column, message } => write!(out, "{path}:{line}:{column}: {message}"),
            Self::Unreadable { path, reason } => write!(out, "cannot load '{path}': {reason}"),
            Self::Thrown { class, message } => write!(out, "{class}: {message}"),
            Self::Fatal(message) => write!(out, "Fatal error: {message}"),
            Self::Timeout => write!(out, "the time limit has been passed"),
            Self::Exited(status) => write!(out, "the program has exited with status {status}"),
            Self::Ended => write!(out, "the environment has ended"),
        }
    }
}

impl std::error::Error for Error {}
