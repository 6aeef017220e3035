//! The members of objects and classes, as the library and the VM ask for them.

use crate::class::{self, Hook, Property};
use crate::convert::{self, type_name};
use crate::{PHP, method, property, purpose, scope, statics, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Array, Object, Str, Value};
use creole_vm::{Cx, Found, Request, Result, Type};

/// A property of an object, with its value.
pub struct Listed {
    pub name: Str,
    /// `None` for a dynamic property.
    pub declared: Option<&'static Property>,
    pub value: Value,
}

impl Listed {
    /// The key that a cast to array gives it.
    pub fn mangled_name(&self) -> Str {
        match self.declared.map(|property| (property.modifiers, property.owner)) {
            Some((modifiers, owner)) if modifiers.has(Modifiers::PRIVATE) => {
                [b"\0", &class::shown_name(owner)[..], b"\0", &self.name].concat().into()
            }
            Some((modifiers, _)) if modifiers.has(Modifiers::PROTECTED) => [b"\0*\0", &self.name[..]].concat().into(),
            _ => self.name.clone(),
        }
    }

    pub fn is_visible(&self, scope: Option<&Type>) -> bool {
        self.declared.is_none_or(|property| property.is_visible(scope))
    }
}

/// Every property in order, as it is stored: unset, or perhaps a reference.
pub fn stored(cx: &Cx, object: &Object) -> Vec<Listed> {
    let declared =
        class::members(cx, Type::of_object(object)).into_iter().flat_map(|it| &it.slots).zip(object.slots(cx));
    let carried = |value| crate::instance::carried(cx, value);
    let declared = declared
        .filter(|(it, _)| !crate::restore::is_hidden(it) && !it.is_computed())
        .map(|(&it, value)| Listed { name: it.name.clone(), declared: Some(it), value: carried(value) });
    let added = object.attributes(cx).into_iter().filter_map(|(name, _)| name.as_str().cloned());
    declared
        .chain(added.filter_map(|name| {
            Some(Listed { value: carried(object.stored_attribute(cx, &name)?), name, declared: None })
        }))
        .collect()
}

/// The properties of an object that have values, in order.
pub fn properties(cx: &Cx, object: &Object) -> Vec<Listed> {
    let resolved = |listed: Listed| Some(Listed { value: listed.value.resolve(cx).if_set()?.clone(), ..listed });
    stored(cx, object).into_iter().filter_map(resolved).collect()
}

/// The properties that their names mean in a scope, and that can be read.
pub(crate) fn reachable(cx: &Cx, object: &Object, scope: Option<&'static Type>) -> Vec<Listed> {
    let is_meant = |listed: &Listed| {
        let meant = property::declared(cx, Type::of_object(object), &listed.name, scope);
        listed.declared.is_none_or(|own| meant.is_some_and(|meant| std::ptr::eq(meant, own)))
    };
    stored(cx, object).into_iter().filter(|it| it.is_visible(scope) && is_meant(it)).collect()
}

/// What `get_object_vars` gives: the properties that a scope sees, through their hooks.
pub fn variables(cx: &mut Cx, object: &Object, scope: Option<&'static Type>) -> Result<Array> {
    let (mut all, real) = (Array::new(), crate::lazy::initialised(cx, object)?);
    for Listed { name, declared, value } in reachable(cx, &real, scope) {
        match declared.and_then(|property| property.hook(Hook::Get)) {
            Some(hook) => all.insert(&name, crate::callable::call(cx, hook.function, &[object.into()])?),
            None if value.is_unset() => {}
            None => all.insert(&name, value),
        }
    }
    Ok(all)
}

pub fn request<'a>(cx: &Cx, receiver: &'a Value, name: &'a Str, flags: u32) -> Request<'a> {
    Request { receiver, name, flags, for_call: false, scope: scope::class(cx), language: &PHP }
}

pub(crate) fn refuse_mangled(cx: &mut Cx, name: &Str) -> Result<()> {
    if name.starts_with(b"\0") { throw!(cx, "Error", "Cannot access property starting with \"\\0\"") } else { Ok(()) }
}

/// Reads a member as the running code would.
pub fn get(cx: &mut Cx, receiver: &Value, name: &Str, flags: u32) -> Result<Value> {
    read(cx, request(cx, receiver, name, flags))
}

pub fn read(cx: &mut Cx, request: Request<'_>) -> Result<Value> {
    let found = if request.name.starts_with(b"\0") { None } else { cx.find_member(request)? };
    match found {
        Some((value, _)) => Ok(value),
        None if request.flags & aux::QUIET != 0 => Ok(Value::NULL),
        None => refuse_mangled(cx, request.name).and_then(|()| missing(cx, request)),
    }
}

