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
        T::Identifier | T::True | T::False | T::Null | T::Self_ | T::Parent_ => "identifier",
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

/// The lexer gives the parts of a qualified name one by one, and PHP the whole.
fn described_name(text: &str, tokens: &[Token]) -> Option<String> {
    let rest = &text[tokens.first()?.span.start as usize..];
    let name =
        rest.split(|it: char| !(it.is_alphanumeric() || matches!(it, '_' | '\\'))).next()?.trim_end_matches('\\');
    let kind = match name.split_once('\\')?.0 {
        "" => "fully qualified name",
        first if first.eq_ignore_ascii_case("namespace") => "namespace-relative name",
        _ => "namespaced name",
    };
    Some(format!("{kind} \"{name}\""))
}

/// The word that PHP's lexer is left with where a number is malformed.
fn after_number(literal: &str) -> &str {
    let is_prefixed = |prefix: &str, radix| {
        literal
            .to_ascii_lowercase()
            .strip_prefix(prefix)
            .is_some_and(|it| it.starts_with(|it: char| it.is_digit(radix)))
    };
    let (start, radix) = [("0x", 16), ("0b", 2), ("0o", 8)]
        .into_iter()
        .find(|it| is_prefixed(it.0, it.1))
        .map_or((0, 10), |it| (2, it.1));
    let (bytes, mut end) = (literal.as_bytes(), start);
    let is_digit = |at: usize| bytes.get(at).is_some_and(|&it| char::from(it).is_digit(radix));
    let joins = |at: usize| {
        is_digit(at + 1) && (matches!(bytes[at], b'e' | b'E') || (bytes[at] == b'_' && at > 0 && is_digit(at - 1)))
    };
    while end < bytes.len() && (is_digit(end) || bytes[end] == b'.' || joins(end)) {
        end += 1;
    }
    literal[end..].split(|it: char| !(it.is_ascii_alphanumeric() || it == '_')).next().unwrap_or_default()
}

/// The indentation of the line that closes the heredoc around an offset.
fn closing_indentation(text: &str, offset: usize) -> Option<usize> {
    let opened = &text[text.get(..offset + 3).unwrap_or(text).rfind("<<<")? + 3..];
    let label = opened.lines().next()?.trim_matches([' ', '"', '\'', '\r']);
    let closes = |line: &&str| {
        line.trim_start().strip_prefix(label).is_some_and(|rest| !rest.starts_with(|it: char| it.is_alphanumeric()))
    };
    opened.lines().skip(1).find(closes).map(|line| line.len() - line.trim_start().len())
}

fn unterminated_heredoc(text: &str, found: &Token) -> Option<(String, Span)> {
    let rest = text[found.span.start as usize..].strip_prefix("<<<").filter(|_| found.kind == TokenKind::ShiftLeft)?;
    let has_body = rest.split_once('\n').is_some_and(|(_, body)| !body.is_empty());
    let wish = if has_body { ", expecting variable or heredoc end or \"${\" or \"{$\"" } else { "" };
    Some((format!("syntax error, unexpected end of file{wish}"), Span::new(text.len() as u32, text.len() as u32)))
}

/// The messages that PHP words otherwise than the parser, for one and the same rule.
fn reworded(text: &str, error: &ParseError) -> Option<(Stage, String)> {
    use ForbiddenRule as R;
    let (start, message) = (error.span().start as usize, error.to_string());
    let syntax = match error.forbidden_rule()? {
        R::InvalidNumericLiteral => match after_number(text.get(start..)?) {
            word if word.starts_with(|it: char| !it.is_ascii_digit()) => {
                format!("syntax error, unexpected identifier \"{word}\"")
            }
            _ => return None,
        },
        R::HeredocBodyIndentation => format!(
            "Invalid body indentation level (expecting an indentation level of at least {})",
            closing_indentation(text, start)?
        ),
        R::UnterminatedComment => {
            format!("Unterminated comment starting line {}", text.get(..start)?.matches('\n').count() + 1)
        }
        R::InvalidCodepointEscape => message.strip_suffix(": empty code point")?.into(),

        R::ListOutsideDestructuring => {
            return Some((Stage::Meaning, "Cannot use list() as standalone expression".into()));
        }
        R::ReferenceToNonReferenceable => {
            return Some((Stage::Meaning, "Cannot assign reference to non referenceable value".into()));
        }
        R::VirtualPropertyAsymmetricVisibility => {
            return Some((Stage::Meaning, message.replace("get-only", "Read-only").replace("set-only", "Write-only")));
        }
        _ => return None,
    };
    Some((Stage::Syntax, syntax))
}

pub fn worded(text: &str, error: &ParseError) -> (Stage, String, Span) {
    use ForbiddenRule as R;
    if let Some((stage, message)) = reworded(text, error) {
        return (stage, message, error.span());
    }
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
            let (message, span) = unbalanced(text, &tokens, found.span.start)
                .or_else(|| unterminated_heredoc(text, &found))
                .unwrap_or_else(|| {
                    let wish = crate::expecting::expecting(error, &tokens[..at])
                        .map(|wish| format!(", expecting {wish}"))
                        .unwrap_or_default();
                    (
                        format!(
                            "syntax error, unexpected {}{wish}",
                            described_name(text, &tokens[at..]).unwrap_or_else(|| described(text, &found))
                        ),
                        found.span,
                    )
                });
            return (Stage::Syntax, message, span);
        }
    };
    (stage, error.to_string(), error.span())
}
