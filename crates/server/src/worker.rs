//! A worker process. It leaves by closing its socket with the next job unread, and the front then starts another.

use crate::wire::{self, Greeting, Job, Report, Variables};
use creole::web::{self, Body, Client, Handler, Head, Outcome, Request, Responder, Store};
use creole::{Settings, Worker};
use nix::sys::signal::Signal;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, Read, Write};
use std::os::fd::AsFd;
use std::os::unix::net::UnixStream;
use std::rc::Rc;

/// The argument that the front starts its own program with, which must then call [`work`].
pub const WORKER_FLAG: &str = "--serve-as-worker";
const LONGEST_PIECE: usize = 256 << 10;
const JOBS_PER_WEIGHING: u64 = 64;
/// Replaced code may take this fraction of the worker's memory.
const WASTE_DIVISOR: usize = 20;
/// A worker may grow to twice its early size, and by this much more.
const ROOM_TO_GROW: usize = 64 << 20;

struct Link {
    socket: UnixStream,
    /// What has been read past the end of a frame.
    unread: RefCell<Vec<u8>>,
    has_client: Cell<bool>,
    goes_on: Cell<bool>,
}

impl Link {
    fn report(&self, report: &Report, raw: &[u8]) {
        // If the front is gone, the next read says so.
        drop((&self.socket).write_all(&wire::frame(report, raw)));
    }

    fn is_readable(&self, timeout: Option<&Timespec>) -> bool {
        !self.unread.borrow().is_empty()
            || rustix::io::retry_on_intr(|| poll(&mut [PollFd::new(&self.socket, PollFlags::IN)], timeout)) == Ok(1)
    }

    /// A frame's message and raw bytes, and the length of the message. Most frames take one read.
    fn receive(&self) -> io::Result<(Vec<u8>, usize)> {
        let (mut frame, mut piece) = (self.unread.take(), [0; 4096]);
        let (message, raw) = loop {
            match frame.first_chunk() {
                Some(&start) => break wire::lengths(start),
                None => match (&self.socket).read(&mut piece) {
                    Ok(0) => return Err(io::ErrorKind::UnexpectedEof.into()),
                    Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                    count => frame.extend(&piece[..count?]),
                },
            }
        };
        let (known, end) = (frame.len(), wire::LENGTHS + message + raw);
        frame.resize(known.max(end), 0);
        (&self.socket).read_exact(&mut frame[known..])?;
        self.unread.replace(frame.split_off(end));
        frame.drain(..wire::LENGTHS);
        Ok((frame, message))
    }

    /// Sends all but the last piece, and gives what is left.
    fn send_front<'a>(&self, head: Option<Head>, mut bytes: &'a [u8]) -> (Option<wire::Head>, &'a [u8]) {
        let mut head = head.map(|head| (head.status, head.reason, head.lines));
        while let Some(piece) = bytes.split_off(..LONGEST_PIECE) {
            self.report(&Report::Piece(head.take()), piece);
        }
        (head, bytes)
    }
}

impl Client for Link {
    fn send(&self, head: Option<Head>, bytes: &[u8]) -> bool {
        let (head, rest) = self.send_front(head, bytes);
        self.report(&Report::Piece(head), rest);
        if self.is_readable(Some(&Timespec::default())) {
            drop(self.receive());
            self.has_client.set(false);
        }
        self.has_client.get()
    }

    fn finish(&self, head: Option<Head>, bytes: &[u8], goes_on: bool) {
        let (head, rest) = self.send_front(head, bytes);
        self.goes_on.set(goes_on);
        self.report(&Report::Last { head, goes_on }, rest);
    }
}

fn resident_bytes() -> usize {
    let pages =
        std::fs::read_to_string("/proc/self/statm").ok().and_then(|it| it.split(' ').nth(1)?.parse::<usize>().ok());
    pages.unwrap_or(0) * 4096
}

/// Decides when a worker holds so much that it cannot free that a new one should take over.
#[derive(Default)]
struct Scales {
    jobs: u64,
    waste: usize,
    early_size: Option<usize>,
}

impl Scales {
    fn is_too_heavy(&mut self, waste: usize) -> bool {
        self.jobs += 1;
        if std::mem::replace(&mut self.waste, waste) != waste && waste > resident_bytes() / WASTE_DIVISOR {
            return true;
        }
        let size = self.jobs.is_multiple_of(JOBS_PER_WEIGHING).then(resident_bytes);
        size.is_some_and(|size| size > 2 * *self.early_size.get_or_insert(size) + ROOM_TO_GROW)
    }
}

fn answer(
    link: &Rc<Link>,
    responder: &mut Responder,
    config: &crate::Config,
    job: Job<'_>,
    raw: &[u8],
) -> io::Result<()> {
    let body = match &job.body_file {
        Some((path, length)) => Body::File(Rc::new(File::open(path)?), *length),
        None if raw.is_empty() => Body::Empty,
        None => Body::Bytes(Rc::new(raw.into())),
    };
    let handler = match &job.handler {
        wire::Handler::Script(file) => Handler::Script { router: config.router.as_deref(), file: file.as_deref() },
        wire::Handler::Application(name) => Handler::Application(name),
    };
    let joined = (!job.settings.is_empty()).then(|| [&config.settings[..], &job.settings].concat());
    let (variables, settings) =
        (&Variables::pairs(job.variables).unwrap_or_default(), joined.as_ref().unwrap_or(&config.settings));
    link.has_client.set(true);
    match responder.respond(Request { handler, variables, body, settings }, &(link.clone() as Rc<dyn Client>)) {
        Outcome::Answered if link.goes_on.take() => link.report(&Report::Free, &[]),
        Outcome::Answered => {}
        Outcome::Declined => link.report(&Report::Declined, &[]),
        Outcome::Broken => link.report(&Report::Broken, &[]),
    }
    responder.tidy();
    Ok(())
}

/// Answers the jobs that come on standard input, which is a socket.
pub fn work(mut settings: Settings) -> io::Result<()> {
    nix::sys::prctl::set_pdeathsig(Signal::SIGKILL)?;
    drop(std::fs::write("/proc/self/comm", "creole-worker"));
    let socket = io::stdin().as_fd().try_clone_to_owned()?.into();
    nix::unistd::dup2_stdin(File::open("/dev/null")?)?;
    let link =
        Rc::new(Link { socket, unread: RefCell::default(), has_client: Cell::new(false), goes_on: Cell::new(false) });
    let Greeting { config, store } = wire::message(&link.receive()?.0)?;
    web::use_store(Store::open(&store)?);
    settings.interface = if config.speaks_fastcgi { "fpm-fcgi" } else { "cli-server" };
    let worker = Worker::new(&settings, Box::new(io::sink())).ok_or(io::ErrorKind::OutOfMemory)?;
    // The process ends with it, so nothing needs freeing.
    let responder = &mut *std::mem::ManuallyDrop::new(Responder::new(worker, &config.root, config.reloads));
    let mut scales = Scales::default();
    // Waiting in `poll`, unlike in `read`, is not woken by the front's reading.
    while link.is_readable(None) && !(link.unread.borrow().is_empty() && responder.has_stale_modules()) {
        let Ok((frame, length)) = link.receive() else { break };
        if length > 0 {
            answer(&link, responder, &config, wire::message(&frame[..length])?, &frame[length..])?;
            if responder.is_spoiled() || scales.is_too_heavy(responder.waste()) {
                break;
            }
        }
    }
    drop(link);
    responder.close();
    Ok(())
}
