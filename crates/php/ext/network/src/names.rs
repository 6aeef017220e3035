//! The names of hosts, services and protocols.

use creole_heap::{Array, Str, Value};
use creole_php_support::{OrFalse, Path, fail, warning};
use creole_vm::{Cx, Result, builtins};
use std::net::IpAddr;

const LONGEST_NAME: usize = 255;

/// The first line of one of the system's lists that a test accepts: its name and its number.
fn look_up(path: &str, accepts: impl Fn(&[&str], i64, &str) -> bool) -> Option<(String, i64)> {
    std::fs::read_to_string(path).ok()?.lines().find_map(|line| {
        let mut names: Vec<_> = line.split('#').next()?.split_whitespace().collect();
        let place = (names.len() > 1).then(|| names.remove(1))?;
        let (number, protocol) = place.split_once('/').unwrap_or((place, ""));
        let number = number.parse().ok()?;
        accepts(&names, number, protocol).then(|| (names[0].into(), number))
    })
}

fn addresses(cx: &mut Cx, host: &Str) -> Result<Vec<String>> {
    if host.len() > LONGEST_NAME {
        return warning(cx, format!("Host name cannot be longer than {LONGEST_NAME} characters")).map(|()| Vec::new());
    }
    let found = dns_lookup::lookup_host(&host.lossy()).into_iter().flatten();
    let mut all: Vec<_> = found.filter(IpAddr::is_ipv4).map(|address| address.to_string()).collect();
    all.dedup();
    Ok(all)
}

#[builtins]
impl Functions {
    fn gethostbyname(cx: &mut Cx, hostname: Path) -> Result<Str> {
        Ok(addresses(cx, &hostname)?.into_iter().next().map_or(hostname.0, Str::from))
    }

    fn gethostbynamel(cx: &mut Cx, hostname: Path) -> Result<Value> {
        Ok(Some(addresses(cx, &hostname)?).filter(|all| !all.is_empty()).map(Array::from_iter).or_false())
    }

    fn gethostbyaddr(cx: &mut Cx, ip: Path) -> Result<Value> {
        let Ok(address) = ip.lossy().parse() else { return fail(cx, "Address is not a valid IPv4 or IPv6 address") };
        Ok(dns_lookup::lookup_addr(&address).map_or(ip.0.into(), Value::from))
    }

    fn getservbyname(service: Path, protocol: Path) -> Value {
        look_up("/etc/services", |names, _, own| *protocol == own && names.contains(&&*service.lossy()))
            .map(|it| it.1)
            .or_false()
    }

    fn getservbyport(port: i64, protocol: Path) -> Value {
        look_up("/etc/services", |_, number, own| *protocol == own && number == port & 0xFFFF).map(|it| it.0).or_false()
    }

    fn getprotobyname(protocol: Path) -> Value {
        look_up("/etc/protocols", |names, _, _| names.contains(&&*protocol.lossy())).map(|it| it.1).or_false()
    }

    fn getprotobynumber(protocol: i64) -> Value {
        look_up("/etc/protocols", |_, number, _| number == protocol).map(|it| it.0).or_false()
    }
}
