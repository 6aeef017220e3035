//! Compiled units and their profiles on disk. A file is named for a source's path and options, and starts with a hash of all that
//! decides its contents, and of those. So one that is stale, damaged or half written is only a miss.

use creole_bytecode::{Diagnostic, SourceText, Unit};
use std::cell::RefCell;
use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use twox_hash::XxHash3_128;

/// A shorter source compiles about as fast as its file would be read.
const SHORTEST_SOURCE: usize = 1024;
const LONGEST_KEPT: Duration = Duration::from_secs(30 * 24 * 60 * 60);
/// One write in this many removes old files.
const WRITES_PER_SWEEP: u128 = 512;
const EXTENSION: &str = "unit";

type Compiled = Result<Arc<Unit>, Diagnostic>;

/// A source, and how a unit from the cache comes by it.
#[derive(Clone, Copy)]
enum Text<'a> {
    Copied(&'a [u8]),
    /// The cache's file has it compressed, and the unit keeps it so.
    Compressed(&'a [u8]),
    /// It is part of this build, so it needs neither a copy nor a hash.
    Embedded(&'static [u8]),
}

struct Cache {
    folder: PathBuf,
    /// Tells this build of Creole from any other.
    build: String,
}

thread_local! {
    static CACHE: RefCell<Option<Cache>> = const { RefCell::new(None) };
}

/// Sets where the thread's worker keeps compiled units.
pub fn set_folder(folder: Option<&Path>) {
    let program = || std::env::current_exe().and_then(fs::metadata).ok();
    CACHE.set(folder.and_then(|folder| {
        let build =
            program().map(|file| format!("{} {} {} {}", file.ino(), file.len(), file.mtime(), file.mtime_nsec()))?;
        Some(Cache { folder: std::path::absolute(folder).ok()?, build })
    }));
}

pub fn compile_php(source: creole_php_runtime::Source<'_>) -> Compiled {
    let compile = || creole_compose::compile_php(source);
    // Each `include` compares its text with that of the unit.
    let text = Text::Copied(source.text);
    match (source.internal, source.starts_in_code) {
        (true, _) => through_cache(&format!("php {}", XxHash3_128::oneshot(source.text)), text, compile),
        (_, false) if source.path.starts_with('/') => {
            through_cache(&format!("php {} {}", source.short_tags, source.path), text, compile)
        }
        _ => compile(),
    }
}

pub fn compile_python(source: creole_python_runtime::Source<'_>) -> Compiled {
    let compile = || creole_compose::compile_python(source);
    if !source.path.starts_with('/') {
        return compile();
    }
    let text = creole_python_library::embedded(source.text).map_or(Text::Compressed(source.text), Text::Embedded);
    through_cache(&format!("python {:?} {}", source.options, source.path), text, compile)
}

fn through_cache(name: &str, text: Text<'_>, compile: impl FnOnce() -> Compiled) -> Compiled {
    CACHE.with_borrow(|cache| {
        let (Text::Copied(bytes) | Text::Compressed(bytes) | Text::Embedded(bytes)) = text;
        let Some(cache) = cache.as_ref().filter(|_| bytes.len() >= SHORTEST_SOURCE) else { return compile() };
        let file = cache.file_for(name);
        let hash = (!matches!(text, Text::Embedded(_))).then(|| XxHash3_128::oneshot(bytes));
        let origin = XxHash3_128::oneshot(format!("{} {name} {hash:?}", cache.build).as_bytes());
        if let Some(unit) = read(&file, origin, |encoded| decode(encoded, text)) {
            return Ok(Arc::new(unit));
        }
        let unit = compile()?;
        let encoded = encode(&unit, text);
        drop(cache.write(&file, origin, &encoded));
        // Decoded, it takes a fraction of the memory.
        Ok(decode(&encoded, text).map_or(unit, Arc::new))
    })
}

/// The length of the compressed source, that source if any, and the unit.
fn encode(unit: &Unit, text: Text<'_>) -> Vec<u8> {
    let compressed = if let Text::Compressed(_) = text { unit.source.compress() } else { Vec::new() };
    [&compressed.len().to_le_bytes()[..], &compressed, &unit.encode()].concat()
}

fn decode(encoded: &[u8], text: Text<'_>) -> Option<Unit> {
    let (length, rest) = encoded.split_first_chunk()?;
    let (compressed, unit) = rest.split_at_checked(usize::from_le_bytes(*length))?;
    let source = match text {
        Text::Copied(bytes) => SourceText::new(bytes.to_vec()),
        Text::Compressed(_) => SourceText::from_compressed(compressed),
        Text::Embedded(bytes) => SourceText::new(bytes),
    };
    Unit::decode(unit, source)
}

fn seal(origin: u128, encoded: &[u8]) -> [u8; 16] {
    (origin ^ XxHash3_128::oneshot(encoded)).to_le_bytes()
}

fn read<T>(file: &Path, origin: u128, decode: impl FnOnce(&[u8]) -> Option<T>) -> Option<T> {
    let bytes = fs::read(file).ok()?;
    let (stated, encoded) = bytes.split_first_chunk()?;
    (*stated == seal(origin, encoded)).then(|| decode(encoded))?
}

/// The type profiles of units. One outlasts changes to its source, since it knows which functions it still fits.
pub struct Profiles;

impl Profiles {
    /// Does something with the cache, a unit's file there, and what that is sealed with.
    fn with_file<T>(path: &str, work: impl FnOnce(&Cache, &Path, u128) -> Option<T>) -> Option<T> {
        CACHE.with_borrow(|cache| {
            let (cache, name) = (cache.as_ref()?, format!("profile {path}"));
            work(cache, &cache.file_for(&name), XxHash3_128::oneshot(format!("{} {name}", cache.build).as_bytes()))
        })
    }
}

impl creole_jit::Archive for Profiles {
    fn read(&self, path: &str) -> Option<Vec<u8>> {
        Self::with_file(path, |_, file, origin| read(file, origin, |profile| Some(profile.to_vec())))
    }

    fn write(&self, path: &str, profile: &[u8]) {
        Self::with_file(path, |cache, file, origin| cache.write(file, origin, profile).ok());
    }
}

impl Cache {
    fn file_for(&self, name: &str) -> PathBuf {
        self.folder.join(format!("{:032x}.{EXTENSION}", XxHash3_128::oneshot(name.as_bytes())))
    }
    fn write(&self, file: &Path, origin: u128, encoded: &[u8]) -> io::Result<()> {
        DirBuilder::new().recursive(true).mode(0o700).create(&self.folder)?;
        let mut draft = tempfile::Builder::new().suffix(&format!(".{EXTENSION}")).tempfile_in(&self.folder)?;
        draft.write_all(&[&seal(origin, encoded)[..], encoded].concat())?;
        draft.persist(file)?;
        if origin.is_multiple_of(WRITES_PER_SWEEP) { self.sweep() } else { Ok(()) }
    }

    /// Most files that have not been written for long belong to sources that are gone. The others are made again.
    fn sweep(&self) -> io::Result<()> {
        for entry in fs::read_dir(&self.folder)?.flatten() {
            let is_old = entry.metadata()?.modified()?.elapsed().is_ok_and(|age| age > LONGEST_KEPT);
            if is_old && entry.path().extension().is_some_and(|extension| extension == EXTENSION) {
                fs::remove_file(entry.path())?;
            }
        }
        Ok(())
    }
}
