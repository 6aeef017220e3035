//! Handlers for signals.

use crate::system::{self, Disposition, LAST_SIGNAL};
use creole_heap::{Array, HashMap, Value};
use creole_php_runtime::{callable, convert, errors, local};
use creole_php_support::{OrFalse, assign, record, resolved, type_error, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

#[derive(Default)]
struct Handlers {
    by_signal: HashMap<i32, Value>,
    is_asynchronous: bool,
    is_dispatching: bool,
}

fn described(signal: i32, [code, sender, user, status]: system::Details) -> Array {
    let code = if code == libc::SI_TKILL { libc::SI_USER } else { code };
    let mut info = record! { "signo" => i64::from(signal), "errno" => 0, "code" => i64::from(code) };
    if signal == libc::SIGCHLD {
        info.put("status", i64::from(status));
    }
    if [libc::SIGCHLD, libc::SIGUSR1, libc::SIGUSR2].contains(&signal) || signal >= libc::SIGRTMIN() {
        info.put("pid", i64::from(sender));
        info.put("uid", i64::from(user));
    }
    info
}

fn signal_set(cx: &mut Cx, signals: &Array, index: usize) -> Result<SigSet> {
    signals
        .values()
        .map(|signal| {
            let signal = resolved(cx, signal);
            let number = signal.as_int().or_else(|| convert::numeric(signal.as_str()?)?.as_int()).ok_or_else(|| {
                let complaint = format!("signals must be of type int, {} given", convert::value_name(&signal));
                errors::argument_error(cx, "TypeError", index, &complaint)
            })?;
            i32::try_from(number)
                .ok()
                .and_then(|number| Signal::try_from(number).ok())
                .ok_or_else(|| value_error(cx, index, &format!("signals must be between 1 and {LAST_SIGNAL}")))
        })
        .collect()
}

/// A mask holds for one thread. While a signal without a handler is blocked, the others must pass it on, not die of it.
fn follow_mask(cx: &mut Cx, before: SigSet, after: SigSet) {
    for signal in Signal::iterator().filter(|&it| it != Signal::SIGPIPE && before.contains(it) != after.contains(it)) {
        if local::<Handlers>(cx).by_signal.get(&(signal as i32)).is_none_or(|handler| handler.as_int() == Some(0)) {
            let disposition =
                if after.contains(signal) { Disposition::Catch { restarts: true } } else { Disposition::Default };
            // It fails for the two signals that cannot be blocked either.
            _ = system::dispose(signal as i32, disposition);
        }
    }
}

fn wait_for(cx: &mut Cx, signals: &Array, info: Option<Reference>, patience: Option<[i64; 2]>) -> Result<Value> {
    let set = signal_set(cx, signals, 0)?;
    if signals.is_empty() {
        return Err(value_error(cx, 0, "must not be empty"));
    }
    match patience {
        Some([seconds, _]) if seconds < 0 => return Err(value_error(cx, 2, "must be greater than or equal to 0")),
        Some([_, part]) if !(0..1_000_000_000).contains(&part) => {
            return Err(value_error(cx, 3, "must be between 0 and 1e9"));
        }
        Some([0, 0]) => creole_php_runtime::throw!(
            cx,
            "ValueError",
            "pcntl_sigtimedwait(): At least one of argument #3 ($seconds) or argument #4 ($nanoseconds) must be greater than 0"
        ),
        _ => drop(cx.output.flush()),
    }
    let outcome = system::wait_for(&set, patience.map(|[tv_sec, tv_nsec]| libc::timespec { tv_sec, tv_nsec }));
    let arrival =
        crate::noted(cx, outcome).inspect(|&(signal, details)| assign(cx, info.as_ref(), described(signal, details)));
    cx.poll().map(|()| arrival.map(|(signal, _)| i64::from(signal)).or_false())
}

fn dispatch(cx: &mut Cx) -> Result<()> {
    if std::mem::replace(&mut local::<Handlers>(cx).is_dispatching, true) {
        return Ok(());
    }
    let outcome = std::iter::from_fn(system::take).try_for_each(|(signal, details)| {
        let handler =
            local::<Handlers>(cx).by_signal.get(&signal).filter(|handler| handler.as_int().is_none()).cloned();
        handler.map_or(Ok(()), |handler| {
            callable::call(cx, &handler, &[i64::from(signal).into(), described(signal, details).into()]).map(drop)
        })
    });
    local::<Handlers>(cx).is_dispatching = false;
    outcome
}

#[builtins]
impl Functions {
    fn pcntl_signal(cx: &mut Cx, signal: i64, handler: Value, restart_syscalls: Option<bool>) -> Result<bool> {
        let signal = match signal {
            ..1 => return Err(value_error(cx, 0, "must be greater than or equal to 1")),
            _ if signal > LAST_SIGNAL.into() => {
                return Err(value_error(cx, 0, &format!("must be less than {}", LAST_SIGNAL + 1)));
            }
            _ => signal as i32,
        };
        let disposition = match handler.as_int() {
            Some(0) => Disposition::Default,
            Some(1) => Disposition::Ignore,
            Some(_) => {
                return Err(value_error(cx, 1, "must be either SIG_DFL or SIG_IGN when an integer value is given"));
            }
            None if callable::resolve(cx, &handler)?.is_err() => {
                return Err(type_error(cx, 1, "callable|int", &handler));
            }
            None => Disposition::Catch { restarts: restart_syscalls.unwrap_or(signal != libc::SIGALRM) },
        };
        system::dispose(signal, disposition)
            .map_err(|_| errors::fatal(cx, format!("Error installing signal handler for {signal}")))?;
        if local::<Handlers>(cx).by_signal.is_empty() {
            // Code under `declare(ticks=…)` looks for signals by itself.
            creole_php_support::call_named(cx, "register_tick_function", &["pcntl_signal_dispatch".into()])?;
        }
        local::<Handlers>(cx).by_signal.insert(signal, handler);
        Ok(true)
    }

    fn pcntl_signal_get_handler(cx: &mut Cx, signal: i64) -> Result<Value> {
        if !(1..=LAST_SIGNAL.into()).contains(&signal) {
            return Err(value_error(cx, 0, &format!("must be between 1 and {LAST_SIGNAL}")));
        }
        Ok(local::<Handlers>(cx).by_signal.get(&(signal as i32)).cloned().unwrap_or(0.into()))
    }

    fn pcntl_signal_dispatch(cx: &mut Cx) -> Result<bool> {
        dispatch(cx).map(|()| true)
    }

    fn pcntl_async_signals(cx: &mut Cx, enable: Option<bool>) -> bool {
        cx.on_interrupt.insert("pcntl", |cx| if local::<Handlers>(cx).is_asynchronous { dispatch(cx) } else { Ok(()) });
        let is_on = &mut local::<Handlers>(cx).is_asynchronous;
        std::mem::replace(is_on, enable.unwrap_or(*is_on))
    }

    fn pcntl_sigprocmask(cx: &mut Cx, mode: i64, signals: Array, old_signals: Option<Reference>) -> Result<bool> {
        let how = [SigmaskHow::SIG_BLOCK, SigmaskHow::SIG_UNBLOCK, SigmaskHow::SIG_SETMASK]
            .into_iter()
            .find(|&how| how as i64 == mode)
            .ok_or_else(|| value_error(cx, 0, "must be one of SIG_BLOCK, SIG_UNBLOCK, or SIG_SETMASK"))?;
        if signals.is_empty() && how != SigmaskHow::SIG_SETMASK {
            return Err(value_error(cx, 1, "must not be empty"));
        }
        let (set, current) = (signal_set(cx, &signals, 1)?, SigSet::thread_get_mask().unwrap_or(SigSet::empty()));
        let next = match how {
            SigmaskHow::SIG_BLOCK => current | set,
            SigmaskHow::SIG_UNBLOCK => current.iter().filter(|&signal| !set.contains(signal)).collect(),
            _ => set,
        };
        follow_mask(cx, current, next);
        let before = crate::noted(cx, set.thread_swap_mask(how));
        before.inspect(|before| {
            assign(cx, old_signals.as_ref(), before.iter().map(|signal| signal as i64).collect::<Array>())
        });
        cx.poll().map(|()| before.is_some())
    }

    fn pcntl_sigwaitinfo(cx: &mut Cx, signals: Array, info: Option<Reference>) -> Result<Value> {
        wait_for(cx, &signals, info, None)
    }

    fn pcntl_sigtimedwait(
        cx: &mut Cx,
        signals: Array,
        info: Option<Reference>,
        #[default(0)] seconds: i64,
        #[default(0)] nanoseconds: i64,
    ) -> Result<Value> {
        wait_for(cx, &signals, info, Some([seconds, nanoseconds]))
    }

    fn pcntl_alarm(seconds: i64) -> u32 {
        if seconds as u32 == 0 { nix::unistd::alarm::cancel() } else { nix::unistd::alarm::set(seconds as u32) }
            .unwrap_or(0)
    }
}
