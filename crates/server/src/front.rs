//! The process that accepts connections, from its start until the last request has been answered.

use crate::config::MOST_CONNECTIONS;
use crate::listener::{Connection, Listener};
use crate::log::{self, Log, Visit};
use crate::pool::Pool;
use crate::reply::{self, Reply};
use crate::status::{self, Metrics};
use crate::{Config, fastcgi, http};
use creole::web::Store;
use hyper::StatusCode;
use hyper::body::Body;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use std::cell::RefCell;
use std::io;
use std::rc::Rc;
use std::time::Duration;
use tokio::io::AsyncWriteExt;
use tokio::signal::unix::{SignalKind, signal};
use tokio::sync::watch;
use tokio::task::{LocalSet, spawn_local};
use tokio::time::{sleep, timeout};

const BUSY: &[u8] = b"HTTP/1.1 503 Service Unavailable\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";

pub struct Front {
    pub config: Config,
    pub longest_body: u64,
    pub pool: Rc<Pool>,
    pub metrics: RefCell<Metrics>,
    log: Option<Log>,
    stop: watch::Sender<bool>,
    /// Each open connection has a count of it.
    open: Rc<()>,
}

impl Front {
    pub fn connections(&self) -> usize {
        Rc::strong_count(&self.open) - 1
    }

    pub fn is_stopping(&self) -> bool {
        *self.stop.borrow()
    }

    pub async fn stopping(&self) {
        drop(self.stop.subscribe().wait_for(|&is_stopping| is_stopping).await);
    }

    pub fn too_large(&self, longest: u64) -> Reply {
        reply::text(StatusCode::PAYLOAD_TOO_LARGE, format!("The body is longer than {longest} bytes (post_max_size)\n"))
    }

    pub fn record(&self, visit: &Visit<'_>, reply: &Reply, time: Duration) {
        let stated = || reply.headers().get(hyper::header::CONTENT_LENGTH)?.to_str().ok()?.parse().ok();
        self.metrics.borrow_mut().record(reply.status().as_u16(), time);
        self.log.as_ref().inspect(|log| {
            log.record(visit, reply.status().as_u16(), reply.body().size_hint().exact().or_else(stated), time)
        });
    }

    fn admit(self: &Rc<Self>, mut connection: Connection) {
        let (front, has_room, count) = (self.clone(), self.connections() < MOST_CONNECTIONS, self.open.clone());
        spawn_local(async move {
            match (has_room, front.config.speaks_fastcgi) {
                (true, true) => fastcgi::serve(front, connection).await,
                (true, false) => http::serve(front, connection).await,
                (false, true) => {}
                (false, false) => drop(connection.stream.write_all(BUSY).await),
            }
            drop(count);
        });
    }

    async fn drain(&self) {
        self.stop.send_replace(true);
        while self.connections() > 0 {
            sleep(Duration::from_millis(5)).await;
        }
        self.pool.close().await;
    }
}

async fn run(config: Config) -> io::Result<()> {
    let (mut terminate, mut interrupt) = (signal(SignalKind::terminate())?, signal(SignalKind::interrupt())?);
    let mut signalled = async || tokio::select! { _ = terminate.recv() => (), _ = interrupt.recv() => () };
    let listener = Listener::bind(&config.address, config.idle_timeout).await?;
    let store = Store::new(config.quantity(&[], "apc.shm_size", 32 << 20))?;
    let front = Rc::new(Front {
        longest_body: config.longest_body(&[]),
        log: Log::open(&config.access_log)?,
        pool: Pool::new(&config, store.path())?,
        metrics: RefCell::default(),
        stop: watch::Sender::new(false),
        open: Rc::default(),
        config,
    });
    let config = &front.config;
    if let Some(address) = &config.status_address {
        let listener = Listener::bind(address, config.idle_timeout).await?;
        log::complain(format_args!("health and metrics are at http://{}", listener.address()?));
        spawn_local(status::serve(front.clone(), listener));
    }
    let scheme = if config.speaks_fastcgi { "fastcgi" } else { "http" };
    log::complain(format_args!("serving {} at {scheme}://{}", config.root.display(), listener.address()?));
    loop {
        tokio::select! {
            biased;
            () = signalled() => break,
            connection = listener.accept() => front.admit(connection),
        }
    }
    drop(listener);
    tokio::select! {
        drained = timeout(config.timeout, front.drain()) => drained.map_err(|_| io::Error::other("some requests did not finish")),
        () = signalled() => Err(io::Error::other("stopped without waiting for the requests in flight")),
    }
}

/// Serves until SIGTERM or SIGINT, and then finishes the requests in flight. See [`WORKER_FLAG`](crate::WORKER_FLAG).
pub fn serve(config: Config) -> io::Result<()> {
    let (soft, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, soft.max(hard.min(4 * MOST_CONNECTIONS as u64)), hard)?;
    LocalSet::new().block_on(&tokio::runtime::Builder::new_current_thread().enable_all().build()?, run(config))
}
