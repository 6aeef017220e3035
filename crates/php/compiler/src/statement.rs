//! Statements.

use crate::function::{Breakable, Receiver};
use crate::names::{Namespace, spelled};
use crate::place::Place;
use crate::{CONSTANTS, Compiler, Expr, Result, STATICS, Stmt, VARIABLES};
use creole_bytecode::{Comparison, Link, Reg, Src, Tag, aux, emit};
use php_ast::{ExprKind, NamespaceBody, StmtKind};

fn is_declaration(statement: &Stmt<'_>) -> bool {
    matches!(
        statement.kind,
        StmtKind::Function(_) | StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_)
    )
}

impl Compiler<'_> {
    /// Visits the statements of a file's top level, keeping track of its namespaces and imports.
    fn each_top_level(
        &mut self,
        statements: &[Stmt<'_>],
        visit: &mut dyn FnMut(&mut Self, &Stmt<'_>) -> Result<()>,
    ) -> Result<()> {
        for statement in statements {
            match &statement.kind {
                StmtKind::Use(declaration) => self.namespace.import(declaration),
                StmtKind::Namespace(declaration) => {
                    self.namespace = Namespace::named(declaration.name.as_ref().map(spelled).unwrap_or_default());
                    if let NamespaceBody::Braced(block) = &declaration.body {
                        self.each_top_level(&block.stmts, visit)?;
                    }
                }
                _ => {
                    self.at(statement.span);
                    visit(self, statement)?;
                    self.code().release(0);
                }
            }
        }
        Ok(())
    }

    /// Declares the top-level functions, and the classes whose parents are known, before anything runs.
    pub fn hoist(&mut self, statements: &[Stmt<'_>]) -> Result<()> {
        self.each_top_level(statements, &mut |this, statement| match this.text.box_at(statement.span) {
            Some(embedded) if this.is_hoisted(statement, embedded) => this.statement_box(embedded),
            _ if matches!(statement.kind, StmtKind::Function(_)) => this.statement(statement),
            _ => this.class_statement(statement).map(|class| {
                this.hoisted_classes.extend(class.map(|index| (statement.span.start, index)));
                class.inspect(|&index| this.declare_class(index, true));
            }),
        })
    }

    pub fn top_level(&mut self, statements: &[Stmt<'_>]) -> Result<()> {
        self.each_top_level(statements, &mut |this, statement| match this.text.box_at(statement.span) {
            Some(embedded) if this.is_hoisted(statement, embedded) => Ok(()),
            _ if is_declaration(statement) => {
                this.hoisted_classes
                    .get(&statement.span.start)
                    .copied()
                    .inspect(|&index| this.declare_class(index, false));
                Ok(())
            }
            _ => this.statement(statement),
        })
    }

    fn declare_class(&mut self, index: u32, early: bool) {
        let operands = [self.code().int(index), self.code().bool(early)];
        self.code().perform("php.declare_class", &operands);
    }

    pub fn block(&mut self, statements: &[Stmt<'_>]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub fn statement(&mut self, statement: &Stmt<'_>) -> Result<()> {
        let mark = self.at(statement.span).mark();
        self.perform(statement)?;
        self.code().release(mark);
        Ok(())
    }

    fn perform(&mut self, statement: &Stmt<'_>) -> Result<()> {
        match &statement.kind {
            StmtKind::Expression(expression) => self.effect(expression)?,
            StmtKind::Echo(values) => values
                .iter()
                .try_for_each(|value| self.value(value).map(|value| self.code().perform("php.echo", &[value])))?,
            StmtKind::InlineHtml(text) => {
                let text = self.literal(text.as_bytes());
                self.code().perform("php.echo", &[text]);
            }
            StmtKind::Return(_) if self.function().is_box => {
                return self.refuse("'return' cannot leave a box", statement.span);
            }
            StmtKind::Return(value) => self.return_statement(*value)?,
            StmtKind::Block(block) => self.block(&block.stmts)?,
            StmtKind::If(node) => {
                let (done, others) =
                    (self.code().label(), node.elseif_branches.iter().map(|branch| (&branch.condition, &branch.body)));
                for (index, (condition, body)) in
                    std::iter::once((&node.condition, node.then_branch)).chain(others).enumerate()
                {
                    let next = self.code().label();
                    self.condition(condition, false, next)?;
                    self.statement(body)?;
                    if index < node.elseif_branches.len() || node.else_branch.is_some() {
                        emit!(self.code(), Jump, done);
                    }
                    self.code().bind(next);
                }
                node.else_branch.map(|body| self.statement(body)).transpose()?;
                self.code().bind(done);
            }
            StmtKind::While(node) => self.repeat(true, node.body, &[], std::slice::from_ref(&node.condition))?,
            StmtKind::DoWhile(node) => self.repeat(false, node.body, &[], std::slice::from_ref(&node.condition))?,
            StmtKind::For(node) => {
                node.init.iter().try_for_each(|expression| self.effect(expression))?;
                self.repeat(true, node.body, &node.update, &node.condition)?;
            }
            StmtKind::Foreach(node) if node.by_ref => self.foreach_by_reference(node)?,
            StmtKind::Foreach(node) => self.foreach(node)?,
            StmtKind::Break(levels) | StmtKind::Continue(levels) => {
                let levels = levels
                    .map_or(1, |levels| if let ExprKind::Int(levels) = levels.kind { levels as usize } else { 0 });
                let Some(target) = self.function().breakables.iter().rev().nth(levels.wrapping_sub(1)).copied() else {
                    return self.refuse("'break' not in the 'loop' or 'switch' context", statement.span);
                };
                self.code().jump_to(if matches!(statement.kind, StmtKind::Break(_)) {
                    target.exit
                } else {
                    target.again
                });
            }
            StmtKind::Switch(node) => self.switch(node)?,
            StmtKind::Goto(name) | StmtKind::Label(name) => {
                let function = self.function();
                let (label, _) = *function
                    .labels
                    .entry(name.or_error().into())
                    .or_insert_with(|| (function.code.label(), statement.span));
                if matches!(statement.kind, StmtKind::Goto(_)) {
                    emit!(self.code(), Jump, label)
                } else {
                    self.code().bind(label)
                }
            }
            StmtKind::Declare(node) => node.body.map_or(Ok(()), |body| self.statement(body))?,
            StmtKind::Unset(places) => places.iter().try_for_each(|place| self.unset(place))?,
            StmtKind::Throw(exception) => {
                let exception = self.value(exception)?;
                emit!(self.at(statement.span), Throw, exception);
            }
            StmtKind::TryCatch(node) => self.try_statement(node)?,
            StmtKind::Global(variables) => {
                for variable in variables.iter() {
                    let Some(name) = variable.name_str() else {
                        return self.unsupported("computed global names", variable.span);
                    };
                    let cell = self.linked_cell(Link::new(VARIABLES, name));
                    self.alias(name, cell);
                }
            }
            StmtKind::StaticVar(variables) => match self.text.box_at(statement.span) {
                Some(embedded) => self.statement_box(embedded)?,
                None => variables.iter().try_for_each(|variable| self.static_variable(variable))?,
            },
            StmtKind::Function(function) => {
                let is_method =
                    self.function().is_box && self.around.as_ref().is_some_and(|around| around.is_class_body());
                let value = self.named_function(
                    function,
                    statement.span,
                    if is_method { Receiver::Instance } else { Receiver::None },
                )?;
                let name = self.namespace.qualify(function.name.or_error());
                if self.function().is_box {
                    self.bind_outside(&name, value)
                } else {
                    self.declare_function(&name, value)
                }
            }
            StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_) => {
                let index = self.class_statement(statement)?.expect("it declares a class");
                if self.function().is_box {
                    let (class, name) =
                        (self.compose_class(index), self.unit.unit.classes[index as usize].name.clone());
                    self.bind_outside(&name, class);
                } else {
                    self.declare_class(index, false);
                }
            }
            StmtKind::Const(items) => {
                for item in items.iter() {
                    let (name, value) = (self.namespace.qualify(item.name.or_error()), self.value(&item.value)?);
                    let operands = [self.code().text(CONSTANTS), self.code().text(name), value];
                    self.code().perform("php.declare", &operands);
                }
            }
            StmtKind::Use(declaration) => self.namespace.import(declaration),
            StmtKind::Namespace(_) => return self.refuse("Namespace declarations cannot be nested", statement.span),
            StmtKind::HaltCompiler(_) | StmtKind::Nop => {}
            _ => return self.unsupported("this statement", statement.span),
        }
        Ok(())
    }

    pub fn return_statement(&mut self, value: Option<&Expr<'_>>) -> Result<()> {
        if let Some(value) = value.filter(|_| self.function().returns_reference) {
            return self.reference(value).map(|reference| self.code().return_value(reference, aux::RAW));
        }
        let mut value = value.map(|value| self.value(value)).transpose()?.unwrap_or_else(|| self.code().null());
        if let Some(constraint) = self.function().result.clone() {
            if let Src::Constant(_) = value {
                value = self.code().stable(value);
            }
            if let Src::Keep(register) | Src::Take(register) = value {
                self.check(register, constraint, None);
            }
        }
        self.code().return_value(value, 0);
        Ok(())
    }

    fn linked_cell(&mut self, link: Link) -> Reg {
        let (cell, site) = (self.code().temp(), self.code().global_site(vec![link]));
        emit!(self.code(), GlobalCell, cell, site);
        cell
    }

    /// Makes a variable an alias of the one whose cell is in a temporary.
    fn alias(&mut self, name: &str, cell: Reg) {
        let (variable, reference) = (self.variable(name), self.code().temp());
        emit!(self.code(), Refer, reference, cell);
        emit!(self.code(), Bind, variable, Src::Take(reference));
        emit!(self.code(), Clear, cell);
    }

    fn static_variable(&mut self, variable: &php_ast::StaticVar<'_, '_>) -> Result<()> {
        let link = Link::new(STATICS, format!("{}:{}", self.unit.unit.path, self.text.span(variable.span).start));
        let (cell, ready) = (self.linked_cell(link), self.code().label());
        self.code().branch_tag(Tag::Unset.into(), false, ready, Src::Keep(cell), 0);
        if let Some(default) = &variable.default {
            self.value(default).map(|value| self.code().copy(cell, value))?;
        }
        self.code().bind(ready);
        self.alias(variable.name.or_error(), cell);
        Ok(())
    }

    fn breakable(&mut self, target: Breakable, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.function().breakables.push(target);
        body(self)?;
        self.function().breakables.pop();
        Ok(())
    }

    fn repeat(&mut self, tests_first: bool, body: &Stmt<'_>, steps: &[Expr<'_>], tests: &[Expr<'_>]) -> Result<()> {
        let (exit, again, test) = (self.code().destination(), self.code().destination(), self.code().label());
        if tests_first {
            emit!(self.code(), Jump, test);
        }
        let top = self.code().here();
        self.breakable(Breakable { exit, again }, |this| this.statement(body))?;
        self.code().bind(again.label);
        steps.iter().try_for_each(|step| self.effect(step))?;
        self.code().bind(test);
        match tests.split_last() {
            Some((last, others)) => {
                others.iter().try_for_each(|other| self.effect(other)).and_then(|()| self.condition(last, true, top))?
            }
            None => emit!(self.code(), Jump, top),
        }
        self.code().bind(exit.label);
        Ok(())
    }

    /// The register that a loop may write a target's value to.
    fn loop_register(&mut self, target: &Expr<'_>) -> Result<Reg> {
        let direct = if let ExprKind::Variable(_) = target.kind { self.place(target)?.variable() } else { None };
        Ok(direct.unwrap_or_else(|| self.code().temp()))
    }

    fn foreach(&mut self, node: &php_ast::ForeachStmt<'_, '_>) -> Result<()> {
        let (exit, state) = (self.code().destination(), self.code().temps(3));
        let subject = self.value(&node.expr)?;
        emit!(self.code(), Iterate, state, subject);
        let (value, key) =
            (self.loop_register(&node.value)?, node.key.as_ref().map(|key| self.loop_register(key)).transpose()?);
        self.code().open_temporary(state);
        let again = self.code().destination();
        emit!(self.code(), Jump, again.label);
        let top = self.code().here();
        self.assign(&node.value, Src::Take(value))?;
        node.key.iter().zip(key).try_for_each(|(target, key)| self.assign(target, Src::Take(key)))?;
        self.breakable(Breakable { exit, again }, |this| this.statement(node.body))?;
        let code = self.at(node.expr.span);
        code.bind(again.label);
        match key {
            Some(key) => emit!(code, NextPair, top, state, key, value),
            None => emit!(code, Next, top, state, value),
        }
        code.close_region();
        code.bind(exit.label);
        Ok(())
    }

    fn foreach_by_reference(&mut self, node: &php_ast::ForeachStmt<'_, '_>) -> Result<()> {
        let exit = self.code().destination();
        let Src::Take(subject) = self.reference(&node.expr)? else { unreachable!("a reference is in a temporary") };
        let code = self.code();
        let (position, key, element) = (code.temp(), code.temp(), code.temp());
        emit!(code, LoadInt, position, -1);
        code.open_temporary(subject);
        let (again, done) = (code.destination(), code.label());
        code.bind(again.label);
        code.extension(position, "php.next_position", &[Src::Keep(subject), Src::Keep(position)]);
        code.branch_tag(Tag::Null.into(), true, done, Src::Keep(position), 0);
        code.extension(key, "php.key_at", &[Src::Keep(subject), Src::Keep(position)]);
        self.refer_place(&mut Place::element(Src::Keep(subject), Some(Src::Keep(key))), element);
        self.place(&node.value).map(|place| self.bind_place(&place, Src::Take(element)))?;
        node.key.iter().try_for_each(|target| self.assign(target, Src::Keep(key)))?;
        self.code().discard(Src::Take(key));
        self.breakable(Breakable { exit, again }, |this| this.statement(node.body))?;
        let code = self.code();
        emit!(code, Jump, again.label);
        code.bind(done);
        code.jump_to(exit);
        code.close_region();
        code.bind(exit.label);
        Ok(())
    }

    fn switch(&mut self, node: &php_ast::SwitchStmt<'_, '_>) -> Result<()> {
        let subject = self.code().temp();
        self.value_into(&node.expr, subject)?;
        self.code().open_temporary(subject);
        let exit = self.code().destination();
        let cases: Vec<_> = node.body.cases.iter().map(|case| (case, self.code().label())).collect();
        for (case, label) in &cases {
            case.value.iter().try_for_each(|value| self.branch_on_case(Comparison::Alike, subject, value, *label))?;
        }
        let default = cases.iter().find(|(case, _)| case.value.is_none()).map_or(exit.label, |(_, label)| *label);
        emit!(self.code(), Jump, default);
        self.breakable(Breakable { exit, again: exit }, |this| {
            cases.iter().try_for_each(|(case, label)| (this.code().bind(*label), this.block(&case.body)).1)
        })?;
        self.code().close_region();
        self.code().bind(exit.label);
        self.code().discard(Src::Take(subject));
        Ok(())
    }

    fn try_statement(&mut self, node: &php_ast::TryCatchStmt<'_, '_>) -> Result<()> {
        node.finally.as_ref().inspect(|_| self.code().open_finally());
        let code = self.code();
        let (exception, start, handlers, done) = (code.temp(), code.here(), code.label(), code.label());
        self.block(&node.body.stmts)?;
        self.code().handle(start, handlers, exception);
        emit!(self.code(), Jump, done);
        self.code().bind(handlers);
        let catches: Vec<_> = node.catches.iter().map(|catch| (catch, self.code().label())).collect();
        for (class, label) in catches.iter().flat_map(|(catch, label)| catch.types.iter().map(|class| (class, *label)))
        {
            let (mark, class) = (self.code().mark(), self.named_class(&spelled(class), aux::QUIET));
            let out = self.code().result(mark, None);
            emit!(self.code(), IsA, out, exception, class);
            self.code().branch_truth(true, label, Src::Take(out));
            self.code().release(mark);
        }
        emit!(self.code(), Throw[aux::RAW], Src::Take(exception));
        for (catch, label) in catches {
            self.code().bind(label);
            match catch.var.as_ref().map(|name| self.variable(name.or_error())) {
                Some(variable) => self.code().copy(variable, Src::Take(exception)),
                None => self.code().discard(Src::Take(exception)),
            }
            self.block(&catch.body.stmts)?;
            emit!(self.code(), Jump, done);
        }
        self.code().bind(done);
        if let Some(block) = &node.finally {
            let finally = self.code().enter_finally();
            self.block(&block.stmts)?;
            self.code().close_finally(finally);
        }
        Ok(())
    }
}
