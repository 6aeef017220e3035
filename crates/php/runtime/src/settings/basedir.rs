//! `open_basedir`: the folders that PHP's functions for files keep to.

use crate::errors::{Level, current_function, warn};
use creole_vm::{Cx, Result};
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};

/// The reason in the warning that follows a refusal to open something.
pub const REFUSAL: &str = "Operation not permitted";
/// The system follows no more links than this in one path.
const MAX_LINKS: usize = 40;

#[derive(Default)]
pub struct Restriction {
    /// The setting; empty for no restriction.
    text: String,
}

/// Goes from a real path along another, through links. What does not exist is taken as written, and has no way out.
fn follow(real: &mut PathBuf, path: &Path, links: &mut usize) -> Option<()> {
    for step in path.components() {
        if step == Component::ParentDir {
            real.is_dir().then(|| real.pop())?;
        } else if step != Component::CurDir {
            real.push(step);
            if let Ok(target) = real.read_link() {
                *links = links.checked_sub(1)?;
                real.pop();
                follow(real, &target, links)?;
            }
        }
    }
    Some(())
}

fn real_path(path: &[u8]) -> Option<PathBuf> {
    // Whether a longer path is a link cannot be asked.
    const LONGEST: usize = 4095;
    let (path, mut links) = (Path::new(OsStr::from_bytes(path)), MAX_LINKS);
    let mut real = if path.is_absolute() { PathBuf::new() } else { std::env::current_dir().ok()? };
    follow(&mut real, path, &mut links)?;
    (real.as_os_str().len() <= LONGEST).then_some(real)
}

fn folders(setting: &str) -> impl Iterator<Item = &str> {
    setting.split(':').filter(|folder| !folder.is_empty())
}

impl Restriction {
    pub fn allows(&self, path: &[u8]) -> bool {
        let is_inside = |real: PathBuf| {
            folders(&self.text).filter_map(|folder| real_path(folder.as_bytes())).any(|base| real.starts_with(base))
        };
        self.text.is_empty() || real_path(path).is_some_and(is_inside)
    }

    /// Takes a new setting, and says whether it may. A running program can only narrow the old one, and its folders
    /// stay where they are when the working folder changes.
    pub(super) fn change(&mut self, setting: &str, is_running: bool) -> bool {
        if !is_running || (self.text.is_empty() && setting.is_empty()) {
            self.text = setting.into();
            return true;
        }
        let narrowed = |folder: &str| {
            let is_narrower =
                self.text.is_empty() || (self.allows(folder.as_bytes()) && folder.split('/').all(|step| step != ".."));
            real_path(folder.as_bytes())
                .filter(|_| is_narrower)?
                .to_str()
                .filter(|it| !it.contains(':'))
                .map(String::from)
        };
        let all = folders(setting).map(narrowed).collect::<Option<Vec<_>>>().filter(|all| !all.is_empty());
        all.map(|all| self.text = all.join(":")).is_some()
    }
}

/// Whether a path is within reach.
pub fn allows(cx: &mut Cx, path: &[u8]) -> bool {
    super::of(cx).open_basedir.allows(path)
}

/// The same, with a warning from a function if it is not.
pub fn check_for(cx: &mut Cx, function: &str, path: &[u8]) -> Result<bool> {
    if allows(cx, path) { Ok(true) } else { refuse(cx, function, path) }
}

fn refuse(cx: &mut Cx, function: &str, path: &[u8]) -> Result<bool> {
    let before = format!("{function}(): open_basedir restriction in effect. File(");
    let after = format!(") is not within the allowed path(s): ({})", super::of(cx).open_basedir.text);
    warn(cx, Level::Warning, [before.as_bytes(), path, after.as_bytes()].concat()).map(|()| false)
}

/// The same, from the running builtin.
pub fn check(cx: &mut Cx, path: &[u8]) -> Result<bool> {
    check_for(cx, current_function(cx), path)
}

/// The same, but the warning has the real path.
pub fn check_real(cx: &mut Cx, path: &[u8]) -> Result<bool> {
    if allows(cx, path) {
        return Ok(true);
    }
    let real = real_path(path);
    refuse(cx, current_function(cx), real.as_ref().map_or(path, |real| real.as_os_str().as_bytes()))
}
