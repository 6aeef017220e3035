//! `FileIO`.

use crate::{BUFFER_SIZE, Limit, NO_LIMIT, base, finally, unsupported};
use creole_heap::{Native, Object, Str, Trace, Value};
use creole_python_os::{Int, Path, raw};
use creole_python_runtime::buffer::{Readable, Writable};
use creole_python_runtime::types::os_error::{self, attempt};
use creole_python_runtime::{TypeDef, attribute, bail, display, errors, protocol, sequence, type_of};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};
use std::cell::Cell;

#[derive(Clone, Copy, Default)]
pub struct Mode {
    pub reads: bool,
    pub writes: bool,
    pub flags: i32,
}

#[derive(Trace)]
pub struct File {
    pub descriptor: Cell<i32>,
    pub mode: Cell<Mode>,
    pub closes: Cell<bool>,
    /// It writes to the output that every language shares, which has its own buffer.
    pub is_shared_output: Cell<bool>,
    /// A buffer stands over it, and must be finalized while it is still open.
    pub is_buffered: Cell<bool>,
}

pub static FILE: TypeDef = TypeDef {
    module: "_io",
    bases: &[&base::RAW],
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    ..TypeDef::with_payload::<File>("FileIO")
};

type This = Native<File>;

impl Drop for File {
    fn drop(&mut self) {
        if self.closes.get() {
            drop(raw::close(self.descriptor.get()));
        }
    }
}

impl Mode {
    fn parse(cx: &mut Cx, letters: &Str) -> Result<Self> {
        let count = |wanted: &[u8]| letters.iter().filter(|letter| wanted.contains(letter)).count();
        if count(b"rwxab+") != letters.len() {
            bail!(cx, VALUE_ERROR, "invalid mode: {letters}");
        } else if count(b"rwxa") != 1 || count(b"+") > 1 {
            bail!(cx, VALUE_ERROR, "Must have exactly one of create/read/write/append mode and at most one plus");
        }
        let (reads, writes) = (count(b"r+") > 0, count(b"wxa+") > 0);
        let access = if !writes {
            libc::O_RDONLY
        } else if reads {
            libc::O_RDWR
        } else {
            libc::O_WRONLY
        };
        let making = [(b"w", libc::O_TRUNC), (b"x", libc::O_EXCL), (b"a", libc::O_APPEND)]
            .into_iter()
            .find(|(letter, _)| count(*letter) > 0);
        Ok(Self { reads, writes, flags: access | libc::O_CLOEXEC | making.map_or(0, |(_, flag)| flag | libc::O_CREAT) })
    }
}

/// What a call gave, unless it would have blocked.
fn unless_blocked<T>(cx: &mut Cx, call: impl FnMut() -> std::io::Result<T>) -> Result<Option<T>> {
    match os_error::uninterrupted(cx, call)? {
        Err(error) if error.kind() == std::io::ErrorKind::WouldBlock => Ok(None),
        outcome => outcome.map(Some).map_err(|error| os_error::raise(cx, &error, None)),
    }
}

impl File {
    pub fn new(descriptor: i32, mode: Mode) -> Self {
        Self {
            descriptor: descriptor.into(),
            mode: mode.into(),
            closes: false.into(),
            is_shared_output: false.into(),
            is_buffered: false.into(),
        }
    }

    fn open(&self, cx: &mut Cx) -> Result<i32> {
        if self.descriptor.get() < 0 {
            bail!(cx, VALUE_ERROR, "I/O operation on closed file");
        }
        Ok(self.descriptor.get())
    }

    fn open_for(&self, cx: &mut Cx, writing: bool) -> Result<i32> {
        let (descriptor, mode) = (self.open(cx)?, self.mode.get());
        if if writing { mode.writes } else { mode.reads } {
            Ok(descriptor)
        } else {
            unsupported(cx, if writing { "File not open for writing" } else { "File not open for reading" })
        }
    }

    pub fn read(&self, cx: &mut Cx, limit: usize) -> Result<Option<Str>> {
        let descriptor = self.open_for(cx, false)?;
        cx.reserve(limit, 1)?;
        creole_python_os::scheduler::await_input(cx, descriptor)?;
        Ok(unless_blocked(cx, || raw::read(descriptor, limit))?.map(Str::from))
    }

