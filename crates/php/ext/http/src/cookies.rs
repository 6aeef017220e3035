//! `setcookie` and `setrawcookie`.

use creole_heap::{Array, KeyRef, Str, Value};
use creole_php_runtime::{arrays, convert, errors, throw};
use creole_php_support::{call_named, resolved, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};

const FORBIDDEN: &[u8] = b",; \t\r\n\x0B\x0C";
const FORBIDDEN_IN_WORDS: &str = r#"",", ";", " ", "\t", "\r", "\n", "\013", or "\014""#;
/// The first second of the year 10000.
const TOO_LATE: i64 = 253_402_300_800;

#[derive(Default)]
struct Options {
    expires: i64,
    path: Str,
    domain: Str,
    same_site: Str,
    is_secure: bool,
    is_http_only: bool,
    is_partitioned: bool,
}

fn is_forbidden(text: &[u8]) -> bool {
    text.iter().any(|byte| FORBIDDEN.contains(byte))
}

impl Options {
    fn from_array(cx: &mut Cx, given: &Array) -> Result<Self> {
        let (mut options, function) = (Self::default(), errors::current_function(cx));
        for (key, value) in given.iter() {
            let (KeyRef::Str(key), value) = (key, resolved(cx, value)) else {
                throw!(cx, "ValueError", "{function}(): option array cannot have numeric keys")
            };
            match &key.to_ascii_lowercase()[..] {
                b"expires" => options.expires = convert::to_int(cx, &value)?,
                b"path" => options.path = convert::to_string(cx, &value)?,
                b"domain" => options.domain = convert::to_string(cx, &value)?,
                b"samesite" => options.same_site = convert::to_string(cx, &value)?,
                b"secure" => options.is_secure = convert::to_bool(cx, &value)?,
                b"httponly" => options.is_http_only = convert::to_bool(cx, &value)?,
                b"partitioned" => options.is_partitioned = convert::to_bool(cx, &value)?,
                _ => throw!(cx, "ValueError", "{function}(): option \"{key}\" is invalid"),
            }
        }
        Ok(options)
    }

    fn check(&self, cx: &mut Cx) -> Result<()> {
        let function = errors::current_function(cx);
        if let Some((option, _)) = [("path", &self.path), ("domain", &self.domain)].iter().find(|it| is_forbidden(it.1))
        {
            throw!(cx, "ValueError", "{function}(): \"{option}\" option cannot contain {FORBIDDEN_IN_WORDS}");
        } else if self.expires >= TOO_LATE {
            throw!(cx, "ValueError", "{function}(): \"expires\" option cannot have a year greater than 9999");
        } else if self.is_partitioned && !self.is_secure {
            throw!(cx, "ValueError", "{function}(): \"partitioned\" option cannot be used without \"secure\" option");
        }
        Ok(())
    }
}

fn text_from(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Str> {
    call_named(cx, function, arguments).and_then(|result| convert::to_string(cx, &result))
}

fn set(cx: &mut Cx, name: &Str, value: &Str, options: &Options, is_raw: bool) -> Result<bool> {
    if name.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    } else if is_forbidden(name) || name.contains(&b'=') {
        return Err(value_error(cx, 0, &format!("cannot contain \"=\", {FORBIDDEN_IN_WORDS}")));
    } else if is_raw && is_forbidden(value) {
        return Err(value_error(cx, 1, &format!("cannot contain {FORBIDDEN_IN_WORDS}")));
    }
    options.check(cx)?;
    let (value, expires) = match is_raw {
        _ if value.is_empty() => ("deleted".into(), 1),
        true => (value.clone(), options.expires),
        false => (text_from(cx, "rawurlencode", &[value.into()])?, options.expires),
    };
    let mut line = [b"Set-Cookie: ", &name[..], b"=", &value].concat();
    if expires > 0 {
        let date = text_from(cx, "gmdate", &[r"D, d M Y H:i:s \G\M\T".into(), expires.into()])?;
        let now = std::time::UNIX_EPOCH.elapsed().unwrap_or_default().as_secs() as i64;
        line.extend(format!("; expires={date}; Max-Age={}", (expires - now).max(0)).bytes());
    }
    let attributes: [(&str, &[u8], bool); 6] = [
        ("; path=", &options.path, false),
        ("; domain=", &options.domain, false),
        ("; secure", b"", options.is_secure),
        ("; HttpOnly", b"", options.is_http_only),
        ("; SameSite=", &options.same_site, false),
        ("; Partitioned", b"", options.is_partitioned),
    ];
    for (label, text, _) in attributes.into_iter().filter(|(_, text, is_on)| *is_on || !text.is_empty()) {
        line.extend([label.as_bytes(), text].concat());
    }
    crate::headers::add(cx, &line, false, None)
}

macro_rules! cookie_functions {
    ($($function:ident $is_raw:literal),*) => {
        #[builtins]
        impl Functions {$(
            fn $function(
                cx: &mut Cx,
                name: Str,
                #[default(Str::empty())] value: Str,
                #[default(0.into())] expires_or_options: Value,
                path: Option<Str>,
                domain: Option<Str>,
                secure: Option<bool>,
                httponly: Option<bool>,
            ) -> Result<bool> {
                let options = match arrays::as_array(cx, &expires_or_options)? {
                    Some(_) if path.is_some() || domain.is_some() || secure.is_some() || httponly.is_some() => {
                        let why = "Expects exactly 3 arguments when argument #3 ($expires_or_options) is an array";
                        throw!(cx, "ArgumentCountError", "{}(): {why}", stringify!($function))
                    }
                    Some(given) => Options::from_array(cx, &given)?,
                    None => Options {
                        expires: i64::from_arg(cx, &expires_or_options, 2)?,
                        path: path.unwrap_or_default(),
                        domain: domain.unwrap_or_default(),
                        is_secure: secure == Some(true),
                        is_http_only: httponly == Some(true),
                        ..Options::default()
                    },
                };
                set(cx, &name, &value, &options, $is_raw)
            }
        )*}
    };
}

cookie_functions!(setcookie false, setrawcookie true);
