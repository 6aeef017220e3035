//! Putting Python's classes before `type`.

use super::members::Search;
use super::modules::Module;
use super::values::{Callee, Known};
use super::{ClassId, Composed, Fault, Judge, address, complaint, rule_of};
use crate::outline::{Decorator, PythonClass, Table, Term, TermId};
use crate::project::FileId;
use crate::skeleton;
use creole_compose::classes::{abstract_complaint, unimplemented};
use creole_heap::{Dict, Locked, Value};
use creole_python_runtime::PYTHON;
use creole_python_runtime::class::new_class;
use creole_python_runtime::types::descriptor::{CLASS_METHOD, STATIC_METHOD, Wrapped};
use creole_python_runtime::types::{class::TYPE, object::OBJECT};
use creole_vm::{Keywords, Type};
use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;

/// The members that `type` would read or call as it makes a class.
const DIRECTIONS: [&str; 7] = [
    "__init_subclass__",
    "__slots__",
    "__qualname__",
    "__module__",
    "__doc__",
    "__firstlineno__",
    "__static_attributes__",
];

/// All that a class is made of. Types and code are given by their addresses.
#[derive(Default, PartialEq, Eq, Hash)]
pub struct Recipe {
    file: FileId,
    name: String,
    bases: Vec<usize>,
    members: BTreeMap<String, (usize, Vec<Decorator>)>,
    attributes: BTreeSet<String>,
    /// Whether it names `ABC` or `ABCMeta`.
    enforces_abstraction: bool,
    alters_heirs: bool,
}

fn is_from_abc(value: &Known, name: &str) -> bool {
    matches!(value, Known::Module(module) if matches!(&**module, Module::Abstraction(own) if own == name))
}

