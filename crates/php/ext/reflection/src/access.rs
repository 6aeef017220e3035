//! Reading, writing and calling, whatever the visibility.

use crate::handle::{Class, Expression, Handle, Member};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Array, KeyRef, Native, Object, Str, Tag, Value};
use creole_php_runtime::class::{self, Property, Storage};
use creole_php_runtime::{callable, closure, lazy, member, property, throw};
use creole_vm::{Cx, Request, Result, Type, builtins};

/// An access from inside the class that declares the property.
fn inside<'a>(cx: &Cx, property: &'a Property, object: Option<&'a Value>, flags: u32) -> Request<'a> {
    let (receiver, shared) = match property.storage {
        Storage::Slot(_) if let Some(object) = object => (object, 0),
        _ => (property.owner.value(), aux::SHARED),
    };
    Request { scope: Some(property.owner), ..member::request(cx, receiver, &property.name, flags | shared) }
}

/// The property that an object has in place of a declared one, and its slot.
pub fn slot_of(cx: &mut Cx, declared: &Property, object: &Object) -> Result<(&'static Property, usize)> {
    let class = Type::of_object(object);
    match declared.storage {
        Storage::Slot(slot)
            if class.is_subtype(declared.owner)
                && let Some(&own) = class::members(cx, class).and_then(|it| it.slots.get(slot)) =>
        {
            Ok((own, slot))
        }
        _ => throw!(
            cx,
            "ReflectionException",
            "Given object is not an instance of the class this property was declared in"
        ),
    }
}

/// Stores a property's value without its hooks.
pub fn store(cx: &mut Cx, object: &Object, (property, slot): (&Property, usize), value: Value) -> Result<()> {
    if property.modifiers.has(Modifiers::VIRTUAL) {
        throw!(cx, "Error", "Must not write to virtual property {}", property.label());
    } else if property.modifiers.has(Modifiers::READONLY) && !object.slots(cx)[slot].is_unset() {
        throw!(cx, "Error", "Cannot modify readonly property {}", property.label());
    }
    property::checked(cx, property, 0, value).map(|value| object.assign(cx, slot, value))
}

/// The object that holds a slot's value, once it is initialised if that slot is lazy.
fn holder(cx: &mut Cx, object: &Object, slot: usize) -> Result<Object> {
    if lazy::is_waiting(cx, object, slot) || lazy::instance(cx, object).is_some() {
        lazy::initialised(cx, object)
    } else {
        Ok(object.clone())
    }
}

#[builtins]
impl Statics {
    fn evaluate(cx: &mut Cx, _: &Value, expression: Native<Handle<Expression>>) -> Result<Value> {
        let (unit, initial, scope) = *expression.0;
        class::evaluate(cx, unit, initial, scope)
    }

    /// The declared value of a property, or the one that backs a case.
    fn initial(cx: &mut Cx, _: &Value, member: Member) -> Result<Value> {
        Ok(member.0.first_value(cx)?.if_set().into())
    }

    fn constant(cx: &mut Cx, _: &Value, member: Member) -> Result<Value> {
        let Storage::Cell(..) = member.0.storage else { return Ok(Value::NULL) };
        Ok(member.0.cell(cx)?.get(cx).clone())
    }

    fn get(cx: &mut Cx, _: &Value, member: Member, object: Option<&Value>) -> Result<Value> {
        member::read(cx, inside(cx, &member.0, object, 0))
    }

    fn set(cx: &mut Cx, _: &Value, member: Member, object: &Value, value: Value) -> Result<()> {
        member::write(cx, inside(cx, &member.0, Some(object), 0), value)
    }

    fn isInitialized(cx: &mut Cx, _: &Value, member: Member, object: Option<Object>) -> Result<bool> {
        let Some(object) = object.filter(|_| matches!(member.0.storage, Storage::Slot(_))) else {
            return Self::constant(cx, &Value::NULL, member).map(|value| !value.is_unset());
        };
        let (property, slot) = slot_of(cx, &member.0, &object)?;
        Ok(property.modifiers.has(Modifiers::VIRTUAL)
            || holder(cx, &object, slot)?.slots(cx).get(slot).is_some_and(|value| !value.is_unset()))
    }

