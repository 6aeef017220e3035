//! Connects Python's runtime and modules, and runs a Python program.

use crate::Program;
use creole_python_runtime::system::Settings;
use creole_python_runtime::{Host, State, import};
use creole_vm::{Cx, Result};
use std::path::{Path, PathBuf};

/// The folder of a virtual environment's packages. One that another version of CPython has made is named for that.
pub fn packages_of(environment: &Path) -> PathBuf {
    let (own, library) = (environment.join("lib/python3.14/site-packages"), environment.join("lib"));
    let other = || {
        library
            .read_dir()
            .ok()?
            .flatten()
            .map(|entry| entry.path().join("site-packages"))
            .find(|folder| folder.is_dir())
    };
    (!own.is_dir()).then(other).flatten().unwrap_or(own)
}

/// Where a Python program comes from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Start {
    #[default]
    File,
    /// Its source was given on the command line.
    Code,
    Module(String),
    /// Its path is a folder or an archive with a `__main__` module.
    Package,
}

#[derive(Clone, Debug, Default)]
pub struct Options {
    pub start: Start,
    /// Whether standard input was read without a `-` to name it.
    pub is_unnamed: bool,
    pub is_unbuffered: bool,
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

pub fn install(cx: &mut Cx, extensions: &[&'static creole_python_runtime::ModuleDef]) {
    let modules = [
        extensions,
        creole_python_binary::MODULES,
        creole_python_collections::MODULES,
        creole_python_datetime::MODULES,
        creole_python_ffi::MODULES,
        creole_python_formats::MODULES,
        creole_python_io::MODULES,
        creole_python_numbers::MODULES,
        creole_python_os::MODULES,
        creole_python_sqlite::MODULES,
        creole_python_syntax::MODULES,
        creole_python_tls::MODULES,
        creole_python_system::MODULES,
        creole_python_text::MODULES,
    ];
    creole_python_runtime::install(
        cx,
        Host {
            compile: crate::cache::compile_python,
            modules: [
                modules.concat(),
                vec![&creole_compose::MODULE, &creole_python_cpython::MODULE, &crate::web::GATEWAY],
            ]
            .concat(),
            foreign_hint: creole_compose::php_hint,
            import_hooks: &creole_python_cpython::IMPORT_HOOKS,
            end_environment: creole_python_cpython::end_environment,
        },
    );
}

/// Sets `sys.argv` and `sys.path`, whichever language the program is in.
pub fn prepare(cx: &mut Cx, program: &Program) {
    let (state, Options { start, is_unnamed, is_unbuffered, settings, .. }) = (cx.state::<State>(), &*program.python);
    let (name, own_folder) = match start {
        Start::File if program.path == "<stdin>" => (if *is_unnamed { "" } else { "-" }, PathBuf::new()),
        Start::File => (
            &*program.path,
            (std::fs::canonicalize(&program.path).or_else(|_| std::path::absolute(&program.path)).ok())
                .and_then(|path| Some(path.parent()?.into()))
                .unwrap_or_default(),
        ),
        Start::Code => ("-c", PathBuf::new()),
        Start::Package => (&*program.path, std::path::absolute(&program.path).unwrap_or_default()),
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
    let folders = (!settings.has_safe_path || *start == Start::Package)
        .then_some(own_folder)
        .into_iter()
        .chain(std::env::split_paths(&listed).filter(|folder| !folder.as_os_str().is_empty()))
        .chain([import::LIBRARY.into()])
        .chain(environment.iter().map(|root| packages_of(root)));
    state.path.items_mut(cx).clear();
    folders.for_each(|folder| state.path.push(cx, text(&folder)));
    state.settings.replace(Settings {
        is_verbose: settings.is_verbose
            || (!settings.ignores_environment && std::env::var_os("PYTHONVERBOSE").is_some_and(|it| !it.is_empty())),
        executable: text(&executable),
        environment: environment.as_deref().map(text),
        command: (*start == Start::Code).then(|| String::from_utf8_lossy(&program.source).into()),
        ..settings.clone()
    });
    cx.output.at_once |= is_unbuffered;
    let digits = settings.extra_options.iter().find_map(|it| it.strip_prefix("int_max_str_digits=")?.parse().ok());
    digits.inspect(|&digits| cx.state::<creole_python_runtime::types::int::digits::DigitLimit>().0.set(digits));
}

/// Whether a folder has files that add to the path. Only `site` reads those, and loading it takes time.
fn has_path_files(folder: &Path) -> bool {
    folder
        .read_dir()
        .into_iter()
        .flatten()
        .flatten()
        .any(|entry| entry.path().extension().is_some_and(|it| it == "pth"))
}

/// The virtual environment's folder of packages, while its path files have not been read.
#[derive(Default)]
struct Unread(std::cell::Cell<Option<PathBuf>>);

pub fn read_path_files_later(cx: &mut Cx) {
    let packages = cx.state::<State>().settings.borrow().environment.as_ref().map(|root| packages_of(root.as_ref()));
    cx.state::<Unread>().0.set(packages.filter(|folder| has_path_files(folder)));
}

pub fn read_path_files(cx: &mut Cx) -> Result<()> {
    let folder = cx.state::<Unread>().0.take();
    folder
        .map_or(Ok(()), |it| import::call(cx, "site", "addsitedir", &[it.to_string_lossy().as_ref().into()]).map(drop))
}

fn start(cx: &mut Cx, program: &Program) -> Result<()> {
    read_path_files_later(cx);
    read_path_files(cx)?;
    let folders = cx.state::<State>().path.items(cx).iter().skip((!program.python.settings.has_safe_path).into());
    let is_customised = |folder: &creole_heap::Str| Path::new(&*folder.lossy()).join("sitecustomize.py").is_file();
    if !program.python.settings.skips_site && folders.filter_map(|it| it.as_str()).any(is_customised) {
        import::call(cx, "site", "execsitecustomize", &[])?;
    }
    if !program.python.settings.warning_options.is_empty() {
        import::import(cx, "warnings")?;
    }
    let path = program.full_path();

    import::run_main(cx, &path, &program.source)?;
    match &program.python.start {
        Start::Module(name) => import::call(cx, "runpy", "_run_module_as_main", &[name.as_str().into()]).map(drop),
        Start::Package => {
            import::call(cx, "runpy", "_run_module_as_main", &["__main__".into(), false.into()]).map(drop)
        }
        _ => Ok(()),
    }
}

fn flush_output(cx: &mut Cx) -> Result<()> {
    const OUTPUT_LOST: i32 = 120;
    let Err(error) = cx.output.flush() else { return Ok(()) };
    let raised = creole_python_runtime::types::os_error::raise(cx, &error, None);
    let exception = cx.catch(raised)?;
    let reason = creole_python_runtime::protocol::text(cx, &exception)?;
    let class = creole_python_runtime::native::type_name(cx, &exception);
    creole_python_runtime::report::complain(
        cx,
        &format!("Exception ignored while flushing sys.stdout:\n{class}: {reason}\n"),
    );
    Err(cx.exit(OUTPUT_LOST))
}

pub fn run(cx: &mut Cx, program: &Program) -> i32 {
    if program.python.handles_interrupts {
        creole_python_os::handle_interrupts(cx);
    }
    let was_interrupted = std::cell::Cell::new(false);
    let status_of = |cx: &mut Cx, outcome: Result<()>| match outcome.map_err(|raised| cx.catch(raised)) {
        Ok(()) => None,
        Err(Ok(exception)) => {
            was_interrupted.set(creole_python_runtime::errors::KEYBOARD_INTERRUPT.is_instance(cx, &exception));
            Some(creole_python_runtime::report::uncaught(cx, &exception))
        }
        Err(Err(_)) => cx.take_exit_status(),
    };
    let outcome = start(cx, program);
    let mut status = status_of(cx, outcome);
    if program.python.settings.is_interactive {
        let outcome =
            crate::prompt::attend(cx).unwrap_or_else(|| import::call(cx, "_console", "interact", &[]).map(drop));
        status = status_of(cx, outcome);
    }
    let endings = [
        creole_python_runtime::lifecycle::shut_down,
        creole_php_runtime::program::run_shutdown_functions,
        Cx::finalize_survivors,
        crate::php::finish_output,
        flush_output,
    ];
    let status = endings
        .into_iter()
        .fold(status, |status, end| {
            let outcome = end(cx);
            status_of(cx, outcome).or(status)
        })
        .unwrap_or(0);
    if was_interrupted.get() && program.python.handles_interrupts {
        crate::sampler::finish(cx);
        creole_python_os::end_by_interrupt(cx);
    }
    status
}
