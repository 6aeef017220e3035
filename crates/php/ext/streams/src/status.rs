//! `stat` and the questions that it answers. Nothing is cached.

use crate::handle::StreamArgument;
use crate::layers::Facts;
use crate::open::{Place, locate};
use crate::user::{self, Wrapper};
use creole_heap::{Array, Str, Value};
use creole_io::{Memory, describe};
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{arrays, convert};
use creole_php_support::{FALSE, OrFalse, Path, element, fail};
use creole_vm::{Cx, Result, builtins};
use rustix::fs::Access;
use std::os::unix::fs::MetadataExt;

const FIELDS: [&str; 13] =
    ["dev", "ino", "mode", "nlink", "uid", "gid", "rdev", "size", "atime", "mtime", "ctime", "blksize", "blocks"];
pub const INODE: usize = 1;
pub const MODE: usize = 2;
const LINK: i64 = 1;
pub const QUIET: i64 = 2;

type Status = [i64; 13];

fn from_system(it: std::fs::Metadata) -> Status {
    [
        it.dev() as i64,
        it.ino() as i64,
        it.mode().into(),
        it.nlink() as i64,
        it.uid().into(),
        it.gid().into(),
        it.rdev() as i64,
        it.size() as i64,
        it.atime(),
        it.mtime(),
        it.ctime(),
        it.blksize() as i64,
        it.blocks() as i64,
    ]
}

fn from_wrapper(cx: &mut Cx, wrapper: &Wrapper, method: &str, arguments: &[Value]) -> Result<Option<Status>> {
    let answer = wrapper.call(cx, method, arguments)?.into();
    let (Some(given), mut status) = (arrays::as_array(cx, &answer)?, [0; 13]) else { return Ok(None) };
    for (field, name) in status.iter_mut().zip(FIELDS) {
        *field = convert::to_int(cx, &element(cx, &given, name).into())?;
    }
    Ok(Some(status))
}

fn at(cx: &mut Cx, place: Place, path: &Str, flags: i64) -> Result<Option<Status>> {
    match place {
        Place::Local(path) if !basedir::check(cx, &path)? => Ok(None),
        Place::Local(path) => {
            Ok(if flags & LINK == 0 { std::fs::metadata(path) } else { std::fs::symlink_metadata(path) }
                .ok()
                .map(from_system))
        }
        Place::User(class) => Wrapper::new(cx, class, &Value::NULL)
            .and_then(|wrapper| from_wrapper(cx, &wrapper, "url_stat", &[path.into(), flags.into()])),
        Place::Added(scheme, rest) => Ok((scheme.facts)(cx, &rest)?.map(|Facts { mode, size, modified }| {
            [12, 0, mode, 1, 0, 0, -1, size, modified, modified, modified, -1, -1]
        })),
        _ => Ok(None),
    }
}

pub fn of(cx: &mut Cx, path: &Str, flags: i64) -> Result<Option<Status>> {
    locate(cx, path).and_then(|place| at(cx, place, path, flags))
}

/// The status, with no warning at all.
pub fn if_within_reach(cx: &mut Cx, path: &Str) -> Result<Option<Status>> {
    match locate(cx, path)? {
        Place::Local(local) if !basedir::allows(cx, &local) => Ok(None),
        place => at(cx, place, path, QUIET),
    }
}

pub fn kind(mode: i64) -> &'static str {
    match mode >> 12 & 15 {
        1 => "fifo",
        2 => "char",
        4 => "dir",
        6 => "block",
        8 => "file",
        10 => "link",
        12 => "socket",
        _ => "unknown",
    }
}

fn as_array(status: Status) -> Value {
    let mut array: Array = status.into_iter().collect();
    FIELDS.into_iter().zip(status).for_each(|(name, field)| array.put(name, field));
    array.into()
}

/// Answers from the status, or warns that there is none.
fn answer(cx: &mut Cx, path: &Str, flags: i64, read: impl FnOnce(Status) -> Value) -> Result<Value> {
    let place = locate(cx, path)?;
    if let Place::Local(local) = &place
        && !basedir::check(cx, local)?
    {
        return Ok(FALSE);
    }
    match at(cx, place, path, flags)? {
        Some(status) => Ok(read(status)),
        None if path.is_empty() => Ok(FALSE),
        None if path.contains(&0) => fail(cx, "Filename contains null byte"),
        None => fail(cx, [if flags & LINK == 0 { &b"stat"[..] } else { b"Lstat" }, b" failed for ", path].concat()),
    }
}

fn is_of_kind(cx: &mut Cx, path: &Str, flags: i64, wanted: &str) -> Result<bool> {
    Ok(of(cx, path, flags | QUIET)?.is_some_and(|status| kind(status[MODE]) == wanted))
}

