//! Source bytes as tokens. It refuses nothing, and the tokens' texts add up to the source.

use crate::kinds::*;
use std::ops::Range;

pub struct Token {
    pub kind: u16,
    pub range: Range<usize>,
    pub line: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Mode<'a> {
    Html,
    Code,
    /// After `->`, where a keyword is a name.
    Member,
    /// Within a string that ends with this quote.
    Quoted(u8),
    /// Within a heredoc with this label, which may interpolate.
    Document(&'a [u8], bool),
    /// After `${`.
    VariableName,
    /// After `$name[` in a string.
    Offset,
}

struct Lexer<'a> {
    source: &'a [u8],
    at: usize,
    modes: Vec<Mode<'a>>,
    has_short_tags: bool,
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t' | b'\n' | b'\r')
}

fn is_blank(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t')
}

fn is_name_part(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || byte == b'_' || byte >= 0x80
}

fn run(text: &[u8], wanted: impl Fn(u8) -> bool) -> usize {
    text.iter().position(|&byte| !wanted(byte)).unwrap_or(text.len())
}

fn name_length(text: &[u8]) -> usize {
    if text.first().is_some_and(u8::is_ascii_digit) { 0 } else { run(text, is_name_part) }
}

fn newline_length(text: &[u8]) -> usize {
    match text {
        [b'\r', b'\n', ..] => 2,
        [b'\r' | b'\n', ..] => 1,
        _ => 0,
    }
}

fn starts_with_word(text: &[u8], word: &str) -> bool {
    text[..name_length(text)].eq_ignore_ascii_case(word.as_bytes())
}

fn comment_length(text: &[u8]) -> usize {
    match text {
        [b'/', b'*', rest @ ..] => memchr::memmem::find(rest, b"*/").map_or(text.len(), |end| end + 4),
        [b'#', b'[', ..] => 0,
        [b'#', ..] | [b'/', b'/', ..] => {
            (0..text.len()).find(|&at| matches!(text[at..], [b'\r' | b'\n', ..] | [b'?', b'>', ..])).unwrap_or(text.len())
        }
        _ => 0,
    }
}

/// The length of the white space and comments at the start.
fn gap_length(text: &[u8]) -> usize {
    let step = |&at: &usize| Some(run(&text[at..], is_space).max(comment_length(&text[at..]))).filter(|&by| by > 0).map(|by| at + by);
    std::iter::successors(Some(0), step).last().unwrap_or(0)
}

/// Digits, with single underscores between them.
fn digits_length(text: &[u8], radix: u32) -> usize {
    let is_digit = |at: usize| text.get(at).is_some_and(|&byte| char::from(byte).is_digit(radix));
    (0..).find(|&at| !(is_digit(at) || (at > 0 && text.get(at) == Some(&b'_') && is_digit(at + 1)))).unwrap_or(0)
}

/// The radix of an integer, and where its digits start and end.
fn integer(text: &[u8]) -> (u32, Range<usize>) {
    let radix = match text {
        [b'0', b'x' | b'X', ..] => 16,
        [b'0', b'b' | b'B', ..] => 2,
        [b'0', b'o' | b'O', ..] => 8,
        _ => 0,
    };
    match if radix == 0 { 0 } else { digits_length(&text[2..], radix) } {
        0 => (if text[0] == b'0' { 8 } else { 10 }, 0..digits_length(text, 10)),
        length => (radix, 2..2 + length),
    }
}

fn number(text: &[u8]) -> (u16, usize) {
    let (radix, digits) = integer(text);
    let mut end = digits.end;
    if digits.start == 0 {
        if text.get(end) == Some(&b'.') {
            end += 1 + digits_length(&text[end + 1..], 10);
        }
        if let [b'e' | b'E', rest @ ..] = &text[end..] {
            let sign = usize::from(matches!(rest, [b'+' | b'-', ..]));
            end += Some(digits_length(&rest[sign..], 10)).filter(|&length| length > 0).map_or(0, |length| 1 + sign + length);
        }
    }
    let mut values = text[digits.clone()].iter().filter(|&&byte| byte != b'_').map_while(|&byte| char::from(byte).to_digit(radix));
    let fits = values.try_fold(0_i64, |total, digit| total.checked_mul(radix.into())?.checked_add(digit.into())).is_some();
    (if fits && end == digits.end { T_LNUMBER } else { T_DNUMBER }, end)
}

fn starts_interpolation(text: &[u8]) -> bool {
    matches!(text, [b'$', b'{', ..] | [b'{', b'$', ..]) || (text.first() == Some(&b'$') && name_length(&text[1..]) > 0)
}

