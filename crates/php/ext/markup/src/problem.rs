//! What goes wrong with a document, and the outside world that hears of it.

#[derive(Clone, Copy, PartialEq)]
pub enum Level {
    Warning = 1,
    Error,
    Fatal,
}

/// The line of the input where a problem is.
#[derive(Clone)]
pub struct Excerpt {
    pub line: Vec<u8>,
    pub offset: usize,
}

#[derive(Clone)]
pub struct Problem {
    pub level: Level,
    /// The number that libxml2 gives it.
    pub code: u32,
    pub message: String,
    pub file: Option<String>,
    pub line: u32,
    pub column: u32,
    /// Only a parser has one.
    pub excerpt: Option<Excerpt>,
}

impl Problem {
    pub fn new(level: Level, code: u32, message: impl Into<String>) -> Self {
        Self { level, code, message: message.into(), file: None, line: 0, column: 0, excerpt: None }
    }

    pub fn at(node: &crate::Node, code: u32, message: impl Into<String>) -> Self {
        Self { file: node.document_url(), line: node.line.get(), ..Self::new(Level::Error, code, message) }
    }
}

/// Something outside that a document refers to.
pub struct Resource<'a> {
    pub public: Option<&'a str>,
    pub url: &'a str,
    pub doctype: Option<&'a crate::Node>,
}

pub trait Host {
    fn report(&mut self, problem: Problem);

    /// The host reports a failure itself.
    fn load(&mut self, resource: Resource<'_>) -> Option<Vec<u8>>;

    /// Whether long or deep work may go on.
    fn may_continue(&mut self) -> bool;

    /// Whether a regular expression in Perl's syntax matches.
    fn matches(&mut self, pattern: &str, text: &str) -> bool;
}
