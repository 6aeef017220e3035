//! Finding, loading and running modules: from `sys.path`, from Rust, and from the embedded library.
//!
//! The search is done here until a program asks for anything of `importlib`'s: the module itself, its hooks in `sys`,
//! or a module's spec. From then on it is done there.

use crate::types::code::CodeObject;
use crate::types::module;
use crate::{Options, PYTHON, Source, State, TypeDef, attribute, bail, errors, iteration, protocol};
use creole_bytecode::file::{self, CompiledFile};
use creole_bytecode::{Diagnostic, Lines, Stage, Unit};
use creole_heap::{Dict, List, Native, Str, Tuple, Value};
use creole_vm::{Builtin, Cx, Raised, Result, builtins};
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

pub fn syntax_error(cx: &mut Cx, source: Source<'_>, diagnostic: &Diagnostic) -> Raised {
    let class = match diagnostic.stage {
        Stage::Indentation if diagnostic.message == creole_python_compiler::MIXED_TABS => &errors::TAB_ERROR,
        Stage::Indentation => &errors::INDENTATION_ERROR,
        _ => &errors::SYNTAX_ERROR,
    };
    let source = Source { text: source.text.strip_prefix(b"\xEF\xBB\xBF").unwrap_or(source.text), ..source };
    let (lines, span) = (Lines::new(source.text), diagnostic.span);
    let line = lines.line(span.start);
    let details: [Value; 6] = [
        source.path.into(),
        line.into(),
        lines.column(source.text, span.start).into(),
        format!("{}\n", String::from_utf8_lossy(lines.text(source.text, line))).into(),
        lines.line(span.end).into(),
        lines.column(source.text, span.end).into(),
    ];
    errors::raise_made(cx, class, &[diagnostic.message.as_str().into(), Tuple::new(details).into()])
}

/// Source with `\n` at the end of every line, as its strings must have it.
pub fn with_plain_newlines(text: &[u8]) -> Cow<'_, [u8]> {
    if memchr::memchr(b'\r', text).is_none() {
        return text.into();
    }
    let lines = text.split(|&byte| byte == b'\r').enumerate();
    let lines = lines.map(|(index, line)| line.strip_prefix(b"\n").filter(|_| index > 0).unwrap_or(line));
    lines.collect::<Vec<_>>().join(&b'\n').into()
}

/// Source bytes as UTF-8, by the encoding that one of their first two lines may declare.
pub fn decode_source<'a>(cx: &mut Cx, path: &str, text: &'a [u8]) -> Result<Cow<'a, [u8]>> {
    if creole_python_library::embedded(text).is_some() {
        return Ok(text.into());
    }
    let marked = text.strip_prefix(b"\xEF\xBB\xBF");
    let comments = marked.unwrap_or(text).split(|&byte| byte == b'\n').take(2).map(<[u8]>::trim_ascii_start);
    let declared = comments.take_while(|line| line.first().is_none_or(|&first| first == b'#')).find_map(|line| {
        let after = &line
            [memchr::memmem::find_iter(line, "coding").find(|at| matches!(line.get(at + 6), Some(b':' | b'=')))? + 7..];
        after.trim_ascii_start().split(|byte| !byte.is_ascii_alphanumeric() && !b"-_.".contains(byte)).next()
    });
    let is_one_of = |name: &[u8], families: &[&str]| {
        let name = String::from_utf8_lossy(name).to_ascii_lowercase().replace('_', "-") + "-";
        families.iter().any(|family| name.starts_with(family))
    };
    let Some(name) = declared.filter(|name| !name.is_empty() && !is_one_of(name, &["utf-8-"])) else {
        return Ok(with_plain_newlines(text));
    };
    if let Some(text) = marked {
        let start = (name.as_ptr().addr() - text.as_ptr().addr()) as u32;
        let name = if is_one_of(name, &["latin-1-", "iso-8859-1-", "iso-latin-1-"]) { b"iso-8859-1" } else { name };
        let message = format!("encoding problem: {} with BOM", String::from_utf8_lossy(name));
        let problem = Diagnostic::syntax(message, creole_bytecode::Span { start, end: start });
        return Err(syntax_error(cx, Source { path, text, options: Options::default() }, &problem));
    }
    crate::types::text::codec::decode(cx, &Str::new(text), Some(Str::new(name)), None)
        .map(|text| with_plain_newlines(&text).into_owned().into())
        .or_else(|raised| {
            let message = cx.catch(raised).and_then(|error| protocol::text(cx, &error))?.to_string();
            Err(syntax_error(
                cx,
                Source { path, text, options: Options::default() },
                &Diagnostic::syntax(message, Default::default()),
            ))
        })
}

