//! The compiled file. `docs/bytecode.md` gives the format, which every later release must still read.

use crate::relocate::Placeholder;
use crate::{SourceText, Unit};
use serde::{Deserialize, Serialize};
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use twox_hash::XxHash3_128;

pub const EXTENSION: &str = "cbc";
pub const VERSION: u32 = 1;
/// No source starts like this, and a transfer in text mode spoils it.
const MAGIC: &[u8; 8] = b"\x89CBC\r\n\x1a\n";

/// The magic, the version, the length and the checksum.
const HEADER: usize = 8 + 4 + 8 + 16;

/// Why a file cannot be loaded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unreadable {
    Foreign,
    Newer(u32),
    Truncated,
    Damaged,
    Invalid(String),
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Foreign => write!(out, "it is not a compiled file, or its start is damaged"),
            Self::Newer(version) => {
                write!(
                    out,
                    "it needs a newer Creole (its format version is {version}, and this one reads up to {VERSION})"
                )
            }
            Self::Truncated => write!(out, "the compiled file is truncated"),
            Self::Damaged => write!(out, "the compiled file is damaged"),
            Self::Invalid(problem) => write!(out, "the compiled file is damaged ({})", problem.escape_debug()),
        }
    }
}

#[derive(Serialize, Deserialize)]
struct Segments<'a> {
    name: &'a str,
    language: &'a str,
    is_utf8: bool,
    /// The functions whose constants mention the file's own path.
    relocated: Vec<u32>,
    unit: &'a [u8],
    source: Option<&'a [u8]>,
}

/// A compiled file whose checksum holds.
pub struct CompiledFile<'a> {
    segments: Segments<'a>,
    pub checksum: u128,
}

/// Puts the header before a file's segments.
pub fn seal(segments: &[u8]) -> Vec<u8> {
    let (length, checksum) = (segments.len() as u64, XxHash3_128::oneshot(segments));
    [MAGIC, &VERSION.to_le_bytes()[..], &length.to_le_bytes(), &checksum.to_le_bytes(), segments].concat()
}

/// The segments behind a header, and their checksum.
pub fn unseal(bytes: &[u8]) -> Result<(&[u8], u128), Unreadable> {
    let ended = || if MAGIC.starts_with(bytes) { Unreadable::Truncated } else { Unreadable::Foreign };
    let (version, rest) =
        bytes.strip_prefix(MAGIC).ok_or_else(ended)?.split_first_chunk().ok_or(Unreadable::Truncated)?;
    match u32::from_le_bytes(*version) {
        0 => return Err(Unreadable::Damaged),
        1..=VERSION => {}
        newer => return Err(Unreadable::Newer(newer)),
    }
    let (length, rest) = rest.split_first_chunk().ok_or(Unreadable::Truncated)?;
    let (checksum, segments) = rest.split_first_chunk().ok_or(Unreadable::Truncated)?;
    let (length, checksum) = (u64::from_le_bytes(*length), u128::from_le_bytes(*checksum));
    match (XxHash3_128::oneshot(segments) == checksum, length.cmp(&(segments.len() as u64))) {
        (true, std::cmp::Ordering::Equal) => Ok((segments, checksum)),
        (false, std::cmp::Ordering::Greater) => Err(Unreadable::Truncated),
        _ => Err(Unreadable::Damaged),
    }
}

/// Whether a path names a compiled file.
pub fn is_compiled(path: impl AsRef<Path>) -> bool {
    path.as_ref().extension().is_some_and(|extension| extension == EXTENSION)
}

/// Whether some bytes start as a compiled file does, even one that is cut short.
pub fn looks_compiled(bytes: &[u8]) -> bool {
    bytes.starts_with(MAGIC) || (!bytes.is_empty() && MAGIC.starts_with(bytes))
}

/// The names that a source's compiled file may have: `a.x.cbc`, for when another source is named `a` too, and `a.cbc`.
pub fn names_for(source: &Path) -> [PathBuf; 2] {
    [source.with_added_extension(EXTENSION), source.with_extension(EXTENSION)]
}

