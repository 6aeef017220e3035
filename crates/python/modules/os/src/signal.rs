//! `_signal`. A handler runs when the program next waits for the system.

use crate::{Int, add_constants, checked};
use creole_heap::{Dict, HashMap, Value};
use creole_python_runtime::types::{os_error, set};
use creole_python_runtime::{ModuleDef, State, bail, errors, import, protocol, unbox};
use creole_vm::{Cx, Result, builtins};
use std::cell::RefCell;
use std::sync::atomic::{AtomicI32, AtomicU64, AtomicUsize, Ordering::SeqCst};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], finish: Some(add_values), ..ModuleDef::new("_signal") };

const SIGNALS: i32 = 65;

// Signals belong to the process, and go to the thread that last set a handler.
static ARRIVED: AtomicU64 = AtomicU64::new(0);
static WAKEUP: AtomicI32 = AtomicI32::new(-1);
static THREAD: AtomicUsize = AtomicUsize::new(0);

#[derive(Default)]
struct Handlers(RefCell<HashMap<i32, Value>>);

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    add_constants!(cx, names;
        SIGABRT SIGALRM SIGBUS SIGCHLD SIGCONT SIGFPE SIGHUP SIGILL SIGINT SIGIO SIGKILL SIGPIPE SIGPROF SIGQUIT SIGSEGV
        SIGSTOP SIGSYS SIGTERM SIGTRAP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGUSR1 SIGUSR2 SIGVTALRM SIGWINCH SIGXCPU SIGXFSZ
        SIG_DFL SIG_IGN);
    names.set(cx, "NSIG", SIGNALS);
    let interrupt = names.find(cx, "default_int_handler").into();
    cx.state::<Handlers>().0.borrow_mut().extend([(libc::SIGINT, interrupt), (libc::SIGPIPE, libc::SIG_IGN.into())]);
    Ok(())
}

extern "C" fn note(number: i32) {
    // SAFETY: these functions may be called in a handler, the thread outlives the program, and one byte is written.
    unsafe {
        if libc::pthread_self() as usize != THREAD.load(SeqCst) {
            libc::pthread_kill(THREAD.load(SeqCst) as _, number);
        } else {
            ARRIVED.fetch_or(1 << (number - 1), SeqCst);
            if let descriptor @ 0.. = WAKEUP.load(SeqCst) {
                libc::write(descriptor, [number as u8].as_ptr().cast(), 1);
            }
        }
    }
}

fn serve(cx: &mut Cx) -> Result<()> {
    while let arrived @ 1.. = ARRIVED.load(SeqCst) {
        let number = arrived.trailing_zeros() as i32 + 1;
        ARRIVED.fetch_and(!(1 << (number - 1)), SeqCst);
        let handler = Functions::getsignal(cx, Int(number))?;
        if handler.as_int().is_none() {
            let frame = import::call(cx, "sys", "_getframe", &[])?;
            protocol::call(cx, &handler, &[number.into(), frame])?;
        }
    }
    Ok(())
}

pub fn raise(cx: &mut Cx, number: Int) -> Result<()> {
    if number.0 == libc::SIGINT {
        let handler = import::import(cx, "_signal").and_then(|_| Functions::getsignal(cx, number))?;
        Functions::signal(cx, number, handler)?;
    }
    // SAFETY: the function takes no pointer.
    os_error::attempt(cx, None, || checked(unsafe { libc::raise(number.0) })).and_then(|_| serve(cx))
}

#[builtins]
impl Functions {
    fn default_int_handler(cx: &mut Cx, _signalnum: &Value, _frame: &Value) -> Result<()> { Err(errors::raise_made(cx, &errors::KEYBOARD_INTERRUPT, &[])) }

    fn getsignal(cx: &mut Cx, signalnum: Int) -> Result<Value> {
        if !(1..SIGNALS).contains(&signalnum.0) {
            bail!(cx, VALUE_ERROR, "signal number out of range");
        }
        Ok(cx.state::<Handlers>().0.borrow().get(&signalnum.0).cloned().unwrap_or(libc::SIG_DFL.into()))
    }

    fn signal(cx: &mut Cx, signalnum: Int, handler: Value) -> Result<Value> {
        let earlier = Self::getsignal(cx, signalnum)?;
        let action = match unbox(&handler).as_int().map(|it| it as usize) {
            Some(action @ (libc::SIG_DFL | libc::SIG_IGN)) => action,
            None if protocol::is_callable(cx, &handler) => note as extern "C" fn(i32) as usize,
            _ => bail!(cx, TYPE_ERROR, "signal handler must be signal.SIG_IGN, signal.SIG_DFL, or a callable object"),
        };
        // SAFETY: zeros are a valid record, and the action is one of the system's or a handler that is safe to run.
        os_error::attempt(cx, None, || unsafe {
            THREAD.store(libc::pthread_self() as usize, SeqCst);
            let wanted = libc::sigaction { sa_sigaction: action, ..std::mem::zeroed() };
            checked(libc::sigaction(signalnum.0, &raw const wanted, std::ptr::null_mut()))
        })?;
        cx.state::<State>().serve_signals.set(Some(serve));
        cx.state::<Handlers>().0.borrow_mut().insert(signalnum.0, unbox(&handler).clone());
        Ok(earlier)
    }

    fn raise_signal(cx: &mut Cx, signalnum: Int) -> Result<()> { raise(cx, signalnum) }

    fn set_wakeup_fd(fd: Int, #[named] _warn_on_full_buffer: Option<bool>) -> i64 { WAKEUP.swap(fd.0, SeqCst).into() }

    /// Every call is interrupted and then repeated, so there is nothing to choose.
    fn siginterrupt(cx: &mut Cx, signalnum: Int, _flag: bool) -> Result<()> { Self::getsignal(cx, signalnum).map(drop) }

    fn valid_signals(cx: &mut Cx) -> Result<Value> { set::from_iterable(cx, &(1..SIGNALS).collect::<creole_heap::List>().into()) }

    fn alarm(seconds: Int) -> u32 {
        // SAFETY: the function takes no pointer.
        unsafe { libc::alarm(seconds.0 as u32) }
    }
}
