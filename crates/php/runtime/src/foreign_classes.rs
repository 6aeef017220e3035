//! The tables of members that PHP keeps for another language's classes.

use crate::class::{self, Members, Method, Ordered};
use crate::traits::method_key;
use crate::{PHP, callable};
use creole_bytecode::Modifiers;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Function, Type};
use std::cell::RefCell;
use std::collections::HashMap;
use std::rc::Rc;

/// The special methods, as another language and as PHP names them.
pub const SPECIAL_NAMES: [(&str, &str); 4] =
    [("__init__", "__construct"), ("__del__", "__destruct"), ("__str__", "__toString"), ("__call__", "__invoke")];

pub(crate) fn own_spelling(name: &Str) -> Str {
    SPECIAL_NAMES.iter().find(|(foreign, _)| name == foreign).map_or_else(|| name.clone(), |&(_, own)| own.into())
}

/// What another language calls a method, if that is not its name.
pub fn foreign_spelling(name: &[u8]) -> Option<&'static str> {
    SPECIAL_NAMES.iter().find(|(_, own)| name.eq_ignore_ascii_case(own.as_bytes())).map(|(foreign, _)| *foreign)
}

fn add_declared(members: &mut Members, ancestor: &'static Type, own: &Members) {
    for (key, method) in own.methods.iter().filter(|(_, method)| method.owner == ancestor) {
        if !method.modifiers.has(Modifiers::ABSTRACT) || !members.methods.contains_key(key) {
            members.methods.insert(key.clone(), method.clone());
        }
    }
    members.properties.extend(own.properties.iter().map(|(name, property)| (name.clone(), *property)));
    members.constants_by_name.extend(own.constants_by_name.iter().map(|(name, constant)| (name.clone(), *constant)));
    if own.slots.len() >= members.slots.len() {
        members.slots.clone_from(&own.slots);
    }
}

fn add_functions(cx: &Cx, members: &mut Members, owner: &'static Type) {
    let is_written = |value: &Value| value.payload::<Function>().is_some_and(|it| it.code.builtin.is_none());
    for (name, function) in owner.members.iter(cx).filter(|(_, it)| is_written(it)) {
        let (name, function) = (name.as_str().map(own_spelling).unwrap_or_default(), function.clone().pin());
        // It cannot say who may call it, so it keeps the visibility of what it overrides.
        let overridden = members
            .methods
            .get(&method_key(&name))
            .filter(|it| it.modifiers.has(Modifiers::PROTECTED) && name != "__construct");
        let (modifiers, root) = overridden.map_or((Modifiers::PUBLIC, owner), |it| (Modifiers::PROTECTED, it.root));
        members.methods.insert(method_key(&name), Method { name, function, modifiers, owner, root, source: None });
    }
}

/// What a class has from PHP's classes, and the functions that it has from others.
pub fn members_of(cx: &Cx, class: &'static Type) -> Members {
    if let Some(known) = class::members(cx, class) {
        return known.clone();
    }
    let mut members = Members::default();
    for &ancestor in class.ancestors().iter().rev() {
        match class::members(cx, ancestor).filter(|_| ancestor.language == &PHP) {
            Some(own) => add_declared(&mut members, ancestor, own),
            None => add_functions(cx, &mut members, ancestor),
        }
    }
    members.constants = members.constants_by_name.values().copied().collect();
    members
}

/// The complaint about a method that cannot take the arguments that the one it overrides does.
pub fn arity_problem(child: &Method, parent: &Method) -> Option<String> {
    let range = |method: &Method| {
        let code = method
            .source
            .map(|(_, proto)| proto)
            .or_else(|| Some(method.function.payload::<Function>()?.code.proto))?;
        let positional = code.signature.parameters.get(1..code.signature.positional())?;
        let most =
            if code.signature.takes_rest || code.flags.drops_foreign_surplus { usize::MAX } else { positional.len() };
        Some((positional.iter().filter(|it| !it.optional).count(), positional.len(), most))
    };
    let ((fewest, _, most), (needed, listed, _)) = (range(child)?, range(parent)?);
    let is_free = !crate::inheritance::binds(parent);
    let (own, other) = (
        format!("{}::{}()", class::short_name(child.owner), child.name),
        format!("{}::{}()", class::short_name(parent.owner), parent.name),
    );
    (!is_free && (fewest > needed || most < listed)).then(|| {
        format!(
            "Declaration of {own} must be compatible with {other}, which takes {listed} argument{}",
            if listed == 1 { "" } else { "s" }
        )
    })
}

