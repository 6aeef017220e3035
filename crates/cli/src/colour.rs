//! The languages' colours at a terminal.

use clap::builder::styling::{AnsiColor, Style};
use creole::Language;
use std::io::IsTerminal;

/// Whether a stream is a terminal with colours, and the user has not set `NO_COLOR`.
pub fn is_wanted(stream: &impl IsTerminal) -> bool {
    stream.is_terminal()
        && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty())
        && std::env::var_os("TERM").is_none_or(|name| name != "dumb")
}

/// A language's colour on a stream.
pub fn of(language: Language, stream: &impl IsTerminal) -> Style {
    match language {
        _ if !is_wanted(stream) => Style::new(),
        Language::Php => AnsiColor::BrightBlue.on_default(),
        Language::Python => AnsiColor::Yellow.on_default(),
    }
}
