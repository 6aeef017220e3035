//! `TextIOWrapper`. It passes every write on to its buffer, and keeps what it reads untranslated.

use crate::buffered::Buffer;
use crate::file::class_name;
use crate::newline::{Newline, Seen, split_state};
use crate::{Limit, NO_LIMIT, base, finally, forwarding, is_closed, says, unsupported};
use creole_heap::{Locked, Native, Str, Trace, Tuple, Value};
use creole_python_runtime::native::exact_payload;
use creole_python_runtime::types::int::{self, Index};
use creole_python_runtime::types::text::codec::{self, Encoding};
use creole_python_runtime::{State, TypeDef, attribute, bail, buffer, errors, protocol, system, type_of, unbox};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};
use std::cell::Cell;

const CHUNK: usize = 8192;

#[derive(Default, Trace)]
struct Input {
    text: Str,
    taken: usize,
    /// The start of a character that a native encoding has not decoded yet.
    undecoded: Str,
    /// How many bytes have been read since the decoder had these flags and nothing pending, and how much text taken.
    since: (usize, usize),
    flags: i64,
}

#[derive(Default, Trace)]
pub struct Wrapper {
    buffer: Locked<Value>,
    /// The names of the encoding and of the handler of errors.
    names: Locked<(Str, Str)>,
    native: Cell<Option<Encoding>>,
    /// The incremental encoder and decoder of an encoding that is not native.
    coders: Locked<Option<(Value, Value)>>,
    newline: Cell<Newline>,
    seen: Seen,
    input: Locked<Input>,
    flushes_lines: Cell<bool>,
    writes_through: Cell<bool>,
    /// Whether it may read and write.
    abilities: Cell<(bool, bool)>,
}

pub static WRAPPER: TypeDef = TypeDef {
    module: "_io",
    bases: &[&base::TEXT],
    methods: &[Methods::BUILTINS, BufferMethods::BUILTINS],
    getters: &[Getters::BUILTINS, BufferGetters::BUILTINS],
    ..TypeDef::with_payload::<Wrapper>("TextIOWrapper")
};

type This = Native<Wrapper>;

forwarding!(BufferMethods BufferGetters, This, |cx: &mut Cx, this: &This, _| this.buffer(cx); fileno isatty seekable readable writable; closed name);

/// Tells `print` that it can no longer bypass `sys.stdout`, if that is the stream.
fn note_change(cx: &mut Cx, this: &This) {
    if system::get(cx, "__stdout__").is_some_and(|own| own.is(&this.into())) {
        cx.state::<State>().has_unusual_output.set(true);
    }
}

impl Wrapper {
    pub fn standard(buffer: Value, handler: &str, reads: bool) -> Self {
        let (buffer, names) = (Locked::new(buffer), Locked::new(("utf-8".into(), handler.into())));
        Self {
            buffer,
            names,
            native: Some(Encoding::Utf8).into(),
            newline: Newline::Only("\n").into(),
            abilities: (reads, !reads).into(),
            ..Self::default()
        }
    }

    fn buffer(&self, cx: &mut Cx) -> Result<Value> {
        match self.buffer.cloned(cx) {
            buffer if buffer.is_unset() => bail!(cx, VALUE_ERROR, "I/O operation on uninitialized object"),
            buffer if buffer.is_null() => bail!(cx, VALUE_ERROR, "underlying buffer has been detached"),
            buffer => Ok(buffer),
        }
    }

    fn open(&self, cx: &mut Cx) -> Result<Value> {
        let buffer = self.buffer(cx)?;
        if match exact_payload::<Buffer>(&buffer) {
            Some(own) => own.is_closed(cx)?,
            None => is_closed(cx, &buffer)?,
        } {
            bail!(cx, VALUE_ERROR, "I/O operation on closed file.");
        }
        Ok(buffer)
    }

    fn set_encoding(&self, cx: &mut Cx, buffer: &Value, encoding: Str, handler: Str) -> Result<()> {
        let encoding = if encoding == "locale" { "utf-8".into() } else { encoding };
        let (native, mut coders) = (Encoding::named(&encoding), None);
        if native.is_none() {
            let codec = codec::lookup_for_text(cx, &encoding, "codecs.open()")?;
            let [encoder, decoder] = ["incrementalencoder", "incrementaldecoder"]
                .map(|maker| attribute::call_method(cx, &codec, maker, &[(&handler).into()]));
            let (encoder, is_past_start) = (encoder?, says(cx, buffer, "seekable")? && says(cx, buffer, "tell")?);
            is_past_start.then(|| attribute::call_method(cx, &encoder, "setstate", &[0.into()])).transpose()?;
            coders = Some((encoder, decoder?));
        }
        self.native.set(native);
        self.coders.set(cx, coders);
        self.names.set(cx, (encoding, handler));
        Ok(())
    }

