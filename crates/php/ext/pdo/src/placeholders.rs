//! Finding the placeholders of a statement, outside its literals, quoted names and comments.

use creole_php_database::charset::Charset;

/// MySQL's, or else PostgreSQL's. SQLite finds its placeholders itself.
pub struct Dialect {
    pub is_mysql: bool,
    pub charset: Charset,
    /// Whether a backslash escapes within an ordinary string.
    pub backslashes: bool,
}

fn is_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_'
}

fn run(text: &[u8], belongs: impl Fn(u8) -> bool) -> usize {
    text.iter().take_while(|&&byte| belongs(byte)).count()
}

/// The length up to the end of the first `closer` from an offset on, or else of the whole text.
fn through(text: &[u8], from: usize, closer: &[u8]) -> usize {
    let found = text[from..].windows(closer.len()).position(|window| window == closer);
    found.map_or(text.len(), |at| from + at + closer.len())
}

impl Dialect {
    /// The length of a text that starts with its quote, which is doubled to stand for itself.
    fn quoted(&self, text: &[u8], backslashes: bool) -> usize {
        let mut at = 1;
        while let Some(&byte) = text.get(at) {
            at += match byte {
                b'\\' if backslashes => 2,
                _ if byte == text[0] && text.get(at + 1) == Some(&byte) => 2,
                _ if byte == text[0] => return at + 1,
                _ => self.charset.width(&text[at..]),
            };
        }
        text.len()
    }

    /// The length of the first token, which is no placeholder.
    fn token(&self, text: &[u8]) -> usize {
        match (self.is_mysql, text) {
            (_, [b'\'', ..]) | (true, [b'"', ..]) => self.quoted(text, self.backslashes),
            (true, [b'`', ..]) | (false, [b'"', ..]) => self.quoted(text, false),
            (false, [b'e' | b'E', b'\'', ..]) => 1 + self.quoted(&text[1..], true),
            (_, [b'/', b'*', ..]) => through(text, 2, b"*/"),
            (true, [b'#', ..] | [b'-', b'-', ..=b' ', ..]) | (false, [b'-', b'-', ..]) => through(text, 1, b"\n"),
            (_, [mark @ (b':' | b'?'), ..]) => run(text, |byte| byte == *mark),
            (_, [first, ..]) if is_word(*first) => run(text, |byte| is_word(byte) || byte == b'$'),
            _ => self.charset.width(text),
        }
    }

    /// The length of a text between two of PostgreSQL's `$tag$`, if one starts here.
    fn dollar_quoted(&self, text: &[u8]) -> Option<usize> {
        let tag =
            text.strip_prefix(b"$").filter(|tag| !self.is_mysql && !tag.first().is_some_and(u8::is_ascii_digit))?;
        let length = run(tag, |byte| is_word(byte) || !byte.is_ascii()) + 2;
        (text.get(length - 1) == Some(&b'$')).then(|| through(text, length, &text[..length]))
    }

    pub fn split(&self, sql: &[u8]) -> Vec<Vec<u8>> {
        let (mut parts, mut text, mut rest) = (Vec::new(), Vec::new(), sql);
        while !rest.is_empty() {
            let (length, is_placeholder) = match *rest {
                // Two question marks stand for one that is an operator.
                [b'?', b'?', ..] if !self.is_mysql => {
                    rest = &rest[1..];
                    (1, false)
                }
                [b'?', ..] if rest.get(1) != Some(&b'?') => (1, true),
                [b':', first, ..] if is_word(first) && !text.last().is_some_and(u8::is_ascii_alphanumeric) => {
                    (1 + run(&rest[1..], is_word), true)
                }
                _ => (self.dollar_quoted(rest).unwrap_or_else(|| self.token(rest)), false),
            };
            let (token, after) = rest.split_at(length);
            if is_placeholder {
                parts.extend([std::mem::take(&mut text), token.into()]);
            } else {
                text.extend(token);
            }
            rest = after;
        }
        parts.push(text);
        parts
    }
}
