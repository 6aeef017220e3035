//! Building a class's tables of members: its own first, then what it inherits.

use crate::class::{self, Class, Hook, Members, Method, Property, Storage};
use crate::compose::{refuse, takes_slot};
use crate::errors::{Level, fatal_at};
use crate::foreign_classes::{self, own_spelling};
use crate::traits::{Declared, method_key};
use crate::variance::Obligation;
use crate::{NativeClass, PHP, callable, enums, inheritance};
use creole_bytecode::{Initial, MemberKind, Modifiers, Tags};
use creole_heap::Str;
use creole_vm::{Accepts, Builtin, Cx, Raised, Result, Type};

fn hook_key(property: &Str, hook: Hook) -> Str {
    [b"$", &property[..], b"::", hook.word().as_bytes()].concat().into()
}

pub(crate) struct Merger {
    class: &'static Type,
    meta: &'static Class,
    inherited: Members,
    members: Members,
    obligations: Vec<Obligation>,
    boxes_run: creole_heap::HashSet<usize>,
}

impl Merger {
    pub fn new(class: &'static Type, meta: &'static Class, inherited: Members) -> Self {
        let mut members = Members { slots: inherited.slots.clone(), ..Members::default() };
        let own_methods = meta.declared.iter().filter(|member| member.plan.kind == MemberKind::Method).count();
        members.methods.reserve_exact(own_methods + inherited.methods.len());
        Self { class, meta, inherited, members, obligations: Vec::new(), boxes_run: Default::default() }
    }

    fn refuse(&self, cx: &mut Cx, problem: &str) -> Raised {
        refuse(cx, self.meta.unit, self.meta.plan, problem)
    }

    fn refuse_method(&self, cx: &mut Cx, method: &Method, problem: &str) -> Raised {
        match method.source.filter(|(_, proto)| !proto.flags.internal) {
            Some((unit, proto)) => fatal_at(cx, Level::CompileError, problem, (&unit.unit.path, proto.line)),
            None => self.refuse(cx, problem),
        }
    }

    fn method(&mut self, cx: &mut Cx, member: &Declared) -> Result<Method> {
        let (Initial::Function(index) | Initial::Defined { by: index, .. }) = member.plan.initial else {
            unreachable!("a method has code")
        };
        let (owner, code) = (self.class, member.unit.code(cx, index, Some(self.class))?);
        let (mut function, mut source) = (cx.function(code, Vec::new()), Some((member.unit, code.proto)));
        if let Some(given) = crate::built::method_for(cx, owner, member.plan)? {
            (function, source) = (given.0, Some(given.1));
        } else if let Initial::Defined { name, declared, .. } = &member.plan.initial {
            if self.boxes_run.insert(std::ptr::from_ref(code) as usize) {
                callable::call(cx, &function, &[])?;
            }
            (function, source) = (
                cx.link_cell(member.unit, name).get(cx).clone(),
                Some((member.unit, &member.unit.unit.functions[*declared as usize])),
            );
        }
        Ok(Method {
            name: own_spelling(&member.name),
            function: function.pin(),
            modifiers: member.modifiers,
            owner,
            root: owner,
            source,
        })
    }

