//! Finding, loading and running modules: from `sys.path`, from Rust, and from the embedded library.

use crate::types::module;
use crate::{PYTHON, Source, State, TypeDef, attribute, bail, errors, iteration, protocol};
use creole_bytecode::{Diagnostic, Lines, Stage};
use creole_heap::{Dict, List, Str, Tuple, Value};
use creole_vm::{Builtin, Cx, Raised, Result, builtins};
use std::borrow::Cow;

/// The folder that the embedded library's files seem to be in.
pub const LIBRARY: &str = "<library>";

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
        for builtin in self.functions.iter().copied().flatten() {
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

pub fn syntax_error(cx: &mut Cx, source: Source<'_>, diagnostic: &Diagnostic) -> Raised {
    let class = if diagnostic.stage == Stage::Indentation { &errors::INDENTATION_ERROR } else { &errors::SYNTAX_ERROR };
    let (lines, span) = (Lines::new(source.text), diagnostic.span);
    let line = lines.line(span.start);
    let details: [(_, Value); 6] = [
        ("filename", source.path.into()),
        ("lineno", line.into()),
        ("offset", lines.column(source.text, span.start).into()),
        ("text", format!("{}\n", String::from_utf8_lossy(lines.text(source.text, line))).into()),
        ("end_lineno", lines.line(span.end).into()),
        ("end_offset", lines.column(source.text, span.end).into()),
    ];
    let message = Value::from(diagnostic.message.as_str());
    let exception =
        errors::new_exception(cx, class, &[message.clone(), Tuple::new(details.iter().map(|(_, value)| value)).into()]);
    if let Some(object) = exception.as_object() {
        details
            .into_iter()
            .chain([("msg", message)])
            .for_each(|(name, value)| object.set_attribute(cx, &name.into(), value));
    }
    errors::raise_value(cx, exception)
}

/// Compiles source, and gives the function that runs it with these globals.
pub fn load(cx: &mut Cx, source: Source<'_>, globals: &Dict) -> Result<Value> {
    let unit =
        (cx.state::<State>().host().compile)(source).map_err(|diagnostic| syntax_error(cx, source, &diagnostic))?;
    cx.link(unit, globals.clone()).map_err(|problem| crate::raise(cx, &errors::SYSTEM_ERROR, problem))?.main(cx)
}

fn run_file(cx: &mut Cx, path: &str, text: &[u8], names: &Dict) -> Result<()> {
    names.set(cx, "__file__", path);
    let main = load(cx, Source { path, text, expression: false, separate_locals: false }, names)?;
    protocol::call(cx, &main, &[]).map(drop)
}

/// Runs a program as `__main__`.
pub fn run_main(cx: &mut Cx, path: &str, text: &[u8]) -> Result<()> {
    let (main, names) = module::new(cx, &"__main__".into(), Dict::new());
    cx.state::<State>().modules.set(cx, "__main__", main);
    run_file(cx, path, text, &names)
}

/// Unbinds the names of `__main__`, in order.
pub fn drop_main(cx: &mut Cx) {
    let main = cx.state::<State>().modules.remove(cx, &"__main__".into());
    main.as_ref().and_then(Value::as_object).inspect(|main| main.spill(cx).clear(cx));
}

fn read(path: &str) -> Option<Cow<'static, [u8]>> {
    match path.strip_prefix(LIBRARY) {
        Some(inner) => creole_python_library::source(inner.trim_start_matches('/')).map(Cow::Borrowed),
        None => std::fs::read(path).ok().map(Cow::Owned),
    }
}

