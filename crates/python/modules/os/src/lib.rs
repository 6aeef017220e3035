//! Python's native modules for the operating system: thin calls of the C library.

mod accounts;
mod complex;
mod constants;
mod controls;
mod descriptors;
mod embedded;
mod folders;
mod fork;
mod path;
mod process;
mod select;
mod signal;
mod socket;
mod spawn;
mod status;
mod storage;
mod thread;
mod time;

pub use descriptors::raw;
pub use path::Path;
pub use signal::{end_by_interrupt, handle_interrupts};
pub use thread::scheduler;
pub use time::local_zone_at;

use creole_heap::{Dict, List, Value};
use creole_python_runtime::{ModuleDef, bail, errors, mapping, protocol};
use creole_vm::{Cx, FromArg, Result};
use std::os::unix::ffi::OsStrExt;

pub static MODULES: &[&ModuleDef] = &[
    &POSIX,
    &constants::ERRNO,
    &accounts::USERS,
    &accounts::GROUPS,
    &complex::MODULE,
    &controls::FILES,
    &controls::RESOURCES,
    &controls::TERMINALS,
    &select::MODULE,
    &signal::MODULE,
    &socket::MODULE,
    &spawn::MODULE,
    &thread::MODULE,
    &thread::SYS,
    &thread::queue::MODULE,
    &time::MODULE,
];

static POSIX: ModuleDef = ModuleDef {
    functions: &[
        descriptors::Functions::BUILTINS,
        descriptors::Plain::BUILTINS,
        folders::Functions::BUILTINS,
        fork::Functions::BUILTINS,
        path::Functions::BUILTINS,
        process::Functions::BUILTINS,
        process::Plain::BUILTINS,
        status::Functions::BUILTINS,
        storage::Functions::BUILTINS,
    ],
    types: &[
        &status::STATUS,
        &folders::ENTRY,
        &descriptors::TERMINAL_SIZE,
        &process::UNAME,
        &process::TIMES,
        &storage::VOLUME,
    ],
    finish: Some(add_values),
    ..ModuleDef::new("posix")
};

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    let (environment, error) = (Dict::new(), errors::OS_ERROR.value(cx));
    for (name, value) in std::env::vars_os() {
        mapping::insert(cx, &environment, Value::bytes(name.as_bytes()), Value::bytes(value.as_bytes()))?;
    }
    let relative = "FACCESSAT FCHMODAT FDOPENDIR FSTATAT LINKAT LSTAT MKDIRAT OPENAT READLINKAT RENAMEAT SYMLINKAT UNLINKAT UTIMENSAT";
    names.set(cx, "_have_functions", relative.split(' ').map(|name| format!("HAVE_{name}")).collect::<List>());
    names.set(cx, "environ", environment);
    names.set(cx, "error", error);
    constants::add_posix(cx, names);
    Ok(())
}

/// The result of a C function that gives a negative number when it fails.
fn checked<T: PartialOrd + Default>(result: T) -> std::io::Result<T> {
    if result < T::default() { Err(std::io::Error::last_os_error()) } else { Ok(result) }
}

/// A parameter that is a C `int`.
#[derive(Clone, Copy)]
pub struct Int(pub i32);

impl FromArg<'_> for Int {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match protocol::integer(cx, value)?.as_int().map(i32::try_from) {
            Some(Ok(number)) => Ok(Self(number)),
            _ => bail!(cx, OVERFLOW_ERROR, "Python int too large to convert to C int"),
        }
    }
}

/// A table of C functions that take and give only integers.
macro_rules! plain_calls {
    ($table:ident; $($name:ident($($parameter:ident),*) -> $result:ident;)*) => {
        #[creole_vm::builtins]
        impl $table {$(
            fn $name(cx: &mut Cx, $($parameter: Int),*) -> Result<Value> {
                // SAFETY: the function takes no pointer, and reports a bad number as an error.
                let result = attempt(cx, None, || checked(unsafe { libc::$name($($parameter.0 as _),*) } as i64))?;
                Ok(if stringify!($result) == "int" { result.into() } else { Value::NULL })
            }
        )*}
    };
}
use plain_calls;

/// Sets names to the C constants of the same name.
macro_rules! add_constants {
    ($cx:ident, $names:ident; $($name:ident)*) => {
        for (name, value) in [$((stringify!($name), libc::$name as i64)),*] {
            $names.set($cx, name, value);
        }
    };
}
use add_constants;
