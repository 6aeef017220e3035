//! Making a connection without waiting, and keeping it for the next request.

use crate::constants::*;
use crate::errors::{Outcome, Stop, failure};
use crate::program::Program;
use crate::route::Route;
use creole_heap::Str;
use creole_io::{Socket, describe, tls};
use creole_php_client::head::{self, Head};
use creole_php_client::target::basic;
use creole_php_support::call_named;
use creole_vm::Cx;
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::io::Errno;
use socket2::{SockAddr, SockRef, Type};
use std::cell::RefCell;
use std::io;
use std::net::{IpAddr, SocketAddr};

const MOST_IDLE: usize = 32;

/// The idle connections, oldest first.
#[derive(Default)]
pub struct Pool(RefCell<Vec<Link>>);

impl Pool {
    pub fn keep(&self, link: Link) {
        let mut all = self.0.borrow_mut();
        if all.len() == MOST_IDLE {
            all.remove(0);
        }
        all.push(Link { is_reused: true, ..link });
    }

    fn take(&self, key: &str) -> Option<Link> {
        let mut all = self.0.borrow_mut();
        loop {
            let at = all.iter().rposition(|link| link.key == key)?;
            let mut link = all.remove(at);
            // An idle connection with anything to read has been closed, or is out of step.
            if matches!(link.socket.receive(&mut Vec::new(), 1), Ok(None)) {
                return Some(link);
            }
        }
    }
}

enum Stage {
    /// With the addresses to try next, last first.
    Connecting(Vec<SockAddr>),
    /// With what is left to send, and the proxy's answer so far.
    Tunnelling(Vec<u8>, Vec<u8>),
    Securing,
    Ready,
}

pub struct Link {
    pub socket: Socket,
    pub is_reused: bool,
    key: String,
    stage: Stage,
}

fn start(program: &Program<'_>, place: &SockAddr) -> io::Result<Socket> {
    let socket = socket2::Socket::new(place.domain(), Type::STREAM, None)?;
    socket.set_nonblocking(true)?;
    if !place.is_unix() {
        socket.set_tcp_nodelay(!program.options.is_off(CURLOPT_TCP_NODELAY))?;
        socket.set_keepalive(program.options.is_on(CURLOPT_TCP_KEEPALIVE))?;
    }
    if let Some(own) = program.options.words(CURLOPT_INTERFACE) {
        let own = own.lossy();
        match own.trim_start_matches("host!").parse::<IpAddr>() {
            Ok(address) => socket.bind(&SocketAddr::new(address, 0).into())?,
            Err(_) => socket.bind_device(Some(own.trim_start_matches("if!").as_bytes()))?,
        }
    }
    match socket.connect(place) {
        Err(error) if Errno::from_io_error(&error) != Some(Errno::INPROGRESS) => Err(error),
        _ => Ok(Socket::new(socket, None)),
    }
}

/// Starts to connect to the first of the addresses that does not refuse at once.
fn dial(
    program: &Program<'_>,
    route: &Route,
    places: &mut Vec<SockAddr>,
    mut last: Option<io::Error>,
) -> Outcome<Socket> {
    while let Some(place) = places.pop() {
        match start(program, &place) {
            Ok(socket) => return Ok(socket),
            Err(error) => last = Some(error),
        }
    }
    let ((host, port), number) =
        (route.first_hop(&program.options), last.and_then(|it| it.raw_os_error()).unwrap_or(0));
    let time = program.easy.record(|info| (info.system_error = number.into(), info.started.elapsed().as_millis()).1);
    let words = format!("Failed to connect to {host} port {port} after {time} ms: Couldn't connect to server");
    Err(failure(CURLE_COULDNT_CONNECT, words))
}

pub fn receive_failure(error: io::Error) -> Stop {
    failure(CURLE_RECV_ERROR, format!("Recv failure: {}", describe(&error)))
}

fn handshake_failure(program: &Program<'_>, route: &Route, error: &io::Error) -> Stop {
    use tls::CertificateError::{Expired, ExpiredContext, UnknownIssuer};
    let words = match tls::cause(error) {
        Some(error) if tls::is_wrong_name(error) => {
            format!("SSL: no alternative certificate subject name matches target host name '{}'", route.target.host)
        }
        Some(tls::Error::InvalidCertificate(why)) => match why {
            UnknownIssuer => "SSL certificate problem: unable to get local issuer certificate".into(),
            Expired | ExpiredContext { .. } => "SSL certificate problem: certificate has expired".into(),
            other => format!("SSL certificate problem: {other}"),
        },
        _ => return failure(CURLE_SSL_CONNECT_ERROR, format!("TLS connect error: {}", describe(error))),
    };
    program.easy.record(|info| info.is_unverified = true);
    failure(CURLE_SSL_PEER_CERTIFICATE, words)
}

fn tunnel_request(program: &Program<'_>, route: &Route) -> Vec<u8> {
    let address = route.target.address();
    let mut lines = vec![format!("CONNECT {address} HTTP/1.1\r\nHost: {address}").into_bytes()];
    let login = route.proxy.as_ref().and_then(|proxy| proxy.login.as_ref());
    lines.extend(login.map(|login| format!("Proxy-Authorization: {}", basic(login)).into()));
    lines.extend(program.options.words(CURLOPT_USERAGENT).map(|agent| [&b"User-Agent: "[..], &agent].concat()));
    lines.extend(program.options.list(CURLOPT_PROXYHEADER).map(|line| line.to_vec()));
    lines.push(b"\r\n".into());
    lines.join(&b"\r\n"[..])
}

