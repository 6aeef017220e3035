//! The orders that the `SORT_*` flags name, and a stable sort that survives any comparison.

use crate::strings::comparing::natural_order;
use creole_heap::{Kind, Value};
use creole_php_runtime::{Callable, compare, convert};
use creole_php_support::deprecated;
use creole_vm::{Cx, Result};
use std::cell::Cell;
use std::cmp::Ordering;

pub const NUMERIC: i64 = 1;
pub const STRING: i64 = 2;
pub const LOCALE_STRING: i64 = 5;
pub const NATURAL: i64 = 6;
pub const FOLD_CASE: i64 = 8;

#[inline]
pub fn by_flags(cx: &mut Cx, flags: i64, left: &Value, right: &Value) -> Result<Ordering> {
    let folds = flags & FOLD_CASE != 0;
    Ok(match (flags & !FOLD_CASE, left.kind(), right.kind()) {
        (0 | NUMERIC, Kind::Int(left), Kind::Int(right)) => left.cmp(&right),
        (NUMERIC, ..) => {
            convert::to_float(cx, left)?.partial_cmp(&convert::to_float(cx, right)?).unwrap_or(Ordering::Greater)
        }
        (kind @ (STRING | LOCALE_STRING | NATURAL), ..) => {
            let (left, right) = (convert::to_string(cx, left)?, convert::to_string(cx, right)?);
            match kind {
                NATURAL => natural_order(&left, &right, folds),
                STRING if folds => {
                    left.iter().map(u8::to_ascii_lowercase).cmp(right.iter().map(u8::to_ascii_lowercase))
                }
                _ => left.cmp(&right),
            }
        }
        // Cases of enums have no order, but equal ones must end up together.
        _ => compare::order(cx, left, right)?.unwrap_or_else(|| match left.as_object().zip(right.as_object()) {
            Some((left, right)) if crate::dump::enum_case(cx, right).is_some() => left.number().cmp(&right.number()),
            _ => Ordering::Greater,
        }),
    })
}

/// A comparison that the program gives.
pub struct UserOrder {
    callback: Callable,
    has_complained: Cell<bool>,
}

impl UserOrder {
    pub fn new(callback: Callable) -> Self {
        Self { callback, has_complained: Cell::new(false) }
    }

    #[inline]
    pub fn compare(&self, cx: &mut Cx, left: &Value, right: &Value) -> Result<Ordering> {
        let verdict = self.callback.call(cx, &[left.clone(), right.clone()])?;
        if verdict.as_bool().is_some() && !self.has_complained.replace(true) {
            deprecated(
                cx,
                "Returning bool from comparison function is deprecated, return an integer less than, equal to, or greater than zero",
            )?;
        }
        Ok(match verdict.kind() {
            Kind::Int(verdict) => verdict.cmp(&0),
            Kind::Bool(false) => self
                .callback
                .call(cx, &[right.clone(), left.clone()])
                .and_then(|it| convert::to_int(cx, &it))?
                .cmp(&0)
                .reverse(),
            _ => convert::to_int(cx, &verdict)?.cmp(&0),
        })
    }
}

/// The indexes below `count` in order: a merge sort over runs made by insertion. The standard library's sorts may
/// panic if the comparison is not a total order, and PHP's is not one.
pub fn sorted_indexes(count: usize, mut compare: impl FnMut(usize, usize) -> Result<Ordering>) -> Result<Vec<usize>> {
    let run = if count <= 16 { 16 } else { 4 };
    let mut order: Vec<_> = (0..count).collect();
    // As in PHP, two comparisons show that the first three of a few items descend.
    let mut sorted = 1;
    if (3..=5).contains(&count) {
        let descends = compare(0, 1)?.is_gt();
        let is_reversed = descends && compare(1, 2)?.is_gt();
        order[..3].copy_from_slice(if is_reversed {
            &[2, 1, 0]
        } else if descends {
            &[1, 0, 2]
        } else {
            &[0, 1, 2]
        });
        sorted = 2 + usize::from(is_reversed);
    }
    for run in order.chunks_mut(run) {
        for end in sorted..run.len() {
            let mut at = end;
            while at > 0 && compare(run[at - 1], run[at])?.is_gt() {
                run.swap(at - 1, at);
                at -= 1;
            }
        }
    }
    let (mut width, mut merged) = (run, Vec::new());
    while width < count {
        for pair in order.chunks(2 * width) {
            let (mut left, mut right) = pair.split_at(width.min(pair.len()));
            while let ([first, left_rest @ ..], [second, right_rest @ ..]) = (left, right) {
                let taken;
                (taken, left, right) = if compare(*first, *second)?.is_gt() {
                    (second, left, right_rest)
                } else {
                    (first, left_rest, right)
                };
                merged.push(*taken);
            }
            merged.extend(left.iter().chain(right));
        }
        std::mem::swap(&mut order, &mut merged);
        merged.clear();
        width *= 2;
    }
    Ok(order)
}
