//! The variables of a frame that may hold another language's values: one of that language, or of Python in its file.

use super::frame::{OWN_NAMES, set_variable};
use crate::{PYTHON, bail, reference};
use creole_bytecode::TOP_LEVEL_TABLE;
use creole_heap::{Cell, Dict, Str, Tag, Value};
use creole_vm::{Code, Cx, FrameRef, Result};

pub(super) fn is_mixed(code: &Code) -> bool {
    let unit = &code.unit().unit;
    let is_guest = unit.functions[unit.main as usize].language != PYTHON.name;
    code.language != &PYTHON || (is_guest && code.proto.locals.first().is_none_or(|first| first != OWN_NAMES))
}

/// The variables that the frame reaches by name.
fn table(cx: &mut Cx, frame: FrameRef) -> Option<Dict> {
    let index = frame.code().proto.locals.iter().position(|local| local == TOP_LEVEL_TABLE)?;
    frame.registers(cx)[index].resolve(cx).as_dict().cloned()
}

/// The cell of a variable that other code can reach, about which machine code therefore assumes nothing.
fn cell_of(cx: &Cx, frame: FrameRef, index: usize) -> Option<Cell> {
    let register = &frame.registers(cx)[index];
    register.as_cell().filter(|_| register.tag() == Tag::Var).cloned()
}

fn variable_in(cx: &mut Cx, table: &Dict, name: &Str) -> Option<Cell> {
    let position = table.position_of(cx, name)?;
    table.place_at(cx, position).as_cell().cloned()
}

/// The names that a box at the top level, or the foreign code there, has from the Python code of its file.
fn file_names(frame: FrameRef) -> Option<&'static Dict> {
    let flags = frame.code().proto.flags;
    (flags.top_level || flags.inline).then(|| &frame.code().unit().globals)
}

/// A snapshot in Python's form. Arrays are tied to their variables, so writing an element changes the variable.
pub(super) fn variables(cx: &mut Cx, frame: FrameRef) -> Result<Dict> {
    let names = file_names(frame).map_or_else(Dict::new, |names| names.copy(cx));
    if let Some(table) = table(cx, frame) {
        for name in table.pairs(cx).iter().filter_map(|(name, _)| name.as_str()) {
            if let Some(variable) = variable_in(cx, &table, name).filter(|variable| !variable.get(cx).is_unset()) {
                let value = reference::read(cx, &variable)?;
                names.set(cx, name, value);
            }
        }
    }
    for (index, name) in frame.code().proto.locals.iter().enumerate().filter(|(_, name)| !name.starts_with('.')) {
        let Some(value) = frame.registers(cx)[index].resolve(cx).if_set().cloned() else { continue };
        let value = match cx.tie_variable(frame, index) {
            None if let (Tag::Array, Some(variable)) = (value.tag(), cell_of(cx, frame, index)) => {
                reference::read(cx, &variable)?
            }
            Some(tie) => Value::cell(Tag::DictView, tie),
            None if value.tag() == Tag::Array => PYTHON.rules.admit(cx, value)?,
            None => PYTHON.admit(cx, frame.code().language, value)?,
        };
        // What a box imports in a foreign function has its language before its name.
        names.set(cx, name.rsplit(':').next().unwrap_or(name), value);
    }
    Ok(names)
}

/// Sets a variable, and says whether the frame has one of that name.
pub(super) fn assign(cx: &mut Cx, frame: FrameRef, name: &Str, value: Value) -> Result<bool> {
    let (code, keeper) = (frame.code(), reference::keeper(cx));
    if let Some(index) = code.proto.locals.iter().position(|local| name == local.as_str()) {
        let is_fixed = code.language != &PYTHON && (name.starts_with(b".") || name == "this");
        if is_fixed && !frame.registers(cx)[index].resolve(cx).is(&value) {
            bail!(cx, VALUE_ERROR, "cannot assign to '{name}'");
        }
        // A variable that foreign code shares with a Python file holds Python's values.
        let is_captured = super::code::free_names(code.proto).any(|free| name == free);
        let is_hosted = code.unit().unit.functions[code.unit().unit.main as usize].language == PYTHON.name;
        let value = if is_captured && is_hosted { value } else { code.language.admit(cx, &PYTHON, value)? };
        match cell_of(cx, frame, index) {
            Some(variable) => variable.set(cx, value),
            None => set_variable(cx, frame, index, value)?,
        }
    } else if let Some(variable) = table(cx, frame).and_then(|table| variable_in(cx, &table, name)) {
        keeper.admit(cx, &PYTHON, value).map(|value| variable.set(cx, value))?;
    } else if let Some(names) = file_names(frame).filter(|names| names.get(cx, name).is_some()) {
        names.set(cx, name, value);
    } else {
        return Ok(false);
    }
    Ok(true)
}
