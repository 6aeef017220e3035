//! Opening a path or a URL through its wrapper.

use crate::handle::{Open, through};
use crate::{filters, layers, user};
use creole_heap::{Array, Str, Value};
use creole_io::{Descriptor, Device, Memory, describe};
use creole_php_runtime::resource::Handle;
use creole_php_runtime::settings::basedir;
use creole_php_runtime::{Level, errors, include, throw, warn};
use creole_php_support::{Path, call_named, ini, warning};
use creole_vm::{Cx, Result, Type};
use rustix::fs::{Mode, OFlags};
use std::io::{self, SeekFrom};
use std::os::fd::{AsFd, OwnedFd};

pub fn built_in(cx: &mut Cx) -> Vec<&'static str> {
    ["php", "file", "data"].into_iter().chain(layers::schemes(cx).map(|scheme| scheme.name)).collect()
}

pub enum Place {
    Local(Path),
    /// What follows `php://`.
    Php(Str),
    Data,
    /// With what follows `://`.
    Added(&'static layers::Scheme, Str),
    User(&'static Type),
    /// Nothing may open it.
    Nowhere,
}

impl Place {
    /// What messages call its wrapper.
    pub fn label(&self) -> &'static str {
        match self {
            Self::Local(_) | Self::Nowhere => "plainfile",
            Self::Php(_) => "PHP",
            Self::Data => "RFC2397",
            Self::Added(scheme, _) => scheme.label,
            Self::User(_) => user::KIND,
        }
    }
}

pub fn scheme_of(path: &[u8]) -> Option<&[u8]> {
    let (scheme, rest) =
        path.split_at(path.iter().take_while(|byte| byte.is_ascii_alphanumeric() || b"+-.".contains(byte)).count());
    (scheme.len() > 1 && rest.starts_with(if scheme == b"data" { b":" } else { b"://" })).then_some(scheme)
}

/// The setting that keeps other machines out of reach. Code never comes from one, however its URL is wrapped.
fn remote_refusal(cx: &mut Cx) -> Option<&'static str> {
    if !ini::is_on(cx, "allow_url_fopen") {
        Some("allow_url_fopen")
    } else {
        include::is_reading_url(cx).then_some("allow_url_include")
    }
}

pub fn locate(cx: &mut Cx, path: &Str) -> Result<Place> {
    let given = scheme_of(path).map(|scheme| String::from_utf8_lossy(scheme).to_lowercase());
    let (scheme, rest) = given
        .as_deref()
        .map_or(("file", &path[..]), |scheme| (scheme, path.get(scheme.len() + 3..).unwrap_or_default()));
    Ok(match (user::registered(cx, scheme), scheme) {
        (Some(Some(class)), _) => Place::User(class),
        (Some(None), "file") => {
            warning(cx, "file:// wrapper is disabled in the server configuration").map(|()| Place::Nowhere)?
        }
        (None, "file") if given.is_none() || rest.starts_with(b"/") => Place::Local(Path(rest.into())),
        (None, "file") => match rest.strip_prefix(b"localhost") {
            Some(rest @ [b'/', ..]) => Place::Local(Path(rest.into())),
            _ if rest.is_empty() => Place::Local(Path("/".into())),
            _ => warning(cx, format!("Remote host file access not supported, {path}")).map(|()| Place::Nowhere)?,
        },
        (None, _) if let Some(added) = layers::schemes(cx).find(|it| it.name == scheme) => {
            match added.fetch.and_then(|_| remote_refusal(cx)) {
                Some(setting) => {
                    warning(cx, format!("{scheme}:// wrapper is disabled in the server configuration by {setting}=0"))?;
                    Place::Nowhere
                }
                None => Place::Added(added, rest.into()),
            }
        }
        (None, "php") => Place::Php(rest.into()),
        (None, "data") if ini::number(cx, "allow_url_fopen") != 0 => Place::Data,
        (None, "data") => warning(cx, "data:// wrapper is disabled in the server configuration by allow_url_fopen=0")
            .map(|()| Place::Nowhere)?,
        _ => {
            warning(
                cx,
                format!(
                    "Unable to find the wrapper \"{scheme}\" - did you forget to enable it when you configured PHP?"
                ),
            )?;
            Place::Local(Path(path.clone()))
        }
    })
}