/// Writes a member as the running code would.
pub fn set(cx: &mut Cx, receiver: &Value, name: &Str, flags: u32, value: Value) -> Result<()> {
    write(cx, request(cx, receiver, name, flags), value)
}

pub fn write(cx: &mut Cx, request: Request<'_>, value: Value) -> Result<()> {
    cx.store_member(request, value).map(drop)
}

/// Calls a method by its name in lower case, whatever its visibility, if the object's class has it.
pub fn call_if_defined(cx: &mut Cx, object: &Value, key: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let class = Type::of(object).map(|own| method::class_for(cx, object, own));
    let Some(method) = class.and_then(|class| class::method(cx, class, key)) else { return Ok(None) };
    cx.call_from(&PHP, method.function, creole_vm::Arguments::new(std::iter::once(object).chain(arguments))).map(Some)
}

/// Calls a method of an interface that the object implements.
pub fn call(cx: &mut Cx, object: &Value, key: &str, arguments: &[Value]) -> Result<Value> {
    match call_if_defined(cx, object, key, arguments)? {
        Some(result) => Ok(result),
        None if convert::foreign(object).is_some()
            && let Some(callee) = crate::callable::method(cx, object, &key.into())? =>
        {
            crate::callable::call(cx, &callee, arguments)
        }
        None => throw!(cx, "Error", "Call to undefined method {}::{key}()", type_name(object)),
    }
}

/// Whether a request is for the class that `static` stands for.
fn wants_class(request: Request<'_>) -> bool {
    !request.for_call && request.flags & (aux::CONSTANT | aux::SHARED) == aux::CONSTANT | aux::SHARED
}

pub(crate) fn member(cx: &mut Cx, request: Request<'_>) -> Result<Found> {
    type Step = fn(&mut Cx, Request<'_>, &'static Type, &Object) -> Result<Found>;
    const VALUE: Step = |cx, request, class, object| match Type::from_value(request.receiver) {
        Some(_) => statics::read(cx, request, class),
        None => property::read(cx, request, object),
    };
    const MAGIC_VALUE: Step = |cx, request, _, object| property::read_magic(cx, request, object);
    const METHOD: Step = |cx, request, class, _| method::find(cx, request, class);
    const MAGIC_METHOD: Step = |cx, request, class, _| method::find_magic(cx, request, class);

    let Some(object) = request.receiver.as_object() else { return Ok(Found::Missing) };
    let class = Type::from_value(request.receiver)
        .unwrap_or_else(|| method::class_for(cx, request.receiver, Type::of_object(object)));
    let steps: &[Step] = match (request.language == &PHP, request.for_call) {
        (true, false) if wants_class(request) => {
            return Ok(Found::Recipe(creole_vm::Action::Constant(class.value()).into()));
        }
        (true, false) if request.name.starts_with(b"\0") => return property::probe(cx, request, class, object),
        (true, false) => &[VALUE, MAGIC_VALUE],
        (true, true) => &[METHOD, MAGIC_METHOD],
        (false, false) => &[VALUE, METHOD, MAGIC_VALUE, MAGIC_METHOD],
        (false, true) => &[METHOD, MAGIC_METHOD, VALUE],
    };
    steps.iter().try_fold(Found::Missing, |found, step| {
        if let Found::Missing = found { step(cx, request, class, object) } else { Ok(found) }
    })
}

pub(crate) fn missing(cx: &mut Cx, request: Request<'_>) -> Result<Value> {
    let (Request { receiver, name, flags, .. }, given) = (request, convert::value_name(request.receiver));
    match scope::class_of(receiver).filter(|_| convert::is_object(receiver)) {
        Some(class) if request.for_call => method::missing(cx, request, class),
        Some(class) if wants_class(request) => Ok(class.value().clone()),
        Some(class) if Type::from_value(receiver).is_some() => statics::missing(cx, request, class),
        Some(class) => property::missing(cx, request, class),
        None if request.for_call => throw!(cx, "Error", "Call to a member function {name}() on {given}"),

        None if flags & purpose::HOLDER != 0 => throw!(cx, "Error", "Attempt to modify property \"{name}\" on {given}"),
        None if flags & purpose::STEP != 0 => {
            throw!(cx, "Error", "Attempt to increment/decrement property \"{name}\" on {given}")
        }
        None if flags & purpose::UPDATE != 0 => throw!(cx, "Error", "Attempt to assign property \"{name}\" on {given}"),
        None => crate::warn(cx, crate::Level::Warning, format!("Attempt to read property \"{name}\" on {given}"))
            .map(|()| Value::NULL),
    }
}
