//! Connects Python's runtime and modules, and runs a Python program.

use crate::Program;
use creole_python_runtime::system::Settings;
use creole_python_runtime::{Host, State, import};
use creole_vm::{Cx, Result};
use std::path::{Path, PathBuf};

/// Where a Python program comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Start {
    #[default]
    File,
    /// Its source was given on the command line.
    Code,
    Module(String),
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub start: Start,
    pub flushes_lines: bool,
    /// Whether the program takes over the process's Ctrl-C.
    pub handles_interrupts: bool,
    pub settings: Settings,
}

/// The name that the process was started by, if that is a path: a link in a virtual environment must not be followed.
fn executable() -> PathBuf {
    let given = std::env::args_os().next().map(PathBuf::from).filter(|name| name.components().count() > 1);
    given.map_or_else(std::env::current_exe, std::path::absolute).unwrap_or_default()
}

fn virtual_environment(executable: &Path, own_folder: &Path, settings: &Settings) -> Option<PathBuf> {
    let adjacent =
        || Some(own_folder.join(".venv")).filter(|root| !settings.has_safe_path && root.join("pyvenv.cfg").is_file());
    let activated = std::env::var_os("VIRTUAL_ENV").filter(|_| !settings.ignores_environment).map(PathBuf::from);
    let own = executable.ancestors().nth(2).filter(|root| root.join("pyvenv.cfg").is_file());
    own.map(PathBuf::from).or(activated).or_else(adjacent).filter(|_| !settings.skips_site)
}

pub fn install(cx: &mut Cx) {
    let modules = [
        creole_python_binary::MODULES,
        creole_python_collections::MODULES,
        creole_python_formats::MODULES,
        creole_python_io::MODULES,
        creole_python_numbers::MODULES,
        creole_python_os::MODULES,
        creole_python_syntax::MODULES,
        creole_python_system::MODULES,
        creole_python_text::MODULES,
    ];
    creole_python_runtime::install(
        cx,
        Host {
            compile: creole_compose::compile_python,
            modules: [modules.concat(), vec![&creole_compose::MODULE]].concat(),
            foreign_hint: creole_compose::php_hint,
        },
    );
}

/// Sets `sys.argv` and `sys.path`, whichever language the program is in.
pub fn prepare(cx: &mut Cx, program: &Program) {
    let (state, Options { start, flushes_lines, settings, .. }) = (cx.state::<State>(), &*program.python);
    let (name, own_folder) = match start {
        Start::File if program.path == "<stdin>" => ("-", PathBuf::new()),
        Start::File => (
            &*program.path,
            std::path::absolute(&program.path).unwrap_or_default().parent().map(PathBuf::from).unwrap_or_default(),
        ),
        Start::Code => ("-c", PathBuf::new()),
        Start::Module(_) => ("-m", std::env::current_dir().unwrap_or_default()),
    };
    state.arguments.items_mut(cx).clear();
    std::iter::once(name)
        .chain(program.arguments.iter().map(String::as_str))
        .for_each(|argument| state.arguments.push(cx, argument));
    let (executable, listed) =
        (executable(), std::env::var_os("PYTHONPATH").filter(|_| !settings.ignores_environment).unwrap_or_default());
    let (environment, text) =
        (virtual_environment(&executable, &own_folder, settings), |path: &Path| path.to_string_lossy().into_owned());
    let folders = (!settings.has_safe_path)
        .then_some(own_folder)
        .into_iter()
        .chain(std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()))
        .chain([import::LIBRARY.into()])
        .chain(environment.iter().map(|root| root.join("lib/python3.14/site-packages")));
    state.path.items_mut(cx).clear();
    folders.for_each(|folder| state.path.push(cx, text(&folder)));
    state.settings.replace(Settings {
        executable: text(&executable),
        environment: environment.as_deref().map(text),
        ..settings.clone()
    });
    cx.output.by_line |= flushes_lines;
}

pub fn run(cx: &mut Cx, program: &Program) -> i32 {
    if program.python.handles_interrupts {
        creole_python_os::handle_interrupts(cx);
    }
    let status_of = |cx: &mut Cx, outcome: Result<()>| match outcome.map_err(|raised| cx.catch(raised)) {
        Ok(()) => None,
        Err(Ok(exception)) => Some(creole_python_runtime::report::uncaught(cx, &exception)),
        Err(Err(_)) => cx.take_exit_status(),
    };
    let outcome =
        import::run_main(cx, &program.full_path(), &program.source).and_then(|()| match &program.python.start {
            Start::Module(name) => import::call(cx, "runpy", "_run_module_as_main", &[name.as_str().into()]).map(drop),
            _ => Ok(()),
        });
    let status = status_of(cx, outcome);
    let endings = [
        creole_python_runtime::lifecycle::shut_down,
        creole_php_runtime::program::run_shutdown_functions,
        Cx::finalize_survivors,
        crate::php::finish_output,
    ];
    endings
        .into_iter()
        .fold(status, |status, end| {
            let outcome = end(cx);
            status_of(cx, outcome).or(status)
        })
        .unwrap_or(0)
}
