//! CPython's frames in Creole's traces. Each place becomes a function that has a line, and no instructions.

use creole_bytecode::{Proto, SourceText, Unit};
use creole_heap::{Dict, HashMap};
use creole_python_runtime::{PYTHON, errors, raise};
use creole_vm::{Code, Cx, Result, Thrown, TraceEntry};
use std::cell::RefCell;

#[derive(Default)]
struct Places {
    codes: RefCell<HashMap<(String, String, u32), &'static Code>>,
    sources: RefCell<HashMap<String, &'static [u8]>>,
}

/// Says that an exception has been thrown through a function, after those that it has been through already.
pub fn add(cx: &mut Cx, thrown: &Thrown, path: String, name: String, line: u32) -> Result<()> {
    let (Places { codes, sources }, key) = (cx.state(), (path.clone(), name.clone(), line));
    let known = codes.borrow().get(&key).copied();
    let code = match known {
        Some(code) => code,
        None => {
            let read = || {
                &*Some(&path)
                    .filter(|it| it.ends_with(".py"))
                    .and_then(|it| std::fs::read(it).ok())
                    .unwrap_or_default()
                    .leak()
            };
            let source = SourceText::new(*sources.borrow_mut().entry(path.clone()).or_insert_with(read));
            let mut proto =
                Proto { language: PYTHON.name, qualified_name: name.clone(), name, line, ..Proto::default() };
            proto.positions.push(creole_bytecode::Position { line, ..Default::default() });
            let unit = Unit { path, source, functions: vec![proto], ..Unit::default() };
            let linked =
                cx.link(unit.into(), Dict::new()).map_err(|problem| raise(cx, &errors::SYSTEM_ERROR, problem))?;
            linked.code(cx, 0, None).inspect(|code| _ = codes.borrow_mut().insert(key, code))?
        }
    };
    thrown.unwound.get_mut(cx).push(TraceEntry { code, pc: 0 });
    Ok(())
}
