//! PHP's `xmlwriter` extension: opening writers, and where their text goes.

mod calls;
mod machine;

use creole_heap::{Locked, Native, Object, PayloadKind, Str, Trace, Untraced, Value};
use creole_php_libxml::{construct, files, joined, require_filled};
use creole_php_markup::encoding::Charset;
use creole_php_runtime::{Library, NativeClass, class, names, resource, throw};
use creole_php_streams::handle::Open;
use creole_php_support::{OrFalse, Path, text::append, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};
use machine::Machine;
use std::cell::RefCell;

pub static LIBRARY: Library = Library {
    name: "xmlwriter",
    functions: &[Functions::BUILTINS, calls::Functions::BUILTINS, calls::OutputFunctions::BUILTINS],
    classes: &[include_str!("classes.php")],
    native_classes: &[
        NativeClass {
            name: "XMLWriter",
            payload: PayloadKind::defaulted::<State>(),
            methods: joined![Methods::BUILTINS, calls::Methods::BUILTINS, calls::OutputMethods::BUILTINS],
            static_methods: Statics::BUILTINS,
        },
        NativeClass {
            name: "__XMLWriterSink",
            payload: PayloadKind::of::<Sink>(),
            methods: OfSink::BUILTINS,
            static_methods: &[],
        },
    ],
    ..Library::EMPTY
};

/// A stream is written to once this many bytes wait.
const BUFFER: usize = 4000;

/// A stream, with what waits for it. It is an object of its own so that no subclass can replace its destructor.
#[derive(Trace)]
struct Sink {
    stream: Value,
    waiting: Locked<Str>,
}

impl Sink {
    /// Gives the number of bytes, or -1.
    fn flush(&self, cx: &mut Cx) -> Result<i64> {
        let waiting = self.waiting.replace(cx, Str::empty());
        let Some(open) = resource::of(&self.stream).and_then(|it| it.handle::<Open>()) else { return Ok(-1) };
        Ok(if waiting.is_empty() { 0 } else { open.write(cx, &waiting)?.map_or(-1, |count| count as i64) })
    }
}

#[builtins]
impl OfSink {
    fn __destruct(cx: &mut Cx, this: Native<Sink>) -> Result<()> {
        this.flush(cx).map(drop)
    }
}

#[derive(Default, Trace)]
struct State {
    machine: Untraced<RefCell<Option<Machine>>>,
    /// The text so far, if there is no sink.
    memory: Locked<Str>,
    sink: Locked<Option<Native<Sink>>>,
}

struct Writer(Native<State>);

impl FromArg<'_> for Writer {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let state = value
            .as_object()
            .and_then(Object::native::<State>)
            .ok_or_else(|| type_error(cx, index, "XMLWriter", value))?;
        if state.machine.borrow().is_none() {
            throw!(cx, "Error", "Invalid or uninitialized XMLWriter object");
        }
        Ok(Self(state))
    }
}

impl Writer {
    fn write(&self, cx: &mut Cx, work: impl FnOnce(&mut Machine) -> Option<()>) -> Result<bool> {
        let written = self.0.machine.borrow_mut().as_mut().map(|machine| {
            let (was_unmarked, is_done) = (machine.charset.is_none(), work(machine).is_some());
            let charset = machine.charset.unwrap_or(Charset::Utf8);
            (
                is_done,
                if was_unmarked { charset.mark() } else { b"" },
                charset.encode(std::mem::take(&mut machine.output)),
            )
        });
        let ((is_done, mark, text), sink) = (written.unwrap_or_default(), self.0.sink.cloned(cx));
        let buffer = sink.as_ref().map_or(&self.0.memory, |sink| &sink.waiting);
        let mut all = buffer.replace(cx, Str::empty());
        all.push(mark);
        append(cx, &mut all, &text)?;
        let is_full = all.len() >= BUFFER;
        buffer.set(cx, all);
        Ok(sink.filter(|_| is_full).map(|sink| sink.flush(cx)).transpose()? != Some(-1) && is_done)
    }
}

/// Gives the text of a writer to memory, or the number of bytes that went to a stream.
fn flush(cx: &mut Cx, writer: &Writer, empties: bool) -> Result<Value> {
    match writer.0.sink.cloned(cx) {
        Some(sink) => sink.flush(cx).map(Value::from),
        None if empties => Ok(writer.0.memory.replace(cx, Str::empty()).into()),
        None => Ok(writer.0.memory.cloned(cx).into()),
    }
}

fn open(cx: &mut Cx, object: Object, stream: Option<Value>) -> Object {
    if let Some(state) = object.payload::<State>() {
        let sink = stream.map(|stream| {
            Object::with(names::builtin_class(cx, "__XMLWriterSink").shape, Sink { stream, waiting: Locked::default() })
        });
        state.machine.replace(Some(Machine::new()));
        state.memory.set(cx, Str::empty());
        state.sink.set(cx, sink);
    }
    object
}

fn has_folder(path: &str) -> bool {
    let local = path.strip_prefix("file://localhost").or(path.strip_prefix("file://"));
    let folder = |path| std::path::Path::new(path).parent().is_some_and(|it| it.as_os_str().is_empty() || it.exists());
    local.map_or_else(|| creole_php_markup::uri::has_scheme(path) || folder(path), folder)
}

/// Warns if it cannot, unless it is to throw.
fn stream_at(cx: &mut Cx, uri: &Path, index: usize, throws: bool) -> Result<Option<Value>> {
    require_filled(cx, index, &***uri)?;
    match uri.len() < files::LONGEST_PATH && has_folder(&uri.lossy()) {
        true => Ok(files::open_to_write(cx, &uri.lossy())?.map(|open| open.into_resource(cx))),
        false if throws => Err(value_error(cx, index, "must resolve to a valid file path")),
        false => warning(cx, "Unable to resolve file path").map(|()| None),
    }
}

fn new(cx: &mut Cx, stream: Option<Value>) -> Result<Object> {
    let class = names::builtin_class(cx, "XMLWriter");
    class::blank_instance(cx, class).map(|object| open(cx, object, stream))
}

#[builtins]
impl Functions {
    fn xmlwriter_open_memory(cx: &mut Cx) -> Result<Object> {
        new(cx, None)
    }

    fn xmlwriter_open_uri(cx: &mut Cx, uri: Path) -> Result<Value> {
        stream_at(cx, &uri, 0, false)?.map(|stream| new(cx, Some(stream))).transpose().map(OrFalse::or_false)
    }
}

#[builtins]
impl Methods {
    fn openMemory(cx: &mut Cx, this: Object) -> bool {
        open(cx, this, None);
        true
    }

    fn openUri(cx: &mut Cx, this: Object, uri: Path) -> Result<bool> {
        Ok(stream_at(cx, &uri, 1, false)?.map(|stream| open(cx, this, Some(stream))).is_some())
    }
}

#[builtins]
impl Statics {
    fn toMemory(cx: &mut Cx, class: &Value) -> Result<Object> {
        construct(cx, class).map(|object| open(cx, object, None))
    }

    fn toUri(cx: &mut Cx, class: &Value, uri: Path) -> Result<Object> {
        let Some(stream) = stream_at(cx, &uri, 1, true)? else {
            throw!(cx, "Error", "Could not construct libxml writer")
        };
        construct(cx, class).map(|object| open(cx, object, Some(stream)))
    }

    fn toStream(cx: &mut Cx, class: &Value, stream: &Value) -> Result<Object> {
        files::require_stream(cx, stream)?;
        construct(cx, class).map(|object| open(cx, object, Some(stream.clone())))
    }
}
