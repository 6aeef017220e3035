//! A stream of PHP's as a Python file, and the reverse.

use creole_heap::{HashMap, Object, Str, Value, Weak};
use creole_io::Device;
use creole_php_runtime::{local, resource};
use creole_php_streams::handle::{Open, through};
use creole_python_runtime::{attribute, buffer, import, iteration};
use creole_vm::{Cx, Result, builtins};
use std::io::{self, SeekFrom};

/// The attributes of a file that a stream has.
const MEMBERS: &str = "close closed fileno flush isatty mode name read read1 readable readinto readinto1 readline \
                       readlines seek seekable tell truncate writable write writelines";

fn glue(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Value> {
    import::call(cx, "_php_streams", function, arguments)
}

pub fn member(cx: &mut Cx, receiver: &Value, name: &Str) -> Result<Option<Value>> {
    let is_stream = resource::of(receiver).is_some_and(|it| matches!(it.kind(), "stream" | "Unknown"));
    let is_known = is_stream && MEMBERS.split(' ').any(|own| name == own);
    is_known.then(|| glue(cx, "member", &[receiver.clone(), name.into()])).transpose()
}

#[builtins]
impl Special {
    #[name("__iter__")]
    #[name("__enter__")]
    fn itself(this: Value) -> Value {
        this
    }

    fn __next__(cx: &mut Cx, this: &Value) -> Result<Value> {
        let line = attribute::call_method(cx, this, "readline", &[])?;
        if buffer::read(cx, &line)?.is_empty() { Err(iteration::stop(cx, Value::NULL)) } else { Ok(line) }
    }

    fn __exit__(cx: &mut Cx, this: &Value, _exception: &[Value]) -> Result<()> {
        resource::of(this).map_or(Ok(()), |resource| resource.close(cx))
    }
}

struct File {
    object: Weak,
    /// Set if the stream keeps the file alive.
    _hold: Option<Object>,
    /// The start of a character whose end has not been written yet.
    unfinished: Vec<u8>,
    is_text: bool,
}

impl File {
    fn call(&self, cx: &mut Cx, function: &str, arguments: &[Value]) -> io::Result<Value> {
        let file = self.object.upgrade().ok_or(io::ErrorKind::BrokenPipe)?;
        glue(cx, function, &[&[file.into()], arguments].concat()).map_err(through)
    }
}

impl Device<Cx> for File {
    fn read(&mut self, cx: &mut Cx, into: &mut Vec<u8>, most: usize) -> io::Result<bool> {
        let piece = self.call(cx, "read", &[most.into()])?;
        let piece = buffer::try_read(cx, &piece).map_err(through)?;
        Ok(piece.is_some_and(|piece| (into.extend(&piece[..]), piece.is_empty()).1))
    }

    fn write(&mut self, cx: &mut Cx, bytes: &[u8]) -> io::Result<usize> {
        let mut piece = [&std::mem::take(&mut self.unfinished), bytes].concat();
        if let Some(error) = str::from_utf8(&piece).err().filter(|error| self.is_text && error.error_len().is_none()) {
            self.unfinished = piece.split_off(error.valid_up_to());
        }
        let count = self.call(cx, "write", &[Value::bytes(&piece[..])])?.as_int().unwrap_or(0);
        Ok(if self.is_text { bytes.len() } else { bytes.len().min(count as usize) })
    }

    fn seek(&mut self, cx: &mut Cx, to: SeekFrom) -> io::Result<u64> {
        let (offset, whence) = match to {
            SeekFrom::Start(offset) => (offset as i64, 0),
            SeekFrom::Current(offset) => (offset, 1),
            SeekFrom::End(offset) => (offset, 2),
        };
        let position = self.call(cx, "seek", &[offset.into(), whence.into()])?.as_int();
        position.map(|it| it as u64).ok_or(io::ErrorKind::NotSeekable.into())
    }

    fn truncate(&mut self, cx: &mut Cx, length: u64) -> io::Result<()> {
        self.call(cx, "ask", &["truncate".into(), (length as i64).into()]).map(drop)
    }

    fn flush(&mut self, cx: &mut Cx) -> io::Result<()> {
        self.call(cx, "ask", &["flush".into()]).map(drop)
    }

    /// Only `fclose` closes the file: at the end of an environment, Python may still need it.
    fn close(&mut self, cx: &mut Cx) -> io::Result<()> {
        let is_asked = creole_php_runtime::errors::current_function(cx) == "fclose";
        if is_asked { self.call(cx, "ask", &["close".into()]).map(drop) } else { Ok(()) }
    }
}

/// A new stream on an object, if that is a file.
pub fn open(cx: &mut Cx, object: &Object, holds: bool) -> Result<Option<Value>> {
    let Some(mode) = glue(cx, "mode_of", &[object.into()])?.as_str().cloned() else { return Ok(None) };
    let text_class = import::member(cx, "io", "TextIOBase")?;
    let is_text = creole_python_runtime::class::is_instance(cx, &object.into(), &text_class)?;
    let file =
        File { object: Weak::new(object), _hold: holds.then(|| object.clone()), unfinished: Vec::new(), is_text };
    Ok(Some(Open::new(file, "Python", &mode).into_resource(cx)))
}

/// The streams of the files that PHP's functions have been given, which keep their buffers and their filters.
#[derive(Default)]
struct Adopted(HashMap<usize, (Weak, Value)>);

pub fn stream_for(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    let Some(object) = value.as_object() else { return Ok(None) };
    if let Some((_, stream)) =
        local::<Adopted>(cx).0.get(&object.address()).filter(|(file, _)| file.upgrade().is_some())
    {
        return Ok(Some(stream.clone()));
    }
    let Some(stream) = open(cx, object, false)? else { return Ok(None) };
    let Adopted(all) = local(cx);
    if all.len() == all.capacity() {
        all.retain(|_, (file, _)| file.upgrade().is_some());
        all.reserve(all.len());
    }
    all.insert(object.address(), (Weak::new(object), stream.clone()));
    Ok(Some(stream))
}
