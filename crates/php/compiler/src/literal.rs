//! Constants, strings and arrays.

use crate::facts::Facts;
use crate::place::Place;
use crate::{Compiler, Expr, Result};
use creole_bytecode::{Constant, Op, Reg, Src, Tag, emit};
use php_ast::{ArrayElement, BinaryOp as Infix, ExprKind, MagicConstKind, StringPart, UnaryPrefixOp};

const MAX_FIXED_KEYS: usize = 15;
/// Longer arrays and concatenations are built in steps, so that they need few registers.
const MAX_OPERANDS: usize = 64;

#[derive(Clone, Copy)]
pub enum Piece<'b, 'a> {
    Text(&'b [u8]),
    Value(&'b Expr<'a>),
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
            ExprKind::Name(name) if name.parts_slice().len() == 1 => {
                match name.join_parts().to_ascii_lowercase().as_str() {
                    "null" => Constant::Null,
                    word @ ("true" | "false") => Constant::Bool(word == "true"),
                    "__compiler_halt_offset__" => Constant::Int(self.halt_offset? as i64),
                    _ => return None,
                }
            }
            ExprKind::UnaryPrefix(unary) if unary.op == UnaryPrefixOp::Negate => match unary.operand.kind {
                ExprKind::Int(value) => Constant::Int(value.checked_neg()?),
                ExprKind::Float(value) => Constant::float(-value),
                _ => return None,
            },
            ExprKind::Array(elements) => {
                Constant::Array(elements.iter().map(|it| self.constant_element(it)).collect::<Option<_>>()?)
            }
            _ => return None,
        })
    }

    fn constant_element(&self, element: &ArrayElement<'_, '_>) -> Option<(Option<Constant>, Constant)> {
        let key = match element.key.as_ref().map(|key| self.constant(key)) {
            None => None,
            Some(Some(Constant::Int(i64::MAX))) => return None,
            Some(key @ Some(Constant::Int(_) | Constant::Str(_))) => key,
            Some(_) => return None,
        };
        Some((key, self.constant(element.value()).filter(|_| !element.is_spread())?))
    }

    pub fn literal(&mut self, parsed: &[u8]) -> Src {
        let bytes = self.text.bytes(parsed);
        self.code().text(bytes)
    }

    /// For each operand, whether it is a variable that a later one may change before all are read.
    pub fn overtaken(&mut self, operands: &[Option<&Expr<'_>>]) -> Vec<bool> {
        let variable = |operand: &Option<&Expr<'_>>| match &(*operand)?.kind {
            ExprKind::Variable(name) => Some(name.to_string()),
            _ => None,
        };
        let mut overtaken = vec![false; operands.len()];
        let Some(first) = operands.iter().position(|operand| variable(operand).is_some()) else { return overtaken };
        let (mut changed, mut calls) = (std::collections::HashSet::new(), false);
        for (index, operand) in operands.iter().enumerate().skip(first).rev() {
            match (variable(operand), operand) {
                (Some(name), _) => overtaken[index] = changed.contains(&name) || (calls && self.is_exposed(&name)),
                (None, Some(operand)) => {
                    let facts = Facts::of_expression(operand);
                    calls |= facts.calls;
                    changed.extend(facts.variables.into_iter().filter(|_| facts.assigns || facts.calls));
                }
                _ => {}
            }
        }
        overtaken
    }

    /// The value of an operand, which is copied if a later one may change it.
    fn operand(&mut self, value: &Expr<'_>, is_overtaken: bool) -> Result<Src> {
        self.value(value).map(|value| if is_overtaken { self.code().stable(value) } else { value })
    }

    pub fn interpolated<'b, 'a>(&mut self, parts: &'b [StringPart<'a, 'a>]) -> Vec<Piece<'b, 'a>> {
        let piece = |part: &'b StringPart<'a, 'a>| match part {
            StringPart::Literal(text) => Some(Piece::Text(text.as_bytes())),
            StringPart::Expr(value) => {
                if self.text.opens_with_dollar_brace(value.span) {
                    let message = match value.kind {
                        ExprKind::VariableVariable(_) => {
                            "Using ${expr} (variable variables) in strings is deprecated, use {${expr}} instead"
                        }
                        _ => "Using ${var} in strings is deprecated, use {$var} instead",
                    };
                    self.deprecate(message.into(), value.span);
                }
                Some(Piece::Value(value))
            }
            _ => None,
        };
        parts.iter().filter_map(piece).collect()
    }

    /// Joins a chain of concatenations and interpolations, after the variable that it is appended to.
    pub fn concatenate(&mut self, head: Option<Reg>, expression: &Expr<'_>, wanted: Option<Reg>) -> Result<Reg> {
        let (mut chain, mut rest) = (Vec::new(), expression);
        while let ExprKind::Binary(php_ast::BinaryExpr { left, op: Infix::Concat, right }) = &rest.kind {
            chain.push(*right);
            rest = left;
        }
        let mut pieces = Vec::new();
        for operand in std::iter::once(rest).chain(chain.into_iter().rev()) {
            match &operand.kind {
                ExprKind::InterpolatedString(parts) | ExprKind::Heredoc { parts, .. } => {
                    pieces.extend(self.interpolated(parts))
                }
                _ => pieces.push(Piece::Value(operand)),
            }
        }
        self.join(head, &pieces, expression.span, wanted)
    }

    pub fn join(
        &mut self,
        head: Option<Reg>,
        pieces: &[Piece<'_, '_>],
        span: php_ast::Span,
        wanted: Option<Reg>,
    ) -> Result<Reg> {
        let values: Vec<_> =
            pieces.iter().map(|it| if let Piece::Value(value) = it { Some(*value) } else { None }).collect();
        let (mark, mut overtaken, mut parts) = (self.code().mark(), self.overtaken(&values), Vec::new());
        // The two operands of an operator are read together.
        if let [first, _] = &mut overtaken[..] {
            *first = false;
        }
        for (&piece, is_overtaken) in pieces.iter().zip(overtaken) {
            if parts.len() == MAX_OPERANDS {
                let so_far = self.code().result(mark, None);
                self.code().emit(Op::Join, 0, &[so_far.into()], &parts);
                parts = vec![Src::Take(so_far)];
            }
            parts.push(match piece {
                Piece::Value(value) => self.operand(value, is_overtaken)?,
                Piece::Text(text) => self.literal(text),
            });
        }
        let (out, parts) = (self.at(span).result(mark, wanted), head.map(Src::Keep).into_iter().chain(parts));
        self.code().emit(Op::Join, 0, &[out.into()], &parts.collect::<Vec<_>>());
        Ok(out)
    }

    pub fn array(&mut self, elements: &[ArrayElement<'_, '_>], wanted: Option<Reg>) -> Result<Reg> {
        let mark = self.code().mark();
        if elements.len() <= MAX_OPERANDS
            && elements.iter().all(|it| it.key.is_none() && !it.is_spread() && !it.is_by_ref())
        {
            let (items, out) = (self.element_values(elements)?, self.code().result(mark, wanted));
            self.code().pack(Tag::Array, out, &items);
            return Ok(out);
        }
        if let Some(keys) = self.fixed_keys(elements) {
            let items = [vec![self.code().constant(keys)], self.element_values(elements)?].concat();
            let out = self.code().result(mark, wanted);
            self.code().extension(out, "php.keyed", &items);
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
                _ if element.is_by_ref() => self.bind_place(&Place::element(Src::Keep(out), key), value),
                Some(key) => emit!(self.code(), SetElement, out, key, value),
                None => emit!(self.code(), PushElement, out, value),
            }
            self.code().release(mark + 1);
        }
        Ok(out)
    }

    fn element_values(&mut self, elements: &[ArrayElement<'_, '_>]) -> Result<Vec<Src>> {
        let overtaken = self.overtaken(&elements.iter().map(|it| Some(it.value())).collect::<Vec<_>>());
        elements.iter().zip(overtaken).map(|(it, is_overtaken)| self.operand(it.value(), is_overtaken)).collect()
    }

    /// An array with the elements' keys, if they are a few different words.
    fn fixed_keys(&self, elements: &[ArrayElement<'_, '_>]) -> Option<Constant> {
        let mut keys = Vec::new();
        for element in elements {
            let key = self.constant(element.key.as_ref().filter(|_| !element.is_by_ref())?)?;
            let is_word = matches!(&key, Constant::Str(text) if text.first().is_some_and(|&first| first > b'9'));
            let entry = (Some(key), Constant::Null);
            (is_word && keys.len() < MAX_FIXED_KEYS && !keys.contains(&entry)).then(|| keys.push(entry))?;
        }
        Some(Constant::Array(keys))
    }

    pub fn magic(&mut self, kind: MagicConstKind, span: php_ast::Span) -> Src {
        let (path, class, function) = (&self.unit.unit.path, self.class.as_ref(), self.enclosing_function());
        let text = match kind {
            MagicConstKind::Line => {
                let line = self.unit.line(self.text.span(span));
                return self.code().int(line);
            }
            MagicConstKind::Class if class.is_some_and(|class| class.own.is_none()) => {
                return self.code().compute("php.scope_name", &[]);
            }
            MagicConstKind::File => Some(path.clone()),
            MagicConstKind::Dir => match path.rsplit_once('/') {
                Some((folder, _)) => Some(if folder.is_empty() { "/" } else { folder }.into()),
                None => return self.code().compute("php.working_folder", &[]),
            },
            MagicConstKind::Namespace => Some(self.namespace.name.clone()),
            MagicConstKind::Class => class.map(|class| class.name.clone()),
            MagicConstKind::Trait => class.filter(|class| class.is_trait).map(|class| class.name.clone()),
            MagicConstKind::Function => function.map(|proto| proto.name.clone()),
            MagicConstKind::Method => function.map(|proto| proto.qualified_name.clone()),
            _ => class
                .and_then(|class| class.property.clone())
                .filter(|_| function.is_none_or(|it| it.name.starts_with('$'))),
        };
        self.literal(text.unwrap_or_default().as_bytes())
    }
}
