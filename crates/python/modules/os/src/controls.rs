//! `fcntl`, `resource` and `termios`. Only the commands whose arguments are known here reach the system.

use crate::select::File;
use crate::{Int, add_constants, checked, raw};
use creole_heap::{List, Str, Tuple, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors, iteration, protocol, record};
use creole_vm::{Bytes, Cx, Result, builtins};

pub static FILES: ModuleDef = ModuleDef {
    functions: &[Files::BUILTINS],
    finish: Some(|cx, names| {
        add_constants!(cx, names; F_DUPFD F_DUPFD_CLOEXEC F_GETFD F_SETFD F_GETFL F_SETFL FD_CLOEXEC LOCK_SH LOCK_EX LOCK_NB LOCK_UN);
        Ok(())
    }),
    ..ModuleDef::new("fcntl")
};

pub static RESOURCES: ModuleDef = ModuleDef {
    functions: &[Resources::BUILTINS],
    types: &[&USAGE],
    finish: Some(|cx, names| {
        add_constants!(cx, names; RLIMIT_AS RLIMIT_CORE RLIMIT_CPU RLIMIT_DATA RLIMIT_FSIZE RLIMIT_MEMLOCK RLIMIT_NOFILE
            RLIMIT_NPROC RLIMIT_RSS RLIMIT_STACK RLIM_INFINITY RUSAGE_SELF RUSAGE_CHILDREN);
        let error = errors::OS_ERROR.value(cx);
        names.set(cx, "error", error);
        Ok(())
    }),
    ..ModuleDef::new("resource")
};

pub static TERMINALS: ModuleDef = ModuleDef {
    functions: &[Terminals::BUILTINS],
    types: &[&TERMINAL_ERROR],
    finish: Some(|cx, names| {
        add_constants!(cx, names; TCSANOW TCSADRAIN TCSAFLUSH TCIFLUSH TCOFLUSH TCIOFLUSH TIOCGWINSZ FIONREAD NCCS
            IGNBRK BRKINT IGNPAR PARMRK INPCK ISTRIP INLCR IGNCR ICRNL IXON IXANY IXOFF OPOST ONLCR CSIZE CS8 PARENB
            ECHO ECHOE ECHOK ECHONL ICANON ISIG IEXTEN VEOF VERASE VINTR VKILL VMIN VQUIT VSUSP VTIME);
        Ok(())
    }),
    ..ModuleDef::new("termios")
};

static USAGE: TypeDef = record!("resource", "struct_rusage", 16, [
    ru_utime ru_stime ru_maxrss ru_ixrss ru_idrss ru_isrss ru_minflt ru_majflt ru_nswap ru_inblock ru_oublock
    ru_msgsnd ru_msgrcv ru_nsignals ru_nvcsw ru_nivcsw
]);

static TERMINAL_ERROR: TypeDef = TypeDef { module: "termios", bases: &[&errors::EXCEPTION], ..TypeDef::new("error") };

/// A record that a C function fills.
///
/// # Safety
/// Zeros are a valid `T`.
unsafe fn filled<T>(call: impl FnOnce(*mut T) -> i32) -> std::io::Result<T> {
    // SAFETY: the caller's promise.
    let mut record = unsafe { std::mem::zeroed() };
    checked(call(&raw mut record)).map(|_| record)
}

fn invalid<T>(cx: &mut Cx) -> Result<T> {
    Err(os_error::raise(cx, &std::io::Error::from_raw_os_error(libc::EINVAL), None))
}

#[builtins]
impl Files {
    fn fcntl(cx: &mut Cx, fd: File, cmd: Int, #[default(Int(0))] arg: Int) -> Result<i32> {
        use libc::{F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_GETFL, F_SETFD, F_SETFL};
        let takes_number = matches!(cmd.0, F_DUPFD | F_DUPFD_CLOEXEC | F_GETFD | F_SETFD | F_GETFL | F_SETFL);
        if takes_number { attempt(cx, None, || raw::control(fd.0, cmd.0, arg.0)) } else { invalid(cx) }
    }

    fn flock(cx: &mut Cx, fd: File, operation: Int) -> Result<()> {
        // SAFETY: the function takes no pointer.
        let lock = |extra| checked(unsafe { libc::flock(fd.0, operation.0 | extra) });
        let is_taken = |error: std::io::Error| error.kind() == std::io::ErrorKind::WouldBlock;
        crate::scheduler::wait_while(cx, || {
            operation.0 & libc::LOCK_NB == 0 && lock(libc::LOCK_NB).is_err_and(is_taken)
        })?;
        attempt(cx, None, || lock(0)).map(drop)
    }

    fn ioctl(cx: &mut Cx, fd: File, request: i64, arg: Readable) -> Result<Bytes> {
        if ![libc::TIOCGWINSZ, libc::FIONREAD].contains(&(request as _)) {
            return invalid(cx);
        }
        // SAFETY: each of the two requests writes at most eight bytes.
        let answer = attempt(cx, None, || unsafe { filled::<u64>(|room| libc::ioctl(fd.0, request as _, room)) })?;
        Ok(Bytes(
            answer.to_ne_bytes().iter().chain(arg.iter().skip(8)).take(arg.len()).copied().collect::<Vec<_>>().into(),
        ))
    }
}

