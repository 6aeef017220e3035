//! The cases of each operation on which all languages agree. None runs guest code; `None` means "ask the language".

use crate::{Cx, Habits, Language, Pairing, Type};
use creole_bytecode::{BinaryOp, Comparison, UnaryOp};
use creole_heap::{Array, Dict, Heap, KeyRef, Kind, List, Lookup, Str, Tag, Tuple, Value};
use std::mem::ManuallyDrop;

/// Integers up to this size convert to floats exactly.
pub const EXACT: u64 = 1 << 53;

#[inline(always)]
pub fn int_binary(op: BinaryOp, left: i64, right: i64) -> Option<i64> {
    match op {
        BinaryOp::Add | BinaryOp::Increment => left.checked_add(right),
        BinaryOp::Sub | BinaryOp::Decrement => left.checked_sub(right),
        BinaryOp::Mul => left.checked_mul(right),
        BinaryOp::Rem => left.checked_rem(right),
        BinaryOp::Mod if right > 0 => Some(left.rem_euclid(right)),
        BinaryOp::FloorDiv if right > 0 => Some(left.div_euclid(right)),
        BinaryOp::And => Some(left & right),
        BinaryOp::Or => Some(left | right),
        BinaryOp::Xor => Some(left ^ right),
        BinaryOp::Shr if (0..64).contains(&right) => Some(left >> right),
        BinaryOp::Shl if (0..64).contains(&right) => Some(left << right).filter(|shifted| shifted >> right == left),
        _ => None,
    }
}

#[inline(always)]
fn float_binary(op: BinaryOp, left: f64, right: f64) -> Option<f64> {
    match op {
        BinaryOp::Add | BinaryOp::Increment => Some(left + right),
        BinaryOp::Sub | BinaryOp::Decrement => Some(left - right),
        BinaryOp::Mul => Some(left * right),
        BinaryOp::Div if right != 0.0 => Some(left / right),
        _ => None,
    }
}

#[inline(always)]
pub fn binary(op: BinaryOp, left: &Value, right: &Value) -> Option<Value> {
    match (left.kind(), right.kind()) {
        (Kind::Int(left), Kind::Int(right)) => int_binary(op, left, right).map(Value::int),
        (Kind::Float(left), Kind::Float(right)) => float_binary(op, left, right).map(Value::float),
        (Kind::Float(left), Kind::Int(right)) => float_binary(op, left, right as f64).map(Value::float),
        (Kind::Int(left), Kind::Float(right)) => float_binary(op, left as f64, right).map(Value::float),
        _ => None,
    }
}

#[inline(always)]
pub fn unary(heap: &Heap, op: UnaryOp, operand: &Value) -> Option<Value> {
    match (op, operand.kind()) {
        (UnaryOp::Not, _) => truth(heap, operand).map(|truth| Value::bool(!truth)),
        (UnaryOp::Truth, _) => truth(heap, operand).map(Value::bool),
        (UnaryOp::Negate, Kind::Int(number)) => number.checked_neg().map(Value::int),
        (UnaryOp::Negate, Kind::Float(number)) => Some(Value::float(-number)),
        (UnaryOp::Invert, Kind::Int(number)) => Some(Value::int(!number)),
        _ => None,
    }
}

#[inline(always)]
pub fn truth(heap: &Heap, value: &Value) -> Option<bool> {
    match value.kind() {
        Kind::Bool(truth) => Some(truth),
        Kind::Null => Some(false),
        Kind::Int(number) => Some(number != 0),
        Kind::Float(number) if !number.is_nan() => Some(number != 0.0),
        Kind::Str(text) if **text != *b"0" => Some(!text.is_empty()),
        Kind::Array(array) => Some(!array.is_empty()),
        Kind::List(list) => Some(!list.items(heap).is_empty()),
        Kind::Tuple(tuple) => Some(!tuple.is_empty()),
        Kind::Dict(dict) => Some(dict.len(heap) > 0),
        Kind::Object(object) if Type::of_object(object).has_habits(Habits::TRUE) => Some(true),
        _ => None,
    }
}

