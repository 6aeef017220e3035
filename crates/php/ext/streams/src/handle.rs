//! A stream as a resource, and failures as PHP reports them.

use creole_heap::{Str, Value};
use creole_io::{Device, Stream, describe};
use creole_php_runtime::resource::{self, Handle};
use creole_php_runtime::throw_error;
use creole_php_support::notice;
use creole_vm::{Cx, FromArg, Raised, Result};
use std::cell::{RefCell, RefMut};
use std::io::{self, ErrorKind, SeekFrom};
use std::rc::Rc;

/// A guest's exception on its way through a stream.
#[derive(Debug)]
struct Thrown(Raised);

impl std::fmt::Display for Thrown {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str("an exception")
    }
}

impl std::error::Error for Thrown {}

pub fn through(raised: Raised) -> io::Error {
    io::Error::other(Thrown(raised))
}

/// A failure that has been reported already.
pub fn silent() -> io::Error {
    ErrorKind::Other.into()
}

/// Tells a guest's exception from the system's failure.
pub fn sort<T>(outcome: io::Result<T>) -> Result<io::Result<T>> {
    match outcome.map_err(io::Error::downcast) {
        Ok(value) => Ok(Ok(value)),
        Err(Ok(Thrown(raised))) => Err(raised),
        Err(Err(error)) => Ok(Err(error)),
    }
}

pub struct Open {
    stream: RefCell<Stream<Cx>>,
    pub mode: Str,
    pub uri: Option<Str>,
    pub wrapper: Option<&'static str>,
    pub kind: &'static str,
    pub context: RefCell<Value>,
    /// What `stream_get_meta_data` starts with, in place of the usual state.
    pub facts: Option<creole_heap::Array>,
    pub wrapper_data: Option<Value>,
}

impl Handle for Open {
    fn kind(&self) -> &'static str {
        "stream"
    }

    fn close(&self, cx: &mut Cx) -> Result<()> {
        self.stream.try_borrow_mut().map_or(Ok(()), |mut stream| sort(stream.close(cx)).map(drop))
    }
}

impl Open {
    pub fn new(device: impl Device<Cx>, kind: &'static str, mode: &[u8]) -> Self {
        Self {
            stream: RefCell::new(Stream::new(device)),
            mode: mode.into(),
            uri: None,
            wrapper: None,
            kind,
            context: RefCell::new(Value::NULL),
            facts: None,
            wrapper_data: None,
        }
    }

    pub fn from(self, wrapper: &'static str, uri: &Str) -> Self {
        Self { wrapper: Some(wrapper), uri: Some(uri.clone()), ..self }
    }

    pub fn with_facts(self, facts: creole_heap::Array) -> Self {
        Self { facts: Some(facts), ..self }
    }

    pub fn into_resource(self, cx: &mut Cx) -> Value {
        resource::new(cx, Rc::new(self))
    }

