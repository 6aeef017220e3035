//! `float`.

mod arithmetic;
pub mod digits;
mod hexadecimal;

pub use arithmetic::{binary, operand, order, power};

use super::int::{self, Index, Integer};
use super::text::{Strand, numeric};
use crate::mapping::{HASH_MODULUS, hash_int};
use crate::native::type_name;
use crate::{Boxed, TypeDef, attribute, bail, protocol, type_of, unbox};
use creole_heap::{Kind, Str, Tuple, Value};
use creole_vm::{Cx, FromArg, Result, builtins};
use num_bigint::BigInt;
use num_traits::Float;

pub static FLOAT: TypeDef = TypeDef {
    methods: &[
        Methods::BUILTINS,
        arithmetic::Operators::BUILTINS,
        arithmetic::Divisions::BUILTINS,
        arithmetic::Comparisons::BUILTINS,
    ],
    class_methods: &[ClassMethods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("float")
};

pub const HASH_OF_INFINITY: i64 = 314_159;

pub fn hash(number: f64) -> i64 {
    if !number.is_finite() {
        return number.signum() as i64 * HASH_OF_INFINITY;
    }
    // The modulus is one less than 2 ** 61, so powers of two repeat with that period.
    let (mantissa, exponent, sign) = number.integer_decode();
    hash_int(((u128::from(mantissa) << exponent.rem_euclid(61)) % HASH_MODULUS as u128) as i64 * i64::from(sign))
}

/// The value as a real number, unless its type offers no conversion.
pub fn try_real(cx: &mut Cx, value: &Value) -> Result<Option<f64>> {
    match value.kind() {
        Kind::Float(number) => return Ok(Some(number)),
        Kind::Int(number) => return Ok(Some(number as f64)),
        Kind::Str(_) => return Ok(None),
        _ => {}
    }
    let class = type_of(cx, value);
    if attribute::lookup(cx, class, "__float__").is_none() {
        let integer = int::try_index(cx, value)?;
        return integer.as_ref().and_then(Integer::of).map(|integer| integer.to_float(cx)).transpose();
    }
    let result = protocol::call_special(cx, value, "__float__", &[])?.unwrap_or(Value::NULL);
    match unbox(&result).as_float() {
        None => bail!(cx, TYPE_ERROR, "{}.__float__ returned non-float (type {})", class.name, type_name(cx, &result)),
        number => {
            protocol::warn_of_subclass(cx, &format!("{}.__float__", class.name), "float", &result).map(|()| number)
        }
    }
}

/// The value as a real number.
#[inline]
pub fn real(cx: &mut Cx, value: &Value) -> Result<f64> {
    match try_real(cx, value)? {
        Some(number) => Ok(number),
        None => bail!(cx, TYPE_ERROR, "must be real number, not {}", type_name(cx, value)),
    }
}

/// `float(value)`.
pub fn convert(cx: &mut Cx, value: &Value) -> Result<f64> {
    if let Some(number) = try_real(cx, value)? {
        return Ok(number);
    }
    match Strand::of(cx, value).map(|text| digits::parse(&text.numeral())) {
        Some(Some(number)) => Ok(number),
        Some(None) => bail!(cx, VALUE_ERROR, "could not convert string to float: {}", protocol::repr(cx, value)?),
        None => {
            bail!(cx, TYPE_ERROR, "float() argument must be a string or a real number, not '{}'", type_name(cx, value))
        }
    }
}

/// The numerator and denominator of a finite number, in lowest terms.
pub fn ratio(number: f64) -> (BigInt, BigInt) {
    let (mantissa, exponent, sign) = number.integer_decode();
    if mantissa == 0 {
        return (BigInt::ZERO, 1.into());
    }
    let zeros = mantissa.trailing_zeros();
    let exponent = i32::from(exponent) + zeros as i32;
    ((BigInt::from(mantissa >> zeros) << exponent.max(0)) * sign, BigInt::from(1) << (-exponent).max(0))
}

/// Rounds the exact value to decimal places, with ties to even.
fn round_to(cx: &mut Cx, number: f64, places: i64) -> Result<f64> {
    let decimal = match places {
        _ if !number.is_finite() => return Ok(number),
        324.. => return Ok(number),
        ..-308 => return Ok(0.0 * number),
        0.. => format!("{number:.0$}", places as usize),
        _ => {
            let (numerator, denominator) = ratio(number);
            let unit = denominator * BigInt::from(10).pow(-places as u32);
            format!("{}e{}", int::arithmetic::divide_to_nearest(&numerator, &unit), -places)
        }
    };
    match decimal.parse::<f64>() {
        Ok(rounded) if rounded.is_finite() => Ok(rounded.copysign(number)),
        _ => bail!(cx, OVERFLOW_ERROR, "rounded value too large to represent"),
    }
}

/// `round(number, places)`.
pub fn round(cx: &mut Cx, number: f64, places: Option<Index>) -> Result<Value> {
    match places {
        None => int::from_float(cx, number.round_ties_even()),
        Some(places) => round_to(cx, number, places.get().saturated()).map(Value::float),
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, __x: Option<&Value>) -> Result<Value> {
        let number = __x.map_or(Ok(0.0), |value| convert(cx, value))?;
        FLOAT.box_as(cx, class, number.into())
    }

    fn __repr__(this: f64) -> Str {
        digits::repr(this)
    }

    fn __format__(cx: &mut Cx, this: &Value, format_spec: Str) -> Result<Str> {
        let number = f64::from_arg(cx, this, 0)?;
        match format_spec.is_empty() {
            true => protocol::text(cx, this),
            false => numeric::format_float(cx, this, number, &format_spec),
        }
    }

    fn __hash__(cx: &mut Cx, this: &Value) -> Result<i64> {
        f64::from_arg(cx, this, 0)
            .map(|number| if number.is_nan() { crate::mapping::hash_identity(this) } else { hash(number) })
    }

    fn __bool__(this: f64) -> bool {
        this != 0.0
    }

    #[name("__float__")]
    #[name("__pos__")]
    #[name("conjugate")]
    fn plain(this: f64) -> f64 {
        this
    }

    fn __neg__(this: f64) -> f64 {
        -this
    }

    fn __abs__(this: f64) -> f64 {
        this.abs()
    }

    #[name("__int__")]
    #[name("__trunc__")]
    fn truncate(cx: &mut Cx, this: f64) -> Result<Value> {
        int::from_float(cx, this)
    }

    fn __floor__(cx: &mut Cx, this: f64) -> Result<Value> {
        int::from_float(cx, this.floor())
    }

    fn __ceil__(cx: &mut Cx, this: f64) -> Result<Value> {
        int::from_float(cx, this.ceil())
    }

    fn __round__(cx: &mut Cx, this: f64, ndigits: Option<Index>) -> Result<Value> {
        round(cx, this, ndigits)
    }

    fn __getnewargs__(this: f64) -> Tuple {
        Tuple::new([this])
    }

    fn hex(this: f64) -> Str {
        hexadecimal::spell(this)
    }

    fn is_integer(this: f64) -> bool {
        this.fract() == 0.0
    }

    fn as_integer_ratio(cx: &mut Cx, this: f64) -> Result<Tuple> {
        if this.is_nan() {
            bail!(cx, VALUE_ERROR, "cannot convert NaN to integer ratio");
        } else if this.is_infinite() {
            bail!(cx, OVERFLOW_ERROR, "cannot convert Infinity to integer ratio");
        }
        let (numerator, denominator) = ratio(this);
        Ok(Tuple::new([int::from_big(cx, numerator), int::from_big(cx, denominator)]))
    }
}

#[builtins]
impl ClassMethods {
    fn __getformat__(cx: &mut Cx, _class: &Value, typestr: Str) -> Result<&'static str> {
        if typestr != "double" && typestr != "float" {
            bail!(cx, VALUE_ERROR, "__getformat__() argument 1 must be 'double' or 'float'");
        }
        Ok(if cfg!(target_endian = "little") { "IEEE, little-endian" } else { "IEEE, big-endian" })
    }

    fn fromhex(cx: &mut Cx, class: &Value, string: Str) -> Result<Value> {
        hexadecimal::parse(cx, &string.lossy()).and_then(|number| protocol::call(cx, class, &[number.into()]))
    }

    fn from_number(cx: &mut Cx, class: &Value, number: &Value) -> Result<Value> {
        real(cx, number).and_then(|number| protocol::call(cx, class, &[number.into()]))
    }
}

#[builtins]
impl Getters {
    fn real(this: f64) -> f64 {
        this
    }

    fn imag(_this: f64) -> f64 {
        0.0
    }
}
