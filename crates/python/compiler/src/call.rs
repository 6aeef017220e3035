//! Calls.

use crate::names::ScopeKind;
use crate::{Compiler, Result, span};
use creole_bytecode::{Constant, Diagnostic, Label, Reg, Src, Tag, aux, emit};
use ruff_python_ast::{Arguments, Expr, ExprCall};

/// The embedder's op that a call names, and its operands.
fn embedder_call(call: &ExprCall) -> Option<(&'static str, &[Expr])> {
    call.func.as_name_expr().filter(|name| name.id == creole_bytecode::EMBEDDER_CALL)?;
    let (name, operands) = call.arguments.args.split_first()?;
    (call.arguments.keywords.is_empty() && !operands.iter().any(Expr::is_starred_expr)).then_some(())?;
    Some((creole_bytecode::embedder_op(name.as_string_literal_expr()?.value.to_str()), operands))
}

impl Compiler<'_> {
    pub fn call(&mut self, call: &ExprCall, wanted: Option<Reg>) -> Result<Src> {
        let mark = self.code().mark();
        if let Some((op, operands)) = embedder_call(call) {
            let operand = |it| self.value(it).map(|value| self.code().stable(value));
            let operands = operands.iter().map(operand).collect::<Result<Vec<_>>>()?;
            let out = self.at(call).result(mark, wanted);
            self.code().extension(out, op, &operands);
            return Ok(Src::Take(out));
        }
        let (callee, mut flags) = match &*call.func {
            Expr::Attribute(attribute) => {
                let (found, name) = (self.code().label(), self.mangled(&attribute.attr));
                self.try_inherited(&attribute.value, &name, found)?;
                let receiver = self.value(&attribute.value)?;
                let code = self.at(attribute);
                code.release(mark);
                let (pair, site) = (code.temps(2), code.member_site(&name));
                emit!(code, Method, pair, receiver, site);
                code.bind(found);
                (pair, aux::RECEIVER)
            }
            other => {
                let callee = self.code().temp();
                let name = other.as_name_expr().filter(|name| self.around.is_some() && self.box_at(name).is_none());
                self.at(other);
                if !name.is_some_and(|name| self.load_foreign_callee(&name.id, callee)) {
                    self.value_into(other, callee)?;
                }
                (callee, 0)
            }
        };
        let mut arguments = Vec::new();
        match crate::fusion::fusible(call) {
            Some(fusible) => arguments.push(self.fused_argument(callee, fusible)?),
            None => flags |= self.arguments(&call.arguments, &mut arguments)?,
        }
        let out = self.at(call).result(mark, wanted);
        self.code().call(flags, out, callee, &arguments);
        Ok(Src::Take(out))
    }

    /// For `super().name(…)`: fills the next pair without making the object, and jumps, if the method is a plain one.
    fn try_inherited(&mut self, receiver: &Expr, name: &str, found: Label) -> Result<()> {
        let is_super =
            |call: &&ExprCall| call.arguments.is_empty() && call.func.as_name_expr().is_some_and(|it| it.id == "super");
        let is_method = self.function().scope.kind == ScopeKind::Function
            && self.around.is_none()
            && self.code().proto.signature.positional() > 0;
        let Some(call) = receiver.as_call_expr().filter(is_super).filter(|_| is_method) else { return Ok(()) };
        let Some((class, crate::LANGUAGE)) = self.variable("__class__") else { return Ok(()) };
        let (mark, pair, first) = (self.code().mark(), self.code().temps(2), Src::Keep(Reg::Local(0)));
        self.value_into(&call.func, pair)?;
        let code = self.at(receiver);
        let (otherwise, spelling) = (code.label(), code.text(name));
        code.extension_with(aux::QUIET, pair, "py.inherited", &[Src::Take(pair), Src::Keep(class), first, spelling]);
        code.branch_tag(Tag::Null.into(), true, otherwise, Src::Keep(pair), 0);
        if name == "__new__" {
            emit!(code, Clear, pair.offset(1))
        } else {
            code.copy(pair.offset(1), first)
        }
        emit!(code, Jump, found);
        code.bind(otherwise);
        code.release(mark);
        Ok(())
    }

    /// Adds the arguments to those there are, and gives the call's flags.
    pub fn arguments(&mut self, arguments: &Arguments, values: &mut Vec<Src>) -> Result<u32> {
        let mut shape = vec![Constant::Null; values.len()];
        let positional = arguments.args.iter().map(|argument| match argument {
            Expr::Starred(starred) => (Constant::Int(1), &*starred.value),
            _ => (Constant::Null, argument),
        });
        let named = arguments.keywords.iter().map(|keyword| {
            (keyword.arg.as_ref().map_or(Constant::Int(2), |name| Constant::text(name.as_str())), &keyword.value)
        });
        for (kind, argument) in positional.chain(named) {
            if matches!(kind, Constant::Str(_)) && shape.contains(&kind) {
                let name = kind.to_string();
                return Err(Diagnostic::meaning(
                    format!("keyword argument repeated: {}", name.trim_matches('"')),
                    span(argument),
                ));
            }
            let mark = self.code().mark();
            let mut value = self.value(argument)?;
            if let Constant::Int(stars) = kind {
                let out = self.code().result(mark, None);
                let is_last = arguments.keywords.last().is_some_and(|last| std::ptr::eq(&last.value, argument));
                let op = if stars == 1 {
                    "py.spread"
                } else if is_last {
                    "py.last_keywords"
                } else {
                    "py.keywords"
                };
                self.code().extension(out, op, &[value]);
                value = Src::Take(out);
            }
            values.push(value);
            shape.push(kind);
        }
        if shape.iter().all(|kind| *kind == Constant::Null) {
            return Ok(0);
        }
        values.push(self.code().constant(Constant::Tuple(shape)));
        Ok(aux::SHAPED)
    }
}
