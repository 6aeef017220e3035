//! Constants and static properties.

use crate::class::{self, Property, Storage, visibility_word};
use crate::errors::{Level, warn};
use crate::{PHP, attributes, property, throw};
use creole_bytecode::{MemberKind, Modifiers, aux};
use creole_heap::{Str, Value};
use creole_vm::{Action, Cx, Found, Recipe, Request, Result, Type};

pub(crate) fn named(cx: &Cx, class: &Type, name: &Str) -> Option<&'static Property> {
    class::members(cx, class)?.properties.get(name).copied().filter(|it| matches!(it.storage, Storage::Cell(..)))
}

/// Says whether the class is a trait.
fn report_trait(cx: &mut Cx, class: &Type, name: &Str) -> Result<bool> {
    let (is_trait, advice) =
        (class::modifiers(class).has(Modifiers::TRAIT), "it should only be accessed on a class using the trait");
    if is_trait {
        warn(
            cx,
            Level::Deprecated,
            format!("Accessing static trait property {}::${name} is deprecated, {advice}", class.name),
        )?;
    }
    Ok(is_trait)
}

pub(crate) fn read(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    let (constant, shared) = (class::constant(cx, class, request.name), named(cx, class, request.name));
    let found = match request.flags & aux::CONSTANT {
        _ if request.language != &PHP => constant.or(shared.inspect(|it| property::mark_tied(cx, it))),
        0 => shared,
        _ => constant,
    };
    let Some(found) = found.filter(|it| it.is_visible(request.scope)) else { return Ok(Found::Missing) };
    let is_reported = match found.kind {
        MemberKind::Attribute => report_trait(cx, class, request.name)?,
        _ if class::modifiers(class).has(Modifiers::TRAIT) => {
            throw!(cx, "Error", "Cannot access trait constant {} directly", found.label())
        }
        _ if found.plan.notes.attributes.is_empty() => false,
        kind => {
            let subject =
                format!("{} {}", if kind == MemberKind::Case { "Enum case" } else { "Constant" }, found.label());
            attributes::report_deprecated(cx, found.unit, &found.plan.notes, Some(found.owner), &subject)?
        }
    };
    let cell = found.cell(cx)?;
    Ok(if is_reported && !cell.get(cx).is_unset() {
        Found::Value(cell.get(cx).clone())
    } else {
        Found::Recipe(Action::Cell(cell).into())
    })
}

pub(crate) fn missing(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Value> {
    let (class_name, name) = (class::short_name(class), request.name);
    match class::constant(cx, class, name) {
        _ if request.flags & aux::CONSTANT == 0 => {
            let label = require(cx, request, class)?.label();
            throw!(cx, "Error", "Typed static property {label} must not be accessed before initialization")
        }
        Some(it) => {
            throw!(cx, "Error", "Cannot access {} constant {class_name}::{name}", visibility_word(it.modifiers))
        }
        None => throw!(cx, "Error", "Undefined constant {}::{name}", crate::scope::as_written(cx, class)),
    }
}

/// The static property that a request means.
pub(crate) fn require(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<&'static Property> {
    match class::members(cx, class).and_then(|members| members.properties.get(request.name).copied()) {
        Some(found) if !found.is_visible(request.scope) => property::hidden(cx, class, found),
        Some(found @ Property { storage: Storage::Cell(..), .. }) => {
            report_trait(cx, class, request.name).map(|_| found)
        }
        _ => {
            throw!(cx, "Error", "Access to undeclared static property {}::${}", class::short_name(class), request.name)
        }
    }
}

pub(crate) fn write(cx: &mut Cx, request: Request<'_>, class: &'static Type, value: Value) -> Result<Option<Recipe>> {
    let found = require(cx, request, class)?;
    property::require_writer(
        cx,
        found,
        request.scope,
        if request.flags & crate::purpose::STEP == 0 { "modify" } else { "indirectly modify" },
    )?;
    let (cell, value) = (found.cell(cx)?, property::checked(cx, found, request.flags, value)?);
    cell.set(cx, value);
    Ok(Some(Action::StoreCell(cell, found.constraint.map(|_| &found.accepts)).into()))
}
