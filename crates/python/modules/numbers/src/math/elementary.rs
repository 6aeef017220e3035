//! Roots, powers, logarithms, and the trigonometric and special functions.

use super::checked;
use creole_heap::Value;
use creole_python_runtime::bail;
use creole_python_runtime::types::float::{self, digits::repr};
use creole_python_runtime::types::int::Integer;
use creole_python_runtime::types::int::arithmetic::nearest_quotient;
use creole_vm::{Cx, Result, builtins};
use num_bigint::BigInt;

/// Each line gives the function, and then any arguments that it refuses and what it expects in their place.
macro_rules! unary {
    ($($(#[$($attribute:tt)*])? $name:ident = $function:path $(, $refuses:expr, $expected:literal)?;)*) => {
        #[builtins]
        impl Unary {$(
            $(#[$($attribute)*])?
            fn $name(cx: &mut Cx, x: f64) -> Result<f64> {
                $(let refuses: fn(f64) -> bool = $refuses;
                if refuses(x) {
                    bail!(cx, VALUE_ERROR, "expected {}, got {}", $expected, repr(x));
                })?
                checked(cx, $function(x), &[x])
            }
        )*}
    };
}

unary! {
    #[intrinsic(SquareRoot)]
    sqrt = f64::sqrt, |x| x < 0.0, "a nonnegative input";
    cbrt = f64::cbrt;
    exp = f64::exp;
    exp2 = f64::exp2;
    expm1 = f64::exp_m1;
    log1p = f64::ln_1p, |x| x <= -1.0, "argument value > -1";
    sin = f64::sin, f64::is_infinite, "a finite input";
    cos = f64::cos, f64::is_infinite, "a finite input";
    tan = f64::tan, f64::is_infinite, "a finite input";
    asin = f64::asin, |x| x.abs() > 1.0, "a number in range from -1 up to 1";
    acos = f64::acos, |x| x.abs() > 1.0, "a number in range from -1 up to 1";
    atan = f64::atan;
    sinh = f64::sinh;
    cosh = f64::cosh;
    tanh = f64::tanh;
    asinh = libm::asinh;
    acosh = libm::acosh, |x| x < 1.0, "argument value not less than 1";
    atanh = libm::atanh, |x| x.abs() >= 1.0, "a number between -1 and 1";
    erf = libm::erf;
    erfc = libm::erfc;
    gamma = libm::tgamma, |x| x <= 0.0 && x == x.floor(), "a noninteger or positive integer";
    lgamma = libm::lgamma, |x| x <= 0.0 && x.fract() == 0.0, "a noninteger or positive integer";
}

/// A logarithm, which also takes integers that are too large for a float.
fn logarithm(cx: &mut Cx, value: &Value, function: fn(f64) -> f64) -> Result<f64> {
    match Integer::of(value) {
        Some(integer) if integer.saturated() <= 0 => bail!(cx, VALUE_ERROR, "expected a positive input"),
        Some(integer) if integer.bits() >= f64::MAX_EXP as u64 => {
            let fraction = nearest_quotient(integer, Integer::Big(&(BigInt::from(1) << integer.bits())));
            Ok(function(fraction) + function(2.0) * integer.bits() as f64)
        }
        _ => match float::real(cx, value)? {
            x @ ..=0.0 => bail!(cx, VALUE_ERROR, "expected a positive input, got {}", repr(x)),
            x => Ok(function(x)),
        },
    }
}

#[builtins]
impl Powers {
    fn log(cx: &mut Cx, x: &Value, base: Option<&Value>) -> Result<f64> {
        let natural = logarithm(cx, x, f64::ln)?;
        match base.map_or(Ok(1.0), |base| logarithm(cx, base, f64::ln))? {
            0.0 => bail!(cx, ZERO_DIVISION_ERROR, "division by zero"),
            divisor => Ok(natural / divisor),
        }
    }

    fn log2(cx: &mut Cx, x: &Value) -> Result<f64> {
        logarithm(cx, x, f64::log2)
    }

    fn log10(cx: &mut Cx, x: &Value) -> Result<f64> {
        logarithm(cx, x, f64::log10)
    }

    fn pow(cx: &mut Cx, x: f64, y: f64) -> Result<f64> {
        let is_pole = x == 0.0 && y < 0.0 && y.is_finite();
        checked(cx, if is_pole { f64::NAN } else { x.powf(y) }, &[x, y])
    }

    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    fn degrees(x: f64) -> f64 {
        x.to_degrees()
    }

    fn radians(x: f64) -> f64 {
        x.to_radians()
    }
}
