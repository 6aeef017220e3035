//! Decimals of any length. Whatever loses digits cuts them off, unless it says that it rounds.

use creole_php_standard::rounding::RoundingMode;
use creole_vm::{Cx, Result};
use num_bigint::BigInt;
use num_integer::Integer;
use num_traits::{Pow, Signed, Zero};

/// `units` times ten to the minus `scale`.
#[derive(Clone)]
pub struct Decimal {
    pub units: BigInt,
    pub scale: usize,
}

fn ten_to(cx: &mut Cx, exponent: usize) -> Result<BigInt> {
    cx.reserve(exponent, 1).map(|()| BigInt::from(10).pow(exponent))
}

impl Decimal {
    pub fn parse(text: &[u8]) -> Option<Self> {
        let unsigned = text.strip_prefix(b"-").or(text.strip_prefix(b"+")).unwrap_or(text);
        let mut parts = unsigned.splitn(2, |&byte| byte == b'.');
        let (whole, fraction) = (parts.next()?, parts.next().unwrap_or_default());
        let digits = [b"0", whole, fraction].concat();
        let units = BigInt::parse_bytes(&digits, 10).filter(|_| digits.iter().all(u8::is_ascii_digit))?;
        Some(Self { units: if text.starts_with(b"-") { -units } else { units }, scale: fraction.len() })
    }

    pub fn at(&self, cx: &mut Cx, scale: usize) -> Result<Self> {
        let factor = ten_to(cx, scale.abs_diff(self.scale))?;
        Ok(Self { units: if scale < self.scale { &self.units / factor } else { &self.units * factor }, scale })
    }

    /// Without zeros at the end, beyond a scale.
    pub fn trimmed(mut self, least: usize) -> Self {
        while self.scale > least && (&self.units % 10_u8).is_zero() {
            self = Self { units: self.units / 10, scale: self.scale - 1 };
        }
        self
    }

    pub fn whole(&self, cx: &mut Cx) -> Result<Option<BigInt>> {
        let (whole, rest) = self.units.div_rem(&ten_to(cx, self.scale)?);
        Ok(rest.is_zero().then_some(whole))
    }

    pub fn add(&self, cx: &mut Cx, other: &Self) -> Result<Self> {
        let scale = self.scale.max(other.scale);
        Ok(Self { units: self.at(cx, scale)?.units + other.at(cx, scale)?.units, scale })
    }

    pub fn subtract(&self, cx: &mut Cx, other: &Self) -> Result<Self> {
        self.add(cx, &Self { units: -&other.units, scale: other.scale })
    }

    pub fn multiply(&self, other: &Self) -> Self {
        Self { units: &self.units * &other.units, scale: self.scale + other.scale }
    }

    /// Throws with the message if the divisor is zero.
    pub fn divide(&self, cx: &mut Cx, other: &Self, scale: usize, message: &str) -> Result<Self> {
        if other.units.is_zero() {
            return Err(creole_php_runtime::throw_error(cx, "DivisionByZeroError", message));
        }
        Ok(Self { units: self.at(cx, scale + other.scale)?.units / &other.units, scale })
    }

    pub fn divide_whole(&self, cx: &mut Cx, other: &Self, message: &str) -> Result<(Self, Self)> {
        let quotient = self.divide(cx, other, 0, message)?;
        self.subtract(cx, &quotient.multiply(other)).map(|rest| (quotient, rest))
    }

    pub fn power(&self, cx: &mut Cx, exponent: i64, scale: usize) -> Result<Self> {
        let (base, times) = (self.clone().trimmed(0), exponent.unsigned_abs() as usize);
        cx.reserve(times, (base.units.bits() as usize).saturating_sub(1).div_ceil(3).max(base.scale))?;
        let power = Self { units: base.units.pow(times), scale: base.scale * times };
        if exponent < 0 {
            Self { units: 1.into(), scale: 0 }.divide(cx, &power, scale, "Negative power of zero")
        } else {
            power.at(cx, scale)
        }
    }

    /// Of a number that is not negative.
    pub fn root(&self, cx: &mut Cx, scale: usize) -> Result<Self> {
        Ok(Self { units: self.at(cx, 2 * scale)?.units.sqrt(), scale })
    }

    pub fn round(&self, cx: &mut Cx, places: i64, mode: RoundingMode) -> Result<Self> {
        let dropped = (self.scale as i64).saturating_sub(places);
        if dropped <= 0 {
            return self.at(cx, places as usize);
        }
        // Beyond all its digits, only the direction matters.
        let unit = ten_to(cx, (dropped as usize).min(self.units.bits() as usize + 2))?;
        let (mut kept, rest) = self.units.div_rem(&unit);
        if !rest.is_zero() && mode.goes_up((rest.abs() * 2_u8).cmp(&unit), kept.is_odd(), self.units.is_negative()) {
            kept += self.units.signum();
        }
        let zeros = if kept.is_zero() { 0 } else { places.min(0).unsigned_abs() as usize };
        Ok(Self { units: kept * ten_to(cx, zeros)?, scale: places.max(0) as usize })
    }

    pub fn compare(&self, cx: &mut Cx, other: &Self, scale: usize) -> Result<i64> {
        let scale = scale.min(self.scale.max(other.scale));
        Ok(self.at(cx, scale)?.units.cmp(&other.at(cx, scale)?.units) as i64)
    }

    pub fn text(&self) -> String {
        let digits = self.units.magnitude().to_string();
        let mut text = "0".repeat((self.scale + 1).saturating_sub(digits.len())) + &digits;
        if self.scale > 0 {
            text.insert(text.len() - self.scale, '.');
        }
        if self.units.is_negative() { format!("-{text}") } else { text }
    }
}
