//! `atexit`.

use creole_heap::{Tuple, Value};
use creole_python_runtime::lifecycle::{self, ExitFunctions};
use creole_python_runtime::{ModuleDef, bail, protocol};
use creole_vm::{Cx, Keywords, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("atexit") };

#[builtins]
impl Functions {
    fn register(cx: &mut Cx, function: Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        if !protocol::is_callable(cx, &function) {
            bail!(cx, TYPE_ERROR, "the first argument must be callable");
        }
        cx.state::<ExitFunctions>().0.get_mut(cx).push((function.clone(), Tuple::new(arguments), keywords));
        Ok(function)
    }

    fn unregister(cx: &mut Cx, function: &Value) -> Result<()> {
        let registered = &cx.state::<ExitFunctions>().0;
        for (other, ..) in registered.cloned(cx) {
            if protocol::equal(cx, &other, function)? {
                registered.get_mut(cx).retain(|entry| !entry.0.is(&other));
            }
        }
        Ok(())
    }

    fn _run_exitfuncs_(cx: &mut Cx) -> Result<()> {
        lifecycle::run_exit_functions(cx)
    }

    fn _clear_(cx: &mut Cx) {
        cx.state::<ExitFunctions>().0.set(cx, Vec::new());
    }

    fn _ncallbacks_(cx: &mut Cx) -> usize {
        cx.state::<ExitFunctions>().0.get(cx).len()
    }
}
