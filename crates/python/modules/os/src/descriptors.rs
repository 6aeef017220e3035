//! The functions of `posix` on file descriptors.

use crate::path::{Path, base};
use crate::{Int, checked, plain_calls};
use creole_heap::{Tuple, Value};
use creole_python_runtime::buffer::{Readable, Writable};
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{TypeDef, record};
use creole_vm::{Cx, Result, builtins};

pub static TERMINAL_SIZE: TypeDef = record!("os", "terminal_size", 2, [columns lines]);

/// The same calls for Rust, which `_io` is built on.
pub mod raw {
    use crate::checked;
    use std::io::Result;

    pub use crate::status::of_descriptor as status;

    pub fn open(folder: i32, path: &std::ffi::CStr, flags: i32, mode: u32) -> Result<i32> {
        if let Some(inner) = crate::embedded::inner_path(path) {
            return crate::embedded::open(inner, flags);
        }
        // SAFETY: the path ends in a zero.
        checked(unsafe { libc::openat(folder, path.as_ptr(), flags | libc::O_CLOEXEC, mode) })
    }

    pub fn read(descriptor: i32, limit: usize) -> Result<Vec<u8>> {
        let mut bytes = Vec::<u8>::with_capacity(limit);
        // SAFETY: the vector has room for `limit` bytes, and `read` says how many of them it wrote.
        unsafe {
            checked(libc::read(descriptor, bytes.as_mut_ptr().cast(), limit))
                .map(|count| bytes.set_len(count as usize))?
        };
        Ok(bytes)
    }

    pub fn write(descriptor: i32, bytes: &[u8]) -> Result<usize> {
        // SAFETY: the pointer and the length are a slice's.
        checked(unsafe { libc::write(descriptor, bytes.as_ptr().cast(), bytes.len()) }).map(|count| count as usize)
    }

    macro_rules! plain {
        ($($name:ident = $function:ident($($parameter:ident: $type:ty),*) -> $result:ty;)*) => {$(
            pub fn $name($($parameter: $type),*) -> Result<$result> {
                // SAFETY: the function takes no pointer, and reports a bad number as an error.
                checked(unsafe { libc::$function($($parameter),*) })
            }
        )*};
    }

    plain! {
        close = close(descriptor: i32) -> i32;
        seek = lseek(descriptor: i32, offset: i64, whence: i32) -> i64;
        truncate = ftruncate(descriptor: i32, length: i64) -> i32;
        is_terminal = isatty(descriptor: i32) -> i32;
        duplicate_to = dup2(descriptor: i32, target: i32) -> i32;
    }

    /// `fcntl`, for the commands that take a number.
    pub(crate) fn control(descriptor: i32, command: i32, argument: i32) -> Result<i32> {
        // SAFETY: callers pass only commands whose argument is an integer.
        checked(unsafe { libc::fcntl(descriptor, command, argument) })
    }

    pub fn set_inheritable(descriptor: i32, is_inheritable: bool) -> Result<()> {
        control(descriptor, libc::F_SETFD, if is_inheritable { 0 } else { libc::FD_CLOEXEC }).map(drop)
    }

    pub fn set_blocking(descriptor: i32, blocks: bool) -> Result<()> {
        let others = control(descriptor, libc::F_GETFL, 0)? & !libc::O_NONBLOCK;
        control(descriptor, libc::F_SETFL, if blocks { others } else { others | libc::O_NONBLOCK }).map(drop)
    }
}

plain_calls! { Plain;
    fsync(fd) -> none;
    fchdir(fd) -> none;
    fchmod(fd, mode) -> none;
}

#[builtins]
impl Functions {
    fn open(
        cx: &mut Cx,
        path: Path,
        flags: Int,
        #[default(0o777)] mode: i64,
        #[named] dir_fd: Option<Int>,
    ) -> Result<i32> {
        crate::scheduler::open(cx, base(dir_fd), &path, flags.0, mode as u32)
    }

    fn close(cx: &mut Cx, fd: Int) -> Result<()> {
        raw::close(fd.0).map(drop).map_err(|error| os_error::raise(cx, &error, None))
    }

    fn read(cx: &mut Cx, fd: Int, length: i64) -> Result<Value> {
        let length =
            attempt(cx, None, || usize::try_from(length).map_err(|_| std::io::Error::from_raw_os_error(libc::EINVAL)))?;
        cx.reserve(length, 1)?;
        crate::scheduler::await_input(cx, fd.0)?;
        attempt(cx, None, || raw::read(fd.0, length)).map(Value::bytes)
    }

