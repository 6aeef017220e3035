//! The `builtins` module. Each name is made when code first links to it.

mod containers;
mod globals;
mod incomplete;
mod namespaces;
mod objects;
mod print;
mod scalars;

use crate::types::{self, object};
use crate::{ModuleDef, PYTHON, State, TypeDef, errors};
use creole_heap::{Cell, Dict, Str, Value};
use creole_vm::{Builtin, Cx, Result};
pub(crate) use globals::{adopt_globals, cell_for, globals_object, load, of_globals, replaced_import, unbound};
pub use incomplete::is_incomplete;
pub use namespaces::{Mode, options_for};

static OBJECT_MODEL: &[&TypeDef] = &[
    &object::OBJECT,
    &types::class::TYPE,
    &types::super_object::SUPER,
    &types::descriptor::STATIC_METHOD,
    &types::descriptor::CLASS_METHOD,
    &types::property::PROPERTY,
];

fn functions(cx: &mut Cx) -> impl Iterator<Item = &'static Builtin> + use<> {
    let added =
        crate::import::definitions(cx).filter(|module| module.name == "builtins").flat_map(|module| module.functions);
    [objects::Objects::BUILTINS, namespaces::Namespaces::BUILTINS, print::Printing::BUILTINS]
        .into_iter()
        .chain(scalars::FUNCTIONS.iter().chain(containers::FUNCTIONS).chain(added).copied())
        .flatten()
}

fn types() -> impl Iterator<Item = &'static TypeDef> {
    [OBJECT_MODEL, scalars::TYPES, containers::TYPES, errors::ALL].into_iter().flatten().copied()
}

const CONSTANTS: [&str; 5] = ["IOError", "EnvironmentError", "NotImplemented", "Ellipsis", "__debug__"];

pub static MODULE: ModuleDef = ModuleDef { finish: Some(make_all), ..ModuleDef::new("builtins") };

fn make(cx: &mut Cx, name: &Str) -> Option<Value> {
    if let Some(builtin) = functions(cx).find(|builtin| name == builtin.name) {
        return Some(cx.builtin(&PYTHON, builtin, ""));
    }
    match name.as_bytes() {
        b"NotImplemented" => Some(object::not_implemented(cx)),
        b"Ellipsis" => Some(object::ellipsis(cx)),
        b"IOError" | b"EnvironmentError" => Some(errors::OS_ERROR.value(cx)),
        b"__debug__" => Some(true.into()),
        _ => types().find(|definition| name == definition.name).map(|definition| definition.value(cx)),
    }
}

/// Set once every name has been made, after which one that is missing has been deleted.
#[derive(Default)]
struct IsComplete(std::cell::Cell<bool>);

pub fn cell(cx: &mut Cx, name: &Str) -> Cell {
    let names = &cx.state::<State>().builtins;
    if names.get(cx, name).is_none()
        && !cx.state::<IsComplete>().0.get()
        && let Some(value) = make(cx, name)
    {
        names.set(cx, name, value);
    }
    names.cell(cx, name)
}

pub fn get(cx: &mut Cx, name: &str) -> Value {
    cell(cx, &name.into()).get(cx).if_set().into()
}

/// The dict of builtins, with every name made.
pub(crate) fn all(cx: &mut Cx) -> Dict {
    if !cx.state::<IsComplete>().0.get() {
        let (functions, types) = (functions(cx).map(|builtin| builtin.name), types().map(|definition| definition.name));
        functions.chain(types).chain(CONSTANTS).for_each(|name| drop(cell(cx, &name.into())));
        cx.state::<IsComplete>().0.set(true);
    }
    cx.state::<State>().builtins.clone()
}

fn make_all(cx: &mut Cx, _: &Dict) -> Result<()> {
    all(cx);
    Ok(())
}
