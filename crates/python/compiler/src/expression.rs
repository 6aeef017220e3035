//! Expressions and conditions.

use crate::names::ScopeKind;
use crate::{Compiler, Result, span};
use creole_bytecode::{BinaryOp, Comparison, Diagnostic, Label, Reg, Src, Tag, UnaryOp, aux, emit};
use ruff_python_ast::{self as ast, BoolOp, CmpOp, Expr, Operator};

pub fn binary_operator(operator: Operator) -> (BinaryOp, u32) {
    let op = match operator {
        Operator::Add => return (BinaryOp::Add, aux::JOINS),
        Operator::Sub => BinaryOp::Sub,
        Operator::Mult => BinaryOp::Mul,
        Operator::MatMult => BinaryOp::MatMul,
        Operator::Div => BinaryOp::Div,
        Operator::Mod => BinaryOp::Mod,
        Operator::Pow => BinaryOp::Pow,
        Operator::LShift => BinaryOp::Shl,
        Operator::RShift => BinaryOp::Shr,
        Operator::BitOr => BinaryOp::Or,
        Operator::BitXor => BinaryOp::Xor,
        Operator::BitAnd => BinaryOp::And,
        Operator::FloorDiv => BinaryOp::FloorDiv,
    };
    (op, 0)
}

/// `None` for the membership tests.
fn comparison(operator: CmpOp) -> Option<Comparison> {
    Some(match operator {
        CmpOp::Eq => Comparison::Equal,
        CmpOp::NotEq => Comparison::NotEqual,
        CmpOp::Lt => Comparison::Less,
        CmpOp::LtE => Comparison::LessOrEqual,
        CmpOp::Gt => Comparison::Greater,
        CmpOp::GtE => Comparison::GreaterOrEqual,
        CmpOp::Is => Comparison::Is,
        CmpOp::IsNot => Comparison::IsNot,
        CmpOp::In | CmpOp::NotIn => return None,
    })
}

