//! Globals that are not a plain dict over the usual builtins: a subclass of `dict`, or one with its own `__builtins__`.
//!
//! Code with such globals links to no builtin, so every name that is not in the dict is looked up the slow way.

use crate::types::module::MACHINERY_NAMES;
use crate::{State, bail, errors, import, protocol, unbox};
use creole_heap::{Cell, Dict, HashMap, Str, Value};
use creole_vm::{Cx, Function, Linked, Result};
use std::cell::RefCell;

/// The instances of subclasses that serve as globals, by the address of the dict in them.
#[derive(Default)]
struct Wrappers(RefCell<HashMap<usize, Value>>);

/// The dict in a value that is to serve as globals.
pub fn adopt_globals(cx: &mut Cx, globals: &Value) -> Option<Dict> {
    let dict = unbox(globals).as_dict()?;
    if globals.as_object().is_some() {
        cx.state::<Wrappers>().0.borrow_mut().insert(dict.address(), globals.clone());
    }
    Some(dict.clone())
}

pub fn globals_object(cx: &mut Cx, globals: &Dict) -> Value {
    cx.state::<Wrappers>().0.borrow().get(&globals.address()).cloned().unwrap_or_else(|| globals.into())
}

fn own_builtins(cx: &mut Cx, globals: &Dict) -> Option<Value> {
    let given = globals.find(cx, "__builtins__")?.clone();
    let module = given.as_object().filter(|_| crate::types::module::MODULE.is_instance(cx, &given));
    let names = module.map_or(given.clone(), |module| module.spill(cx).into());
    (!names.is(&(&cx.state::<State>().builtins).into())).then_some(names)
}

pub fn of_globals(cx: &mut Cx, globals: &Dict) -> Value {
    own_builtins(cx, globals).unwrap_or_else(|| super::all(cx).into())
}

pub fn cell_for(cx: &mut Cx, unit: &'static Linked, name: &Str) -> Cell {
    let is_usual = own_builtins(cx, &unit.globals).is_none() && globals_object(cx, &unit.globals).as_dict().is_some();
    if is_usual { super::cell(cx, name) } else { Cell::new(Value::UNSET) }
}

fn look_up(cx: &mut Cx, names: &Value, name: &str) -> Result<Option<Value>> {
    errors::unless(cx, &errors::KEY_ERROR, |cx| protocol::item(cx, names, &name.into()))
}

pub fn unbound(cx: &mut Cx, name: &str, hint: &str) -> Result<Value> {
    let globals = import::globals(cx);
    let wrapper = globals_object(cx, &globals);
    if wrapper.as_object().is_some() || own_builtins(cx, &globals).is_some() {
        for names in [wrapper, of_globals(cx, &globals)] {
            if let Some(value) = look_up(cx, &names, name)? {
                return Ok(value);
            }
        }
    }
    Err(errors::raise_with(
        cx,
        &errors::NAME_ERROR,
        format!("name '{name}' is not defined{hint}"),
        [("name", name.into())],
    ))
}

/// Makes the names that would slow every start: those of `site`, and those that a module has from `importlib`.
pub fn load(cx: &mut Cx, name: &Str) -> Result<()> {
    match &*name.lossy() {
        name if MACHINERY_NAMES.contains(&name) => import::start_machinery(cx),
        "__builtins__" => {
            let (globals, all) = (import::globals(cx), super::all(cx));
            let is_main = globals.find(cx, "__name__").and_then(Value::as_str).is_some_and(|name| name == "__main__");
            let value = if is_main { import::import(cx, "builtins")? } else { all.into() };
            globals.set(cx, name, value);
            Ok(())
        }
        "exit" | "quit" => import::call(cx, "site", "setquit", &[]).map(drop),
        "copyright" | "credits" | "license" => import::call(cx, "site", "setcopyright", &[]).map(drop),
        "help" => import::call(cx, "site", "sethelper", &[]).map(drop),
        _ => Ok(()),
    }
}

/// The `__import__` that code with these globals must call, unless it is ours.
pub fn replaced_import(cx: &mut Cx, globals: &Dict) -> Result<Option<Value>> {
    let hook = match own_builtins(cx, globals) {
        Some(names) => match look_up(cx, &names, "__import__")? {
            None => bail!(cx, IMPORT_ERROR, "__import__ not found"),
            hook => hook,
        },
        None => cx.state::<State>().builtins.find(cx, "__import__").cloned(),
    };
    Ok(hook.filter(|hook| hook.payload::<Function>().is_none_or(|function| function.code.builtin.is_none())))
}
