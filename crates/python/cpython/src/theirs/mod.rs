//! CPython's side: starting it, answering requests, and calling back. Nothing here touches Creole's heap.

mod api;
mod buffers;
mod convert;
mod object;

use crate::discovery::Installation;
use crate::message::{Message, Reference, Reply, Request, Token, lock};
use crate::route;
use api::{API, Api, MethodDefinition, Raw, api};
use convert::{Values, Writer};
use creole_heap::HashMap;
use object::{Gil, Object, Result};
use std::ffi::CStr;
use std::sync::{Arc, LazyLock, Mutex, OnceLock};

const MOST_NAMES: usize = 10_000;
/// Loads the two modules, which come as text, and gives the second.
const BOOTSTRAP: &str = r#"
import sys
for name, source in sources:
    module = sys.modules[name] = type(sys)(name)
    exec(compile(source, "<creole>/" + name + ".py", "exec"), vars(module))
"#;

static SIDE: OnceLock<Arc<Reference>> = OnceLock::new();
/// The addresses of the static types of functions and methods that are written in Python.
static WRITTEN_KINDS: OnceLock<Vec<usize>> = OnceLock::new();

/// A name as a string that CPython's caches of attributes know by its address.
fn name<'a>(gil: Gil<'a>, spelling: &[u8]) -> Result<Object<'a>> {
    type Names = HashMap<Box<[u8]>, Arc<Reference>>;
    static KNOWN: LazyLock<Mutex<Names>> = LazyLock::new(Mutex::default);
    if let Some(known) = lock(&KNOWN).get(spelling) {
        return Ok(gil.referred(known));
    }
    let (name, mut known) = (gil.interned(spelling)?, lock(&KNOWN));
    if known.len() < MOST_NAMES {
        known.insert(spelling.into(), name.clone().into_reference());
    }
    Ok(name)
}

/// A function of `_cpython_side`.
fn side<'a>(gil: Gil<'a>, function: &[u8]) -> Result<Object<'a>> {
    gil.referred(SIDE.get().expect("CPython has started")).attribute(&name(gil, function)?)
}

fn answer<'a>(gil: Gil<'a>, worker: u64, request: Request, message: Message) -> Result<Message> {
    let (mut values, mut writer) = (Values::new(gil, &message), Writer::new(gil, worker));
    let result = match request {
        Request::Call(count) => values.read().and_then(|callee| values.call(callee, count)),
        Request::Method(count) => values.read()?.attribute(&values.read()?).and_then(|it| values.call(it, count)),
        Request::Side(count) => side(gil, values.reader.take().1).and_then(|callee| values.pass_to(&callee, count)),
        Request::Attribute => name(gil, values.reader.take().1).and_then(|name| values.read()?.attribute(&name)),
        Request::Special(count) => {
            let (name, receiver) = (name(gil, values.reader.take().1)?, values.read()?);
            values.pass_after(&receiver.class().attribute(&name)?, receiver, count)
        }
        Request::Memory => {
            let view = side(gil, b"view_of").and_then(|callee| values.pass_to(&callee, 1))?;
            writer.message.tokens.push(Token::Memory(Box::new(buffers::memory_of(view)?)));
            return Ok(writer.message);
        }
    };
    let result = result?;
    drop(values);
    writer.message = message.emptied();
    writer.write(result, 0).map(|()| writer.message)
}

/// Answers a worker's request, on the calling thread.
pub fn perform(worker: u64, request: Request, message: Message) -> Reply {
    Gil::with(|gil| {
        gil.release_dropped();
        let mut failed = match answer(gil, worker, request, message) {
            Ok(result) => return Reply::Returned(result),
            Err(failed) => failed,
        };
        // An exception that cannot cross gives way to the one that says why.
        for _ in 0..2 {
            let mut writer = Writer::new(gil, worker);
            match writer.write(gil.catch(failed), 0) {
                Ok(()) => return Reply::Raised(writer.message),
                Err(again) => failed = again,
            }
        }
        gil.ignore(failed);
        Reply::Refused("CPython has raised an exception that cannot leave it")
    })
}

/// Keeps CPython's state for the calling thread, such as its thread-local variables, from one request to the next.
pub fn as_one_thread(work: impl FnOnce() + Send) {
    Gil::with(|gil| gil.released(work));
}

/// Takes a worker's number or 0 for the caller's own, the name of a function of `_creole_side`, and its arguments.
/// Gives a pair: whether that has returned, and its result or its exception. For a refusal they are `None` and the reason.
fn call_back<'a>(gil: Gil<'a>, arguments: &Object<'a>) -> Result<Object<'a>> {
    let mut arguments = arguments.items()?;
    let worker = route::worker_meant(arguments.next().and_then(|number| number.as_int()).unwrap_or(0) as u64);
    let mut writer = Writer::new(gil, worker);
    arguments.try_for_each(|argument| writer.write(argument, 0))?;
    let message = std::mem::take(&mut writer.message);
    let pair = match gil.released(|| route::call_back(worker, message)) {
        Reply::Returned(result) => [gil.bool(true), Values::new(gil, &result).read()?],
        Reply::Raised(exception) => [gil.bool(false), Values::new(gil, &exception).read()?],
        Reply::Refused(reason) => [gil.none(), gil.text(reason.as_bytes())?],
    };
    gil.release_dropped();
    let mut pair = pair.into_iter();
    gil.tuple(2, || Ok(pair.next().expect("there are two")))
}

