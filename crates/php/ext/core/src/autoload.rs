//! The stack of autoloaders.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::callable::{self, Callback};
use creole_php_runtime::{class, closure, include, local, names, session};
use creole_php_support::{list, notice, value_error};
use creole_vm::{Cx, FromArg, Result, Type, builtins};

struct Extensions(Str);

impl Default for Extensions {
    fn default() -> Self {
        Self(".inc,.php".into())
    }
}

fn position(cx: &mut Cx, callback: &Callback) -> Option<usize> {
    session(cx).autoloaders.iter().position(|known| callable::same_target(&known.callee, &callback.callee))
}

fn is_dispatcher(callback: &Callback) -> bool {
    callback.given.as_str().is_some_and(|name| name.eq_ignore_ascii_case(b"spl_autoload_call"))
}

/// A method that was given as a string is listed as an array.
fn listed(loader: &Callback) -> Value {
    let method = loader.given.as_str().and_then(|text| Some(text.to_str()?.split_once("::")?.1));
    let class = closure::receiver(&loader.callee).and_then(|receiver| Type::from_value(&receiver));
    class.zip(method).map_or(loader.given.clone(), |(class, method)| list![class::shown_name(class), method].into())
}

#[builtins]
impl Functions {
    fn spl_autoload_register(
        cx: &mut Cx,
        callback: Option<Callback>,
        #[default(true)] throw: bool,
        #[default(false)] prepend: bool,
    ) -> Result<bool> {
        if !throw {
            notice(cx, "Argument #2 ($do_throw) has been ignored, spl_autoload_register() will always throw")?;
        }
        let callback = callback.map_or_else(|| Callback::from_arg(cx, &"spl_autoload".into(), 0), Ok)?;
        if is_dispatcher(&callback) {
            return Err(value_error(cx, 0, "must not be the spl_autoload_call function"));
        } else if position(cx, &callback).is_none() {
            let loaders = &mut session(cx).autoloaders;
            loaders.insert(if prepend { 0 } else { loaders.len() }, callback);
        }
        Ok(true)
    }

    fn spl_autoload_unregister(cx: &mut Cx, callback: Callback) -> bool {
        is_dispatcher(&callback).then(|| session(cx).autoloaders.clear()).is_some()
            || position(cx, &callback).map(|position| session(cx).autoloaders.remove(position)).is_some()
    }

    fn spl_autoload_functions(cx: &mut Cx) -> Array {
        session(cx).autoloaders.iter().map(listed).collect()
    }

    fn spl_autoload_call(cx: &mut Cx, class: Str) -> Result<()> {
        names::call_autoloaders(cx, &class)
    }

    fn spl_autoload_extensions(cx: &mut Cx, file_extensions: Option<Str>) -> Option<Str> {
        let Extensions(known) = local(cx);
        file_extensions.map_or(Some(known.clone()), |given| (*known = given, None).1)
    }

    fn spl_autoload(cx: &mut Cx, class: Str, file_extensions: Option<Str>) -> Result<()> {
        let extensions = file_extensions.unwrap_or_else(|| local::<Extensions>(cx).0.clone());
        for extension in extensions.lossy().split(',').filter(|extension| !extension.is_empty()) {
            let name = class.lossy().to_ascii_lowercase().replace('\\', "/") + extension;
            if let Some(path) =
                include::resolve_code(cx, &name).filter(|_| names::declared(cx, names::CLASSES, &class).is_none())
            {
                include::include(cx, 1, &path, Some(Default::default()))?;
            }
        }
        Ok(())
    }
}