/// Says whether the tunnel is open. It reads a byte at a time, so as to take nothing of what comes through.
fn open_tunnel(
    cx: &mut Cx,
    program: &Program<'_>,
    socket: &mut Socket,
    request: &mut Vec<u8>,
    answer: &mut Vec<u8>,
) -> Outcome<bool> {
    if !request.is_empty() {
        let count = socket.send(request).map_err(receive_failure)?;
        request.drain(..count);
    }
    while !answer.ends_with(b"\n\r\n") && !answer.ends_with(b"\n\n") {
        match socket.receive(answer, 1).map_err(receive_failure)? {
            None => return Ok(false),
            Some(1) if answer.len() < head::LONGEST => {}
            Some(_) => return Err(failure(CURLE_RECV_ERROR, "Proxy CONNECT aborted")),
        }
    }
    let mut head = Head::default();
    for line in answer.split_inclusive(|&byte| byte == b'\n') {
        head.add(line);
        if !program.options.is_on(CURLOPT_SUPPRESS_CONNECT_HEADERS) {
            program.easy.record(|info| info.header_size += line.len());
            program.write_header(cx, line)?;
        }
    }
    program.easy.record(|info| info.tunnel_status = head.status());
    match head.status() {
        200..300 => Ok(true),
        status => Err(failure(CURLE_RECV_ERROR, format!("CONNECT tunnel failed, response {status}"))),
    }
}

/// Checks the server's key against `CURLOPT_PINNEDPUBLICKEY`: a list of digests, or a file.
fn check_pin(cx: &mut Cx, pins: &Str, socket: &Socket) -> Outcome<()> {
    let own = socket.session().and_then(|session| session.peer_certificates()?.first());
    let key = Str::from(own.and_then(|der| creole_php_openssl::public_key_info(der)).unwrap_or_default());
    let digest = call_named(cx, "hash", &["sha256".into(), (&key).into(), true.into()])?;
    let digits = call_named(cx, "base64_encode", &[digest])?;
    let is_pinned = if pins.starts_with(b"sha256//") {
        pins.split(|&byte| byte == b';').any(|pin| pin.strip_prefix(b"sha256//") == digits.as_str().map(|it| &it[..]))
    } else {
        creole_php_openssl::credentials::read_public_key(pins).is_some_and(|pinned| pinned == *key)
    };
    if is_pinned && !key.is_empty() {
        return Ok(());
    }
    Err(failure(CURLE_SSL_PINNEDPUBKEYNOTMATCH, "SSL: public key does not match pinned public key"))
}

impl Link {
    pub fn open(cx: &mut Cx, program: &Program<'_>, route: &Route, may_reuse: bool) -> Outcome<Self> {
        let key = route.key(&program.options);
        if let Some(link) = may_reuse.then(|| program.easy.pool(cx).take(&key)).flatten() {
            return Ok(link);
        }
        let mut places = route.addresses(&program.options)?;
        places.reverse();
        program.easy.record(|info| info.looked_up = info.started.elapsed());
        let socket = dial(program, route, &mut places, None)?;
        Ok(Self { socket, is_reused: false, key, stage: Stage::Connecting(places) })
    }

    pub fn is_ready(&self) -> bool {
        matches!(self.stage, Stage::Ready)
    }

    pub fn wants_to_send(&self) -> bool {
        matches!(&self.stage, Stage::Connecting(_))
            || self.socket.holds_output()
            || matches!(&self.stage, Stage::Tunnelling(request, _) if !request.is_empty())
    }

    /// The peer's address and its own.
    pub fn ends(&self) -> [Option<SocketAddr>; 2] {
        let socket = SockRef::from(self.socket.as_file());
        [socket.peer_addr(), socket.local_addr()].map(|end| end.ok()?.as_socket())
    }

    fn secure(&mut self, cx: &mut Cx, program: &Program<'_>, route: &Route) -> Outcome<Stage> {
        if !route.target.is_secure() {
            return Ok(Stage::Ready);
        }
        self.socket.start_session(route.session(cx, &program.options)?);
        Ok(Stage::Securing)
    }

    /// Goes on until it is ready or would have to wait.
    pub fn advance(&mut self, cx: &mut Cx, program: &Program<'_>, route: &Route) -> Outcome<()> {
        loop {
            self.stage = match &mut self.stage {
                Stage::Ready => return Ok(()),
                Stage::Connecting(places) => {
                    let file = self.socket.as_file();
                    if rustix::event::poll(&mut [PollFd::new(file, PollFlags::OUT)], Some(&Timespec::default()))
                        != Ok(1)
                    {
                        return Ok(());
                    } else if let Some(error) = SockRef::from(file).take_error().unwrap_or_else(Some) {
                        self.socket = dial(program, route, places, Some(error))?;
                        continue;
                    }
                    program
                        .easy
                        .record(|it| (it.connected, it.connections) = (it.started.elapsed(), it.connections + 1));
                    match route.is_tunnelled {
                        true => Stage::Tunnelling(tunnel_request(program, route), Vec::new()),
                        false => self.secure(cx, program, route)?,
                    }
                }
                Stage::Tunnelling(request, answer) => {
                    match open_tunnel(cx, program, &mut self.socket, request, answer)? {
                        true => self.secure(cx, program, route)?,
                        false => return Ok(()),
                    }
                }
                Stage::Securing => {
                    if !self.socket.continue_handshake().map_err(|error| handshake_failure(program, route, &error))? {
                        return Ok(());
                    } else if let Some(pins) = program.options.words(CURLOPT_PINNEDPUBLICKEY) {
                        check_pin(cx, &pins, &self.socket)?;
                    }
                    program.easy.record(|info| info.secured = info.started.elapsed());
                    Stage::Ready
                }
            };
        }
    }
}