/// Takes a worker's number, the number of one of its objects, and how many times that has been received.
fn release<'a>(gil: Gil<'a>, arguments: &Object<'a>) -> Result<Object<'a>> {
    let numbers: Vec<_> = arguments.items()?.filter_map(|number| number.as_int()).collect();
    let &[worker, number, count] = &numbers[..] else { return Err(gil.refuse(false, c"three numbers are needed")) };
    route::release(worker as u64, number as u64, count as u64);
    Ok(gil.none())
}

macro_rules! function {
    ($gil:expr, $name:literal, $work:ident) => {{
        unsafe extern "C" fn entry(_: Raw, arguments: Raw) -> Raw {
            // SAFETY: CPython calls this with its lock, and with a live tuple.
            let (gil, arguments) = unsafe { (Gil::assumed(), Gil::assumed().shared(arguments as usize)) };
            $work(gil, &arguments).map_or(std::ptr::null_mut(), Object::into_raw)
        }
        define($gil, $name, entry)
    }};
}

fn define<'a>(
    gil: Gil<'a>,
    name: &'static CStr,
    function: unsafe extern "C" fn(Raw, Raw) -> Raw,
) -> Result<Object<'a>> {
    const TAKES_TUPLE: std::ffi::c_int = 1;
    let definition =
        MethodDefinition { name: name.as_ptr(), function, flags: TAKES_TUPLE, documentation: std::ptr::null() };
    // SAFETY: the definition is never freed, and its flags fit its function.
    unsafe {
        gil.owned((api().PyCFunction_NewEx)(
            Box::leak(Box::new(definition)),
            std::ptr::null_mut(),
            std::ptr::null_mut(),
        ))
    }
}

fn bootstrap(gil: Gil<'_>) -> Result<()> {
    let (sources, names) = (gil.list()?, gil.dict()?);
    for module in ["_crossing", "_cpython_side"] {
        let mut pair =
            [module.as_bytes(), creole_python_library::source(&format!("{module}.py")).unwrap_or_default()].into_iter();
        sources.append(&gil.tuple(2, || gil.text(pair.next().unwrap_or_default()))?)?;
    }
    names.insert(&name(gil, b"sources")?, &sources)?;
    gil.import(c"builtins")?.attribute(&name(gil, b"exec")?)?.call(&[gil.text(BOOTSTRAP.as_bytes())?, names])?;
    let module = gil.import(c"_cpython_side")?;
    SIDE.get_or_init(|| module.into_reference());
    let kinds = side(gil, b"written_kinds")?.items()?.map(|kind| kind.address()).collect();
    WRITTEN_KINDS.get_or_init(|| kinds);
    let natives =
        [function!(gil, c"call_back", call_back)?, function!(gil, c"release", release)?, buffers::exporter(gil)?];
    side(gil, b"start")?.call(&[&natives[..], &[gil.int(crate::wake::signal().into())?]].concat()).map(drop)
}

/// Loads CPython, and makes the calling thread its main one. Call it once.
pub fn start(installation: &Installation) -> std::result::Result<(), String> {
    // SAFETY: a CPython has named this as its library.
    let loaded = unsafe { Api::load(&installation.library) }.map_err(|error| error.to_string())?;
    let api = API.get_or_init(|| loaded);
    let program: Vec<_> = installation.executable.chars().map(u32::from).chain([0]).collect();
    // SAFETY: CPython is set up before it is initialised, with a name that is never freed. Initialising leaves the thread
    // with the lock, which it gives up at the end. The records for the signal are filled before they are read.
    unsafe {
        let mut interrupt: libc::sigaction = std::mem::zeroed();
        libc::sigaction(libc::SIGINT, std::ptr::null(), &raw mut interrupt);
        *(api.Py_UTF8Mode as *mut std::ffi::c_int) = 1;
        (api.Py_SetProgramName)(program.leak().as_ptr());
        (api.Py_InitializeEx)(0);
        let gil = Gil::assumed();
        let outcome = bootstrap(gil).map_err(|failed| {
            let exception = gil.catch(failed);
            let text = name(gil, b"__repr__")
                .and_then(|name| exception.attribute(&name)?.call(&[])?.with_text(<[u8]>::to_vec));
            String::from_utf8_lossy(&text.unwrap_or_default()).into_owned()
        });
        // Importing `signal` takes over Ctrl-C, which stays Creole's.
        libc::sigaction(libc::SIGINT, &raw const interrupt, std::ptr::null_mut());
        (api.PyEval_SaveThread)();
        outcome
    }
}
