//! Syntax trees as plain data, in the shapes of Python's `ast` module.

mod export;
mod import;

use crate::{Options, Result};
use creole_bytecode::{Boxes, Constant, Unit};

/// The line and the byte column of a node's start, and those of its end.
pub type Location = [u32; 4];

#[derive(Clone, Debug)]
pub enum Tree {
    /// A name, a number or the value of a literal. Null stands for a part that is left out.
    Leaf(Constant),
    List(Vec<Tree>),
    /// The name of a class, and its fields in order.
    Node(&'static str, Option<Location>, Vec<Tree>),
}

pub fn parse(source: &str, options: Options) -> Result<Tree> {
    crate::with_stack(|| Ok(export::module(source, &crate::parse(source, options.expression)?, options)))
}

/// Compiles a tree, or says what is wrong with its shape.
pub fn compile(
    path: &str,
    tree: &Tree,
    options: Options,
    boxes: &dyn Boxes,
) -> std::result::Result<Result<Unit>, String> {
    crate::with_stack(|| {
        let (blank, tree) = import::module(tree)?;
        let unit = creole_bytecode::UnitBuilder::new(path, blank.as_bytes());
        Ok(crate::generate(unit, &blank, &tree, options, boxes, &[]))
    })
}

/// Each token with the name of its kind in Python's `token` module. Text that is no token is an `ERRORTOKEN`.
pub fn tokens(source: &str) -> Vec<(&'static str, creole_bytecode::Span)> {
    use ruff_python_ast::token::TokenKind as Kind;
    let name = |kind: Kind| match kind {
        Kind::Int | Kind::Float | Kind::Complex => "NUMBER",
        Kind::String => "STRING",
        Kind::FStringStart => "FSTRING_START",
        Kind::FStringMiddle => "FSTRING_MIDDLE",
        Kind::FStringEnd => "FSTRING_END",
        Kind::TStringStart => "TSTRING_START",
        Kind::TStringMiddle => "TSTRING_MIDDLE",
        Kind::TStringEnd => "TSTRING_END",
        Kind::Comment => "COMMENT",
        Kind::Newline => "NEWLINE",
        Kind::NonLogicalNewline => "NL",
        Kind::Indent => "INDENT",
        Kind::Dedent => "DEDENT",
        Kind::Unknown => "ERRORTOKEN",
        _ if kind == Kind::Name || kind.is_keyword() => "NAME",
        _ => "OP",
    };
    let Ok(parsed) = crate::parse::within_limits(source, false) else {
        return vec![("ERRORTOKEN", Default::default())];
    };
    parsed.tokens().iter().map(|token| (name(token.kind()), crate::span(token))).collect()
}
