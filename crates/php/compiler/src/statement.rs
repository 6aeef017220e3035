//! Statements.

use crate::closure::static_holder;
use crate::file::Moment;
use crate::names::spelled;
use crate::place::{Place, Root};
use crate::{CONSTANTS, Compiler, Expr, Result, STATICS, Stmt, VARIABLES};
use creole_bytecode::{Link, Reg, Severity, Src, Tag, aux, emit};
use php_ast::{ExprKind, StmtKind};

impl Compiler<'_> {
    pub fn block(&mut self, statements: &[Stmt<'_>]) -> Result<()> {
        statements.iter().try_for_each(|statement| self.statement(statement))
    }

    pub fn statement(&mut self, statement: &Stmt<'_>) -> Result<()> {
        let mark = self.at(statement.span).mark();
        self.perform(statement)?;
        if self.ticks > 0 && !matches!(statement.kind, StmtKind::Block(_) | StmtKind::Label(_) | StmtKind::Nop) {
            let interval = self.ticks;
            let interval = self.code().int(interval);
            self.code().perform("php.tick", &[interval]);
        }
        self.code().release(mark);
        Ok(())
    }

    fn perform(&mut self, statement: &Stmt<'_>) -> Result<()> {
        let span = statement.span;
        match &statement.kind {
            StmtKind::Expression(expression) => self.effect(expression)?,
            StmtKind::Echo(values) => {
                for value in values.iter() {
                    let (mark, value) = (self.code().mark(), self.value(value)?);
                    self.code().perform("php.echo", &[value]);
                    self.code().release(mark);
                }
            }
            StmtKind::InlineHtml(text) => {
                let text = self.literal(text.as_bytes());
                self.code().perform("php.echo", &[text]);
            }
            StmtKind::Return(_) if self.function().is_box => {
                return self.refuse(creole_bytecode::cannot_leave_box("'return'"), span);
            }
            StmtKind::Return(value) => self.return_statement(*value)?,
            StmtKind::Block(block) => self.block(&block.stmts)?,
            StmtKind::If(node) => self.if_statement(node)?,
            StmtKind::While(node) => self.repeat(true, node.body, &[], std::slice::from_ref(&node.condition))?,
            StmtKind::DoWhile(node) => self.repeat(false, node.body, &[], std::slice::from_ref(&node.condition))?,
            StmtKind::For(node) => {
                node.init.iter().try_for_each(|expression| self.effect(expression))?;
                self.repeat(true, node.body, &node.update, &node.condition)?;
            }
            StmtKind::Foreach(node) => self.enclose(span, |this| this.foreach(node))?,
            StmtKind::Break(levels) => self.leave_loop(*levels, true, span)?,
            StmtKind::Continue(levels) => self.leave_loop(*levels, false, span)?,
            StmtKind::Switch(node) => self.enclose(span, |this| this.switch(node))?,
            StmtKind::Goto(name) => self.goto(name.or_error()),
            StmtKind::Label(name) => {
                let label = self.label_named(name.or_error());
                self.code().bind(label);
            }
            StmtKind::Declare(node) => self.declare(node, span)?,
            StmtKind::Unset(places) => places.iter().try_for_each(|place| self.unset(place))?,
            StmtKind::Throw(exception) => {
                let exception = self.value(exception)?;
                emit!(self.at(span), Throw, exception);
            }
            StmtKind::TryCatch(node) if node.finally.is_none() => self.try_catch(node)?,
            StmtKind::TryCatch(node) => self.enclose(span, |this| this.try_finally(node))?,
            StmtKind::Global(variables) => variables.iter().try_for_each(|variable| self.global(variable))?,
            StmtKind::StaticVar(variables) => match self.text.box_at(span) {
                Some(embedded) => self.statement_box(embedded)?,
                None => variables.iter().try_for_each(|variable| self.static_variable(variable))?,
            },
            StmtKind::Function(function) => self.function_statement(function, span)?,
            StmtKind::Class(_) | StmtKind::Interface(_) | StmtKind::Trait(_) | StmtKind::Enum(_) => {
                let index = self.class_statement(statement)?.expect("it declares a class");
                if self.function().is_box {
                    let (class, name) =
                        (self.compose_class(index), self.unit.unit.classes[index as usize].name.clone());
                    self.bind_outside(&name, class);
                } else {
                    self.declare_class(index, Moment::InPlace);
                }
            }
            StmtKind::Const(items) => items.iter().try_for_each(|item| self.constant_item(item))?,
            StmtKind::Use(declaration) => {
                for item in declaration.uses.iter().filter(|it| it.alias.is_none() && it.name.parts_slice().len() == 1)
                {
                    if self.namespace.name.is_empty() {
                        let message = format!(
                            "The use statement with non-compound name '{}' has no effect",
                            item.name.join_parts()
                        );
                        self.remark(Severity::Warning, message, span);
                    }
                }
                self.namespace.import(declaration);
            }
            StmtKind::Namespace(_) => return self.refuse("Namespace declarations cannot be nested", span),
            StmtKind::HaltCompiler(_) | StmtKind::Nop => {}
            _ => return self.unsupported("this statement", span),
        }
        Ok(())
    }

    fn if_statement(&mut self, node: &php_ast::IfStmt<'_, '_>) -> Result<()> {
        let (done, others) = (self.code().label(), node.elseif_branches.iter().map(|it| (&it.condition, &it.body)));
        for (index, (condition, body)) in std::iter::once((&node.condition, node.then_branch)).chain(others).enumerate()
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
        Ok(())
    }

    fn declare(&mut self, node: &php_ast::DeclareStmt<'_, '_>, span: php_ast::Span) -> Result<()> {
        let outer = self.ticks;
        for (name, value) in node.directives.iter() {
            let message = match name.to_ascii_lowercase().as_str() {
                "strict_types" => continue,
                "py_lists" => {
                    self.unit.unit.hands_lists = matches!(value.kind, ExprKind::Int(1));
                    continue;
                }
                "ticks" => {
                    self.ticks = if let ExprKind::Int(interval) = value.kind { interval } else { 0 };
                    continue;
                }
                "encoding" => {
                    "declare(encoding=...) ignored because Zend multibyte feature is turned off by settings".into()
                }
                _ => format!("Unsupported declare '{name}'"),
            };
            self.remark(Severity::Unhandled, message, span);
        }
        node.body.map_or(Ok(()), |body| self.statement(body).map(|()| self.ticks = outer))
    }

    fn constant_item(&mut self, item: &php_ast::ConstItem<'_, '_>) -> Result<()> {
        let name = item.name.or_error();
        if ["true", "false", "null"].iter().any(|word| name.eq_ignore_ascii_case(word)) {
            return self.refuse(format!("Cannot redeclare constant '{name}'"), item.span);
        }
        let (name, notes, value) =
            (self.namespace.qualify(name), self.notes(None, &item.attributes)?, self.constant_value(&item.value)?);
        let name = self.literal(name.as_bytes());
        if notes.attributes.is_empty() {
            let space = self.code().text(CONSTANTS);
            self.at(item.span).perform("php.declare", &[space, name, value]);
        } else {
            let bearer = self.bearer_of(notes, item.span)?;
            let bearer = self.code().int(bearer);
            self.at(item.span).perform("php.declare_with_attributes", &[name, value, bearer]);
        }
        Ok(())
    }

    fn linked_cell(&mut self, link: Link) -> Reg {
        let (cell, site) = (self.code().temp(), self.code().global_site(vec![link]));
        emit!(self.code(), GlobalCell, cell, site);
        cell
    }

    /// Makes a place an alias of the variable whose cell is in a register.
    fn alias(&mut self, place: &Place, cell: Reg) {
        let reference = self.code().temp();
        emit!(self.code(), Refer, reference, cell);
        self.bind_place(place, Src::Take(reference));
        if let Reg::Temp(_) = cell {
            emit!(self.code(), Clear, cell);
        }
    }

    fn global(&mut self, variable: &Expr<'_>) -> Result<()> {
        let (place, cell) = match &variable.kind {
            // In a Python file the variable is the module's, which its name already means unless it is assigned.
            ExprKind::Variable(name) if self.host_global(name).is_some() => {
                self.function().globals.push(name.to_string());
                return Ok(());
            }
            ExprKind::Variable(name) => (self.own_variable(name), self.linked_cell(Link::new(VARIABLES, &**name))),
            ExprKind::VariableVariable(name) => {
                let (cell, name, globals) = (self.code().temp(), self.value(name)?, self.code().null());
                self.code().extension(cell, "php.variable", &[globals, name.kept()]);
                (Root::Named(self.table(), name).into(), cell)
            }
            _ => return self.unsupported("this global", variable.span),
        };
        self.alias(&place, cell);
        Ok(())
    }

    fn static_variable(&mut self, variable: &php_ast::StaticVar<'_, '_>) -> Result<()> {
        let name = variable.name.or_error();
        let function = self.function();
        let key = format!("{} {} {name}", function.code.proto.qualified_name, function.line);
        let cell = if self.function().is_closure {
            self.variable(&static_holder(name))
        } else if self.class.as_ref().is_some_and(|class| class.is_trait) {
            let (cell, key) = (self.code().temp(), self.code().text(key));
            self.code().extension(cell, "php.static_in_scope", &[key]);
            cell
        } else {
            self.linked_cell(Link::new(STATICS, key))
        };
        let first = variable.default.as_ref().and_then(|default| self.constant(default));
        self.code().proto.declaration.first_values.extend(first.map(|first| (name.into(), first)));
        if let Some(default) = &variable.default {
            let ready = self.code().label();
            self.code().branch_tag(Tag::Unset.into(), false, ready, Src::Keep(cell), 0);
            let value = self.value(default)?;
            // The initialiser may have called this function again, and the first value to be ready stays.
            self.code().branch_tag(Tag::Unset.into(), false, ready, Src::Keep(cell), 0);
            self.code().copy(cell, value.kept());
            self.code().bind(ready);
            self.code().discard(value);
        }
        let place = self.own_variable(name);
        self.alias(&place, cell);
        Ok(())
    }

    fn try_catch(&mut self, node: &php_ast::TryCatchStmt<'_, '_>) -> Result<()> {
        if node.catches.is_empty() {
            return self.block(&node.body.stmts);
        }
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
            match catch.var.as_ref().map(|name| self.variable_place(name.or_error())) {
                Some(variable) => self.write_place(&variable, Src::Take(exception)),
                None => self.code().discard(Src::Take(exception)),
            }
            self.block(&catch.body.stmts)?;
            emit!(self.code(), Jump, done);
        }
        self.code().bind(done);
        Ok(())
    }

    fn try_finally(&mut self, node: &php_ast::TryCatchStmt<'_, '_>) -> Result<()> {
        self.code().open_finally();
        self.try_catch(node)?;
        let (finally, code) = (self.code().enter_finally(), self.code());
        let (later, start, thrown, done) = (code.temp(), code.here(), code.label(), code.label());
        self.block(node.finally.as_ref().map_or(&[], |block| &block.stmts))?;
        let code = self.code();
        code.handle(start, thrown, later);
        emit!(code, Jump, done);
        code.bind(thrown);
        let out = code.temp();
        code.extension_with(aux::QUIET, out, "php.chain", &[Src::Keep(later), Src::Keep(finally.exception)]);
        emit!(code, Throw[aux::RAW], Src::Take(later));
        code.bind(done);
        code.close_finally(finally);
        Ok(())
    }
}