/// Compiles source, and warns of what is doubtful in it. A module that is being imported gets no warnings, which
/// would come on every run.
pub fn compile(cx: &mut Cx, source: Source<'_>) -> Result<Arc<Unit>> {
    let state = cx.state::<State>();
    let is_internal = source
        .path
        .strip_prefix(LIBRARY)
        .is_some_and(|inner| creole_python_library::is_own(&inner[inner.len().min(1)..]));
    let source = Source { options: Options { is_internal, ..source.options }, ..source };
    let unit = (state.host().compile)(source).map_err(|diagnostic| syntax_error(cx, source, &diagnostic))?;
    let is_imported =
        state.thread.borrow().imports > 0 || cx.guest_frame().is_some_and(|frame| is_machinery(frame.code()));
    for remark in unit.remarks.iter().filter(|_| !is_imported) {
        call(
            cx,
            "_warnings",
            "_warn_of_syntax",
            &[remark.message.as_str().into(), source.path.into(), remark.line.into()],
        )?;
    }
    Ok(unit)
}

fn is_machinery(code: &creole_vm::Code) -> bool {
    code.path().is_some_and(|path| path.starts_with(LIBRARY) && path.contains("importlib/_bootstrap"))
}

/// Compiles source, and gives the function that runs it with these globals.
pub fn load(cx: &mut Cx, source: Source<'_>, globals: &Dict) -> Result<Value> {
    let unit = compile(cx, source)?;
    crate::linking::link(cx, unit, globals)?.main(cx)
}

/// The unit in the compiled file at a path, which is taken for the source at another.
fn compiled_unit(cx: &mut Cx, path: &str, asked: &str, bytes: &[u8]) -> Result<Arc<Unit>> {
    let unit = CompiledFile::open(bytes).map_err(|why| why.to_string()).and_then(|file| match file.language() {
        own if own == PYTHON.name => file.unit(&file.own_path(asked)).map_err(|why| why.to_string()),
        _ => Err("it was not compiled from Python".into()),
    });
    unit.map(Arc::new).map_err(|why| {
        errors::raise_with(cx, &errors::IMPORT_ERROR, format!("cannot load '{path}': {why}"), [("path", path.into())])
    })
}

/// Runs a unit that has been compiled already, with these globals.
pub fn run_unit(cx: &mut Cx, unit: Arc<Unit>, names: &Dict) -> Result<()> {
    names.set(cx, "__file__", unit.path.as_str());
    let main = crate::linking::link(cx, unit, names)?.main(cx)?;
    crate::lifetime::run(cx, &main, names).map(drop)
}

