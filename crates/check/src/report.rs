//! Findings as people and programs read them.

use crate::Finding;
use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use creole_bytecode::Lines;
use serde::Serialize;

/// How much of a longer line is kept on each side of a finding's start, in bytes.
const CONTEXT: usize = 1000;

/// A finding at its line. Lines and columns count from 1, columns in characters, and the end is exclusive.
#[derive(Serialize)]
pub struct Placed {
    pub path: String,
    pub line: u32,
    pub column: usize,
    pub end_line: u32,
    pub end_column: usize,
    pub rule: &'static str,
    pub message: String,
    /// The line on which it starts.
    pub source: String,
    #[serde(skip)]
    marked: std::ops::Range<usize>,
}

/// Places the findings of one file.
pub fn place(findings: Vec<Finding>, text: &[u8]) -> Vec<Placed> {
    let mark = if text.starts_with("\u{FEFF}".as_bytes()) { 3 } else { 0 };
    let text = &text[mark..];
    let lines = if findings.is_empty() { Lines::default() } else { Lines::new(text) };
    // An error at the end of the text is shown after its last word, and not on an empty line.
    let offset = |offset: u32| (offset as usize).saturating_sub(mark).min(text.trim_ascii_end().len());
    let place = |Finding { path, span, rule, message }| {
        let (start, end) = (offset(span.start), offset(span.end));
        let (line, end_line) = (lines.line(start as u32), lines.line(end as u32));
        let whole = lines.text(text, line);
        let within = |offset: usize| (offset - (whole.as_ptr().addr() - text.as_ptr().addr())).min(whole.len());
        let (from, last) = (within(start), whole.len().min(within(start) + CONTEXT));
        let to = within(end).min(last);
        let [before, marked, after] =
            [from.saturating_sub(CONTEXT)..from, from..to, to..last].map(|part| String::from_utf8_lossy(&whole[part]));
        Placed {
            path: path.to_string_lossy().into(),
            line,
            column: lines.column(text, start as u32),
            end_line,
            end_column: lines.column(text, end as u32),
            rule,
            message,
            source: [&*before, &marked, &after].concat(),
            marked: before.len()..before.len() + marked.len(),
        }
    };
    findings.into_iter().map(place).collect()
}

impl Placed {
    pub fn render(&self, is_coloured: bool) -> String {
        let path = self.path.replace(char::is_control, "\u{FFFD}");
        let snippet = Snippet::source(&self.source).line_start(self.line as usize).path(path);
        let snippet = snippet.annotation(AnnotationKind::Primary.span(self.marked.clone()));
        let report = [Level::ERROR.primary_title(&self.message).id(self.rule).element(snippet)];
        if is_coloured { Renderer::styled() } else { Renderer::plain() }.render(&report)
    }
}
