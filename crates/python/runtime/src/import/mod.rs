//! Finding, loading and running modules: from `sys.path`, from Rust, and from the embedded library.
//!
//! The search is done here until a program asks for anything of `importlib`'s: the module itself, its hooks in `sys`,
//! or a module's spec. From then on it is done there.

mod files;
mod machinery;
mod statements;
mod text;

pub use files::run_unit;
pub use machinery::start_machinery;
pub use statements::ImportExtensions;
pub(crate) use statements::{outermost, with_names};
pub use text::{compile, decode_source, syntax_error, with_plain_newlines};

use crate::types::code::CodeObject;
use crate::types::module;
use crate::{Options, PYTHON, Source, State, TypeDef, attribute, bail, errors, iteration, protocol};
use creole_bytecode::file::{self, CompiledFile};
use creole_bytecode::{Diagnostic, Lines, Stage, Unit};
use creole_heap::{Dict, List, Native, Str, Tuple, Value};
use creole_vm::{Builtin, Cx, Raised, Result, builtins};
use files::{Origin, compiled_unit, library_file, read, run_file, search};
use machinery::{MACHINERY, Machinery, PRIMITIVES, delegate, is_machinery};
use std::borrow::Cow;
use std::sync::Arc;

/// The folder that the embedded library's files seem to be in.
pub const LIBRARY: &str = "/<library>";

/// The modules that CPython has loaded or frozen before a program starts, which no file on the path can hide.
const UNSHADOWED: [&str; 12] = [
    "_collections_abc",
    "_sitebuiltins",
    "abc",
    "codecs",
    "encodings",
    "genericpath",
    "io",
    "os",
    "posixpath",
    "runpy",
    "site",
    "stat",
];

/// Imports one module, whose package is there already, unless it does not exist.
pub type Load<'a> = &'a mut dyn FnMut(&mut Cx) -> Result<Option<Value>>;

/// What lets a package run somewhere else.
pub struct Hooks {
    /// Gives a module that is not loaded yet, by loading it or otherwise.
    pub around: fn(&mut Cx, &str, Load<'_>) -> Result<Option<Value>>,
    /// Whether the code that is running must not find a module, although it is loaded.
    pub is_hidden: fn(&mut Cx, &str) -> Result<bool>,
}

/// Whether the library has a top-level module or package.
pub fn is_in_library(name: &str) -> bool {
    [format!("{name}.py"), format!("{name}/__init__.py")]
        .iter()
        .any(|path| creole_python_library::source(path).is_some())
}

/// A module that is written in Rust. Definitions that share a name fill one module, in order.
pub struct ModuleDef {
    pub name: &'static str,
    pub functions: &'static [&'static [Builtin]],
    pub types: &'static [&'static TypeDef],
    /// Adds any other names.
    pub finish: Option<fn(&mut Cx, &Dict) -> Result<()>>,
}

impl ModuleDef {
    pub const fn new(name: &'static str) -> Self {
        Self { name, functions: &[], types: &[], finish: None }
    }

    fn fill(&self, cx: &mut Cx, names: &Dict) -> Result<()> {
        for builtin in self.functions.iter().copied().flatten().filter(|_| self.name != "builtins") {
            let function = cx.builtin(&PYTHON, builtin, "");
            names.set(cx, builtin.name, function);
        }
        for definition in self.types {
            let class = definition.value(cx);
            names.set(cx, definition.name, class);
        }
        self.finish.map_or(Ok(()), |finish| finish(cx, names))
    }
}

/// The globals of the innermost function that has any.
pub fn globals(cx: &Cx) -> Dict {
    cx.guest_frame().map(|frame| frame.code().unit().globals.clone()).unwrap_or_default()
}

/// Compiles source, and gives the function that runs it with these globals.
pub fn load(cx: &mut Cx, source: Source<'_>, globals: &Dict) -> Result<Value> {
    let unit = compile(cx, source)?;
    crate::linking::link(cx, unit, globals)?.main(cx)
}

/// Runs a program as `__main__`.
pub fn run_main(cx: &mut Cx, path: &str, text: &[u8]) -> Result<()> {
    let (main, names) = module::new(cx, &"__main__".into(), Dict::new());
    names.set(cx, "__spec__", Value::NULL);
    cx.state::<State>().modules.set(cx, "__main__", main);
    run_file(cx, path, text, &names)
}

pub(crate) fn definitions(cx: &mut Cx) -> impl Iterator<Item = &'static ModuleDef> + use<> {
    [&crate::builtins::MODULE, &crate::system::SYS, &PRIMITIVES]
        .into_iter()
        .chain(cx.state::<State>().host().modules.iter().copied())
}

/// An attribute of a module.
pub fn member(cx: &mut Cx, module: &str, name: &str) -> Result<Value> {
    import(cx, module).and_then(|module| attribute::get(cx, &module, &name.into()))
}

/// Calls a function of a module.
pub fn call(cx: &mut Cx, module: &str, name: &str, arguments: &[Value]) -> Result<Value> {
    member(cx, module, name).and_then(|function| protocol::call(cx, &function, arguments))
}

/// Unbinds the names of `__main__`, in order.
pub fn drop_main(cx: &mut Cx) {
    let main = cx.state::<State>().modules.remove(cx, &"__main__".into());
    main.as_ref().and_then(Value::as_object).inspect(|main| main.spill(cx).clear(cx));
}

/// The function that makes a submodule of any name, for a package that stands for a foreign namespace.
fn submodule_maker(cx: &Cx, package: &Value) -> Option<Value> {
    package.as_object()?.attribute(cx, &"__make_submodule__".into()).cloned()
}

