//! Closes a string or a brace that is still open, which would otherwise take in the rest of the file.
//!
//! A repair overwrites one byte of white space, so nothing moves.

use crate::text::indentation;
use php_lexer::{Token, TokenKind};

/// An offset in the text, and the byte to put there.
pub type Repair = (usize, u8);

/// A string that runs over several lines is open if nothing ends it, or if what seems to end it starts another.
fn open_string(text: &str, tokens: &[Token], unterminated: impl Iterator<Item = usize>) -> Option<Repair> {
    let runs_on = |token: &&Token| {
        matches!(token.kind, TokenKind::SingleQuotedString | TokenKind::DoubleQuotedString)
            && text[token.span.start as usize..token.span.end as usize].contains('\n')
            && !text[token.span.end as usize..]
                .starts_with(|next: char| next.is_whitespace() || ";,.:)]}?".contains(next))
    };
    let start =
        tokens.iter().find(runs_on).map(|token| token.span.start as usize).into_iter().chain(unterminated).min()?;
    let rest = text.get(start..).filter(|rest| rest.starts_with(['"', '\'']))?;
    Some((start + rest.find('\n')?, rest.as_bytes()[0]))
}

/// A token, with the indentation of its line and whether it is the first there.
struct Placed {
    token: Token,
    margin: usize,
    is_first: bool,
}

fn placed(text: &str, tokens: &[Token]) -> Vec<Placed> {
    let (mut searched, mut margin) = (0, 0);
    let place = |&token: &Token| {
        let start = token.span.start as usize;
        let line = text.get(searched..start).and_then(|since| since.rsplit_once('\n')).map(|(_, line)| line);
        (searched, margin) = (start, line.map_or(margin, |line| indentation(line).len()));
        Placed { token, margin, is_first: line.is_some_and(|line| line.len() == margin) }
    };
    tokens.iter().map(place).collect()
}

/// A brace is open if the one that closes it is indented less than its statement. It is closed where its lines end.
fn open_brace(text: &str, tokens: &[Token]) -> Option<Repair> {
    let count = |kind| tokens.iter().filter(|token| token.kind == kind).count();
    (count(TokenKind::LeftBrace) > count(TokenKind::RightBrace)).then_some(())?;
    let (tokens, mut open, mut statement_margin) = (placed(text, tokens), Vec::new(), usize::MAX);
    for (index, &Placed { token, margin, is_first }) in tokens.iter().enumerate() {
        statement_margin = statement_margin.min(margin);
        match token.kind {
            TokenKind::LeftBrace => open.push((index, statement_margin)),
            TokenKind::RightBrace if is_first && open.last().is_some_and(|&(_, own)| margin < own) => break,
            TokenKind::RightBrace => _ = open.pop(),
            TokenKind::Semicolon | TokenKind::OpenTag => {}
            _ => continue,
        }
        statement_margin = usize::MAX;
    }
    let (index, margin) = open.pop()?;
    let next =
        tokens[index + 1..].iter().find(|it| it.is_first && it.margin <= margin && it.token.kind != TokenKind::Eof)?;
    Some((next.token.span.start as usize - 1, b'}'))
}

pub fn find(text: &str) -> Option<Repair> {
    let (tokens, errors) = php_lexer::lex_all(text);
    open_string(text, &tokens, errors.iter().map(|error| error.span.start as usize))
        .or_else(|| open_brace(text, &tokens))
}