/// Whether a file is whole, and was compiled from a source of that name.
pub fn is_compiled_from(file: &Path, source: &Path) -> bool {
    let bytes = std::fs::read(file).unwrap_or_default();
    CompiledFile::open(&bytes).is_ok_and(|file| Path::new(file.segments.name).file_name() == source.file_name())
}

/// The path and the bytes of the compiled file that stands for a source. One that is damaged is taken to do so.
pub fn stand_in(source: &Path) -> Option<(PathBuf, Vec<u8>)> {
    // The name comes first, so the checksum is needed only if that differs.
    let is_of_another = |bytes: &[u8]| {
        let name = bytes.get(HEADER..).and_then(|rest| postcard::from_bytes::<&str>(rest).ok()).unwrap_or_default();
        Path::new(name).extension() != source.extension() && CompiledFile::open(bytes).is_ok()
    };
    let [full, short] = names_for(source);
    let read = |path: PathBuf| std::fs::read(&path).ok().map(|bytes| (path, bytes));
    read(full).or_else(|| read(short).filter(|(_, bytes)| !is_of_another(bytes)))
}

/// Compiles a source to the bytes of a file. `compile` is given a path that loading will replace with the real one.
pub fn write<E>(
    name: &str,
    source: &[u8],
    keeps_source: bool,
    compile: impl FnOnce(&str) -> Result<Unit, E>,
) -> Result<Vec<u8>, E> {
    let placeholder = Placeholder::for_source(source);
    let mut unit = compile(&placeholder.0)?;
    if !keeps_source {
        for proto in &mut unit.functions {
            proto.positions.iter_mut().for_each(|position| position.span = crate::Span::default());
        }
    }
    let compressed = keeps_source.then(|| unit.source.compress());
    let segments = Segments {
        name,
        language: unit.functions[unit.main as usize].language,
        is_utf8: str::from_utf8(source).is_ok(),
        relocated: placeholder.mentions(&unit),
        unit: &unit.encode(),
        source: compressed.as_deref(),
    };
    Ok(seal(&postcard::to_allocvec(&segments).expect("every segment has a length")))
}

/// The unit in a file that was asked for by a path, with every function verified.
pub fn verified(asked: &str, bytes: &[u8]) -> Result<Unit, Unreadable> {
    let unit = CompiledFile::open(bytes).and_then(|file| file.unit(&file.own_path(asked)))?;
    unit.verify_all().map(|()| unit).map_err(Unreadable::Invalid)
}

impl<'a> CompiledFile<'a> {
    pub fn open(bytes: &'a [u8]) -> Result<Self, Unreadable> {
        let (segments, checksum) = unseal(bytes)?;
        Ok(Self { segments: postcard::from_bytes(segments).map_err(|_| Unreadable::Damaged)?, checksum })
    }

    pub fn language(&self) -> &'a str {
        self.segments.language
    }

    /// Whether its source was UTF-8.
    pub fn is_utf8(&self) -> bool {
        self.segments.is_utf8
    }

    /// The path that the code takes for its own when it is asked for by a path: its source's, beside the file.
    pub fn own_path(&self, asked: &str) -> String {
        let name = Path::new(self.segments.name).file_name().unwrap_or(OsStr::new("unit"));
        if is_compiled(asked) { Path::new(asked).with_file_name(name).to_string_lossy().into() } else { asked.into() }
    }

    /// The unit, as if it had been compiled at a path. Its functions' bodies are yet to be verified.
    pub fn unit(&self, path: &str) -> Result<Unit, Unreadable> {
        let source = self.segments.source.map(SourceText::from_compressed).unwrap_or_default();
        let mut unit = Unit::decode(self.segments.unit, source).ok_or(Unreadable::Damaged)?;
        unit.is_from_file = true;
        unit.verify_declarations().map_err(Unreadable::Invalid)?;
        if unit.functions[unit.main as usize].language != self.language() {
            return Err(Unreadable::Damaged);
        }
        let placeholder =
            Placeholder::named(std::mem::replace(&mut unit.path, path.into())).ok_or(Unreadable::Damaged)?;
        placeholder.replace(&mut unit, &self.segments.relocated).ok_or(Unreadable::Damaged)?;
        Ok(unit)
    }
}
