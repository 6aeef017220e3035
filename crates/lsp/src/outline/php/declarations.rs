//! PHP's functions, classes, members and constants.

use super::{Stmt, Walk};
use crate::outline::{Id, Kind, Language, Role, ScopeKind, Space, Term, Visibility};
use php_ast::visitor::Visitor;
use php_ast::{
    Attribute, ClassMemberKind, Comment, EnumMemberKind, Ident, Modifiers, Name, Param, PropertyHook, PropertyHookBody,
    Span, StmtKind, TypeHint,
};

/// A function's attributes, parameters and result.
pub struct Signature<'n, 'a>(pub &'n [Attribute<'a, 'a>], pub &'n [Param<'a, 'a>], pub Option<&'n TypeHint<'a, 'a>>);

/// What every declaration has.
#[derive(Clone, Copy)]
struct Head<'n, 'a> {
    kind: Kind,
    name: Span,
    whole: Span,
    /// Where its body starts, if it has one.
    body: Option<Span>,
    doc: Option<&'n Comment<'a>>,
}

fn head<'n, 'a>(kind: Kind, name: &Ident<'_>, whole: Span, doc: &'n Option<Comment<'a>>) -> Head<'n, 'a> {
    let name = if name.is_error() { Span::new(whole.start, whole.start) } else { name.span };
    Head { kind, name, whole, body: None, doc: doc.as_ref() }
}

impl Walk<'_, '_> {
    /// Adds a definition to one of PHP's tables, or else to the current scope.
    fn declare(&mut self, head: Head<'_, '_>, space: Option<Space>) -> Id {
        let (name, whole) = (self.span(head.name), self.span(head.whole));
        // The functions and classes of a box are bound as Python's are.
        let id = match space.filter(|&it| it == Space::Constant || !self.builder.outline.is_in_box(self.builder.scope))
        {
            Some(space) => {
                let id = self.builder.describe(head.kind, name, whole);
                self.builder.mention(name, Role::Declares(id));
                self.builder.export_from(self.builder.scope, space, id);
                id
            }
            None => self.builder.declare(head.kind, name, whole),
        };
        let definition = self.builder.definition(id);
        definition.heading.end = head.body.map_or(whole.end, |body| self.text.span(body).start.max(name.end));
        definition.doc = head.doc.map(|doc| self.text.span(doc.span)).unwrap_or_default();
        id
    }

    fn declare_member(&mut self, head: Head<'_, '_>, modifiers: &Modifiers) -> Id {
        self.note_statement(head.whole, head.doc);
        let id = self.declare(head, None);
        let definition = self.builder.definition(id);
        definition.is_static = modifiers.is_static;
        definition.visibility = match modifiers.visibility {
            Some(php_ast::Visibility::Private) => Visibility::Private,
            Some(php_ast::Visibility::Protected) => Visibility::Protected,
            _ => Visibility::Public,
        };
        id
    }

    fn attributes(&mut self, attributes: &[Attribute<'_, '_>]) {
        attributes.iter().for_each(|attribute| _ = self.visit_attribute(attribute));
    }

    /// Notes what a property holds or a function returns, by its type and its doc comment.
    fn give_type(&mut self, id: Id, hint: Option<&TypeHint<'_, '_>>) {
        let doc = self.builder.definition(id).doc;
        let values = [self.hinted(hint), self.read_doc(doc)].concat();
        self.builder.definition(id).values = values;
    }

    /// Walks a signature, enters the function's scope, and gives the one to return to.
    pub fn open_function(&mut self, kind: ScopeKind, id: Option<Id>, signature: Signature<'_, '_>) -> Id {
        let Signature(attributes, parameters, result) = signature;
        self.attributes(attributes);
        let outer = self.builder.open(kind, Language::Php, id);
        match id {
            Some(id) => self.give_type(id, result),
            None => _ = self.hinted(result),
        }
        for parameter in parameters {
            self.attributes(&parameter.attributes);
            let mut values = self.hinted(parameter.type_hint.as_ref());
            if parameter.variadic {
                values = values.into_iter().filter_map(|it| self.builder.wrap(Term::Many, Some(it))).collect();
            }
            parameter.default.iter().for_each(|default| _ = self.value(default));
            if !parameter.modifiers.is_empty() {
                let inner = std::mem::replace(&mut self.builder.scope, outer);
                let head = head(Kind::Property, &parameter.name, parameter.span, &parameter.doc_comment);
                let property = self.declare_member(head, &parameter.modifiers);
                self.builder.outline.statements.pop();
                self.builder.definition(property).values.clone_from(&values);
                self.hooks(&parameter.hooks);
                self.builder.scope = inner;
            }
            self.bind(Kind::Parameter, parameter.name.span, parameter.span, values);
        }
        outer
    }

    fn hooks(&mut self, hooks: &[PropertyHook<'_, '_>]) {
        for hook in hooks {
            let outer = self.open_function(ScopeKind::Function, None, Signature(&hook.attributes, &hook.params, None));
            match &hook.body {
                PropertyHookBody::Block(block) => self.statements(&block.stmts),
                PropertyHookBody::Expression(value) => _ = self.value(value),
                _ => {}
            }
            self.builder.scope = outer;
        }
    }

    fn method(&mut self, method: &php_ast::MethodDecl<'_, '_>, whole: Span) {
        let body = method.body.map(|body| body.span);
        let head = Head { body, ..head(Kind::Method, &method.name, whole, &method.doc_comment) };
        let id = self.declare_member(head, &method.modifiers);
        let signature = Signature(&method.attributes, &method.params, method.return_type.as_ref());
        let outer = self.open_function(ScopeKind::Function, Some(id), signature);
        method.body.inspect(|body| self.statements(&body.stmts));
        self.builder.scope = outer;
    }

    fn property(&mut self, property: &php_ast::PropertyDecl<'_, '_>, whole: Span) {
        self.attributes(&property.attributes);
        if let Some(embedded) = self.text.member_box(whole) {
            self.builder.walk_box(embedded);
            return self.note_statement(whole, None);
        }
        let head = head(Kind::Property, &property.name, whole, &property.doc_comment);
        let id = self.declare_member(head, &property.modifiers);
        self.give_type(id, property.type_hint.as_ref());
        property.default.iter().for_each(|default| _ = self.value(default));
        self.hooks(&property.hooks);
    }

    fn class_constant(&mut self, constant: &php_ast::ClassConstDecl<'_, '_>, whole: Span) {
        self.attributes(&constant.attributes);
        let head = head(Kind::Constant, &constant.name, whole, &constant.doc_comment);
        let id = self.declare_member(head, &constant.modifiers);
        let mut values = self.hinted(constant.type_hint);
        values.extend(self.value(&constant.value));
        self.builder.definition(id).values = values;
    }

    fn case(&mut self, case: &php_ast::EnumCase<'_, '_>, whole: Span) {
        self.attributes(&case.attributes);
        let id = self.declare_member(head(Kind::Case, &case.name, whole, &case.doc_comment), &Modifiers::new());
        self.builder.definition(id).values = vec![Term::Instance(self.builder.scope)];
        case.value.iter().for_each(|value| _ = self.value(value));
    }

    /// A trait's members come before those of the parent.
    fn use_traits(&mut self, usage: &php_ast::TraitUseDecl<'_, '_>) {
        let traits: Vec<_> = usage.traits.iter().filter_map(|name| self.class_named(self.span(name.span()))).collect();
        if let Some(class) = self.builder.current().owner {
            self.builder.definition(class).values.splice(..0, traits);
        }
    }

    /// Declares a class and walks its members. It gives the scope of its body.
    fn class_like<'n, 'a: 'n>(
        &mut self,
        head: Head<'_, '_>,
        attributes: &[Attribute<'_, '_>],
        bases: impl IntoIterator<Item = &'n Name<'a, 'a>>,
        members: impl FnOnce(&mut Self),
    ) -> Option<Id> {
        self.attributes(attributes);
        let id = self.declare(head, Some(Space::Class));
        let bases = bases.into_iter().filter_map(|name| self.class_named(self.span(name.span()))).collect();
        self.builder.definition(id).values = bases;
        let outer = self.builder.open(ScopeKind::Class, Language::Php, Some(id));
        members(self);
        self.builder.scope = outer;
        self.builder.definition(id).body
    }

    fn members(&mut self, body: &php_ast::ClassBody<'_, '_>) {
        for member in body.members.iter() {
            match &member.kind {
                ClassMemberKind::Method(method) => self.method(method, member.span),
                ClassMemberKind::Property(property) => self.property(property, member.span),
                ClassMemberKind::ClassConst(constant) => self.class_constant(constant, member.span),
                ClassMemberKind::TraitUse(usage) => self.use_traits(usage),
                _ => {}
            }
        }
    }

    fn enum_members(&mut self, body: &php_ast::EnumBody<'_, '_>) {
        for member in body.members.iter() {
            match &member.kind {
                EnumMemberKind::Case(case) => self.case(case, member.span),
                EnumMemberKind::Method(method) => self.method(method, member.span),
                EnumMemberKind::Property(property) => self.property(property, member.span),
                EnumMemberKind::ClassConst(constant) => self.class_constant(constant, member.span),
                EnumMemberKind::TraitUse(usage) => self.use_traits(usage),
                _ => {}
            }
        }
    }

    pub fn class_declaration(&mut self, class: &php_ast::ClassDecl<'_, '_>, whole: Span) -> Option<Id> {
        let nameless = Ident::error(whole);
        let head = head(Kind::Class, class.name.as_ref().unwrap_or(&nameless), whole, &class.doc_comment);
        let (head, bases) =
            (Head { body: Some(class.body.span), ..head }, class.extends.iter().chain(&*class.implements));
        self.class_like(head, &class.attributes, bases, |walk| walk.members(&class.body))
    }

    /// Walks a statement if it is a declaration, and says whether it was.
    pub fn declaration(&mut self, statement: &Stmt<'_>) -> bool {
        let whole = statement.span;
        let with_body = |kind, name, doc, body| Head { body: Some(body), ..head(kind, name, whole, doc) };
        match &statement.kind {
            StmtKind::Function(function) => {
                let head = with_body(Kind::Function, &function.name, &function.doc_comment, function.body.span);
                let id = self.declare(head, Some(Space::Function));
                self.builder.definition(id).is_static = self.text.is_static(whole);
                let signature = Signature(&function.attributes, &function.params, function.return_type.as_ref());
                let outer = self.open_function(ScopeKind::Function, Some(id), signature);
                self.statements(&function.body.stmts);
                self.builder.scope = outer;
            }
            StmtKind::Class(class) => _ = self.class_declaration(class, whole),
            StmtKind::Interface(it) => {
                let head = with_body(Kind::Interface, &it.name, &it.doc_comment, it.body.span);
                self.class_like(head, &it.attributes, &*it.extends, |walk| walk.members(&it.body));
            }
            StmtKind::Trait(it) => {
                let head = with_body(Kind::Trait, &it.name, &it.doc_comment, it.body.span);
                self.class_like(head, &it.attributes, [], |walk| walk.members(&it.body));
            }
            StmtKind::Enum(it) => {
                let head = with_body(Kind::Enum, &it.name, &it.doc_comment, it.body.span);
                self.class_like(head, &it.attributes, &*it.implements, |walk| walk.enum_members(&it.body));
            }
            StmtKind::Const(items) => items.iter().for_each(|item| {
                let whole = if items.len() == 1 { whole } else { item.span };
                let id =
                    self.declare(head(Kind::Constant, &item.name, whole, &item.doc_comment), Some(Space::Constant));
                let value = self.value(&item.value);
                self.builder.definition(id).values.extend(value);
            }),
            _ => return false,
        }
        true
    }
}
