//! The part of `sys` that tells of the runtime itself.

use crate::types::frame;
use crate::{ModuleDef, State, attribute, import};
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
    pub bytes_warnings: u8,
    pub has_safe_path: bool,
    pub warning_options: Vec<String>,
    pub extra_options: Vec<String>,
    pub executable: String,
    /// The root of the virtual environment, if there is one.
    pub environment: Option<String>,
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
