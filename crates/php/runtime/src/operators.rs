//! Arithmetic and bitwise operators, beyond the cases that the VM does itself.

use crate::arrays::{as_array, is_array};
use crate::convert::{self, as_float, foreign, string_of, type_name};
use crate::errors::{Level, warn};
use crate::{PHP, compare, throw};
use creole_bytecode::{BinaryOp, UnaryOp};
use creole_heap::{Kind, Str, Value};
use creole_vm::{Cx, Result, quick};

fn symbol(op: BinaryOp) -> &'static str {
    match op {
        BinaryOp::Sub | BinaryOp::Decrement => "-",
        BinaryOp::Mul => "*",
        BinaryOp::Div => "/",
        BinaryOp::Rem => "%",
        BinaryOp::Pow => "**",
        BinaryOp::And => "&",
        BinaryOp::Or => "|",
        BinaryOp::Xor => "^",
        BinaryOp::Shl => "<<",
        BinaryOp::Shr => ">>",
        _ => "+",
    }
}

/// The result of an operator that the library's class of either operand defines.
pub(crate) fn overloaded(cx: &mut Cx, symbol: &str, left: &Value, right: &Value) -> Result<Option<Value>> {
    for operand in [left, right].into_iter().filter(|operand| operand.as_object().is_some()) {
        let arguments = [symbol.into(), left.clone(), right.clone()];
        if let Some(result) = crate::restore::ask_library(cx, operand, "__operate", &arguments)? {
            return Ok(Some(result).filter(|result| !result.is_null()));
        }
    }
    Ok(None)
}

/// An operand as a number, unless it cannot be one.
fn operand(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    match string_of(value).map(|text| convert::leading_number(text)) {
        Some(None) => Ok(None),
        Some(Some((number, true))) => Ok(Some(number)),
        Some(Some((number, false))) => {
            warn(cx, Level::Warning, "A non-numeric value encountered").map(|()| Some(number))
        }
        None if let Some(text) = crate::restore::ask_library(cx, value, "__tonumber", &[])? => {
            convert::to_number(cx, &text, "number").map(Some)
        }
        None if value.tag().is_counted() => Ok(None),
        None => convert::to_number(cx, value, "number").map(Some),
    }
}

/// A number as an integer, with the operand that it came from.
fn integer(cx: &mut Cx, number: &Value, given: &Value) -> Result<i64> {
    number.as_float().map_or(Ok(number.bits() as i64), |float| convert::implicit_int(cx, float, string_of(given)))
}

fn on_integers(cx: &mut Cx, op: BinaryOp, left: i64, right: i64) -> Result<i64> {
    Ok(match op {
        BinaryOp::Rem if right == 0 => throw!(cx, "DivisionByZeroError", "Modulo by zero"),
        BinaryOp::Shl | BinaryOp::Shr if right < 0 => throw!(cx, "ArithmeticError", "Bit shift by negative number"),
        BinaryOp::Shl => left.unbounded_shl(right.min(64) as u32),
        BinaryOp::Shr => left >> right.min(63),
        _ => quick::int_binary(op, left, right).unwrap_or(0),
    })
}

fn on_numbers(cx: &mut Cx, op: BinaryOp, left: &Value, right: &Value) -> Result<Value> {
    if op == BinaryOp::Pow && as_float(left) == 0.0 && as_float(right) < 0.0 {
        warn(cx, Level::Deprecated, "Power of base 0 and negative exponent is deprecated")?;
    }
    let integers = left.as_int().zip(right.as_int());
    let exact = match (op, integers) {
        (BinaryOp::Div, _) if as_float(right) == 0.0 => throw!(cx, "DivisionByZeroError", "Division by zero"),
        (BinaryOp::Div, Some((left, right))) => left.checked_rem(right).filter(|&rest| rest == 0).map(|_| left / right),
        (BinaryOp::Pow, Some((left, right))) => {
            u32::try_from(right).ok().and_then(|exponent| left.checked_pow(exponent))
        }

        (_, Some((left, right))) => quick::int_binary(op, left, right),
        _ => None,
    };
    let (left, right) = (as_float(left), as_float(right));
    Ok(exact
        .map(Value::int)
        .or_else(|| quick::binary(op, &left.into(), &right.into()))
        .unwrap_or_else(|| left.powf(right).into()))
}

fn on_bytes(op: BinaryOp, left: &[u8], right: &[u8]) -> Str {
    let combined = left
        .iter()
        .zip(right)
        .map(|(&left, &right)| quick::int_binary(op, left.into(), right.into()).unwrap_or(0) as u8);
    let longer = if op != BinaryOp::Or {
        &[][..]
    } else if left.len() > right.len() {
        &left[right.len()..]
    } else {
        &right[left.len()..]
    };
    combined.chain(longer.iter().copied()).collect::<Vec<_>>().into()
}

