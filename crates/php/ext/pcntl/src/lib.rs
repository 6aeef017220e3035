//! PHP's `pcntl` extension.

#![deny(unsafe_code)]

mod signals;
#[allow(unsafe_code)]
mod system;

use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Library, convert, local};
use creole_php_support::{FALSE, OrFalse, Path, assign, resolved, value_error, warning};
use creole_vm::{Cx, Reference, Result, builtins};
use nix::errno::Errno;
use nix::sys::signal::Signal;
use rustix::process::{self, Pid, WaitOptions};
use std::ffi::CString;

pub static LIBRARY: Library = Library {
    name: "pcntl",
    functions: &[Functions::BUILTINS, signals::Functions::BUILTINS],
    constant: |cx, name| constant(cx, name).or_else(|| of_system(name).map(|number| i64::from(number).into())),
    ..Library::EMPTY
};

creole_php_support::constants! {
    WNOHANG = 1, WUNTRACED = 2, WCONTINUED = 8, SIG_DFL = 0, SIG_IGN = 1, SIG_ERR = -1, SIG_BLOCK = 0, SIG_UNBLOCK = 1, SIG_SETMASK = 2,
    SIGIOT = 6, SIGCLD = 17, SIGPOLL = 29, SIGBABY = 31, SIGRTMIN = 34, SIGRTMAX = 64, PRIO_PROCESS = 0, PRIO_PGRP = 1, PRIO_USER = 2,
    SI_USER = 0, SI_KERNEL = 128, CLD_EXITED = 1, CLD_KILLED = 2, CLD_DUMPED = 3, CLD_TRAPPED = 4, CLD_STOPPED = 5, CLD_CONTINUED = 6,
}

fn of_system(name: &str) -> Option<i32> {
    match name.strip_prefix("PCNTL_") {
        Some(error) => (1..128).find(|&number| format!("{:?}", Errno::from_raw(number)) == error),
        None => name.parse::<Signal>().ok().map(|signal| signal as i32),
    }
}

#[derive(Default)]
struct LastError(i64);

fn noted<T>(cx: &mut Cx, outcome: nix::Result<T>) -> Option<T> {
    outcome.map_err(|error| local::<LastError>(cx).0 = error as i64).ok()
}

fn errno(error: rustix::io::Errno) -> Errno {
    Errno::from_raw(error.raw_os_error())
}

fn c_text(cx: &mut Cx, index: usize, text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| value_error(cx, index, "individual argument must not contain null bytes"))
}

#[builtins]
impl Functions {
    fn pcntl_fork(cx: &mut Cx) -> i64 {
        drop(cx.output.flush());
        noted(cx, system::fork()).unwrap_or(-1).into()
    }

    fn pcntl_waitpid(
        cx: &mut Cx,
        process_id: i64,
        status: Reference,
        #[default(0)] flags: i64,
        _resource_usage: Option<Reference>,
    ) -> Result<i64> {
        let (options, id) =
            (WaitOptions::from_bits_truncate(flags as u32), Pid::from_raw((process_id as i32).saturating_abs()));
        drop(cx.output.flush());
        let outcome = match id {
            _ if process_id == -1 => process::wait(options),
            Some(group) if process_id < 0 => process::waitpgid(group, options),
            _ => process::waitpid(id, options),
        };
        let child = noted(cx, outcome.map_err(errno));
        assign(cx, Some(&status), child.flatten().map_or(0, |(_, status)| i64::from(status.as_raw())));
        cx.poll().map(|()| child.map_or(-1, |child| Pid::as_raw(child.map(|it| it.0)).into()))
    }

    fn pcntl_wait(
        cx: &mut Cx,
        status: Reference,
        #[default(0)] flags: i64,
        resource_usage: Option<Reference>,
    ) -> Result<i64> {
        Self::pcntl_waitpid(cx, -1, status, flags, resource_usage)
    }

