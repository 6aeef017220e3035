//! Properties, constants and methods, and the recipes that repeat their lookup.

use crate::class::{self, Class, Method, Property, Storage, is_visible, scope_words, visibility_word};
use crate::convert::{self, type_name};
use crate::errors::{self, Level, warn};
use crate::names::lowercase;
use crate::{PHP, callable, throw, types};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{HashSet, Object, Str, Value};
use creole_vm::{Action, Cx, Found, Function, Recipe, Request, Result, Type};
use std::cell::RefCell;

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
                [b"\0", &owner.name[..], b"\0", &self.name].concat().into()
            }
            Some((modifiers, _)) if modifiers.has(Modifiers::PROTECTED) => [b"\0*\0", &self.name[..]].concat().into(),
            _ => self.name.clone(),
        }
    }

    pub fn is_visible(&self, scope: Option<&Type>) -> bool {
        self.declared.is_none_or(|property| is_visible(property.modifiers, property.owner, scope))
    }
}

/// The properties of an object that have values, in order.
pub fn properties(cx: &Cx, object: &Object) -> Vec<Listed> {
    let declared = Type::of_object(object)
        .meta::<Class>()
        .into_iter()
        .flat_map(|meta| &meta.members.get(cx).slots)
        .zip(object.slots(cx));
    let declared = declared.filter(|(it, _)| !crate::restore::is_hidden(it)).filter_map(|(&property, value)| {
        Some(Listed {
            name: property.name.clone(),
            declared: Some(property),
            value: value.resolve(cx).if_set()?.clone(),
        })
    });
    let added = object
        .attributes(cx)
        .into_iter()
        .filter_map(|(name, value)| Some(Listed { name: name.as_str()?.clone(), declared: None, value }));
    declared.chain(added).collect()
}

pub fn request<'a>(cx: &Cx, receiver: &'a Value, name: &'a Str, flags: u32) -> Request<'a> {
    Request { receiver, name, flags, for_call: false, scope: class::current_scope(cx), language: &PHP }
}

/// Reads a member as the running code would.
pub fn get(cx: &mut Cx, receiver: &Value, name: &Str, flags: u32) -> Result<Value> {
    let request = request(cx, receiver, name, flags);
    match cx.find_member(request)? {
        Some((value, _)) => Ok(value),
        None if flags & aux::QUIET != 0 => Ok(Value::NULL),
        None => missing(cx, request),
    }
}

/// Writes a member as the running code would.
pub fn set(cx: &mut Cx, receiver: &Value, name: &Str, flags: u32, value: Value) -> Result<()> {
    let (request, owner) = (request(cx, receiver, name, flags), convert::foreign(receiver).unwrap_or(&PHP));
    let value = owner.admit(cx, &PHP, value)?;
    owner.rules.set_member(cx, request, value).map(drop)
}

/// Calls a method by its name in lower case, whatever its visibility, if the object's class has it.
pub fn call_if_defined(cx: &mut Cx, object: &Value, key: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let Some(method) = Type::of(object).and_then(|class| class::method(cx, class, key)) else { return Ok(None) };
    cx.call_from(&PHP, &method.function, creole_vm::Arguments::new(std::iter::once(object).chain(arguments))).map(Some)
}

/// Calls a method of an interface that the object implements.
pub fn call(cx: &mut Cx, object: &Value, key: &str, arguments: &[Value]) -> Result<Value> {
    match call_if_defined(cx, object, key, arguments)? {
        Some(result) => Ok(result),
        None => throw!(cx, "Error", "Call to undefined method {}::{key}()", type_name(object)),
    }
}

