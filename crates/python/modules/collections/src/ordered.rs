//! `_heapq` and `_bisect`. A comparison may change the list, so every position is checked afresh.

use creole_bytecode::Comparison;
use creole_heap::{List, Value};
use creole_python_runtime::types::list;
use creole_python_runtime::{ModuleDef, attribute, bail, errors, protocol, raise};
use creole_vm::{Cx, Result, builtins};

pub static HEAP: ModuleDef =
    ModuleDef { functions: &[Heaps::BUILTINS, MaxHeaps::BUILTINS], ..ModuleDef::new("_heapq") };
pub static BISECT: ModuleDef = ModuleDef { functions: &[Bisection::BUILTINS], ..ModuleDef::new("_bisect") };

fn less(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    protocol::holds(cx, Comparison::Less, left, right)
}

/// Whether the item at one position belongs above the one at another. The list keeps its size, or this fails.
#[inline]
fn precedes<const MAX: bool>(cx: &mut Cx, heap: &List, first: usize, second: usize) -> Result<bool> {
    let items = heap.items(cx);
    let (len, first, second) = (items.len(), items[first].clone(), items[second].clone());
    let is_less = if MAX { less(cx, &second, &first) } else { less(cx, &first, &second) }?;
    if heap.items(cx).len() != len {
        bail!(cx, RUNTIME_ERROR, "list changed size during iteration");
    }
    Ok(is_less)
}

fn rise<const MAX: bool>(cx: &mut Cx, heap: &List, top: usize, mut position: usize) -> Result<()> {
    while position > top && precedes::<MAX>(cx, heap, position, (position - 1) / 2)? {
        heap.items_mut(cx).swap(position, (position - 1) / 2);
        position = (position - 1) / 2;
    }
    Ok(())
}

/// Takes an item down to a leaf and lets it rise from there, which needs one comparison for each level.
fn sink<const MAX: bool>(cx: &mut Cx, heap: &List, top: usize) -> Result<()> {
    let (len, mut position) = (heap.items(cx).len(), top);
    while position < len / 2 {
        let left = position * 2 + 1;
        let child = if left + 1 < len && !precedes::<MAX>(cx, heap, left, left + 1)? { left + 1 } else { left };
        heap.items_mut(cx).swap(position, child);
        position = child;
    }
    rise::<MAX>(cx, heap, top, position)
}

fn replace_top<const MAX: bool>(cx: &mut Cx, heap: &List, item: Value) -> Result<Value> {
    let top = heap.items_mut(cx).first_mut().map(|top| std::mem::replace(top, item));
    let top = top.ok_or_else(|| raise(cx, &errors::INDEX_ERROR, "index out of range"))?;
    sink::<MAX>(cx, heap, 0).map(|()| top)
}

macro_rules! heaps {
    ($table:ident $is_max:literal $push:ident $pop:ident $replace:ident $push_pop:ident $arrange:ident) => {
        #[builtins]
        impl $table {
            fn $push(cx: &mut Cx, heap: &Value, item: Value) -> Result<()> {
                list::edit(cx, heap, |cx, heap| {
                    heap.push(cx, item);
                    rise::<$is_max>(cx, heap, 0, heap.items(cx).len() - 1)
                })
            }

            fn $pop(cx: &mut Cx, heap: &Value) -> Result<Value> {
                list::edit(cx, heap, |cx, heap| match heap.items_mut(cx).pop() {
                    None => bail!(cx, INDEX_ERROR, "index out of range"),
                    Some(last) if heap.items(cx).is_empty() => Ok(last),
                    Some(last) => replace_top::<$is_max>(cx, heap, last),
                })
            }

            fn $replace(cx: &mut Cx, heap: &Value, item: Value) -> Result<Value> {
                list::edit(cx, heap, |cx, heap| replace_top::<$is_max>(cx, heap, item))
            }

            fn $push_pop(cx: &mut Cx, heap: &Value, item: Value) -> Result<Value> {
                list::edit(cx, heap, |cx, heap| match heap.items(cx).first().cloned() {
                    Some(top) if if $is_max { less(cx, &item, &top) } else { less(cx, &top, &item) }? => {
                        replace_top::<$is_max>(cx, heap, item)
                    }
                    _ => Ok(item),
                })
            }

            fn $arrange(cx: &mut Cx, heap: &Value) -> Result<()> {
                list::edit(cx, heap, |cx, heap| {
                    (0..heap.items(cx).len() / 2).rev().try_for_each(|top| sink::<$is_max>(cx, heap, top))
                })
            }
        }
    };
}

heaps!(Heaps false heappush heappop heapreplace heappushpop heapify);
heaps!(MaxHeaps true heappush_max heappop_max heapreplace_max heappushpop_max heapify_max);

/// The part of a sorted sequence to search, and how to rank its items.
struct Search<'a> {
    items: &'a Value,
    low: i64,
    high: Option<i64>,
    key: Option<&'a Value>,
    goes_after_equals: bool,
}

impl Search<'_> {
    fn rank(&self, cx: &mut Cx, item: Value) -> Result<Value> {
        match self.key.filter(|key| !key.is_null()) {
            Some(key) => protocol::call(cx, key, &[item]),
            None => Ok(item),
        }
    }

    fn position(&self, cx: &mut Cx, wanted: &Value) -> Result<i64> {
        let mut low @ 0.. = self.low else { bail!(cx, VALUE_ERROR, "lo must be non-negative") };
        let mut high =
            self.high.filter(|&high| high != -1).map_or_else(|| Ok(protocol::length(cx, self.items)? as i64), Ok)?;
        while low < high {
            let middle = low.midpoint(high);
            let rank = protocol::item(cx, self.items, &middle.into()).and_then(|item| self.rank(cx, item))?;
            let is_later = if self.goes_after_equals { !less(cx, wanted, &rank)? } else { less(cx, &rank, wanted)? };
            (low, high) = if is_later { (middle + 1, high) } else { (low, middle) };
        }
        Ok(low)
    }

    fn insert(&self, cx: &mut Cx, item: &Value) -> Result<()> {
        let position = self.rank(cx, item.clone()).and_then(|rank| self.position(cx, &rank))?;
        attribute::call_method(cx, self.items, "insert", &[position.into(), item.clone()]).map(drop)
    }
}

macro_rules! searches {
    ($($name:ident $goes_after_equals:literal $action:ident),*) => {
        #[builtins]
        impl Bisection {
            $(fn $name(
                cx: &mut Cx,
                a: &Value,
                x: &Value,
                #[default(0)] lo: i64,
                hi: Option<i64>,
                #[named] key: Option<&Value>,
            ) -> Result<Value> {
                let search = Search { items: a, low: lo, high: hi, key, goes_after_equals: $goes_after_equals };
                search.$action(cx, x).map(Value::from)
            })*
        }
    };
}

searches!(bisect_left false position, bisect_right true position, insort_left false insert, insort_right true insert);
