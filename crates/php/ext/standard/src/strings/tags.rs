//! `strip_tags`.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::convert;
use creole_php_support::Texts;
use creole_php_support::text::Scanner;
use creole_php_support::text::{find, is_space};
use creole_vm::{Cx, Result, builtins};

/// The length of a tag up to its `>`, past any that are quoted or nested.
fn tag_length(text: &[u8]) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0);
    (1..text.len())
        .find(|&at| {
            match text[at] {
                byte if quote.is_some() => _ = quote.take_if(|quote| *quote == byte),
                byte @ (b'"' | b'\'') => quote = Some(byte),
                b'<' if !text.get(at + 1).is_some_and(|&next| is_space(next)) => depth += 1,
                b'>' if text.starts_with(b"<?") && text[at - 1] == b'-' => {}
                b'>' => depth -= 1,
                _ => {}
            }
            depth < 0
        })
        .map(|end| end + 1)
}

/// The length of PHP code up to a `?>` that is outside strings and parentheses.
fn code_length(text: &[u8]) -> Option<usize> {
    let (mut quote, mut depth) = (None, 0);
    (2..text.len())
        .find(|&at| {
            match text[at] {
                b'"' | b'\'' if text[at - 1] == b'\\' => {}
                byte if quote.is_some() => _ = quote.take_if(|quote| *quote == byte),
                byte @ (b'"' | b'\'') => quote = Some(byte),
                b'(' => depth += 1,
                b')' => depth -= 1,
                byte => return byte == b'>' && text[at - 1] == b'?' && depth == 0,
            }
            false
        })
        .map(|end| end + 1)
}

/// `<name>`, for any opening or closing tag.
fn plain_tag(tag: &[u8]) -> Vec<u8> {
    let inside = tag[1..].strip_prefix(b"/").unwrap_or(&tag[1..]);
    let name = inside.split(|&byte| is_space(byte) || byte == b'>').next().unwrap_or_default();
    [b"<", name.strip_suffix(b"/").unwrap_or(name), b">"].concat().to_ascii_lowercase()
}

pub fn strip(mut text: &[u8], allowed: &[u8]) -> Str {
    let mut plain = Vec::with_capacity(text.len());
    while let Some(&byte) = text.first() {
        let starts =
            |prefix: &str| text.get(..prefix.len()).is_some_and(|it| it.eq_ignore_ascii_case(prefix.as_bytes()));
        let length = match byte {
            0 => Some(1),
            _ if byte != b'<' || text.get(1).is_some_and(|&next| is_space(next)) => (plain.push(byte), Some(1)).1,
            _ if starts("<!--") => find(&text[2..], b"-->").map(|at| at + 5),
            _ if starts("<?") && !starts("<?xml") => code_length(text),
            _ => tag_length(text).inspect(|&length| {
                let doubled =
                    text.iter().zip(text[..length].iter().rev()).take_while(|&ends| ends == (&b'<', &b'>')).count() - 1;
                let tag: Vec<_> = text[doubled..length - doubled].iter().copied().filter(|&byte| byte != 0).collect();
                plain.extend(find(allowed, &plain_tag(&tag)).map(|_| tag).unwrap_or_default());
            }),
        };
        text = &text[length.unwrap_or(text.len())..];
    }
    plain.into()
}

/// The contents of the `<meta>` tags in a page's head, by their names.
pub fn meta(page: &[u8]) -> Array {
    let (mut page, mut all) = (Scanner::new(page), Array::new());
    while (page.take_while(|byte| byte != b'<'), page.eat(b'<')).1 && !page.eat_word("/head") {
        let (is_meta, mut name, mut content) = (page.eat_word("meta"), None, &[][..]);
        while is_meta
            && (page.take_while(|byte| is_space(byte) || byte == b'/'), page.peek())
                .1
                .is_some_and(|byte| !b"<>".contains(&byte))
        {
            let attribute = page.take_while(|byte| !is_space(byte) && !b"=<>".contains(&byte)).to_ascii_lowercase();
            let value = match page.eat(b'=').then(|| page.byte_if(|byte| b"\"'".contains(&byte))) {
                Some(Some(quote)) => (page.take_while(|byte| byte != quote), page.byte()).0,
                Some(None) => page.take_while(|byte| !is_space(byte) && !b"<>".contains(&byte)),
                None => continue,
            };
            match &attribute[..] {
                b"name" => name = Some(value),
                b"content" => content = value,
                _ => {}
            }
        }
        let plain = |byte: &u8| if b".\\+*?[^]$() ".contains(byte) { b'_' } else { byte.to_ascii_lowercase() };
        if let Some(name) = name.filter(|_| page.eat(b'>')) {
            all.insert(&Str::from(name.iter().map(plain).collect::<Vec<_>>()), Str::new(content));
        }
    }
    all
}

#[builtins]
impl Functions {
    fn strip_tags(cx: &mut Cx, string: Str, allowed_tags: Option<Texts>) -> Result<Str> {
        let allowed = match &allowed_tags {
            Some(Texts::One(tags)) => tags.to_vec(),
            names => {
                let tag = |name: Value| Ok([b"<", &convert::to_string(cx, &name)?[..], b">"].concat());
                names.iter().flat_map(Texts::values).map(tag).collect::<Result<Vec<_>>>()?.concat()
            }
        };
        Ok(strip(&string, &allowed.to_ascii_lowercase()))
    }
}
