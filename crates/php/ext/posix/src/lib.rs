//! PHP's `posix` extension.

mod limits;
mod users;

use creole_heap::{Str, Value};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{Library, convert, local, resource};
use creole_php_streams::handle::StreamArgument;
use creole_php_support::{OrFalse, Path, record, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};
use nix::errno::Errno;
use nix::sys::resource::{UsageWho, getrusage};
use nix::sys::signal::{self, Signal};
use nix::sys::stat::{Mode, SFlag};
use nix::unistd::{self, AccessFlags, Pid};
use std::os::fd::OwnedFd;

pub static LIBRARY: Library = Library {
    name: "posix",
    functions: &[Functions::BUILTINS, limits::Functions::BUILTINS, users::Functions::BUILTINS],
    constant: limits::constant,
    ..Library::EMPTY
};

#[derive(Default)]
struct LastError(i64);

/// Keeps a failure for `posix_get_last_error`.
fn noted<T>(cx: &mut Cx, outcome: nix::Result<T>) -> Option<T> {
    outcome.map_err(|error| local::<LastError>(cx).0 = error as i64).ok()
}

fn pid(cx: &mut Cx, index: usize, number: i64) -> Result<Pid> {
    number
        .try_into()
        .map(Pid::from_raw)
        .map_err(|_| value_error(cx, index, &format!("must be between {} and {}", i32::MIN, i32::MAX)))
}

/// A copy of a stream's descriptor, or of one of the three standard ones by its number.
fn descriptor(cx: &mut Cx, given: &Value) -> Result<Option<OwnedFd>> {
    if resource::of(given).is_some() {
        let open = StreamArgument::from_arg(cx, given, 0)?;
        let copy = open.stream(cx)?.device.file().and_then(|file| file.try_clone().ok());
        return copy.map_or_else(
            || warning(cx, format!("Could not use stream of type '{}'", open.kind)).map(|()| None),
            |file| Ok(Some(file.into())),
        );
    }
    let number = Some(convert::to_int(cx, given)? as usize).filter(|&number| number < 3);
    Ok(noted(
        cx,
        number.and_then(|number| creole_php_streams::open::standard_descriptor(number).ok()).ok_or(Errno::EBADF),
    ))
}

#[builtins]
impl Functions {
    fn posix_kill(cx: &mut Cx, process_id: i64, signal: i64) -> Result<bool> {
        let (process, signal) =
            (pid(cx, 0, process_id)?, (signal != 0).then(|| Signal::try_from(signal as i32)).transpose());
        drop(cx.output.flush());
        let outcome = signal.and_then(|signal| match signal {
            // Sent to this thread, it has arrived when the call returns.
            Some(signal) if process == Pid::this() => signal::raise(signal),
            _ => signal::kill(process, signal),
        });
        cx.poll().map(|()| noted(cx, outcome).is_some())
    }

    fn posix_getpid() -> u32 {
        std::process::id()
    }

    fn posix_getppid() -> u32 {
        std::os::unix::process::parent_id()
    }

    fn posix_getpgrp() -> i64 {
        unistd::getpgrp().as_raw().into()
    }

    fn posix_setsid(cx: &mut Cx) -> i64 {
        noted(cx, unistd::setsid()).map_or(-1, |id| id.as_raw().into())
    }

    fn posix_setpgid(cx: &mut Cx, process_id: i64, process_group_id: i64) -> Result<bool> {
        let outcome = unistd::setpgid(pid(cx, 0, process_id)?, pid(cx, 1, process_group_id)?);
        Ok(noted(cx, outcome).is_some())
    }

    fn posix_getpgid(cx: &mut Cx, process_id: i64) -> Result<Value> {
        pid(cx, 0, process_id)
            .map(|id| noted(cx, unistd::getpgid(Some(id))).map(|id| i64::from(id.as_raw())).or_false())
    }

    fn posix_getsid(cx: &mut Cx, process_id: i64) -> Result<Value> {
        pid(cx, 0, process_id).map(|id| noted(cx, unistd::getsid(Some(id))).map(|id| i64::from(id.as_raw())).or_false())
    }

