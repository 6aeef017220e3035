//! Keeps the workspace, and the checker, in step with the editor and with the disk.

use crate::checking::{Change, Snapshot};
use crate::indexing::is_left_out;
use crate::outline::Language;
use crate::text::Text;
use crate::workspace::{File, Workspace, language_of};
use foldhash::HashMap;
use lsp_types::{DidChangeTextDocumentParams, TextDocumentItem, Url};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::mpsc::Sender;

pub struct Document {
    pub path: PathBuf,
    pub language: Language,
    pub text: Text,
    /// Whether the workspace has yet to see this text.
    is_new: bool,
}

pub struct Documents {
    pub workspace: Workspace,
    pub open: HashMap<Url, Document>,
    indexer: Sender<PathBuf>,
    checker: Sender<Change>,
    /// How many pieces of indexing have been asked for and are not finished.
    pub unfinished: usize,
}

impl Documents {
    pub fn new(workspace: Workspace, indexer: Sender<PathBuf>, checker: Sender<Change>) -> Self {
        Self { workspace, open: HashMap::default(), indexer, checker, unfinished: 0 }
    }

    fn tell_checker(&self, change: Change) {
        // Without a checker there are still answers to give.
        _ = self.checker.send(change);
    }

    fn is_open(&self, path: &Path) -> bool {
        self.open.values().any(|document| document.path == path)
    }

    fn is_in_roots(&self, path: &Path) -> bool {
        let is_searched = |root: &PathBuf| !path.ancestors().take_while(|it| it != root).any(is_left_out);
        self.workspace.roots.iter().any(|root| path.starts_with(root) && is_searched(root))
    }

    /// Has a file or a folder read again, if it is the workspace's.
    pub fn changed_on_disk(&mut self, path: PathBuf) {
        if self.is_in_roots(&path) {
            self.unfinished += usize::from(self.indexer.send(path.clone()).is_ok());
            if path.is_dir() {
                // The checker would take a folder that it is given for a root.
                let roots = self.workspace.roots.iter().filter(|root| path.starts_with(root));
                roots.for_each(|root| self.tell_checker(Change::Disk(root.clone())));
            } else if path.is_file() && language_of(&path).is_some() {
                self.tell_checker(Change::Disk(path));
            }
        } else if !self.is_open(&path) {
            self.workspace.remove(&path);
        }
    }

    pub fn add_root(&mut self, root: PathBuf) {
        self.workspace.roots.push(root.clone());
        self.changed_on_disk(root);
    }

    pub fn remove_root(&mut self, root: &Path) {
        self.workspace.roots.retain(|own| own != root);
        let paths = self.workspace.paths_under(root).filter(|path| !self.is_in_roots(path)).cloned().collect();
        self.forget(paths);
    }

    pub fn gone(&mut self, path: &Path) {
        self.forget(self.workspace.paths_under(path).cloned().collect());
    }

    fn forget(&mut self, mut paths: Vec<PathBuf>) {
        paths.retain(|path| !self.is_open(path) && !path.starts_with(&self.workspace.library));
        for path in paths {
            self.workspace.remove(&path);
            self.tell_checker(Change::Removed(path));
        }
    }

    /// The editor's text of an open document counts, and not the disk's.
    pub fn read(&mut self, file: File) {
        if !self.is_open(&file.path) {
            self.workspace.insert(file);
        }
    }

    fn edited(&self, uri: Url, version: i32) {
        if let Some(Document { path, text, .. }) = self.open.get(&uri) {
            self.tell_checker(Change::Edited(path.clone(), Snapshot { uri, version, source: text.source.clone() }));
        }
    }

    pub fn open(&mut self, item: TextDocumentItem) {
        // A document that is no file gets a path that no file has.
        let path = item.uri.to_file_path().ok().filter(|_| item.uri.scheme() == "file");
        let mut path = path.unwrap_or_else(|| Path::new("/<unsaved>").join(item.uri.as_str().replace('/', "%2F")));
        let named = [Language::Php, Language::Python].into_iter().find(|language| language.name() == item.language_id);
        let Some(language) = language_of(&path).or(named) else { return };
        if language_of(&path).is_none() {
            path.add_extension(if language == Language::Php { "php" } else { "py" });
        }
        self.open.insert(item.uri.clone(), Document { path, language, text: Text::new(item.text), is_new: true });
        self.edited(item.uri, item.version);
    }

    pub fn change(&mut self, parameters: DidChangeTextDocumentParams) {
        let Some(document) = self.open.get_mut(&parameters.text_document.uri) else { return };
        for change in parameters.content_changes {
            match change.range {
                Some(range) => document.text.replace(range, &change.text),
                None => document.text = Text::new(change.text),
            }
        }
        document.is_new = true;
        self.edited(parameters.text_document.uri, parameters.text_document.version);
    }

    pub fn close(&mut self, uri: &Url) {
        if let Some(Document { path, .. }) = self.open.remove(uri) {
            self.tell_checker(Change::Closed(path.clone()));
            self.changed_on_disk(path);
        }
    }

    /// Outlines the documents that have been edited. It waits for a request, so that a burst of edits costs one parse.
    pub fn catch_up(&mut self, except: Option<&Url>) {
        for (uri, document) in self.open.iter_mut().filter(|(uri, document)| document.is_new && Some(*uri) != except) {
            let Document { path, language, text, .. } = &*document;
            self.workspace.insert(File::new(path.clone(), Some(uri.clone()), *language, text.source.clone()));
            document.is_new = false;
        }
    }

    pub fn file(&mut self, uri: &Url) -> Option<Rc<File>> {
        self.catch_up(None);
        let path = self.open.get(uri).map(|document| document.path.clone()).or_else(|| uri.to_file_path().ok())?;
        self.workspace.load(&path)
    }
}
