//! Python's objects under PHP's operators and casts.

use crate::helpers::{to_php, to_python};
use creole_bytecode::{BinaryOp, Comparison, Tag};
use creole_heap::Value;
use creole_php_runtime::{convert, throw_error};
use creole_python_runtime::types::int::Big;
use creole_python_runtime::{attribute, errors, protocol, type_of, unbox};
use creole_vm::{Cx, Result, Scalar};
use std::cmp::Ordering;

fn is_wide(value: &Value) -> bool {
    value.payload::<Big>().is_some()
}

pub fn scalar(cx: &mut Cx, object: &Value) -> Result<Option<Scalar>> {
    let (own, class) = (unbox(object), type_of(cx, object));
    // A class may have a conversion that only some of its instances allow, as an array's does.
    let attempt =
        |cx: &mut Cx, method, convert: fn(&mut Cx, &Value) -> Result<Value>| match attribute::lookup(cx, class, method)
        {
            Some(_) => errors::unless(cx, &errors::TYPE_ERROR, |cx| convert(cx, object)),
            None => Ok(None),
        };
    let number = match own.tag() {
        Tag::Int | Tag::Float | Tag::Str | Tag::Bytes => return Ok(Some(Scalar::Is(to_php(cx, own.clone())?))),
        _ if is_wide(own) => protocol::integer(cx, object)?,
        _ if let Some(number) = attempt(cx, "__index__", protocol::integer)? => number,
        _ if let Some(number) = attempt(cx, "__float__", |cx, it| protocol::real(cx, it).map(Value::from))? => number,
        _ => return Ok(None),
    };
    Ok(Some(if is_wide(&number) {
        Scalar::Wide(protocol::text(cx, &number)?.to_string())
    } else {
        Scalar::Converts(number)
    }))
}

/// An operand in Python's form. Beside a wide integer, PHP's scalars are numbers as they are beside any other.
fn operand(cx: &mut Cx, value: &Value, other: &Value) -> Result<Value> {
    match convert::string_of(value).filter(|_| is_wide(other)) {
        Some(text) if let Some(number) = convert::numeric(text) => match number.tag() {
            Tag::Float if text.trim_ascii().iter().all(|byte| byte.is_ascii_digit() || *byte == b'-') => {
                creole_python_runtime::import::call(cx, "builtins", "int", &[text.into()])
            }
            _ => Ok(number),
        },
        _ if value.is_null() && is_wide(other) => Ok(0.into()),
        _ => to_python(cx, value),
    }
}

/// PHP's `/` and `%` on integers of which one is wide.
fn divide(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
    let zero = Value::int(0);
    if protocol::equal(cx, right, &zero)? {
        return Err(throw_error(
            cx,
            "DivisionByZeroError",
            if op == BinaryOp::Div { "Division by zero" } else { "Modulo by zero" },
        ));
    }
    let rest = protocol::binary(cx, BinaryOp::Mod, false, left, right)?;
    let (is_exact, is_negative) =
        (protocol::equal(cx, &rest, &zero)?, protocol::holds(cx, Comparison::Less, left, &zero)?);
    match op {
        BinaryOp::Div => protocol::binary(cx, if is_exact { BinaryOp::FloorDiv } else { op }, false, left, right),
        // PHP's remainder has the sign of the dividend, and Python's that of the divisor.
        _ if !is_exact && is_negative != protocol::holds(cx, Comparison::Less, right, &zero)? => {
            protocol::binary(cx, BinaryOp::Sub, false, &rest, right)
        }
        _ => Ok(rest),
    }
}

/// The result is in Python's form.
pub fn binary(cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
    let (left, right) = (operand(cx, left, right)?, operand(cx, right, left)?);
    match [&left, &right].iter().all(|it| is_wide(it) || it.tag() == Tag::Int) {
        true if matches!(op, BinaryOp::Div | BinaryOp::Rem) => divide(cx, op, &left, &right),
        _ => protocol::binary(cx, op, in_place, &left, &right),
    }
}

pub fn order(cx: &mut Cx, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    let (left, right) = (operand(cx, left, right)?, operand(cx, right, left)?);
    if protocol::equal(cx, &left, &right)? {
        return Ok(Some(Ordering::Equal));
    }
    let is_less = errors::unless(cx, &errors::TYPE_ERROR, |cx| protocol::holds(cx, Comparison::Less, &left, &right))?;
    Ok(is_less.map(|is_less| if is_less { Ordering::Less } else { Ordering::Greater }))
}
