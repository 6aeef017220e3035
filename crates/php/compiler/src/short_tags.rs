//! Finding `<?` where it opens code.

use php_lexer::{Lexer, TokenKind};

/// Where the code that starts here gives way to HTML, if it does.
fn end_of_code(text: &str, start: usize) -> Option<usize> {
    let mut lexer = Lexer::new_at(text, start);
    loop {
        let token = lexer.next_token();
        match token.kind {
            TokenKind::CloseTag => return Some(token.span.end as usize),
            TokenKind::Eof | TokenKind::HaltCompiler => return None,
            _ => {}
        }
    }
}

/// Whether what follows a `<?` starts with this word.
fn names(rest: &str, word: &str) -> bool {
    let parts = rest.split_at_checked(word.len());
    parts.is_some_and(|(start, later)| {
        start.eq_ignore_ascii_case(word) && later.bytes().next().is_none_or(|it| it.is_ascii_whitespace())
    })
}

/// Where each short open tag ends. The marker of a Python box is only text in HTML.
pub fn find(text: &str) -> Vec<usize> {
    let is_marker = |rest: &str| names(rest, "py") || rest.starts_with("py=");
    let is_short = |rest: &str| !rest.starts_with('=') && !names(rest, "php") && !is_marker(rest);
    let (mut ends, mut html) =
        (Vec::new(), text.match_indices("<?").any(|(at, _)| is_short(&text[at + 2..])).then_some(0));
    while let Some(end) = html.and_then(|start| Some(start + text[start..].find("<?")? + 2)) {
        ends.extend(is_short(&text[end..]).then_some(end));
        html = if is_marker(&text[end..]) { Some(end) } else { end_of_code(text, end) };
    }
    ends
}
