//! `BytesIO` and `StringIO`.

use crate::newline::{Newline, Seen};
use crate::{Limit, NO_LIMIT, base};
use creole_heap::{Dict, Locked, Native, Object, Str, Trace, Tuple, Value};
use creole_python_runtime::buffer::{self, Readable};
use creole_python_runtime::types::bytes::{BYTE_ARRAY, ByteArray};
use creole_python_runtime::types::{dict, memory_view};
use creole_python_runtime::{TypeDef, bail, protocol, type_of, unbox};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};
use std::cell::Cell;

#[derive(Trace)]
pub struct Bytes {
    storage: Native<ByteArray>,
    position: Cell<usize>,
    is_closed: Cell<bool>,
}

/// The position and the length count characters.
#[derive(Default, Trace)]
pub struct Text {
    text: Locked<Str>,
    length: Cell<usize>,
    position: Cell<usize>,
    newline: Cell<Newline>,
    seen: Seen,
    is_closed: Cell<bool>,
}

pub static BYTES: TypeDef = TypeDef {
    module: "_io",
    bases: &[&base::BUFFERED],
    methods: &[BytesBasics::BUILTINS, BytesMethods::BUILTINS],
    getters: &[BytesGetters::BUILTINS],
    ..TypeDef::with_payload::<Bytes>("BytesIO")
};
pub static STRING: TypeDef = TypeDef {
    module: "_io",
    bases: &[&base::TEXT],
    methods: &[TextBasics::BUILTINS, TextMethods::BUILTINS],
    getters: &[TextGetters::BUILTINS, Settings::BUILTINS],
    ..TypeDef::with_payload::<Text>("StringIO")
};

/// A parameter that is a stream which is not closed.
struct Open<T>(Native<T>);

macro_rules! basics {
    ($($payload:ident $methods:ident $getters:ident;)*) => {$(
        impl FromArg<'_> for Open<$payload> {
            fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
                match Native::<$payload>::from_arg(cx, value, index)? {
                    stream if stream.is_closed.get() => bail!(cx, VALUE_ERROR, "I/O operation on closed file."),
                    stream => Ok(Self(stream)),
                }
            }
        }

        #[builtins]
        impl $methods {
            #[name("readable")]
            #[name("writable")]
            #[name("seekable")]
            fn is_able(_this: Open<$payload>) -> bool {
                true
            }

            fn tell(this: Open<$payload>) -> usize {
                this.0.position.get()
            }
        }

        #[builtins]
        impl $getters {
            fn closed(this: Native<$payload>) -> bool {
                this.is_closed.get()
            }
        }
    )*};
}

basics! {
    Bytes BytesBasics BytesGetters;
    Text TextBasics TextGetters;
}

fn size_to_keep(cx: &mut Cx, size: Option<i64>, position: usize) -> Result<usize> {
    match size {
        Some(size @ ..0) => bail!(cx, VALUE_ERROR, "negative size value {size}"),
        size => Ok(size.map_or(position, |size| size as usize)),
    }
}

fn attributes(cx: &mut Cx, stream: &Object) -> Value {
    let own = stream.spill(cx);
    (own.len(cx) > 0).then(|| own.copy(cx)).into()
}

/// Takes the position and the attributes from the end of a pickled state.
fn restore(cx: &mut Cx, stream: &Object, [position, attributes]: [&Value; 2]) -> Result<usize> {
    let (Some(position), own) = (position.as_int(), stream.spill(cx)) else {
        bail!(cx, TYPE_ERROR, "the position in the state must be an integer")
    };
    Option::<Dict>::from_arg(cx, attributes, 1)?
        .map(|given| dict::merge(cx, &own.into(), &given.into()))
        .transpose()?;
    usize::try_from(position).or_else(|_| bail!(cx, VALUE_ERROR, "position value cannot be negative"))
}

impl Bytes {
    fn rest<'a>(&'a self, cx: &'a Cx) -> &'a [u8] {
        self.storage.bytes(cx).get(self.position.get()..).unwrap_or_default()
    }

    fn take(&self, cx: &Cx, limit: usize) -> Value {
        let bytes = &self.rest(cx)[..limit.min(self.rest(cx).len())];
        self.position.update(|position| position + bytes.len());
        Value::bytes(bytes)
    }
}

