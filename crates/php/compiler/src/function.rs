//! Functions and their variables.

use crate::facts::Facts;
use crate::parameters::Formal;
use crate::place::Place;
use crate::{Compiler, Expr, LANGUAGE, Result, Stmt};
use creole_bytecode::{
    Builder, Constraint, Destination, Label, Notes, Op, Parameter, Reg, SitePlan, Src, Tag, Tags, aux, emit,
};
use php_ast::TypeHint;
use std::collections::{HashMap, HashSet};

/// Each inclusion has its own instructions to make the table of variables, unless there are more than this.
const MAX_LAZY_TABLES: usize = 3;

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
    pub line: u32,
    pub variables: HashMap<String, Reg>,
    /// The variables of the code around a box that it shares, with their registers in the function around it.
    pub shared: HashMap<String, Reg>,
    pub captured: Vec<Src>,
    /// The variables of the function around a closure that only the closure's boxes see.
    pub lent: HashMap<String, Reg>,
    /// The variables of the host's file that it has declared `global`.
    pub globals: Vec<String>,
    /// `$this`, where there may be one.
    pub this: Option<Reg>,
    /// The instance or the class that `static` stands for.
    pub receiver: Option<Reg>,
    pub is_closure: bool,
    /// The body of a box, which has no variables of its own.
    pub is_box: bool,
    /// Whether a constant expression is being compiled.
    pub is_constant: bool,
    pub returns_reference: bool,
    pub result: Option<Constraint>,
    /// The table of its variables, if it has one.
    pub table: Option<Reg>,
    /// Whether the table is made only when code is included, which most calls of such a function never do.
    pub is_table_lazy: bool,
    /// The variables that have no register.
    pub only_in_table: HashSet<String>,
    pub breakables: Vec<Breakable>,
    pub labels: HashMap<String, Label>,
    /// The open statements that a `goto` must clean up after, each with the depth outside it.
    pub enclosing: Vec<(php_ast::Span, usize)>,
    /// Where an optional chain goes when it meets null, innermost last.
    pub chains: Vec<Label>,
}

#[derive(Clone, Copy)]
pub enum Body<'b, 'a> {
    Statements(&'b [Stmt<'a>]),
    Expression(&'b Expr<'a>),
    /// An expression whose value goes to a property of `$this`.
    Store(&'b str, &'b Expr<'a>),
    Abstract,
}

impl Body<'_, '_> {
    pub fn facts(self) -> Facts {
        match self {
            Self::Statements(statements) => Facts::of_body(statements),
            Self::Expression(expression) | Self::Store(_, expression) => Facts::of_expression(expression),
            Self::Abstract => Facts::default(),
        }
    }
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
    pub parameters: Vec<Formal<'b, 'a>>,
    pub result: Option<&'b TypeHint<'a, 'a>>,
    pub returns_reference: bool,
    pub receiver: Receiver,
    pub body: Body<'b, 'a>,
    pub notes: Notes,
}

