//! The operators on integers of any size.

use super::operators::{binary_methods, comparison_methods};
use super::{Integer, from_big};
use crate::bail;
use crate::types::float;
use creole_bytecode::BinaryOp;
use creole_heap::Value;
use creole_vm::{Cx, Result, quick};
use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::{One, Pow, Signed, ToPrimitive, Zero};
use std::cmp::Ordering;

binary_methods!(Operators, binary;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, Div __truediv__ __rtruediv__,
    Mod __mod__ __rmod__, FloorDiv __floordiv__ __rfloordiv__, And __and__ __rand__, Or __or__ __ror__,
    Xor __xor__ __rxor__, Shl __lshift__ __rlshift__, Shr __rshift__ __rrshift__,
);
binary_methods!(BoolOperators, logical; And __and__ __rand__, Or __or__ __ror__, Xor __xor__ __rxor__);
comparison_methods!(Comparisons, order);

fn order(_: &Cx, left: &Value, right: &Value) -> Option<Option<Ordering>> {
    Some(Some(match (Integer::of(left)?, Integer::of(right)?) {
        (Integer::Small(left), Integer::Small(right)) => left.cmp(&right),
        (left, right) => left.big().cmp(&right.big()),
    }))
}

fn logical(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Option<Value>> {
    match (left.as_bool(), right.as_bool()) {
        (Some(left), Some(right)) => Ok(quick::int_binary(op, left.into(), right.into()).map(|bit| (bit != 0).into())),
        _ => binary(cx, op, left, right),
    }
}

/// `None` unless both operands are integers.
pub fn binary(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Option<Value>> {
    let (Some(left), Some(right)) = (Integer::of(left), Integer::of(right)) else { return Ok(None) };
    if let (Integer::Small(left), Integer::Small(right)) = (left, right)
        && let Some(result) = quick::int_binary(op, left, right)
    {
        return Ok(Some(result.into()));
    }
    let result = match (op, right.saturated()) {
        (BinaryOp::Div | BinaryOp::Mod | BinaryOp::FloorDiv, 0) => bail!(cx, ZERO_DIVISION_ERROR, "division by zero"),
        (BinaryOp::Shl | BinaryOp::Shr, ..0) => bail!(cx, VALUE_ERROR, "negative shift count"),
        (BinaryOp::Div, _) => return divide(cx, left, right).map(|quotient| Some(quotient.into())),
        (BinaryOp::Pow, _) => return power(cx, left, right).map(Some),
        (BinaryOp::Add, _) => &*left.big() + &*right.big(),
        (BinaryOp::Sub, _) => &*left.big() - &*right.big(),
        (BinaryOp::Mul, _) => {
            reserve_bits(cx, left.bits() + right.bits())?;
            &*left.big() * &*right.big()
        }
        (BinaryOp::Mod, _) => left.big().mod_floor(&right.big()),
        (BinaryOp::FloorDiv, _) => left.big().div_floor(&right.big()),
        (BinaryOp::And, _) => &*left.big() & &*right.big(),
        (BinaryOp::Or, _) => &*left.big() | &*right.big(),
        (BinaryOp::Xor, _) => &*left.big() ^ &*right.big(),
        (BinaryOp::Shr, count) => &*left.big() >> (count as u64).min(left.bits()),
        (BinaryOp::Shl, _) if left.bits() == 0 => BigInt::ZERO,
        (BinaryOp::Shl, i64::MAX) => bail!(cx, OVERFLOW_ERROR, "too many digits in integer"),
        (BinaryOp::Shl, count) => {
            reserve_bits(cx, left.bits() + count as u64)?;
            &*left.big() << count
        }
        _ => return Ok(None),
    };
    Ok(Some(from_big(cx, result)))
}

/// Call this before making an integer whose size the guest chose.
pub fn reserve_bits(cx: &mut Cx, bits: u64) -> Result<()> {
    cx.reserve((bits / 8) as usize, 1)
}

fn divide(cx: &mut Cx, left: Integer, right: Integer) -> Result<f64> {
    match nearest_quotient(left, right) {
        quotient if quotient.is_finite() => Ok(quotient),
        _ => bail!(cx, OVERFLOW_ERROR, "integer division result too large for a float"),
    }
}

/// The float nearest to the quotient. The divisor is not zero.
pub fn nearest_quotient(left: Integer, right: Integer) -> f64 {
    const PRECISION: i64 = f64::MANTISSA_DIGITS as i64;
    const LEAST_EXPONENT: i64 = f64::MIN_EXP as i64;
    if let (Integer::Small(dividend), Integer::Small(divisor)) = (left, right)
        && left.bits().max(right.bits()) <= PRECISION as u64
    {
        return dividend as f64 / divisor as f64;
    }
    // Scaled so that the integer quotient has two or three bits more than the result can hold.
    let shift = (left.bits() as i64 - right.bits() as i64).max(LEAST_EXPONENT) - PRECISION - 2;
    let (quotient, remainder) = (left.big().abs() << (-shift).max(0)).div_rem(&(right.big().abs() << shift.max(0)));
    let spare = (quotient.bits() as i64 - PRECISION).max(2);
    let quotient = quotient.to_u64().unwrap_or_default() | u64::from(!remainder.is_zero());
    let rounded = (quotient + (1 << (spare - 1)) - 1 + (quotient >> spare & 1)) >> spare;
    let magnitude = libm::ldexp(rounded as f64, (shift + spare).min(i32::MAX.into()) as i32);
    if left.is_negative() == right.is_negative() { magnitude } else { -magnitude }
}

fn power(cx: &mut Cx, base: Integer, exponent: Integer) -> Result<Value> {
    if exponent.is_negative() {
        let (base, exponent) = (base.to_float(cx)?, exponent.to_float(cx)?);
        return float::power(cx, base, exponent);
    }
    if let (Integer::Small(base), Ok(exponent)) = (base, u32::try_from(exponent.saturated()))
        && let Some(result) = base.checked_pow(exponent)
    {
        return Ok(result.into());
    }
    if let unit @ -1..=1 = base.saturated() {
        return Ok(if exponent.big().is_odd() { unit } else { unit.abs() }.into());
    }
    let exponent = exponent.saturated() as u64;
    reserve_bits(cx, base.bits().saturating_mul(exponent))?;
    Ok(from_big(cx, Pow::pow(&*base.big(), exponent)))
}

pub fn modular_power(cx: &mut Cx, base: Integer, exponent: Integer, modulus: Integer) -> Result<Value> {
    if let (Integer::Small(base), Integer::Small(exponent @ 0..), Integer::Small(modulus @ 1..)) =
        (base, exponent, modulus)
    {
        let times = |left: i64, right: i64| (left as u128 * right as u128 % modulus as u128) as i64;
        let base = base.rem_euclid(modulus);
        let result = (0..i64::BITS - exponent.leading_zeros()).rev().fold(1 % modulus, |result, bit| {
            if exponent >> bit & 1 == 1 { times(times(result, result), base) } else { times(result, result) }
        });
        return Ok(result.into());
    }
    let (mut base, modulus) = (base.big().into_owned(), modulus.big());
    if modulus.is_zero() {
        bail!(cx, VALUE_ERROR, "pow() 3rd argument cannot be 0");
    } else if modulus.magnitude().is_one() {
        return Ok(0.into());
    } else if exponent.is_negative() {
        let Some(inverse) = base.modinv(&modulus) else {
            bail!(cx, VALUE_ERROR, "base is not invertible for the given modulus")
        };
        base = inverse;
    }
    Ok(from_big(cx, base.modpow(&exponent.big().abs(), &modulus)))
}

/// The nearest integer to the quotient, or the even one of two. The divisor is positive.
pub fn divide_to_nearest(dividend: &BigInt, divisor: &BigInt) -> BigInt {
    let (quotient, remainder) = dividend.div_mod_floor(divisor);
    match (remainder * 2_u8).cmp(divisor) {
        Ordering::Less => quotient,
        Ordering::Equal if quotient.is_even() => quotient,
        _ => quotient + 1,
    }
}
