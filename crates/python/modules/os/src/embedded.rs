//! The embedded library as a folder that can only be read, for programs that look at its files.

use std::ffi::CStr;
use std::io::{Error, Result, Seek, Write};
use std::os::fd::{FromRawFd, IntoRawFd};

use creole_python_runtime::import::LIBRARY;

use crate::checked;

/// The part of a path after the library's folder, if it is in that.
pub fn inner_path(path: &CStr) -> Option<&str> {
    let rest = path.to_str().ok()?.strip_prefix(LIBRARY)?;
    (rest.is_empty() || rest.starts_with('/')).then(|| rest.trim_matches('/'))
}

fn missing() -> Error {
    Error::from_raw_os_error(libc::ENOENT)
}

/// Each name in a folder, with its kind and its number.
pub fn entries(folder: &str) -> Result<Vec<(Vec<u8>, u8, u64)>> {
    let prefix = if folder.is_empty() { String::new() } else { format!("{folder}/") };
    let inside = (1..)
        .zip(creole_python_library::paths())
        .filter_map(|(number, path)| Some((number, path.strip_prefix(&prefix)?)));
    let mut entries: Vec<(Vec<u8>, _, _)> = inside
        .map(|(number, rest)| {
            rest.split_once('/')
                .map_or((rest.into(), libc::DT_REG, number), |(name, _)| (name.into(), libc::DT_DIR, number))
        })
        .collect();
    entries.dedup_by(|later, earlier| later.0 == earlier.0);
    if entries.is_empty() { Err(missing()) } else { Ok(entries) }
}

pub fn status(path: &str) -> Result<libc::stat> {
    let (mode, size) = match creole_python_library::source(path) {
        Some(source) => (libc::S_IFREG | 0o444, source.len()),
        None => entries(path).map(|_| (libc::S_IFDIR | 0o555, 0))?,
    };
    // SAFETY: the record is all integers.
    let mut status: libc::stat = unsafe { std::mem::zeroed() };
    (status.st_mode, status.st_size, status.st_nlink) = (mode, size as _, 1);
    status.st_ino = creole_heap::Str::hash_bytes(path.as_bytes());
    Ok(status)
}

/// A descriptor for a copy of a file.
pub fn open(path: &str, flags: i32) -> Result<i32> {
    if flags & libc::O_ACCMODE != libc::O_RDONLY {
        return Err(Error::from_raw_os_error(libc::EROFS));
    }
    let source = creole_python_library::source(path).ok_or_else(missing)?;
    // SAFETY: the name ends in a zero, and the new descriptor is nobody else's.
    let mut file =
        unsafe { std::fs::File::from_raw_fd(checked(libc::memfd_create(c"library".as_ptr(), libc::MFD_CLOEXEC))?) };
    file.write_all(source).and_then(|()| file.rewind()).map(|()| file.into_raw_fd())
}
