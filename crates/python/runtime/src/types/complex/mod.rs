//! `complex`.

mod arithmetic;
mod digits;

use super::float;
use super::text::Strand;
use crate::native::type_name;
use crate::{TypeDef, bail, protocol, unbox};
use creole_heap::{Native, Str, Trace, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

#[derive(Clone, Copy, PartialEq, Trace)]
pub struct Complex {
    pub real: f64,
    pub imaginary: f64,
}

pub static COMPLEX: TypeDef = TypeDef {
    methods: &[arithmetic::Operators::BUILTINS, Methods::BUILTINS],
    class_methods: &[ClassMethods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Complex>("complex")
};

/// What the hash of the imaginary part is multiplied by.
pub const HASH_OF_UNIT: i64 = 1_000_003;

pub fn new(cx: &mut Cx, real: f64, imaginary: f64) -> Value {
    COMPLEX.make(cx, Complex { real, imaginary }).into()
}

type This = Native<Complex>;

/// The value as a complex number, unless its type offers no conversion.
pub fn try_convert(cx: &mut Cx, value: &Value) -> Result<Option<Complex>> {
    let Some(result) = protocol::call_special(cx, value, "__complex__", &[])? else {
        return Ok(float::try_real(cx, value)?.map(|real| Complex { real, imaginary: 0.0 }));
    };
    match result.payload::<Complex>() {
        None => bail!(cx, TYPE_ERROR, "__complex__ returned non-complex (type {})", type_name(cx, &result)),
        number => protocol::warn_of_subclass(cx, "__complex__", "complex", &result).map(|()| number.copied()),
    }
}

fn convert(cx: &mut Cx, value: &Value) -> Result<Complex> {
    match unbox(value).as_str().map(|text| digits::parse(&Strand::Text(text.clone()).numeral())) {
        Some(Some(number)) => Ok(number),
        Some(None) => bail!(cx, VALUE_ERROR, "complex() arg is a malformed string"),
        None => match try_convert(cx, value)? {
            Some(number) => Ok(number),
            None => {
                bail!(cx, TYPE_ERROR, "complex() argument must be a string or a number, not {}", type_name(cx, value))
            }
        },
    }
}

fn part(cx: &mut Cx, name: &str, value: Option<&Value>) -> Result<Complex> {
    let value = value.cloned().unwrap_or(Value::int(0));
    let class = crate::type_of(cx, &value);
    let mut has = |special| crate::attribute::lookup(cx, class, special).is_some();
    let is_only_complex =
        has("__complex__") && (value.payload::<Complex>().is_some() || !has("__float__") && !has("__index__"));
    if is_only_complex {
        let message = format!("complex() argument '{name}' must be a real number, not {}", class.name);
        if name == "imag" && value.payload::<Complex>().is_none() {
            bail!(cx, TYPE_ERROR, "{message}");
        }
        crate::errors::warn(cx, &crate::errors::DEPRECATION_WARNING, &message)?;
    }
    match try_convert(cx, &value)? {
        Some(number) => Ok(number),
        None => {
            bail!(cx, TYPE_ERROR, "complex() argument '{name}' must be a real number, not {}", type_name(cx, &value))
        }
    }
}

fn equals(cx: &Cx, this: Complex, other: &Value) -> Option<bool> {
    match other.payload::<Complex>() {
        Some(other) => Some(this == *other),
        None => float::order(cx, &this.real.into(), other)
            .map(|order| order.is_some_and(|it| it.is_eq()) && this.imaginary == 0.0),
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, real: Option<&Value>, imag: Option<&Value>) -> Result<This> {
        let number = match (real, imag) {
            (Some(only), None) if class.is(&COMPLEX.value(cx)) && class.is(crate::type_of(cx, only).value()) => {
                return creole_vm::FromArg::from_arg(cx, only, 1);
            }
            (Some(only), None) => convert(cx, only)?,
            _ => {
                let (first, second) = (part(cx, "real", real)?, part(cx, "imag", imag)?);
                Complex { real: first.real - second.imaginary, imaginary: second.real - (0.0 - first.imaginary) }
            }
        };
        COMPLEX.make_as(cx, class, number)
    }

    fn __repr__(this: This) -> String {
        digits::repr(*this)
    }

    fn __format__(cx: &mut Cx, this: This, format_spec: Str) -> Result<Str> {
        if format_spec.is_empty() { protocol::text(cx, &this.into()) } else { digits::format(cx, &this, &format_spec) }
    }

    fn __hash__(this: This) -> i64 {
        match float::hash(this.imaginary).wrapping_mul(HASH_OF_UNIT).wrapping_add(float::hash(this.real)) {
            -1 => -2,
            hash => hash,
        }
    }

    fn __eq__(cx: &mut Cx, this: This, other: &Value) -> Value {
        protocol::or_not_implemented(cx, equals(cx, *this, other))
    }

    fn __bool__(this: This) -> bool {
        this.real != 0.0 || this.imaginary != 0.0
    }

    #[name("__complex__")]
    #[name("__pos__")]
    fn plain(cx: &mut Cx, this: This) -> Value {
        new(cx, this.real, this.imaginary)
    }

    fn __neg__(cx: &mut Cx, this: This) -> Value {
        new(cx, -this.real, -this.imaginary)
    }

    fn __abs__(cx: &mut Cx, this: This) -> Result<f64> {
        match this.real.hypot(this.imaginary) {
            f64::INFINITY if this.is_finite() => bail!(cx, OVERFLOW_ERROR, "absolute value too large"),
            length => Ok(length),
        }
    }

    fn __pow__(cx: &mut Cx, this: &Value, other: &Value, modulus: Option<&Value>) -> Result<Value> {
        if modulus.is_some_and(|modulus| !modulus.is_null()) {
            bail!(cx, VALUE_ERROR, "complex modulo");
        }
        arithmetic::binary(cx, creole_bytecode::BinaryOp::Pow, this, other)
            .map(|it| protocol::or_not_implemented(cx, it))
    }

    fn __getnewargs__(this: This) -> Tuple {
        Tuple::new([this.real, this.imaginary])
    }

    fn conjugate(cx: &mut Cx, this: This) -> Value {
        new(cx, this.real, -this.imaginary)
    }
}

#[builtins]
impl ClassMethods {
    fn from_number(cx: &mut Cx, class: &Value, number: &Value) -> Result<Value> {
        let converted = match crate::native::exact_payload::<Complex>(number) {
            Some(_) => number.clone(),
            None => match number.payload().copied().map_or_else(|| try_convert(cx, number), |it| Ok(Some(it)))? {
                Some(it) => new(cx, it.real, it.imaginary),
                None => bail!(cx, TYPE_ERROR, "must be real number, not {}", type_name(cx, number)),
            },
        };
        protocol::call(cx, class, &[converted])
    }
}

#[builtins]
impl Getters {
    fn real(this: This) -> f64 {
        this.real
    }

    fn imag(this: This) -> f64 {
        this.imaginary
    }
}
