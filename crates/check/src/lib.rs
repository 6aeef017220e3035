//! Finds errors in PHP and Python without running them.

pub use creole_bytecode::Span;
use std::collections::HashMap;
use std::path::{Path, PathBuf};

/// The stack that a [`Checker`]'s thread needs. Only the pages that it reaches are touched.
pub const STACK_SIZE: usize = 256 << 20;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Finding {
    pub path: PathBuf,
    /// Byte offsets in the text as it was given.
    pub span: Span,
    pub rule: &'static str,
    pub message: String,
}

/// A set of files that are judged together. A file is known by its path, spelled as it was given.
pub struct Checker {
    sources: HashMap<PathBuf, Vec<u8>>,
}

impl Checker {
    /// Makes the calling thread's worker, unless it has one. The thread needs a stack of [`STACK_SIZE`].
    pub fn new() -> Option<Self> {
        Some(Self { sources: HashMap::new() })
    }

    /// Adds a file, or the PHP and Python files under a folder. Files that are already known keep their text.
    pub fn add_tree(&mut self, root: &Path) {
        for entry in walkdir::WalkDir::new(root).into_iter().flatten() {
            let is_source = entry.path().extension().is_some_and(|extension| extension == "php" || extension == "py");
            if let Some(text) = is_source.then(|| std::fs::read(entry.path()).ok()).flatten() {
                self.sources.entry(entry.into_path()).or_insert(text);
            }
        }
    }

    pub fn set_source(&mut self, path: &Path, text: Vec<u8>) {
        self.sources.insert(path.into(), text);
    }

    pub fn remove(&mut self, path: &Path) {
        self.sources.remove(path);
    }

    /// What is wrong in one file, in the order of its text.
    pub fn findings(&mut self, path: &Path) -> Vec<Finding> {
        let (Some(text), name) = (self.sources.get(path), path.to_string_lossy()) else { return Vec::new() };
        let unit = if path.extension().is_some_and(|extension| extension == "py") {
            creole_compose::compile_python(creole_python_runtime::Source { path: &name, text, options: Default::default() })
        } else {
            creole_compose::compile_php(creole_php_runtime::Source::file(&name, text))
        };
        let finding = |error: creole_bytecode::Diagnostic| Finding {
            path: path.into(),
            span: error.span,
            rule: "syntax",
            message: error.message,
        };
        unit.err().map(finding).into_iter().collect()
    }
}
