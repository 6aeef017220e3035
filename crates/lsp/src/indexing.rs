//! Reads files from disk, away from the thread that answers.

use crate::server::Event;
use crate::workspace::File;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{Receiver, Sender};
use walkdir::{DirEntry, WalkDir};

/// Hidden folders, packages for Node and virtual environments are not the project's own.
pub fn is_left_out(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with('.') || name == "node_modules" || path.join("pyvenv.cfg").is_file()
}

fn is_searched(entry: &DirEntry) -> bool {
    entry.depth() == 0 || !is_left_out(entry.path())
}

/// Reads each file or folder that is named, or reports that it has gone.
pub fn index(paths: &Receiver<PathBuf>, events: &Sender<Event>) -> Option<()> {
    for path in paths {
        if !path.exists() {
            events.send(Event::Gone(path.clone())).ok()?;
        }
        let entries = WalkDir::new(path).sort_by_file_name().into_iter().filter_entry(is_searched).flatten();
        entries
            .filter_map(|entry| File::read(entry.path()))
            .try_for_each(|it| events.send(Event::Read(it.into())))
            .ok()?;
        events.send(Event::Finished).ok()?;
    }
    Some(())
}
