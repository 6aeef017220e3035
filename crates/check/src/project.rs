//! The files, and the tables of what they declare.

use crate::outline::{Entry, Table};
use crate::source::File;
use creole_heap::{HashMap, HashSet};
use std::path::{Component, Path, PathBuf};

/// A path keeps its number for good, even while it has no file.
pub type FileId = usize;

#[derive(Default)]
pub struct Project {
    files: Vec<(PathBuf, Option<File>)>,
    ids: HashMap<PathBuf, FileId>,
    /// The files that have each name, with the number of the entry.
    tables: HashMap<(Table, String), Vec<(FileId, usize)>>,
    /// The folders that were named.
    pub roots: Vec<PathBuf>,
    /// The folders that have, or had, a file anywhere under them.
    pub folders: HashSet<PathBuf>,
    pub file_names: HashSet<String>,
}

fn absolute(path: &Path) -> PathBuf {
    let path = std::path::absolute(path).unwrap_or_else(|_| path.into());
    path.components().fold(PathBuf::new(), |mut plain, part| {
        if part == Component::ParentDir {
            _ = plain.pop()
        } else {
            plain.push(part)
        }
        plain
    })
}

impl Project {
    pub fn add_root(&mut self, root: &Path) {
        self.roots.extend(Some(absolute(root)).filter(|root| root.is_dir() && !self.roots.contains(root)));
    }

    /// The file at an absolute path.
    pub fn id_at(&self, path: &Path) -> Option<FileId> {
        self.ids.get(path).copied().filter(|&id| self.files[id].1.is_some())
    }

    pub fn id_of(&self, path: &Path) -> Option<FileId> {
        self.id_at(&absolute(path))
    }

    pub fn named(&self, path: &Path) -> Option<&File> {
        self.id_of(path).map(|id| self.file(id))
    }

    pub fn file(&self, id: FileId) -> &File {
        self.files[id].1.as_ref().expect("nothing keeps the number of a file that was removed")
    }

    pub fn path(&self, id: FileId) -> &Path {
        &self.files[id].0
    }

    pub fn files(&self) -> impl Iterator<Item = &File> {
        self.files.iter().filter_map(|(_, file)| file.as_ref())
    }

    pub fn insert(&mut self, file: File) {
        let path = absolute(&file.source.path);
        self.remove(&path);
        self.file_names.extend(path.file_name().map(|name| name.to_string_lossy().into()));
        _ = path.ancestors().skip(1).find(|&folder| !self.folders.insert(folder.into()));
        let id = *self.ids.entry(path.clone()).or_insert_with(|| {
            self.files.push((path, None));
            self.files.len() - 1
        });
        for (index, entry) in file.outline.entries.iter().enumerate() {
            self.tables.entry(entry.table.key(&entry.name)).or_default().push((id, index));
        }
        self.files[id].1 = Some(file);
    }

    pub fn remove(&mut self, path: &Path) {
        let Some((id, file)) = self.id_of(path).and_then(|id| Some((id, self.files[id].1.take()?))) else { return };
        for key in file.outline.entries.iter().map(|entry| entry.table.key(&entry.name)).collect::<HashSet<_>>() {
            let listed = self.tables.entry(key.clone()).or_default();
            listed.retain(|(owner, _)| *owner != id);
            if listed.is_empty() {
                self.tables.remove(&key);
            }
        }
    }

    pub fn entries(&self, table: Table, name: &str) -> impl Iterator<Item = (FileId, &Entry)> + Clone + use<'_> {
        let listed = self.tables.get(&table.key(name)).map_or(&[][..], |listed| listed);
        listed.iter().map(|&(id, index)| (id, &self.file(id).outline.entries[index]))
    }

    pub fn has(&self, table: Table, name: &str) -> bool {
        self.tables.contains_key(&table.key(name))
    }
}
