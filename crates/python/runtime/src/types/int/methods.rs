//! The methods and attributes of `int` and `bool`.

use super::arithmetic::{binary, divide_to_nearest, modular_power};
use super::{INT, Index, Integer, by_special, digits, from_big, from_float, try_index};
use crate::native::type_name;
use crate::protocol::{self, or_not_implemented};
use crate::types::text::numeric;
use crate::{bail, mapping};
use creole_bytecode::BinaryOp;
use creole_heap::{Kind, Str, Tuple, Value};
use creole_vm::{Bytes, Cx, FromArg, Result, builtins};
use num_bigint::{BigInt, Sign};
use num_traits::{Pow, Signed, ToPrimitive};

/// `int(value)`.
pub fn convert(cx: &mut Cx, value: &Value) -> Result<Value> {
    let converted = match value.kind() {
        Kind::Int(_) => return Ok(value.clone()),
        Kind::Float(number) => return from_float(cx, number),
        Kind::Str(_) => None,
        _ => by_special(cx, value, "__int__")?.map_or_else(|| try_index(cx, value), |integer| Ok(Some(integer)))?,
    };
    match converted.map_or_else(|| digits::parse(cx, value, 10), |integer| Ok(Some(integer)))? {
        Some(integer) => Ok(integer),
        None => bail!(
            cx,
            TYPE_ERROR,
            "int() argument must be a string, a bytes-like object or a real number, not '{}'",
            type_name(cx, value)
        ),
    }
}

fn divide_with_remainder(cx: &mut Cx, left: &Value, right: &Value) -> Result<Value> {
    let pair = binary(cx, BinaryOp::FloorDiv, left, right)?.zip(binary(cx, BinaryOp::Mod, left, right)?);
    Ok(or_not_implemented(cx, pair.map(|(quotient, remainder)| Tuple::new([quotient, remainder]))))
}

fn is_little_endian(cx: &mut Cx, order: Option<Str>) -> Result<bool> {
    match order.as_deref() {
        None | Some(b"big") => Ok(false),
        Some(b"little") => Ok(true),
        _ => bail!(cx, VALUE_ERROR, "byteorder must be either 'little' or 'big'"),
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, __x: Option<&Value>, base: Option<Index>) -> Result<Value> {
        let integer = match (__x, base.map(|base| base.get().saturated())) {
            (None, None) => Value::int(0),
            (Some(value), None) => convert(cx, value)?,
            (None, Some(_)) => bail!(cx, TYPE_ERROR, "int() missing string argument"),
            (Some(value), Some(base @ (0 | 2..=36))) => match digits::parse(cx, value, base as u32)? {
                Some(integer) => integer,
                None => bail!(cx, TYPE_ERROR, "int() can't convert non-string with explicit base"),
            },
            _ => bail!(cx, VALUE_ERROR, "int() base must be >= 2 and <= 36, or 0"),
        };
        INT.box_as(cx, class, integer)
    }

    fn __repr__(cx: &mut Cx, this: Integer) -> Result<Str> {
        digits::spell(cx, this, "", 10)
    }

    fn __format__(cx: &mut Cx, this: &Value, format_spec: Str) -> Result<Str> {
        let integer = Integer::from_arg(cx, this, 0)?;
        match format_spec.is_empty() {
            true => protocol::text(cx, this),
            false => numeric::format_integer(cx, this, integer, &format_spec),
        }
    }

    fn __hash__(this: Integer) -> i64 {
        mapping::hash_int(match this {
            Integer::Small(small) => small,
            Integer::Big(big) => (big % mapping::HASH_MODULUS).to_i64().unwrap_or_default(),
        })
    }

    fn __bool__(this: Integer) -> bool {
        this.bits() != 0
    }

    #[name("__int__")]
    #[name("__index__")]
    #[name("__pos__")]
    #[name("__trunc__")]
    #[name("__floor__")]
    #[name("__ceil__")]
    #[name("conjugate")]
    fn plain(cx: &mut Cx, this: Integer) -> Value {
        this.to_value(cx)
    }

    fn __float__(cx: &mut Cx, this: Integer) -> Result<f64> {
        this.to_float(cx)
    }

    fn __neg__(cx: &mut Cx, this: Integer) -> Value {
        from_big(cx, -this.big().into_owned())
    }

    fn __abs__(cx: &mut Cx, this: Integer) -> Value {
        from_big(cx, this.big().abs())
    }

    fn __invert__(cx: &mut Cx, this: Integer) -> Value {
        from_big(cx, !this.big().into_owned())
    }

    fn __divmod__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        divide_with_remainder(cx, this, other)
    }

    fn __rdivmod__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        divide_with_remainder(cx, other, this)
    }

    fn __pow__(cx: &mut Cx, this: &Value, other: &Value, modulus: Option<&Value>) -> Result<Value> {
        let result = match modulus.filter(|modulus| !modulus.is_null()) {
            None => binary(cx, BinaryOp::Pow, this, other)?,
            Some(modulus) => match [this, other, modulus].map(Integer::of) {
                [Some(base), Some(exponent), Some(modulus)] => Some(modular_power(cx, base, exponent, modulus)?),
                _ => None,
            },
        };
        Ok(or_not_implemented(cx, result))
    }

    fn __rpow__(cx: &mut Cx, this: &Value, other: &Value, modulus: Option<&Value>) -> Result<Value> {
        Self::__pow__(cx, other, this, modulus)
    }

    fn __round__(cx: &mut Cx, this: Integer, ndigits: Option<Index>) -> Value {
        match ndigits.map_or(0, |digits| digits.get().saturated()) {
            0.. => this.to_value(cx),
            digits if digits.unsigned_abs() > this.bits() => Value::int(0),
            digits => {
                let unit = Pow::pow(BigInt::from(10), digits.unsigned_abs());
                from_big(cx, divide_to_nearest(&this.big(), &unit) * unit)
            }
        }
    }

    fn __getnewargs__(cx: &mut Cx, this: Integer) -> Tuple {
        Tuple::new([this.to_value(cx)])
    }

    fn bit_length(this: Integer) -> usize {
        this.bits() as usize
    }

    fn bit_count(this: Integer) -> usize {
        match this {
            Integer::Small(small) => small.unsigned_abs().count_ones() as usize,
            Integer::Big(big) => big.magnitude().count_ones() as usize,
        }
    }

    fn is_integer(_this: Integer) -> bool {
        true
    }

    fn as_integer_ratio(cx: &mut Cx, this: Integer) -> Tuple {
        Tuple::new([this.to_value(cx), Value::int(1)])
    }

    fn to_bytes(
        cx: &mut Cx,
        this: Integer,
        #[default(1)] length: i64,
        byteorder: Option<Str>,
        #[named]
        #[default(false)]
        signed: bool,
    ) -> Result<Bytes> {
        let is_little = is_little_endian(cx, byteorder)?;
        let Ok(length) = usize::try_from(length) else {
            bail!(cx, VALUE_ERROR, "length argument must be non-negative")
        };
        let mut bytes = match this.saturated() {
            0 => Vec::new(),
            _ if signed => this.big().to_signed_bytes_le(),
            ..0 => bail!(cx, OVERFLOW_ERROR, "can't convert negative int to unsigned"),
            _ => this.big().to_bytes_le().1,
        };
        if bytes.len() > length {
            bail!(cx, OVERFLOW_ERROR, "int too big to convert");
        }
        cx.reserve(length, 2)?;
        bytes.resize(length, if this.is_negative() { 0xFF } else { 0 });
        if !is_little {
            bytes.reverse();
        }
        Ok(Bytes(bytes.into()))
    }
}

