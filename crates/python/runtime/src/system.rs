//! The part of `sys` that tells of the runtime itself.

use crate::types::{code::CodeObject, frame};
use crate::{ModuleDef, Options, Source, State, attribute, import, protocol};
use creole_heap::{Dict, Str, Value};
use creole_vm::{Cx, Result, builtins};

/// What the command line and the environment ask of Python.
#[derive(Clone, Debug, Default)]
pub struct Settings {
    pub optimisation: u8,
    pub is_isolated: bool,
    pub ignores_environment: bool,
    pub skips_site: bool,
    pub is_interactive: bool,
    /// Whether to say where each installed package runs.
    pub is_verbose: bool,
    pub bytes_warnings: u8,
    pub has_safe_path: bool,
    pub warning_options: Vec<String>,
    pub extra_options: Vec<String>,
    pub executable: String,
    /// The root of the virtual environment, if there is one.
    pub environment: Option<String>,
    /// The code that `-c` gave.
    pub command: Option<String>,
}

/// The names of `sys`, once it is loaded. A program may take the module out of `sys.modules`.
#[derive(Default)]
struct Names(std::cell::OnceCell<Dict>);

pub(crate) static SYS: ModuleDef = ModuleDef {
    functions: &[frame::Functions::BUILTINS, crate::tracing::Functions::BUILTINS, Functions::BUILTINS],
    finish: Some(|cx, names| {
        cx.state::<Names>().0.get_or_init(|| names.clone());
        Ok(())
    }),
    ..ModuleDef::new("sys")
};

/// Undoes any assignment to `sys.stdout`, which would keep the next environment's output from it.
pub(crate) fn restore_output(cx: &mut Cx) {
    if let Some((names, own)) = cx.state::<Names>().0.get().zip(get(cx, "__stdout__"))
        && get(cx, "stdout").is_none_or(|stream| !stream.is(&own))
    {
        names.set(cx, "stdout", own);
    }
}

/// One of the names of `sys`, if that is loaded.
pub fn get(cx: &mut Cx, name: &str) -> Option<Value> {
    cx.state::<Names>().0.get()?.find(cx, name).cloned()
}

#[builtins]
impl Functions {
    /// Names of files become text as any foreign string does.
    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }

    /// Gives `linecache` the code and the source of `-c`. It asks when it is imported, which spares start-up.
    #[name("_register_command")]
    fn register_command(cx: &mut Cx, register: &Value) -> Result<()> {
        const PATH: &str = "<string>";
        let state = cx.state::<State>();
        let Some(text) = state.settings.borrow().command.clone() else { return Ok(()) };
        let (source, compile) = (Value::from(text.as_str()), state.host().compile);
        let compile = move |options| compile(Source { path: PATH, text: text.as_bytes(), options });
        let Ok(unit) = compile(Options::default()) else { return Ok(()) };
        let code = CodeObject::compiled(cx, unit, Options::default(), std::rc::Rc::new(compile));
        protocol::call(cx, register, &[code.into(), source, PATH.into()]).map(drop)
    }

    fn __getattr__(cx: &mut Cx, name: Str) -> Result<Value> {
        if ["meta_path", "path_hooks", "path_importer_cache"].contains(&&*name.lossy()) {
            import::start_machinery(cx)?;
        }
        if ["monitoring", "_jit", "stdlib_module_names"].contains(&&*name.lossy()) {
            return import::member(cx, "_sys_extras", &name.lossy());
        }
        let module = cx.state::<State>().modules.find(cx, "sys").into();
        get(cx, &name.lossy()).ok_or_else(|| attribute::missing(cx, &module, &name))
    }
}
