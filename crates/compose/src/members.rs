//! Which language answers for a member of a foreign or mixed receiver.
//!
//! In a class with ancestors in both, PHP keeps what PHP's classes declare, and Python everything else.

use crate::{generators, supplied_to_php, supplied_to_python};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Str, Value};
use creole_php_runtime::foreign_classes::foreign_spelling;
use creole_php_runtime::{PHP, callable, class, names, property, scope};
use creole_python_runtime::types::class::qualified_name;
use creole_python_runtime::{PYTHON, attribute, errors, protocol};
use creole_vm::{Action, Cx, Found, Language, Recipe, Request, Result, Type};

const IS_CALLABLE: &str = "\u{1}callable";

/// The Python class among a class's ancestors whose body the running function is written in.
fn python_scope(cx: &Cx, class: &'static Type) -> Option<&'static Type> {
    let code = cx.guest_frame()?.code();
    let encloses = |ancestor: &&Type| {
        let is_own_function = |(_, member): (&Value, &Value)| {
            member.payload::<creole_vm::Function>().is_some_and(|it| std::ptr::eq(it.code, code))
        };
        let inside = code.proto.qualified_name.strip_prefix(&*qualified_name(cx, ancestor).lossy());
        inside.is_some_and(|rest| rest.starts_with('.')) || ancestor.members.iter(cx).any(is_own_function)
    };
    class
        .ancestors()
        .iter()
        .copied()
        .filter(|ancestor| ancestor.is_mixed && ancestor.language == &PYTHON)
        .find(encloses)
}

/// Whether PHP has declared what a request means.
fn is_declared(cx: &Cx, class: &'static Type, request: Request<'_>) -> bool {
    let name = request.name.strip_prefix(b"\0").map_or_else(|| request.name.clone(), Str::new);
    let is_value =
        property::declared(cx, class, &name, request.scope).is_some() || class::constant(cx, class, &name).is_some();
    let first =
        class.find_member(cx, &foreign_spelling(&name).map_or_else(|| name.clone(), Str::from)).map(|(owner, _)| owner);
    let is_php_method = match class::method_named(cx, class, &names::lowercase(&name)) {
        // Python has no word for hidden, and finds only its own spelling.
        Some(method) if method.owner.language == &PYTHON => {
            method.modifiers.has(Modifiers::PROTECTED) || (request.language == &PHP && first.is_none())
        }
        Some(_) => first.is_none_or(|owner| owner.language == &PHP),
        None => false,
    };
    match (request.language == &PHP, request.for_call) {
        (true, true) => is_php_method,
        (true, false) => is_value || name != *request.name,
        (false, true) => is_php_method || (is_value && first.is_none()),
        (false, false) => is_value || is_php_method,
    }
}

struct Route {
    keeper: &'static Language,
    name: Str,
    scope: Option<&'static Type>,
    is_mixed: bool,
}

fn route(cx: &Cx, request: Request<'_>) -> Route {
    let Some(class) = scope::class_of(request.receiver).filter(|class| class.is_mixed) else {
        let keeper = cx.owner(request.receiver).unwrap_or(request.language);
        let name = if keeper == &PHP { request.language.foreign_spelling(request.name) } else { request.name.clone() };
        return Route { keeper, name, scope: request.scope, is_mixed: false };
    };
    let (name, scope) =
        (request.language.foreign_spelling(request.name), request.scope.or_else(|| python_scope(cx, class)));
    match is_declared(cx, class, Request { name: &name, scope, ..request }) {
        true => Route { keeper: &PHP, name, scope, is_mixed: true },
        false => Route { keeper: &PYTHON, name: request.name.clone(), scope, is_mixed: true },
    }
}

/// Asks Python on behalf of PHP, which has its own names for four methods, and whose `parent::` passes `$this`.
fn ask_python_for_php(cx: &mut Cx, request: Request<'_>) -> Result<Found> {
    let name =
        foreign_spelling(request.name).filter(|_| request.for_call).map_or_else(|| request.name.clone(), Str::from);
    let request = Request { name: &name, ..request };
    let member = Type::from_value(request.receiver).and_then(|class| class.find_member(cx, &name));
    let takes_instance = member.is_some_and(|(_, member)| attribute::is_method(member));
    if request.flags & aux::RECEIVER == 0 || !request.for_call || takes_instance {
        return PYTHON.rules.member(cx, request);
    }
    Ok(attribute::find(cx, request.receiver, &name)?
        .map_or(Found::Missing, |callee| Found::Value(callable::ignoring_receiver(cx, callee))))
}

pub fn find(cx: &mut Cx, request: Request<'_>) -> Result<(Found, &'static Language)> {
    let asker = request.language;
    if asker == &PYTHON && request.name == IS_CALLABLE {
        let is_callable = protocol::is_callable(cx, request.receiver);
        let answer = cx.state::<Answers>().0[usize::from(is_callable)].get_or_init(|| is_callable.into());
        return Ok((Found::Recipe(Action::Constant(answer).into()), asker));
    } else if asker == &PHP
        && let Some(method) = generators::method(cx, request)
    {
        return Ok((Found::Method(method), asker));
    }
    let Route { keeper, name, scope, is_mixed } = route(cx, request);
    let routed = Request { name: &name, scope, ..request };
    let found = match keeper == &PYTHON && asker == &PHP {
        // PHP takes an array out of a property and puts it back only if it can prove that nothing sees that.
        true if name.starts_with(b"\0") => Found::Missing,
        true => match ask_python_for_php(cx, routed) {
            // A class's own `__getattribute__` raises where a search would only find nothing.
            Err(raised) if request.for_call => {
                let absence = errors::catch(cx, raised, &errors::ATTRIBUTE_ERROR)?;
                let supplied = supplied_to_php::member(cx, request)?;
                return supplied.map(|value| (Found::Value(value), asker)).ok_or_else(|| cx.raise(absence));
            }
            outcome => outcome?,
        },
        false => keeper.rules.member(cx, routed)?,
    };
    if !matches!(found, Found::Missing) {
        return Ok((found, keeper));
    }
    let supplied =
        if asker == &PHP { supplied_to_php::member(cx, request)? } else { supplied_to_python::member(cx, request)? };
    match supplied {
        Some(value) => Ok((Found::Value(value), asker)),
        // PHP's magic methods come last.
        None if is_mixed && keeper == &PYTHON => Ok((PHP.rules.member(cx, routed)?, &PHP)),
        None => Ok((Found::Missing, asker)),
    }
}

#[derive(Default)]
struct Answers([std::cell::OnceCell<Value>; 2]);

pub fn store(cx: &mut Cx, request: Request<'_>, value: Value) -> Result<(Option<Recipe>, &'static Language)> {
    let Route { keeper, name, scope, .. } = route(cx, request);
    let routed = Request { name: &name, scope, ..request };
    if request.language == &PYTHON && keeper == &PHP {
        if supplied_to_python::store(cx, request, &value)? {
            return Ok((None, &PYTHON));
        }
        let class = scope::class_of(request.receiver)
            .filter(|class| class::method(cx, class, if value.is_unset() { "__unset" } else { "__set" }).is_none());
        if let Some(hidden) =
            class.and_then(|class| property::declared(cx, class, &name, scope)).filter(|it| !it.is_visible(scope))
        {
            let message = format!(
                "'{}' object attribute '{name}' is {}",
                hidden.owner.name,
                class::visibility_word(hidden.modifiers)
            );
            return Err(errors::raise(cx, &errors::ATTRIBUTE_ERROR, message));
        }
    }
    if value.is_unset() {
        // PHP's `unset` does not mind a property that is not there.
        let outcome = errors::unless(cx, &errors::ATTRIBUTE_ERROR, |cx| keeper.rules.delete_member(cx, routed))?;
        return match outcome {
            None if request.language == &PYTHON => Err(attribute::missing(cx, request.receiver, request.name)),
            _ => Ok((None, keeper)),
        };
    }
    let value = keeper.admit(cx, request.language, value)?;
    Ok((keeper.rules.set_member(cx, routed, value)?, keeper))
}
