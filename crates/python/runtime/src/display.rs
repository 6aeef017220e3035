//! The reprs of containers.

use crate::{State, protocol};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result};

/// Each level copies the text of those inside it, so the time grows with the square of this.
const DEEPEST: usize = 20_000;

/// A container's repr, or `again` if the container is inside itself.
pub fn guarded(cx: &mut Cx, container: &Value, again: &str, show: impl FnOnce(&mut Cx) -> Result<Str>) -> Result<Str> {
    let open = &cx.state::<State>().thread;
    if open.borrow().shown.len() >= DEEPEST {
        return Err(cx.fault(creole_vm::Fault::TooDeep));
    } else if !open.borrow_mut().shown.insert(container.bits()) {
        return Ok(again.into());
    }
    let shown = show(cx);
    open.borrow_mut().shown.remove(&container.bits());
    shown
}

fn joined<T>(
    cx: &mut Cx,
    [open, close]: [&str; 2],
    parts: &[T],
    write: impl Fn(&mut Cx, &mut Str, &T) -> Result<()>,
) -> Result<Str> {
    let mut out = Str::from(open);
    for (index, part) in parts.iter().enumerate() {
        out.push(if index == 0 { "" } else { ", " });
        write(cx, &mut out, part)?;
    }
    out.push(close);
    Ok(out)
}

pub(crate) fn write_repr(cx: &mut Cx, out: &mut Str, value: &Value) -> Result<()> {
    let text = protocol::repr(cx, value)?;
    cx.reserve(text.len(), 1).map(|()| out.append(&text))
}

pub fn items(cx: &mut Cx, open: &str, items: &[Value], close: &str) -> Result<Str> {
    joined(cx, [open, close], items, write_repr)
}

pub fn pairs(cx: &mut Cx, pairs: &[(Value, Value)]) -> Result<Str> {
    joined(cx, ["{", "}"], pairs, |cx, out, (key, value)| {
        write_repr(cx, out, key)?;
        out.push(": ");
        write_repr(cx, out, value)
    })
}

/// `name(first, second, key=value)`.
pub fn call(cx: &mut Cx, name: &str, positional: &[Value], named: &[(Str, Value)]) -> Result<Str> {
    let positional = positional.iter().map(|value| (None, value));
    let parts: Vec<_> = positional.chain(named.iter().map(|(name, value)| (Some(name), value))).collect();
    joined(cx, [&format!("{name}("), ")"], &parts, |cx, out, (name, value)| {
        if let Some(name) = name {
            out.append(name);
            out.push("=");
        }
        write_repr(cx, out, value)
    })
}
