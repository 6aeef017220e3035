//! What the files of an installed package say about it.

use creole_heap::Value;
use creole_python_runtime::{State, attribute, import, iteration, system};
use creole_vm::{Cx, Result};
use std::path::{Path, PathBuf};

fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
    folder.read_dir().into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}

/// The folders in which a module is looked for.
pub fn search_path(cx: &mut Cx, name: &str) -> Result<Vec<PathBuf>> {
    let package = name.rsplit_once('.').map(|(package, _)| cx.state::<State>().modules.find(cx, package).cloned());
    let path = match package {
        Some(package) => {
            package.map(|package| attribute::find(cx, &package, &"__path__".into())).transpose()?.flatten()
        }
        None => system::get(cx, "path").or_else(|| Some((&cx.state::<State>().path).into())),
    };
    let folders = path.map(|path| iteration::collect(cx, &path)).transpose()?.unwrap_or_default();
    let folders =
        folders.iter().filter_map(Value::as_str).filter(|folder| !folder.starts_with(import::LIBRARY.as_bytes()));
    Ok(folders.map(|folder| PathBuf::from(&*folder.lossy())).collect())
}

/// The file of the extension that a module is, for whichever version of CPython.
pub fn extension(folders: &[PathBuf], leaf: &str) -> Option<PathBuf> {
    let is_it = |name: &String| name.ends_with(".so") && name.split('.').next() == Some(leaf);
    folders.iter().find_map(|folder| names_in(folder).find(is_it).map(|name| folder.join(name)))
}

/// The first of some folders that has a top-level package or module.
pub fn home<'a>(folders: &'a [PathBuf], name: &str) -> Option<&'a PathBuf> {
    let has_source = |folder: &&PathBuf| {
        folder.join(name).join("__init__.py").is_file() || folder.join(format!("{name}.py")).is_file()
    };
    let has_any =
        |folder: &&PathBuf| folder.join(name).is_dir() || extension(std::slice::from_ref(folder), name).is_some();
    folders.iter().find(has_source).or_else(|| folders.iter().find(has_any))
}

/// Whether an installer keeps a folder, so that what is in it is not the program's own code.
pub fn is_for_installed(folder: &Path) -> bool {
    folder.ends_with("site-packages")
        || folder.ends_with("dist-packages")
        || names_in(folder).any(|name| name.ends_with(".dist-info"))
}

/// Any extension within a package's folder.
pub fn any_extension(folder: &Path) -> Option<PathBuf> {
    let mut files = walkdir::WalkDir::new(folder).into_iter().flatten().map(walkdir::DirEntry::into_path);
    files.find(|path| {
        path.to_str()
            .is_some_and(|path| path.ends_with(".so") && (path.contains(".cpython-") || path.contains(".abi3.")))
    })
}

/// The name by which a package is installed, such as `pillow` for `PIL`.
pub fn distribution(home: &Path, package: &str) -> Option<String> {
    let owns = |record: String| {
        record.lines().any(|line| line.strip_prefix(package).is_some_and(|rest| rest.starts_with(['/', '.'])))
    };
    let mut records = names_in(home).filter(|name| name.ends_with(".dist-info"));
    Some(
        records
            .find(|name| std::fs::read_to_string(home.join(name).join("RECORD")).is_ok_and(owns))?
            .split('-')
            .next()?
            .into(),
    )
}