    fn add_value(&mut self, cx: &mut Cx, member: &Declared) {
        let (plan, owner, mut modifiers) = (member.plan, self.class, member.modifiers);
        let table = self.inherited.properties.get(&member.name).filter(|_| plan.kind == MemberKind::Attribute);
        let overridden = table.filter(|known| !known.modifiers.has(Modifiers::PRIVATE));
        if overridden.is_some_and(|it| !it.modifiers.has(Modifiers::VIRTUAL)) {
            modifiers = modifiers.without(Modifiers::VIRTUAL);
        }
        let storage = match overridden {
            _ if !takes_slot(member) => Storage::Cell(cx.environment_slot(), 0.into()),
            Some(Property { storage: Storage::Slot(slot), .. }) => Storage::Slot(*slot),
            _ => Storage::Slot(self.members.slots.len()),
        };
        let property = &*Box::leak(Box::new(Property {
            name: cx.intern(&member.name),
            kind: plan.kind,
            modifiers,
            owner,
            root: overridden.map_or(owner, |it| it.root),
            constraint: plan.constraint.as_ref(),
            plan,
            unit: member.unit,
            storage,
            hooks: Default::default(),
            accepts: Accepts::new(plan.constraint.as_ref().map_or(Tags::PLAIN, |constraint| constraint.tags)),
            tied: Default::default(),
        }));
        match property.storage {
            Storage::Slot(slot) if slot < self.members.slots.len() => self.members.slots[slot] = property,
            Storage::Slot(_) if !self.meta.modifiers.has(Modifiers::INTERFACE) => self.members.slots.push(property),
            _ => {}
        }
        self.list(property);
    }

    fn list(&mut self, property: &'static Property) {
        if property.kind == MemberKind::Attribute {
            self.members.properties.insert(property.name.clone(), property);
        } else {
            self.members.constants.push(property);
            self.members.constants_by_name.insert(property.name.clone(), property);
        }
    }

    /// A method in Rust takes its modifiers and types from one of the same name in the class's source.
    fn add_natives(&mut self, cx: &mut Cx, table: &'static [Builtin], modifiers: Modifiers) {
        for builtin in table {
            let (owner, name) = (self.class, Str::from(builtin.name));
            let function = cx.builtin(&PHP, builtin, &format!("{}::", owner.name)).pin();
            let plain = Method { name, function, modifiers, owner, root: owner, source: None };
            let method = self.members.methods.entry(method_key(&plain.name)).or_insert(plain);
            (method.function, method.modifiers) = (function, method.modifiers.without(Modifiers::ABSTRACT));
        }
    }

    pub fn add_own(&mut self, cx: &mut Cx, native: Option<&NativeClass>) -> Result<()> {
        if self.meta.modifiers.has(Modifiers::ENUM) {
            self.add_natives(cx, enums::methods(self.class.slots.len() > 1), Modifiers::SHARED);
        }
        for member in &self.meta.declared {
            if member.plan.kind != MemberKind::Method {
                self.add_value(cx, member);
            } else if member.from.is_some() && self.members.methods.contains_key(&method_key(&member.name)) {
                // An enum's own methods hide a trait's.
            } else if let Some(native) =
                self.method(cx, member).map(|it| self.members.methods.insert(method_key(&it.name), it))?
            {
                return Err(
                    self.refuse(cx, &format!("Cannot redeclare {}::{}()", self.class.name, method_key(&native.name)))
                );
            }
        }
        if let Some(native) = native {
            self.add_natives(cx, native.methods, Modifiers::PUBLIC);
            self.add_natives(cx, native.static_methods, Modifiers::SHARED);
        }
        Ok(())
    }

    fn require(&mut self, cx: &mut Cx, child: &Method, parent: &Method) -> Result<()> {
        if let Some(problem) = inheritance::method(child, parent)
            .filter(|_| !class::is_internal(self.class) && parent.owner.language == &PHP)
        {
            return Err(self.refuse_method(cx, child, &problem));
        } else if [child, parent]
            .iter()
            .any(|it| it.source.map_or(it.owner.language != &PHP, |(_, proto)| proto.language != PHP.name))
        {
            let problem = foreign_classes::arity_problem(child, parent).filter(|_| parent.owner.language == &PHP);
            return problem.map_or(Ok(()), |problem| Err(self.refuse_method(cx, child, &problem)));
        } else if inheritance::binds(parent) {
            self.obligations.push(Obligation::Method(child.clone(), parent.clone()));
        }
        Ok(())
    }

    fn is_abstract_of_trait(&self, method: &Method) -> bool {
        let is_borrowed =
            |it: &Declared| it.from.is_some() && it.plan.kind == MemberKind::Method && it.name == method.name;
        method.modifiers.has(Modifiers::ABSTRACT)
            && method.owner == self.class
            && self.meta.declared.iter().any(is_borrowed)
    }