enum Origin {
    Native(Vec<&'static ModuleDef>),
    /// A package has a folder. One without `__init__.py` has nothing else.
    Files {
        folder: Option<String>,
        file: Option<(String, Cow<'static, [u8]>)>,
    },
}

fn search(folders: &[Value], leaf: &str) -> Option<Origin> {
    let stems = folders
        .iter()
        .filter_map(Value::as_str)
        .map(|folder| if folder.is_empty() { leaf.into() } else { format!("{folder}/{leaf}") });
    let file = |path: String| read(&path).map(|text| (path, text));
    let with_source = stems.clone().find_map(|stem| match file(format!("{stem}/__init__.py")) {
        None => Some(Origin::Files { folder: None, file: Some(file(format!("{stem}.py"))?) }),
        file => Some(Origin::Files { folder: Some(stem), file }),
    });
    with_source.or_else(|| {
        Some(Origin::Files {
            folder: Some(stems.clone().find(|stem| std::path::Path::new(stem).is_dir())?),
            file: None,
        })
    })
}

/// A module by its full name, unless it or one of its packages does not exist.
pub fn find(cx: &mut Cx, name: &str) -> Result<Option<Value>> {
    let state = cx.state::<State>();
    let (package_name, leaf) = name.rsplit_once('.').map_or((None, name), |(package, leaf)| (Some(package), leaf));
    cx.check_depth()?;
    let package = package_name
        .filter(|_| state.modules.find(cx, name).is_none())
        .map(|package| import(cx, package))
        .transpose()?;
    if let Some(module) = state.modules.find(cx, name) {
        return Ok(Some(module.clone()).filter(|module| !module.is_null()));
    }
    let folders = match &package {
        Some(package) => attribute::find(cx, package, &"__path__".into())?
            .map(|path| iteration::collect(cx, &path))
            .transpose()?
            .unwrap_or_default(),
        None => state.path.items(cx).iter().cloned().chain([LIBRARY.into()]).collect(),
    };
    let own = [&crate::builtins::MODULE, &crate::system::SYS];
    let parts: Vec<_> = own.iter().chain(&state.host().modules).copied().filter(|part| part.name == name).collect();
    let Some(origin) = (!parts.is_empty()).then_some(Origin::Native(parts)).or_else(|| search(&folders, leaf)) else {
        return Ok(None);
    };

    let (module, names) =
        module::new(cx, &name.into(), if name == "builtins" { state.builtins.clone() } else { Dict::new() });
    names.set(cx, "__package__", package_name.unwrap_or_default());
    state.modules.set(cx, name, &module);
    let outcome = match origin {
        Origin::Native(parts) => parts.iter().try_for_each(|part| part.fill(cx, &names)),
        Origin::Files { folder, file } => {
            if let Some(folder) = folder {
                names.set(cx, "__package__", name);
                names.set(cx, "__path__", List::from_iter([folder]));
            }
            file.map_or(Ok(()), |(path, text)| run_file(cx, &path, &text, &names))
        }
    };
    outcome.inspect_err(|_| drop(state.modules.remove(cx, &name.into())))?;
    let module = state.modules.find(cx, name).cloned().unwrap_or(module);
    package.map(|package| attribute::set(cx, &package, &leaf.into(), module.clone())).transpose()?;
    Ok(Some(module))
}

/// A module by its full name.
pub fn import(cx: &mut Cx, name: &str) -> Result<Value> {
    find(cx, name)?.ok_or_else(|| {
        let exception =
            errors::new_exception(cx, &errors::MODULE_NOT_FOUND_ERROR, &[format!("No module named '{name}'").into()]);
        exception.as_object().inspect(|object| object.set_attribute(cx, &"name".into(), name.into()));
        errors::raise_value(cx, exception)
    })
}

/// The module that `from` names, with any of the names that are its submodules loaded.
pub(crate) fn with_names(cx: &mut Cx, globals: &Dict, name: &Str, level: i64, names: &[Value]) -> Result<Value> {
    let mut parts = Vec::new();
    if level > 0 {
        let package = globals.find(cx, "__package__").and_then(Value::as_str).map(Str::to_string).unwrap_or_default();
        parts.extend(package.split('.').filter(|part| !part.is_empty()).map(String::from));
        match parts.len().checked_sub(level as usize) {
            _ if parts.is_empty() => {
                bail!(cx, IMPORT_ERROR, "attempted relative import with no known parent package")
            }
            None => bail!(cx, IMPORT_ERROR, "attempted relative import beyond top-level package"),
            Some(last) => parts.truncate(last + 1),
        }
    }
    parts.extend(Some(name.to_string()).filter(|name| !name.is_empty()));
    let (full_name, module) = (parts.join("."), import(cx, &parts.join("."))?);
    if attribute::find(cx, &module, &"__path__".into())?.is_some() {
        for name in names.iter().filter_map(Value::as_str) {
            if attribute::find(cx, &module, name)?.is_none() {
                find(cx, &format!("{full_name}.{name}"))?;
            }
        }
    }
    Ok(module)
}

#[builtins]
impl ImportExtensions {
    #[name("py.import")]
    pub fn module(cx: &mut Cx, name: Str, gives_leaf: bool) -> Result<Value> {
        let name = name.lossy();
        let leaf = import(cx, &name)?;
        name.split_once('.').filter(|_| !gives_leaf).map_or(Ok(leaf), |(top, _)| import(cx, top))
    }

    #[name("py.import_for_names")]
    pub fn for_names(cx: &mut Cx, name: Str, level: i64, names: Tuple) -> Result<Value> {
        with_names(cx, &globals(cx), &name, level, &names)
    }

    #[name("py.import_name")]
    fn name(cx: &mut Cx, module: &Value, name: Str) -> Result<Value> {
        let own = module::name_of(cx, module).unwrap_or_default();
        let found = attribute::find(cx, module, &name)?;
        if let Some(value) = found.or_else(|| cx.state::<State>().modules.find(cx, &format!("{own}.{name}")).cloned()) {
            return Ok(value);
        }
        let file = attribute::find(cx, module, &"__file__".into())?.as_ref().and_then(Value::as_str).cloned();
        bail!(
            cx,
            IMPORT_ERROR,
            "cannot import name '{name}' from '{own}' ({})",
            file.unwrap_or_else(|| "unknown location".into())
        )
    }

    #[name("py.import_all")]
    fn all(cx: &mut Cx, module: &Value, target: Option<Value>) -> Result<()> {
        let target = target.unwrap_or_else(|| globals(cx).into());
        let names = match (attribute::find(cx, module, &"__all__".into())?, module.as_object()) {
            (Some(listed), _) => iteration::collect(cx, &listed)?,
            (None, object) => {
                let names =
                    object.map(|object| object.attributes(cx)).unwrap_or_default().into_iter().map(|(name, _)| name);
                names.filter(|name| name.as_str().is_some_and(|name| !name.starts_with(b"_"))).collect()
            }
        };
        for name in names.iter().filter_map(Value::as_str) {
            let value = attribute::get(cx, module, name)?;
            protocol::set_item(cx, &target, &name.into(), value)?;
        }
        Ok(())
    }
}
