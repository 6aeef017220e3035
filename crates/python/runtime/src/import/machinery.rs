//! Handing over to `importlib`, and the module `_imp` that it stands on.

use super::*;

pub(super) fn is_machinery(code: &creole_vm::Code) -> bool {
    code.path().is_some_and(|path| path.starts_with(LIBRARY) && path.contains("importlib/_bootstrap"))
}

/// The core of `importlib`, once it has taken over.
#[derive(Default)]
pub(super) struct Machinery {
    pub core: std::cell::OnceCell<Value>,
    pub is_wanted: std::cell::Cell<bool>,
}

pub(super) const MACHINERY: [(&str, &str); 2] =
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
pub(super) fn delegate(cx: &mut Cx, core: &Value, function: &'static str, arguments: &[Value]) -> Result<Value> {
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

pub(super) static PRIMITIVES: ModuleDef = ModuleDef {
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
