//! Linking units to their globals. Linked code is never freed, so globals that nothing uses are emptied instead.

use std::cell::RefCell;
use std::sync::Arc;

use creole_bytecode::Unit;
use creole_heap::{Dict, HashMap, Object};
use creole_vm::{Cx, Function, Linked, Result};

use crate::types::frame::Frame;

/// Each dict of globals by its address, with how many counts this table and linked units have of it.
#[derive(Default)]
struct Namespaces(RefCell<HashMap<usize, (Dict, u32)>>);

pub(crate) fn link(cx: &mut Cx, unit: Arc<Unit>, globals: &Dict) -> Result<&'static Linked> {
    let linked =
        cx.link(unit, globals.clone()).map_err(|problem| crate::raise(cx, &crate::errors::SYSTEM_ERROR, problem))?;
    cx.state::<Namespaces>().0.borrow_mut().entry(globals.address()).or_insert_with(|| (globals.clone(), 1)).1 += 1;
    Ok(linked)
}

fn globals_of(object: &Object) -> Option<Dict> {
    let code = object
        .payload::<Function>()
        .map(|function| function.code)
        .or_else(|| object.payload::<Frame>().map(Frame::code))?;
    code.linked.map(|unit| unit.globals.clone())
}

/// Empties the globals that no module, function or frame in use can reach.
pub fn release_abandoned_globals(cx: &mut Cx) {
    let mut known = cx.state::<Namespaces>().0.borrow_mut();
    let candidates: Vec<_> = known.values().map(|(dict, counts)| (dict, *counts)).collect();
    for dict in cx.abandoned(&candidates, globals_of).into_iter().cloned().collect::<Vec<_>>() {
        dict.clear(cx);
        known.remove(&dict.address());
    }
}
