//! CPython's words for a syntax error in a field of an f-string or a t-string.

use creole_bytecode::Diagnostic;
use ruff_python_ast::token::{Token, TokenKind as Kind};

use crate::span;

/// The tokens of the innermost field that is open at an offset, from after its brace, and its string's prefix.
fn open_field(tokens: &[Token], offset: u32) -> Option<(char, &[Token])> {
    // An open string or bracket: the string's prefix, and where a field starts.
    type Opening = (Option<char>, Option<(char, usize)>);
    let mut open: Vec<Opening> = Vec::new();
    for (index, token) in tokens.iter().enumerate().take_while(|(_, token)| span(*token).start < offset) {
        match token.kind() {
            Kind::FStringStart => open.push((Some('f'), None)),
            Kind::TStringStart => open.push((Some('t'), None)),
            Kind::Lbrace => {
                let in_specification = open.last().and_then(|it| it.1).filter(|_| {
                    matches!(
                        tokens[index - 1].kind(),
                        Kind::Colon | Kind::FStringMiddle | Kind::TStringMiddle | Kind::Rbrace
                    )
                });
                let prefix = open.last().and_then(|it| it.0).or(in_specification.map(|(prefix, _)| prefix));
                open.push((None, prefix.map(|prefix| (prefix, index + 1))));
            }
            Kind::Lpar | Kind::Lsqb => open.push((None, None)),
            Kind::Rbrace | Kind::Rpar | Kind::Rsqb | Kind::FStringEnd | Kind::TStringEnd => drop(open.pop()),
            _ => {}
        }
    }
    open.last()?.1.map(|(prefix, start)| (prefix, &tokens[start..]))
}

/// Explains an error at an offset, if that is at the top level of a field.
pub fn explain(text: &str, tokens: &[Token], offset: u32) -> Option<Diagnostic> {
    let (prefix, field) = open_field(tokens, offset)?;
    let field: Vec<_> =
        field.iter().filter(|token| !matches!(token.kind(), Kind::NonLogicalNewline | Kind::Comment)).collect();
    let before: Vec<_> =
        field.iter().take_while(|token| span(**token).start < offset).map(|token| token.kind()).collect();
    let (culprit, next) = (*field.get(before.len())?, field.get(before.len() + 1).map(|token| token.kind()));
    let (kind, source) = (culprit.kind(), text.get(span(culprit).range())?);
    let is_operand = |kind| matches!(kind, Kind::Name | Kind::Int | Kind::Float | Kind::String | Kind::FStringStart);
    let words = match (&before[..], kind) {
        (_, Kind::Rpar | Kind::Rsqb) => format!("unmatched '{source}'"),
        ([], Kind::Rbrace | Kind::Exclamation | Kind::Colon | Kind::Equal) => {
            format!("valid expression required before '{source}'")
        }
        ([Kind::Lambda, ..], _) | (_, Kind::Lambda) => "lambda expressions are not allowed without parentheses".into(),
        (_, Kind::FStringEnd | Kind::TStringEnd | Kind::Newline) => "expecting '}'".into(),
        (_, Kind::Unknown) if source.starts_with(['\'', '"']) || source.is_empty() => "expecting '}'".into(),
        (_, Kind::Unknown) if !source.starts_with(['$', '?']) => return None,
        ([], Kind::Star) if next.is_some_and(is_operand) => return None,
        ([] | [Kind::Star | Kind::Plus | Kind::Minus | Kind::Tilde | Kind::Not], _) => {
            "expecting a valid expression after '{'".into()
        }
        ([.., Kind::Exclamation], Kind::Colon | Kind::Rbrace) => {
            "conversion type must come right after the exclamation mark".into()
        }
        ([.., Kind::Exclamation], Kind::Name) if ["s", "r", "a"].contains(&source) => return None,
        ([.., Kind::Exclamation], Kind::Name) => {
            format!("invalid conversion character '{source}': expected 's', 'r', or 'a'")
        }
        ([.., Kind::Exclamation], _) => "invalid conversion character".into(),
        ([.., Kind::Exclamation, Kind::Name], _) => "expecting ':' or '}'".into(),
        ([.., Kind::Equal], _) => "expecting '!', or ':', or '}'".into(),
        _ if before.contains(&Kind::Colon) => "expecting '}', or format specs".into(),
        _ if is_operand(kind) => {
            return Some(Diagnostic::syntax("invalid syntax. Perhaps you forgot a comma?", span(culprit)));
        }
        _ => "expecting '=', or '!', or ':', or '}'".into(),
    };
    Some(Diagnostic::syntax(format!("{prefix}-string: {words}"), span(culprit)))
}
