//! PHP's `bcmath` extension.

mod decimal;

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Library, throw};
use creole_php_standard::rounding::RoundingMode;
use creole_php_support::{ini, list, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use decimal::Decimal;
use num_traits::{Signed, Zero};

pub static LIBRARY: Library = Library {
    name: "bcmath",
    functions: &[Functions::BUILTINS],
    classes: &[include_str!("number.php")],
    ..Library::EMPTY
};

impl FromArg<'_> for Decimal {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Self::parse(&Str::from_arg(cx, value, index)?).ok_or_else(|| value_error(cx, index, "is not well-formed"))
    }
}

/// The number of decimals that an argument asks for, or else the setting.
struct Scale(usize);

impl FromArg<'_> for Scale {
    const OPTIONAL: bool = true;

    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match Option::<i64>::from_arg(cx, value, index)? {
            None => Ok(Self(ini::number(cx, "bcmath.scale").clamp(0, i32::MAX.into()) as usize)),
            Some(scale @ 0..0x8000_0000) => Ok(Self(scale as usize)),
            Some(_) => Err(value_error(cx, index, "must be between 0 and 2147483647")),
        }
    }
}

fn whole(cx: &mut Cx, number: &Decimal, index: usize) -> Result<num_bigint::BigInt> {
    number.whole(cx)?.ok_or_else(|| value_error(cx, index, "cannot have a fractional part"))
}

#[builtins]
impl Functions {
    fn bcadd(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<String> {
        Ok(num1.add(cx, &num2)?.at(cx, scale.0)?.text())
    }

    fn bcsub(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<String> {
        Ok(num1.subtract(cx, &num2)?.at(cx, scale.0)?.text())
    }

    fn bcmul(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<String> {
        Ok(num1.multiply(&num2).at(cx, scale.0)?.text())
    }

    fn bcdiv(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<String> {
        Ok(num1.divide(cx, &num2, scale.0, "Division by zero")?.text())
    }

    fn bcmod(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<String> {
        Ok(num1.divide_whole(cx, &num2, "Modulo by zero")?.1.at(cx, scale.0)?.text())
    }

    fn bcdivmod(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<Array> {
        let (quotient, rest) = num1.divide_whole(cx, &num2, "Division by zero")?;
        Ok(list![quotient.text(), rest.at(cx, scale.0)?.text()])
    }

    fn bcpow(cx: &mut Cx, num: Decimal, exponent: Decimal, scale: Scale) -> Result<String> {
        let exponent = whole(cx, &exponent, 1)?.try_into().map_err(|_| value_error(cx, 1, "is too large"))?;
        Ok(num.power(cx, exponent, scale.0)?.text())
    }

    fn bcpowmod(cx: &mut Cx, num: Decimal, exponent: Decimal, modulus: Decimal, scale: Scale) -> Result<String> {
        let (base, exponent, modulus) = (whole(cx, &num, 0)?, whole(cx, &exponent, 1)?, whole(cx, &modulus, 2)?);
        if exponent.is_negative() {
            return Err(value_error(cx, 1, "must be greater than or equal to 0"));
        } else if modulus.is_zero() {
            throw!(cx, "DivisionByZeroError", "Modulo by zero");
        }
        let rest = base.abs().modpow(&exponent, &modulus.abs());
        Ok(Decimal { units: if base.is_negative() && exponent.bit(0) { -rest } else { rest }, scale: 0 }
            .at(cx, scale.0)?
            .text())
    }

    fn bcsqrt(cx: &mut Cx, num: Decimal, scale: Scale) -> Result<String> {
        if num.units.is_negative() {
            Err(value_error(cx, 0, "must be greater than or equal to 0"))
        } else {
            Ok(num.root(cx, scale.0)?.text())
        }
    }

    fn bccomp(cx: &mut Cx, num1: Decimal, num2: Decimal, scale: Scale) -> Result<i64> {
        num1.compare(cx, &num2, scale.0)
    }

    fn bcscale(cx: &mut Cx, scale: Scale) -> i64 {
        let before = ini::number(cx, "bcmath.scale");
        ini::set(cx, "bcmath.scale", Str::from_int(scale.0 as i64));
        before
    }

    fn bcfloor(cx: &mut Cx, num: Decimal) -> Result<String> {
        Self::bcround(cx, num, 0, RoundingMode::NegativeInfinity)
    }

    fn bcceil(cx: &mut Cx, num: Decimal) -> Result<String> {
        Self::bcround(cx, num, 0, RoundingMode::PositiveInfinity)
    }

    fn bcround(
        cx: &mut Cx,
        num: Decimal,
        #[default(0)] precision: i64,
        #[default(RoundingMode::HalfAwayFromZero)] mode: RoundingMode,
    ) -> Result<String> {
        if precision > i32::MAX.into() {
            return Err(value_error(cx, 1, &format!("must be between {} and {}", i64::MIN, i32::MAX)));
        }
        Ok(num.round(cx, precision, mode)?.text())
    }
}
