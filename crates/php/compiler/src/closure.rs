//! Closures and arrow functions.
//!
//! A closure captures its variables, a cell for each static one, `$this`, and last what `static` stands for.

use crate::function::{Body, Definition, Receiver};
use crate::parameters::Formal;
use crate::{Compiler, Result};
use creole_bytecode::{Reg, Src, Tag, emit};
use php_ast::{ArrowFunctionExpr, ClosureExpr};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Capture {
    Value,
    /// A variable that is unset stays so.
    IfSet,
    Reference,
}

/// The hidden variable that holds the cell of a closure's static variable.
pub fn static_holder(variable: &str) -> String {
    format!(".static {variable}")
}

impl Compiler<'_> {
    pub fn closure(&mut self, closure: &ClosureExpr<'_, '_>, span: php_ast::Span) -> Result<Src> {
        let how = |by_reference| if by_reference { Capture::Reference } else { Capture::Value };
        let captures: Vec<_> = closure.use_vars.iter().map(|it| (it.name.or_error().into(), how(it.by_ref))).collect();
        let (whole, span) = (span, self.after_attributes(span, &closure.attributes));
        let definition = Definition {
            name: self.closure_name(span),
            span,
            parameters: closure.params.iter().map(Formal::from).collect(),
            result: closure.return_type.as_ref(),
            returns_reference: closure.by_ref,
            receiver: Receiver::None,
            body: Body::Statements(&closure.body.stmts),
            notes: self.closure_notes(whole, &closure.attributes)?,
        };
        self.close_over(definition, closure.is_static, &captures)
    }

    pub fn arrow_function(&mut self, arrow: &ArrowFunctionExpr<'_, '_>, span: php_ast::Span) -> Result<Src> {
        let (body, whole, span) = (Body::Expression(arrow.body), span, self.after_attributes(span, &arrow.attributes));
        let used = body.facts().variables.into_iter();
        let outer = used.filter(|name| arrow.params.iter().all(|it| it.name.or_error() != name));
        let captures: Vec<_> = outer.map(|name| (name, Capture::IfSet)).collect();
        let definition = Definition {
            name: self.closure_name(span),
            span,
            parameters: arrow.params.iter().map(Formal::from).collect(),
            result: arrow.return_type.as_ref(),
            returns_reference: arrow.by_ref,
            receiver: Receiver::None,
            body,
            notes: self.closure_notes(whole, &arrow.attributes)?,
        };
        self.close_over(definition, arrow.is_static, &captures)
    }

    fn closure_name(&self, span: php_ast::Span) -> String {
        let place = match self.enclosing_function() {
            None => self.unit.unit.path.clone(),
            Some(outer) if outer.name.starts_with('{') => outer.name.clone(),
            Some(outer) => format!("{}()", outer.qualified_name),
        };
        format!("{{closure:{place}:{}}}", self.unit.line(self.text.span(span)))
    }

    fn copy_if_set(&mut self, out: Reg, variable: Option<Reg>) {
        let (done, code) = (self.code().label(), self.code());
        emit!(code, Clear, out);
        if let Some(variable) = variable {
            code.branch_tag(Tag::Unset.into(), true, done, Src::Keep(variable), 0);
            code.copy(out, Src::Keep(variable));
        }
        code.bind(done);
    }

    fn capture(&mut self, name: &str, how: Capture) -> Src {
        let (out, mark, place) = (self.code().temp(), self.code().mark(), self.variable_place(name));
        match (how, place.variable()) {
            (Capture::Reference, _) => self.refer_place(&place, out),
            (Capture::IfSet, variable @ Some(_)) => self.copy_if_set(out, variable),
            _ => {
                let flags = if how == Capture::IfSet { creole_bytecode::aux::QUIET } else { 0 };
                let value = self.read_place(&place, flags, Some(out));
                self.code().copy(out, value);
            }
        }
        self.code().release(mark);
        Src::Take(out)
    }

    fn close_over(
        &mut self,
        definition: Definition<'_, '_>,
        is_static: bool,
        captures: &[(String, Capture)],
    ) -> Result<Src> {
        let (mark, span) = (self.code().mark(), definition.span);
        let mut sources: Vec<_> = captures.iter().map(|(name, how)| (name.clone(), self.capture(name, *how))).collect();
        for name in definition.body.facts().statics {
            sources.push((static_holder(&name), self.code().compute("php.new_cell", &[])));
        }
        let (instance, class) = (self.code().temp(), self.code().temp());
        let (this, receiver) = (self.function().this, self.function().receiver);
        self.copy_if_set(instance, this.filter(|_| !is_static));
        match receiver {
            Some(receiver) if is_static => {
                self.code().extension_with(
                    creole_bytecode::aux::QUIET,
                    class,
                    "php.class_or_null",
                    &[Src::Keep(receiver)],
                );
            }
            _ => self.copy_if_set(class, receiver),
        }
        self.define(definition, |this| {
            for (name, source) in sources {
                let variable = this.variable(&name);
                this.code().capture(variable);
                this.function().captured.push(source);
            }
            let function = this.function();
            for (name, how) in captures {
                function.facts.name(name);
                function.facts.aliased.extend((*how == Capture::Reference).then(|| name.clone()));
                function.code.proto.declaration.captured.push(name.clone());
            }
            let own = ["this", ".class"].map(|name| function.code.local(name));
            own.into_iter().for_each(|register| function.code.capture(register));
            function.captured.extend([Src::Take(instance), Src::Take(class)]);
            (function.this, function.receiver, function.is_closure) = (Some(own[0]), Some(own[1]), true);
            function.code.proto.declaration.is_shared = is_static;
        })?;
        let closure = self.end_closure(mark);
        self.at(span);
        closure
    }
}
