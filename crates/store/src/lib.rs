//! A table of bytes with a fixed size, in memory that threads and processes share.

mod table;

use memmap2::MmapMut;
use rustix::fs::{FlockOperation, MemfdFlags, fcntl_lock, memfd_create};
use std::fs::File;
use std::io;
use std::os::fd::AsRawFd;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

pub use table::{Counter, Entry, Table};

pub struct Store {
    file: File,
    /// The file's lock keeps other processes out, and this one other threads.
    memory: Mutex<MmapMut>,
}

impl Store {
    /// A new store, which lasts as long as any process has it open. Its size is brought between 64 KB and 2 GB.
    pub fn new(size: u64) -> io::Result<Self> {
        let file = File::from(memfd_create("creole-store", MemfdFlags::CLOEXEC)?);
        file.set_len(size.clamp(64 << 10, 2 << 30).next_multiple_of(4096))?;
        Self::map(file)
    }

    /// The store of another process.
    pub fn open(path: &Path) -> io::Result<Self> {
        Self::map(File::options().read(true).write(true).open(path)?)
    }

    fn map(file: File) -> io::Result<Self> {
        // SAFETY: the file has no name and never changes its length, and its bytes are only reached under its lock.
        let memory = Mutex::new(unsafe { MmapMut::map_mut(&file) }?);
        Ok(Self { file, memory })
    }

    /// What another process of this user opens it by, while this one lives.
    pub fn path(&self) -> PathBuf {
        format!("/proc/{}/fd/{}", std::process::id(), self.file.as_raw_fd()).into()
    }

    /// Works on the table while nobody else can. The system frees the lock of a process that dies.
    pub fn with<T>(&self, work: impl FnOnce(&mut Table<'_>) -> T) -> io::Result<T> {
        let mut memory = self.memory.lock().unwrap_or_else(PoisonError::into_inner);
        rustix::io::retry_on_intr(|| fcntl_lock(&self.file, FlockOperation::LockExclusive))?;
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs();
        let result = work(&mut Table::open(&mut memory, now));
        fcntl_lock(&self.file, FlockOperation::Unlock)?;
        Ok(result)
    }
}
