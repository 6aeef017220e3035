//! `int` and `bool`. An integer that fits in 64 bits is always immediate.

use crate::{Boxed, TypeDef, bail};
use creole_heap::{Trace, Untraced, Value};
use creole_vm::{Cx, Result};
use num_bigint::BigInt;

pub static INT: TypeDef = TypeDef::with_payload::<Boxed>("int");
pub static BOOL: TypeDef = TypeDef { bases: &[&INT], is_final: true, ..TypeDef::new("bool") };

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

/// The value of an integer literal, in any base.
pub(crate) fn from_literal(cx: &mut Cx, literal: &str) -> Result<Value> {
    let literal = literal.replace('_', "").to_ascii_lowercase();
    let prefixed = [("0x", 16), ("0o", 8), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, base)| Some((literal.strip_prefix(prefix)?, base)));
    let (digits, base) = prefixed.unwrap_or((&literal, 10));
    match BigInt::parse_bytes(digits.as_bytes(), base) {
        Some(number) => Ok(from_big(cx, number)),
        None => bail!(cx, SYNTAX_ERROR, "invalid integer literal"),
    }
}
