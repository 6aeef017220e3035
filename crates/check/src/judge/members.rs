//! The members of classes and instances, and the heirs that may override them.

use super::values::{Callee, Known, literal};
use super::{ClassId, Judge, address};
use crate::outline::{Access, Table, last_word};
use crate::project::FileId;
use creole_bytecode::{Initial, MemberKind, Modifiers, aux};
use creole_heap::{HashSet, Str};
use creole_php_runtime::foreign_classes::{SPECIAL_NAMES, foreign_spelling};
use creole_php_runtime::{PHP, class, names};
use creole_python_runtime::PYTHON;
use creole_vm::Type;
use std::rc::Rc;

/// A search for a method, which gives each class its own answer.
#[derive(Clone, Copy)]
pub struct Search<'a> {
    pub name: &'a str,
    pub class: &'static Type,
    /// Whether the receiver cannot be of an heir.
    pub is_exact: bool,
    /// Whether the call passes no instance to a method that takes one.
    pub is_unbound: bool,
    /// Whether it starts after the class, as `super()` does.
    pub is_inherited: bool,
    pub scope: Option<&'static Type>,
}

impl<'a> Search<'a> {
    pub fn new(name: &'a str, class: &'static Type, is_exact: bool) -> Self {
        Self { name, class, is_exact, is_unbound: false, is_inherited: false, scope: None }
    }

    /// The method's key in PHP's tables, and its name in Python's.
    fn spellings(&self) -> (Str, &'a str) {
        let own = SPECIAL_NAMES.iter().find(|(foreign, _)| *foreign == self.name).map_or(self.name, |(_, own)| own);
        (names::lowercase(&own.into()), foreign_spelling(self.name.as_bytes()).unwrap_or(self.name))
    }
}

/// The one class that a value's members come from, and whether it is just that class.
fn class_of_instance(value: &Known) -> Option<(&'static Type, bool)> {
    match value {
        Known::Instance(class) => Some((class, true)),
        Known::Typed(_, classes) if let [class] = classes[..] => Some((class, false)),
        _ => None,
    }
}