    fn posix_uname() -> Value {
        let (system, text) = (rustix::system::uname(), |part: &std::ffi::CStr| Str::new(part.to_bytes()));
        record! {
            "sysname" => text(system.sysname()), "nodename" => text(system.nodename()), "release" => text(system.release()),
            "version" => text(system.version()), "machine" => text(system.machine()), "domainname" => text(system.domainname()),
        }.into()
    }

    fn posix_times(cx: &mut Cx) -> Value {
        let rate = rustix::param::clock_ticks_per_second() as i64;
        let ticks = |time: nix::sys::time::TimeVal| time.tv_sec() * rate + time.tv_usec() * rate / 1_000_000;
        let now = rustix::time::clock_gettime(rustix::time::ClockId::Monotonic);
        let usage = getrusage(UsageWho::RUSAGE_SELF).and_then(|own| Ok((own, getrusage(UsageWho::RUSAGE_CHILDREN)?)));
        noted(cx, usage).map(|(own, children)| record! {
            "ticks" => now.tv_sec * rate + now.tv_nsec * rate / 1_000_000_000, "utime" => ticks(own.user_time()), "stime" => ticks(own.system_time()),
            "cutime" => ticks(children.user_time()), "cstime" => ticks(children.system_time()),
        }).or_false()
    }

    fn posix_ctermid() -> &'static str {
        "/dev/tty"
    }

    fn posix_ttyname(cx: &mut Cx, file_descriptor: &Value) -> Result<Value> {
        let name = descriptor(cx, file_descriptor)?.and_then(|file| noted(cx, unistd::ttyname(file)));
        Ok(name.map(|name| Str::new(name.as_os_str().as_encoded_bytes())).or_false())
    }

    fn posix_isatty(cx: &mut Cx, file_descriptor: &Value) -> Result<bool> {
        Ok(descriptor(cx, file_descriptor)?.and_then(|file| noted(cx, unistd::isatty(file))) == Some(true))
    }

    fn posix_getcwd(cx: &mut Cx) -> Value {
        noted(cx, unistd::getcwd()).map(|path| Str::new(path.as_os_str().as_encoded_bytes())).or_false()
    }

    fn posix_mkfifo(cx: &mut Cx, filename: Path, permissions: i64) -> bool {
        basedir::allows(cx, &filename)
            && noted(cx, unistd::mkfifo(&filename[..], Mode::from_bits_truncate(permissions as u32))).is_some()
    }

    fn posix_mknod(
        cx: &mut Cx,
        filename: Path,
        flags: i64,
        #[default(0)] major: i64,
        #[default(0)] minor: i64,
    ) -> Result<bool> {
        let kind = SFlag::from_bits_truncate(flags as u32);
        if major == 0 && (kind == SFlag::S_IFCHR || kind == SFlag::S_IFBLK) {
            return Err(value_error(cx, 2, "cannot be null for the POSIX_S_IFCHR and POSIX_S_IFBLK modes"));
        }
        let device = nix::sys::stat::makedev(major as u64, minor as u64);
        Ok(basedir::allows(cx, &filename)
            && noted(cx, nix::sys::stat::mknod(&filename[..], kind, Mode::from_bits_truncate(flags as u32), device))
                .is_some())
    }

    fn posix_access(cx: &mut Cx, filename: Path, #[default(0)] flags: i64) -> bool {
        basedir::allows(cx, &filename)
            && noted(cx, unistd::access(&filename[..], AccessFlags::from_bits_retain(flags as i32))).is_some()
    }

    fn posix_eaccess(cx: &mut Cx, filename: Path, #[default(0)] flags: i64) -> bool {
        basedir::allows(cx, &filename)
            && noted(cx, unistd::eaccess(&filename[..], AccessFlags::from_bits_retain(flags as i32))).is_some()
    }

    #[name("posix_get_last_error")]
    #[name("posix_errno")]
    fn posix_get_last_error(cx: &mut Cx) -> i64 {
        local::<LastError>(cx).0
    }

    fn posix_strerror(error_code: i64) -> String {
        creole_io::describe(&std::io::Error::from_raw_os_error(error_code as i32))
    }
}