/// Where a string's plain text ends: at its quote, at something to interpolate, or with the source.
fn plain_length(text: &[u8], quote: u8) -> usize {
    let mut at = 0;
    while at < text.len() && text[at] != quote && (quote == b'\'' || !starts_interpolation(&text[at..])) {
        at += if text[at] == b'\\' { 2 } else { 1 };
    }
    at.min(text.len())
}

/// The length of a heredoc's last line, if the text starts with that.
fn closing_length(text: &[u8], label: &[u8]) -> Option<usize> {
    let indent = run(text, is_blank);
    let rest = text[indent..].strip_prefix(label)?;
    rest.first().is_some_and(|&next| !is_name_part(next)).then_some(indent + label.len())
}

fn cast(text: &[u8]) -> Option<(u16, usize)> {
    let start = 1 + run(&text[1..], is_blank);
    let end = start + name_length(&text[start..]);
    let close = end + run(&text[end..], is_blank);
    (text.get(close) == Some(&b')')).then(|| spelled(&[b"(", &text[start..end]].concat()))?.map(|kind| (kind, close + 1))
}

fn word(text: &[u8]) -> (u16, usize) {
    let first = name_length(text);
    let part = |&end: &usize| Some(name_length(text[end..].strip_prefix(b"\\")?)).filter(|&length| length > 0).map(|length| end + 1 + length);
    let end = std::iter::successors(Some(first), part).last().unwrap_or(first);
    let (rest, gap) = (&text[end..], || gap_length(&text[end..]));
    match spelled(&text[..first]) {
        _ if first == 0 => (T_NAME_FULLY_QUALIFIED, end),
        Some(T_NAMESPACE) if end > first => (T_NAME_RELATIVE, end),
        _ if end > first => (T_NAME_QUALIFIED, end),
        Some(T_YIELD) if gap() > 0 && starts_with_word(&rest[gap()..], "from") => (T_YIELD_FROM, end + gap() + 4),
        Some(T_ENUM) if gap() == 0 || name_length(&rest[gap()..]) == 0 => (T_STRING, end),
        Some(T_ENUM) if ["extends", "implements"].iter().any(|word| starts_with_word(&rest[gap()..], word)) => (T_STRING, end),
        Some(T_PUBLIC | T_PROTECTED | T_PRIVATE) if let Some(kind) = text.get(..end + 5).and_then(spelled) => (kind, end + 5),
        kind => (kind.unwrap_or(T_STRING), end),
    }
}

impl<'a> Lexer<'a> {
    fn switch(&mut self, mode: Mode<'a>) {
        self.modes.pop();
        self.modes.push(mode);
    }

    fn opening_tag(&self, text: &[u8]) -> Option<(u16, usize)> {
        match text.strip_prefix(b"<?")? {
            [b'=', ..] => Some((T_OPEN_TAG_WITH_ECHO, 3)),
            [p, h, q, rest @ ..] if [*p, *h, *q].eq_ignore_ascii_case(b"php") && rest.first().is_none_or(|&byte| is_space(byte)) => {
                Some((T_OPEN_TAG, 5 + newline_length(rest).max(rest.len().min(1))))
            }
            _ => self.has_short_tags.then_some((T_OPEN_TAG, 2)),
        }
    }

    fn html(&mut self, text: &[u8]) -> (u16, usize) {
        let tag = memchr::memchr_iter(b'<', text).find_map(|at| Some((at, self.opening_tag(&text[at..])?)));
        match tag {
            Some((0, tag)) => (self.switch(Mode::Code), tag).1,
            _ => (T_INLINE_HTML, tag.map_or(text.len(), |(at, _)| at)),
        }
    }

    /// A string or the start of one, after any `b` before it.
    fn string(&mut self, text: &'a [u8]) -> Option<(u16, usize)> {
        if let Some(rest) = text.strip_prefix(b"<<<") {
            let rest = &rest[run(rest, is_blank)..];
            let (quote, rest) = rest.split_at(usize::from(matches!(rest, [b'"' | b'\'', ..])));
            let (label, rest) = rest.split_at(name_length(rest));
            let rest = rest.strip_prefix(quote).filter(|rest| !label.is_empty() && newline_length(rest) > 0)?;
            self.switch(Mode::Document(label, quote != b"'"));
            return Some((T_START_HEREDOC, text.len() - rest.len() + newline_length(rest)));
        }
        let quote = *text.first().filter(|quote| b"'\"".contains(quote))?;
        let end = 1 + plain_length(&text[1..], quote);
        Some(match text.get(end) {
            Some(&closing) if closing == quote => (T_CONSTANT_ENCAPSED_STRING, end + 1),
            _ if quote == b'\'' => (T_ENCAPSED_AND_WHITESPACE, end),
            _ => (self.switch(Mode::Quoted(quote)), (quote.into(), 1)).1,
        })
    }

