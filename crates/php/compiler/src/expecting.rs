//! What PHP's parser says that it expected. It names the choices only where there are few.

use php_lexer::{Token, TokenKind as T};
use php_rs_parser::diagnostics::ParseError;

fn ends_operand(kind: T) -> bool {
    matches!(
        kind,
        T::Variable
            | T::Identifier
            | T::IntLiteral
            | T::FloatLiteralSimple
            | T::SingleQuotedString
            | T::DoubleQuotedString
            | T::RightParen
            | T::RightBracket
            | T::True
            | T::False
            | T::Null
    )
}

/// The position of the innermost bracket that is open.
fn open_bracket(before: &[Token]) -> Option<usize> {
    let mut depth = 0;
    before.iter().rposition(|token| {
        depth += i32::from(matches!(token.kind, T::RightParen | T::RightBracket | T::RightBrace));
        depth -= i32::from(matches!(token.kind, T::LeftParen | T::LeftBracket | T::HashBracket | T::LeftBrace));
        depth < 0
    })
}

fn first_of_statement(before: &[Token]) -> Option<T> {
    let is_boundary = |token: &Token| matches!(token.kind, T::Semicolon | T::LeftBrace | T::RightBrace | T::OpenTag);
    before.rsplit(is_boundary).next()?.first().map(|token| token.kind)
}

/// Inside the braces of `use A\{…}`.
fn in_group_use(before: &[Token], brace: usize) -> &'static str {
    let has_kind = before[..brace]
        .iter()
        .rev()
        .take_while(|it| it.kind != T::Use)
        .any(|it| matches!(it.kind, T::Function | T::Const));
    match (brace + 1 == before.len(), has_kind) {
        (false, _) => "\"}\"",
        (true, true) => "identifier or namespaced name",
        (true, false) => "identifier or namespaced name or \"function\" or \"const\"",
    }
}

pub fn expecting(error: &ParseError, before: &[Token]) -> Option<&'static str> {
    let wish = match error {
        ParseError::Expected { expected, .. } | ParseError::ExpectedAfter { expected, .. } => &**expected,
        _ => "",
    };
    let (last, open) = (before.last()?.kind, open_bracket(before));
    let (bracket, ahead) =
        (open.map(|at| before[at].kind), open.and_then(|at| before[..at].last()).map(|token| token.kind));
    let after_item = ends_operand(last) || last == T::Comma;
    Some(match (wish, bracket) {
        (_, Some(T::LeftBrace)) if ahead == Some(T::Backslash) => in_group_use(before, open?),
        (_, Some(T::HashBracket)) => return None,
        _ if last == T::Function => "\"(\"",
        _ if last == T::Const => "identifier",
        (_, None) if last == T::Readonly => "\"abstract\" or \"final\" or \"readonly\" or \"class\"",
        ("'('", _) => "\"(\"",
        ("'{'", _) => "\"{\"",
        ("'='", _) => "\"=\"",
        ("'=>'", _) => "\"=>\"",
        _ if last == T::Dollar => "variable or \"{\" or \"$\"",
        ("variable", _) => "variable",
        _ if wish == "identifier" || wish.ends_with(" name") => "identifier",
        (_, Some(T::LeftParen)) if after_item && ahead.is_some_and(|it| ends_operand(it) || it == T::Array) => "\")\"",
        (_, Some(T::LeftBracket)) if after_item || last == T::LeftBracket => "\"]\"",
        (_, None | Some(T::LeftBrace)) if wish == "';'" || ends_operand(last) => match first_of_statement(before)? {
            T::Echo | T::Global | T::Const | T::Static | T::Use | T::Public | T::Protected | T::Private => {
                "\",\" or \";\""
            }
            T::Return | T::Break | T::Continue => "\";\"",
            _ => return None,
        },
        _ => return None,
    })
}
