//! The `builtins` module. Each name is made when code first links to it.

mod containers;
mod namespaces;
mod objects;
mod print;
mod scalars;

use crate::types::{self, object};
use crate::{ModuleDef, PYTHON, State, TypeDef, errors};
use creole_heap::{Cell, Dict, Str, Value};
use creole_vm::{Builtin, Cx, Result};

static OBJECT_MODEL: &[&TypeDef] = &[
    &object::OBJECT,
    &types::class::TYPE,
    &types::super_object::SUPER,
    &types::descriptor::STATIC_METHOD,
    &types::descriptor::CLASS_METHOD,
    &types::property::PROPERTY,
];

fn functions() -> impl Iterator<Item = &'static Builtin> {
    [objects::Objects::BUILTINS, namespaces::Namespaces::BUILTINS, print::Printing::BUILTINS]
        .into_iter()
        .chain(scalars::FUNCTIONS.iter().chain(containers::FUNCTIONS).copied())
        .flatten()
}

fn types() -> impl Iterator<Item = &'static TypeDef> {
    [OBJECT_MODEL, scalars::TYPES, containers::TYPES, errors::ALL].into_iter().flatten().copied()
}

const CONSTANTS: [&str; 3] = ["NotImplemented", "Ellipsis", "__debug__"];

pub static MODULE: ModuleDef = ModuleDef { finish: Some(make_all), ..ModuleDef::new("builtins") };

fn make(cx: &mut Cx, name: &Str) -> Option<Value> {
    if let Some(builtin) = functions().find(|builtin| name == builtin.name) {
        return Some(cx.builtin(&PYTHON, builtin, ""));
    }
    match name.as_bytes() {
        b"NotImplemented" => Some(object::not_implemented(cx)),
        b"Ellipsis" => Some(object::ellipsis(cx)),
        b"__debug__" => Some(true.into()),
        _ => types().find(|definition| name == definition.name).map(|definition| definition.value(cx)),
    }
}

pub fn cell(cx: &mut Cx, name: &Str) -> Cell {
    let names = &cx.state::<State>().builtins;
    if let Some(value) = names.get(cx, name).is_none().then(|| make(cx, name)).flatten() {
        names.set(cx, name, value);
    }
    names.cell(cx, name)
}

fn make_all(cx: &mut Cx, _: &Dict) -> Result<()> {
    let functions = functions().map(|builtin| builtin.name);
    let types = types().map(|definition| definition.name);
    functions.chain(types).chain(CONSTANTS).for_each(|name| drop(cell(cx, &name.into())));
    Ok(())
}