#[inline(always)]
pub fn compare(comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
    use Comparison::{Equal, Is, IsNot, NotEqual, NotSame, Same};
    let is_scalar = |value: &Value| (Tag::Null..=Tag::Float).contains(&value.tag());
    let is_plain = |value: &Value| !value.is_unset() && !value.tag().is_indirect();
    let equal = match (left.kind(), right.kind()) {
        (Kind::Int(left), Kind::Int(right)) => return Some(comparison.holds(Some(left.cmp(&right)))),
        (Kind::Str(left), Kind::Str(right)) if matches!(comparison, Equal | NotEqual | Same | NotSame) => left == right,
        // Text that starts past the digits is no number.
        (Kind::Str(left), Kind::Str(right))
            if !comparison.is_ordering()
                && !matches!(comparison, Is | IsNot)
                && left.first().max(right.first()) > Some(&b'9') =>
        {
            left == right
        }
        _ if matches!(comparison, Is | IsNot) && is_plain(left) && is_plain(right) => left.is(right),
        (Kind::Float(left), Kind::Float(right)) => return Some(comparison.holds(left.partial_cmp(&right))),
        (Kind::Float(left), Kind::Int(right)) if !comparison.is_strict() && right.unsigned_abs() <= EXACT => {
            return Some(comparison.holds(left.partial_cmp(&(right as f64))));
        }
        (Kind::Int(left), Kind::Float(right)) if !comparison.is_strict() && left.unsigned_abs() <= EXACT => {
            return Some(comparison.holds((left as f64).partial_cmp(&right)));
        }
        (Kind::Object(_), Kind::Object(_)) if comparison.is_strict() && left.is(right) => true,
        _ if comparison.is_strict() && (is_scalar(left) || is_scalar(right)) && is_plain(left) && is_plain(right) => {
            left.is(right)
        }
        (Kind::Bool(left), Kind::Bool(right)) if !comparison.is_ordering() => left == right,
        _ => return None,
    };
    Some(equal != comparison.is_negated())
}

/// Whether a value is an instance of a class, or of a null that stands for one which is not loaded. Only the
/// language can deny that for a foreign value or class, and for an object that is more than its slots, unless the
/// class's own instances are so too.
#[inline]
pub fn is_a(language: &crate::Language, value: &Value, class: &Value) -> Option<bool> {
    let (own, wanted) = (Type::of(value), Type::from_value(class));
    if own.zip(wanted).is_some_and(|(own, wanted)| own.is_subtype(wanted)) {
        return Some(true);
    }
    let is_decided = value.as_object().zip(own).is_none_or(|(object, own)| {
        let payload = object.shape().plan().payload;
        let is_alike = |wanted: &crate::Type| payload.is::<crate::Thrown>() && wanted.shape.plan().payload == payload;
        own.ruler == language && (payload.is::<()>() || wanted.is_some_and(is_alike))
    });
    (is_decided && !value.is_unset() && wanted.map_or(class.is_null(), |wanted| wanted.language == language))
        .then_some(false)
}

/// An element of a container with value semantics.
#[inline(always)]
pub fn element(heap: &Heap, container: &Value, key: &Value) -> Option<Value> {
    match (container.kind(), key.kind()) {
        (Kind::Array(array), Kind::Int(index)) => Some(array.get(index)?.resolve(heap).clone()),
        // No string key spells an integer, so a hit needs no conversion of the key.
        (Kind::Array(array), Kind::Str(key)) => Some(array.get(KeyRef::Str(key))?.resolve(heap).clone()),
        (Kind::Str(text), Kind::Int(index)) => Some(Str::byte(*text.get(index as usize)?).into()),
        _ => None,
    }
}

#[inline(always)]
fn from_either_end<T>(items: &[T], index: i64) -> Option<&T> {
    items.get(if index < 0 { index + items.len() as i64 } else { index } as usize)
}

