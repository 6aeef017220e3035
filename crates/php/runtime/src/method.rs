//! Finding methods.
//!
//! A call through `self`, `parent` or `static` has `RECEIVER`: it passes its own receiver on, which with `CONSTANT`
//! may be a class.

use crate::class::{self, Method, scope_words, visibility_word};
use crate::errors::{Level, warn};
use crate::names::{self, lowercase};
use crate::{PHP, callable, scope, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::Value;
use creole_vm::{Action, Cx, Found, Request, Result, Type};

/// The class that has an object's methods. A plain function has those of a closure.
pub(crate) fn class_for(cx: &mut Cx, object: &Value, own: &'static Type) -> &'static Type {
    if own.language == &PHP && callable::is_closure(object) { names::builtin_class(cx, "Closure") } else { own }
}

/// The method that a name means in a scope. It may be out of that scope's reach.
pub(crate) fn named(cx: &Cx, class: &'static Type, request: Request<'_>) -> Option<Method> {
    let (key, on_instance) = (lowercase(request.name), Type::from_value(request.receiver).is_none());
    let own = request.scope.filter(|&scope| on_instance && scope != class && class.is_subtype(scope));
    let own = own.and_then(|scope| class::method_named(cx, scope, &key));
    let own = own.filter(|it| it.modifiers.has(Modifiers::PRIVATE) && Some(it.owner) == request.scope);
    own.or_else(|| class::method_named(cx, class, &key)).or_else(|| {
        let (owner, function) = class.find_member(cx, request.name).filter(|_| request.language != &PHP)?;
        class::members(cx, owner)?.methods.values().find(|method| method.function.is(function)).cloned()
    })
}

/// `$this` of the running code, if it is an instance of a class.
pub(crate) fn current_instance(cx: &Cx, class: &Type) -> Option<Value> {
    scope::this(cx).filter(|this| Type::of(this).is_some_and(|own| own.is_subtype(class)))
}

/// A callee that has its receiver already.
fn complete(cx: &mut Cx, request: Request<'_>, callee: Value) -> Found {
    Found::Value(if request.flags & aux::RECEIVER == 0 { callee } else { callable::ignoring_receiver(cx, callee) })
}

pub(crate) fn find(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    if callable::is_closure(request.receiver) && request.name.eq_ignore_ascii_case(b"__invoke") {
        return Ok(Found::Value(request.receiver.clone()));
    }
    let Some(method) =
        named(cx, class, request).filter(|it| it.is_visible(request.scope) && !it.name.starts_with(b"$"))
    else {
        return Ok(Found::Missing);
    };
    let (is_shared, through_class) =
        (method.modifiers.has(Modifiers::SHARED), Type::from_value(request.receiver).is_some());

    let passes_instance = request.flags & (aux::RECEIVER | aux::CONSTANT) == aux::RECEIVER;
    let receiver = match through_class && !is_shared {
        _ if method.modifiers.has(Modifiers::ABSTRACT) => {
            throw!(cx, "Error", "Cannot call abstract method {}::{}()", method.owner.name, method.name)
        }
        true if request.language != &PHP => {
            return Ok(Found::Recipe(Action::Constant(method.function).into()));
        }
        true if !passes_instance => match current_instance(cx, class) {
            Some(this) => this,
            None => throw!(
                cx,
                "Error",
                "Non-static method {}::{}() cannot be called statically",
                method.owner.name,
                method.name
            ),
        },
        _ if class::modifiers(class).has(Modifiers::TRAIT) => {
            let advice = "it should only be called on a class using the trait";
            warn(
                cx,
                Level::Deprecated,
                format!("Calling static trait method {}::{} is deprecated, {advice}", class.name, method.name),
            )?;
            request.receiver.clone()
        }
        _ if request.for_call => return Ok(Found::Recipe(Action::Method(method.function).into())),
        _ => request.receiver.clone(),
    };
    let bound = callable::bind(cx, method.function.clone(), receiver);
    Ok(complete(cx, request, bound))
}

pub(crate) fn find_magic(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Found> {
    let through_class = Type::from_value(request.receiver).is_some();
    let instance = if through_class { current_instance(cx, class) } else { Some(request.receiver.clone()) };
    let on_instance = instance.and_then(|instance| {
        Some((class::method(cx, class, "__call").and(class::method(cx, Type::of(&instance)?, "__call"))?, instance))
    });
    let called = if request.flags & aux::RECEIVER == 0 { class } else { scope::called_class(cx).unwrap_or(class) };
    let handler = on_instance.or_else(|| {
        Some((class::method(cx, class, "__callstatic").filter(|_| through_class)?, called.value().clone()))
    });
    let is_special = request.name.starts_with(b"__")
        && (request.language != &PHP || (through_class && *request.name == "__construct"));
    let Some((method, receiver)) = handler.filter(|_| !is_special) else { return Ok(Found::Missing) };
    if method.modifiers.has(Modifiers::ABSTRACT) {
        throw!(cx, "Error", "Cannot call abstract method {}::{}()", method.owner.name, request.name);
    }
    let forwarder = callable::forwarder(cx, method.function.clone(), receiver, request.name);
    Ok(complete(cx, request, forwarder))
}

pub(crate) fn missing(cx: &mut Cx, request: Request<'_>, class: &'static Type) -> Result<Value> {
    let (Request { receiver, name, scope, .. }, class_name) = (request, class::short_name(class));
    let is_constructor = Type::from_value(receiver).is_some() && name.eq_ignore_ascii_case(b"__construct");
    match named(cx, class, request).filter(Method::is_listed) {
        Some(_) if is_constructor => throw!(cx, "Error", "Cannot call private {class_name}::__construct()"),
        Some(it) => throw!(
            cx,
            "Error",
            "Call to {} method {}::{name}() from {}",
            visibility_word(it.modifiers),
            it.owner.name,
            scope_words(scope)
        ),
        _ if is_constructor => throw!(cx, "Error", "Cannot call constructor"),
        _ => throw!(cx, "Error", "Call to undefined method {class_name}::{name}()"),
    }
}