    fn pcntl_wifexited(status: i64) -> bool {
        libc::WIFEXITED(status as i32)
    }

    fn pcntl_wifstopped(status: i64) -> bool {
        libc::WIFSTOPPED(status as i32)
    }

    fn pcntl_wifcontinued(status: i64) -> bool {
        libc::WIFCONTINUED(status as i32)
    }

    fn pcntl_wifsignaled(status: i64) -> bool {
        !matches!(status & 0x7F, 0 | 0x7F)
    }

    #[name("pcntl_wexitstatus")]
    #[name("pcntl_wstopsig")]
    fn pcntl_wexitstatus(status: i64) -> i64 {
        libc::WEXITSTATUS(status as i32).into()
    }

    fn pcntl_wtermsig(status: i64) -> i64 {
        libc::WTERMSIG(status as i32).into()
    }

    fn pcntl_exec(
        cx: &mut Cx,
        path: Path,
        #[default(Array::new())] args: Array,
        env_vars: Option<Array>,
    ) -> Result<Value> {
        let (mut words, mut variables) = (vec![c_text(cx, 0, &path)?], Vec::new());
        for word in args.values() {
            words.push(convert::to_string(cx, &resolved(cx, word)).and_then(|word| c_text(cx, 1, &word))?);
        }
        for (name, value) in env_vars.unwrap_or_else(|| creole_php_standard::environment(cx).clone()).iter() {
            let pair: [Str; 2] = [convert::to_string(cx, &name.into())?, convert::to_string(cx, &resolved(cx, value))?];
            variables.push(c_text(cx, 2, &[&pair[0][..], &pair[1]].join(&b'='))?);
        }
        drop(cx.output.flush());
        noted(cx, nix::unistd::execve(&words[0], &words, &variables));
        let number = Self::pcntl_get_last_error(cx);
        warning(cx, format!("Error has occurred: (errno {number}) {}", Self::pcntl_strerror(number))).map(|()| FALSE)
    }

    fn pcntl_getpriority(cx: &mut Cx, process_id: Option<i64>, #[default(0)] mode: i64) -> Result<Value> {
        let id = process_id.unwrap_or(0).clamp(0, i32::MAX.into()) as i32;
        let outcome = match mode {
            0 => process::getpriority_process(Pid::from_raw(id)),
            1 => process::getpriority_pgrp(Pid::from_raw(id)),
            2 => process::getpriority_user(process::Uid::from_raw(id as u32)),
            _ => return Err(value_error(cx, 1, "must be one of PRIO_PGRP, PRIO_USER, or PRIO_PROCESS")),
        };
        Ok(noted(cx, outcome.map_err(errno)).map(i64::from).or_false())
    }

    fn pcntl_setpriority(cx: &mut Cx, priority: i64, process_id: Option<i64>, #[default(0)] mode: i64) -> Result<bool> {
        let id = process_id.unwrap_or(0).clamp(0, i32::MAX.into()) as i32;
        let outcome = match mode {
            0 => process::setpriority_process(Pid::from_raw(id), priority as i32),
            1 => process::setpriority_pgrp(Pid::from_raw(id), priority as i32),
            2 => process::setpriority_user(process::Uid::from_raw(id as u32), priority as i32),
            _ => return Err(value_error(cx, 2, "must be one of PRIO_PGRP, PRIO_USER, or PRIO_PROCESS")),
        };
        Ok(noted(cx, outcome.map_err(errno)).is_some())
    }

    fn pcntl_getcpu() -> Value {
        nix::sched::sched_getcpu().ok().or_false()
    }

    #[name("pcntl_get_last_error")]
    #[name("pcntl_errno")]
    fn pcntl_get_last_error(cx: &mut Cx) -> i64 {
        local::<LastError>(cx).0
    }

    fn pcntl_strerror(error_code: i64) -> String {
        creole_io::describe(&std::io::Error::from_raw_os_error(error_code as i32))
    }
}
