//! Escaping text for HTML, and the reverse.

mod charset;
mod entities;

use super::Mask;
use charset::Charset;
use creole_heap::{Array, Str};
use creole_php_support::notice;
use creole_php_support::text::Scanner;
use creole_php_support::within_limit;
use creole_vm::{Cx, Result, builtins};
use entities::Document;

const SINGLE_QUOTES: i64 = 1;
const DOUBLE_QUOTES: i64 = 2;
const IGNORE: i64 = 4;
const SUBSTITUTE: i64 = 8;
const DISALLOWED: i64 = 128;
const USUAL: i64 = SINGLE_QUOTES | DOUBLE_QUOTES | SUBSTITUTE;

fn is_left_alone(character: char, flags: i64) -> bool {
    (character == '\'' && flags & SINGLE_QUOTES == 0) || (character == '"' && flags & DOUBLE_QUOTES == 0)
}

fn special_name(character: char, flags: i64, uses_all: bool) -> Option<&'static str> {
    Some(match character {
        _ if is_left_alone(character, flags) => return None,
        '&' => "amp",
        '<' => "lt",
        '>' => "gt",
        '"' => "quot",
        '\'' if Document::of(flags) == Document::Html4 || (uses_all && Document::of(flags) == Document::Xhtml) => {
            "#039"
        }
        '\'' => "apos",
        _ => return None,
    })
}

enum Entity {
    Numeric(u32),
    Named(&'static str),
}

/// The entity that follows a `&`.
fn entity(text: &mut Scanner<'_>, document: Document) -> Option<Entity> {
    let entity = if text.eat(b'#') {
        let radix = if text.eat_word("x") { 16 } else { 10 };
        Entity::Numeric(text.digits(usize::MAX, radix).filter(|&code| code <= 0x10FFFF)? as u32)
    } else {
        Entity::Named(
            document.characters(std::str::from_utf8(text.take_up_to(32, |byte| byte.is_ascii_alphanumeric())).ok()?)?,
        )
    };
    text.eat(b';').then_some(entity)
}

fn encode(text: &Str, flags: i64, charset: Charset, encodes_twice: bool, uses_all: bool) -> Str {
    const SPECIAL: Mask = Mask::of(b"&<>\"'");
    let (document, mut rest) = (Document::of(flags), &text[..]);
    let only_special = !uses_all && flags & DISALLOWED == 0 && charset == Charset::Utf8 && text.is_utf8();
    if only_special && !text.iter().any(|&byte| SPECIAL.has(byte)) {
        return text.clone();
    }
    let replacement = if charset == Charset::Utf8 { "\u{FFFD}" } else { "&#xFFFD;" };
    let mut encoded = Vec::with_capacity(text.len() + 32);
    loop {
        let plain = rest.iter().take_while(|&&byte| only_special && !SPECIAL.has(byte)).count();
        encoded.extend(rest.split_off(..plain).unwrap_or_default());
        if rest.is_empty() {
            return encoded.into();
        }
        let (mut length, character) = charset.first(rest);
        let mut ahead = Scanner::new(&rest[length..]);
        let names = |characters: &str| document.entities().names.get(characters).copied();
        let name = character.filter(|&it| !is_left_alone(it, flags)).and_then(|first| {
            let second = (uses_all && document == Document::Html5 && length < rest.len())
                .then(|| charset.first(&rest[length..]));
            let pair = second
                .and_then(|(more, second)| names(&String::from_iter([first, second?])).inspect(|_| length += more));
            pair.or(special_name(first, flags, uses_all))
                .or_else(|| uses_all.then(|| names(first.encode_utf8(&mut [0; 4])))?)
        });
        let is_kept = |entity| !matches!(entity, Entity::Numeric(code) if flags & DISALLOWED != 0 && document != Document::Html4 && (!document.allows(code) || (document == Document::Html5 && code == 0x0D)) && !(document == Document::Html5 && (0xD800..0xE000).contains(&code)));
        match (character, name) {
            (Some('&'), _) if !encodes_twice && entity(&mut ahead, document).is_some_and(is_kept) => {
                length = rest.len() - ahead.rest.len();
                encoded.extend(&rest[..length]);
            }
            (_, Some(name)) => ["&", name, ";"].into_iter().for_each(|part| encoded.extend(part.as_bytes())),
            (Some(character), _)
                if flags & DISALLOWED == 0 || document.allows(character.into())
// Without tables, only the control characters that every charset shares are known.
|| (character >= '\x7F' && !uses_all && !matches!(charset, Charset::Utf8 | Charset::Latin1)) =>
            {
                encoded.extend(&rest[..length])
            }
            (None, _) if flags & IGNORE != 0 => {}
            (None, _) if flags & SUBSTITUTE == 0 => return Str::empty(),
            _ => encoded.extend(replacement.as_bytes()),
        }
        rest = &rest[length..];
    }
}

fn decode(text: &Str, flags: i64, charset: Charset, uses_all: bool) -> Str {
    let (document, mut scanner, mut decoded) =
        (Document::of(flags), Scanner::new(text), Str::with_capacity(text.len()));
    let lookup = if uses_all || document == Document::Html4 { document } else { Document::Xml };
    loop {
        decoded.push(scanner.take_while(|byte| byte != b'&'));
        if scanner.byte().is_none() {
            return decoded;
        }
        let mut ahead = scanner;
        let characters = entity(&mut ahead, lookup).and_then(|entity| match entity {
            Entity::Numeric(0x0D) if document == Document::Html5 => None,
            Entity::Numeric(code) => char::from_u32(code).filter(|_| document.allows(code)).map(String::from),
            Entity::Named(characters) => Some(characters.into()),
        });
        let is_wanted = |it: &String| {
            it.starts_with(|first| {
                !is_left_alone(first, flags) && (uses_all || special_name(first, flags, false).is_some())
            })
        };
        match characters.filter(is_wanted).and_then(|it| charset.encode(&it)) {
            Some(bytes) => (scanner, ()) = (ahead, decoded.push(bytes)),
            None => decoded.push("&"),
        }
    }
}

#[builtins]
impl Functions {
    fn htmlspecialchars(
        cx: &mut Cx,
        string: Str,
        #[default(USUAL)] flags: i64,
        encoding: Option<Str>,
        #[default(true)] double_encode: bool,
    ) -> Result<Str> {
        let encoded = encode(&string, flags, Charset::named(cx, encoding)?, double_encode, false);
        within_limit(cx, encoded)
    }

