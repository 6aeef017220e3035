//! The operators of `timedelta`.

use crate::delta::{self, Delta, This, too_long, widened};
use creole_bytecode::BinaryOp;
use creole_heap::{Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::int::{self, Integer, arithmetic::divide_to_nearest};
use creole_python_runtime::types::object::not_implemented;
use creole_python_runtime::{attribute, bail, protocol, unbox};
use creole_vm::{Cx, Result, builtins};
use num_bigint::{BigInt, Sign};
use num_integer::Integer as _;

fn integer(cx: &mut Cx, number: i128) -> Value {
    i64::try_from(number).map_or_else(|_| int::from_big(cx, number.into()), Value::int)
}

/// The nearest float.
pub fn quotient(cx: &mut Cx, dividend: i128, divisor: i128) -> Result<Value> {
    let [dividend, divisor] = [dividend, divisor].map(|number| integer(cx, number));
    protocol::binary(cx, BinaryOp::Div, false, &dividend, &divisor)
}

fn floored(cx: &mut Cx, dividend: i128, divisor: i128) -> Result<(i128, i128)> {
    if divisor == 0 {
        bail!(cx, ZERO_DIVISION_ERROR, "division by zero");
    }
    Ok(dividend.div_mod_floor(&divisor))
}

/// The numerator and the denominator of an integer or a float.
fn ratio(cx: &mut Cx, number: &Value) -> Result<Option<[BigInt; 2]>> {
    if unbox(number).as_float().is_none() {
        return Ok(Integer::of(number).map(|integer| [integer.big().into_owned(), 1.into()]));
    }
    let given = attribute::call_method(cx, number, "as_integer_ratio", &[])?;
    match unbox(&given).as_tuple().map(|pair| &pair[..]) {
        Some([above, below]) => {
            let [above, below] = [int::Index::of(cx, above)?, int::Index::of(cx, below)?];
            Ok(Some([above, below].map(|term| term.get().big().into_owned())))
        }
        Some(_) => bail!(cx, VALUE_ERROR, "as_integer_ratio() must return a 2-tuple"),
        None => {
            let name = type_name(cx, &given);
            bail!(cx, TYPE_ERROR, "unexpected return type from as_integer_ratio(): expected tuple, not '{name}'")
        }
    }
}

fn scaled(cx: &mut Cx, this: &Delta, ratio: Option<[BigInt; 2]>) -> Result<Value> {
    let Some([above, below]) = ratio else { return Ok(not_implemented(cx)) };
    let length = match below.sign() {
        Sign::NoSign => bail!(cx, ZERO_DIVISION_ERROR, "division by zero"),
        Sign::Plus => divide_to_nearest(&(above * this.length()), &below),
        Sign::Minus => divide_to_nearest(&(above * -this.length()), &-below),
    };
    delta::new(cx, widened(Integer::Big(&length)))
}

/// Works on the length of the other operand, if that is a `timedelta` too.
fn with_length(cx: &mut Cx, other: &Value, work: impl FnOnce(&mut Cx, i128) -> Result<Value>) -> Result<Value> {
    match other.payload::<Delta>() {
        Some(other) => work(cx, other.length()),
        None => Ok(not_implemented(cx)),
    }
}

#[builtins]
impl Operators {
    #[name("__add__")]
    #[name("__radd__")]
    fn plus(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        with_length(cx, other, |cx, other| delta::new(cx, this.length() + other))
    }

    fn __sub__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        with_length(cx, other, |cx, other| delta::new(cx, this.length() - other))
    }

    fn __rsub__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        with_length(cx, other, |cx, other| delta::new(cx, other - this.length()))
    }

    fn __neg__(cx: &mut Cx, this: This) -> Result<Value> {
        delta::new(cx, -this.length())
    }

    fn __pos__(cx: &mut Cx, this: This) -> Result<Value> {
        delta::new(cx, this.length())
    }

    fn __abs__(cx: &mut Cx, this: This) -> Result<Value> {
        delta::new(cx, this.length().abs())
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn times(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match Integer::of(other).map(|factor| this.length().checked_mul(widened(factor))) {
            Some(Some(length)) => delta::new(cx, length),
            Some(None) => Err(too_long(cx)),
            None => ratio(cx, other).and_then(|ratio| scaled(cx, &this, ratio)),
        }
    }

    fn __truediv__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match other.payload::<Delta>() {
            Some(other) => quotient(cx, this.length(), other.length()),
            None => ratio(cx, other).and_then(|it| scaled(cx, &this, it.map(|[above, below]| [below, above]))),
        }
    }

    fn __floordiv__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match Integer::of(other) {
            Some(divisor) => floored(cx, this.length(), widened(divisor)).and_then(|(it, _)| delta::new(cx, it)),
            None => {
                with_length(cx, other, |cx, other| floored(cx, this.length(), other).map(|(it, _)| integer(cx, it)))
            }
        }
    }

    fn __mod__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        with_length(cx, other, |cx, other| floored(cx, this.length(), other).and_then(|(_, it)| delta::new(cx, it)))
    }

    fn __divmod__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        with_length(cx, other, |cx, other| {
            let (count, rest) = floored(cx, this.length(), other)?;
            Ok(Tuple::new([integer(cx, count), delta::new(cx, rest)?]).into())
        })
    }
}