/// The magic methods that are running, each with its object and property, so that none calls itself.
#[derive(Default)]
struct Guards(RefCell<HashSet<(u64, &'static str, Str)>>);

fn magic(cx: &mut Cx, request: Request<'_>, key: &'static str, value: Option<Value>) -> Result<Option<Value>> {
    let is_special = request.language != &PHP && request.name.starts_with(b"__") && request.name.ends_with(b"__");
    let (guards, guard) = (cx.state::<Guards>(), (request.receiver.bits(), key, request.name.clone()));
    if is_special || !guards.0.borrow_mut().insert(guard.clone()) {
        return Ok(None);
    }
    let result = call_if_defined(
        cx,
        request.receiver,
        key,
        &std::iter::once(request.name.into()).chain(value).collect::<Vec<_>>(),
    );
    guards.0.borrow_mut().remove(&guard);
    result
}

/// The declared property that a name means in a scope. It may be out of that scope's reach.
pub(crate) fn declared(
    cx: &Cx,
    class: &'static Type,
    name: &Str,
    scope: Option<&'static Type>,
) -> Option<&'static Property> {
    let of = |class: &'static Type| class.meta::<Class>()?.members.get(cx).properties.get(name).copied();
    let private = scope
        .filter(|scope| class.is_subtype(scope))
        .and_then(of)
        .filter(|it| it.modifiers.has(Modifiers::PRIVATE) && Some(it.owner) == scope);
    private.or_else(|| of(class).filter(|it| it.owner == class || !it.modifiers.has(Modifiers::PRIVATE)))
}

fn hidden<T>(cx: &mut Cx, class: &Type, property: &Property) -> Result<T> {
    throw!(
        cx,
        "Error",
        "Cannot access {} property {}::${}",
        visibility_word(property.modifiers),
        class.name,
        property.name
    )
}

fn property(cx: &mut Cx, request: Request<'_>, object: &Object) -> Result<Found> {
    match declared(cx, Type::of_object(object), request.name, request.scope) {
        Some(Property { modifiers, owner, .. }) if !is_visible(*modifiers, owner, request.scope) => {}
        Some(&Property { storage: Storage::Slot(slot), modifiers, .. }) if !object.slots(cx)[slot].is_unset() => {
            return Ok(Found::Recipe(
                Action::Slot { slot: slot as u32, ties: !modifiers.has(Modifiers::READONLY) }.into(),
            ));
        }
        _ => return Ok(object.attribute(cx, request.name).cloned().map_or(Found::Missing, Found::Value)),
    }
    Ok(Found::Missing)
}

fn magic_property(cx: &mut Cx, request: Request<'_>) -> Result<Found> {
    if request.flags & aux::QUIET != 0
        && !magic(cx, request, "__isset", None)?.map_or(Ok(false), |is_set| convert::to_bool(cx, &is_set))?
    {
        return Ok(Found::Missing);
    }
    Ok(magic(cx, request, "__get", None)?.map_or(Found::Missing, Found::Value))
}

/// The method that a name means in a scope. It may be out of that scope's reach.
fn method_for(cx: &Cx, class: &'static Type, request: Request<'_>) -> Option<Method> {
    let key = lowercase(request.name);
    let own =
        request.scope.filter(|scope| class.is_subtype(scope)).and_then(|scope| class::method_named(cx, scope, &key));
    let found = own
        .filter(|it| it.modifiers.has(Modifiers::PRIVATE) && Some(it.owner) == request.scope)
        .or_else(|| class::method_named(cx, class, &key));
    let special = || class.find_member(cx, request.name).filter(|_| request.language != &PHP);
    found.or_else(|| {
        special().map(|(owner, function)| Method {
            name: request.name.clone(),
            function: function.clone(),
            modifiers: Modifiers::PUBLIC,
            owner,
        })
    })
}

/// `$this` of the running code, if it is an instance of a class.
fn current_instance(cx: &Cx, class: &Type) -> Option<Value> {
    let frame = cx.guest_frame()?;
    let this = frame.registers(cx)[frame.code().proto.locals.iter().position(|name| name == "this")?].resolve(cx);
    Type::of(this).is_some_and(|own| own.is_subtype(class)).then(|| this.clone())
}

fn method(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    let through_class = Type::from_value(request.receiver).is_some();
    let Some(method) = method_for(cx, class, request).filter(|it| is_visible(it.modifiers, it.owner, request.scope))
    else {
        return Ok(Found::Missing);
    };
    let takes_receiver = !method.modifiers.has(Modifiers::SHARED)
        || method.function.payload::<Function>().is_some_and(|it| it.code.language == &PHP);
    let receiver = match method.modifiers {
        flags if flags.has(Modifiers::ABSTRACT) => {
            throw!(cx, "Error", "Cannot call abstract method {}::{}()", method.owner.name, method.name)
        }
        flags if !takes_receiver || (through_class && !flags.has(Modifiers::SHARED) && request.language != &PHP) => {
            return Ok(Found::Recipe(Action::Constant(method.function.pin()).into()));
        }
        flags if through_class && !flags.has(Modifiers::SHARED) && request.flags & aux::RECEIVER == 0 => {
            match current_instance(cx, class) {
                Some(this) => this,
                None => throw!(
                    cx,
                    "Error",
                    "Non-static method {}::{}() cannot be called statically",
                    method.owner.name,
                    method.name
                ),
            }
        }
        _ if request.for_call => return Ok(Found::Recipe(Action::Method(method.function.pin()).into())),
        _ => request.receiver.clone(),
    };
    Ok(Found::Value(callable::bind(cx, method.function, receiver)))
}

fn magic_method(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    let instance = if Type::from_value(request.receiver).is_some() {
        current_instance(cx, class)
    } else {
        Some(request.receiver.clone())
    };
    let on_instance = instance.and_then(|instance| Some((class::method(cx, class, "__call")?, instance)));
    let handler = on_instance.or_else(|| {
        Some((class::method(cx, class, "__callstatic")?, Type::from_value(request.receiver)?.value().clone()))
    });
    let handler = handler.filter(|_| request.language == &PHP || !request.name.starts_with(b"__"));
    Ok(handler.map_or(Found::Missing, |(method, receiver)| {
        let forwarder = callable::forwarder(cx, method.function, receiver, request.name);
        // A call that passes `$this` on itself must not have it passed twice.
        Found::Value(if request.flags & aux::RECEIVER == 0 {
            forwarder
        } else {
            callable::ignoring_receiver(cx, forwarder)
        })
    }))
}

fn constant_named(cx: &Cx, class: &Type, name: &Str) -> Option<&'static Property> {
    class.meta::<Class>()?.members.get(cx).constants.iter().copied().find(|constant| constant.name == *name)
}

