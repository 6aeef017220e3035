//! What the system records about a file: reading it and changing it.

use crate::path::{Path, base, link_flag};
use crate::{Int, checked};
use creole_heap::{Tuple, Value};
use creole_python_runtime::types::{int, os_error::attempt};
use creole_python_runtime::{TypeDef, bail, protocol, record, unbox};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::mem::MaybeUninit;

pub static STATUS: TypeDef = record!("os", "stat_result", 10, [
    st_mode st_ino st_dev st_nlink st_uid st_gid st_size _st_atime _st_mtime _st_ctime
    st_atime st_mtime st_ctime st_atime_ns st_mtime_ns st_ctime_ns st_blksize st_blocks st_rdev
]);

const BILLION: i64 = 1_000_000_000;

pub fn of_descriptor(descriptor: i32) -> std::io::Result<libc::stat> {
    let mut status = MaybeUninit::uninit();
    // SAFETY: a call that succeeds has filled the record.
    unsafe { checked(libc::fstat(descriptor, status.as_mut_ptr())).map(|_| status.assume_init()) }
}

pub fn of_path(folder: i32, path: &std::ffi::CStr, flags: i32) -> std::io::Result<libc::stat> {
    if let Some(inner) = crate::embedded::inner_path(path) {
        return crate::embedded::status(inner);
    }
    let mut status = MaybeUninit::uninit();
    // SAFETY: the path ends in a zero, and a call that succeeds has filled the record.
    unsafe { checked(libc::fstatat(folder, path.as_ptr(), status.as_mut_ptr(), flags)).map(|_| status.assume_init()) }
}

pub fn to_value(cx: &mut Cx, it: &libc::stat) -> Value {
    let times = [(it.st_atime, it.st_atime_nsec), (it.st_mtime, it.st_mtime_nsec), (it.st_ctime, it.st_ctime_nsec)];
    let mut whole = |number: i128| int::from_big(cx, number.into());
    let mut fields: Vec<_> = [
        it.st_mode.into(),
        it.st_ino.into(),
        it.st_dev.into(),
        it.st_nlink.into(),
        it.st_uid.into(),
        it.st_gid.into(),
        it.st_size.into(),
    ]
    .map(&mut whole)
    .into();
    fields.extend(times.map(|(seconds, _)| seconds.into()));
    fields.extend(times.map(|(seconds, part)| (seconds as f64 + part as f64 * 1e-9).into()));
    fields.extend(times.map(|(seconds, part)| whole(i128::from(seconds) * i128::from(BILLION) + i128::from(part))));
    fields.extend([it.st_blksize.into(), it.st_blocks.into(), it.st_rdev.into()].map(whole));
    record::new(cx, &STATUS, fields)
}

#[builtins]
impl Functions {
    fn stat(
        cx: &mut Cx,
        path: &Value,
        #[named] dir_fd: Option<Int>,
        #[named] follow_symlinks: Option<bool>,
    ) -> Result<Value> {
        if unbox(path).as_int().is_some() {
            return Int::from_arg(cx, path, 0).and_then(|fd| Self::fstat(cx, fd));
        }
        let path = Path::from_arg(cx, path, 0)?;
        attempt(cx, Some(&path.given), || of_path(base(dir_fd), &path.bytes, link_flag(follow_symlinks)))
            .map(|it| to_value(cx, &it))
    }

    fn lstat(cx: &mut Cx, path: Path, #[named] dir_fd: Option<Int>) -> Result<Value> {
        Self::stat(cx, &path.given, dir_fd, Some(false))
    }

    fn fstat(cx: &mut Cx, fd: Int) -> Result<Value> {
        attempt(cx, None, || of_descriptor(fd.0)).map(|it| to_value(cx, &it))
    }

    fn access(
        path: Path,
        mode: Int,
        #[named] dir_fd: Option<Int>,
        #[named] effective_ids: Option<bool>,
        #[named] follow_symlinks: Option<bool>,
    ) -> bool {
        let flags = link_flag(follow_symlinks) | if effective_ids == Some(true) { libc::AT_EACCESS } else { 0 };
        // SAFETY: the path ends in a zero.
        unsafe { libc::faccessat(base(dir_fd), path.bytes.as_ptr(), mode.0, flags) == 0 }
    }

    fn chmod(
        cx: &mut Cx,
        path: &Value,
        mode: Int,
        #[named] dir_fd: Option<Int>,
        #[named] follow_symlinks: Option<bool>,
    ) -> Result<()> {
        if path.as_int().is_some() {
            return creole_python_runtime::import::call(cx, "posix", "fchmod", &[path.clone(), mode.0.into()])
                .map(drop);
        }
        Path::from_arg(cx, path, 0)?
            // SAFETY: the path ends in a zero.
            .call(cx, |path| unsafe { libc::fchmodat(base(dir_fd), path, mode.0 as _, link_flag(follow_symlinks)) })
            .map(drop)
    }

    fn chown(
        cx: &mut Cx,
        path: Path,
        uid: i64,
        gid: i64,
        #[named] dir_fd: Option<Int>,
        #[named] follow_symlinks: Option<bool>,
    ) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe {
            libc::fchownat(base(dir_fd), path, uid as _, gid as _, link_flag(follow_symlinks))
        })
        .map(drop)
    }

    fn truncate(cx: &mut Cx, path: Path, length: i64) -> Result<()> {
        // SAFETY: the path ends in a zero.
        path.call(cx, |path| unsafe { libc::truncate(path, length) }).map(drop)
    }

    fn utime(
        cx: &mut Cx,
        path: Path,
        times: Option<Tuple>,
        #[named] ns: Option<Tuple>,
        #[named] dir_fd: Option<Int>,
        #[named] follow_symlinks: Option<bool>,
    ) -> Result<()> {
        let mut moments = [libc::timespec { tv_sec: 0, tv_nsec: libc::UTIME_NOW }; 2];
        if times.is_some() && ns.is_some() {
            bail!(cx, VALUE_ERROR, "utime: you may specify either 'times' or 'ns' but not both");
        } else if times.iter().chain(&ns).any(|pair| pair.len() != 2) {
            bail!(cx, TYPE_ERROR, "utime: 'times' must be either a tuple of two ints or None");
        }
        for (moment, given) in moments.iter_mut().zip(times.iter().chain(&ns).flat_map(|pair| pair.iter())) {
            (moment.tv_sec, moment.tv_nsec) = match ns {
                Some(_) => {
                    protocol::index(cx, given).map(|count| (count.div_euclid(BILLION), count.rem_euclid(BILLION)))?
                }
                None => protocol::real(cx, given)
                    .map(|seconds| (seconds.floor() as i64, ((seconds - seconds.floor()) * 1e9) as i64))?,
            };
        }
        // SAFETY: the path ends in a zero, and the function reads two moments.
        path.call(cx, |path| unsafe {
            libc::utimensat(base(dir_fd), path, moments.as_ptr(), link_flag(follow_symlinks))
        })
        .map(drop)
    }
}
