//! References that typed properties hold, and so keep to their types.
//!
//! The contents of such a reference are sealed. An assignment breaks the seal, and is judged before the next
//! instruction: the value is converted, or the old one is put back. A holder counts only while its place still holds the
//! reference, so nothing needs to be told when a property is unset or its object dies.

use crate::class::Property;
use crate::convert::{type_name, value_name};
use crate::{local, throw, types};
use creole_bytecode::{BinaryOp, Op};
use creole_heap::{Cell, HashMap, Object, Tag, Value, Weak};
use creole_vm::{Cx, Result};

#[derive(Clone)]
pub(crate) enum Place {
    Slot(Weak, usize),
    Static(Cell),
}

struct Record {
    reference: usize,
    holders: Vec<(Place, &'static Property)>,
}

/// By the address of the seal.
#[derive(Default)]
struct Records(HashMap<usize, Record>);

impl Place {
    fn reference(&self, cx: &Cx) -> Option<Value> {
        let stored = match self {
            Self::Slot(object, slot) => object.upgrade()?.slots(cx)[*slot].clone(),
            Self::Static(cell) => cell.raw(cx).clone(),
        };
        Some(stored).filter(|stored| stored.tag() == Tag::Ref)
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Slot(own, slot), Self::Slot(other, same)) => slot == same && own.upgrade() == other.upgrade(),
            (Self::Static(own), Self::Static(other)) => own.address() == other.address(),
            _ => false,
        }
    }
}

impl Record {
    /// Forgets the holders that have let go, and gives the reference unless all have.
    fn refresh(&mut self, cx: &Cx) -> Option<Value> {
        self.holders
            .retain(|(place, _)| place.reference(cx).is_some_and(|held| held.bits() as usize == self.reference));
        self.holders.first()?.0.reference(cx)
    }
}

fn described(property: &Property) -> String {
    format!("property {} of type {}", property.label(), property.constraint.map_or("", |it| &it.spelling))
}

fn seal_of(cx: &Cx, reference: &Value) -> Option<usize> {
    reference.as_cell()?.raw(cx).as_cell().filter(|inner| inner.is_seal()).map(Cell::address)
}

/// The properties that hold the reference under a seal.
fn holders(cx: &mut Cx, seal: usize) -> Vec<&'static Property> {
    let Some(mut record) = local::<Records>(cx).0.remove(&seal) else { return Vec::new() };
    record.refresh(cx);
    let properties = record.holders.iter().map(|(_, property)| *property).collect();
    local::<Records>(cx).0.insert(seal, record);
    properties
}

/// Makes the reference in the place of a property keep to its type.
pub(crate) fn hold(cx: &mut Cx, place: Place, property: &'static Property) {
    let is_typed = property.constraint.is_some_and(|it| it.spelling != "mixed");
    let Some(reference) = place.reference(cx).filter(|_| is_typed) else { return };
    let fresh = reference.as_cell().and_then(|cell| cell.seal(cx));
    let Some(seal) = fresh.or(seal_of(cx, &reference)) else { return };
    fresh.inspect(|&seal| crate::loan::forget(cx, seal));
    let mut all = std::mem::take(&mut local::<Records>(cx).0);
    // The collector frees seals without a report.
    if all.len() == all.capacity() {
        all.retain(|_, record| record.refresh(cx).is_some());
        all.reserve(all.len());
    }
    fresh.map(|seal| all.remove(&seal));
    let record = all.entry(seal).or_insert(Record { reference: reference.bits() as usize, holders: Vec::new() });
    if !record.holders.last().is_some_and(|(last, _)| last.is(&place)) {
        (record.holders.len() == record.holders.capacity()).then(|| record.refresh(cx));
        record.holders.push((place, property));
    }
    local::<Records>(cx).0 = all;
}

/// [`hold`] for each reference in the slots of an object that has just been filled.
pub(crate) fn hold_all(cx: &mut Cx, object: &Object) {
    let references: Vec<_> =
        (0..).zip(object.slots(cx)).filter(|(_, it)| it.tag() == Tag::Ref).map(|(slot, _)| slot).collect();
    for slot in references {
        let members = crate::class::members(cx, creole_vm::Type::of_object(object));
        if let Some(&property) = members.and_then(|members| members.slots.get(slot)) {
            hold(cx, Place::Slot(Weak::new(object), slot), property);
        }
    }
}

