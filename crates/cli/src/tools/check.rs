//! `creole check`.

use crate::command::Refusal;
use creole_check::report::{Placed, place};
use creole_check::{Checker, Unreadable};
use std::io::{ErrorKind, Write};
use std::path::PathBuf;

#[derive(Clone, Copy, Default, clap::ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

#[derive(clap::Args)]
#[command(after_help = "\
The exit status is 1 if there are findings, 2 if a path cannot be read, and otherwise 0.

Example:
  creole check src tests")]
pub struct Arguments {
    /// Files and folders, which are judged together
    #[arg(required = true, value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// How to print the findings
    #[arg(long, value_enum, default_value_t)]
    format: Format,
}

/// Prints a result, and then what it had to leave out. A reader that has gone away is no failure.
pub fn conclude(result: &str, unreadable: &[Unreadable], status: i32) -> Result<i32, Refusal> {
    let lost =
        std::io::stdout().write_all(result.as_bytes()).err().filter(|error| error.kind() != ErrorKind::BrokenPipe);
    let lost = lost.map(|error| format!("cannot write the result: {error}"));
    let problems: Vec<_> =
        unreadable.iter().map(ToString::to_string).chain(lost).map(|it| format!("creole: {it}")).collect();
    if problems.is_empty() { Ok(status) } else { Err(Refusal(problems.join("\n"), 2)) }
}

fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

fn as_text(findings: &[Placed], files: usize) -> String {
    let is_coloured = crate::colour::is_wanted(&std::io::stdout());
    let shown: String = findings.iter().map(|finding| finding.render(is_coloured) + "\n\n").collect();
    let found = if findings.is_empty() { "No findings".into() } else { counted(findings.len(), "finding") };
    format!("{shown}{found} in {}.\n", counted(files, "file"))
}

pub fn perform(Arguments { paths, format }: Arguments) -> Result<i32, Refusal> {
    let checker = Checker::new().ok_or_else(|| Refusal("creole: cannot reserve memory for the stack".into(), 2))?;
    // The process is about to end, so nothing needs freeing.
    let mut checker = std::mem::ManuallyDrop::new(checker);
    checker.add_trees(&paths);
    let (files, mut findings) = (checker.paths().map(PathBuf::from).collect::<Vec<_>>(), Vec::new());
    for path in &files {
        findings.extend(place(checker.findings(path), checker.text(path).unwrap_or_default()));
    }
    let result = match format {
        Format::Text if files.is_empty() && !checker.unreadable().is_empty() => String::new(),
        Format::Text => as_text(&findings, files.len()),
        Format::Json => format!("{:#}\n", serde_json::json!({ "files": files.len(), "findings": findings })),
    };
    conclude(&result, checker.unreadable(), i32::from(!findings.is_empty()))
}
