//! Loops, `switch` and jumps.

use crate::assignment::takes_references;
use crate::function::Breakable;
use crate::{Compiler, Expr, Result, Stmt};
use creole_bytecode::{Comparison, Destination, Reg, Severity, Src, Tag, aux, emit};
use php_ast::{ExprKind, ForeachStmt};

impl Compiler<'_> {
    fn breakable(&mut self, target: Breakable, body: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        self.function().breakables.push(target);
        body(self)?;
        self.function().breakables.pop();
        Ok(())
    }

    /// Compiles something that a `goto` out of it must clean up after.
    pub fn enclose(&mut self, span: php_ast::Span, compile: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let depth = self.code().destination().depth;
        self.function().enclosing.push((span, depth));
        compile(self)?;
        self.function().enclosing.pop();
        Ok(())
    }

    pub fn label_named(&mut self, name: &str) -> creole_bytecode::Label {
        let function = self.function();
        *function.labels.entry(name.into()).or_insert_with(|| function.code.label())
    }

    pub fn goto(&mut self, name: &str) {
        let (label, here, function) = (self.label_named(name), self.code().destination().depth, self.function());
        let position = function.facts.labels.get(name).copied().unwrap_or_default();
        let left = function.enclosing.iter().find(|(span, _)| !(span.start..span.end).contains(&position));
        function.code.jump_to(Destination { label, depth: left.map_or(here, |&(_, depth)| depth) });
    }

    pub fn leave_loop(&mut self, levels: Option<&Expr<'_>>, breaks: bool, span: php_ast::Span) -> Result<()> {
        let levels =
            levels.map_or(1, |levels| if let ExprKind::Int(levels) = levels.kind { levels as usize } else { 0 });
        let open = self.function().breakables.clone();
        let Some(target) = open.iter().rev().nth(levels.wrapping_sub(1)) else {
            return self.refuse("'break' not in the 'loop' or 'switch' context", span);
        };
        if !breaks && target.again == target.exit {
            let count = if levels == 1 { String::new() } else { format!(" {levels}") };
            let hint = if open.len() > levels {
                format!(". Did you mean to use \"continue {}\"?", levels + 1)
            } else {
                String::new()
            };
            let message = format!("\"continue{count}\" targeting switch is equivalent to \"break{count}\"{hint}");
            self.remark(Severity::Warning, message, span);
        }
        self.code().jump_to(if breaks { target.exit } else { target.again });
        Ok(())
    }

    pub fn repeat(&mut self, tests_first: bool, body: &Stmt<'_>, steps: &[Expr<'_>], tests: &[Expr<'_>]) -> Result<()> {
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
                others.iter().try_for_each(|other| self.effect(other))?;
                self.condition(last, true, top)?;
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

    pub fn foreach(&mut self, node: &ForeachStmt<'_, '_>) -> Result<()> {
        if node.by_ref || takes_references(&node.value) {
            return self.foreach_by_reference(node);
        }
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

    fn foreach_by_reference(&mut self, node: &ForeachStmt<'_, '_>) -> Result<()> {
        let (exit, walk) = (self.code().destination(), self.code().temp());
        let subject = self.reference(&node.expr)?;
        let code = self.code();
        code.extension_with(aux::PLACES, walk, "php.walk", &[subject]);
        code.open_temporary(walk);
        let (element, again, done) = (code.temp(), code.destination(), code.label());
        code.bind(again.label);
        code.extension(element, "php.walk_next", &[Src::Keep(walk)]);
        code.branch_tag(Tag::Unset.into(), true, done, Src::Keep(element), 0);
        match node.by_ref {
            true => self.place(&node.value).map(|place| self.bind_place(&place, Src::Take(element)))?,
            false => self.assign(&node.value, Src::Take(element))?,
        }
        if let Some(target) = &node.key {
            let key = self.code().compute("php.walk_key", &[Src::Keep(walk)]);
            self.assign(target, key)?;
        }
        self.breakable(Breakable { exit, again }, |this| this.statement(node.body))?;
        let code = self.code();
        emit!(code, Jump, again.label);
        code.bind(done);
        code.jump_to(exit);
        code.close_region();
        code.bind(exit.label);
        Ok(())
    }

    pub fn switch(&mut self, node: &php_ast::SwitchStmt<'_, '_>) -> Result<()> {
        let subject = self.code().temp();
        self.value_into(&node.expr, subject)?;
        self.code().open_temporary(subject);
        let exit = self.code().destination();
        let cases: Vec<_> = node.body.cases.iter().map(|case| (case, self.code().label())).collect();
        let default = cases.iter().find(|(case, _)| case.value.is_none()).map_or(exit.label, |(_, label)| *label);
        let tests: Vec<_> = cases.iter().filter_map(|(case, label)| Some((case.value.as_ref()?, *label))).collect();
        let dispatch = |this: &mut Self, comparison| {
            tests.iter().try_for_each(|&(value, label)| this.branch_on_case(comparison, subject, value, label))?;
            emit!(this.code(), Jump, default);
            Ok(())
        };
        if tests.iter().all(|(value, _)| self.is_word(value)) {
            let other = self.code().label();
            self.code().branch_tag(Tag::Str.into(), false, other, Src::Keep(subject), 0);
            dispatch(self, Comparison::Same)?;
            self.code().bind(other);
        }
        dispatch(self, Comparison::Alike)?;
        self.breakable(Breakable { exit, again: exit }, |this| {
            cases.iter().try_for_each(|(case, label)| {
                let head = case.value.as_ref().map_or(case.span.start + "default".len() as u32, |value| value.span.end);
                if this.text.slice(php_ast::Span::new(head, case.span.end.max(head))).trim_start().starts_with(';') {
                    let message = "Case statements followed by a semicolon (;) are deprecated, use a colon (:) instead";
                    this.deprecate(message.into(), case.span);
                }
                this.code().bind(*label);
                this.block(&case.body)
            })
        })?;
        self.code().close_region();
        self.code().bind(exit.label);
        self.code().discard(Src::Take(subject));
        Ok(())
    }
}