    pub fn htmlentities(
        cx: &mut Cx,
        string: Str,
        #[default(USUAL)] flags: i64,
        encoding: Option<Str>,
        #[default(true)] double_encode: bool,
    ) -> Result<Str> {
        let charset = Charset::named(cx, encoding)?;
        let uses_all = !matches!(charset, Charset::MultiByte(_));
        if !uses_all && !string.is_empty() {
            notice(
                cx,
                "Only basic entities substitution is supported for multi-byte encodings other than UTF-8; functionality is equivalent to htmlspecialchars",
            )?;
        }
        within_limit(cx, encode(&string, flags, charset, double_encode, uses_all))
    }

    fn htmlspecialchars_decode(string: Str, #[default(USUAL)] flags: i64) -> Str {
        decode(&string, flags, Charset::Utf8, false)
    }

    fn html_entity_decode(
        cx: &mut Cx,
        string: Str,
        #[default(USUAL)] flags: i64,
        encoding: Option<Str>,
    ) -> Result<Str> {
        Ok(decode(&string, flags, Charset::named(cx, encoding)?, true))
    }

    fn get_html_translation_table(
        cx: &mut Cx,
        #[default(0)] table: i64,
        #[default(USUAL)] flags: i64,
        encoding: Option<Str>,
    ) -> Result<Array> {
        let (charset, mut pairs) = (Charset::named(cx, encoding)?, Array::new());
        let uses_all = table == 1 && !matches!(charset, Charset::MultiByte(_));
        let names = Document::of(if uses_all { flags } else { 16 }).entities().names.iter().chain([(&"'", &"")]);
        let mut all: Vec<_> = names
            .filter(|(it, _)| !it.starts_with(|first| is_left_alone(first, flags)))
            .filter_map(|(characters, name)| {
                let special = characters.parse().ok().and_then(|character| special_name(character, flags, uses_all));
                Some((charset.encode(characters)?, special.unwrap_or(name)))
            })
            .collect();
        all.sort();
        all.into_iter().for_each(|(characters, name)| pairs.insert(&Str::from(characters), format!("&{name};")));
        Ok(pairs)
    }
}
