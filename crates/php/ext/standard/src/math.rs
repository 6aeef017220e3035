//! Arithmetic, and numbers in other bases.

use creole_bytecode::BinaryOp;
use creole_heap::{Str, Value};
use creole_php_runtime::{Level, arrays, compare, convert, operators, throw, warn};
use creole_php_support::{Number, resolved, type_error, value_error};
use creole_vm::{Cx, Result, builtins};
use std::cmp::Ordering;

fn extreme<'a>(cx: &mut Cx, mut values: impl Iterator<Item = &'a Value>, wanted: Ordering) -> Result<Option<Value>> {
    let Some(mut best) = values.next().map(|first| resolved(cx, first)) else { return Ok(None) };
    for value in values {
        let order = match (value.as_int().zip(best.as_int()), value.as_float().zip(best.as_float())) {
            (Some((value, best)), _) => Some(value.cmp(&best)),
            (_, Some((value, best))) => value.partial_cmp(&best),
            _ => compare::order(cx, &resolved(cx, value), &best)?,
        };
        if order == Some(wanted) {
            best = resolved(cx, value);
        }
    }
    Ok(Some(best))
}

fn extreme_argument(cx: &mut Cx, first: &Value, rest: &[Value], wanted: Ordering) -> Result<Value> {
    let best = match rest {
        [] => match arrays::as_array(cx, first)? {
            Some(array) => extreme(cx, array.values(), wanted)?,
            None => return Err(type_error(cx, 0, "array", first)),
        },
        // Of two that tie, `min` gives the second. So do both, of two numbers that have no order.
        [second] => {
            let order = compare::order(cx, first, second)?;
            let is_first = match wanted {
                Ordering::Less => order == Some(Ordering::Less),
                _ => order.map_or(
                    ![first, second].iter().all(|it| it.as_int().is_some() || it.as_float().is_some()),
                    Ordering::is_ge,
                ),
            };
            Some(if is_first { first } else { second }.clone())
        }
        _ => extreme(cx, std::iter::once(first).chain(rest), wanted)?,
    };
    best.ok_or_else(|| value_error(cx, 0, "must contain at least one element"))
}

/// An integer, or a float if it outgrows one.
fn from_base(cx: &mut Cx, text: &[u8], base: u32) -> Result<Value> {
    let digits = match (text.trim_ascii(), base) {
        ([b'0', b'x' | b'X', rest @ ..], 16)
        | ([b'0', b'o' | b'O', rest @ ..], 8)
        | ([b'0', b'b' | b'B', rest @ ..], 2) => rest,
        (digits, _) => digits,
    };
    if !digits.iter().all(|&byte| char::from(byte).is_digit(base)) {
        warn(cx, Level::Deprecated, "Invalid characters passed for attempted conversion, these have been ignored")?;
    }
    Ok(digits.iter().filter_map(|&byte| char::from(byte).to_digit(base)).fold(Value::int(0), |number, digit| {
        let exact = number.as_int().and_then(|it| it.checked_mul(base.into())?.checked_add(digit.into()));
        exact.map_or_else(|| (convert::as_float(&number) * f64::from(base) + f64::from(digit)).into(), Value::int)
    }))
}

fn base_argument(cx: &mut Cx, index: usize, base: i64) -> Result<u32> {
    if (2..=36).contains(&base) {
        Ok(base as u32)
    } else {
        Err(value_error(cx, index, "must be between 2 and 36 (inclusive)"))
    }
}

macro_rules! elementary {
    ($($name:ident $method:ident),*) => {
        #[builtins]
        impl Elementary {
            $(fn $name(num: f64) -> f64 { num.$method() })*
        }
    };
}

elementary!(
    sin sin, cos cos, tan tan, asin asin, acos acos, atan atan, sinh sinh, cosh cosh, tanh tanh, asinh asinh, acosh acosh,
    atanh atanh, exp exp, expm1 exp_m1, log1p ln_1p, log10 log10
);

#[builtins]
impl Functions {
    #[intrinsic(SquareRoot)]
    fn sqrt(num: f64) -> f64 {
        num.sqrt()
    }

    #[intrinsic(Absolute)]
    fn abs(num: Number) -> Value {
        match num {
            Number::Int(num) => num.checked_abs().map_or(Value::float(-(num as f64)), Value::int),
            Number::Float(num) => num.abs().into(),
        }
    }

    fn floor(num: Number) -> f64 {
        num.float().floor()
    }

