//! Whole files at once, and temporary ones.

use crate::handle::{Open, StreamArgument};
use crate::open::{open, using};
use crate::status::{self, INODE, MODE};
use crate::{context, transfer};
use creole_heap::{Array, Str, Value};
use creole_io::Descriptor;
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{arrays, convert, names, resource, settings};
use creole_php_support::{FALSE, OrFalse, Path, fail, ini, notice, size, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};

const USE_INCLUDE_PATH: i64 = 1;
const LOCK: i64 = 2;
const IGNORE_NEW_LINES: i64 = 2;
const SKIP_EMPTY_LINES: i64 = 4;
const APPEND: i64 = 8;

pub fn contents(cx: &mut Cx, path: &Path, searches: bool, context: &Value) -> Result<Option<Str>> {
    open(cx, path, b"rb", searches, context).and_then(|open| using(cx, open, |cx, open| open.read_all(cx, usize::MAX)))
}

fn write_data(cx: &mut Cx, open: &Open, data: &Value) -> Result<Option<usize>> {
    if resource::of(data).is_some() {
        return StreamArgument::from_arg(cx, data, 1).and_then(|source| transfer::copy(cx, &source, open, usize::MAX));
    } else if data.as_object().is_some() && !names::is_instance(data, "Stringable") && convert::foreign(data).is_none()
    {
        return Ok(None);
    }
    let mut text = Str::empty();
    for piece in arrays::as_array(cx, data)?.unwrap_or_else(|| [data].into_iter().collect()).values() {
        let piece = convert::to_string(cx, piece)?;
        if text.is_empty() { text = piece } else { text.append(&piece) }
    }
    match open.write(cx, &text)? {
        Some(count) if count < text.len() => {
            fail(cx, format!("Only {count} of {} bytes written, possibly out of free disk space", text.len()))
                .map(|_| None)
        }
        count => Ok(count),
    }
}

fn create_temporary(folder: &Path, prefix: &[u8]) -> Option<tempfile::NamedTempFile> {
    let prefix = Path(prefix.into());
    tempfile::Builder::new()
        .prefix::<std::path::Path>(prefix.as_ref())
        .rand_bytes(19)
        .tempfile_in(std::fs::canonicalize(folder).ok()?)
        .ok()
}

/// Removes its file when the stream is gone.
struct Temporary {
    device: Descriptor,
    _path: tempfile::TempPath,
}

impl creole_io::Device<Cx> for Temporary {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> std::io::Result<bool> {
        self.device.read(cx, into, most)
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> std::io::Result<usize> {
        self.device.write(cx, bytes)
    }

    fn seek(&mut self, cx: &mut Cx, to: std::io::SeekFrom) -> std::io::Result<u64> {
        self.device.seek(cx, to)
    }

    fn truncate(&mut self, cx: &mut Cx, length: u64) -> std::io::Result<()> {
        self.device.truncate(cx, length)
    }

    fn is_at_hand(&self) -> bool {
        true
    }

    fn file(&self) -> Option<&std::fs::File> {
        creole_io::Device::<Cx>::file(&self.device)
    }
}

#[builtins]
impl Functions {
    fn file_get_contents(
        cx: &mut Cx,
        filename: Path,
        #[default(false)] use_include_path: bool,
        context: Option<&Value>,
        #[default(0)] offset: i64,
        length: Option<i64>,
    ) -> Result<Value> {
        let (most, context) = (size(cx, 4, length.unwrap_or(i64::MAX))?, context::chosen(cx, context, 2)?);
        let open = open(cx, &filename, b"rb", use_include_path, &context)?;
        Ok(using(cx, open, |cx, open| {
            transfer::start_at(cx, open, offset)?.then(|| open.read_all(cx, most)).transpose()
        })?
        .flatten()
        .or_false())
    }

    fn file_put_contents(
        cx: &mut Cx,
        filename: Path,
        data: &Value,
        #[default(0)] flags: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        let (context, appends, locks) = (context::chosen(cx, context, 3)?, flags & APPEND != 0, flags & LOCK != 0);
        if locks
            && !appends
            && crate::open::scheme_of(&filename).is_some_and(|scheme| !scheme.eq_ignore_ascii_case(b"file"))
        {
            return fail(cx, "Exclusive locks may only be set for regular files");
        }
        let open = open(
            cx,
            &filename,
            if appends {
                b"ab"
            } else if locks {
                b"cb"
            } else {
                b"wb"
            },
            flags & USE_INCLUDE_PATH != 0,
            &context,
        )?;
        let written = using(cx, open, |cx, open| {
            let lock = |file: &std::fs::File| file.lock().is_ok() && (appends || file.set_len(0).is_ok());
            if locks && open.stream(cx)?.device.file().is_some_and(|file| !lock(file)) {
                return fail(cx, "Exclusive locks are not supported for this stream").map(|_| None);
            }
            write_data(cx, open, data)
        });
        Ok(written?.flatten().or_false())
    }

    fn file(cx: &mut Cx, filename: Path, #[default(0)] flags: i64, context: Option<&Value>) -> Result<Value> {
        if flags & !0b10111 != 0 {
            return Err(value_error(cx, 1, "must be a valid flag value"));
        }
        let context = context::chosen(cx, context, 2)?;
        let Some(text) = contents(cx, &filename, flags & USE_INCLUDE_PATH != 0, &context)? else { return Ok(FALSE) };
        cx.reserve(memchr::memchr_iter(b'\n', &text).count(), size_of::<Value>())?;
        let lines = text.split_inclusive(|&byte| byte == b'\n').map(|line| match line {
            [bare @ .., b'\r', b'\n'] | [bare @ .., b'\n'] if flags & IGNORE_NEW_LINES != 0 => bare,
            _ => line,
        });
        Ok(lines
            .filter(|line| !line.is_empty() || flags & SKIP_EMPTY_LINES == 0)
            .map(Str::new)
            .collect::<Array>()
            .into())
    }

