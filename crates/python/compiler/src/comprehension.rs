//! Comprehensions, which run inline, and generator expressions, which are functions.

use crate::fusion::Consumer;
use crate::names::ScopeKind;
use crate::scan::{Facts, targets};
use crate::{Compiler, Result, span};
use creole_bytecode::{Diagnostic, Reg, Src, Tag, emit};
use ruff_python_ast::{Comprehension, Expr, ExprGenerator};

type Body<'a, 'c> = &'a mut dyn FnMut(&mut Compiler<'c>) -> Result<()>;

/// Whether a comprehension awaits, after its first iterable. It may not yield.
fn inner_facts<'a>(kind: &str, results: impl Iterator<Item = &'a Expr>, clauses: &'a [Comprehension]) -> Result<bool> {
    let parts = clauses.iter().flat_map(|clause| &clause.ifs).chain(clauses[1..].iter().map(|clause| &clause.iter));
    results.chain(parts).try_fold(clauses.iter().any(|clause| clause.is_async), |awaits, part| {
        match Facts::of_expression(part) {
            facts if facts.yields => Err(Diagnostic::meaning(format!("'yield' inside {kind}"), span(part))),
            facts => Ok(awaits || facts.awaits),
        }
    })
}

impl<'c> Compiler<'c> {
    fn start_clause(&mut self, clause: &Comprehension) -> Result<Reg> {
        if clause.is_async {
            self.start_async_loop(&clause.iter)
        } else {
            self.start_loop(&clause.iter, &clause.target)
        }
    }
    /// Runs the body for each combination of the clauses. The first one's loop is started.
    fn clauses(&mut self, state: Reg, clauses: &[Comprehension], body: Body<'_, 'c>) -> Result<()> {
        let (clause, inner) = clauses.split_first().expect("a comprehension has a clause");
        let each = |this: &mut Self| {
            let (skip, mark) = (this.code().label(), this.code().mark());
            clause.ifs.iter().try_for_each(|condition| this.condition(condition, false, skip))?;
            match inner.first() {
                Some(next) => this.start_clause(next).and_then(|state| this.clauses(state, inner, body))?,
                None => body(this)?,
            }
            this.code().release(mark);
            this.code().bind(skip);
            Ok(())
        };
        if clause.is_async {
            self.require_async("asynchronous comprehension outside of an asynchronous function", clause)?;
            self.run_async_loop(state, &clause.target, None, each)
        } else {
            self.run_loop(state, &clause.target, None, each)
        }
    }

    fn with_own_variables(&mut self, state: Reg, clauses: &[Comprehension], body: Body<'_, 'c>) -> Result<()> {
        let outer = self.function().scope.shadows.len();
        for name in clauses.iter().flat_map(|clause| targets(&clause.target)) {
            let (name, register) = (self.mangled(&name), self.code().local(&name));
            self.function().scope.shadows.push((name, register));
        }
        self.clauses(state, clauses, body)?;
        for (_, register) in self.function().scope.shadows.split_off(outer) {
            emit!(self.code(), Clear, register);
        }
        Ok(())
    }

    pub fn comprehension(&mut self, expression: &Expr) -> Result<Src> {
        let (key, value, clauses) = match expression {
            Expr::ListComp(list) => (None, &list.elt, &list.generators),
            Expr::SetComp(set) => (None, &set.elt, &set.generators),
            Expr::DictComp(dict) => (dict.key.as_ref(), &dict.value, &dict.generators),
            _ => unreachable!("only comprehensions come here"),
        };
        let (out, mark) = (self.code().temp(), self.code().mark());
        let state = self.start_clause(&clauses[0])?;
        let kind = if key.is_some() {
            "dict comprehension"
        } else if expression.is_set_comp_expr() {
            "set comprehension"
        } else {
            "list comprehension"
        };
        if inner_facts(kind, key.into_iter().chain([value]).map(|part| &**part), clauses)? {
            self.require_async("asynchronous comprehension outside of an asynchronous function", expression)?;
        }
        self.code().pack(if key.is_some() { Tag::Dict } else { Tag::List }, out, &[]);
        self.with_own_variables(state, clauses, &mut |this| {
            let (key, value) = (key.map(|key| this.value(key)).transpose()?, this.value(value)?);
            match key {
                Some(key) => emit!(this.code(), SetItem, out, key, value),
                None => emit!(this.code(), PushItem, out, value),
            }
            Ok(())
        })?;
        if expression.is_set_comp_expr() {
            self.at(expression).extension(out, "py.set", &[Src::Take(out)]);
        }
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    /// The first loop starts where the expression stands, and its registers are the function's arguments.
    pub fn generator_expression(&mut self, generator: &ExprGenerator, fusion: Option<(Consumer, Reg)>) -> Result<Src> {
        let (callee, mark) = (self.code().temp(), self.code().mark());
        let first = &generator.generators[0];
        let outer_state = self.start_clause(first)?;
        let awaits = inner_facts("generator expression", [&*generator.elt].into_iter(), &generator.generators)?;
        let mut facts = Facts::default();
        if self.function().scope.kind != ScopeKind::Function {
            facts.globals = Facts::of_expression(&generator.elt).volatile;
        }

        if let Some((_, sink)) = fusion.filter(|_| awaits) {
            let null = self.code().null();
            self.code().copy(sink, null);
        }
        self.begin_function("<genexpr>", generator, ScopeKind::Function, facts);
        let names = &[".subject", ".position", ".detail"][..if first.is_async { 1 } else { 3 }];
        let parameters: Vec<_> = names.iter().map(|name| self.hidden_parameter(name)).collect();
        let fusion = fusion.filter(|_| !awaits);
        let inner = fusion.map(|(consumer, _)| (consumer, self.hidden_parameter(".sink")));
        self.begin_suspending(awaits, true);
        self.with_own_variables(parameters[0], &generator.generators, &mut |this| {
            let (mut value, taken) = (this.value(&generator.elt)?, this.code().label());
            if let Some((consumer, sink)) = inner {
                value = this.code().stable(value);
                let Src::Take(register) = value else { unreachable!("a stable value is in a temporary") };
                this.offer(consumer, sink, register, taken);
            }
            let sent = this.code().temp();
            this.yield_value(sent, value);
            this.code().discard(Src::Take(sent));
            this.code().bind(taken);
            Ok(())
        })?;
        if let Some((Consumer::Sums, sink)) = inner {
            self.flush_sum(sink);
        }
        self.end_function(callee)?;

        let state = (0..names.len() as u32).map(|index| Src::Take(outer_state.offset(index)));
        let arguments: Vec<_> = state.chain(fusion.map(|(_, sink)| Src::Keep(sink))).collect();
        self.at(generator).call(0, callee, callee, &arguments);
        self.code().release(mark);
        Ok(Src::Take(callee))
    }
}
