//! Statements.

use crate::names::ScopeKind;
use crate::{Compiler, Loop, Result, span};
use creole_bytecode::{Constant, Diagnostic, Src, aux, emit};
use ruff_python_ast::{self as ast, Stmt};

impl Compiler<'_> {
    pub fn block(&mut self, statements: &[Stmt]) -> Result<()> {
        statements.iter().try_for_each(|statement| {
            let mark = self.at(statement).mark();
            self.nested(statement, |this| this.statement(statement))?;
            self.code().release(mark);
            Ok(())
        })
    }

    fn statement(&mut self, statement: &Stmt) -> Result<()> {
        let refuse = |message: &str| Err(Diagnostic::meaning(message, span(statement)));
        match statement {
            Stmt::Expr(expression) if self.options.interactive && self.functions.len() == 1 => {
                let value = self.value(&expression.value)?;
                self.code().perform("py.display", &[value]);
            }
            Stmt::Expr(expression) if expression.value.is_string_literal_expr() => {}
            Stmt::Expr(expression) => self.evaluate_for_effect(&expression.value)?,
            Stmt::Return(_) | Stmt::Break(_) | Stmt::Continue(_) if self.leaves_star_clause(statement) => {
                return refuse("'break', 'continue' and 'return' cannot appear in an except* block");
            }
            Stmt::Return(node) if node.value.is_some() && self.is_async_generator() => {
                return refuse("'return' with value in async generator");
            }
            Stmt::Assert(node) if self.options.optimisation > 0 => {
                if crate::scan::Facts::of_expression(&node.test).awaits {
                    self.require_async("'await' outside async function", statement)?;
                }
            }
            Stmt::Assign(assignment) => self.assignment(assignment)?,
            Stmt::AugAssign(assignment) => self.augmented(assignment)?,
            Stmt::AnnAssign(assignment) => self.annotated_assignment(assignment)?,
            Stmt::Delete(deletion) => deletion.targets.iter().try_for_each(|target| self.delete(target))?,
            Stmt::Return(node) => {
                self.require_function("'return'", statement)?;
                let value = node.value.as_ref().map(|value| self.value(value)).transpose()?;
                let value = value.unwrap_or_else(|| self.code().null());
                self.at(statement);
                let value = self.checked_result(value);
                self.code().return_value(value, 0);
            }
            Stmt::If(node) => self.if_statement(node)?,
            Stmt::While(node) => self.while_statement(node)?,
            Stmt::For(node) if node.is_async => {
                self.require_async("'async for' outside async function", statement)?;
                let (exit, iterator) = (self.code().destination(), self.start_async_loop(&node.iter)?);
                self.run_async_loop(iterator, &node.target, Some(exit), |this| this.block(&node.body))?;
                self.block(&node.orelse)?;
                self.code().bind(exit.label);
            }
            Stmt::For(node) => {
                let (exit, state) = (self.code().destination(), self.start_loop(&node.iter, &node.target)?);
                self.run_loop(state, &node.target, Some(exit), |this| this.block(&node.body))?;
                self.block(&node.orelse)?;
                self.code().bind(exit.label);
            }
            Stmt::Break(_) => match self.function().loops.last().copied() {
                Some(Loop { exit, .. }) => self.code().jump_to(exit),
                None if self.is_box_body() => return refuse(&creole_bytecode::cannot_leave_box("'break'")),
                None => return refuse("'break' outside loop"),
            },
            Stmt::Continue(_) => match self.function().loops.last().copied() {
                Some(Loop { again, .. }) => self.code().jump_to(again),
                None if self.is_box_body() => return refuse(&creole_bytecode::cannot_leave_box("'continue'")),
                None => return refuse("'continue' not properly in loop"),
            },
            Stmt::FunctionDef(function) => self.function_definition(function)?,
            Stmt::ClassDef(class) => self.class_definition(class)?,
            Stmt::Try(node) => {
                self.mark_line();
                self.try_statement(node)?
            }
            Stmt::With(node) => self.with_statement(node, &node.items)?,
            Stmt::Raise(node) => {
                let operands = node
                    .exc
                    .iter()
                    .chain(&node.cause)
                    .map(|operand| self.value(operand))
                    .collect::<Result<Vec<_>>>()?;
                let code = self.at(statement);
                let (flags, exception) = match operands[..] {
                    [] => (aux::RAW, code.compute("py.handled", &[])),
                    [exception] => (0, exception),
                    _ => (0, code.compute("py.caused", &operands)),
                };
                emit!(code, Throw[flags], exception);
            }
            Stmt::Assert(node) => {
                let holds = self.code().label();
                self.condition(&node.test, true, holds)?;
                let message = node.msg.as_ref().map(|message| self.value(message)).transpose()?;
                let failure = self.at(&*node.test).compute("py.assertion", message.as_slice());
                emit!(self.code(), Throw, failure);
                self.code().bind(holds);
            }
            Stmt::Import(node) => node.names.iter().for_each(|alias| self.import(alias)),
            Stmt::ImportFrom(node) => self.import_from(node)?,
            Stmt::Nonlocal(node) => node.names.iter().try_for_each(|name| self.check_nonlocal(name))?,
            Stmt::Global(_) => {}
            Stmt::Pass(_) => self.mark_line(),
            Stmt::Match(node) => self.match_statement(node)?,
            Stmt::TypeAlias(node) => self.type_alias(node)?,
            Stmt::IpyEscapeCommand(_) => return refuse("invalid syntax"),
        }
        Ok(())
    }

    /// Gives a statement that does nothing an instruction, so that a tracer sees its line.
    pub fn mark_line(&mut self) {
        let next = self.code().label();
        emit!(self.code(), Jump, next);
        self.code().bind(next);
    }

    fn if_statement(&mut self, node: &ast::StmtIf) -> Result<()> {
        let end = self.code().label();
        let others = node.elif_else_clauses.iter().map(|clause| (clause.test.as_ref(), &clause.body[..]));
        for (index, (test, body)) in std::iter::once((Some(&*node.test), &node.body[..])).chain(others).enumerate() {
            let next = self.code().label();
            test.map(|test| self.condition(test, false, next)).transpose()?;
            self.block(body)?;
            if index < node.elif_else_clauses.len() {
                emit!(self.code(), Jump, end);
            }
            self.code().bind(next);
        }
        self.code().bind(end);
        Ok(())
    }

    fn while_statement(&mut self, node: &ast::StmtWhile) -> Result<()> {
        let (exit, again) = (self.code().destination(), self.code().destination());
        emit!(self.code(), Jump, again.label);
        let top = self.code().here();
        self.function().loops.push(Loop { exit, again });
        self.block(&node.body)?;
        self.function().loops.pop();
        self.code().bind(again.label);
        self.condition(&node.test, true, top)?;
        self.block(&node.orelse)?;
        self.code().bind(exit.label);
        Ok(())
    }

    fn import(&mut self, alias: &ast::Alias) {
        let (name, gives_leaf) = (self.code().text(alias.name.as_str()), self.code().bool(alias.asname.is_some()));
        let module = self.code().compute("py.import", &[name, gives_leaf]);
        self.store_name(
            alias.asname.as_deref().unwrap_or_else(|| alias.name.split('.').next().unwrap_or_default()),
            module,
        );
    }

    fn import_from(&mut self, node: &ast::StmtImportFrom) -> Result<()> {
        let code = self.code();
        let names = Constant::Tuple(node.names.iter().map(|alias| Constant::text(alias.name.as_str())).collect());
        let operands =
            [code.text(node.module.as_deref().unwrap_or_default()), code.int(node.level), code.constant(names)];
        let module = code.compute("py.import_for_names", &operands);
        for alias in &node.names {
            match (alias.name.as_str(), self.function().scope.kind) {
                ("*", ScopeKind::Function) => {
                    return Err(Diagnostic::meaning("import * only allowed at module level", span(alias)));
                }
                ("*", ScopeKind::Mapping(names)) => {
                    self.code().perform("py.import_all", &[module.kept(), Src::Keep(names)])
                }
                ("*", ScopeKind::Module) => self.code().perform("py.import_all", &[module.kept()]),
                (name, _) => {
                    let (mark, key) = (self.code().mark(), self.code().text(name));
                    let value = self.code().compute("py.import_name", &[module.kept(), key]);
                    self.store_name(alias.asname.as_deref().unwrap_or(name), value);
                    self.code().release(mark);
                }
            }
        }
        self.code().discard(module);
        Ok(())
    }

    pub fn evaluate_for_effect(&mut self, expression: &ast::Expr) -> Result<()> {
        // A bare variable is still read, since that may raise.
        let value = self.value(expression)?;
        let value = if let Src::Take(_) = value {
            value
        } else {
            let read = self.code().temp();
            self.code().copy(read, value);
            Src::Take(read)
        };
        self.code().discard(value);
        Ok(())
    }

    fn leaves_star_clause(&mut self, jump: &Stmt) -> bool {
        let function = self.function();
        function.star_clauses.last().is_some_and(|&loops| jump.is_return_stmt() || loops == function.loops.len())
    }
}
