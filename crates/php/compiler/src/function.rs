//! Files, functions, closures and their variables.

use crate::{Compiler, Expr, FUNCTIONS, LANGUAGE, Options, Result, Stmt, names};
use creole_bytecode::{
    Builder, Constraint, Destination, Label, Op, Parameter, Reg, SitePlan, Src, Tag, Tags, aux, emit,
};
use php_ast::visitor::{self, Visitor};
use php_ast::{ExprKind, Param, StmtKind, TypeHint};
use std::collections::{HashMap, HashSet};
use std::ops::ControlFlow;

/// What must be known about a body before it is compiled.
#[derive(Default)]
pub struct Facts {
    /// The variables that its text names, in order.
    pub variables: Vec<String>,
    named: HashSet<String>,
    /// The variables that it binds as a whole.
    pub bound: HashSet<String>,
    /// Where its statements start that might be boxes.
    pub placeholders: Vec<php_ast::Span>,
    /// Whether it reaches variables by names that are computed.
    needs_table: bool,
    reads_arguments: bool,
    yields: bool,
    pub changes_variables: bool,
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
        if variable != "this" && !crate::place::is_superglobal(variable) && self.named.insert(variable.into()) {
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
}

impl<'a> Visitor<'a, 'a> for Facts {
    type Break = ();

    fn visit_stmt(&mut self, statement: &Stmt<'a>) -> ControlFlow<()> {
        match &statement.kind {
            StmtKind::Function(_)
            | StmtKind::Class(_)
            | StmtKind::Interface(_)
            | StmtKind::Trait(_)
            | StmtKind::Enum(_) => {
                return ControlFlow::Continue(());
            }
            StmtKind::Foreach(each) => each.key.iter().chain([&each.value]).for_each(|target| self.bind(target)),
            StmtKind::TryCatch(attempt) => {
                attempt.catches.iter().filter_map(|catch| catch.var.as_ref()).for_each(|variable| {
                    self.name(variable.or_error());
                    self.bound.insert(variable.or_error().into());
                })
            }
            StmtKind::StaticVar(variables) if variables.iter().all(|variable| variable.name == "_") => {
                self.placeholders.push(statement.span)
            }
            StmtKind::StaticVar(variables) => variables.iter().for_each(|variable| {
                self.name(variable.name.or_error());
                self.bound.insert(variable.name.or_error().into());
            }),
            _ => {}
        }
        visitor::walk_stmt(self, statement)
    }

    fn visit_expr(&mut self, expression: &Expr<'a>) -> ControlFlow<()> {
        match &expression.kind {
            ExprKind::Variable(name) => self.name(name),
            ExprKind::Closure(closure) => {
                closure.use_vars.iter().for_each(|used| self.name(used.name.or_error()));
                return ControlFlow::Continue(());
            }
            ExprKind::ArrowFunction(arrow) => {
                Self::of_expression(arrow.body).variables.iter().for_each(|name| self.name(name));
                return ControlFlow::Continue(());
            }
            ExprKind::AnonymousClass(_) => return ControlFlow::Continue(()),
            ExprKind::Assign(assignment) => {
                self.changes_variables = true;
                if assignment.op == php_ast::AssignOp::Assign {
                    self.bind(assignment.target);
                }
            }
            ExprKind::UnaryPostfix(_) => self.changes_variables = true,
            ExprKind::UnaryPrefix(unary) => self.changes_variables |= crate::expression::step_of(unary.op).is_some(),
            ExprKind::VariableVariable(_) | ExprKind::Include(..) | ExprKind::Eval(_) => self.needs_table = true,
            ExprKind::Yield(_) => self.yields = true,
            ExprKind::FunctionCall(call) => {
                match names::written(call.name).unwrap_or_default().trim_start_matches('\\') {
                    "compact" | "extract" | "get_defined_vars" => self.needs_table = true,
                    "func_get_args" | "func_get_arg" => self.reads_arguments = true,
                    _ => {}
                }
            }
            _ => {}
        }
        visitor::walk_expr(self, expression)
    }
}

/// A loop or a `switch`.
#[derive(Clone, Copy)]
pub struct Breakable {
    pub exit: Destination,
    pub again: Destination,
}