/// One of the process's three streams. What the program has printed goes first.
pub struct Standard(Descriptor);

impl Device<Cx> for Standard {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        self.flush(cx).and_then(|()| self.0.read(cx, into, most))
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        self.flush(cx).and_then(|()| self.0.write(cx, bytes))
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> io::Result<u64> {
        self.0.seek(cx, to)
    }

    fn flush(&mut self, cx: &mut Cx) -> io::Result<()> {
        cx.output.flush().or(Ok(()))
    }

    fn file(&self) -> Option<&std::fs::File> {
        Device::<Cx>::file(&self.0)
    }
}

pub fn standard_descriptor(number: usize) -> io::Result<OwnedFd> {
    match number {
        0 => io::stdin().as_fd().try_clone_to_owned(),
        1 => io::stdout().as_fd().try_clone_to_owned(),
        _ => io::stderr().as_fd().try_clone_to_owned(),
    }
}

pub fn standard(number: usize, mode: &[u8]) -> io::Result<Open> {
    Ok(Open::new(Standard(Descriptor::new(standard_descriptor(number)?)), "STDIO", mode))
}

struct Printer;

impl Device<Cx> for Printer {
    fn read(&mut self, _: &mut Cx, _: &mut Vec<u8>, _: usize) -> io::Result<bool> {
        Ok(true)
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        cx.print(bytes).map(|()| bytes.len()).map_err(through)
    }
}

/// A stream, or why there is none.
pub type Opened = std::result::Result<Open, String>;

/// The path without any `name/..`, if it has one. PHP follows those even where the name does not exist.
fn without_detours(path: &[u8]) -> Option<Vec<u8>> {
    let mut steps: Vec<&[u8]> = Vec::new();
    for step in path.split(|&byte| byte == b'/') {
        if step != b".." || steps.pop_if(|last| !matches!(*last, b"" | b"." | b"..")).is_none() {
            steps.push(step);
        }
    }
    Some(steps.join(&b'/')).filter(|plain| plain != path)
}

/// Whether `open_basedir` allows both of the paths that [`local`] may try.
fn is_within_reach(cx: &mut Cx, path: &Path) -> Result<bool> {
    let plain = path.windows(2).any(|pair| pair == b"..").then(|| without_detours(path)).flatten();
    Ok(basedir::check(cx, path)? && plain.map_or(Ok(true), |plain| basedir::check(cx, &plain))?)
}

pub fn local(path: &Path, mode: &[u8]) -> Opened {
    let creation = match mode.first() {
        Some(b'r') => OFlags::empty(),
        Some(b'w') => OFlags::CREATE | OFlags::TRUNC,
        Some(b'a') => OFlags::CREATE | OFlags::APPEND,
        Some(b'x') => OFlags::CREATE | OFlags::EXCL,
        Some(b'c') => OFlags::CREATE,
        _ => return Err(format!("`{}' is not a valid mode for fopen", String::from_utf8_lossy(mode))),
    };
    let access = if mode.contains(&b'+') {
        OFlags::RDWR
    } else if creation.is_empty() {
        OFlags::RDONLY
    } else {
        OFlags::WRONLY
    };
    let waiting = if mode.contains(&b'n') { OFlags::NONBLOCK } else { OFlags::empty() };
    let attempt =
        |path: &[u8]| rustix::fs::open(path, creation | access | waiting | OFlags::CLOEXEC, Mode::from(0o666));
    let file = attempt(path).or_else(|error| {
        without_detours(path).filter(|_| error == rustix::io::Errno::NOENT).map_or(Err(error), |it| attempt(&it))
    });
    Ok(Open::new(Descriptor::new(file.map_err(|error| describe(&error.into()))?), "STDIO", mode))
}

