//! What a class takes from its traits.

use crate::class::{self, Class};
use crate::names::restored;
use crate::{compare, names};
use creole_bytecode::{ClassPlan, Initial, MemberKind, MemberPlan, Modifiers};
use creole_heap::{HashMap, Str};
use creole_vm::{Cx, Linked, Result, Type};

/// A member, with the unit that declares it.
#[derive(Clone)]
pub(crate) struct Declared {
    pub unit: &'static Linked,
    pub plan: &'static MemberPlan,
    pub name: Str,
    pub modifiers: Modifiers,
    /// The trait that it comes from.
    pub from: Option<&'static Type>,
}

impl Declared {
    /// Whether its value is computed by code that its unit leaves out, as one does that is only being checked.
    fn has_no_code(&self) -> bool {
        matches!(self.plan.initial, Initial::Function(index) if self.unit.unit.functions[index as usize].code.is_empty())
    }
}

#[derive(Default)]
pub(crate) struct Flattened {
    pub members: Vec<Declared>,
    /// Members that were left out, each with the one that must agree with it.
    pub repeated: Vec<(Declared, Declared)>,
    positions: HashMap<(u8, Str), usize>,
}

/// The key of a method in a class's table.
pub(crate) fn method_key(name: &Str) -> Str {
    if name.starts_with(b"$") { name.clone() } else { names::lowercase(name) }
}

