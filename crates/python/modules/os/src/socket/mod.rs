//! `_socket`.

mod address;

use crate::time::Seconds;
use crate::{Int, add_constants, checked, raw};
use creole_heap::{Dict, Native, Trace, Tuple, Value};
use creole_python_runtime::buffer::{self, Readable, Writable};
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Cx, Keywords, Result, builtins};
use std::cell::Cell;
use std::io::{Error, ErrorKind};
use std::mem::{ManuallyDrop, MaybeUninit};
use std::os::fd::{FromRawFd, IntoRawFd};
use std::time::{Duration, Instant};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS, address::Functions::BUILTINS],
    types: &[&SOCKET, &address::LOOKUP_FAILURE, &address::HOST_FAILURE],
    finish: Some(add_values),
    ..ModuleDef::new("_socket")
};

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    add_constants!(cx, names;
        AF_UNSPEC AF_INET AF_INET6 AF_UNIX SOCK_STREAM SOCK_DGRAM SOCK_RAW SOCK_SEQPACKET SOL_SOCKET SOMAXCONN
        SO_REUSEADDR SO_REUSEPORT SO_KEEPALIVE SO_BROADCAST SO_ERROR SO_TYPE SO_RCVBUF SO_SNDBUF SO_LINGER
        IPPROTO_IP IPPROTO_TCP IPPROTO_UDP IPPROTO_IPV6 IPV6_V6ONLY TCP_NODELAY SHUT_RD SHUT_WR SHUT_RDWR MSG_PEEK
        MSG_OOB MSG_DONTWAIT MSG_WAITALL AI_PASSIVE AI_CANONNAME AI_NUMERICHOST AI_ADDRCONFIG AI_NUMERICSERV AI_V4MAPPED AI_ALL SO_RCVTIMEO SO_SNDTIMEO SO_ACCEPTCONN SO_OOBINLINE SO_PEERCRED TCP_KEEPIDLE TCP_KEEPINTVL TCP_KEEPCNT TCP_CORK TCP_QUICKACK IPPROTO_ICMP IP_TTL IP_TOS IP_ADD_MEMBERSHIP IP_MULTICAST_TTL IP_MULTICAST_LOOP INADDR_ANY MSG_NOSIGNAL MSG_TRUNC MSG_MORE NI_NUMERICHOST NI_NUMERICSERV EAI_FAIL EAI_SERVICE EAI_NODATA EAI_NONAME EAI_AGAIN);
    for (name, class) in [("error", &errors::OS_ERROR), ("timeout", &errors::TIMEOUT_ERROR), ("SocketType", &SOCKET)] {
        let class = class.value(cx);
        names.set(cx, name, class);
    }
    names.set(cx, "has_ipv6", true);
    Ok(())
}

#[derive(Trace)]
struct Socket {
    descriptor: Cell<i32>,
    /// Its family, type and protocol.
    kind: Cell<[i32; 3]>,
    timeout: Cell<Option<Duration>>,
}

static SOCKET: TypeDef = TypeDef {
    module: "_socket",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<Socket>("socket")
};

type This = Native<Socket>;

#[derive(Default)]
struct DefaultTimeout(Cell<Option<Duration>>);

impl Drop for Socket {
    fn drop(&mut self) {
        drop(raw::close(self.descriptor.get()));
    }
}

impl Socket {
    fn borrowed(&self) -> std::io::Result<ManuallyDrop<socket2::Socket>> {
        match self.descriptor.get() {
            // SAFETY: the descriptor is this object's, and the wrapper never closes it.
            descriptor @ 0.. => Ok(ManuallyDrop::new(unsafe { socket2::Socket::from_raw_fd(descriptor) })),
            _ => Err(Error::from_raw_os_error(libc::EBADF)),
        }
    }

    fn await_event(&self, cx: &mut Cx, event: i16, start: Instant) -> Result<()> {
        if crate::scheduler::poll(
            cx,
            [(self.descriptor.get(), event)],
            self.timeout.get().map(|limit| limit.saturating_sub(start.elapsed())),
        )? == [0]
        {
            bail!(cx, TIMEOUT_ERROR, "timed out");
        }
        Ok(())
    }

