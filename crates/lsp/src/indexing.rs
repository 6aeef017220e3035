//! Reads files from disk, away from the thread that answers.

use crate::server::Event;
use crate::workspace::File;
use std::path::PathBuf;
use std::sync::mpsc::{Receiver, Sender};
use walkdir::{DirEntry, WalkDir};

/// Hidden folders, packages for Node and virtual environments are not the project's own.
fn is_searched(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_foreign = || name.starts_with('.') || name == "node_modules" || entry.path().join("pyvenv.cfg").is_file();
    entry.depth() == 0 || !entry.file_type().is_dir() || !is_foreign()
}

/// Reads each file or folder that is named, or reports that it has gone.
pub fn index(paths: &Receiver<PathBuf>, events: &Sender<Event>) -> Option<()> {
    for path in paths {
        if !path.exists() {
            events.send(Event::Gone(path.clone())).ok()?;
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        entries.filter_map(|entry| File::read(entry.path())).try_for_each(|it| events.send(Event::Read(it.into()))).ok()?;
        events.send(Event::Finished).ok()?;
    }
    Some(())
}
