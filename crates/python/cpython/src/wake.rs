//! Getting a worker to look up, when it is in CPython or waits in the system.
//!
//! A signal ends a wait in either. CPython then runs the handler of `_cpython_side`, which polls Creole.

use crate::route::Worker;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

const TICK: Duration = Duration::from_millis(5);

/// One that programs seldom use.
pub fn signal() -> i32 {
    libc::SIGRTMAX() - 3
}

pub fn rouse(worker: &Worker) {
    // SAFETY: the thread is alive meanwhile, and the signal has had a handler since CPython started.
    worker.interrupter.while_alive(|| _ = unsafe { libc::pthread_kill(worker.thread, signal()) });
}

/// Whether the worker that calls CPython on its own thread is in there now.
static IS_INSIDE: AtomicBool = AtomicBool::new(false);
static IS_PARKED: AtomicBool = AtomicBool::new(false);
static WATCHER: OnceLock<std::thread::Thread> = OnceLock::new();

/// Starts the thread that passes a worker's interrupts on to CPython: Ctrl-C, time limits and the turns of threads.
pub fn watch(worker: Arc<Worker>) {
    let watch = move || {
        loop {
            std::thread::sleep(TICK);
            IS_PARKED.store(true, SeqCst);
            if !IS_INSIDE.load(SeqCst) {
                std::thread::park();
            } else if worker.interrupter.is_raised() {
                rouse(&worker);
            }
            IS_PARKED.store(false, SeqCst);
        }
    };
    if let Ok(watcher) = std::thread::Builder::new().name("cpython watcher".into()).spawn(watch) {
        WATCHER.get_or_init(|| watcher.thread().clone());
    }
}

#[inline]
pub fn set_inside(is_inside: bool) {
    IS_INSIDE.store(is_inside, if is_inside { SeqCst } else { std::sync::atomic::Ordering::Release });
    if is_inside && IS_PARKED.load(SeqCst) && IS_PARKED.swap(false, SeqCst) {
        WATCHER.get().inspect(|watcher| watcher.unpark());
    }
}
