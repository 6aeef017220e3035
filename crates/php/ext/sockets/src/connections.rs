//! Making, connecting and closing sockets.

use crate::constants::*;
use crate::{Open, assign_address, checked, object};
use creole_heap::{Str, Value};
use creole_php_runtime::resource;
use creole_php_streams::handle::{self, StreamArgument};
use creole_php_support::{FALSE, OrFalse, assign, fail, ini, list, value_error};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};
use socket2::{Domain, Protocol, SockRef, Socket, Type};
use std::net::{Ipv4Addr, Shutdown, SocketAddr};
use std::time::Duration;

fn kind(cx: &mut Cx, domain: i64, kind: i64, protocol: i64) -> Result<(Domain, Type, Option<Protocol>)> {
    if ![AF_UNIX, AF_INET, AF_INET6].contains(&domain) {
        return Err(value_error(cx, 0, "must be one of AF_UNIX, AF_INET6, or AF_INET"));
    } else if kind & !(SOCK_CLOEXEC | SOCK_NONBLOCK) > 10 {
        let types = "SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET, SOCK_RAW, or SOCK_RDM";
        return Err(value_error(
            cx,
            1,
            &format!("must be one of {types} optionally OR'ed with SOCK_CLOEXEC, SOCK_NONBLOCK"),
        ));
    }
    Ok(((domain as i32).into(), (kind as i32).into(), Some((protocol as i32).into())))
}

#[builtins]
impl Functions {
    fn socket_create(cx: &mut Cx, domain: i64, type_: i64, protocol: i64) -> Result<Value> {
        let (domain, kind, protocol) = kind(cx, domain, type_, protocol)?;
        let made = checked(cx, None, "Unable to create socket", Socket::new(domain, kind, protocol))?;
        Ok(made.map(|socket| object(cx, socket)).or_false())
    }

    fn socket_create_pair(cx: &mut Cx, domain: i64, type_: i64, protocol: i64, pair: Reference) -> Result<bool> {
        let (domain, kind, protocol) = kind(cx, domain, type_, protocol)?;
        let made = checked(cx, None, "Unable to create socket pair", Socket::pair(domain, kind, protocol))?;
        let Some((one, other)) = made else { return Ok(false) };
        let both = list![object(cx, one), object(cx, other)];
        assign(cx, Some(&pair), both);
        Ok(true)
    }

    fn socket_create_listen(cx: &mut Cx, port: i64, #[default(SOMAXCONN)] backlog: i64) -> Result<Value> {
        let port = u16::try_from(port).map_err(|_| value_error(cx, 0, "must be between 0 and 65535"))?;
        let made = Socket::new(Domain::IPV4, Type::STREAM, None).and_then(|socket| {
            socket.bind(&SocketAddr::from((Ipv4Addr::UNSPECIFIED, port)).into())?;
            socket.listen(backlog as i32).map(|()| socket)
        });
        Ok(checked(cx, None, "unable to bind to given address", made)?.map(|socket| object(cx, socket)).or_false())
    }

    fn socket_bind(cx: &mut Cx, socket: Open, address: Str, #[default(0)] port: i64) -> Result<bool> {
        let Some(place) = socket.address(cx, &address, Some(port), 1)? else { return Ok(false) };
        Ok(socket.attempt(cx, "Unable to bind address", |it| it.bind(&place))?.is_some())
    }

    fn socket_connect(cx: &mut Cx, socket: Open, address: Str, port: Option<i64>) -> Result<bool> {
        let Some(place) = socket.address(cx, &address, port, 1)? else { return Ok(false) };
        Ok(socket.attempt(cx, "unable to connect", |it| it.connect(&place))?.is_some())
    }

    fn socket_listen(cx: &mut Cx, socket: Open, #[default(0)] backlog: i64) -> Result<bool> {
        Ok(socket.attempt(cx, "unable to listen on socket", |it| it.listen(backlog as i32))?.is_some())
    }

    fn socket_accept(cx: &mut Cx, socket: Open) -> Result<Value> {
        let accepted = socket.attempt(cx, "unable to accept incoming connection", Socket::accept)?;
        Ok(accepted.map(|(accepted, _)| object(cx, accepted)).or_false())
    }

    fn socket_shutdown(cx: &mut Cx, socket: Open, #[default(SHUT_RDWR)] mode: i64) -> Result<bool> {
        let Some(&how) = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(mode as usize) else {
            return Err(value_error(cx, 1, "must be one of SHUT_RD, SHUT_WR or SHUT_RDWR"));
        };
        Ok(socket.attempt(cx, "Unable to shutdown socket", |it| it.shutdown(how))?.is_some())
    }

    fn socket_close(cx: &mut Cx, socket: Open) -> Result<()> {
        socket.state.socket.take();
        let stream = socket.state.stream.replace(cx, None);
        stream.as_ref().and_then(resource::of).map_or(Ok(()), |stream| stream.close(cx))
    }

    fn socket_getsockname(cx: &mut Cx, socket: Open, address: Reference, port: Option<Reference>) -> Result<bool> {
        let place = socket.attempt(cx, "unable to retrieve socket name", Socket::local_addr)?;
        Ok(place.map(|place| assign_address(cx, &place, &address, port.as_ref())).is_some())
    }

    fn socket_getpeername(cx: &mut Cx, socket: Open, address: Reference, port: Option<Reference>) -> Result<bool> {
        let place = socket.attempt(cx, "unable to retrieve peer name", Socket::peer_addr)?;
        Ok(place.map(|place| assign_address(cx, &place, &address, port.as_ref())).is_some())
    }

    fn socket_import_stream(cx: &mut Cx, stream: &Value) -> Result<Value> {
        let open = StreamArgument::from_arg(cx, stream, 0)?;
        let copy =
            open.stream(cx)?.device_as().map(|it: &mut creole_io::Socket| SockRef::from(it.as_file()).try_clone());
        let Some(copy) = copy else {
            return fail(cx, format!("Cannot represent a stream of type {} as a Socket Descriptor", open.kind));
        };
        let Some(copy) = checked(cx, None, "Unable to obtain socket family", copy)? else { return Ok(FALSE) };
        let socket = object(cx, copy);
        socket.stream.set(cx, Some(stream.clone()));
        Ok(socket.into())
    }

    fn socket_export_stream(cx: &mut Cx, socket: Open) -> Result<Value> {
        if let Some(stream) = socket.state.stream.cloned(cx) {
            return Ok(stream);
        }
        let Some(copy) = socket.attempt(cx, "Failed to create stream", Socket::try_clone)? else { return Ok(FALSE) };
        let label = match (copy.domain().ok() == Some(Domain::UNIX), copy.r#type().ok() == Some(Type::STREAM)) {
            (true, true) => "unix_socket",
            (true, false) => "udg_socket",
            (false, true) => "tcp_socket/ssl",
            (false, false) => "udp_socket",
        };
        let patience = ini::number(cx, "default_socket_timeout").try_into().ok().map(Duration::from_secs);
        let stream = handle::Open::new(creole_io::Socket::new(copy, patience), label, b"r+").into_resource(cx);
        socket.state.stream.set(cx, Some(stream.clone()));
        Ok(stream)
    }
}
