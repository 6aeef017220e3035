//! Buffers over a raw stream. At any time at most one of the two directions holds bytes.

use crate::file::{File, class_name};
use crate::{BUFFER_SIZE, Limit, NO_LIMIT, base, finally, forwarding, is_closed, unsupported};
use creole_heap::{Locked, Native, Str, Trace, Value};
use creole_python_runtime::buffer::{self, Readable};
use creole_python_runtime::native::exact_payload;
use creole_python_runtime::{TypeDef, attribute, bail, errors, protocol};
use creole_vm::{Builtin, Cx, Keywords, Result, builtins};
use std::cell::Cell;

#[derive(Default, Trace)]
pub struct Buffer {
    raw: Locked<Value>,
    /// What has been read ahead, and how much of that has been taken.
    ahead: Locked<(Str, usize)>,
    unwritten: Locked<Vec<u8>>,
    size: Cell<usize>,
}

static BASES: &[&TypeDef] = &[&base::BUFFERED];

const fn buffer_type(name: &'static str, methods: &'static [&'static [Builtin]]) -> TypeDef {
    TypeDef {
        module: "_io",
        bases: BASES,
        methods,
        getters: &[Getters::BUILTINS, RawGetters::BUILTINS],
        ..TypeDef::with_payload::<Buffer>(name)
    }
}

pub static READER: TypeDef =
    buffer_type("BufferedReader", &[Methods::BUILTINS, RawMethods::BUILTINS, Reading::BUILTINS]);
pub static WRITER: TypeDef =
    buffer_type("BufferedWriter", &[Methods::BUILTINS, RawMethods::BUILTINS, Writing::BUILTINS]);
pub static RANDOM: TypeDef =
    buffer_type("BufferedRandom", &[Methods::BUILTINS, RawMethods::BUILTINS, Reading::BUILTINS, Writing::BUILTINS]);

type This = Native<Buffer>;

forwarding!(RawMethods RawGetters, This, |cx: &mut Cx, this: &This, _| this.raw(cx); fileno isatty seekable; closed name mode);

impl Buffer {
    /// With a size of zero it passes every write on at once.
    pub fn new(raw: Value, size: usize) -> Self {
        exact_payload::<File>(&raw).inspect(|file| file.is_buffered.set(true));
        Self { raw: Locked::new(raw), size: size.into(), ..Self::default() }
    }

    fn raw(&self, cx: &mut Cx) -> Result<Value> {
        match self.raw.cloned(cx) {
            raw if raw.is_unset() => bail!(cx, VALUE_ERROR, "I/O operation on uninitialized object"),
            raw if raw.is_null() => bail!(cx, VALUE_ERROR, "raw stream has been detached"),
            raw => Ok(raw),
        }
    }

    pub fn is_closed(&self, cx: &mut Cx) -> Result<bool> {
        let raw = self.raw(cx)?;
        exact_payload::<File>(&raw).map_or_else(|| is_closed(cx, &raw), |file| Ok(file.descriptor.get() < 0))
    }

    fn open(&self, cx: &mut Cx, action: &str) -> Result<Value> {
        if self.is_closed(cx)? {
            bail!(cx, VALUE_ERROR, "{action} closed file");
        }
        self.raw(cx)
    }

    fn waiting<'a>(&'a self, cx: &'a Cx) -> &'a [u8] {
        let (bytes, taken) = self.ahead.get(cx);
        &bytes[*taken..]
    }

    fn take(&self, cx: &mut Cx, limit: usize) -> Str {
        let count = limit.min(self.waiting(cx).len());
        let (bytes, taken) = self.ahead.get_mut(cx);
        *taken += count;
        bytes.slice(*taken - count..*taken)
    }

    /// Reads ahead if nothing is waiting, and gives how much is, unless that would block.
    fn fill(&self, cx: &mut Cx, wanted: usize) -> Result<Option<usize>> {
        if self.waiting(cx).is_empty() {
            let (raw, size) = (self.raw(cx)?, self.size.get().max(wanted.min(1 << 24)));
            self.drain(cx)?;
            let read = match exact_payload::<File>(&raw) {
                Some(file) => file.read(cx, size)?,
                None => base::read_into_new(cx, &raw, size)?,
            };
            let Some(bytes) = read else { return Ok(None) };
            self.ahead.set(cx, (bytes, 0));
        }
        Ok(Some(self.waiting(cx).len()))
    }

    fn drain(&self, cx: &mut Cx) -> Result<()> {
        let (raw, bytes, mut done) = (self.raw(cx)?, self.unwritten.replace(cx, Vec::new()), 0);
        while done < bytes.len() {
            let written = match exact_payload::<File>(&raw) {
                Some(file) => file.write(cx, &bytes[done..]),
                None => attribute::call_method(cx, &raw, "write", &[Value::bytes(&bytes[done..])])
                    .map(|count| count.as_int().map(|it| it as usize)),
            };
            let written = written.and_then(|written| match written {
                Some(count) if count <= bytes.len() - done => Ok(count),
                Some(count) => bail!(cx, OS_ERROR, "raw write() returned invalid length {}", count as i64),
                None => Err(errors::raise_made(
                    cx,
                    &errors::BLOCKING_IO_ERROR,
                    &[libc::EAGAIN.into(), "write could not complete without blocking".into(), 0.into()],
                )),
            });
            done += written.inspect_err(|_| self.unwritten.set(cx, bytes[done..].into()))?;
        }
        Ok(())
    }

    /// Gives back what was read ahead.
    fn rewind(&self, cx: &mut Cx) -> Result<()> {
        let (raw, count @ 1..) = (self.raw(cx)?, self.waiting(cx).len() as i64) else { return Ok(()) };
        attribute::call_method(cx, &raw, "seek", &[(-count).into(), 1.into()])
            .map(|_| self.ahead.set(cx, Default::default()))
    }

    pub fn write(&self, cx: &mut Cx, bytes: &[u8]) -> Result<usize> {
        self.open(cx, "write to")?;
        self.rewind(cx)?;
        self.unwritten.get_mut(cx).extend_from_slice(bytes);
        if self.unwritten.get(cx).len() > self.size.get() {
            self.drain(cx)?;
        }
        Ok(bytes.len())
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        base::BUFFERED.make_as(cx, class, Buffer::default())
    }

    fn __init__(cx: &mut Cx, this: This, raw: Value, #[default(BUFFER_SIZE as i64)] buffer_size: i64) -> Result<()> {
        let [reads_only, writes_only] = [&READER, &WRITER].map(|class| class.is_instance(cx, &(&this).into()));
        for (ability, is_needed) in
            [("seekable", !reads_only && !writes_only), ("readable", !writes_only), ("writable", !reads_only)]
        {
            is_needed.then(|| base::require(cx, &raw, ability)).transpose()?;
        }
        if buffer_size <= 0 {
            bail!(cx, VALUE_ERROR, "buffer size must be strictly positive");
        }
        exact_payload::<File>(&raw).inspect(|file| file.is_buffered.set(true));
        this.raw.set(cx, raw);
        this.ahead.set(cx, Default::default());
        this.size.set(buffer_size as usize);
        Ok(())
    }

    fn flush(cx: &mut Cx, this: This) -> Result<Value> {
        let raw = this.open(cx, "flush of")?;
        this.drain(cx)?;
        if RANDOM.is_instance(cx, &(&this).into()) {
            this.rewind(cx)?;
        }
        attribute::call_method(cx, &raw, "flush", &[])
    }

    fn close(cx: &mut Cx, this: This) -> Result<()> {
        if this.is_closed(cx)? {
            return Ok(());
        }
        let (raw, flushed) = (this.raw(cx)?, attribute::call_method(cx, &this.into(), "flush", &[]));
        finally(cx, flushed, |cx| attribute::call_method(cx, &raw, "close", &[]))
    }

    fn detach(cx: &mut Cx, this: This) -> Result<Value> {
        attribute::call_method(cx, &(&this).into(), "flush", &[]).map(|_| this.raw.replace(cx, Value::NULL))
    }

    fn tell(cx: &mut Cx, this: This) -> Result<i64> {
        let position = this
            .raw(cx)
            .and_then(|raw| attribute::call_method(cx, &raw, "tell", &[]))
            .and_then(|it| protocol::index(cx, &it))?;
        Ok(position.saturating_add(this.unwritten.get(cx).len() as i64 - this.waiting(cx).len() as i64).max(0))
    }

    fn seek(cx: &mut Cx, this: This, target: i64, #[default(0)] whence: i64) -> Result<Value> {
        if !(0..=4).contains(&whence) {
            bail!(cx, VALUE_ERROR, "whence value {whence} unsupported");
        }
        let raw = this.open(cx, "seek of")?;
        base::require(cx, &raw, "seekable")?;
        this.drain(cx)?;
        let target = if whence == 1 { target.saturating_sub(this.waiting(cx).len() as i64) } else { target };
        attribute::call_method(cx, &raw, "seek", &[target.into(), whence.into()])
            .inspect(|_| this.ahead.set(cx, Default::default()))
    }

    fn __repr__(cx: &mut Cx, this: Value) -> Result<String> {
        let name = errors::unless(cx, &errors::VALUE_ERROR, |cx| attribute::find(cx, &this, &"name".into()))?.flatten();
        let name = name.map(|name| protocol::repr(cx, &name).map(|name| format!(" name={name}"))).transpose()?;
        Ok(format!("<{}{}>", class_name(cx, &this), name.unwrap_or_default()))
    }
}

#[builtins]
impl Reading {
    fn readable(cx: &mut Cx, this: This) -> Result<Value> {
        this.raw(cx).and_then(|raw| attribute::call_method(cx, &raw, "readable", &[]))
    }

    fn truncate(cx: &mut Cx, _this: This, _size: Option<&Value>) -> Result<()> {
        unsupported(cx, "truncate")
    }

    fn read(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Option<Value>> {
        let (raw, mut bytes) = (this.open(cx, "read of")?, this.take(cx, size.0));
        if size.0 == NO_LIMIT.0 && attribute::find(cx, &raw, &"readall".into())?.is_some() {
            let rest = this.drain(cx).and_then(|()| attribute::call_method(cx, &raw, "readall", &[]))?;
            if bytes.is_empty() {
                return Ok(Some(rest));
            }
            buffer::try_read(cx, &rest)?.inspect(|rest| bytes.push(&rest[..]));
            return Ok(Some(Value::bytes(bytes)));
        }
        while bytes.len() < size.0 {
            match this.fill(cx, size.0 - bytes.len())? {
                None if bytes.is_empty() => return Ok(None),
                None | Some(0) => break,
                Some(_) => cx.reserve(bytes.len(), 2).map(|()| bytes.append(&this.take(cx, size.0 - bytes.len())))?,
            }
        }
        Ok(Some(Value::bytes(bytes)))
    }

    fn read1(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Value> {
        this.open(cx, "read of")?;
        if size.0 > 0 {
            this.fill(cx, if size.0 == NO_LIMIT.0 { 0 } else { size.0 })?;
        }
        Ok(Value::bytes(this.take(cx, size.0)))
    }

    fn peek(cx: &mut Cx, this: This, _size: Option<i64>) -> Result<Value> {
        this.open(cx, "peek of").and_then(|_| this.fill(cx, 0)).map(|_| Value::bytes(this.waiting(cx)))
    }

    fn readline(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Value> {
        let mut line = this.open(cx, "readline of").map(|_| Str::empty())?;
        while line.len() < size.0
            && !line.ends_with(b"\n")
            && let Some(count @ 1..) = this.fill(cx, 0)?
        {
            let end = memchr::memchr(b'\n', this.waiting(cx)).map_or(count, |at| at + 1);
            cx.reserve(line.len(), 2)?;
            line.append(&this.take(cx, end.min(size.0 - line.len())));
        }
        Ok(Value::bytes(line))
    }
}

#[builtins]
impl Writing {
    fn writable(cx: &mut Cx, this: This) -> Result<Value> {
        this.raw(cx).and_then(|raw| attribute::call_method(cx, &raw, "writable", &[]))
    }

    fn write(cx: &mut Cx, this: This, data: Readable) -> Result<usize> {
        this.write(cx, &data)
    }

    fn truncate(cx: &mut Cx, this: This, size: Option<Value>) -> Result<Value> {
        let raw = this.open(cx, "truncate of")?;
        this.drain(cx)
            .and_then(|()| this.rewind(cx))
            .and_then(|()| attribute::call_method(cx, &raw, "truncate", &[size.into()]))
    }
}

#[builtins]
impl Getters {
    fn raw(cx: &mut Cx, this: This) -> Option<Value> {
        this.raw.get(cx).if_set().cloned()
    }
}
