//! Sorting arrays.

use super::ordering::{FOLD_CASE, LOCALE_STRING, NATURAL, NUMERIC, STRING, UserOrder, by_flags, sorted_indexes};
use creole_heap::{Array, Tag, Value};
use creole_php_runtime::{Callable, arrays, convert, errors, throw};
use creole_php_support::{add, carried, change_array, referenced_array, resolved, store_array, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use std::cmp::Ordering;

#[derive(Clone, Copy, PartialEq)]
enum By {
    /// And the keys are dropped.
    Item,
    Value,
    Key,
}

const DESCENDING: i64 = 3;
const ASCENDING: i64 = 4;

/// An order that needs no guest code and is total over these values, if there is one.
fn plain_order(values: &[Value], flags: i64) -> Option<Tag> {
    let tag = values.first()?.tag();
    let is_plain = |value: &Value| match (tag, flags) {
        _ if value.tag() != tag => false,
        (Tag::Int, 0 | NUMERIC) | (Tag::Str, STRING) => true,
        (Tag::Float, 0 | NUMERIC) => value.as_float().is_some_and(|number| !number.is_nan()),
        (Tag::Str, 0) => {
            value.as_str().is_some_and(|text| text.first() > Some(&b'9') || convert::numeric(text).is_none())
        }
        _ => false,
    };
    values.iter().all(is_plain).then_some(tag)
}

#[inline(always)]
fn sort_plainly<T>(items: &mut [T], tag: Tag, reverses: bool, value: impl Fn(&T) -> &Value) {
    let turn = |order: Ordering| if reverses { order.reverse() } else { order };
    match tag {
        Tag::Int => items.sort_by_key(|item| value(item).bits() as i64 ^ -i64::from(reverses)),
        Tag::Float => {
            items.sort_by(|a, b| turn(value(a).as_float().partial_cmp(&value(b).as_float()).unwrap_or(Ordering::Equal)))
        }
        _ => items.sort_by(|a, b| turn(value(a).as_str().map(|it| &it[..]).cmp(&value(b).as_str().map(|it| &it[..])))),
    }
}

fn rearranged(
    cx: &Cx,
    array: &Array,
    order: &[usize],
    place: impl Fn(&mut Array, creole_heap::KeyRef<'_>, Value),
) -> Array {
    let (entries, mut sorted) = (array.iter().collect::<Vec<_>>(), Array::with_capacity(order.len()));
    order.iter().for_each(|&index| place(&mut sorted, entries[index].0, carried(cx, entries[index].1)));
    sorted
}

fn sort_with(
    cx: &mut Cx,
    variable: &Reference,
    by: By,
    order: impl FnOnce(&mut Cx, &[Value]) -> Result<Vec<usize>>,
) -> Result<bool> {
    let array = referenced_array(cx, variable)?;
    let subjects: Vec<_> =
        array.iter().map(|(key, it)| if by == By::Key { key.into() } else { resolved(cx, it) }).collect();
    let order = order(cx, &subjects)?;
    let sorted =
        rearranged(
            cx,
            &array,
            &order,
            |sorted, key, value| if by == By::Item { _ = sorted.push(value) } else { sorted.insert(key, value) },
        );
    store_array(cx, variable, sorted).map(|()| true)
}

fn sort(cx: &mut Cx, variable: &Reference, by: By, flags: i64, reverses: bool) -> Result<bool> {
    let items = variable.0.get(cx).as_array().and_then(Array::packed).filter(|_| by == By::Item);
    if let Some(tag) = items.and_then(|items| plain_order(items, flags)) {
        return change_array(cx, variable, |_, array| {
            array.set_cursor(0);
            array.packed_mut().map(|items| sort_plainly(items, tag, reverses, |item| item)).is_some()
        });
    }
    sort_with(cx, variable, by, |cx, subjects| match plain_order(subjects, flags) {
        Some(tag) => {
            let mut numbered: Vec<_> = subjects.iter().cloned().enumerate().collect();
            sort_plainly(&mut numbered, tag, reverses, |(_, subject)| subject);
            Ok(numbered.into_iter().map(|(index, _)| index).collect())
        }
        None => sorted_indexes(subjects.len(), |a, b| {
            by_flags(cx, flags, &subjects[a], &subjects[b]).map(|order| if reverses { order.reverse() } else { order })
        }),
    })
}

fn sort_by_callback(cx: &mut Cx, variable: &Reference, by: By, callback: Callable) -> Result<bool> {
    let order = UserOrder::new(callback);
    sort_with(cx, variable, by, |cx, subjects| {
        sorted_indexes(subjects.len(), |a, b| order.compare(cx, &subjects[a], &subjects[b]))
    })
}

/// One array of `array_multisort`.
struct Column {
    variable: Reference,
    array: Array,
    values: Vec<Value>,
    direction: Option<i64>,
    flags: Option<i64>,
}

fn columns(cx: &mut Cx, variables: impl Iterator<Item = Reference>) -> Result<Vec<Column>> {
    let mut columns: Vec<Column> = Vec::new();
    for (index, variable) in variables.enumerate() {
        let value = variable.0.get(cx).clone();
        if let Some(array) = arrays::as_array(cx, &value)? {
            let values = array.values().map(|it| resolved(cx, it)).collect();
            columns.push(Column { variable, array, values, direction: None, flags: None });
            continue;
        }
        let Some(flag) = value.as_int() else {
            return Err(errors::argument_error(cx, "TypeError", index, "must be an array or a sort flag"));
        };
        let setting = match flag & !FOLD_CASE {
            ASCENDING | DESCENDING => columns.last_mut().map(|column| &mut column.direction),
            0 | NUMERIC | STRING | LOCALE_STRING | NATURAL => columns.last_mut().map(|column| &mut column.flags),
            _ => return Err(value_error(cx, index, "must be a valid sort flag")),
        };
        if setting.is_none_or(|setting| setting.replace(flag).is_some()) {
            return Err(errors::argument_error(
                cx,
                "TypeError",
                index,
                "must be an array or a sort flag that has not already been specified",
            ));
        }
    }
    Ok(columns)
}

#[builtins]
impl Functions {
    fn sort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Item, flags, false)
    }

    fn rsort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Item, flags, true)
    }

    fn asort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Value, flags, false)
    }

    fn arsort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Value, flags, true)
    }

    fn ksort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Key, flags, false)
    }

    fn krsort(cx: &mut Cx, array: Reference, #[default(0)] flags: i64) -> Result<bool> {
        sort(cx, &array, By::Key, flags, true)
    }

    fn natsort(cx: &mut Cx, array: Reference) -> Result<bool> {
        sort(cx, &array, By::Value, NATURAL, false)
    }

    fn natcasesort(cx: &mut Cx, array: Reference) -> Result<bool> {
        sort(cx, &array, By::Value, NATURAL | FOLD_CASE, false)
    }

    fn usort(cx: &mut Cx, array: Reference, callback: Callable) -> Result<bool> {
        sort_by_callback(cx, &array, By::Item, callback)
    }

    fn uasort(cx: &mut Cx, array: Reference, callback: Callable) -> Result<bool> {
        sort_by_callback(cx, &array, By::Value, callback)
    }

    fn uksort(cx: &mut Cx, array: Reference, callback: Callable) -> Result<bool> {
        sort_by_callback(cx, &array, By::Key, callback)
    }

    #[rest_by_reference]
    fn array_multisort(cx: &mut Cx, array: Reference, rest: &[Value]) -> Result<bool> {
        let columns = columns(
            cx,
            std::iter::once(array).chain(rest.iter().filter_map(|it| it.as_cell().cloned().map(Reference))),
        )?;
        let count = columns[0].values.len();
        if columns.iter().any(|column| column.values.len() != count) {
            throw!(cx, "ValueError", "Array sizes are inconsistent");
        }
        let order = sorted_indexes(count, |a, b| {
            for Column { values, direction, flags, .. } in &columns {
                match by_flags(cx, flags.unwrap_or(0), &values[a], &values[b])? {
                    Ordering::Equal => {}
                    order => return Ok(if *direction == Some(DESCENDING) { order.reverse() } else { order }),
                }
            }
            Ok(Ordering::Equal)
        })?;
        for Column { variable, array, .. } in columns {
            let sorted = rearranged(cx, &array, &order, |sorted, key, value| add(sorted, key, value, false));
            store_array(cx, &variable, sorted)?;
        }
        Ok(true)
    }
}
