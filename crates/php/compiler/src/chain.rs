//! Chains of members, elements and calls, which `?->` may cut short.

use crate::{Compiler, Expr, Result};
use creole_bytecode::{Reg, Src, Tag, aux, emit};
use php_ast::ExprKind;

/// The expression that a member, an element or a method is taken from, and whether it may be null.
fn base<'b, 'a>(expression: &'b Expr<'a>) -> Option<(&'b Expr<'a>, bool)> {
    match &expression.kind {
        ExprKind::PropertyAccess(access) => Some((access.object, false)),
        ExprKind::NullsafePropertyAccess(access) => Some((access.object, true)),
        ExprKind::MethodCall(call) => Some((call.object, false)),
        ExprKind::NullsafeMethodCall(call) => Some((call.object, true)),
        ExprKind::ArrayAccess(access) => Some((access.array, false)),
        ExprKind::StaticPropertyAccess(access) => Some((access.class, false)),
        ExprKind::StaticMethodCall(call) => Some((call.class, false)),
        _ => None,
    }
}

pub fn is_optional_chain(expression: &Expr<'_>) -> bool {
    std::iter::successors(base(expression), |(inner, _)| base(inner)).any(|(_, optional)| optional)
}

impl Compiler<'_> {
    pub fn optional_chain(&mut self, expression: &Expr<'_>, flags: u32) -> Result<Reg> {
        let (out, met_null, done) = (self.code().temp(), self.code().label(), self.code().label());
        self.function().chains.push(met_null);
        let (value, null) = (self.compute(expression, flags, Some(out))?, self.code().null());
        self.function().chains.pop();
        let code = self.code();
        code.copy(out, value);
        emit!(code, Jump, done);
        code.bind(met_null);
        code.copy(out, null);
        code.bind(done);
        Ok(out)
    }

    /// What a member, an element or a method is taken from. If it is optional and null, the whole chain is.
    pub fn chain_link(&mut self, inner: &Expr<'_>, optional: bool, flags: u32) -> Result<Src> {
        let flags = flags & aux::QUIET;
        let value = match base(inner) {
            Some(_) => self.nested(inner.span, |this| this.compute(inner, flags, None))?,
            None => self.evaluate(inner, flags, None)?,
        };
        if let Some(&met_null) = self.function().chains.last().filter(|_| optional) {
            self.code().branch_tag(Tag::Null.into(), true, met_null, value.kept(), flags);
        }
        Ok(value)
    }
}