fn shared_named(cx: &Cx, class: &'static Type, request: Request<'_>) -> Option<&'static Property> {
    class
        .meta::<Class>()?
        .members
        .get(cx)
        .properties
        .get(request.name)
        .copied()
        .filter(|it| matches!(it.storage, Storage::Cell(..)))
}

fn class_value(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    let (constant, shared) = (constant_named(cx, class, request.name), shared_named(cx, class, request));
    let found = if request.language != &PHP {
        constant.or(shared)
    } else if request.flags & aux::CONSTANT != 0 {
        constant
    } else {
        shared
    };
    match found.filter(|it| is_visible(it.modifiers, it.owner, request.scope)) {
        Some(property) => Ok(Found::Recipe(Action::Cell(property.cell(cx)?).into())),
        None => Ok(Found::Missing),
    }
}

pub(crate) fn member(cx: &mut Cx, request: Request<'_>) -> Result<Found> {
    type Step = fn(&mut Cx, Request<'_>, &'static Type, &Object) -> Result<Found>;
    const VALUE: Step = |cx, request, class, object| match Type::from_value(request.receiver) {
        Some(_) => class_value(cx, request, class),
        None => property(cx, request, object),
    };
    const MAGIC_VALUE: Step = |cx, request, _, _| magic_property(cx, request);
    const METHOD: Step = |cx, request, class, _| method(cx, request, class);
    const MAGIC_METHOD: Step = |cx, request, class, _| magic_method(cx, request, class);

    let Some(object) = request.receiver.as_object() else { return Ok(Found::Missing) };
    let class = Type::from_value(request.receiver).unwrap_or_else(|| Type::of_object(object));
    let steps: &[Step] = match (request.language == &PHP, request.for_call) {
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
    let Request { receiver, name, scope, .. } = request;
    let Some(class) = Type::from_value(receiver).or(Type::of(receiver)) else {
        if request.for_call {
            throw!(cx, "Error", "Call to a member function {name}() on {}", convert::value_name(receiver));
        }
        return warn(
            cx,
            Level::Warning,
            format!("Attempt to read property \"{name}\" on {}", convert::value_name(receiver)),
        )
        .map(|()| Value::NULL);
    };
    let class_name = class::name(class);
    if request.for_call {
        match (errors::foreign_method(cx, receiver, name), method_for(cx, class, request)) {
            (Some(method), _) => return Ok(method),
            (_, Some(method)) => throw!(
                cx,
                "Error",
                "Call to {} method {class_name}::{name}() from {}",
                visibility_word(method.modifiers),
                scope_words(scope)
            ),
            _ => throw!(cx, "Error", "Call to undefined method {class_name}::{name}()"),
        }
    }
    match (constant_named(cx, class, name), declared(cx, class, name, scope)) {
        (Some(it), _) if request.flags & aux::CONSTANT != 0 => {
            throw!(cx, "Error", "Cannot access {} constant {class_name}::{name}", visibility_word(it.modifiers))
        }
        _ if request.flags & aux::CONSTANT != 0 => throw!(cx, "Error", "Undefined constant {class_name}::{name}"),
        (_, Some(it)) if !is_visible(it.modifiers, it.owner, scope) => hidden(cx, class, it),
        (_, Some(it)) if it.constraint.is_some() => {
            let kind = if it.modifiers.has(Modifiers::SHARED) { "static " } else { "" };
            throw!(
                cx,
                "Error",
                "Typed {kind}property {}::${name} must not be accessed before initialization",
                it.owner.name
            )
        }
        _ if request.flags & aux::SHARED != 0 => {
            throw!(cx, "Error", "Access to undeclared static property {class_name}::${name}")
        }
        _ => warn(cx, Level::Warning, format!("Undefined property: {class_name}::${name}")).map(|()| Value::NULL),
    }
}

/// Refuses a write that the property's modifiers forbid.
pub(crate) fn check_writable(cx: &mut Cx, property: &Property, is_set: bool, scope: Option<&Type>) -> Result<()> {
    let (Property { modifiers, owner, name, .. }, readonly) = (property, property.modifiers.has(Modifiers::READONLY));
    let needed = if modifiers.has(Modifiers::PRIVATE_SET) {
        Modifiers::PRIVATE
    } else {
        Modifiers::PROTECTED.when(readonly || modifiers.has(Modifiers::PROTECTED_SET))
    };
    if readonly
        && is_set
        && !cx.guest_frame().is_some_and(|frame| frame.code().proto.name.eq_ignore_ascii_case("__clone"))
    {
        throw!(cx, "Error", "Cannot modify readonly property {}::${name}", owner.name);
    } else if !is_visible(needed, owner, scope) {
        let kind = if readonly { " readonly" } else { "" };
        throw!(
            cx,
            "Error",
            "Cannot modify {}(set){kind} property {}::${name} from {}",
            visibility_word(needed),
            owner.name,
            scope_words(scope)
        );
    }
    Ok(())
}

/// The static property that a write means.
pub(crate) fn shared_to_write(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<&'static Property> {
    match shared_named(cx, class, request) {
        Some(property) if is_visible(property.modifiers, property.owner, request.scope) => Ok(property),
        Some(property) => hidden(cx, class, property),
        None => throw!(cx, "Error", "Access to undeclared static property {}::${}", class.name, request.name),
    }
}

pub(crate) fn set_member(cx: &mut Cx, request: Request<'_>, value: Value) -> Result<Option<Recipe>> {
    let Request { receiver, name, scope, .. } = request;
    let Some(object) = receiver.as_object() else {
        throw!(cx, "Error", "Attempt to assign property \"{name}\" on {}", convert::value_name(receiver))
    };
    if let Some(class) = Type::from_value(receiver) {
        let property = shared_to_write(cx, request, class)?;
        let (cell, value) = (property.cell(cx)?, types::for_property(cx, property, value)?);
        cell.set(cx, value);
        return Ok(Some(Action::StoreCell(cell, property.constraint.map(|_| &property.accepts)).into()));
    }
    let (class, found) = (Type::of_object(object), declared(cx, Type::of_object(object), name, scope));
    if let Some(property @ &Property { storage: Storage::Slot(slot), .. }) =
        found.filter(|it| is_visible(it.modifiers, it.owner, scope))
    {
        check_writable(cx, property, !object.slots(cx)[slot].is_unset(), scope)?;
        let value = types::for_property(cx, property, value)?;
        object.assign(cx, slot, value);
        let (if_set, accepts) =
            (!property.modifiers.has(Modifiers::READONLY), property.constraint.map(|_| &property.accepts));
        return Ok(Some(Action::Store { slot: slot as u32, if_unset: true, if_set, accepts }.into()));
    }
    if object.attribute(cx, name).is_none() {
        match (
            magic(cx, request, "__set", Some(value.clone()))?,
            found.filter(|it| !is_visible(it.modifiers, it.owner, scope)),
        ) {
            (Some(_), _) => return Ok(None),
            (_, Some(property)) => return hidden(cx, class, property),
            _ if class::modifiers(class).has(Modifiers::OPEN) => {}
            _ if class::modifiers(class).has(Modifiers::READONLY | Modifiers::ENUM) || !class.shape.plan().numbered => {
                throw!(cx, "Error", "Cannot create dynamic property {}::${name}", class.name)
            }
            _ => warn(
                cx,
                Level::Deprecated,
                format!("Creation of dynamic property {}::${name} is deprecated", class.name),
            )?,
        }
    }
    object.set_attribute(cx, name, value);
    Ok(None)
}

pub(crate) fn delete_member(cx: &mut Cx, request: Request<'_>) -> Result<()> {
    let Some(object) = request.receiver.as_object() else { return Ok(()) };
    match declared(cx, Type::of_object(object), request.name, request.scope) {
        Some(property) if !is_visible(property.modifiers, property.owner, request.scope) => {
            magic(cx, request, "__unset", None)?
                .map_or_else(|| hidden(cx, Type::of_object(object), property), |_| Ok(()))?;
        }
        Some(property) if property.modifiers.has(Modifiers::READONLY) => {
            throw!(cx, "Error", "Cannot unset readonly property {}::${}", property.owner.name, property.name)
        }
        Some(&Property { storage: Storage::Slot(slot), .. }) => object.slots_mut(cx)[slot] = Value::UNSET,
        _ if object.attribute(cx, request.name).is_some() => drop(object.spill(cx).remove(cx, request.name)),
        _ => drop(magic(cx, request, "__unset", None)?),
    }
    Ok(())
}
