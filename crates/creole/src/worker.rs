use creole_vm::{Cx, Output};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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
}

pub struct Settings {
    /// How much stack the calling thread has left. Deep recursion ends in an error before it is used up.
    pub stack_size: usize,
    /// Whether output is passed on a line at a time.
    pub flush_lines: bool,
}

/// One thread's heap, types and machine code.
pub struct Worker {
    cx: Box<Cx>,
}

impl Worker {
    /// Makes the calling thread's worker, unless it has one.
    pub fn new(settings: &Settings, output: Box<dyn std::io::Write>) -> Option<Self> {
        let mut cx = Cx::new(Output::new(output), settings.stack_size)?;
        cx.output.by_line = settings.flush_lines;
        crate::python::install(&mut cx);
        Some(Self { cx })
    }

    /// Runs a program in a new environment, and gives its exit status.
    pub fn run(&mut self, program: &Program) -> i32 {
        let cx = &mut *self.cx;
        cx.begin_environment(&creole_python_runtime::PYTHON);
        crate::python::prepare(cx, program);
        let status = crate::python::run(cx, program);
        // A reader that has gone away is not the program's failure.
        drop(cx.output.finish());
        status
    }
}
