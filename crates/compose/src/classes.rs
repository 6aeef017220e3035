//! Classes that extend each other across the line, and what counts as a class of the other language.

use creole_bytecode::Modifiers;
use creole_heap::{Object, Str, Tuple};
use creole_php_runtime::errors::{Level, fatal_at, location};
use creole_php_runtime::foreign_classes::{arity_problem, foreign_spelling, members_of};
use creole_php_runtime::{PHP, callable, class, instance, names};
use creole_python_runtime::types::{class::TYPE, function, object::OBJECT};
use creole_python_runtime::{PYTHON, attribute, bail, class::ClassInfo, errors, iteration};
use creole_vm::{Bound, Cx, Function, Generator, Result, Thrown, Type};

const ABSTRACT_METHODS: &str = "__abstractmethods__";

/// Judges a Python class with ancestors in PHP, and gives PHP a table of its members.
pub fn adopt(cx: &mut Cx, child: &'static Type) -> Result<()> {
    let mut parents =
        child.parents.iter().filter(|it| it.language == &PHP && !class::modifiers(it).has(Modifiers::INTERFACE));
    if let Some(parent) = parents.next() {
        let (name, modifiers) = (&parent.name, class::modifiers(parent));
        match (parents.next(), class::kind_word(modifiers)) {
            (Some(other), _) => bail!(
                cx,
                TYPE_ERROR,
                "a class may have only one PHP class among its bases, not {name} and {}",
                other.name
            ),
            (_, "class") if modifiers.has(Modifiers::FINAL) => {
                bail!(cx, TYPE_ERROR, "cannot extend final PHP class {name}")
            }
            (_, "class") => {}
            (_, kind) => bail!(cx, TYPE_ERROR, "cannot extend PHP {kind} {name}"),
        }
    }
    let members = members_of(cx, child);
    for parent in &child.parents {
        for (key, overridden) in members_of(cx, parent)
            .methods
            .iter()
            .filter(|(_, it)| it.owner.language == &PHP && !it.modifiers.has(Modifiers::PRIVATE))
        {
            let Some(own) = members.methods.get(key).filter(|own| own.owner == child) else { continue };
            if overridden.modifiers.has(Modifiers::FINAL) {
                bail!(cx, TYPE_ERROR, "Cannot override final method {}::{}()", overridden.owner.name, overridden.name);
            } else if let Some(problem) = arity_problem(own, overridden) {
                bail!(cx, TYPE_ERROR, "{problem}");
            }
        }
    }
    child.foreign_meta.get_or_init(|| Box::new(members));
    Ok(())
}

/// Holds a PHP class to the rules of its Python parents: one may be final, or have abstract methods.
pub fn heed_python_parents(cx: &mut Cx, child: &'static Type) -> Result<()> {
    let mut missing = Vec::new();
    for parent in child.parents.iter().filter(|_| child.is_mixed) {
        if ClassInfo::definition(parent).is_some_and(|definition| definition.is_final) {
            let complaint = format!("Class {} cannot extend final class {}", child.name, class::name(parent));
            return Err(fatal_at(cx, Level::CompileError, &complaint, location(cx)));
        } else if let Some(names) = parent.members.find(cx, ABSTRACT_METHODS).cloned() {
            missing.extend(iteration::collect(cx, &names)?);
        }
    }
    let is_written = |name: &Str| {
        class::method(cx, child, &name.lossy()).is_some_and(|it| it.owner.language == &PHP)
            || child.find_member(cx, name).is_some_and(|(owner, _)| owner.language == &PHP)
    };
    missing.retain(|name| !name.as_str().is_none_or(is_written));
    if !missing.is_empty() {
        child.members.set(cx, ABSTRACT_METHODS, Tuple::new(missing));
    }
    Ok(())
}

