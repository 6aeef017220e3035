//! `math`.

use creole_python_runtime::types::float::digits::repr;
use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Roots::BUILTINS], ..ModuleDef::new("math") };

#[builtins]
impl Roots {
    #[intrinsic(SquareRoot)]
    fn sqrt(cx: &mut Cx, x: f64) -> Result<f64> {
        if x < 0.0 {
            bail!(cx, VALUE_ERROR, "expected a nonnegative input, got {}", repr(x));
        }
        Ok(x.sqrt())
    }
}
