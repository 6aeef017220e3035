//! Comparing, hashing and combining values.

use super::SHORT;
use crate::habits::{self, EQUAL_BY_IDENTITY, HASHED_BY_IDENTITY};
use crate::mapping;
use crate::types::{list, tuple};
use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Kind, Str, Tag, Value};
use creole_vm::{Cx, Type, quick};

const DEEPEST: u32 = 4;

/// Values of different families are never equal. An object that only equals itself is of family 0.
#[inline]
fn family(cx: &mut Cx, value: &Value) -> Option<u64> {
    match value.tag() {
        Tag::Bool | Tag::Int | Tag::Float => Some(Tag::Int as u64),
        Tag::Object => habits::has(cx, Type::of(value)?, EQUAL_BY_IDENTITY).then_some(0),
        tag @ (Tag::Null | Tag::Str | Tag::Bytes | Tag::List | Tag::Tuple | Tag::Dict) => Some(tag as u64),
        _ => None,
    }
}

#[inline]
pub fn compare(cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    compare_within(cx, comparison, left, right, 0)
}

fn compare_within(cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value, depth: u32) -> Option<bool> {
    let is_equal = match (left.kind(), right.kind()) {
        (Kind::Str(left), Kind::Str(right)) | (Kind::Bytes(left), Kind::Bytes(right)) => {
            return Some(comparison.holds(Some(left[..].cmp(right))));
        }
        (Kind::Tuple(left), Kind::Tuple(right)) if depth < DEEPEST => {
            if comparison.is_ordering() || left.len() == right.len() {
                for (left, right) in left.iter().zip(right.iter()) {
                    match equal_within(cx, left, right, depth + 1)? {
                        true => {}
                        false if comparison.is_ordering() => {
                            return quick::compare(comparison, left, right)
                                .or_else(|| compare_within(cx, comparison, left, right, depth + 1));
                        }
                        false => return Some(comparison.is_negated()),
                    }
                }
            }
            return Some(comparison.holds(Some(left.len().cmp(&right.len()))));
        }
        _ if comparison.is_ordering() => return None,
        _ => match (family(cx, left)?, family(cx, right)?) {
            (own, other) if own != other => false,
            _ if matches!(left.tag(), Tag::Null | Tag::Object) => left.is(right),
            _ => return None,
        },
    };
    Some(is_equal != comparison.is_negated())
}

#[inline]
fn equal_within(cx: &mut Cx, left: &Value, right: &Value, depth: u32) -> Option<bool> {
    let equal = Comparison::Equal;
    left.is(right)
        .then_some(true)
        .or_else(|| quick::compare(equal, left, right))
        .or_else(|| compare_within(cx, equal, left, right, depth))
}

/// Identical or equal, as containers compare their items.
#[inline]
pub fn equal(cx: &mut Cx, left: &Value, right: &Value) -> Option<bool> {
    equal_within(cx, left, right, 0)
}

#[inline]
pub fn hash(cx: &mut Cx, value: &Value) -> Option<i64> {
    value.as_str().map_or_else(|| hash_within(cx, value, 0), |text| Some(text.hash_code() as i64))
}

fn hash_within(cx: &mut Cx, value: &Value, depth: u32) -> Option<i64> {
    match value.kind() {
        Kind::Tuple(items) if depth < DEEPEST => {
            tuple::combined_hash(items, |item| hash_within(cx, item, depth + 1).ok_or(())).ok()
        }
        Kind::Object(object) => {
            habits::has(cx, Type::of_object(object), HASHED_BY_IDENTITY).then(|| mapping::hash_identity(value))
        }
        _ => mapping::scalar_hash(value),
    }
}

pub fn binary(cx: &mut Cx, op: BinaryOp, in_place: bool, left: &Value, right: &Value) -> Option<Value> {
    let is_exact = |number: i64| number.unsigned_abs() <= quick::EXACT;
    match (op, left.kind(), right.kind()) {
        (BinaryOp::Div, Kind::Int(left), Kind::Int(right)) if right != 0 && is_exact(left) && is_exact(right) => {
            Some((left as f64 / right as f64).into())
        }
        (BinaryOp::Pow, Kind::Int(base), Kind::Int(exponent)) => {
            base.checked_pow(exponent.try_into().ok()?).map(Value::int)
        }
        (BinaryOp::Add, Kind::Tuple(left), Kind::Tuple(right)) if left.len() + right.len() < SHORT => {
            Some(tuple::joined(left, right).into())
        }
        (BinaryOp::Add, Kind::List(left), Kind::List(right))
            if !in_place && left.items(cx).len() + right.items(cx).len() < SHORT =>
        {
            Some(list::joined(cx, left, right).into())
        }
        (BinaryOp::Mul, Kind::Str(text), Kind::Int(count @ (0 | 2..256))) if text.len() < 256 => {
            let mut repeated = Str::with_capacity(text.len() * count as usize);
            (0..count).for_each(|_| repeated.append(text));
            Some(repeated.into())
        }
        _ => None,
    }
}
