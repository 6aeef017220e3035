//! What a worker that is reused knows of the files that it has run, so that including one again costs one `stat`.

use crate::local;
use creole_heap::{HashMap, HashSet};
use creole_io::{RealPaths, Stamp};
use creole_vm::{Cx, Linked};
use std::cell::{Cell, RefCell};
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// About how much memory linked code takes for each byte of its source, and for each unit.
const WEIGHTS: (usize, usize) = (12, 4096);

/// About how many bytes of source a short function has.
const FUNCTION_LENGTH: usize = 100;

#[derive(Clone, Copy)]
pub(crate) struct Loaded {
    pub unit: &'static Linked,
    /// Whether its source is not UTF-8.
    pub has_strays: bool,
}

struct Known {
    loaded: Loaded,
    /// None if the file was read so soon after a change that another could leave the same stamp.
    stamp: Option<Stamp>,
    /// The start of the environment that last found it current.
    checked: SystemTime,
}

#[derive(Default)]
pub struct Sources {
    /// By the absolute path that was asked for, which may go through links.
    known: RefCell<HashMap<OsString, Known>>,
    /// Whether a file is taken not to change unless the program itself has written it.
    pub skips_checks: Cell<bool>,
    /// About how many bytes belong to code whose source has changed. They cannot be freed.
    pub waste: Cell<usize>,
}

/// What the running program may have changed.
struct Changes {
    start: SystemTime,
    names: HashSet<OsString>,
    is_anything: bool,
}

impl Default for Changes {
    fn default() -> Self {
        Self { start: SystemTime::now(), names: HashSet::default(), is_anything: false }
    }
}

/// Notes that the program writes a file, or with `None` any file, so that it will not be given the old code.
pub fn note_change(cx: &mut Cx, path: Option<&[u8]>) {
    const MOST_NAMES: usize = 1024;
    if cx.is_reused {
        let changes = local::<Changes>(cx);
        match path.and_then(|path| Path::new(OsStr::from_bytes(path)).file_name()) {
            Some(name) if changes.names.len() < MOST_NAMES => _ = changes.names.insert(name.into()),
            _ => changes.is_anything = true,
        }
    }
}

/// A file that exists.
pub(crate) struct Located {
    pub real_path: String,
    /// Its code, if it need not be read.
    pub loaded: Option<Loaded>,
    /// The path and the bytes of the compiled file that stands for it, if it is absent.
    pub stand_in: Option<(PathBuf, Vec<u8>)>,
    entry: Option<(OsString, Option<Stamp>)>,
}

fn text_of(path: PathBuf) -> String {
    path.into_os_string().into_string().unwrap_or_else(|path| path.to_string_lossy().into())
}

/// With `is_once`, a file that this environment has already found is not looked at again.
pub(crate) fn locate(cx: &mut Cx, path: &Path, is_once: bool) -> Option<Located> {
    let real_paths = cx.state::<RealPaths>();
    look_up(cx, path, is_once, |entry| {
        Some(Located { real_path: text_of(real_paths.of(path)?), loaded: None, stand_in: None, entry })
    })
}

/// The same for a source that is absent, and has a compiled file in its place.
pub(crate) fn locate_compiled(cx: &mut Cx, source: &Path, is_once: bool) -> Option<Located> {
    let real_paths = cx.state::<RealPaths>();
    let unread = |entry| {
        let stand_in = Some(creole_bytecode::file::stand_in(source)?);
        let real_path = text_of(real_paths.of_name(source)?);
        Some(Located { real_path, loaded: None, stand_in, entry })
    };
    // The same file may also be asked for by its own name, or for a source with another extension.
    let is_same = |located: &Located| Path::new(&located.real_path).file_name() == source.file_name();
    let mut files = creole_bytecode::file::names_for(source).into_iter();
    match cx.is_reused {
        true => files.find_map(|file| look_up(cx, &file, is_once, unread).filter(is_same)),
        false => unread(None),
    }
}

fn look_up(
    cx: &mut Cx,
    path: &Path,
    is_once: bool,
    unread: impl Fn(Option<(OsString, Option<Stamp>)>) -> Option<Located>,
) -> Option<Located> {
    if !cx.is_reused {
        return unread(None);
    }
    let absolute =
        if path.is_absolute() { path.into() } else { std::borrow::Cow::from(std::env::current_dir().ok()?.join(path)) };
    let (sources, changes) = (cx.state::<Sources>(), local::<Changes>(cx));
    let is_own = changes.is_anything || (!changes.names.is_empty() && changes.names.contains(path.file_name()?));
    let mut all = sources.known.borrow_mut();
    let Some(known) = all.get_mut(absolute.as_os_str()) else {
        return unread(Some((absolute.as_os_str().into(), Stamp::of(path)?.if_settled())));
    };
    if is_own || !(sources.skips_checks.get() || (is_once && known.checked == changes.start)) {
        let stamp = Stamp::of(path)?;
        // A program that is under way stays with the code that it began with.
        if known.stamp != Some(stamp) && (is_own || stamp.changed() <= changes.start) {
            return unread(Some((absolute.as_os_str().into(), stamp.if_settled())));
        }
    }
    known.checked = changes.start;
    Some(Located {
        real_path: known.loaded.unit.unit.path.clone(),
        loaded: Some(known.loaded),
        stand_in: None,
        entry: None,
    })
}

/// Remembers what a file has been found to hold.
pub(crate) fn remember(cx: &mut Cx, located: Located, loaded: Loaded) {
    let Some((path, stamp)) = located.entry else { return };
    let (sources, checked) = (cx.state::<Sources>(), local::<Changes>(cx).start);
    let earlier = sources.known.borrow_mut().insert(path, Known { loaded, stamp, checked });
    if let Some(old) = earlier.map(|it| it.loaded.unit).filter(|&old| !std::ptr::eq(old, loaded.unit)) {
        // A compiled file may have no source.
        let length = old.unit.source.len().max(old.unit.functions.len() * FUNCTION_LENGTH);
        sources.waste.update(|waste| waste + length * WEIGHTS.0 + WEIGHTS.1);
    }
}
