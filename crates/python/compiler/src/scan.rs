//! What must be known about a scope before its code is compiled.

use creole_bytecode::Binding;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{ExceptHandler, Expr, ExprContext, Pattern, Stmt};
use ruff_text_size::TextRange;
use std::collections::{HashMap, HashSet};

#[derive(Default)]
pub struct Facts {
    /// The names that the scope binds, in order, with repeats.
    pub bound: Vec<String>,
    /// Those that `def`, `class` or `import` binds.
    pub defined: HashMap<String, Binding>,
    /// The names that might stand for boxes.
    pub placeholders: Vec<TextRange>,
    pub globals: HashSet<String>,
    /// Those that a scope inside it declares.
    pub inner_globals: HashSet<String>,
    pub nonlocals: HashSet<String>,
    /// Names that may change in the middle of an expression.
    pub volatile: HashSet<String>,
    /// The attributes that nested functions assign on `self`.
    pub attributes: Vec<String>,
    pub yields: bool,
    pub awaits: bool,
    /// How many scopes deep the walk is.
    depth: usize,
}

impl Facts {
    pub fn of_body(body: &[Stmt]) -> Self {
        let mut facts = Self::default();
        facts.visit_body(body);
        facts
    }

    pub fn of_expression(expression: &Expr) -> Self {
        let mut facts = Self::default();
        facts.visit_expr(expression);
        facts
    }

    fn bind(&mut self, name: &str) {
        if self.depth == 0 {
            self.bound.push(name.into());
        }
    }

    fn define(&mut self, name: &str, binding: Binding) {
        self.bind(name);
        self.defined.extend((self.depth == 0).then(|| (name.into(), binding)));
    }

    fn inner(&mut self, walk: impl FnOnce(&mut Self)) {
        self.depth += 1;
        walk(self);
        self.depth -= 1;
    }
}

/// The names in an assignment's target.
pub fn targets(target: &Expr) -> Vec<String> {
    Facts::of_expression(target).bound
}

impl<'a> Visitor<'a> for Facts {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let is_async = matches!(statement, Stmt::For(node) if node.is_async)
            || matches!(statement, Stmt::With(node) if node.is_async);
        self.awaits |= is_async && self.depth == 0;
        match statement {
            Stmt::FunctionDef(function) => {
                let is_static = function
                    .decorator_list
                    .iter()
                    .any(|it| it.expression.as_name_expr().is_some_and(|name| name.id == "staticmethod"));
                self.define(&function.name, if is_static { Binding::SharedFunction } else { Binding::Function });
                function.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                function
                    .parameters
                    .iter_non_variadic_params()
                    .filter_map(|it| it.default())
                    .for_each(|default| self.visit_expr(default));
                self.inner(|facts| facts.visit_body(&function.body));
            }
            Stmt::ClassDef(class) => {
                self.define(&class.name, Binding::Class);
                class.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                class.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.inner(|facts| facts.visit_body(&class.body));
            }
            Stmt::Global(global) => {
                let names = if self.depth == 0 { &mut self.globals } else { &mut self.inner_globals };
                names.extend(global.names.iter().map(ToString::to_string));
            }
            Stmt::Nonlocal(nonlocal) => {
                let names = if self.depth == 0 { &mut self.nonlocals } else { &mut self.volatile };
                names.extend(nonlocal.names.iter().map(ToString::to_string));
            }
            _ => visitor::walk_stmt(self, statement),
        }
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        match expression {
            Expr::Name(name) if name.ctx != ExprContext::Load => self.bind(&name.id),
            Expr::Name(name) if name.id == "_" && self.depth == 0 => self.placeholders.push(name.range),
            Expr::Named(named) => self.volatile.extend(targets(&named.target)),
            Expr::Yield(_) | Expr::YieldFrom(_) => self.yields |= self.depth == 0,
            Expr::Await(_) => self.awaits |= self.depth == 0,
            Expr::Generator(generator) => {
                let awaited = self.awaits;
                visitor::walk_expr(self, expression);
                self.awaits = awaited || generator.generators.first().is_some_and(|first| first.iter.is_await_expr());
                return;
            }
            Expr::Attribute(attribute) if attribute.ctx == ExprContext::Store => {
                let on_self = attribute.value.as_name_expr().is_some_and(|name| name.id == "self");
                if on_self && !self.attributes.iter().any(|known| *known == attribute.attr.as_str()) {
                    self.attributes.push(attribute.attr.to_string());
                }
            }
            Expr::Lambda(lambda) => {
                lambda.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                return self.inner(|facts| facts.visit_expr(&lambda.body));
            }
            _ => {}
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_comprehension(&mut self, comprehension: &'a ruff_python_ast::Comprehension) {
        self.awaits |= comprehension.is_async && self.depth == 0;
        self.visit_expr(&comprehension.iter);
        comprehension.ifs.iter().for_each(|condition| self.visit_expr(condition));
    }

    fn visit_alias(&mut self, alias: &'a ruff_python_ast::Alias) {
        self.define(
            alias.asname.as_deref().unwrap_or_else(|| alias.name.split('.').next().unwrap_or_default()),
            Binding::Import,
        );
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(clause) = handler;
        clause.name.iter().for_each(|name| self.bind(name));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        match pattern {
            Pattern::MatchAs(capture) => capture.name.iter().for_each(|name| self.bind(name)),
            Pattern::MatchStar(star) => star.name.iter().for_each(|name| self.bind(name)),
            Pattern::MatchMapping(mapping) => mapping.rest.iter().for_each(|name| self.bind(name)),
            _ => {}
        }
        visitor::walk_pattern(self, pattern);
    }
}
