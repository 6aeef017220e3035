//! How another thread asks this one to look up at its next poll.

use crate::alloc::state;
use std::sync::atomic::{AtomicU32, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

/// A handle on one thread's flag. It does nothing once that thread has ended.
#[derive(Clone)]
pub struct Interrupter(Arc<Mutex<Option<&'static AtomicU32>>>);

struct Revoker(Interrupter);

impl Drop for Revoker {
    fn drop(&mut self) {
        *self.0.0.lock().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

thread_local! {
    // The flag has no destructor, so it outlasts this one's.
    static REVOKER: Revoker = Revoker(Interrupter(Arc::new(Mutex::new(Some(&state().interrupted)))));
}

impl Interrupter {
    /// The bits of the flag.
    const INTERRUPT: u32 = 1;
    pub const GLANCE: u32 = 2;

    /// The calling thread's.
    #[expect(clippy::new_without_default, reason = "it depends on the thread")]
    pub fn new() -> Self {
        REVOKER.with(|revoker| revoker.0.clone())
    }

    pub fn interrupt(&self) {
        self.raise(Self::INTERRUPT);
    }

    /// Asks only for a look at where the thread is, which the guest cannot notice.
    pub fn glance(&self) {
        self.raise(Self::GLANCE);
    }

    fn raise(&self, bit: u32) {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).map(|flag| flag.fetch_or(bit, Ordering::Relaxed));
    }

    /// Whether its thread has not ended.
    pub fn is_alive(&self) -> bool {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).is_some()
    }

    pub fn is_raised(&self) -> bool {
        self.0
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .is_some_and(|flag| flag.load(Ordering::Relaxed) & Self::INTERRUPT != 0)
    }

    /// Does something while the thread cannot end. It never waits, so a signal's handler may call it.
    pub fn while_alive(&self, work: impl FnOnce()) {
        if let Ok(flag) = self.0.try_lock()
            && flag.is_some()
        {
            work();
        }
    }

    /// Raises the calling thread's flag. A signal's handler may call it.
    pub fn interrupt_self() {
        state().interrupted.fetch_or(Self::INTERRUPT, Ordering::Relaxed);
    }

    /// Lowers the calling thread's flag, and says whether it was raised.
    pub fn take() -> bool {
        state().interrupted.fetch_and(!Self::INTERRUPT, Ordering::Relaxed) & Self::INTERRUPT != 0
    }

    /// Says whether a glance at the calling thread has been asked for since the last time.
    #[inline(always)]
    pub fn take_glance() -> bool {
        let is_due = state().interrupted.load(Ordering::Relaxed) & Self::GLANCE != 0;
        if is_due {
            std::hint::cold_path();
            state().interrupted.fetch_and(!Self::GLANCE, Ordering::Relaxed);
        }
        is_due
    }
}