    fn decoder_state(&self, cx: &mut Cx) -> Result<(usize, i64)> {
        let Some((_, decoder)) = self.coders.cloned(cx) else { return Ok((self.input.get(cx).undecoded.len(), 0)) };
        let (pending, flags) =
            attribute::call_method(cx, &decoder, "getstate", &[]).and_then(|state| split_state(cx, &state))?;
        Ok((protocol::length(cx, &pending)?, flags))
    }

    /// Decodes more, or all that is left, and says whether there may be more yet.
    fn fill(&self, cx: &mut Cx, wants_all: bool) -> Result<bool> {
        let (stream, waiting) = (self.buffer(cx)?, self.waiting(cx).len());
        if waiting == 0 {
            let (pending, flags) = self.decoder_state(cx)?;
            (self.input.get_mut(cx).since, self.input.get_mut(cx).flags) = ((pending, 0), flags);
        }
        let method =
            if !wants_all && attribute::find(cx, &stream, &"read1".into())?.is_some() { "read1" } else { "read" };
        let chunk =
            attribute::call_method(cx, &stream, method, (!wants_all).then(|| CHUNK.max(waiting).into()).as_slice())?;
        let Some(bytes) = buffer::try_read(cx, &chunk)?.map(|bytes| bytes.to_str()) else {
            bail!(
                cx,
                TYPE_ERROR,
                "underlying {method}() should have returned a bytes-like object, not '{}'",
                type_of(cx, &chunk).name
            )
        };
        let (is_last, handler) = (wants_all || bytes.is_empty(), self.names.get(cx).1.clone());
        let text = match (self.native.get(), self.coders.cloned(cx)) {
            (Some(encoding), _) => {
                let all = Str::concat(&self.input.get(cx).undecoded, &bytes);
                let (text, used) = encoding.decode(cx, &all, Some(&handler), is_last)?;
                self.input.get_mut(cx).undecoded = all.slice(used..all.len());
                text
            }
            (_, coders) => attribute::call_method(
                cx,
                &coders.map(|it| it.1).into(),
                "decode",
                &[Value::bytes(&bytes), is_last.into()],
            )
            .and_then(|it| Str::from_arg(cx, &it, 0))?,
        };
        cx.reserve(waiting + text.len(), 2)?;
        let input = self.input.get_mut(cx);
        (input.text, input.taken) = (Str::concat(&input.text.slice(input.taken..input.text.len()), &text), 0);
        input.since.0 += bytes.len();
        Ok(!is_last)
    }

    fn waiting<'a>(&'a self, cx: &'a Cx) -> &'a [u8] {
        let input = self.input.get(cx);
        &input.text[input.taken..]
    }

    fn take(&self, cx: &mut Cx, length: usize) -> Str {
        let input = self.input.get_mut(cx);
        (input.taken, input.since.1) = (input.taken + length, input.since.1 + length);
        input.text.slice(input.taken - length..input.taken)
    }

    fn read(&self, cx: &mut Cx, limit: Limit, by_line: bool) -> Result<Str> {
        self.open(cx)?;
        if !self.abilities.get().0 {
            return unsupported(cx, "not readable");
        }
        let (newline, mut has_more) = (self.newline.get(), true);
        let length = loop {
            let text = self.waiting(cx);
            let line = by_line.then(|| newline.line_length(text)).flatten();
            match newline.length_of(&text[..line.unwrap_or(text.len())], limit.0).or(line) {
                // A carriage return at the very end may be the first half of an ending.
                Some(length) if length < text.len() || !text.ends_with(b"\r") || !has_more => break length,
                None if !has_more => break text.len(),
                _ => has_more = self.fill(cx, !by_line && limit.0 == NO_LIMIT.0)?,
            }
        };
        Ok(newline.incoming(self.take(cx, length), &self.seen))
    }

    fn seekable(&self, cx: &mut Cx) -> Result<Value> {
        let buffer = self.open(cx)?;
        if says(cx, &buffer, "seekable")? { Ok(buffer) } else { unsupported(cx, "underlying stream is not seekable") }
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        WRAPPER.make_as(cx, class, Wrapper::default())
    }

