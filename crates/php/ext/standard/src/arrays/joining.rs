//! Cutting and joining arrays.

use super::{Trail, keys_ran_out};
use creole_heap::{Array, KeyRef, Value};
use creole_php_runtime::{arrays, throw_error};
use creole_php_support::{add, array_arguments, carried, change_array, list, resolved, span, value_error};
use creole_vm::{Cx, Reference, Result, builtins};

/// Appends as `array_merge` does: integer keys are renumbered.
#[inline]
fn append(cx: &Cx, merged: &mut Array, array: &Array) {
    match array.packed().zip(merged.packed_mut()) {
        Some((more, items)) => items.extend(more.iter().map(|item| carried(cx, item))),
        None => array.iter().for_each(|(key, element)| add(merged, key, carried(cx, element), false)),
    }
}

/// Replaces a part, renumbers the integer keys, and gives what was there.
fn splice(cx: &Cx, array: &mut Array, offset: i64, length: Option<i64>, new: impl Iterator<Item = Value>) -> Array {
    let part = span(array.len(), offset, length);
    array.set_cursor(0);
    if let Some(items) = array.packed_mut() {
        return items.splice(part, new).collect();
    }
    let (old, mut removed) = (std::mem::take(array), Array::new());
    let mut entries = old.iter().map(|(key, element)| (key, carried(cx, element)));
    entries.by_ref().take(part.start).for_each(|(key, element)| add(array, key, element, false));
    entries.by_ref().take(part.len()).for_each(|(key, element)| add(&mut removed, key, element, false));
    new.for_each(|element| _ = array.push(element));
    entries.for_each(|(key, element)| add(array, key, element, false));
    removed
}

type Combine = fn(&mut Cx, &mut Trail, &mut Array, &Array) -> Result<()>;

fn combine_into(cx: &mut Cx, trail: &mut Trail, target: &mut Array, source: &Value, combine: Combine) -> Result<()> {
    let entries = arrays::to_array(cx, source)?;
    let finished = trail.inside(cx, source, |cx, trail| combine(cx, trail, target, &entries))?;
    finished.ok_or_else(|| throw_error(cx, "Error", "Recursion detected"))
}

fn merge_deeply(cx: &mut Cx, trail: &mut Trail, target: &mut Array, source: &Array) -> Result<()> {
    for (key, element) in source.iter() {
        let is_full = target.next_key().is_none();
        let present = match (key, target.get_mut(key)) {
            (KeyRef::Str(_), Some(present)) => resolved(cx, &std::mem::replace(present, Value::NULL)),
            (KeyRef::Int(_), _) if is_full => return Err(keys_ran_out(cx)),
            _ => {
                add(target, key, carried(cx, element), false);
                continue;
            }
        };
        let mut inner = if present.is_null() { list![()] } else { arrays::to_array(cx, &present)? };
        drop(present);
        let element = resolved(cx, element);
        if arrays::is_array(&element) || element.as_object().is_some() {
            combine_into(cx, trail, &mut inner, &element, merge_deeply)?;
        } else if !inner.push(element) {
            return Err(keys_ran_out(cx));
        }
        target.insert(key, inner);
    }
    Ok(())
}

fn replace_deeply(cx: &mut Cx, trail: &mut Trail, target: &mut Array, source: &Array) -> Result<()> {
    for (key, element) in source.iter() {
        let present = target.get(key).map_or(Value::NULL, |present| resolved(cx, present));
        match arrays::as_array(cx, &present)?.zip(Some(resolved(cx, element)).filter(arrays::is_array)) {
            Some((mut inner, more)) => {
                combine_into(cx, trail, &mut inner, &more, replace_deeply).map(|()| target.insert(key, inner))?
            }
            None => target.insert(key, carried(cx, element)),
        }
    }
    Ok(())
}

#[builtins]
impl Functions {
    fn array_slice(
        cx: &Cx,
        array: Array,
        offset: i64,
        length: Option<i64>,
        #[default(false)] preserve_keys: bool,
    ) -> Array {
        let (part, mut slice) = (span(array.len(), offset, length), None::<Array>);
        if let Some(items) = array.packed().filter(|_| !preserve_keys || part.start == 0) {
            return items[part].iter().map(|item| carried(cx, item)).collect();
        }
        for (key, element) in array.iter().skip(part.start).take(part.len()) {
            add(slice.get_or_insert_default(), key, carried(cx, element), preserve_keys);
        }
        slice.unwrap_or_default()
    }

