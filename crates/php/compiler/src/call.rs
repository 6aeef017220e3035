//! Calls, and `new`.

use crate::function::Facts;
use crate::names::{is_relative_class, spelled, written};
use crate::place::is_place;
use crate::{Compiler, Expr, FUNCTIONS, Result};
use creole_bytecode::{Constant, Reg, Src, aux, emit};
use php_ast::{Arg, CallableCreateKind, ExprKind};

pub enum Callee<'b, 'a> {
    Function(&'b Expr<'a>),
    /// An object, a name, and whether the object may be null.
    Method(&'b Expr<'a>, &'b Expr<'a>, bool),
    Static(&'b Expr<'a>, &'b Expr<'a>),
}

/// The callee and the arguments of any kind of call.
pub fn parts<'b, 'a>(expression: &'b Expr<'a>) -> Option<(Callee<'b, 'a>, &'b [Arg<'a, 'a>])> {
    Some(match &expression.kind {
        ExprKind::FunctionCall(call) => (Callee::Function(call.name), &call.args),
        ExprKind::MethodCall(call) => (Callee::Method(call.object, call.method, false), &call.args),
        ExprKind::NullsafeMethodCall(call) => (Callee::Method(call.object, call.method, true), &call.args),
        ExprKind::StaticMethodCall(call) => (Callee::Static(call.class, call.method), &call.args),
        ExprKind::StaticMethodCallDynamic(call) => (Callee::Static(call.class, call.method), &call.args),
        _ => return None,
    })
}

