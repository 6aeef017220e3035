//! A stable sort that only asks `<`, and ends with some order whatever the answers are.

use crate::protocol;
use creole_bytecode::Comparison;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Result};

/// A shorter run is lengthened by insertion before any merge.
const SHORTEST_RUN: usize = 32;

/// Sorts the items. If a key or a comparison fails, they stay as they were.
pub fn sort(cx: &mut Cx, items: &mut [Value], key: Option<&Value>, reverse: bool) -> Result<()> {
    let key_of = |cx: &mut Cx, key, item| protocol::call(cx, key, std::slice::from_ref(item));
    let keys = key.map(|key| items.iter().map(|item| key_of(cx, key, item)).collect::<Result<Vec<_>>>()).transpose()?;
    let order = order_of(cx, keys.as_deref().unwrap_or(items), reverse)?;
    let sorted: Vec<_> = order.into_iter().map(|position| items[position].take()).collect();
    items.iter_mut().zip(sorted).for_each(|(place, item)| *place = item);
    Ok(())
}

/// A descending sort is an ascending one between two reversals, which keeps equal items in their order.
fn order_of(cx: &mut Cx, keys: &[Value], reverse: bool) -> Result<Vec<usize>> {
    let mut order: Vec<_> = (0..keys.len()).collect();
    if reverse {
        order.reverse();
    }
    let is_sorted = sort_plain(keys, &mut order, Value::as_int)
        || sort_plain(keys, &mut order, |key| key.as_str().map(Str::as_bytes))
        || sort_plain(keys, &mut order, |key| key.as_float().filter(|number| !number.is_nan()));
    if !is_sorted {
        merge_sort(&mut order, &mut |left, right| protocol::holds(cx, Comparison::Less, &keys[left], &keys[right]))?;
    }
    if reverse {
        order.reverse();
    }
    Ok(order)
}

/// Sorts without guest code, if every key has the one totally ordered form.
fn sort_plain<'a, T: PartialOrd>(keys: &'a [Value], order: &mut [usize], read: fn(&'a Value) -> Option<T>) -> bool {
    let keyed: Option<Vec<_>> = order.iter().map(|&position| Some((read(&keys[position])?, position))).collect();
    let Some(mut keyed) = keyed else { return false };
    keyed.sort_by(|(left, _), (right, _)| left.partial_cmp(right).unwrap_or(std::cmp::Ordering::Equal));
    order.iter_mut().zip(keyed).for_each(|(place, (_, position))| *place = position);
    true
}

trait Less: FnMut(usize, usize) -> Result<bool> {}

impl<F: FnMut(usize, usize) -> Result<bool>> Less for F {}

fn merge_sort(order: &mut [usize], less: &mut impl Less) -> Result<()> {
    let (mut edges, mut start, mut spare) = (vec![0], 0, Vec::new());
    while start < order.len() {
        start += make_run(&mut order[start..], less)?;
        edges.push(start);
    }
    while edges.len() > 2 {
        for pair in edges.windows(3).step_by(2) {
            merge(&mut order[pair[0]..pair[2]], pair[1] - pair[0], &mut spare, less)?;
        }
        edges = edges.iter().copied().step_by(2).chain([order.len()]).collect();
        edges.dedup();
    }
    Ok(())
}

/// Puts the start of the order in sequence, and says how much of it.
fn make_run(order: &mut [usize], less: &mut impl Less) -> Result<usize> {
    let [first, second, ..] = *order else { return Ok(order.len()) };
    let (descends, mut end) = (less(second, first)?, 2);
    while end < order.len() && less(order[end], order[end - 1])? == descends {
        end += 1;
    }
    if descends {
        order[..end].reverse();
    }
    while end < order.len().min(SHORTEST_RUN) {
        let (mut low, mut high) = (0, end);
        while low < high {
            let middle = low.midpoint(high);
            (low, high) = if less(order[end], order[middle])? { (low, middle) } else { (middle + 1, high) };
        }
        order[low..=end].rotate_right(1);
        end += 1;
    }
    Ok(end)
}

fn merge(order: &mut [usize], middle: usize, spare: &mut Vec<usize>, less: &mut impl Less) -> Result<()> {
    spare.clear();
    spare.extend(&order[..middle]);
    let (mut right, mut out) = (middle, 0);
    for &left in spare.iter() {
        while right < order.len() && less(order[right], left)? {
            order[out] = order[right];
            (right, out) = (right + 1, out + 1);
        }
        order[out] = left;
        out += 1;
    }
    Ok(())
}