impl Judge<'_> {
    pub(super) fn search<'t>(&mut self, file: FileId, access: &'t Access) -> Option<Search<'t>> {
        let receiver = self.value(file, access.receiver);
        let passes_receiver = access.flags & aux::RECEIVER != 0;
        let (class, is_exact, is_unbound) = match receiver {
            Known::Class(class) => (class, true, !passes_receiver),
            Known::ClassOrHeir(class) => (class, false, !passes_receiver),
            Known::Super(class) => (class, false, false),
            _ => class_of_instance(&receiver).map(|(class, is_exact)| (class, is_exact, false))?,
        };
        let (is_inherited, scope) =
            (matches!(receiver, Known::Super(_)), access.scope.and_then(|it| self.class((file, it))));
        Some(Search { name: &access.name, class, is_exact, is_unbound, is_inherited, scope })
    }

    fn is_replaced(&self, owner: &Type, name: &str) -> bool {
        let has = |name: &str| self.project.has(Table::AssignedAttribute, name);
        has(name) || has(&format!("{}.{name}", last_word(&owner.name.lossy())))
    }

    fn php_method(&self, search: &Search<'_>, method: &class::Method) -> Option<Callee> {
        let (key, spelling) = search.spellings();
        let callee =
            Callee::new(method.function, true).filter(|_| key == "__construct" || method.is_visible(search.scope))?;
        // PHP may find an instance for such a call, and Python passes it itself.
        let lacks_instance = search.is_unbound && !method.modifiers.has(Modifiers::SHARED);
        let is_replaced = callee.code.language == &PYTHON && self.is_replaced(method.owner, spelling);
        let declared = method.source.map_or(callee.declared, |(_, proto)| proto);
        (!lacks_instance && !is_replaced).then_some(Callee { declared, ..callee })
    }

    /// What a search finds in a class. The outer `None` says that no ancestor has such a member.
    pub(super) fn method_in(&mut self, search: &Search<'_>, class: &'static Type) -> Option<Option<Callee>> {
        let (key, spelling) = search.spellings();
        let own = search.scope.filter(|scope| class.is_subtype(scope) && !search.is_inherited);
        let own = own.and_then(|scope| class::method_named(self.cx, scope, &key));
        if let Some(private) = own.filter(|it| it.modifiers.has(Modifiers::PRIVATE) && Some(it.owner) == search.scope) {
            return Some(
                self.php_method(search, &private)
                    .filter(|_| class == private.owner || !private.modifiers.has(Modifiers::SHARED)),
            );
        } else if class.language == &PHP && !class.is_mixed {
            return Some(self.php_method(search, &class::method_named(self.cx, class, &key)?));
        } else if self.is_shadowed(class, spelling) || self.is_replaced(class, spelling) {
            return Some(None);
        }
        let skipped =
            class.ancestors().iter().position(|it| search.is_inherited && *it == search.class).map_or(0, |at| at + 1);
        for &ancestor in &class.ancestors()[skipped..] {
            if ancestor.language == &PHP {
                let method = class::method_named(self.cx, ancestor, &key);
                if let Some(method) = method.filter(|it| it.owner == ancestor && !it.modifiers.has(Modifiers::ABSTRACT))
                {
                    return Some(self.php_method(search, &method));
                }
            } else if let Some(member) = ancestor.members.find(self.cx, spelling).cloned() {
                let (function, is_bound) =
                    self.cx.liaison().shared_method(self.cx, &member).unwrap_or((member, !search.is_unbound));
                let callee = Callee::new(&function, is_bound).filter(|callee| callee.code.builtin.is_none());
                return (!ancestor.parents.is_empty())
                    .then(|| callee.filter(|_| !self.is_replaced(ancestor, spelling)));
            }
        }
        None
    }

    pub(super) fn member(&mut self, file: FileId, access: &Access) -> Option<Known> {
        let receiver = self.value(file, access.receiver);
        if let Known::Module(module) = &receiver {
            return self.module_member(file, module, &access.name);
        }
        let (search, name) = (self.search(file, access)?, Str::from(&*access.name));
        if access.is_method {
            return self.method_in(&search, search.class)?.map(Known::Function);
        } else if access.flags & aux::CONSTANT != 0 && name == "class" {
            return Some(if search.is_exact { Known::Class(search.class) } else { Known::ClassOrHeir(search.class) });
        } else if let Some(constant) =
            class::constant(self.cx, search.class, &name).filter(|_| access.flags & aux::CONSTANT != 0)
        {
            return match (constant.kind, &constant.plan.initial) {
                (MemberKind::Case, _) => Some(Known::Instance(constant.owner)),
                (_, Initial::Constant(value)) if search.is_exact => literal(value).map(Known::Constant),
                _ => None,
            };
        }
        let property_of = |class| class::members(self.cx, class)?.properties.get(&name).copied();
        let own = search.scope.filter(|scope| search.class.is_subtype(scope)).and_then(property_of);
        let property = own.filter(|it| it.modifiers.has(Modifiers::PRIVATE)).or_else(|| property_of(search.class))?;
        let is_on_class = matches!(receiver, Known::Class(_) | Known::ClassOrHeir(_));
        let is_read = access.flags & (aux::QUIET | aux::CONSTANT) == 0
            && is_on_class == property.modifiers.has(Modifiers::SHARED);
        let file =
            *self.made.files.get(&address(property.unit)).filter(|_| is_read && property.is_visible(search.scope))?;
        self.declared(file, property.constraint?, Some(property.owner))
    }

    /// Every class that may derive from one, as far as the names of relatives tell.
    fn heirs(&mut self, class: &'static Type) -> Rc<[ClassId]> {
        let project = self.project;
        let find = || {
            let (mut names, mut seen, mut all) = (vec![class.name.to_string()], HashSet::default(), Vec::new());
            while let Some(name) = names.pop() {
                for (file, entry) in project.entries(Table::Heir, last_word(&name)) {
                    if seen.insert((file, entry.number)) {
                        all.push((file, entry.number));
                        names.push(project.file(file).outline.classes[entry.number as usize].name.clone());
                    }
                }
            }
            all.into()
        };
        self.memory.heirs.entry(address(class)).or_insert_with(find).clone()
    }

    /// Whether a class that could not be composed may have its own method for a search.
    fn may_override(&self, (file, index): ClassId, search: &Search<'_>) -> bool {
        let (outline, (key, spelling)) = (self.outline(file), search.spellings());
        match &outline.classes[index as usize].python {
            Some(class) => {
                let has = class.members.contains_key(spelling) || class.attributes.contains(spelling);
                has || class.is_altered || class.bases.len() + class.keywords.len() > 1
            }
            None => {
                let plan = &outline.unit.classes[index as usize];
                plan.parents.len() > 1
                    || plan.members.iter().any(|it| key.eq_ignore_ascii_case(it.name.as_bytes()) || it.name == spelling)
            }
        }
    }

    /// Whether something holds of the method that a search finds in each heir of its class.
    pub(super) fn holds_for_heirs(
        &mut self,
        search: &Search<'_>,
        mut holds: impl FnMut(&mut Self, &Callee) -> bool,
    ) -> bool {
        search.is_exact
            || self.heirs(search.class).iter().all(|&id| match self.class(id) {
                Some(heir) if heir.is_subtype(search.class) => {
                    self.method_in(search, heir).is_none_or(|found| found.is_some_and(|callee| holds(self, &callee)))
                }
                Some(_) => true,
                None => !self.may_override(id, search),
            })
    }
}
