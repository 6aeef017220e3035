//! Python's functions and classes.

use super::{Walk, last_name};
use crate::outline::{Id, Kind, ScopeKind, Term, Visibility};
use creole_bytecode::Span;
use ruff_python_ast::visitor::Visitor;
use ruff_python_ast::{self as ast, Stmt};

impl Walk<'_, '_> {
    /// Walks the parameters, enters the function's scope, and gives the one to return to.
    pub fn open_function(
        &mut self,
        parameters: Option<&ast::Parameters>,
        id: Option<Id>,
        mut first: Option<Term>,
    ) -> Id {
        let mut bound = Vec::new();
        for parameter in parameters.into_iter().flatten() {
            let mut values = parameter.annotation().map(|it| self.annotated(it)).unwrap_or_default();
            let default = parameter.default().and_then(|default| self.value(default));
            values.extend(first.take().or(default));
            bound.push((parameter, if parameter.is_variadic() { Vec::new() } else { values }));
        }
        let outer = self.open(ScopeKind::Function, id);
        for (parameter, values) in bound {
            self.bind(Kind::Parameter, parameter.name(), self.span(&parameter), values);
        }
        outer
    }

    /// Declares a function or a class. Its type parameters get a scope, which is left open.
    fn declare(
        &mut self,
        kind: Kind,
        statement: &Stmt,
        name: &ast::Identifier,
        end: Option<Span>,
        body: &[Stmt],
    ) -> Id {
        let (name, whole) = (self.span(name), self.span(statement));
        let id = self.builder.declare(kind, name, whole);
        let before = self.builder.text(Span { start: whole.start, end: name.start });
        let start = whole.start + before.rfind('\n').map_or(0, |at| at as u32 + 1);
        let doc = body.first().and_then(Stmt::as_expr_stmt).filter(|first| first.value.is_string_literal_expr());
        let doc = doc.map(|doc| self.span(doc)).unwrap_or_default();
        let definition = self.builder.definition(id);
        (definition.heading, definition.doc) = (Span { start, end: end.unwrap_or(name).end }, doc);
        id
    }

    fn open_type_parameters(&mut self, parameters: Option<&ast::TypeParams>) {
        if let Some(parameters) = parameters {
            self.open(ScopeKind::Inline, None);
            parameters.iter().for_each(|parameter| self.capture(Some(parameter.name()), Vec::new()));
            self.visit_type_params(parameters);
        }
    }

    pub fn function(&mut self, statement: &Stmt, function: &ast::StmtFunctionDef) {
        function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        let has = |name| function.decorator_list.iter().any(|decorator| last_name(&decorator.expression) == name);
        let (outer, holder) = (self.builder.scope, self.builder.holder(self.builder.scope));
        let class = Some(holder).filter(|&holder| self.builder.outline.scope(holder).kind == ScopeKind::Class);
        let is_property = class.is_some() && (has("property") || has("cached_property") || has("setter"));
        let end = function.returns.as_deref().map_or(self.span(&*function.parameters), |it| self.span(it));
        let kind = if is_property { Kind::Property } else { Kind::Function };
        let id = self.declare(kind, statement, &function.name, Some(end), &function.body);
        self.open_type_parameters(function.type_params.as_deref());
        let results = function.returns.as_deref().map(|it| self.annotated(it)).unwrap_or_default();
        let definition = self.builder.definition(id);
        (definition.values, definition.is_static) = (results, has("staticmethod") || has("classmethod"));
        let marks = [("private", Visibility::Private), ("protected", Visibility::Protected)];
        definition.visibility = marks.into_iter().find(|(name, _)| has(name)).unwrap_or_default().1;
        let receiver = if has("classmethod") { Term::Class } else { Term::Instance };
        self.open_function(Some(&function.parameters), Some(id), class.filter(|_| !has("staticmethod")).map(receiver));
        self.visit_body(&function.body);
        self.builder.scope = outer;
    }

    pub fn class(&mut self, statement: &Stmt, class: &ast::StmtClassDef) {
        class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        let (outer, end) = (self.builder.scope, class.arguments.as_deref().map(|it| self.span(it)));
        let id = self.declare(Kind::Class, statement, &class.name, end, &class.body);
        self.open_type_parameters(class.type_params.as_deref());
        for base in class.bases() {
            let generic = base.as_subscript_expr().inspect(|generic| self.visit_expr(&generic.slice));
            let base = self.value(generic.map_or(base, |generic| &generic.value));
            self.builder.definition(id).values.extend(base);
        }
        class.keywords().iter().for_each(|keyword| self.visit_keyword(keyword));
        self.open(ScopeKind::Class, Some(id));
        self.visit_body(&class.body);
        self.builder.scope = outer;
    }
}
