//! What the parsers and validators see of the running program.

use crate::files;
use crate::functions::State;
use creole_php_markup::parser::Options;
use creole_php_markup::{Host, Level, Problem, Resource, uri};
use creole_php_runtime::local;
use creole_php_support::{call_named, notice, warning};
use creole_vm::{Cx, Raised, Result};

/// How a problem reads as a warning.
#[derive(Clone, Copy, PartialEq)]
pub enum Wording {
    /// Its message, and then its place.
    Placed,
    /// Its place and message, the line of the input, and a pointer: three warnings.
    Quoted,
    /// Only its message.
    Plain,
    /// No warning at all.
    Silent,
}

pub struct Reporter<'a> {
    pub cx: &'a mut Cx,
    pub wording: Wording,
    options: Options,
    /// Once the program has thrown, nothing more is reported or loaded.
    raised: Option<Raised>,
}

pub fn with_host<T>(
    cx: &mut Cx,
    wording: Wording,
    options: Options,
    work: impl FnOnce(&mut Reporter<'_>) -> T,
) -> Result<T> {
    let mut host = Reporter { cx, wording, options, raised: None };
    let result = work(&mut host);
    host.raised.map_or(Ok(result), Err)
}

fn warn(cx: &mut Cx, wording: Wording, problem: &Problem) -> Result<()> {
    let Problem { message, line, .. } = problem;
    match (wording, &problem.excerpt) {
        (Wording::Silent, _) => Ok(()),
        (Wording::Placed, _) if *line > 0 => {
            let text = format!("{message} in {}, line: {line}", problem.file.as_deref().unwrap_or("Entity"));
            if problem.level == Level::Warning { notice(cx, text) } else { warning(cx, text) }
        }
        (Wording::Quoted, Some(excerpt)) => {
            let domain = if matches!(problem.code, 99 | 100 | 200..300) { "namespace" } else { "parser" };
            let place = match &problem.file {
                _ if domain == "namespace" && problem.file.is_none() => String::new(),
                Some(file) => format!("{file}:{line}: "),
                None => format!("Entity: line {line}: "),
            };
            let level = if problem.level == Level::Warning { "warning" } else { "error" };
            let indent = excerpt.line[..excerpt.offset].iter().map(|&byte| if byte == b'\t' { byte } else { b' ' });
            warning(cx, format!("{place}{domain} {level} : {message}"))?;
            warning(cx, &excerpt.line)?;
            warning(cx, indent.chain([b'^']).collect::<Vec<_>>())
        }
        _ if problem.code == files::UNREADABLE => warning(cx, format!("I/O warning : {message}")),
        _ => warning(cx, message),
    }
}

impl Reporter<'_> {
    /// Runs something that may throw, unless something has.
    pub fn attempt<T>(&mut self, work: impl FnOnce(&mut Cx) -> Result<T>) -> Option<T> {
        self.raised.is_none().then(|| work(self.cx))?.map_err(|raised| self.raised = Some(raised)).ok()
    }

    /// Says whether there were none.
    pub fn report_all(&mut self, problems: impl IntoIterator<Item = Problem>) -> bool {
        problems.into_iter().map(|problem| self.report(problem)).count() == 0
    }
}

impl Host for Reporter<'_> {
    fn report(&mut self, problem: Problem) {
        let silencer = if problem.level == Level::Warning { Options::NO_WARNINGS } else { Options::NO_ERRORS };
        let wording = if self.options.has(silencer) { Wording::Silent } else { self.wording };
        self.attempt(|cx| {
            let state = local::<State>(cx);
            state.last = Some(problem.clone());
            let Some(collected) = &mut state.collected else { return warn(cx, wording, &problem) };
            collected.push(problem);
            let count = collected.len();
            cx.reserve(count, size_of::<Problem>())
        });
    }

    fn load(&mut self, resource: Resource<'_>) -> Option<Vec<u8>> {
        let is_remote = uri::has_scheme(resource.url)
            && ["http", "ftp"].iter().any(|it| resource.url.to_ascii_lowercase().starts_with(it));
        let refuses_network = is_remote && self.options.has(Options::NO_NETWORK);
        self.attempt(|cx| files::fetch(cx, &resource, refuses_network))?.map_err(|problem| self.report(problem)).ok()
    }

    fn may_continue(&mut self) -> bool {
        self.attempt(|cx| cx.check_depth().and_then(|()| cx.poll())).is_some()
    }

    fn matches(&mut self, pattern: &str, text: &str) -> bool {
        let arguments = [format!("\x01{pattern}\x01uD").into(), text.into()];
        self.attempt(|cx| call_named(cx, "preg_match", &arguments)).is_some_and(|count| count.as_int() == Some(1))
    }
}
