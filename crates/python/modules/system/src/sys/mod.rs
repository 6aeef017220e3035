//! `sys`.

mod hooks;
mod records;

use creole_heap::{Dict, Native, Str, Tuple, Value};
use creole_python_runtime::class::ClassInfo;
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::int::digits::DigitLimit;
use creole_python_runtime::{ModuleDef, State, attribute, bail, errors, type_of};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, hooks::Hooks::BUILTINS],
    finish: Some(add_values),
    ..ModuleDef::new("sys")
};

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    let state = cx.state::<State>();
    let mut native_modules: Vec<_> =
        state.host().modules.iter().map(|module| module.name).chain(["builtins"]).collect();
    native_modules.push("_imp");
    native_modules.sort_unstable();
    native_modules.dedup();
    names.set(cx, "argv", &state.arguments);
    names.set(cx, "path", &state.path);
    names.set(cx, "modules", &state.modules);
    names.set(cx, "builtin_module_names", Tuple::new(native_modules));
    names.set(cx, "maxsize", i64::MAX);
    names.set(cx, "maxunicode", u32::from(char::MAX));
    names.set(cx, "platform", if cfg!(target_os = "macos") { "darwin" } else { std::env::consts::OS });
    names.set(cx, "byteorder", if cfg!(target_endian = "little") { "little" } else { "big" });
    names.set(cx, "float_repr_style", "short");
    records::add(cx, names);
    let settings = state.settings.borrow().clone();
    let (program, started_by) =
        (std::env::current_exe().unwrap_or_default(), std::path::Path::new(&settings.executable));
    let is_python = started_by.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"python"));
    // A link would lead a child out of the virtual environment that the program lies in.
    let is_in_environment = settings.environment.as_ref().is_some_and(|root| started_by.starts_with(root));
    let link = (!is_python && !is_in_environment).then(|| creole_io::program_link("python")).flatten();
    let executable = link.as_deref().unwrap_or(started_by).to_string_lossy();
    let base = program.ancestors().nth(2).unwrap_or("".as_ref()).to_string_lossy();
    let prefix = settings.environment.as_deref().unwrap_or(&base);
    for (name, text) in [
        ("executable", &*executable),
        ("_base_executable", &program.to_string_lossy()),
        ("prefix", prefix),
        ("exec_prefix", prefix),
        ("base_prefix", &base),
        ("base_exec_prefix", &base),
        ("abiflags", ""),
        ("platlibdir", "lib"),
        ("_framework", ""),
        ("_stdlib_dir", creole_python_runtime::import::LIBRARY),
        ("copyright", "Copyright (c) the Creole authors."),
    ] {
        names.set(cx, name, text);
    }
    let extra_options = Dict::new();
    for option in &settings.extra_options {
        let (name, value) =
            option.split_once('=').map_or((&option[..], Value::bool(true)), |(name, value)| (name, value.into()));
        extra_options.set(cx, name, value);
    }
    names.set(cx, "_xoptions", extra_options);
    names.set(cx, "warnoptions", creole_heap::List::from_iter(settings.warning_options));
    names.set(
        cx,
        "orig_argv",
        creole_heap::List::from_iter(std::env::args_os().map(|word| word.to_string_lossy().into_owned())),
    );
    names.set(cx, "dont_write_bytecode", true);
    ["pycache_prefix", "_home"].into_iter().for_each(|name| names.set(cx, name, ()));
    for hook in ["displayhook", "excepthook", "unraisablehook", "breakpointhook"] {
        let function = names.find(cx, hook).cloned();
        names.set(cx, format!("__{hook}__"), function);
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn exit(cx: &mut Cx, status: Option<Value>) -> Result<()> {
        let status = status.filter(|status| !status.is_null());
        let arguments = status.as_ref().and_then(Value::as_tuple).map_or(status.as_slice(), |arguments| arguments);
        let exception = errors::new_exception(cx, &errors::SYSTEM_EXIT, arguments);
        Err(errors::raise_value(cx, exception))
    }

    fn exception(cx: &mut Cx) -> Option<Value> {
        cx.handled_exception()
    }

    fn exc_info(cx: &mut Cx) -> Result<Tuple> {
        let Some(exception) = cx.handled_exception() else { return Ok(Tuple::new([(); 3])) };
        let traceback = attribute::find(cx, &exception, &"__traceback__".into())?;
        Ok(Tuple::new([type_of(cx, &exception).value().clone(), exception, traceback.into()]))
    }

    fn intern(cx: &mut Cx, string: &Value) -> Result<Str> {
        match string.as_str() {
            Some(text) => Ok(cx.intern(text)),
            None => bail!(cx, TYPE_ERROR, "intern() argument must be str, not {}", type_name(cx, string)),
        }
    }

    fn getrecursionlimit(cx: &mut Cx) -> u32 {
        cx.depth_limit
    }

    fn setrecursionlimit(cx: &mut Cx, limit: i64) -> Result<()> {
        let depth = cx.guest_frame().map_or(0, |frame| frame.depth());
        match i32::try_from(limit) {
            Err(_) => bail!(cx, OVERFLOW_ERROR, "Python int too large to convert to C int"),
            Ok(..1) => bail!(cx, VALUE_ERROR, "recursion limit must be greater or equal than 1"),
            Ok(limit) if limit as u32 <= depth => bail!(
                cx,
                RECURSION_ERROR,
                "cannot set the recursion limit to {limit} at the recursion depth {depth}: the limit is too low"
            ),
            Ok(limit) => cx.depth_limit = limit as u32,
        }
        Ok(())
    }

    fn get_int_max_str_digits(cx: &mut Cx) -> usize {
        cx.state::<DigitLimit>().0.get()
    }

    fn set_int_max_str_digits(cx: &mut Cx, maxdigits: i64) -> Result<()> {
        if !matches!(maxdigits, 0 | 640..) {
            bail!(cx, VALUE_ERROR, "maxdigits must be >= 640 or 0 for unlimited");
        }
        cx.state::<DigitLimit>().0.set(maxdigits as usize);
        Ok(())
    }

    #[name("getdefaultencoding")]
    #[name("getfilesystemencoding")]
    fn encoding() -> &'static str {
        "utf-8"
    }

    fn getrefcount(object: &Value) -> u32 {
        if object.tag().is_counted() { object.count() } else { u32::MAX }
    }

    fn getsizeof(cx: &mut Cx, object: &Value, _default: Option<&Value>) -> Result<i64> {
        let own = attribute::call_method(cx, object, "__sizeof__", &[])
            .and_then(|size| creole_python_runtime::protocol::index(cx, &size))?;
        let contents = match object.kind() {
            creole_heap::Kind::Str(bytes) | creole_heap::Kind::Bytes(bytes) => bytes.len(),
            creole_heap::Kind::List(list) => size_of_val(list.items(cx)),
            creole_heap::Kind::Tuple(items) => size_of_val(&items[..]),
            creole_heap::Kind::Dict(dict) => 3 * size_of::<Value>() * dict.len(cx),
            _ => 0,
        };
        Ok(own.saturating_add(contents as i64))
    }

    fn _clear_type_descriptors_(cx: &mut Cx, class: Native<creole_vm::ClassObject>) -> Result<()> {
        if ClassInfo::definition(class.0).is_some() {
            bail!(cx, TYPE_ERROR, "argument is immutable");
        }
        for name in ["__dict__", "__weakref__"] {
            class.0.members.remove(cx, &name.into());
        }
        ClassInfo::forget_lookups(class.0);
        Ok(())
    }

    fn _is_gil_enabled_() -> bool {
        true
    }

    fn is_finalizing(cx: &mut Cx) -> bool {
        cx.state::<creole_python_runtime::lifecycle::IsEnding>().0.get()
    }
}
