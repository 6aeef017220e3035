//! This process, and waiting for others.

use crate::path::{Path, decode};
use crate::{Int, checked, plain_calls};
use creole_heap::{Dict, Tuple, Value};
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{TypeDef, bail, mapping, record};
use creole_vm::{Cx, Result, builtins};
use std::os::unix::ffi::OsStrExt;
use std::time::Duration;

pub static UNAME: TypeDef = record!("posix", "uname_result", 5, [sysname nodename release version machine]);
pub static TIMES: TypeDef = record!("posix", "times_result", 5, [user system children_user children_system elapsed]);

plain_calls! { Plain;
    getpid() -> int;
    getppid() -> int;
    getuid() -> int;
    geteuid() -> int;
    getgid() -> int;
    getegid() -> int;
    getpgrp() -> int;
    getpgid(pid) -> int;
    setsid() -> none;
    killpg(pgid, signal) -> none;
    umask(mask) -> int; getsid(pid) -> int; setpgid(pid, group) -> none; setuid(uid) -> none; setgid(gid) -> none; seteuid(uid) -> none; setegid(gid) -> none; tcgetpgrp(fd) -> int; tcsetpgrp(fd, group) -> none; setpriority(which, who, priority) -> none; sched_yield() -> none;
}

/// The child that changed, and its status.
fn wait_for(cx: &mut Cx, process: i32, options: i32) -> Result<[i32; 2]> {
    let (mut status, mut pause) = (0, Duration::from_micros(200));
    loop {
        // Blocking in the system would hold up the other threads.
        let flags = options | if crate::scheduler::count(cx) > 0 { libc::WNOHANG } else { 0 };
        // SAFETY: the function writes one integer.
        match attempt(cx, None, || checked(unsafe { libc::waitpid(process, &raw mut status, flags) }))? {
            0 if flags != options => crate::scheduler::sleep(cx, pause)?,
            child => return Ok([child, status]),
        }
        pause = (2 * pause).min(Duration::from_millis(20));
    }
}

pub fn system_names() -> [Vec<u8>; 5] {
    // SAFETY: the record is arrays of characters, for which zeros are valid, and the call only fills it.
    let names = unsafe {
        let mut names = std::mem::zeroed();
        libc::uname(&raw mut names);
        names
    };
    [names.sysname, names.nodename, names.release, names.version, names.machine]
        .map(|name| name.into_iter().map(|it| it as u8).take_while(|&it| it != 0).collect())
}

#[builtins]
impl Functions {
    fn cpu_count() -> Option<usize> {
        std::thread::available_parallelism().ok().map(usize::from)
    }

    fn wait(cx: &mut Cx) -> Result<Tuple> {
        wait_for(cx, -1, 0).map(Tuple::new)
    }

    fn getgroups(cx: &mut Cx) -> Result<creole_heap::List> {
        const MOST_GROUPS: usize = 1 << 16;
        let mut groups = vec![0; MOST_GROUPS];
        // SAFETY: the pointer and the length are a vector's.
        let count = attempt(cx, None, || checked(unsafe { libc::getgroups(MOST_GROUPS as i32, groups.as_mut_ptr()) }))?;
        Ok(groups.into_iter().take(count as usize).collect())
    }

    fn getloadavg(cx: &mut Cx) -> Result<Tuple> {
        let mut loads = [0.0; 3];
        // SAFETY: the pointer and the length are an array's.
        attempt(cx, None, || checked(unsafe { libc::getloadavg(loads.as_mut_ptr(), 3) })).map(|_| Tuple::new(loads))
    }

    fn sysconf(cx: &mut Cx, name: &Value) -> Result<i64> {
        let number = match name.as_str().map(|name| &name[..]) {
            None => creole_python_runtime::protocol::index(cx, name)? as i32,
            Some(b"SC_ARG_MAX") => libc::_SC_ARG_MAX,
            Some(b"SC_AVPHYS_PAGES") => libc::_SC_AVPHYS_PAGES,
            Some(b"SC_CLK_TCK") => libc::_SC_CLK_TCK,
            Some(b"SC_IOV_MAX") => libc::_SC_IOV_MAX,
            Some(b"SC_NPROCESSORS_CONF") => libc::_SC_NPROCESSORS_CONF,
            Some(b"SC_NPROCESSORS_ONLN") => libc::_SC_NPROCESSORS_ONLN,
            Some(b"SC_OPEN_MAX") => libc::_SC_OPEN_MAX,
            Some(b"SC_PAGESIZE" | b"SC_PAGE_SIZE") => libc::_SC_PAGESIZE,
            Some(b"SC_PHYS_PAGES") => libc::_SC_PHYS_PAGES,
            Some(b"SC_SEM_NSEMS_MAX") => libc::_SC_SEM_NSEMS_MAX,
            Some(_) => bail!(cx, VALUE_ERROR, "unrecognized configuration name"),
        };
        // SAFETY: the function takes no pointer.
        Ok(unsafe { libc::sysconf(number) })
    }