/// The next string in the order a, …, z, aa, with digits and capitals carrying in the same way.
fn next_string(text: &[u8]) -> Vec<u8> {
    let mut bytes = text.to_vec();
    for byte in bytes.iter_mut().rev() {
        match *byte {
            b'z' | b'Z' => *byte -= 25,
            b'9' => *byte = b'0',
            _ => {
                *byte += u8::from(byte.is_ascii_alphanumeric());
                return bytes;
            }
        }
    }
    bytes.insert(0, bytes.first().filter(|first| first.is_ascii_alphabetic()).copied().unwrap_or(b'1'));
    bytes
}

fn step(cx: &mut Cx, op: BinaryOp, value: &Value) -> Result<Value> {
    let up = op == BinaryOp::Increment;
    match (value.kind(), string_of(value).and_then(|text| convert::numeric(text))) {
        (_, Some(number)) => on_numbers(cx, op, &number, &1.into()),
        (Kind::Int(_) | Kind::Float(_), _) => on_numbers(cx, op, value, &1.into()),
        (Kind::Null, _) if up => Ok(1.into()),
        (Kind::Str(text) | Kind::Bytes(text), _) if up => {
            warn(cx, Level::Deprecated, "Increment on non-numeric string is deprecated, use str_increment() instead")?;
            Ok(Str::from(next_string(text)).into())
        }
        (Kind::Str(text) | Kind::Bytes(text), _) if text.is_empty() => {
            warn(cx, Level::Deprecated, "Decrement on empty string is deprecated as non-numeric").map(|()| (-1).into())
        }
        (Kind::Str(_) | Kind::Bytes(_), _) => {
            warn(cx, Level::Deprecated, "Decrement on non-numeric string has no effect and is deprecated")
                .map(|()| value.clone())
        }
        (Kind::Null | Kind::Bool(_), _) => {
            let (verb, kind) = (if up { "Increment" } else { "Decrement" }, type_name(value));
            let message =
                format!("{verb} on type {kind} has no effect, this will change in the next major version of PHP");
            warn(cx, Level::Warning, message).map(|()| value.clone())
        }
        _ if let Some(result) = overloaded(cx, if up { "+" } else { "-" }, value, &1.into())? => Ok(result),
        _ => throw!(cx, "TypeError", "Cannot {} {}", if up { "increment" } else { "decrement" }, type_name(value)),
    }
}

pub(crate) fn union(cx: &Cx, mut own: creole_heap::Array, others: &creole_heap::Array) -> creole_heap::Array {
    for (key, value) in others.iter() {
        own.position(key).is_none().then(|| own.insert(key, crate::instance::carried(cx, value)));
    }
    own
}

pub fn binary(cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Result<Value> {
    if op == BinaryOp::Order {
        return Ok((compare::order(cx, left, right)?.map_or(1, |order| order as i64)).into());
    }
    if foreign(left).or(foreign(right)).is_some() {
        return cx.liaison().binary(cx, op, in_place, left, right);
    }
    match (op, string_of(left), string_of(right)) {
        (BinaryOp::Increment | BinaryOp::Decrement, ..) => return step(cx, op, left),
        (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, Some(left), Some(right)) => {
            return Ok(on_bytes(op, left, right).into());
        }
        (BinaryOp::Add, ..) if is_array(left) && is_array(right) => {
            let (own, others) = (as_array(cx, left)?.unwrap_or_default(), as_array(cx, right)?.unwrap_or_default());
            return Ok(union(cx, own, &others).into());
        }
        _ if let Some(result) = overloaded(cx, symbol(op), left, right)? => return Ok(result),
        _ => {}
    }
    let first = operand(cx, left)?;
    let second = if first.is_some() { operand(cx, right)? } else { None };
    match (first, second) {
        (Some(first), Some(second))
            if matches!(
                op,
                BinaryOp::Rem | BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::Shl | BinaryOp::Shr
            ) =>
        {
            let (left, right) = (integer(cx, &first, left)?, integer(cx, &second, right)?);
            on_integers(cx, op, left, right).map(Value::int)
        }
        (Some(left), Some(right)) => on_numbers(cx, op, &left, &right),
        _ => throw!(
            cx,
            "TypeError",
            "Unsupported operand types: {} {} {}",
            type_name(left),
            symbol(op),
            type_name(right)
        ),
    }
}

pub fn unary(cx: &mut Cx, op: UnaryOp, value: &Value) -> Result<Value> {
    match (op, value.kind(), foreign(value)) {
        (UnaryOp::Not | UnaryOp::Truth, ..) => Ok((convert::cast_to_bool(cx, value)? == (op == UnaryOp::Truth)).into()),
        (.., Some(language)) => language.rules.unary(cx, op, value).and_then(|result| PHP.admit(cx, language, result)),
        (UnaryOp::Negate | UnaryOp::Plus, ..) => {
            binary(cx, BinaryOp::Mul, false, value, &if op == UnaryOp::Plus { 1 } else { -1 }.into())
        }
        (_, Kind::Int(_) | Kind::Float(_), _) => Ok((!integer(cx, value, value)?).into()),
        (_, Kind::Str(text) | Kind::Bytes(text), _) => {
            Ok(Str::from(text.iter().map(|byte| !byte).collect::<Vec<_>>()).into())
        }
        _ => throw!(cx, "TypeError", "Cannot perform bitwise not on {}", convert::value_name(value)),
    }
}
