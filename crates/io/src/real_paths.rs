//! Real paths, without reading a link at every level for each file of a folder.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::OsString;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

const MOST_FOLDERS: usize = 4096;

/// A folder's device and number, and when it last changed, as it does when it is moved.
type Identity = (u64, u64, i64, i64);

#[derive(Default)]
pub struct RealPaths(RefCell<HashMap<OsString, (Identity, PathBuf)>>);

impl RealPaths {
    fn of_folder(&self, folder: &Path) -> Option<PathBuf> {
        let identity = |path: &Path| path.metadata().ok().map(|it| (it.dev(), it.ino(), it.ctime(), it.ctime_nsec()));
        let (now, mut known) = (identity(folder)?, self.0.borrow_mut());
        if let Some((before, real)) = known.get(folder.as_os_str())
            && *before == now
            && (real.as_os_str() == folder.as_os_str() || identity(real) == Some(now))
        {
            return Some(real.clone());
        }
        let real = folder.canonicalize().ok()?;
        if known.len() < MOST_FOLDERS || known.contains_key(folder.as_os_str()) {
            known.insert(folder.into(), (now, real.clone()));
        }
        Some(real)
    }

    /// The real path that a file of this name would have, which need not exist.
    pub fn of_name(&self, path: &Path) -> Option<PathBuf> {
        let folder = path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."));
        Some(self.of_folder(folder)?.join(path.file_name()?))
    }

    /// The real path of a file that exists.
    pub fn of(&self, path: &Path) -> Option<PathBuf> {
        if path.symlink_metadata().ok()?.is_file() { self.of_name(path) } else { path.canonicalize().ok() }
    }
}
