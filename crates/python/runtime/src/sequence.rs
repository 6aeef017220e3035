//! What lists, tuples and other sequences share. Guest code may change a sequence between any two steps.

use crate::native::type_name;
use crate::types::slice::{self, Bounds, Slice};
use crate::{attribute, bail, errors, protocol, type_of};
use creole_bytecode::Comparison;
use creole_heap::{Heap, List, Tuple, Value};
use creole_vm::{Cx, Result};

/// Declares a table of the six comparisons, which call `fn(cx, comparison, this, other) -> Result<Value>`.
#[macro_export]
macro_rules! comparisons {
    ($table:ident, $this:ty, $compare:path) => {
        $crate::comparisons!($table, $this, $compare;
            __eq__ Equal, __ne__ NotEqual, __lt__ Less, __le__ LessOrEqual, __gt__ Greater, __ge__ GreaterOrEqual);
    };
    ($table:ident, $this:ty, $compare:path; $($method:ident $comparison:ident),*) => {
        #[creole_vm::builtins]
        impl $table {
            $(fn $method(cx: &mut Cx, this: $this, other: &Value) -> Result<Value> {
                $compare(cx, creole_bytecode::Comparison::$comparison, &this, other)
            })*
        }
    };
}

pub trait Sequence {
    fn length(&self, heap: &Heap) -> usize;
    fn item(&self, heap: &Heap, index: usize) -> Option<Value>;
}

impl Sequence for List {
    #[inline]
    fn length(&self, heap: &Heap) -> usize {
        self.items(heap).len()
    }

    #[inline]
    fn item(&self, heap: &Heap, index: usize) -> Option<Value> {
        self.items(heap).get(index).cloned()
    }
}

impl Sequence for Tuple {
    #[inline]
    fn length(&self, _: &Heap) -> usize {
        self.len()
    }

    #[inline]
    fn item(&self, _: &Heap, index: usize) -> Option<Value> {
        self.get(index).cloned()
    }
}

pub enum Subscript {
    Index(i64),
    Slice(Bounds),
}

pub fn has_index(cx: &mut Cx, value: &Value) -> bool {
    value.as_int().is_some() || {
        let class = type_of(cx, value);
        attribute::lookup(cx, class, "__index__").is_some()
    }
}

/// An index or a count. One that is too large raises an error of the class.
pub fn sized_index(cx: &mut Cx, value: &Value, class: &'static crate::TypeDef) -> Result<i64> {
    let index = protocol::integer(cx, value)?.as_int();
    index.ok_or_else(|| crate::raise(cx, class, "cannot fit 'int' into an index-sized integer"))
}

#[inline]
pub fn subscript(cx: &mut Cx, key: &Value, sequence_name: &str) -> Result<Subscript> {
    match (key.as_int(), key.payload::<Slice>()) {
        (Some(index), _) => Ok(Subscript::Index(index)),
        (_, Some(slice)) => slice.bounds(cx).map(Subscript::Slice),
        _ if has_index(cx, key) => sized_index(cx, key, &errors::INDEX_ERROR).map(Subscript::Index),
        _ => bail!(cx, TYPE_ERROR, "{sequence_name} indices must be integers or slices, not {}", type_name(cx, key)),
    }
}

/// The position that an index stands for, if there is an item there.
#[inline]
pub fn position(index: i64, len: usize) -> Option<usize> {
    Some(if index < 0 { index + len as i64 } else { index } as usize).filter(|&position| position < len)
}

/// The nearest position to an index, from 0 to the length.
pub fn nearest(index: i64, len: usize) -> usize {
    (if index < 0 { index + len as i64 } else { index }).clamp(0, len as i64) as usize
}

#[inline]
pub fn positions(bounds: Bounds, len: usize) -> impl ExactSizeIterator<Item = usize> {
    let (start, step, count) = bounds.indices(len);
    (0..count).map(move |taken| (start + taken as i64 * step) as usize)
}

/// How many times to repeat a sequence, if the operand is a count.
pub fn repeats(cx: &mut Cx, sequence: &impl Sequence, count: &Value) -> Result<Option<usize>> {
    if !has_index(cx, count) {
        return Ok(None);
    }
    let count = sized_index(cx, count, &errors::OVERFLOW_ERROR)?.max(0) as usize;
    let len = sequence.length(cx);
    cx.reserve(count, len * size_of::<Value>())?;
    Ok(Some(if len == 0 { 0 } else { count }))
}

pub fn repeated(items: &[Value], count: usize) -> impl ExactSizeIterator<Item = &Value> {
    (0..items.len() * count).map(move |index| &items[if items.len() == 1 { 0 } else { index % items.len() }])
}

/// The first position in a range that holds an equal item.
pub fn find(cx: &mut Cx, items: &impl Sequence, item: &Value, within: std::ops::Range<usize>) -> Result<Option<usize>> {
    for position in within {
        let Some(candidate) = items.item(cx, position) else { break };
        if protocol::equal(cx, &candidate, item)? {
            return Ok(Some(position));
        }
    }
    Ok(None)
}

pub fn contains(cx: &mut Cx, items: &impl Sequence, item: &Value) -> Result<bool> {
    Ok(find(cx, items, item, 0..usize::MAX)?.is_some())
}

/// The method `index`.
pub fn index(cx: &mut Cx, items: &impl Sequence, item: &Value, limits: [Option<&Value>; 2]) -> Result<Option<usize>> {
    let mut within = [0, usize::MAX];
    for (end, limit) in within.iter_mut().zip(limits) {
        if let Some(index) = limit.map(|limit| slice::bound(cx, limit)).transpose()?.flatten() {
            *end = nearest(index, items.length(cx));
        }
    }
    find(cx, items, item, within[0]..within[1])
}

pub fn count(cx: &mut Cx, items: &impl Sequence, item: &Value) -> Result<usize> {
    let (mut count, mut start) = (0, 0);
    while let Some(position) = find(cx, items, item, start..usize::MAX)? {
        (count, start) = (count + 1, position + 1);
    }
    Ok(count)
}

/// Compares by the first items that differ, or else by length.
pub fn compare<S: Sequence>(cx: &mut Cx, comparison: Comparison, left: &S, right: &S) -> Result<Value> {
    cx.check_depth()?;
    if comparison.is_ordering() || left.length(cx) == right.length(cx) {
        let mut position = 0;
        while let (Some(first), Some(second)) = (left.item(cx, position), right.item(cx, position)) {
            match protocol::equal(cx, &first, &second)? {
                true => position += 1,
                false if comparison.is_ordering() => return protocol::compare(cx, comparison, &first, &second),
                false => return Ok(comparison.is_negated().into()),
            }
        }
    }
    Ok(comparison.holds(Some(left.length(cx).cmp(&right.length(cx)))).into())
}
