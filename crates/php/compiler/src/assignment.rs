//! Assignments, increments and destructuring.

use crate::condition::ABSENT;
use crate::place::{Place, is_place, purpose};
use crate::{Compiler, Expr, Result};
use creole_bytecode::{BinaryOp, Reg, Src, aux, emit};
use php_ast::{ArrayElement, AssignExpr, AssignOp, ExprKind, UnaryPostfixOp, UnaryPrefixOp};

pub fn step_of(op: UnaryPrefixOp) -> Option<BinaryOp> {
    match op {
        UnaryPrefixOp::PreIncrement => Some(BinaryOp::Increment),
        UnaryPrefixOp::PreDecrement => Some(BinaryOp::Decrement),
        _ => None,
    }
}

fn compound(op: AssignOp) -> Option<BinaryOp> {
    Some(match op {
        AssignOp::Plus => BinaryOp::Add,
        AssignOp::Minus => BinaryOp::Sub,
        AssignOp::Mul => BinaryOp::Mul,
        AssignOp::Div => BinaryOp::Div,
        AssignOp::Mod => BinaryOp::Rem,
        AssignOp::Pow => BinaryOp::Pow,
        AssignOp::Concat => BinaryOp::Concat,
        AssignOp::BitwiseAnd => BinaryOp::And,
        AssignOp::BitwiseOr => BinaryOp::Or,
        AssignOp::BitwiseXor => BinaryOp::Xor,
        AssignOp::ShiftLeft => BinaryOp::Shl,
        AssignOp::ShiftRight => BinaryOp::Shr,
        _ => return None,
    })
}

/// Whether a list of targets takes a reference anywhere.
pub fn takes_references(target: &Expr<'_>) -> bool {
    matches!(&target.kind, ExprKind::Array(all) if all.iter().any(|it| it.is_by_ref() || takes_references(it.value())))
}

fn is_positional(element: &ArrayElement<'_, '_>) -> bool {
    element.key.is_none()
        && !element.is_spread()
        && !element.is_by_ref()
        && !matches!(element.value().kind, ExprKind::Omit)
}

