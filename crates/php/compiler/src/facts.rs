//! What must be known about a body before it is compiled.

use crate::{Expr, Stmt, names};
use php_ast::visitor::{self, Visitor};
use php_ast::{ExprKind, StmtKind};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

#[derive(Default)]
pub struct Facts {
    /// The variables that its text names, in order.
    pub variables: Vec<String>,
    named: HashSet<String>,
    /// The variables that it binds as a whole.
    pub bound: HashSet<String>,
    /// The variables that it makes references, so that other code may change them.
    pub aliased: HashSet<String>,
    pub statics: Vec<String>,
    /// The properties of `$this` that it names.
    pub own_properties: HashSet<String>,
    /// Where each label stands.
    pub labels: HashMap<String, u32>,
    /// Where its statements start that might be boxes.
    pub placeholders: Vec<php_ast::Span>,
    /// Whether it reaches variables by names that are computed.
    pub needs_table: bool,
    /// How many times it includes or evaluates code, which then reaches its variables.
    pub inclusions: usize,
    pub reads_arguments: bool,
    pub yields: bool,
    pub assigns: bool,
    pub calls: bool,
    depth: usize,
}

impl Facts {
    pub fn of_body(body: &[Stmt<'_>]) -> Self {
        let mut facts = Self::default();
        body.iter().for_each(|statement| _ = facts.visit_stmt(statement));
        facts
    }

    pub fn of_expression(expression: &Expr<'_>) -> Self {
        let mut facts = Self::default();
        _ = facts.visit_expr(expression);
        facts
    }

    pub fn names(&self, variable: &str) -> bool {
        self.named.contains(variable)
    }

    pub fn name(&mut self, variable: &str) {
        if variable != "this" && !crate::place::is_superglobal(variable) && !self.names(variable) {
            // The HTTP wrapper sets this one from outside.
            self.needs_table |= variable == "http_response_header";
            self.named.insert(variable.into());
            self.variables.push(variable.into());
        }
    }

    fn bind(&mut self, target: &Expr<'_>) {
        match &target.kind {
            ExprKind::Variable(name) => _ = self.bound.insert(name.to_string()),
            ExprKind::Array(elements) => elements.iter().for_each(|element| self.bind(element.value())),
            _ => {}
        }
    }

    fn alias(&mut self, target: &Expr<'_>) {
        if let ExprKind::Variable(name) = &target.kind {
            self.aliased.insert(name.to_string());
        }
    }

    fn declare(&mut self, variable: &str) {
        self.name(variable);
        self.bound.insert(variable.into());
    }

    fn note_call(&mut self, function: &Expr<'_>) {
        self.calls = true;
        match names::written(function).unwrap_or_default().trim_start_matches('\\').to_ascii_lowercase().as_str() {
            "compact" | "extract" | "get_defined_vars" => self.needs_table = true,
            "func_get_args" | "func_get_arg" => self.reads_arguments = true,
            _ => {}
        }
    }

    fn note<'a>(&mut self, expression: &Expr<'a>) -> ControlFlow<()> {
        match &expression.kind {
            ExprKind::Variable(name) => self.name(name),
            ExprKind::Binary(_) => {
                let (mut rights, mut rest) = (Vec::new(), expression);
                while let ExprKind::Binary(binary) = &rest.kind {
                    rights.push(binary.right);
                    rest = binary.left;
                }
                return std::iter::once(rest).chain(rights.into_iter().rev()).try_for_each(|it| self.visit_expr(it));
            }
            ExprKind::Closure(closure) => {
                for used in closure.use_vars.iter() {
                    self.name(used.name.or_error());
                    self.aliased.extend(used.by_ref.then(|| used.name.or_error().into()));
                }
                return ControlFlow::Continue(());
            }
            ExprKind::ArrowFunction(arrow) => {
                Self::of_expression(arrow.body).variables.iter().for_each(|name| self.name(name));
                return ControlFlow::Continue(());
            }
            ExprKind::AnonymousClass(_) => return ControlFlow::Continue(()),
            ExprKind::Assign(assignment) => {
                self.assigns = true;
                if assignment.op == php_ast::AssignOp::Assign {
                    self.bind(assignment.target);
                }
                if assignment.by_ref {
                    self.alias(assignment.target);
                    self.alias(assignment.value);
                }
            }
            ExprKind::PropertyAccess(access) | ExprKind::NullsafePropertyAccess(access)
                if access.object.name_str() == Some("this") =>
            {
                self.own_properties.extend(names::written(access.property));
            }
            ExprKind::UnaryPostfix(_) => self.assigns = true,
            ExprKind::UnaryPrefix(unary) => self.assigns |= crate::assignment::step_of(unary.op).is_some(),
            ExprKind::VariableVariable(_) => (self.needs_table, self.calls) = (true, true),
            ExprKind::Include(..) | ExprKind::Eval(_) => (self.inclusions, self.calls) = (self.inclusions + 1, true),
            ExprKind::Yield(_) => (self.yields, self.calls) = (true, true),
            ExprKind::FunctionCall(call) => self.note_call(call.name),
            ExprKind::New(_) => self.calls = true,
            _ => self.calls |= crate::call::parts(expression).is_some(),
        }
        visitor::walk_expr(self, expression)
    }
}

impl<'a> Visitor<'a, 'a> for Facts {
    type Break = ();

    fn visit_stmt(&mut self, statement: &Stmt<'a>) -> ControlFlow<()> {
        match &statement.kind {
            _ if crate::file::is_declaration(statement) => return ControlFlow::Continue(()),
            StmtKind::Foreach(each) => each.key.iter().chain([&each.value]).for_each(|target| self.bind(target)),
            StmtKind::TryCatch(attempt) => {
                attempt.catches.iter().filter_map(|it| it.var.as_ref()).for_each(|name| self.declare(name.or_error()));
            }
            StmtKind::StaticVar(variables) if variables.iter().all(|it| it.name == crate::source::PLACEHOLDER) => {
                self.placeholders.push(statement.span);
            }
            StmtKind::StaticVar(variables) => variables.iter().map(|it| it.name.or_error()).for_each(|name| {
                self.declare(name);
                self.aliased.insert(name.into());
                self.statics.push(name.into());
            }),
            StmtKind::Global(variables) => variables.iter().for_each(|variable| self.alias(variable)),
            StmtKind::Label(name) => _ = self.labels.insert(name.or_error().into(), statement.span.start),
            _ => {}
        }
        visitor::walk_stmt(self, statement)
    }

    fn visit_expr(&mut self, expression: &Expr<'a>) -> ControlFlow<()> {
        // The compiler refuses anything deeper.
        if self.depth > crate::MAX_NESTING {
            return ControlFlow::Continue(());
        }
        self.depth += 1;
        let flow = self.note(expression);
        self.depth -= 1;
        flow
    }
}
