//! Classes, interfaces, traits and enums.

use crate::function::{Body, Definition, Facts, Receiver};
use crate::names::spelled;
use crate::{CLASSES, Compiler, Expr, Result, Stmt};
use creole_bytecode::{ClassPlan, Initial, Link, MemberKind, MemberPlan, MethodAlias, Modifiers, Relation};
use php_ast::{ClassMemberKind, EnumMemberKind, Name, StmtKind, TraitAdaptationKind, Visibility};

/// The class whose members are being compiled.
#[derive(Clone)]
pub struct Context {
    pub name: String,
    /// What `self` and `parent` link to, where that is the same for every user of the code.
    pub own: Option<Vec<Link>>,
    pub parent: Option<Vec<Link>>,
    pub is_trait: bool,
}

fn visibility(visibility: Option<Visibility>, protected: Modifiers, private: Modifiers) -> Modifiers {
    protected.when(visibility == Some(Visibility::Protected)) | private.when(visibility == Some(Visibility::Private))
}

fn modifiers(written: &php_ast::Modifiers) -> Modifiers {
    visibility(written.visibility, Modifiers::PROTECTED, Modifiers::PRIVATE)
        | visibility(written.set_visibility, Modifiers::PROTECTED_SET, Modifiers::PRIVATE_SET)
        | Modifiers::SHARED.when(written.is_static)
        | Modifiers::ABSTRACT.when(written.is_abstract)
        | Modifiers::FINAL.when(written.is_final)
        | Modifiers::READONLY.when(written.is_readonly)
}

pub fn member(name: &str, kind: MemberKind, modifiers: Modifiers, initial: Initial) -> MemberPlan {
    MemberPlan { name: name.into(), kind, modifiers, initial, constraint: None }
}