#[builtins]
impl ClassMethods {
    fn from_bytes(
        cx: &mut Cx,
        class: &Value,
        bytes: &Value,
        byteorder: Option<Str>,
        #[named]
        #[default(false)]
        signed: bool,
    ) -> Result<Value> {
        let is_little = is_little_endian(cx, byteorder)?;
        let converted = crate::types::bytes::try_convert(cx, bytes)?;
        let mut bytes = converted.map_or_else(|| crate::types::bytes::gather(cx, bytes, "bytes"), Ok)?.to_vec();
        if !is_little {
            bytes.reverse();
        }
        let number =
            if signed { BigInt::from_signed_bytes_le(&bytes) } else { BigInt::from_bytes_le(Sign::Plus, &bytes) };
        let number = from_big(cx, number);
        protocol::call(cx, class, &[number])
    }
}

#[builtins]
impl Getters {
    #[name("real")]
    #[name("numerator")]
    fn plain(cx: &mut Cx, this: Integer) -> Value {
        this.to_value(cx)
    }

    fn imag(_this: Integer) -> i64 {
        0
    }

    fn denominator(_this: Integer) -> i64 {
        1
    }
}

#[builtins]
impl BoolMethods {
    fn __new__(_class: &Value, #[default(false)] __x: bool) -> bool {
        __x
    }

    fn __invert__(cx: &mut Cx, this: bool) -> Result<i64> {
        let message = "Bitwise inversion '~' on bool is deprecated and will be removed in Python 3.16. This returns the bitwise inversion of the underlying int object and is usually not what you expect from negating a bool. Use the 'not' operator for boolean negation or ~int(x) if you really want the bitwise inversion of the underlying int.";
        crate::errors::warn(cx, &crate::errors::DEPRECATION_WARNING, message).map(|()| !i64::from(this))
    }

    fn __repr__(this: bool) -> &'static str {
        if this { "True" } else { "False" }
    }
}