    fn inherit_method(&mut self, cx: &mut Cx, key: &Str, parent: &Method) -> Result<()> {
        let Some(child) = self.members.methods.get(key).cloned() else {
            let property = key.strip_prefix(b"$").map(|rest| Str::new(&rest[..rest.len() - "::get".len()]));
            let property =
                property.and_then(|name| self.members.properties.get(&name)).filter(|it| it.owner != parent.owner);
            let is_met = property.is_some_and(|it| {
                let can_do = !it.modifiers.has(Modifiers::VIRTUAL)
                    && (key.ends_with(b"get") || !it.modifiers.has(Modifiers::READONLY));
                parent.modifiers.has(Modifiers::PRIVATE) || (parent.modifiers.has(Modifiers::ABSTRACT) && can_do)
            });
            if let Some(&property) =
                property.filter(|_| is_met && key.ends_with(b"set") && !parent.modifiers.has(Modifiers::PRIVATE))
            {
                self.obligations.push(Obligation::Stored(property, parent.clone()));
            }
            (!is_met).then(|| self.members.methods.insert(key.clone(), parent.clone()));
            return Ok(());
        };
        if std::ptr::eq(child.function, parent.function) {
            return Ok(());
        } else if !parent.modifiers.has(Modifiers::ABSTRACT) && self.is_abstract_of_trait(&child) {
            self.members.methods[key] = parent.clone();
            return self.require(
                cx,
                parent,
                &Method { modifiers: child.modifiers.without(Modifiers::PRIVATE) | Modifiers::PRIVATE, ..child },
            );
        }
        if inheritance::binds(parent) && child.owner == self.class && child.root == self.class {
            self.members.methods[key].root = parent.root;
        }
        self.require(cx, &child, parent)?;
        // A constructor is bound only by an abstract one, however far up.
        match class::method_named(cx, parent.root, key)
            .filter(|_| !inheritance::binds(parent) && parent.root != parent.owner)
        {
            Some(root) => (self.members.methods[key].root = root.owner, self.require(cx, &child, &root)).1,
            None => Ok(()),
        }
    }

    fn inherit_value(&mut self, cx: &mut Cx, parent: &'static Property) -> Result<()> {
        let is_property = parent.kind == MemberKind::Attribute;
        let own = if is_property {
            self.members.properties.get(&parent.name)
        } else {
            self.members.constants_by_name.get(&parent.name)
        };
        match own.copied() {
            None if is_property || !parent.modifiers.has(Modifiers::PRIVATE) => self.list(parent),
            Some(child) if !parent.modifiers.has(Modifiers::PRIVATE) && !std::ptr::eq(child, parent) => {
                let is_ambiguous = !is_property && child.owner != self.class && !child.owner.is_subtype(parent.owner);
                let ambiguity = || {
                    let kind = inheritance::capitalised(class::kind_word(self.meta.modifiers));
                    format!(
                        "{kind} {} inherits both {} and {}, which is ambiguous",
                        self.class.name,
                        child.label(),
                        parent.label()
                    )
                };
                if let Some(problem) = inheritance::value(child, parent).or(is_ambiguous.then(ambiguity)) {
                    return Err(self.refuse(cx, &problem));
                }
                self.obligations.push(Obligation::Value(child, parent));
            }
            _ => {}
        }
        Ok(())
    }

