//! Finds errors in PHP and Python without running them.
//!
//! Each file is compiled and outlined by itself. The outlines are then judged together on a worker, which gets
//! functions without their bodies: its composer and its binder say what a running program would, and nothing can run.

pub mod census;
mod judge;
mod outline;
mod project;
pub mod report;
mod skeleton;
mod source;
mod tree;

pub use creole_bytecode::Span;
pub use tree::Unreadable;

use creole::{Settings, Worker};
use judge::{Judge, Made, Memory};
use project::Project;
use source::Source;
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

/// A set of files that are judged together. A file is known by its absolute path; links are not resolved.
pub struct Checker {
    project: Project,
    memory: Memory,
    made: Made,
    unreadable: Vec<Unreadable>,
    // It is dropped last, since the others hold values of its heap.
    worker: Worker,
}

impl Checker {
    /// Makes the calling thread's worker, unless it has one. The thread needs a stack of [`STACK_SIZE`].
    pub fn new() -> Option<Self> {
        let mut settings = Settings::new(STACK_SIZE);
        settings.jit = None;
        let mut worker = Worker::new(&settings, Box::new(std::io::sink()))?;
        judge::prepare(worker.machine());
        let (project, memory, made, unreadable) = Default::default();
        Some(Self { project, memory, made, unreadable, worker })
    }

    /// Adds a file, or the PHP and Python files under a folder. Files that are already known keep their text.
    pub fn add_tree(&mut self, root: &Path) {
        self.add_trees(&[root]);
    }

    /// The same for several, which share the cores.
    pub fn add_trees(&mut self, roots: &[impl AsRef<Path>]) {
        let mut sources = Vec::new();
        for root in roots.iter().map(AsRef::as_ref) {
            self.project.add_root(root);
            for found in tree::sources(root, tree::Reach::Loadable) {
                match found {
                    Ok(file) if let Some(known) = self.project.named(&file.path) => {
                        known.is_dependency.update(|known| known && file.is_dependency);
                    }
                    Ok(file) => sources.push(Source::new(self.worker.machine(), file)),
                    Err(problem) => self.unreadable.push(problem),
                }
            }
        }
        self.memory = Memory::default();
        for file in source::outline_all(sources) {
            match self.project.named(&file.source.path) {
                Some(known) => known.is_dependency.update(|known| known && file.is_dependency.get()),
                None => self.project.insert(file),
            }
        }
    }

    pub fn set_source(&mut self, path: &Path, text: Vec<u8>) {
        let language = tree::language_of(path, &text).unwrap_or(creole::Language::Php);
        let found = tree::Found { path: path.into(), language, text, is_dependency: false };
        self.project.insert(Source::new(self.worker.machine(), found).outline());
        self.memory = Memory::default();
    }

    pub fn remove(&mut self, path: &Path) {
        self.project.remove(path);
        self.memory = Memory::default();
    }

    /// What is wrong in one file, in the order of its text.
    pub fn findings(&mut self, path: &Path) -> Vec<Finding> {
        let Some(id) = self.project.id_of(path) else { return Vec::new() };
        let (project, cx) = (&self.project, self.worker.machine());
        let mut faults = Judge { cx, project, memory: &mut self.memory, made: &mut self.made, depth: 0 }.faults(id);
        faults.sort_by(|one, other| (one.span.start, &one.message).cmp(&(other.span.start, &other.message)));
        faults.dedup();
        let source = &project.file(id).source;
        let finding = |judge::Fault { span, rule, message }| Finding {
            path: path.into(),
            span: source.as_given(span),
            rule,
            message,
        };
        faults.into_iter().map(finding).collect()
    }

    /// The files in the order in which they were added, without the packages that Composer has installed.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.project.files().filter(|file| !file.is_dependency.get()).map(|file| &*file.source.path)
    }

    pub fn text(&self, path: &Path) -> Option<&[u8]> {
        Some(&self.project.named(path)?.source.given)
    }

    /// What adding trees could not read.
    pub fn unreadable(&self) -> &[Unreadable] {
        &self.unreadable
    }
}
