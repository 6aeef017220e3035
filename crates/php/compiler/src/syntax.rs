//! The parser's errors, in PHP's words.

use creole_bytecode::Stage;
use php_ast::Span;
use php_lexer::{Token, TokenKind};
use php_rs_parser::diagnostics::{ForbiddenRule, ParseError, Phase};

/// PHP shows this many bytes of a token.
const SHOWN: usize = 30;

/// The tokens of a text, without its comments.
pub fn tokens(text: &str) -> Vec<Token> {
    php_lexer::lex_all(text).0.into_iter().filter(|token| !token.kind.is_comment()).collect()
}

fn spelling<'t>(text: &'t str, token: &Token) -> &'t str {
    &text[token.span.start as usize..token.span.end as usize]
}

fn described(text: &str, token: &Token) -> String {
    use TokenKind as T;
    let mut shown = spelling(text, token);
    let kind = match token.kind {
        T::Eof => return "end of file".into(),
        T::CloseTag => return "token \";\"".into(),
        T::Variable => "variable",
        T::Identifier | T::True | T::False | T::Null | T::Self_ | T::Parent_ | T::Enum_ => "identifier",
        T::IntLiteral | T::HexIntLiteral | T::BinIntLiteral | T::OctIntLiteral | T::OctIntLiteralNew => "integer",
        T::FloatLiteral | T::FloatLiteralSimple | T::FloatLiteralLeadingDot => "floating-point number",
        T::SingleQuotedString => (shown = shown.trim_matches('\''), "single-quoted string").1,
        T::DoubleQuotedString => (shown = shown.trim_matches('"'), "double-quoted string").1,
        T::Die => return "token \"exit\"".into(),
        _ if shown.starts_with("__") => "token",
        _ => return format!("token \"{}\"", shown.lines().next().unwrap_or_default().to_ascii_lowercase()),
    };
    let line = shown.lines().next().unwrap_or_default();
    match line.len() > SHOWN + "...".len() {
        true => format!("{kind} \"{}...\"", &line[..line.floor_char_boundary(SHOWN)]),
        false => format!("{kind} \"{line}\""),
    }
}

/// The first bracket up to an offset that has no partner.
fn unbalanced(text: &str, tokens: &[Token], limit: u32) -> Option<(String, Span)> {
    let line = |offset: u32| text[..offset as usize].matches('\n').count() + 1;
    let mut open: Vec<(char, u32)> = Vec::new();
    for token in tokens.iter().take_while(|token| token.span.start <= limit) {
        let (opener, closer) = match token.kind {
            TokenKind::LeftParen | TokenKind::LeftBracket | TokenKind::HashBracket | TokenKind::LeftBrace => {
                open.extend(spelling(text, token).chars().next_back().map(|opener| (opener, token.span.start)));
                continue;
            }
            TokenKind::RightParen => ('(', Some(')')),
            TokenKind::RightBracket => ('[', Some(']')),
            TokenKind::RightBrace => ('{', Some('}')),
            TokenKind::Eof => (' ', None),
            _ => continue,
        };
        let message = match open.pop() {
            Some((last, _)) if last == opener => continue,
            Some((last, at)) => {
                let place =
                    if line(at) == line(token.span.start) { String::new() } else { format!(" on line {}", line(at)) };
                format!(
                    "Unclosed '{last}'{place}{}",
                    closer.map(|it| format!(" does not match '{it}'")).unwrap_or_default()
                )
            }
            None => format!("Unmatched '{}'", closer?),
        };
        return Some((message, token.span));
    }
    None
}

/// What PHP says that it expected, where the parser's wish tells.
fn expecting(error: &ParseError, before: &[Token]) -> Option<&'static str> {
    use TokenKind as T;
    let (ParseError::Expected { expected, .. } | ParseError::ExpectedAfter { expected, .. }) = error else {
        return None;
    };
    let is_boundary = |token: &Token| matches!(token.kind, T::Semicolon | T::LeftBrace | T::RightBrace | T::OpenTag);
    let first = before.rsplit(is_boundary).next()?.first().map(|token| token.kind);
    Some(match (&**expected, first) {
        ("';'", Some(T::Echo | T::Global | T::Const | T::Static | T::Use | T::Public | T::Protected | T::Private)) => {
            "\",\" or \";\""
        }
        ("';'", Some(T::Return | T::Break | T::Continue)) => "\";\"",
        ("'('", _) => "\"(\"",
        ("'{'", _) => "\"{\"",
        ("'='", _) => "\"=\"",
        ("'=>'", _) => "\"=>\"",
        ("variable", _) => "variable",
        (wish, _) if wish == "identifier" || wish.ends_with(" name") => "identifier",
        _ => return None,
    })
}

pub fn worded(text: &str, error: &ParseError) -> (Stage, String, Span) {
    use ForbiddenRule as R;
    let stage = match error.forbidden_rule() {
        _ if matches!(error, ParseError::NestingTooDeep { .. }) => {
            return (Stage::Meaning, "Statements and expressions may nest at most 512 deep".into(), error.span());
        }
        _ if error.phase() == Phase::Compile => Stage::Meaning,
        Some(
            R::MultipleVisibilityModifiers
            | R::MultipleSetVisibilityModifiers
            | R::DuplicateModifier
            | R::AbstractFinalConflict
            | R::InvalidConstantModifier
            | R::ModifierNotAllowed
            | R::ReservedClassName
            | R::OutermostScopeOnly,
        ) => Stage::Meaning,
        Some(
            R::InvalidNumericLiteral
            | R::InvalidCodepointEscape
            | R::MixedHeredocIndentation
            | R::HeredocBodyIndentation
            | R::RealCast
            | R::UnterminatedComment,
        ) => Stage::Syntax,
        _ if error.to_string().starts_with("syntax error") => Stage::Syntax,
        _ => {
            let tokens = tokens(text);
            let at =
                tokens.partition_point(|token| token.span.end <= error.span().start && token.kind != TokenKind::Eof);
            let found = tokens.get(at).copied().unwrap_or(Token::eof(text.len() as u32));
            let (message, span) = unbalanced(text, &tokens, found.span.start).unwrap_or_else(|| {
                let wish =
                    expecting(error, &tokens[..at]).map(|wish| format!(", expecting {wish}")).unwrap_or_default();
                (format!("syntax error, unexpected {}{wish}", described(text, &found)), found.span)
            });
            return (Stage::Syntax, message, span);
        }
    };
    (stage, error.to_string(), error.span())
}
