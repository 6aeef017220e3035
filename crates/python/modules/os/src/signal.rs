//! `_signal`. A handler runs in the main thread, at the next poll.

use crate::{Int, add_constants, checked};
use creole_heap::{Dict, HashMap, Tuple, Value};
use creole_python_runtime::types::{os_error, set};
use creole_python_runtime::{ModuleDef, State, bail, errors, import, protocol, unbox};
use creole_vm::{Cx, Result, builtins};
use std::cell::RefCell;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

pub static MODULE: ModuleDef =
    ModuleDef { functions: &[Functions::BUILTINS], finish: Some(add_values), ..ModuleDef::new("_signal") };

const SIGNALS: i32 = 65;

// Signals belong to the process, and go to the thread that last set a handler.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
static WAKEUP: AtomicI32 = AtomicI32::new(-1);
static THREAD: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Handlers(RefCell<HashMap<i32, Value>>);

/// Makes Ctrl-C raise `KeyboardInterrupt`, unless the process was told to ignore it.
pub fn handle_interrupts(cx: &mut Cx) {
    if set_action(cx, libc::SIGINT, note as extern "C" fn(i32) as usize).is_ok_and(|earlier| earlier == libc::SIG_IGN) {
        drop(set_action(cx, libc::SIGINT, libc::SIG_IGN));
        cx.state::<Handlers>().0.borrow_mut().insert(libc::SIGINT, libc::SIG_IGN.into());
    }
}

/// Ends the process as Ctrl-C would have, which tells a shell to stop too.
pub fn end_by_interrupt(cx: &mut Cx) {
    drop(cx.output.finish());
    drop(set_action(cx, libc::SIGINT, libc::SIG_DFL));
    // SAFETY: the function takes no pointer.
    unsafe { libc::raise(libc::SIGINT) };
}

fn prepare_to_serve(cx: &mut Cx) {
    cx.state::<State>().serve_signals.set(Some(serve));
    cx.on_interrupt.insert("threads", crate::scheduler::end_turn);
}

/// Gives the action that there was.
fn set_action(cx: &mut Cx, number: i32, action: usize) -> std::io::Result<usize> {
    prepare_to_serve(cx);
    // SAFETY: zeros are a valid record, and the action is one of the system's or a handler that is safe to run.
    unsafe {
        THREAD.store(libc::pthread_self() as usize, SeqCst);
        let (wanted, mut earlier) =
            (libc::sigaction { sa_sigaction: action, ..std::mem::zeroed() }, std::mem::zeroed());
        checked(libc::sigaction(number, &raw const wanted, &raw mut earlier)).map(|_| earlier.sa_sigaction)
    }
}

/// Acts as if a signal had arrived.
pub fn simulate(cx: &mut Cx, number: Int) -> Result<()> {
    Functions::getsignal(cx, number)?;
    prepare_to_serve(cx);
    ARRIVED.fetch_or(1 << (number.0 - 1), SeqCst);
    serve(cx)
}

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    add_constants!(cx, names;
        SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGKILL SIGPIPE SIGPROF SIGQUIT SIGSEGV
        SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
        SIG_DFL SIG_IGN ITIMER_REAL ITIMER_VIRTUAL ITIMER_PROF);
    names.set(cx, "NSIG", SIGNALS);
    let interrupt = names.find(cx, "default_int_handler").into();
    for (number, handler) in [(libc::SIGINT, interrupt), (libc::SIGPIPE, libc::SIG_IGN.into())] {
        cx.state::<Handlers>().0.borrow_mut().entry(number).or_insert(handler);
    }
    Ok(())
}

extern "C" fn note(number: i32) {
    // SAFETY: these functions may be called in a handler, the thread outlives the program, and one byte is written.
    unsafe {
        if libc::pthread_self() as usize != THREAD.load(SeqCst) {
            libc::pthread_kill(THREAD.load(SeqCst) as _, number);
        } else {
            ARRIVED.fetch_or(1 << (number - 1), SeqCst);
            creole_heap::Interrupter::interrupt_self();
            if let descriptor @ 0.. = WAKEUP.load(SeqCst) {
                libc::write(descriptor, [number as u8].as_ptr().cast(), 1);
            }
        }
    }
}

