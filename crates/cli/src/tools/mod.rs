//! The commands that work on programs, rather than only run them.

mod check;
mod compile;
mod completions;
mod lsp;
mod profile;
mod repl;
mod stats;

pub use repl::{empty_php_program, prompt_after};

use crate::command::Refusal;
use clap::{Parser, Subcommand};

#[derive(Parser)]
#[command(name = "creole")]
pub enum Tool {
    /// Find errors without running anything
    Check(check::Arguments),
    /// Write a .cbc file for each source
    Compile(compile::Arguments),
    /// Print completions for a shell
    Completions(completions::Arguments),
    /// Be a language server, on standard input and output
    Lsp(lsp::Arguments),
    /// Run a file, and show where its time goes
    Profile(profile::Arguments),
    /// Read and run code of both languages at a prompt
    Repl(repl::Arguments),
    /// Count the lines of each language by folder
    Stats(stats::Arguments),
}

impl Tool {
    /// The tool that the words name, if any. Misuse ends the process.
    pub fn named(words: &[String]) -> Option<Self> {
        let own_name = std::iter::once("creole");
        Self::has_subcommand(words.first()?).then(|| Self::parse_from(own_name.chain(words.iter().map(String::as_str))))
    }

    pub fn perform(self) -> Result<i32, Refusal> {
        match self {
            Self::Check(arguments) => check::perform(arguments),
            Self::Compile(arguments) => compile::perform(arguments),
            Self::Completions(arguments) => completions::perform(arguments),
            Self::Lsp(arguments) => lsp::perform(arguments),
            Self::Profile(arguments) => profile::perform(arguments),
            Self::Repl(arguments) => repl::perform(arguments),
            Self::Stats(arguments) => stats::perform(arguments),
        }
    }
}
