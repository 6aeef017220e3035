//! Telling that a file has changed without reading it.

use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Two changes that are closer than this may get the same time from a file system.
const COARSEST_CLOCK: Duration = Duration::from_secs(2);

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Stamp {
    identity: (u64, u64),
    length: u64,
    changed: SystemTime,
}

impl Stamp {
    pub fn of(path: &Path) -> Option<Self> {
        let file = path.metadata().ok()?;
        let changed = UNIX_EPOCH + Duration::new(file.ctime().max(0) as u64, file.ctime_nsec() as u32);
        Some(Self { identity: (file.dev(), file.ino()), length: file.len(), changed })
    }

    pub fn changed(self) -> SystemTime {
        self.changed
    }

    /// Itself, if any later change will give another stamp.
    pub fn if_settled(self) -> Option<Self> {
        self.changed.elapsed().is_ok_and(|age| age > COARSEST_CLOCK).then_some(self)
    }
}
