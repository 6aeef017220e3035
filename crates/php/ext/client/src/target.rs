//! The URL of a request.

use base64::prelude::{BASE64_STANDARD, Engine};
use creole_php_standard::url::Url;
use creole_php_support::text::hex_byte;

#[derive(Clone, Default, PartialEq)]
pub struct Target {
    /// In lower case.
    pub scheme: String,
    /// An IPv6 address has its brackets.
    pub host: String,
    pub given_port: Option<u16>,
    /// The user and the password, decoded.
    pub login: Option<[Vec<u8>; 2]>,
    pub path: Vec<u8>,
    pub query: Option<Vec<u8>>,
}

pub fn percent_decoded(mut text: &[u8]) -> Vec<u8> {
    let mut plain = Vec::new();
    while let Some(&first) = text.split_off_first() {
        let byte = text.get(..2).filter(|_| first == b'%').and_then(hex_byte);
        plain.push(byte.inspect(|_| text = &text[2..]).unwrap_or(first));
    }
    plain
}

/// The value of an `Authorization` header.
pub fn basic([user, password]: &[Vec<u8>; 2]) -> String {
    format!("Basic {}", BASE64_STANDARD.encode([&user[..], password].join(&b':')))
}

/// RFC 3986, 5.2.4.
pub fn without_dots(path: &[u8]) -> Vec<u8> {
    let mut kept: Vec<&[u8]> = vec![b""];
    let mut steps = path.split(|&byte| byte == b'/').skip(1).peekable();
    while let Some(step) = steps.next() {
        if step == b".." && kept.len() > 1 {
            kept.pop();
        }
        if !matches!(step, b"." | b"..") {
            kept.push(step);
        } else if steps.peek().is_none() {
            kept.push(b"");
        }
    }
    kept.join(&b'/')
}

impl Target {
    /// Control characters become underscores, so that no part can end a line of the request.
    pub fn parse(url: &[u8]) -> Option<Self> {
        let url = Vec::from_iter(url.iter().map(|&byte| if byte.is_ascii_control() { b'_' } else { byte }));
        let parts = Url::parse(&url)?;
        Some(Self {
            scheme: String::from_utf8_lossy(parts.scheme?).to_ascii_lowercase(),
            host: String::from_utf8_lossy(parts.host?).into(),
            given_port: parts.port,
            login: parts.user.map(|user| [user, parts.pass.unwrap_or_default()].map(percent_decoded)),
            path: parts.path.unwrap_or(b"/").into(),
            query: parts.query.map(Vec::from),
        })
    }

    pub fn is_secure(&self) -> bool {
        self.scheme == "https"
    }

    pub fn is_http(&self) -> bool {
        self.is_secure() || self.scheme == "http"
    }

    fn default_port(&self) -> u16 {
        if self.is_secure() { 443 } else { 80 }
    }

    pub fn port(&self) -> u16 {
        self.given_port.unwrap_or(self.default_port())
    }

    pub fn address(&self) -> String {
        format!("{}:{}", self.host, self.port())
    }

    /// The value of a `Host` header.
    pub fn authority(&self) -> String {
        if self.port() == self.default_port() { self.host.clone() } else { self.address() }
    }

    pub fn has_origin_of(&self, other: &Self) -> bool {
        self.scheme == other.scheme && self.port() == other.port() && self.host.eq_ignore_ascii_case(&other.host)
    }

    /// The path and the query.
    pub fn resource(&self) -> Vec<u8> {
        self.query.as_ref().map_or(self.path.clone(), |query| [&self.path[..], query].join(&b'?'))
    }

    /// All but the login.
    pub fn url(&self) -> Vec<u8> {
        [format!("{}://{}", self.scheme, self.authority()).as_bytes(), &self.resource()].concat()
    }

    /// Where a `Location` header leads. The login goes along only if that names no host.
    pub fn join(&self, location: &[u8]) -> Option<Self> {
        let scheme_length = location.iter().take_while(|it| it.is_ascii_alphanumeric() || b"+-.".contains(it)).count();
        let before = match location {
            _ if location[scheme_length..].starts_with(b"://") => return Self::parse(location),
            [b'/', b'/', ..] => return Self::parse(&[self.scheme.as_bytes(), location].join(&b':')),
            [b'/', ..] => Vec::new(),
            [] | [b'#', ..] => self.resource(),
            [b'?', ..] => self.path.clone(),
            _ => self.path[..memchr::memrchr(b'/', &self.path).map_or(0, |at| at + 1)].into(),
        };
        let Self { path, query, .. } = Self::parse(&[b"http://host", &before[..], location].concat())?;
        Some(Self { path: without_dots(&path), query, ..self.clone() })
    }
}
