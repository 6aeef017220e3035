//! The properties of instances, and the recipes that repeat their lookup.
//!
//! A typed property reaches the magic methods only after `unset`. The object records that among its dynamic
//! properties, under the number of the slot, so an object with such a record never has its class's first shape.

use crate::class::{self, Hook, Property, Storage, is_visible, scope_words, visibility_word};
use crate::errors::{Level, warn};
use crate::lazy::{self, Access};
use crate::state::session;
use crate::{PHP, callable, convert, member, purpose, statics, throw, types};
use creole_bytecode::Modifiers;
use creole_heap::{Lookup, Object, Str, Tag, Value};
use creole_vm::{Action, Cx, Found, Recipe, Request, Result, Type};

/// The declared property that a name means in a scope. It may be out of that scope's reach.
pub fn declared(cx: &Cx, class: &'static Type, name: &Str, scope: Option<&'static Type>) -> Option<&'static Property> {
    let of = |class: &'static Type| class::members(cx, class)?.properties.get(name).copied();
    let is_private_to = |it: &&Property| it.modifiers.has(Modifiers::PRIVATE) && Some(it.owner) == scope;
    let private = scope.filter(|&scope| scope != class && class.is_subtype(scope)).and_then(of).filter(is_private_to);
    private.or_else(|| of(class).filter(|it| it.owner == class || !it.modifiers.has(Modifiers::PRIVATE)))
}