    fn operator(&mut self, text: &[u8]) -> (u16, usize) {
        let longest = (1..=3).rev().find_map(|length| Some((spelled(text.get(..length)?)?, length)));
        let (kind, length) = longest.unwrap_or((text[0].into(), 1));
        match (kind, text[0]) {
            (T_OBJECT_OPERATOR | T_NULLSAFE_OBJECT_OPERATOR, _) => self.modes.push(Mode::Member),
            (256.., _) => {}
            (_, b'{') => self.modes.push(Mode::Code),
            (_, b'}') if self.modes.len() > 1 => _ = self.modes.pop(),
            (_, b'`') => self.switch(Mode::Quoted(b'`')),
            (_, b'&') => {
                let is_followed = matches!(text[1 + gap_length(&text[1..])..], [b'$', ..] | [b'.', b'.', b'.', ..]);
                return (if is_followed { T_AMPERSAND_FOLLOWED_BY_VAR_OR_VARARG } else { T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG }, 1);
            }
            (_, byte) if !byte.is_ascii_punctuation() => return (T_BAD_CHARACTER, 1),
            _ => {}
        }
        (kind, length)
    }

    fn gap(text: &[u8]) -> Option<(u16, usize)> {
        match (run(text, is_space), comment_length(text)) {
            (0, 0) => None,
            (0, length) if matches!(*text, [b'/', b'*', b'*', next, ..] if is_space(next)) => Some((T_DOC_COMMENT, length)),
            (0, length) => Some((T_COMMENT, length)),
            (length, _) => Some((T_WHITESPACE, length)),
        }
    }

    fn code(&mut self, text: &'a [u8]) -> (u16, usize) {
        let prefix = usize::from(matches!(text, [b'b' | b'B', ..]));
        if let Some(token) = Self::gap(text).or_else(|| self.string(&text[prefix..]).map(|(kind, length)| (kind, prefix + length))) {
            return token;
        }
        match text {
            [b'?', b'>', rest @ ..] => (self.switch(Mode::Html), (T_CLOSE_TAG, 2 + newline_length(rest))).1,
            [b'$', rest @ ..] if name_length(rest) > 0 => (T_VARIABLE, 1 + name_length(rest)),
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => number(text),
            [b'(', ..] => cast(text).unwrap_or((b'('.into(), 1)),
            _ if name_length(text.strip_prefix(b"\\").unwrap_or(text)) > 0 => word(text),
            _ => self.operator(text),
        }
    }

    fn interpolation(&mut self, text: &[u8]) -> (u16, usize) {
        let length = 1 + name_length(&text[1..]);
        let (mode, token) = match (text, &text[length..]) {
            ([b'{', ..], _) => (Some(Mode::Code), (T_CURLY_OPEN, 1)),
            ([_, b'{', ..], _) => (Some(Mode::VariableName), (T_DOLLAR_OPEN_CURLY_BRACES, 2)),
            (_, [b'[', ..]) => (Some(Mode::Offset), (T_VARIABLE, length)),
            (_, [b'-', b'>', rest @ ..] | [b'?', b'-', b'>', rest @ ..]) if name_length(rest) > 0 => (Some(Mode::Member), (T_VARIABLE, length)),
            _ => (None, (T_VARIABLE, length)),
        };
        self.modes.extend(mode);
        token
    }

    fn document(&mut self, text: &[u8], label: &[u8], interpolates: bool) -> (u16, usize) {
        let closes_at = |at: usize| matches!(self.source[self.at + at - 1], b'\n' | b'\r').then(|| closing_length(&text[at..], label))?;
        if let Some(length) = closes_at(0) {
            self.switch(Mode::Code);
            return (T_END_HEREDOC, length);
        }
        let mut at = 0;
        while at < text.len() && closes_at(at).is_none() && !(interpolates && starts_interpolation(&text[at..])) {
            at += if interpolates && text[at] == b'\\' && newline_length(&text[at + 1..]) == 0 { 2 } else { 1 };
        }
        if at == 0 { self.interpolation(text) } else { (T_ENCAPSED_AND_WHITESPACE, at.min(text.len())) }
    }

