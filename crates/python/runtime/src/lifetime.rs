//! How long a module lasts on a worker that is reused: as long as the worker, unless importing it has touched the
//! environment. Such a module is emptied when its environment ends, and runs again at its next import.

use crate::{State, attribute, import, protocol};
use creole_heap::{Dict, HashMap, Str, Value};
use creole_io::Stamp;
use creole_vm::{Cx, Result};
use std::cell::RefCell;
use std::hash::BuildHasher;
use std::path::{Path, PathBuf};

/// What it takes to run a module again without linking its code again.
struct Recurring {
    module: Value,
    names: Dict,
    first_names: Vec<(Value, Value)>,
    main: Value,
}

struct File {
    /// None if the file was read so soon after a change that another could leave the same stamp.
    stamp: Option<Stamp>,
    hash: u64,
}

/// A module whose code is running.
struct Unfinished {
    name: Str,
    /// The position of the outermost unfinished module that it has imported, even indirectly.
    reach: usize,
    /// The finished modules that have imported it or an outer one, and so share their lifetime.
    dependents: Vec<(Str, Recurring)>,
}

/// The modules of a folder that is not on the path at the moment: those that last, and those that recur.
type Shelf = (Vec<(Str, Value)>, Vec<(Str, Recurring)>);

#[derive(Default)]
struct Modules {
    unfinished: RefCell<Vec<Unfinished>>,
    shelves: RefCell<HashMap<Str, Shelf>>,
    owned: RefCell<Vec<(Str, Recurring)>>,
    dormant: RefCell<HashMap<Str, Recurring>>,
    files: RefCell<HashMap<PathBuf, File>>,
}

fn hash(text: &[u8]) -> u64 {
    std::hash::BuildHasherDefault::<std::hash::DefaultHasher>::default().hash_one(text)
}

/// Notes the text that a file has been compiled from.
fn note_source(cx: &mut Cx, path: &str) {
    if cx.is_reused && path.ends_with(".py") && !path.starts_with(import::LIBRARY) {
        let stand_in = (!Path::new(path).exists()).then(|| creole_bytecode::file::stand_in(path.as_ref())).flatten();
        let path = stand_in.as_ref().map_or(Path::new(path), |(path, _)| path);
        let file = || Some(File { stamp: Stamp::of(path)?.if_settled(), hash: hash(&std::fs::read(path).ok()?) });
        let mut files = cx.state::<Modules>().files.borrow_mut();
        if !files.contains_key(path) {
            files.extend(file().map(|file| (path.into(), file)));
        }
    }
}

/// Whether the file of any module that has run holds something else now.
pub fn has_changed_sources(cx: &mut Cx) -> bool {
    cx.state::<Modules>().files.borrow_mut().iter_mut().any(|(path, file)| match Stamp::of(path) {
        Some(stamp) if file.stamp == Some(stamp) => false,
        stamp => {
            file.stamp = stamp.and_then(Stamp::if_settled);
            std::fs::read(path).ok().is_none_or(|text| hash(&text) != file.hash)
        }
    })
}

/// The module whose globals these are, with its name, unless it is the library's.
fn module_of(cx: &mut Cx, names: &Dict) -> Option<(Str, Value)> {
    let (name, path) = (names.find(cx, "__name__")?.as_str()?.clone(), names.find(cx, "__file__")?.as_str()?.clone());
    let module = cx.state::<State>().modules.get(cx, &name)?.clone();
    let is_own = module.as_object()?.spilled(cx)?.address() == names.address();
    (is_own && name != "__main__" && !path.starts_with(import::LIBRARY.as_bytes())).then_some((name, module))
}

/// Calls the function that runs some code with these globals, which may be a module's.
pub(crate) fn run(cx: &mut Cx, main: &Value, names: &Dict) -> Result<Value> {
    let Some((name, module)) = cx.is_reused.then(|| module_of(cx, names)).flatten() else {
        return protocol::call(cx, main, &[]);
    };
    let path = names.find(cx, "__file__").and_then(Value::as_str).cloned().unwrap_or_default();
    let code = main.payload::<creole_vm::Function>().map(|function| function.code);
    if code.and_then(|code| code.path()).is_none_or(|own| path != own) {
        return protocol::call(cx, main, &[]);
    }
    note_source(cx, &path.lossy());
    let is_mixed =
        code.is_some_and(|it| it.unit().unit.functions.iter().any(|proto| proto.language != crate::PYTHON.name));
    let (first_names, had_touched) = (names.pairs(cx), std::mem::replace(&mut cx.has_touched_environment, is_mixed));
    let Modules { unfinished, owned, .. } = cx.state();
    unfinished.borrow_mut().push(Unfinished { name: name.clone(), reach: usize::MAX, dependents: Vec::new() });
    let outcome = protocol::call(cx, main, &[]);
    let mut outer = unfinished.borrow_mut();
    let position = outer.iter().rposition(|it| it.name == name);
    if let Some(Unfinished { reach, mut dependents, .. }) = position.map(|position| outer.remove(position)) {
        dependents.push((name, Recurring { module, names: names.clone(), first_names, main: main.clone() }));
        if cx.has_touched_environment {
            owned.borrow_mut().extend(dependents);
        } else if reach < outer.len()
            && let Some(importer) = outer.last_mut()
        {
            importer.reach = importer.reach.min(reach);
            importer.dependents.extend(dependents);
        }
    }
    cx.has_touched_environment |= had_touched;
    outcome
}