fn filtered(cx: &mut Cx, specification: &[u8], mode: &[u8], context: &Value) -> Result<Opened> {
    let Some(at) = creole_php_support::text::find(specification, b"/resource=") else {
        throw!(cx, "Error", "No URL resource specified")
    };
    cx.check_depth()?;
    let Ok(open) = try_open(cx, &specification[at + 10..].into(), mode, context)? else {
        return Ok(Err("operation failed".into()));
    };
    for list in specification[..at]
        .split(|&byte| byte == b'/')
        .filter(|list| !list.is_empty())
        .map(creole_php_standard::url::decode)
    {
        let (names, directions) = match (list.strip_prefix(b"read="), list.strip_prefix(b"write=")) {
            (Some(names), _) => (names, filters::READ),
            (_, Some(names)) => (names, filters::WRITE),
            _ => (&list[..], 0),
        };
        for name in names.split(|&byte| byte == b'|').map(Str::new) {
            if filters::attach(cx, (&open, &Value::NULL), &name, directions, &Value::UNSET, true)?.is_none() {
                warning(cx, format!("Unable to create filter ({name})"))?;
            }
        }
    }
    Ok(Ok(open))
}

fn special(cx: &mut Cx, name: &Str, mode: &[u8], context: &Value) -> Result<Opened> {
    let (is_read_only, appends) = (!mode.iter().any(|letter| b"wa+xc".contains(letter)), mode.contains(&b'a'));
    let memory = |kind| {
        let open = Open::new(
            Memory::new(Vec::new(), is_read_only, appends),
            kind,
            if is_read_only {
                b"rb"
            } else if appends {
                b"a+b"
            } else {
                b"w+b"
            },
        );
        Ok(if kind == "TEMP" { open.with_facts(Array::new()) } else { open })
    };
    let standard = |number| standard(number, mode).map_err(|error| describe(&error));
    Ok(match &name.to_ascii_lowercase()[..] {
        b"stdin" | b"fd/0" => standard(0),
        b"stdout" | b"fd/1" => standard(1),
        b"stderr" | b"fd/2" => standard(2),
        b"output" => Ok(Open::new(Printer, "Output", b"wb")),
        b"input" => Ok(Open::new(creole_php_runtime::local::<creole_io::Body>(cx).reader(), "Input", b"rb")),
        b"memory" => memory("MEMORY"),
        [b't', b'e', b'm', b'p', ..] => memory("TEMP"),
        [b'f', b'd', b'/', number @ ..] if !number.is_empty() && number.iter().all(u8::is_ascii_digit) => {
            local(&Path([b"/dev/fd/", number].concat().into()), if is_read_only { b"r" } else { b"a" })
        }
        [b'f', b'd', b'/', ..] => Err("php://fd/ stream must be specified in the form php://fd/<orig fd>".into()),
        lower if lower.starts_with(b"filter/") => filtered(cx, &name[6..], mode, context)?,
        _ => warning(cx, "Invalid php:// URL specified").map(|()| Err("operation failed".into()))?,
    })
}

fn data(cx: &mut Cx, url: &[u8], mode: &[u8]) -> Result<Opened> {
    let url = url[5..].strip_prefix(b"//").unwrap_or(&url[5..]);
    let Some(comma) = memchr::memchr(b',', url) else { return Ok(Err("rfc2397: no comma in URL".into())) };
    let (header, text) = (&url[..comma], &url[comma + 1..]);
    let mut fields = header.strip_suffix(b";base64").unwrap_or(header).split(|&byte| byte == b';');
    let bytes = match fields.next().unwrap_or_default() {
        media if !media.contains(&b'/') && !matches!(header, b"" | b";base64") => {
            return Ok(Err("rfc2397: illegal media type".into()));
        }
        _ if !fields.all(|field| field.contains(&b'=')) => return Ok(Err("rfc2397: illegal parameter".into())),
        _ if header.ends_with(b";base64") => {
            call_named(cx, "base64_decode", &[Str::new(text).into(), true.into()])?.as_str().cloned()
        }
        _ => Some(creole_php_standard::url::decode(text)),
    };
    let mut facts = Array::new();
    for field in header.split(|&byte| byte == b';').filter(|field| !matches!(*field, b"" | b"base64")) {
        let (name, value) =
            memchr::memchr(b'=', field).map_or((&b"mediatype"[..], field), |at| (&field[..at], &field[at + 1..]));
        facts.get(&Str::new(name)).is_none().then(|| facts.insert(&Str::new(name), Str::new(value)));
    }
    facts.put("base64", header.ends_with(b";base64"));
    Ok(bytes
        .map(|bytes| Open::new(Memory::new(bytes.to_vec(), true, false), "RFC2397", mode).with_facts(facts))
        .ok_or("rfc2397: unable to decode".into()))
}

