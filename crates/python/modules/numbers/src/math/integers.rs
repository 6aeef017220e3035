//! Divisors, roots and counting.

use creole_heap::Value;
use creole_python_runtime::bail;
use creole_python_runtime::types::int::arithmetic::reserve_bits;
use creole_python_runtime::types::int::{Index, Integer, from_big};
use creole_vm::{Cx, Result, builtins};
use num_bigint::BigInt;
use num_integer::Integer as _;
use num_traits::{Signed, Zero};

/// The product of `count` integers from `top` down. Halving keeps the factors of each product alike in size.
fn falling(top: &BigInt, count: u64) -> BigInt {
    match u64::try_from(top) {
        Ok(top) if count <= 16 => (0..count).fold(BigInt::from(1), |product, step| product * (top - step)),
        _ if count < 2 => top.pow(count as u32),
        _ => falling(top, count / 2) * falling(&(top - count / 2), count - count / 2),
    }
}

/// As [`falling`], for a count that is not above `top`. The error for one that is too large starts with `limit`.
fn arrangements(cx: &mut Cx, top: &BigInt, count: &BigInt, limit: &str) -> Result<BigInt> {
    let Ok(count) = i64::try_from(count) else { bail!(cx, OVERFLOW_ERROR, "{limit} not exceed {}", i64::MAX) };
    reserve_bits(cx, top.bits().saturating_mul(count as u64))?;
    Ok(falling(top, count as u64))
}

fn non_negative(cx: &mut Cx, name: &str, number: &Index) -> Result<BigInt> {
    if number.get().is_negative() {
        bail!(cx, VALUE_ERROR, "{name} must be a non-negative integer");
    }
    Ok(number.get().big().into_owned())
}

/// Euclid's method, since the binary one takes a step for each bit of the larger number.
fn common_divisor(left: &BigInt, right: &BigInt) -> BigInt {
    let (mut left, mut right) = (left.abs(), right.abs());
    while !right.is_zero() {
        if let (Ok(left), Ok(right)) = (u128::try_from(&left), u128::try_from(&right)) {
            return left.gcd(&right).into();
        }
        let remainder = left % &right;
        left = std::mem::replace(&mut right, remainder);
    }
    left
}

#[builtins]
impl Integers {
    fn gcd(cx: &mut Cx, integers: &[Value]) -> Result<Value> {
        let small = integers.iter().try_fold(0, |divisor: u64, next| Some(divisor.gcd(&next.as_int()?.unsigned_abs())));
        if let Some(divisor) = small.and_then(|divisor| i64::try_from(divisor).ok()) {
            return Ok(divisor.into());
        }
        let mut divisor = BigInt::ZERO;
        for next in integers {
            divisor = common_divisor(&divisor, &Index::of(cx, next)?.get().big());
        }
        Ok(from_big(cx, divisor))
    }

    fn lcm(cx: &mut Cx, integers: &[Value]) -> Result<Value> {
        let mut multiple = BigInt::from(1);
        for next in integers {
            let next = Index::of(cx, next)?.get().big().abs();
            multiple *= if next.is_zero() { next } else { &next / common_divisor(&multiple, &next) };
        }
        Ok(from_big(cx, multiple))
    }

    fn isqrt(cx: &mut Cx, n: Index) -> Result<Value> {
        match n.get() {
            n if n.is_negative() => bail!(cx, VALUE_ERROR, "isqrt() argument must be nonnegative"),
            Integer::Small(small) => Ok(small.isqrt().into()),
            Integer::Big(big) => Ok(from_big(cx, big.sqrt())),
        }
    }

    fn factorial(cx: &mut Cx, n: Index) -> Result<Value> {
        if n.get().is_negative() {
            bail!(cx, VALUE_ERROR, "factorial() not defined for negative values");
        }
        let n = n.get().big();
        arrangements(cx, &n, &n, "factorial() argument should").map(|product| from_big(cx, product))
    }

    fn perm(cx: &mut Cx, n: Index, k: Option<Index>) -> Result<Value> {
        let Some(k) = k else { return Self::factorial(cx, n) };
        let (n, k) = (non_negative(cx, "n", &n)?, non_negative(cx, "k", &k)?);
        if k > n { Ok(0.into()) } else { arrangements(cx, &n, &k, "k must").map(|product| from_big(cx, product)) }
    }

    fn comb(cx: &mut Cx, n: Index, k: Index) -> Result<Value> {
        const LIMIT: &str = "min(n - k, k) must";
        let (n, k) = (non_negative(cx, "n", &n)?, non_negative(cx, "k", &k)?);
        if k > n {
            return Ok(0.into());
        }
        let fewer = (&n - &k).min(k);
        let ways = arrangements(cx, &n, &fewer, LIMIT)? / arrangements(cx, &fewer, &fewer, LIMIT)?;
        Ok(from_big(cx, ways))
    }
}
