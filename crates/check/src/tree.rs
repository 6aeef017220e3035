//! The PHP and Python files under a path.

use creole::Language;
use std::path::{Path, PathBuf};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Reach {
    /// What a program may load, generated files and Composer's packages included.
    Loadable,
    /// What belongs to the project itself.
    Written,
}

pub struct Found {
    pub path: PathBuf,
    pub language: Language,
    pub text: Vec<u8>,
    /// Whether Composer has installed it.
    pub is_dependency: bool,
}

#[derive(Debug)]
pub struct Unreadable {
    pub path: PathBuf,
    pub reason: String,
}

impl std::fmt::Display for Unreadable {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(out, "cannot read {:?}: {}", self.path, self.reason)
    }
}

pub fn language_of(path: &Path, text: &[u8]) -> Option<Language> {
    let first_line = text.split(|&byte| byte == b'\n').next().filter(|line| line.starts_with(b"#!"));
    let is_run_by = |name: &str| first_line.is_some_and(|line| memchr::memmem::find(line, name.as_bytes()).is_some());
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("php" | "phtml") => Some(Language::Php),
        Some("py") => Some(Language::Python),
        _ if is_run_by("python") => Some(Language::Python),
        _ => (is_run_by("php") || text.starts_with(b"<?php")).then_some(Language::Php),
    }
}

fn read(path: PathBuf, is_dependency: bool) -> Result<Found, Unreadable> {
    let refuse = |reason: String| Unreadable { path: path.clone(), reason };
    let text = std::fs::read(&path).map_err(|error| refuse(error.to_string()))?;
    let language = language_of(&path, &text).ok_or_else(|| refuse("it is neither PHP nor Python".into()))?;
    Ok(Found { path, language, text, is_dependency })
}

/// A bad pattern in a file of ignores leaves nothing unread.
fn unreadable(root: &Path, error: &ignore::Error) -> Option<Unreadable> {
    let path = if let ignore::Error::WithPath { path, .. } = error { path } else { root };
    let cause = error.io_error()?;
    Some(Unreadable { path: path.into(), reason: std::error::Error::source(cause).unwrap_or(cause).to_string() })
}

fn is_installed(folder: &Path, reach: Reach) -> bool {
    folder.ends_with("node_modules")
        || (reach == Reach::Written && folder.ends_with("vendor"))
        || folder.join("pyvenv.cfg").exists()
}

/// In the order of their names. Below the root, no link is followed, and hidden files and environments are left out.
pub fn sources(root: &Path, reach: Reach) -> impl Iterator<Item = Result<Found, Unreadable>> {
    let is_wanted = move |entry: &ignore::DirEntry| {
        !(entry.file_type().is_some_and(|kind| kind.is_dir()) && is_installed(entry.path(), reach))
    };
    // An environment tells Git to ignore all that is in it.
    let heeds_ignores = reach == Reach::Written && !is_installed(root, reach);
    let mut walk = ignore::WalkBuilder::new(root);
    walk.standard_filters(heeds_ignores).hidden(true).require_git(false).git_global(false);
    let mut packages: Option<PathBuf> = None;
    walk.sort_by_file_name(Ord::cmp).filter_entry(is_wanted).build().filter_map(move |entry| {
        let entry = match entry {
            Ok(entry) => entry,
            Err(error) => return unreadable(root, &error).map(Err),
        };
        let (path, kind) = (entry.path(), entry.file_type()?);
        if entry.depth() == 0 {
            return (!path.is_dir()).then(|| read(entry.into_path(), false));
        }
        packages.take_if(|packages| !path.starts_with(packages));
        if packages.is_none() && entry.file_name() == "vendor" && path.join("autoload.php").exists() {
            packages = Some(path.into());
        }
        let is_source = kind.is_file() && language_of(path, b"").is_some();
        is_source.then(|| read(path.strip_prefix(".").unwrap_or(path).into(), packages.is_some()))
    })
}
