//! Sockets as streams.

use crate::address::{self, TRANSPORTS};
use crate::crypto;
use creole_heap::{Array, Str, Value};
use creole_io::describe;
use creole_php_streams::context;
use creole_php_streams::handle::{Open, StreamArgument};
use creole_php_support::{FALSE, OrFalse, assign, fail, ini, list, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use rustix::net::RecvFlags;
use socket2::{Domain, Protocol, SockAddr, SockRef, Socket, Type};
use std::io;
use std::net::Shutdown;
use std::time::Duration;

pub const ASYNC_CONNECT: i64 = 2;
pub const BIND: i64 = 4;
pub const LISTEN: i64 = 8;
pub const OUT_OF_BAND: i64 = 1;
pub const PEEK: i64 = 2;

/// How long to wait, unless for ever.
pub fn patience(cx: &mut Cx, seconds: Option<f64>) -> Option<Duration> {
    let seconds = seconds.unwrap_or_else(|| ini::number(cx, "default_socket_timeout") as f64);
    Duration::try_from_secs_f64(seconds).ok().map(|duration| duration.max(Duration::from_micros(1)))
}

fn as_stream(cx: &mut Cx, socket: Socket, label: &'static str, uri: Option<&Str>, context: &Value) -> Open {
    let mut open = Open::new(creole_io::Socket::new(socket, patience(cx, None)), label, b"r+");
    (open.uri, open.context) = (uri.cloned(), context.clone().into());
    open
}

fn with_socket<T>(
    cx: &mut Cx,
    stream: &Open,
    work: impl FnOnce(SockRef<'_>) -> io::Result<T>,
) -> Result<io::Result<T>> {
    Ok(stream.stream(cx)?.device.file().map_or(Err(Errno::NOTSOCK.into()), |file| work(file.into())))
}

/// Where the number and the words of a failure go.
type Report = [Option<Reference>; 2];

/// Tries each place that an address stands for, until a socket can be set up for one.
fn open(
    cx: &mut Cx,
    text: &Str,
    context: &Value,
    set_up: impl Fn(&Socket, &SockAddr) -> io::Result<()>,
) -> io::Result<Open> {
    drop(cx.output.flush());
    address::resolve(text).and_then(|(transport, places)| {
        let attempt = |place: &SockAddr| {
            Socket::new(place.domain(), transport.kind, None).and_then(|socket| set_up(&socket, place).map(|()| socket))
        };
        let mut socket = Err(Errno::ADDRNOTAVAIL.into());
        for place in &places {
            socket = socket.or_else(|_: io::Error| attempt(place));
        }
        Ok(as_stream(cx, socket?, transport.label, Some(text), context))
    })
}

fn conclude(cx: &mut Cx, text: &Str, report: Report, outcome: io::Result<Open>) -> Result<Value> {
    let error = outcome.as_ref().err();
    let why = error.map(describe).unwrap_or_default();
    assign(cx, report[0].as_ref(), i64::from(error.and_then(io::Error::raw_os_error).unwrap_or(0)));
    assign(cx, report[1].as_ref(), &why[..]);
    match outcome {
        Ok(open) => Ok(open.into_resource(cx)),
        Err(_) => {
            fail(cx, format!("Unable to connect to {text} ({})", if why.is_empty() { "Unknown error" } else { &why }))
        }
    }
}

/// Connects, and starts TLS if the address asks for it. Its failures are warned of, and give an error without words.
pub fn connect(cx: &mut Cx, text: &Str, timeout: Option<f64>, flags: i64, context: &Value) -> Result<io::Result<Open>> {
    let (patience, is_prompt) =
        (patience(cx, timeout), context::option(context, "socket", "tcp_nodelay").as_bool() == Some(true));
    let own = context::option(context, "socket", "bindto").as_str().and_then(|own| address::resolve(own).ok()?.1.pop());
    let outcome = open(cx, text, context, |socket, place| {
        own.iter().try_for_each(|own| socket.bind(own))?;
        if is_prompt {
            socket.set_tcp_nodelay(true)?;
        }
        match patience {
            _ if flags & ASYNC_CONNECT != 0 => {
                socket.set_nonblocking(true)?;
                socket.connect(place).or_else(|error| {
                    if Errno::from_io_error(&error) == Some(Errno::INPROGRESS) { Ok(()) } else { Err(error) }
                })
            }
            Some(patience) => socket
                .connect_timeout(place, patience)
                .map_err(|error| if error.kind() == io::ErrorKind::TimedOut { Errno::TIMEDOUT.into() } else { error }),
            None => socket.connect(place),
        }
    });
    match (outcome, address::transport(text).and_then(|it| it.crypto)) {
        (Ok(open), Some(versions)) => {
            let is_secure = crypto::secure(cx, &open, &address::host(text), versions | crypto::CLIENT, patience)?;
            Ok(if is_secure { Ok(open) } else { Err(io::Error::other("")) })
        }
        (outcome, _) => Ok(outcome),
    }
}

#[builtins]
impl Functions {
    fn stream_get_transports() -> Array {
        TRANSPORTS.iter().map(|it| it.scheme).collect()
    }

    fn stream_socket_client(
        cx: &mut Cx,
        address: Str,
        error_code: Option<Reference>,
        error_message: Option<Reference>,
        timeout: Option<f64>,
        #[default(4)] flags: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        let context = context::chosen(cx, context, 5)?;
        let outcome = connect(cx, &address, timeout, flags, &context)?;
        conclude(cx, &address, [error_code, error_message], outcome)
    }

    #[name("fsockopen")]
    #[name("pfsockopen")]
    fn fsockopen(
        cx: &mut Cx,
        hostname: Str,
        #[default(-1)] port: i64,
        error_code: Option<Reference>,
        error_message: Option<Reference>,
        timeout: Option<f64>,
    ) -> Result<Value> {
        let address = if port > 0 { format!("{hostname}:{port}").into() } else { hostname };
        let outcome = connect(cx, &address, timeout, 0, &Value::NULL)?;
        conclude(cx, &address, [error_code, error_message], outcome)
    }

    fn stream_socket_server(
        cx: &mut Cx,
        address: Str,
        error_code: Option<Reference>,
        error_message: Option<Reference>,
        #[default(BIND | LISTEN)] flags: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        let context = context::chosen(cx, context, 4)?;
        let [backlog, shares_port] = ["backlog", "so_reuseport"].map(|name| context::option(&context, "socket", name));
        let outcome = open(cx, &address, &context, |socket, place| {
            socket.set_reuse_address(true)?;
            if shares_port.as_bool() == Some(true) {
                socket.set_reuse_port(true)?;
            }
            if flags & BIND != 0 {
                socket.bind(place)?;
            }
            if flags & LISTEN == 0 { Ok(()) } else { socket.listen(backlog.as_int().unwrap_or(32) as i32) }
        });
        conclude(cx, &address, [error_code, error_message], outcome)
    }

    fn stream_socket_accept(
        cx: &mut Cx,
        socket: StreamArgument,
        timeout: Option<f64>,
        peer_name: Option<Reference>,
    ) -> Result<Value> {
        let wait = patience(cx, timeout).and_then(|duration| Timespec::try_from(duration).ok());
        drop(cx.output.flush());
        let accepted = with_socket(cx, &socket, |listener| {
            match rustix::event::poll(&mut [PollFd::new(&*listener, PollFlags::IN)], wait.as_ref())? {
                0 => Err(Errno::TIMEDOUT.into()),
                _ => listener.accept(),
            }
        })?;
        match accepted {
            Ok((accepted, peer)) => {
                assign(cx, peer_name.as_ref(), address::name(&peer).unwrap_or_default());
                let context = socket.context.borrow().clone();
                let open = as_stream(cx, accepted, socket.kind, None, &context);
                let patience = patience(cx, None);
                match socket.uri.as_ref().and_then(|uri| address::transport(uri)?.crypto) {
                    Some(versions) if !crypto::secure(cx, &open, "", versions, patience)? => {
                        fail(cx, "Accept failed: Cannot enable crypto")
                    }
                    _ => Ok(open.into_resource(cx)),
                }
            }
            Err(error) => fail(cx, format!("Accept failed: {}", describe(&error))),
        }
    }

    fn stream_socket_pair(cx: &mut Cx, domain: i64, type_: i64, protocol: i64) -> Result<Value> {
        match Socket::pair(Domain::from(domain as i32), Type::from(type_ as i32), Some(Protocol::from(protocol as i32)))
        {
            Ok(pair) => {
                let [one, other] = <[_; 2]>::from(pair)
                    .map(|end| as_stream(cx, end, "generic_socket", None, &Value::NULL).into_resource(cx));
                Ok(list![one, other].into())
            }
            Err(error) => fail(
                cx,
                format!("Failed to create sockets: [{}]: {}", error.raw_os_error().unwrap_or(0), describe(&error)),
            ),
        }
    }

    fn stream_socket_get_name(cx: &mut Cx, socket: StreamArgument, remote: bool) -> Result<Value> {
        let place = with_socket(cx, &socket, |socket| if remote { socket.peer_addr() } else { socket.local_addr() })?;
        Ok(place.ok().as_ref().and_then(address::name).or_false())
    }

    fn stream_socket_shutdown(cx: &mut Cx, stream: StreamArgument, mode: i64) -> Result<bool> {
        let Some(&how) = [Shutdown::Read, Shutdown::Write, Shutdown::Both].get(mode as usize) else {
            return Err(value_error(cx, 1, "must be one of STREAM_SHUT_RD, STREAM_SHUT_WR, or STREAM_SHUT_RDWR"));
        };
        Ok(with_socket(cx, &stream, |socket| socket.shutdown(how))?.is_ok())
    }

    fn stream_socket_recvfrom(
        cx: &mut Cx,
        socket: StreamArgument,
        length: i64,
        #[default(0)] flags: i64,
        address: Option<Reference>,
    ) -> Result<Value> {
        if length <= 0 {
            return Err(value_error(cx, 1, "must be greater than 0"));
        }
        cx.reserve(length as usize, 1)?;
        let mut how = RecvFlags::empty();
        how.set(RecvFlags::OOB, flags & OUT_OF_BAND != 0);
        how.set(RecvFlags::PEEK, flags & PEEK != 0);
        let mut bytes = vec![0; length as usize];
        let received = with_socket(cx, &socket, |socket| {
            let sender = address.as_ref().and_then(|_| socket.peek_sender().ok());
            Ok((rustix::net::recv(&*socket, &mut bytes[..], how)?.0, sender))
        })?;
        let Ok((count, sender)) = received else { return Ok(FALSE) };
        assign(cx, address.as_ref(), sender.as_ref().and_then(address::name).unwrap_or_default());
        Ok(Str::new(&bytes[..count]).into())
    }

    fn stream_socket_sendto(
        cx: &mut Cx,
        socket: StreamArgument,
        data: Str,
        #[default(0)] flags: i64,
        #[default(Str::empty())] address: Str,
    ) -> Result<Value> {
        let target = (!address.is_empty()).then(|| address::resolve(&address).ok()?.1.into_iter().next());
        let how = (flags & OUT_OF_BAND) as i32;
        let sent = match target {
            Some(None) => return fail(cx, format!("Failed to parse `{address}' into a valid network address")),
            Some(Some(target)) => with_socket(cx, &socket, |socket| socket.send_to_with_flags(&data, &target, how))?,
            None => with_socket(cx, &socket, |socket| socket.send_with_flags(&data, how))?,
        };
        sent.map_or_else(|error| fail(cx, describe(&error) + "\n").map(|_| Value::int(-1)), |count| Ok(count.into()))
    }
}
