//! Rounding floats, comparing them, and taking them apart.

use super::checked;
use creole_heap::{Kind, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::float;
use creole_python_runtime::types::int::{self, Index, Integer};
use creole_python_runtime::{bail, protocol};
use creole_vm::{Cx, Result, builtins};

fn round_with(cx: &mut Cx, value: &Value, special: &'static str, round: fn(f64) -> f64) -> Result<Value> {
    let number = match value.kind() {
        Kind::Int(_) => return Ok(value.clone()),
        Kind::Float(number) => number,
        _ => match protocol::call_special(cx, value, special, &[])? {
            Some(result) => return Ok(result),
            None if special == "__trunc__" => {
                bail!(cx, TYPE_ERROR, "type {} doesn't define __trunc__ method", type_name(cx, value))
            }
            None => float::real(cx, value)?,
        },
    };
    int::from_float(cx, round(number))
}

/// How many floats a number is from zero, with its sign.
fn rank(number: f64) -> i128 {
    i128::from(number.abs().to_bits()) * number.signum() as i128
}

#[builtins]
impl Floats {
    fn floor(cx: &mut Cx, x: &Value) -> Result<Value> {
        round_with(cx, x, "__floor__", f64::floor)
    }

    fn ceil(cx: &mut Cx, x: &Value) -> Result<Value> {
        round_with(cx, x, "__ceil__", f64::ceil)
    }

    fn trunc(cx: &mut Cx, x: &Value) -> Result<Value> {
        round_with(cx, x, "__trunc__", f64::trunc)
    }

    fn fabs(x: f64) -> f64 {
        x.abs()
    }

    fn copysign(x: f64, y: f64) -> f64 {
        x.copysign(y)
    }

    fn fmod(cx: &mut Cx, x: f64, y: f64) -> Result<f64> {
        checked(cx, x % y, &[x, y])
    }

    fn remainder(cx: &mut Cx, x: f64, y: f64) -> Result<f64> {
        checked(cx, libm::remainder(x, y), &[x, y])
    }

    fn fma(cx: &mut Cx, x: f64, y: f64, z: f64) -> Result<f64> {
        let result = x.mul_add(y, z);
        if result.is_nan() && ![x, y, z].into_iter().any(f64::is_nan) {
            bail!(cx, VALUE_ERROR, "invalid operation in fma");
        } else if result.is_infinite() && [x, y, z].into_iter().all(f64::is_finite) {
            bail!(cx, OVERFLOW_ERROR, "overflow in fma");
        }
        Ok(result)
    }

    fn modf(x: f64) -> Tuple {
        Tuple::new(<[f64; 2]>::from(libm::modf(x)))
    }

    fn frexp(x: f64) -> Tuple {
        let (fraction, exponent) = libm::frexp(x);
        Tuple::new([Value::float(fraction), exponent.into()])
    }

    fn ldexp(cx: &mut Cx, x: f64, i: &Value) -> Result<f64> {
        let Some(exponent) = Integer::of(i) else {
            bail!(cx, TYPE_ERROR, "Expected an int as second argument to ldexp.")
        };
        checked(cx, libm::ldexp(x, exponent.saturated().clamp(i32::MIN.into(), i32::MAX.into()) as i32), &[x])
    }

    fn nextafter(cx: &mut Cx, x: f64, y: f64, #[named] steps: Option<Index>) -> Result<f64> {
        let steps = match steps.as_ref().map_or(Integer::Small(1), Index::get) {
            steps if steps.is_negative() => bail!(cx, VALUE_ERROR, "steps must be a non-negative integer"),
            steps => i128::try_from(&*steps.big()).unwrap_or(i128::MAX),
        };
        let distance = rank(y) - rank(x);
        Ok(match steps {
            0 => x,
            _ if x.is_nan() || y.is_nan() => f64::NAN,
            _ if steps >= distance.abs() => y,
            _ => match rank(x) + steps * distance.signum() {
                0 => 0.0_f64.copysign(x),
                rank => f64::from_bits(rank.unsigned_abs() as u64).copysign(rank as f64),
            },
        })
    }

    fn ulp(x: f64) -> f64 {
        match x.abs() {
            f64::INFINITY => f64::INFINITY,
            f64::MAX => f64::MAX - f64::MAX.next_down(),
            size => size.next_up() - size,
        }
    }

    fn isfinite(x: f64) -> bool {
        x.is_finite()
    }

    fn isinf(x: f64) -> bool {
        x.is_infinite()
    }

    fn isnan(x: f64) -> bool {
        x.is_nan()
    }

    fn isclose(
        cx: &mut Cx,
        a: f64,
        b: f64,
        #[named]
        #[default(1e-9)]
        rel_tol: f64,
        #[named]
        #[default(0.0)]
        abs_tol: f64,
    ) -> Result<bool> {
        if rel_tol < 0.0 || abs_tol < 0.0 {
            bail!(cx, VALUE_ERROR, "tolerances must be non-negative");
        }
        Ok(a == b || (a.is_finite() && b.is_finite() && (a - b).abs() <= abs_tol.max(rel_tol * a.abs().max(b.abs()))))
    }
}
