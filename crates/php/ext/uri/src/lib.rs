//! PHP's `uri` extension. Its classes keep their parts in arrays, which these methods make.

use creole_heap::{Array, Str, Value};
use creole_php_runtime::Library;
use creole_php_support::{methods, record};
use creole_vm::builtins;
use fluent_uri::{Uri, UriRef};
use url::{ParseError, Url, quirks};

pub static LIBRARY: Library = Library {
    name: "uri",
    classes: &[include_str!("common.php"), include_str!("rfc3986.php"), include_str!("whatwg.php")],
    native_classes: &[
        methods("Uri\\Rfc3986\\Uri", &[], Generic::BUILTINS),
        methods("Uri\\WhatWg\\Url", &[], Web::BUILTINS),
    ],
    ..Library::EMPTY
};

fn generic_parts(uri: UriRef<&str>) -> Option<Array> {
    let authority = uri.authority();
    let port =
        authority.and_then(|it| it.port()).filter(|port| !port.is_empty()).map(|port| port.as_str().parse::<i64>());
    Some(record! {
        "scheme" => uri.scheme().map(|it| it.as_str()), "userinfo" => authority.and_then(|it| it.userinfo()).map(|it| it.as_str()),
        "host" => authority.map(|it| it.host()), "port" => port.transpose().ok()?, "path" => uri.path().as_str(),
        "query" => uri.query().map(|it| it.as_str()), "fragment" => uri.fragment().map(|it| it.as_str()), "text" => uri.as_str(),
    })
}

#[builtins]
impl Generic {
    /// The parts as they are written, or with `$normal` in their normal form. Null if the text is not valid.
    fn __parts(_class: &Value, text: Str, normal: bool) -> Option<Array> {
        let uri = UriRef::parse(text.to_str()?).ok()?;
        if normal { generic_parts(uri.normalize().borrow()) } else { generic_parts(uri) }
    }

    fn __resolve(_class: &Value, text: Str, base: Str) -> Option<String> {
        let base = Uri::parse(base.to_str()?.split('#').next()?).ok()?;
        UriRef::parse(text.to_str()?).ok()?.resolve_against(&base).ok().map(Uri::into_string)
    }
}

fn web_parts(url: &Url) -> Value {
    let filled = |text: &str| (!text.is_empty()).then(|| Str::from(text));
    record! {
        "scheme" => url.scheme(), "username" => filled(url.username()), "password" => url.password(),
        "host" => url.host_str().or(url.has_authority().then_some("")), "port" => url.port().map(i64::from), "path" => url.path(), "query" => url.query(),
        "fragment" => url.fragment(), "text" => url.as_str(), "unicode" => url.domain().map(|domain| idna::domain_to_unicode(domain).0),
    }.into()
}

#[builtins]
impl Web {
    /// The parts, or the name of the error.
    fn __parts(_class: &Value, text: Str, base: Option<Str>) -> Value {
        let base = base.and_then(|base| Url::parse(&base.lossy()).ok());
        Url::options().base_url(base.as_ref()).parse(&text.lossy()).map_or_else(
            |error| {
                Value::from(match error {
                    ParseError::EmptyHost => "HostMissing",
                    ParseError::IdnaError | ParseError::InvalidDomainCharacter => "DomainInvalidCodePoint",
                    ParseError::InvalidPort => "PortInvalid",
                    ParseError::InvalidIpv4Address => "Ipv4OutOfRangePart",
                    ParseError::InvalidIpv6Address => "Ipv6InvalidCodePoint",
                    _ => "MissingSchemeNonRelativeUrl",
                })
            },
            |url| web_parts(&url),
        )
    }

    /// The parts after one has been set. Null if the value is not valid.
    fn __changed(_class: &Value, text: Str, part: Str, value: Str) -> Option<Value> {
        let (mut url, value) = (Url::parse(&text.lossy()).ok()?, &*value.lossy());
        match &part[..] {
            b"scheme" => {
                _ = Url::parse(&format!("{}://host", value.split(':').next()?))
                    .ok()
                    .map(|_| quirks::set_protocol(&mut url, value))?
            }
            b"username" => _ = quirks::set_username(&mut url, value),
            b"password" => _ = quirks::set_password(&mut url, value),
            b"host" => quirks::set_hostname(&mut url, value).ok()?,
            b"port" => {
                (value.is_empty() || value.parse::<u16>().is_ok()).then(|| _ = quirks::set_port(&mut url, value))?
            }
            b"path" => quirks::set_pathname(&mut url, value),
            b"query" => quirks::set_search(&mut url, value),
            _ => quirks::set_hash(&mut url, value),
        }
        Some(web_parts(&url))
    }
}