impl Judge<'_> {
    fn recipes(&self, class: &'static Type) -> impl Iterator<Item = &Recipe> {
        class.ancestors().iter().filter_map(|&ancestor| self.made.recipes.get(&address(ancestor))).map(|it| &**it)
    }

    pub(super) fn alters_heirs(&self, class: &'static Type) -> bool {
        self.recipes(class).any(|recipe| recipe.alters_heirs)
    }

    /// Whether the instances of a class may have an attribute of their own in place of its member.
    pub(super) fn is_shadowed(&self, class: &'static Type, name: &str) -> bool {
        self.recipes(class).any(|it| it.attributes.contains(name) || it.members.contains_key("__getattribute__"))
    }

    /// Whether calling a class gives an instance of it, which its initialiser has seen.
    pub(super) fn makes_plain_instances(&mut self, class: &'static Type) -> bool {
        (class.language != &PYTHON || self.is_written(class))
            && !class.is_subtype(TYPE.get(self.cx))
            && self.recipes(class).all(|recipe| !recipe.members.contains_key("__new__"))
    }

    /// Whether a class is one that the files' Python defines.
    pub(super) fn is_written(&self, class: &Type) -> bool {
        self.made.recipes.contains_key(&address(class))
    }

    /// Whether nothing but `object` has a say in making a class's instances.
    pub(super) fn takes_no_arguments(&mut self, class: &'static Type) -> bool {
        let (root, search) = (OBJECT.get(self.cx), Search::new("__init__", class, true));
        self.makes_plain_instances(class)
            && class.ancestors().iter().all(|&ancestor| ancestor == root || self.is_written(ancestor))
            && self.method_in(&search, class).is_none()
    }

    /// A member that is not plainly a function counts as one that takes anything.
    fn python_member(&mut self, file: FileId, mut term: TermId) -> Option<(Callee, Vec<Decorator>)> {
        let (outline, mut decorators) = (self.outline(file), Vec::new());
        while let Term::Decorated(decorator, inner) = *outline.term(term) {
            decorators.push(decorator);
            term = inner;
        }
        if let (Term::Function(_), Known::Function(callee)) = (outline.term(term), self.value(file, term)) {
            return Some((callee, decorators));
        }
        if self.made.wildcard.is_none() {
            self.made.wildcard = self.cx.link(skeleton::wildcard().into(), Dict::new()).ok();
        }
        let code = self.made.wildcard?.code(self.cx, skeleton::FUNCTION, None).ok()?;
        Some((Callee::new(&self.cx.function(code, Vec::new()), false)?, decorators))
    }

    pub(super) fn compose_python(&mut self, (file, index): ClassId, class: &PythonClass) -> Option<Composed> {
        let name = self.outline(file).classes[index as usize].name.clone();
        let mut recipe = Recipe { file, name, attributes: class.attributes.clone(), ..Recipe::default() };
        recipe.alters_heirs = class.members.contains_key("__init_subclass__");
        for (keyword, value) in &class.keywords {
            (keyword == b"metaclass" && is_from_abc(&self.value(file, *value), "ABCMeta")).then_some(())?;
            recipe.enforces_abstraction = true;
        }
        let mut bases: Vec<Value> = Vec::new();
        for &base in &class.bases {
            match self.value(file, base) {
                base if is_from_abc(&base, "ABC") => recipe.enforces_abstraction = true,
                base => {
                    let base = base.class().filter(|base| !self.alters_heirs(base))?;
                    recipe.bases.push(address(base));
                    bases.push(base.value().clone());
                }
            }
        }
        let members = Dict::new();
        for (name, &term) in class.members.iter().filter(|(name, _)| !DIRECTIONS.contains(&name.as_str())) {
            let (Callee { function, code, .. }, decorators) = self.python_member(file, term)?;
            let member = match decorators.iter().find(|it| **it != Decorator::Abstract) {
                Some(Decorator::Static) => STATIC_METHOD.make(self.cx, Wrapped(Locked::new(function))).into(),
                Some(_) => CLASS_METHOD.make(self.cx, Wrapped(Locked::new(function))).into(),
                None => function,
            };
            members.set(self.cx, name, member);
            recipe.members.insert(name.clone(), (address(code), decorators));
        }
        let module = self.module_name(file);
        members.set(self.cx, "__module__", &*module);
        if let Some(known) = self.made.python_classes.get(&recipe) {
            return Some(known.clone());
        }
        let (metatype, recipe) = (TYPE.get(self.cx), Rc::new(recipe));
        let composed = match new_class(self.cx, metatype, (&recipe.name).into(), &bases, &members, &Keywords(None)) {
            Ok(made) => Ok(Type::from_value(&made)?),
            Err(raised) => Err(complaint(self.cx, raised)),
        };
        self.made.recipes.extend(composed.iter().map(|&class| (address(class), recipe.clone())));
        Some(self.made.python_classes.entry(recipe).or_insert(composed).clone())
    }

    /// Python objects only when a class is instantiated, but one that nothing extends is there for nothing else.
    fn is_meant_for_instances(&self, class: &'static Type) -> bool {
        let is_abstract = self.made.recipes.get(&address(class)).is_none_or(|recipe| recipe.enforces_abstraction);
        !is_abstract && !self.project.has(Table::Heir, &class.name.lossy())
    }

    /// Why a Python class cannot be instantiated, unless that is said of the class itself.
    pub(super) fn abstraction_complaint(&self, class: &'static Type) -> Option<String> {
        if class.language != &PYTHON {
            return None;
        } else if let Some(complaint) = unimplemented(self.cx, class) {
            return (!self.is_meant_for_instances(class)).then_some(complaint);
        }
        self.recipes(class).find(|recipe| recipe.enforces_abstraction)?;
        let is_missing = |name: &&String| {
            let owner =
                class.find_member(self.cx, &(*name).into()).and_then(|(it, _)| self.made.recipes.get(&address(it)));
            owner.and_then(|it| it.members.get(*name)).is_some_and(|(_, all)| all.contains(&Decorator::Abstract))
        };
        // The abstract methods of a class that `ABCMeta` has not made bind nobody.
        let enforces = |ancestor: &&&'static Type| self.recipes(ancestor).any(|recipe| recipe.enforces_abstraction);
        let enforcing = class.ancestors().iter().filter(enforces).filter_map(|&it| self.made.recipes.get(&address(it)));
        let missing: BTreeSet<_> = enforcing.flat_map(|recipe| recipe.members.keys()).filter(is_missing).collect();
        abstract_complaint(class, missing)
    }

    pub(super) fn python_class_fault(&mut self, id @ (file, index): ClassId, own: &PythonClass) -> Option<Fault> {
        let message = match self.composed(id)? {
            Ok(class) => {
                unimplemented(self.cx, class).filter(|_| !own.is_altered && self.is_meant_for_instances(class))?
            }
            Err(complaint) => complaint.message,
        };
        let (source, name) = (&self.project.file(file).source, &self.outline(file).classes[index as usize].name);
        Some(Fault { span: source.name_from(source.line_of(own.span.start), name), rule: rule_of(&message), message })
    }
}
