//! Finding boxes. Each language's own rules for strings and comments decide where a marker counts.

use creole_bytecode::{Diagnostic, Embedded, Span};

type Result<T> = std::result::Result<T, Diagnostic>;

const MAX_DEPTH: usize = 100;

struct Scanner<'a> {
    source: &'a [u8],
    at: usize,
    depth: usize,
}

/// The syntax that opens code inside a string.
#[derive(Clone, Copy, PartialEq)]
enum Fields {
    None,
    Php,
    Python,
}

fn is_word(byte: &u8) -> bool {
    byte.is_ascii_alphanumeric() || *byte == b'_' || *byte >= 0x80
}

fn ends_line(rest: &[u8]) -> bool {
    matches!(rest[0], b'\n' | b'\r')
}

/// The outermost boxes in a file, or in the code inside a span of it.
pub fn boxes(is_php: bool, source: &[u8], inside: Option<Span>) -> Result<Vec<Embedded>> {
    let range = inside.map_or(0..source.len(), Span::range);
    let (mut scanner, mut found) = (Scanner { source: &source[..range.end], at: range.start, depth: 0 }, Vec::new());
    if memchr::memmem::find(&source[range], if is_php { &b"<?py"[..] } else { b"<?php" }).is_none() {
        return Ok(found);
    }
    if is_php && inside.is_none() {
        scanner.skip_html();
    }
    while scanner.code(is_php, &mut found)? {
        scanner.at += 2;
        if is_php {
            scanner.skip_html();
        }
    }
    Ok(found)
}

