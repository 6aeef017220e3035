//! The parts of a URL, and percent-encoding.

use crate::strings::escaping::unescape;
use creole_heap::{Array, Str, Value};
use creole_php_support::text::{Scanner, hex_byte};
use creole_php_support::{FALSE, OrFalse, value_error};
use creole_vm::{Cx, Result, builtins};
use std::net::{IpAddr, Ipv4Addr};

#[derive(Default)]
pub struct Url<'a> {
    pub scheme: Option<&'a [u8]>,
    pub host: Option<&'a [u8]>,
    pub port: Option<u16>,
    pub user: Option<&'a [u8]>,
    pub pass: Option<&'a [u8]>,
    pub path: Option<&'a [u8]>,
    pub query: Option<&'a [u8]>,
    pub fragment: Option<&'a [u8]>,
}

fn cut(text: &[u8], at: Option<usize>) -> (&[u8], Option<&[u8]>) {
    at.map_or((text, None), |at| (&text[..at], Some(&text[at + 1..])))
}

impl<'a> Url<'a> {
    pub fn parse(text: &'a [u8]) -> Option<Self> {
        let mut url = Self::default();
        let (scheme, after) = cut(text, memchr::memchr(b':', text));
        let is_scheme =
            !scheme.is_empty() && scheme.iter().all(|byte| byte.is_ascii_alphanumeric() || b"+.-".contains(byte));
        let digits = after.map_or(0, |after| after.iter().take_while(|byte| byte.is_ascii_digit()).count());
        let has_port =
            (1..6).contains(&digits) && after.is_some_and(|after| matches!(after.get(digits), None | Some(b'/')));
        let rest = match after {
            Some(_) if has_port && !scheme.iter().any(|byte| b"?#".contains(byte)) => {
                url.authority(text.strip_prefix(b"//").unwrap_or(text))?
            }
            Some(after) if is_scheme => {
                url.scheme = Some(scheme);
                match after {
                    [] => return Some(url),
                    [b'/', b'/', b'/', _, b':', ..] if scheme.eq_ignore_ascii_case(b"file") => &after[3..],
                    [b'/', b'/', b'/', ..] if scheme.eq_ignore_ascii_case(b"file") => &after[2..],
                    [b'/', b'/', rest @ ..] => url.authority(rest)?,
                    _ => after,
                }
            }
            Some([]) if scheme.is_empty() => return None,
            _ => text.strip_prefix(b"//").map_or(Some(text), |rest| url.authority(rest))?,
        };
        let (rest, fragment) = cut(rest, memchr::memchr(b'#', rest));
        let (path, query) = cut(rest, memchr::memchr(b'?', rest));
        Some(Self { path: (!path.is_empty() || text.is_empty()).then_some(path), query, fragment, ..url })
    }

    /// Reads the login, the host and the port, and gives what follows them.
    fn authority(&mut self, text: &'a [u8]) -> Option<&'a [u8]> {
        let (mut host, rest) = text.split_at(memchr::memchr3(b'/', b'?', b'#', text).unwrap_or(text.len()));
        if let (login, Some(after)) = cut(host, memchr::memrchr(b'@', host)) {
            let (user, pass) = cut(login, memchr::memchr(b':', login));
            (self.user, self.pass, host) = (Some(user), pass, after);
        }
        let (host, port) = cut(host, memchr::memrchr(b':', host).filter(|_| !matches!(host, [b'[', .., b']'])));
        if let Some(port) = port.filter(|port| !port.is_empty()) {
            self.port = Some(Scanner::new(port).number().filter(|_| port.len() <= 5)?.try_into().ok()?);
        }
        self.host = Some(host);
        (!host.is_empty()).then_some(rest)
    }
}

pub fn encode(text: &[u8], is_raw: bool) -> Str {
    let (mut encoded, digit) = (Vec::with_capacity(text.len()), |nibble: u8| b"0123456789ABCDEF"[usize::from(nibble)]);
    text.iter().for_each(|&byte| match byte {
        b' ' if !is_raw => encoded.push(b'+'),
        _ if byte.is_ascii_alphanumeric() || b"-_.".contains(&byte) || (is_raw && byte == b'~') => encoded.push(byte),
        _ => encoded.extend([b'%', digit(byte >> 4), digit(byte & 15)]),
    });
    encoded.into()
}

fn decode_raw(text: &[u8]) -> Str {
    unescape(text, b'%', |rest| hex_byte(rest.rest).inspect(|_| _ = rest.take(2)).or(Some(b'%')))
}

pub fn decode(text: &[u8]) -> Str {
    decode_raw(&text.iter().map(|&byte| if byte == b'+' { b' ' } else { byte }).collect::<Vec<_>>())
}

#[builtins]
impl Functions {
    fn parse_url(cx: &mut Cx, url: Str, #[default(-1)] component: i64) -> Result<Value> {
        let Some(url) = Url::parse(&url) else { return Ok(FALSE) };
        let printable = |part: &[u8]| {
            Str::from(part.iter().map(|&byte| if byte.is_ascii_control() { b'_' } else { byte }).collect::<Vec<_>>())
        };
        let text = |part: Option<&[u8]>| Value::from(part.map(printable));
        let parts = [
            ("scheme", text(url.scheme)),
            ("host", text(url.host)),
            ("port", url.port.map(i64::from).into()),
            ("user", text(url.user)),
            ("pass", text(url.pass)),
            ("path", text(url.path)),
            ("query", text(url.query)),
            ("fragment", text(url.fragment)),
        ];
        if component >= 0 {
            let part = parts.get(component as usize).map(|(_, part)| part.clone());
            return part.ok_or_else(|| {
                value_error(cx, 1, &format!("must be a valid URL component identifier, {component} given"))
            });
        }
        let mut all = Array::new();
        parts.into_iter().filter(|(_, part)| !part.is_null()).for_each(|(key, part)| all.put(key, part));
        Ok(all.into())
    }

    fn urlencode(string: Str) -> Str {
        encode(&string, false)
    }

    fn rawurlencode(string: Str) -> Str {
        encode(&string, true)
    }

    fn urldecode(string: Str) -> Str {
        decode(&string)
    }

    fn rawurldecode(string: Str) -> Str {
        decode_raw(&string)
    }

    fn ip2long(ip: Str) -> Value {
        ip.lossy().parse::<Ipv4Addr>().ok().map(u32::from).or_false()
    }

    fn long2ip(ip: i64) -> String {
        Ipv4Addr::from(ip as u32).to_string()
    }

    fn inet_pton(ip: Str) -> Value {
        ip.lossy()
            .parse()
            .ok()
            .map(|address| match address {
                IpAddr::V4(address) => Str::new(&address.octets()),
                IpAddr::V6(address) => Str::new(&address.octets()),
            })
            .or_false()
    }

    fn inet_ntop(ip: Str) -> Value {
        let address =
            <[u8; 4]>::try_from(&ip[..]).map(IpAddr::from).or(<[u8; 16]>::try_from(&ip[..]).map(IpAddr::from));
        address.ok().map(|address| address.to_string()).or_false()
    }
}