/// Notes an import of a module that is loaded: the importer belongs to the environment if that one does.
pub(crate) fn note_use(cx: &mut Cx, name: &str) {
    let Modules { unfinished, owned, .. } = cx.state();
    cx.has_touched_environment |= owned.borrow().iter().any(|(own, _)| own == name);
    let mut unfinished = unfinished.borrow_mut();
    let position =
        unfinished.iter().position(|it| it.name == *name || it.dependents.iter().any(|(own, _)| own == name));
    if let Some((position, importer)) = position.zip(unfinished.last_mut()) {
        importer.reach = importer.reach.min(position);
    }
}

/// Runs a module of an earlier environment again, if there is one of this name.
pub(crate) fn revive(cx: &mut Cx, name: &str) -> Result<Option<Value>> {
    let (dormant, modules, key) = (&cx.state::<Modules>().dormant, &cx.state::<State>().modules, Str::from(name));
    if !dormant.borrow().contains_key(&key) {
        return Ok(None);
    }
    let package =
        name.rsplit_once('.').map(|(package, leaf)| import::import(cx, package).map(|it| (it, leaf))).transpose()?;
    let Some(Recurring { module, names, first_names, main }) = dormant.borrow_mut().remove(&key) else {
        // Its package has imported it.
        return Ok(modules.get(cx, &key).cloned());
    };
    first_names.iter().for_each(|(name, value)| _ = name.as_str().map(|name| names.set(cx, name, value)));
    // Its submodules may have lasted.
    for (inner, submodule) in modules
        .pairs(cx)
        .iter()
        .filter(|_| first_names.iter().any(|it| it.0.as_str().is_some_and(|it| it == "__path__")))
    {
        let leaf = inner.as_str().and_then(|it| it.strip_prefix(&key[..])?.strip_prefix(b"."));
        leaf.filter(|leaf| !leaf.contains(&b'.')).inspect(|leaf| names.set(cx, Str::new(leaf), submodule));
    }
    modules.set(cx, &key, &module);
    run(cx, &main, &names).inspect_err(|_| drop(modules.remove(cx, &key)))?;
    package.map(|(package, leaf)| attribute::set(cx, &package, &leaf.into(), module.clone())).transpose()?;
    Ok(Some(modules.get(cx, &key).cloned().unwrap_or(module)))
}

/// Whether a module's file has been found by its name in a folder.
fn is_found_in(cx: &Cx, folder: &Str, name: &Str, file: Option<&Value>) -> bool {
    let top = name.split(|&byte| byte == b'.').next().unwrap_or_default();
    let rest =
        file.and_then(|it| it.resolve(cx).as_str()?.strip_prefix(&folder[..])?.strip_prefix(b"/")?.strip_prefix(top));
    matches!(rest, Some(b".py" | [b'/', ..]))
}

/// Puts away the modules of a folder that leaves the path, since another folder may have its own of the same names.
pub fn shelve(cx: &mut Cx, folder: &Str) {
    let (all, modules, mut shelf) = (cx.state::<Modules>(), &cx.state::<State>().modules, Shelf::default());
    for (name, module) in modules.pairs(cx) {
        let file = module.as_object().and_then(|it| it.attribute(cx, &"__file__".into()));
        if let Some(name) = name.as_str().filter(|name| is_found_in(cx, folder, name, file)) {
            shelf.0.extend(modules.remove(cx, name).map(|module| (name.clone(), module)));
        }
    }
    let is_file = |(name, _): &&(Value, Value)| name.as_str().is_some_and(|it| it == "__file__");
    let is_own = |name: &Str, it: &mut Recurring| {
        is_found_in(cx, folder, name, it.first_names.iter().find(is_file).map(|it| &it.1))
    };
    shelf.1.extend(all.dormant.borrow_mut().extract_if(is_own));
    if !(shelf.0.is_empty() && shelf.1.is_empty()) {
        all.shelves.borrow_mut().insert(folder.clone(), shelf);
    }
}

/// Brings back what [`shelve`] has put away.
pub fn unshelve(cx: &mut Cx, folder: &Str) {
    let (all, modules) = (cx.state::<Modules>(), &cx.state::<State>().modules);
    let (lasting, recurring) = all.shelves.borrow_mut().remove(folder).unwrap_or_default();
    lasting.into_iter().for_each(|(name, module)| modules.set(cx, name, module));
    all.dormant.borrow_mut().extend(recurring);
}

pub(crate) fn end_environment(cx: &mut Cx) {
    let (all, modules) = (cx.state::<Modules>(), &cx.state::<State>().modules);
    for (name, recurring) in all.owned.take() {
        modules.remove(cx, &name);
        if let Some((package, leaf)) = name.lossy().rsplit_once('.') {
            let names = modules.find(cx, package).and_then(Value::as_object).and_then(|it| it.spilled(cx)).cloned();
            names.map(|names| names.remove(cx, &leaf.into()));
        }
        recurring.names.clear(cx);
        all.dormant.borrow_mut().insert(name, recurring);
    }
}