    pub fn inherit(
        &mut self,
        cx: &mut Cx,
        interfaces: &[&'static Type],
        repeated: &[(Declared, Declared)],
    ) -> Result<()> {
        for (wanted, given) in repeated.iter().filter(|(wanted, _)| wanted.plan.kind == MemberKind::Method) {
            let (child, mut parent) = (self.method(cx, given)?, self.method(cx, wanted)?);
            // A trait does not bind the visibility of what implements its abstract methods.
            parent.modifiers = parent.modifiers | Modifiers::PRIVATE;
            parent.root = wanted.from.unwrap_or(self.class);
            self.require(cx, &child, &parent)?;
        }
        let mut sources = vec![std::mem::take(&mut self.inherited)];
        sources.extend(interfaces.iter().filter_map(|interface| class::members(cx, interface).cloned()));
        for source in &sources {
            source.properties.values().chain(&source.constants).try_for_each(|value| self.inherit_value(cx, value))?;
            source.methods.iter().try_for_each(|(key, method)| self.inherit_method(cx, key, method))?;
        }
        self.check_overrides(cx, &sources, repeated)
    }

    fn check_overrides(&self, cx: &mut Cx, sources: &[Members], repeated: &[(Declared, Declared)]) -> Result<()> {
        let (class, claim) = (&self.class.name, "has #[\\Override] attribute, but no matching parent");
        let has_attributes = |member: &&Declared| match member.plan.initial {
            Initial::Function(index) if member.plan.kind == MemberKind::Method => {
                !member.unit.unit.functions[index as usize].declaration.notes.attributes.is_empty()
            }
            _ => member.plan.kind == MemberKind::Method || !member.plan.notes.attributes.is_empty(),
        };
        for member in
            self.meta.declared.iter().filter(|_| !self.meta.modifiers.has(Modifiers::TRAIT)).filter(has_attributes)
        {
            let (name, key) = (&member.name, method_key(&member.name));
            let inherits = |name: &Str, refused| {
                sources.iter().any(|it| it.properties.get(name).is_some_and(|it| !it.modifiers.has(refused)))
            };
            let has_property = |name: &Str| inherits(name, Modifiers::PRIVATE);
            if member.plan.notes.attribute("Override").is_some()
                && member.plan.kind == MemberKind::Attribute
                && !has_property(name)
            {
                return Err(self.refuse(cx, &format!("{class}::${name} {claim} property exists")));
            }
            let claims = |it: &&Method| {
                it.source.is_some_and(|(_, proto)| proto.declaration.notes.attribute("Override").is_some())
            };
            if let Some(method) =
                self.members.methods.get(&key).filter(|_| member.plan.kind == MemberKind::Method).filter(claims)
                && !sources.iter().any(|it| it.methods.get(&key).is_some_and(inheritance::binds))
                && !repeated.iter().any(|(wanted, _)| method_key(&wanted.name) == key)
                && !(key.starts_with(b"$")
                    && inherits(&key.slice(1..key.len() - "::get".len()), Modifiers::PRIVATE | Modifiers::VIRTUAL))
            {
                return Err(self.refuse_method(cx, method, &format!("{class}::{name}() {claim} method exists")));
            }
        }
        Ok(())
    }

    /// Attaches the hooks, and shows other languages the methods.
    pub fn finish(mut self, cx: &mut Cx) -> (Members, Vec<Obligation>) {
        let has_hooks = self.members.methods.keys().any(|key| key.starts_with(b"$"));
        for property in self.members.properties.values().filter(|it| has_hooks && it.owner == self.class) {
            let hooks =
                [Hook::Get, Hook::Set].map(|hook| self.members.methods.get(&hook_key(&property.name, hook)).cloned());
            self.obligations.extend(
                hooks[Hook::Set as usize]
                    .clone()
                    .filter(|it| it.owner == self.class)
                    .map(|set| Obligation::Setter(property, set)),
            );
            hooks.iter().any(Option::is_some).then(|| property.hooks.get_or_init(|| hooks));
        }
        for method in self.members.methods.values().filter(|it| it.owner == self.class && it.is_listed()) {
            let foreign = foreign_classes::foreign_spelling(&method.name);
            if !method.modifiers.has(Modifiers::ABSTRACT) {
                self.class.members.set(cx, foreign.map_or_else(|| method.name.clone(), Str::from), method.function);
            }
        }
        (self.members, self.obligations)
    }
}
