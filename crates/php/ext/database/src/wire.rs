//! A connection to a server.

use crate::Tls;
use rustls::{ClientConnection, StreamOwned};
use std::io::{BufRead, BufReader, Error, ErrorKind, Read, Result, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::os::unix::{ffi::OsStrExt, net::UnixStream};
use std::time::Duration;

const BUFFER_SIZE: usize = 32 << 10;

trait Transport: Read + Write {}

impl<T: Read + Write> Transport for T {}

pub struct Wire {
    stream: BufReader<Box<dyn Transport>>,
    /// The socket again, for its settings. Those in use here are the same for every kind.
    socket: TcpStream,
    pub is_local: bool,
    pub is_secure: bool,
}

impl Wire {
    fn new(socket: TcpStream, is_local: bool) -> Result<Self> {
        let stream = BufReader::with_capacity(BUFFER_SIZE, Box::new(socket.try_clone()?) as _);
        Ok(Self { stream, socket, is_local, is_secure: false })
    }

    pub fn local(path: &[u8]) -> Result<Self> {
        Self::new(std::os::fd::OwnedFd::from(UnixStream::connect(std::ffi::OsStr::from_bytes(path))?).into(), true)
    }

    /// Tries each of the host's addresses.
    pub fn remote(host: &str, port: i64, patience: Option<Duration>) -> Result<Self> {
        let port = u16::try_from(port).map_err(|_| Error::other("Invalid port"))?;
        let mut failure = ErrorKind::AddrNotAvailable.into();
        for address in (host.trim_matches(['[', ']']), port).to_socket_addrs()? {
            match patience.map_or_else(|| TcpStream::connect(address), |it| TcpStream::connect_timeout(&address, it)) {
                Ok(socket) => return socket.set_nodelay(true).and_then(|()| Self::new(socket, false)),
                Err(error) => failure = error,
            }
        }
        Err(failure)
    }

    /// Goes on with TLS. What has come in the clear and not been read is dropped.
    pub fn secure(&mut self, host: &str, tls: &Tls) -> Result<()> {
        let (mut session, mut socket): (ClientConnection, _) = (tls.session(host)?, self.socket.try_clone()?);
        session.complete_io(&mut socket)?;
        self.stream = BufReader::with_capacity(BUFFER_SIZE, Box::new(StreamOwned::new(session, socket)));
        self.is_secure = true;
        Ok(())
    }

    /// How long a read may wait.
    pub fn set_patience(&self, patience: Option<Duration>) -> Result<()> {
        self.socket.set_read_timeout(patience)
    }

    /// Waits for so long, and says whether a read would now return at once.
    pub fn is_readable(&mut self, within: Duration) -> Result<bool> {
        let usual = self.socket.read_timeout()?;
        self.set_patience(Some(within.max(Duration::from_micros(1))))?;
        let failure = self.stream.fill_buf().err().map(|error| error.kind());
        self.set_patience(usual)?;
        Ok(!matches!(failure, Some(ErrorKind::WouldBlock | ErrorKind::Interrupted)))
    }

    pub fn send(&mut self, bytes: &[u8]) -> Result<()> {
        self.stream.get_mut().write_all(bytes).and_then(|()| self.stream.get_mut().flush())
    }

    pub fn header<const N: usize>(&mut self) -> Result<[u8; N]> {
        let mut header = [0; N];
        self.stream.read_exact(&mut header).map(|()| header)
    }

    /// Memory grows with what arrives, not with what the server has announced.
    pub fn append(&mut self, length: usize, into: &mut Vec<u8>) -> Result<()> {
        into.reserve(length.min(BUFFER_SIZE));
        let count = self.stream.by_ref().take(length as u64).read_to_end(into)?;
        if count == length { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
    }
}
