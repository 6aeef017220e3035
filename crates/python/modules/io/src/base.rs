//! The classes that streams derive from, and the pair of a reader and a writer.

use crate::{BUFFER_SIZE, Limit, NO_LIMIT, buffered, finally, forwarding, is_closed, says, unsupported};
use creole_heap::{List, Object, Str, Value};
use creole_python_runtime::buffer::{self, Writable};
use creole_python_runtime::types::bytes;
use creole_python_runtime::{TypeDef, attribute, bail, errors, iteration, protocol, type_of};
use creole_vm::{Cx, Result, builtins};

const CLOSED: &str = "__IOBase_closed";

pub static STREAM: TypeDef = TypeDef {
    module: "_io",
    methods: &[Methods::BUILTINS, Seeking::BUILTINS],
    getters: &[Getters::BUILTINS],
    has_dict: true,
    ..TypeDef::new("_IOBase")
};
pub static RAW: TypeDef = TypeDef {
    module: "_io",
    bases: &[&STREAM],
    methods: &[Raw::BUILTINS, Writing::BUILTINS],
    ..TypeDef::new("_RawIOBase")
};
pub static BUFFERED: TypeDef = TypeDef {
    module: "_io",
    bases: &[&STREAM],
    methods: &[Buffered::BUILTINS, Layered::BUILTINS, Writing::BUILTINS],
    ..TypeDef::new("_BufferedIOBase")
};
pub static TEXT: TypeDef = TypeDef {
    module: "_io",
    bases: &[&STREAM],
    methods: &[Text::BUILTINS, Layered::BUILTINS, Writing::BUILTINS],
    getters: &[TextGetters::BUILTINS],
    ..TypeDef::new("_TextIOBase")
};
pub static PAIR: TypeDef = TypeDef {
    module: "_io",
    bases: &[&BUFFERED],
    slots: &["_reader", "_writer"],
    methods: &[Pair::BUILTINS, PairMethods::BUILTINS],
    getters: &[PairGetters::BUILTINS],
    ..TypeDef::new("BufferedRWPair")
};

macro_rules! unsupported_methods {
    ($($table:ident: $($method:ident)*;)*) => {$(
        #[builtins]
        impl $table {$(
            fn $method(cx: &mut Cx, _this: &Value, _arguments: &[Value]) -> Result<()> {
                unsupported(cx, stringify!($method))
            }
        )*}
    )*};
}

unsupported_methods! {
    Seeking: seek truncate fileno;
    Writing: write;
    Layered: read detach;
    Text: readline;
}

pub fn require(cx: &mut Cx, stream: &Value, ability: &'static str) -> Result<()> {
    if says(cx, stream, ability)? { Ok(()) } else { unsupported(cx, &format!("File or stream is not {ability}.")) }
}

#[builtins]
impl Methods {
    fn _checkClosed_(cx: &mut Cx, this: &Value, _message: &[Value]) -> Result<()> {
        if is_closed(cx, this)? {
            bail!(cx, VALUE_ERROR, "I/O operation on closed file.");
        }
        Ok(())
    }

    fn _checkReadable_(cx: &mut Cx, this: &Value, _message: &[Value]) -> Result<()> {
        require(cx, this, "readable")
    }

    fn _checkWritable_(cx: &mut Cx, this: &Value, _message: &[Value]) -> Result<()> {
        require(cx, this, "writable")
    }

    fn _checkSeekable_(cx: &mut Cx, this: &Value, _message: &[Value]) -> Result<()> {
        require(cx, this, "seekable")
    }

    #[name("readable")]
    #[name("writable")]
    #[name("seekable")]
    fn is_able(_this: &Value) -> bool {
        false
    }

    fn isatty(cx: &mut Cx, this: &Value) -> Result<bool> {
        Self::_checkClosed_(cx, this, &[]).map(|()| false)
    }

    fn tell(cx: &mut Cx, this: &Value) -> Result<Value> {
        attribute::call_method(cx, this, "seek", &[0.into(), 1.into()])
    }

    fn flush(cx: &mut Cx, this: Object) -> Result<()> {
        if Getters::closed(cx, this) {
            bail!(cx, VALUE_ERROR, "I/O operation on closed file.");
        }
        Ok(())
    }

    fn close(cx: &mut Cx, this: Object) -> Result<()> {
        if Getters::closed(cx, this.clone()) {
            return Ok(());
        }
        let flushed = attribute::call_method(cx, &(&this).into(), "flush", &[]);
        this.set_attribute(cx, &CLOSED.into(), true.into());
        flushed.map(drop)
    }

    fn __del__(cx: &mut Cx, this: &Value) -> Result<()> {
        match errors::unless(cx, &errors::EXCEPTION, |cx| is_closed(cx, this))? {
            Some(false) => attribute::call_method(cx, this, "close", &[]).map(drop),
            _ => Ok(()),
        }
    }

    #[name("__enter__")]
    #[name("__iter__")]
    fn itself(cx: &mut Cx, this: Value) -> Result<Value> {
        Self::_checkClosed_(cx, &this, &[]).map(|()| this)
    }

    fn __exit__(cx: &mut Cx, this: &Value, _exception: &[Value]) -> Result<Value> {
        attribute::call_method(cx, this, "close", &[])
    }

    fn __next__(cx: &mut Cx, this: &Value) -> Result<Value> {
        let line = attribute::call_method(cx, this, "readline", &[])?;
        if protocol::truth(cx, &line)? { Ok(line) } else { Err(iteration::stop(cx, Value::NULL)) }
    }

