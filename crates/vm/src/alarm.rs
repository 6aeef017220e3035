//! A time after which the next poll calls a function, in machine code too.

use crate::{Cx, Result};
use creole_heap::Interrupter;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

pub(crate) struct Alarm {
    due: Instant,
    ring: fn(&mut Cx) -> Result<()>,
    /// The waiting thread ends when this is dropped.
    _cancel: Sender<()>,
}

impl Cx {
    /// Replaces the environment's alarm.
    pub fn set_alarm(&mut self, delay: Duration, ring: fn(&mut Cx) -> Result<()>) -> std::io::Result<()> {
        self.cancel_alarm();
        let Some(due) = Instant::now().checked_add(delay) else { return Ok(()) };
        let ((cancel, cancelled), interrupter) = (channel(), Interrupter::new());
        std::thread::Builder::new().name("alarm".into()).spawn(move || {
            if cancelled.recv_timeout(delay) == Err(RecvTimeoutError::Timeout) {
                interrupter.interrupt();
            }
        })?;
        self.alarm = Some(Alarm { due, ring, _cancel: cancel });
        Ok(())
    }

    pub fn cancel_alarm(&mut self) {
        self.alarm = None;
    }

    pub(crate) fn ring_alarm(&mut self) -> Result<()> {
        self.alarm.take_if(|alarm| alarm.due <= Instant::now()).map_or(Ok(()), |alarm| (alarm.ring)(self))
    }
}
