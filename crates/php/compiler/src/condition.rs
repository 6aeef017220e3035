//! Conditions, and the expressions that choose.

use crate::place::purpose;
use crate::{Compiler, Expr, FUNCTIONS, Result, types};
use creole_bytecode::{Comparison, Constant, Label, Reg, Src, Tag, Tags, aux, emit};
use php_ast::{BinaryOp as Infix, ExprKind, UnaryPrefixOp};

pub const ABSENT: Tags = Tags::of(&[Tag::Unset, Tag::Null]);

pub fn comparison(op: Infix) -> Option<Comparison> {
    Some(match op {
        Infix::Equal => Comparison::Alike,
        Infix::NotEqual => Comparison::NotAlike,
        Infix::Identical => Comparison::Same,
        Infix::NotIdentical => Comparison::NotSame,
        Infix::Less => Comparison::Less,
        Infix::Greater => Comparison::Greater,
        Infix::LessOrEqual => Comparison::LessOrEqual,
        Infix::GreaterOrEqual => Comparison::GreaterOrEqual,
        _ => return None,
    })
}

/// For `&&` and `||`, the truth of the left operand that decides the result.
fn deciding(op: Infix) -> Option<bool> {
    matches!(op, Infix::BooleanAnd | Infix::LogicalAnd | Infix::BooleanOr | Infix::LogicalOr)
        .then_some(matches!(op, Infix::BooleanOr | Infix::LogicalOr))
}