    fn get_meta_tags(cx: &mut Cx, filename: Path, #[default(false)] use_include_path: bool) -> Result<Value> {
        Ok(contents(cx, &filename, use_include_path, &Value::NULL)?
            .map(|page| creole_php_standard::strings::tags::meta(&page))
            .or_false())
    }

    fn readfile(
        cx: &mut Cx,
        filename: Path,
        #[default(false)] use_include_path: bool,
        context: Option<&Value>,
    ) -> Result<Value> {
        let open = context::chosen(cx, context, 2)
            .and_then(|context| open(cx, &filename, b"rb", use_include_path, &context))?;
        using(cx, open, transfer::print_rest).map(OrFalse::or_false)
    }

    pub fn copy(cx: &mut Cx, from: Path, to: Path, context: Option<&Value>) -> Result<bool> {
        if crate::open::scheme_of(&from).is_none() && !basedir::check(cx, &from)? {
            return Ok(false);
        }
        let context = context::chosen(cx, context, 2)?;
        let ends = [status::if_within_reach(cx, &from)?, status::if_within_reach(cx, &to)?];
        match (ends.iter().position(|end| end.is_some_and(|end| status::kind(end[MODE]) == "dir")), ends) {
            (Some(index), _) => {
                return fail(
                    cx,
                    format!("The {} argument to copy() function cannot be a directory", ["first", "second"][index]),
                )
                .map(|_| false);
            }
            (_, [Some(from), Some(to)]) if from[INODE] != 0 && from[..=INODE] == to[..=INODE] => return Ok(false),
            _ => {}
        }
        let source = open(cx, &from, b"rb", false, &context)?;
        let copied = using(cx, source, |cx, source| {
            let target = open(cx, &to, b"wb", false, &context)?;
            using(cx, target, |cx, target| transfer::copy(cx, source, target, usize::MAX))
        });
        Ok(copied?.flatten().flatten().is_some())
    }

    fn sys_get_temp_dir(cx: &mut Cx) -> Str {
        let from_environment =
            creole_php_standard::environment(cx).get(&Str::from("TMPDIR")).and_then(Value::as_str).cloned();
        let folder = [Some(ini::text(cx, "sys_temp_dir")), from_environment]
            .into_iter()
            .flatten()
            .find(|folder| folder.len() > 1);
        folder.map_or("/tmp".into(), |folder| folder.strip_suffix(b"/").unwrap_or(&folder).into())
    }

    fn tempnam(cx: &mut Cx, directory: Path, prefix: Path) -> Result<Value> {
        let prefix = prefix.rsplit(|&byte| byte == b'/').find(|name| !name.is_empty()).unwrap_or_default();
        let prefix = &prefix[..prefix.len().min(63)];
        if !directory.is_empty() && !basedir::check(cx, &directory)? {
            return Ok(FALSE);
        }
        let chosen = create_temporary(&directory, prefix);
        if chosen.is_none() && !directory.is_empty() {
            notice(cx, "file created in the system's temporary directory")?;
        }
        let fallback = Path(Self::sys_get_temp_dir(cx));
        let file = if chosen.is_none() && basedir::check(cx, &fallback)? {
            create_temporary(&fallback, prefix)
        } else {
            chosen
        };
        Ok(file
            .and_then(|file| file.keep().ok())
            .map(|(_, path)| Str::new(path.as_os_str().as_encoded_bytes()))
            .or_false())
    }

    fn tmpfile(cx: &mut Cx) -> Value {
        let Some((file, path)) =
            create_temporary(&Path(Self::sys_get_temp_dir(cx)), b"php").map(tempfile::NamedTempFile::into_parts)
        else {
            return FALSE;
        };
        let uri = Str::new(path.as_os_str().as_encoded_bytes());
        Open::new(Temporary { device: Descriptor::new(file), _path: path }, "STDIO", b"r+b")
            .from("plainfile", &uri)
            .into_resource(cx)
    }

    fn error_log(
        cx: &mut Cx,
        message: Str,
        #[default(0)] message_type: i64,
        destination: Option<Path>,
        _additional_headers: Option<Str>,
    ) -> Result<bool> {
        let line = creole_php_runtime::errors::log_entry(cx, &message);
        let (path, text) = match (message_type, &settings::of(cx).error_log[..]) {
            (1, _) => return Ok(false),
            (2, _) => creole_php_runtime::throw!(cx, "ValueError", "TCP/IP option is not available for error logging"),
            (3, _) => (destination.unwrap_or_default(), message),
            (4, _) | (_, "") => (Path("php://stderr".into()), line.into()),
            (_, log) => {
                let log = Path(log.into());
                let time = creole_php_support::call_named(cx, "date", &["[d-M-Y H:i:s e] ".into()])?;
                (log, [&convert::to_string(cx, &time)?, &line[..]].concat().into())
            }
        };
        Ok(!Self::file_put_contents(cx, path, &text.into(), APPEND, None)?.is(&FALSE))
    }
}
