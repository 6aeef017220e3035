//! `try` and `with`.

use crate::{Compiler, Result, span};
use creole_bytecode::{Destination, Diagnostic, Reg, Src, Tag, aux, emit};
use ruff_python_ast::{ExceptHandler, ExceptHandlerExceptHandler, StmtTry, StmtWith, WithItem};

impl Compiler<'_> {
    pub fn try_statement(&mut self, statement: &StmtTry) -> Result<()> {
        if statement.finalbody.is_empty() {
            return self.try_except(statement);
        }
        self.code().open_finally();
        if statement.handlers.is_empty() { self.block(&statement.body) } else { self.try_except(statement) }?;
        let finally = self.code().enter_finally();
        self.block(&statement.finalbody)?;
        self.code().close_finally(finally);
        Ok(())
    }

    fn try_except(&mut self, statement: &StmtTry) -> Result<()> {
        let code = self.code();
        let (exception, start, handlers, end) = (code.temp(), code.here(), code.label(), code.destination());
        self.block(&statement.body)?;
        self.code().handle(start, handlers, exception);
        self.block(&statement.orelse)?;
        emit!(self.code(), Jump, end.label);

        self.code().bind(handlers);
        if statement.is_star {
            return self.star_clauses(statement, exception, end);
        }
        self.code().open_temporary(exception);
        for (index, ExceptHandler::ExceptHandler(handler)) in statement.handlers.iter().enumerate() {
            let (next, mark) = (self.code().label(), self.code().mark());
            match &handler.type_ {
                Some(class) => {
                    let (class, out) = (self.value(class)?, self.at(handler).result(mark, None));
                    emit!(self.code(), IsA, out, exception, class);
                    self.code().branch_truth(false, next, Src::Take(out));
                    self.code().release(mark);
                }
                None if index + 1 < statement.handlers.len() => {
                    return Err(Diagnostic::meaning("default 'except:' must be last", span(handler)));
                }
                None => {
                    self.at(handler);
                    self.mark_line();
                }
            }
            self.handler_body(handler, exception)?;
            self.code().jump_to(end);
            self.code().bind(next);
        }
        let code = self.code();
        code.close_region();
        code.mark_handling(handlers, exception);
        code.span = statement.handlers.last().map_or(code.span, span);
        emit!(code, Throw[aux::RAW], Src::Take(exception));
        code.bind(end.label);
        Ok(())
    }

    pub fn with_statement(&mut self, statement: &StmtWith, items: &[WithItem]) -> Result<()> {
        let Some((item, inner)) = items.split_first() else { return self.block(&statement.body) };
        let (exit, entered, mark) = (self.code().temp(), self.code().temp(), self.code().mark());
        let awaited = |this: &mut Self, prepare, value| {
            if statement.is_async {
                let mark = this.code().mark();
                let result = this.delegate(mark, prepare, Src::Take(value));
                this.code().copy(value, Src::Take(result));
            }
        };
        if statement.is_async && !self.code().proto.flags.asynchronous {
            return Err(Diagnostic::meaning("'async with' outside async function", span(statement)));
        }
        self.value_into(&item.context_expr, entered)?;
        let code = self.at(&item.context_expr);
        let is_async = code.bool(statement.is_async);
        code.extension(exit, "py.exit_method", &[Src::Keep(entered), is_async]);
        code.extension(entered, "py.enter", &[Src::Take(entered), is_async]);
        awaited(self, "py.entered", entered);
        self.code().open_temporary(exit);
        self.code().open_finally();
        match &item.optional_vars {
            Some(target) => self.assign(target, Src::Take(entered))?,
            None => self.code().discard(Src::Take(entered)),
        }
        self.nested(item, |this| this.with_statement(statement, inner))?;

        let code = self.at(&item.context_expr);
        let (finally, done) = (code.enter_finally(), code.label());
        code.extension_with(aux::QUIET, entered, "py.exit", &[Src::Take(exit), Src::Keep(finally.exception)]);
        awaited(self, "py.exited", entered);
        let code = self.code();
        code.branch_tag(Tag::Object.into(), false, done, Src::Keep(finally.exception), aux::QUIET);
        code.branch_truth(false, done, Src::Keep(entered));
        emit!(code, Clear, finally.exception);
        code.bind(done);
        emit!(code, Clear, entered);
        code.close_finally(finally);
        code.close_region();
        code.release(mark);
        Ok(())
    }

    /// Runs a clause with its name bound, and unbinds that however the clause ends.
    fn handler_body(&mut self, handler: &ExceptHandlerExceptHandler, exception: Reg) -> Result<()> {
        let Some(name) = &handler.name else { return self.block(&handler.body) };
        self.store_name(name, Src::Keep(exception));
        let Some(variable) = self.register_of(name) else {
            self.code().open_finally();
            self.block(&handler.body)?;
            let (finally, null) = (self.code().enter_finally(), self.code().null());
            self.store_name(name, null);
            self.delete_name(name);
            self.code().close_finally(finally);
            return Ok(());
        };
        let code = self.code();
        let (thrown, start, failed, done) = (code.temp(), code.here(), code.label(), code.label());
        code.open_variable(variable);
        self.block(&handler.body)?;
        let code = self.code();
        code.close_region();
        code.handle(start, failed, thrown);
        emit!(code, Jump, done);
        code.bind(failed);
        emit!(code, Unbind, variable);
        emit!(code, Throw[aux::RAW], Src::Take(thrown));
        code.bind(done);
        emit!(code, Unbind, variable);
        Ok(())
    }

    /// A list holds the exception, what is left of it, and then what the clauses raised.
    fn star_clauses(&mut self, statement: &StmtTry, exception: Reg, end: Destination) -> Result<()> {
        let code = self.code();
        let (progress, matched, thrown) = (code.temp(), code.temp(), code.temp());
        code.pack(Tag::List, progress, &[Src::Keep(exception), Src::Take(exception)]);
        for ExceptHandler::ExceptHandler(handler) in &statement.handlers {
            let Some(class) = &handler.type_ else {
                return Err(Diagnostic::syntax("expected one or more exception types", span(handler)));
            };
            self.value_into(class, matched)?;
            let (loops, code) = (self.function().loops.len(), self.at(handler));
            let (next, failed) = (code.label(), code.label());
            code.extension(matched, "py.star_match", &[Src::Keep(progress), Src::Take(matched)]);
            code.branch_tag(Tag::Null.into(), true, next, Src::Keep(matched), 0);
            let start = code.here();
            self.function().star_clauses.push(loops);
            self.handler_body(handler, matched)?;
            self.function().star_clauses.pop();
            let code = self.code();
            code.mark_handling(start, matched);
            code.handle(start, failed, thrown);
            emit!(code, Jump, next);
            code.bind(failed);
            emit!(code, PushItem, progress, Src::Take(thrown));
            code.bind(next);
            emit!(code, Clear, matched);
        }
        let code = self.code();
        code.extension(exception, "py.star_finish", &[Src::Take(progress)]);
        code.branch_tag(Tag::Null.into(), true, end.label, Src::Keep(exception), 0);
        emit!(code, Throw[aux::RAW], Src::Take(exception));
        code.bind(end.label);
        Ok(())
    }
}
