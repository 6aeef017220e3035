//! Unions, intersections and differences. The other operand is a set or any iterable.

use super::Set;
use super::table::{Member, Table};
use crate::iteration;
use creole_heap::Value;
use creole_vm::{Cx, Result};

fn table_of(value: &Value) -> Option<&Table> {
    value.payload::<Set>().map(|set| &set.table)
}

/// A dict's keys, with the hashes that it keeps.
fn keys_of(cx: &Cx, dict: &creole_heap::Dict) -> Vec<Member> {
    let entries = std::iter::successors(dict.at(cx, 0), |(position, ..)| dict.at(cx, position + 1));
    entries.map(|(position, key, _)| Member { key: key.clone(), hash: dict.hash_at(cx, position) as i64 }).collect()
}

/// Whether a test holds for every item.
pub fn all(cx: &mut Cx, items: &Value, mut test: impl FnMut(&mut Cx, Member) -> Result<bool>) -> Result<bool> {
    if let Some(table) = table_of(items) {
        return table.all(cx, test);
    }
    if let Some(dict) = items.as_dict() {
        return keys_of(cx, dict).into_iter().try_fold(true, |so_far, member| Ok(so_far && test(cx, member)?));
    }
    let iterator = iteration::iterator(cx, items)?;
    while let Some(item) = iteration::next(cx, &iterator)? {
        if !Member::of(cx, item).and_then(|member| test(cx, member))? {
            return Ok(false);
        }
    }
    Ok(true)
}

/// The items whose presence in a table is as wanted.
fn sieve(cx: &mut Cx, items: &Table, other: &Table, present: bool) -> Result<Table> {
    let result = Table::default();
    items.all(cx, |cx, member| keep_if(cx, &result, member, other, present)).map(|_| result)
}

fn keep_if(cx: &mut Cx, result: &Table, member: Member, other: &Table, present: bool) -> Result<bool> {
    if other.contains(cx, &member)? == present {
        result.add(cx, member)?;
    }
    Ok(true)
}

pub fn copy(cx: &mut Cx, table: &Table) -> Result<Table> {
    let copy = Table::default();
    copy.merge(cx, table).map(|()| copy)
}

pub fn collect(cx: &mut Cx, items: &Value) -> Result<Table> {
    let table = Table::default();
    add_all(cx, &table, items).map(|()| table)
}

pub fn add_all(cx: &mut Cx, table: &Table, items: &Value) -> Result<()> {
    if let Some(other) = table_of(items) {
        return table.merge(cx, other);
    }
    if let Some(keys) = items.as_dict().map(|dict| keys_of(cx, dict)) {
        table.make_room(cx, keys.len());
        return keys.into_iter().try_for_each(|member| table.add(cx, member));
    }
    iteration::reserve_for(cx, items)?;
    iteration::for_each(cx, items, |cx, item| Member::of(cx, item).and_then(|member| table.add(cx, member)))
}

pub fn remove_all(cx: &mut Cx, table: &Table, items: &Value) -> Result<()> {
    all(cx, items, |cx, member| table.discard(cx, &member).map(|_| true)).map(|_| table.tidy(cx))
}

pub fn toggle_all(cx: &mut Cx, table: &Table, items: &Value) -> Result<()> {
    match table_of(items) {
        Some(other) => toggle(cx, table, other),
        None => collect(cx, items).and_then(|other| toggle(cx, table, &other)),
    }
}

fn toggle(cx: &mut Cx, table: &Table, other: &Table) -> Result<()> {
    let flip = |cx: &mut Cx, member| Ok(table.discard(cx, &member)? || table.add(cx, member).map(|()| true)?);
    other.all(cx, flip).map(drop)
}

pub fn union(cx: &mut Cx, table: &Table, items: &Value) -> Result<Table> {
    let result = copy(cx, table)?;
    add_all(cx, &result, items).map(|()| result)
}

pub fn intersection(cx: &mut Cx, table: &Table, items: &Value) -> Result<Table> {
    if let Some(other) = table_of(items).filter(|other| other.len(cx) > table.len(cx)) {
        return sieve(cx, table, other, true);
    }
    let result = Table::default();
    all(cx, items, |cx, member| keep_if(cx, &result, member, table, true)).map(|_| result)
}

pub fn difference(cx: &mut Cx, table: &Table, items: &Value) -> Result<Table> {
    if let Some(other) = table_of(items).filter(|other| other.len(cx) >= table.len(cx) / 4) {
        return sieve(cx, table, other, false);
    }
    let result = copy(cx, table)?;
    remove_all(cx, &result, items).map(|()| result)
}

pub fn symmetric_difference(cx: &mut Cx, table: &Table, items: &Value) -> Result<Table> {
    let result = collect(cx, items)?;
    toggle(cx, &result, table).map(|()| result)
}

pub fn is_subset(cx: &mut Cx, table: &Table, other: &Table) -> Result<bool> {
    Ok(table.len(cx) <= other.len(cx) && table.all(cx, |cx, member| other.contains(cx, &member))?)
}
