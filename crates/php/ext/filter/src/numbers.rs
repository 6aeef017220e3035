//! Validating integers, floats and booleans.

use crate::Request;
use crate::flags::*;
use creole_php_runtime::{convert, errors, throw};
use creole_php_support::text::Scanner;
use creole_vm::{Cx, Result};

fn trimmed(text: &[u8]) -> &str {
    str::from_utf8(text).unwrap_or("?").trim_matches([' ', '\t', '\r', '\n', '\x0B'])
}

pub fn boolean(text: &[u8]) -> Option<bool> {
    match &trimmed(text).to_ascii_lowercase()[..] {
        "1" | "on" | "yes" | "true" => Some(true),
        "" | "0" | "no" | "off" | "false" => Some(false),
        _ => None,
    }
}

pub fn integer(cx: &mut Cx, text: &[u8], request: &Request) -> Result<Option<i64>> {
    let mut bound = |key, otherwise| request.option(cx, key)?.map_or(Ok(otherwise), |it| convert::to_int(cx, &it));
    let (range, text) = (bound("min_range", i64::MIN)?..=bound("max_range", i64::MAX)?, trimmed(text));
    let unsigned = |digits: &str, radix| {
        u64::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+')).map(|it| it as i64)
    };
    let number = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] if request.has(FLAG_ALLOW_HEX) => unsigned(&text[2..], 16),
        [b'0', b'o' | b'O', ..] if request.has(FLAG_ALLOW_OCTAL) => unsigned(&text[2..], 8),
        [b'0', ..] if request.has(FLAG_ALLOW_OCTAL) => unsigned(text, 8),
        [b'0', _, ..] | [b'+' | b'-', b'0', _, ..] => None,
        _ => text.parse().ok(),
    };
    Ok(number.filter(|number| range.contains(number)))
}

/// The number as Rust spells it.
fn plain(text: &[u8], point: u8, separators: &[u8]) -> Option<String> {
    let (mut scanner, is_digit) = (Scanner::new(text), |byte: u8| byte.is_ascii_digit());
    let mut plain = if scanner.minus() { b"-".to_vec() } else { Vec::new() };
    let first = scanner.take_while(is_digit);
    plain.extend(first);
    while scanner.byte_if(|byte| byte != point && separators.contains(&byte)).is_some() {
        plain.extend(
            Some(scanner.take_while(is_digit)).filter(|group| group.len() == 3 && (1..=3).contains(&first.len()))?,
        );
    }
    plain.extend(scanner.eat(point).then_some(b'.'));
    plain.extend(scanner.take_while(is_digit));
    matches!(scanner.peek(), None | Some(b'e' | b'E'))
        .then(|| String::from_utf8([&plain, scanner.rest].concat()).ok())?
}

pub fn float(cx: &mut Cx, text: &[u8], request: &Request) -> Result<Option<f64>> {
    let function = errors::current_function(cx);
    let point = match request.text_option(cx, "decimal")?.as_deref() {
        None => b'.',
        Some(&[point]) => point,
        Some(_) => throw!(cx, "ValueError", "{function}(): \"decimal\" option must be one character long"),
    };
    let separators = request.text_option(cx, "thousand")?.unwrap_or("',.".into());
    if separators.is_empty() {
        throw!(cx, "ValueError", "{function}(): \"thousand\" option must not be empty");
    }
    let mut bound = |key, otherwise| request.option(cx, key)?.map_or(Ok(otherwise), |it| convert::to_float(cx, &it));
    let range = bound("min_range", f64::MIN)?..=bound("max_range", f64::MAX)?;
    Ok(plain(trimmed(text).as_bytes(), point, if request.has(FLAG_ALLOW_THOUSAND) { &separators } else { b"" })
        .and_then(|plain| {
            let has_vanished = |number| number == 0.0 && plain.contains(|digit| matches!(digit, '1'..='9'));
            plain
                .parse()
                .ok()
                .filter(|&number: &f64| number.is_finite() && range.contains(&number) && !has_vanished(number))
        }))
}
