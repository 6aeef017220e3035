//! One thread's virtual machine.

use crate::{Extension, Language, Program};
use creole_jit::{Jit, Log as JitLog, Mode as JitMode};
use creole_vm::{Cx, Output};

/// What a [`Worker`] is made with. Start from [`Settings::new`] or the default.
#[derive(Clone)]
#[non_exhaustive]
pub struct Settings {
    /// How much stack the calling thread has left. Deep recursion ends in an error before it is used up.
    pub stack_size: usize,
    /// Whether output is passed on a line at a time.
    pub flush_lines: bool,
    /// `None` leaves everything to the interpreter.
    pub jit: Option<JitMode>,
    /// What the JIT reports on standard error.
    pub jit_log: JitLog,
    /// Where compiled units and their profiles are kept from run to run, if anywhere.
    pub cache_folder: Option<std::path::PathBuf>,
    /// What `PHP_SAPI` says. Any but `cli` is a server's.
    pub interface: &'static str,
    pub extensions: Vec<Extension>,
}

/// For a thread with the 2 MB of stack that Rust gives by default. Deeply nested source needs more.
impl Default for Settings {
    fn default() -> Self {
        Self::new(1900 << 10)
    }
}

impl Settings {
    pub fn new(stack_size: usize) -> Self {
        Self {
            stack_size,
            flush_lines: false,
            jit: Some(JitMode::On),
            jit_log: JitLog::Nothing,
            cache_folder: None,
            interface: "cli",
            extensions: Vec::new(),
        }
    }
}

/// One thread's heap, types and machine code. They are never freed, so make a worker for a thread that lasts.
pub struct Worker {
    pub(crate) cx: Box<Cx>,
    jit: Option<&'static Jit>,
    has_run: bool,
}

impl Worker {
    /// Makes the calling thread's worker, unless it has one.
    pub fn new(settings: &Settings, output: Box<dyn std::io::Write>) -> Option<Self> {
        let mut cx = Cx::new(Output::new(output), settings.stack_size)?;
        cx.output.by_line = settings.flush_lines;
        crate::cache::set_folder(settings.cache_folder.as_deref());
        let (libraries, modules): (Vec<_>, Vec<_>) =
            settings.extensions.iter().map(|it| crate::extension::install(&mut cx, it)).unzip();
        crate::php::install(&mut cx, settings.interface, &libraries);
        crate::guests::install(&mut cx, settings);
        crate::python::install(&mut cx, &modules);
        settings.cache_folder.iter().for_each(|folder| creole_python_cpython::set_cache_folder(&mut cx, folder));
        creole_compose::install(&mut cx);
        let jit = settings.jit.and_then(|mode| Jit::install(&mut cx, mode, settings.jit_log));
        // The other modes are for tests, which must not depend on earlier runs.
        jit.filter(|_| settings.jit == Some(JitMode::On))
            .inspect(|jit| jit.use_archive(Box::new(crate::cache::Profiles)));
        Some(Self { cx, jit, has_run: false })
    }

    /// Keeps what the JIT has learned in the cache's folder, for later runs. [`Worker::run`] does so itself.
    pub fn save_profiles(&self) {
        self.jit.inspect(|jit| jit.save_profiles());
    }

    pub(crate) fn begin(&mut self, language: Language, is_one_of_many: bool) -> &mut Cx {
        self.end();
        (self.has_run, self.cx.is_reused) = (true, self.cx.is_reused || is_one_of_many);
        self.cx.begin_environment(language.rules());
        &mut self.cx
    }

    pub(crate) fn end(&mut self) {
        if std::mem::take(&mut self.has_run) {
            self.cx.end_environment();
        }
    }

    /// The machine itself, for the tools that are built with Creole. It is no part of the stable API.
    #[doc(hidden)]
    pub fn machine(&mut self) -> &mut Cx {
        &mut self.cx
    }

    /// How many times the JIT has compiled something.
    pub fn compilations(&self) -> usize {
        self.jit.map_or(0, Jit::compilations)
    }

    /// Runs a program in a new environment, and gives its exit status.
    pub fn run(&mut self, program: &Program) -> i32 {
        // The last environment ends only now, so that a process that runs one program need not free anything.
        let (cx, is_php) = (self.begin(program.language, false), program.language == Language::Php);
        crate::php::prepare(cx, program);
        crate::python::prepare(cx, program);
        let status = if is_php { crate::php::run(cx, program) } else { crate::python::run(cx, program) };
        // A reader that has gone away is not the program's failure.
        drop(cx.output.finish());
        self.save_profiles();
        status
    }
}
