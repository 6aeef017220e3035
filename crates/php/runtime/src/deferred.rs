//! Hoisted boxes. Each runs when it is reached or when one of its names is needed, after the earlier ones of its file.

use crate::{callable, declare, names, scope, session};
use creole_heap::{Str, Tuple, Value};
use creole_vm::{Cx, Linked, Result, builtins};

pub(crate) struct Deferred {
    unit: &'static Linked,
    /// Where it starts in its file.
    place: i64,
    function: Value,
    names: Vec<Name>,
}

struct Name {
    /// As the box binds it, and where.
    own: Str,
    cell: creole_heap::Cell,
    /// The space and the full name that PHP knows it by. An import has no space.
    space: Str,
    full: Str,
}

fn run_through(cx: &mut Cx, unit: &'static Linked, place: i64) -> Result<()> {
    while let Some(next) = session(cx).deferred.iter().position(|it| std::ptr::eq(it.unit, unit) && it.place <= place) {
        let Deferred { function, names, .. } = session(cx).deferred.remove(next);
        callable::call(cx, &function, &[])?;
        for name in names.iter().filter(|name| !name.space.is_empty()) {
            let value = name.cell.get(cx).clone();
            declare::declare_foreign(cx, &name.space, &name.full, value)?;
        }
    }
    Ok(())
}

fn run_for(cx: &mut Cx, is_wanted: impl Fn(&Deferred, &Name) -> bool) -> Result<()> {
    let found = session(cx).deferred.iter().find(|it| it.names.iter().any(|name| is_wanted(it, name)));
    found.map(|it| (it.unit, it.place)).map_or(Ok(()), |(unit, place)| run_through(cx, unit, place))
}

/// Runs the box that declares a function or a class, if one is waiting.
pub fn declare_now(cx: &mut Cx, space: &str, name: &Str) -> Result<()> {
    let name = name.strip_prefix(b"\\").unwrap_or(name);
    run_for(cx, |_, own| own.space == *space && own.full.eq_ignore_ascii_case(name))
}

/// Runs the box of the running file that binds a name, if one is waiting.
pub(crate) fn bind_now(cx: &mut Cx, name: &Str) -> Result<()> {
    let unit = scope::unit(cx);
    run_for(cx, |it, own| std::ptr::eq(it.unit, unit) && own.own == *name)
}

/// The names of the functions or classes that wait.
pub fn waiting(cx: &mut Cx, space: &str) -> Vec<Str> {
    session(cx)
        .deferred
        .iter()
        .flat_map(|it| &it.names)
        .filter(|name| name.space == *space)
        .map(|name| name.full.clone())
        .collect()
}

pub(crate) static SPACE: creole_vm::Space = creole_vm::Space {
    name: "php.deferred",
    language: &crate::PHP,
    cell: |cx, _, _| names::cell(cx, SPACE.name, &Str::empty()),
    load: Some(bind_now),
    bind: None,
};

#[builtins]
impl Extensions {
    #[name("php.defer")]
    fn defer(cx: &mut Cx, place: i64, function: Value, private_space: Str, listed: Tuple) {
        let (unit, mut names) = (scope::unit(cx), Vec::new());
        for parts in listed.iter().filter_map(Value::as_tuple) {
            let [own, space, full] =
                [0, 1, 2].map(|index| parts.get(index).and_then(Value::as_str).cloned().unwrap_or_default());
            names.extend(cx.cell_in(unit, &private_space.lossy(), &own).map(|cell| Name { own, cell, space, full }));
        }
        // What an earlier run of the file bound would keep the box from being needed.
        names
            .iter()
            .filter(|name| !name.cell.get(cx).is_unset())
            .collect::<Vec<_>>()
            .into_iter()
            .for_each(|name| name.cell.set(cx, Value::UNSET));
        session(cx).deferred.push(Deferred { unit, place, function, names });
    }

    #[name("php.reach")]
    fn reach(cx: &mut Cx, place: i64) -> Result<()> {
        run_through(cx, scope::unit(cx), place)
    }
}
