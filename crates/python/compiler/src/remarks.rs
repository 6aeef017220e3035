//! Source that compiles, but is probably a mistake: what becomes a `SyntaxWarning`.

use creole_bytecode::{Lines, Remark, Severity};
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{self as ast, CmpOp, Expr, Mod, Number, Stmt, StringFlags};
use ruff_text_size::{Ranged, TextRange};

use crate::span;

struct Finder<'a> {
    source: &'a str,
    lines: &'a Lines,
    found: Vec<Remark>,
    /// Whether `return`, and whether `break` or `continue`, would leave a `finally` block.
    leaves_finally: (bool, bool),
}

pub fn find(source: &str, lines: &Lines, tree: &Mod) -> Vec<Remark> {
    let mut finder = Finder { source, lines, found: Vec::new(), leaves_finally: (false, false) };
    match tree {
        Mod::Module(module) => finder.visit_body(&module.body),
        Mod::Expression(expression) => finder.visit_expr(&expression.body),
    }
    finder.found
}

/// The type of an expression's value, where its form decides that.
fn evident_type(expression: &Expr) -> Option<&'static str> {
    Some(match expression {
        Expr::Tuple(_) => "tuple",
        Expr::List(_) | Expr::ListComp(_) => "list",
        Expr::Dict(_) | Expr::DictComp(_) => "dict",
        Expr::Set(_) | Expr::SetComp(_) => "set",
        Expr::Generator(_) => "generator",
        Expr::Lambda(_) => "function",
        Expr::TString(_) => "string.templatelib.Template",
        Expr::FString(_) | Expr::StringLiteral(_) => "str",
        Expr::BytesLiteral(_) => "bytes",
        Expr::BooleanLiteral(_) => "bool",
        Expr::NoneLiteral(_) => "NoneType",
        Expr::EllipsisLiteral(_) => "ellipsis",
        Expr::NumberLiteral(literal) => match literal.value {
            Number::Int(_) => "int",
            Number::Float(_) => "float",
            Number::Complex { .. } => "complex",
        },
        _ => return None,
    })
}

fn is_constant(expression: &Expr) -> bool {
    expression.is_literal_expr() || expression.as_tuple_expr().is_some_and(|tuple| tuple.iter().all(is_constant))
}

/// What is wrong with the first bad escape sequence in some source, and where it is.
fn bad_escape(text: &str, is_bytes: bool) -> Option<(usize, String)> {
    let mut characters = text.char_indices();
    while let Some((at, _)) = characters.find(|&(_, character)| character == '\\') {
        let (_, escaped) = characters.next()?;
        let octal =
            text.get(at + 1..at + 4).filter(|digits| u32::from_str_radix(digits, 8).is_ok_and(|code| code > 0o377));
        let is_known = "\n\r\\'\"abfnrtvx01234567".contains(escaped) || (!is_bytes && "NuU".contains(escaped));
        if octal.is_some() || (!is_known && escaped.is_ascii()) {
            let (sequence, kind) = octal.map_or((escaped.to_string(), ""), |digits| (digits.into(), "octal "));
            let advice = format!(
                "Such sequences will not work in the future. Did you mean \"\\\\{sequence}\"? A raw string is also an option."
            );
            return Some((at, format!("\"\\{sequence}\" is an invalid {kind}escape sequence. {advice}")));
        }
    }
    None
}

impl Finder<'_> {
    fn remark(&mut self, offset: u32, message: String) {
        self.found.push(Remark { severity: Severity::Warning, message, line: self.lines.line(offset) });
    }

    fn check_escapes(&mut self, range: TextRange, flags: impl StringFlags) {
        let (start, prefix) = (span(&range).start, flags.prefix());
        let text = self.source.get(span(&range).range()).filter(|_| !prefix.is_raw()).unwrap_or_default();
        if let Some((at, message)) = bad_escape(text, matches!(prefix, ast::str_prefix::AnyStringPrefix::Bytes(_))) {
            self.remark(start + at as u32, message);
        }
    }

    fn with_exits(&mut self, leaves_finally: (bool, bool), walk: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.leaves_finally, leaves_finally);
        walk(self);
        self.leaves_finally = outer;
    }
}