/// Converts what a reference holds for a property that is about to hold it too.
pub(crate) fn admit(cx: &mut Cx, property: &Property, reference: &Value) -> Result<()> {
    let given = reference.resolve(cx).clone();
    let converted = types::for_property(cx, property, given.clone())?;
    match seal_of(cx, reference).and_then(|seal| holders(cx, seal).first().copied()) {
        _ if converted.is(&given) => {}
        Some(first) => throw!(
            cx,
            "TypeError",
            "Reference with value of type {} held by {} is not compatible with {}",
            type_name(&given),
            described(first),
            described(property)
        ),
        None => _ = reference.as_cell().map(|cell| cell.set(cx, converted)),
    }
    Ok(())
}

/// Checks that the null or false under a seal may become an array.
pub(crate) fn allow_array(cx: &mut Cx, seal: &Cell) -> Result<()> {
    match holders(cx, seal.address()).into_iter().find(|it| it.constraint.is_some_and(|it| !it.tags.has(Tag::Array))) {
        Some(holder) => {
            throw!(cx, "TypeError", "Cannot auto-initialize an array inside a reference held by {}", described(holder))
        }
        None => Ok(()),
    }
}

/// The words for the increment or decrement that the running instruction has made, if it has left the integers.
fn overflow(cx: &Cx, old: &Value, new: &Value) -> Option<(&'static str, &'static str)> {
    let frame = cx
        .frames()
        .next()
        .filter(|frame| frame.code().builtin.is_none() && old.tag() == Tag::Int && new.tag() == Tag::Float)?;
    let it = frame.instruction();
    let is_step = match it.op {
        Op::SetMember => it.has(crate::purpose::STEP),
        Op::AddInt | Op::SubInt | Op::Add | Op::Sub | Op::Binary => {
            matches!(BinaryOp::from_aux(it.aux), BinaryOp::Increment | BinaryOp::Decrement)
        }
        _ => false,
    };
    is_step.then_some(if old.as_int() > Some(0) { ("increment", "maximal") } else { ("decrement", "minimal") })
}

fn convert(cx: &mut Cx, holders: &[(Place, &'static Property)], old: &Value, new: &Value) -> Result<Value> {
    let mut agreed: Option<Value> = None;
    for (_, property) in holders {
        if let Some((verb, end)) =
            overflow(cx, old, new).filter(|_| property.constraint.is_some_and(|it| !it.tags.has(Tag::Float)))
        {
            throw!(cx, "TypeError", "Cannot {verb} a reference held by {} past its {end} value", described(property));
        }
        let Some(converted) = types::for_member(cx, property, new, types::is_strict(cx, 0))? else {
            throw!(cx, "TypeError", "Cannot assign {} to reference held by {}", value_name(new), described(property))
        };
        if agreed.get_or_insert(converted.clone()).tag() != converted.tag() {
            let both = format!("{} and {}", described(holders[0].1), described(property));
            throw!(
                cx,
                "TypeError",
                "Cannot assign {} to reference held by {both}, as this would result in an inconsistent type conversion",
                value_name(new)
            );
        }
    }
    Ok(agreed.unwrap_or_else(|| new.clone()))
}

/// Judges the assignment that has broken a seal, and seals the reference again.
pub(crate) fn judge(cx: &mut Cx, seal: usize, old: Value) -> Result<()> {
    let Some(mut record) = local::<Records>(cx).0.remove(&seal) else { return Ok(()) };
    let Some(reference) = record.refresh(cx) else { return Ok(()) };
    let (Some(cell), new) = (reference.as_cell(), reference.resolve(cx).clone()) else { return Ok(()) };
    let verdict = convert(cx, &record.holders, &old, &new);
    cell.set(cx, verdict.as_ref().unwrap_or(&old).clone());
    // Once only one property has the reference, every write goes through that property's own check.
    if reference.count() > 2
        && let Some(seal) = cell.seal(cx)
    {
        local::<Records>(cx).0.insert(seal, record);
    }
    verdict.map(drop)
}
