//! Looking into containers.

use super::{SHORT, behind, values};
use crate::native::exact_payload;
use crate::types::set::Set;
use crate::types::slice::Slice;
use crate::types::text::search;
use creole_heap::{Dict, Kind, List, Lookup, Probe, Tuple, Value};
use creole_vm::{Cx, quick};

/// A key's position, if it has one.
#[inline]
fn position(cx: &mut Cx, dict: &Dict, key: &Value) -> Option<Option<usize>> {
    let mut probe = match dict.lookup(cx, key) {
        Lookup::Found(position) => return Some(Some(position)),
        Lookup::Missing { .. } => return Some(None),
        Lookup::Undecided => Probe::new(values::hash(cx, key)? as u64),
    };
    while let Some((position, candidate)) = dict.next_candidate(cx, &mut probe).map(|(at, key)| (at, key.clone())) {
        if values::equal(cx, &candidate, key)? {
            return Some(Some(position));
        }
    }
    Some(None)
}

/// The positions of a slice that has no step and whose bounds are small integers.
#[inline]
fn part(key: &Value, len: usize) -> Option<std::ops::Range<usize>> {
    let slice = key.payload::<Slice>().filter(|slice| slice.step.is_null())?;
    let place = |bound: &Value, usual| {
        if bound.is_null() { Some(usual) } else { Some(crate::sequence::nearest(bound.as_int()?, len)) }
    };
    let start = place(&slice.start, 0)?;
    Some(start..place(&slice.stop, len)?.max(start))
}

pub fn item(cx: &mut Cx, container: &Value, key: &Value) -> Option<Value> {
    let container = behind(cx, container, "__getitem__");
    match container.kind() {
        Kind::Dict(dict) => position(cx, dict, key)?.map(|position| dict.value_at(cx, position).clone()),
        Kind::Str(text) => {
            let count = text.char_count();
            let range = match key.as_int() {
                Some(index) => crate::sequence::position(index, count).map(|at| at..at + 1),
                None => part(key, count),
            }?;
            Some(text.slice(text.char_offset(range.start)..text.char_offset(range.end)).into())
        }
        _ if key.as_int().is_some() => quick::item(cx, container, key),
        Kind::List(list) => Some(List::from_iter(&list.items(cx)[part(key, list.items(cx).len())?]).into()),
        Kind::Tuple(tuple) => match part(key, tuple.len())? {
            whole if whole.len() == tuple.len() => Some(tuple.into()),
            range => Some(Tuple::new(&tuple[range]).into()),
        },
        _ => None,
    }
}

pub fn get(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let ([this, key] | [this, key, _]) = arguments else { return None };
    let dict = crate::unbox(this).as_dict()?;
    Some(position(cx, dict, key)?.map(|position| dict.value_at(cx, position)).or(arguments.get(2)).into())
}

pub fn contains(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [container, item] = arguments else { return None };
    let container = behind(cx, container, "__contains__");
    Some(Value::bool(match container.kind() {
        Kind::Dict(dict) => position(cx, dict, item)?.is_some(),
        Kind::Str(text) => search::find(text, item.as_str()?).is_some(),
        Kind::Object(_) => exact_payload::<Set>(container)?.contains_quickly(cx, item)?,
        _ => {
            let mut index = 0;
            loop {
                let Some(candidate) = quick::items(cx, container)?.get(index).cloned() else { break false };
                if values::equal(cx, &candidate, item)? {
                    break true;
                }
                index += 1;
            }
        }
    }))
}

pub fn length(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [container] = arguments else { return None };
    let container = behind(cx, container, "__len__");
    Some(Value::from(match container.kind() {
        Kind::Str(text) => text.char_count(),
        Kind::Bytes(bytes) => bytes.len(),
        Kind::Dict(dict) => dict.len(cx),
        Kind::Object(_) => exact_payload::<Set>(container)?.len(cx),
        _ => quick::items(cx, container)?.len(),
    }))
}

/// The items of a short list or of a tuple.
#[inline]
pub fn as_tuple(cx: &mut Cx, sequence: &Value) -> Option<Tuple> {
    let sequence = behind(cx, sequence, "__iter__");
    sequence
        .as_tuple()
        .cloned()
        .or_else(|| quick::items(cx, sequence).filter(|items| items.len() < SHORT).map(Tuple::new))
}

pub fn unpack(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [sequence, count] = arguments else { return None };
    as_tuple(cx, sequence).filter(|items| count.as_int() == Some(items.len() as i64)).map(Value::from)
}