    fn readinto(cx: &mut Cx, fd: Int, buffer: Writable) -> Result<usize> {
        crate::scheduler::await_input(cx, fd.0)?;
        attempt(cx, None, || raw::read(fd.0, buffer.size())).map(|bytes| buffer.write(cx, 0, &bytes))
    }

    fn write(cx: &mut Cx, fd: Int, data: Readable) -> Result<usize> {
        crate::scheduler::write(cx, fd.0, &data)?.map_err(|error| os_error::raise(cx, &error, None))
    }

    fn lseek(cx: &mut Cx, fd: Int, position: i64, whence: Int) -> Result<i64> {
        attempt(cx, None, || raw::seek(fd.0, position, whence.0))
    }

    fn ftruncate(cx: &mut Cx, fd: Int, length: i64) -> Result<()> {
        attempt(cx, None, || raw::truncate(fd.0, length)).map(drop)
    }

    fn isatty(fd: Int) -> bool {
        raw::is_terminal(fd.0).is_ok_and(|answer| answer == 1)
    }

    fn dup(cx: &mut Cx, fd: Int) -> Result<i32> {
        attempt(cx, None, || raw::control(fd.0, libc::F_DUPFD_CLOEXEC, 0))
    }

    fn dup2(cx: &mut Cx, fd: Int, fd2: Int, #[default(true)] inheritable: bool) -> Result<i32> {
        attempt(cx, None, || {
            raw::duplicate_to(fd.0, fd2.0).and_then(|copy| raw::set_inheritable(copy, inheritable).map(|()| copy))
        })
    }

    fn pipe(cx: &mut Cx) -> Result<Tuple> {
        use std::os::fd::IntoRawFd;
        attempt(cx, None, std::io::pipe)
            .map(|(reader, writer)| Tuple::new([reader.into_raw_fd(), writer.into_raw_fd()]))
    }

    fn get_inheritable(cx: &mut Cx, fd: Int) -> Result<bool> {
        attempt(cx, None, || raw::control(fd.0, libc::F_GETFD, 0)).map(|flags| flags & libc::FD_CLOEXEC == 0)
    }

    fn set_inheritable(cx: &mut Cx, fd: Int, inheritable: bool) -> Result<()> {
        attempt(cx, None, || raw::set_inheritable(fd.0, inheritable))
    }

    fn get_blocking(cx: &mut Cx, fd: Int) -> Result<bool> {
        attempt(cx, None, || raw::control(fd.0, libc::F_GETFL, 0)).map(|flags| flags & libc::O_NONBLOCK == 0)
    }

    fn set_blocking(cx: &mut Cx, fd: Int, blocking: bool) -> Result<()> {
        attempt(cx, None, || raw::set_blocking(fd.0, blocking))
    }

    fn device_encoding(fd: Int) -> Option<&'static str> {
        Self::isatty(fd).then_some("utf-8")
    }

    fn get_terminal_size(cx: &mut Cx, #[default(Int(1))] fd: Int) -> Result<Value> {
        let mut size = libc::winsize { ws_row: 0, ws_col: 0, ws_xpixel: 0, ws_ypixel: 0 };
        // SAFETY: this request writes one `winsize`.
        attempt(cx, None, || checked(unsafe { libc::ioctl(fd.0, libc::TIOCGWINSZ, &raw mut size) }))?;
        Ok(record::new(cx, &TERMINAL_SIZE, [size.ws_col, size.ws_row].map(|count| u32::from(count).into())))
    }

    fn urandom(cx: &mut Cx, size: i64) -> Result<Value> {
        let Ok(size) = usize::try_from(size) else {
            creole_python_runtime::bail!(cx, VALUE_ERROR, "negative argument not allowed")
        };
        let mut bytes = cx.reserve(size, 1).map(|()| vec![0_u8; size])?;
        for chunk in bytes.chunks_mut(256) {
            // SAFETY: the pointer and the length are a slice's.
            attempt(cx, None, || checked(unsafe { libc::getentropy(chunk.as_mut_ptr().cast(), chunk.len()) }))?;
        }
        Ok(Value::bytes(bytes))
    }
}