    /// The next token's kind and length; `None` if only the mode has changed.
    fn step(&mut self) -> Option<(u16, usize)> {
        let (text, name) = (&self.source[self.at..], || name_length(&self.source[self.at..]));
        Some(match *self.modes.last()? {
            Mode::Html => self.html(text),
            Mode::Code => self.code(text),
            Mode::Document(label, interpolates) => self.document(text, label, interpolates),
            Mode::Quoted(quote) if text[0] == quote => (self.switch(Mode::Code), (quote.into(), 1)).1,
            Mode::Quoted(_) if starts_interpolation(text) => self.interpolation(text),
            Mode::Quoted(quote) => (T_ENCAPSED_AND_WHITESPACE, plain_length(text, quote)),
            Mode::Member if text.starts_with(b"->") => (T_OBJECT_OPERATOR, 2),
            Mode::Member if text.starts_with(b"?->") => (T_NULLSAFE_OBJECT_OPERATOR, 3),
            Mode::Member if let Some(gap) = Self::gap(text) => gap,
            Mode::Member => {
                let length = name();
                self.modes.pop();
                return (length > 0).then_some((T_STRING, length));
            }
            Mode::VariableName => {
                let length = name();
                self.switch(Mode::Code);
                return (length > 0 && matches!(text[length..], [b'[' | b'}', ..])).then_some((T_STRING_VARNAME, length));
            }
            Mode::Offset => match *text {
                [b'0'..=b'9', ..] => (T_NUM_STRING, integer(text).1.end),
                [b'$', ref rest @ ..] if name_length(rest) > 0 => (T_VARIABLE, 1 + name_length(rest)),
                [b']', ..] => (self.modes.pop(), (b']'.into(), 1)).1,
                [byte, ..] if is_space(byte) || b"\\'#".contains(&byte) => (self.modes.pop(), (T_ENCAPSED_AND_WHITESPACE, 0)).1,
                [byte, ..] if name() == 0 => (if byte.is_ascii_punctuation() { byte.into() } else { T_BAD_CHARACTER }, 1),
                _ => (T_STRING, name()),
            },
        })
    }
}

fn newlines(text: &[u8]) -> usize {
    memchr::memchr2_iter(b'\n', b'\r', text).filter(|&at| newline_length(&text[at..]) == 1).count()
}

pub fn tokens(source: &[u8], has_short_tags: bool) -> impl Iterator<Item = Token> {
    let mut lexer = Lexer { source, at: 0, modes: vec![Mode::Html], has_short_tags };
    // How many more tokens there are after `__halt_compiler`.
    let (mut line, mut left) = (1, None::<u8>);
    let steps = std::iter::from_fn(move || {
        let start = Some(lexer.at).filter(|&at| at < source.len())?;
        let Some((kind, length)) = (if left == Some(0) { Some((T_INLINE_HTML, source.len() - start)) } else { lexer.step() }) else {
            return Some(None);
        };
        left = match left {
            None if kind == T_HALT_COMPILER => Some(3),
            _ => left.map(|left| left.saturating_sub((!is_ignorable(kind)).into())),
        };
        lexer.at += length;
        let token = Token { kind, range: start..lexer.at, line };
        line += newlines(&source[start..lexer.at]);
        Some(Some(token))
    });
    steps.flatten()
}

/// Makes names of the keywords that stand where the grammar wants a member's or an argument's name.
pub fn demote_keywords(tokens: &mut [Token]) {
    let mut kinds: Vec<_> = tokens.iter_mut().map(|token| &mut token.kind).filter(|kind| !is_ignorable(**kind)).collect();
    let is = |kind: u16, bytes: &[u8]| bytes.iter().any(|&byte| kind == byte.into());
    for at in 2..kinds.len().saturating_sub(1) {
        let (earlier, before, after) = (*kinds[at - 2], *kinds[at - 1], *kinds[at + 1]);
        let is_name = before == T_PAAMAYIM_NEKUDOTAYIM
            || (is(after, b"(") && (before == T_FUNCTION || (earlier == T_FUNCTION && before == T_AMPERSAND_NOT_FOLLOWED_BY_VAR_OR_VARARG)))
            || is(after, b"=")
            || (is(after, b":") && is(before, b"(,"))
            || (is(after, b";") && (before == T_CASE || before == T_NAMESPACE))
            || (after == T_AS && is(before, b"{;"));
        if is_name && is_keyword(*kinds[at]) {
            *kinds[at] = T_STRING;
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    const PIECES: [&str; 24] = [
        "<?php ", "?>", "\"", "'", "`", "$a", "{", "}", "[", "]", "->", "<<<A\n", "\nA", "\\", "/*", "#", "\r", "0x", "1_", ".e",
        " ", "$", "b", "__halt_compiler",
    ];

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), cases: 2000, ..ProptestConfig::default() })]

        #[test]
        fn the_tokens_add_up_to_any_source(pieces in prop::collection::vec(prop::sample::select(&PIECES[..]), 0..24)) {
            let source = format!("<?php {}", pieces.concat());
            let joined: Vec<u8> = super::tokens(source.as_bytes(), true).flat_map(|token| source.as_bytes()[token.range].to_vec()).collect();
            prop_assert_eq!(joined, source.into_bytes());
        }
    }
}
