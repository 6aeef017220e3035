//! The head of a request, and how a response changes the next one.

use crate::constants::*;
use crate::digest;
use crate::errors::{Outcome, failure};
use crate::options::{METHOD, Options};
use crate::program::Program;
use crate::route::{self, Route};
use crate::upload::Upload;
use creole_heap::Str;
use creole_php_client::head::{Head, value_of};
use creole_php_client::target::{Target, basic};
use creole_php_runtime::convert;
use creole_php_support::call_named;
use creole_vm::{Cx, Result};

/// The name of a header, and its value.
type Condition = (&'static str, Option<Vec<u8>>);

pub struct Request {
    pub target: Target,
    pub upload: Option<Upload>,
    /// The first target, which alone gets the program's secrets.
    origin: Target,
    method: Str,
    referer: Option<Str>,
    /// The server's `WWW-Authenticate`, once it has asked.
    challenge: Option<Vec<u8>>,
}

/// Whether a line that the program gave is about a header: `Name: value`, `Name:` for none, or `Name;` for an empty one.
fn is_about(line: &[u8], name: &str) -> bool {
    line.split_at_checked(name.len())
        .is_some_and(|(own, rest)| own.eq_ignore_ascii_case(name.as_bytes()) && matches!(rest, [b':' | b';', ..]))
}

fn as_sent(line: &[u8]) -> Option<Vec<u8>> {
    match line.iter().position(|&byte| byte == b':') {
        Some(at) => (at > 0 && !line[at + 1..].trim_ascii().is_empty()).then(|| line.into()),
        None => line.trim_ascii_end().strip_suffix(b";").map(|name| [name, b":"].concat()),
    }
}

/// Escapes what may not be in a request's line.
fn on_wire(text: &[u8]) -> Vec<u8> {
    text.iter()
        .flat_map(|&byte| if byte.is_ascii_graphic() { vec![byte] } else { format!("%{byte:02x}").into() })
        .collect()
}

impl Request {
    pub fn first(cx: &mut Cx, options: &Options) -> Outcome<Self> {
        let target = route::first_target(options)?;
        let method = match options.number(METHOD) {
            _ if options.is_on(CURLOPT_NOBODY) => "HEAD",
            Some(CURLOPT_POST) => "POST",
            Some(CURLOPT_UPLOAD) => "PUT",
            _ => "GET",
        };
        let (upload, referer) = (Upload::of(cx, options)?, options.words(CURLOPT_REFERER));
        Ok(Self { origin: target.clone(), target, upload, method: method.into(), referer, challenge: None })
    }

    pub fn method(&self, options: &Options) -> Str {
        options.words(CURLOPT_CUSTOMREQUEST).unwrap_or(self.method.clone())
    }

    fn is_trusted(&self, options: &Options) -> bool {
        self.target.has_origin_of(&self.origin) || options.is_on(CURLOPT_UNRESTRICTED_AUTH)
    }

    fn login(&self, options: &Options) -> Option<[Vec<u8>; 2]> {
        let given = route::login(options, CURLOPT_USERNAME).or(self.origin.login.clone());
        given.filter(|_| self.is_trusted(options)).or(self.target.login.clone())
    }

    fn authorization(&self, cx: &mut Cx, options: &Options, resource: &[u8]) -> Result<Option<Vec<u8>>> {
        let allowed = options.number(CURLOPT_HTTPAUTH).unwrap_or(CURLAUTH_BASIC);
        let token =
            options.words(CURLOPT_XOAUTH2_BEARER).filter(|_| allowed == CURLAUTH_BEARER && self.is_trusted(options));
        Ok(match (self.login(options), &self.challenge) {
            _ if let Some(token) = token => Some([&b"Bearer "[..], &token].concat()),
            (Some(login), Some(challenge)) if challenge.to_ascii_lowercase().starts_with(b"digest") => {
                Some(digest::answer(cx, &challenge[6..], &login, &self.method(options), resource)?)
            }
            (Some(login), challenge) if challenge.is_some() || allowed == CURLAUTH_BASIC => Some(basic(&login).into()),
            _ => None,
        })
    }

    /// Takes up a server's demand to authenticate, if there is an answer that has not been tried.
    pub fn accept_challenge(&mut self, options: &Options, head: &Head) -> bool {
        let allowed = options.number(CURLOPT_HTTPAUTH).unwrap_or(CURLAUTH_BASIC);
        if head.status() != 401
            || self.challenge.is_some()
            || allowed == CURLAUTH_BASIC
            || self.login(options).is_none()
        {
            return false;
        }
        let schemes =
            [(CURLAUTH_DIGEST, "digest"), (CURLAUTH_BASIC, "basic")].into_iter().filter(|it| allowed & it.0 != 0);
        let offered =
            |name: &str| head.all("www-authenticate").find(|it| it.to_ascii_lowercase().starts_with(name.as_bytes()));
        self.challenge = schemes.filter_map(|it| offered(it.1)).next().map(Vec::from);
        self.challenge.is_some()
    }

    pub fn redirect(&mut self, options: &Options, target: Option<Target>, status: i64, count: i64) -> Outcome<()> {
        let most = options.number(CURLOPT_MAXREDIRS).unwrap_or(20);
        if (0..=count).contains(&most) {
            return Err(failure(CURLE_TOO_MANY_REDIRECTS, format!("Maximum ({most}) redirects followed")));
        }
        let allowed =
            [CURLOPT_PROTOCOLS, CURLOPT_REDIR_PROTOCOLS].map(|it| options.number(it).unwrap_or(CURLPROTO_ALL));
        let target = route::checked(target)?;
        route::check_protocol(&target.scheme, allowed[0] & allowed[1] & !CURLPROTO_FILE)?;
        let keeps_post =
            matches!(status, 301..=303) && options.number(CURLOPT_POSTREDIR).unwrap_or(0) >> (status - 301) & 1 != 0;
        let is_post = self.method == "POST";
        if (is_post && matches!(status, 301..=303) && !keeps_post) || (self.method == "PUT" && status == 303) {
            (self.method, self.upload) = ("GET".into(), None);
        }
        if options.is_on(CURLOPT_AUTOREFERER) {
            self.referer = Some(self.target.url().into());
        }
        (self.target, self.challenge) = (target, None);
        Ok(())
    }

    /// The lines that the program gave, without those that are not for this target.
    fn given_lines<'a>(&self, options: &'a Options, route: &Route) -> Vec<&'a Str> {
        let for_proxy = options.list(CURLOPT_PROXYHEADER).filter(|_| route.proxy.is_some() && !route.is_tunnelled);
        let is_dropped = |line: &Str| {
            (!self.is_trusted(options) && (is_about(line, "authorization") || is_about(line, "cookie")))
                || (is_about(line, "host") && !self.target.host.eq_ignore_ascii_case(&self.origin.host))
                || (is_about(line, "content-length")
                    && self.upload.is_none()
                    && options.number(METHOD) == Some(CURLOPT_POST))
        };
        options.list(CURLOPT_HTTPHEADER).chain(for_proxy).filter(|line| !is_dropped(line)).collect()
    }

    fn condition(cx: &mut Cx, options: &Options) -> Result<Option<Condition>> {
        let name = match options.number(CURLOPT_TIMECONDITION) {
            Some(CURL_TIMECOND_IFMODSINCE) => "If-Modified-Since",
            Some(CURL_TIMECOND_IFUNMODSINCE) => "If-Unmodified-Since",
            _ => return Ok(None),
        };
        let date = call_named(
            cx,
            "gmdate",
            &["D, d M Y H:i:s \\G\\M\\T".into(), options.number(CURLOPT_TIMEVALUE).unwrap_or(0).into()],
        )?;
        Ok(Some((name, Some(convert::to_string(cx, &date)?.to_vec()))))
    }

    /// The headers that describe the body. They also decide how it is sent.
    fn body_lines(&mut self, given: &mut Vec<&Str>) -> Vec<Vec<u8>> {
        let Some(upload) = &mut self.upload else { return Vec::new() };
        let value = |name| given.iter().find_map(|line| value_of(line, name)).map(Vec::from);
        let (coding, length, kind) = (value("transfer-encoding"), value("content-length"), value("content-type"));
        upload.size = upload.size.or(length.as_ref().and_then(|digits| str::from_utf8(digits).ok()?.parse().ok()));
        upload.is_chunked =
            upload.size.is_none() || coding.as_ref().is_some_and(|it| it.eq_ignore_ascii_case(b"chunked"));
        let mut lines = Vec::from_iter(match upload.size.filter(|_| !upload.is_chunked) {
            Some(size) => length.is_none().then(|| format!("Content-Length: {size}").into()),
            None => coding.is_none_or(|it| it.is_empty()).then(|| b"Transfer-Encoding: chunked".into()),
        });
        if let Some(boundary) = &upload.boundary {
            given.retain(|line| !is_about(line, "content-type"));
            let kind = kind.filter(|it| !it.is_empty()).unwrap_or(b"multipart/form-data".into());
            lines.push([&b"Content-Type: "[..], &kind, b"; boundary=", boundary.as_bytes()].concat());
        } else if self.method == "POST" && kind.is_none() {
            lines.push(b"Content-Type: application/x-www-form-urlencoded".into());
        }
        lines
    }

    pub fn head(&mut self, cx: &mut Cx, program: &Program<'_>, route: &Route) -> Result<Vec<u8>> {
        let (options, proxy) = (&program.options, route.proxy.as_ref().filter(|_| !route.is_tunnelled));
        let resource = on_wire(&if proxy.is_some() { self.target.url() } else { self.target.resource() });
        let resource = options.words(CURLOPT_REQUEST_TARGET).map_or(resource, |it| it.to_vec());
        let version =
            if options.number(CURLOPT_HTTP_VERSION) == Some(CURL_HTTP_VERSION_1_0) { b"HTTP/1.0" } else { b"HTTP/1.1" };
        let mut lines = vec![[&self.method(options), &resource[..], version].join(&b' ')];
        let text = |option| options.words(option).map(|it| it.to_vec());
        let mut cookies = program.easy.jar(cx).borrow().pairs(&self.target);
        cookies.extend(text(CURLOPT_COOKIE).filter(|_| self.is_trusted(options)));
        let resumed = options.positive(CURLOPT_RESUME_FROM).map(|start| format!("{start}-").into_bytes());
        let codings = options.text(CURLOPT_ENCODING).map(|_| text(CURLOPT_ENCODING).unwrap_or(b"deflate, gzip".into()));
        let usual = [
            ("Host", Some(self.target.authority().into())),
            ("Proxy-Authorization", proxy.and_then(|it| it.login.as_ref()).map(|login| basic(login).into())),
            ("Authorization", self.authorization(cx, options, &resource)?),
            ("Range", resumed.or(text(CURLOPT_RANGE)).map(|range| [&b"bytes="[..], &range].concat())),
            ("User-Agent", text(CURLOPT_USERAGENT)),
            ("Accept", Some(b"*/*".into())),
            ("Accept-Encoding", codings),
            ("Referer", self.referer.as_ref().map(|it| it.to_vec())),
            ("Proxy-Connection", proxy.map(|_| b"Keep-Alive".into())),
            ("Cookie", (!cookies.is_empty()).then(|| cookies.join(&b"; "[..]))),
        ];
        let mut given = self.given_lines(options, route);
        given.sort_by_key(|line| !is_about(line, "host"));
        lines.extend(given.first().filter(|line| is_about(line, "host")).and_then(|line| as_sent(line)));
        for (name, value) in usual.into_iter().chain(Self::condition(cx, options)?) {
            let value = value.filter(|_| !given.iter().any(|line| is_about(line, name)));
            lines.extend(value.map(|value| [name.as_bytes(), b": ", &value].concat()));
        }
        let body_lines = self.body_lines(&mut given);
        lines.extend(given.iter().filter(|line| !is_about(line, "host")).filter_map(|line| as_sent(line)));
        lines.extend(body_lines.into_iter().chain([b"\r\n".into()]));
        Ok(lines.join(&b"\r\n"[..]))
    }
}
