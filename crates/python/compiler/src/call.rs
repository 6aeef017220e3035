//! Calls.

use crate::{Compiler, Result, span};
use creole_bytecode::{Constant, Diagnostic, Reg, Src, aux, emit};
use ruff_python_ast::{Arguments, Expr, ExprCall};

impl Compiler<'_> {
    pub fn call(&mut self, call: &ExprCall, wanted: Option<Reg>) -> Result<Src> {
        let mark = self.code().mark();
        let (callee, mut flags) = match &*call.func {
            Expr::Attribute(attribute) => {
                let (receiver, name) = (self.value(&attribute.value)?, self.mangled(&attribute.attr));
                let code = self.at(attribute);
                code.release(mark);
                let (pair, site) = (code.temps(2), code.member_site(&name));
                emit!(code, Method, pair, receiver, site);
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
        flags |= self.arguments(&call.arguments, &mut arguments)?;
        let out = self.at(call).result(mark, wanted);
        self.code().call(flags, out, callee, &arguments);
        Ok(Src::Take(out))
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
                self.code().extension(out, if stars == 1 { "py.spread" } else { "py.keywords" }, &[value]);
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
