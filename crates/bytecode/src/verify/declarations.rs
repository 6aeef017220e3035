//! The checks of all that a unit says outside its functions' bodies.

use crate::{Constraint, Initial, Link, MemberKind, Modifiers, Notes, Proto, Relation, Tags, Unit, Word};

impl Constraint {
    pub fn links(&self) -> impl Iterator<Item = &Link> {
        self.classes.iter().flatten().flatten()
    }

    /// Whether it admits only values, and each alternative names something.
    pub(super) fn is_sound(&self) -> bool {
        let names_something = |all: &Vec<Vec<Link>>| !all.is_empty() && all.iter().all(|links| !links.is_empty());
        self.tags.within(Tags::PLAIN) && self.classes.iter().all(names_something)
    }
}

impl Proto {
    fn constraints(&self) -> impl Iterator<Item = &Constraint> {
        let declaration = &*self.declaration;
        declaration.parameters.iter().flat_map(|it| &it.constraint).chain(&declaration.result)
    }

    fn has_sound_signature(&self) -> bool {
        let (signature, flags) = (&self.signature, self.flags);
        (signature.registers()..Word::MAX_REGISTERS).contains(&(self.registers as usize))
            && signature.parameters[signature.positional()..].iter().all(|it| it.named_only)
            && (signature.takes_rest || !signature.rest_by_reference)
            && (!flags.implicit_receiver || signature.positional() > 0)
            && self.key_register.is_none_or(|key| flags.generator && key as usize + 3 <= self.registers as usize)
            && self.declaration.captured.len() <= self.captures as usize
            && (flags.generator || !flags.asynchronous)
            && !flags.internal
    }
}

impl Unit {
    /// The names that its declarations link to.
    pub fn declared_links(&self) -> impl Iterator<Item = &Link> {
        let members = || self.classes.iter().flat_map(|class| &class.members);
        let constraints =
            self.functions.iter().flat_map(Proto::constraints).chain(members().flat_map(|it| &it.constraint));
        let defined =
            members().filter_map(|it| if let Initial::Defined { name, .. } = &it.initial { Some(name) } else { None });
        let parents = self.classes.iter().flat_map(|class| &class.parents).flat_map(|(_, links)| links);
        constraints.flat_map(Constraint::links).chain(defined).chain(parents)
    }

    /// Whether there is such a function, and the runtime can make it without a closure.
    pub fn has_detached(&self, index: u32) -> bool {
        self.functions.get(index as usize).is_some_and(|proto| proto.captures == 0)
    }

    fn has_initial(&self, initial: &Initial) -> bool {
        match *initial {
            Initial::None | Initial::Constant(_) => true,
            Initial::Function(index) => self.has_detached(index),
            Initial::Defined { by, declared, .. } => {
                self.has_detached(by) && (declared as usize) < self.functions.len()
            }
        }
    }

    fn has_notes(&self, notes: &Notes) -> bool {
        notes.attributes.iter().all(|attribute| self.has_initial(&attribute.arguments))
    }

    fn declares_function(&self, proto: &Proto) -> bool {
        let has_parameter = |it: &crate::DeclaredParameter| {
            self.has_notes(&it.notes) && it.default.iter().all(|default| self.has_initial(&default.initial))
        };
        proto.has_sound_signature()
            && proto.constraints().all(Constraint::is_sound)
            && self.has_notes(&proto.declaration.notes)
            && proto.declaration.parameters.iter().all(has_parameter)
    }

    fn declares_class(&self, class: &crate::ClassPlan) -> bool {
        let has_member = |member: &crate::MemberPlan| {
            let has_code = matches!(member.initial, Initial::Function(_) | Initial::Defined { .. });
            let fits_kind = match member.kind {
                MemberKind::Method => has_code,
                MemberKind::Case => class.modifiers.has(Modifiers::ENUM),
                _ => !matches!(member.initial, Initial::Defined { .. }),
            };
            fits_kind
                && self.has_initial(&member.initial)
                && self.has_notes(&member.notes)
                && member.constraint.iter().all(Constraint::is_sound)
        };
        class.members.iter().all(has_member)
            && class.parents.iter().all(|(_, links)| !links.is_empty())
            && class.parents.iter().filter(|(relation, _)| *relation == Relation::Extends).count() <= 1
            && class.preludes.iter().all(|&index| self.has_detached(index))
            && self.has_notes(&class.notes)
    }

    /// Checks that every function and class can be declared, and that whatever they refer to exists.
    pub fn verify_declarations(&self) -> Result<(), String> {
        if !self.has_detached(self.main) {
            Err("there is no main function".into())
        } else if let Some(index) = self.functions.iter().position(|proto| !self.declares_function(proto)) {
            Err(format!("function {index} is not declared properly"))
        } else if let Some(index) = self.classes.iter().position(|class| !self.declares_class(class)) {
            Err(format!("class {index} is not declared properly"))
        } else {
            Ok(())
        }
    }
}
