//! A socket, with or without TLS, whose reads give up after a while.

use crate::tls::Connection;
use crate::{Descriptor, Device};
use rustix::event::{PollFd, PollFlags, Timespec};
use rustix::fs::OFlags;
use rustix::io::Errno;
use rustix::net::{RecvFlags, SendFlags};
use std::fs::File;
use std::io::{Error, ErrorKind, Read, Result, Write};
use std::time::{Duration, Instant};

/// The most that one write encrypts, and so the most that waits to be sent.
const LARGEST_WRITE: usize = 64 << 10;

/// A socket that never waits, whatever its mode.
struct Prompt<'a>(&'a File);

impl Read for Prompt<'_> {
    fn read(&mut self, into: &mut [u8]) -> Result<usize> {
        Ok(rustix::net::recv(self.0, into, RecvFlags::DONTWAIT)?.0)
    }
}

impl Write for Prompt<'_> {
    fn write(&mut self, bytes: &[u8]) -> Result<usize> {
        Ok(rustix::net::send(self.0, bytes, SendFlags::DONTWAIT | SendFlags::NOSIGNAL)?)
    }

    fn flush(&mut self) -> Result<()> {
        Ok(())
    }
}

fn unless_blocked<T>(outcome: Result<T>) -> Result<Option<T>> {
    outcome.map(Some).or_else(|error| if error.kind() == ErrorKind::WouldBlock { Ok(None) } else { Err(error) })
}

pub struct Socket {
    descriptor: Descriptor,
    session: Option<Box<Connection>>,
    /// How long a blocking read waits, unless for ever.
    pub patience: Option<Duration>,
    /// Whether the last read gave up.
    pub has_timed_out: bool,
}

impl Socket {
    pub fn new(socket: impl Into<std::os::fd::OwnedFd>, patience: Option<Duration>) -> Self {
        Self { descriptor: Descriptor::new(socket), session: None, patience, has_timed_out: false }
    }

    pub fn as_file(&self) -> &File {
        &self.descriptor.file
    }

    pub fn blocks(&self) -> bool {
        rustix::fs::fcntl_getfl(self.as_file()).is_ok_and(|flags| !flags.contains(OFlags::NONBLOCK))
    }

    pub fn deadline(&self) -> Option<Instant> {
        Instant::now().checked_add(self.patience?)
    }

    /// Says whether there is news before the deadline.
    fn wait(&self, events: PollFlags, deadline: Option<Instant>) -> bool {
        let wait = deadline.and_then(|it| Timespec::try_from(it.saturating_duration_since(Instant::now())).ok());
        rustix::event::poll(&mut [PollFd::new(self.as_file(), events)], wait.as_ref()) != Ok(0)
    }

    /// Whether the other side has closed, and nothing is left to read.
    pub fn is_closed(&mut self) -> bool {
        if self.session.is_none() {
            return self.wait(PollFlags::IN, Some(Instant::now()))
                && rustix::io::ioctl_fionread(self.as_file()) == Ok(0);
        }
        let has_ended = loop {
            match if self.holds_input() { Ok(None) } else { self.take_records() } {
                Ok(Some(1..)) => {}
                Ok(None) => break false,
                _ => break true,
            }
        };
        let state = self.session.as_mut().and_then(|session| session.process_new_packets().ok());
        state.is_none_or(|it| it.plaintext_bytes_to_read() == 0 && (has_ended || it.peer_has_closed()))
    }

    pub fn session(&self) -> Option<&Connection> {
        self.session.as_deref()
    }

    /// Sends all further bytes through a session, whose handshake is still to come.
    pub fn start_session(&mut self, session: Connection) {
        self.session = Some(Box::new(session));
    }

    /// Goes back to plain bytes, and tells the other side.
    pub fn end_session(&mut self) {
        self.session.iter_mut().for_each(|session| session.send_close_notify());
        drop(self.settle(self.deadline()));
        self.session = None;
    }

    /// Whether a read would succeed although the system knows of nothing to read.
    pub fn holds_input(&self) -> bool {
        self.session().is_some_and(|session| !session.is_handshaking() && !session.wants_read())
    }

    /// Whether encrypted bytes are waiting for room.
    pub fn holds_output(&self) -> bool {
        self.session().is_some_and(|session| session.wants_write())
    }

    /// Sends the records that wait, and says whether all have gone.
    pub fn send_records(&mut self) -> Result<bool> {
        while let Some(session) = self.session.as_mut().filter(|session| session.wants_write()) {
            if unless_blocked(session.write_tls(&mut Prompt(&self.descriptor.file)))?.is_none() {
                return Ok(false);
            }
        }
        Ok(true)
    }