    pub fn stream(&self, cx: &mut Cx) -> Result<RefMut<'_, Stream<Cx>>> {
        self.stream
            .try_borrow_mut()
            .map_err(|_| throw_error(cx, "Error", "Cannot use a stream from within its own wrapper or filter"))
    }

    /// Does something whose failure needs no report.
    pub fn attempt<T>(
        &self,
        cx: &mut Cx,
        work: impl FnOnce(&mut Stream<Cx>, &mut Cx) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let outcome = work(&mut *self.stream(cx)?, cx);
        Ok(sort(outcome)?.ok())
    }

    fn reading<T>(
        &self,
        cx: &mut Cx,
        work: impl FnOnce(&mut Stream<Cx>, &mut Cx) -> io::Result<T>,
    ) -> Result<Option<T>> {
        let outcome = work(&mut *self.stream(cx)?, cx);
        let error = match sort(outcome)? {
            Ok(read) => return cx.reserve(0, 0).map(|()| Some(read)),
            Err(error) => error,
        };
        if let Some(number) = error.raw_os_error() {
            notice(cx, format!("Read of 8192 bytes failed with errno={number} {}", describe(&error)))?;
            if number != rustix::io::Errno::BADF.raw_os_error() {
                self.stream(cx)?.end();
            }
        }
        Ok(None)
    }

    /// The most that a read may take, which is one byte more than the memory limit leaves.
    fn room(cx: &Cx, most: usize) -> usize {
        cx.limit().map_or(most, |limit| most.min(limit.saturating_sub(creole_heap::bytes_in_use()) + 1))
    }

    pub fn read(&self, cx: &mut Cx, most: usize) -> Result<Option<Str>> {
        self.reading(cx, |stream, cx| stream.read(cx, Self::room(cx, most)).map(Str::new))
    }

    /// Reads to the end, or so many bytes.
    pub fn read_all(&self, cx: &mut Cx, most: usize) -> Result<Str> {
        const PIECE: usize = 1 << 20;
        let mut all = Str::empty();
        while all.len() < most && !(self.stream(cx)?.is_at_end() && (!all.is_empty() || self.kind == crate::user::KIND))
        {
            match self.read(cx, PIECE.min(most - all.len()))?.filter(|piece| !piece.is_empty()) {
                Some(piece) if all.is_empty() => all = piece,
                Some(piece) => creole_php_support::text::append(cx, &mut all, &piece)?,
                None => break,
            }
        }
        Ok(all)
    }

    /// Up to and with the next ending, and whether that is there. Gives nothing at the end.
    pub fn read_until(&self, cx: &mut Cx, ending: &[u8], most: usize) -> Result<Option<(Str, bool)>> {
        let record = self.reading(cx, |stream, cx| {
            stream.read_until(cx, ending, Self::room(cx, most)).map(|(text, found)| (Str::new(text), found))
        })?;
        // A temporary stream knows its end as soon as a line has reached it.
        let mut stream = self.stream(cx)?;
        if self.kind == "TEMP"
            && stream.device_as().is_some_and(|it: &mut creole_io::Memory| it.is_at_end())
            && stream.read_filters.is_empty()
        {
            stream.end();
        }
        Ok(record.filter(|(text, _)| !text.is_empty()))
    }

    pub fn line(&self, cx: &mut Cx, most: usize) -> Result<Option<Str>> {
        Ok(self.read_until(cx, b"\n", most)?.map(|(line, _)| line))
    }

    pub fn write(&self, cx: &mut Cx, bytes: &[u8]) -> Result<Option<usize>> {
        if self.kind == "MEMORY" {
            let held = self.stream(cx)?.device_as().map_or(0, |it: &mut creole_io::Memory| it.bytes.len());
            cx.reserve(held + bytes.len(), 1)?;
        }
        let outcome = if bytes.is_empty() { Ok(0) } else { self.stream(cx)?.write(cx, bytes) };
        match sort(outcome)?.map_err(|error| (error.raw_os_error(), error)) {
            Ok(count) => return Ok(Some(count)),
            Err((Some(number), error)) => {
                notice(cx, format!("Write of {} bytes failed with errno={number} {}", bytes.len(), describe(&error)))?
            }
            Err((_, error)) if error.kind() == ErrorKind::Unsupported => notice(cx, "Stream is not writable")?,
            Err(_) => {}
        }
        Ok(None)
    }

    pub fn seek(&self, cx: &mut Cx, to: SeekFrom) -> Result<bool> {
        let outcome = self.stream(cx)?.seek(cx, to);
        match sort(outcome)? {
            Err(error) if error.kind() == ErrorKind::NotSeekable => {
                creole_php_support::warning(cx, "Stream does not support seeking").map(|()| false)
            }
            outcome => Ok(outcome.is_ok()),
        }
    }

    /// Moves at most so many bytes, and gives their number.
    pub fn pour(
        &self,
        cx: &mut Cx,
        most: usize,
        mut into: impl FnMut(&mut Cx, &[u8]) -> Result<bool>,
    ) -> Result<Option<usize>> {
        let mut total = 0;
        while total < most && !(total > 0 && self.stream(cx)?.is_at_end()) {
            match self.read(cx, (most - total).min(64 << 10))? {
                Some(piece) if piece.is_empty() => break,
                Some(piece) if into(cx, &piece)? => total += piece.len(),
                _ => return Ok(None),
            }
        }
        Ok(Some(total))
    }
}

/// A parameter that is an open stream.
pub struct StreamArgument(pub Rc<Open>);

impl FromArg<'_> for StreamArgument {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        resource::argument(cx, value, index, "stream").map(Self)
    }
}

impl std::ops::Deref for StreamArgument {
    type Target = Open;
    fn deref(&self) -> &Open {
        &self.0
    }
}
