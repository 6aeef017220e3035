//! Assigning to targets, and loops over them.

use crate::expression::binary_operator;
use crate::{Compiler, Loop, Result, span};
use creole_bytecode::{Destination, Diagnostic, Op, Reg, Src, aux, emit};
use ruff_python_ast::{Expr, StmtAssign, StmtAugAssign};

fn elements(target: &Expr) -> Option<&[Expr]> {
    match target {
        Expr::Tuple(tuple) => Some(&tuple.elts),
        Expr::List(list) => Some(&list.elts),
        _ => None,
    }
}

fn unstarred(target: &Expr) -> Option<&[Expr]> {
    elements(target).filter(|elements| !elements.iter().any(Expr::is_starred_expr))
}

impl Compiler<'_> {
    fn direct_register(&mut self, target: &Expr) -> Option<Reg> {
        self.register_of(&target.as_name_expr()?.id)
    }

    pub fn assignment(&mut self, statement: &StmtAssign) -> Result<()> {
        let (last, others) = statement.targets.split_last().expect("an assignment has a target");
        if others.is_empty() {
            return self.assign_expression(last, &statement.value);
        }
        let value = self.value(&statement.value)?;
        let value = self.code().stable(value);
        others.iter().try_for_each(|target| self.assign(target, value.kept()))?;
        self.assign(last, value)
    }

    pub fn assign_expression(&mut self, target: &Expr, value: &Expr) -> Result<()> {
        if let Some(register) = self.direct_register(target) {
            return self.value_into(value, register);
        }
        if let (Some(targets), Some(values)) = (unstarred(target), unstarred(value))
            && targets.len() == values.len()
        {
            let first = self.code().temps(values.len() as u32);
            (0..).zip(values).try_for_each(|(index, value)| self.value_into(value, first.offset(index)))?;
            return (0..)
                .zip(targets)
                .try_for_each(|(index, target)| self.assign(target, Src::Take(first.offset(index))));
        }
        let value = self.value(value)?;
        self.assign(target, value)
    }

    pub fn assign(&mut self, target: &Expr, value: Src) -> Result<()> {
        let mark = self.code().mark();
        match (target, elements(target)) {
            (Expr::Name(name), _) => self.store_name(&name.id, value),
            (Expr::Attribute(attribute), _) => {
                let (object, name) = (self.value(&attribute.value)?, self.mangled(&attribute.attr));
                let site = self.at(target).member_site(&name);
                emit!(self.code(), SetMember, object, site, value);
            }
            (Expr::Subscript(subscript), _) => {
                let (container, key) = (self.value(&subscript.value)?, self.value(&subscript.slice)?);
                emit!(self.at(target), SetItem, container, key, value);
            }
            (_, Some(targets)) => self.nested(target, |this| this.unpack(target, targets, value))?,
            _ => return Err(Diagnostic::meaning("starred assignment target must be in a list or tuple", span(target))),
        }
        self.code().release(mark);
        Ok(())
    }

    fn unpack(&mut self, whole: &Expr, targets: &[Expr], value: Src) -> Result<()> {
        if targets.iter().filter(|target| target.is_starred_expr()).count() > 1 {
            return Err(Diagnostic::meaning("multiple starred expressions in assignment", span(whole)));
        }
        let code = self.at(whole);
        let mut operands = vec![value, code.int(targets.len() as i64)];
        operands.extend(targets.iter().position(Expr::is_starred_expr).map(|star| code.int(star as i64)));
        let (items, item) = (code.compute("py.unpack", &operands), code.temp());
        for (index, target) in targets.iter().enumerate() {
            let target = target.as_starred_expr().map_or(target, |starred| &starred.value);
            let (out, key) = (self.direct_register(target).unwrap_or(item), self.code().int(index as i64));
            emit!(self.code(), Item, out, if index + 1 == targets.len() { items } else { items.kept() }, key);
            self.assign(target, Src::Take(out))?;
        }
        if targets.is_empty() {
            self.code().discard(items);
        }
        Ok(())
    }

    pub fn augmented(&mut self, statement: &StmtAugAssign) -> Result<()> {
        let ((op, flags), target) = (binary_operator(statement.op), &*statement.target);
        let update = |this: &mut Self, out: Reg, old: Src| {
            let right = this.value(&statement.value)?;
            this.at(statement).binary(op, flags | aux::UPDATE, out, old, right);
            Ok(Src::Take(out))
        };
        match target {
            Expr::Attribute(attribute) => {
                let (object, name) = (self.value(&attribute.value)?, self.mangled(&attribute.attr));
                let (old, read, write) =
                    (self.code().temp(), self.code().member_site(&name), self.code().member_site(&name));
                emit!(self.at(target), Member, old, object.kept(), read);
                let new = update(self, old, Src::Take(old))?;
                emit!(self.at(target), SetMember, object, write, new);
            }
            Expr::Subscript(subscript) => {
                let (container, key, old) =
                    (self.value(&subscript.value)?, self.value(&subscript.slice)?, self.code().temp());
                emit!(self.at(target), Item, old, container.kept(), key.kept());
                let new = update(self, old, Src::Take(old))?;
                emit!(self.at(target), SetItem, container, key, new);
            }
            _ => {
                let old = self.value(target)?;
                let out = self.direct_register(target).unwrap_or_else(|| self.code().temp());
                let new = update(self, out, old)?;
                self.assign(target, new)?;
            }
        }
        Ok(())
    }

    pub fn delete(&mut self, target: &Expr) -> Result<()> {
        match (target, elements(target)) {
            (Expr::Name(name), _) => self.delete_name(&name.id),
            (Expr::Attribute(attribute), _) => {
                let (object, name) = (self.value(&attribute.value)?, self.mangled(&attribute.attr));
                let name = self.code().text(name);
                self.at(target).perform("py.delete_attribute", &[object, name]);
            }
            (Expr::Subscript(subscript), _) => {
                let (container, key) = (self.value(&subscript.value)?, self.value(&subscript.slice)?);
                self.at(target).perform("py.delete_item", &[container, key]);
            }
            (_, Some(targets)) => targets.iter().try_for_each(|target| self.delete(target))?,
            _ => return Err(Diagnostic::meaning("cannot delete expression", span(target))),
        }
        Ok(())
    }

    /// Evaluates what a loop goes over, into three new registers.
    pub fn start_loop(&mut self, source: &Expr, target: &Expr) -> Result<Reg> {
        let (state, ready, mark) = (self.code().temps(3), self.code().label(), self.code().mark());
        let is_plain = |call: &&ruff_python_ast::ExprCall| {
            call.arguments.keywords.is_empty() && !call.arguments.args.iter().any(Expr::is_starred_expr)
        };
        let subject = match source
            .as_call_expr()
            .filter(is_plain)
            .filter(|call| call.func.as_name_expr().is_some_and(|name| name.id == "range"))
        {
            Some(call) => {
                let (callee, mut bounds) = (self.code().temp(), Vec::new());
                self.value_into(&call.func, callee)?;
                self.arguments(&call.arguments, &mut bounds)?;
                self.at(source).emit(Op::Count, 0, &[ready.into(), state.into(), callee.into()], &bounds);
                self.code().call(0, callee, callee, &bounds);
                Src::Take(callee)
            }
            None => self.value(source)?,
        };
        let flags = if unstarred(target).is_some_and(|pair| pair.len() == 2) { aux::PAIRS } else { 0 };
        emit!(self.at(source), Iterate[flags], state, subject);
        self.code().bind(ready);
        self.code().release(mark);
        Ok(state)
    }

    /// Runs a body for each value of a started loop. A `break` goes to `exit`, if there is one.
    pub fn run_loop(
        &mut self,
        state: Reg,
        target: &Expr,
        exit: Option<Destination>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let (origin, mark) = (self.code().span, self.code().mark());
        let targets: Vec<_> =
            unstarred(target).filter(|pair| pair.len() == 2).map_or(vec![target], |pair| pair.iter().collect());
        let outs: Vec<_> =
            targets.iter().map(|target| self.direct_register(target).unwrap_or_else(|| self.code().temp())).collect();
        self.code().open_temporary(state);
        let again = self.code().destination();
        emit!(self.code(), Jump, again.label);
        let top = self.code().here();
        targets.iter().zip(&outs).try_for_each(|(target, &out)| self.assign(target, Src::Take(out)))?;
        self.function().loops.extend(exit.map(|exit| Loop { exit, again }));
        body(self)?;
        exit.and_then(|_| self.function().loops.pop());
        let code = self.code();
        code.bind(again.label);
        code.span = origin;
        match outs[..] {
            [first, second] => emit!(code, NextPair, top, state, first, second),
            _ => emit!(code, Next, top, state, outs[0]),
        }
        code.close_region();
        code.release(mark);
        Ok(())
    }

    /// Evaluates what an asynchronous loop goes over, into a new register.
    pub fn start_async_loop(&mut self, source: &Expr) -> Result<Reg> {
        let iterator = self.code().temp();
        self.value_into(source, iterator)?;
        self.at(source).extension(iterator, "py.async_iterator", &[Src::Take(iterator)]);
        Ok(iterator)
    }

    pub fn run_async_loop(
        &mut self,
        iterator: Reg,
        target: &Expr,
        exit: Option<Destination>,
        body: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let code = self.code();
        code.open_temporary(iterator);
        let (origin, mark, again, ended) = (code.span, code.mark(), code.destination(), code.label());
        code.bind(again.label);
        let item = self.delegate(mark, "py.async_next", Src::Keep(iterator));
        self.code().handle(again.label, ended, item);
        self.assign(target, Src::Take(item))?;
        self.function().loops.extend(exit.map(|exit| Loop { exit, again }));
        body(self)?;
        exit.and_then(|_| self.function().loops.pop());
        let code = self.code();
        code.span = origin;
        emit!(code, Jump, again.label);
        code.bind(ended);
        let done = code.label();
        let is_end = code.compute("py.ends_async_loop", &[Src::Keep(item)]);
        code.branch_truth(true, done, is_end);
        emit!(code, Throw[aux::RAW], Src::Take(item));
        code.bind(done);
        [item, iterator].into_iter().for_each(|register| emit!(code, Clear, register));
        code.close_region();
        code.release(mark);
        Ok(())
    }
}