impl Compiler<'_> {
    /// Resolves a callee into new temporaries, and gives the first with the call's flags.
    fn callee(&mut self, callee: &Callee<'_, '_>) -> Result<(Reg, u32)> {
        let mark = self.code().mark();
        let (receiver, method, flags) = match *callee {
            Callee::Function(function) => {
                let out = self.code().temp();
                match written(function) {
                    Some(name) => _ = self.load_name(FUNCTIONS, &name, 0, out),
                    None => self.value_into(function, out)?,
                }
                return Ok((out, 0));
            }
            Callee::Method(object, method, optional) => (self.chain_link(object, optional, 0)?, method, 0),
            Callee::Static(class, method) => (self.class_of(class, 0)?, method, aux::SHARED),
        };
        let Some(name) = written(method) else {
            let (name, out) = (self.value(method)?, self.code().result(mark, None));
            self.at(method.span).extension(out, "php.method_named", &[receiver, name]);
            return Ok((out, 0));
        };
        let forwards =
            matches!(callee, Callee::Static(class, _) if written(class).is_some_and(|name| is_relative_class(&name)));
        let own = self.receiver().filter(|_| forwards);
        let code = self.at(method.span);
        code.release(mark);
        let (pair, site) = (code.temps(2), code.member_site(&name));
        emit!(code, Method[flags | if own.is_some() { aux::RECEIVER } else { 0 }], pair, receiver, site);
        own.inspect(|&own| code.copy(pair.offset(1), Src::Keep(own)));
        Ok((pair, aux::RECEIVER))
    }

    /// An argument that the callee may turn out to take by reference.
    fn argument(&mut self, value: &Expr<'_>, callee: Reg, flags: u32, position: u32, must_copy: bool) -> Result<Src> {
        let is_variable = matches!(value.kind, ExprKind::Variable(_));
        if !is_place(value) || (is_variable && !must_copy) {
            return self.value(value);
        }
        let (out, by_reference, done) = (self.code().temp(), self.code().label(), self.code().label());
        let (mark, mut place) = (self.code().mark(), self.place(value)?);
        emit!(self.code(), BranchPlace[flags], by_reference, callee, position);
        let read = self.read_place(&place, 0, Some(out));
        self.code().copy(out, read);
        emit!(self.code(), Jump, done);
        self.code().bind(by_reference);
        self.refer_place(&mut place, out);
        self.code().bind(done);
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    fn finish_call(
        &mut self,
        span: php_ast::Span,
        (callee, mut flags): (Reg, u32),
        arguments: &[Arg<'_, '_>],
        mark: u32,
        wanted: Option<Reg>,
    ) -> Result<Src> {
        let last_change = arguments.iter().rposition(|argument| {
            argument
                .value()
                .is_some_and(|value| parts(value).is_none() && Facts::of_expression(value).changes_variables)
        });
        let (mut values, mut shape) = (Vec::new(), Vec::new());
        for (index, argument) in arguments.iter().enumerate() {
            let Some(value) = argument.value() else { return self.unsupported("partial application", argument.span) };
            values.push(match &argument.name {
                _ if argument.is_spread() => {
                    self.value(value).map(|items| self.code().compute("php.spread", &[items]))?
                }
                Some(_) => self.value(value)?,
                None => self.argument(value, callee, flags & aux::RECEIVER, index as u32, Some(index) < last_change)?,
            });
            let named = argument.name.as_ref().map(|name| Constant::text(spelled(name)));
            shape.push(named.unwrap_or(if argument.is_spread() { Constant::Int(1) } else { Constant::Null }));
        }
        if shape.iter().any(|kind| *kind != Constant::Null) {
            values.push(self.code().constant(Constant::Tuple(shape)));
            flags |= aux::SHAPED;
        }
        let out = self.at(span).result(mark, wanted);
        self.code().call(flags | aux::PLACES, out, callee, &values);
        Ok(Src::Take(out))
    }

    /// With `RAW`, the result may be a reference.
    pub fn call(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        let (callee, arguments) = parts(expression).expect("only calls come here");
        let mark = self.code().mark();
        let (callee, own_flags) = self.callee(&callee)?;
        self.finish_call(expression.span, (callee, own_flags | flags), arguments, mark, wanted)
    }

    pub fn instantiate(
        &mut self,
        new: &php_ast::NewExpr<'_, '_>,
        span: php_ast::Span,
        wanted: Option<Reg>,
    ) -> Result<Src> {
        let mark = self.code().mark();
        let class = match &new.class.kind {
            ExprKind::AnonymousClass(class) => self.class(class, span).map(|index| self.compose_class(index))?,
            _ => self.class_of(new.class, 0)?,
        };
        let Src::Take(callee) = class else { unreachable!("a class is loaded into a temporary") };
        self.finish_call(span, (callee, aux::NEW), &new.args, mark, wanted)
    }

    /// The class with a number in the unit, in a new temporary, without declaring its name.
    pub fn compose_class(&mut self, index: u32) -> Src {
        let index = self.code().int(index);
        self.code().compute("php.compose", &[index])
    }

    /// `f(...)`.
    pub fn callable(&mut self, kind: &CallableCreateKind<'_, '_>, span: php_ast::Span) -> Result<Src> {
        let mark = self.code().mark();
        let (callee, flags) = self.callee(&match kind {
            CallableCreateKind::Function(function) => Callee::Function(function),
            CallableCreateKind::Method { object, method } | CallableCreateKind::NullsafeMethod { object, method } => {
                Callee::Method(object, method, false)
            }
            CallableCreateKind::StaticMethod { class, method } => Callee::Static(class, method),
            _ => return self.unsupported("this callable", span),
        })?;
        let operands = [Src::Take(callee), Src::Take(callee.offset(1))];
        let out = self.code().result(mark, None);
        self.code().extension_with(aux::QUIET, out, "php.closure", &operands[..if flags == 0 { 1 } else { 2 }]);
        Ok(Src::Take(out))
    }

    /// `$value |> $function`.
    pub fn pipe(&mut self, value: &Expr<'_>, function: &Expr<'_>, wanted: Option<Reg>) -> Result<Src> {
        let (mark, argument, callee) = (self.code().mark(), self.code().temp(), self.code().temp());
        self.value_into(value, argument)?;
        self.value_into(function, callee)?;
        let out = self.code().result(mark, wanted);
        self.code().call(0, out, callee, &[Src::Take(argument)]);
        Ok(Src::Take(out))
    }
}
