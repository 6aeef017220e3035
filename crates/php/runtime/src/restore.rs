//! Objects from outside, as the libraries need them: no visibility, and no magic methods.

use crate::class::{self, Class};
use crate::errors::{Level, warn};
use crate::{throw, types};
use creole_bytecode::Modifiers;
use creole_heap::{Object, Str, Tag, Value};
use creole_vm::{Cx, Result, Type};

/// The class (`*` for a protected property) and the name in a key that a cast to array has made.
pub fn unmangle(key: &[u8]) -> (Option<&[u8]>, &[u8]) {
    match key.iter().rposition(|&byte| byte == 0).filter(|&end| end > 1 && key[0] == 0) {
        Some(end) => (Some(&key[1..end]), &key[end + 1..]),
        None => (None, key),
    }
}

/// Stores a value or a reference under such a key.
pub fn set_property(cx: &mut Cx, object: &Object, key: &Str, value: Value) -> Result<()> {
    let (class, (owner, name)) = (Type::of_object(object), unmangle(key));
    let slots = class.meta::<Class>().map_or(&[][..], |meta| &meta.members.get(cx).slots);
    let owner = owner.map(crate::names::restored);
    let owner = owner.as_deref();
    let other_owner = owner.filter(|owner| *owner != b"*" && !class.name.eq_ignore_ascii_case(owner));
    let declared = slots.iter().copied().enumerate().rfind(|(_, property)| {
        let is_private = property.modifiers.has(Modifiers::PRIVATE);
        *property.name == *name
            && other_owner
                .map_or(!is_private || property.owner == class, |owner| is_private && *property.owner.name == *owner)
    });
    if let Some((slot, property)) = declared {
        if value.tag() == Tag::Ref {
            crate::typed_reference::admit(cx, property, &value)?;
            object.slots_mut(cx)[slot] = value;
            crate::typed_reference::hold_all(cx, object);
        } else {
            object.slots_mut(cx)[slot] = types::for_property(cx, property, value)?;
        }
        return Ok(());
    }
    let name = String::from_utf8_lossy(name);
    match class::modifiers(class) {
        modifiers if modifiers.has(Modifiers::OPEN) || object.attribute(cx, key).is_some() => {}
        modifiers if modifiers.has(Modifiers::READONLY) => {
            throw!(cx, "Error", "Cannot create dynamic property {}::${name}", class.name)
        }
        _ => {
            warn(cx, Level::Deprecated, format!("Creation of dynamic property {}::${name} is deprecated", class.name))?
        }
    }
    object.set_attribute(cx, key, value);
    Ok(())
}

/// Whether a property is the inner state of a library's class, which programs never see.
pub fn is_hidden(property: &class::Property) -> bool {
    property.name.starts_with(b"__") && property.unit.unit.functions[property.unit.unit.main as usize].flags.internal
}

/// The methods by which a library's class changes what the language does with its objects.
pub(crate) const HOOKS: [&str; 12] = [
    // A list with a reference to an element, for a nested write; whether an element that exists counts as set.
    "__element",
    "__hasValue",
    // What `foreach` goes through instead of the object. Each of these three may give null, for the usual way.
    "__iterator",
    // The properties that a cast shows, and those that `get_object_vars` gives.
    "__toArray",
    "__variables",
    // An integer, or null if there is no order.
    "__compare",
    // Takes an operator's symbol and both operands; gives null if it does not apply.
    "__operate",
    "__toBool",
    // A number, or a string that spells one.
    "__toNumber",
    // A generator for `foreach` by reference.
    "__references",
    // Given a key, and whether it is an offset rather than a property's name: the object under it that a write is
    // about to change, and whether `empty` is false.
    "__holder",
    "__isFilled",
];

/// Calls one of the hooks, by its name in lower case, if the object's class has hidden state and that hook.
pub fn ask_library(cx: &mut Cx, object: &Value, key: &str, arguments: &[Value]) -> Result<Option<Value>> {
    let has_state = |meta: &Class| meta.members.get(cx).slots.first().is_some_and(|first| is_hidden(first));
    let class = Type::of(object).filter(|class| class.meta().is_some_and(has_state));
    let is_internal = |it: &class::Method| {
        it.function.payload::<creole_vm::Function>().is_some_and(|it| it.code.proto.flags.internal)
    };
    let mut lineage = std::iter::successors(class, |class| class::parent(class));
    let Some(method) = lineage.find_map(|class| class::method(cx, class, key).filter(is_internal)) else {
        return Ok(None);
    };
    crate::callable::call(cx, method.function, &[std::slice::from_ref(object), arguments].concat()).map(Some)
}

/// What a library's class gives for a read whose purpose it wants to know.
pub(crate) fn read_for(cx: &mut Cx, object: &Value, key: Value, is_offset: bool, flags: u32) -> Result<Option<Value>> {
    use crate::purpose::{EMPTINESS, HOLDER, QUIET};
    let hook = match flags & QUIET {
        0 if flags & HOLDER != 0 => "__holder",
        QUIET if flags & EMPTINESS != 0 => "__isfilled",
        _ => return Ok(None),
    };
    ask_library(cx, object, hook, &[key, is_offset.into()])
}
