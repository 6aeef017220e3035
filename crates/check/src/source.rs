//! One file's text, from the bytes that were given to its outline.

use crate::outline::{self, Outline};
use crate::tree::Found;
use creole::Language;
use creole_bytecode::{Diagnostic, Lines, Span, Unit};
use creole_php_runtime as php;
use creole_python_runtime as python;
use creole_vm::Cx;
use std::cell::{Cell, OnceCell};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

const BYTE_ORDER_MARK: &[u8] = b"\xEF\xBB\xBF";

pub struct Source {
    pub path: PathBuf,
    pub language: Language,
    pub given: Vec<u8>,
    /// What the compiler reads, where that differs: Python's is UTF-8 with plain newlines.
    decoded: Option<Result<Vec<u8>, String>>,
    is_dependency: bool,
    lines: OnceCell<Lines>,
    given_lines: OnceCell<Lines>,
}

pub struct File {
    pub source: Source,
    pub outline: Outline,
    /// With this, the outline is empty.
    pub error: Option<Diagnostic>,
    pub is_dependency: Cell<bool>,
}

impl Source {
    pub fn new(cx: &mut Cx, Found { path, language, text, is_dependency }: Found) -> Self {
        let decoded = (language == Language::Python).then(|| match python::import::decode_source(cx, "", &text) {
            Ok(decoded) => {
                let decoded = decoded.strip_prefix(BYTE_ORDER_MARK).unwrap_or(&decoded);
                (*decoded != *text).then(|| Ok(decoded.into()))
            }
            Err(raised) => Some(Err(crate::judge::complaint(cx, raised).message.replace(" (, line 1)", ""))),
        });
        let (decoded, (lines, given_lines)) = (decoded.flatten(), Default::default());
        Self { path, language, given: text, decoded, is_dependency, lines, given_lines }
    }

    /// The text that the outline's spans are in.
    pub fn text(&self) -> &[u8] {
        self.decoded.as_ref().and_then(|decoded| decoded.as_ref().ok()).unwrap_or(&self.given)
    }

    fn compile(&self) -> Result<Arc<Unit>, Diagnostic> {
        let (path, text) = (&*self.path.to_string_lossy(), self.text());
        if let Some(Err(message)) = &self.decoded {
            return Err(Diagnostic::syntax(message, Span::default()));
        } else if self.language == Language::Python {
            return creole_compose::compile_python(python::Source { path, text, options: Default::default() });
        }
        // A template that writes this tag is meant for a server that has short tags turned off.
        let short_tags = memchr::memmem::find(text, b"<?xml").is_none();
        creole_compose::compile_php(php::Source { short_tags, ..php::Source::file(path, text) })
    }

    pub fn outline(self) -> File {
        let read = |unit| {
            let boxes = creole_compose::scan::boxes(self.language == Language::Php, self.text(), None);
            let boxes: Vec<_> = boxes.iter().flatten().map(|embedded| embedded.span).collect();
            outline::read(Arc::unwrap_or_clone(unit), &boxes)
        };
        let (outline, error) =
            self.compile().map_or_else(|error| (Outline::default(), Some(error)), |it| (read(it), None));
        File { is_dependency: self.is_dependency.into(), source: self, outline, error }
    }

    fn lines(&self) -> &Lines {
        self.lines.get_or_init(|| Lines::new(self.text()))
    }

    pub fn line_of(&self, offset: u32) -> u32 {
        self.lines().line(offset)
    }

    /// The name that a declaration on a line gives, or else the whole line. Decorators may stand before it.
    pub fn name_from(&self, line: u32, name: &str) -> Span {
        let (text, own) = (self.text(), self.lines().text(self.text(), line).trim_ascii());
        let start = own.as_ptr().addr() - text.as_ptr().addr();
        let follows_keyword = |&at: &usize| {
            let before = text[..start + at].trim_ascii_end();
            let keywords = ["class", "interface", "trait", "enum", "function", "def", "&"];
            keywords.iter().any(|keyword| before.ends_with(keyword.as_bytes()))
        };
        let near = &text[start..text.len().min(start + own.len() + 1024)];
        match memchr::memmem::find_iter(near, name).find(follows_keyword).filter(|_| !name.is_empty()) {
            Some(at) => Span::new(start + at, start + at + name.len()),
            None => Span::new(start, start + own.len()),
        }
    }

    fn given_offset(&self, offset: u32) -> usize {
        let (text, offset) = (self.text(), (offset as usize).min(self.text().len()));
        if !matches!(self.decoded, Some(Ok(_))) {
            return offset;
        }
        let number = self.line_of(offset as u32);
        let line = self.lines().text(text, number);
        let given = self.given_lines.get_or_init(|| Lines::new(&self.given)).text(&self.given, number);
        let given = given.strip_prefix(BYTE_ORDER_MARK).filter(|_| number == 1).unwrap_or(given);
        // Of the other encodings, only those with a byte for each character get the exact column.
        let column = match given == line {
            true => offset - (line.as_ptr().addr() - text.as_ptr().addr()),
            false => self.lines().column(text, offset as u32) - 1,
        };
        given.as_ptr().addr() - self.given.as_ptr().addr() + column.min(given.len())
    }

    pub fn as_given(&self, span: Span) -> Span {
        Span::new(self.given_offset(span.start), self.given_offset(span.end.max(span.start)))
    }
}

/// Outlines sources on every core, and keeps their order.
pub fn outline_all(sources: Vec<Source>) -> Vec<File> {
    let helpers = std::thread::available_parallelism().map_or(1, usize::from).min(sources.len()).saturating_sub(1);
    let waiting = Mutex::new(sources.into_iter().enumerate());
    let take = || waiting.lock().unwrap_or_else(PoisonError::into_inner).next();
    let work = || std::iter::from_fn(take).map(|(index, source)| (index, source.outline())).collect::<Vec<_>>();
    let mut files = std::thread::scope(|scope| {
        let spawn = |_| std::thread::Builder::new().stack_size(crate::STACK_SIZE).spawn_scoped(scope, work).ok();
        let (helpers, mut files): (Vec<_>, _) = ((0..helpers).filter_map(spawn).collect(), work());
        files.extend(
            helpers.into_iter().flat_map(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))),
        );
        files
    });
    files.sort_by_cached_key(|(index, _)| *index);
    files.into_iter().map(|(_, file)| file).collect()
}
