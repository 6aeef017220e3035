//! Methods, properties with their hooks, constants, and the use of traits.
//!
//! A hook is a method named `$property::get` or `$property::set`.

use crate::function::{Body, Definition, Receiver};
use crate::names::spelled;
use crate::parameters::Formal;
use crate::{CLASSES, Compiler, Result};
use creole_bytecode::{ClassPlan, Initial, MemberKind, MemberPlan, MethodAlias, Modifiers, Notes, Relation, Severity};
use php_ast::{Name, PropertyHook, PropertyHookBody, PropertyHookKind, TraitAdaptationKind, TypeHint, Visibility};

/// The magic methods that the engine calls from any scope.
const PUBLIC_MAGIC: [&str; 13] = [
    "__get",
    "__set",
    "__isset",
    "__unset",
    "__call",
    "__callstatic",
    "__tostring",
    "__debuginfo",
    "__serialize",
    "__unserialize",
    "__set_state",
    "__invoke",
    "__sleep",
];

fn visibility(visibility: Option<Visibility>, protected: Modifiers, private: Modifiers) -> Modifiers {
    protected.when(visibility == Some(Visibility::Protected)) | private.when(visibility == Some(Visibility::Private))
}

fn modifiers(written: &php_ast::Modifiers) -> Modifiers {
    let is_narrower = written.set_visibility != written.visibility;
    visibility(written.visibility, Modifiers::PROTECTED, Modifiers::PRIVATE)
        | visibility(written.set_visibility, Modifiers::PROTECTED_SET, Modifiers::PRIVATE_SET).when(is_narrower)
        | Modifiers::PUBLIC_SET.when(written.set_visibility == Some(Visibility::Public))
        | Modifiers::SHARED.when(written.is_static)
        | Modifiers::ABSTRACT.when(written.is_abstract)
        | Modifiers::FINAL
            .when(written.is_final || (is_narrower && written.set_visibility == Some(Visibility::Private)))
        | Modifiers::READONLY.when(written.is_readonly)
}

pub fn member(name: &str, kind: MemberKind, modifiers: Modifiers, initial: Initial) -> MemberPlan {
    MemberPlan { name: name.into(), kind, modifiers, initial, constraint: None, notes: Notes::default() }
}

