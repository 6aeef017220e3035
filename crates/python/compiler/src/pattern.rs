//! `match`. A case binds its names only once its whole pattern has matched.

use crate::{Compiler, Result};
use creole_bytecode::{Comparison, Constant, Label, Reg, Src, Tag, emit};
use ruff_python_ast::{Identifier, Pattern, Singleton, StmtMatch};

/// The names that a pattern binds, in order. It may bind none twice, and its alternatives must bind the same.
fn bound_names(pattern: &Pattern) -> Result<Vec<&str>> {
    let refuse = |message: String| Err(creole_bytecode::Diagnostic::meaning(message, crate::span(pattern)));
    let (parts, own): (Vec<&Pattern>, _) = match pattern {
        Pattern::MatchSequence(it) => (it.patterns.iter().collect(), None),
        Pattern::MatchMapping(it) if it.keys.iter().any(|key| key.is_f_string_expr() || key.is_t_string_expr()) => {
            return refuse("mapping pattern keys may only match literals and attribute lookups".into());
        }
        Pattern::MatchMapping(it) if it.rest.as_deref() == Some("_") => return refuse("invalid syntax".into()),
        Pattern::MatchMapping(it) => (it.patterns.iter().collect(), it.rest.as_ref()),
        Pattern::MatchClass(it) => {
            (it.arguments.patterns.iter().chain(it.arguments.keywords.iter().map(|it| &it.pattern)).collect(), None)
        }
        Pattern::MatchAs(it) if it.name.as_deref() == Some("_") => return refuse("cannot use '_' as a target".into()),
        Pattern::MatchAs(it) => (it.pattern.as_deref().into_iter().collect(), it.name.as_ref()),
        Pattern::MatchStar(it) => (Vec::new(), it.name.as_ref()),
        Pattern::MatchOr(it) => {
            let all = it.patterns.iter().map(bound_names).collect::<Result<Vec<_>>>()?;
            if it.patterns.iter().rev().skip(1).any(Pattern::is_irrefutable) {
                return refuse("wildcard or name capture makes remaining patterns unreachable".into());
            }
            return if all.windows(2).all(|pair| pair[0] == pair[1]) {
                Ok(all.into_iter().next().unwrap_or_default())
            } else {
                refuse("alternative patterns bind different names".into())
            };
        }
        Pattern::MatchValue(it)
            if it.value.is_f_string_expr()
                || it.value.is_t_string_expr()
                || it.value.as_unary_op_expr().is_some_and(|it| it.op != ruff_python_ast::UnaryOp::USub) =>
        {
            return refuse("patterns may only match literals and attribute lookups".into());
        }
        _ => (Vec::new(), None),
    };
    let mut names = parts.into_iter().map(bound_names).collect::<Result<Vec<_>>>()?.concat();
    names.extend(own.map(Identifier::as_str));
    names.sort_unstable();
    match names.windows(2).find(|pair| pair[0] == pair[1]) {
        Some(pair) => refuse(format!("multiple assignments to name '{}' in pattern", pair[0])),
        None => Ok(names),
    }
}

/// The temporaries of one case, which are all cleared however it ends.
#[derive(Default)]
struct Case<'a> {
    parts: Vec<Reg>,
    captures: Vec<(&'a str, Reg)>,
}