    fn settle(&mut self, deadline: Option<Instant>) -> Result<()> {
        while !self.send_records()? {
            if !self.wait(PollFlags::OUT, deadline) {
                return Err(Errno::TIMEDOUT.into());
            }
        }
        Ok(())
    }

    /// Decrypts what has come, and gives its length.
    fn take_records(&mut self) -> Result<Option<usize>> {
        let Some(session) = &mut self.session else { return Ok(None) };
        let count = unless_blocked(session.read_tls(&mut Prompt(&self.descriptor.file)))?;
        let outcome = session.process_new_packets();
        // An answer or an alert may be due. A failure to send it shows in the next write.
        drop(self.send_records());
        outcome.map(|_| count).map_err(|error| Error::new(ErrorKind::InvalidData, error))
    }

    /// Takes the handshake as far as it goes without waiting, and says whether it is done.
    pub fn continue_handshake(&mut self) -> Result<bool> {
        loop {
            let is_sent = self.send_records()?;
            if !self.session().is_some_and(|session| session.is_handshaking()) {
                return Ok(is_sent);
            }
            match self.take_records()? {
                Some(0) => return Err(Errno::CONNRESET.into()),
                Some(_) => {}
                None => return Ok(false),
            }
        }
    }

    pub fn finish_handshake(&mut self, deadline: Option<Instant>) -> Result<()> {
        while !self.continue_handshake()? {
            if !self.wait(if self.holds_output() { PollFlags::OUT } else { PollFlags::IN }, deadline) {
                return Err(Errno::TIMEDOUT.into());
            }
        }
        Ok(())
    }

    /// Appends at most so many bytes without waiting. Gives their number, which is 0 at the end, unless none have come.
    pub fn receive(&mut self, into: &mut Vec<u8>, most: usize) -> Result<Option<usize>> {
        let start = into.len();
        into.resize(start + most, 0);
        let outcome = loop {
            let Some(session) = &mut self.session else {
                break unless_blocked(Prompt(&self.descriptor.file).read(&mut into[start..]));
            };
            match unless_blocked(session.reader().read(&mut into[start..])) {
                // Many servers close without notice. What is read over TLS has lengths of its own.
                Err(error) if error.kind() == ErrorKind::UnexpectedEof => break Ok(Some(0)),
                Ok(None) => match self.take_records() {
                    Ok(Some(_)) => {}
                    outcome => break outcome,
                },
                outcome => break outcome,
            }
        };
        into.truncate(start + outcome.as_ref().map_or(0, |count| count.unwrap_or(0)));
        outcome
    }

    /// Takes as many bytes as it can without waiting. With TLS, `send_records` must follow until they have gone.
    pub fn send(&mut self, bytes: &[u8]) -> Result<usize> {
        let has_room = self.send_records()?;
        match &mut self.session {
            None => Ok(unless_blocked(Prompt(&self.descriptor.file).write(bytes))?.unwrap_or(0)),
            Some(_) if !has_room => Ok(0),
            Some(session) => {
                let count = session.writer().write(&bytes[..bytes.len().min(LARGEST_WRITE)])?;
                self.send_records().map(|_| count)
            }
        }
    }
}

impl<C> Device<C> for Socket {
    fn read(&mut self, _: &mut C, into: &mut Vec<u8>, most: usize) -> Result<bool> {
        let deadline = self.deadline();
        self.has_timed_out = false;
        loop {
            match self.receive(into, most)? {
                Some(count) => return Ok(count == 0),
                None if !self.blocks() => return Ok(false),
                None => self.has_timed_out = !self.wait(PollFlags::IN, deadline),
            }
            if self.has_timed_out {
                return Ok(false);
            }
        }
    }

    fn write(&mut self, context: &mut C, bytes: &[u8]) -> Result<usize> {
        if self.session.is_none() {
            return self.descriptor.write(context, bytes);
        } else if self.blocks() {
            return self.send(bytes).and_then(|count| self.settle(self.deadline()).map(|()| count));
        } else if !self.wait(PollFlags::OUT, Some(Instant::now())) {
            return Ok(0);
        }
        // Nothing would send the rest of a record later, so a small one goes out whole, which a writable socket allows.
        let count = self.send(&bytes[..bytes.len().min(4096)])?;
        self.settle(self.deadline()).map(|()| count)
    }

    fn close(&mut self, _: &mut C) -> Result<()> {
        self.patience = Some(Duration::ZERO);
        self.end_session();
        Ok(())
    }

    fn file(&self) -> Option<&File> {
        Some(self.as_file())
    }
}
