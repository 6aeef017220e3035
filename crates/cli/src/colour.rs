//! The languages' colours at a terminal.

use clap::builder::styling::{AnsiColor, Style};
use creole::Language;
use std::io::IsTerminal;

/// A language's colour on a stream: none unless that is a terminal, and the user has not set `NO_COLOR`.
pub fn of(language: Language, stream: &impl IsTerminal) -> Style {
    let is_refused = std::env::var_os("NO_COLOR").is_some_and(|value| !value.is_empty())
        || std::env::var_os("TERM").is_some_and(|name| name == "dumb");
    match language {
        _ if is_refused || !stream.is_terminal() => Style::new(),
        Language::Php => AnsiColor::BrightBlue.on_default(),
        Language::Python => AnsiColor::Yellow.on_default(),
    }
}
