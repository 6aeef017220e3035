//! PHP's files, directories, streams and processes.

mod changes;
pub mod context;
mod control;
mod conversions;
mod csv;
mod directories;
mod filters;
pub mod handle;
mod ini_files;
pub mod layers;
pub mod open;
mod processes;
mod status;
mod transfer;
mod user;
mod whole;
mod wildcards;

pub use processes::feed_command;
pub use transfer::print_rest;
pub use whole::contents;

use creole_heap::{Str, Value};
use creole_php_runtime::{Library, resource};
use creole_php_support::{OrFalse, Path};
use creole_vm::{Cx, FromArg, Result};

pub static LIBRARY: Library = Library {
    functions: &[
        changes::Functions::BUILTINS,
        context::Functions::BUILTINS,
        control::Functions::BUILTINS,
        csv::Functions::BUILTINS,
        directories::Functions::BUILTINS,
        filters::Functions::BUILTINS,
        ini_files::Functions::BUILTINS,
        processes::Functions::BUILTINS,
        status::Fields::BUILTINS,
        status::Functions::BUILTINS,
        transfer::Functions::BUILTINS,
        user::Functions::BUILTINS,
        whole::Functions::BUILTINS,
        wildcards::Functions::BUILTINS,
    ],
    constant: |cx, name| standard_stream(cx, name).or_else(|| constant(cx, name)),
    deprecated_constants: &[
        ("FILE_TEXT", || 0.into(), "8.1, as the constant has no effect"),
        ("FILE_BINARY", || 0.into(), "8.1, as the constant has no effect"),
    ],
    classes: &[include_str!("classes.php")],
    ..Library::EMPTY
};

fn standard_stream(cx: &mut Cx, name: &str) -> Option<Value> {
    let number = ["STDIN", "STDOUT", "STDERR"]
        .iter()
        .position(|own| *own == name)
        .filter(|_| !creole_php_runtime::is_serving(cx))?;
    let open = open::standard(number, if number == 0 { b"r" } else { b"w" }).ok();
    let open = open.map(|open| open.from("PHP", &format!("php://{}", name.to_lowercase()).into()));
    Some(open.map(|open| resource::with_id(cx, std::rc::Rc::new(open), number as i64 + 1)).or_false())
}

creole_php_support::constants! {
    SEEK_SET = 0, SEEK_CUR = 1, SEEK_END = 2, LOCK_SH = 1, LOCK_EX = 2, LOCK_UN = 3, LOCK_NB = 4,
    FILE_USE_INCLUDE_PATH = 1, FILE_IGNORE_NEW_LINES = 2, FILE_SKIP_EMPTY_LINES = 4, FILE_APPEND = 8,
    FILE_NO_DEFAULT_CONTEXT = 16,
    FNM_PATHNAME = 1, FNM_NOESCAPE = 2, FNM_PERIOD = 4, FNM_CASEFOLD = 16,
    GLOB_ERR = wildcards::GLOB_ERR, GLOB_MARK = wildcards::GLOB_MARK, GLOB_NOCHECK = wildcards::GLOB_NOCHECK,
    GLOB_NOSORT = wildcards::GLOB_NOSORT, GLOB_BRACE = wildcards::GLOB_BRACE, GLOB_NOESCAPE = wildcards::GLOB_NOESCAPE,
    GLOB_ONLYDIR = wildcards::GLOB_ONLYDIR, GLOB_AVAILABLE_FLAGS = wildcards::GLOB_ALL,
    SCANDIR_SORT_ASCENDING = 0, SCANDIR_SORT_DESCENDING = 1, SCANDIR_SORT_NONE = 2,
    STREAM_FILTER_READ = 1, STREAM_FILTER_WRITE = 2, STREAM_FILTER_ALL = 3, PSFS_ERR_FATAL = 0, PSFS_FEED_ME = 1,
    PSFS_PASS_ON = 2, PSFS_FLAG_NORMAL = 0, PSFS_FLAG_FLUSH_INC = 1, PSFS_FLAG_FLUSH_CLOSE = 2,
    STREAM_USE_PATH = 1, STREAM_IGNORE_URL = 2, STREAM_REPORT_ERRORS = 8, STREAM_MUST_SEEK = 16,
    STREAM_URL_STAT_LINK = 1, STREAM_URL_STAT_QUIET = 2, STREAM_MKDIR_RECURSIVE = 1, STREAM_IS_URL = 1,
    STREAM_OPTION_BLOCKING = 1, STREAM_OPTION_READ_BUFFER = 2, STREAM_OPTION_WRITE_BUFFER = 3,
    STREAM_OPTION_READ_TIMEOUT = 4, STREAM_BUFFER_NONE = 0, STREAM_BUFFER_LINE = 1, STREAM_BUFFER_FULL = 2,
    STREAM_CAST_AS_STREAM = 0, STREAM_CAST_FOR_SELECT = 3, STREAM_META_TOUCH = 1, STREAM_META_OWNER_NAME = 2,
    STREAM_META_OWNER = 3, STREAM_META_GROUP_NAME = 4, STREAM_META_GROUP = 5, STREAM_META_ACCESS = 6,
}

/// Reads a file a piece at a time. Warns, and gives `false`, if it cannot.
pub fn read_in_pieces(cx: &mut Cx, path: &Path, mut take: impl FnMut(&[u8])) -> Result<bool> {
    let open = open::open(cx, path, b"rb", false, &Value::NULL)?;
    Ok(open::using(cx, open, |cx, open| open.pour(cx, usize::MAX, |_, piece| Ok((take(piece), true).1)))?
        .flatten()
        .is_some())
}

/// At most so many bytes from a stream that is an argument of the running builtin.
pub fn read_argument(cx: &mut Cx, stream: &Value, index: usize, most: usize) -> Result<Str> {
    handle::StreamArgument::from_arg(cx, stream, index)?.read_all(cx, most)
}

/// Closes what a script has left open, last first. The three standard streams belong to the worker.
pub fn close_all(cx: &mut Cx) -> Result<()> {
    resource::all(cx)
        .iter()
        .rev()
        .filter_map(resource::of)
        .filter(|resource| resource.id > 3)
        .try_for_each(|resource| resource.close(cx))
}