#[builtins]
impl BytesMethods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Bytes>> {
        let storage = BYTE_ARRAY.make(cx, ByteArray::new(&[]));
        BYTES.make_as(cx, class, Bytes { storage, position: 0.into(), is_closed: false.into() })
    }

    fn __init__(cx: &mut Cx, this: Native<Bytes>, initial_bytes: Option<Readable>) -> Result<()> {
        this.storage.resizable(cx)?.clear();
        this.position.set(0);
        this.is_closed.set(false);
        this.storage.append(cx, initial_bytes.as_deref().unwrap_or_default())
    }

    fn getvalue(cx: &mut Cx, this: Open<Bytes>) -> Value {
        Value::bytes(this.0.storage.bytes(cx))
    }

    fn getbuffer(cx: &mut Cx, this: Open<Bytes>) -> Result<Value> {
        let class = memory_view::MEMORY_VIEW.value(cx);
        protocol::call(cx, &class, &[(&this.0.storage).into()])
    }

    #[name("read")]
    #[name("read1")]
    fn read(cx: &mut Cx, this: Open<Bytes>, #[default(NO_LIMIT)] size: Limit) -> Value {
        this.0.take(cx, size.0)
    }

    fn readline(cx: &mut Cx, this: Open<Bytes>, #[default(NO_LIMIT)] size: Limit) -> Value {
        this.0.take(cx, memchr::memchr(b'\n', this.0.rest(cx)).map_or(size.0, |at| size.0.min(at + 1)))
    }

    fn write(cx: &mut Cx, this: Open<Bytes>, data: Readable) -> Result<usize> {
        let (start, end) = (this.0.position.get(), this.0.position.get() + data.len());
        if !data.is_empty() {
            cx.reserve(if end > this.0.storage.bytes(cx).len() { end } else { 0 }, 1)?;
            let bytes = this.0.storage.resizable(cx)?;
            bytes.resize(end.max(bytes.len()), 0);
            bytes[start..end].copy_from_slice(&data);
        }
        this.0.position.set(end);
        Ok(data.len())
    }

    fn seek(cx: &mut Cx, this: Open<Bytes>, position: i64, #[default(0)] whence: i64) -> Result<i64> {
        let origin = match whence {
            0 if position < 0 => bail!(cx, VALUE_ERROR, "negative seek value {position}"),
            0 => 0,
            1 => this.0.position.get(),
            2 => this.0.storage.bytes(cx).len(),
            _ => bail!(cx, VALUE_ERROR, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        let Some(position) = position.checked_add(origin as i64).map(|it| it.max(0)) else {
            bail!(cx, OVERFLOW_ERROR, "new position too large")
        };
        this.0.position.set(position as usize);
        Ok(position)
    }

    fn truncate(cx: &mut Cx, this: Open<Bytes>, size: Option<i64>) -> Result<usize> {
        let size = size_to_keep(cx, size, this.0.position.get())?;
        this.0.storage.resizable(cx).map(|bytes| bytes.truncate(size)).map(|()| size)
    }

    fn flush(_this: Open<Bytes>) {}

    fn close(cx: &mut Cx, this: Native<Bytes>) -> Result<()> {
        this.storage.resizable(cx).map(|bytes| *bytes = creole_heap::new_buf(0)).map(|()| this.is_closed.set(true))
    }

    /// A view may outlive the stream.
    fn __del__(_this: &Value) {}

    fn __getstate__(cx: &mut Cx, this: Open<Bytes>) -> Tuple {
        Tuple::new([
            Value::bytes(this.0.storage.bytes(cx)),
            this.0.position.get().into(),
            attributes(cx, this.0.object()),
        ])
    }

    fn __setstate__(cx: &mut Cx, this: Open<Bytes>, state: Tuple) -> Result<()> {
        let [contents, position, attributes, ..] = &state[..] else {
            bail!(cx, TYPE_ERROR, "BytesIO.__setstate__ argument should be 3-tuple")
        };
        buffer::read(cx, contents).and_then(|bytes| Self::__init__(cx, this.0.clone(), Some(Readable(bytes))))?;
        restore(cx, this.0.object(), [position, attributes]).map(|position| this.0.position.set(position))
    }
}

impl Text {
    fn read(&self, cx: &Cx, limit: usize, by_line: bool) -> Str {
        let text = self.text.get(cx);
        let start = text.char_offset(self.position.get().min(self.length.get()));
        let end = text.char_offset(self.position.get().saturating_add(limit).min(self.length.get()));
        let line = by_line.then(|| self.newline.get().line_length(&text[start..end])).flatten();
        let taken = text.slice(start..line.map_or(end, |length| start + length));
        self.position.update(|position| position + taken.char_count());
        taken
    }

    fn put(&self, cx: &mut Cx, new: &Str) -> Result<()> {
        let (start, length) = (self.position.get(), self.length.get());
        let end = start + new.char_count();
        cx.reserve(start.saturating_add(new.len()), 1)?;
        let text = self.text.get_mut(cx);
        let tail =
            if start < length { text.slice(text.char_offset(end.min(length))..text.len()) } else { Str::empty() };
        if start < length {
            *text = text.slice(0..text.char_offset(start))
        } else {
            text.push(vec![0; start - length])
        }
        [new, &tail].into_iter().for_each(|part| text.append(part));
        self.position.set(end);
        self.length.set(length.max(end));
        Ok(())
    }
}

#[builtins]
impl TextMethods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Text>> {
        STRING.make_as(cx, class, Text::default())
    }

    fn __init__(
        cx: &mut Cx,
        this: Native<Text>,
        initial_value: Option<Str>,
        #[default(Newline::Only("\n"))] newline: Newline,
    ) -> Result<()> {
        this.newline.set(newline);
        this.is_closed.set(false);
        Self::truncate(cx, Open(this.clone()), Some(0))?;
        this.position.set(0);
        Self::write(cx, Open(this.clone()), &initial_value.unwrap_or_default().into()).map(|_| this.position.set(0))
    }

    fn getvalue(cx: &mut Cx, this: Open<Text>) -> Str {
        this.0.text.cloned(cx)
    }

    fn read(cx: &mut Cx, this: Open<Text>, #[default(NO_LIMIT)] size: Limit) -> Str {
        this.0.read(cx, size.0, false)
    }

    fn readline(cx: &mut Cx, this: Open<Text>, #[default(NO_LIMIT)] size: Limit) -> Str {
        this.0.read(cx, size.0, true)
    }

    fn write(cx: &mut Cx, this: Open<Text>, text: &Value) -> Result<usize> {
        let Some(text) = unbox(text).as_str() else {
            bail!(cx, TYPE_ERROR, "string argument expected, got '{}'", type_of(cx, text).name)
        };
        if !text.is_empty() {
            this.0
                .put(cx, &this.0.newline.get().outgoing(this.0.newline.get().incoming(text.clone(), &this.0.seen)))?;
        }
        Ok(text.char_count())
    }

    fn seek(cx: &mut Cx, this: Open<Text>, position: i64, #[default(0)] whence: i64) -> Result<usize> {
        match (whence, position) {
            (0, 0..) => this.0.position.set(position as usize),
            (0, _) => bail!(cx, VALUE_ERROR, "Negative seek position {position}"),
            (1, 0) => {}
            (2, 0) => this.0.position.set(this.0.length.get()),
            (1 | 2, _) => bail!(cx, OS_ERROR, "Can't do nonzero cur-relative seeks"),
            _ => bail!(cx, VALUE_ERROR, "Invalid whence ({whence}, should be 0, 1 or 2)"),
        }
        Ok(this.0.position.get())
    }

    fn truncate(cx: &mut Cx, this: Open<Text>, size: Option<i64>) -> Result<usize> {
        let (size, text) = (size_to_keep(cx, size, this.0.position.get())?, this.0.text.get_mut(cx));
        this.0.length.update(|length| length.min(size));
        *text = text.slice(0..text.char_offset(this.0.length.get()));
        Ok(size)
    }

    fn close(cx: &mut Cx, this: Native<Text>) {
        this.text.set(cx, Str::empty());
        this.length.set(0);
        this.is_closed.set(true);
    }

    fn __getstate__(cx: &mut Cx, this: Open<Text>) -> Tuple {
        Tuple::new([
            this.0.text.cloned(cx).into(),
            this.0.newline.get().to_value(),
            this.0.position.get().into(),
            attributes(cx, this.0.object()),
        ])
    }

    fn __setstate__(cx: &mut Cx, this: Open<Text>, state: Tuple) -> Result<()> {
        let [contents, newline, position, attributes, ..] = &state[..] else {
            bail!(cx, TYPE_ERROR, "StringIO.__setstate__ argument should be 4-tuple")
        };
        let (contents, newline) = (Str::from_arg(cx, contents, 1)?, Newline::from_arg(cx, newline, 1)?);
        Self::__init__(cx, this.0.clone(), None, newline).and_then(|()| this.0.put(cx, &contents))?;
        restore(cx, this.0.object(), [position, attributes]).map(|position| this.0.position.set(position))
    }
}

#[builtins]
impl Settings {
    fn newlines(this: Open<Text>) -> Value {
        this.0.seen.to_value()
    }

    fn line_buffering(_this: Open<Text>) -> bool {
        false
    }
}