#[builtins]
impl Resources {
    fn getrlimit(cx: &mut Cx, resource: Int) -> Result<Tuple> {
        // SAFETY: the function writes one record of numbers.
        match unsafe { filled(|limits| libc::getrlimit(resource.0 as _, limits)) } {
            Ok(libc::rlimit { rlim_cur, rlim_max }) => Ok(Tuple::new([rlim_cur as i64, rlim_max as i64])),
            Err(_) => bail!(cx, VALUE_ERROR, "invalid resource specified"),
        }
    }

    fn setrlimit(cx: &mut Cx, resource: Int, limits: &Value) -> Result<()> {
        let pair = iteration::unpack(cx, limits, 2, None)?;
        let limits = libc::rlimit {
            rlim_cur: protocol::index(cx, &pair[0])? as _,
            rlim_max: protocol::index(cx, &pair[1])? as _,
        };
        // SAFETY: the function reads one record.
        if unsafe { libc::setrlimit(resource.0 as _, &raw const limits) } < 0 {
            let complaint =
                if limits.rlim_cur > limits.rlim_max { "current limit exceeds" } else { "not allowed to raise" };
            bail!(cx, VALUE_ERROR, "{complaint} maximum limit");
        }
        Ok(())
    }

    fn getrusage(cx: &mut Cx, who: Int) -> Result<Value> {
        // SAFETY: the function writes one record of numbers.
        let Ok(it) = (unsafe { filled::<libc::rusage>(|usage| libc::getrusage(who.0, usage)) }) else {
            bail!(cx, VALUE_ERROR, "invalid who parameter")
        };
        let times = [it.ru_utime, it.ru_stime].map(|time| Value::float(time.tv_sec as f64 + time.tv_usec as f64 / 1e6));
        let counts = [
            it.ru_maxrss,
            it.ru_ixrss,
            it.ru_idrss,
            it.ru_isrss,
            it.ru_minflt,
            it.ru_majflt,
            it.ru_nswap,
            it.ru_inblock,
            it.ru_oublock,
            it.ru_msgsnd,
            it.ru_msgrcv,
            it.ru_nsignals,
            it.ru_nvcsw,
            it.ru_nivcsw,
        ];
        Ok(record::new(cx, &USAGE, times.into_iter().chain(counts.map(Value::int))))
    }

    fn getpagesize() -> i64 {
        // SAFETY: the function takes no pointer.
        unsafe { libc::sysconf(libc::_SC_PAGESIZE) }
    }
}

fn of_terminal<T>(cx: &mut Cx, outcome: std::io::Result<T>) -> Result<T> {
    let number = |error: std::io::Error| error.raw_os_error().unwrap_or(0);
    outcome
        .map_err(number)
        .map_err(|number| errors::raise_made(cx, &TERMINAL_ERROR, &[number.into(), os_error::words_for(number).into()]))
}

fn modes(cx: &mut Cx, terminal: &File) -> Result<libc::termios> {
    // SAFETY: the function writes one record of numbers.
    of_terminal(cx, unsafe { filled(|modes| libc::tcgetattr(terminal.0, modes)) })
}

#[builtins]
impl Terminals {
    fn tcgetattr(cx: &mut Cx, fd: File) -> Result<List> {
        let it = modes(cx, &fd)?;
        let is_count = |index| it.c_lflag & libc::ICANON == 0 && [libc::VMIN, libc::VTIME].contains(&index);
        let special = |(index, byte): (usize, u8)| {
            if is_count(index) { u32::from(byte).into() } else { Value::bytes(Str::byte(byte)) }
        };
        // SAFETY: the functions read one record.
        let speeds = unsafe { [libc::cfgetispeed(&raw const it), libc::cfgetospeed(&raw const it)] };
        let numbers = [it.c_iflag, it.c_oflag, it.c_cflag, it.c_lflag].into_iter().chain(speeds).map(Value::from);
        Ok(numbers.chain([it.c_cc.into_iter().enumerate().map(special).collect::<List>().into()]).collect())
    }

    /// The speeds stay as the control flags have them.
    fn tcsetattr(cx: &mut Cx, fd: File, when: Int, attributes: &Value) -> Result<()> {
        let (mut it, given) = (modes(cx, &fd)?, iteration::unpack(cx, attributes, 7, None)?);
        for (flags, given) in
            [&mut it.c_iflag, &mut it.c_oflag, &mut it.c_cflag, &mut it.c_lflag].into_iter().zip(&given)
        {
            *flags = protocol::index(cx, given)? as _;
        }
        for (byte, given) in it.c_cc.iter_mut().zip(iteration::collect(cx, &given[6])?) {
            *byte = given
                .as_bytes()
                .and_then(|it| it.first().copied())
                .map_or_else(|| protocol::index(cx, &given).map(|it| it as u8), Ok)?;
        }
        // SAFETY: the function reads one record.
        of_terminal(cx, checked(unsafe { libc::tcsetattr(fd.0, when.0, &raw const it) })).map(drop)
    }

    fn tcflush(cx: &mut Cx, fd: File, queue: Int) -> Result<()> {
        // SAFETY: the function takes no pointer.
        of_terminal(cx, checked(unsafe { libc::tcflush(fd.0, queue.0) })).map(drop)
    }
}
