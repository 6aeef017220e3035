//! Classes, interfaces, traits and enums.

use crate::members::member;
use crate::names::spelled;
use crate::{CLASSES, Compiler, Result, Stmt, types};
use creole_bytecode::{ClassPlan, Initial, Link, MemberKind, MemberPlan, Modifiers, Notes, Relation};
use php_ast::{ClassMemberKind, EnumMemberKind, Name, StmtKind};

/// The class whose members are being compiled.
#[derive(Clone)]
pub struct Context {
    pub name: String,
    /// What `self` and `parent` link to, where that is the same for every user of the code.
    pub own: Option<Vec<Link>>,
    pub parent: Option<Vec<Link>>,
    pub is_trait: bool,
    pub has_destructor: bool,
    /// The property whose hook is being compiled.
    pub property: Option<String>,
}

/// The name that a PHP class is declared by, among the candidates for it.
pub fn declared_name(links: &[Link]) -> Option<&str> {
    links.iter().find(|link| link.space == CLASSES).map(|link| link.name.as_str())
}

impl Compiler<'_> {
    pub fn relate<'n>(
        &self,
        plan: &mut ClassPlan,
        relation: Relation,
        names: impl IntoIterator<Item = &'n Name<'n, 'n>>,
    ) {
        plan.parents.extend(names.into_iter().map(|name| (relation, self.links(CLASSES, &spelled(name)))));
    }

    fn members(&mut self, plan: &mut ClassPlan, members: &[php_ast::ClassMember<'_, '_>]) -> Result<()> {
        let is_destructor = |member: &php_ast::ClassMember<'_, '_>| matches!(&member.kind, ClassMemberKind::Method(it) if it.name.or_error().eq_ignore_ascii_case("__destruct"));
        self.class.iter_mut().for_each(|class| class.has_destructor = members.iter().any(is_destructor));
        members.iter().try_for_each(|member| match &member.kind {
            ClassMemberKind::Property(property) => self.property(plan, property, member.span),
            ClassMemberKind::Method(method) => self.method(plan, method, member.span),
            ClassMemberKind::ClassConst(constant) => self.class_constant(plan, constant),
            ClassMemberKind::TraitUse(declaration) => {
                self.use_traits(plan, declaration);
                Ok(())
            }
            _ => self.unsupported("this member", member.span),
        })
    }

    fn enum_members(&mut self, plan: &mut ClassPlan, members: &[php_ast::EnumMember<'_, '_>]) -> Result<()> {
        members.iter().try_for_each(|entry| match &entry.kind {
            EnumMemberKind::Case(case) => {
                let (initial, notes) =
                    (self.initial(case.value.as_ref())?, self.notes(case.doc_comment.as_ref(), &case.attributes)?);
                plan.members.push(MemberPlan {
                    notes,
                    ..member(case.name.or_error(), MemberKind::Case, Modifiers::PUBLIC, initial)
                });
                Ok(())
            }
            EnumMemberKind::Property(property) => self.property(plan, property, entry.span),
            EnumMemberKind::Method(method) => self.method(plan, method, entry.span),
            EnumMemberKind::ClassConst(constant) => self.class_constant(plan, constant),
            EnumMemberKind::TraitUse(declaration) => {
                self.use_traits(plan, declaration);
                Ok(())
            }
            _ => self.unsupported("this member", entry.span),
        })
    }

    fn plan(
        &mut self,
        name: Option<&php_ast::Ident<'_>>,
        modifiers: Modifiers,
        span: php_ast::Span,
        (comment, attributes): (&Option<php_ast::Comment<'_>>, &[php_ast::Attribute<'_, '_>]),
    ) -> Result<ClassPlan> {
        let (span, modifiers) =
            (self.after_attributes(span, attributes), modifiers | Modifiers::ANONYMOUS.when(name.is_none()));
        if name.is_some_and(|name| *name == "_") {
            let kinds =
                [(Modifiers::INTERFACE, "an interface"), (Modifiers::TRAIT, "a trait"), (Modifiers::ENUM, "an enum")];
            let kind = kinds.into_iter().find(|(kind, _)| modifiers.has(*kind)).map_or("a class", |(_, word)| word);
            self.deprecate(format!("Using \"_\" as {kind} name is deprecated since 8.4"), span);
        }
        // The attributes are evaluated in the scope of the class, whose name may not be known yet.
        let outer = self.class.take();
        let notes: Notes = self.notes(comment.as_ref(), attributes)?;
        self.class = outer;
        Ok(ClassPlan {
            name: name.map(|name| self.namespace.qualify(name.or_error())).unwrap_or_default(),
            modifiers: modifiers | Modifiers::OPEN.when(notes.attribute("AllowDynamicProperties").is_some()),
            line: self.unit.line(self.text.span(span)),
            end_line: self.end_line(span),
            notes,
            ..ClassPlan::default()
        })
    }

    fn complete(
        &mut self,
        mut plan: ClassPlan,
        members: impl FnOnce(&mut Self, &mut ClassPlan) -> Result<()>,
    ) -> Result<u32> {
        let (is_trait, is_anonymous) = (plan.modifiers.has(Modifiers::TRAIT), plan.modifiers.has(Modifiers::ANONYMOUS));
        if is_anonymous {
            plan.name =
                format!("{}@anonymous", plan.parents.first().and_then(|it| declared_name(&it.1)).unwrap_or("class"));
        }
        let parent = plan.parents.iter().find(|(relation, _)| *relation == Relation::Extends);
        let context = Context {
            name: plan.name.clone(),
            own: (!is_trait && !is_anonymous && self.around.is_none()).then(|| vec![Link::new(CLASSES, &plan.name)]),
            parent: parent.map(|(_, links)| links.clone()),
            is_trait,
            has_destructor: false,
            property: None,
        };
        let outer = self.class.replace(context);
        let floor = std::mem::replace(&mut self.class_floor, self.functions.len());
        members(self, &mut plan)?;
        (self.class, self.class_floor) = (outer, floor);
        Ok(self.unit.add_class(plan))
    }

    pub fn class(&mut self, class: &php_ast::ClassDecl<'_, '_>, span: php_ast::Span) -> Result<u32> {
        let flags = Modifiers::ABSTRACT.when(class.modifiers.is_abstract)
            | Modifiers::FINAL.when(class.modifiers.is_final)
            | Modifiers::READONLY.when(class.modifiers.is_readonly);
        let mut plan = self.plan(class.name.as_ref(), flags, span, (&class.doc_comment, &class.attributes))?;
        self.relate(&mut plan, Relation::Extends, &class.extends);
        self.relate(&mut plan, Relation::Implements, class.implements.iter());
        self.complete(plan, |this, plan| this.members(plan, &class.body.members))
    }

    fn enumeration(&mut self, it: &php_ast::EnumDecl<'_, '_>, span: php_ast::Span) -> Result<u32> {
        let mut plan =
            self.plan(Some(&it.name), Modifiers::ENUM | Modifiers::FINAL, span, (&it.doc_comment, &it.attributes))?;
        let backing = it
            .scalar_type
            .as_ref()
            .map(|name| if spelled(name).eq_ignore_ascii_case("int") { types::int() } else { types::string() });
        self.relate(&mut plan, Relation::Implements, it.implements.iter());
        for (property, constraint, interface) in
            [("name", Some(types::string()), "UnitEnum"), ("value", backing, "BackedEnum")]
        {
            if constraint.is_some() {
                plan.parents.push((Relation::Implements, vec![Link::new(CLASSES, interface)]));
                plan.members.push(MemberPlan {
                    constraint,
                    ..member(property, MemberKind::Attribute, Modifiers::READONLY, Initial::None)
                });
            }
        }
        self.complete(plan, |this, plan| this.enum_members(plan, &it.body.members))
    }

    /// The number in the unit of the class that a statement declares, if it declares one.
    pub fn class_statement(&mut self, statement: &Stmt<'_>) -> Result<Option<u32>> {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Class(class) => self.class(class, span),
            StmtKind::Interface(it) => {
                let mut plan =
                    self.plan(Some(&it.name), Modifiers::INTERFACE, span, (&it.doc_comment, &it.attributes))?;
                self.relate(&mut plan, Relation::Implements, it.extends.iter());
                self.complete(plan, |this, plan| this.members(plan, &it.body.members))
            }
            StmtKind::Trait(it) => {
                let plan = self.plan(Some(&it.name), Modifiers::TRAIT, span, (&it.doc_comment, &it.attributes))?;
                self.complete(plan, |this, plan| this.members(plan, &it.body.members))
            }
            StmtKind::Enum(declaration) => self.enumeration(declaration, span),
            _ => return Ok(None),
        }
        .map(Some)
    }
}