impl Scanner<'_> {
    fn rest(&self) -> &[u8] {
        self.source.get(self.at..).unwrap_or_default()
    }

    fn skip_to(&mut self, stops: impl Fn(&[u8]) -> bool) {
        while !self.rest().is_empty() && !stops(self.rest()) {
            self.at += 1;
        }
    }

    fn skip_html(&mut self) {
        self.skip_to(|rest| {
            rest.starts_with(b"<?=") || rest.get(..5).is_some_and(|tag| tag.eq_ignore_ascii_case(b"<?php"))
        });
        self.at += 2;
    }

    /// Skips a string from its opening quote.
    fn skip_string(&mut self, quote: &[u8], fields: Fields) {
        self.at += quote.len();
        while !self.rest().is_empty() && !self.rest().starts_with(quote) {
            match (fields, self.rest()) {
                (_, [b'\\', ..]) | (Fields::Python, [b'{', b'{', ..]) => self.at += 2,
                (Fields::Php, [b'{', b'$', ..]) | (Fields::Python, [b'{', ..]) => self.skip_field(fields),
                _ => self.at += 1,
            }
        }
        self.at += quote.len();
    }

    /// Skips the code of a field, whose own strings may hold any quote. A format specification is text again.
    fn skip_field(&mut self, fields: Fields) {
        let mut brackets = 0_usize;
        while let Some(&byte) = self.rest().first() {
            match byte {
                b'\'' | b'"' => {
                    self.skip_string(&[byte], Fields::None);
                    continue;
                }
                b'(' | b'[' | b'{' => brackets += 1,
                b')' | b']' | b'}' if brackets > 1 => brackets -= 1,
                b'}' => return,
                b':' if brackets == 1 && fields == Fields::Python => return,
                _ => {}
            }
            self.at += 1;
        }
    }

    /// Skips a word. What follows `__halt_compiler` in a file is data.
    fn skip_php_word(&mut self) {
        let (before, length) = (&self.source[..self.at], self.rest().iter().take_while(|byte| is_word(byte)).count());
        let is_keyword = ![&b"$"[..], b"->", b"::", b"\\"].iter().any(|prefix| before.ends_with(prefix));
        let halts = is_keyword && self.depth == 0 && self.rest()[..length].eq_ignore_ascii_case(b"__halt_compiler");
        self.at = if halts { self.source.len() } else { self.at + length };
    }

    fn skip_heredoc(&mut self) {
        self.at += 3 + self.rest()[3..].iter().take_while(|byte| matches!(byte, b' ' | b'\t' | b'"' | b'\'')).count();
        let label: Vec<_> = self.rest().iter().copied().take_while(is_word).collect();
        self.skip_to(|rest| {
            let line = &rest
                [1 + rest[1..].iter().take_while(|byte| rest[0] == b'\n' && matches!(byte, b' ' | b'\t')).count()..];
            rest[0] == b'\n' && line.strip_prefix(&label[..]).is_some_and(|after| !after.first().is_some_and(is_word))
        });
    }

    fn skip_php_token(&mut self) {
        match *self.rest() {
            [b'#', b'[', ..] => self.at += 2,
            [b'#', ..] | [b'/', b'/', ..] => self.skip_to(|rest| ends_line(rest) || rest.starts_with(b"?>")),
            [b'/', b'*', ..] => {
                self.at += memchr::memmem::find(&self.rest()[2..], b"*/").map_or(self.rest().len(), |end| end + 4)
            }
            [b'\'', ..] => self.skip_string(b"'", Fields::None),
            [quote @ (b'"' | b'`'), ..] => self.skip_string(&[quote], Fields::Php),
            [b'<', b'<', b'<', ..] => self.skip_heredoc(),
            [first, ..] if is_word(&first) => self.skip_php_word(),
            _ => self.at += 1,
        }
    }

    fn skip_python_token(&mut self) {
        match *self.rest() {
            [b'#', ..] => self.skip_to(ends_line),
            [quote @ (b'\'' | b'"'), ..] => {
                let prefix: Vec<_> = self.source[..self.at]
                    .iter()
                    .rev()
                    .take_while(|byte| byte.is_ascii_alphanumeric())
                    .take(3)
                    .map(u8::to_ascii_lowercase)
                    .collect();
                let has_fields = matches!(prefix[..], [b'f' | b't'] | [b'f' | b't', b'r'] | [b'r', b'f' | b't']);
                let quotes = [quote; 3];
                self.skip_string(
                    &quotes[..if self.rest().starts_with(&quotes) { 3 } else { 1 }],
                    if has_fields { Fields::Python } else { Fields::None },
                );
            }
            _ => self.at += 1,
        }
    }

    /// Goes through code, and says whether it stopped at a closing marker, not at the end.
    fn code(&mut self, is_php: bool, found: &mut Vec<Embedded>) -> Result<bool> {
        let (marker, language) =
            if is_php { ("<?py", creole_python_compiler::LANGUAGE) } else { ("<?php", creole_php_compiler::LANGUAGE) };
        while !self.rest().is_empty() && !self.rest().starts_with(b"?>") {
            // A box's own marker cannot stand in it, so this one opens a later box.
            if self.depth > 0 && self.rest().starts_with(if is_php { b"<?php" } else { b"<?py" }) {
                return Ok(false);
            }
            let after = self.rest().strip_prefix(marker.as_bytes()).and_then(<[u8]>::first);
            let Some(&after) = after.filter(|&&byte| byte == b'=' || byte.is_ascii_whitespace()) else {
                if is_php {
                    self.skip_php_token()
                } else {
                    self.skip_python_token()
                }
                continue;
            };
            let (start, is_expression) = (self.at, after == b'=');
            let inner = start + marker.len() + usize::from(is_expression);
            (self.at, self.depth) = (inner, self.depth + 1);
            if self.depth > MAX_DEPTH {
                return Err(Diagnostic::syntax(
                    format!("boxes may nest at most {MAX_DEPTH} deep"),
                    Span::new(start, inner),
                ));
            }
            if !self.code(!is_php, &mut Vec::new())? {
                let is_hidden =
                    memchr::memmem::find(&self.source[inner..self.at.min(self.source.len())], b"?>").is_some();
                let hint = if is_hidden { "; one in a string or a Python comment does not count" } else { "" };
                return Err(Diagnostic::syntax(
                    format!("'{marker}' was never closed with '?>'{hint}"),
                    Span::new(start, inner),
                ));
            }
            found.push(Embedded {
                language,
                span: Span::new(start, self.at + 2),
                inner: Span::new(inner, self.at),
                is_expression,
            });
            (self.at, self.depth) = (self.at + 2, self.depth - 1);
        }
        Ok(!self.rest().is_empty())
    }
}
