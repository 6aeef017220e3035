//! `math`.

mod elementary;
mod floats;
mod integers;
mod sums;

use creole_heap::Dict;
use creole_python_runtime::{ModuleDef, bail};
use creole_vm::{Cx, Result};
use std::f64::consts::{E, PI, TAU};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[
        elementary::Unary::BUILTINS,
        elementary::Powers::BUILTINS,
        floats::Floats::BUILTINS,
        integers::Integers::BUILTINS,
        sums::Sums::BUILTINS,
    ],
    finish: Some(add_constants),
    ..ModuleDef::new("math")
};

fn add_constants(cx: &mut Cx, names: &Dict) -> Result<()> {
    for (name, value) in [("pi", PI), ("e", E), ("tau", TAU), ("inf", f64::INFINITY), ("nan", f64::NAN)] {
        names.set(cx, name, value);
    }
    Ok(())
}

/// Refuses a result that is infinite or not a number, unless an operand was so already.
#[inline]
fn checked(cx: &mut Cx, result: f64, operands: &[f64]) -> Result<f64> {
    if result.is_nan() && !operands.iter().any(|operand| operand.is_nan()) {
        bail!(cx, VALUE_ERROR, "math domain error");
    } else if result.is_infinite() && operands.iter().all(|operand| operand.is_finite()) {
        bail!(cx, OVERFLOW_ERROR, "math range error");
    }
    Ok(result)
}