/// An item of a container with identity.
#[inline(always)]
pub fn item(heap: &Heap, container: &Value, key: &Value) -> Option<Value> {
    match (container.kind(), key.kind()) {
        (Kind::List(list), Kind::Int(index)) => from_either_end(list.items(heap), index).cloned(),
        (Kind::Tuple(tuple), Kind::Int(index)) => from_either_end(tuple, index).cloned(),
        (Kind::Str(text), Kind::Int(index)) if text.is_ascii() => {
            Some(Str::byte(*from_either_end(text, index)?).into())
        }
        (Kind::Dict(dict), _) => match dict.lookup(heap, key) {
            Lookup::Found(position) => Some(dict.value_at(heap, position).clone()),
            _ => None,
        },
        _ => None,
    }
}

/// Writes an item, or gives the value back.
#[inline(always)]
pub fn set_item(heap: &mut Heap, container: &Value, key: &Value, value: Value) -> Option<Value> {
    match (container.kind(), key.kind()) {
        (Kind::List(list), Kind::Int(index)) => match list.items_mut(heap).get_mut(index as usize) {
            Some(item) => *item = value,
            None => return Some(value),
        },
        (Kind::Dict(dict), _) => match dict.lookup(heap, key) {
            Lookup::Found(position) => dict.set_at(heap, position, value),
            Lookup::Missing { hash } => dict.add(heap, hash, key.clone(), value),
            Lookup::Undecided => return Some(value),
        },
        _ => return Some(value),
    }
    None
}

/// The values of the array behind a list view, if they are packed.
#[inline(always)]
pub fn viewed_items<'a>(heap: &'a Heap, view: &'a Value) -> Option<&'a [Value]> {
    if let Kind::ListView(cell) = view.kind() { cell.raw(heap).as_array()?.packed() } else { None }
}

/// Whether a value is the same in every language, and so may be read from or written to a foreign container.
#[inline(always)]
pub fn is_neutral(value: &Value) -> bool {
    !value.tag().is_indirect() && !Language::may_change(value)
}

/// The items of a list or a tuple.
#[inline(always)]
pub fn items<'a>(heap: &'a Heap, sequence: &'a Value) -> Option<&'a [Value]> {
    match sequence.kind() {
        Kind::List(list) => Some(list.items(heap)),
        Kind::Tuple(tuple) => Some(tuple),
        _ => None,
    }
}

/// The pair at a position of a loop whose detail is a [`Pairing`], or else the two items of the tuple there.
#[inline]
pub fn pair_at<'a>(
    heap: &'a Heap,
    subject: &'a Value,
    position: usize,
    detail: i64,
) -> Option<(ManuallyDrop<Value>, &'a Value)> {
    let (first, second) = match items(heap, subject)? {
        all if detail == Pairing::Numbered as i64 => {
            return Some((ManuallyDrop::new(position.into()), all.get(position)?));
        }
        [left, right] if detail == Pairing::Parallel as i64 => {
            (items(heap, left)?.get(position)?, items(heap, right)?.get(position)?)
        }
        all if let [first, second] = &all.get(position)?.as_tuple()?[..] => (first, second),
        _ => return None,
    };
    // SAFETY: the copy is never dropped. Callers clone or lend it before anything can change the sequence.
    Some((ManuallyDrop::new(unsafe { first.duplicate() }), second))
}

/// The array, list, tuple or empty dict whose tag has this number.
#[inline(always)]
pub fn pack(tag: u8, items: impl ExactSizeIterator<Item = Value>) -> Value {
    match Tag::ALL.get(usize::from(tag)) {
        Some(Tag::Array) => Array::from_iter(items).into(),
        Some(Tag::List) => List::from_iter(items).into(),
        Some(Tag::Tuple) => Tuple::new(items).into(),
        _ => Dict::new().into(),
    }
}

/// These add the language's own quick answers to those on which all agree. The values are set, and no cells.
impl Language {
    #[inline]
    pub fn binary_quickly(&self, cx: &mut Cx, flags: u32, left: &Value, right: &Value) -> Option<Value> {
        let (op, in_place) = (BinaryOp::from_aux(flags), flags & creole_bytecode::aux::UPDATE != 0);
        binary(op, left, right).or_else(|| self.rules.quick_binary(cx, op, in_place, left, right))
    }

    #[inline]
    pub fn compare_quickly(&self, cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Option<bool> {
        compare(comparison, left, right).or_else(|| self.rules.quick_compare(cx, comparison, left, right))
    }
}
