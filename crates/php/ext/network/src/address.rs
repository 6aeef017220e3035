//! The addresses of sockets, such as `tcp://host:80` and `unix:///path`.

use crate::crypto;
use creole_heap::Str;
use socket2::{SockAddr, Type};
use std::ffi::OsStr;
use std::io;
use std::net::ToSocketAddrs;
use std::os::unix::ffi::OsStrExt;

pub struct Transport {
    pub scheme: &'static str,
    /// What `stream_get_meta_data` calls its streams.
    pub label: &'static str,
    pub kind: Type,
    is_local: bool,
    /// The versions of TLS that it starts at once, as a server's `STREAM_CRYPTO_METHOD`.
    pub crypto: Option<i64>,
}

const fn tcp(scheme: &'static str, crypto: Option<i64>) -> Transport {
    Transport { scheme, label: "tcp_socket/ssl", kind: Type::STREAM, is_local: false, crypto }
}

pub static TRANSPORTS: [Transport; 8] = [
    tcp("tcp", None),
    Transport { scheme: "udp", label: "udp_socket", kind: Type::DGRAM, is_local: false, crypto: None },
    Transport { scheme: "unix", label: "unix_socket", kind: Type::STREAM, is_local: true, crypto: None },
    Transport { scheme: "udg", label: "udg_socket", kind: Type::DGRAM, is_local: true, crypto: None },
    tcp("ssl", Some(crypto::ANY_TLS)),
    tcp("tls", Some(crypto::ANY_TLS)),
    tcp("tlsv1.2", Some(crypto::TLS_1_2)),
    tcp("tlsv1.3", Some(crypto::TLS_1_3)),
];

fn split(text: &[u8]) -> (&[u8], &[u8]) {
    creole_php_support::text::find(text, b"://").map_or((b"tcp", text), |at| (&text[..at], &text[at + 3..]))
}

pub fn transport(text: &[u8]) -> Option<&'static Transport> {
    TRANSPORTS.iter().find(|it| it.scheme.as_bytes() == split(text).0)
}

pub fn host(text: &[u8]) -> String {
    let rest = String::from_utf8_lossy(split(text).1);
    rest.split('/').next().and_then(|it| it.rsplit_once(':')).unwrap_or_default().0.into()
}

/// The transport of an address, and the places that it may stand for.
pub fn resolve(text: &[u8]) -> io::Result<(&'static Transport, Vec<SockAddr>)> {
    let (scheme, rest) = split(text);
    let transport = transport(text).ok_or_else(|| {
        let scheme = String::from_utf8_lossy(scheme);
        io::Error::other(format!(
            "Unable to find the socket transport \"{scheme}\" - did you forget to enable it when you configured PHP?"
        ))
    })?;
    if transport.is_local {
        return Ok((transport, vec![SockAddr::unix(OsStr::from_bytes(rest))?]));
    }
    let rest = String::from_utf8_lossy(rest);
    let parts = rest
        .split('/')
        .next()
        .and_then(|it| it.rsplit_once(':'))
        .and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
    let (host, port) = parts.ok_or_else(|| io::Error::other(format!("Failed to parse address \"{rest}\"")))?;
    let found = (host.trim_matches(['[', ']']), port).to_socket_addrs().map_err(|error| {
        let why = error.to_string();
        io::Error::other(format!(
            "php_network_getaddresses: getaddrinfo for {host} failed: {}",
            why.rsplit(": ").next().unwrap_or_default()
        ))
    })?;
    Ok((transport, found.map(SockAddr::from).collect()))
}

pub fn name(address: &SockAddr) -> Option<Str> {
    let path = || address.as_pathname().map(|path| Str::new(path.as_os_str().as_bytes()));
    address.as_socket().map(|address| address.to_string().into()).or_else(path)
}
