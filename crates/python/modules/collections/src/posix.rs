//! The part of `posix` and `errno` that `os` needs to load: the environment, folders, and plain files.

use creole_bytecode::Wish;
use creole_heap::{Dict, HashMap, List, Str, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::{namespace, os_error};
use creole_python_runtime::{ModuleDef, PYTHON, bail, mapping, protocol, unbox};
use creole_vm::{Bytes, Cx, FromArg, Result, builtins};
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;
use std::cell::RefCell;
use std::ffi::OsStr;
use std::fs::Metadata;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::MetadataExt;

pub static MODULE: ModuleDef =
    ModuleDef { functions: &[Functions::BUILTINS], finish: Some(add_values), ..ModuleDef::new("posix") };
pub static ERRNO: ModuleDef = ModuleDef { finish: Some(add_error_numbers), ..ModuleDef::new("errno") };

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    let environment = Dict::new();
    for (name, value) in std::env::vars_os() {
        mapping::insert(cx, &environment, Value::bytes(name.as_bytes()), Value::bytes(value.as_bytes()))?;
    }
    names.set(cx, "environ", environment);
    names.set(cx, "_have_functions", List::new());
    for (name, flags) in [
        ("O_RDONLY", OFlags::RDONLY),
        ("O_WRONLY", OFlags::WRONLY),
        ("O_RDWR", OFlags::RDWR),
        ("O_APPEND", OFlags::APPEND),
        ("O_CREAT", OFlags::CREATE),
        ("O_EXCL", OFlags::EXCL),
        ("O_TRUNC", OFlags::TRUNC),
    ] {
        names.set(cx, name, flags.bits());
    }
    Ok(())
}

fn add_error_numbers(cx: &mut Cx, names: &Dict) -> Result<()> {
    macro_rules! numbers {
        ($($name:ident)*) => { $(names.set(cx, concat!("E", stringify!($name)), Errno::$name.raw_os_error());)* };
    }
    numbers!(AGAIN BADF BUSY EXIST INTR INVAL IO ISDIR LOOP NOENT NOMEM NOSPC NOSYS NOTDIR NOTEMPTY PERM PIPE TIMEDOUT);
    names.set(cx, "EACCES", Errno::ACCESS.raw_os_error());
    Ok(())
}

/// A parameter that is a text, bytes, or an object with `__fspath__`.
struct Path {
    given: Value,
    bytes: Str,
}

impl FromArg<'_> for Path {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        let given = protocol::call_special(cx, value, "__fspath__", &[])?.unwrap_or_else(|| value.clone());
        match PYTHON.rules.grant(cx, Wish::Bytes, unbox(&given).clone())?.as_bytes() {
            Some(bytes) => Ok(Self { given, bytes: bytes.clone() }),
            None => bail!(cx, TYPE_ERROR, "path should be string, bytes or os.PathLike, not {}", type_name(cx, value)),
        }
    }
}

impl Path {
    fn apply<'a, T>(&'a self, cx: &mut Cx, action: impl FnOnce(&'a OsStr) -> std::io::Result<T>) -> Result<T> {
        action(OsStr::from_bytes(&self.bytes)).map_err(|error| os_error::raise(cx, &error, Some(&self.given)))
    }
}

fn decode(cx: &mut Cx, name: &OsStr) -> Result<Value> {
    PYTHON.rules.admit(cx, Str::new(name.as_bytes()).into())
}

