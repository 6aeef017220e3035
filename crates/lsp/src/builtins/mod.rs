//! The builtins of both languages, as source that the machine writes about itself.

use crate::outline::Language;
use crate::workspace::File;
use creole::{Program, PythonStart, Settings, Worker};
use std::cell::RefCell;
use std::path::Path;
use std::rc::Rc;

#[derive(Clone, Default)]
struct Printed(Rc<RefCell<Vec<u8>>>);

impl std::io::Write for Printed {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> std::io::Result<()> {
        Ok(())
    }
}

/// Makes the calling thread's worker, and gives files that seem to lie in the library.
pub fn describe(library: &Path, mut give: impl FnMut(File)) -> Option<()> {
    let (printed, mut settings) = (Printed::default(), Settings::new(creole_check::STACK_SIZE));
    settings.jit = None;
    let mut worker = Worker::new(&settings, Box::new(printed.clone()))?;
    let mut run = |language, source: &str| {
        let mut program = Program::new(language, "<builtins>", source.into());
        // Nothing of the workspace's may be imported, and so run.
        let python = &mut program.python.settings;
        (python.has_safe_path, python.ignores_environment, python.skips_site) = (true, true, true);
        program.python.start = PythonStart::Code;
        worker.run(&program);
        String::from_utf8_lossy(&printed.0.take()).into_owned()
    };
    for (name, source) in
        run(creole::Language::Python, include_str!("describe.py")).split('\x0C').flat_map(|it| it.split_once('\n'))
    {
        give(File::new(library.join(format!("{name}.py")), None, Language::Python, source.into()));
    }
    let source = run(creole::Language::Php, include_str!("describe.php"));
    give(File::new(library.join("builtins.php"), None, Language::Php, source));
    Some(())
}
