//! Loading a source or a compiled file of either language without running it, and running it later.

use creole_bytecode::Unit;
use creole_bytecode::file;
use creole_heap::{Dict, Str, Value};
use creole_php_runtime::{PHP, include, session, throw_error};
use creole_python_runtime::{State, import, types::module};
use creole_vm::{Cx, Language, Result};
use std::path::Path;
use std::sync::Arc;

pub fn is_php(unit: &Unit) -> bool {
    unit.functions[unit.main as usize].language == PHP.name
}

/// The unit of some bytes. A compiled file knows its own language.
pub fn load(cx: &mut Cx, language: &Language, path: &str, bytes: &[u8]) -> Result<Arc<Unit>> {
    if file::is_compiled(path) || file::looks_compiled(bytes) {
        let unit = file::verified(path, bytes)
            .map_err(|why| throw_error(cx, "ValueError", format!("Cannot load '{path}': {why}")));
        return unit.map(Arc::new);
    } else if language == &PHP {
        return include::compile(cx, creole_php_runtime::Source::file(path, bytes));
    }
    let text = &import::decode_source(cx, path, bytes)?;
    import::compile(cx, creole_python_runtime::Source { path, text, options: Default::default() })
}

/// Runs PHP as `require` does at the top level, or Python as a new module. Gives the result, or that module.
pub fn run(cx: &mut Cx, unit: Arc<Unit>) -> Result<Value> {
    let path = Path::new(&unit.path);
    if is_php(&unit) {
        path.is_absolute().then(|| session(cx).included.insert(unit.path.clone()));
        return include::run_unit(cx, unit);
    }
    let name = Str::from(path.file_stem().unwrap_or_default().to_string_lossy().as_ref());
    let ((module, names), modules) = (module::new(cx, &name, Dict::new()), &cx.state::<State>().modules);
    // Some of the library looks a class's module up by its name, as `dataclasses` does.
    let is_listed = modules.get(cx, &name).is_none();
    is_listed.then(|| modules.set(cx, &name, &module));
    let outcome = import::run_unit(cx, unit, &names);
    is_listed.then(|| modules.remove(cx, &name));
    outcome.map(|()| module)
}

/// The path and the bytes of a file, or of the compiled one that stands for it.
pub fn read(path: &str) -> std::io::Result<(String, Vec<u8>)> {
    let path = std::path::absolute(path.strip_prefix("file://").unwrap_or(path))?;
    let bytes = std::fs::read(&path).or_else(|error| file::stand_in(&path).map(|(_, bytes)| bytes).ok_or(error))?;
    Ok((path.to_string_lossy().into(), bytes))
}
