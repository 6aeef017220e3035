//! The cookie engine (RFC 6265), and Netscape's file of cookies.

use crate::constants::*;
use crate::easy::Easy;
use creole_heap::Str;
use creole_php_client::head::value_of;
use creole_php_client::target::Target;
use creole_php_support::{Path, call_named};
use creole_vm::{Cx, Result};
use std::net::IpAddr;

const LONGEST_COOKIE: usize = 4096;
const MOST_COOKIES: usize = 3000;

#[derive(Clone, Default)]
struct Cookie {
    domain: String,
    takes_subdomains: bool,
    path: String,
    is_secure: bool,
    is_http_only: bool,
    /// 0 for one that lasts for the session.
    expires: i64,
    name: String,
    value: Vec<u8>,
}

#[derive(Clone, Default)]
pub struct Jar {
    pub is_on: bool,
    cookies: Vec<Cookie>,
}

fn now() -> i64 {
    std::time::UNIX_EPOCH.elapsed().map_or(0, |it| it.as_secs() as i64)
}

pub fn parse_date(cx: &mut Cx, text: &[u8]) -> Result<Option<i64>> {
    Ok(call_named(cx, "strtotime", &[Str::new(text).into()])?.as_int())
}

fn lossy(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).into()
}

impl Cookie {
    fn is_for_host(&self, host: &str) -> bool {
        let host = host.to_ascii_lowercase();
        let is_below = host.strip_suffix(&self.domain).is_some_and(|rest| rest.ends_with('.'));
        self.domain.is_empty()
            || host == self.domain
            || (self.takes_subdomains && is_below && host.parse::<IpAddr>().is_err())
    }

    fn is_for(&self, target: &Target) -> bool {
        let rest = target.path.strip_prefix(self.path.as_bytes());
        rest.is_some_and(|rest| matches!(rest, [] | [b'/', ..]) || self.path.ends_with('/'))
            && self.is_for_host(&target.host)
            && (!self.is_secure || target.is_secure() || ["localhost", "127.0.0.1", "[::1]"].contains(&&*target.host))
    }

    fn is_alive(&self) -> bool {
        self.expires == 0 || self.expires > now()
    }

    /// From a header's value. A server may only set those that would come back to it.
    fn parse(cx: &mut Cx, text: &[u8], origin: Option<&Target>) -> Result<Option<Self>> {
        let mut fields = text.split(|&byte| byte == b';').map(|field| {
            let mut parts = field.splitn(2, |&byte| byte == b'=').map(<[u8]>::trim_ascii);
            (lossy(parts.next().unwrap_or_default()), parts.next())
        });
        let is_sound = text.len() <= LONGEST_COOKIE && !text.iter().any(u8::is_ascii_control);
        let Some((name, Some(value))) = fields.next().filter(|it| is_sound && !it.0.is_empty()) else {
            return Ok(None);
        };
        let folder = origin.and_then(|it| Some(lossy(&it.path[..=it.path.iter().rposition(|&byte| byte == b'/')?])));
        let domain = origin.map(|it| it.host.to_ascii_lowercase()).unwrap_or_default();
        let mut cookie =
            Self { domain, path: folder.unwrap_or("/".into()), name, value: value.into(), ..Self::default() };
        let mut lifetime = None;
        for (key, value) in fields.map(|(key, value)| (key.to_ascii_lowercase(), lossy(value.unwrap_or_default()))) {
            match &*key {
                "domain" if !value.trim_matches('.').is_empty() => {
                    cookie.domain = value.trim_start_matches('.').to_ascii_lowercase();
                    cookie.takes_subdomains = cookie.domain.contains('.') && cookie.domain.parse::<IpAddr>().is_err();
                }
                "path" if value.starts_with('/') => cookie.path = value,
                "secure" => cookie.is_secure = true,
                "httponly" => cookie.is_http_only = true,
                "max-age" => lifetime = value.parse::<i64>().ok(),
                "expires" => cookie.expires = parse_date(cx, value.as_bytes())?.map_or(0, |time| time.max(1)),
                _ => {}
            }
        }
        cookie.expires = lifetime.map_or(cookie.expires, |seconds| now().saturating_add(seconds).max(1));
        Ok(Some(cookie).filter(|it| origin.is_none_or(|origin| it.is_for_host(&origin.host))))
    }

