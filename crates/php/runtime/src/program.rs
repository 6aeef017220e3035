//! The start and the end of a program.

use crate::state::session;
use crate::{State, callable, instance, names};
use creole_heap::{Array, Str, Tag, Value};
use creole_vm::{Cx, Result};

/// The variables of the process.
pub fn process_variables() -> Array {
    let mut all = Array::new();
    std::env::vars_os()
        .for_each(|(name, value)| all.insert(&Str::new(name.as_encoded_bytes()), Str::new(value.as_encoded_bytes())));
    all
}

/// Sets the superglobals, `$argv` and `$argc`.
pub fn prepare_globals(cx: &mut Cx, arguments: &[&str]) {
    let (argv, environment) = (Value::from(arguments.iter().copied().collect::<Array>()), process_variables());
    let (mut server, now) = (environment.clone(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
    ["PHP_SELF", "SCRIPT_NAME", "SCRIPT_FILENAME", "PATH_TRANSLATED"]
        .iter()
        .for_each(|name| server.put(name, arguments[0]));
    server.put("DOCUMENT_ROOT", "");
    server.put("REQUEST_TIME", now.as_secs() as i64);
    server.put("REQUEST_TIME_FLOAT", now.as_secs_f64());
    server.put("argv", &argv);
    server.put("argc", arguments.len());
    let empty = ["_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST"].map(|name| (name, Array::new().into()));
    let filled =
        [("argv", argv), ("argc", arguments.len().into()), ("_ENV", environment.into()), ("_SERVER", server.into())];
    for (name, value) in empty.into_iter().chain(filled) {
        receive(cx, name, value);
    }
}

/// The superglobals as the program got them, by name.
#[derive(Default)]
pub struct Received(pub Array);

/// Sets a variable that the program starts with.
pub fn receive(cx: &mut Cx, name: &str, value: Value) {
    let name = Str::from(name);
    crate::local::<Received>(cx).0.insert(&name, &value);
    names::global(cx, &name).set(cx, value);
}

/// Gives back the heap's empty pages, which count as used until then, and says how many bytes they had.
pub fn release_idle_memory(cx: &mut Cx) -> usize {
    let before = creole_heap::bytes_in_use();
    // The heap does so before it refuses anything.
    _ = cx.has_room(usize::MAX);
    before - creole_heap::bytes_in_use()
}

pub fn run_shutdown_functions(cx: &mut Cx) -> Result<()> {
    while let Some((function, arguments)) = session(cx).shutdown_functions.pop_front() {
        callable::call(cx, &function, &arguments)?;
    }
    Ok(())
}

/// Destroys the objects that only a global variable holds, last first, and then all the others.
pub fn destroy_objects(cx: &mut Cx) -> Result<()> {
    let (globals, mut position) = (&cx.state::<State>().globals, usize::MAX);
    while let Some((at, _, value)) = globals.before(cx, position) {
        let is_last = value.tag() == Tag::Object && value.count() == 1 && crate::convert::is_object(value);
        let variable = globals.place_at(cx, at).as_cell().cloned();
        if is_last && variable.is_some_and(|variable| variable.raw(cx).tag() != Tag::Ref) {
            globals.set_at(cx, at, Value::UNSET);
            cx.serve()?;
        }
        position = at;
    }
    cx.finalize_survivors()
}

pub(crate) fn end_environment(cx: &mut Cx) {
    let state = cx.state::<State>();
    crate::local::end_environment(cx);
    *session(cx) = Default::default();
    // Code is linked to the cells of some names, and the next program must find the others in its own order.
    for (name, _) in state.globals.pairs(cx) {
        let Some(name) = name.as_str() else { continue };
        let variable = Value::cell(Tag::Var, names::global(cx, name));
        variable.as_cell().inspect(|cell| *cell.raw_mut(cx) = Value::UNSET);
        if variable.count() == 2 {
            state.globals.remove(cx, name);
        }
    }
    for unit in state.mixed_units.borrow().iter() {
        // The name of a file's boxes is set once, when code is linked to it.
        let name = unit.globals.find(cx, "__name__").cloned();
        unit.globals.clear(cx);
        name.into_iter().for_each(|name| unit.globals.set(cx, "__name__", name));
    }
    cx.state::<instance::Constructors>().end_environment(cx);
}