fn doubt(expression: &Expr) -> Option<String> {
    const HINT: &str = "perhaps you missed a comma?";
    match expression {
        Expr::Call(call) if !call.func.is_lambda_expr() => {
            Some(format!("'{}' object is not callable; {HINT}", evident_type(&call.func)?))
        }
        Expr::Subscript(subscript) if subscript.ctx.is_load() => match evident_type(&subscript.value)? {
            "dict" => None,
            sequence @ ("str" | "bytes" | "tuple" | "list") => {
                let index = evident_type(&subscript.slice).filter(|index| !["int", "bool"].contains(index))?;
                Some(format!("{sequence} indices must be integers or slices, not {index}; {HINT}"))
            }
            other => Some(format!("'{other}' object is not subscriptable; {HINT}")),
        },
        Expr::Compare(chain) => {
            let lefts = std::iter::once(&*chain.left).chain(&chain.comparators);
            chain.ops.iter().zip(lefts.zip(&chain.comparators)).find_map(|(operator, (left, right))| {
                let meant = match operator {
                    CmpOp::Is => "==",
                    CmpOp::IsNot => "!=",
                    _ => return None,
                };
                let mut literals = [left, right].into_iter().filter(|it| is_constant(it)).filter_map(evident_type);
                let literal = literals.find(|kind| !["bool", "NoneType", "ellipsis"].contains(kind))?;
                Some(format!("\"{}\" with '{literal}' literal. Did you mean \"{meant}\"?", operator.as_str()))
            })
        }
        _ => None,
    }
}

impl<'a> Visitor<'a> for Finder<'_> {
    fn visit_stmt(&mut self, statement: &'a Stmt) {
        let (start, (returns, jumps)) = (span(statement).start, self.leaves_finally);
        match statement {
            Stmt::Assert(node) if node.test.as_tuple_expr().is_some_and(|tuple| !tuple.is_empty()) => {
                self.remark(start, "assertion is always true, perhaps remove parentheses?".into());
            }
            Stmt::Return(_) if returns => self.remark(start, "'return' in a 'finally' block".into()),
            Stmt::Break(_) if jumps => self.remark(start, "'break' in a 'finally' block".into()),
            Stmt::Continue(_) if jumps => self.remark(start, "'continue' in a 'finally' block".into()),
            Stmt::FunctionDef(_) => return self.with_exits((false, false), |this| visitor::walk_stmt(this, statement)),
            Stmt::For(_) | Stmt::While(_) => {
                return self.with_exits((returns, false), |this| visitor::walk_stmt(this, statement));
            }
            Stmt::Try(node) => {
                self.visit_body(&node.body);
                node.handlers.iter().for_each(|handler| self.visit_except_handler(handler));
                self.visit_body(&node.orelse);
                return self.with_exits((true, true), |this| this.visit_body(&node.finalbody));
            }
            _ => {}
        }
        visitor::walk_stmt(self, statement);
    }

    fn visit_expr(&mut self, expression: &'a Expr) {
        if let Some(message) = doubt(expression) {
            self.remark(span(expression).start, message);
        }
        visitor::walk_expr(self, expression);
    }

    fn visit_string_literal(&mut self, literal: &'a ast::StringLiteral) {
        self.check_escapes(literal.range(), literal.flags);
    }

    fn visit_bytes_literal(&mut self, literal: &'a ast::BytesLiteral) {
        self.check_escapes(literal.range(), literal.flags);
    }

    fn visit_f_string(&mut self, string: &'a ast::FString) {
        for literal in string.elements.literals() {
            // The parser leaves out a brace that follows a backslash.
            let is_cut = self.source.get(span(literal).range()).is_some_and(|text| text.ends_with('\\'));
            self.check_escapes(literal.range().add_end(u32::from(is_cut).into()), string.flags);
        }
        visitor::walk_f_string(self, string);
    }
}
