use creole_jit::{Jit, Log as JitLog, Mode as JitMode};
use creole_vm::{Cx, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Php,
    Python,
}

pub struct Program {
    pub language: Language,
    /// The name that messages give the source. It need not be a file.
    pub path: String,
    pub source: Vec<u8>,
    pub arguments: Vec<String>,
    /// PHP's ini settings, spelled as in `php.ini`. A later one wins.
    pub settings: Vec<(String, String)>,
    pub python: Box<crate::PythonOptions>,
}

impl Program {
    pub fn new(language: Language, path: &str, source: Vec<u8>) -> Self {
        Self {
            language,
            path: path.into(),
            source,
            arguments: Vec::new(),
            settings: Vec::new(),
            python: Box::default(),
        }
    }

    /// The absolute path, if the source is a file.
    pub(crate) fn full_path(&self) -> String {
        let path = std::path::absolute(&self.path).ok().filter(|path| path.is_file());
        path.map_or(self.path.clone(), |path| path.to_string_lossy().into())
    }
}

/// A program's bytecode as text, or else the place and the message of its first error.
pub fn disassemble(program: &Program) -> Result<String, String> {
    let (path, text) = (program.path.as_str(), &program.source[..]);
    let unit = match program.language {
        Language::Php => creole_compose::compile_php(creole_php_runtime::Source::file(path, text)),
        Language::Python => {
            creole_compose::compile_python(creole_python_runtime::Source { path, text, options: Default::default() })
        }
    };
    unit.map(|unit| unit.to_string()).map_err(|error| {
        let lines = creole_bytecode::Lines::new(text);
        format!("{path}:{}:{}: {}", lines.line(error.span.start), lines.column(text, error.span.start), error.message)
    })
}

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
    /// Where compiled units are kept from run to run, if anywhere.
    pub cache_folder: Option<std::path::PathBuf>,
    /// What `PHP_SAPI` says. Any but `cli` is a server's.
    pub interface: &'static str,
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
        }
    }
}

/// One thread's heap, types and machine code.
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
        crate::php::install(&mut cx, settings.interface);
        crate::guests::install(&mut cx, settings);
        crate::python::install(&mut cx);
        creole_compose::install(&mut cx);
        let jit = settings.jit.and_then(|mode| Jit::install(&mut cx, mode, settings.jit_log));
        Some(Self { cx, jit, has_run: false })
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
        let cx = &mut *self.cx;
        // The last environment ends only now, so that a process that runs one program need not free anything.
        if std::mem::replace(&mut self.has_run, true) {
            cx.end_environment();
        }
        let is_php = program.language == Language::Php;
        cx.begin_environment(if is_php { &creole_php_runtime::PHP } else { &creole_python_runtime::PYTHON });
        crate::php::prepare(cx, program);
        crate::python::prepare(cx, program);
        let status = if is_php { crate::php::run(cx, program) } else { crate::python::run(cx, program) };
        // A reader that has gone away is not the program's failure.
        drop(cx.output.finish());
        status
    }
}
