//! Places in source text, and what a compiler has to say about them.

use serde::{Deserialize, Serialize};

/// Byte offsets in a file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    pub fn range(self) -> std::ops::Range<usize> {
        self.start as usize..self.end as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Stage {
    Syntax,
    Indentation,
    /// The text parses, but breaks a rule.
    Meaning,
}

#[derive(Clone, Debug)]
pub struct Diagnostic {
    pub stage: Stage,
    pub message: String,
    pub span: Span,
}

impl Diagnostic {
    pub fn syntax(message: impl Into<String>, span: Span) -> Self {
        Self { stage: Stage::Syntax, message: message.into(), span }
    }

    pub fn meaning(message: impl Into<String>, span: Span) -> Self {
        Self { stage: Stage::Meaning, message: message.into(), span }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Severity {
    Deprecation,
    Warning,
    /// A warning that the program cannot intercept.
    Unhandled,
}

/// Something to say about source that compiles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Remark {
    pub severity: Severity,
    pub message: String,
    pub line: u32,
}

/// Where the lines of a file start.
#[derive(Clone, Debug, Default)]
pub struct Lines(Vec<u32>);

impl Lines {
    pub fn new(source: &[u8]) -> Self {
        let ends = memchr::memchr2_iter(b'\n', b'\r', source).filter(|&at| !source[at..].starts_with(b"\r\n"));
        Self(std::iter::once(0).chain(ends.map(|at| at as u32 + 1)).collect())
    }

    /// The line of an offset, from 1.
    pub fn line(&self, offset: u32) -> u32 {
        self.0.partition_point(|&start| start <= offset) as u32
    }

    /// A line without its ending.
    pub fn text<'a>(&self, source: &'a [u8], line: u32) -> &'a [u8] {
        let start = |line: u32| self.0.get(line as usize).map_or(source.len(), |&at| at as usize);
        let text = &source[start(line.saturating_sub(1))..start(line)];
        &text[..memchr::memchr2(b'\n', b'\r', text).unwrap_or(text.len())]
    }

    /// The column of an offset in characters, from 1.
    pub fn column(&self, source: &[u8], offset: u32) -> usize {
        let start = self.0[self.line(offset) as usize - 1] as usize;
        String::from_utf8_lossy(&source[start..source.len().min(offset as usize)]).chars().count() + 1
    }
}
