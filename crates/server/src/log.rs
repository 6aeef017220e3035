//! The access log, in the combined format with the seconds until the response began. A thread writes it in batches.

use crate::AccessLog;
use std::io::{self, Write};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread::JoinHandle;
use std::time::{Duration, SystemTime};

const PAUSE: Duration = Duration::from_millis(20);
/// While this much waits for a log that takes nothing, more is dropped.
const MOST_PENDING: usize = 8 << 20;

/// The server's own message.
pub fn complain(message: std::fmt::Arguments<'_>) {
    drop(io::stderr().write_all(format!("creole: {message}\n").as_bytes()));
}

pub struct Visit<'a> {
    pub client: &'a [u8],
    /// The method, the target and the protocol.
    pub line: [&'a [u8]; 3],
    pub referrer: &'a [u8],
    pub agent: &'a [u8],
}

#[derive(Default)]
struct Shared {
    pending: Mutex<Vec<u8>>,
    is_closed: AtomicBool,
}

pub struct Log {
    shared: Arc<Shared>,
    writer: Option<JoinHandle<()>>,
}

impl Log {
    pub fn open(target: &AccessLog) -> io::Result<Option<Self>> {
        let mut sink: Box<dyn Write + Send> = match target {
            AccessLog::Off => return Ok(None),
            AccessLog::StandardError => Box::new(io::stderr()),
            AccessLog::File(path) => {
                let file = std::fs::File::options().append(true).create(true).open(path);
                Box::new(file.map_err(|error| io::Error::other(format!("cannot open {}: {error}", path.display())))?)
            }
        };
        let shared = Arc::<Shared>::default();
        let own = shared.clone();
        let write = move || loop {
            let is_last = own.is_closed.load(Ordering::SeqCst);
            let batch = std::mem::take(&mut *own.pending.lock().unwrap_or_else(PoisonError::into_inner));
            drop(sink.write_all(&batch));
            match batch.is_empty() {
                _ if is_last => break,
                true => std::thread::park(),
                false => std::thread::sleep(PAUSE),
            }
        };
        Ok(Some(Self { shared, writer: Some(std::thread::Builder::new().name("log".into()).spawn(write)?) }))
    }

    pub fn record(&self, visit: &Visit<'_>, status: u16, length: Option<u64>, time: Duration) {
        let mut pending = self.shared.pending.lock().unwrap_or_else(PoisonError::into_inner);
        if pending.len() > MOST_PENDING {
            return;
        } else if pending.is_empty() {
            self.writer.as_ref().inspect(|writer| writer.thread().unpark());
        }
        let date = httpdate::fmt_http_date(SystemTime::now());
        let (day, month, year, clock) = (&date[5..7], &date[8..11], &date[12..16], &date[17..25]);
        let [method, target, protocol] = visit.line.map(<[u8]>::escape_ascii);
        let [client, referrer, agent] = [visit.client, visit.referrer, visit.agent].map(<[u8]>::escape_ascii);
        let (length, seconds) = (length.map_or("-".into(), |it| it.to_string()), time.as_secs());
        drop(writeln!(
            pending,
            "{client} - - [{day}/{month}/{year}:{clock} +0000] \"{method} {target} {protocol}\" {status} {length} \
             \"{referrer}\" \"{agent}\" {seconds}.{:03}",
            time.subsec_millis()
        ));
    }
}

impl Drop for Log {
    fn drop(&mut self) {
        self.shared.is_closed.store(true, Ordering::SeqCst);
        let Some(writer) = self.writer.take() else { return };
        writer.thread().unpark();
        // A log that takes nothing must not keep the server from ending.
        (0..100).take_while(|_| !writer.is_finished()).for_each(|_| std::thread::sleep(PAUSE / 2));
    }
}
