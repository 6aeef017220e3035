//! An environment on another thread, which takes orders and answers each.

use crate::parcel::Parcel;
use crate::patiently;
use creole_heap::{Array, Interrupter, Native, Str, Trace, Untraced, Value};
use creole_php_runtime::{PHP, callable, convert, exception, include, session, settings, throw, throw_error};
use creole_php_support::list;
use creole_php_support::opaque::Opaque;
use creole_python_runtime::{PYTHON, import};
use creole_vm::{Cx, Output, Result, builtins};
use std::cell::{Cell, RefCell};
use std::io;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};

/// How much output may wait to be taken.
const MOST_OUTPUT: usize = 64 << 20;

type Answer = std::result::Result<Parcel, String>;

#[derive(Default)]
struct Shared {
    interrupter: OnceLock<Interrupter>,
    is_stopped: AtomicBool,
    output: Mutex<Vec<u8>>,
}

impl Shared {
    fn output(&self) -> MutexGuard<'_, Vec<u8>> {
        self.output.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

struct Printer(Arc<Shared>);

impl io::Write for Printer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut output = self.0.output();
        if output.len() + bytes.len() > MOST_OUTPUT {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            output.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The guest's side. Its owner knows that the environment has ended when this is dropped.
pub struct Post {
    /// Spelled as in `php.ini`.
    pub settings: Vec<(String, String)>,
    pub python_path: Vec<String>,
    orders: Receiver<Parcel>,
    answers: Sender<Answer>,
    shared: Arc<Shared>,
}

type Lodge = fn(&mut Cx, Post) -> io::Result<()>;

/// Finds a thread and a worker for a post, and calls [`Post::attend`] in a new environment there.
#[derive(Default)]
pub struct Lodging(pub Cell<Option<Lodge>>);

#[derive(Default)]
struct Current(RefCell<std::sync::Weak<Shared>>);

fn obey_stop(cx: &mut Cx) -> Result<()> {
    if !cx.state::<Current>().0.borrow().upgrade().is_some_and(|it| it.is_stopped.load(Ordering::SeqCst)) {
        return Ok(());
    }
    // Its shutdown functions must not run either.
    Interrupter::interrupt_self();
    Err(cx.abort(1))
}

fn in_python(cx: &mut Cx, function: &str, arguments: &[Value]) -> Result<Value> {
    let arguments = arguments.iter().map(|it| PYTHON.admit(cx, &PHP, it.clone())).collect::<Result<Vec<_>>>()?;
    import::call(cx, "_guest", function, &arguments).and_then(|result| PHP.admit(cx, &PYTHON, result))
}

/// One step of an order: its kind, and code, a path or the name of a function, and that function's arguments.
fn perform(cx: &mut Cx, step: &Array) -> Result<Value> {
    const REQUIRE: usize = 2;
    let step: Vec<_> = step.values().cloned().collect();
    let [kind, subject, arguments @ ..] = &step[..] else { return Ok(Value::NULL) };
    let (kind, text) = (convert::to_string(cx, kind)?, convert::to_string(cx, subject)?);
    match &kind[..] {
        b"php" => include::run(
            cx,
            creole_php_runtime::Source {
                starts_in_code: true,
                ..creole_php_runtime::Source::file("Environment code", &text)
            },
            None,
        ),
        b"python" => in_python(cx, "evaluate", &step[1..]),
        b"load" if text.ends_with(b".py") => in_python(cx, "load", &step[1..]),
        b"load" => include::include(cx, REQUIRE, &text.lossy(), None),
        _ => match callable::resolve(cx, subject)?.map_or_else(|_| in_python(cx, "find", &step[1..2]), Ok)? {
            function if function.is_null() => throw!(cx, "Error", "Call to undefined function {text}()"),
            function => creole_php_support::call_named(cx, "call_user_func_array", &[&[function], arguments].concat()),
        },
    }
}

fn describe(cx: &mut Cx, thrown: &Value) -> String {
    let message = thrown.as_object().and_then(|it| it.native()).map(|it| exception::details(cx, &it));
    let message = message.and_then(|details| details.map_err(|raised| cx.catch(raised)).ok());
    format!("{}: {}", convert::type_name(thrown), message.map(|it| it.message).unwrap_or_default())
}

impl Post {
    /// Takes over the output, and answers orders until there are no more or one ends the environment.
    pub fn attend(&self, cx: &mut Cx) {
        cx.output = Output::new(Box::new(Printer(self.shared.clone())));
        cx.state::<Current>().0.replace(Arc::downgrade(&self.shared));
        cx.on_interrupt.insert("guest", obey_stop);
        self.shared.interrupter.get_or_init(Interrupter::new);
        for order in &self.orders {
            let outcome = obey_stop(cx).and_then(|()| order.open(cx)).and_then(|steps| {
                let steps = steps.as_array().cloned().unwrap_or_default();
                let last =
                    steps.values().filter_map(Value::as_array).try_fold(Value::NULL, |_, step| perform(cx, step))?;
                Parcel::pack(cx, &last)
            });
            let answer = outcome.map_err(|raised| cx.catch(raised).map(|thrown| describe(cx, &thrown)));
            let (status, is_full) = (cx.take_exit_status(), cx.output.push().is_err());
            let answer = answer.map_err(|failure| match (failure, session(cx)) {
                (Ok(description), _) => description,
                (_, own) if own.has_failed => {
                    format!("Fatal error: {}", own.last_error.as_ref().map(|it| it.message.clone()).unwrap_or_default())
                }
                _ if is_full || self.shared.output().len() > MOST_OUTPUT / 2 => {
                    format!("It has printed more than {MOST_OUTPUT} bytes")
                }
                _ => format!("It has exited with status {}", status.unwrap_or(0)),
            });
            if self.answers.send(answer).is_err() || status.is_some() {
                break;
            }
        }
    }

    /// Lets the worker do other things, although the owner may still ask for a stop.
    pub fn leave(cx: &mut Cx) {
        cx.state::<Current>().0.take();
    }
}

struct Link {
    orders: RefCell<Option<Sender<Parcel>>>,
    answers: Receiver<Answer>,
    shared: Arc<Shared>,
}

impl Link {
    fn stop(&self) {
        self.shared.is_stopped.store(true, Ordering::SeqCst);
        self.shared.interrupter.get().inspect(|interrupter| interrupter.interrupt());
        self.orders.take();
    }
}

impl Drop for Link {
    fn drop(&mut self) {
        self.stop();
    }
}

/// The owner's side.
#[derive(Default, Trace)]
pub(crate) struct Guest(Untraced<std::cell::OnceCell<Link>>);

impl Opaque for Guest {
    const CLASS: &'static str = "__Guest";
}

fn failure(cx: &mut Cx, why: impl Into<Str>) -> creole_vm::Raised {
    throw_error(cx, "Creole\\Failure", why)
}

#[builtins]
impl Methods {
    fn start(cx: &mut Cx, this: Native<Guest>, chosen: Array) -> Result<()> {
        let quoted = |(name, value): &(String, String)| (name.clone(), format!("'{value}'"));
        let mut settings: Vec<_> = settings::of(cx).startup.iter().map(quoted).collect();
        for (name, value) in chosen.iter() {
            settings.push(quoted(&(
                convert::to_string(cx, &name.into())?.to_string(),
                convert::to_string(cx, value)?.to_string(),
            )));
        }
        let folders = cx.state::<creole_python_runtime::State>().path.items(cx).iter();
        let python_path = folders.filter_map(Value::as_str).map(ToString::to_string).collect();
        let ((order, orders), (answer, answers), shared) = (channel(), channel(), Arc::<Shared>::default());
        let post = Post { settings, python_path, orders, answers: answer, shared: shared.clone() };
        let lodged =
            cx.state::<Lodging>().0.get().map_or(Err(io::ErrorKind::Unsupported.into()), |lodge| lodge(cx, post));
        lodged.map_err(|error| failure(cx, format!("Cannot start a thread: {error}")))?;
        this.0.get_or_init(|| Link { orders: RefCell::new(Some(order)), answers, shared });
        Ok(())
    }

    fn order(cx: &mut Cx, this: Native<Guest>, steps: &Value) -> Result<()> {
        let order = Parcel::pack(cx, steps)?;
        let sent = this.0.get().and_then(|link| link.orders.borrow().as_ref()?.send(order).ok());
        sent.ok_or_else(|| failure(cx, "The environment has ended"))
    }

    /// A list of the next answer, which is empty if the environment has ended; null if the time is up first.
    fn answer(cx: &mut Cx, this: Native<Guest>, seconds: Option<f64>) -> Result<Option<Array>> {
        let Some(link) = this.0.get() else { return Ok(Some(Array::new())) };
        let next =
            |time| Some(link.answers.recv_timeout(time)).filter(|it| !matches!(it, Err(RecvTimeoutError::Timeout)));
        match patiently(cx, seconds, next)? {
            Some(Ok(Ok(parcel))) => parcel.open(cx).map(|value| Some(list![value])),
            Some(Ok(Err(why))) => Err(failure(cx, why)),
            ended => Ok(ended.map(|_| Array::new())),
        }
    }

    /// Lets the environment end once it has answered.
    fn dismiss(this: Native<Guest>) {
        this.0.get().map(|link| link.orders.take());
    }

    fn stop(this: Native<Guest>) {
        this.0.get().inspect(|link| link.stop());
    }

    fn output(cx: &mut Cx, this: Native<Guest>) -> Result<Str> {
        let output = this.0.get().map(|link| std::mem::take(&mut *link.shared.output())).unwrap_or_default();
        cx.reserve(output.len(), 1).map(|()| output.into())
    }
}