    fn __init__(
        cx: &mut Cx,
        this: This,
        buffer: Value,
        encoding: Option<Str>,
        errors: Option<Str>,
        newline: Option<Newline>,
        line_buffering: Option<bool>,
        write_through: Option<bool>,
    ) -> Result<()> {
        this.set_encoding(
            cx,
            &buffer,
            encoding.unwrap_or_else(|| "utf-8".into()),
            errors.unwrap_or_else(|| "strict".into()),
        )?;
        this.abilities.set((says(cx, &buffer, "readable")?, says(cx, &buffer, "writable")?));
        this.newline.set(newline.unwrap_or_default());
        this.flushes_lines.set(line_buffering == Some(true));
        this.writes_through.set(write_through == Some(true));
        this.input.set(cx, Input::default());
        this.buffer.set(cx, buffer);
        Ok(())
    }

    fn reconfigure(
        cx: &mut Cx,
        this: This,
        #[named] encoding: Option<Str>,
        #[named] errors: Option<Str>,
        #[named] newline: Option<&Value>,
        #[named] line_buffering: Option<bool>,
        #[named] write_through: Option<bool>,
    ) -> Result<()> {
        if (encoding.is_some() || errors.is_some() || newline.is_some()) && !this.input.get(cx).text.is_empty() {
            return unsupported(cx, "It is not possible to set the encoding or newline of stream after the first read");
        }
        let (buffer, (old_encoding, old_handler)) = (this.open(cx)?, this.names.cloned(cx));
        attribute::call_method(cx, &buffer, "flush", &[])?;
        note_change(cx, &this);
        newline
            .map(|newline| Newline::from_arg(cx, newline, 3))
            .transpose()?
            .inspect(|&newline| this.newline.set(newline));
        line_buffering.inspect(|&wanted| this.flushes_lines.set(wanted));
        write_through.inspect(|&wanted| this.writes_through.set(wanted));
        match (encoding, errors) {
            (None, None) => Ok(()),
            (Some(encoding), None) => this.set_encoding(cx, &buffer, encoding, "strict".into()),
            (encoding, handler) => {
                this.set_encoding(cx, &buffer, encoding.unwrap_or(old_encoding), handler.unwrap_or(old_handler))
            }
        }
    }

    fn write(cx: &mut Cx, this: This, text: &Value) -> Result<usize> {
        let Some(text) = unbox(text).as_str() else {
            bail!(cx, TYPE_ERROR, "write() argument must be str, not {}", type_of(cx, text).name)
        };
        let (stream, outgoing, handler) =
            (this.open(cx)?, this.newline.get().outgoing(text.clone()), this.names.get(cx).1.clone());
        let bytes = match (this.native.get(), this.coders.cloned(cx)) {
            _ if !this.abilities.get().1 => return unsupported(cx, "not writable"),
            (Some(encoding), _) => encoding.encode(cx, &outgoing, Some(&handler))?,
            (_, coders) => attribute::call_method(cx, &coders.map(|it| it.0).into(), "encode", &[outgoing.into()])
                .and_then(|it| buffer::read(cx, &it))?
                .to_str(),
        };
        match exact_payload::<Buffer>(&stream) {
            Some(own) => own.write(cx, &bytes).map(drop),
            None => attribute::call_method(cx, &stream, "write", &[Value::bytes(bytes)]).map(drop),
        }?;
        if this.flushes_lines.get() && memchr::memchr2(b'\n', b'\r', text).is_some() {
            attribute::call_method(cx, &stream, "flush", &[])?;
        }
        this.input.set(cx, Input::default());
        Ok(text.char_count())
    }