/// A function that is being compiled.
#[derive(Default)]
pub struct Function {
    pub code: Builder,
    pub facts: Facts,
    pub variables: HashMap<String, Reg>,
    /// The variables of the code around a box that it shares, with their registers in the function around it.
    pub shared: HashMap<String, Reg>,
    pub captured: Vec<Src>,
    /// `$this`, or the class that a static method was called on.
    pub receiver: Option<Reg>,
    pub has_this: bool,
    pub is_closure: bool,
    /// The body of a box, which has no variables of its own.
    pub is_box: bool,
    pub returns_reference: bool,
    pub result: Option<Constraint>,
    /// The table of its variables, if it has one.
    pub table: Option<Reg>,
    pub breakables: Vec<Breakable>,
    pub labels: HashMap<String, (Label, php_ast::Span)>,
    /// Where an optional chain goes when it meets null, innermost last.
    pub chains: Vec<Label>,
}

pub enum Body<'b, 'a> {
    Statements(&'b [Stmt<'a>]),
    Expression(&'b Expr<'a>),
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Receiver {
    None,
    Instance,
    Class,
}

pub struct Definition<'b, 'a> {
    pub name: String,
    pub span: php_ast::Span,
    pub parameters: &'b [Param<'a, 'a>],
    pub result: Option<&'b TypeHint<'a, 'a>>,
    pub returns_reference: bool,
    pub receiver: Receiver,
    pub body: Body<'b, 'a>,
}

