//! Importing in CPython, and saying why that cannot be done.

use super::{Need, Placement, folders, is_on_trial, package_of};
use crate::discovery::{self, Installation, Problem};
use crate::{ours, route};
use creole_heap::{List, Value};
use creole_python_runtime::{State, errors, import, report, system};
use creole_vm::{Cx, Raised, Result};
use std::cell::OnceCell;
use std::path::PathBuf;

#[derive(Default)]
struct Found {
    loaded: OnceCell<Installation>,
    package_folders: OnceCell<Vec<PathBuf>>,
}

pub fn look_for<T>(cx: &mut Cx, find: fn(Option<&str>, Option<&std::path::Path>) -> T) -> T {
    let environment = cx.state::<State>().settings.borrow().environment.clone();
    find(environment.as_deref(), cx.state::<Placement>().cache_folder.get().map(PathBuf::as_path))
}

/// Adds the folders of CPython's own packages to the path, if the program asks for one of those. Says whether it has.
pub fn adopt_folders(cx: &mut Cx, package: &str) -> Result<bool> {
    let settings = cx.state::<State>().settings.borrow().clone();
    let importer = cx.frames().filter_map(|frame| frame.code().path()).find(|path| !path.contains("/importlib/"));
    let is_ours = importer.is_some_and(|path| path.starts_with(import::LIBRARY));
    if is_ours || package.starts_with('_') || settings.skips_site || settings.environment.is_some() || is_on_trial(cx)?
    {
        return Ok(false);
    }
    let theirs = cx.state::<Found>().package_folders.get_or_init(|| {
        look_for(cx, discovery::find)
            .map(|it| it.package_folders.iter().map(PathBuf::from).collect())
            .unwrap_or_default()
    });
    let known = folders::search_path(cx, package)?;
    let new: Vec<_> = theirs.iter().filter(|folder| !known.contains(folder) && folder.is_dir()).cloned().collect();
    let path = system::get(cx, "path").map_or(Some(cx.state::<State>().path.clone()), |path| path.as_list().cloned());
    let Some(path) = path.filter(|_| folders::home(&new, package).is_some()) else { return Ok(false) };
    new.iter().for_each(|folder| path.push(cx, &*folder.to_string_lossy()));
    Ok(true)
}

fn refuse(cx: &mut Cx, package: &str, need: Option<&Need>, Problem { cause, cure }: Problem) -> Raised {
    let reason = need.map_or("CREOLE_PACKAGES says so".into(), |need| format!("it needs {}", need.module));
    let message = format!("'{package}' must run in CPython, because {reason}, but {cause}. To fix this, run: {cure}");
    errors::raise_with(cx, &errors::IMPORT_ERROR, message, [("name", package.into())])
}

/// What is wrong with an extension, if it was built for other versions of CPython only.
fn mismatch(need: &Need, installation: &Installation) -> Option<Problem> {
    let (leaf, tag) = need.file.file_name()?.to_str()?.split_once('.')?;
    let fits = |suffix: &str| need.file.with_file_name(format!("{leaf}{suffix}")).is_file();
    if [&*installation.extension_suffix, ".abi3.so", ".so"].into_iter().any(fits) {
        return None;
    }
    let package = package_of(&need.module).trim_end_matches("'s extensions");
    let home = need.file.ancestors().skip(1).find(|folder| folders::is_for_installed(folder));
    let distribution = home.and_then(|home| folders::distribution(home, package)).unwrap_or(package.into());
    let target = home.filter(|home| !installation.package_folders.iter().any(|own| *home == std::path::Path::new(own)));
    let target = target.map(|home| format!(" --upgrade --target '{}'", home.display())).unwrap_or_default();
    Some(Problem {
        cause: format!(
            "that was built for {}, and '{}' is CPython {}",
            tag.trim_end_matches(".so"),
            installation.executable,
            installation.version
        ),
        cure: format!("{} -m pip install --force-reinstall{target} {distribution}", installation.executable),
    })
}

fn load(cx: &mut Cx, need: Option<&Need>) -> std::result::Result<&'static Installation, Problem> {
    let loaded = &cx.state::<Found>().loaded;
    let installation = loaded.get().cloned().map_or_else(|| look_for(cx, discovery::find_loadable), Ok)?;
    need.and_then(|need| mismatch(need, &installation)).map_or(Ok(()), Err)?;
    route::connect(cx, &installation).map_err(|why| Problem {
        cause: format!("'{}' cannot be loaded ({why})", installation.library),
        cure: "sudo apt install python3 libpython3-dev && export CREOLE_PYTHON=/usr/bin/python3".into(),
    })?;
    Ok(loaded.get_or_init(|| installation))
}

fn search_path(cx: &mut Cx, module: &str) -> Result<Value> {
    Ok(folders::search_path(cx, package_of(module))?
        .iter()
        .map(|folder| folder.to_string_lossy().into_owned())
        .collect::<List>()
        .into())
}

/// Imports a module of a package that has moved.
pub fn import(cx: &mut Cx, module: &str) -> Result<Value> {
    let path = search_path(cx, module)?;
    ours::side(cx, "import_module", &[module.into(), path])
}

/// Has a module's package run in CPython from now on, and imports the module.
pub fn move_package(cx: &mut Cx, module: &str, need: Option<Need>) -> Result<Value> {
    let (package, state) = (package_of(module), cx.state::<State>());
    let installation = load(cx, need.as_ref()).map_err(|problem| refuse(cx, package, need.as_ref(), problem))?;
    if state.settings.borrow().is_verbose {
        let reason = need.as_ref().map_or("CREOLE_PACKAGES says so".into(), |need| format!("it needs {}", need.module));
        report::complain(
            cx,
            &format!(
                "import {package} # in CPython {} ({}), because {reason}\n",
                installation.version, installation.executable
            ),
        );
    }
    ours::side(cx, "take_over", &[package.into()])?;
    cx.state::<Placement>().moved.borrow_mut().insert(package.into(), need);
    state.has_hidden_modules.set(true);
    import(cx, module)
}