    pub fn write(&self, cx: &mut Cx, bytes: &[u8]) -> Result<Option<usize>> {
        let descriptor = self.open_for(cx, true)?;
        if self.is_shared_output.get() {
            os_error::print(cx, bytes).map(|()| Some(bytes.len()))
        } else {
            let mut outcome = Some(creole_python_os::scheduler::write(cx, descriptor, bytes)?);
            unless_blocked(cx, || outcome.take().unwrap_or(Ok(0)))
        }
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        FILE.make_as(cx, class, File::new(-1, Mode::default()))
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        file: &Value,
        #[default("r".into())] mode: Str,
        #[default(true)] closefd: bool,
        opener: Option<&Value>,
    ) -> Result<()> {
        let (mode, is_given) = (Mode::parse(cx, &mode)?, sequence::has_index(cx, file));
        let (old, closed_old) = (this.descriptor.replace(-1), this.closes.replace(false));
        drop(closed_old.then(|| raw::close(old)));
        if file.as_bool().is_some() {
            errors::warn(cx, &errors::RUNTIME_WARNING, "bool is used as a file descriptor")?;
        }
        let descriptor = match (is_given, opener.filter(|it| !it.is_null())) {
            (true, _) => match errors::unless(cx, &errors::OVERFLOW_ERROR, |cx| Int::from_arg(cx, file, 0))? {
                Some(Int(descriptor @ 0..)) => descriptor,
                Some(_) => bail!(cx, VALUE_ERROR, "negative file descriptor"),
                None => bail!(cx, TYPE_ERROR, "expected str, bytes or os.PathLike object, not int"),
            },
            _ if !closefd => bail!(cx, VALUE_ERROR, "Cannot use closefd=False with file name"),
            (_, Some(opener)) => match protocol::call(cx, opener, &[file.clone(), mode.flags.into()])
                .and_then(|it| Int::from_arg(cx, &it, 0))?
            {
                Int(descriptor @ ..0) => bail!(cx, VALUE_ERROR, "opener returned {descriptor}"),
                Int(descriptor) => raw::set_inheritable(descriptor, false).map_or(descriptor, |()| descriptor),
            },
            _ => Path::from_arg(cx, file, 0)
                .and_then(|path| creole_python_os::scheduler::open(cx, libc::AT_FDCWD, &path, mode.flags, 0o666))?,
        };
        let checked =
            attempt(cx, (!is_given).then_some(file), || match raw::status(descriptor)?.st_mode & libc::S_IFMT {
                libc::S_IFDIR => Err(std::io::Error::from_raw_os_error(libc::EISDIR)),
                _ => Ok(()),
            });
        checked
            .and_then(|()| attribute::set(cx, &(&this).into(), &"name".into(), file.clone()))
            .inspect_err(|_| drop((!is_given).then(|| raw::close(descriptor))))?;
        // A pipe has no end to go to.
        drop((mode.flags & libc::O_APPEND != 0).then(|| raw::seek(descriptor, 0, libc::SEEK_END)));
        this.descriptor.set(descriptor);
        this.mode.set(mode);
        this.closes.set(closefd);
        Ok(())
    }