impl Compiler<'_> {
    pub fn begin_function(&mut self, name: &str, span: php_ast::Span, facts: Facts) {
        let mut code = Builder::new(LANGUAGE, name, self.text.span(span));
        (code.proto.flags.drops_surplus, code.proto.flags.strict, code.proto.flags.internal) =
            (true, self.strict, self.internal);
        self.functions.push(Function { code, facts, ..Function::default() });
    }

    /// Gives the function's number in the unit, and what its closure captures.
    pub fn end_function(&mut self) -> Result<(u32, Vec<Src>)> {
        let function = self.functions.pop().expect("a function was begun");
        if let Some((name, (_, span))) = function.labels.iter().find(|(_, (label, _))| !function.code.is_bound(*label))
        {
            return self.refuse(format!("'goto' to undefined label '{name}'"), *span);
        }
        Ok((self.unit.add_function(function.code)?, function.captured))
    }

    /// Ends the function, and makes its closure in a new temporary of the one around it.
    pub fn end_closure(&mut self, mark: u32) -> Result<Src> {
        let (index, captured) = self.end_function()?;
        let out = self.code().result(mark, None);
        self.code().emit(Op::Closure, 0, &[out.into(), index.into()], &captured);
        Ok(Src::Take(out))
    }

    pub fn hidden_parameter(&mut self, name: &str) -> Reg {
        self.code().proto.signature.parameters.push(Parameter {
            name: name.into(),
            positional_only: true,
            ..Parameter::default()
        });
        self.code().local(name)
    }

    /// The register of one of the function's own variables.
    pub fn variable(&mut self, name: &str) -> Reg {
        let function = self.function();
        *function.variables.entry(name.into()).or_insert_with(|| function.code.local(name))
    }

    pub fn receiver(&mut self) -> Option<Reg> {
        self.function().receiver
    }

    /// The table of the function's variables.
    pub fn table(&mut self) -> Src {
        self.function().table.map_or_else(|| self.code().null(), Src::Keep)
    }

    pub fn file(mut self, statements: &[Stmt<'_>], options: Options) -> Result<u32> {
        let declares = statements.iter().filter_map(|statement| {
            if let StmtKind::Declare(declare) = &statement.kind { Some(declare) } else { None }
        });
        self.strict = declares
            .flat_map(|declare| declare.directives.iter())
            .any(|(name, value)| *name == "strict_types" && matches!(value.kind, ExprKind::Int(1)));
        self.begin_function("{main}", php_ast::Span::new(0, 0), Facts::of_body(statements));
        self.code().proto.flags.top_level = true;
        let table = self.hidden_parameter(".variables");
        self.function().table = Some(table);
        self.box_names = self.note_boxes()?;
        for name in self.function().facts.variables.clone() {
            let (variable, key) = (self.variable(&name), self.code().text(name));
            let cell = self.code().compute("php.variable", &[Src::Keep(table), key]);
            emit!(self.code(), Bind[aux::RAW], variable, cell);
            self.code().release(0);
        }
        self.hoist(statements)?;
        self.namespace = names::Namespace::default();
        self.top_level(statements)?;
        let result = if options.starts_in_code { self.code().null() } else { self.code().int(1) };
        self.code().return_value(result, 0);
        Ok(self.end_function()?.0)
    }

    /// Emits a check of a variable against a declared type.
    pub fn check(&mut self, variable: Reg, constraint: Constraint, parameter: Option<u32>) {
        if constraint.tags != Tags::PLAIN {
            let site = self.code().site(SitePlan::Check(constraint, parameter));
            emit!(self.code(), Check, variable, site);
        }
    }

    fn declare_parameters(&mut self, parameters: &[Param<'_, '_>]) {
        let required =
            parameters.iter().rposition(|it| it.default.is_none() && !it.variadic).map_or(0, |last| last + 1);
        for (index, parameter) in parameters.iter().enumerate().filter(|(_, parameter)| !parameter.variadic) {
            let (name, by_reference) = (parameter.name.or_error().to_string(), parameter.by_ref);
            self.variable(&name);
            self.code().proto.signature.parameters.push(Parameter {
                name,
                optional: index >= required,
                by_reference,
                ..Parameter::default()
            });
        }
        let variadic = parameters.last().filter(|last| last.variadic);
        let takes_rest = variadic.is_some() || self.function().facts.reads_arguments;
        let signature = &mut self.code().proto.signature;
        (signature.takes_rest, signature.takes_keywords) = (takes_rest, variadic.is_some());
        signature.rest_by_reference = variadic.is_some_and(|parameter| parameter.by_ref);
        let surplus =
            [(".named", variadic.is_some()), (".rest", takes_rest)].into_iter().filter(|(_, present)| *present);
        let surplus: Vec<_> = surplus.map(|(name, _)| Src::Keep(self.code().local(name))).collect();
        if let Some(parameter) = variadic {
            let variable = self.variable(parameter.name.or_error());
            self.code().extension(variable, "php.variadic", &surplus);
        }
    }

    /// Fills in defaults, checks types and sets promoted properties.
    fn receive(&mut self, parameters: &[Param<'_, '_>]) -> Result<()> {
        for (index, parameter) in (0..).zip(parameters).filter(|(_, parameter)| !parameter.variadic) {
            let variable = self.variable(parameter.name.or_error());
            self.at(parameter.span);
            if let Some(default) = &parameter.default {
                let given = self.code().label();
                self.code().branch_tag(Tag::Unset.into(), false, given, Src::Keep(variable), 0);
                self.value_into(default, variable)?;
                self.code().bind(given);
            }
            if let Some(hint) = &parameter.type_hint {
                let nullable = parameter.default.as_ref().is_some_and(|default| matches!(default.kind, ExprKind::Null));
                self.check(variable, self.constraint(hint, nullable), Some(index));
            }
        }
        for parameter in parameters.iter().filter(|parameter| !parameter.modifiers.is_empty()) {
            let (variable, site) =
                (self.variable(parameter.name.or_error()), self.code().member_site(parameter.name.or_error()));
            emit!(self.code(), SetMember, Reg::Local(0), site, variable);
        }
        Ok(())
    }

    /// Compiles a function up to its end. `captures` runs once its parameters are declared.
    pub fn define(&mut self, definition: &Definition<'_, '_>, captures: impl FnOnce(&mut Self)) -> Result<()> {
        let mut facts = match definition.body {
            Body::Statements(statements) => Facts::of_body(statements),
            Body::Expression(expression) => Facts::of_expression(expression),
        };
        definition.parameters.iter().for_each(|parameter| facts.name(parameter.name.or_error()));
        let (yields, needs_table) = (facts.yields, facts.needs_table);
        self.begin_function(&definition.name, definition.span, facts);
        if definition.receiver != Receiver::None {
            let has_this = definition.receiver == Receiver::Instance;
            let receiver = self.hidden_parameter(if has_this { "this" } else { ".class" });
            (self.function().receiver, self.function().has_this) = (Some(receiver), has_this);
            self.code().proto.flags.implicit_receiver = true;
            if let Some(class) = self.class.as_ref().map(|class| class.name.clone()) {
                self.code().proto.qualified_name = format!("{class}::{}", definition.name);
            }
        }
        self.declare_parameters(definition.parameters);
        captures(self);
        self.note_boxes()?;
        self.receive(definition.parameters)?;
        self.function().returns_reference = definition.returns_reference && !yields;
        self.function().result = definition
            .result
            .filter(|_| !yields)
            .map(|hint| self.constraint(hint, false))
            .filter(|it| it.spelling != "void");
        if needs_table {
            let table = self.code().local(".variables");
            self.code().pack(Tag::Dict, table, &[]);
            self.function().table = Some(table);
            for name in self.function().facts.variables.clone() {
                let operands = [Src::Keep(self.variable(&name)), Src::Keep(table), self.code().text(name)];
                let out = self.code().temp();
                self.code().extension_with(aux::RAW, out, "php.adopt", &operands);
                self.code().release(0);
            }
        }
        if yields {
            let [Reg::Local(key), _, counter] = [".key", ".current", ".counter"].map(|name| self.code().local(name))
            else {
                unreachable!()
            };
            let code = self.code();
            (code.proto.key_register, code.proto.flags.generator) = (Some(key), true);
            emit!(code, LoadInt, counter, 0);
            emit!(code, Generate);
        }
        match definition.body {
            Body::Expression(expression) => self.return_statement(Some(expression)),
            Body::Statements(statements) => {
                self.block(statements)?;
                if let Some(result) = self.function().result.clone() {
                    let nothing = self.at(php_ast::Span::new(definition.span.end - 1, definition.span.end)).temp();
                    emit!(self.code(), Clear, nothing);
                    self.check(nothing, result, None);
                }
                Ok(())
            }
        }
    }

    /// A named function, in a new temporary.
    pub fn named_function(
        &mut self,
        function: &php_ast::FunctionDecl<'_, '_>,
        span: php_ast::Span,
        receiver: Receiver,
    ) -> Result<Src> {
        let (mark, class) = (self.code().mark(), self.class.take());
        let definition = Definition {
            name: self.namespace.qualify(function.name.or_error()),
            span,
            parameters: &function.params,
            result: function.return_type.as_ref(),
            returns_reference: function.by_ref,
            receiver,
            body: Body::Statements(&function.body.stmts),
        };
        self.define(&definition, |_| {})?;
        self.class = class;
        self.end_closure(mark)
    }

    pub fn declare_function(&mut self, name: &str, function: Src) {
        let operands = [self.code().text(FUNCTIONS), self.code().text(name), function];
        self.code().perform("php.declare", &operands);
    }

    /// A closure. Each capture is a variable's name, and whether it is taken by reference.
    pub fn closure(
        &mut self,
        mut definition: Definition<'_, '_>,
        is_static: bool,
        captures: &[(String, bool)],
    ) -> Result<Src> {
        let (mark, line) = (self.code().mark(), self.unit.line(self.text.span(definition.span)));
        let outer = &self.functions[self.functions.len() - 1].code.proto;
        let place = if outer.flags.top_level {
            self.unit.unit.path.clone()
        } else if outer.name.starts_with('{') {
            outer.name.clone()
        } else {
            format!("{}()", outer.qualified_name)
        };
        definition.name = format!("{{closure:{place}:{line}}}");
        let is_arrow = matches!(definition.body, Body::Expression(_));
        let mut sources = Vec::new();
        for (name, by_reference) in captures {
            let out = self.code().temp();
            let variable = self.read_variable(name);
            match (by_reference, variable) {
                (true, Src::Keep(variable)) => emit!(self.code(), Refer, out, variable),
                _ => emit!(self.code(), Move[if is_arrow { aux::QUIET } else { 0 }], out, variable),
            }
            sources.push(Src::Take(out));
        }
        let receiver = self.receiver().map_or_else(|| self.code().null(), Src::Keep);
        self.define(&definition, |this| {
            this.function().is_closure = true;
            for ((name, _), source) in captures.iter().zip(sources) {
                let variable = this.variable(name);
                this.function().facts.name(name);
                this.code().capture(variable);
                this.function().captured.push(source);
            }
            // The last capture is always the receiver, so that any closure can be bound to another.
            let own = this.code().local("this");
            this.code().capture(own);
            this.function().captured.push(receiver);
            (this.function().receiver, this.function().has_this) = (Some(own), !is_static);
        })?;
        self.end_closure(mark)
    }
}
