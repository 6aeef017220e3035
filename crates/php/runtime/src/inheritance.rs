//! The rules between a class and its relatives that need no other class to judge. Each gives the problem, if any.

use crate::class::{self, Members, Method, Property, kind_word, privacy, visibility_word};
use creole_bytecode::{ClassPlan, MemberKind, Modifiers, Relation};
use creole_vm::Type;
use std::fmt::Display;

pub(crate) fn capitalised(text: &str) -> String {
    text[..1].to_uppercase() + &text[1..]
}

pub(crate) fn relative(plan: &ClassPlan, relation: Relation, relative: &Type) -> Option<String> {
    let (own, other, modifiers) = (&plan.name, &relative.name, class::modifiers(relative));
    let is_readonly = plan.modifiers.has(Modifiers::READONLY);
    Some(match (relation, kind_word(modifiers)) {
        (Relation::Extends, "class") if modifiers.has(Modifiers::FINAL) => {
            format!("Class {own} cannot extend final class {other}")
        }
        (Relation::Extends, "class") if is_readonly == modifiers.has(Modifiers::READONLY) => return None,
        (Relation::Extends, "class") if is_readonly => {
            format!("Readonly class {own} cannot extend non-readonly class {other}")
        }
        (Relation::Extends, "class") => format!("Non-readonly class {own} cannot extend readonly class {other}"),
        (Relation::Extends, kind) => format!("Class {own} cannot extend {kind} {other}"),
        (Relation::Implements, "interface") | (Relation::Uses, "trait") => return None,
        (Relation::Implements, _) => format!("{own} cannot implement {other} - it is not an interface"),
        (Relation::Uses, _) => format!("{own} cannot use {other} - it is not a trait"),
    })
}

/// The interfaces that only some classes may have.
pub(crate) fn special_interfaces(class: &Type, plan: &ClassPlan) -> Option<String> {
    let (own, has) = (&plan.name, |name| class::derives_from(class, name));
    let (is_enum, kind) = (plan.modifiers.has(Modifiers::ENUM), capitalised(kind_word(plan.modifiers)));
    Some(match () {
        () if plan.modifiers.has(Modifiers::INTERFACE) => return None,
        () if has("Throwable") && is_enum => format!("Enum {own} cannot implement interface Throwable"),
        () if has("DateTimeInterface") && !has("DateTime") && !has("DateTimeImmutable") => {
            "DateTimeInterface can't be implemented by user classes".into()
        }
        () if has("Throwable") && !has("Exception") && !has("Error") => {
            format!("{kind} {own} cannot implement interface Throwable, extend Exception or Error instead")
        }
        () if has("BackedEnum") && !is_enum => format!("Non-enum class {own} cannot implement interface BackedEnum"),
        () if has("UnitEnum") && !is_enum => format!("Non-enum class {own} cannot implement interface UnitEnum"),
        () if has("BackedEnum") && class.slots.len() < 2 => {
            format!("Non-backed enum {own} cannot implement interface BackedEnum")
        }
        () if has("Serializable") && is_enum => format!("Enum {own} cannot implement the Serializable interface"),
        () if has("Iterator") && has("IteratorAggregate") => {
            format!("Class {own} cannot implement both Iterator and IteratorAggregate")
        }
        () if has("Traversable")
            && !has("Iterator")
            && !has("IteratorAggregate")
            && !plan.modifiers.has(Modifiers::ABSTRACT) =>
        {
            format!("{kind} {own} must implement interface Traversable as part of either Iterator or IteratorAggregate")
        }
        () => return None,
    })
}

pub(crate) fn enum_magic(plan: &ClassPlan, members: &Members) -> Option<String> {
    const MAGIC: [&str; 14] = [
        "__construct",
        "__destruct",
        "__clone",
        "__get",
        "__set",
        "__unset",
        "__isset",
        "__toString",
        "__debugInfo",
        "__serialize",
        "__unserialize",
        "__sleep",
        "__wakeup",
        "__set_state",
    ];
    let is_declared = |name: &&str| members.methods.values().any(|it| it.name.eq_ignore_ascii_case(name.as_bytes()));
    let name = MAGIC.into_iter().filter(|_| plan.modifiers.has(Modifiers::ENUM)).find(is_declared)?;
    Some(format!("Enum {} cannot include magic method {name}", plan.name))
}

fn access_level(subject: impl Display, own: Modifiers, other: Modifiers, parent: &Type) -> Option<String> {
    let subject = (privacy(own) > privacy(other)).then(|| subject.to_string())?;
    let kind =
        if subject.ends_with(')') || subject.contains('$') { "class" } else { kind_word(class::modifiers(parent)) };
    let (word, weaker) = (visibility_word(other), if privacy(other) == 0 { "" } else { " or weaker" });
    Some(format!("Access level to {subject} must be {word} (as in {kind} {}){weaker}", parent.name))
}

/// Whether a method is bound by the signature and the visibility of one that it overrides.
pub(crate) fn binds(parent: &Method) -> bool {
    let is_free = parent.modifiers.has(Modifiers::PRIVATE) || parent.name.eq_ignore_ascii_case(b"__construct");
    !is_free || parent.modifiers.has(Modifiers::ABSTRACT)
}

