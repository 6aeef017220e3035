//! `int` and `bool`. An integer that fits in 64 bits is always immediate.

pub mod arithmetic;
pub mod digits;
mod methods;
pub(crate) mod operators;

pub(crate) use digits::from_literal;

use crate::native::type_name;
use crate::{Boxed, TypeDef, bail, protocol, unbox};
use creole_heap::{Kind, Trace, Untraced, Value};
use creole_vm::{Cx, FromArg, Result};
use num_bigint::BigInt;
use num_traits::{Signed, ToPrimitive};
use std::borrow::Cow;

pub static INT: TypeDef = TypeDef {
    methods: &[methods::Methods::BUILTINS, arithmetic::Operators::BUILTINS, arithmetic::Comparisons::BUILTINS],
    class_methods: &[methods::ClassMethods::BUILTINS],
    getters: &[methods::Getters::BUILTINS],
    ..TypeDef::with_payload::<Boxed>("int")
};

pub static BOOL: TypeDef = TypeDef {
    bases: &[&INT],
    methods: &[methods::BoolMethods::BUILTINS, arithmetic::BoolOperators::BUILTINS],
    is_final: true,
    ..TypeDef::new("bool")
};

/// An integer beyond 64 bits.
#[derive(Trace)]
pub struct Big(pub Untraced<BigInt>);

pub fn from_big(cx: &mut Cx, number: BigInt) -> Value {
    i64::try_from(&number)
        .map_or_else(|_| creole_heap::Object::with(big_shape(cx), Big(Untraced(number))).into(), Value::int)
}

/// Big integers are of type `int`, with a layout of their own.
fn big_shape(cx: &mut Cx) -> &'static creole_heap::Shape {
    let known = cx.state::<BigShape>();
    known.0.get_or_init(|| INT.get(cx).shape_with(creole_heap::PayloadKind::of::<Big>()))
}

#[derive(Default)]
struct BigShape(std::cell::OnceCell<&'static creole_heap::Shape>);

/// The integer part of a float.
pub fn from_float(cx: &mut Cx, number: f64) -> Result<Value> {
    if let Some(small) = number.to_i64() {
        return Ok(small.into());
    }
    match num_traits::FromPrimitive::from_f64(number) {
        Some(big) => Ok(from_big(cx, big)),
        None if number.is_nan() => bail!(cx, VALUE_ERROR, "cannot convert float NaN to integer"),
        None => bail!(cx, OVERFLOW_ERROR, "cannot convert float infinity to integer"),
    }
}

/// The number in an `int`, a `bool` or an instance of a subclass.
#[derive(Clone, Copy)]
pub enum Integer<'a> {
    Small(i64),
    Big(&'a BigInt),
}

impl<'a> Integer<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        match unbox(value).kind() {
            Kind::Int(small) => Some(Self::Small(small)),
            Kind::Bool(truth) => Some(Self::Small(truth.into())),
            Kind::Object(object) => object.payload::<Big>().map(|big| Self::Big(&big.0)),
            _ => None,
        }
    }

    pub fn big(self) -> Cow<'a, BigInt> {
        match self {
            Self::Small(small) => Cow::Owned(small.into()),
            Self::Big(big) => Cow::Borrowed(big),
        }
    }

    pub fn is_negative(self) -> bool {
        self.saturated() < 0
    }

    /// The nearest integer of 64 bits.
    pub fn saturated(self) -> i64 {
        match self {
            Self::Small(small) => small,
            Self::Big(big) if big.is_negative() => i64::MIN,
            Self::Big(_) => i64::MAX,
        }
    }

    /// The length of the magnitude.
    pub fn bits(self) -> u64 {
        match self {
            Self::Small(small) => (u64::BITS - small.unsigned_abs().leading_zeros()).into(),
            Self::Big(big) => big.bits(),
        }
    }

    /// A plain `int`.
    pub fn to_value(self, cx: &mut Cx) -> Value {
        match self {
            Self::Small(small) => small.into(),
            Self::Big(big) => from_big(cx, big.clone()),
        }
    }

    pub fn to_float(self, cx: &mut Cx) -> Result<f64> {
        match self {
            Self::Small(small) => Ok(small as f64),
            Self::Big(big) => match big.to_f64().filter(|number| number.is_finite()) {
                Some(number) => Ok(number),
                None => bail!(cx, OVERFLOW_ERROR, "int too large to convert to float"),
            },
        }
    }
}

impl<'a> FromArg<'a> for Integer<'a> {
    #[inline]
    fn from_arg(cx: &mut Cx, value: &'a Value, _: usize) -> Result<Self> {
        match Self::of(value) {
            Some(integer) => Ok(integer),
            None => bail!(cx, TYPE_ERROR, "'{}' object cannot be interpreted as an integer", type_name(cx, value)),
        }
    }
}

/// The plain `int` that a special method makes of a value.
pub(crate) fn by_special(cx: &mut Cx, value: &Value, special: &'static str) -> Result<Option<Value>> {
    let Some(result) = protocol::call_special(cx, value, special, &[])? else { return Ok(None) };
    match Integer::of(&result) {
        Some(integer) => protocol::warn_of_subclass(cx, special, "int", &result).map(|()| Some(integer.to_value(cx))),
        None => bail!(cx, TYPE_ERROR, "{special} returned non-int (type {})", type_name(cx, &result)),
    }
}

/// `operator.index`, of any size, unless the value has no `__index__`.
pub fn try_index(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    match Integer::of(value) {
        Some(Integer::Small(small)) => Ok(Some(small.into())),
        Some(Integer::Big(_)) => Ok(Some(unbox(value).clone())),
        None => by_special(cx, value, "__index__"),
    }
}

/// A parameter that is a plain `int` of any size, by way of `__index__`.
pub struct Index(Value);

impl Index {
    pub fn of(cx: &mut Cx, value: &Value) -> Result<Self> {
        match try_index(cx, value)? {
            Some(integer) => Ok(Self(integer)),
            None => bail!(cx, TYPE_ERROR, "'{}' object cannot be interpreted as an integer", type_name(cx, value)),
        }
    }

    pub fn get(&self) -> Integer<'_> {
        Integer::of(&self.0).expect("an index is an integer")
    }
}

impl FromArg<'_> for Index {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        Self::of(cx, value)
    }
}