impl Compiler<'_> {
    pub fn match_statement(&mut self, statement: &StmtMatch) -> Result<()> {
        let (subject, end) = (self.code().temp(), self.code().label());
        self.value_into(&statement.subject, subject)?;
        for clause in &statement.cases {
            bound_names(&clause.pattern)?;
            let code = self.code();
            let (mismatch, next, mark, mut case) = (code.label(), code.label(), code.mark(), Case::default());
            self.pattern(&clause.pattern, subject, mismatch, &mut case)?;
            case.captures.iter().for_each(|&(name, value)| self.store_name(name, Src::Take(value)));
            case.parts.iter().for_each(|&part| emit!(self.code(), Clear, part));
            self.code().release(mark);
            clause.guard.iter().try_for_each(|guard| self.condition(guard, false, next))?;
            emit!(self.code(), Clear, subject);
            self.block(&clause.body)?;
            emit!(self.code(), Jump, end);
            self.code().bind(mismatch);
            case.parts
                .iter()
                .chain(case.captures.iter().map(|(_, value)| value))
                .for_each(|&part| emit!(self.code(), Clear, part));
            self.code().bind(next);
        }
        emit!(self.code(), Clear, subject);
        self.code().bind(end);
        Ok(())
    }

    fn capture<'a>(&mut self, name: Option<&'a Identifier>, value: Reg, case: &mut Case<'a>) {
        let Some(name) = name else { return };
        let known = case.captures.iter().find(|(other, _)| *other == name.as_str()).map(|&(_, register)| register);
        let register = known.unwrap_or_else(|| self.code().temp());
        case.captures.extend(known.is_none().then_some((name.as_str(), register)));
        self.code().copy(register, Src::Keep(value));
    }

    /// Runs an op that gives the subject's parts or null, and matches each part. Gives the register of the parts.
    fn parts<'a>(
        &mut self,
        op: &'static str,
        operands: &[Src],
        patterns: impl Iterator<Item = &'a Pattern>,
        mismatch: Label,
        case: &mut Case<'a>,
    ) -> Result<Reg> {
        let (parts, part) = (self.code().temp(), self.code().temp());
        case.parts.extend([parts, part]);
        self.code().extension(parts, op, operands);
        self.code().branch_tag(Tag::Null.into(), true, mismatch, Src::Keep(parts), 0);
        for (index, pattern) in (0..).zip(patterns) {
            let index = self.code().int(index);
            emit!(self.code(), Item, part, parts, index);
            self.pattern(pattern, part, mismatch, case)?;
        }
        Ok(parts)
    }

    fn pattern<'a>(&mut self, pattern: &'a Pattern, subject: Reg, mismatch: Label, case: &mut Case<'a>) -> Result<()> {
        let kept = Src::Keep(subject);
        self.at(pattern);
        match pattern {
            Pattern::MatchValue(node) => {
                let (mark, value) = (self.code().mark(), self.value(&node.value)?);
                self.code().branch(Comparison::Equal, false, mismatch, kept, value);
                self.code().release(mark);
            }
            Pattern::MatchSingleton(node) => {
                let value = if node.value == Singleton::None {
                    self.code().null()
                } else {
                    self.code().bool(node.value == Singleton::True)
                };
                self.code().branch(Comparison::Is, false, mismatch, kept, value);
            }
            Pattern::MatchSequence(node) => {
                let (code, star) = (self.code(), node.patterns.iter().position(Pattern::is_match_star));
                let is_wild = |pattern: &Pattern| {
                    pattern.as_match_as().is_some_and(|it| it.name.is_none() && it.pattern.is_none())
                        || pattern.as_match_star().is_some_and(|star| star.name.is_none())
                };
                let skips =
                    Constant::Tuple(node.patterns.iter().map(|pattern| Constant::Bool(is_wild(pattern))).collect());
                let operands = [
                    kept,
                    code.constant(skips),
                    code.constant(star.map_or(Constant::Null, |star| Constant::Int(star as i64))),
                ];
                self.parts("py.match_sequence", &operands, node.patterns.iter(), mismatch, case)?;
            }
            Pattern::MatchMapping(node) => {
                let mut operands = vec![kept, self.code().bool(node.rest.is_some())];
                node.keys.iter().try_for_each(|key| self.value(key).map(|key| operands.push(key)))?;
                let parts = self.parts("py.match_mapping", &operands, node.patterns.iter(), mismatch, case)?;
                if node.rest.is_some() {
                    let last = self.code().int(node.keys.len() as i64);
                    emit!(self.code(), Item, parts, Src::Take(parts), last);
                    self.capture(node.rest.as_ref(), parts, case);
                }
            }
            Pattern::MatchClass(node) => {
                let (positional, named) = (&node.arguments.patterns, &node.arguments.keywords);
                let mut operands = vec![kept, self.value(&node.cls)?, self.code().int(positional.len() as i64)];
                operands.extend(named.iter().map(|keyword| self.code().text(keyword.attr.as_str())));
                self.parts(
                    "py.match_class",
                    &operands,
                    positional.iter().chain(named.iter().map(|it| &it.pattern)),
                    mismatch,
                    case,
                )?;
            }
            Pattern::MatchStar(node) => self.capture(node.name.as_ref(), subject, case),
            Pattern::MatchAs(node) if node.name.is_none() && case.parts.is_empty() => self.mark_line(),
            Pattern::MatchAs(node) => {
                node.pattern.iter().try_for_each(|inner| self.pattern(inner, subject, mismatch, case))?;
                self.capture(node.name.as_ref(), subject, case);
            }
            Pattern::MatchOr(node) => {
                let matched = self.code().label();
                for alternative in &node.patterns {
                    let next = self.code().label();
                    self.pattern(alternative, subject, next, case)?;
                    emit!(self.code(), Jump, matched);
                    self.code().bind(next);
                }
                emit!(self.code(), Jump, mismatch);
                self.code().bind(matched);
            }
        }
        Ok(())
    }
}