pub(crate) fn method(child: &Method, parent: &Method) -> Option<String> {
    let (own, other) = (|it| child.modifiers.has(it), |it| parent.modifiers.has(it));
    let name = std::fmt::from_fn(|out| write!(out, "{}::{}()", parent.declarer().name, parent.name));
    let class = &child.owner.name;
    Some(match () {
        () if other(Modifiers::PRIVATE)
            && !other(Modifiers::ABSTRACT)
            && !child.name.eq_ignore_ascii_case(b"__construct") =>
        {
            return None;
        }
        () if other(Modifiers::FINAL) && parent.is_listed() => format!("Cannot override final method {name}"),
        () if other(Modifiers::FINAL) => format!("Cannot override final property hook {name}"),
        () if own(Modifiers::SHARED) && !other(Modifiers::SHARED) => {
            format!("Cannot make non static method {name} static in class {class}")
        }
        () if other(Modifiers::SHARED) && !own(Modifiers::SHARED) => {
            format!("Cannot make static method {name} non static in class {class}")
        }
        () if !parent.is_listed() || !binds(parent) => return None,
        () if own(Modifiers::ABSTRACT) && !other(Modifiers::ABSTRACT) => {
            format!("Cannot make non abstract method {name} abstract in class {class}")
        }
        () => access_level(format_args!("{class}::{}()", child.name), child.modifiers, parent.modifiers, parent.owner)?,
    })
}

/// A property or a constant, against one that is not private.
pub(crate) fn value(child: &Property, parent: &Property) -> Option<String> {
    let (own, other) = (child.label(), parent.label());
    let differs = |modifier| child.modifiers.has(modifier) != parent.modifiers.has(modifier);
    let redeclared = |modifier, [has, lacks]: [&str; 2]| {
        let (before, after) = if parent.modifiers.has(modifier) { (has, lacks) } else { (lacks, has) };
        format!(
            "Cannot redeclare {before} {}{other} as {after} {own}",
            if modifier == Modifiers::READONLY { "property " } else { "" }
        )
    };
    let (writers, may_write) =
        (parent.set_visibility(), !parent.modifiers.has(Modifiers::VIRTUAL) || parent.hook(class::Hook::Set).is_some());
    Some(match () {
        () if parent.modifiers.has(Modifiers::FINAL) && child.kind == MemberKind::Attribute => {
            format!("Cannot override final property {other}")
        }
        () if parent.modifiers.has(Modifiers::FINAL) => format!("{own} cannot override final constant {other}"),
        () if differs(Modifiers::SHARED) => redeclared(Modifiers::SHARED, ["static", "non static"]),
        () if differs(Modifiers::READONLY) && !parent.modifiers.has(Modifiers::ABSTRACT) => {
            redeclared(Modifiers::READONLY, ["readonly", "non-readonly"])
        }
        () if may_write && privacy(child.set_visibility()) > privacy(writers).max(privacy(parent.modifiers)) => {
            let (level, weaker) =
                if privacy(writers) == 0 { ("omitted", "") } else { ("protected(set)", " or weaker") };
            format!("Set access level of {own} must be {level} (as in class {}){weaker}", parent.owner.name)
        }
        () => access_level(&own, child.modifiers, parent.modifiers, parent.owner)?,
    })
}

/// The rules for a property's hooks that depend on whether it inherits a stored value.
pub(crate) fn hooks(property: &Property) -> Option<String> {
    let is_virtual = property.modifiers.has(Modifiers::VIRTUAL);
    let gets_reference = property
        .hook(class::Hook::Get)
        .and_then(|it| it.source)
        .is_some_and(|(_, it)| it.declaration.returns_reference);
    if is_virtual && !matches!(property.plan.initial, creole_bytecode::Initial::None) {
        return Some(format!("Cannot specify default value for virtual hooked property {}", property.label()));
    }
    let (class, name) = (&property.owner.name, &property.name);
    (!is_virtual && gets_reference && property.hook(class::Hook::Set).is_some())
        .then(|| format!("Get hook of backed property {class}::{name} with set hook may not return by reference"))
}

pub(crate) fn unimplemented(plan: &ClassPlan, members: &Members) -> Option<String> {
    let is_abstract = plan.modifiers.has(Modifiers::ABSTRACT);
    let counts =
        |it: &&Method| it.modifiers.has(Modifiers::ABSTRACT) && (!is_abstract || it.modifiers.has(Modifiers::PRIVATE));
    let (methods, hooks): (Vec<_>, Vec<_>) = members.methods.values().filter(counts).partition(|it| it.is_listed());
    let missing: Vec<_> = methods.iter().chain(&hooks).map(|it| format!("{}::{}", it.owner.name, it.name)).collect();
    if missing.is_empty() || plan.modifiers.has(Modifiers::INTERFACE | Modifiers::TRAIT) {
        return None;
    }
    let (count, s, own) = (missing.len(), if missing.len() == 1 { "" } else { "s" }, &plan.name);
    let list = missing[..count.min(3)].join(", ") + if count > 3 { ", ..." } else { "" };
    Some(match plan.modifiers.has(Modifiers::ENUM | Modifiers::ANONYMOUS) || is_abstract {
        true => format!(
            "{} {own} must implement {count} abstract method{s} ({list})",
            capitalised(kind_word(plan.modifiers))
        ),
        false => format!(
            "Class {own} contains {count} abstract method{s} and must therefore be declared abstract or implement the remaining method{s} ({list})"
        ),
    })
}
