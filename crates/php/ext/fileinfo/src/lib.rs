//! PHP's `fileinfo` extension, with a table of the common formats under libmagic's names for them.

mod binary;
mod text;

use creole_heap::{Str, Trace, Value};
use creole_php_runtime::{Library, NativeClass, resource, throw};
use creole_php_streams::handle::StreamArgument;
use creole_php_streams::{context, open};
use creole_php_support::opaque::{self, Handle, Opaque};
use creole_php_support::{OrFalse, Path, call_named, deprecated, deprecated_function, fail, type_error, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::cell::Cell;
use std::io::SeekFrom;

pub static LIBRARY: Library = Library {
    name: "fileinfo",
    functions: &[Functions::BUILTINS],
    constant,
    classes: &[include_str!("classes.php")],
    native_classes: &[NativeClass { methods: Methods::BUILTINS, ..opaque::class::<Finder>() }],
    ..Library::EMPTY
};

const MIME_TYPE: i64 = 16;
const MIME_ENCODING: i64 = 1024;
const EXTENSION: i64 = 1 << 24;

creole_php_support::constants! {
    FILEINFO_NONE = 0, FILEINFO_SYMLINK = 2, FILEINFO_DEVICES = 8, FILEINFO_MIME_TYPE = MIME_TYPE, FILEINFO_CONTINUE = 32,
    FILEINFO_PRESERVE_ATIME = 128, FILEINFO_RAW = 256, FILEINFO_MIME_ENCODING = MIME_ENCODING,
    FILEINFO_MIME = MIME_TYPE | MIME_ENCODING, FILEINFO_APPLE = 2048, FILEINFO_EXTENSION = EXTENSION,
}

/// How much of a file is looked at.
const MOST_BYTES: usize = 1 << 20;

#[derive(Clone, Copy)]
struct Format {
    media_type: &'static str,
    extensions: &'static str,
    description: &'static str,
}

const fn format(media_type: &'static str, extensions: &'static str, description: &'static str) -> Format {
    Format { media_type, extensions, description }
}

#[derive(Default, Trace)]
struct Finder {
    flags: Cell<i64>,
}

impl Opaque for Finder {
    const CLASS: &'static str = "finfo";
}

impl Finder {
    fn flags(&self, given: i64) -> i64 {
        if given == 0 { self.flags.get() } else { given }
    }
}

fn identify(bytes: &[u8], flags: i64) -> String {
    let bytes = &bytes[..bytes.len().min(MOST_BYTES)];
    let encoding = text::encoding(bytes).filter(|_| bytes.len() > 1);
    let as_text = || encoding.map(|encoding| (text::format_of(bytes), Some(encoding.description)));
    let other = match bytes.len() {
        0 => format("application/x-empty", "", "empty"),
        1 => format("application/octet-stream", "", "very short file (no magic)"),
        _ => format("application/octet-stream", "", "data"),
    };
    let found = binary::format_of(bytes, encoding.is_some()).map(|format| (format, None));
    let (Format { media_type, extensions, description }, words) = found.or_else(as_text).unwrap_or((other, None));
    let charset = encoding.map_or("binary", |it| it.charset);
    match (flags & MIME_TYPE != 0, flags & MIME_ENCODING != 0, words) {
        (true, true, _) => format!("{media_type}; charset={charset}"),
        (true, false, _) => media_type.into(),
        (false, true, _) => charset.into(),
        _ if flags & EXTENSION != 0 => if extensions.is_empty() { "???" } else { extensions }.into(),
        (.., None) => description.into(),
        (.., Some(words)) => {
            let ending = if bytes.contains(&b'\n') { "" } else { ", with no line terminators" };
            format!("{description}{}{words}{ending}", if description.is_empty() { "" } else { ", " })
        }
    }
}

fn identify_file(cx: &mut Cx, path: &Path, index: usize, flags: i64, context: &Value) -> Result<Value> {
    if path.is_empty() {
        return Err(value_error(cx, index, "must not be empty"));
    } else if call_named(cx, "is_dir", &[(&path.0).into()])?.as_bool() == Some(true) {
        return Ok("directory".into());
    }
    let opened = open::open(cx, path, b"rb", false, context)?;
    let bytes = open::using(cx, opened, |cx, open| open.read_all(cx, MOST_BYTES))?;
    Ok(bytes.map(|bytes| identify(&bytes, flags)).or_false())
}

fn identify_buffer(cx: &mut Cx, bytes: &[u8], flags: i64, context: Option<&Value>) -> Result<String> {
    if context.is_some() {
        deprecated(cx, "The $context parameter has no effect for finfo_buffer()")?;
    }
    Ok(identify(bytes, flags))
}

fn refusal(database: Option<Path>) -> Option<String> {
    database.filter(|path| !path.is_empty()).map(|path| format!("Failed to load magic database at \"{}\"", path.0))
}

#[builtins]
impl Methods {
    fn __construct(
        cx: &mut Cx,
        this: Handle<Finder>,
        #[default(0)] flags: i64,
        magic_database: Option<Path>,
    ) -> Result<()> {
        if let Some(why) = refusal(magic_database) {
            throw!(cx, "Exception", "finfo::__construct(): {why}");
        }
        this.flags.set(flags);
        Ok(())
    }

    fn file(
        cx: &mut Cx,
        this: Handle<Finder>,
        filename: Path,
        #[default(0)] flags: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        context::chosen(cx, context, 3).and_then(|context| identify_file(cx, &filename, 1, this.flags(flags), &context))
    }

    fn buffer(
        cx: &mut Cx,
        this: Handle<Finder>,
        string: Str,
        #[default(0)] flags: i64,
        context: Option<&Value>,
    ) -> Result<String> {
        identify_buffer(cx, &string, this.flags(flags), context)
    }

    fn set_flags(this: Handle<Finder>, flags: i64) -> bool {
        Functions::finfo_set_flags(this, flags)
    }
}

#[builtins]
impl Functions {
    fn finfo_open(cx: &mut Cx, #[default(0)] flags: i64, magic_database: Option<Path>) -> Result<Value> {
        match refusal(magic_database) {
            Some(why) => fail(cx, why),
            None => Ok(Handle::new(cx, Finder { flags: flags.into() }).into()),
        }
    }

    fn finfo_close(cx: &mut Cx, _finfo: Handle<Finder>) -> Result<bool> {
        deprecated_function(cx, "8.5, as finfo objects are freed automatically").map(|()| true)
    }

    fn finfo_set_flags(finfo: Handle<Finder>, flags: i64) -> bool {
        finfo.flags.set(flags);
        true
    }

    fn finfo_file(
        cx: &mut Cx,
        finfo: Handle<Finder>,
        filename: Path,
        #[default(0)] flags: i64,
        context: Option<&Value>,
    ) -> Result<Value> {
        Methods::file(cx, finfo, filename, flags, context)
    }

    fn finfo_buffer(
        cx: &mut Cx,
        finfo: Handle<Finder>,
        string: Str,
        #[default(0)] flags: i64,
        context: Option<&Value>,
    ) -> Result<String> {
        identify_buffer(cx, &string, finfo.flags(flags), context)
    }

    fn mime_content_type(cx: &mut Cx, filename: &Value) -> Result<Value> {
        if filename.as_str().is_some() {
            return Path::from_arg(cx, filename, 0)
                .and_then(|path| identify_file(cx, &path, 0, MIME_TYPE, &Value::NULL));
        } else if resource::of(filename).is_none() {
            return Err(type_error(cx, 0, "resource|string", filename));
        }
        let stream = StreamArgument::from_arg(cx, filename, 0)?;
        let position = stream.stream(cx)?.position;
        stream.seek(cx, SeekFrom::Start(0))?;
        let bytes = stream.read_all(cx, MOST_BYTES)?;
        stream.seek(cx, SeekFrom::Start(position)).map(|_| identify(&bytes, MIME_TYPE).into())
    }
}
