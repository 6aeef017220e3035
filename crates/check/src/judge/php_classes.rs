//! Putting PHP's classes before the composer.

use super::{ClassId, Complaint, Composed, Fault, Judge, address, complaint, rule_of};
use crate::outline::last_word;
use crate::project::FileId;
use crate::skeleton;
use creole_bytecode::{Initial, Link, Modifiers};
use creole_compose::names::{PREFIX, PYTHON_NAMES};
use creole_heap::{HashSet, Value};
use creole_php_runtime::names::{self, CLASSES};
use creole_php_runtime::{PHP, class, compose, variance};
use creole_vm::{Cx, Type};
use std::rc::Rc;

type Declarations = Vec<(String, &'static Type)>;

fn skeleton_path((file, _): ClassId, name: &str) -> String {
    format!("{file} {name}")
}

/// Classes are declared only for a moment, since two files may mean different ones by a name.
fn while_declared<T>(cx: &mut Cx, classes: &Declarations, work: impl FnOnce(&mut Cx) -> T) -> T {
    let mut declare = |(name, class): &(String, &Type)| {
        let cell = names::cell(cx, CLASSES, &name.into());
        let before: Value = cell.get(cx).clone();
        cell.set(cx, class.value().clone());
        (cell, before)
    };
    let earlier: Vec<_> = classes.iter().map(&mut declare).collect();
    let result = work(cx);
    earlier.into_iter().rev().for_each(|(cell, before)| cell.set(cx, before));
    result
}

impl Judge<'_> {
    fn class_named(&mut self, file: FileId, name: &str) -> Option<&'static Type> {
        let spaces = [CLASSES].into_iter().chain(name.starts_with(PREFIX).then_some(PYTHON_NAMES));
        self.resolve(file, &spaces.map(|space| Link::new(space, name)).collect::<Vec<_>>(), None)?.class()
    }

    pub(super) fn compose_php(&mut self, id @ (file, index): ClassId) -> Option<Composed> {
        let unit = &self.outline(file).unit;
        let (plan, mut relatives) = (&unit.classes[index as usize], Declarations::new());
        for (_, links) in &plan.parents {
            let relative = self.resolve(file, links, None)?.class().filter(|class| !self.alters_heirs(class))?;
            relatives.push((skeleton::relative_name(links).into(), relative));
        }
        for name in plan.aliases.iter().flat_map(|rule| rule.from.iter().chain(&rule.instead_of)) {
            if relatives.iter().all(|(own, _)| own != name) {
                relatives.push((name.clone(), self.class_named(file, name)?));
            }
        }
        let linked = self.link(file, skeleton::class(skeleton_path(id, &plan.name), unit, index as usize))?;
        let key: Vec<_> = relatives.iter().map(|&(_, class)| address(class)).chain([address(linked)]).collect();
        if let Some(refusal) = self.made.refusals.get(&key) {
            return Some(Err(refusal.clone()));
        }
        let composed = while_declared(self.cx, &relatives, |cx| compose::class_of(cx, linked, 0, true)).transpose()?;
        Some(composed.map_err(|raised| self.made.refusals.entry(key).or_insert(complaint(self.cx, raised)).clone()))
    }

    /// What is wrong with the types of a composed class's members, as far as the classes in them are known.
    fn objections(&mut self, id: ClassId, class: &'static Type) -> Rc<[Complaint]> {
        if let Some(known) = self.memory.objections.get(&id) {
            return known.clone();
        }
        let (mut declared, mut asked) = (vec![(class::name(class), class)], HashSet::default());
        loop {
            let (awaited, count) =
                (while_declared(self.cx, &declared, |cx| variance::awaited_classes(cx, class)), declared.len());
            for name in awaited.into_iter().filter(|name| asked.insert(name.clone())) {
                declared.extend(self.class_named(id.0, &name).map(|class| (name, class)));
            }
            if declared.len() == count {
                break;
            }
        }
        let mut all = Vec::new();
        let hear = |cx: &mut Cx, raised| all.push(complaint(cx, raised));
        while_declared(self.cx, &declared, |cx| variance::each_objection(cx, class, hear));
        self.memory.objections.entry(id).or_insert(all.into()).clone()
    }

    /// The complaints that no ancestor has already.
    fn own_complaints(&mut self, id: ClassId, class: &'static Type) -> Vec<Complaint> {
        let mut all = self.objections(id, class).to_vec();
        for &ancestor in class.ancestors()[1..].iter().filter(|it| it.language == &PHP) {
            if let Some(&id) = self.memory.ids.get(&address(ancestor)).filter(|_| !all.is_empty()) {
                let inherited = self.objections(id, ancestor);
                all.retain(|complaint| !inherited.contains(complaint));
            }
        }
        let is_incomplete = |it: &&Type| {
            !class::modifiers(it).has(Modifiers::ABSTRACT) && variance::unimplemented(self.cx, it).is_some()
        };
        let missing =
            variance::unimplemented(self.cx, class).filter(|_| !class.ancestors()[1..].iter().any(is_incomplete));
        all.extend(missing.map(|message| Complaint { message, ..Complaint::default() }));
        all
    }

    pub(super) fn php_class_faults(&mut self, id @ (file, index): ClassId) -> Vec<Fault> {
        let complaints = match self.composed(id) {
            Some(Ok(class)) => self.own_complaints(id, class),
            Some(Err(complaint)) => vec![complaint],
            None => Vec::new(),
        };
        let (unit, source) = (&self.outline(file).unit, &self.project.file(file).source);
        let plan = &unit.classes[index as usize];
        let fault = |Complaint { message, path, line }| {
            let member = (line as usize).checked_sub(1).filter(|_| path == skeleton_path(id, &plan.name));
            let span = match member.and_then(|position| plan.members.get(position)).map(|it| (&it.initial, &it.name)) {
                Some((Initial::Function(method) | Initial::Defined { declared: method, .. }, name)) => {
                    source.name_from(unit.functions[*method as usize].line, name)
                }
                _ => source.name_from(plan.line, last_word(&plan.name)),
            };
            Fault { span, rule: rule_of(&message), message }
        };
        complaints.into_iter().map(fault).collect()
    }
}
