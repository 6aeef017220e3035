//! The Python half of the standard library, from the `rustpython-pylib` crate, under the PSF licence.
//! The folder `own` adds what CPython writes in C, where that is seldom run.

static SOURCES: &[u8] = include_bytes!(concat!(env!("OUT_DIR"), "/sources"));
/// Each file's path, offset and length, by path.
static INDEX: &[(&str, usize, usize)] = include!(concat!(env!("OUT_DIR"), "/index.rs"));

/// A file's source, by a path such as `json/decoder.py`.
pub fn source(path: &str) -> Option<&'static [u8]> {
    let (_, offset, length) = INDEX[INDEX.binary_search_by_key(&path, |entry| entry.0).ok()?];
    Some(&SOURCES[offset..offset + length])
}

/// The same text for good, if it lies within the library. It is then UTF-8 with plain newlines. Its bytes are not
/// read, so their pages stay out of memory.
pub fn embedded(text: &[u8]) -> Option<&'static [u8]> {
    SOURCES.get(text.as_ptr().addr().checked_sub(SOURCES.as_ptr().addr())?..)?.get(..text.len())
}

pub fn paths() -> impl Iterator<Item = &'static str> {
    INDEX.iter().map(|entry| entry.0)
}

/// Whether a file is one of those in the folder `own`.
pub fn is_own(path: &str) -> bool {
    include!(concat!(env!("OUT_DIR"), "/own.rs")).contains(&path)
}
