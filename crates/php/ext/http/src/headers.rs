//! The headers of the response. They count as sent once anything has been printed outside a buffer.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Callable, Level, errors, local, warn};
use creole_php_support::text::Scanner;
use creole_php_support::{OrFalse, assign, fail, ini, warning};
use creole_vm::{Cx, Reference, Result, builtins};

#[derive(Default)]
struct Response {
    lines: Vec<Str>,
    code: Option<i64>,
    has_status_line: bool,
    reason: Str,
    /// Whether the program has chosen or removed the type of the content.
    has_type: bool,
    callback: Option<Callable>,
    /// Where the output started.
    sent_at: Option<errors::Place<'static>>,
}

/// What a response to a client starts with.
pub(crate) fn start(cx: &mut Cx) {
    let banner = ini::is_on(cx, "expose_php").then(|| "X-Powered-By: PHP/8.5.0".into());
    *local(cx) = Response { code: Some(200), lines: banner.into_iter().collect(), ..Response::default() };
}

pub fn lines(cx: &mut Cx) -> Vec<Str> {
    local::<Response>(cx).lines.clone()
}

/// Where the output started, if it has.
pub fn sent_at(cx: &mut Cx) -> Option<errors::Place<'static>> {
    local::<Response>(cx).sent_at
}

pub fn remove_starting(cx: &mut Cx, start: &[u8]) {
    local::<Response>(cx).lines.retain(|line| !line.starts_with(start));
}

fn head(cx: &mut Cx) -> crate::Head {
    let media_type = ini::text(cx, "default_mimetype");
    let Response { has_type, code, .. } = *local(cx);
    if !has_type && !media_type.is_empty() && code != Some(304) {
        let charset = ini::text(cx, "default_charset");
        let label = if media_type.starts_with(b"text/") && !charset.is_empty() {
            [b"; charset=", &charset[..]].concat()
        } else {
            Vec::new()
        };
        local::<Response>(cx).lines.push([b"Content-type: ", &media_type[..], &label].concat().into());
    }
    let Response { lines, reason, .. } = local(cx);
    let status = code.and_then(|code| code.try_into().ok()).unwrap_or(500);
    crate::Head { status, reason: reason.to_vec(), lines: lines.iter().map(|line| line.to_vec()).collect() }
}

/// Makes the first output of an environment send the headers.
pub fn watch_output(cx: &mut Cx) {
    cx.output.when_started = Some(send_headers);
}

pub fn send_headers(cx: &mut Cx) -> Result<()> {
    let (place, callback) = (errors::location(cx), local::<Response>(cx).callback.take());
    let outcome = callback.map_or(Ok(()), |callback| callback.call(cx, &[]).map(drop));
    if sent_at(cx).is_none() && creole_php_runtime::is_serving(cx) {
        let head = head(cx);
        crate::response::set_head(cx, head);
    }
    local::<Response>(cx).sent_at.get_or_insert(place);
    outcome
}

fn refuse(cx: &mut Cx, why: impl Into<Str>) -> Result<bool> {
    warn(cx, Level::Warning, why).map(|()| false)
}

fn may_change(cx: &mut Cx) -> Result<bool> {
    local::<Response>(cx).sent_at.map_or(Ok(true), |(file, line)| {
        refuse(
            cx,
            format!("Cannot modify header information - headers already sent by (output started at {file}:{line})"),
        )
    })
}

fn is_named(line: &[u8], name: &[u8]) -> bool {
    line.get(name.len()) == Some(&b':') && line[..name.len()].eq_ignore_ascii_case(name)
}

/// A type of text gets the default charset, unless it names one.
fn with_charset(cx: &mut Cx, line: &[u8], value: &[u8]) -> Str {
    let charset = ini::text(cx, "default_charset");
    let lacks_one = value.starts_with(b"text/") && creole_php_support::text::find(value, b"charset=").is_none();
    if lacks_one && !charset.is_empty() {
        [b"Content-type: ", value, b";charset=", &charset].concat().into()
    } else {
        line.into()
    }
}

