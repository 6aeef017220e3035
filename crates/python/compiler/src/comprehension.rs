//! Comprehensions, which run inline, and generator expressions, which are functions.

use crate::names::ScopeKind;
use crate::scan::{Facts, targets};
use crate::{Compiler, Result, unsupported};
use creole_bytecode::{Reg, Src, Tag, emit};
use ruff_python_ast::{Comprehension, Expr, ExprGenerator};

type Body<'a, 'c> = &'a mut dyn FnMut(&mut Compiler<'c>) -> Result<()>;

impl<'c> Compiler<'c> {
    /// Runs the body for each combination of the clauses. The first one's loop is started.
    fn clauses(&mut self, state: Reg, clauses: &[Comprehension], body: Body<'_, 'c>) -> Result<()> {
        let (clause, inner) = clauses.split_first().expect("a comprehension has a clause");
        if clause.is_async {
            return unsupported("asynchronous comprehensions", clause);
        }
        self.run_loop(state, &clause.target, None, |this| {
            let (skip, mark) = (this.code().label(), this.code().mark());
            clause.ifs.iter().try_for_each(|condition| this.condition(condition, false, skip))?;
            match inner.first() {
                Some(next) => this.start_loop(&next.iter).and_then(|state| this.clauses(state, inner, body))?,
                None => body(this)?,
            }
            this.code().release(mark);
            this.code().bind(skip);
            Ok(())
        })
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
        let state = self.start_loop(&clauses[0].iter)?;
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
    pub fn generator_expression(&mut self, generator: &ExprGenerator) -> Result<Src> {
        let (callee, mark) = (self.code().temp(), self.code().mark());
        let outer_state = self.start_loop(&generator.generators[0].iter)?;

        self.begin_function("<genexpr>", generator, ScopeKind::Function, Facts::default());
        let parameters = [".subject", ".position", ".detail"].map(|name| self.hidden_parameter(name));
        self.code().proto.flags.generator = true;
        emit!(self.code(), Generate);
        self.with_own_variables(parameters[0], &generator.generators, &mut |this| {
            let (value, sent) = (this.value(&generator.elt)?, this.code().temp());
            emit!(this.code(), Yield, sent, value);
            this.code().discard(Src::Take(sent));
            Ok(())
        })?;
        self.end_function(callee)?;

        self.at(generator).call(0, callee, callee, &[0, 1, 2].map(|index| Src::Take(outer_state.offset(index))));
        self.code().release(mark);
        Ok(Src::Take(callee))
    }
}
