//! The operators on complex numbers. A real operand has no imaginary part, so it keeps the sign of the other's zero.

use super::Complex;
use crate::bail;
use crate::types::float;
use crate::types::int::operators::binary_methods;
use creole_bytecode::BinaryOp;
use creole_heap::Value;
use creole_vm::{Cx, Result};

binary_methods!(Operators, binary;
    Add __add__ __radd__, Sub __sub__ __rsub__, Mul __mul__ __rmul__, Div __truediv__ __rtruediv__,
    Pow __pow__ __rpow__,
);

const ZERO: Complex = Complex::new(0.0, 0.0);
const ONE: Complex = Complex::new(1.0, 0.0);
/// Whole powers up to this one are made by multiplying, which is exact more often.
const LARGEST_MULTIPLIED_POWER: f64 = 100.0;

impl Complex {
    pub const fn new(real: f64, imaginary: f64) -> Self {
        Self { real, imaginary }
    }

    pub fn is_finite(self) -> bool {
        self.real.is_finite() && self.imaginary.is_finite()
    }

    fn times(self, other: Self) -> Self {
        Self::new(
            self.real * other.real - self.imaginary * other.imaginary,
            self.real * other.imaginary + self.imaginary * other.real,
        )
    }

    fn is_infinite(self) -> bool {
        self.real.is_infinite() || self.imaginary.is_infinite()
    }

    fn map(self, change: impl Fn(f64) -> f64) -> Self {
        Self::new(change(self.real), change(self.imaginary))
    }

    /// The direction of an infinite number; any other with zeros for its NaNs.
    fn tamed(self) -> Self {
        self.map(
            |part| {
                if self.is_infinite() || part.is_nan() { f64::from(part.is_infinite()).copysign(part) } else { part }
            },
        )
    }

    /// The infinities and zeros that the formula for a product or a quotient has turned into NaNs.
    fn recovered(self, op: BinaryOp, left: Self, right: Self) -> Self {
        let overflows = || {
            [left.real, left.imaginary]
                .iter()
                .any(|it| (it * right.real).is_infinite() || (it * right.imaginary).is_infinite())
        };
        let turned = || left.tamed().times(Self::new(right.tamed().real, -right.tamed().imaginary));
        match op {
            _ if !self.real.is_nan() || !self.imaginary.is_nan() => self,
            BinaryOp::Mul if left.is_infinite() || right.is_infinite() || overflows() => {
                left.tamed().times(right.tamed()).map(|part| f64::INFINITY * part)
            }
            BinaryOp::Div if left.is_infinite() && right.is_finite() => turned().map(|part| f64::INFINITY * part),
            BinaryOp::Div if right.is_infinite() && left.is_finite() => turned().map(|part| 0.0 * part),
            _ => self,
        }
    }

    /// Smith's method, which scales by the larger part of the divisor so that no square overflows.
    fn over(self, Self { real, imaginary }: Self) -> Self {
        let (top, bottom) = if real.abs() >= imaginary.abs() {
            let slope = imaginary / real;
            ([self.real + self.imaginary * slope, self.imaginary - self.real * slope], real + imaginary * slope)
        } else {
            let slope = real / imaginary;
            ([self.real * slope + self.imaginary, self.imaginary * slope - self.real], real * slope + imaginary)
        };
        Self::new(top[0] / bottom, top[1] / bottom)
    }

    /// As [`Self::over`], for a real dividend.
    fn dividing(self, dividend: f64) -> Self {
        let (top, bottom) = if self.real.abs() >= self.imaginary.abs() {
            let slope = self.imaginary / self.real;
            ([dividend, dividend * slope], self.real + self.imaginary * slope)
        } else {
            let slope = self.real / self.imaginary;
            ([dividend * slope, dividend], self.real * slope + self.imaginary)
        };
        Self::new(top[0] / bottom, -top[1] / bottom)
    }

    fn whole_power(self, exponent: i32) -> Self {
        let squares = std::iter::successors(Some(self), |square| Some(square.times(*square)));
        let factors = (0..8).zip(squares).filter(|(bit, _)| exponent.unsigned_abs() >> bit & 1 == 1);
        let product = factors.fold(ONE, |product, (_, factor)| product.times(factor));
        if exponent < 0 { ONE.over(product) } else { product }
    }

    fn polar_power(self, exponent: Self) -> Self {
        let (radius, argument) = (self.real.hypot(self.imaginary), self.imaginary.atan2(self.real));
        let (mut length, mut angle) = (radius.powf(exponent.real), argument * exponent.real);
        if exponent.imaginary != 0.0 {
            length *= (-argument * exponent.imaginary).exp();
            angle += exponent.imaginary * radius.ln();
        }
        Self::new(length * angle.cos(), length * angle.sin())
    }
}

fn power(cx: &mut Cx, base: Complex, exponent: Complex) -> Result<Complex> {
    let is_whole = exponent.imaginary == 0.0 && exponent.real.fract() == 0.0;
    let result = match base {
        ZERO if exponent.imaginary != 0.0 || exponent.real < 0.0 => {
            bail!(cx, ZERO_DIVISION_ERROR, "zero to a negative or complex power")
        }
        _ if is_whole && exponent.real.abs() <= LARGEST_MULTIPLIED_POWER => base.whole_power(exponent.real as i32),
        ZERO => ZERO,
        _ => base.polar_power(exponent),
    };
    if result.real.is_infinite() || result.imaginary.is_infinite() {
        bail!(cx, OVERFLOW_ERROR, "complex exponentiation");
    }
    Ok(result)
}

/// The number, and whether it is only real.
fn operand(cx: &mut Cx, value: &Value) -> Result<Option<(Complex, bool)>> {
    match value.payload::<Complex>() {
        Some(number) => Ok(Some((*number, false))),
        None => Ok(float::operand(cx, value)?.map(|real| (Complex::new(real, 0.0), true))),
    }
}

pub fn binary(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Option<Value>> {
    let (Some((left, left_is_real)), Some((right, right_is_real))) = (operand(cx, left)?, operand(cx, right)?) else {
        return Ok(None);
    };
    let result = match (op, left_is_real, right_is_real) {
        (BinaryOp::Add, true, _) => Complex::new(left.real + right.real, right.imaginary),
        (BinaryOp::Add, _, true) => Complex::new(left.real + right.real, left.imaginary),
        (BinaryOp::Add, ..) => Complex::new(left.real + right.real, left.imaginary + right.imaginary),
        (BinaryOp::Sub, true, _) => Complex::new(left.real - right.real, -right.imaginary),
        (BinaryOp::Sub, ..) => Complex::new(left.real - right.real, left.imaginary - right.imaginary),
        (BinaryOp::Mul, true, _) => Complex::new(left.real * right.real, left.real * right.imaginary),
        (BinaryOp::Mul, _, true) => Complex::new(left.real * right.real, left.imaginary * right.real),
        (BinaryOp::Mul, ..) => left.times(right).recovered(op, left, right),
        (BinaryOp::Div, ..) if right == ZERO => bail!(cx, ZERO_DIVISION_ERROR, "division by zero"),
        (BinaryOp::Div, _, true) => Complex::new(left.real / right.real, left.imaginary / right.real),
        (BinaryOp::Div, true, _) => right.dividing(left.real).recovered(op, left, right),
        (BinaryOp::Div, ..) => left.over(right).recovered(op, left, right),
        (BinaryOp::Pow, ..) => power(cx, left, right)?,
        _ => return Ok(None),
    };
    Ok(Some(super::new(cx, result.real, result.imaginary)))
}