pub fn try_open(cx: &mut Cx, path: &Str, mode: &[u8], context: &Value) -> Result<Opened> {
    if path.is_empty() {
        throw!(cx, "ValueError", "Path must not be empty");
    }
    let place = locate(cx, path)?;
    let wrapper = place.label();
    let opened = match place {
        Place::Local(path) if is_within_reach(cx, &path)? => {
            (!matches!(mode, b"r" | b"rb")).then(|| creole_php_runtime::sources::note_change(cx, Some(&path)));
            local(&path, mode)
        }
        Place::Local(_) => Err(basedir::REFUSAL.into()),
        Place::Php(name) => special(cx, &name, mode, context)?,
        Place::Added(scheme, _) if let Some(fetch) = scheme.fetch => fetch(cx, path, mode, context)?,
        Place::Added(scheme, rest) => (scheme.open)(cx, &rest, mode)?,
        Place::Data => data(cx, path, mode)?,
        Place::User(class) => user::open(cx, class, path, mode, context)?,
        Place::Nowhere => Err("no suitable wrapper could be found".into()),
    };
    Ok(opened.map(|open| open.from(wrapper, path)).inspect(|open| drop(open.context.replace(context.clone()))))
}

/// Warns in the form `function(subject): message`.
pub fn warn_about(cx: &mut Cx, subject: &[u8], message: impl AsRef<str>) -> Result<()> {
    let text = [errors::current_function(cx).as_bytes(), b"(", subject, b"): ", message.as_ref().as_bytes()].concat();
    warn(cx, Level::Warning, text)
}

/// The first file of this name in the include path, or beside the running script.
pub fn in_include_path(cx: &mut Cx, name: &Path) -> Result<Option<Str>> {
    let real = |cx: &mut Cx, path: Path| match scheme_of(&path) {
        Some(_) => crate::status::of(cx, &path, crate::status::QUIET).map(|status| status.map(|_| path.0)),
        None => Ok(std::fs::canonicalize(path).ok().map(|real| real.as_os_str().as_encoded_bytes().into())),
    };
    if [&b"/"[..], b"./", b"../"].iter().any(|start| name.starts_with(start)) || scheme_of(name).is_some() {
        return real(cx, name.clone());
    }
    let (folders, beside) =
        (ini::text(cx, "include_path"), errors::location(cx).0.rsplit_once('/').map_or("", |it| it.0));
    let mut rest = &folders[..];
    // The colon in a URL parts nothing.
    let listed = std::iter::from_fn(|| {
        let start = scheme_of(rest).map_or(0, |scheme| scheme.len() + 1);
        let folder = rest.split_off(..memchr::memchr(b':', &rest[start..]).map_or(rest.len(), |at| start + at))?;
        (rest.split_off_first().is_some() || !folder.is_empty()).then_some(folder)
    });
    let mut folders = listed.chain([beside.as_bytes()]).filter(|folder| !folder.is_empty());
    folders.find_map(|folder| real(cx, Path([folder, name].join(&b'/').into())).transpose()).transpose()
}

/// Opens, or warns.
pub fn open(cx: &mut Cx, path: &Path, mode: &[u8], searches: bool, context: &Value) -> Result<Option<Open>> {
    let found = (searches && !path.is_empty() && scheme_of(path).is_none())
        .then(|| in_include_path(cx, path))
        .transpose()?
        .flatten();
    let path = found.as_ref().unwrap_or(path);
    match try_open(cx, path, mode, context)? {
        Ok(open) => Ok(Some(open)),
        Err(why) => warn_about(cx, path, format!("Failed to open stream: {why}")).map(|()| None),
    }
}

/// Works on a stream that the program never sees, and closes it.
pub fn using<T>(cx: &mut Cx, open: Option<Open>, work: impl FnOnce(&mut Cx, &Open) -> Result<T>) -> Result<Option<T>> {
    open.map(|open| work(cx, &open).and_then(|result| open.close(cx).map(|()| result))).transpose()
}
