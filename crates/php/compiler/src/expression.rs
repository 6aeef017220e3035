//! Expressions.

use crate::assignment::step_of;
use crate::chain::is_optional_chain;
use crate::condition::comparison;
use crate::names::{is_relative_class, written};
use crate::place::is_access;
use crate::{CLASSES, CONSTANTS, Compiler, Expr, Result, call};
use creole_bytecode::{BinaryOp, Op, Reg, Src, Tag, UnaryOp, aux, emit};
use php_ast::{BinaryOp as Infix, CastKind, ExprKind, UnaryPrefixOp};

fn arithmetic(op: Infix) -> Option<BinaryOp> {
    Some(match op {
        Infix::Add => BinaryOp::Add,
        Infix::Sub => BinaryOp::Sub,
        Infix::Mul => BinaryOp::Mul,
        Infix::Div => BinaryOp::Div,
        Infix::Mod => BinaryOp::Rem,
        Infix::Pow => BinaryOp::Pow,
        Infix::BitwiseAnd => BinaryOp::And,
        Infix::BitwiseOr => BinaryOp::Or,
        Infix::BitwiseXor => BinaryOp::Xor,
        Infix::ShiftLeft => BinaryOp::Shl,
        Infix::ShiftRight => BinaryOp::Shr,
        Infix::Spaceship => BinaryOp::Order,
        _ => return None,
    })
}

