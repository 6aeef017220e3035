//! The worker processes, and the exchange of one request with one of them.

use crate::reply::{self, Content, Reply};
use crate::wire::{self, Greeting, Report};
use crate::{Config, WORKER_FLAG};
use bytes::Bytes;
use hyper::StatusCode;
use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};
use std::rc::Rc;
use std::sync::Arc;
use std::time::Duration;
use tokio::io::{AsyncReadExt, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::{Semaphore, mpsc, oneshot};
use tokio::task::spawn_local;
use tokio::time::{sleep, timeout};

/// How many pieces of a response may wait for a slow client before its worker does.
const BUFFERED_PIECES: usize = 32;
/// How long a worker that is leaving has for Python's `atexit` functions.
const FAREWELL: Duration = Duration::from_secs(5);

struct Process {
    child: Child,
    socket: BufReader<UnixStream>,
}

impl Process {
    async fn receive(&mut self) -> io::Result<(Report, Bytes)> {
        let mut start = [0; wire::LENGTHS];
        self.socket.read_exact(&mut start).await?;
        let (message, raw) = wire::lengths(start);
        let mut frame = vec![0; message + raw];
        self.socket.read_exact(&mut frame).await?;
        Ok((wire::message(&frame[..message])?, Bytes::from(frame).slice(message..)))
    }
}

/// The client's end of an exchange. Its reply is None if a router has declined the request.
struct Delivery {
    reply: Option<oneshot::Sender<Option<Reply>>>,
    pieces: Option<mpsc::Sender<io::Result<Bytes>>>,
}

impl Delivery {
    fn reply(&mut self, reply: Option<Reply>) {
        self.reply.take().map(|sender| sender.send(reply));
    }

    /// Says whether the client is still there.
    async fn pass(&mut self, head: Option<wire::Head>, piece: Bytes, is_last: bool) -> bool {
        if self.reply.is_some() {
            let (pieces, rest) = (!is_last).then(|| mpsc::channel(BUFFERED_PIECES)).unzip();
            self.reply(Some(reply::from_head(head.unwrap_or_default(), Content { first: piece, rest })));
            self.pieces = pieces;
            return self.pieces.as_ref().is_some_and(|pieces| !pieces.is_closed());
        }
        let Some(pieces) = self.pieces.take() else { return false };
        let is_there = pieces.send(Ok(piece)).await.is_ok();
        self.pieces = (is_there && !is_last).then_some(pieces);
        is_there
    }

    /// A response that has started is cut off, so that nobody takes it for whole.
    async fn fail(&mut self, status: StatusCode) {
        self.reply(Some(reply::plain(status)));
        if let Some(pieces) = self.pieces.take() {
            drop(pieces.send(Err(ErrorKind::BrokenPipe.into())).await);
        }
    }
}

pub struct Pool {
    greeting: Vec<u8>,
    size: usize,
    longest_queue: usize,
    patience: Duration,
    permits: Arc<Semaphore>,
    /// The last one is the warmest.
    idle: RefCell<Vec<Process>>,
    pub alive: Cell<usize>,
    pub started: Cell<usize>,
    pub failed: Cell<usize>,
    /// Each request that waits for a worker has a count of it.
    queue: Rc<()>,
}

impl Pool {
    pub fn new(config: &Config, store: std::path::PathBuf) -> io::Result<Rc<Self>> {
        let pool = Self {
            greeting: wire::frame(&Greeting { config: config.clone(), store }, &[]),
            size: config.workers,
            longest_queue: config.queue,
            patience: config.timeout,
            permits: Arc::new(Semaphore::new(config.workers)),
            idle: RefCell::default(),
            alive: Cell::new(0),
            started: Cell::new(0),
            failed: Cell::new(0),
            queue: Rc::default(),
        };
        pool.idle.borrow_mut().push(pool.spawn()?);
        Ok(Rc::new(pool))
    }

    pub fn busy(&self) -> usize {
        self.size - self.permits.available_permits()
    }

    pub fn waiting(&self) -> usize {
        Rc::strong_count(&self.queue) - 1
    }

    fn spawn(&self) -> io::Result<Process> {
        let (mut ours, theirs) = std::os::unix::net::UnixStream::pair()?;
        let name = std::env::args_os().next().unwrap_or_default();
        // In a group of its own, Ctrl-C reaches it only through the front.
        let child = Command::new("/proc/self/exe")
            .arg0(name)
            .arg(WORKER_FLAG)
            .stdin(OwnedFd::from(theirs))
            .process_group(0)
            .spawn()?;
        ours.write_all(&self.greeting)?;
        ours.set_nonblocking(true)?;
        let socket = BufReader::with_capacity(64 << 10, UnixStream::from_std(ours)?);
        [&self.alive, &self.started].iter().for_each(|count| count.update(|count| count + 1));
        Ok(Process { child, socket })
    }

    /// Closes a worker's socket, and kills it unless it ends in time. Gives how it ended.
    async fn dismiss(self: Rc<Self>, Process { mut child, socket }: Process, time: Duration) -> String {
        drop(socket);
        let start = tokio::time::Instant::now();
        loop {
            if let Some(end) = child.try_wait().transpose() {
                self.alive.update(|count| count - 1);
                return end.map_or_else(|error| error.to_string(), |status| status.to_string());
            } else if start.elapsed() >= time {
                drop(child.kill());
            }
            sleep(Duration::from_millis(5)).await;
        }
    }

    async fn converse(&self, process: &mut Process, job: &[u8], delivery: &mut Delivery) -> io::Result<()> {
        timeout(self.patience, process.socket.write_all(job)).await??;
        let mut has_client = true;
        loop {
            match timeout(self.patience, process.receive()).await?? {
                (Report::Piece(head), piece) => {
                    if !delivery.pass(head, piece, false).await && std::mem::take(&mut has_client) {
                        process.socket.write_all(&wire::CLIENT_HAS_LEFT).await?;
                    }
                    continue;
                }
                (Report::Last { head, goes_on }, piece) => {
                    delivery.pass(head, piece, true).await;
                    if goes_on {
                        continue;
                    }
                }
                (Report::Free, _) => {}
                (Report::Declined, _) => delivery.reply(None),
                (Report::Broken, _) => delivery.fail(StatusCode::INTERNAL_SERVER_ERROR).await,
            }
            return Ok(());
        }
    }

    async fn exchange(self: &Rc<Self>, job: &[u8], mut delivery: Delivery) {
        loop {
            let idle = self.idle.borrow_mut().pop();
            let is_new = idle.is_none();
            let mut process = match idle.map_or_else(|| self.spawn(), Ok) {
                Ok(process) => process,
                Err(error) => {
                    crate::log::complain(format_args!("cannot start a worker: {error}"));
                    return delivery.fail(StatusCode::SERVICE_UNAVAILABLE).await;
                }
            };
            let Err(error) = self.converse(&mut process, job, &mut delivery).await else {
                return self.idle.borrow_mut().push(process);
            };
            // These two mean that the socket was closed with the job unread, so nothing has run.
            if matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe)
                && delivery.reply.is_some()
                && !is_new
            {
                spawn_local(self.clone().dismiss(process, FAREWELL));
                continue;
            }
            let is_late = error.kind() == ErrorKind::TimedOut;
            self.failed.update(|count| count + 1);
            let end =
                self.clone().dismiss(process, if is_late { Duration::ZERO } else { Duration::from_millis(200) }).await;
            let cause = if is_late { "was silent for too long" } else { "ended during a request" };
            crate::log::complain(format_args!("a worker {cause} ({end})"));
            return delivery
                .fail(if is_late { StatusCode::GATEWAY_TIMEOUT } else { StatusCode::INTERNAL_SERVER_ERROR })
                .await;
        }
    }

    /// Has a worker answer a job, whose body may be in a file. Gives None if a router declines it.
    pub async fn ask(self: &Rc<Self>, job: Vec<u8>, body_file: Option<File>) -> Option<Reply> {
        let permit = match self.permits.clone().try_acquire_owned() {
            Ok(permit) => Some(permit),
            Err(_) if self.waiting() >= self.longest_queue => None,
            Err(_) => {
                let _place = self.queue.clone();
                timeout(self.patience, self.permits.clone().acquire_owned()).await.ok().and_then(Result::ok)
            }
        };
        let Some(permit) = permit else { return Some(reply::plain(StatusCode::SERVICE_UNAVAILABLE)) };
        let (pool, (sender, reply)) = (self.clone(), oneshot::channel());
        // A task of its own sees the exchange through even if the client leaves.
        spawn_local(async move {
            pool.exchange(&job, Delivery { reply: Some(sender), pieces: None }).await;
            drop((permit, body_file));
        });
        reply.await.unwrap_or_else(|_| Some(reply::plain(StatusCode::INTERNAL_SERVER_ERROR)))
    }

    /// Waits for the workers to finish, and ends them.
    pub async fn close(self: &Rc<Self>) {
        let _all = self.permits.acquire_many(self.size as u32).await;
        self.idle.take().into_iter().for_each(|process| drop(spawn_local(self.clone().dismiss(process, FAREWELL))));
        while self.alive.get() > 0 {
            sleep(Duration::from_millis(5)).await;
        }
    }
}
