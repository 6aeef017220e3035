//! HTML's character references.

use crate::text::Encoding;
use creole_heap::{Array, Str};
use creole_php_runtime::convert;
use creole_php_support::text::Scanner;
use creole_php_support::{call_named, resolved, value_error};
use creole_vm::{Cx, Result, builtins};

/// The first and the last code point of a range, what is added to them, and a mask.
type Rule = [u32; 4];

fn rules(cx: &mut Cx, map: &Array) -> Result<Vec<Rule>> {
    if !map.len().is_multiple_of(4) {
        return Err(value_error(cx, 1, "must have a multiple of 4 elements"));
    }
    let mut numbers = Vec::new();
    for value in map.values() {
        let value = resolved(cx, value);
        if value.as_array().is_some()
            || value.as_object().is_some()
            || value.as_str().is_some_and(|it| convert::leading_number(it).is_none())
        {
            return Err(value_error(cx, 1, "must only be composed of values of type int"));
        }
        numbers.push(convert::to_int(cx, &value)? as u32);
    }
    Ok(numbers.as_chunks().0.to_vec())
}

/// Replaces the numeric references that `decode` takes, in UTF-8.
fn replace_numeric(text: &[u8], decode: impl Fn(u32) -> Option<u32>) -> Vec<u32> {
    let (mut scanner, mut codes) = (Scanner::new(text), Vec::new());
    loop {
        creole_php_charset::UTF8.decode(scanner.take_while(|byte| byte != b'&'), &mut |code| codes.push(code));
        let Some(ampersand) = scanner.byte() else { return codes };
        let mut ahead = scanner;
        let (radix, most) = if ahead.eat_text("#x") {
            (16, 8)
        } else if ahead.eat(b'#') {
            (10, 10)
        } else {
            (10, 0)
        };
        let number = ahead.digits(most, radix).filter(|_| ahead.digits(1, radix).is_none());
        let code = number.and_then(|number| decode(number.try_into().ok()?));
        if code.is_some() {
            ahead.eat(b';');
            scanner = ahead;
        }
        codes.push(code.unwrap_or(ampersand.into()));
    }
}

pub fn from_html(cx: &mut Cx, string: &Str) -> Result<Str> {
    let text = Encoding(creole_php_charset::LATIN1).read(string);
    let (mut scanner, mut decoded) = (Scanner::new(&text), Str::empty());
    while !scanner.rest.is_empty() {
        decoded.push(scanner.take_while(|byte| byte != b'&'));
        let start = scanner.rest;
        scanner.byte();
        scanner.take_up_to(16, |byte| byte.is_ascii_alphanumeric() || byte == b'#');
        let is_closed = scanner.eat(b';');
        let entity = Str::new(&start[..start.len() - scanner.rest.len()]);
        match entity.get(1) {
            _ if !is_closed => decoded.append(&entity),
            Some(b'#') => {
                match replace_numeric(&entity.to_ascii_lowercase(), |code| Some(code).filter(|&code| code <= 0x10FFFF))
                    [..]
                {
                    [code] => decoded.push_code_point(code),
                    _ => decoded.append(&entity),
                }
            }
            _ => decoded.append(
                call_named(cx, "html_entity_decode", &[(&entity).into(), 3.into(), "UTF-8".into()])?
                    .as_str()
                    .unwrap_or(&entity),
            ),
        }
    }
    Ok(decoded)
}

pub fn to_html(cx: &mut Cx, text: &Str) -> Result<Str> {
    let mut html = Str::empty();
    for character in text.lossy().chars() {
        let own = Str::from_code_point(character.into());
        let named = (!character.is_ascii())
            .then(|| call_named(cx, "htmlentities", &[(&own).into(), 0.into(), "UTF-8".into()]))
            .transpose()?;
        match named.as_ref().and_then(|named| named.as_str()) {
            Some(named) if !named.is_ascii() => html.push(format!("&#{};", u32::from(character))),
            named => html.append(named.unwrap_or(&own)),
        }
    }
    Ok(html)
}

#[builtins]
impl Functions {
    fn mb_encode_numericentity(
        cx: &mut Cx,
        string: Str,
        map: Array,
        encoding: Encoding,
        #[default(false)] hex: bool,
    ) -> Result<Str> {
        let (rules, mut writer) = (rules(cx, &map)?, crate::text::Writer::new(cx, encoding.0));
        encoding.decode(&string, &mut |code| match rules
            .iter()
            .find(|[first, last, ..]| (*first..=*last).contains(&code))
        {
            Some([.., offset, mask]) => {
                let number = code.wrapping_add(*offset) & mask;
                if hex { format!("&#x{number:X};") } else { format!("&#{number};") }
                    .bytes()
                    .for_each(|byte| writer.push(byte.into()))
            }
            None => writer.push(code),
        });
        writer.finish(cx)
    }

    fn mb_decode_numericentity(cx: &mut Cx, string: Str, map: Array, encoding: Encoding) -> Result<Str> {
        let (rules, text) =
            (rules(cx, &map)?, crate::conversion::convert(cx, &string, encoding.0, creole_php_charset::UTF8)?);
        let decode = |number: u32| {
            rules.iter().find_map(|&[first, last, offset, _]| {
                Some(number.wrapping_sub(offset)).filter(|code| (first..=last).contains(code))
            })
        };
        encoding.encode(cx, replace_numeric(&text, decode))
    }
}
