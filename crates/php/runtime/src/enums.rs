//! The methods that every enum has.

use crate::{class, convert, errors, scope, throw, types};
use creole_bytecode::{Constant, Initial, MemberKind, Modifiers};
use creole_heap::{Array, Str, Tag, Value};
use creole_vm::{Builtin, Cx, Result, Type, Want, builtins};

/// The name of the case, if the value is one of an enum.
pub fn case_name(cx: &Cx, value: &Value) -> Option<Str> {
    let object = value.as_object().filter(|it| class::modifiers(Type::of_object(it)).has(Modifiers::ENUM))?;
    object.slots(cx).first()?.as_str().cloned()
}

pub(crate) fn methods(is_backed: bool) -> &'static [Builtin] {
    &Methods::BUILTINS[..if is_backed { 3 } else { 1 }]
}

/// Refuses a value for a case if a case that has been made has it too.
pub(crate) fn require_distinct(cx: &mut Cx, case: &class::Property, value: &Value) -> Result<()> {
    let constants = class::members(cx, case.owner).map_or(&[][..], |members| &members.constants);
    let has_it = |other: &class::Property| match (&other.storage, &other.plan.initial) {
        _ if std::ptr::eq(other, case) => true,
        (_, Initial::Constant(Constant::Int(own))) => value.as_int() == Some(*own),
        (_, Initial::Constant(Constant::Str(own))) => value.as_str().is_some_and(|text| **text == **own),
        (class::Storage::Cell(cell, _), _) => {
            cell.get(cx).as_object().and_then(|made| made.slots(cx).get(1)).is_some_and(|own| is_same(own, value))
        }
        _ => false,
    };
    match constants
        .iter()
        .filter(|it| it.kind == MemberKind::Case && has_it(it))
        .map(|it| it.name.clone())
        .collect::<Vec<_>>()[..]
    {
        [ref first, ref second, ..] => {
            throw!(cx, "Error", "Duplicate value in enum {} for cases {first} and {second}", case.owner.name)
        }
        _ => Ok(()),
    }
}

fn is_same(own: &Value, other: &Value) -> bool {
    own.is(other) || own.as_str().is_some_and(|text| Some(text) == other.as_str())
}

fn enum_of(receiver: &Value) -> &'static Type {
    scope::class_of(receiver).expect("a static method takes a class or an object")
}

/// An argument, as the type that backs the enum.
fn backing(cx: &mut Cx, class: &Type, value: &Value) -> Result<Value> {
    let constraint = class::members(cx, class).and_then(|members| members.slots.get(1)?.constraint);
    let tag = if constraint.is_some_and(|it| it.tags.has(Tag::Int)) { Tag::Int } else { Tag::Str };
    match value.tag() {
        given if given == tag => Ok(value.clone()),
        Tag::Array | Tag::Object if tag == Tag::Str => {
            let complaint = format!("must be of type string|int, {} given", convert::value_name(value));
            Err(errors::argument_error(cx, "TypeError", 1, &complaint))
        }
        _ => types::convert_argument(cx, 1, value, Want::Tag(tag)),
    }
}

fn find(cx: &mut Cx, class: &Value, wanted: &Value) -> Result<Option<Value>> {
    let backs = |backing: &Value| is_same(backing, wanted);
    let cases = Methods::cases(cx, class)?;
    Ok(cases.values().find(|case| case.as_object().and_then(|case| case.slots(cx).get(1)).is_some_and(backs)).cloned())
}

#[builtins]
impl Methods {
    fn cases(cx: &mut Cx, class: &Value) -> Result<Array> {
        let constants = class::members(cx, enum_of(class)).map(|members| members.constants.clone()).unwrap_or_default();
        let cases = constants.into_iter().filter(|it| it.kind == MemberKind::Case);
        cases.map(|case| Ok(case.cell(cx)?.get(cx).clone())).collect()
    }

    #[name("from")]
    fn require(cx: &mut Cx, class: &Value, value: &Value) -> Result<Value> {
        let value = backing(cx, enum_of(class), value)?;
        let Some(case) = find(cx, class, &value)? else {
            let shown = value.as_str().map_or_else(|| format!("{value:?}"), |text| format!("\"{text}\""));
            throw!(cx, "ValueError", "{shown} is not a valid backing value for enum {}", enum_of(class).name)
        };
        Ok(case)
    }

    fn tryFrom(cx: &mut Cx, class: &Value, value: &Value) -> Result<Option<Value>> {
        backing(cx, enum_of(class), value).and_then(|value| find(cx, class, &value))
    }
}
