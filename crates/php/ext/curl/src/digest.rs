//! HTTP's Digest authentication (RFC 7616).

use creole_heap::Str;
use creole_php_runtime::convert;
use creole_php_support::call_named;
use creole_php_support::text::{Scanner, hex};
use creole_vm::{Cx, Result};

/// A parameter of a challenge, without its quotes.
fn parameter(challenge: &[u8], wanted: &str) -> Option<Vec<u8>> {
    let mut rest = Scanner::new(challenge);
    loop {
        rest.take_while(|byte| b", \t".contains(&byte));
        let (name, mut value) = (rest.take_while(|byte| byte != b'='), Vec::new());
        rest.byte()?;
        if rest.eat(b'"') {
            while let Some(byte) = rest.byte().filter(|&byte| byte != b'"') {
                value.push(if byte == b'\\' { rest.byte()? } else { byte });
            }
        } else {
            value.extend(rest.take_while(|byte| byte != b',').trim_ascii());
        }
        if name.trim_ascii().eq_ignore_ascii_case(wanted.as_bytes()) {
            return Some(value);
        }
    }
}

fn quoted(name: &str, value: &[u8]) -> Vec<u8> {
    let escaped = value
        .iter()
        .filter(|byte| !byte.is_ascii_control())
        .flat_map(|&byte| b"\"\\".contains(&byte).then_some(b'\\').into_iter().chain([byte]));
    format!("{name}=\"").bytes().chain(escaped).chain([b'"']).collect()
}

/// The value of an `Authorization` header, from what follows `Digest` in a challenge.
pub fn answer(
    cx: &mut Cx,
    challenge: &[u8],
    [user, password]: &[Vec<u8>; 2],
    method: &[u8],
    uri: &[u8],
) -> Result<Vec<u8>> {
    let [realm, nonce, algorithm, qualities] =
        ["realm", "nonce", "algorithm", "qop"].map(|name| parameter(challenge, name).unwrap_or_default());
    let lower = algorithm.to_ascii_lowercase();
    let name = match lower.strip_suffix(b"-sess").unwrap_or(&lower) {
        b"sha-256" => "sha256",
        b"sha-512-256" => "sha512/256",
        _ => "md5",
    };
    let own =
        call_named(cx, "random_bytes", &[16.into()]).and_then(|it| convert::to_string(cx, &it)).map(|it| hex(&it))?;
    let mut hash = |parts: &[&[u8]]| {
        call_named(cx, "hash", &[name.into(), Str::from(parts.join(&b':')).into()])
            .and_then(|it| convert::to_string(cx, &it))
    };
    let (mut secret, request) = (hash(&[user, &realm, password])?, hash(&[method, uri])?);
    if lower.ends_with(b"-sess") {
        secret = hash(&[&secret, &nonce, &own])?;
    }
    let mut fields =
        vec![quoted("username", user), quoted("realm", &realm), quoted("nonce", &nonce), quoted("uri", uri)];
    let response = if qualities.is_empty() {
        hash(&[&secret, &nonce, &request])?
    } else {
        fields.extend([quoted("cnonce", &own), b"nc=00000001, qop=auth".into()]);
        hash(&[&secret, &nonce, b"00000001", &own, b"auth", &request])?
    };
    fields.push(quoted("response", &response));
    fields.extend(parameter(challenge, "opaque").map(|value| quoted("opaque", &value)));
    if !algorithm.is_empty() && algorithm.iter().all(|byte| byte.is_ascii_alphanumeric() || *byte == b'-') {
        fields.push([&b"algorithm="[..], &algorithm].concat());
    }
    Ok([&b"Digest "[..], &fields.join(&b", "[..])].concat())
}