fn run_file(cx: &mut Cx, path: &str, text: &[u8], names: &Dict) -> Result<()> {
    if file::is_compiled(path) {
        return compiled_unit(cx, path, path, text).and_then(|unit| run_unit(cx, unit, names));
    }
    names.set(cx, "__file__", path);
    let (text, optimisation) = (&decode_source(cx, path, text)?, cx.state::<State>().settings.borrow().optimisation);
    let main = load(cx, Source { path, text, options: Options { optimisation, ..Options::default() } }, names)?;
    crate::lifetime::run(cx, &main, names).map(drop)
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

/// The core of `importlib`, once it has taken over.
#[derive(Default)]
struct Machinery {
    core: std::cell::OnceCell<Value>,
    is_wanted: std::cell::Cell<bool>,
}

const MACHINERY: [(&str, &str); 2] =
    [("_frozen_importlib", "_bootstrap"), ("_frozen_importlib_external", "_bootstrap_external")];

/// Lets `importlib` take over.
pub fn start_machinery(cx: &mut Cx) -> Result<()> {
    let machinery = cx.state::<Machinery>();
    if machinery.is_wanted.replace(true) {
        return Ok(());
    }
    for (name, file) in MACHINERY {
        let path = format!("{LIBRARY}/importlib/{file}.py");
        let (module, names) = module::new(cx, &name.into(), Dict::new());
        cx.state::<State>().modules.set(cx, name, module);
        run_file(cx, &path, &read(&path).unwrap_or_default(), &names)?;
    }
    let core = call(cx, "_library_importer", "install", &[LIBRARY.into(), Tuple::new(UNSHADOWED).into()])?;
    machinery.core.get_or_init(|| core);
    Ok(())
}

/// Calls a function of `importlib`, and leaves its frames out of any traceback.
fn delegate(cx: &mut Cx, core: &Value, function: &'static str, arguments: &[Value]) -> Result<Value> {
    let thread = &cx.state::<State>().thread;
    thread.borrow_mut().imports += 1;
    let outcome = attribute::call_method(cx, core, function, arguments);
    thread.borrow_mut().imports -= 1;
    outcome.inspect_err(|raised| {
        cx.raised(raised)
            .clone()
            .payload()
            .inspect(|thrown| crate::types::traceback::omit(cx, thrown, |entry| is_machinery(entry.code)));
    })
}

static PRIMITIVES: ModuleDef = ModuleDef {
    functions: &[Primitives::BUILTINS],
    finish: Some(|cx, names| {
        // No CPython has used this number, so neither takes the other's cached files.
        names.set(cx, "pyc_magic_number_token", 0x0A0D_C3E0);
        names.set(cx, "check_hash_based_pycs", "default");
        Ok(())
    }),
    ..ModuleDef::new("_imp")
};

#[derive(Default)]
struct ImportLock(std::cell::Cell<u64>);

/// Nothing is frozen, and no extension can be loaded.
#[builtins]
impl Primitives {
    fn is_builtin(cx: &mut Cx, name: Str) -> i64 {
        definitions(cx).any(|part| name == part.name).into()
    }

    fn create_builtin(cx: &mut Cx, spec: &Value) -> Result<Option<Value>> {
        let name = attribute::named(cx, spec, "name").and_then(|name| protocol::text(cx, &name))?;
        let parts: Vec<_> = definitions(cx).filter(|part| name == part.name).collect();
        let names = if name == "builtins" { cx.state::<State>().builtins.clone() } else { Dict::new() };
        let (module, names) = module::new(cx, &name, names);
        parts.iter().try_for_each(|part| part.fill(cx, &names)).map(|()| (!parts.is_empty()).then_some(module))
    }

    fn exec_builtin(_module: &Value) -> i64 {
        0
    }

    fn source_hash(key: i64, source: crate::buffer::Readable) -> Value {
        use std::hash::{Hash, Hasher};
        let mut hasher = std::hash::DefaultHasher::new();
        (key, &*source).hash(&mut hasher);
        Value::bytes(&hasher.finish().to_le_bytes()[..])
    }

    /// Code keeps the path that it was compiled with.
    fn _fix_co_filename_(_code: &Value, _path: &Value) {}

    fn extension_suffixes() -> List {
        List::new()
    }

    fn is_frozen(_name: Str) -> bool {
        false
    }

    fn find_frozen(_name: Str) {}

    #[name("_frozen_module_names")]
    fn frozen_module_names() -> List {
        List::new()
    }

    #[name("_override_frozen_modules_for_tests")]
    fn override_frozen_modules(_choice: i64) {}

    fn acquire_lock(cx: &mut Cx) {
        cx.state::<ImportLock>().0.update(|holds| holds + 1);
    }

    fn release_lock(cx: &mut Cx) -> Result<()> {
        let holds = &cx.state::<ImportLock>().0;
        holds
            .get()
            .checked_sub(1)
            .map(|fewer| holds.set(fewer))
            .ok_or_else(|| crate::raise(cx, &errors::RUNTIME_ERROR, "not holding the import lock"))
    }

    fn lock_held(cx: &mut Cx) -> bool {
        cx.state::<ImportLock>().0.get() > 0
    }

    fn library_source(path: Str) -> Option<Value> {
        path.to_str().and_then(library_file).map(Value::bytes)
    }

    fn library_has(path: Str) -> bool {
        path.to_str().and_then(library_file).is_some()
    }

    /// The same as compiling `library_source`, but the cache can answer without the text being read.
    fn library_code(cx: &mut Cx, path: Str) -> Result<Option<Value>> {
        let options =
            Options { optimisation: cx.state::<State>().settings.borrow().optimisation, ..Options::default() };
        let source = path.to_str().and_then(|path| Some(Source { path, text: library_file(path)?, options }));
        source.map(|source| CodeObject::compile(cx, source).map(Native::into)).transpose()
    }

    /// Stands in the place of `importlib`'s function that loads one module, with that as its first argument.
    fn load_with_hooks(cx: &mut Cx, load: &Value, name: Str, import_: &Value) -> Result<Value> {
        let (state, text, mut absence) = (cx.state::<State>(), name.lossy(), Value::UNSET);
        let package = text
            .rsplit_once('.')
            .filter(|(package, _)| !package.is_empty() && state.modules.find(cx, package).is_none());
        package.map(|(package, _)| protocol::call(cx, import_, &[package.into()])).transpose()?;
        let mut attempt = |cx: &mut Cx| {
            protocol::call(cx, load, &[(&name).into(), import_.clone()]).map(Some).or_else(|raised| {
                let error = errors::catch(cx, raised, &errors::MODULE_NOT_FOUND_ERROR)?;
                let is_own = attribute::named(cx, &error, "name")?.as_str() == Some(&name);
                if is_own { Ok((absence = error, None).1) } else { Err(cx.raise(error)) }
            })
        };
        match (state.modules.get(cx, &name).cloned().filter(|_| package.is_some()), state.host().import_hooks.around) {
            (Some(imported_by_package), _) => Ok(imported_by_package),
            (None, around) => around(cx, &text, &mut attempt)?.ok_or_else(|| match absence.is_unset() {
                true => errors::raise_with(
                    cx,
                    &errors::MODULE_NOT_FOUND_ERROR,
                    format!("No module named '{name}'"),
                    [("name", (&name).into())],
                ),
                false => cx.raise(absence),
            }),
        }
    }

    /// Whether a compiled file stands for a source.
    fn has_stand_in(source: Str) -> bool {
        file::stand_in(source.lossy().as_ref().as_ref()).is_some()
    }

    fn stand_in_code(cx: &mut Cx, source: Str) -> Result<Value> {
        let source = source.lossy();
        let Some((path, bytes)) = file::stand_in(source.as_ref().as_ref()) else {
            bail!(cx, IMPORT_ERROR, "no compiled file stands for '{source}'")
        };
        compiled_unit(cx, &path.to_string_lossy(), &source, &bytes).map(|unit| CodeObject::of_unit(cx, unit).into())
    }

    fn library_paths() -> List {
        creole_python_library::paths().collect()
    }
}

/// Unbinds the names of `__main__`, in order.
pub fn drop_main(cx: &mut Cx) {
    let main = cx.state::<State>().modules.remove(cx, &"__main__".into());
    main.as_ref().and_then(Value::as_object).inspect(|main| main.spill(cx).clear(cx));
}

fn library_file(path: &str) -> Option<&'static [u8]> {
    creole_python_library::source(path.strip_prefix(LIBRARY)?.trim_start_matches('/'))
}