impl Compiler<'_> {
    fn initial(&mut self, value: Option<&Expr<'_>>) -> Result<Initial> {
        let Some(value) = value else { return Ok(Initial::None) };
        if let Some(constant) = self.constant(value) {
            return Ok(Initial::Constant(constant));
        }
        self.begin_function("{constant expression}", value.span, Facts::default());
        self.code().proto.flags.inline = true;
        self.return_statement(Some(value))?;
        Ok(Initial::Function(self.end_detached(value.span)?))
    }

    /// Ends a function that the runtime makes without a closure.
    pub fn end_detached(&mut self, span: php_ast::Span) -> Result<u32> {
        let (index, captured) = self.end_function()?;
        if captured.is_empty() {
            Ok(index)
        } else {
            self.unsupported("members of a class that use an enclosing function's variables", span)
        }
    }

    fn method(
        &mut self,
        plan: &mut ClassPlan,
        method: &php_ast::MethodDecl<'_, '_>,
        span: php_ast::Span,
    ) -> Result<()> {
        for parameter in method.params.iter().filter(|parameter| !parameter.modifiers.is_empty()) {
            let constraint = parameter.type_hint.as_ref().map(|hint| self.constraint(hint, false));
            plan.members.push(MemberPlan {
                constraint,
                ..member(
                    parameter.name.or_error(),
                    MemberKind::Attribute,
                    modifiers(&parameter.modifiers),
                    Initial::None,
                )
            });
        }
        let definition = Definition {
            name: method.name.or_error().into(),
            span,
            parameters: &method.params,
            result: method.return_type.as_ref(),
            returns_reference: method.by_ref,
            receiver: if method.modifiers.is_static { Receiver::Class } else { Receiver::Instance },
            body: Body::Statements(method.body.as_ref().map_or(&[], |body| &body.stmts)),
        };
        self.define(&definition, |_| {})?;
        let flags = modifiers(&method.modifiers) | Modifiers::ABSTRACT.when(method.body.is_none());
        plan.members.push(member(
            &definition.name,
            MemberKind::Method,
            flags,
            Initial::Function(self.end_detached(span)?),
        ));
        Ok(())
    }

    fn property(
        &mut self,
        plan: &mut ClassPlan,
        property: &php_ast::PropertyDecl<'_, '_>,
        span: php_ast::Span,
    ) -> Result<()> {
        if let Some(embedded) = self.text.box_at(span) {
            return self.member_box(plan, embedded, span);
        }
        if !property.hooks.is_empty() {
            return self.unsupported("property hooks", span);
        }
        let constraint = property.type_hint.as_ref().map(|hint| self.constraint(hint, false));
        let initial = self.initial(property.default.as_ref())?;
        plan.members.push(MemberPlan {
            constraint,
            ..member(property.name.or_error(), MemberKind::Attribute, modifiers(&property.modifiers), initial)
        });
        Ok(())
    }

    fn class_constant(&mut self, plan: &mut ClassPlan, constant: &php_ast::ClassConstDecl<'_, '_>) -> Result<()> {
        let initial = self.initial(Some(&constant.value))?;
        plan.members.push(member(
            constant.name.or_error(),
            MemberKind::Constant,
            modifiers(&constant.modifiers),
            initial,
        ));
        Ok(())
    }

    fn relate<'n>(&self, plan: &mut ClassPlan, relation: Relation, names: impl IntoIterator<Item = &'n Name<'n, 'n>>) {
        plan.parents.extend(names.into_iter().map(|name| (relation, self.links(CLASSES, &spelled(name)))));
    }

    fn use_traits(&self, plan: &mut ClassPlan, declaration: &php_ast::TraitUseDecl<'_, '_>) {
        self.relate(plan, Relation::Uses, declaration.traits.iter());
        let full = |name: &Name<'_, '_>| self.namespace.resolve(CLASSES, &spelled(name)).remove(0);
        plan.aliases.extend(declaration.adaptations.iter().filter_map(|adaptation| {
            Some(match &adaptation.kind {
                TraitAdaptationKind::Precedence { trait_name, method, insteadof } => {
                    let instead_of = insteadof.iter().map(full).collect();
                    MethodAlias {
                        from: Some(full(trait_name)),
                        method: spelled(method),
                        new_name: None,
                        visibility: None,
                        instead_of,
                    }
                }
                TraitAdaptationKind::Alias { trait_name, method, new_modifier, new_name, .. } => MethodAlias {
                    from: trait_name.as_ref().map(full),
                    method: spelled(method),
                    new_name: new_name.as_ref().map(spelled),
                    visibility: new_modifier.map(|new| visibility(Some(new), Modifiers::PROTECTED, Modifiers::PRIVATE)),
                    instead_of: Vec::new(),
                },
                _ => return None,
            })
        }));
    }

    fn members(&mut self, plan: &mut ClassPlan, members: &[php_ast::ClassMember<'_, '_>]) -> Result<()> {
        members.iter().try_for_each(|member| match &member.kind {
            ClassMemberKind::Property(property) => self.property(plan, property, member.span),
            ClassMemberKind::Method(method) => self.method(plan, method, member.span),
            ClassMemberKind::ClassConst(constant) => self.class_constant(plan, constant),
            ClassMemberKind::TraitUse(declaration) => (self.use_traits(plan, declaration), Ok(())).1,
            _ => self.unsupported("this member", member.span),
        })
    }

    fn enum_members(&mut self, plan: &mut ClassPlan, members: &[php_ast::EnumMember<'_, '_>]) -> Result<()> {
        members.iter().try_for_each(|entry| match &entry.kind {
            EnumMemberKind::Case(case) => {
                let initial = self.initial(case.value.as_ref())?;
                plan.members.push(member(case.name.or_error(), MemberKind::Case, Modifiers::PUBLIC, initial));
                Ok(())
            }
            EnumMemberKind::Property(property) => self.property(plan, property, entry.span),
            EnumMemberKind::Method(method) => self.method(plan, method, entry.span),
            EnumMemberKind::ClassConst(constant) => self.class_constant(plan, constant),
            EnumMemberKind::TraitUse(declaration) => (self.use_traits(plan, declaration), Ok(())).1,
            _ => self.unsupported("this member", entry.span),
        })
    }

    fn plan(&self, name: Option<&php_ast::Ident<'_>>, modifiers: Modifiers, span: php_ast::Span) -> ClassPlan {
        let modifiers = modifiers | Modifiers::ANONYMOUS.when(name.is_none());
        let name = name.map_or("class@anonymous".into(), |name| self.namespace.qualify(name.or_error()));
        ClassPlan { name, modifiers, line: self.unit.line(self.text.span(span)), ..ClassPlan::default() }
    }

    fn complete(
        &mut self,
        mut plan: ClassPlan,
        members: impl FnOnce(&mut Self, &mut ClassPlan) -> Result<()>,
    ) -> Result<u32> {
        let is_trait = plan.modifiers.has(Modifiers::TRAIT);
        let is_global = !is_trait && !plan.modifiers.has(Modifiers::ANONYMOUS) && self.around.is_none();
        let parent =
            plan.parents.iter().find(|(relation, _)| *relation == Relation::Extends).map(|(_, links)| links.clone());
        let context = Context {
            name: plan.name.clone(),
            own: is_global.then(|| vec![Link::new(CLASSES, &plan.name)]),
            parent,
            is_trait,
        };
        let outer = self.class.replace(context);
        members(self, &mut plan)?;
        self.class = outer;
        Ok(self.unit.add_class(plan))
    }

    pub fn class(&mut self, class: &php_ast::ClassDecl<'_, '_>, span: php_ast::Span) -> Result<u32> {
        let is_open = class.attributes.iter().any(|attribute| attribute.name.join_parts() == "AllowDynamicProperties");
        let flags = Modifiers::ABSTRACT.when(class.modifiers.is_abstract)
            | Modifiers::FINAL.when(class.modifiers.is_final)
            | Modifiers::READONLY.when(class.modifiers.is_readonly)
            | Modifiers::OPEN.when(is_open);
        let mut plan = self.plan(class.name.as_ref(), flags, span);
        self.relate(&mut plan, Relation::Extends, &class.extends);
        self.relate(&mut plan, Relation::Implements, class.implements.iter());
        self.complete(plan, |this, plan| this.members(plan, &class.body.members))
    }

    /// The number in the unit of the class that a statement declares, if it declares one.
    pub fn class_statement(&mut self, statement: &Stmt<'_>) -> Result<Option<u32>> {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Class(class) => self.class(class, span),
            StmtKind::Interface(interface) => {
                let mut plan = self.plan(Some(&interface.name), Modifiers::INTERFACE, span);
                self.relate(&mut plan, Relation::Implements, interface.extends.iter());
                self.complete(plan, |this, plan| this.members(plan, &interface.body.members))
            }
            StmtKind::Trait(declaration) => self
                .complete(self.plan(Some(&declaration.name), Modifiers::TRAIT, span), |this, plan| {
                    this.members(plan, &declaration.body.members)
                }),
            StmtKind::Enum(declaration) => {
                let mut plan = self.plan(Some(&declaration.name), Modifiers::ENUM | Modifiers::FINAL, span);
                let (interface, properties) =
                    if declaration.scalar_type.is_some() { ("BackedEnum", 2) } else { ("UnitEnum", 1) };
                plan.parents.push((Relation::Implements, vec![Link::new(CLASSES, interface)]));
                let properties = ["name", "value"].into_iter().take(properties);
                plan.members.extend(
                    properties.map(|name| member(name, MemberKind::Attribute, Modifiers::READONLY, Initial::None)),
                );
                self.relate(&mut plan, Relation::Implements, declaration.implements.iter());
                self.complete(plan, |this, plan| this.enum_members(plan, &declaration.body.members))
            }
            _ => return Ok(None),
        }
        .map(Some)
    }
}