/// A value's address stands for it here, since all that matters is whether a class has been given another member.
fn fingerprint(cx: &Cx, class: &Type) -> u64 {
    let members = class.ancestors().iter().flat_map(|ancestor| ancestor.members.iter(cx));
    members.filter(|(_, it)| it.as_object().is_some()).fold(0, |sum, (_, it)| sum.rotate_left(7) ^ it.bits())
}

#[derive(Default)]
struct Listings(RefCell<HashMap<usize, (u64, Methods)>>);

type Methods = Rc<Ordered<Method>>;

/// All the methods of another language's class, its builtin and static ones too.
fn foreign_methods(cx: &mut Cx, class: &'static Type) -> Methods {
    let (known, key, fingerprint) = (&cx.state::<Listings>().0, class.shape.address(), fingerprint(cx, class));
    if let Some((_, methods)) = known.borrow().get(&key).filter(|(then, _)| *then == fingerprint) {
        return methods.clone();
    }
    let mut methods = members_of(cx, class).methods;
    for &owner in class.ancestors().iter().filter(|it| it.language != &PHP && !it.parents.is_empty()) {
        for (name, member) in owner.members.pairs(cx) {
            let (function, modifiers) = match cx.liaison().shared_method(cx, &member) {
                Some((function, true)) => (function, Modifiers::SHARED),
                Some((function, false)) => (callable::ignoring_receiver(cx, function), Modifiers::SHARED),
                None if member.payload::<Function>().is_some() => (member, Modifiers::PUBLIC),
                None => continue,
            };
            let name = name.as_str().map(own_spelling).unwrap_or_default();
            let method =
                || Method { name: name.clone(), function: function.pin(), modifiers, owner, root: owner, source: None };
            methods.entry(method_key(&name)).or_insert_with(method);
        }
    }
    let methods = Rc::new(methods);
    known.borrow_mut().insert(key, (fingerprint, methods.clone()));
    methods
}

/// The methods to show a program that asks.
pub fn listed_methods(cx: &mut Cx, class: &'static Type) -> Vec<Method> {
    let shown = |methods: &Ordered<Method>| methods.values().filter(|it| it.is_shown()).cloned().collect();
    match class::members(cx, class).filter(|_| class.language == &PHP) {
        Some(members) => shown(&members.methods),
        None => shown(&foreign_methods(cx, class)),
    }
}

/// One of those, by its name in any case.
pub fn listed_method(cx: &mut Cx, class: &'static Type, name: &Str) -> Option<Method> {
    let key = crate::names::lowercase(name);
    let found = if class.language == &PHP {
        class::method_named(cx, class, &key)
    } else {
        foreign_methods(cx, class).get(&key).cloned()
    };
    found.filter(Method::is_shown)
}

/// The interfaces of a class, with those of the library that one of another language counts as having.
pub fn listed_interfaces(cx: &mut Cx, class: &'static Type) -> Vec<&'static Type> {
    let mut all: Vec<_> = class::interfaces(class).collect();
    if class.ruler != &PHP {
        let roles =
            ["Traversable", "Iterator", "IteratorAggregate", "Countable", "ArrayAccess", "Stringable", "Throwable"];
        for role in roles.map(|role| crate::names::builtin_class(cx, role)) {
            if !all.contains(&role) && cx.liaison().counts_as(cx, class, role) {
                all.push(role);
            }
        }
    }
    all
}
