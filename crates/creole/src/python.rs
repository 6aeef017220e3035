//! Connects Python's runtime and modules, and runs a Python program.

use crate::Program;
use creole_python_runtime::{Host, State, import};
use creole_vm::{Cx, Result};

pub fn install(cx: &mut Cx) {
        let modules = [
        creole_python_binary::MODULES, creole_python_collections::MODULES, creole_python_io::MODULES, creole_python_numbers::MODULES,
        creole_python_os::MODULES, creole_python_syntax::MODULES, creole_python_system::MODULES, creole_python_text::MODULES,
    ];
    creole_python_runtime::install(cx, Host { compile: creole_compose::compile_python, modules: modules.concat() });
}

/// Sets `sys.argv` and `sys.path`, whichever language the program is in.
pub fn prepare(cx: &mut Cx, program: &Program) {
    let state = cx.state::<State>();
    let arguments = std::iter::once(&program.path).chain(&program.arguments);
    state.arguments.items_mut(cx).clear();
    arguments.for_each(|argument| state.arguments.push(cx, argument.as_str()));

    let file = std::path::absolute(&program.path).unwrap_or_default();
    let listed = std::env::var_os("PYTHONPATH").unwrap_or_default();
    let folders = file.parent().map(Into::into).into_iter().chain(std::env::split_paths(&listed));
    state.path.items_mut(cx).clear();
    folders
        .filter(|folder| !folder.as_os_str().is_empty())
        .for_each(|folder| state.path.push(cx, &*folder.to_string_lossy()));
state.path.push(cx, import::LIBRARY);
}

pub fn run(cx: &mut Cx, program: &Program) -> i32 {
    let status_of = |cx: &mut Cx, outcome: Result<()>| match outcome.map_err(|raised| cx.catch(raised)) {
        Ok(()) => None,
        Err(Ok(exception)) => Some(creole_python_runtime::report::uncaught(cx, &exception)),
        Err(Err(_)) => cx.take_exit_status(),
    };
    let outcome = import::run_main(cx, &program.full_path(), &program.source);
    let status = status_of(cx, outcome);
let outcome = creole_python_runtime::lifecycle::shut_down(cx);
let status = status_of(cx, outcome).or(status);
    let outcome = cx.finalize_survivors();
    status_of(cx, outcome).or(status).unwrap_or(0)
}
