//! `mail`, through the command in `sendmail_path`.

use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::{arrays, convert, errors, throw};
use creole_php_support::{Path, Texts, call_named, fail, ini, resolved, value_error};
use creole_vm::{Cx, Result, builtins};

/// The headers that a message has at most once.
const SINGLE: [&str; 9] =
    ["orig-date", "from", "sender", "reply-to", "cc", "bcc", "message-id", "references", "in-reply-to"];

/// Makes spaces of control characters, except where they fold a long line.
fn one_field(text: &[u8]) -> Vec<u8> {
    let (mut rest, mut clean) = (text.trim_ascii_end(), Vec::new());
    while let [first, after @ ..] = rest {
        if let [b'\r', b'\n', b' ' | b'\t', ..] = rest {
            let blanks = rest[2..].iter().take_while(|byte| b" \t".contains(byte)).count();
            clean.extend(rest.split_off(..2 + blanks).unwrap_or_default());
        } else {
            clean.push(if first.is_ascii_control() { b' ' } else { *first });
            rest = after;
        }
    }
    clean
}

fn flaw(mut value: &[u8]) -> Option<&'static str> {
    loop {
        value = match value {
            [] => return None,
            [b'\r', b'\n', b' ' | b'\t', rest @ ..] | [b'\n', b' ' | b'\t', rest @ ..] => rest,
            [b'\r', b'\n', ..] => return Some("CRLF characters that are used as a line separator and are not allowed"),
            [b'\r', ..] => return Some("CR character that is not allowed"),
            [b'\n', ..] => return Some("LF character that is not allowed"),
            [0, ..] => return Some("NULL character that is not allowed"),
            [_, rest @ ..] => rest,
        };
    }
}

fn header_line(cx: &mut Cx, name: &Str, value: &Str) -> Result<Vec<u8>> {
    if !name.iter().all(|&byte| byte.is_ascii_graphic() && byte != b':') {
        throw!(cx, "ValueError", "Header name \"{name}\" contains invalid characters");
    } else if let Some(flaw) = flaw(value) {
        throw!(cx, "ValueError", "Header \"{name}\" contains {flaw} in the header");
    }
    Ok([name, &b": "[..], value].concat())
}

fn join_headers(cx: &mut Cx, headers: &Array) -> Result<Vec<u8>> {
    let mut lines = Vec::new();
    for (key, value) in headers.iter() {
        let (name, value) = match key {
            KeyRef::Int(number) => throw!(cx, "TypeError", "Header name cannot be numeric, {number} given"),
            KeyRef::Str(name) => (name, resolved(cx, value)),
        };
        let lower = name.lossy().to_ascii_lowercase();
        match (&*lower, value.as_str(), arrays::as_array(cx, &value)?) {
            ("to", ..) => throw!(cx, "ValueError", "The additional headers cannot contain the \"To\" header"),
            ("subject", ..) => throw!(cx, "ValueError", "The additional headers cannot contain the \"Subject\" header"),
            (_, Some(text), _) => lines.push(header_line(cx, name, text)?),
            (single, _, Some(_)) if SINGLE.contains(&single) => {
                throw!(cx, "TypeError", "Header \"{single}\" must be of type string, array given")
            }
            (_, _, Some(several)) => {
                for (key, each) in several.iter() {
                    match (key, &resolved(cx, each)) {
                        (KeyRef::Str(key), _) => {
                            throw!(cx, "TypeError", "Header \"{name}\" must only contain numeric keys, \"{key}\" found")
                        }
                        (_, each) if let Some(text) = each.as_str() => lines.push(header_line(cx, name, text)?),
                        (_, each) => {
                            let found = convert::value_name(each);
                            throw!(
                                cx,
                                "TypeError",
                                "Header \"{name}\" must only contain values of type string, {found} found"
                            )
                        }
                    }
                }
            }
            _ => {
                let given = convert::value_name(&value);
                throw!(cx, "TypeError", "Header \"{name}\" must be of type array|string, {given} given")
            }
        }
    }
    Ok(lines.join(&b"\r\n"[..]))
}

