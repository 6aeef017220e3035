//! Constants, displays and f-strings.

use crate::{Compiler, Result, span};
use creole_bytecode::{Constant, Op, Reg, Src, Tag, emit};
use ruff_python_ast::{self as ast, ConversionFlag, Expr, FStringPart, InterpolatedStringElement, Number, UnaryOp};
use ruff_text_size::Ranged;

/// Longer displays are built an item at a time, so that they need few registers.
const MAX_PACKED: usize = 64;

fn made(extension: &'static str, argument: Constant) -> Constant {
    Constant::Made(extension, Box::new(argument))
}

/// The parser turns an escaped surrogate into U+FFFD. This puts the surrogates back, from the source.
pub fn with_surrogates(source: &str, text: &str, node: &impl Ranged) -> Vec<u8> {
    if !text.contains(char::REPLACEMENT_CHARACTER) {
        return text.into();
    }
    let (mut source, mut replaced) = (source[node.range()].chars(), Vec::new());
    while let Some(character) = source.next() {
        let digits = match (character, (character == '\\').then(|| source.next()).flatten()) {
            (char::REPLACEMENT_CHARACTER, _) => "FFFD",
            (_, Some('u')) => source.as_str().get(..4).unwrap_or_default(),
            (_, Some('U')) => source.as_str().get(..8).unwrap_or_default(),
            _ => continue,
        };
        replaced.extend(u32::from_str_radix(digits, 16).ok().filter(|code| matches!(code, 0xD800..0xE000 | 0xFFFD)));
    }
    let mut codes = replaced.into_iter().chain(std::iter::repeat(0xFFFD));
    let mut pieces = text.split(char::REPLACEMENT_CHARACTER);
    let first = pieces.next().unwrap_or_default().into();
    pieces.zip(&mut codes).fold(first, |mut bytes: Vec<u8>, (piece, code)| {
        bytes.extend([0xE0 | (code >> 12) as u8, 0x80 | (code >> 6 & 63) as u8, 0x80 | (code & 63) as u8]);
        bytes.extend(piece.as_bytes());
        bytes
    })
}

/// The source of a field, as it is shown.
fn without_comments(source: &str) -> String {
    let mut text = format!("({source}\n)");
    if source.contains('#') {
        let parsed = ruff_python_parser::parse_unchecked(&text, ruff_python_parser::Mode::Expression.into());
        let comments = parsed.tokens().iter().rev().filter(|token| token.kind() == ast::token::TokenKind::Comment);
        comments.for_each(|comment| text.replace_range(span(comment).range(), ""));
    }
    text[1..text.len() - 2].into()
}

pub fn leaf_constant(source: &str, expression: &Expr) -> Option<Constant> {
    Some(match expression {
        Expr::NoneLiteral(_) => Constant::Null,
        Expr::BooleanLiteral(literal) => Constant::Bool(literal.value),
        Expr::EllipsisLiteral(_) => made("py.ellipsis", Constant::Null),
        Expr::NumberLiteral(literal) => match &literal.value {
            Number::Int(int) => {
                int.as_i64().map_or_else(|| made("py.integer", Constant::text(int.to_string())), Constant::Int)
            }
            Number::Float(float) => Constant::float(*float),
            Number::Complex { imag, .. } => made("py.imaginary", Constant::float(*imag)),
        },
        Expr::StringLiteral(literal) => {
            Constant::Str(literal.value.iter().flat_map(|part| with_surrogates(source, &part.value, part)).collect())
        }
        Expr::BytesLiteral(literal) => Constant::Bytes(literal.value.bytes().collect()),
        _ => return None,
    })
}

