//! The request that a context's `http` options describe.

use crate::head::value_of;
use crate::target::{Target, basic};
use creole_heap::{Str, Value};
use creole_php_runtime::{arrays, convert};
use creole_php_streams::context;
use creole_php_support::{ini, notice, resolved};
use creole_vm::{Cx, Result};

pub struct Options<'a>(pub &'a Value);

impl Options<'_> {
    pub fn get(&self, name: &str) -> Option<Value> {
        Some(context::option(self.0, "http", name)).filter(|value| !value.is_null())
    }

    pub fn text(&self, name: &str) -> Option<Str> {
        self.get(name)?.as_str().cloned()
    }

    pub fn is_on(&self, cx: &mut Cx, name: &str) -> Result<Option<bool>> {
        self.get(name).map(|value| convert::to_bool(cx, &value)).transpose()
    }

    fn header_lines(&self, cx: &mut Cx) -> Result<Vec<Vec<u8>>> {
        let given = self.get("header").unwrap_or(Value::NULL);
        let pieces = arrays::as_array(cx, &given)?.unwrap_or_else(|| [&given].into_iter().collect());
        let pieces = pieces.values().filter_map(|piece| Some(resolved(cx, piece).as_str()?.to_vec()));
        let text = Vec::from_iter(pieces).join(&b"\r\n"[..]);
        let lines = text.trim_ascii().split(|&byte| byte == b'\n').filter(|_| !text.trim_ascii().is_empty());
        Ok(lines.map(|line| line.strip_suffix(b"\r").unwrap_or(line).into()).collect())
    }
}

pub struct Request {
    pub target: Target,
    method: Str,
    headers: Vec<Vec<u8>>,
    content: Str,
}

impl Request {
    pub fn new(cx: &mut Cx, target: Target, options: &Options<'_>) -> Result<Self> {
        let method = options.text("method").filter(|it| !it.is_empty()).unwrap_or("GET".into());
        Ok(Self {
            target,
            method,
            headers: options.header_lines(cx)?,
            content: options.text("content").unwrap_or_default(),
        })
    }

    fn has(&self, name: &str) -> bool {
        self.headers.iter().any(|line| value_of(line, name).is_some())
    }

    fn remove(&mut self, names: &[&str]) {
        self.headers.retain(|line| names.iter().all(|name| value_of(line, name).is_none()));
    }

    pub fn redirect(&mut self, target: Target, status: i64) {
        if !matches!(status, 307 | 308) {
            self.remove(&["content-length", "content-type"]);
            self.content = Str::empty();
            if self.method != "HEAD" {
                self.method = "GET".into();
            }
        }
        self.target = target;
    }

    /// What asks a proxy for a tunnel.
    pub fn tunnel(&self) -> Vec<u8> {
        let login = self.headers.iter().find(|line| value_of(line, "proxy-authorization").is_some());
        let login = login.map(|line| [line, &b"\r\n"[..]].concat()).unwrap_or_default();
        [format!("CONNECT {} HTTP/1.0\r\n", self.target.address()).as_bytes(), &login, b"\r\n"].concat()
    }

    pub fn bytes(&self, cx: &mut Cx, options: &Options<'_>, is_tunnelled: bool) -> Result<Vec<u8>> {
        let version = options.get("protocol_version").map_or(Ok(1.1), |it| convert::to_float(cx, &it))?;
        let is_whole = options.is_on(cx, "request_fulluri")? == Some(true);
        let resource = if is_whole { self.target.url() } else { self.target.resource() };
        let mut lines = vec![[&self.method, &resource[..], format!("HTTP/{version:.1}").as_bytes()].join(&b' ')];
        let agent = options.text("user_agent").unwrap_or_else(|| ini::text(cx, "user_agent"));
        let needs_length = !self.content.is_empty() || ["POST", "PUT", "PATCH"].into_iter().any(|it| self.method == it);
        let usual = [
            ("Authorization", self.target.login.as_ref().map(basic).unwrap_or_default().into()),
            ("From", ini::text(cx, "from")),
            ("Host", self.target.authority().into()),
            ("Connection", "close".into()),
            ("User-Agent", agent),
            ("Content-Length", if needs_length { self.content.len().to_string().into() } else { Str::empty() }),
        ];
        let usual = usual.iter().filter(|(name, value)| !value.is_empty() && !self.has(name));
        lines.extend(usual.map(|(name, value)| [name.as_bytes(), b": ", value].concat()));
        let is_for_proxy = |line: &[u8]| is_tunnelled && value_of(line, "proxy-authorization").is_some();
        lines.extend(self.headers.iter().filter(|line| !is_for_proxy(line)).cloned());
        if !self.content.is_empty() && !self.has("content-type") {
            lines.push(b"Content-Type: application/x-www-form-urlencoded".into());
            notice(cx, "Content-type not specified assuming application/x-www-form-urlencoded")?;
        }
        lines.extend([Vec::new(), self.content.to_vec()]);
        Ok(lines.join(&b"\r\n"[..]))
    }
}
