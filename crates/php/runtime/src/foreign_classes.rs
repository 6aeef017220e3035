//! The tables of members that PHP keeps for another language's classes.

use crate::PHP;
use crate::class::{self, Members, Method};
use crate::traits::method_key;
use creole_bytecode::Modifiers;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Function, Type};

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