    fn has_timeout(&self) -> bool {
        self.timeout.get().is_some_and(|limit| !limit.is_zero())
    }

    /// Does something, waiting for an event as long as the timeout allows.
    fn perform<T>(
        &self,
        cx: &mut Cx,
        event: i16,
        mut action: impl FnMut(&socket2::Socket) -> std::io::Result<T>,
    ) -> Result<T> {
        let start = Instant::now();
        loop {
            // Blocking in the system would hold up the other threads.
            let must_not_block = event != 0 && self.timeout.get().is_none() && crate::scheduler::count(cx) > 0;
            let call = || {
                let socket = self.borrowed()?;
                must_not_block.then(|| socket.set_nonblocking(true)).transpose()?;
                let outcome = action(&socket);
                must_not_block.then(|| socket.set_nonblocking(false)).transpose().and(outcome)
            };
            match os_error::uninterrupted(cx, call)? {
                Err(error) if error.kind() == ErrorKind::WouldBlock && (must_not_block || self.has_timeout()) => {
                    self.await_event(cx, event, start)?
                }
                outcome => return outcome.map_err(|error| os_error::raise(cx, &error, None)),
            }
        }
    }

    fn receive(&self, cx: &mut Cx, limit: i64, flags: Option<Int>) -> Result<(Vec<u8>, socket2::SockAddr)> {
        let Ok(limit) = usize::try_from(limit) else { bail!(cx, VALUE_ERROR, "negative buffersize in recv") };
        let mut bytes = cx.reserve(limit, 1).map(|()| Vec::with_capacity(limit))?;
        let room: &mut [MaybeUninit<u8>] = &mut bytes.spare_capacity_mut()[..limit];
        let (count, sender) =
            self.perform(cx, libc::POLLIN, |socket| socket.recv_from_with_flags(room, flags.map_or(0, |it| it.0)))?;
        // SAFETY: the call has written that many bytes, or all that fit.
        unsafe { bytes.set_len(count.min(limit)) };
        Ok((bytes, sender))
    }

    fn connect(&self, cx: &mut Cx, address: &Value) -> Result<std::io::Result<()>> {
        let address = address::from_value(cx, self.kind.get()[0], address)?;
        match self.borrowed().and_then(|socket| socket.connect(&address)) {
            Err(error) if error.raw_os_error() == Some(libc::EINPROGRESS) && self.has_timeout() => self
                .await_event(cx, libc::POLLOUT, Instant::now())
                .map(|()| self.borrowed()?.take_error()?.map_or(Ok(()), Err)),
            outcome => Ok(outcome),
        }
    }
}

#[builtins]
impl Functions {
    fn getdefaulttimeout(cx: &mut Cx) -> Option<f64> {
        cx.state::<DefaultTimeout>().0.get().map(|it| it.as_secs_f64())
    }

    fn setdefaulttimeout(cx: &mut Cx, timeout: Option<Seconds>) {
        cx.state::<DefaultTimeout>().0.set(timeout.map(|it| it.0));
    }

    fn socketpair(
        cx: &mut Cx,
        #[default(Int(libc::AF_UNIX))] family: Int,
        #[default(Int(libc::SOCK_STREAM))] type_: Int,
        #[default(Int(0))] proto: Int,
    ) -> Result<Tuple> {
        let ends = attempt(cx, None, || socket2::Socket::pair(family.0.into(), type_.0.into(), Some(proto.0.into())))?;
        let wrap = |end: socket2::Socket| Socket {
            descriptor: end.into_raw_fd().into(),
            kind: [family.0, type_.0, proto.0].into(),
            timeout: None.into(),
        };
        Ok(Tuple::new([ends.0, ends.1].map(|end| SOCKET.make(cx, wrap(end)))))
    }

