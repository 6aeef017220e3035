//! Quick answers: the common cases of operators, which run no guest code and report nothing. Each gives `None` for a
//! case that it leaves to the whole rule.

use crate::convert::numeric;
use crate::{PHP, purpose};
use creole_bytecode::{BinaryOp, Comparison, aux};
use creole_heap::{Array, KeyRef, Kind, Str, Tag, Value};
use creole_vm::{Cx, Reading, Request, Type, quick};
use std::cmp::Ordering;

/// Arrays up to this length are copied without asking whether there is room.
const SHORT: usize = 4096;

/// Text that is no number, whatever follows its first byte.
#[inline]
fn is_word(text: &Str) -> bool {
    text.first().is_none_or(|first| !matches!(first, b'0'..=b'9' | b' ' | b'\t'..=b'\r' | b'+' | b'-' | b'.'))
}

#[inline]
fn order(cx: &Cx, left: &Value, right: &Value) -> Option<Ordering> {
    let is_scalar = |value: &Value| value.tag() <= Tag::Array && value.tag() != Tag::Float;
    match (left.kind(), right.kind()) {
        (Kind::Int(left), Kind::Int(right)) => Some(left.cmp(&right)),
        (Kind::Float(left), Kind::Float(right)) => left.partial_cmp(&right),
        (Kind::Str(left), Kind::Str(right))
            if is_word(left) || is_word(right) || numeric(left).is_none() || numeric(right).is_none() =>
        {
            Some(left[..].cmp(right))
        }
        (Kind::Null, Kind::Str(text)) => Some(0.cmp(&text.len())),
        (Kind::Str(text), Kind::Null) => Some(text.len().cmp(&0)),
        (Kind::Null | Kind::Bool(_), _) | (_, Kind::Null | Kind::Bool(_)) if is_scalar(left) && is_scalar(right) => {
            Some(quick::truth(cx, left)?.cmp(&quick::truth(cx, right)?))
        }
        _ => None,
    }
}

pub fn compare(cx: &Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    if !comparison.is_strict() {
        return order(cx, left, right).map(|order| comparison.holds(Some(order)));
    }
    let is_own = |value: &Value| {
        matches!(value.tag(), Tag::Str | Tag::Array) || Type::of(value).is_some_and(|it| it.ruler == &PHP)
    };
    let is_same = match (left.as_array(), right.as_array()) {
        _ if !is_own(left) || !is_own(right) || (left.tag() == Tag::Str && right.tag() == Tag::Str) => return None,
        (Some(own), Some(other)) if own.len() != other.len() => false,
        (Some(own), Some(_)) => (own.is_empty() || left.is(right)).then_some(true)?,
        _ => left.is(right),
    };
    Some(is_same != comparison.is_negated())
}

pub fn binary(cx: &Cx, op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    match (op, left.kind(), right.kind()) {
        (BinaryOp::Order, ..) => order(cx, left, right).map(|order| Value::int(order as i64)),
        (BinaryOp::Div, Kind::Int(left), Kind::Int(right)) => Some(if left.checked_rem(right)? == 0 {
            Value::int(left / right)
        } else {
            Value::float(left as f64 / right as f64)
        }),
        (BinaryOp::Add, Kind::Array(own), Kind::Array(others)) if own.len() + others.len() < SHORT => {
            Some(crate::operators::union(cx, own.clone(), others).into())
        }
        _ => None,
    }
}

/// An element that `isset` or `??` finds missing, or a character that is counted from the end.
pub fn element(container: &Value, key: &Value, flags: u32) -> Option<Value> {
    let (is_quiet, only_reads) =
        (flags & aux::QUIET != 0, flags & (purpose::UPDATE | purpose::HOLDER | purpose::DESTRUCTURE) == 0);
    match (container.kind(), key.kind()) {
        (Kind::Array(array), _) => match array.get(KeyRef::of(key)?) {
            Some(element) => Some(element).filter(|element| !element.tag().is_indirect()).cloned(),
            None => is_quiet.then_some(Value::NULL),
        },
        (Kind::Null, _) if is_quiet && only_reads => Some(Value::NULL),
        (Kind::Str(text), Kind::Int(offset)) if only_reads => {
            match text.get(if offset < 0 { offset + text.len() as i64 } else { offset } as usize) {
                Some(&byte) => Some(Str::byte(byte).into()),
                None => is_quiet.then_some(Value::NULL),
            }
        }
        _ => None,
    }
}

/// The name of an instance's class.
pub fn class_name(_: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [object] = arguments else { return None };
    let is_instance = crate::convert::is_object(object) && Type::from_value(object).is_none();
    Type::of(object)
        .filter(|class| is_instance && class.language == &PHP)
        .map(|class| crate::class::shown_name(class).into())
}

pub fn to_int(_: &mut Cx, arguments: &[Value]) -> Option<Value> {
    match arguments.first()?.kind() {
        Kind::Int(number) => Some(number.into()),
        Kind::Bool(truth) => Some(i64::from(truth).into()),
        Kind::Float(number) if number.abs() < 1e18 => Some((number as i64).into()),
        _ => None,
    }
}

/// What an instance has under a name that is computed.
#[inline]
fn read<'a>(cx: &'a mut Cx, receiver: &'a Value, name: &'a Value, flags: u32, for_call: bool) -> Option<Reading<'a>> {
    let name = name.as_str().filter(|name| !name.starts_with(b"\0") && Type::from_value(receiver).is_none())?;
    let scope = cx.asker()?.scope;
    cx.read_member(Request { receiver, name, flags, for_call, scope, language: &PHP })
}

pub fn member(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [holder, name, flags] = arguments else { return None };
    let Reading::Value(value) = read(cx, holder, name, flags.as_int()? as u32, false)? else { return None };
    Some(value.clone())
}

pub fn method_named(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [holder, name, forwards] = arguments else { return None };
    let Reading::Method(function, first) = read(cx, holder, name, 0, true)? else { return None };
    let (function, first) = (function.clone(), first.clone());
    (forwards.as_bool() == Some(false)).then(|| crate::callable::bind(cx, function, first))
}

/// The surplus arguments, if all are positional and need no conversion.
pub fn variadic(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [named, positional] = arguments else { return None };
    let constraint = cx.asker()?.proto.declaration.parameters.last()?.constraint.as_ref();
    let fits = |value: &Value| constraint.is_none_or(|it| it.tags.has(value.tag()));
    let positional = positional.as_tuple().filter(|values| values.iter().all(fits))?;
    (named.as_dict()?.len(cx) == 0).then(|| positional.iter().collect::<Array>().into())
}