impl Compiler<'_> {
    fn add_method(&mut self, plan: &mut ClassPlan, definition: Definition<'_, '_>, flags: Modifiers) -> Result<()> {
        let (name, span) = (definition.name.clone(), definition.span);
        let flags = flags | Modifiers::ABSTRACT.when(matches!(definition.body, Body::Abstract));
        self.define(definition, |_| {})?;
        plan.members.push(member(&name, MemberKind::Method, flags, Initial::Function(self.end_detached(span)?)));
        Ok(())
    }

    pub fn method(
        &mut self,
        plan: &mut ClassPlan,
        method: &php_ast::MethodDecl<'_, '_>,
        span: php_ast::Span,
    ) -> Result<()> {
        for parameter in method.params.iter().filter(|&parameter| Formal::from(parameter).promoted) {
            let flags = modifiers(&parameter.modifiers) | Modifiers::PROMOTED;
            let property = MemberPlan {
                constraint: parameter.type_hint.as_ref().map(|hint| self.quietly(|this| this.constraint(hint, false))),
                notes: self.notes(parameter.doc_comment.as_ref(), &parameter.attributes)?,
                ..member(parameter.name.or_error(), MemberKind::Attribute, flags, Initial::None)
            };
            self.add_property(plan, property, parameter.type_hint.as_ref(), &parameter.hooks)?;
        }
        let (name, flags) = (method.name.or_error(), modifiers(&method.modifiers));
        let (key, span) = (name.to_ascii_lowercase(), self.after_attributes(span, &method.attributes));
        if flags.has(Modifiers::PRIVATE) && flags.has(Modifiers::FINAL) && key != "__construct" {
            let message = "Private methods cannot be final as they are never overridden by other classes";
            self.remark(Severity::Unhandled, message.into(), span);
        }
        if flags.has(Modifiers::PRIVATE | Modifiers::PROTECTED) && (PUBLIC_MAGIC.contains(&&*key) || key == "__wakeup")
        {
            let message = format!("The magic method {}::{name}() must have public visibility", plan.name);
            self.remark(Severity::Warning, message, span);
        }
        let definition = Definition {
            name: name.into(),
            span,
            parameters: method.params.iter().map(Formal::from).collect(),
            result: method.return_type.as_ref(),
            returns_reference: method.by_ref,
            receiver: if method.modifiers.is_static { Receiver::Class } else { Receiver::Instance },
            body: method.body.as_ref().map_or(Body::Abstract, |body| Body::Statements(&body.stmts)),
            notes: self.notes(method.doc_comment.as_ref(), &method.attributes)?,
        };
        self.add_method(plan, definition, flags)
    }

    fn add_property<'a>(
        &mut self,
        plan: &mut ClassPlan,
        mut property: MemberPlan,
        hint: Option<&TypeHint<'a, 'a>>,
        hooks: &[PropertyHook<'a, 'a>],
    ) -> Result<()> {
        let (name, mut is_backed) = (property.name.clone(), hooks.is_empty());
        self.class.iter_mut().for_each(|class| class.property = Some(name.clone()));
        for hook in hooks {
            let (is_get, span) =
                (hook.kind == PropertyHookKind::Get, self.after_attributes(hook.span, &hook.attributes));
            let body = match &hook.body {
                PropertyHookBody::Block(block) => Body::Statements(&block.stmts),
                PropertyHookBody::Expression(value) if is_get => Body::Expression(value),
                PropertyHookBody::Expression(value) => Body::Store(&name, value),
                _ => Body::Abstract,
            };
            is_backed |= matches!(body, Body::Store(..)) || body.facts().own_properties.contains(&name);
            let (by_reference, variadic, promoted) = (false, false, false);
            let implied =
                Formal { name: "value", hint, default: None, by_reference, variadic, promoted, attributes: &[], span };
            let definition = Definition {
                name: format!("${name}::{}", if is_get { "get" } else { "set" }),
                span,
                parameters: if is_get { Vec::new() } else { vec![hook.params.first().map_or(implied, Formal::from)] },
                result: hint.filter(|_| is_get),
                returns_reference: hook.by_ref,
                receiver: Receiver::Instance,
                body,
                notes: self.notes(None, &hook.attributes)?,
            };
            let inherited = Modifiers(property.modifiers.0 & (Modifiers::PRIVATE | Modifiers::PROTECTED).0);
            self.add_method(plan, definition, inherited | modifiers(&hook.modifiers))?;
        }
        self.class.iter_mut().for_each(|class| class.property = None);
        property.modifiers = property.modifiers | Modifiers::VIRTUAL.when(!is_backed);
        plan.members.push(property);
        Ok(())
    }

    pub fn property(
        &mut self,
        plan: &mut ClassPlan,
        it: &php_ast::PropertyDecl<'_, '_>,
        span: php_ast::Span,
    ) -> Result<()> {
        if let Some(embedded) = self.text.box_at(span) {
            return self.member_box(plan, embedded, span);
        }
        self.class.iter_mut().for_each(|class| class.property = Some(it.name.or_error().into()));
        let flags = modifiers(&it.modifiers) | Modifiers::ABSTRACT.when(plan.modifiers.has(Modifiers::INTERFACE));
        let property = MemberPlan {
            constraint: it.type_hint.as_ref().map(|hint| self.constraint(hint, false)),
            notes: self.notes(it.doc_comment.as_ref(), &it.attributes)?,
            ..member(it.name.or_error(), MemberKind::Attribute, flags, self.initial(it.default.as_ref())?)
        };
        self.add_property(plan, property, it.type_hint.as_ref(), &it.hooks)
    }

    pub fn class_constant(&mut self, plan: &mut ClassPlan, it: &php_ast::ClassConstDecl<'_, '_>) -> Result<()> {
        plan.members.push(MemberPlan {
            constraint: it.type_hint.as_ref().map(|hint| self.constraint(hint, false)),
            notes: self.notes(it.doc_comment.as_ref(), &it.attributes)?,
            ..member(it.name.or_error(), MemberKind::Constant, modifiers(&it.modifiers), self.initial(Some(&it.value))?)
        });
        Ok(())
    }

    pub fn use_traits(&self, plan: &mut ClassPlan, declaration: &php_ast::TraitUseDecl<'_, '_>) {
        self.relate(plan, Relation::Uses, declaration.traits.iter());
        let full = |name: &Name<'_, '_>| self.namespace.resolve(CLASSES, &spelled(name)).remove(0);
        plan.aliases.extend(declaration.adaptations.iter().filter_map(|adaptation| {
            match &adaptation.kind {
                TraitAdaptationKind::Precedence { trait_name, method, insteadof } => Some(MethodAlias {
                    from: Some(full(trait_name)),
                    method: spelled(method),
                    instead_of: insteadof.iter().map(full).collect(),
                    ..MethodAlias::default()
                }),
                TraitAdaptationKind::Alias { trait_name, method, new_modifier, new_name, is_final, .. } => {
                    Some(MethodAlias {
                        from: trait_name.as_ref().map(full),
                        method: spelled(method),
                        new_name: new_name.as_ref().map(spelled),
                        visibility: new_modifier
                            .map(|new| visibility(Some(new), Modifiers::PROTECTED, Modifiers::PRIVATE))
                            .or(is_final.then_some(Modifiers::FINAL)),
                        instead_of: Vec::new(),
                    })
                }
                _ => None,
            }
        }));
    }
}