    fn getRaw(cx: &mut Cx, _: &Value, member: Member, object: Object) -> Result<Value> {
        let (property, slot) = slot_of(cx, &member.0, &object)?;
        match holder(cx, &object, slot)?.slots(cx)[slot].resolve(cx).if_set() {
            Some(value) => Ok(value.clone()),
            None if !property.is_hooked() => Self::get(cx, &Value::NULL, member, Some(&object.into())),
            None if property.modifiers.has(Modifiers::VIRTUAL) => {
                throw!(cx, "Error", "Must not read from virtual property {}", property.label())
            }
            None => {
                throw!(cx, "Error", "Typed property {} must not be accessed before initialization", property.label())
            }
        }
    }

    fn setRaw(cx: &mut Cx, _: &Value, member: Member, object: Object, value: Value) -> Result<()> {
        let place = slot_of(cx, &member.0, &object)?;
        holder(cx, &object, place.1).and_then(|holder| store(cx, &holder, place, value))
    }

    /// The names of an object's dynamic properties.
    fn dynamic(cx: &Cx, _: &Value, object: Object) -> Array {
        let object = lazy::instance(cx, &object).unwrap_or(object);
        member::properties(cx, &object).into_iter().filter(|it| it.declared.is_none()).map(|it| it.name).collect()
    }

    fn blank(cx: &mut Cx, _: &Value, class: Class) -> Result<Object> {
        class::blank_instance(cx, class.0)
    }

    /// Calls a class's private method `adopt` on a new reflector.
    fn adopt(cx: &mut Cx, _: &Value, class: Class, arguments: &[Value]) -> Result<Option<Value>> {
        class::method(cx, class.0, "adopt").map(|method| callable::call(cx, method.function, arguments)).transpose()
    }

    /// The description that a reflector keeps.
    fn info(cx: &Cx, _: &Value, reflector: Object) -> Option<Value> {
        reflector.slots(cx).first()?.resolve(cx).if_set().cloned()
    }

    fn bind(cx: &mut Cx, _: &Value, function: Value, receiver: Value) -> Value {
        callable::bind(cx, function, receiver)
    }

    fn closure(cx: &mut Cx, _: &Value, callee: Value) -> Value {
        closure::of(cx, callee)
    }

    /// The variables that a function has captured, and perhaps its static ones.
    fn variables(cx: &mut Cx, _: &Value, callee: &Value, lasting: bool) -> Result<Array> {
        callable::unwrap(callee).map_or(Ok(Array::new()), |(function, _)| closure::variables(cx, &function, lasting))
    }

    fn deprecate(cx: &mut Cx, _: &Value, message: Str) -> Result<()> {
        creole_php_runtime::warn(cx, creole_php_runtime::Level::Deprecated, message)
    }

    fn isClass(_: &Value, value: &Value) -> bool {
        Type::from_value(value).is_some()
    }

    fn derives(cx: &mut Cx, _: &Value, Class(class): Class, Class(other): Class) -> bool {
        class.is_subtype(other) || (class.ruler != other.language && cx.liaison().counts_as(cx, class, other))
    }

    /// What tells the reference in an element from all others, if it is one that something else shares.
    fn reference(cx: &Cx, _: &Value, array: Array, key: &Value) -> Option<Str> {
        let is_shared = |it: &&Value| {
            it.count() > 1 || it.resolve(cx).as_array().is_some_and(|inner| inner.address() == array.address())
        };
        let element = array.get(KeyRef::of(key)?).filter(|it| it.tag() == Tag::Ref).filter(is_shared)?;
        Some(format!("{:020}", Str::hash_bytes(&element.bits().to_le_bytes())).into())
    }
}
