//! `gc`.

use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("gc") };

#[builtins]
impl Functions {
    /// The collector has no generations, so each collection is a full one.
    fn collect(cx: &mut Cx, #[default(2)] generation: i64) -> Result<usize> {
        if !(0..=2).contains(&generation) {
            bail!(cx, VALUE_ERROR, "invalid generation");
        }
        cx.collect_cycles()
    }

    fn enable(cx: &mut Cx) {
        cx.collects_cycles = true;
    }

    fn disable(cx: &mut Cx) {
        cx.collects_cycles = false;
    }

    fn isenabled(cx: &mut Cx) -> bool {
        cx.collects_cycles
    }
}
