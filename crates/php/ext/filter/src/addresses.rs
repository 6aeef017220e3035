//! Validating domains, URLs and the addresses of mail, hosts and cards.

use crate::flags::*;
use crate::{Request, sanitizing};
use creole_php_standard::url::Url;
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr};

fn parsed<T: std::str::FromStr>(text: &[u8]) -> Option<T> {
    str::from_utf8(text).ok()?.parse().ok()
}

fn is_host_label(label: &[u8]) -> bool {
    label.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'-')
        && !label.starts_with(b"-")
        && !label.ends_with(b"-")
}

pub fn is_domain(text: &[u8], is_host: bool) -> bool {
    let name = text.strip_suffix(b".").unwrap_or(text);
    let is_label = |label: &[u8]| (1..=63).contains(&label.len()) && (!is_host || is_host_label(label));
    (text.is_empty() && !is_host) || (name.len() <= 253 && name.split(|&byte| byte == b'.').all(is_label))
}

fn is_login(text: &[u8]) -> bool {
    let is_escape = |at: usize| text.get(at + 1..at + 3).is_some_and(|digits| digits.iter().all(u8::is_ascii_hexdigit));
    text.iter().enumerate().all(|(at, byte)| {
        byte.is_ascii_alphanumeric() || b"-._~!$&'()*+,;=:".contains(byte) || (*byte == b'%' && is_escape(at))
    })
}

pub fn is_url(text: &[u8], request: &Request) -> bool {
    let Some(url @ Url { scheme: Some(scheme), .. }) =
        Url::parse(text).filter(|_| text.iter().all(sanitizing::is_in_url))
    else {
        return false;
    };
    let has_host = match (&scheme.to_ascii_lowercase()[..], url.host) {
        (b"http" | b"https", Some([b'[', address @ .., b']'])) => parsed::<Ipv6Addr>(address).is_some(),
        (b"http" | b"https", host) => host.is_some_and(|host| is_domain(host, true)),
        (_, host) => host.is_some() || matches!(scheme, b"mailto" | b"news" | b"file"),
    };
    has_host
        && [url.user, url.pass].into_iter().flatten().all(is_login)
        && (url.path.is_some() || !request.has(FLAG_PATH_REQUIRED))
        && (url.query.is_some() || !request.has(FLAG_QUERY_REQUIRED))
}

/// Atoms and quoted strings with dots between them.
fn is_mailbox(text: &str, takes_unicode: bool) -> bool {
    let is_foreign = |it: char| takes_unicode && it.is_alphanumeric();
    let is_atom = |it: &char| it.is_ascii_alphanumeric() || "!#$%&'*+-/=?^_`{|}~".contains(*it) || is_foreign(*it);
    let mut rest = text.chars().peekable();
    loop {
        if rest.next_if_eq(&'"').is_some() {
            loop {
                match rest.next() {
                    Some('"') => break,
                    Some('\\') if rest.next().is_some_and(|it| it.is_ascii()) => {}
                    Some(it) if (it.is_ascii() && !"\0\t\n\r \\".contains(it)) || is_foreign(it) => {}
                    _ => return false,
                }
            }
        } else if std::iter::from_fn(|| rest.next_if(is_atom)).count() == 0 {
            return false;
        }
        match rest.next() {
            Some('.') => {}
            other => return other.is_none(),
        }
    }
}

pub fn is_email(text: &[u8], takes_unicode: bool) -> bool {
    let Some((mailbox, domain)) = str::from_utf8(text).ok().and_then(|text| text.rsplit_once('@')) else {
        return false;
    };
    let has_domain = match domain.as_bytes() {
        [b'[', b'I', b'P', b'v', b'6', b':', address @ .., b']'] => parsed::<Ipv6Addr>(address).is_some(),
        [b'[', address @ .., b']'] => parsed::<Ipv4Addr>(address).is_some(),
        name => {
            is_domain(name, true)
                && domain
                    .rsplit_once('.')
                    .is_some_and(|(_, last)| last.starts_with(|it: char| it.is_ascii_alphabetic()))
        }
    };
    has_domain
        && text.len() <= 254
        && mailbox.chars().filter(|it| !"\"\\".contains(*it)).count() <= 64
        && is_mailbox(mailbox, takes_unicode)
}

/// The flags that exclude an address, after the registries of special addresses (RFC 6890).
fn excluding(address: IpAddr) -> i64 {
    const PRIVATE: i64 = FLAG_NO_PRIV_RANGE | FLAG_GLOBAL_RANGE;
    const RESERVED: i64 = FLAG_NO_RES_RANGE | FLAG_GLOBAL_RANGE;
    match address {
        IpAddr::V4(address) => {
            FLAG_IPV6
                | match address.octets() {
                    [10, ..] | [172, 16..=31, ..] | [192, 168, ..] => PRIVATE,
                    [0 | 127 | 240.., ..] | [169, 254, ..] => RESERVED,
                    [100, 64..=127, ..]
                    | [192, 0, 0 | 2, _]
                    | [198, 18 | 19, ..]
                    | [198, 51, 100, _]
                    | [203, 0, 113, _] => FLAG_GLOBAL_RANGE,
                    _ => 0,
                }
        }
        IpAddr::V6(address) => {
            FLAG_IPV4
                | match address.segments() {
                    [0xFC00..=0xFDFF, ..] => PRIVATE,
                    [0, 0, 0, 0, 0, 0, 0, 0 | 1] | [0, 0, 0, 0, 0, 0xFFFF, ..] | [0xFE80..=0xFEBF, ..] => RESERVED,
                    [0x100, 0, 0, 0, ..] | [0x2001, 0..=0x1FF | 0xDB8, ..] | [0x2002, ..] => FLAG_GLOBAL_RANGE,
                    _ => 0,
                }
        }
    }
}

pub fn is_ip(text: &[u8], request: &Request) -> bool {
    let families = FLAG_IPV4 | FLAG_IPV6;
    let flags = if request.flags & families == families { request.flags & !families } else { request.flags };
    parsed(text).is_some_and(|address| excluding(address) & flags == 0)
}

pub fn is_mac(text: &[u8], wanted: Option<u8>) -> bool {
    let (width, separator) = match (text.len(), text.get(2)) {
        (14, _) => (4, b'.'),
        (17, Some(&separator @ (b'-' | b':'))) => (2, separator),
        _ => return false,
    };
    wanted.is_none_or(|wanted| wanted == separator)
        && text
            .split(|&byte| byte == separator)
            .all(|group| group.len() == width && group.iter().all(u8::is_ascii_hexdigit))
}
