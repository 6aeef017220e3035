//! The operators on floats, and on a float and an integer.

use crate::protocol::or_not_implemented;
use crate::types::complex;
use crate::types::int::Integer;
use crate::types::int::operators::{binary_methods, comparison_methods};
use crate::{bail, errors, unbox};
use creole_bytecode::BinaryOp;
use creole_heap::{Tuple, Value};
use creole_vm::{Cx, Result, builtins};
use num_bigint::BigInt;
use num_traits::FromPrimitive;
use std::cmp::Ordering;

binary_methods!(Operators, binary;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, Div __truediv__ __rtruediv__,
    Mod __mod__ __rmod__, FloorDiv __floordiv__ __rfloordiv__, Pow __pow__ __rpow__,
);
comparison_methods!(Comparisons, order);

#[builtins]
impl Divisions {
    fn __divmod__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        let pair = binary(cx, BinaryOp::FloorDiv, this, other)?.zip(binary(cx, BinaryOp::Mod, this, other)?);
        Ok(or_not_implemented(cx, pair.map(|(quotient, remainder)| Tuple::new([quotient, remainder]))))
    }

    fn __rdivmod__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        Self::__divmod__(cx, other, this)
    }
}

/// The exact order of a float and a float or an integer.
pub fn order(_: &Cx, left: &Value, right: &Value) -> Option<Option<Ordering>> {
    let left = unbox(left).as_float()?;
    if let Some(right) = unbox(right).as_float() {
        return Some(left.partial_cmp(&right));
    }
    let right = Integer::of(right)?;
    Some(match BigInt::from_f64(left) {
        Some(whole) => left.fract().partial_cmp(&0.0).map(|fraction| whole.cmp(&right.big()).then(fraction)),
        None => left.partial_cmp(&0.0),
    })
}

/// The number in a float or an integer.
pub fn operand(cx: &mut Cx, value: &Value) -> Result<Option<f64>> {
    match unbox(value).as_float() {
        None => Integer::of(value).map(|integer| integer.to_float(cx)).transpose(),
        number => Ok(number),
    }
}

/// `None` unless both operands are floats or integers.
pub fn binary(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Option<Value>> {
    let (Some(left), Some(right)) = (operand(cx, left)?, operand(cx, right)?) else { return Ok(None) };
    Ok(Some(Value::float(match op {
        BinaryOp::Add => left + right,
        BinaryOp::Sub => left - right,
        BinaryOp::Mul => left * right,
        BinaryOp::Pow => return power(cx, left, right).map(Some),
        BinaryOp::Div | BinaryOp::Mod | BinaryOp::FloorDiv if right == 0.0 => {
            bail!(cx, ZERO_DIVISION_ERROR, "division by zero")
        }
        BinaryOp::Div => left / right,
        BinaryOp::FloorDiv => divide_down(left, right).0,
        BinaryOp::Mod => divide_down(left, right).1,
        _ => return Ok(None),
    })))
}

/// The floor of the quotient, and the remainder with the divisor's sign.
fn divide_down(left: f64, right: f64) -> (f64, f64) {
    let remainder = left % right;
    let overshoots = remainder != 0.0 && (remainder < 0.0) != (right < 0.0);
    let nearly_whole = (left - remainder) / right - f64::from(overshoots);
    let quotient = nearly_whole.floor() + f64::from(nearly_whole - nearly_whole.floor() > 0.5);
    (quotient.copysign(left / right), if overshoots { remainder + right } else { remainder.copysign(right) })
}

pub fn power(cx: &mut Cx, base: f64, exponent: f64) -> Result<Value> {
    let result = base.powf(exponent);
    if result.is_finite() || !base.is_finite() || !exponent.is_finite() {
        Ok(result.into())
    } else if base == 0.0 {
        bail!(cx, ZERO_DIVISION_ERROR, "zero to a negative power")
    } else if result.is_nan() {
        let (length, angle) = (base.abs().powf(exponent), std::f64::consts::PI * exponent);
        Ok(complex::new(cx, length * angle.cos(), length * angle.sin()))
    } else {
        let arguments = [Value::int(34), "Numerical result out of range".into()];
        let exception = errors::new_exception(cx, &errors::OVERFLOW_ERROR, &arguments);
        Err(errors::raise_value(cx, exception))
    }
}
