//! Handlers for signals.

use crate::system::{self, Disposition, LAST_SIGNAL};
use creole_heap::{Array, HashMap, Value};
use creole_php_runtime::{callable, convert, errors, local};
use creole_php_support::{assign, record, resolved, type_error, value_error};
use creole_vm::{Cx, Reference, Result, builtins};
use nix::sys::signal::{SigSet, SigmaskHow, Signal};

#[derive(Default)]
struct Handlers {
    by_signal: HashMap<i32, Value>,
    is_asynchronous: bool,
    is_dispatching: bool,
}

fn dispatch(cx: &mut Cx) -> Result<()> {
    if std::mem::replace(&mut local::<Handlers>(cx).is_dispatching, true) {
        return Ok(());
    }
    let outcome = std::iter::from_fn(system::take).try_for_each(|(signal, [code, sender, user, status])| {
        let code = if code == libc::SI_TKILL { libc::SI_USER } else { code };
        let mut info = record! { "signo" => i64::from(signal), "errno" => 0, "code" => i64::from(code) };
        if signal == libc::SIGCHLD {
            info.put("status", i64::from(status));
        }
        if [libc::SIGCHLD, libc::SIGUSR1, libc::SIGUSR2].contains(&signal) {
            info.put("pid", i64::from(sender));
            info.put("uid", i64::from(user));
        }
        let handler =
            local::<Handlers>(cx).by_signal.get(&signal).filter(|handler| handler.as_int().is_none()).cloned();
        handler
            .map_or(Ok(()), |handler| callable::call(cx, &handler, &[i64::from(signal).into(), info.into()]).map(drop))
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
                return Err(value_error(cx, 0, &format!("must be less than or equal to {LAST_SIGNAL}")));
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
        let mut set = SigSet::empty();
        for signal in signals.values() {
            let signal = Signal::try_from(convert::to_int(cx, &resolved(cx, signal))? as i32);
            set.add(signal.map_err(|_| value_error(cx, 1, &format!("signals must be between 1 and {LAST_SIGNAL}")))?);
        }
        let before = crate::noted(cx, set.thread_swap_mask(how));
        before.inspect(|before| {
            assign(cx, old_signals.as_ref(), before.iter().map(|signal| signal as i64).collect::<Array>())
        });
        cx.poll().map(|()| before.is_some())
    }

    fn pcntl_alarm(seconds: i64) -> u32 {
        if seconds as u32 == 0 { nix::unistd::alarm::cancel() } else { nix::unistd::alarm::set(seconds as u32) }
            .unwrap_or(0)
    }
}
