//! Where each package runs. It is first imported on Creole, where extensions are missing. If that fails for want of one,
//! the whole package goes to CPython; if the package gets by without, the extension was optional.

mod folders;
mod moving;
mod pip;

use creole_heap::{HashMap, HashSet, Value};
use creole_python_runtime::import::{self, Hooks, Load};
use creole_python_runtime::{State, errors};
use creole_vm::{Cx, Raised, Result};
use std::cell::{OnceCell, RefCell};
use std::path::{Path, PathBuf};

pub static IMPORT_HOOKS: Hooks = Hooks { around, is_hidden };

/// An extension that has been asked for.
#[derive(Clone)]
struct Need {
    module: String,
    file: PathBuf,
}

#[derive(Default)]
struct Placement {
    cache_folder: OnceCell<PathBuf>,
    /// The modules that are being imported on Creole, outermost first.
    attempts: RefCell<Vec<String>>,
    /// What those have asked for in vain.
    needs: RefCell<Vec<Need>>,
    /// Each package with a module that it has done without.
    optional: RefCell<HashSet<(String, String)>>,
    /// The packages in CPython, each with what it needs unless a setting has put it there.
    moved: RefCell<HashMap<String, Option<Need>>>,
    is_installed: RefCell<HashMap<String, bool>>,
    /// By package: whether a setting puts it in CPython.
    chosen: OnceCell<HashMap<String, bool>>,
}

/// Sets where what is known of a CPython is kept from run to run.
pub fn set_cache_folder(cx: &mut Cx, folder: &Path) {
    cx.state::<Placement>().cache_folder.get_or_init(|| folder.into());
}

fn package_of(module: &str) -> &str {
    module.split('.').next().unwrap_or(module)
}

fn choice(cx: &mut Cx, package: &str) -> Result<Option<bool>> {
    const VARIABLE: &str = "CREOLE_PACKAGES";
    let chosen = &cx.state::<Placement>().chosen;
    if chosen.get().is_none() {
        let setting = std::env::var(VARIABLE).unwrap_or_default();
        let entry = |entry: &str| match entry.split_once('=').map(|(name, place)| (name.trim(), place.trim())) {
            Some((name, place @ ("cpython" | "creole"))) => Some((name.into(), place == "cpython")),
            _ => None,
        };
        let Some(all) = setting.split(',').filter(|entry| !entry.trim().is_empty()).map(entry).collect() else {
            creole_python_runtime::bail!(
                cx,
                VALUE_ERROR,
                "{VARIABLE} must be like 'seaborn=cpython,yaml=creole', not '{setting}'"
            )
        };
        chosen.get_or_init(|| all);
    }
    Ok(chosen.get().and_then(|chosen| chosen.get(package)).copied())
}

fn is_installed(cx: &mut Cx, package: &str) -> Result<bool> {
    let known = &cx.state::<Placement>().is_installed;
    if let Some(&known) = known.borrow().get(package) {
        return Ok(known);
    }
    let path = folders::search_path(cx, package)?;
    let answer = folders::home(&path, package).is_some_and(|home| folders::is_for_installed(home));
    Ok(*known.borrow_mut().entry(package.into()).or_insert(answer))
}

/// Whether an installed package is running its `__init__`, or what that imports. It must show that it can do without
/// CPython, so that its place does not depend on what has been imported before.
fn is_on_trial(cx: &mut Cx) -> Result<bool> {
    let attempts = cx.state::<Placement>().attempts.borrow().clone();
    for module in attempts.iter().rev().filter(|module| !import::is_in_library(package_of(module))) {
        if !is_installed(cx, package_of(module))? || choice(cx, package_of(module))? == Some(false) {
            return Ok(false);
        } else if !module.contains('.') {
            return Ok(true);
        }
    }
    Ok(false)
}

fn is_hidden(cx: &mut Cx, module: &str) -> Result<bool> {
    let placement = cx.state::<Placement>();
    let Some(Some(need)) = placement.moved.borrow().get(package_of(module)).cloned() else { return Ok(false) };
    is_on_trial(cx).inspect(|&is_hidden| placement.needs.borrow_mut().extend(is_hidden.then_some(need)))
}