    fn of_line(line: &[u8]) -> Option<Self> {
        let rest = line.strip_prefix(b"#HttpOnly_");
        let fields = Vec::from_iter(rest.unwrap_or(line).split(|&byte| byte == b'\t'));
        let &[domain, takes_subdomains, path, is_secure, expires, name, value] = &fields[..] else { return None };
        (!domain.starts_with(b"#")).then_some(Self {
            domain: lossy(domain).trim_start_matches('.').to_ascii_lowercase(),
            takes_subdomains: takes_subdomains == b"TRUE",
            path: lossy(path),
            is_secure: is_secure == b"TRUE",
            is_http_only: rest.is_some(),
            expires: lossy(expires).parse().ok()?,
            name: lossy(name),
            value: value.into(),
        })
    }

    fn line(&self) -> Str {
        let Self { domain, path, expires, name, .. } = self;
        let [subdomains, secure] = [self.takes_subdomains, self.is_secure].map(|it| if it { "TRUE" } else { "FALSE" });
        let (mark, dot) =
            (if self.is_http_only { "#HttpOnly_" } else { "" }, if self.takes_subdomains { "." } else { "" });
        let start = format!("{mark}{dot}{domain}\t{subdomains}\t{path}\t{secure}\t{expires}\t{name}\t");
        [start.as_bytes(), &self.value].concat().into()
    }
}

impl Jar {
    fn add(&mut self, new: Cookie) {
        self.cookies.retain(|old| (&old.name, &old.domain, &old.path) != (&new.name, &new.domain, &new.path));
        if new.is_alive() && self.cookies.len() < MOST_COOKIES {
            self.cookies.push(new);
        }
    }

    pub fn lines(&self) -> Vec<Str> {
        self.cookies.iter().filter(|it| it.is_alive()).map(Cookie::line).collect()
    }

    /// Each as `name=value`, those of longer paths first.
    pub fn pairs(&self, target: &Target) -> Vec<Vec<u8>> {
        let mut chosen = Vec::from_iter(self.cookies.iter().rev().filter(|it| it.is_alive() && it.is_for(target)));
        chosen.sort_by_key(|it| std::cmp::Reverse((it.path.len(), it.domain.len(), it.name.len())));
        chosen.iter().map(|it| [it.name.as_bytes(), &it.value].join(&b'=')).collect()
    }
}

pub fn receive(cx: &mut Cx, easy: &Easy, text: &[u8], origin: &Target) -> Result<()> {
    if easy.jar(cx).borrow().is_on {
        Cookie::parse(cx, text, Some(origin))?.into_iter().for_each(|cookie| easy.jar(cx).borrow_mut().add(cookie));
    }
    Ok(())
}

fn read_line(cx: &mut Cx, line: &[u8]) -> Result<Option<Cookie>> {
    value_of(line, "set-cookie").map_or_else(|| Ok(Cookie::of_line(line)), |text| Cookie::parse(cx, text, None))
}

/// Reads the files that the program has named, and starts the engine if it is wanted.
pub fn load(cx: &mut Cx, easy: &Easy) -> Result<()> {
    let (files, jar, options) =
        (std::mem::take(&mut easy.state.borrow_mut().cookie_files), easy.jar(cx), easy.options(cx));
    jar.borrow_mut().is_on |= !files.is_empty() || options.get(CURLOPT_COOKIEJAR).is_some();
    for text in files.iter().filter_map(creole_php_openssl::credentials::read_file) {
        for line in text.split(|&byte| byte == b'\n').map(|line| line.strip_suffix(b"\r").unwrap_or(line)) {
            let cookie = read_line(cx, line)?.filter(|it| it.expires != 0 || !options.is_on(CURLOPT_COOKIESESSION));
            cookie.into_iter().for_each(|cookie| jar.borrow_mut().add(cookie));
        }
    }
    Ok(())
}

/// As in libcurl, a file that cannot be written is no error.
pub fn save(cx: &mut Cx, easy: &Easy) {
    if let Some(path) = easy.options(cx).words(CURLOPT_COOKIEJAR) {
        let lines = easy.jar(cx).borrow().lines().into_iter().flat_map(|line| [&line[..], b"\n"].concat());
        drop(std::fs::write(Path(path), Vec::from_iter("# Netscape HTTP Cookie File\n\n".bytes().chain(lines))));
    }
}

/// Does what `CURLOPT_COOKIELIST` says.
pub fn obey(cx: &mut Cx, easy: &Easy, command: &[u8]) -> Result<()> {
    let jar = easy.jar(cx);
    match &command.to_ascii_uppercase()[..] {
        b"ALL" => jar.borrow_mut().cookies.clear(),
        b"SESS" => jar.borrow_mut().cookies.retain(|it| it.expires != 0),
        b"FLUSH" => save(cx, easy),
        b"RELOAD" => load(cx, easy)?,
        _ => {
            read_line(cx, command)?.into_iter().for_each(|cookie| jar.borrow_mut().add(cookie));
            jar.borrow_mut().is_on = true;
        }
    }
    Ok(())
}