impl Compiler<'_> {
    pub fn value(&mut self, expression: &Expr) -> Result<Src> {
        self.evaluate(expression, None)
    }

    pub fn value_into(&mut self, expression: &Expr, out: Reg) -> Result<()> {
        let mark = self.code().mark();
        let value = self.evaluate(expression, Some(out))?;
        self.code().copy(out, value);
        self.code().release(mark);
        Ok(())
    }

    /// Compiles an expression. It may be written to the wanted register, but only by its last instruction.
    fn evaluate(&mut self, expression: &Expr, wanted: Option<Reg>) -> Result<Src> {
        self.at(expression);
        match self.constant(expression) {
            Some(constant) => Ok(self.code().constant(constant)),
            None => self.nested(expression, |this| this.compute(expression, wanted)),
        }
    }

    fn compute(&mut self, expression: &Expr, wanted: Option<Reg>) -> Result<Src> {
        let mark = self.code().mark();
        let result = |this: &mut Self| this.at(expression).result(mark, wanted);
        let out = match expression {
            Expr::Name(name) => {
                // `super` finds the class in the frame that calls it.
                if name.id == "super" && self.function().scope.kind == ScopeKind::Function {
                    self.variable("__class__");
                }
                return match self.box_at(name) {
                    Some(embedded) => self.run_box(embedded),
                    None => Ok(self.load_name(&name.id, wanted)),
                };
            }
            Expr::BinOp(binary) => {
                let (left, right) = (self.value(&binary.left)?, self.value(&binary.right)?);
                let (out, (op, flags)) = (result(self), binary_operator(binary.op));
                self.code().binary(op, flags, out, left, right);
                out
            }
            Expr::UnaryOp(unary) => {
                let op = match unary.op {
                    ast::UnaryOp::Invert => UnaryOp::Invert,
                    ast::UnaryOp::Not => UnaryOp::Not,
                    ast::UnaryOp::UAdd => UnaryOp::Plus,
                    ast::UnaryOp::USub => UnaryOp::Negate,
                };
                let (operand, out) = (self.value(&unary.operand)?, result(self));
                emit!(self.code(), Unary[op as u32], out, operand);
                out
            }
            Expr::BoolOp(chain) => {
                let (out, end) = (self.code().temp(), self.code().label());
                for (index, operand) in chain.values.iter().enumerate() {
                    self.value_into(operand, out)?;
                    if index + 1 < chain.values.len() {
                        self.code().branch_truth(chain.op == BoolOp::Or, end, Src::Keep(out));
                    }
                }
                self.code().bind(end);
                out
            }
            Expr::If(choice) => {
                let (otherwise, end) = (self.code().label(), self.code().label());
                self.condition(&choice.test, false, otherwise)?;
                let out = result(self);
                self.value_into(&choice.body, out)?;
                emit!(self.code(), Jump, end);
                self.code().bind(otherwise);
                self.value_into(&choice.orelse, out)?;
                self.code().bind(end);
                out
            }
            Expr::Compare(chain) => self.comparisons(chain)?,
            Expr::Named(named) => {
                let value = self.value(&named.value)?;
                let value = self.code().stable(value);
                self.assign(&named.target, value.kept())?;
                return Ok(value);
            }
            Expr::Attribute(attribute) => {
                let (object, name) = (self.value(&attribute.value)?, self.mangled(&attribute.attr));
                let (out, site) = (result(self), self.code().member_site(&name));
                emit!(self.code(), Member, out, object, site);
                out
            }
            Expr::Subscript(subscript) => {
                let (container, key, out) =
                    (self.value(&subscript.value)?, self.value(&subscript.slice)?, result(self));
                emit!(self.code(), Item, out, container, key);
                out
            }
            Expr::Slice(slice) => {
                let mut bound = |part: &Option<Box<Expr>>| {
                    part.as_ref().map_or_else(|| Ok(None), |part| self.value(part).map(Some))
                };
                let parts = [bound(&slice.lower)?, bound(&slice.upper)?, bound(&slice.step)?];
                let (parts, out) = (parts.map(|part| part.unwrap_or_else(|| self.code().null())), result(self));
                self.code().extension(out, "py.slice", &parts);
                out
            }
            Expr::Set(set) => {
                let items = match self.constants(&set.elts).filter(|_| set.elts.len() > 2) {
                    Some(items) => self.code().constant(items),
                    None => self.sequence(Tag::List, &set.elts, None)?,
                };
                let out = result(self);
                self.code().extension(out, "py.set", &[items]);
                out
            }
            Expr::Call(call) => return self.call(call, wanted),
            Expr::List(list) => return self.sequence(Tag::List, &list.elts, wanted),
            Expr::Tuple(tuple) => return self.sequence(Tag::Tuple, &tuple.elts, wanted),
            Expr::Dict(dict) => return self.dict(&dict.items),
            Expr::FString(_) | Expr::TString(_) => return self.interpolated(expression, wanted),
            Expr::ListComp(_) | Expr::SetComp(_) | Expr::DictComp(_) => return self.comprehension(expression),
            Expr::Generator(generator) => return self.generator_expression(generator, None),
            Expr::Lambda(lambda) => return self.lambda(lambda),
            Expr::Yield(node) => {
                self.require_function("'yield'", expression)?;
                let value = node.value.as_ref().map_or_else(|| Ok(None), |value| self.value(value).map(Some))?;
                let (value, out) =
                    (value.unwrap_or_else(|| self.code().null()), self.at(expression).result(mark, None));
                self.yield_value(out, value);
                out
            }
            Expr::YieldFrom(node) => {
                self.require_function("'yield from'", expression)?;
                if self.code().proto.flags.asynchronous {
                    return Err(Diagnostic::meaning("'yield from' inside async function", span(expression)));
                }
                let source = self.value(&node.value)?;
                self.at(expression);
                self.delegate(mark, "py.iterator", source)
            }
            Expr::Await(node) => {
                if self.is_box_body() {
                    return Err(Diagnostic::meaning(creole_bytecode::cannot_leave_box("'await'"), span(expression)));
                }
                let in_function = self.function().scope.kind == ScopeKind::Function;
                self.require_async(
                    if in_function { "'await' outside async function" } else { "'await' outside function" },
                    expression,
                )?;
                let source = self.value(&node.value)?;
                self.at(expression);
                self.delegate(mark, "py.awaitable", source)
            }
            Expr::Starred(_) => return Err(Diagnostic::meaning("can't use starred expression here", span(expression))),
            _ => return Err(Diagnostic::syntax("invalid syntax", span(expression))),
        };
        Ok(Src::Take(out))
    }

    pub fn require_function(&mut self, what: &str, node: &impl ruff_text_size::Ranged) -> Result<()> {
        let is_generator_word = what.contains("yield");
        let kind = self.function().scope.kind;
        match kind {
            ScopeKind::Function if !is_generator_word || self.code().proto.flags.generator => Ok(()),
            _ if self.is_box_body() => Err(Diagnostic::meaning(creole_bytecode::cannot_leave_box(what), span(node))),
            _ => Err(Diagnostic::meaning(format!("{what} outside function"), span(node))),
        }
    }

    /// Yields all that an iterator does, passing on what is sent and thrown, and gives its result.
    pub fn delegate(&mut self, mark: u32, prepare: &'static str, source: Src) -> Reg {
        let code = self.code();
        let iterator = code.result(mark, None);
        code.extension(iterator, prepare, &[source]);
        let (direct, value, null) = (code.temps(3), code.temp(), code.null());
        let [choose, send, stepped, yielded, thrown, done] = [(); 6].map(|()| code.label());
        code.extension(direct, "py.sole_generator", &[Src::Keep(iterator)]);
        code.copy(value, null);
        emit!(code, Jump, choose);
        code.bind(thrown);
        code.extension(value, "py.throw", &[Src::Keep(iterator), Src::Take(value)]);
        emit!(code, Jump, stepped);
        code.bind(send);
        code.extension(value, "py.send", &[Src::Keep(iterator), Src::Take(value)]);
        code.bind(stepped);
        code.branch_tag(Tag::Unset.into(), true, done, Src::Keep(value), 0);
        code.bind(yielded);
        emit!(code, Yield, value, Src::Take(value));
        code.handle(yielded, thrown, value);
        // With nothing to send, a loop resumes a generator.
        code.bind(choose);
        code.branch_tag(Tag::Null.into(), false, send, Src::Keep(value), 0);
        code.branch_tag(Tag::Object.into(), false, send, Src::Keep(direct), 0);
        emit!(code, Next, yielded, direct, value);
        code.bind(done);
        code.extension(iterator, "py.delegated_result", &[Src::Take(iterator)]);
        emit!(code, Clear, direct);
        code.release(mark + 1);
        iterator
    }

    fn compare(&mut self, operator: CmpOp, out: Reg, left: Src, right: Src) {
        match comparison(operator) {
            Some(comparison) => emit!(self.code(), Compare[comparison as u32], out, left, right),
            None => {
                self.code().extension(out, "py.contains", &[right, left]);
                if operator == CmpOp::NotIn {
                    emit!(self.code(), Unary[UnaryOp::Not as u32], out, Src::Take(out));
                }
            }
        }
    }

    fn comparisons(&mut self, chain: &ast::ExprCompare) -> Result<Reg> {
        let (out, end, mark) = (self.code().temp(), self.code().label(), self.code().mark());
        let (mut left, mut middles) = (self.value(&chain.left)?, Vec::new());
        for (index, (&operator, operand)) in chain.ops.iter().zip(&chain.comparators).enumerate() {
            let is_last = index + 1 == chain.ops.len();
            let right = match self.searched_constant(operand).filter(|_| is_last && comparison(operator).is_none()) {
                Some(constant) => self.code().constant(constant),
                None => self.value(operand)?,
            };
            self.at(chain);
            self.compare(operator, out, left, if is_last { right } else { right.kept() });
            if !is_last {
                self.code().branch_truth(false, end, Src::Keep(out));
                middles.push(right);
            }
            left = right;
        }
        self.code().bind(end);
        middles.into_iter().for_each(|middle| self.code().discard(middle));
        self.code().release(mark);
        Ok(out)
    }

    /// Jumps if the expression's truth is `when`.
    pub fn condition(&mut self, expression: &Expr, when: bool, target: Label) -> Result<()> {
        let (mark, past) = (self.code().mark(), self.code().label());
        match expression {
            Expr::UnaryOp(unary) if unary.op == ast::UnaryOp::Not => {
                self.nested(expression, |this| this.condition(&unary.operand, !when, target))?;
            }
            Expr::BoolOp(chain) => {
                let decides = chain.op == BoolOp::Or;
                for (index, operand) in chain.values.iter().enumerate() {
                    let (when, target) = if index + 1 == chain.values.len() || decides == when {
                        (when, target)
                    } else {
                        (decides, past)
                    };
                    self.nested(expression, |this| this.condition(operand, when, target))?;
                }
            }
            Expr::Compare(chain) if self.branches_directly(chain) => {
                let mut left = self.value(&chain.left)?;
                for (index, (&operator, operand)) in chain.ops.iter().zip(&chain.comparators).enumerate() {
                    let (when, target) =
                        if index + 1 == chain.ops.len() || !when { (when, target) } else { (false, past) };
                    let (right, comparison) =
                        (self.value(operand)?, comparison(operator).expect("it branches directly"));
                    self.at(chain).branch(comparison, when, target, left, right);
                    left = right;
                }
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

    /// Whether each link of a chain is a branch, with no temporary that two links read.
    fn branches_directly(&mut self, chain: &ast::ExprCompare) -> bool {
        let middles = &chain.comparators[..chain.comparators.len() - 1];
        chain.ops.iter().all(|&operator| comparison(operator).is_some())
            && middles.iter().all(|middle| {
                let home = middle.as_name_expr().map(|name| self.mangled(&name.id)).map(|name| self.home(&name));
                matches!(home, Some(crate::names::Home::Register { steady: true, .. }))
            })
    }

    pub fn require_async(&mut self, message: &str, node: &impl ruff_text_size::Ranged) -> Result<()> {
        if self.code().proto.flags.asynchronous { Ok(()) } else { Err(Diagnostic::meaning(message, span(node))) }
    }

    pub fn is_async_generator(&mut self) -> bool {
        self.function().scope.variables.contains_key(".yields")
    }

    /// An asynchronous generator wraps what it yields, to tell that from what it awaits.
    pub fn yield_value(&mut self, sent: Reg, mut value: Src) {
        if self.is_async_generator() {
            self.code().extension(sent, "py.async_yield", &[value]);
            value = Src::Take(sent);
        }
        emit!(self.code(), Yield, sent, value);
    }
}
