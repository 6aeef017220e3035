//! Calls, and `new`.

use crate::names::{is_relative_class, spelled, written};
use crate::place::{Place, is_place};
use crate::{Compiler, Expr, FUNCTIONS, Result};
use creole_bytecode::{Constant, Link, Reg, Src, Tag, aux, emit};
use php_ast::{Arg, CallableCreateKind, ExprKind};

fn spells_object(expression: &Expr<'_>) -> bool {
    match &expression.kind {
        ExprKind::New(_) | ExprKind::Closure(_) | ExprKind::ArrowFunction(_) => true,
        ExprKind::Array(elements) => elements.iter().any(|element| spells_object(element.value())),
        ExprKind::Parenthesized(inner) => spells_object(inner),
        _ => false,
    }
}

#[derive(Clone, Copy)]
pub enum Callee<'b, 'a> {
    Function(&'b Expr<'a>),
    /// An object, a name, and whether the object may be null.
    Method(&'b Expr<'a>, &'b Expr<'a>, bool),
    Static(&'b Expr<'a>, &'b Expr<'a>),
}

/// A callee in temporaries.
#[derive(Clone, Copy)]
struct Resolved {
    register: Reg,
    flags: u32,
    /// Whether it may belong to a language that ties arrays to their places.
    may_tie: bool,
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

/// The embedder's op that a call names, and its operands.
fn embedder_call<'b, 'a>(
    callee: Callee<'_, '_>,
    arguments: &'b [Arg<'a, 'a>],
) -> Option<(&'static str, Vec<&'b Expr<'a>>)> {
    let (Callee::Function(function), [first, ..]) = (callee, arguments) else { return None };
    let plain = |argument: &'b Arg<'a, 'a>| match &argument.kind {
        php_ast::ArgKind::Value(value) if argument.name.is_none() => Some(value),
        _ => None,
    };
    let ExprKind::String(name) = plain(first)?.kind else { return None };
    written(function).filter(|it| it.trim_start_matches('\\') == creole_bytecode::EMBEDDER_CALL)?;
    Some((
        creole_bytecode::embedder_op(str::from_utf8(name.as_bytes()).ok()?),
        arguments[1..].iter().map(plain).collect::<Option<_>>()?,
    ))
}

/// Whether it is a call that no `?->` can cut short, and so may give a reference.
pub fn is_plain_call(expression: &Expr<'_>) -> bool {
    parts(expression).is_some() && !crate::chain::is_optional_chain(expression)
}

/// Whether it is a part of an array or a string that is written out.
fn is_in_literal(mut place: &Expr<'_>) -> bool {
    loop {
        place = match &place.kind {
            ExprKind::ArrayAccess(access) => access.array,
            ExprKind::PropertyAccess(access) => access.object,
            other => return matches!(other, ExprKind::Array(_) | ExprKind::String(_)),
        };
    }
}

/// The property in `parent::$property::get()`.
fn parent_property(class: &Expr<'_>) -> Option<String> {
    let ExprKind::StaticPropertyAccess(access) = &class.kind else { return None };
    written(access.class).filter(|name| name.eq_ignore_ascii_case("parent"))?;
    written(access.member)
        .or_else(|| access.member.name_str().map(String::from))
        .map(|it| it.trim_start_matches('$').into())
}