/// What a package needs, if that is why importing one of its modules has failed.
fn unmet_need(cx: &mut Cx, module: &str, needs: &[Need], has_run: bool) -> Result<Option<Need>> {
    let (package, optional) = (package_of(module), &cx.state::<Placement>().optional);
    let is_start = module == package && has_run && !import::is_in_library(package) && is_installed(cx, package)?;
    let counts = |need: &&Need| {
        (is_start || package_of(&need.module) == package)
            && !optional.borrow().contains(&(package.into(), need.module.clone()))
    };
    if let Some(need) = needs.iter().rfind(counts) {
        return Ok(Some(need.clone()));
    }
    // It may have failed before it came to its extensions, as by loading their libraries itself.
    let path = if is_start { folders::search_path(cx, package)? } else { Vec::new() };
    let file = folders::home(&path, package).and_then(|home| folders::any_extension(&home.join(package)));
    Ok(file.map(|file| Need { module: format!("{package}'s extensions"), file }))
}

/// The exception of an import that has failed, unless it is one that must go on, such as Ctrl-C.
fn caught(cx: &mut Cx, raised: Raised) -> Result<Value> {
    errors::catch(cx, raised, &errors::EXCEPTION)
}

fn is_namespace(cx: &Cx, module: &Value) -> bool {
    let names = module.as_object().and_then(|module| module.spilled(cx));
    names.is_some_and(|it| it.find(cx, "__file__").is_none_or(Value::is_null) && it.find(cx, "__path__").is_some())
}

fn attempt(cx: &mut Cx, module: &str, load: Load<'_>) -> Result<Option<Value>> {
    let (placement, package) = (cx.state::<Placement>(), package_of(module));
    let start = placement.needs.borrow().len();
    placement.attempts.borrow_mut().push(module.into());
    let mut outcome = load(cx);
    // A folder of type stubs often lies beside the extension of its name.
    if outcome.as_ref().is_ok_and(|found| found.as_ref().is_none_or(|found| is_namespace(cx, found))) {
        let path = folders::search_path(cx, module)
            .or_else(|raised| caught(cx, raised).map(|_| Vec::new()))
            .unwrap_or_default();
        if let Some(file) = folders::extension(&path, module.rsplit('.').next().unwrap_or(module)) {
            placement.needs.borrow_mut().push(Need { module: module.into(), file });
            cx.state::<State>().modules.remove(cx, &module.into());
            outcome = Ok(None);
        }
    }
    // Threads may take turns while they import.
    let position = placement.attempts.borrow().iter().rposition(|other| other == module);
    position.map(|position| placement.attempts.borrow_mut().remove(position));
    let needs = placement.needs.borrow().get(start..).unwrap_or_default().to_vec();
    if matches!(outcome, Ok(Some(_))) {
        placement.optional.borrow_mut().extend(needs.into_iter().map(|need| (package.into(), need.module)));
        placement.needs.borrow_mut().truncate(start);
        return outcome;
    }
    let is_within = placement.attempts.borrow().iter().any(|outer| package_of(outer) == package);
    let failure = outcome.err().map(|raised| caught(cx, raised)).transpose()?;
    let need = if is_within || choice(cx, package)? == Some(false) {
        None
    } else {
        unmet_need(cx, module, &needs, failure.is_some())?
    };
    if let Some(need) = need {
        placement.needs.borrow_mut().truncate(start);
        if !is_on_trial(cx)? {
            return moving::move_package(cx, module, Some(need)).map(Some);
        }
        placement.needs.borrow_mut().push(need);
    } else if placement.attempts.borrow().is_empty() {
        placement.needs.borrow_mut().clear();
    }
    failure.map_or(Ok(None), |exception| Err(cx.raise(exception)))
}

fn around(cx: &mut Cx, module: &str, load: Load<'_>) -> Result<Option<Value>> {
    let (placement, package) = (cx.state::<Placement>(), package_of(module));
    if module == "pip" && placement.attempts.borrow().is_empty() {
        pip::hand_over(cx);
    }
    if placement.moved.borrow().contains_key(package) {
        return if is_hidden(cx, module)? { Ok(None) } else { moving::import(cx, module).map(Some) };
    } else if choice(cx, package)? == Some(true) {
        return moving::move_package(cx, module, None).map(Some);
    }
    let found = match attempt(cx, module, load)? {
        None if module == package && moving::adopt_folders(cx, package)? => attempt(cx, module, load)?,
        found => found,
    };
    let is_new = module == package && found.is_some() && !placement.moved.borrow().contains_key(package);
    if is_new
        && cx.state::<State>().settings.borrow().is_verbose
        && !import::is_in_library(package)
        && is_installed(cx, package)?
    {
        creole_python_runtime::report::complain(cx, &format!("import {package} # on Creole\n"));
    }
    Ok(found)
}