fn status(cx: &mut Cx, file: &Metadata) -> Value {
    let result = namespace::SIMPLE_NAMESPACE.make(cx, ());
    let seconds = |whole: i64, nanoseconds: i64| Value::float(whole as f64 + nanoseconds as f64 * 1e-9);
    for (name, value) in [
        ("st_mode", file.mode().into()),
        ("st_ino", Value::int(file.ino() as i64)),
        ("st_dev", Value::int(file.dev() as i64)),
        ("st_nlink", Value::int(file.nlink() as i64)),
        ("st_uid", file.uid().into()),
        ("st_gid", file.gid().into()),
        ("st_size", Value::int(file.size() as i64)),
        ("st_atime", seconds(file.atime(), file.atime_nsec())),
        ("st_mtime", seconds(file.mtime(), file.mtime_nsec())),
        ("st_ctime", seconds(file.ctime(), file.ctime_nsec())),
    ] {
        result.object().set_attribute(cx, &name.into(), value);
    }
    result.into()
}

/// The files that the program has opened, by descriptor. It cannot reach any others.
#[derive(Default)]
struct Files(RefCell<HashMap<i64, OwnedFd>>);

fn with_file<T>(cx: &mut Cx, descriptor: i64, action: impl FnOnce(&OwnedFd) -> rustix::io::Result<T>) -> Result<T> {
    let outcome = cx.state::<Files>().0.borrow().get(&descriptor).ok_or(Errno::BADF).and_then(action);
    outcome.map_err(|error| os_error::raise(cx, &error.into(), None))
}

#[builtins]
impl Functions {
    fn getpid() -> u32 {
        std::process::id()
    }

    fn cpu_count() -> Option<usize> {
        std::thread::available_parallelism().ok().map(usize::from)
    }

    fn getcwd(cx: &mut Cx) -> Result<Value> {
        let folder = std::env::current_dir().map_err(|error| os_error::raise(cx, &error, None))?;
        decode(cx, folder.as_os_str())
    }

    fn chdir(cx: &mut Cx, path: Path) -> Result<()> {
        path.apply(cx, std::env::set_current_dir)
    }

    fn listdir(cx: &mut Cx, #[default(Path { given: ".".into(), bytes: ".".into() })] path: Path) -> Result<List> {
        let names: Vec<_> =
            path.apply(cx, |folder| std::fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name())).collect())?;
        let wants_bytes = unbox(&path.given).as_bytes().is_some();
        names
            .iter()
            .map(|name| if wants_bytes { Ok(Value::bytes(name.as_bytes())) } else { decode(cx, name) })
            .collect()
    }

    fn stat(cx: &mut Cx, path: Path) -> Result<Value> {
        path.apply(cx, std::fs::metadata).map(|file| status(cx, &file))
    }

    fn lstat(cx: &mut Cx, path: Path) -> Result<Value> {
        path.apply(cx, std::fs::symlink_metadata).map(|file| status(cx, &file))
    }

    fn open(cx: &mut Cx, path: Path, flags: i64, #[default(0o777)] mode: i64) -> Result<i64> {
        let (flags, mode) = (OFlags::from_bits_retain(flags as _) | OFlags::CLOEXEC, Mode::from_bits_retain(mode as _));
        let file = path.apply(cx, |path| Ok(rustix::fs::open(path, flags, mode)?))?;
        let descriptor = file.as_raw_fd().into();
        cx.state::<Files>().0.borrow_mut().insert(descriptor, file);
        Ok(descriptor)
    }

    fn close(cx: &mut Cx, fd: i64) -> Result<()> {
        with_file(cx, fd, |_| Ok(())).map(|()| drop(cx.state::<Files>().0.borrow_mut().remove(&fd)))
    }

    fn read(cx: &mut Cx, fd: i64, length: i64) -> Result<Value> {
        let length = with_file(cx, fd, |_| usize::try_from(length).or(Err(Errno::INVAL)))?;
        let mut buffer = cx.reserve(length, 1).map(|()| vec![0; length])?;
        with_file(cx, fd, |file| rustix::io::read(file, &mut buffer[..])).map(|read| Value::bytes(&buffer[..read]))
    }

    fn write(cx: &mut Cx, fd: i64, data: Bytes) -> Result<usize> {
        with_file(cx, fd, |file| rustix::io::write(file, &data.0))
    }
}
