//! Files by position, files in memory, terminals, and the room on a file system.

use creole_heap::{Tuple, Value};
use creole_python_runtime::buffer::Readable;
use creole_python_runtime::types::os_error::attempt;
use creole_python_runtime::{TypeDef, bail, record};
use creole_vm::{Cx, Result, builtins};

use crate::{Int, Path, checked, raw};

pub static VOLUME: TypeDef = record!("os", "statvfs_result", 10, [f_bsize f_frsize f_blocks f_bfree f_bavail f_files f_ffree f_favail f_flag f_namemax f_fsid]);

#[builtins]
impl Functions {
    fn pread(cx: &mut Cx, fd: Int, length: i64, offset: i64) -> Result<Value> {
        let Ok(length) = usize::try_from(length) else { bail!(cx, VALUE_ERROR, "the length must not be negative") };
        let mut bytes = cx.reserve(length, 2).map(|()| vec![0_u8; length])?;
        // SAFETY: the pointer and the length are a vector's.
        let count =
            attempt(cx, None, || checked(unsafe { libc::pread(fd.0, bytes.as_mut_ptr().cast(), length, offset) }))?;
        Ok(Value::bytes(&bytes[..count as usize]))
    }

    fn pwrite(cx: &mut Cx, fd: Int, data: Readable, offset: i64) -> Result<usize> {
        // SAFETY: the pointer and the length are a slice's.
        attempt(cx, None, || checked(unsafe { libc::pwrite(fd.0, data.as_ptr().cast(), data.len(), offset) }))
            .map(|count| count as usize)
    }

    fn memfd_create(cx: &mut Cx, name: Path, #[default(Int(libc::MFD_CLOEXEC as i32))] flags: Int) -> Result<i32> {
        // SAFETY: the name ends in a zero.
        name.call(cx, |name| unsafe { libc::memfd_create(name, flags.0 as u32) })
    }

    fn closerange(fd_low: Int, fd_high: Int) {
        (fd_low.0..fd_high.0.min(1 << 20)).for_each(|descriptor| drop(raw::close(descriptor)));
    }

    fn openpty(cx: &mut Cx) -> Result<Tuple> {
        let (mut ends, nothing) = ([0; 2], std::ptr::null_mut::<u8>());
        let [first, second] = &mut ends;
        attempt(cx, None, || {
            // SAFETY: the function writes two integers, and the other pointers may be null.
            checked(unsafe { libc::openpty(first, second, nothing.cast(), nothing.cast(), nothing.cast()) })
        })?;
        attempt(cx, None, || ends.iter().try_for_each(|&end| raw::set_inheritable(end, false)))
            .map(|()| Tuple::new(ends))
    }

    fn statvfs(cx: &mut Cx, path: Path) -> Result<Value> {
        let it = attempt(cx, Some(&path.given), || Ok(nix::sys::statvfs::statvfs(path.bytes.as_c_str())?))?;
        let fields = [
            it.block_size(),
            it.fragment_size(),
            it.blocks(),
            it.blocks_free(),
            it.blocks_available(),
            it.files(),
            it.files_free(),
            it.files_available(),
            it.flags().bits(),
            it.name_max(),
            it.filesystem_id(),
        ];
        Ok(record::new(cx, &VOLUME, fields.map(|number| Value::int(number as i64))))
    }
}