/// What a name means on an instance.
#[derive(Clone, Copy)]
pub(crate) enum Meaning {
    Slot(&'static Property, usize),
    Hidden(&'static Property),
    Dynamic,
}

fn is_left_to_magic(cx: &Cx, request: Request<'_>, class: &Type) -> bool {
    let is_write = cx.guest_frame().is_some_and(|frame| frame.instruction().op == creole_bytecode::Op::SetMember);
    request.flags & purpose::HOLDER == 0 && class::method(cx, class, if is_write { "__set" } else { "__get" }).is_some()
}

pub(crate) fn meaning(cx: &mut Cx, request: Request<'_>, object: &Object) -> Result<Meaning> {
    let class = Type::of_object(object);
    Ok(match declared(cx, class, request.name, request.scope) {
        Some(found) if !found.is_visible(request.scope) => Meaning::Hidden(found),
        Some(found @ &Property { storage: Storage::Slot(slot), .. }) => Meaning::Slot(found, slot),
        Some(_)
            if request.flags & purpose::QUIET == 0
                && request.language == &PHP
                && !is_left_to_magic(cx, request, class) =>
        {
            warn(
                cx,
                Level::Notice,
                format!("Accessing static property {}::${} as non static", class.name, request.name),
            )?;
            Meaning::Dynamic
        }
        _ => Meaning::Dynamic,
    })
}

pub(crate) fn hidden<T>(cx: &mut Cx, class: &Type, property: &Property) -> Result<T> {
    throw!(
        cx,
        "Error",
        "Cannot access {} property {}::${}",
        visibility_word(property.modifiers),
        class.name,
        property.name
    )
}

/// Whether the running code is a hook of this property on this object, and so means its stored value.
pub(crate) fn is_in_hook(cx: &Cx, property: &Property, object: &Object) -> bool {
    cx.guest_frame().is_some_and(|frame| {
        let name = frame.code().proto.name.strip_prefix('$').and_then(|name| name.split_once("::"));
        let is_own = |this: &Object| this == object || lazy::instance(cx, this).is_some_and(|real| real == *object);
        name.is_some_and(|(name, _)| property.name == name || property.name == crate::names::restored(name))
            && frame.registers(cx)[0].resolve(cx).as_object().is_some_and(is_own)
    })
}

/// Whether an empty slot is left to the magic methods.
pub(crate) fn was_unset(cx: &Cx, object: &Object, property: &Property, slot: usize) -> bool {
    let is_recorded =
        || object.spilled(cx).is_some_and(|names| matches!(names.lookup(cx, &slot.into()), Lookup::Found(_)));
    object.slots(cx)[slot].is_unset() && !property.is_hooked() && (property.constraint.is_none() || is_recorded())
}

/// What is noted while a magic method runs for a property. A proxy shares it with its real instance.
pub(crate) fn guard_of(cx: &Cx, request: Request<'_>, key: &'static str) -> (u64, &'static str, Str) {
    let real = request.receiver.as_object().and_then(|proxy| lazy::instance(cx, proxy));
    (real.map_or(request.receiver.bits(), |real| real.address() as u64), key, request.name.clone())
}

/// Calls a magic method, unless the class lacks it or it is already running for this property.
pub(crate) fn magic(
    cx: &mut Cx,
    request: Request<'_>,
    key: &'static str,
    value: Option<&Value>,
) -> Result<Option<Value>> {
    let is_special = request.language != &PHP && request.name.starts_with(b"__") && request.name.ends_with(b"__");
    let Some(method) = Type::of(request.receiver).and_then(|class| class::method(cx, class, key)) else {
        return Ok(None);
    };
    let guard = guard_of(cx, request, key);
    if is_special || !session(cx).guards.insert(guard.clone()) {
        return Ok(None);
    }
    let arguments: Vec<_> = [request.receiver.clone(), request.name.into()].into_iter().chain(value.cloned()).collect();
    let result = callable::call_for_reference(cx, method.function, &arguments);
    // The method may have initialised a proxy, whose guards have then moved.
    for guard in [guard, guard_of(cx, request, key)] {
        session(cx).guards.remove(&guard);
    }
    result.map(Some)
}

pub(crate) fn mark_tied(cx: &Cx, property: &Property) {
    if !property.tied.0.replace(true) {
        property.tied.1.invalidate(cx);
    }
}

/// The value of a property that compiled code may take out and put back, or else null.
pub(crate) fn probe(cx: &mut Cx, request: Request<'_>, class: &'static Type, object: &Object) -> Result<Found> {
    let name = request.name.slice(1..request.name.len());
    let is_class = Type::from_value(request.receiver).is_some();
    let found = if is_class { statics::named(cx, class, &name) } else { declared(cx, class, &name, request.scope) };
    let is_plain = |it: &&Property| !it.is_hooked() && !it.modifiers.has(Modifiers::READONLY) && !it.tied.0.get();
    let found = found.filter(is_plain).filter(|it| it.is_visible(request.scope) && may_write(it, request.scope));
    let action = match found.map(|it| (it, &it.storage)) {
        Some((_, &Storage::Slot(slot))) if slot < object.slots(cx).len() => {
            Action::Slot { slot: slot as u32, ties: false }
        }
        Some((found, Storage::Cell(..))) if is_class => Action::Cell(found.cell(cx)?),
        _ => Action::Constant(cx.state::<crate::State>().null.get_or_init(|| Value::NULL)),
    };
    Ok(Found::Recipe(Recipe { action, assumes: found.iter().map(|it| &it.tied.1).collect() }))
}

pub(crate) fn read(cx: &mut Cx, request: Request<'_>, object: &Object) -> Result<Found> {
    if let Some(real) = lazy::redirect(cx, request, object, Access::Read)? {
        return Ok(cx
            .find_member(Request { receiver: &real, ..request })?
            .map_or(Found::Missing, |(value, _)| Found::Value(value)));
    }
    let slot = |slot: usize, ties| Found::Recipe(Action::Slot { slot: slot as u32, ties }.into());
    Ok(match meaning(cx, request, object)? {
        Meaning::Slot(found, at) if found.is_hooked() => {
            match found.hook(Hook::Get).filter(|_| !is_in_hook(cx, found, object)) {
                Some(hook) => Found::Value(callable::call(cx, hook.function, std::slice::from_ref(request.receiver))?),
                None if found.modifiers.has(Modifiers::VIRTUAL) && is_in_hook(cx, found, object) => {
                    throw!(cx, "Error", "Must not read from virtual property {}", found.label())
                }
                None if found.modifiers.has(Modifiers::VIRTUAL) => {
                    throw!(cx, "Error", "Property {} is write-only", found.label())
                }
                None => object.slots(cx)[at].resolve(cx).if_set().cloned().map_or(Found::Missing, Found::Value),
            }
        }
        Meaning::Slot(found, at) if !object.slots(cx)[at].is_unset() => {
            (request.language != &PHP).then(|| mark_tied(cx, found));
            slot(at, !found.modifiers.has(Modifiers::READONLY) && may_write(found, request.scope))
        }
        Meaning::Dynamic => match object.shape().slot_of(request.name) {
            Some(at) => slot(at, true),
            None => object.attribute(cx, request.name).cloned().map_or(Found::Missing, Found::Value),
        },
        _ => Found::Missing,
    })
}

pub(crate) fn read_magic(cx: &mut Cx, request: Request<'_>, object: &Object) -> Result<Found> {
    let found =
        declared(cx, Type::of_object(object), request.name, request.scope).filter(|it| it.is_visible(request.scope));
    if matches!(found, Some(it @ &Property { storage: Storage::Slot(slot), .. }) if !was_unset(cx, object, it, slot)) {
        return Ok(Found::Missing);
    }
    if let Some(value) = crate::restore::read_for(cx, request.receiver, request.name.into(), false, request.flags)? {
        return Ok(Found::Value(value));
    }
    if request.flags & purpose::QUIET != 0 {
        match magic(cx, request, "__isset", None)?
            .map(|is_set| convert::to_bool(cx, &is_set.resolve(cx).clone()))
            .transpose()?
        {
            Some(true) if request.flags & purpose::PRESENCE != 0 => return Ok(Found::Value(true.into())),
            None if request.flags & purpose::PRESENCE == 0
                && class::method(cx, Type::of_object(object), "__isset").is_some() => {}
            Some(true) => {}
            _ => return Ok(Found::Missing),
        }
    }
    let Some(value) = magic(cx, request, "__get", None)?.map(|it| it.resolve(cx).clone()) else {
        return Ok(Found::Missing);
    };
    found.map_or(Ok(value.clone()), |property| types::for_magic(cx, property, value)).map(Found::Value)
}

fn undefined(cx: &mut Cx, class: &Type, name: &Str) -> Result<Value> {
    warn(cx, Level::Warning, format!("Undefined property: {}::${name}", class::short_name(class))).map(|()| Value::NULL)
}

pub(crate) fn missing(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Value> {
    let real = request.receiver.as_object().and_then(|proxy| lazy::instance(cx, proxy));
    let class = real.as_ref().map_or(class, Type::of_object);
    match declared(cx, class, request.name, request.scope) {
        Some(it) if !it.is_visible(request.scope) => hidden(cx, class, it),
        Some(it) if (it.constraint.is_some() || it.is_hooked()) && !it.modifiers.has(Modifiers::SHARED) => {
            let kind = if it.constraint.is_some() { "Typed property" } else { "Property" };
            throw!(cx, "Error", "{kind} {} must not be accessed before initialization", it.label())
        }
        _ if request.flags & purpose::HOLDER != 0 => Ok(Value::NULL),
        // The property is made before it is read, and the write that follows then finds it.
        None if request.flags & purpose::UPDATE != 0
            && class.language == &PHP
            && let Some(object) = request.receiver.as_object()
            && class::method(cx, class, "__set").is_none()
            && real.is_none() =>
        {
            allow_dynamic(cx, class, request.name)?;
            object.set_attribute(cx, request.name, Value::NULL);
            undefined(cx, class, request.name)
        }
        _ => undefined(cx, class, request.name),
    }
}

fn may_write(property: &Property, scope: Option<&Type>) -> bool {
    let needed = property.set_visibility();
    is_visible(needed, if needed == Modifiers::PRIVATE { property.owner } else { property.root }, scope)
}

pub(crate) fn require_writer(cx: &mut Cx, property: &Property, scope: Option<&Type>, verb: &str) -> Result<()> {
    if may_write(property, scope) {
        return Ok(());
    }
    let needed = property.set_visibility();
    let kind =
        if property.modifiers.has(Modifiers::READONLY) && needed != Modifiers::PRIVATE { " readonly" } else { "" };
    throw!(
        cx,
        "Error",
        "Cannot {verb} {}(set){kind} property {} from {}",
        visibility_word(needed),
        property.label(),
        scope_words(scope)
    )
}

/// Refuses to change a readonly property that has a value, unless its object is being cloned.
fn require_open(cx: &mut Cx, object: &Object, property: &Property, slot: usize, verb: &str) -> Result<()> {
    if property.modifiers.has(Modifiers::READONLY) && !object.slots(cx)[slot].is_unset() {
        match session(cx).reopened.iter_mut().rfind(|(address, _)| *address == object.address()) {
            Some((_, written)) if !written.contains(&slot) => written.push(slot),
            _ => throw!(cx, "Error", "Cannot {verb} readonly property {}", property.label()),
        }
    }
    Ok(())
}

/// A value for a property, converted to its type.
pub fn checked(cx: &mut Cx, property: &Property, flags: u32, value: Value) -> Result<Value> {
    match (property.constraint, value.as_float()) {
        (Some(hint), Some(number))
            if flags & purpose::STEP != 0 && !hint.tags.has(Tag::Float) && number.abs() >= i64::MAX as f64 =>
        {
            let (verb, end) = if number > 0.0 { ("increment", "maximal") } else { ("decrement", "minimal") };
            throw!(
                cx,
                "TypeError",
                "Cannot {verb} property {} of type {} past its {end} value",
                property.label(),
                hint.spelling
            )
        }
        _ => types::for_property(cx, property, value),
    }
}

fn write_slot(
    cx: &mut Cx,
    request: Request<'_>,
    object: &Object,
    (property, slot): (&'static Property, usize),
    value: Value,
) -> Result<Option<Recipe>> {
    require_open(cx, object, property, slot, "modify")?;
    require_writer(cx, property, request.scope, "modify")?;
    match (property.hook(Hook::Set), property.is_hooked() && is_in_hook(cx, property, object)) {
        (Some(hook), _) if property.is_computed() => {
            let value = checked(cx, property, request.flags, value)?;
            return callable::call(cx, hook.function, &[object.into(), value]).map(|_| None);
        }
        _ if property.is_computed() => {
            throw!(cx, "Error", "Cannot modify readonly property {}::${}", Type::of_object(object).name, property.name)
        }
        (Some(hook), false) => return callable::call(cx, hook.function, &[object.into(), value]).map(|_| None),
        (_, true) if property.modifiers.has(Modifiers::VIRTUAL) => {
            throw!(cx, "Error", "Must not write to virtual property {}", property.label())
        }
        _ if property.modifiers.has(Modifiers::VIRTUAL) => {
            throw!(cx, "Error", "Property {} is read-only", property.label())
        }
        _ => {}
    }
    // The reference of a typed property has its own words for an overflow.
    let stored = &object.slots(cx)[slot];
    let is_judged = request.flags & purpose::STEP != 0
        && stored.count() > 1
        && stored.as_cell().and_then(|it| it.raw(cx).as_cell()).is_some_and(creole_heap::Cell::is_seal);
    let value = if is_judged { value } else { checked(cx, property, request.flags, value)? };
    object.assign(cx, slot, value);
    let (if_set, accepts) =
        (!property.modifiers.has(Modifiers::READONLY), property.constraint.map(|_| &property.accepts));
    let if_unset = !object.shape().is_spilled()
        && (accepts.is_some() || class::method(cx, Type::of_object(object), "__set").is_none());
    Ok((!property.is_hooked()).then(|| Action::Store { slot: slot as u32, if_unset, if_set, accepts }.into()))
}

/// Checks that an object may get a new dynamic property.
pub(crate) fn allow_dynamic(cx: &mut Cx, class: &Type, name: &Str) -> Result<()> {
    member::refuse_mangled(cx, name)?;
    let (modifiers, plan) = (class::modifiers(class), class.shape.plan());
    let is_sealed = !plan.numbered || (class::is_internal(class) && modifiers.has(Modifiers::FINAL));
    match modifiers.has(Modifiers::OPEN) {
        true => Ok(()),
        false if is_sealed || modifiers.has(Modifiers::READONLY | Modifiers::ENUM) => {
            throw!(cx, "Error", "Cannot create dynamic property {}::${name}", class.name)
        }
        false => {
            warn(cx, Level::Deprecated, format!("Creation of dynamic property {}::${name} is deprecated", class.name))
        }
    }
}

pub(crate) fn write(cx: &mut Cx, request: Request<'_>, value: Value) -> Result<Option<Recipe>> {
    let Request { receiver, name, .. } = request;
    let Some(object) = receiver.as_object().filter(|_| convert::is_object(receiver)) else {
        throw!(cx, "Error", "Attempt to assign property \"{name}\" on {}", convert::value_name(receiver))
    };
    if let Some(class) = Type::from_value(receiver) {
        return statics::write(cx, request, class, value);
    }
    if let Some(real) = lazy::redirect(cx, request, object, Access::Write)? {
        return write(cx, Request { receiver: &real, ..request }, value).map(|_| None);
    }
    let (class, shape, meant) = (Type::of_object(object), object.shape(), meaning(cx, request, object)?);
    let is_present = match meant {
        Meaning::Slot(property, slot) => !was_unset(cx, object, property, slot),
        Meaning::Hidden(_) => false,
        Meaning::Dynamic => object.attribute(cx, name).is_some(),
    };
    match meant {
        _ if !is_present && magic(cx, request, "__set", Some(&value))?.is_some() => return Ok(None),
        Meaning::Slot(property, slot) => return write_slot(cx, request, object, (property, slot), value),
        Meaning::Hidden(property) => return hidden(cx, class, property),
        Meaning::Dynamic if is_present => {}
        Meaning::Dynamic => allow_dynamic(cx, class, name)?,
    }
    object.set_attribute(cx, name, value);
    let repeats = class::modifiers(class).has(Modifiers::OPEN) && class::method(cx, class, "__set").is_none();
    Ok(object.shape().slot_of(name).filter(|_| repeats).map(|slot| match shape.slot_of(name) {
        Some(_) => Action::Store { slot: slot as u32, if_unset: false, if_set: true, accepts: None }.into(),
        None => Action::Extend { slot: slot as u32, shape: object.shape() }.into(),
    }))
}

pub(crate) fn delete(cx: &mut Cx, request: Request<'_>) -> Result<()> {
    let Some(object) = request.receiver.as_object() else { return Ok(()) };
    if Type::from_value(request.receiver).is_some() {
        throw!(
            cx,
            "Error",
            "Attempt to unset static property {}::${}",
            Type::from_value(request.receiver).map(class::short_name).unwrap_or_default(),
            request.name
        );
    } else if let Some(real) = lazy::redirect(cx, request, object, Access::Unset)? {
        return delete(cx, Request { receiver: &real, ..request });
    }
    match meaning(cx, request, object)? {
        Meaning::Slot(it, _) if it.is_computed() => {
            throw!(cx, "Error", "Cannot unset {}::${}", Type::of_object(object).name, it.name)
        }
        Meaning::Slot(it, _) if it.is_hooked() => {
            throw!(cx, "Error", "Cannot unset hooked property {}::${}", Type::of_object(object).name, it.name)
        }
        Meaning::Slot(property, slot) if !was_unset(cx, object, property, slot) => {
            require_open(cx, object, property, slot, "unset")?;
            require_writer(cx, property, request.scope, "unset")?;
            object.slots_mut(cx)[slot] = Value::UNSET;
            let is_magic = ["__get", "__set", "__isset", "__unset"]
                .iter()
                .any(|key| class::method(cx, Type::of_object(object), key).is_some());
            if is_magic && !was_unset(cx, object, property, slot) {
                object.spill(cx).add(cx, slot as u64, slot.into(), Value::NULL);
            }
        }
        Meaning::Dynamic if object.attribute(cx, request.name).is_some() => {
            drop(object.spill(cx).remove(cx, request.name))
        }
        _ if magic(cx, request, "__unset", None)?.is_some() => {}
        Meaning::Hidden(property) => return hidden(cx, Type::of_object(object), property),
        Meaning::Slot(property, _) => require_writer(cx, property, request.scope, "unset")?,
        _ => member::refuse_mangled(cx, request.name)?,
    }
    Ok(())
}
