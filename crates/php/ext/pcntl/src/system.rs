//! The calls into C: forking, and catching signals.
//!
//! Signals belong to the process, so they all go to the first thread that asks for one.

use creole_heap::Interrupter;
use nix::errno::Errno;
use nix::sys::signal::SigSet;
use std::sync::OnceLock;
use std::sync::atomic::{AtomicI32, AtomicU32, Ordering::SeqCst};

pub const LAST_SIGNAL: i32 = 64;

/// How often a signal has come since it was last taken, and what the system said of the latest.
struct Arrivals {
    count: AtomicU32,
    details: [AtomicI32; 4],
}

static ARRIVALS: [Arrivals; LAST_SIGNAL as usize + 1] =
    [const { Arrivals { count: AtomicU32::new(0), details: [const { AtomicI32::new(0) }; 4] } }; _];
static LISTENER: OnceLock<(libc::pthread_t, Interrupter)> = OnceLock::new();

/// The code, the sender, the sender's user, and a child's status.
pub type Details = [i32; 4];

fn details(info: &libc::siginfo_t) -> Details {
    // SAFETY: the system fills the whole structure, and these fields are plain integers in any of its forms.
    unsafe { [info.si_code, info.si_pid(), info.si_uid() as i32, info.si_status()] }
}

fn this_thread() -> libc::pthread_t {
    // SAFETY: it has no preconditions.
    unsafe { libc::pthread_self() }
}

/// Does only what is safe within a signal's handler.
extern "C" fn arrive(signal: i32, info: &libc::siginfo_t, _: *mut libc::c_void) {
    let (Some((thread, interrupter)), Some(arrivals)) = (LISTENER.get(), ARRIVALS.get(signal as usize)) else { return };
    if *thread != this_thread() {
        arrivals.details.iter().zip(details(info)).for_each(|(slot, detail)| slot.store(detail, SeqCst));
        // Passing it on ends whatever wait the listener is in.
        // SAFETY: the listener's thread lives for as long as it can be interrupted.
        interrupter.while_alive(|| _ = unsafe { libc::pthread_kill(*thread, signal) });
        return;
    } else if info.si_code != libc::SI_TKILL || arrivals.details[1].load(SeqCst) == 0 {
        arrivals.details.iter().zip(details(info)).for_each(|(slot, detail)| slot.store(detail, SeqCst));
    }
    arrivals.count.fetch_add(1, SeqCst);
    Interrupter::interrupt_self();
}

pub enum Disposition {
    Default,
    Ignore,
    Catch { restarts: bool },
}

pub fn dispose(signal: i32, disposition: Disposition) -> nix::Result<()> {
    LISTENER.get_or_init(|| (this_thread(), Interrupter::new()));
    // SAFETY: all zeros is a valid action, with an empty mask.
    let mut action: libc::sigaction = unsafe { std::mem::zeroed() };
    (action.sa_sigaction, action.sa_flags) = match disposition {
        Disposition::Default => (libc::SIG_DFL, 0),
        Disposition::Ignore => (libc::SIG_IGN, 0),
        // A handler that returns from a fault would meet the same fault for ever.
        _ if [libc::SIGSEGV, libc::SIGBUS, libc::SIGILL, libc::SIGFPE].contains(&signal) => {
            (arrive as *const () as usize, libc::SA_SIGINFO | libc::SA_RESETHAND)
        }
        Disposition::Catch { restarts } => {
            (arrive as *const () as usize, libc::SA_SIGINFO | if restarts { libc::SA_RESTART } else { 0 })
        }
    };
    // SAFETY: the handler has the signature that `SA_SIGINFO` calls for, and is safe at any moment.
    Errno::result(unsafe { libc::sigaction(signal, &action, std::ptr::null_mut()) }).map(drop)
}

/// One signal that has come and has not been taken.
pub fn take() -> Option<(i32, Details)> {
    let (signal, arrivals) = (0..)
        .zip(&ARRIVALS)
        .find(|(_, it)| it.count.fetch_update(SeqCst, SeqCst, |count| count.checked_sub(1)).is_ok())?;
    Some((signal, arrivals.details.each_ref().map(|slot| slot.swap(0, SeqCst))))
}

/// Takes one of some blocked signals, when it comes.
pub fn wait_for(signals: &SigSet, patience: Option<libc::timespec>) -> nix::Result<(i32, Details)> {
    let patience = patience.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: all zeros is a valid value of this plain structure.
    let mut info: libc::siginfo_t = unsafe { std::mem::zeroed() };
    // SAFETY: the pointers are valid for the call, and a null time means no limit.
    let signal = Errno::result(unsafe { libc::sigtimedwait(signals.as_ref(), &mut info, patience) })?;
    let passed_on = ARRIVALS[signal as usize].details.each_ref().map(|slot| slot.swap(0, SeqCst));
    Ok((signal, if info.si_code == libc::SI_TKILL && passed_on[1] != 0 { passed_on } else { details(&info) }))
}

pub fn fork() -> nix::Result<i32> {
    // SAFETY: the guest's state belongs to this thread, which the child keeps. The other threads only compile or wait,
    // share no lock with it that they hold while they work, and the C library's allocator prepares for a fork.
    Errno::result(unsafe { libc::fork() })
}