impl Compiler<'_> {
    pub fn begin_function(&mut self, name: &str, span: php_ast::Span, facts: Facts) {
        let mut code = Builder::new(LANGUAGE, name, self.text.span(span));
        let flags = &mut code.proto.flags;
        (flags.drops_surplus, flags.strict, flags.internal) = (true, self.strict, self.internal);
        let line = self.unit.line(self.text.span(span));
        self.functions.push(Function { code, facts, line, ..Function::default() });
    }

    /// Gives the function's number in the unit, and what its closure captures.
    pub fn end_function(&mut self) -> Result<(u32, Vec<Src>)> {
        let function = self.functions.pop().expect("a function was begun");
        if let Some((name, _)) = function.labels.iter().find(|(_, label)| !function.code.is_bound(**label)) {
            let message = format!("'goto' to undefined label '{name}'");
            return Err(creole_bytecode::Diagnostic::meaning(message, function.code.span));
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

    /// Ends a function that the runtime makes without a closure.
    pub fn end_detached(&mut self, span: php_ast::Span) -> Result<u32> {
        match self.end_function()? {
            (index, captured) if captured.is_empty() => Ok(index),
            _ => self.unsupported("members of a class that use an enclosing function's variables", span),
        }
    }

    pub fn hidden_parameter(&mut self, name: &str) -> Reg {
        let parameter = Parameter { name: name.into(), positional_only: true, ..Parameter::default() };
        self.code().proto.signature.parameters.push(parameter);
        self.code().local(name)
    }

    /// The register of one of the function's own variables.
    pub fn variable(&mut self, name: &str) -> Reg {
        let function = self.function();
        *function.variables.entry(name.into()).or_insert_with(|| function.code.local(name))
    }

    /// The table of the function's variables.
    pub fn table(&mut self) -> Src {
        if let Some(table) = self.function().table.filter(|_| self.function().is_table_lazy) {
            let ready = self.code().label();
            self.code().branch_tag(Tag::Unset.into(), false, ready, Src::Keep(table), 0);
            self.make_table(table);
            self.code().bind(ready);
        }
        self.function().table.map_or_else(|| self.code().null(), Src::Keep)
    }

    /// Whether a call that does not name the variable could change it.
    pub fn is_exposed(&mut self, variable: &str) -> bool {
        let function = self.function();
        function.table.is_some() || function.is_box || function.facts.aliased.contains(variable)
    }

    /// Emits a check of a variable against a declared type.
    pub fn check(&mut self, variable: Reg, constraint: Constraint, parameter: Option<u32>) {
        if constraint.tags != Tags::PLAIN {
            let site = self.code().site(SitePlan::Check(constraint.into(), parameter));
            emit!(self.code(), Check, variable, site);
        }
    }

    fn take_receiver(&mut self, receiver: Receiver) {
        let register = self.hidden_parameter(if receiver == Receiver::Instance { "this" } else { ".class" });
        let class = self.class.as_ref().map(|class| class.name.clone());
        let function = self.function();
        (function.receiver, function.this) = (Some(register), (receiver == Receiver::Instance).then_some(register));
        let proto = &mut function.code.proto;
        (proto.flags.implicit_receiver, proto.declaration.is_shared) = (true, receiver == Receiver::Class);
        proto.qualified_name = class.map_or(proto.name.clone(), |class| format!("{class}::{}", proto.name));
    }

    fn make_table(&mut self, table: Reg) {
        let mark = self.code().mark();
        self.code().pack(Tag::Dict, table, &[]);
        for name in self.function().facts.variables.clone() {
            let operands = [Src::Keep(self.variable(&name)), Src::Keep(table), self.literal(name.as_bytes())];
            let out = self.code().temp();
            self.code().extension_with(aux::RAW, out, "php.adopt", &operands);
            self.code().release(mark);
        }
    }

    /// Compiles a function up to its end. `captures` runs once its parameters are declared.
    pub fn define(&mut self, definition: Definition<'_, '_>, captures: impl FnOnce(&mut Self)) -> Result<()> {
        let Definition { name, span, parameters, result, returns_reference, receiver, body, notes } = definition;
        let mut facts = body.facts();
        let named = std::mem::take(&mut facts.variables);
        parameters.iter().for_each(|parameter| facts.name(parameter.name));
        facts.variables = parameters.iter().map(|parameter| parameter.name.into()).collect();
        facts.variables.extend(named.into_iter().filter(|name| parameters.iter().all(|it| it.name != name)));
        facts.aliased.extend(parameters.iter().filter(|it| it.by_reference).map(|it| it.name.into()));
        let (needs_table, includes) = (facts.needs_table || facts.inclusions > MAX_LAZY_TABLES, facts.inclusions > 0);
        let (yields, lasting) = (facts.yields, facts.statics.clone());
        self.begin_function(&name, span, facts);
        if receiver != Receiver::None {
            self.take_receiver(receiver);
        }
        // The library's methods count their arguments, as builtins do.
        self.code().proto.flags.drops_surplus = !self.internal || receiver == Receiver::None;
        self.declare_parameters(&parameters);
        captures(self);
        self.note_boxes()?;

        let reported = ["Deprecated", "NoDiscard"].into_iter().filter(|name| notes.attribute(name).is_some());
        for attribute in reported.collect::<Vec<_>>() {
            let attribute = self.code().text(attribute);
            self.code().perform("php.report_call", &[attribute]);
        }
        let (result, end_line) = (result.map(|hint| self.constraint(hint, false)), self.end_line(span));
        let function = self.function();
        function.returns_reference = returns_reference && !yields;
        function.result = result.clone().filter(|it| !yields && it.spelling != "void");
        let declaration = &mut *function.code.proto.declaration;
        (declaration.result, declaration.returns_reference) = (result, returns_reference);
        (declaration.lasting, declaration.notes, declaration.end_line) = (lasting, notes, end_line);
        self.imply_result(receiver, span);
        self.receive(&parameters, span)?;
        if needs_table || includes {
            let table = self.code().local(".variables");
            (self.function().table, self.function().is_table_lazy) = (Some(table), !needs_table);
            needs_table.then(|| self.make_table(table));
        }
        if yields {
            self.start_generator();
        }
        self.body(body, span)
    }

    fn imply_result(&mut self, receiver: Receiver, span: php_ast::Span) {
        let function = self.function();
        let proto = &mut function.code.proto;
        if receiver == Receiver::Instance && proto.name.eq_ignore_ascii_case("__toString") && !function.facts.yields {
            function.result = Some(proto.declaration.result.get_or_insert_with(crate::types::string).clone());
        }
        let declaration = &proto.declaration;
        if declaration.returns_reference && declaration.result.as_ref().is_some_and(|it| it.spelling == "void") {
            let name = proto.qualified_name.clone();
            self.deprecate(format!("{name}(): Returning by reference from a void function is deprecated"), span);
        }
    }

    fn body(&mut self, body: Body<'_, '_>, span: php_ast::Span) -> Result<()> {
        match body {
            Body::Abstract => {}
            Body::Expression(expression) if self.function().result.as_ref().is_none_or(|it| it.spelling != "never") => {
                return self.return_statement(Some(expression));
            }
            Body::Expression(expression) => self.effect(expression)?,
            Body::Store(property, expression) => {
                let (value, name) = (self.value(expression)?, self.literal(property.as_bytes()));
                self.write_place(&Place::property(Src::Keep(Reg::Local(0)), name), value);
            }
            Body::Statements(statements) if self.constructs_finalized() => {
                let (exception, start, failed) = (self.code().temp(), self.code().here(), self.code().label());
                self.block(statements)?;
                let (null, code) = (self.code().null(), self.code());
                code.return_value(null, 0);
                code.handle(start, failed, exception);
                code.bind(failed);
                code.perform("php.unconstructed", &[Src::Keep(Reg::Local(0))]);
                emit!(code, Throw[aux::RAW], Src::Take(exception));
            }
            Body::Statements(statements) => self.block(statements)?,
        }
        self.at(php_ast::Span::new(span.end - 1, span.end));
        if self.function().result.is_some() {
            self.code().perform("php.no_result", &[]);
        } else if self.function().returns_reference {
            self.return_statement(None)?;
        }
        Ok(())
    }

    /// Whether this is the constructor of a class with a destructor, which must not run if the constructor throws.
    fn constructs_finalized(&mut self) -> bool {
        self.class.as_ref().is_some_and(|class| class.has_destructor)
            && self.code().proto.flags.implicit_receiver
            && self.code().proto.name.eq_ignore_ascii_case("__construct")
    }

    pub fn return_statement(&mut self, value: Option<&Expr<'_>>) -> Result<()> {
        let span = self.code().span;
        let is_void = self.code().proto.declaration.result.as_ref().is_some_and(|it| it.spelling == "void");
        let (mut value, flags) = match value {
            _ if self.function().returns_reference && !is_void => {
                (self.reference_or(value, "Only variable references should be returned by reference")?, aux::RAW)
            }
            Some(value) => (self.value(value)?, 0),
            None => (self.code().null(), 0),
        };
        self.code().span = span;
        if let Some(constraint) = self.function().result.clone() {
            // A check may convert the value, and no variable that outlives the call may show that.
            if self.is_exposed_value(value) || matches!(value, Src::Constant(_)) {
                value = self.code().stable(value);
            }
            if let Src::Keep(register) | Src::Take(register) = value {
                self.check(register, constraint, None);
            }
        }
        let name = self.code().proto.name.to_ascii_lowercase();
        let is_accessor = matches!(name.as_str(), "__get" | "offsetget") || name.starts_with('$');
        if let (Src::Take(reference), true) = (value, flags == aux::RAW && is_accessor) {
            self.code().extension_with(aux::PLACES, reference, "php.returning", &[value]);
        }
        self.code().return_value(value, flags);
        Ok(())
    }

    fn is_exposed_value(&mut self, value: Src) -> bool {
        let Src::Keep(Reg::Local(index)) = value else { return false };
        let name = self.code().proto.locals[index as usize].clone();
        self.is_exposed(&name)
    }

    pub fn function_statement(&mut self, function: &php_ast::FunctionDecl<'_, '_>, span: php_ast::Span) -> Result<()> {
        let (mark, class, in_box) = (self.code().mark(), self.class.take(), self.function().is_box);
        let is_method = in_box && self.around.as_ref().is_some_and(|around| around.is_class_body());
        let name = self.namespace.qualify(function.name.or_error());
        if name.eq_ignore_ascii_case("__autoload") {
            return self.refuse("__autoload() is no longer supported, use spl_autoload_register() instead", span);
        }
        let receiver = match (is_method, self.text.is_static(span)) {
            (false, _) => Receiver::None,
            (true, false) => Receiver::Instance,
            (true, true) => Receiver::Class,
        };
        let definition = Definition {
            name: name.clone(),
            span: self.after_attributes(span, &function.attributes),
            parameters: function.params.iter().map(Formal::from).collect(),
            result: function.return_type.as_ref(),
            returns_reference: function.by_ref,
            receiver,
            body: Body::Statements(&function.body.stmts),
            notes: self.notes(function.doc_comment.as_ref(), &function.attributes)?,
        };
        self.define(definition, |_| {})?;
        self.class = class;
        if in_box {
            let mut value = self.end_closure(mark)?;
            if receiver == Receiver::Class {
                value = self.code().compute("compose.class_method", &[value]);
            }
            self.bind_outside(&name, value);
        } else if self.around.is_some() {
            let value = self.end_closure(mark)?;
            let operands = [self.code().text(crate::FUNCTIONS), self.code().text(name), value];
            self.code().perform("php.declare", &operands);
        } else {
            let index = self.end_detached(span)?;
            let index = self.code().int(index);
            self.code().perform("php.declare_function", &[index]);
        }
        Ok(())
    }
}