    fn ceil(num: Number) -> f64 {
        num.float().ceil()
    }

    fn atan2(y: f64, x: f64) -> f64 {
        y.atan2(x)
    }

    fn hypot(x: f64, y: f64) -> f64 {
        x.hypot(y)
    }

    fn pi() -> f64 {
        std::f64::consts::PI
    }

    fn deg2rad(num: f64) -> f64 {
        num / 180.0 * Self::pi()
    }

    fn rad2deg(num: f64) -> f64 {
        num / Self::pi() * 180.0
    }

    fn is_finite(num: f64) -> bool {
        num.is_finite()
    }

    fn is_infinite(num: f64) -> bool {
        num.is_infinite()
    }

    fn is_nan(num: f64) -> bool {
        num.is_nan()
    }

    fn fmod(num1: f64, num2: f64) -> f64 {
        num1 % num2
    }

    fn fdiv(num1: f64, num2: f64) -> f64 {
        num1 / num2
    }

    fn fpow(num: f64, exponent: f64) -> f64 {
        num.powf(exponent)
    }

    fn pow(cx: &mut Cx, num: &Value, exponent: &Value) -> Result<Value> {
        operators::binary(cx, BinaryOp::Pow, false, num, exponent)
    }

    fn log(cx: &mut Cx, num: f64, base: Option<f64>) -> Result<f64> {
        Ok(match base {
            None => num.ln(),
            Some(2.0) => num.log2(),
            Some(10.0) => num.log10(),
            Some(1.0) => f64::NAN,
            Some(..=0.0) => return Err(value_error(cx, 1, "must be greater than 0")),
            Some(base) => num.ln() / base.ln(),
        })
    }

    fn intdiv(cx: &mut Cx, num1: i64, num2: i64) -> Result<i64> {
        match num1.checked_div(num2) {
            Some(quotient) => Ok(quotient),
            None if num2 == 0 => throw!(cx, "DivisionByZeroError", "Division by zero"),
            None => throw!(cx, "ArithmeticError", "Division of PHP_INT_MIN by -1 is not an integer"),
        }
    }

    #[quick(|_, arguments| if let [a, b] = arguments { Some(a.as_int()?.min(b.as_int()?).into()) } else { None })]
    fn min(cx: &mut Cx, value: &Value, values: &[Value]) -> Result<Value> {
        extreme_argument(cx, value, values, Ordering::Less)
    }

    #[quick(|_, arguments| if let [a, b] = arguments { Some(a.as_int()?.max(b.as_int()?).into()) } else { None })]
    fn max(cx: &mut Cx, value: &Value, values: &[Value]) -> Result<Value> {
        extreme_argument(cx, value, values, Ordering::Greater)
    }

    fn bindec(cx: &mut Cx, binary_string: Str) -> Result<Value> {
        from_base(cx, &binary_string, 2)
    }

    fn octdec(cx: &mut Cx, octal_string: Str) -> Result<Value> {
        from_base(cx, &octal_string, 8)
    }

    fn hexdec(cx: &mut Cx, hex_string: Str) -> Result<Value> {
        from_base(cx, &hex_string, 16)
    }

    fn decbin(num: i64) -> String {
        format!("{num:b}")
    }

    fn decoct(num: i64) -> String {
        format!("{num:o}")
    }

    fn dechex(num: i64) -> String {
        format!("{num:x}")
    }

    fn base_convert(cx: &mut Cx, num: Str, from_base: i64, to_base: i64) -> Result<String> {
        let (from, to) = (base_argument(cx, 1, from_base)?, base_argument(cx, 2, to_base)?);
        let number = self::from_base(cx, &num, from)?;
        let digits: Vec<u32> = match (number.as_int(), convert::as_float(&number)) {
            (Some(whole), _) => {
                let parts = std::iter::successors(Some(whole), |part| Some(part / i64::from(to)).filter(|&it| it > 0));
                parts.map(|part| (part % i64::from(to)) as u32).collect()
            }
            (_, f64::INFINITY) => throw!(cx, "ValueError", "An infinite value cannot be converted to base {to}"),
            (_, huge) => {
                let next = |part: &f64| Some((part / f64::from(to)).floor()).filter(|&it| it >= 1.0);
                std::iter::successors(Some(huge), next).map(|part| (part % f64::from(to)) as u32).collect()
            }
        };
        Ok(digits.into_iter().rev().filter_map(|digit| char::from_digit(digit, to)).collect())
    }
}
