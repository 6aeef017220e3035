//! `round` and `number_format`.

use creole_heap::{Str, Value};
use creole_php_runtime::names;
use creole_php_support::{Number, type_error, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cmp::Ordering;

/// In the order of the `PHP_ROUND_*` numbers.
#[derive(Clone, Copy, Debug)]
pub enum RoundingMode {
    HalfAwayFromZero,
    HalfTowardsZero,
    HalfEven,
    HalfOdd,
    PositiveInfinity,
    NegativeInfinity,
    TowardsZero,
    AwayFromZero,
}

use RoundingMode::*;

impl FromArg<'_> for RoundingMode {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let all = [
            HalfAwayFromZero,
            HalfTowardsZero,
            HalfEven,
            HalfOdd,
            PositiveInfinity,
            NegativeInfinity,
            TowardsZero,
            AwayFromZero,
        ];
        let mode = match value.as_object() {
            Some(_) if !names::is_instance(value, "RoundingMode") => {
                return Err(type_error(cx, index, "RoundingMode|int", value));
            }
            Some(case) => all
                .into_iter()
                .find(|mode| case.slots(cx)[0].as_str().is_some_and(|name| *name == *format!("{mode:?}"))),
            None => all.get(i64::from_arg(cx, value, index)?.wrapping_sub(1) as usize).copied(),
        };
        mode.ok_or_else(|| value_error(cx, index, "must be a valid rounding mode (RoundingMode::*)"))
    }
}

impl RoundingMode {
    /// Whether a magnitude with a remainder goes up. `to_half` compares the remainder with one half.
    pub fn goes_up(self, to_half: Ordering, is_odd: bool, is_negative: bool) -> bool {
        match (self, to_half) {
            (PositiveInfinity, _) => !is_negative,
            (NegativeInfinity, _) => is_negative,
            (TowardsZero, _) | (HalfTowardsZero, Ordering::Equal) => false,
            (AwayFromZero, _) => true,
            (HalfEven, Ordering::Equal) => is_odd,
            (HalfOdd, Ordering::Equal) => !is_odd,
            _ => to_half.is_ge(),
        }
    }
}

/// Rounds the decimal that the float was written as: each candidate is scaled back and compared with it.
fn round(number: f64, places: i64, mode: RoundingMode) -> f64 {
    const LAST_EXACT_POWER: i64 = 22;
    let places = places.clamp(-400, 400);
    let scale = if places.abs() <= LAST_EXACT_POWER {
        10_i128.pow(places.unsigned_abs() as u32) as f64
    } else {
        10_f64.powf(places.abs() as f64)
    };
    let (magnitude, unscale) = (number.abs(), |scaled: f64| if places > 0 { scaled / scale } else { scaled * scale });
    let mut whole = if places > 0 { magnitude * scale } else { magnitude / scale }.floor();
    if unscale(whole + 1.0) == magnitude {
        whole += 1.0;
    }
    if !number.is_finite() || number == 0.0 || whole >= 1e16 {
        return number;
    }
    let to_half = magnitude.total_cmp(&unscale(whole + 0.5));
    if magnitude > unscale(whole) && mode.goes_up(to_half, whole % 2.0 == 1.0, number < 0.0) {
        whole += 1.0;
    }
    let rounded = if places.abs() <= LAST_EXACT_POWER {
        unscale(whole)
    } else {
        format!("{whole}e{}", -places).parse().unwrap_or(magnitude)
    };
    if rounded.is_finite() { rounded.copysign(number) } else { number }
}

#[builtins]
impl Functions {
    fn round(num: Number, #[default(0)] precision: i64, #[default(HalfAwayFromZero)] mode: RoundingMode) -> f64 {
        match num {
            Number::Int(whole) if precision >= 0 => whole as f64,
            _ => round(num.float(), precision, mode),
        }
    }

    fn number_format(
        cx: &mut Cx,
        num: Number,
        #[default(0)] decimals: i64,
        decimal_separator: Option<Str>,
        thousands_separator: Option<Str>,
    ) -> Result<Str> {
        /// No float has more decimals than this.
        const MOST_DECIMALS: usize = 1100;
        let shown = decimals.clamp(0, i32::MAX.into()) as usize;
        cx.reserve(shown, 2)?;
        let whole = match num {
            Number::Int(whole) => Some(whole),
            Number::Float(huge) => {
                (huge.abs() >= 4.6e15 && (i64::MIN as f64..i64::MAX as f64).contains(&huge)).then_some(huge as i64)
            }
        };
        let digits = match whole {
            Some(whole) => {
                let unit = 10_u128.pow(decimals.clamp(-30, 0).unsigned_abs() as u32);
                ((u128::from(whole.unsigned_abs()) + unit / 2) / unit * unit).to_string()
            }
            None if !num.float().is_finite() => return Ok(num.float().to_string().to_lowercase().into()),
            None => format!("{:.*}", shown.min(MOST_DECIMALS), round(num.float(), decimals, HalfAwayFromZero).abs()),
        };
        let is_negative = num.float() < 0.0 && digits.bytes().any(|digit| digit > b'0');
        let (mut text, (whole, fraction)) =
            (Str::from(if is_negative { "-" } else { "" }), digits.split_once('.').unwrap_or((&digits, "")));
        text.push(
            whole.as_bytes().rchunks(3).rev().collect::<Vec<_>>().join(thousands_separator.as_deref().unwrap_or(b",")),
        );
        if shown > 0 {
            text.push(
                [
                    decimal_separator.as_deref().unwrap_or(b"."),
                    fraction.as_bytes(),
                    &b"0".repeat(shown - fraction.len()),
                ]
                .concat(),
            );
        }
        Ok(text)
    }
}