impl Compiler<'_> {
    fn may_be_foreign(&self, function: &str) -> bool {
        self.around.is_some()
            || self.box_names.iter().any(|(name, ..)| name == function)
            || self.namespace.resolve(FUNCTIONS, function)[0].starts_with("Python\\")
    }

    fn callee(&mut self, callee: Callee<'_, '_>) -> Result<Resolved> {
        let (mark, may_tie) = (self.code().mark(), self.text.is_mixed);
        // The parser takes `A::class()` for a call of a constant.
        let callee = match callee {
            Callee::Function(Expr { kind: ExprKind::ClassConstAccess(access), .. }) => {
                Callee::Static(access.class, access.member)
            }
            other => other,
        };
        let (receiver, method, mut flags) = match callee {
            Callee::Function(function) => {
                let (register, name) = (self.code().temp(), written(function));
                match &name {
                    Some(name) => _ = self.load_name(FUNCTIONS, name, 0, register),
                    None => self.value_into(function, register)?,
                }
                return Ok(Resolved {
                    register,
                    flags: 0,
                    may_tie: name.map_or(may_tie, |it| self.may_be_foreign(&it)),
                });
            }
            Callee::Static(class, hook)
                if let (Some(property), Some(hook)) =
                    (parent_property(class), written(hook).map(|it| it.to_ascii_lowercase()))
                    && matches!(hook.as_str(), "get" | "set") =>
            {
                let (register, operands) =
                    (self.code().temp(), [property, hook].map(|name| self.literal(name.as_bytes())));
                self.code().extension(register, "php.parent_hook", &operands);
                return Ok(Resolved { register, flags: 0, may_tie });
            }
            Callee::Method(object, method, optional) => (self.chain_link(object, optional, 0)?, method, 0),
            Callee::Static(class, method) => (self.class_of(class, 0)?, method, aux::SHARED),
        };
        let forwards =
            matches!(callee, Callee::Static(class, _) if written(class).is_some_and(|it| is_relative_class(&it)));
        let own = self.function().receiver.filter(|_| forwards);
        let name = if let ExprKind::Identifier(name) = &method.kind { Some(name) } else { None };
        let Some(name) = name.filter(|name| !self.text.has_strays(name)) else {
            let (name, register) = (self.member_name(method, false)?, self.code().result(mark, None));
            let operands = [receiver, name, self.code().bool(forwards)];
            self.at(method.span).extension(register, "php.method_named", &operands);
            return Ok(Resolved { register, flags: 0, may_tie });
        };
        // `RECEIVER` says that the caller's own receiver is passed on, and `CONSTANT` that it may be a class.
        if own.is_some() {
            flags |= aux::RECEIVER | if own == self.function().this { 0 } else { aux::CONSTANT };
        }
        let code = self.at(method.span);
        code.release(mark);
        let (register, site) = (code.temps(2), code.member_site(name));
        emit!(code, Method[flags], register, receiver, site);
        own.inspect(|&own| code.copy(register.offset(1), Src::Keep(own)));
        Ok(Resolved { register, flags: aux::RECEIVER, may_tie })
    }

    /// Passes an array under a property or an element so that a view of it stays tied there.
    fn tie(&mut self, place: &Place, callee: Resolved, out: Reg) {
        let (untied, code) = (self.code().label(), self.code());
        code.branch_tag(Tag::Array.into(), false, untied, Src::Keep(out), 0);
        let ties = code.compute("php.ties", &[Src::Keep(callee.register)]);
        code.branch_truth(false, untied, ties);
        self.tie_place(&place.kept(), out);
        self.code().bind(untied);
    }

    /// An argument that is a place, which the callee may turn out to take by reference.
    fn place_argument(
        &mut self,
        argument: &Arg<'_, '_>,
        value: &Expr<'_>,
        callee: Resolved,
        position: u32,
    ) -> Result<Src> {
        let (out, by_reference, done) = (self.code().temp(), self.code().label(), self.code().label());
        let (mark, place, code) = (self.code().mark(), self.place(value)?, self.code());
        match &argument.name {
            Some(name) => {
                let operands = [Src::Keep(callee.register), code.text(spelled(name))];
                let takes_reference = code.compute("php.takes_reference", &operands);
                code.branch_truth(true, by_reference, takes_reference);
            }
            None => emit!(code, BranchPlace[callee.flags & aux::RECEIVER], by_reference, callee.register, position),
        }
        let read = self.read_place(&if callee.may_tie { place.kept() } else { place.clone() }, 0, Some(out));
        self.code().copy(out, read);
        if callee.may_tie {
            self.tie(&place, callee, out);
            self.discard_place(&place);
        }
        emit!(self.code(), Jump, done);
        self.code().bind(by_reference);
        if is_in_literal(value) {
            self.code().perform("php.temporary_write", &[]);
        }
        self.pass_place(&place, Src::Keep(callee.register), out);
        self.code().bind(done);
        self.code().release(mark);
        Ok(Src::Take(out))
    }

    /// The operands of a call, and its flags.
    fn arguments(&mut self, callee: Resolved, arguments: &[Arg<'_, '_>]) -> Result<(Vec<Src>, u32)> {
        let overtaken = self.overtaken(&arguments.iter().map(Arg::value).collect::<Vec<_>>());
        let (mut values, mut shape) = (Vec::new(), Vec::new());
        for ((position, argument), is_overtaken) in (0..).zip(arguments).zip(overtaken) {
            let Some(value) = argument.value() else { return self.unsupported("partial application", argument.span) };
            let is_variable = matches!(value.kind, ExprKind::Variable(_))
                && self.place(value).is_ok_and(|it| it.variable().is_some());
            values.push(match value.kind {
                _ if argument.is_spread() => self.spread(value, callee, position)?,
                _ if is_place(value) && (is_overtaken || !is_variable) => {
                    self.place_argument(argument, value, callee, position)?
                }
                ExprKind::Variable(_) if !is_place(value) => self.value(value).map(|this| self.code().stable(this))?,
                _ if is_plain_call(value) && self.tag_test(value).is_none() => {
                    self.nested(value.span, |this| this.call(value, aux::RAW, None))?
                }
                _ => self.value(value)?,
            });
            let named = argument.name.as_ref().map(|name| Constant::text(spelled(name)));
            shape.push(named.unwrap_or(if argument.is_spread() { Constant::Int(1) } else { Constant::Null }));
        }
        if shape.iter().all(|kind| *kind == Constant::Null) {
            return Ok((values, callee.flags | aux::PLACES));
        }
        values.push(self.code().constant(Constant::Tuple(shape)));
        Ok((values, callee.flags | aux::PLACES | aux::SHAPED))
    }

    fn spread(&mut self, items: &Expr<'_>, callee: Resolved, position: u32) -> Result<Src> {
        let (out, mark, items) = (self.code().temp(), self.code().mark(), self.value(items)?);
        let (code, flags) = (self.code(), if let Src::Keep(_) = items { aux::RAW } else { 0 });
        let operands = [items, Src::Keep(callee.register), code.int(position)];
        code.extension_with(flags, out, "php.spread", &operands);
        code.release(mark);
        Ok(Src::Take(out))
    }

    /// With `RAW`, the result may be a reference.
    pub fn call(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        let (callee, arguments) = parts(expression).expect("only calls come here");
        let is_assertion = |name: String| name.trim_start_matches('\\').eq_ignore_ascii_case("assert");
        if matches!(callee, Callee::Function(name) if written(name).is_some_and(is_assertion)) {
            return self.assertion(expression.span, callee, arguments).map(Src::Take);
        }
        if let Some((op, operands)) = embedder_call(callee, arguments) {
            return self.apply(op, &[], &operands, expression.span, wanted).map(Src::Take);
        }
        let (mark, resolved) = (self.code().mark(), self.callee(callee)?);
        let (values, own_flags) = self.arguments(resolved, arguments)?;
        let span =
            if let Callee::Method(_, name, _) | Callee::Static(_, name) = callee { name.span } else { expression.span };
        let out = self.at(span).result(mark, wanted);
        self.code().call(own_flags | flags, out, resolved.register, &values);
        Ok(Src::Take(out))
    }

    /// `assert`, which is skipped when assertions are off, and describes itself if nothing else does.
    fn assertion(&mut self, span: php_ast::Span, callee: Callee<'_, '_>, arguments: &[Arg<'_, '_>]) -> Result<Reg> {
        let code = self.code();
        let (out, mark, done, yes) = (code.temp(), code.mark(), code.label(), code.bool(true));
        code.copy(out, yes);
        let is_on = code.compute("php.asserting", &[]);
        code.branch_truth(false, done, is_on);
        let resolved = self.callee(callee)?;
        let (mut values, flags) = self.arguments(resolved, arguments)?;
        if let [only] = arguments
            && !only.is_spread()
        {
            let description =
                self.literal(format!("assert({})", crate::export::arguments(self.text, arguments)).as_bytes());
            values.insert(1, description);
            if let Some(name) = &only.name {
                values[2] = self
                    .code()
                    .constant(Constant::Tuple(vec![Constant::text(spelled(name)), Constant::text("description")]));
            }
        }
        let code = self.at(span);
        code.call(flags, out, resolved.register, &values);
        code.bind(done);
        code.release(mark);
        Ok(out)
    }

    /// Calls the function of the library that a piece of syntax stands for.
    pub fn call_builtin(
        &mut self,
        name: &str,
        span: php_ast::Span,
        arguments: impl FnOnce(&mut Self) -> Result<Vec<Src>>,
    ) -> Result<Reg> {
        let (out, mark) = (self.code().temp(), self.code().mark());
        self.load_links(vec![Link::new(FUNCTIONS, name)], 0, out);
        let values = arguments(self)?;
        self.at(span).call(0, out, out, &values);
        self.code().release(mark);
        Ok(out)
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
        let Src::Take(register) = class else { unreachable!("a class is loaded into a temporary") };
        // An object's number is lower than those of the objects among its arguments.
        let is_outer = new.args.iter().filter_map(Arg::value).any(spells_object);
        let number = is_outer.then(|| self.code().compute("php.take_number", &[]));
        let (values, flags) =
            self.arguments(Resolved { register, flags: aux::NEW, may_tie: self.text.is_mixed }, &new.args)?;
        number.inspect(|&number| self.code().perform("php.return_number", &[number]));
        let out = self.at(span).result(mark, wanted);
        self.code().call(flags, out, register, &values);
        Ok(Src::Take(out))
    }

    /// The class with a number in the unit, in a new temporary, without declaring its name.
    pub fn compose_class(&mut self, index: u32) -> Src {
        let index = self.code().int(index);
        self.code().compute("php.compose", &[index])
    }

    /// `f(...)`.
    pub fn callable(&mut self, kind: &CallableCreateKind<'_, '_>, span: php_ast::Span) -> Result<Reg> {
        let mark = self.code().mark();
        let Resolved { register, flags, .. } = self.callee(match kind {
            CallableCreateKind::Function(function) => Callee::Function(function),
            CallableCreateKind::Method { object, method } => Callee::Method(object, method, false),
            CallableCreateKind::StaticMethod { class, method } => Callee::Static(class, method),
            _ => return self.unsupported("this callable", span),
        })?;
        let operands = [Src::Take(register), Src::Take(register.offset(1))];
        let out = self.code().result(mark, None);
        self.code().extension_with(aux::QUIET, out, "php.closure", &operands[..if flags == 0 { 1 } else { 2 }]);
        Ok(out)
    }

    /// `$value |> $function`.
    pub fn pipe(&mut self, value: &Expr<'_>, function: &Expr<'_>, wanted: Option<Reg>) -> Result<Reg> {
        let (mark, argument, callee) = (self.code().mark(), self.code().temp(), self.code().temp());
        self.value_into(value, argument)?;
        self.value_into(function, callee)?;
        let out = self.code().result(mark, wanted);
        self.code().call(0, out, callee, &[Src::Take(argument)]);
        Ok(out)
    }
}
