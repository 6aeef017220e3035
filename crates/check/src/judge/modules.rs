//! Finding Python's modules among the files, without knowing `sys.path`.

use super::Judge;
use super::values::Known;
use crate::outline::{Table, Term};
use crate::project::FileId;
use creole_python_runtime::State;
use std::path::{Path, PathBuf};

#[derive(PartialEq)]
pub enum Module {
    /// A file, a package's folder, or both.
    Own(Option<FileId>, Option<PathBuf>),
    /// A namespace of PHP's, with a closing backslash.
    Php(String),
    /// Python's `abc`, or a name in it.
    Abstraction(String),
}

impl Judge<'_> {
    fn package(&self, folder: PathBuf) -> Option<Module> {
        let file = self.project.id_at(&folder.join("__init__.py"));
        self.project.folders.contains(&folder).then_some(Module::Own(file, Some(folder)))
    }

    fn module_in(&self, folder: &Path, name: &str) -> Option<Module> {
        match (self.package(folder.join(name)), self.project.id_at(&folder.join(format!("{name}.py")))) {
            (package @ Some(Module::Own(Some(_), _)), _) | (package, None) => package,
            (_, file) => Some(Module::Own(file, None)),
        }
    }

    fn submodule(&self, module: &Module, name: &str) -> Option<Module> {
        match module {
            Module::Own(_, folder) => self.module_in(folder.as_ref()?, name),
            Module::Php(namespace) => Some(Module::Php(format!("{namespace}{name}\\"))),
            Module::Abstraction(_) => Some(Module::Abstraction(name.into())),
        }
    }

    fn is_in_library(&mut self, name: &str) -> bool {
        let native = self.cx.state::<State>().host().modules.iter().map(|module| module.name);
        let written = creole_python_library::paths().filter_map(|path| path.split(['/', '.']).next());
        self.made.library_modules.get_or_insert_with(|| native.chain(written).collect()).contains(name)
    }

    /// The path may start at any folder above the file that is no package, or at one that was named.
    fn top_module(&mut self, file: FileId, name: &str) -> Option<Module> {
        match name {
            "php" => return Some(Module::Php(String::new())),
            "abc" => return Some(Module::Abstraction(String::new())),
            _ => {}
        }
        let (is_in_library, project) = (self.is_in_library(name), self.project);
        let has = |folder: &Path, file| project.id_at(&folder.join(file)).is_some();
        let folders = project.path(file).ancestors().skip(1).chain(project.roots.iter().map(|root| &**root));
        // Whether a file hides a module of the library depends on the path, unless it is in a copy of that library.
        let folders = folders.filter(|folder| !has(folder, "__init__.py") && (!is_in_library || has(folder, "os.py")));
        let found = folders.filter_map(|folder| self.module_in(folder, name));
        found
            .filter(|module| *module != Module::Own(Some(file), None))
            .min_by_key(|it| matches!(it, Module::Own(None, _)))
    }

    /// The name by which a file is imported, for messages.
    pub(super) fn module_name(&self, file: FileId) -> String {
        let path = self.project.path(file);
        let packages = path.ancestors().skip(1).take_while(|it| self.project.id_at(&it.join("__init__.py")).is_some());
        let parts =
            path.file_stem().filter(|stem| *stem != "__init__").into_iter().chain(packages.filter_map(Path::file_name));
        let mut parts: Vec<_> = parts.map(|part| part.to_string_lossy()).collect();
        parts.reverse();
        parts.join(".")
    }

    fn find_module(&mut self, file: FileId, name: &str, level: usize) -> Option<Module> {
        let mut parts = name.split('.').filter(|part| !part.is_empty());
        let first = match level {
            0 => self.top_module(file, parts.next()?)?,
            _ => self.package(self.project.path(file).ancestors().nth(level)?.into())?,
        };
        parts.try_fold(first, |module, part| self.submodule(&module, part))
    }

    pub(super) fn import(&mut self, file: FileId, name: &str, level: usize) -> Known {
        let key = (file, ".".repeat(level) + name);
        if let Some(known) = self.memory.modules.get(&key) {
            return known.clone();
        }
        let module = self.find_module(file, name, level).map(|module| Known::Module(module.into()));
        self.memory.modules.entry(key).or_insert(module.unwrap_or_default()).clone()
    }

    pub(super) fn module_member(&mut self, asker: FileId, module: &Module, name: &str) -> Option<Known> {
        let inner = self.submodule(module, name).map(|inner| Known::Module(inner.into()));
        match module {
            Module::Php(namespace) => {
                let full = format!("{namespace}{name}");
                let tables = [Table::Function, Table::Constant, Table::Class];
                tables.into_iter().find_map(|table| self.php_name(asker, table, &full, true)).or(inner)
            }
            &Module::Own(Some(file), _) => {
                let outline = self.outline(file);
                let Some(&(term, _)) = outline.globals.get(name) else {
                    return inner.filter(|_| !outline.has_starred_import && self.project.file(file).error.is_none());
                };
                match (inner, outline.term(term)) {
                    (None, _) => self.python_global(file, name, None),
                    // A package may import its own module, or a function from a module of the same name.
                    (inner, Term::Member(access)) => match self.value(file, access.receiver) {
                        Known::Module(from) if *from == *module && *access.name == *name => inner,
                        _ => self.python_global(file, name, None),
                    },
                    _ => None,
                }
            }
            _ => inner,
        }
    }
}
