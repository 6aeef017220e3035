//! The superglobals of a request.

use crate::form::Form;
use creole_heap::{Array, KeyRef, Str, Value};
use creole_io::Body;
use creole_php_runtime::{local, program};
use creole_php_standard::query::{Variables, keys_in};
use creole_php_standard::{GatewayVariables, url};
use creole_php_support::{call_named, ini, text};
use creole_vm::{Cx, Result, builtins};
use std::cell::OnceCell;

pub struct Request<'a> {
    /// As CGI has them: `REQUEST_METHOD`, `HTTP_HOST` and the like.
    pub variables: &'a [(&'a [u8], &'a [u8])],
    pub body: Body,
}

/// A status, and why the request gets it.
pub struct Refusal(pub u16, pub String);

#[derive(Default)]
struct Given(Array);

#[derive(Default)]
struct ProcessVariables(OnceCell<Array>);

/// One of the request's variables, whatever the program has done to `$_SERVER`.
pub fn variable(cx: &mut Cx, name: &str) -> Option<Str> {
    local::<Given>(cx).0.get(&Str::from(name))?.as_str().cloned()
}

fn cookies(cx: &mut Cx) -> std::result::Result<Array, Refusal> {
    let Some(header) = variable(cx, "HTTP_COOKIE") else { return Ok(Array::new()) };
    let mut cookies = Variables::new(cx);
    for pair in header.split(|&byte| byte == b';').map(<[u8]>::trim_ascii_start).filter(|pair| !pair.is_empty()) {
        if !cookies.admit() {
            return Err(Refusal(400, cookies.complaint()));
        }
        let mut sides = pair.splitn(2, |&byte| byte == b'=');
        let (name, value) = (sides.next().unwrap_or_default(), sides.next().unwrap_or_default());
        let keys = keys_in(name);
        // Browsers guard these prefixes, so no other name may turn into one.
        let is_forged =
            [&b"__Host-"[..], b"__Secure-"].iter().any(|it| keys[0].starts_with(it) && !name.starts_with(it));
        if !is_forged && (keys.len() > 1 || cookies.all.get(&keys[0]).is_none()) {
            let value = value.split(|&byte| byte == b'+').map(|piece| url::decode(piece).to_vec()).collect::<Vec<_>>();
            cookies.store(&keys, Str::from(value.join(&b'+')).into());
        }
    }
    Ok(cookies.all)
}

fn merge(into: &mut Array, more: &Array) {
    for (key, value) in more.iter() {
        match (into.get_mut(key).and_then(Value::as_array_mut), value.as_array()) {
            (Some(inner), Some(more)) => merge(inner, more),
            _ => into.insert(key, value),
        }
    }
}

fn add_credentials(cx: &mut Cx, server: &mut Array) -> Option<()> {
    let header = variable(cx, "HTTP_AUTHORIZATION")?;
    let (scheme, rest) = header.split_at(memchr::memchr(b' ', &header)? + 1);
    if scheme.eq_ignore_ascii_case(b"digest ") {
        server.put("PHP_AUTH_DIGEST", Str::new(rest));
    } else if scheme.eq_ignore_ascii_case(b"basic ") {
        let decoded = call_named(cx, "base64_decode", &[Str::new(rest).into()]).ok()?;
        let (pair, colon) = decoded.as_str().and_then(|pair| Some((pair, text::find(pair, b":")?)))?;
        server.put("PHP_AUTH_USER", pair.slice(0..colon));
        server.put("PHP_AUTH_PW", pair.slice(colon + 1..pair.len()));
    }
    Some(())
}

/// Sets the superglobals. They are set as far as they could be read even if the request is refused.
pub fn receive(cx: &mut Cx, request: Request<'_>) -> std::result::Result<(), Refusal> {
    let (mut server, now) = (Array::new(), std::time::UNIX_EPOCH.elapsed().unwrap_or_default());
    let process = cx.state::<ProcessVariables>().0.get_or_init(program::process_variables);
    server.reserve_keys(request.variables.len() + 2);
    request.variables.iter().for_each(|(name, value)| server.insert(&Str::new(name), Str::new(value)));
    server.put("REQUEST_TIME_FLOAT", now.as_secs_f64());
    server.put("REQUEST_TIME", now.as_secs() as i64);
    (*local(cx), *local(cx)) = (Given(server.clone()), request.body);
    if creole_php_runtime::interface(cx) == "fpm-fcgi" {
        *local(cx) = GatewayVariables(server.clone());
    }
    add_credentials(cx, &mut server);

    let (mut query, mut outcome) = (Variables::new(cx), Ok(()));
    if !query.add_encoded(&variable(cx, "QUERY_STRING").unwrap_or_default(), &ini::text(cx, "arg_separator.input")) {
        outcome = Err(Refusal(400, query.complaint()));
    }
    let cookies = cookies(cx).unwrap_or_else(|refusal| (outcome = Err(refusal), Array::new()).1);
    let (mut fields, mut files) = (Array::new(), Array::new());
    if variable(cx, "REQUEST_METHOD").is_some_and(|it| it == "POST") && ini::is_on(cx, "enable_post_data_reading") {
        let mut form = Form::new(cx, Default::default());
        outcome = outcome.and_then(|()| form.read(cx).map(drop));
        (fields, files) = (form.fields.all, form.files.all);
    }
    let order = Some(ini::text(cx, "request_order")).filter(|it| !it.is_empty());
    let mut all = Array::new();
    for letter in order.unwrap_or_else(|| ini::text(cx, "variables_order")).iter().map(u8::to_ascii_uppercase) {
        let sources = [(b'G', &query.all), (b'P', &fields), (b'C', &cookies)];
        sources.iter().filter(|it| it.0 == letter).for_each(|(_, source)| merge(&mut all, source));
    }
    let names = ["_GET", "_POST", "_COOKIE", "_FILES", "_REQUEST", "_SERVER", "_ENV"];
    for (name, value) in names.into_iter().zip([query.all, fields, cookies, files, all, server, process.clone()]) {
        program::receive(cx, name, value.into());
    }
    outcome
}

#[builtins]
impl Functions {
    #[name("getallheaders")]
    #[name("apache_request_headers")]
    fn getallheaders(cx: &mut Cx) -> Array {
        let mut headers = Array::new();
        for (name, value) in local::<Given>(cx).0.iter() {
            let KeyRef::Str(name) = name else { continue };
            let is_about_body = name.starts_with(b"CONTENT_") && value.as_str().is_some_and(|it| !it.is_empty());
            if let Some(name) = name.strip_prefix(b"HTTP_").or(is_about_body.then_some(name)) {
                let capitalised = |word: &[u8]| {
                    word.iter().take(1).copied().chain(word.iter().skip(1).map(u8::to_ascii_lowercase)).collect()
                };
                let words: Vec<Vec<u8>> = name.split(|&byte| byte == b'_').map(capitalised).collect();
                headers.insert(&Str::from(words.join(&b'-')), value);
            }
        }
        headers
    }

    fn fastcgi_finish_request(cx: &mut Cx) -> Result<bool> {
        creole_php_standard::finish_output(cx)?;
        crate::send_headers(cx)?;
        Ok(crate::finish(cx, true))
    }
}