fn allows(cx: &mut Cx, path: &Str, access: Access) -> Result<bool> {
    match locate(cx, path)? {
        Place::Local(path) => Ok(basedir::check(cx, &path)? && rustix::fs::access(&path[..], access).is_ok()),
        place => Ok(at(cx, place, path, QUIET)?.is_some_and(|[_, _, mode, _, owner, group, ..]| {
            let shift = if owner == rustix::process::getuid().as_raw().into() {
                6
            } else if group == rustix::process::getgid().as_raw().into() {
                3
            } else {
                0
            };
            access.is_empty() || mode >> shift & i64::from(access.bits()) != 0
        })),
    }
}

fn disk_space(cx: &mut Cx, path: &Path, blocks: fn(&rustix::fs::StatVfs) -> u64) -> Result<Value> {
    if !basedir::check_real(cx, path)? {
        return Ok(FALSE);
    }
    rustix::fs::statvfs(&path[..]).map_or_else(
        |error| fail(cx, describe(&error.into())),
        |disk| Ok((blocks(&disk) as f64 * disk.f_frsize as f64).into()),
    )
}

macro_rules! fields {
    ($($name:ident $field:literal),*) => {
        #[builtins]
        impl Fields {
            $(fn $name(cx: &mut Cx, filename: Str) -> Result<Value> { answer(cx, &filename, 0, |status| status[$field].into()) })*
        }
    };
}

fields!(fileinode 1, fileperms 2, fileowner 4, filegroup 5, filesize 7, fileatime 8, filemtime 9, filectime 10);

#[builtins]
impl Functions {
    fn stat(cx: &mut Cx, filename: Str) -> Result<Value> {
        answer(cx, &filename, 0, as_array)
    }

    fn lstat(cx: &mut Cx, filename: Str) -> Result<Value> {
        answer(cx, &filename, LINK, as_array)
    }

    fn filetype(cx: &mut Cx, filename: Str) -> Result<Value> {
        answer(cx, &filename, LINK, |status| kind(status[MODE]).into())
    }

    fn fstat(cx: &mut Cx, stream: StreamArgument) -> Result<Value> {
        if let Some(wrapper) = user::of(cx, &stream)? {
            return Ok(from_wrapper(cx, &wrapper, "stream_stat", &[])?.map(as_array).or_false());
        }
        let mut stream = stream.stream(cx)?;
        let of_memory = |it: &mut Memory| {
            [
                12,
                0,
                if it.is_read_only { 0o100444 } else { 0o100666 },
                1,
                0,
                0,
                -1,
                it.bytes.len() as i64,
                0,
                0,
                0,
                -1,
                -1,
            ]
        };
        Ok(stream
            .device_as()
            .map(of_memory)
            .or_else(|| stream.device.file()?.metadata().ok().map(from_system))
            .map(as_array)
            .or_false())
    }

    fn file_exists(cx: &mut Cx, filename: Str) -> Result<bool> {
        allows(cx, &filename, Access::EXISTS)
    }

    fn is_readable(cx: &mut Cx, filename: Str) -> Result<bool> {
        allows(cx, &filename, Access::READ_OK)
    }

    #[name("is_writable")]
    #[name("is_writeable")]
    fn is_writable(cx: &mut Cx, filename: Str) -> Result<bool> {
        allows(cx, &filename, Access::WRITE_OK)
    }

    fn is_executable(cx: &mut Cx, filename: Str) -> Result<bool> {
        allows(cx, &filename, Access::EXEC_OK)
    }

    fn is_file(cx: &mut Cx, filename: Str) -> Result<bool> {
        is_of_kind(cx, &filename, 0, "file")
    }

    fn is_dir(cx: &mut Cx, filename: Str) -> Result<bool> {
        is_of_kind(cx, &filename, 0, "dir")
    }

    fn is_link(cx: &mut Cx, filename: Str) -> Result<bool> {
        is_of_kind(cx, &filename, LINK, "link")
    }

    fn clearstatcache(cx: &mut Cx, _clear_realpath_cache: Option<bool>, filename: Option<Path>) {
        creole_php_runtime::sources::note_change(cx, filename.as_ref().map(|path| &path[..]));
    }

    fn linkinfo(cx: &mut Cx, path: Path) -> Result<Value> {
        let folder = AsRef::<std::path::Path>::as_ref(&path).parent().unwrap_or(path.as_ref());
        if !basedir::check(cx, folder.as_os_str().as_encoded_bytes())? {
            return Ok(FALSE);
        }
        std::fs::symlink_metadata(path)
            .map_or_else(|error| fail(cx, describe(&error)).map(|_| -1), |link| Ok(link.dev() as i64))
            .map(Value::int)
    }

    #[name("disk_free_space")]
    #[name("diskfreespace")]
    fn disk_free_space(cx: &mut Cx, directory: Path) -> Result<Value> {
        disk_space(cx, &directory, |disk| disk.f_bavail)
    }

    fn disk_total_space(cx: &mut Cx, directory: Path) -> Result<Value> {
        disk_space(cx, &directory, |disk| disk.f_blocks)
    }
}