fn read(path: &str) -> Option<Cow<'static, [u8]>> {
    match path.starts_with(LIBRARY) {
        true => library_file(path).map(Cow::Borrowed),
        false => std::fs::read(path).ok().map(Cow::Owned),
    }
}

enum Origin {
    Native(Vec<&'static ModuleDef>),
    /// A package has a folder. One without `__init__.py` has nothing else.
    Files {
        folder: Option<String>,
        file: Option<File>,
    },
}

struct File {
    source: String,
    /// The compiled file that was read in the source's place.
    stand_in: Option<std::path::PathBuf>,
    bytes: Cow<'static, [u8]>,
}

impl File {
    fn of_source(source: String) -> Option<Self> {
        read(&source).map(|bytes| Self { source, stand_in: None, bytes })
    }

    fn compiled(source: String) -> Option<Self> {
        let (path, bytes) = (!source.starts_with(LIBRARY)).then(|| file::stand_in(source.as_ref()))??;
        Some(Self { source, stand_in: Some(path), bytes: bytes.into() })
    }

    fn run(&self, cx: &mut Cx, names: &Dict) -> Result<()> {
        let Some(path) = &self.stand_in else { return run_file(cx, &self.source, &self.bytes, names) };
        compiled_unit(cx, &path.to_string_lossy(), &self.source, &self.bytes).and_then(|unit| run_unit(cx, unit, names))
    }
}

fn search(folders: &[Value], leaf: &str) -> Option<Origin> {
    let stem = |folder: &Str| match folder.is_empty() {
        true => Some(std::path::absolute(leaf).ok()?.to_str()?.to_owned()),
        false => Some(format!("{folder}/{leaf}")),
    };
    let stems = folders.iter().filter_map(Value::as_str).filter_map(stem);
    let find = |stem: &str, file: fn(String) -> Option<File>| match file(format!("{stem}/__init__.py")) {
        None => Some(Origin::Files { folder: None, file: Some(file(format!("{stem}.py"))?) }),
        file => Some(Origin::Files { folder: Some(stem.into()), file }),
    };
    let with_code = stems.clone().find_map(|stem| find(&stem, File::of_source).or_else(|| find(&stem, File::compiled)));
    with_code.or_else(|| {
        Some(Origin::Files {
            folder: Some(stems.clone().find(|stem| std::path::Path::new(stem).is_dir())?),
            file: None,
        })
    })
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

/// The result of the program's own `__import__`, if it has one.
fn replaced(cx: &mut Cx, name: &Str, names: Value, level: i64) -> Result<Option<Value>> {
    let globals = globals(cx);
    let hook = crate::builtins::replaced_import(cx, &globals)?;
    hook.map(|hook| {
        protocol::call(
            cx,
            &hook,
            &[
                name.into(),
                (&globals).into(),
                cx.guest_frame().filter(|it| it.code().proto.flags.top_level).map(|_| &globals).into(),
                names,
                level.into(),
            ],
        )
    })
    .transpose()
}

/// What `import a.b` gives: the outermost package.
pub(crate) fn outermost(cx: &mut Cx, name: &str) -> Result<Value> {
    let leaf = import(cx, name)?;
    name.split_once('.').map_or(Ok(leaf), |(top, _)| import(cx, top))
}

/// The full name for a relative one, with so many dots before it.
fn absolute_name(cx: &mut Cx, globals: &Dict, name: &Str, level: usize) -> Result<Str> {
    fn parent(name: &[u8]) -> Option<&[u8]> {
        memchr::memrchr(b'.', name).map(|dot| &name[..dot])
    }
    let text = |name| globals.find(cx, name).and_then(Value::as_str).map(Str::as_bytes);
    let by_name = || {
        text("__name__").and_then(|own| if globals.find(cx, "__path__").is_some() { Some(own) } else { parent(own) })
    };
    let Some(package) = text("__package__").or_else(by_name).filter(|package| !package.is_empty()) else {
        bail!(cx, IMPORT_ERROR, "attempted relative import with no known parent package")
    };
    let Some(base) = (1..level).try_fold(package, |package, _| parent(package)) else {
        bail!(cx, IMPORT_ERROR, "attempted relative import beyond top-level package")
    };
    Ok(if name.is_empty() { base.into() } else { [base, b".", name].concat().into() })
}

/// The module that `from` names, with any of the names that are its submodules loaded.
pub(crate) fn with_names(cx: &mut Cx, globals: &Dict, name: &Str, level: i64, names: &[Value]) -> Result<Value> {
    let full_name = if level > 0 { absolute_name(cx, globals, name, level as usize)? } else { name.clone() };
    let (module, path) = (import(cx, &full_name.lossy())?, crate::native::name(cx, "__path__"));
    if attribute::find(cx, &module, &path)?.is_some() && submodule_maker(cx, &module).is_none() {
        let wants_all = names.iter().any(|name| name.as_str().is_some_and(|name| name == "*"));
        let listed = if wants_all { attribute::find(cx, &module, &"__all__".into())? } else { None };
        let names = listed.map_or_else(|| Ok(names.to_vec()), |listed| iteration::collect(cx, &listed))?;
        for name in names.iter().filter_map(Value::as_str).filter(|name| *name != "*") {
            if attribute::find(cx, &module, name)?.is_some() {
                cx.is_reused.then(|| crate::lifetime::note_use(cx, &format!("{full_name}.{name}")));
                continue;
            }
            let inner = format!("{full_name}.{name}");
            if let Err(raised) = import(cx, &inner) {
                let error = errors::catch(cx, raised, &errors::MODULE_NOT_FOUND_ERROR)?;
                if attribute::named(cx, &error, "name")?.as_str().is_none_or(|missing| *missing != *inner) {
                    return Err(cx.raise(error));
                }
            }
        }
    }
    Ok(module)
}

#[builtins]
impl ImportExtensions {
    #[name("py.import")]
    fn module(cx: &mut Cx, name: Str, gives_leaf: bool) -> Result<Value> {
        let (dotted, top) = (name.lossy(), replaced(cx, &name, Value::NULL, 0)?);
        let top = top.map_or_else(|| outermost(cx, &dotted), Ok)?;
        dotted
            .split('.')
            .skip(1)
            .filter(|_| gives_leaf)
            .try_fold(top, |module, part| Self::name(cx, &module, part.into()))
    }

    #[name("py.import_for_names")]
    fn for_names(cx: &mut Cx, name: Str, level: i64, names: Tuple) -> Result<Value> {
        replaced(cx, &name, (&names).into(), level)?
            .map_or_else(|| with_names(cx, &globals(cx), &name, level, &names), Ok)
    }

    #[name("py.import_name")]
    fn name(cx: &mut Cx, module: &Value, name: Str) -> Result<Value> {
        if let Some(value) = attribute::find(cx, module, &name)? {
            return Ok(value);
        }
        let own = module::name_of(cx, module).unwrap_or_default();
        if let Some(value) = cx.state::<State>().modules.find(cx, &format!("{own}.{name}")).cloned() {
            return Ok(value);
        }
        let file = attribute::find(cx, module, &"__file__".into())?.as_ref().and_then(Value::as_str).cloned();
        let place = file.clone().unwrap_or_else(|| "unknown location".into());
        let message = match module::is_initialising(cx, module) {
            true => format!(
                "cannot import name '{name}' from partially initialized module '{own}' (most likely due to a circular import) ({place})"
            ),
            false => format!("cannot import name '{name}' from '{own}' ({place})"),
        };
        Err(errors::raise_with(
            cx,
            &errors::IMPORT_ERROR,
            message,
            [("name", own.into()), ("path", file.into()), ("name_from", name.into())],
        ))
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