    fn WCOREDUMP(status: Int) -> bool {
        libc::WCOREDUMP(status.0)
    }

    fn WIFCONTINUED(status: Int) -> bool {
        libc::WIFCONTINUED(status.0)
    }

    fn strerror(code: Int) -> String {
        os_error::words_for(code.0)
    }

    fn uname(cx: &mut Cx) -> Result<Value> {
        let names = system_names().iter().map(|name| decode(cx, name)).collect::<Result<Vec<_>>>()?;
        Ok(record::new(cx, &UNAME, names))
    }

    fn times(cx: &mut Cx) -> Value {
        let mut used = libc::tms { tms_utime: 0, tms_stime: 0, tms_cutime: 0, tms_cstime: 0 };
        // SAFETY: `times` writes one record, and `sysconf` takes a number.
        let (elapsed, rate) = unsafe { (libc::times(&raw mut used), libc::sysconf(libc::_SC_CLK_TCK)) };
        record::new(
            cx,
            &TIMES,
            [used.tms_utime, used.tms_stime, used.tms_cutime, used.tms_cstime, elapsed]
                .map(|ticks| (ticks as f64 / rate as f64).into()),
        )
    }

    /// The process's own environment cannot be changed while other threads run, so this is only for its children.
    fn putenv(cx: &mut Cx, name: Path, value: Path) -> Result<()> {
        if name.bytes.is_empty() || name.bytes.as_bytes().contains(&b'=') {
            bail!(cx, VALUE_ERROR, "illegal environment variable name");
        }
        cx.state::<crate::spawn::Changes>().0.borrow_mut().insert(name.bytes, Some(value.bytes));
        Ok(())
    }

    fn unsetenv(cx: &mut Cx, name: Path) {
        cx.state::<crate::spawn::Changes>().0.borrow_mut().insert(name.bytes, None);
    }

    fn _create_environ_(cx: &mut Cx) -> Result<Dict> {
        let (environment, variables) = (Dict::new(), crate::spawn::environment(cx));
        variables.iter().try_for_each(|(name, value)| {
            mapping::insert(cx, &environment, Value::bytes(name.as_bytes()), Value::bytes(value.as_bytes()))
        })?;
        Ok(environment)
    }

    fn kill(cx: &mut Cx, pid: Int, signal: Int) -> Result<()> {
        if pid.0 as u32 == std::process::id() && signal.0 != 0 {
            return crate::signal::raise(cx, signal);
        }
        // SAFETY: the function takes no pointer.
        attempt(cx, None, || checked(unsafe { libc::kill(pid.0, signal.0) })).map(drop)
    }

    fn _exit_(cx: &mut Cx, status: Int) -> Result<()> {
        Err(cx.abort(status.0))
    }

    fn abort() {
        std::process::abort()
    }

    fn system(cx: &mut Cx, command: Path) -> Result<i32> {
        let mut shell = std::process::Command::new("/bin/sh");
        shell
            .arg("-c")
            .arg(std::ffi::OsStr::from_bytes(command.bytes.as_bytes()))
            .env_clear()
            .envs(crate::spawn::environment(cx));
        let child = attempt(cx, None, || shell.spawn())?;
        wait_for(cx, child.id() as i32, 0).map(|[_, status]| status)
    }

    fn waitpid(cx: &mut Cx, pid: Int, options: Int) -> Result<Tuple> {
        wait_for(cx, pid.0, options.0).map(Tuple::new)
    }

    fn waitstatus_to_exitcode(cx: &mut Cx, status: Int) -> Result<i32> {
        match status.0 {
            status if libc::WIFEXITED(status) => Ok(libc::WEXITSTATUS(status)),
            status if libc::WIFSIGNALED(status) => Ok(-libc::WTERMSIG(status)),
            status => bail!(cx, VALUE_ERROR, "unknown wait status: {status}"),
        }
    }

    fn WIFEXITED(status: Int) -> bool {
        libc::WIFEXITED(status.0)
    }

    fn WIFSIGNALED(status: Int) -> bool {
        libc::WIFSIGNALED(status.0)
    }

    fn WIFSTOPPED(status: Int) -> bool {
        libc::WIFSTOPPED(status.0)
    }

    fn WEXITSTATUS(status: Int) -> i64 {
        libc::WEXITSTATUS(status.0).into()
    }

    fn WTERMSIG(status: Int) -> i64 {
        libc::WTERMSIG(status.0).into()
    }

    fn WSTOPSIG(status: Int) -> i64 {
        libc::WSTOPSIG(status.0).into()
    }
}
