//! What PHP gets for reaching Python at run time.

use creole_heap::{Dict, List, Str, Value};
use creole_php_runtime::{Library, PHP, iteration};
use creole_python_runtime::{PYTHON, attribute, errors, import, mapping};
use creole_vm::{Bytes, Cx, Result, builtins};

pub static LIBRARY: Library = Library { functions: &[Helpers::BUILTINS], ..Library::EMPTY };

pub fn install(cx: &mut Cx) {
    cx.add_extensions(&PHP, Extensions::BUILTINS);
}

/// What a name in PHP's `Python\` namespace stands for.
pub fn python_name(cx: &mut Cx, name: &str) -> Result<Option<Value>> {
    let Some(path) = name.strip_prefix("Python\\") else { return Ok(None) };
    let (module, member) = path.rsplit_once('\\').unwrap_or(("builtins", path));
    let module =
        errors::unless(cx, &errors::MODULE_NOT_FOUND_ERROR, |cx| import::import(cx, &module.replace('\\', ".")))?;
    module.map_or(Ok(None), |module| attribute::find(cx, &module, &member.into()))
}

#[builtins]
impl Extensions {
    /// A value of the running language, for a variable of the other.
    #[name("compose.export")]
    fn export(cx: &mut Cx, value: Value) -> Result<Value> {
        let running = cx.language();
        if running == &PHP { &PYTHON } else { &PHP }.admit(cx, running, value)
    }
}

#[builtins]
impl Helpers {
    fn import_py_mod(cx: &mut Cx, name: Str) -> Result<Value> {
        import::import(cx, &name.lossy())
    }

    fn py_list(cx: &mut Cx, iterable: &Value) -> Result<List> {
        let list = List::new();
        iteration::for_each(cx, iterable, |cx, _, value| {
            PYTHON.admit(cx, &PHP, value).map(|value| list.push(cx, value))
        })?;
        Ok(list)
    }

    fn py_dict(cx: &mut Cx, iterable: &Value) -> Result<Dict> {
        let dict = Dict::new();
        iteration::for_each(cx, iterable, |cx, key, value| {
            let (key, value) = (PYTHON.admit(cx, &PHP, key)?, PYTHON.admit(cx, &PHP, value)?);
            mapping::insert(cx, &dict, key, value)
        })?;
        Ok(dict)
    }

    fn py_bytes(string: Str) -> Bytes {
        Bytes(string)
    }
}
