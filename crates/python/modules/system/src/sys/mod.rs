//! `sys`.

use creole_heap::Dict;
use creole_python_runtime::{ModuleDef, State};
use creole_vm::{Cx, Result};

pub static MODULE: ModuleDef = ModuleDef { finish: Some(add_values), ..ModuleDef::new("sys") };

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    let state = cx.state::<State>();
    names.set(cx, "argv", &state.arguments);
    names.set(cx, "path", &state.path);
    names.set(cx, "modules", &state.modules);
    Ok(())
}