fn members_of(used: &'static Type) -> &'static [Declared] {
    used.meta::<Class>().map_or(&[], |meta| &meta.declared)
}

fn has_method(used: &'static Type, name: &str) -> bool {
    members_of(used)
        .iter()
        .any(|it| it.plan.kind == MemberKind::Method && it.name.eq_ignore_ascii_case(&restored(name)))
}

fn check_rules(cx: &mut Cx, plan: &ClassPlan, traits: &[&'static Type]) -> std::result::Result<(), String> {
    let mut find = |name: &String| match names::declared(cx, names::CLASSES, &name.into())
        .as_ref()
        .and_then(Type::from_value)
    {
        None => Err(format!("Could not find trait {name}")),
        Some(it) if !class::modifiers(it).has(Modifiers::TRAIT) => {
            Err(format!("Class {} is not a trait, Only traits may be used in 'as' and 'insteadof' statements", it.name))
        }
        Some(it) if !traits.contains(&it) => Err(format!("Required Trait {} wasn't added to {}", it.name, plan.name)),
        Some(it) => Ok(it),
    };
    let mut excluded = Vec::new();
    for rule in &plan.aliases {
        let (method, from) = (&rule.method, rule.from.as_ref().map(&mut find).transpose()?);
        let having: Vec<_> = traits.iter().filter(|it| has_method(it, method)).map(|it| &it.name).collect();
        match (from, &having[..]) {
            (Some(from), _) if !has_method(from, method) => {
                let kind = if rule.instead_of.is_empty() { "An alias" } else { "A precedence rule" };
                return Err(format!("{kind} was defined for {}::{method} but this method does not exist", from.name));
            }
            (None, []) => {
                let alias = rule.new_name.as_ref().map(|name| format!(" ({name})")).unwrap_or_default();
                return Err(format!(
                    "An alias{alias} was defined for method {method}(), but this method does not exist"
                ));
            }
            (None, [first, second, ..]) => {
                let problem =
                    format!("An alias was defined for method {method}(), which exists in both {first} and {second}.");
                return Err(format!("{problem} Use {first}::{method} or {second}::{method} to resolve the ambiguity"));
            }
            _ => {}
        }
        for other in &rule.instead_of {
            let entry = (find(other)?, method.to_ascii_lowercase());
            let name = &entry.0.name;
            if excluded.contains(&entry) {
                let problem = format!("Failed to evaluate a trait precedence ({method}).");
                return Err(format!("{problem} Method of trait {name} was defined to be excluded multiple times"));
            } else if Some(entry.0) == from {
                let problem =
                    format!("Inconsistent insteadof definition. The method {method} is to be used from {name},");
                return Err(format!("{problem} but {name} is also on the exclude list"));
            }
            excluded.push(entry);
        }
    }
    Ok(())
}

impl Flattened {
    fn add(&mut self, class: &str, member: Declared) -> std::result::Result<(), String> {
        let key = match member.plan.kind {
            MemberKind::Method => (0, method_key(&member.name)),
            kind => (1 + u8::from(kind == MemberKind::Attribute), member.name.clone()),
        };
        let position = *self.positions.entry(key).or_insert(self.members.len());
        let Some(known) = self.members.get_mut(position) else {
            self.members.push(member);
            return Ok(());
        };
        match (known.from, member.from) {
            _ if std::ptr::eq(known.plan, member.plan) && known.modifiers == member.modifiers => {}
            _ if member.plan.kind != MemberKind::Method || member.modifiers.has(Modifiers::ABSTRACT) => {
                self.repeated.push((member, known.clone()));
            }
            (Some(_), _) if known.modifiers.has(Modifiers::ABSTRACT) => {
                self.repeated.push((std::mem::replace(known, member.clone()), member));
            }
            (Some(first), Some(second)) if !member.name.starts_with(b"$") => {
                let subject = format!(
                    "Trait method {}::{} has not been applied as {class}::{}",
                    second.name, member.plan.name, member.name
                );
                return Err(format!("{subject}, because of collision with {}::{}", first.name, known.name));
            }
            _ => {}
        }
        Ok(())
    }
}

/// The members that a class declares, then those that its traits give it.
pub(crate) fn flatten(
    cx: &mut Cx,
    unit: &'static Linked,
    plan: &'static ClassPlan,
    traits: &[&'static Type],
) -> std::result::Result<Flattened, String> {
    check_rules(cx, plan, traits)?;
    let (mut all, is_readonly) = (Flattened::default(), plan.modifiers.has(Modifiers::READONLY));
    for member in &plan.members {
        let modifiers =
            member.modifiers | Modifiers::READONLY.when(is_readonly && member.kind == MemberKind::Attribute);
        all.add(&plan.name, Declared { unit, plan: member, name: restored(&member.name), modifiers, from: None })?;
    }
    for &used in traits {
        let is_used = |name: &String| used.name.eq_ignore_ascii_case(&restored(name));
        for mut member in members_of(used).iter().map(|it| Declared { from: Some(used), ..it.clone() }) {
            if member.plan.kind == MemberKind::Attribute && plan.modifiers.has(Modifiers::ENUM) {
                return Err(format!("Enum {} cannot include properties", plan.name));
            } else if member.plan.kind == MemberKind::Attribute
                && is_readonly
                && !member.modifiers.has(Modifiers::READONLY)
            {
                let (own, other) = (&plan.name, &used.name);
                return Err(format!(
                    "Readonly class {own} cannot use trait with a non-readonly property {other}::${}",
                    member.name
                ));
            }
            let (name, original) = (member.name.clone(), member.modifiers);
            let rules = plan.aliases.iter().filter(|it| {
                member.plan.kind == MemberKind::Method && name.eq_ignore_ascii_case(&restored(&it.method))
            });
            for rule in rules.clone().filter(|rule| rule.from.as_ref().is_none_or(is_used)) {
                let modifiers = match rule.visibility {
                    None => original,
                    Some(Modifiers::FINAL) => original | Modifiers::FINAL,
                    Some(new) => original.without(Modifiers::PRIVATE | Modifiers::PROTECTED) | new,
                };
                match &rule.new_name {
                    Some(name) => {
                        all.add(&plan.name, Declared { name: restored(name), modifiers, ..member.clone() })?
                    }
                    None => member.modifiers = modifiers,
                }
            }
            if !rules.flat_map(|rule| &rule.instead_of).any(is_used) {
                all.add(&plan.name, member)?;
            }
        }
    }
    Ok(all)
}

/// What is wrong with two definitions of one property or constant, if they differ.
pub(crate) fn disagreement(
    cx: &mut Cx,
    class: &'static Type,
    later: &Declared,
    first: &Declared,
) -> Result<Option<String>> {
    let [one, other] = [first, later].map(|it| &it.from.unwrap_or(class).name);
    let (own, name) = (&class.name, &later.name);
    let has_hooks = |it: &Declared| {
        members_of(it.from.unwrap_or(class)).iter().any(|it| it.name.starts_with(format!("${name}::").as_bytes()))
    };
    if first.plan.kind == MemberKind::Case {
        return Ok(Some(format!(
            "Cannot use trait {other}, because {other}::{name} conflicts with enum case {own}::{name}"
        )));
    } else if later.plan.kind == MemberKind::Attribute && (has_hooks(first) || has_hooks(later)) {
        let subject =
            format!("{one} and {other} define the same hooked property (${name}) in the composition of {own}.");
        return Ok(Some(
            subject + " Conflict resolution between hooked properties is currently not supported. Class was composed",
        ));
    }
    let spelling = |it: &Declared| it.plan.constraint.as_ref().map(|constraint| constraint.spelling.to_lowercase());
    let modifiers = |it: &Declared| it.modifiers.without(Modifiers::PROMOTED);
    let mut value = |it: &Declared| {
        let value = class::evaluate(cx, it.unit, &it.plan.initial, Some(class))?;
        Ok(if value.is_unset() && it.plan.constraint.is_none() { creole_heap::Value::NULL } else { value })
    };
    if modifiers(later) == modifiers(first) && spelling(later) == spelling(first) {
        if later.has_no_code() || first.has_no_code() {
            return Ok(None);
        }
        let (own, other) = (value(later)?, value(first)?);
        if compare::same(cx, &own, &other)? {
            return Ok(None);
        }
    }
    let what = if later.plan.kind == MemberKind::Attribute { "property ($" } else { "constant (" };
    let subject =
        format!("{one} and {other} define the same {what}{}) in the composition of {}.", later.name, class.name);
    Ok(Some(subject + " However, the definition differs and is considered incompatible. Class was composed"))
}
