//! Addresses of sockets, and finding them by name.

use crate::{Int, Path};
use creole_heap::{List, Str, Tuple, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::{TypeDef, bail, errors, protocol, raise, unbox};
use creole_vm::{Bytes, Cx, FromArg, Result, builtins};
use socket2::SockAddr;
use std::net::{IpAddr, SocketAddr, ToSocketAddrs};
use std::os::unix::ffi::OsStrExt;

pub static LOOKUP_FAILURE: TypeDef =
    TypeDef { module: "socket", bases: &[&errors::OS_ERROR], ..TypeDef::new("gaierror") };
pub static HOST_FAILURE: TypeDef = TypeDef { module: "socket", bases: &[&errors::OS_ERROR], ..TypeDef::new("herror") };

fn family_of(address: &SocketAddr) -> i32 {
    if address.is_ipv4() { libc::AF_INET } else { libc::AF_INET6 }
}

fn resolve(cx: &mut Cx, host: &str, port: u16, family: i32) -> Result<Vec<SocketAddr>> {
    let host = match (host, family) {
        ("", libc::AF_INET6) => "::",
        ("", _) => "0.0.0.0",
        ("<broadcast>", _) => "255.255.255.255",
        _ => host,
    };
    let found: Vec<_> = (host, port)
        .to_socket_addrs()
        .into_iter()
        .flatten()
        .filter(|it| [libc::AF_UNSPEC, family_of(it)].contains(&family))
        .collect();
    if found.is_empty() {
        Err(errors::raise_made(cx, &LOOKUP_FAILURE, &[libc::EAI_NONAME.into(), "Name or service not known".into()]))
    } else {
        Ok(found)
    }
}

fn text_of(cx: &mut Cx, value: &Value) -> Result<String> {
    match unbox(value).as_str().or(value.as_bytes()) {
        Some(text) => Ok(text.to_string()),
        None => bail!(
            cx,
            TYPE_ERROR,
            "str, bytes or bytearray expected, not {}",
            creole_python_runtime::type_of(cx, value).name
        ),
    }
}

pub fn from_value(cx: &mut Cx, family: i32, value: &Value) -> Result<SockAddr> {
    if family == libc::AF_UNIX {
        let path = Path::from_arg(cx, value, 0)?;
        return SockAddr::unix(std::ffi::OsStr::from_bytes(path.bytes.as_bytes()))
            .map_err(|_| raise(cx, &errors::OS_ERROR, "AF_UNIX path too long"));
    }
    let Some([host, port, ..]) = unbox(value).as_tuple().map(|it| &it[..]) else {
        bail!(cx, TYPE_ERROR, "AF_INET address must be a pair (host, port)")
    };
    let (host, Ok(port)) = (text_of(cx, host)?, u16::try_from(protocol::index(cx, port)?)) else {
        bail!(cx, OVERFLOW_ERROR, "port must be 0-65535.")
    };
    Ok(resolve(cx, &host, port, family)?[0].into())
}

pub fn to_value(address: &SockAddr) -> Value {
    match address.as_socket() {
        Some(SocketAddr::V4(it)) => Tuple::new([it.ip().to_string().into(), Value::int(it.port().into())]).into(),
        Some(SocketAddr::V6(it)) => Tuple::new([
            it.ip().to_string().into(),
            Value::int(it.port().into()),
            it.flowinfo().into(),
            it.scope_id().into(),
        ])
        .into(),
        None => address.as_pathname().map(|path| path.to_string_lossy().into_owned()).unwrap_or_default().into(),
    }
}

#[builtins]
impl Functions {
    fn getaddrinfo(
        cx: &mut Cx,
        host: &Value,
        port: &Value,
        #[default(Int(0))] family: Int,
        #[default(Int(0))] type_: Int,
        _proto: Option<Int>,
        #[default(Int(0))] flags: Int,
    ) -> Result<List> {
        let host = if !host.is_null() {
            text_of(cx, host)?
        } else if flags.0 & libc::AI_PASSIVE != 0 {
            String::new()
        } else {
            "localhost".into()
        };
        let port = if port.is_null() {
            "0".into()
        } else {
            unbox(port).as_int().map_or_else(|| text_of(cx, port), |it| Ok(it.to_string()))?
        };
        let Ok(port) = port.parse() else {
            return Err(errors::raise_made(
                cx,
                &LOOKUP_FAILURE,
                &[libc::EAI_SERVICE.into(), "Servname not supported for ai_socktype".into()],
            ));
        };
        let kinds = [(libc::SOCK_STREAM, libc::IPPROTO_TCP), (libc::SOCK_DGRAM, libc::IPPROTO_UDP)]
            .into_iter()
            .filter(|(kind, _)| [0, *kind].contains(&type_.0));
        let entries = |it: SocketAddr| {
            kinds.clone().map(move |(kind, protocol)| {
                Tuple::new([family_of(&it).into(), kind.into(), protocol.into(), "".into(), to_value(&it.into())])
            })
        };
        Ok(resolve(cx, &host, port, family.0)?.into_iter().flat_map(entries).collect())
    }

    fn gethostbyname(cx: &mut Cx, host: Str) -> Result<String> {
        Ok(resolve(cx, &host.lossy(), 0, libc::AF_INET)?[0].ip().to_string())
    }

    /// Addresses are not looked up in reverse.
    fn gethostbyaddr(cx: &mut Cx, _host: Str) -> Result<()> {
        Err(errors::raise_made(cx, &HOST_FAILURE, &[1.into(), "Unknown host".into()]))
    }

    fn gethostname(cx: &mut Cx) -> Result<Value> {
        crate::path::decode(cx, &crate::process::system_names()[1])
    }

    fn inet_pton(cx: &mut Cx, family: Int, text: Str) -> Result<Bytes> {
        match (text.lossy().parse(), family.0) {
            (Ok(IpAddr::V4(it)), libc::AF_INET) => Ok(Bytes(Str::new(&it.octets()))),
            (Ok(IpAddr::V6(it)), libc::AF_INET6) => Ok(Bytes(Str::new(&it.octets()))),
            _ => bail!(cx, OS_ERROR, "illegal IP address string passed to inet_pton"),
        }
    }

    fn inet_ntop(cx: &mut Cx, family: Int, packed: Readable) -> Result<String> {
        let address = if family.0 == libc::AF_INET {
            <[u8; 4]>::try_from(&*packed).map(IpAddr::from)
        } else {
            <[u8; 16]>::try_from(&*packed).map(IpAddr::from)
        };
        address
            .map(|it| it.to_string())
            .map_err(|_| raise(cx, &errors::VALUE_ERROR, "invalid length of packed IP address string"))
    }

    fn inet_aton(cx: &mut Cx, text: Str) -> Result<Bytes> {
        Self::inet_pton(cx, Int(libc::AF_INET), text)
    }

    fn inet_ntoa(cx: &mut Cx, packed: Readable) -> Result<String> {
        Self::inet_ntop(cx, Int(libc::AF_INET), packed)
    }

    #[name("htons")]
    #[name("ntohs")]
    fn swap_short(number: i64) -> u32 {
        (number as u16).to_be().into()
    }

    #[name("htonl")]
    #[name("ntohl")]
    fn swap_long(number: i64) -> u32 {
        (number as u32).to_be()
    }
}