    fn readline(cx: &mut Cx, this: &Value, #[default(NO_LIMIT)] size: Limit) -> Result<Value> {
        let mut line = Vec::new();
        while line.len() < size.0 && !line.ends_with(b"\n") {
            let piece = attribute::call_method(cx, this, "read", &[1.into()])?;
            match piece.as_bytes() {
                Some(bytes) if bytes.is_empty() => break,
                Some(bytes) => line.extend(bytes.iter()),
                None => bail!(
                    cx,
                    OS_ERROR,
                    "read() should have returned a bytes object, not '{}'",
                    type_of(cx, &piece).name
                ),
            }
        }
        Ok(Value::bytes(line))
    }

    fn readlines(cx: &mut Cx, this: &Value, #[default(NO_LIMIT)] hint: Limit) -> Result<List> {
        let (source, lines, mut total) = (iteration::iterator(cx, this)?, List::new(), 0);
        while (hint.0 == 0 || total < hint.0)
            && let Some(line) = iteration::next(cx, &source)?
        {
            total += if hint.0 == NO_LIMIT.0 { 0 } else { protocol::length(cx, &line)? };
            lines.push(cx, line);
        }
        Ok(lines)
    }

    fn writelines(cx: &mut Cx, this: &Value, lines: &Value) -> Result<()> {
        Self::_checkClosed_(cx, this, &[])?;
        iteration::for_each(cx, lines, |cx, line| attribute::call_method(cx, this, "write", &[line]).map(drop))
    }
}

#[builtins]
impl Getters {
    fn closed(cx: &mut Cx, this: Object) -> bool {
        this.attribute(cx, &CLOSED.into()).is_some()
    }
}

/// Reads once from a raw stream, unless that would block.
pub fn read_into_new(cx: &mut Cx, raw: &Value, size: usize) -> Result<Option<Str>> {
    let room = cx.reserve(size, 2).map(|()| bytes::new_array(cx, &vec![0; size]))?;
    let count = attribute::call_method(cx, raw, "readinto", std::slice::from_ref(&room))?;
    if count.is_null() {
        return Ok(None);
    }
    let (count, bytes) = (protocol::index(cx, &count)?, buffer::read(cx, &room)?);
    match bytes.get(..count as usize) {
        Some(bytes) => Ok(Some(Str::new(bytes))),
        None => bail!(
            cx,
            OS_ERROR,
            "raw readinto() returned invalid length {count} (should have been between 0 and {size})"
        ),
    }
}

#[builtins]
impl Raw {
    fn read(cx: &mut Cx, this: &Value, #[default(NO_LIMIT)] size: Limit) -> Result<Value> {
        if size.0 == NO_LIMIT.0 {
            attribute::call_method(cx, this, "readall", &[])
        } else {
            Ok(read_into_new(cx, this, size.0)?.map(Value::bytes).into())
        }
    }

    fn readall(cx: &mut Cx, this: &Value) -> Result<Value> {
        let mut all = Vec::new();
        loop {
            let piece = attribute::call_method(cx, this, "read", &[BUFFER_SIZE.into()])?;
            match piece.as_bytes() {
                None if !piece.is_null() => bail!(cx, TYPE_ERROR, "read() should return bytes"),
                None if all.is_empty() => return Ok(piece),
                Some(bytes) if !bytes.is_empty() => cx.reserve(all.len(), 2).map(|()| all.extend(bytes.iter()))?,
                _ => return Ok(Value::bytes(all)),
            }
        }
    }

    fn readinto(cx: &mut Cx, _this: &Value, _buffer: &Value) -> Result<()> {
        Err(errors::raise_made(cx, &errors::NOT_IMPLEMENTED_ERROR, &[]))
    }
}

fn fill(cx: &mut Cx, stream: &Value, method: &'static str, target: &Writable) -> Result<Option<usize>> {
    let bytes = attribute::call_method(cx, stream, method, &[target.size().into()])?;
    (!bytes.is_null()).then(|| buffer::read(cx, &bytes).map(|bytes| target.write(cx, 0, &bytes))).transpose()
}

#[builtins]
impl Buffered {
    fn read1(cx: &mut Cx, _this: &Value, _arguments: &[Value]) -> Result<()> {
        unsupported(cx, "read1")
    }

    fn readinto(cx: &mut Cx, this: &Value, buffer: Writable) -> Result<Option<usize>> {
        fill(cx, this, "read", &buffer)
    }

    fn readinto1(cx: &mut Cx, this: &Value, buffer: Writable) -> Result<Option<usize>> {
        fill(cx, this, "read1", &buffer)
    }
}

#[builtins]
impl TextGetters {
    #[name("encoding")]
    #[name("errors")]
    #[name("newlines")]
    fn unknown(_this: &Value) {}
}

fn side(cx: &mut Cx, pair: &Value, name: &str) -> Result<Value> {
    attribute::named(cx, pair, if name.starts_with("read") || name == "peek" { "_reader" } else { "_writer" })
}

forwarding!(PairMethods PairGetters, Value, side; read read1 readinto readinto1 readable peek write writable flush isatty; closed);

#[builtins]
impl Pair {
    fn __init__(cx: &mut Cx, this: &Value, reader: Value, writer: Value, buffer_size: Option<Value>) -> Result<()> {
        [("_reader", &buffered::READER, reader), ("_writer", &buffered::WRITER, writer)].into_iter().try_for_each(
            |(name, class, raw)| {
                let class = class.value(cx);
                let stream = protocol::call(cx, &class, &[raw, buffer_size.clone().unwrap_or(BUFFER_SIZE.into())])?;
                attribute::set(cx, this, &name.into(), stream)
            },
        )
    }

    fn close(cx: &mut Cx, this: &Value) -> Result<()> {
        let close = |cx: &mut Cx, name| {
            side(cx, this, name).and_then(|stream| attribute::call_method(cx, &stream, "close", &[]))
        };
        let first = close(cx, "write");
        finally(cx, first, |cx| close(cx, "read"))
    }
}