    fn array_splice(
        cx: &mut Cx,
        array: Reference,
        offset: i64,
        length: Option<i64>,
        replacement: Option<&Value>,
    ) -> Result<Array> {
        let new = arrays::to_array(cx, replacement.unwrap_or(&Value::NULL))?;
        change_array(cx, &array, |cx, array| splice(cx, array, offset, length, new.values().map(|it| carried(cx, it))))
    }

    fn array_push(cx: &mut Cx, array: Reference, values: &[Value]) -> Result<usize> {
        let length =
            change_array(cx, &array, |_, array| values.iter().all(|value| array.push(value)).then(|| array.len()))?;
        length.ok_or_else(|| keys_ran_out(cx))
    }

    fn array_pop(cx: &mut Cx, array: Reference) -> Result<Option<Value>> {
        let last = change_array(cx, &array, |_, array| {
            array.set_cursor(0);
            array.pop()
        })?;
        Ok(last.map(|last| resolved(cx, &last)))
    }

    fn array_shift(cx: &mut Cx, array: Reference) -> Result<Option<Value>> {
        let first = change_array(cx, &array, |cx, array| {
            array.set_cursor(0);
            match array.packed_mut() {
                Some(items) => (!items.is_empty()).then(|| items.remove(0)),
                None => splice(cx, array, 0, Some(1), std::iter::empty()).values().next().cloned(),
            }
        })?;
        Ok(first.map(|first| resolved(cx, &first)))
    }

    fn array_unshift(cx: &mut Cx, array: Reference, values: &[Value]) -> Result<usize> {
        change_array(cx, &array, |cx, array| {
            splice(cx, array, 0, Some(0), values.iter().cloned());
            array.len()
        })
    }

    fn array_merge(cx: &mut Cx, arrays: &[Value]) -> Result<Array> {
        let total = arrays.iter().filter_map(|array| arrays::count(cx, array)).sum();
        cx.reserve(total, size_of::<Value>())?;
        let has_keys = arrays.iter().filter_map(Value::as_array).any(|array| array.packed().is_none());
        let mut merged = Array::with_capacity(if has_keys { 0 } else { total });
        if has_keys {
            merged.reserve_keys(total);
        }
        for (index, array) in arrays.iter().enumerate() {
            match array.as_array() {
                Some(array) => append(cx, &mut merged, array),
                None => {
                    creole_php_support::array_argument(cx, index, array).map(|array| append(cx, &mut merged, &array))?
                }
            }
        }
        Ok(merged)
    }

    fn array_merge_recursive(cx: &mut Cx, arrays: &[Value]) -> Result<Array> {
        let mut merged = Array::new();
        for array in array_arguments(cx, 0, arrays)? {
            merge_deeply(cx, &mut Trail::default(), &mut merged, &array)?;
        }
        Ok(merged)
    }

    fn array_replace(cx: &mut Cx, mut array: Array, replacements: &[Value]) -> Result<Array> {
        let replacements = array_arguments(cx, 1, replacements)?;
        replacements.iter().flat_map(Array::iter).for_each(|(key, element)| array.insert(key, carried(cx, element)));
        Ok(array)
    }

    fn array_replace_recursive(cx: &mut Cx, mut array: Array, replacements: &[Value]) -> Result<Array> {
        for replacement in array_arguments(cx, 1, replacements)? {
            replace_deeply(cx, &mut Trail::default(), &mut array, &replacement)?;
        }
        Ok(array)
    }

    fn array_reverse(cx: &Cx, array: Array, #[default(false)] preserve_keys: bool) -> Array {
        if let Some(items) = array.packed().filter(|_| !preserve_keys) {
            return items.iter().rev().map(|item| carried(cx, item)).collect();
        }
        let mut reversed = Array::new();
        let entries = std::iter::successors(array.before(usize::MAX), |&(position, ..)| array.before(position));
        entries.for_each(|(_, key, element)| add(&mut reversed, key, carried(cx, element), preserve_keys));
        reversed
    }

    fn array_chunk(cx: &mut Cx, array: Array, length: i64, #[default(false)] preserve_keys: bool) -> Result<Array> {
        if length < 1 {
            return Err(value_error(cx, 1, "must be greater than 0"));
        }
        let mut chunks: Vec<Array> = Vec::new();
        for (index, (key, element)) in array.iter().enumerate() {
            let (number, place) = (index / length as usize, index as i64 % length);
            cx.reserve(0, 0)?;
            chunks.resize_with(number + 1, Array::new);
            chunks[number].insert(if preserve_keys { key } else { place.into() }, carried(cx, element));
        }
        Ok(chunks.into_iter().collect())
    }
}