impl Compiler<'_> {
    /// Compiles an assignment, increment or decrement, if the expression is one.
    pub fn change_place(&mut self, expression: &Expr<'_>, out: Option<Reg>) -> Result<bool> {
        let (target, step, old, new) = match &expression.kind {
            ExprKind::Assign(assignment) => return self.assignment(assignment, out).map(|()| true),
            ExprKind::UnaryPrefix(unary) => (unary.operand, step_of(unary.op), None, out),
            ExprKind::UnaryPostfix(unary) if unary.op == UnaryPostfixOp::PostIncrement => {
                (unary.operand, Some(BinaryOp::Increment), out, None)
            }
            ExprKind::UnaryPostfix(unary) => (unary.operand, Some(BinaryOp::Decrement), out, None),
            _ => return Ok(false),
        };
        let Some(step) = step else { return Ok(false) };
        let (place, one) = (self.place(target)?, self.code().int(1));
        self.update(&place, step, one, old, new);
        Ok(true)
    }

    fn assigned_value(&mut self, value: &Expr<'_>, out: Option<Reg>) -> Result<Src> {
        match out {
            Some(out) => self.value_into(value, out).map(|()| Src::Keep(out)),
            None => self.value(value),
        }
    }

    fn assignment(&mut self, assignment: &AssignExpr<'_, '_>, out: Option<Reg>) -> Result<()> {
        let AssignExpr { target, value, op, by_ref } = *assignment;
        if let ExprKind::Array(targets) = &target.kind {
            return self.list_assignment(target, targets, value, out);
        }
        let place = self.place_with(target, purpose::HOLDER | if op == AssignOp::Coalesce { aux::QUIET } else { 0 })?;
        let span = self.code().span;
        match (compound(op), place.variable(), out) {
            _ if by_ref => {
                let reference = self.reference_or(Some(value), "Only variables should be assigned by reference")?;
                self.code().span = span;
                // Binding may convert the value, or run a destructor that changes it.
                let alias = out.map(|out| (out, self.code().temp()));
                alias.inspect(|&(_, alias)| emit!(self.code(), Bind[aux::RAW], alias, reference.kept()));
                self.bind_place(&place, reference);
                alias.inspect(|&(out, alias)| self.code().copy(out, Src::Take(alias)));
            }
            (Some(BinaryOp::Concat), Some(variable), None) => {
                self.concatenate(Some(variable), value, Some(variable)).map(drop)?
            }
            (Some(op), ..) => {
                let right = self.value(value)?;
                self.code().span = span;
                self.update(&place, op, right, None, out);
            }
            _ if op == AssignOp::Coalesce => {
                let (held, present) = (out.unwrap_or_else(|| self.code().temp()), self.code().label());
                let old = self.read_place(&place.kept(), aux::QUIET, Some(held));
                if old != Src::Take(held) {
                    emit!(self.code(), Move[aux::QUIET], held, old);
                }
                self.code().branch_tag(ABSENT, false, present, Src::Keep(held), 0);
                self.value_into(value, held)?;
                self.write_place(&place.kept(), Src::Keep(held));
                self.code().bind(present);
                self.discard_place(&place);
                out.is_none().then(|| self.code().discard(Src::Take(held)));
            }
            (_, Some(variable), None) => self.value_into(value, variable)?,
            (_, None, Some(out)) if place.keys.is_empty() => {
                self.value_into(value, out)?;
                self.code().span = span;
                self.write_and_keep(&place, out);
            }
            _ => {
                let mut value = self.assigned_value(value, out)?;
                // `$a[] = $a` stores the array as it was.
                if matches!(place.root, crate::place::Root::Register(root) if root == value) {
                    value = self.code().stable(value);
                }
                self.code().span = span;
                self.write_place(&place, value);
            }
        }
        Ok(())
    }

    fn list_assignment(
        &mut self,
        list: &Expr<'_>,
        targets: &[ArrayElement<'_, '_>],
        value: &Expr<'_>,
        out: Option<Reg>,
    ) -> Result<()> {
        match &value.kind {
            _ if takes_references(list) => {
                if !is_place(value) && crate::call::parts(value).is_none() {
                    return self.refuse("Cannot assign reference to non referenceable value", value.span);
                }
                let source =
                    self.reference_or(Some(value), "Attempting to set reference to non referenceable value")?;
                self.destructure(targets, source.kept())?;
                match out {
                    Some(out) => self.code().copy(out, source),
                    None => self.code().discard(source),
                }
                Ok(())
            }
            // A swap needs no array.
            ExprKind::Array(values)
                if out.is_none()
                    && values.len() == targets.len()
                    && values.iter().chain(targets).all(is_positional) =>
            {
                let values = values.iter().map(|it| self.value(it.value()).map(|value| self.code().stable(value)));
                let values = values.collect::<Result<Vec<_>>>()?;
                targets.iter().zip(values).try_for_each(|(target, value)| self.assign(target.value(), value))
            }
            _ => self.assigned_value(value, out).and_then(|value| self.assign(list, value)),
        }
    }

    /// Assigns to a place or a list of targets. A list that takes references needs a reference.
    pub fn assign(&mut self, target: &Expr<'_>, value: Src) -> Result<()> {
        let mark = self.code().mark();
        match &target.kind {
            ExprKind::Array(elements) => {
                let source = self.code().stable(value);
                self.nested(target.span, |this| this.destructure(elements, source.kept()))?;
                self.code().discard(source);
            }
            _ => self.place(target).map(|place| self.write_place(&place, value))?,
        }
        self.code().release(mark);
        Ok(())
    }

    fn destructure(&mut self, elements: &[ArrayElement<'_, '_>], source: Src) -> Result<()> {
        for (index, element) in (0_i64..).zip(elements).filter(|(_, it)| !matches!(it.value().kind, ExprKind::Omit)) {
            let (mark, item, target) = (self.code().mark(), self.code().temp(), element.value());
            let key = element.key.as_ref().map(|key| self.value(key)).transpose()?;
            let key = key.unwrap_or_else(|| self.code().int(index));
            self.at(element.span);
            if element.is_by_ref() || takes_references(target) {
                self.refer_place(&Place::element(source, Some(key)), item);
            } else {
                emit!(self.code(), Element[purpose::DESTRUCTURE], item, source, key);
            }
            match element.is_by_ref() {
                true => self.place(target).map(|place| self.bind_place(&place, Src::Take(item)))?,
                false => self.assign(target, Src::Take(item))?,
            }
            self.code().release(mark);
        }
        Ok(())
    }
}