    fn read(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Str> {
        this.read(cx, size, false)
    }

    fn readline(cx: &mut Cx, this: This, #[default(NO_LIMIT)] size: Limit) -> Result<Str> {
        this.read(cx, size, true)
    }

    fn flush(cx: &mut Cx, this: This) -> Result<Value> {
        this.open(cx).and_then(|buffer| attribute::call_method(cx, &buffer, "flush", &[]))
    }

    fn close(cx: &mut Cx, this: This) -> Result<()> {
        let buffer = this.buffer(cx)?;
        if is_closed(cx, &buffer)? {
            return Ok(());
        }
        note_change(cx, &this);
        let flushed = attribute::call_method(cx, &this.into(), "flush", &[]);
        finally(cx, flushed, |cx| attribute::call_method(cx, &buffer, "close", &[]))
    }

    fn detach(cx: &mut Cx, this: This) -> Result<Value> {
        note_change(cx, &this);
        attribute::call_method(cx, &(&this).into(), "flush", &[]).map(|_| this.buffer.replace(cx, Value::NULL))
    }

    /// An offset in bytes where that is enough. If not, the bits above it say how to decode from there.
    fn tell(cx: &mut Cx, this: This) -> Result<Value> {
        let buffer = this.seekable(cx)?;
        let end = attribute::call_method(cx, &buffer, "tell", &[]).and_then(|it| protocol::index(cx, &it))?;
        let (waiting, handler, (pending, flags)) =
            (Str::new(this.waiting(cx)), this.names.get(cx).1.clone(), this.decoder_state(cx)?);
        let (back, skipped, flags) =
            match this.native.get().filter(|_| handler == "strict" || handler == "surrogateescape") {
                _ if waiting.is_empty() => (pending, 0, flags),
                Some(encoding) => (pending + encoding.encode(cx, &waiting, Some(&handler))?.len(), 0, 0),
                None => (this.input.get(cx).since.0, this.input.get(cx).since.1, this.input.get(cx).flags),
            };
        Ok(int::from_big(
            cx,
            ((flags as u128) << 104 | (skipped as u128) << 64 | end.saturating_sub(back as i64).max(0) as u128).into(),
        ))
    }

    fn seek(cx: &mut Cx, this: This, cookie: Index, #[default(0)] whence: i64) -> Result<Value> {
        let (buffer, number) = (this.seekable(cx)?, cookie.get().big().into_owned());
        let cookie = match (whence, u128::try_from(&number)) {
            (1, Ok(0)) => return Self::tell(cx, this),
            (0, Ok(cookie)) | (2, Ok(cookie @ 0)) => cookie,
            (0, _) => bail!(cx, VALUE_ERROR, "negative seek position {number}"),
            (1 | 2, _) => {
                return unsupported(
                    cx,
                    &format!("can't do nonzero {}-relative seeks", if whence == 1 { "cur" } else { "end" }),
                );
            }
            _ => bail!(cx, VALUE_ERROR, "invalid whence ({whence}, should be 0, 1 or 2)"),
        };
        attribute::call_method(cx, &(&this).into(), "flush", &[])?;
        let position = attribute::call_method(cx, &buffer, "seek", &[(cookie as i64).into(), whence.into()])?;
        this.input.set(cx, Input::default());
        if let Some((encoder, decoder)) = this.coders.cloned(cx) {
            let state = Tuple::new([Value::bytes(""), ((cookie >> 104) as i64).into()]);
            for (coder, state) in [(encoder, Value::int(0)), (decoder, state.into())] {
                if cookie == 0 && position.as_int() == Some(0) {
                    attribute::call_method(cx, &coder, "reset", &[])
                } else {
                    attribute::call_method(cx, &coder, "setstate", &[state])
                }?;
            }
        }
        let skipped = (cookie >> 64) as usize & ((1 << 40) - 1);
        while this.waiting(cx).len() < skipped && this.fill(cx, false)? {}
        if this.waiting(cx).get(skipped).map_or(this.waiting(cx).len() < skipped, |next| next & 0xC0 == 0x80) {
            bail!(cx, OS_ERROR, "can't restore logical file position");
        }
        this.take(cx, skipped);
        Ok(if whence == 2 { position } else { int::from_big(cx, number) })
    }

    fn truncate(cx: &mut Cx, this: This, position: Option<Value>) -> Result<Value> {
        let position = position.filter(|it| !it.is_null()).map_or_else(|| Self::tell(cx, this.clone()), Ok)?;
        this.open(cx).and_then(|buffer| attribute::call_method(cx, &buffer, "truncate", &[position]))
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let (stream, mut text) = (Value::from(&this), String::new());
        for name in ["name", "mode", "encoding"] {
            if let Some(value) =
                errors::unless(cx, &errors::VALUE_ERROR, |cx| attribute::find(cx, &stream, &name.into()))?.flatten()
            {
                text += &format!(" {name}={}", protocol::repr(cx, &value)?);
            }
        }
        Ok(format!("<{}{text}>", class_name(cx, &stream)))
    }
}

#[builtins]
impl Getters {
    fn buffer(cx: &mut Cx, this: This) -> Option<Value> {
        this.buffer.get(cx).if_set().cloned()
    }

    fn encoding(cx: &mut Cx, this: This) -> Str {
        this.names.get(cx).0.clone()
    }

    fn errors(cx: &mut Cx, this: This) -> Str {
        this.names.get(cx).1.clone()
    }

    fn newlines(this: This) -> Value {
        this.seen.to_value()
    }

    fn line_buffering(this: This) -> bool {
        this.flushes_lines.get()
    }

    fn write_through(this: This) -> bool {
        this.writes_through.get()
    }
}