/// Adds a header, and says whether that was allowed.
pub fn add(cx: &mut Cx, line: &[u8], replaces: bool, code: Option<i64>) -> Result<bool> {
    let line = line.trim_ascii_end();
    if !may_change(cx)? || line.is_empty() {
        return Ok(false);
    } else if line.iter().take_while(|&&byte| byte != 0).any(|byte| b"\r\n".contains(byte)) {
        return refuse(cx, "Header may not contain more than a single header, new line detected");
    } else if line.contains(&0) {
        return refuse(cx, "Header may not contain NUL bytes");
    }
    let mut scanner = Scanner::new(line);
    if scanner.eat_word("HTTP/") {
        scanner.take_while(|byte| byte != b' ');
        let (response, mut rest) = (local::<Response>(cx), Scanner::new(scanner.rest.trim_ascii()));
        let stated = rest.number();
        (response.code, response.has_status_line) = (code.or(stated).or(Some(200)), true);
        response.reason = if response.code == stated { rest.rest.trim_ascii().into() } else { Str::empty() };
        return Ok(true);
    }
    let name = scanner.take_while(|byte| byte != b':');
    let value = scanner.rest.get(1..).unwrap_or_default().trim_ascii_start();
    if is_named(line, b"Status") && creole_php_runtime::interface(cx) == "fpm-fcgi" {
        return add(cx, &[b"HTTP/1.1 ", value].concat(), replaces, code);
    }
    let line = if is_named(line, b"Content-Type") { with_charset(cx, line, value) } else { line.into() };
    let response = local::<Response>(cx);
    let earlier = response.code;
    response.has_type |= is_named(&line, b"Content-Type");
    if is_named(&line, b"Location") && !matches!(response.code, Some(201 | 300..400)) {
        response.code = Some(302);
    } else if is_named(&line, b"WWW-Authenticate") {
        response.code = Some(401);
    }
    response.code = code.or(response.code);
    if response.code != earlier {
        response.reason = Str::empty();
    }
    response.lines.retain(|earlier| !replaces || !is_named(earlier, name));
    response.lines.push(line);
    Ok(true)
}

/// The value of the last header with a name.
fn value_of(cx: &mut Cx, name: &[u8]) -> Option<Str> {
    let line = local::<Response>(cx).lines.iter().rfind(|line| is_named(line, name))?;
    Some(line[name.len() + 1..].trim_ascii().into())
}

/// The media type that the response has.
pub fn content_type(cx: &mut Cx) -> Str {
    value_of(cx, b"Content-Type").unwrap_or_else(|| ini::text(cx, "default_mimetype"))
}

#[builtins]
impl Functions {
    fn header(
        cx: &mut Cx,
        header: Str,
        #[default(true)] replace: bool,
        #[default(0)] response_code: i64,
    ) -> Result<()> {
        add(cx, &header, replace, Some(response_code).filter(|&code| code != 0)).map(drop)
    }

    fn header_remove(cx: &mut Cx, name: Option<Str>) -> Result<()> {
        match name {
            _ if !may_change(cx)? => {}
            Some(name) if name.contains(&b':') => _ = refuse(cx, "Header to delete may not contain colon.")?,
            Some(name) => {
                let response = local::<Response>(cx);
                response.has_type |= name.eq_ignore_ascii_case(b"Content-Type");
                response.lines.retain(|line| !is_named(line, name.trim_ascii_end()));
            }
            None => local::<Response>(cx).lines.clear(),
        }
        Ok(())
    }

    /// PHP's command shows none.
    fn headers_list(cx: &mut Cx) -> Array {
        lines(cx).into_iter().filter(|_| creole_php_runtime::is_serving(cx)).collect()
    }

    fn headers_sent(cx: &mut Cx, filename: Option<Reference>, line: Option<Reference>) -> bool {
        let sent_at = local::<Response>(cx).sent_at;
        assign(cx, filename.as_ref(), sent_at.map_or("", |(file, _)| file));
        assign(cx, line.as_ref(), sent_at.map_or(0, |(_, line)| line));
        sent_at.is_some()
    }

    fn header_register_callback(cx: &mut Cx, callback: Callable) -> bool {
        let response = local::<Response>(cx);
        response.callback = response.sent_at.is_none().then_some(callback);
        true
    }

    fn http_response_code(cx: &mut Cx, #[default(0)] response_code: i64) -> Result<Value> {
        let Response { code, has_status_line, sent_at, .. } = *local(cx);
        if response_code == 0 {
            return Ok(code.or_false());
        } else if let Some((file, line)) = sent_at {
            return fail(
                cx,
                format!("Cannot set response code - headers already sent (output started at {file}:{line})"),
            );
        } else if has_status_line {
            warning(cx, "Calling http_response_code() after header('HTTP/...') has no effect")?;
        }
        let response = local::<Response>(cx);
        (response.code, response.reason) = (Some(response_code), Str::empty());
        Ok(code.map_or(true.into(), Value::int))
    }
}