/// The complaint about instantiating a class that lacks these methods, if there are any.
pub fn abstract_complaint(class: &Type, missing: impl IntoIterator<Item = impl std::fmt::Display>) -> Option<String> {
    let missing: Vec<_> = missing.into_iter().map(|name| format!("'{name}'")).collect();
    let (name, plural) = (&class.name, if missing.len() == 1 { "" } else { "s" });
    let subject = || format!("Can't instantiate abstract class {name} without an implementation");
    (!missing.is_empty()).then(|| format!("{} for abstract method{plural} {}", subject(), missing.join(", ")))
}

/// The same, for the methods that PHP has declared abstract.
pub fn unimplemented(cx: &Cx, own: &'static Type) -> Option<String> {
    let is_missing = |method: &&class::Method| {
        let name = || foreign_spelling(&method.name).map_or_else(|| method.name.clone(), Str::from);
        method.modifiers.has(Modifiers::ABSTRACT) && method.is_listed() && own.find_member(cx, &name()).is_none()
    };
    abstract_complaint(own, class::members(cx, own)?.methods.values().filter(is_missing).map(|it| &it.name))
}

/// Refuses an instance of a class that lacks a method which PHP has declared abstract, and sets PHP's defaults.
pub fn complete(cx: &mut Cx, object: &Object) -> Result<()> {
    if let Some(complaint) = unimplemented(cx, Type::of_object(object)) {
        bail!(cx, TYPE_ERROR, "{complaint}");
    }
    instance::complete(cx, object)
}

/// `type.__call__` for a PHP class whose Python ancestors have their own way to make instances, or must refuse to.
pub fn instantiator(cx: &mut Cx, class: &'static Type) -> Option<creole_heap::Value> {
    let mut is_pythons =
        || attribute::overridden(cx, class, "__new__").is_some() || class.members.find(cx, ABSTRACT_METHODS).is_some();
    (class.is_mixed && class.language == &PHP && is_pythons()).then_some(())?;
    let call = TYPE.get(cx).members.find(cx, "__call__")?.clone();
    Some(function::bound(cx, call, class.value().clone()))
}

/// The classes and interfaces of PHP's library that a Python type counts as.
fn php_roles(cx: &mut Cx, own: &'static Type) -> Vec<&'static str> {
    let (payload, exception) = (own.shape.plan().payload, errors::EXCEPTION.get(cx));
    let mut has = |name| attribute::overridden(cx, own, name).is_some_and(|member| !member.is_null());
    let is_own_iterator = class::derives_from(own, "Traversable");
    let roles = [
        ("Closure", payload.is::<Function>() || payload.is::<Bound>()),
        ("PyException", own.is_subtype(exception) && !class::derives_from(own, "Throwable")),
        ("Generator", payload.is::<Generator>() && has("__next__")),
        ("IteratorAggregate", !payload.is::<Generator>() && !is_own_iterator && has("__iter__")),
        ("Countable", has("__len__")),
        ("ArrayAccess", has("__getitem__")),
        ("Stringable", (has("__str__") && !payload.is::<Thrown>()) || own.name == "int"),
    ];
    roles.into_iter().filter(|(_, applies)| *applies).map(|(role, _)| role).collect()
}

pub fn counts_as(cx: &mut Cx, own: &'static Type, wanted: &'static Type) -> bool {
    if wanted.language == &PYTHON {
        let role = match own.shape.plan().payload {
            payload if payload.is::<Thrown>() => errors::EXCEPTION.get(cx),
            payload if payload.is::<creole_vm::ClassObject>() => TYPE.get(cx),
            _ => OBJECT.get(cx),
        };
        return own.ruler == &PHP && role.is_subtype(wanted);
    }
    // The types of lists, strings and numbers have no instances that are objects to PHP.
    let is_plain =
        ClassInfo::definition(own).is_some() && own.shape.plan().payload.is::<creole_python_runtime::Boxed>();
    own.ruler == &PYTHON
        && !is_plain
        && class::is_internal(wanted)
        && php_roles(cx, own).into_iter().any(|role| names::builtin_class(cx, role).is_subtype(wanted))
}

/// Whether a value is a function of PHP's, bound or not.
pub fn is_php_closure(value: &creole_heap::Value) -> bool {
    callable::is_closure(value) && Type::of(value).is_some_and(|class| class.language == &PHP)
}