    fn read(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Option<Value>> {
        if size.0 == NO_LIMIT.0 { Self::readall(cx, this) } else { Ok(this.read(cx, size.0)?.map(Value::bytes)) }
    }

    fn readall(cx: &mut Cx, this: This) -> Result<Option<Value>> {
        let Some(mut all) = this.read(cx, BUFFER_SIZE)? else { return Ok(None) };
        while !all.is_empty()
            && let Some(more) = this.read(cx, all.len().max(BUFFER_SIZE))?.filter(|more| !more.is_empty())
        {
            all.append(&more);
        }
        Ok(Some(Value::bytes(all)))
    }

    fn readinto(cx: &mut Cx, this: This, buffer: Writable) -> Result<Option<usize>> {
        Ok(this.read(cx, buffer.size())?.map(|bytes| buffer.write(cx, 0, &bytes)))
    }

    fn write(cx: &mut Cx, this: This, data: Readable) -> Result<Option<usize>> {
        this.write(cx, &data)
    }

    fn flush(cx: &mut Cx, this: This) -> Result<()> {
        this.open(cx)?;
        let flushed = if this.is_shared_output.get() { cx.output.flush() } else { Ok(()) };
        flushed.map_err(|error| os_error::raise(cx, &error, None))
    }

    fn seek(cx: &mut Cx, this: This, position: i64, #[default(Int(0))] whence: Int) -> Result<i64> {
        this.open(cx).and_then(|it| attempt(cx, None, || raw::seek(it, position, whence.0)))
    }

    fn tell(cx: &mut Cx, this: This) -> Result<i64> {
        Self::seek(cx, this, 0, Int(libc::SEEK_CUR))
    }

    fn truncate(cx: &mut Cx, this: This, size: Option<i64>) -> Result<i64> {
        let (descriptor, size) = (this.open_for(cx, true)?, size.map_or_else(|| Self::tell(cx, this), Ok)?);
        attempt(cx, None, || raw::truncate(descriptor, size)).map(|_| size)
    }

    fn close(cx: &mut Cx, this: This) -> Result<()> {
        if this.descriptor.get() < 0 {
            return Ok(());
        }
        let flushed = attribute::call_method(cx, &(&this).into(), "flush", &[]);
        let descriptor = this.descriptor.replace(-1);
        finally(cx, flushed, |cx| {
            // A finalizer may have closed it during the flush.
            if this.closes.get() && descriptor >= 0 {
                attempt(cx, None, || raw::close(descriptor)).map(Value::from)
            } else {
                Ok(Value::NULL)
            }
        })
    }

    fn __del__(cx: &mut Cx, this: This) -> Result<()> {
        if this.is_buffered.get() { Ok(()) } else { attribute::call_method(cx, &this.into(), "close", &[]).map(drop) }
    }

    fn fileno(cx: &mut Cx, this: This) -> Result<i32> {
        this.open(cx)
    }

    fn readable(cx: &mut Cx, this: This) -> Result<bool> {
        this.open(cx).map(|_| this.mode.get().reads)
    }

    fn writable(cx: &mut Cx, this: This) -> Result<bool> {
        this.open(cx).map(|_| this.mode.get().writes)
    }

    fn seekable(cx: &mut Cx, this: This) -> Result<bool> {
        this.open(cx).map(|it| raw::seek(it, 0, libc::SEEK_CUR).is_ok())
    }

    fn isatty(cx: &mut Cx, this: This) -> Result<bool> {
        this.open(cx).map(|it| raw::is_terminal(it).is_ok_and(|answer| answer == 1))
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let (object, name): (&Object, _) = (this.object(), class_name(cx, &(&this).into()));
        if this.descriptor.get() < 0 {
            return Ok(format!("<{name} [closed]>"));
        }
        let label = match attribute::find(cx, &object.into(), &"name".into())? {
            Some(file) => {
                format!("name={}", display::guarded(cx, &object.into(), "...", |cx| protocol::repr(cx, &file))?)
            }
            None => format!("fd={}", this.descriptor.get()),
        };
        Ok(format!(
            "<{name} {label} mode='{}' closefd={}>",
            Getters::mode(this.clone()),
            if this.closes.get() { "True" } else { "False" }
        ))
    }
}

pub fn class_name(cx: &mut Cx, stream: &Value) -> String {
    let class = type_of(cx, stream);
    format!(
        "{}{}",
        if creole_python_runtime::class::ClassInfo::definition(class).is_some() { "_io." } else { "" },
        class.name
    )
}

#[builtins]
impl Getters {
    fn closed(this: This) -> bool {
        this.descriptor.get() < 0
    }

    fn closefd(this: This) -> bool {
        this.closes.get()
    }

    fn _blksize_(this: This) -> Option<i64> {
        raw::status(this.descriptor.get()).ok().map(|it| it.st_blksize as _)
    }

    fn mode(this: This) -> String {
        let Mode { reads, writes, flags } = this.mode.get();
        let letter = if flags & libc::O_EXCL != 0 {
            'x'
        } else if flags & libc::O_APPEND != 0 {
            'a'
        } else if reads {
            'r'
        } else {
            'w'
        };
        format!("{letter}b{}", if reads && writes { "+" } else { "" })
    }
}