/// A module by its full name, unless it or one of its packages does not exist.
pub fn find(cx: &mut Cx, name: &str) -> Result<Option<Value>> {
    let (state, machinery) = (cx.state::<State>(), cx.state::<Machinery>());
    if let Some(module) = state.modules.find(cx, name) {
        return Ok(Some(module.clone()).filter(|module| !module.is_null()));
    } else if let Some(module) = crate::lifetime::revive(cx, name)? {
        return Ok(Some(module));
    } else if let Some(core) = machinery.core.get() {
        return errors::unless(cx, &errors::MODULE_NOT_FOUND_ERROR, |cx| {
            delegate(cx, core, "_gcd_import", &[name.into()])
        });
    } else if !machinery.is_wanted.get() && (name == "importlib" || MACHINERY.iter().any(|(own, _)| *own == name)) {
        return start_machinery(cx).and_then(|()| import(cx, name).map(Some));
    }
    let package_name = name.rsplit_once('.').map(|(package, _)| package);
    cx.check_depth()?;
    let package = package_name
        .filter(|_| state.modules.find(cx, name).is_none())
        .map(|package| import(cx, package))
        .transpose()?;
    if let Some(module) = state.modules.find(cx, name) {
        return Ok(Some(module.clone()).filter(|module| !module.is_null()));
    } else if machinery.core.get().is_some() {
        return import(cx, name).map(Some);
    }
    (state.host().import_hooks.around)(cx, name, &mut |cx| load_module(cx, name, package.clone()))
}

/// Does the search that `importlib` would, and runs what it finds.
fn load_module(cx: &mut Cx, name: &str, package: Option<Value>) -> Result<Option<Value>> {
    let (state, machinery) = (cx.state::<State>(), cx.state::<Machinery>());
    let (package_name, leaf) = name.rsplit_once('.').map_or((None, name), |(package, leaf)| (Some(package), leaf));
    let folders = match &package {
        Some(package) => attribute::find(cx, package, &"__path__".into())?
            .map(|path| iteration::collect(cx, &path))
            .transpose()?
            .unwrap_or_default(),
        None if UNSHADOWED.contains(&name) => vec![LIBRARY.into()],
        None => {
            let path = crate::system::get(cx, "path").unwrap_or_else(|| (&state.path).into());
            let mut folders = iteration::collect(cx, &path)?;
            folders.push(LIBRARY.into());
            folders
        }
    };
    let parts: Vec<_> = definitions(cx).filter(|part| part.name == name).collect();
    let Some(origin) = (!parts.is_empty()).then_some(Origin::Native(parts)).or_else(|| search(&folders, leaf)) else {
        if let Some(make) = package.as_ref().and_then(|package| submodule_maker(cx, package)) {
            return protocol::call(cx, &make, &[name.into()])
                .inspect(|module| state.modules.set(cx, name, module))
                .map(Some);
        }
        let has_archive =
            folders.iter().filter_map(Value::as_str).any(|entry| std::path::Path::new(&*entry.lossy()).is_file());
        return if has_archive && !machinery.is_wanted.get() {
            start_machinery(cx).and_then(|()| find(cx, name))
        } else {
            Ok(None)
        };
    };

    let (module, names) =
        module::new(cx, &name.into(), if name == "builtins" { state.builtins.clone() } else { Dict::new() });
    names.set(cx, "__package__", package_name.unwrap_or_default());
    state.modules.set(cx, name, &module);
    state.thread.borrow_mut().imports += 1;
    let outcome = match origin {
        Origin::Native(parts) => parts.iter().try_for_each(|part| part.fill(cx, &names)),
        Origin::Files { folder, file } => {
            if let Some(folder) = folder {
                names.set(cx, "__package__", name);
                names.set(cx, "__path__", List::from_iter([folder]));
            }
            file.map_or(Ok(()), |file| file.run(cx, &names))
        }
    };
    state.thread.borrow_mut().imports -= 1;
    outcome.inspect_err(|_| drop(state.modules.remove(cx, &name.into())))?;
    let module = state.modules.find(cx, name).cloned().unwrap_or(module);
    package.map(|package| attribute::set(cx, &package, &leaf.into(), module.clone())).transpose()?;
    Ok(Some(module))
}

/// A module by its full name.
pub fn import(cx: &mut Cx, name: &str) -> Result<Value> {
    let (state, known) = (cx.state::<State>(), cx.state::<State>().modules.find(cx, name).cloned());
    if state.has_hidden_modules.get() && (state.host().import_hooks.is_hidden)(cx, name)? {
        let message = format!("No module named '{name}'");
        return Err(errors::raise_with(cx, &errors::MODULE_NOT_FOUND_ERROR, message, [("name", name.into())]));
    } else if let Some(module) = known.as_ref().filter(|module| !module.is_null()) {
        cx.is_reused.then(|| crate::lifetime::note_use(cx, name));
        return Ok(module.clone());
    } else if cx.is_reused
        && known.is_none()
        && let Some(module) = crate::lifetime::revive(cx, name)?
    {
        return Ok(module);
    }
    if let Some(core) = cx.state::<Machinery>().core.get().filter(|_| known.is_none()) {
        return delegate(cx, core, "_gcd_import", &[name.into()]);
    }
    find(cx, name)?.ok_or_else(|| {
        let message = if known.is_some() {
            format!("import of {name} halted; None in sys.modules")
        } else {
            format!("No module named '{name}'")
        };
        errors::raise_with(cx, &errors::MODULE_NOT_FOUND_ERROR, message, [("name", name.into())])
    })
}