impl Compiler<'_> {
    pub fn value(&mut self, expression: &Expr<'_>) -> Result<Src> {
        self.evaluate(expression, 0, None)
    }

    pub fn value_into(&mut self, expression: &Expr<'_>, out: Reg) -> Result<()> {
        self.evaluate_into(expression, 0, out)
    }

    pub fn evaluate_into(&mut self, expression: &Expr<'_>, flags: u32, out: Reg) -> Result<()> {
        let mark = self.code().mark();
        match self.evaluate(expression, flags, Some(out))? {
            variable @ Src::Keep(_) => emit!(self.code(), Move[flags], out, variable),
            value => self.code().copy(out, value),
        }
        self.code().release(mark);
        Ok(())
    }

    /// Compiles an expression. It may be written to the wanted register, but only by its last instruction.
    pub fn evaluate(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        self.at(expression.span);
        match self.constant(expression) {
            Some(constant) => Ok(self.code().constant(constant)),
            None if is_optional_chain(expression) => self.optional_chain(expression, flags).map(Src::Take),
            None => self.nested(expression.span, |this| this.compute(expression, flags, wanted)),
        }
    }

    /// Compiles an expression whose value is not needed.
    pub fn effect(&mut self, expression: &Expr<'_>) -> Result<()> {
        let mark = self.code().mark();
        if !self.change_place(expression, None)? {
            let value = self.value(expression)?;
            self.code().discard(value);
        }
        self.code().release(mark);
        Ok(())
    }

    /// Runs an extension op on the values of some expressions, after any other operands.
    pub fn apply(
        &mut self,
        name: &'static str,
        leading: &[Src],
        operands: &[&Expr<'_>],
        span: php_ast::Span,
        wanted: Option<Reg>,
    ) -> Result<Reg> {
        let (mark, mut values) = (self.code().mark(), leading.to_vec());
        operands.iter().try_for_each(|operand| self.value(operand).map(|value| values.push(value)))?;
        let out = self.at(span).result(mark, wanted);
        self.code().extension(out, name, &values);
        Ok(out)
    }

    fn binary(&mut self, whole: &Expr<'_>, binary: &php_ast::BinaryExpr<'_, '_>, wanted: Option<Reg>) -> Result<Reg> {
        let (mark, span) = (self.code().mark(), whole.span);
        let (left, right) = match binary.op {
            Infix::Concat => return self.concatenate(None, whole, wanted),
            Infix::Pipe => return self.pipe(binary.left, binary.right, wanted),
            Infix::LogicalXor => return self.apply("php.xor", &[], &[binary.left, binary.right], span, wanted),
            Infix::Instanceof => (self.value(binary.left)?, self.class_of(binary.right, aux::QUIET)?),
            op if arithmetic(op).is_none() && comparison(op).is_none() => return self.truth_value(whole),
            _ => (self.value(binary.left)?, self.value(binary.right)?),
        };
        let out = self.at(span).result(mark, wanted);
        match (arithmetic(binary.op), comparison(binary.op)) {
            (Some(op), _) => self.code().binary(op, 0, out, left, right),
            (_, Some(comparison)) => emit!(self.code(), Compare[comparison as u32], out, left, right),
            _ => emit!(self.code(), IsA, out, left, right),
        }
        Ok(out)
    }

    fn unary(&mut self, op: UnaryOp, operand: &Expr<'_>, span: php_ast::Span, wanted: Option<Reg>) -> Result<Reg> {
        let (mark, operand) = (self.code().mark(), self.value(operand)?);
        let out = self.at(span).result(mark, wanted);
        emit!(self.code(), Unary[op as u32], out, operand);
        Ok(out)
    }

    fn cast(&mut self, kind: CastKind, operand: &Expr<'_>, span: php_ast::Span, wanted: Option<Reg>) -> Result<Reg> {
        let word = self
            .text
            .slice(span)
            .split(')')
            .next()
            .unwrap_or_default()
            .trim_matches(['(', ' ', '\t'])
            .to_ascii_lowercase();
        let old = [("integer", "int"), ("double", "float"), ("boolean", "bool"), ("binary", "string")];
        if let Some((old, new)) = old.into_iter().find(|(old, _)| *old == word) {
            self.deprecate(format!("Non-canonical cast ({old}) is deprecated, use the ({new}) cast instead"), span);
        }
        let (tag, extension) = match kind {
            CastKind::Int => (Tag::Int, "php.to_int"),
            CastKind::Float => (Tag::Float, "php.to_float"),
            CastKind::Array => (Tag::Array, "php.to_array"),
            CastKind::Object => return self.apply("php.to_object", &[], &[operand], span, wanted),
            CastKind::Bool => return self.unary(UnaryOp::Truth, operand, span, wanted),
            CastKind::String => {
                let (mark, operand) = (self.code().mark(), self.value(operand)?);
                let out = self.at(span).result(mark, wanted);
                self.code().emit(Op::Join, 0, &[out.into()], &[operand]);
                return Ok(out);
            }
            // The copy tells a function that must not be discarded that this is meant.
            _ => {
                let (out, value) = (self.code().temp(), self.value(operand)?);
                self.code().copy(out, value);
                return Ok(out);
            }
        };
        let (out, done) = (self.code().temp(), self.code().label());
        self.value_into(operand, out)?;
        self.at(span).branch_tag(tag.into(), true, done, Src::Keep(out), 0);
        self.code().extension(out, extension, &[Src::Take(out)]);
        self.code().bind(done);
        Ok(out)
    }

    fn silenced(&mut self, inner: &Expr<'_>) -> Result<Reg> {
        let (out, mark, level) = (self.code().temp(), self.code().mark(), self.code().compute("php.silence", &[]));
        self.code().open_finally();
        self.value_into(inner, out)?;
        let finally = self.code().enter_finally();
        self.code().perform("php.unsilence", &[level]);
        self.code().close_finally(finally);
        self.code().release(mark);
        Ok(out)
    }

    pub fn compute(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        let (mark, span) = (self.code().mark(), expression.span);
        let out = match &expression.kind {
            _ if is_access(expression) => {
                let place = self.place_with(expression, flags)?;
                return Ok(self.read_place(&place, flags, wanted));
            }
            _ if self.tag_test(expression).is_some() => self.truth_value(expression)?,
            _ if call::parts(expression).is_some() => return self.call(expression, 0, wanted),
            ExprKind::Parenthesized(inner) => {
                return match self.text.box_at(span).filter(|embedded| embedded.is_expression) {
                    Some(embedded) => self.run_box(embedded),
                    None => self.evaluate(inner, flags, wanted),
                };
            }
            ExprKind::Identifier(_) | ExprKind::Name(_) => {
                let out = self.code().result(mark, wanted);
                return Ok(self.load_name(CONSTANTS, &written(expression).unwrap_or_default(), 0, out));
            }
            ExprKind::InterpolatedString(_) | ExprKind::Heredoc { .. } => self.concatenate(None, expression, wanted)?,
            ExprKind::ShellExec(parts) => {
                self.deprecate("The backtick (`) operator is deprecated, use shell_exec() instead".into(), span);
                let pieces = self.interpolated(parts);
                self.call_builtin("shell_exec", span, |this| {
                    Ok(vec![Src::Take(this.join(None, &pieces, span, None)?)])
                })?
            }
            ExprKind::Binary(binary) => self.binary(expression, binary, wanted)?,
            ExprKind::Isset(_) | ExprKind::Empty(_) => self.truth_value(expression)?,
            ExprKind::UnaryPrefix(unary) if step_of(unary.op).is_none() => {
                let op = match unary.op {
                    UnaryPrefixOp::Negate => UnaryOp::Negate,
                    UnaryPrefixOp::Plus => UnaryOp::Plus,
                    UnaryPrefixOp::BooleanNot => UnaryOp::Not,
                    _ => UnaryOp::Invert,
                };
                self.unary(op, unary.operand, span, wanted)?
            }
            ExprKind::Assign(_) | ExprKind::UnaryPrefix(_) | ExprKind::UnaryPostfix(_) => {
                let out = self.code().temp();
                self.change_place(expression, Some(out))?;
                self.code().release(mark + 1);
                out
            }
            ExprKind::Ternary(choice) => self.ternary(choice)?,
            ExprKind::NullCoalesce(choice) => self.coalesce(choice)?,
            ExprKind::Array(elements) => self.array(elements, wanted)?,
            ExprKind::Cast(kind, operand) => self.cast(*kind, operand, span, wanted)?,
            ExprKind::ErrorSuppress(inner) => self.silenced(inner)?,
            ExprKind::Include(kind, path) => {
                let leading = [self.table(), self.code().int(*kind as i64)];
                self.apply("php.include", &leading, &[path], span, wanted)?
            }
            ExprKind::Eval(source) => {
                let table = self.table();
                self.apply("php.eval", &[table], &[source], span, wanted)?
            }
            ExprKind::Print(value) => {
                return self.apply("php.echo", &[], &[value], span, None).map(|_| self.code().int(1));
            }
            ExprKind::Exit(status) => {
                self.call_builtin("exit", span, |this| status.iter().map(|it| this.value(it)).collect())?
            }
            ExprKind::Clone(object) => self.apply("php.clone", &[], &[object], span, wanted)?,
            ExprKind::CloneWith(object, changes) => {
                self.call_builtin("clone", span, |this| Ok(vec![this.value(object)?, this.value(changes)?]))?
            }
            ExprKind::MagicConst(kind) => return Ok(self.magic(*kind, span)),
            ExprKind::New(new) => return self.instantiate(new, span, wanted),
            ExprKind::CallableCreate(callable) => self.callable(&callable.kind, span)?,
            ExprKind::ClassConstAccess(access) => {
                return self.class_constant_value(
                    access.class,
                    &written(access.member).unwrap_or_default(),
                    span,
                    wanted,
                );
            }
            ExprKind::ClassConstAccessDynamic { class, member } => {
                let operands = [self.class_of(class, 0)?, self.value(member)?];
                return Ok(self.at(span).compute("php.class_constant", &operands));
            }
            ExprKind::Closure(closure) => return self.closure(closure, span),
            ExprKind::ArrowFunction(arrow) => return self.arrow_function(arrow, span),
            ExprKind::Match(choice) => self.match_expression(choice, span)?,
            ExprKind::Throw(exception) => {
                let exception = self.value(exception)?;
                emit!(self.at(span), Throw, exception);
                return Ok(self.code().null());
            }
            ExprKind::Yield(node) => self.yield_expression(node, span)?,
            _ => return self.unsupported("this expression", span),
        };
        Ok(Src::Take(out))
    }

    fn class_constant_value(
        &mut self,
        class: &Expr<'_>,
        name: &str,
        span: php_ast::Span,
        wanted: Option<Reg>,
    ) -> Result<Src> {
        let (mark, wants_name) = (self.code().mark(), name.eq_ignore_ascii_case("class"));
        let class = match written(class) {
            Some(written) if wants_name && !is_relative_class(&written) => {
                let full = self.namespace.resolve(CLASSES, &written).remove(0);
                return Ok(self.literal(full.as_bytes()));
            }
            Some(keyword)
                if wants_name
                    && self.relative_name(&keyword.to_ascii_lowercase()).is_none()
                    && !keyword.eq_ignore_ascii_case("static") =>
            {
                let keyword = self.code().text(keyword.to_ascii_lowercase());
                return Ok(self.at(span).compute("php.relative_name", &[keyword]));
            }
            None if wants_name => self.value(class)?,
            _ => self.class_of(class, 0)?,
        };
        let out = self.at(span).result(mark, wanted);
        if wants_name {
            self.code().extension(out, "php.class_name", &[class]);
        } else if self.text.has_strays(name) {
            let name = self.literal(name.as_bytes());
            self.code().extension(out, "php.class_constant", &[class, name]);
        } else {
            let site = self.code().member_site(name);
            emit!(self.code(), Member[aux::CONSTANT], out, class, site);
        }
        Ok(Src::Take(out))
    }
}