fn serve(cx: &mut Cx) -> Result<()> {
    while let arrived @ 1.. = ARRIVED.load(SeqCst)
        && crate::scheduler::identity(cx) == crate::scheduler::main_identity(cx)
    {
        import::import(cx, "_signal")?;
        let number = arrived.trailing_zeros() as i32 + 1;
        ARRIVED.fetch_and(!(1 << (number - 1)), SeqCst);
        let handler = Functions::getsignal(cx, Int(number))?;
        if handler.as_int().is_none() {
            let frame = creole_python_runtime::types::frame::Frame::current(cx).into();
            protocol::call(cx, &handler, &[number.into(), frame])?;
        }
    }
    Ok(())
}

pub fn raise(cx: &mut Cx, number: Int) -> Result<()> {
    // SAFETY: the function takes no pointer.
    os_error::attempt(cx, None, || checked(unsafe { libc::raise(number.0) })).and_then(|_| serve(cx))
}

#[builtins]
impl Functions {
    fn default_int_handler(cx: &mut Cx, _signalnum: &Value, _frame: &Value) -> Result<()> {
        Err(errors::raise_made(cx, &errors::KEYBOARD_INTERRUPT, &[]))
    }

    fn getsignal(cx: &mut Cx, signalnum: Int) -> Result<Value> {
        if !(1..SIGNALS).contains(&signalnum.0) {
            bail!(cx, VALUE_ERROR, "signal number out of range");
        }
        Ok(cx.state::<Handlers>().0.borrow().get(&signalnum.0).cloned().unwrap_or(libc::SIG_DFL.into()))
    }

    fn signal(cx: &mut Cx, signalnum: Int, handler: Value) -> Result<Value> {
        let earlier = Self::getsignal(cx, signalnum)?;
        if crate::scheduler::identity(cx) != crate::scheduler::main_identity(cx) {
            bail!(cx, VALUE_ERROR, "signal only works in main thread of the main interpreter");
        }
        let action = match unbox(&handler).as_int().map(|it| it as usize) {
            Some(action @ (libc::SIG_DFL | libc::SIG_IGN)) => action,
            None if protocol::is_callable(cx, &handler) => note as extern "C" fn(i32) as usize,
            _ => bail!(cx, TYPE_ERROR, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"),
        };
        set_action(cx, signalnum.0, action).map_err(|error| os_error::raise(cx, &error, None))?;
        cx.state::<Handlers>().0.borrow_mut().insert(signalnum.0, unbox(&handler).clone());
        Ok(earlier)
    }

    fn raise_signal(cx: &mut Cx, signalnum: Int) -> Result<()> {
        raise(cx, signalnum)
    }

    fn set_wakeup_fd(fd: Int, #[named] _warn_on_full_buffer: Option<bool>) -> i64 {
        WAKEUP.swap(fd.0, SeqCst).into()
    }

    /// Every call is interrupted and then repeated, so there is nothing to choose.
    fn siginterrupt(cx: &mut Cx, signalnum: Int, _flag: bool) -> Result<()> {
        Self::getsignal(cx, signalnum).map(drop)
    }

    fn valid_signals(cx: &mut Cx) -> Result<Value> {
        set::from_iterable(cx, &(1..SIGNALS).collect::<creole_heap::List>().into())
    }

    fn strsignal(cx: &mut Cx, signalnum: Int) -> Result<String> {
        Self::getsignal(cx, signalnum)?;
        // SAFETY: for a number in range the function gives a string, which is copied at once.
        Ok(unsafe { std::ffi::CStr::from_ptr(libc::strsignal(signalnum.0)) }.to_string_lossy().into())
    }

    fn setitimer(
        cx: &mut Cx,
        which: Int,
        seconds: crate::time::Seconds,
        interval: Option<crate::time::Seconds>,
    ) -> Result<Tuple> {
        let [it_value, it_interval] = [seconds.0, interval.map_or(Duration::ZERO, |it| it.0)]
            .map(|it| libc::timeval { tv_sec: it.as_secs() as i64, tv_usec: it.subsec_micros().into() });
        let wanted = libc::itimerval { it_interval, it_value };
        let mut earlier = wanted;
        os_error::attempt(cx, None, || {
            // SAFETY: the function reads one record and writes another.
            checked(unsafe { libc::syscall(libc::SYS_setitimer, which.0, &raw const wanted, &raw mut earlier) })
        })?;
        Ok(Tuple::new([earlier.it_value, earlier.it_interval].map(|it| it.tv_sec as f64 + it.tv_usec as f64 / 1e6)))
    }

    fn alarm(seconds: Int) -> u32 {
        // SAFETY: the function takes no pointer.
        unsafe { libc::alarm(seconds.0 as u32) }
    }
}