/// Whether the headers start badly or have an empty line, which would start the body.
fn are_malformed(headers: &[u8]) -> bool {
    headers.first().is_some_and(|&first| !first.is_ascii_graphic() || first == b':')
        || headers.ends_with(b"\n")
        || headers.ends_with(b"\r")
        || headers.windows(2).any(|pair| matches!(pair, b"\r\r" | b"\n\r" | b"\n\n"))
}

fn log(cx: &mut Cx, to: &[u8], headers: &[u8], subject: &[u8]) -> Result<()> {
    let (target, (file, line)) = (ini::text(cx, "mail.log"), errors::location(cx));
    if target.is_empty() {
        return Ok(());
    }
    let start = format!("mail() on [{file}:{line}]: To: ");
    let mut entry = [start.as_bytes(), to, b" -- Headers: ", headers, b" -- Subject: ", subject].concat();
    entry.iter_mut().filter(|byte| b"\r\n".contains(byte)).for_each(|byte| *byte = b' ');
    if target == "syslog" {
        const NOTICE: i64 = 5;
        return call_named(cx, "syslog", &[NOTICE.into(), Str::from(entry).into()]).map(drop);
    }
    let now = call_named(cx, "date", &["[d-M-Y H:i:s e] ".into()]).and_then(|now| convert::to_string(cx, &now))?;
    let opened = creole_php_streams::open::local(&Path(target), b"a").ok();
    creole_php_streams::open::using(cx, opened, |cx, open| open.write(cx, &[&now, &entry[..], b"\n"].concat()))
        .map(drop)
}

/// Puts a backslash before whatever a shell would act on, except spaces and quotes that are paired.
fn shell_words(text: &[u8]) -> Vec<u8> {
    let (mut escaped, mut quote) = (Vec::new(), None);
    for (at, &byte) in text.iter().enumerate() {
        match byte {
            _ if quote == Some(byte) => quote = None,
            b'"' | b'\'' if quote.is_none() && text[at + 1..].contains(&byte) => quote = Some(byte),
            _ if b"\"'#&;`|*?~<>^()[]{}$\\\n".contains(&byte) => escaped.push(b'\\'),
            _ => {}
        }
        escaped.push(byte);
    }
    escaped
}

#[builtins]
impl Functions {
    fn mail(
        cx: &mut Cx,
        to: Path,
        subject: Path,
        message: Path,
        #[default(Texts::Many(Array::new()))] additional_headers: Texts,
        #[default(Path::default())] additional_params: Path,
    ) -> Result<Value> {
        /// The message is queued.
        const TEMPORARY_FAILURE: i64 = 75;
        let mut headers = match additional_headers {
            Texts::One(text) if text.contains(&0) => return Err(value_error(cx, 3, "must not contain any null bytes")),
            Texts::One(text) => text.trim_ascii_end().to_vec(),
            Texts::Many(all) => join_headers(cx, &all)?,
        };
        let (to, subject) = (one_field(&to), one_field(&subject));
        log(cx, &to, &headers, &subject)?;
        let end: &[u8] = if ini::is_on(cx, "mail.mixed_lf_and_crlf") { b"\n" } else { b"\r\n" };
        if ini::is_on(cx, "mail.add_x_header") {
            let owner = call_named(cx, "getmyuid", &[])?.as_int().unwrap_or(0);
            let script = one_field(errors::location(cx).0.rsplit('/').next().unwrap_or_default().as_bytes());
            let between = if headers.is_empty() { &[] } else { end };
            headers = [format!("X-PHP-Originating-Script: {owner}:").as_bytes(), &script, between, &headers].concat();
        }
        if are_malformed(&headers) {
            return fail(cx, "Multiple or malformed newlines found in additional_header");
        }
        if !headers.is_empty() {
            headers.extend(end);
        }
        let forced = Some(ini::text(cx, "mail.force_extra_parameters")).filter(|it| !it.is_empty());
        let line = [ini::text(cx, "sendmail_path").to_vec(), shell_words(&forced.unwrap_or(additional_params.0))];
        let text = [b"To: ", &to[..], end, b"Subject: ", &subject, end, &headers, end, &message, end].concat();
        let status = creole_php_streams::feed_command(cx, &Path(line.join(&b' ').into()), &text)?;
        Ok(matches!(status, Some(0 | TEMPORARY_FAILURE)).into())
    }
}