    fn dup(cx: &mut Cx, descriptor: Int) -> Result<i32> {
        attempt(cx, None, || raw::control(descriptor.0, libc::F_DUPFD_CLOEXEC, 0))
    }

    fn close(cx: &mut Cx, descriptor: Int) -> Result<()> {
        attempt(cx, None, || raw::close(descriptor.0)).map(drop)
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        SOCKET.make_as(cx, class, Socket { descriptor: (-1).into(), kind: Cell::default(), timeout: None.into() })
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        family: Option<Int>,
        type_: Option<Int>,
        proto: Option<Int>,
        fileno: Option<Int>,
    ) -> Result<()> {
        let [family, kind, protocol] = [family, type_, proto].map(|it| it.map(|it| it.0).filter(|&it| it != -1));
        let open = || {
            socket2::Socket::new(
                family.unwrap_or(libc::AF_INET).into(),
                kind.unwrap_or(libc::SOCK_STREAM).into(),
                protocol.map(Into::into),
            )
        };
        this.descriptor.set(fileno.map_or_else(|| attempt(cx, None, open).map(IntoRawFd::into_raw_fd), |it| Ok(it.0))?);
        let (family, kind) = this
            .perform(cx, 0, |socket| Ok((socket.local_addr()?.family(), socket.r#type()?)))
            .inspect_err(|_| this.descriptor.set(-1))?;
        this.kind.set([family.into(), kind.into(), protocol.unwrap_or(0)]);
        cx.state::<DefaultTimeout>().0.get().map_or(Ok(()), |limit| Self::settimeout(cx, this, Some(Seconds(limit))))
    }

    fn fileno(this: This) -> i64 {
        this.descriptor.get().into()
    }

    fn detach(this: This) -> i64 {
        this.descriptor.replace(-1).into()
    }

    fn close(this: This) {
        drop(raw::close(this.descriptor.replace(-1)));
    }

    fn settimeout(cx: &mut Cx, this: This, timeout: Option<Seconds>) -> Result<()> {
        this.timeout.set(timeout.map(|it| it.0));
        attempt(cx, None, || raw::set_blocking(this.descriptor.get(), this.timeout.get().is_none()))
    }

    fn gettimeout(this: This) -> Option<f64> {
        this.timeout.get().map(|it| it.as_secs_f64())
    }

    fn setblocking(cx: &mut Cx, this: This, flag: bool) -> Result<()> {
        Self::settimeout(cx, this, (!flag).then_some(Seconds(Duration::ZERO)))
    }

    fn getblocking(this: This) -> bool {
        this.timeout.get() != Some(Duration::ZERO)
    }

    fn bind(cx: &mut Cx, this: This, address: &Value) -> Result<()> {
        address::from_value(cx, this.kind.get()[0], address)
            .and_then(|address| this.perform(cx, 0, |socket| socket.bind(&address)))
    }

    fn listen(cx: &mut Cx, this: This, #[default(Int(128))] backlog: Int) -> Result<()> {
        this.perform(cx, 0, |socket| socket.listen(backlog.0.max(0)))
    }

    fn _accept_(cx: &mut Cx, this: This) -> Result<Tuple> {
        this.perform(cx, libc::POLLIN, socket2::Socket::accept)
            .map(|(socket, peer)| Tuple::new([socket.into_raw_fd().into(), address::to_value(&peer)]))
    }

    fn connect(cx: &mut Cx, this: This, address: &Value) -> Result<()> {
        this.connect(cx, address)?.map_err(|error| os_error::raise(cx, &error, None))
    }

    fn connect_ex(cx: &mut Cx, this: This, address: &Value) -> Result<i32> {
        Ok(this.connect(cx, address)?.err().and_then(|error| error.raw_os_error()).unwrap_or(0))
    }

    fn getsockname(cx: &mut Cx, this: This) -> Result<Value> {
        this.perform(cx, 0, socket2::Socket::local_addr).map(|it| address::to_value(&it))
    }

    fn getpeername(cx: &mut Cx, this: This) -> Result<Value> {
        this.perform(cx, 0, socket2::Socket::peer_addr).map(|it| address::to_value(&it))
    }

    fn shutdown(cx: &mut Cx, this: This, how: Int) -> Result<()> {
        // SAFETY: the function takes no pointer.
        attempt(cx, None, || checked(unsafe { libc::shutdown(this.descriptor.get(), how.0) })).map(drop)
    }

    fn recv(cx: &mut Cx, this: This, size: i64, flags: Option<Int>) -> Result<Value> {
        this.receive(cx, size, flags).map(|(bytes, _)| Value::bytes(bytes))
    }

    fn recvfrom(cx: &mut Cx, this: This, size: i64, flags: Option<Int>) -> Result<Tuple> {
        this.receive(cx, size, flags)
            .map(|(bytes, sender)| Tuple::new([Value::bytes(bytes), address::to_value(&sender)]))
    }

    fn recv_into(cx: &mut Cx, this: This, buffer: Writable, nbytes: Option<i64>, flags: Option<Int>) -> Result<usize> {
        let limit = nbytes.filter(|&it| it != 0).unwrap_or(i64::MAX).min(buffer.size() as i64);
        this.receive(cx, limit, flags).map(|(bytes, _)| buffer.write(cx, 0, &bytes))
    }

    fn send(cx: &mut Cx, this: This, data: Readable, #[default(Int(0))] flags: Int) -> Result<usize> {
        this.perform(cx, libc::POLLOUT, |socket| socket.send_with_flags(&data, flags.0))
    }

    fn sendall(cx: &mut Cx, this: This, data: Readable, #[default(Int(0))] flags: Int) -> Result<()> {
        let mut rest = &*data;
        while !rest.is_empty() {
            rest = &rest[this.perform(cx, libc::POLLOUT, |socket| socket.send_with_flags(rest, flags.0))?..];
        }
        Ok(())
    }

    fn sendto(cx: &mut Cx, this: This, data: Readable, first: &Value, second: Option<&Value>) -> Result<usize> {
        let (address, flags) =
            (address::from_value(cx, this.kind.get()[0], second.unwrap_or(first))?, first.as_int().unwrap_or(0));
        this.perform(cx, libc::POLLOUT, |socket| socket.send_to_with_flags(&data, &address, flags as i32))
    }

    fn setsockopt(cx: &mut Cx, this: This, level: Int, option: Int, value: &Value) -> Result<()> {
        let bytes = match buffer::try_read(cx, value)? {
            Some(bytes) => bytes.to_vec(),
            None => (creole_python_runtime::protocol::index(cx, value)? as i32).to_ne_bytes().into(),
        };
        attempt(cx, None, || {
            // SAFETY: the pointer and the length are a vector's.
            checked(unsafe {
                libc::setsockopt(this.descriptor.get(), level.0, option.0, bytes.as_ptr().cast(), bytes.len() as _)
            })
        })
        .map(drop)
    }

    fn getsockopt(cx: &mut Cx, this: This, level: Int, option: Int, size: Option<i64>) -> Result<Value> {
        let (mut bytes, mut length) = ([0_u8; 1024], size.unwrap_or(4).clamp(0, 1024) as libc::socklen_t);
        attempt(cx, None, || {
            // SAFETY: the buffer is at least as long as the length says.
            checked(unsafe {
                libc::getsockopt(this.descriptor.get(), level.0, option.0, bytes.as_mut_ptr().cast(), &raw mut length)
            })
        })?;
        Ok(if size.is_some() {
            Value::bytes(&bytes[..length as usize])
        } else {
            i32::from_ne_bytes(std::array::from_fn(|index| bytes[index])).into()
        })
    }
}

#[builtins]
impl Getters {
    fn family(this: This) -> i64 {
        this.kind.get()[0].into()
    }

    fn type_(this: This) -> i64 {
        this.kind.get()[1].into()
    }

    fn proto(this: This) -> i64 {
        this.kind.get()[2].into()
    }

    fn timeout(this: This) -> Option<f64> {
        Methods::gettimeout(this)
    }
}
