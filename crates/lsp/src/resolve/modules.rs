//! Finds Python's modules, and their members.

use super::{Resolver, Target, Value, nonempty};
use crate::outline::{FILE_SCOPE, Space, Term};
use crate::workspace::File;
use std::path::{Path, PathBuf};
use std::rc::Rc;

const PACKAGE_FILE: &str = "__init__.py";

impl Resolver<'_> {
    /// Where a file's imports are looked for. Any script beside it or above it may be the entry file.
    pub fn search_path(&self, file: &File) -> Vec<PathBuf> {
        let roots = &self.workspace.roots;
        let is_inside = |folder: &Path| roots.iter().any(|root| folder.starts_with(root));
        let (mut own, mut environments) =
            (Vec::new(), Vec::from_iter(std::env::var_os("VIRTUAL_ENV").map(PathBuf::from)));
        for folder in file.path.ancestors().skip(1).filter(|_| !file.path.starts_with(&self.workspace.library)) {
            if !folder.join(PACKAGE_FILE).is_file() {
                if !own.is_empty() && !is_inside(folder) {
                    break;
                }
                own.push(folder.to_owned());
                environments.push(folder.join(".venv"));
            }
        }
        own.extend(roots.iter().map(|root| root.join("src")));
        own.extend(std::env::var_os("PYTHONPATH").iter().flat_map(std::env::split_paths).filter(|it| it.is_absolute()));
        own.push(self.workspace.library.clone());
        own.extend(environments.iter().map(|environment| creole::python_packages_of(environment)));
        own
    }

    pub fn module_file(&self, module: &Path) -> Option<Rc<File>> {
        self.workspace
            .load(&module.join(PACKAGE_FILE))
            .or_else(|| self.workspace.load(&module.with_added_extension("py")))
    }

    /// The module of a name in the first folder that has its file. A folder without one is a package only after that.
    fn find_module(&self, folders: &[PathBuf], name: &str) -> Option<PathBuf> {
        let mut modules = folders.iter().map(|folder| folder.join(name)).filter(|_| !name.contains(['/', '.']));
        modules.clone().find(|module| self.module_file(module).is_some()).or_else(|| modules.find(|it| it.is_dir()))
    }

    pub(super) fn top_module(&self, file: &File, name: &str) -> Option<PathBuf> {
        let key = (file.path.parent()?.to_owned(), name.to_owned());
        let find = || self.find_module(&self.search_path(file), name);
        self.modules.borrow_mut().entry(key).or_insert_with(find).clone()
    }

    pub(super) fn submodule(&self, package: &Path, name: &str) -> Option<Vec<Target>> {
        Some(vec![Target::Module(self.find_module(&[package.into()], name)?)])
    }

    /// The names of the modules in a folder.
    pub fn modules_in(&self, folder: &Path) -> Vec<String> {
        let mut paths: Vec<_> = self.workspace.paths_under(folder).cloned().collect();
        if folder.starts_with(&self.workspace.library) {
            paths.extend(creole_python_library::paths().map(|path| self.workspace.library.join(path)));
        } else {
            let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
            paths.extend(entries.map(|it| Some(it.join(PACKAGE_FILE)).filter(|file| file.is_file()).unwrap_or(it)));
        }
        let name =
            |path: &PathBuf| Some(path.strip_prefix(folder).ok()?.with_extension("").iter().next()?.to_str()?.into());
        let sources = paths.iter().filter(|path| path.extension().is_some_and(|extension| extension == "py"));
        let mut names: Vec<String> = sources.filter_map(name).filter(|name| name != "__init__").collect();
        names.dedup();
        names
    }

    pub fn is_php_module(&self, module: &Path) -> bool {
        module.strip_prefix(&self.workspace.library).is_ok_and(|name| name == "php")
    }

    /// The files of the modules that a file imports everything from.
    pub fn star_imports(&self, file: &Rc<File>) -> Vec<Rc<File>> {
        let files = |&term: &Term| {
            self.evaluate(file, term).into_iter().filter_map(|value| match value {
                Value::Module(module) => self.module_file(&module),
                _ => None,
            })
        };
        file.outline.star_imports.iter().flat_map(files).collect()
    }

    pub(super) fn star_imported(&self, file: &Rc<File>, name: &str) -> Vec<Target> {
        if name.starts_with('_') || file.outline.star_imports.is_empty() {
            return Vec::new();
        }
        self.step(|| self.star_imports(file).iter().rev().find_map(|it| self.top_level(it, name)).unwrap_or_default())
    }

    fn top_level(&self, file: &Rc<File>, name: &str) -> Option<Vec<Target>> {
        let ids = file.outline.scope(FILE_SCOPE).names.get(name).into_iter().flatten().copied();
        nonempty(self.bound(file, ids)).or_else(|| nonempty(self.star_imported(file, name)))
    }

    pub fn python_builtins(&self) -> PathBuf {
        self.workspace.library.join("builtins")
    }

    pub(super) fn python_builtin(&self, name: &str) -> Vec<Target> {
        self.module_file(&self.python_builtins()).and_then(|file| self.top_level(&file, name)).unwrap_or_default()
    }

    pub(super) fn module_member(&self, asker: &Rc<File>, module: &Path, name: &str) -> Vec<Target> {
        let own = self.module_file(module).and_then(|file| self.top_level(&file, name));
        let in_php = || self.is_php_module(module).then(|| self.namespace_member(asker, "", name));
        own.or_else(in_php).or_else(|| self.submodule(module, name)).unwrap_or_default()
    }

    /// Any name that a namespace does not declare is taken for a namespace within it.
    pub(super) fn namespace_member(&self, asker: &Rc<File>, namespace: &str, name: &str) -> Vec<Target> {
        let qualify = |name: &str| if namespace.is_empty() { name.into() } else { format!("{namespace}\\{name}") };
        let full_names: Vec<_> = [name].into_iter().chain(name.strip_suffix('_')).map(qualify).collect();
        nonempty(self.php_for_python(asker, &full_names)).unwrap_or_else(|| vec![Target::Namespace(qualify(name))])
    }

    /// The module that a name under `Python\` stands for, with backslashes for dots.
    pub fn python_module(&self, file: &Rc<File>, path: &str) -> Option<PathBuf> {
        let mut parts = path.split('\\');
        let top = self.top_module(file, parts.next()?)?;
        parts.try_fold(top, |package, part| {
            match self.submodule(&package, part).unwrap_or_else(|| self.module_member(file, &package, part)).pop()? {
                Target::Module(module) => Some(module),
                _ => None,
            }
        })
    }

    /// What follows `Python\` in a name: a member of a module, a builtin, or else a module for `use` to name.
    pub(super) fn python_path(&self, file: &Rc<File>, path: &str) -> Vec<Target> {
        let member = match path.rsplit_once('\\') {
            Some((module, name)) => self.python_module(file, module).map(|it| self.module_member(file, &it, name)),
            None => nonempty(self.python_builtin(path)),
        };
        member.or_else(|| Some(vec![Target::Module(self.python_module(file, path)?)])).unwrap_or_default()
    }

    /// The full names that PHP's tables hold.
    pub fn php_names(&self) -> impl Iterator<Item = (Space, &str)> {
        self.workspace.shared.iter().filter(|((space, _), _)| *space != Space::Member).flat_map(
            |((space, key), symbols)| {
                symbols.first().map(|symbol| (*space, symbol.full_name.as_deref().unwrap_or(key)))
            },
        )
    }
}
