//! A source or a compiled file, with what it is to be run with.

use crate::Error;
use creole_bytecode::{Diagnostic, Unit, file};

/// One of the languages that Creole runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Language {
    Php,
    Python,
}

impl Language {
    pub(crate) fn rules(self) -> &'static creole_vm::Language {
        if self == Self::Php { &creole_php_runtime::PHP } else { &creole_python_runtime::PYTHON }
    }

    pub(crate) fn compile(self, path: &str, text: &[u8]) -> Result<std::sync::Arc<Unit>, Diagnostic> {
        match self {
            Self::Php => creole_compose::compile_php(creole_php_runtime::Source::file(path, text)),
            Self::Python => creole_compose::compile_python(creole_python_runtime::Source {
                path,
                text,
                options: Default::default(),
            }),
        }
    }
}

/// A file to run. Make one with [`Program::new`] or [`Program::compiled`], and then set the other fields.
pub struct Program {
    pub language: Language,
    /// The name that messages give the source. It need not be a file. One that ends in `.cbc` is a compiled file's.
    pub path: String,
    pub source: Vec<u8>,
    pub arguments: Vec<String>,
    /// PHP's ini settings, spelled as in `php.ini`. A later one wins.
    pub settings: Vec<(String, String)>,
    #[doc(hidden)]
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

    /// The program in a compiled file, whose path ends in `.cbc`. All of it is verified.
    pub fn compiled(path: &str, bytes: Vec<u8>) -> Result<Self, Error> {
        let unit = file::verified(path, &bytes).map_err(|why| Error::unreadable(path, why))?;
        Ok(Self::new(if creole_compose::units::is_php(&unit) { Language::Php } else { Language::Python }, path, bytes))
    }

    /// The absolute path, if the source is a file. Only a Python source keeps the links that lead to it.
    pub(crate) fn full_path(&self) -> String {
        let absolute = std::path::absolute(&self.path).ok().filter(|path| path.is_file());
        let is_resolved = self.language == Language::Php || file::is_compiled(&self.path);
        let is_same_kind = |real: &std::path::PathBuf| file::is_compiled(real) == file::is_compiled(&self.path);
        let real = absolute.as_ref().filter(|_| is_resolved).and_then(|path| path.canonicalize().ok());
        let path = real.filter(is_same_kind).or(absolute);
        path.map_or(self.path.clone(), |path| path.to_string_lossy().into())
    }

    /// The path that its code takes for its own.
    pub(crate) fn own_path(&self) -> String {
        let compiled = file::is_compiled(&self.path).then(|| file::CompiledFile::open(&self.source).ok()).flatten();
        compiled.map_or_else(|| self.full_path(), |file| file.own_path(&self.full_path()))
    }
}

/// A program's bytecode as text.
pub fn disassemble(program: &Program) -> Result<String, Error> {
    let (path, text) = (program.path.as_str(), &program.source[..]);
    if file::is_compiled(path) {
        return file::verified(path, text).map(|unit| unit.to_string()).map_err(|why| Error::unreadable(path, why));
    }
    program
        .language
        .compile(path, text)
        .map(|unit| unit.to_string())
        .map_err(|problem| Error::syntax(path, text, problem))
}