impl Compiler<'_> {
    /// The operand of a call that can only be of `is_int` or its like, and the tags for which it holds.
    pub fn tag_test<'b, 'a>(&self, expression: &'b Expr<'a>) -> Option<(&'b Expr<'a>, Tags)> {
        let ExprKind::FunctionCall(call) = &expression.kind else { return None };
        let ([argument], [link]) = (&call.args[..], &self.links(FUNCTIONS, &crate::names::written(call.name)?)[..])
        else {
            return None;
        };
        let tags = match link.name.as_str() {
            "is_null" => Tag::Null.into(),
            "is_bool" => Tag::Bool.into(),
            "is_int" => Tag::Int.into(),
            "is_float" => Tag::Float.into(),
            "is_string" => types::STRINGS,
            "is_array" => types::ARRAYS,
            _ => return None,
        };
        Some((argument.value().filter(|_| argument.name.is_none() && !argument.is_spread())?, tags))
    }

    pub fn truth_value(&mut self, expression: &Expr<'_>) -> Result<Reg> {
        let code = self.code();
        let (out, done, yes, no) = (code.temp(), code.label(), code.bool(true), code.bool(false));
        code.copy(out, no);
        self.condition(expression, false, done)?;
        self.code().copy(out, yes);
        self.code().bind(done);
        Ok(out)
    }

    /// Jumps if the expression's truth is `when`.
    pub fn condition(&mut self, expression: &Expr<'_>, when: bool, target: Label) -> Result<()> {
        let (mark, past, span) = (self.code().mark(), self.code().label(), expression.span);
        match &expression.kind {
            ExprKind::Parenthesized(inner) if self.text.box_at(span).is_none() => {
                self.condition(inner, when, target)?
            }
            ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::BooleanNot => {
                self.condition(unary.operand, !when, target)?;
            }
            ExprKind::Binary(binary) if deciding(binary.op).is_some() => {
                let (first_when, first_target) =
                    if deciding(binary.op) == Some(when) { (when, target) } else { (!when, past) };
                self.nested(span, |this| this.condition(binary.left, first_when, first_target))?;
                self.condition(binary.right, when, target)?;
            }
            ExprKind::Binary(binary) if let Some(comparison) = comparison(binary.op) => {
                let (mut left, mut right) = (self.value(binary.left)?, self.value(binary.right)?);
                if comparison.is_strict() && matches!(left, Src::Constant(_)) {
                    (left, right) = (right, left);
                }
                self.at(span).branch(comparison, when, target, left, right);
            }
            ExprKind::Isset(places) => {
                for (index, place) in places.iter().enumerate() {
                    let value = self.evaluate(place, aux::QUIET | purpose::PRESENCE, None)?;
                    let decides = !when || index + 1 == places.len();
                    self.code().branch_tag(ABSENT, !(when && decides), if decides { target } else { past }, value, 0);
                }
            }
            ExprKind::Empty(place) => {
                let value = self.code().temp();
                self.evaluate_into(place, aux::QUIET | purpose::EMPTINESS, value)?;
                self.code().branch_truth(!when, target, Src::Take(value));
            }
            _ => match self.tag_test(expression) {
                Some((operand, tags)) => {
                    self.value(operand).map(|it| self.code().branch_tag(tags, when, target, it, 0))?
                }
                None => self.value(expression).map(|value| self.code().branch_truth(when, target, value))?,
            },
        }
        self.code().bind(past);
        self.code().release(mark);
        Ok(())
    }

    pub fn ternary(&mut self, choice: &php_ast::TernaryExpr<'_, '_>) -> Result<Reg> {
        let (out, otherwise, done) = (self.code().temp(), self.code().label(), self.code().label());
        if let Some(then) = choice.then_expr {
            self.condition(choice.condition, false, otherwise)?;
            self.value_into(then, out)?;
            emit!(self.code(), Jump, done);
        } else {
            self.value_into(choice.condition, out)?;
            self.code().branch_truth(true, done, Src::Keep(out));
        }
        self.code().bind(otherwise);
        self.value_into(choice.else_expr, out)?;
        self.code().bind(done);
        Ok(out)
    }

    pub fn coalesce(&mut self, choice: &php_ast::NullCoalesceExpr<'_, '_>) -> Result<Reg> {
        let (out, done) = (self.code().temp(), self.code().label());
        self.evaluate_into(choice.left, aux::QUIET, out)?;
        self.code().branch_tag(ABSENT, false, done, Src::Keep(out), 0);
        self.value_into(choice.right, out)?;
        self.code().bind(done);
        Ok(out)
    }

    pub fn match_expression(&mut self, choice: &php_ast::MatchExpr<'_, '_>, span: php_ast::Span) -> Result<Reg> {
        let (out, subject, done) = (self.code().temp(), self.code().temp(), self.code().label());
        self.value_into(choice.subject, subject)?;
        let arms: Vec<_> = choice.arms.iter().map(|arm| (arm, self.code().label())).collect();
        for (arm, label) in &arms {
            let mut values = arm.conditions.iter().flat_map(|list| list.iter());
            values.try_for_each(|value| self.branch_on_case(Comparison::Same, subject, value, *label))?;
        }
        match arms.iter().find(|(arm, _)| arm.conditions.is_none()) {
            Some(&(_, default)) => emit!(self.code(), Jump, default),
            None => self.at(span).perform("php.unmatched", &[Src::Take(subject)]),
        }
        for (arm, label) in arms {
            self.code().bind(label);
            self.code().discard(Src::Take(subject));
            self.value_into(&arm.body, out)?;
            emit!(self.code(), Jump, done);
        }
        self.code().bind(done);
        Ok(out)
    }

    /// Whether a string is alike to this constant only if it is the same.
    pub fn is_word(&self, value: &Expr<'_>) -> bool {
        matches!(self.constant(value), Some(Constant::Str(text)) if !text.iter().any(u8::is_ascii_digit))
    }

    pub fn branch_on_case(
        &mut self,
        comparison: Comparison,
        subject: Reg,
        value: &Expr<'_>,
        target: Label,
    ) -> Result<()> {
        let (mark, value) = (self.code().mark(), self.value(value)?);
        self.code().branch(comparison, true, target, Src::Keep(subject), value);
        self.code().release(mark);
        Ok(())
    }
}
