//! Differences, intersections and distinct values.

use super::key_by_text;
use super::ordering::{STRING, by_flags, sorted_indexes};
use creole_heap::{Array, HashSet, Key, Value};
use creole_php_runtime::{Callable, convert, errors, throw};
use creole_php_support::{array_arguments, carried, resolved};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cmp::Ordering;

/// How keys, or values, take part in a comparison.
#[derive(Clone, Copy, PartialEq)]
enum Test {
    Ignored,
    AsText,
    Callback,
}

use Test::{AsText, Callback, Ignored};

fn ask(cx: &mut Cx, callback: &Callable, left: &Value, right: &Value) -> Result<Ordering> {
    let verdict = callback.call(cx, &[resolved(cx, left), resolved(cx, right)])?;
    Ok(convert::to_int(cx, &verdict)?.cmp(&0))
}

/// An array that is ready to be asked whether it has an entry.
enum Index {
    Keys(Array),
    Texts(HashSet<Key>),
    /// Each with its key, ordered by the callback.
    Values(Vec<[Value; 2]>),
    Scan(Vec<[Value; 2]>),
}

struct Comparison {
    values: Test,
    value_order: Option<Callable>,
    key_order: Option<Callable>,
}

impl Comparison {
    fn index(&self, cx: &mut Cx, keys: Test, array: Array) -> Result<Index> {
        let entries = || array.iter().map(|(key, value)| [key.into(), value.clone()]).collect::<Vec<[Value; 2]>>();
        Ok(match (keys, &self.value_order) {
            (AsText, _) => Index::Keys(array),
            (Callback, _) => Index::Scan(entries()),
            (Ignored, None) => Index::Texts(array.values().map(|value| key_by_text(cx, value)).collect::<Result<_>>()?),
            (Ignored, Some(order)) => {
                let entries = entries();
                let order = sorted_indexes(entries.len(), |a, b| ask(cx, order, &entries[a][1], &entries[b][1]))?;
                Index::Values(order.into_iter().map(|index| entries[index].clone()).collect())
            }
        })
    }

    fn values_agree(&self, cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
        Ok(match &self.value_order {
            Some(order) => ask(cx, order, left, right)?.is_eq(),
            None => self.values == Ignored || key_by_text(cx, left)? == key_by_text(cx, right)?,
        })
    }

    fn contains(&self, cx: &mut Cx, index: &Index, key: creole_heap::KeyRef<'_>, value: &Value) -> Result<bool> {
        match (index, self.key_order.as_ref().or(self.value_order.as_ref())) {
            (Index::Keys(array), _) => {
                return array.get(key).map_or(Ok(false), |other| self.values_agree(cx, value, other));
            }
            (Index::Texts(texts), _) => return Ok(!texts.is_empty() && texts.contains(&key_by_text(cx, value)?)),
            (Index::Values(entries), Some(order)) => {
                let mut rest = &entries[..];
                while let Some([_, middle]) = rest.get(rest.len() / 2) {
                    rest = match ask(cx, order, value, middle)? {
                        Ordering::Equal => return Ok(true),
                        Ordering::Less => &rest[..rest.len() / 2],
                        Ordering::Greater => &rest[rest.len() / 2 + 1..],
                    };
                }
            }
            (Index::Scan(entries), Some(order)) => {
                for [other_key, other] in entries {
                    if ask(cx, order, &key.into(), other_key)?.is_eq() && self.values_agree(cx, value, other)? {
                        return Ok(true);
                    }
                }
            }
            _ => {}
        }
        Ok(false)
    }
}

/// The entries of the first array that every other one has, or that none has. The callbacks are the last arguments.
fn select(cx: &mut Cx, first: &Value, rest: &[Value], keys: Test, values: Test, is_shared: bool) -> Result<Array> {
    let (all, callbacks) =
        ([std::slice::from_ref(first), rest].concat(), usize::from(keys == Callback) + usize::from(values == Callback));
    if rest.len() < callbacks {
        let function = errors::current_function(cx);
        throw!(
            cx,
            "ArgumentCountError",
            "{function}() expects at least {} arguments, {} given",
            callbacks + 1,
            all.len()
        );
    }
    let mut callback =
        |test, index: usize| (test == Callback).then(|| Callable::from_arg(cx, &all[index], index)).transpose();
    let comparison = Comparison {
        values,
        value_order: callback(values, all.len() - callbacks)?,
        key_order: callback(keys, all.len() - 1)?,
    };
    let mut others = array_arguments(cx, 0, &all[..all.len() - callbacks])?;
    let (array, mut kept) = (others.remove(0), Array::new());
    let others = others
        .into_iter()
        .filter(|_| !array.is_empty())
        .map(|other| comparison.index(cx, keys, other))
        .collect::<Result<Vec<_>>>()?;
    for (key, value) in array.iter() {
        if others
            .iter()
            .try_fold(true, |keeps, other| Ok(keeps && comparison.contains(cx, other, key, value)? == is_shared))?
        {
            kept.insert(key, carried(cx, value));
        }
    }
    Ok(kept)
}

macro_rules! selections {
    ($($difference:ident $intersection:ident: $keys:ident $values:ident;)*) => {
        #[builtins]
        impl Selections {$(
            fn $difference(cx: &mut Cx, array: &Value, arrays: &[Value]) -> Result<Array> { select(cx, array, arrays, $keys, $values, false) }
            fn $intersection(cx: &mut Cx, array: &Value, arrays: &[Value]) -> Result<Array> { select(cx, array, arrays, $keys, $values, true) }
        )*}
    };
}

selections! {
    array_diff array_intersect: Ignored AsText;
    array_udiff array_uintersect: Ignored Callback;
    array_diff_key array_intersect_key: AsText Ignored;
    array_diff_ukey array_intersect_ukey: Callback Ignored;
    array_diff_assoc array_intersect_assoc: AsText AsText;
    array_udiff_assoc array_uintersect_assoc: AsText Callback;
    array_diff_uassoc array_intersect_uassoc: Callback AsText;
    array_udiff_uassoc array_uintersect_uassoc: Callback Callback;
}

#[builtins]
impl Functions {
    fn array_unique(cx: &mut Cx, array: Array, #[default(STRING)] flags: i64) -> Result<Array> {
        if array.len() < 2 {
            return Ok(array);
        }
        let values: Vec<_> = array.values().map(|value| resolved(cx, value)).collect();
        let (mut is_first, mut seen, mut distinct) = (vec![true; values.len()], HashSet::default(), Array::new());
        if flags == STRING {
            is_first = values.iter().map(|value| Ok(seen.insert(key_by_text(cx, value)?))).collect::<Result<_>>()?;
        } else {
            let order = sorted_indexes(values.len(), |a, b| by_flags(cx, flags, &values[a], &values[b]))?;
            order[1..].iter().try_fold(order[0], |kept, &index| {
                let is_repeated = by_flags(cx, flags, &values[kept], &values[index])?.is_eq();
                is_first[kept.max(index)] &= !is_repeated;
                Ok(if is_repeated { kept.min(index) } else { index })
            })?;
        }
        array
            .iter()
            .zip(is_first)
            .filter(|it| it.1)
            .for_each(|((key, value), _)| distinct.insert(key, carried(cx, value)));
        Ok(distinct)
    }
}
