//! Expressions and conditions.

use crate::function::{Body, Definition, Facts, Receiver};
use crate::names::written;
use crate::place::is_place;
use crate::{CLASSES, CONSTANTS, Compiler, Expr, Result, call};
use creole_bytecode::{BinaryOp, Comparison, Constant, Label, Op, Reg, Src, Tag, Tags, UnaryOp, aux, emit};
use php_ast::{
    ArrayElement, AssignExpr, AssignOp, BinaryOp as Infix, CastKind, ExprKind, MagicConstKind, StringPart,
    UnaryPrefixOp,
};

const ABSENT: Tags = Tags::of(&[Tag::Unset, Tag::Null]);
/// Longer arrays are built an element at a time, so that they need few registers.
const MAX_PACKED: usize = 64;

pub fn step_of(op: UnaryPrefixOp) -> Option<BinaryOp> {
    match op {
        UnaryPrefixOp::PreIncrement => Some(BinaryOp::Increment),
        UnaryPrefixOp::PreDecrement => Some(BinaryOp::Decrement),
        _ => None,
    }
}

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

fn comparison(op: Infix) -> Option<Comparison> {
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

/// The expression that a member, an element or a method is taken from, and whether it may be null.
fn chain_base<'b, 'a>(expression: &'b Expr<'a>) -> Option<(&'b Expr<'a>, bool)> {
    match &expression.kind {
        ExprKind::PropertyAccess(access) => Some((access.object, false)),
        ExprKind::NullsafePropertyAccess(access) => Some((access.object, true)),
        ExprKind::MethodCall(call) => Some((call.object, false)),
        ExprKind::NullsafeMethodCall(call) => Some((call.object, true)),
        ExprKind::ArrayAccess(access) => Some((access.array, false)),
        _ => None,
    }
}

pub fn is_optional_chain(expression: &Expr<'_>) -> bool {
    std::iter::successors(chain_base(expression), |(base, _)| chain_base(base)).any(|(_, optional)| optional)
}

fn is_access(expression: &Expr<'_>) -> bool {
    is_place(expression)
        || matches!(expression.kind, ExprKind::Variable(_))
        || (chain_base(expression).is_some() && call::parts(expression).is_none())
}

impl Compiler<'_> {
    pub fn constant(&self, expression: &Expr<'_>) -> Option<Constant> {
        Some(match &expression.kind {
            ExprKind::Null => Constant::Null,
            ExprKind::Bool(value) => Constant::Bool(*value),
            ExprKind::Int(value) => Constant::Int(*value),
            ExprKind::Float(value) => Constant::float(*value),
            ExprKind::String(text) => Constant::Str(self.text.bytes(text.as_bytes())),
            ExprKind::Nowdoc { value, .. } => Constant::Str(self.text.bytes(value.as_bytes())),
            ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::Negate => match unary.operand.kind {
                ExprKind::Int(value) => Constant::Int(value.checked_neg()?),
                ExprKind::Float(value) => Constant::float(-value),
                _ => return None,
            },
            ExprKind::Array(elements) => {
                let element = |element: &ArrayElement<'_, '_>| {
                    let key = element
                        .key
                        .as_ref()
                        .map(|key| self.constant(key).filter(|key| matches!(key, Constant::Int(_) | Constant::Str(_))));
                    let value = self.constant(element.value()).filter(|_| !element.is_spread())?;
                    Some((key.map_or(Some(None), |key| key.map(Some))?, value))
                };
                Constant::Array(elements.iter().map(element).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    pub fn literal(&mut self, parsed: &[u8]) -> Src {
        let bytes = self.text.bytes(parsed);
        self.code().text(bytes)
    }

    pub fn value(&mut self, expression: &Expr<'_>) -> Result<Src> {
        self.evaluate(expression, 0, None)
    }

    pub fn value_into(&mut self, expression: &Expr<'_>, out: Reg) -> Result<()> {
        self.evaluate_into(expression, 0, out)
    }

    fn evaluate_into(&mut self, expression: &Expr<'_>, flags: u32, out: Reg) -> Result<()> {
        let mark = self.code().mark();
        match self.evaluate(expression, flags, Some(out))? {
            variable @ Src::Keep(_) => emit!(self.code(), Move[flags], out, variable),
            value => self.code().copy(out, value),
        }
        self.code().release(mark);
        Ok(())
    }

    /// Compiles an expression. It may be written to the wanted register, but only by its last instruction.
    fn evaluate(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        self.at(expression.span);
        if let Some(constant) = self.constant(expression) {
            return Ok(self.code().constant(constant));
        }
        if !is_optional_chain(expression) {
            return self.nested(expression.span, |this| this.compute(expression, flags, wanted));
        }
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
        Ok(Src::Take(out))
    }

    /// What a member, an element or a method is taken from. If it is optional and null, the whole chain is.
    pub fn chain_link(&mut self, base: &Expr<'_>, optional: bool, flags: u32) -> Result<Src> {
        let value = match chain_base(base) {
            Some(_) => self.nested(base.span, |this| this.compute(base, flags, None))?,
            None => self.evaluate(base, flags, None)?,
        };
        if let Some(&met_null) = self.function().chains.last().filter(|_| optional) {
            self.code().branch_tag(Tag::Null.into(), true, met_null, value.kept(), flags);
        }
        Ok(value)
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

    /// Compiles an assignment, increment or decrement, if the expression is one.
    fn change_place(&mut self, expression: &Expr<'_>, out: Option<Reg>) -> Result<bool> {
        let (target, step, old, new) = match &expression.kind {
            ExprKind::Assign(assignment) => return self.assignment(assignment, expression.span, out).map(|()| true),
            ExprKind::UnaryPrefix(unary) => (unary.operand, step_of(unary.op), None, out),
            ExprKind::UnaryPostfix(unary) => {
                let step = if unary.op == php_ast::UnaryPostfixOp::PostIncrement {
                    BinaryOp::Increment
                } else {
                    BinaryOp::Decrement
                };
                (unary.operand, Some(step), out, None)
            }
            _ => return Ok(false),
        };
        let Some(step) = step else { return Ok(false) };
        let (place, one) = (self.place(target)?, self.code().int(1));
        self.update(&place, step, one, old, new);
        Ok(true)
    }

    fn assignment(&mut self, assignment: &AssignExpr<'_, '_>, span: php_ast::Span, out: Option<Reg>) -> Result<()> {
        let result = |this: &mut Self| match out {
            Some(out) => this.value_into(assignment.value, out).map(|()| Src::Keep(out)),
            None => this.value(assignment.value),
        };
        if let ExprKind::Array(_) = assignment.target.kind {
            return result(self).and_then(|value| self.assign(assignment.target, value));
        }
        let place =
            self.place_with(assignment.target, if assignment.op == AssignOp::Coalesce { aux::QUIET } else { 0 })?;
        match (compound(assignment.op), place.variable(), out) {
            _ if assignment.by_ref => {
                let reference = self.reference(assignment.value)?;
                out.inspect(|&out| self.code().copy(out, reference.kept()));
                self.bind_place(&place, reference);
            }
            (Some(BinaryOp::Concat), Some(variable), None) => {
                let mut parts = vec![Src::Keep(variable)];
                self.concatenands(assignment.value, &mut parts)?;
                self.at(span).emit(Op::Join, 0, &[variable.into()], &parts);
            }
            (Some(op), ..) => {
                let right = self.value(assignment.value)?;
                self.at(span);
                self.update(&place, op, right, None, out);
            }
            _ if assignment.op == AssignOp::Coalesce => {
                let (held, present) = (out.unwrap_or_else(|| self.code().temp()), self.code().label());
                let old = self.read_place(&place.kept(), aux::QUIET, Some(held));
                if old != Src::Take(held) {
                    emit!(self.code(), Move[aux::QUIET], held, old);
                }
                self.code().branch_tag(ABSENT, false, present, Src::Keep(held), 0);
                self.value_into(assignment.value, held)?;
                self.write_place(&place.kept(), Src::Keep(held));
                self.code().bind(present);
                self.discard_place(&place);
                out.is_none().then(|| self.code().discard(Src::Take(held)));
            }
            (_, Some(variable), None) => self.value_into(assignment.value, variable)?,
            _ => {
                let value = result(self)?;
                self.at(span);
                self.write_place(&place, value);
            }
        }
        Ok(())
    }

    /// Adds the operands of a chain of concatenations.
    fn concatenands(&mut self, expression: &Expr<'_>, parts: &mut Vec<Src>) -> Result<()> {
        let (mut chain, mut rest) = (Vec::new(), expression);
        while let ExprKind::Binary(php_ast::BinaryExpr { left, op: Infix::Concat, right }) = &rest.kind {
            chain.push(*right);
            rest = left;
        }
        chain.push(rest);
        let mut pieces = Vec::new();
        for operand in chain.into_iter().rev() {
            match &operand.kind {
                ExprKind::InterpolatedString(inner) | ExprKind::Heredoc { parts: inner, .. } => {
                    pieces.extend(inner.iter().filter_map(|part| match part {
                        StringPart::Literal(text) => Some(Err(text.as_bytes())),
                        StringPart::Expr(value) => Some(Ok(value)),
                        _ => None,
                    }))
                }
                _ => pieces.push(Ok(operand)),
            }
        }
        let last_change =
            pieces.iter().rposition(|piece| piece.is_ok_and(|piece| Facts::of_expression(piece).changes_variables));
        for (index, piece) in pieces.into_iter().enumerate() {
            let part = match piece {
                Ok(value) => self.value(value)?,
                Err(text) => self.literal(text),
            };
            parts.push(if matches!(part, Src::Keep(_)) && Some(index) < last_change {
                self.code().stable(part)
            } else {
                part
            });
        }
        Ok(())
    }

    fn array(&mut self, elements: &[ArrayElement<'_, '_>], wanted: Option<Reg>) -> Result<Reg> {
        let mark = self.code().mark();
        let is_simple = |element: &ArrayElement<'_, '_>| {
            element.key.is_none()
                && !element.is_spread()
                && !element.is_by_ref()
                && !Facts::of_expression(element.value()).changes_variables
        };
        if elements.len() <= MAX_PACKED && elements.iter().all(is_simple) {
            let items = elements.iter().map(|element| self.value(element.value())).collect::<Result<Vec<_>>>()?;
            let out = self.code().result(mark, wanted);
            self.code().pack(Tag::Array, out, &items);
            return Ok(out);
        }
        let out = self.code().temp();
        self.code().pack(Tag::Array, out, &[]);
        for element in elements {
            let key = element.key.as_ref().map(|key| self.value(key)).transpose()?;
            let value =
                if element.is_by_ref() { self.reference(element.value())? } else { self.value(element.value())? };
            match key {
                _ if element.is_spread() => self.code().extension(out, "php.unpack_into", &[Src::Take(out), value]),
                _ if element.is_by_ref() => self.bind_place(&crate::place::Place::element(Src::Keep(out), key), value),
                Some(key) => emit!(self.code(), SetElement, out, key, value),
                None => emit!(self.code(), PushElement, out, value),
            }
            self.code().release(mark + 1);
        }
        Ok(out)
    }

    fn magic(&mut self, kind: MagicConstKind, span: php_ast::Span) -> Src {
        let (path, class, proto) =
            (self.unit.unit.path.clone(), self.class.clone(), &self.functions[self.functions.len() - 1].code.proto);
        let text = match kind {
            MagicConstKind::Line => {
                let line = self.unit.line(self.text.span(span));
                return self.code().int(line);
            }
            MagicConstKind::Class if class.as_ref().is_some_and(|class| class.is_trait) => {
                let own = self.named_class("self", 0);
                return self.code().compute("php.class_name", &[own]);
            }
            MagicConstKind::File => path,
            MagicConstKind::Dir => {
                path.rsplit_once('/').map_or(".", |(folder, _)| if folder.is_empty() { "/" } else { folder }).into()
            }
            MagicConstKind::Namespace => self.namespace.name.clone(),
            MagicConstKind::Class => class.map(|class| class.name).unwrap_or_default(),
            MagicConstKind::Trait => class.filter(|class| class.is_trait).map(|class| class.name).unwrap_or_default(),
            MagicConstKind::Function if !proto.flags.top_level => proto.name.clone(),
            MagicConstKind::Method if !proto.flags.top_level => proto.qualified_name.clone(),
            _ => String::new(),
        };
        self.code().text(text)
    }

    /// Runs an extension op on the values of some expressions, after any other operands.
    fn apply(
        &mut self,
        name: &'static str,
        leading: &[Src],
        operands: &[&Expr<'_>],
        span: php_ast::Span,
        wanted: Option<Reg>,
    ) -> Result<Src> {
        let (mark, mut values) = (self.code().mark(), leading.to_vec());
        operands.iter().try_for_each(|operand| self.value(operand).map(|value| values.push(value)))?;
        let out = self.at(span).result(mark, wanted);
        self.code().extension(out, name, &values);
        Ok(Src::Take(out))
    }

    fn compute(&mut self, expression: &Expr<'_>, flags: u32, wanted: Option<Reg>) -> Result<Src> {
        let (mark, span) = (self.code().mark(), expression.span);
        let result = |this: &mut Self| this.at(span).result(mark, wanted);
        if is_access(expression) {
            let place = self.place_with(expression, flags)?;
            return Ok(self.read_place(&place, flags, wanted));
        }
        if call::parts(expression).is_some() {
            return self.call(expression, 0, wanted);
        }
        let out = match &expression.kind {
            ExprKind::Parenthesized(inner) => {
                return match self.text.box_at(span).filter(|embedded| embedded.is_expression) {
                    Some(embedded) => self.run_box(embedded),
                    None => self.evaluate(inner, flags, wanted),
                };
            }
            ExprKind::Identifier(_) | ExprKind::Name(_) => {
                let out = result(self);
                return Ok(self.load_name(CONSTANTS, &written(expression).unwrap_or_default(), 0, out));
            }
            ExprKind::InterpolatedString(_)
            | ExprKind::Heredoc { .. }
            | ExprKind::Binary(php_ast::BinaryExpr { op: Infix::Concat, .. }) => {
                let mut parts = Vec::new();
                self.concatenands(expression, &mut parts)?;
                let out = result(self);
                self.code().emit(Op::Join, 0, &[out.into()], &parts);
                out
            }
            ExprKind::Binary(binary) => match (arithmetic(binary.op), comparison(binary.op), binary.op) {
                (Some(op), ..) => {
                    let (left, right, out) = (self.value(binary.left)?, self.value(binary.right)?, result(self));
                    self.code().binary(op, 0, out, left, right);
                    out
                }
                (_, Some(comparison), _) => {
                    let (left, right, out) = (self.value(binary.left)?, self.value(binary.right)?, result(self));
                    emit!(self.code(), Compare[comparison as u32], out, left, right);
                    out
                }
                (.., Infix::Instanceof) => {
                    let (value, class, out) =
                        (self.value(binary.left)?, self.class_of(binary.right, aux::QUIET)?, result(self));
                    emit!(self.code(), IsA, out, value, class);
                    out
                }
                (.., Infix::Pipe) => return self.pipe(binary.left, binary.right, wanted),
                (.., Infix::LogicalXor) => {
                    return self.apply("php.xor", &[], &[binary.left, binary.right], span, wanted);
                }
                _ => self.truth_value(expression)?,
            },
            ExprKind::Isset(_) | ExprKind::Empty(_) => self.truth_value(expression)?,
            ExprKind::UnaryPrefix(unary) if step_of(unary.op).is_none() => {
                let op = match unary.op {
                    UnaryPrefixOp::Negate => UnaryOp::Negate,
                    UnaryPrefixOp::Plus => UnaryOp::Plus,
                    UnaryPrefixOp::BooleanNot => UnaryOp::Not,
                    _ => UnaryOp::Invert,
                };
                let (operand, out) = (self.value(unary.operand)?, result(self));
                emit!(self.code(), Unary[op as u32], out, operand);
                out
            }
            ExprKind::Assign(_) | ExprKind::UnaryPrefix(_) | ExprKind::UnaryPostfix(_) => {
                let out = self.code().temp();
                self.change_place(expression, Some(out))?;
                self.code().release(mark + 1);
                out
            }
            ExprKind::Ternary(choice) => {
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
                out
            }
            ExprKind::NullCoalesce(choice) => {
                let (out, done) = (self.code().temp(), self.code().label());
                self.evaluate_into(choice.left, aux::QUIET, out)?;
                self.code().branch_tag(ABSENT, false, done, Src::Keep(out), 0);
                self.value_into(choice.right, out)?;
                self.code().bind(done);
                out
            }
            ExprKind::Array(elements) => self.array(elements, wanted)?,
            ExprKind::Cast(kind, operand) => {
                let extension = match kind {
                    CastKind::Int => "php.to_int",
                    CastKind::Float => "php.to_float",
                    CastKind::Array => "php.to_array",
                    CastKind::Object => "php.to_object",
                    CastKind::Unset | CastKind::Void => return self.effect(operand).map(|()| self.code().null()),
                    _ => {
                        let (operand, out) = (self.value(operand)?, result(self));
                        match kind {
                            CastKind::Bool => emit!(self.code(), Unary[UnaryOp::Truth as u32], out, operand),
                            _ => self.code().emit(Op::Join, 0, &[out.into()], &[operand]),
                        }
                        return Ok(Src::Take(out));
                    }
                };
                return self.apply(extension, &[], &[operand], span, wanted);
            }
            ExprKind::ErrorSuppress(inner) => {
                let (out, level) = (self.code().temp(), self.code().compute("php.silence", &[]));
                self.code().open_finally();
                self.value_into(inner, out)?;
                let finally = self.code().enter_finally();
                self.code().perform("php.unsilence", &[level]);
                self.code().close_finally(finally);
                self.code().release(mark + 1);
                out
            }
            ExprKind::Include(kind, path) => {
                let leading = [self.table(), self.code().int(*kind as i64)];
                return self.apply("php.include", &leading, &[path], span, wanted);
            }
            ExprKind::Eval(source) => {
                let table = self.table();
                return self.apply("php.eval", &[table], &[source], span, wanted);
            }
            ExprKind::Print(value) => {
                return self.apply("php.echo", &[], &[value], span, None).map(|_| self.code().int(1));
            }
            ExprKind::Exit(status) => return self.apply("php.exit", &[], status.as_slice(), span, wanted),
            ExprKind::Clone(object) => return self.apply("php.clone", &[], &[object], span, wanted),
            ExprKind::MagicConst(kind) => return Ok(self.magic(*kind, span)),
            ExprKind::New(new) => return self.instantiate(new, span, wanted),
            ExprKind::CallableCreate(callable) => return self.callable(&callable.kind, span),
            ExprKind::ClassConstAccess(access) => {
                return self.class_constant_value(
                    access.class,
                    &written(access.member).unwrap_or_default(),
                    span,
                    wanted,
                );
            }
            ExprKind::ClassConstAccessDynamic { class, member } => {
                let (class, name, access) =
                    (self.class_of(class, 0)?, self.value(member)?, self.code().int(aux::CONSTANT));
                return Ok(self.code().compute("php.member", &[class, name, access]));
            }
            ExprKind::Closure(closure) => {
                let captures: Vec<_> =
                    closure.use_vars.iter().map(|used| (used.name.or_error().to_string(), used.by_ref)).collect();
                let (parameters, result, body) =
                    (&closure.params[..], closure.return_type.as_ref(), Body::Statements(&closure.body.stmts));
                let definition = Definition {
                    name: String::new(),
                    span,
                    parameters,
                    result,
                    returns_reference: closure.by_ref,
                    receiver: Receiver::None,
                    body,
                };
                return self.closure(definition, closure.is_static, &captures);
            }
            ExprKind::ArrowFunction(arrow) => {
                let used = Facts::of_expression(arrow.body).variables.into_iter();
                let captures: Vec<_> = used
                    .filter(|name| arrow.params.iter().all(|it| it.name.or_error() != name))
                    .map(|name| (name, false))
                    .collect();
                let (parameters, result, body) =
                    (&arrow.params[..], arrow.return_type.as_ref(), Body::Expression(arrow.body));
                let definition = Definition {
                    name: String::new(),
                    span,
                    parameters,
                    result,
                    returns_reference: arrow.by_ref,
                    receiver: Receiver::None,
                    body,
                };
                return self.closure(definition, arrow.is_static, &captures);
            }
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
        let wants_name = name.eq_ignore_ascii_case("class");
        if let Some(written) = written(class).filter(|written| wants_name && !crate::names::is_relative_class(written))
        {
            let full = self.namespace.resolve(CLASSES, &written).remove(0);
            return Ok(self.code().text(full));
        }
        let (mark, class) = (self.code().mark(), self.class_of(class, 0)?);
        let out = self.at(span).result(mark, wanted);
        if wants_name {
            self.code().extension(out, "php.class_name", &[class]);
        } else {
            let site = self.code().member_site(name);
            emit!(self.code(), Member[aux::CONSTANT], out, class, site);
        }
        Ok(Src::Take(out))
    }

    fn match_expression(&mut self, choice: &php_ast::MatchExpr<'_, '_>, span: php_ast::Span) -> Result<Reg> {
        let (out, subject, done) = (self.code().temp(), self.code().temp(), self.code().label());
        self.value_into(choice.subject, subject)?;
        let arms: Vec<_> = choice.arms.iter().map(|arm| (arm, self.code().label())).collect();
        for (arm, label) in &arms {
            arm.conditions
                .iter()
                .flat_map(|list| list.iter())
                .try_for_each(|value| self.branch_on_case(Comparison::Same, subject, value, *label))?;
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

    fn yield_expression(&mut self, node: &php_ast::YieldExpr<'_, '_>, span: php_ast::Span) -> Result<Reg> {
        let Some(key) = self.code().proto.key_register.map(Reg::Local) else {
            return self.refuse("The \"yield\" expression can only be used inside a function", span);
        };
        let (current, counter, out, mark) = (key.offset(1), key.offset(2), self.code().temp(), self.code().mark());
        let given_key = node.key.map(|key| self.value(key)).transpose()?;
        let value = node.value.map(|value| self.value(value)).transpose()?.unwrap_or_else(|| self.code().null());
        let code = self.at(span);
        if node.is_from {
            let (source, again, thrown, stepped, done) =
                (code.compute("php.delegate", &[value]), code.label(), code.label(), code.label(), code.label());
            let (sent, null) = (code.temp(), code.null());
            code.copy(sent, null);
            code.bind(again);
            code.extension(current, "php.delegate_send", &[source.kept(), Src::Take(sent)]);
            code.bind(stepped);
            code.branch_tag(Tag::Unset.into(), true, done, Src::Keep(current), 0);
            code.extension(key, "php.delegate_key", &[source.kept()]);
            let start = code.here();
            emit!(code, Yield, sent, current);
            code.handle(start, thrown, sent);
            emit!(code, Jump, again);
            code.bind(thrown);
            code.extension(current, "php.delegate_throw", &[source.kept(), Src::Take(sent)]);
            emit!(code, Jump, stepped);
            code.bind(done);
            code.extension(out, "php.delegate_result", &[source]);
        } else {
            code.copy(current, value);
            code.copy(key, given_key.unwrap_or(Src::Keep(counter)));
            match given_key {
                Some(_) => code.extension(counter, "php.next_key", &[Src::Keep(counter), Src::Keep(key)]),
                None => emit!(code, AddInt, counter, counter, 1),
            }
            emit!(code, Yield, out, current);
        }
        code.release(mark);
        Ok(out)
    }

    fn truth_value(&mut self, expression: &Expr<'_>) -> Result<Reg> {
        let (out, done, yes, no) =
            (self.code().temp(), self.code().label(), self.code().bool(true), self.code().bool(false));
        self.code().copy(out, no);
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
                self.condition(unary.operand, !when, target)?
            }
            ExprKind::Binary(binary) if deciding(binary.op).is_some() => {
                let (first_when, first_target) =
                    if deciding(binary.op) == Some(when) { (when, target) } else { (!when, past) };
                self.nested(span, |this| this.condition(binary.left, first_when, first_target))?;
                self.condition(binary.right, when, target)?;
            }
            ExprKind::Binary(binary) if comparison(binary.op).is_some() => {
                let (left, right) = (self.value(binary.left)?, self.value(binary.right)?);
                self.at(span).branch(comparison(binary.op).expect("it compares"), when, target, left, right);
            }
            ExprKind::Isset(places) => {
                for (index, place) in places.iter().enumerate() {
                    let value = self.evaluate(place, aux::QUIET, None)?;
                    let (absent, target) = if !when {
                        (true, target)
                    } else if index + 1 < places.len() {
                        (true, past)
                    } else {
                        (false, target)
                    };
                    self.code().branch_tag(ABSENT, absent, target, value, 0);
                }
            }
            ExprKind::Empty(place) => {
                let value = self.code().temp();
                self.evaluate_into(place, aux::QUIET, value)?;
                self.code().branch_truth(!when, target, Src::Take(value));
            }
            _ => {
                let value = self.value(expression)?;
                self.code().branch_truth(when, target, value);
            }
        }
        self.code().bind(past);
        self.code().release(mark);
        Ok(())
    }
}