impl Compiler<'_> {
    pub fn constant(&self, expression: &Expr) -> Option<Constant> {
        Some(match expression {
            Expr::UnaryOp(unary) if unary.op == UnaryOp::USub && unary.operand.is_number_literal_expr() => {
                match self.constant(&unary.operand)? {
                    Constant::Int(int) => Constant::Int(-int),
                    Constant::Float(bits) => Constant::float(-f64::from_bits(bits)),
                    _ => return None,
                }
            }
            Expr::Tuple(tuple) => self.constants(&tuple.elts)?,
            Expr::Name(name) if name.id == "__debug__" => Constant::Bool(self.options.optimisation == 0),
            Expr::Slice(slice) => {
                let parts = [&slice.lower, &slice.upper, &slice.step]
                    .map(|part| part.as_ref().map_or(Some(Constant::Null), |part| self.constant(part)));
                made("py.fixed_slice", Constant::Tuple(parts.into_iter().collect::<Option<_>>()?))
            }
            _ => return leaf_constant(self.source, expression),
        })
    }

    /// A list or a tuple.
    pub fn sequence(&mut self, tag: Tag, items: &[Expr], wanted: Option<Reg>) -> Result<Src> {
        let mark = self.code().mark();
        if items.len() <= MAX_PACKED && !items.iter().any(Expr::is_starred_expr) {
            let items = items.iter().map(|item| self.value(item)).collect::<Result<Vec<_>>>()?;
            let out = self.code().result(mark, wanted);
            self.code().pack(tag, out, &items);
            return Ok(Src::Take(out));
        }
        let list = self.code().temp();
        self.code().pack(Tag::List, list, &[]);
        for item in items {
            let value = self.value(item.as_starred_expr().map_or(item, |starred| &starred.value))?;
            match item {
                Expr::Starred(_) => self.at(item).perform("py.extend", &[Src::Keep(list), value]),
                _ => emit!(self.code(), PushItem, list, value),
            }
            self.code().release(mark + 1);
        }
        if tag == Tag::Tuple {
            self.code().extension(list, "py.tuple", &[Src::Take(list)]);
        }
        Ok(Src::Take(list))
    }

    pub fn dict(&mut self, items: &[ast::DictItem]) -> Result<Src> {
        let dict = self.code().temp();
        self.code().pack(Tag::Dict, dict, &[]);
        for item in items {
            let mark = self.code().mark();
            let key = item.key.as_ref().map(|key| self.value(key)).transpose()?;
            let value = self.value(&item.value)?;
            match key {
                Some(key) => emit!(self.code(), SetItem, dict, key, value),
                None => self.at(item).perform("py.merge", &[Src::Keep(dict), value]),
            }
            self.code().release(mark);
        }
        Ok(Src::Take(dict))
    }

    fn elements(&mut self, elements: &[InterpolatedStringElement], parts: &mut Vec<Src>) -> Result<()> {
        for element in elements {
            let field = match element {
                InterpolatedStringElement::Interpolation(field) => field,
                InterpolatedStringElement::Literal(literal) => {
                    let text = with_surrogates(self.source, &literal.value, literal);
                    parts.push(self.code().text(text));
                    continue;
                }
            };
            let mut conversion = field.conversion;
            if let Some(debug) = &field.debug_text {
                let shown = without_comments(debug.as_str());
                parts.push(self.code().text(shown));
                if conversion == ConversionFlag::None && field.format_spec.is_none() {
                    conversion = ConversionFlag::Repr;
                }
            }
            let mark = self.code().mark();
            let mut operands = vec![self.value(&field.expression)?];
            // Anything else is formatted by the join, unless a later field could change it first.
            let is_last = elements.iter().all(|other| {
                other.start() <= field.start()
                    || other.as_interpolation().is_none_or(|later| later.expression.is_name_expr())
            });
            if conversion == ConversionFlag::None && field.format_spec.is_none() && is_last {
                parts.extend(operands);
                continue;
            }
            operands.push(self.code().int(conversion as i8));
            if let Some(specification) = &field.format_spec {
                let mut pieces = Vec::new();
                self.elements(&specification.elements, &mut pieces)?;
                operands.push(self.join(self.functions.last().map_or(0, |it| it.code.mark()), &pieces, None));
            }
            let out = self.code().result(mark, None);
            self.at(field).extension(out, "py.format", &operands);
            parts.push(Src::Take(out));
        }
        Ok(())
    }

    fn join(&mut self, mark: u32, parts: &[Src], wanted: Option<Reg>) -> Src {
        let out = self.code().result(mark, wanted);
        self.code().emit(Op::Join, 0, &[out.into()], parts);
        Src::Take(out)
    }

    pub fn interpolated(&mut self, expression: &Expr, wanted: Option<Reg>) -> Result<Src> {
        let Expr::FString(string) = expression else { return self.template(expression) };
        let (mark, mut parts) = (self.code().mark(), Vec::new());
        for part in &string.value {
            match part {
                FStringPart::Literal(literal) => {
                    let text = with_surrogates(self.source, &literal.value, literal);
                    parts.push(self.code().text(text));
                }
                FStringPart::FString(string) => self.elements(&string.elements, &mut parts)?,
            }
            if parts.len() > MAX_PACKED {
                let joined = self.join(mark, &parts, None);
                parts = vec![joined];
            }
        }
        self.at(expression);
        Ok(self.join(mark, &parts, wanted))
    }

    pub fn constants(&self, items: &[Expr]) -> Option<Constant> {
        items.iter().map(|item| self.constant(item)).collect::<Option<_>>().map(Constant::Tuple)
    }

    /// A display of constants that is only searched need not be built each time.
    pub fn searched_constant(&self, display: &Expr) -> Option<Constant> {
        match display {
            Expr::List(list) => self.constants(&list.elts),
            Expr::Set(set) => self.constants(&set.elts).map(|items| made("py.set", items)),
            _ => None,
        }
    }

    /// Passes each text as it is, and each field as its value, source, conversion and specification.
    fn template(&mut self, expression: &Expr) -> Result<Src> {
        let (out, mark, mut parts) = (self.code().temp(), self.code().mark(), Vec::new());
        for element in expression.as_t_string_expr().into_iter().flat_map(|string| string.value.elements()) {
            let InterpolatedStringElement::Interpolation(field) = element else {
                self.elements(std::slice::from_ref(element), &mut parts)?;
                continue;
            };
            parts.extend(field.debug_text.as_ref().map(|debug| self.code().text(without_comments(debug.as_str()))));
            let shows = field.debug_text.is_some() && field.format_spec.is_none();
            let conversion = field.conversion.to_char().or(shows.then_some('r'));
            let conversion = conversion.map_or(Constant::Null, |letter| Constant::text(letter.to_string()));
            let (tuple, value, mut pieces) = (self.code().temp(), self.value(&field.expression)?, Vec::new());
            field
                .format_spec
                .iter()
                .try_for_each(|specification| self.elements(&specification.elements, &mut pieces))?;
            let after =
                self.source.get(span(&*field.expression).end as usize..span(field).end as usize).unwrap_or_default();
            let end = span(&*field.expression).end as usize + after.find(['=', '!', ':', '}']).unwrap_or(0);
            let (here, source) =
                (self.code().mark(), self.source.get(span(field).start as usize + 1..end).unwrap_or_default());
            let items = [
                value,
                self.code().text(without_comments(source)),
                self.code().constant(conversion),
                self.join(here, &pieces, None),
            ];
            self.code().pack(Tag::Tuple, tuple, &items);
            parts.push(Src::Take(tuple));
        }
        self.at(expression).extension(out, "py.template", &parts);
        self.code().release(mark);
        Ok(Src::Take(out))
    }
}
