//! How many lines each language has.

use crate::Unreadable;
use crate::tree::{self, Reach};
use creole::Language;
use creole_bytecode::Span;
use serde::Serialize;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Count {
    pub files: usize,
    /// The lines of each language that are not blank.
    pub php: usize,
    pub python: usize,
    pub boxes: usize,
}

impl std::ops::AddAssign for Count {
    fn add_assign(&mut self, other: Self) {
        self.files += other.files;
        self.php += other.php;
        self.python += other.python;
        self.boxes += other.boxes;
    }
}

/// Goes through a file in order. A line belongs to the language of the first thing on it that is not a box's marker.
struct Counter<'a> {
    text: &'a [u8],
    count: Count,
    is_line_counted: bool,
    /// For a line that has only had markers so far, whether the first was PHP's to read.
    marker: Option<bool>,
}

impl Counter<'_> {
    fn count_line(&mut self, is_php: bool) {
        if !std::mem::replace(&mut self.is_line_counted, true) {
            *if is_php { &mut self.count.php } else { &mut self.count.python } += 1;
        }
    }

    fn end_line(&mut self) {
        self.marker.take().inspect(|&is_php| self.count_line(is_php));
        self.is_line_counted = false;
    }

    fn plain(&mut self, is_php: bool, from: u32, to: u32) {
        for &byte in &self.text[from as usize..to as usize] {
            match byte {
                b'\n' | b'\r' => self.end_line(),
                _ if byte.is_ascii_whitespace() => {}
                _ => self.count_line(is_php),
            }
        }
    }

    /// Where a box is never closed, all is counted for the language around it.
    fn code(&mut self, is_php: bool, inside: Option<Span>) {
        let Span { mut start, end } = inside.unwrap_or(Span::new(0, self.text.len()));
        for embedded in creole_compose::scan::boxes(is_php, self.text, inside).unwrap_or_default() {
            self.plain(is_php, start, embedded.span.start);
            self.marker.get_or_insert(is_php);
            self.code(!is_php, Some(embedded.inner));
            self.marker.get_or_insert(is_php);
            (self.count.boxes, start) = (self.count.boxes + 1, embedded.span.end);
        }
        self.plain(is_php, start, end);
    }
}

fn count(language: Language, text: &[u8]) -> Count {
    let text = text.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(text);
    let mut counter =
        Counter { text, count: Count { files: 1, ..Count::default() }, is_line_counted: false, marker: None };
    counter.code(language == Language::Php, None);
    counter.end_line();
    counter.count
}

/// The count of each folder's own files, by its path from the root, and what could not be read.
pub fn by_folder(root: &Path) -> (BTreeMap<PathBuf, Count>, Vec<Unreadable>) {
    let (mut folders, mut unreadable) = (BTreeMap::<_, Count>::new(), Vec::new());
    let prefix = root.strip_prefix(".").unwrap_or(root);
    for found in tree::sources(root, Reach::Written) {
        match found {
            Ok(file) => {
                let folder =
                    file.path.strip_prefix(prefix).ok().and_then(Path::parent).filter(|it| *it != Path::new(""));
                *folders.entry(folder.unwrap_or(Path::new(".")).into()).or_default() +=
                    count(file.language, &file.text);
            }
            Err(problem) => unreadable.push(problem),
        }
    }
    (folders, unreadable)
}
