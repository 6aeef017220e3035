//! A time after which the next poll calls a function, in machine code too.

use crate::{Cx, Result};
use creole_heap::Interrupter;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

type Ring = fn(&mut Cx) -> Result<()>;

#[derive(Default)]
pub(crate) struct Alarm {
    set: Option<(Instant, Ring)>,
    /// It outlasts a cancelled alarm, and serves any later one, so that a request need not start a thread.
    sleeper: Option<Sleeper>,
}

/// A thread that raises the interrupt once.
struct Sleeper {
    wakes: Instant,
    /// A forked process has no such thread.
    process: u32,
    /// The thread ends when this is dropped.
    _cancel: Sender<()>,
}

impl Alarm {
    fn wake_by(&mut self, due: Instant) -> std::io::Result<()> {
        let (now, process) = (Instant::now(), std::process::id());
        if !self.sleeper.as_ref().is_some_and(|it| it.process == process && now < it.wakes && it.wakes <= due) {
            let ((cancel, cancelled), interrupter) = (channel(), Interrupter::new());
            std::thread::Builder::new().name("alarm".into()).spawn(move || {
                if cancelled.recv_timeout(due - now) == Err(RecvTimeoutError::Timeout) {
                    interrupter.interrupt();
                }
            })?;
            self.sleeper = Some(Sleeper { wakes: due, process, _cancel: cancel });
        }
        Ok(())
    }
}

impl Cx {
    /// Replaces the environment's alarm.
    pub fn set_alarm(&mut self, delay: Duration, ring: Ring) -> std::io::Result<()> {
        self.alarm.set = Instant::now().checked_add(delay).map(|due| (due, ring));
        self.alarm.set.map_or(Ok(()), |(due, _)| self.alarm.wake_by(due))
    }

    pub fn cancel_alarm(&mut self) {
        self.alarm.set = None;
    }

    pub(crate) fn ring_alarm(&mut self) -> Result<()> {
        let Some((due, ring)) = self.alarm.set else { return Ok(()) };
        // One that cannot wait any longer rings early rather than never.
        if due > Instant::now() && self.alarm.wake_by(due).is_ok() {
            return Ok(());
        }
        self.cancel_alarm();
        ring(self)
    }
}
