//! The files that are known, and the tables of names that they share.

use crate::outline::{Definition, Id, Key, Language, Outline, short_name};
use crate::text::Text;
use foldhash::HashMap;
use lsp_types::Url;
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};
use std::rc::Rc;

pub struct File {
    pub path: PathBuf,
    /// A description of builtins has none.
    pub uri: Option<Url>,
    pub language: Language,
    pub text: Text,
    pub outline: Outline,
}

pub fn language_of(path: &Path) -> Option<Language> {
    match path.extension()?.to_str()? {
        "php" | "phtml" | "inc" => Some(Language::Php),
        "py" => Some(Language::Python),
        _ => None,
    }
}

impl File {
    pub fn new(path: PathBuf, uri: Option<Url>, language: Language, source: String) -> Self {
        Self { path, uri, language, outline: Outline::new(language, &source), text: Text::new(source) }
    }

    /// An editor shows no byte order mark, and so counts no column for it.
    fn from_bytes(path: &Path, bytes: &[u8]) -> Option<Self> {
        let source = String::from_utf8_lossy(bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)).into_owned();
        Some(Self::new(path.into(), Url::from_file_path(path).ok(), language_of(path)?, source))
    }

    pub fn read(path: &Path) -> Option<Self> {
        language_of(path).filter(|_| path.is_file())?;
        Self::from_bytes(path, &std::fs::read(path).ok()?)
    }
}

/// A definition, in its file.
#[derive(Clone)]
pub struct Symbol {
    pub file: Rc<File>,
    pub id: Id,
}

impl Symbol {
    pub fn new(file: &Rc<File>, id: Id) -> Self {
        Self { file: file.clone(), id }
    }

    pub fn name(&self) -> &str {
        short_name(self.file.text.slice(self.name))
    }
}

impl std::ops::Deref for Symbol {
    type Target = Definition;

    fn deref(&self) -> &Definition {
        self.file.outline.definition(self.id)
    }
}

impl PartialEq for Symbol {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.file, &other.file) && self.id == other.id
    }
}

#[derive(Default)]
pub struct Workspace {
    pub roots: Vec<PathBuf>,
    /// Where Python's library seems to lie. A file is written there only when an editor is sent to it.
    pub library: PathBuf,
    pub files: BTreeMap<PathBuf, Rc<File>>,
    pub shared: HashMap<Key, Vec<Symbol>>,
    /// Modules from outside the roots, read when they are first imported.
    imported: RefCell<HashMap<PathBuf, Rc<File>>>,
}

impl Workspace {
    pub fn new(library: PathBuf) -> Self {
        Self { library, ..Self::default() }
    }

    pub fn insert(&mut self, file: File) {
        self.remove(&file.path);
        let file = Rc::new(file);
        for (key, ids) in &file.outline.exports {
            self.shared.entry(key.clone()).or_default().extend(ids.iter().map(|&id| Symbol::new(&file, id)));
        }
        self.files.insert(file.path.clone(), file);
    }

    pub fn remove(&mut self, path: &Path) {
        self.imported.get_mut().remove(path);
        let Some(file) = self.files.remove(path) else { return };
        for key in file.outline.exports.keys() {
            let symbols = self.shared.entry(key.clone()).or_default();
            symbols.retain(|symbol| !Rc::ptr_eq(&symbol.file, &file));
            if symbols.is_empty() {
                self.shared.remove(key);
            }
        }
    }

    pub fn paths_under<'a>(&'a self, folder: &'a Path) -> impl Iterator<Item = &'a PathBuf> {
        self.files.range(folder.to_owned()..).map(|(path, _)| path).take_while(move |path| path.starts_with(folder))
    }

    /// What a name means in a shared table: the file's own definitions if it has any, or else everyone's.
    pub fn lookup(&self, file: &Rc<File>, key: &Key) -> Vec<Symbol> {
        match file.outline.exports.get(key) {
            Some(ids) => ids.iter().map(|&id| Symbol::new(file, id)).collect(),
            None => self.shared.get(key).cloned().unwrap_or_default(),
        }
    }

    fn library_source(&self, path: &Path) -> Option<&'static [u8]> {
        creole_python_library::source(path.strip_prefix(&self.library).ok()?.to_str()?)
    }

    /// A file that is imported, wherever it lies.
    pub fn load(&self, path: &Path) -> Option<Rc<File>> {
        if let Some(known) = self.files.get(path).cloned().or_else(|| self.imported.borrow().get(path).cloned()) {
            return Some(known);
        }
        let is_library = path.starts_with(&self.library);
        let file =
            Rc::new(if is_library { File::from_bytes(path, self.library_source(path)?) } else { File::read(path) }?);
        self.imported.borrow_mut().insert(path.into(), file.clone());
        Some(file)
    }

    /// The address at which an editor can open a file.
    pub fn address(&self, file: &File) -> Option<Url> {
        let uri = file.uri.clone()?;
        let source = self.library_source(&file.path);
        if let Some(source) = source.filter(|&source| std::fs::read(&file.path).ok().as_deref() != Some(source)) {
            // This may make the cache's folder, which is private.
            std::fs::DirBuilder::new().recursive(true).mode(0o700).create(file.path.parent()?).ok()?;
            std::fs::write(&file.path, source).ok()?;
        }
        Some(uri)
    }
}
