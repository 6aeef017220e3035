//! Running pieces of code, one after another, with the same names and limits.

use crate::{Error, Language, Module, Program, Value, Worker, php};
use creole_bytecode::file;
use creole_heap::{Interrupter, Value as Guest};
use creole_php_runtime::{PHP, Source, callable, convert, exception, include, names, session, throw};
use creole_python_runtime::{PYTHON, import, protocol};
use creole_vm::{Cx, Output};
use std::cell::{Cell, RefCell};
use std::io;
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, channel};
use std::time::{Duration, Instant};

/// What an [`Environment`] may use, and where its output goes. Start from the default, which has no limits.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Limits {
    /// The most bytes of heap, and apart from that of captured output that waits to be taken.
    pub memory: Option<usize>,
    /// The longest that each call may take by the clock. A system call that blocks is not cut short.
    pub time: Option<Duration>,
    /// Whether output is kept for [`Environment::take_output`], rather than given to the worker's writer.
    pub captures_output: bool,
    /// PHP's ini settings, spelled as in `php.ini`.
    pub settings: Vec<(String, String)>,
}

struct Capture(Rc<RefCell<Vec<u8>>>, Option<usize>);

impl io::Write for Capture {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut captured = self.0.borrow_mut();
        if self.1.is_some_and(|most| captured.len() + bytes.len() > most) {
            Err(io::ErrorKind::StorageFull.into())
        } else {
            captured.write(bytes)
        }
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

#[derive(Default)]
struct Deadline(Cell<Option<Instant>>);

impl Deadline {
    fn has_passed(cx: &mut Cx) -> bool {
        cx.state::<Self>().0.get().is_some_and(|deadline| deadline <= Instant::now())
    }

    /// It is apart from the environment's alarm, which a program can set itself.
    fn keep<T>(cx: &mut Cx, time: Option<Duration>, work: impl FnOnce(&mut Cx) -> T) -> T {
        let Some(time) = time else { return work(cx) };
        cx.state::<Self>().0.set(Instant::now().checked_add(time));
        cx.on_interrupt.insert("deadline", |cx| if Self::has_passed(cx) { Err(cx.abort(1)) } else { Ok(()) });
        let ((_done, waiting), interrupter) = (channel::<()>(), Interrupter::new());
        std::thread::spawn(move || {
            let mut wait = time;
            // What runs while the environment ends must stop too.
            while waiting.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                interrupter.interrupt();
                wait = Duration::from_millis(10);
            }
        });
        let result = work(cx);
        cx.state::<Self>().0.take();
        result
    }
}

/// The global names, the settings and the output of one script. Dropping it runs its shutdown functions and destructors.
///
/// Its limits stop runaway code. They are no sandbox: code may still reach files, the network and other programs.
pub struct Environment<'a> {
    worker: &'a mut Worker,
    time: Option<Duration>,
    captured: Rc<RefCell<Vec<u8>>>,
    /// The worker's own output, while this captures.
    displaced: Option<Output>,
    has_ended: bool,
}

impl Worker {
    /// Starts an environment. It sees nothing of earlier ones, except the Python modules that they have imported.
    pub fn environment(&mut self, limits: &Limits) -> Environment<'_> {
        let (cx, captured) = (self.begin(Language::Php, true), Rc::default());
        let program = Program::new(Language::Php, "", Vec::new());
        php::prepare(cx, &program);
        crate::python::prepare(cx, &program);
        let memory = limits.memory.map_or("-1".into(), |bytes| bytes.to_string());
        let own = [("display_errors", "stderr"), ("memory_limit", &memory), ("max_memory_limit", &memory)];
        let own = own.map(|(name, value)| (name.to_owned(), value.to_owned()));
        php::apply_settings(cx, &[&own[..], &limits.settings].concat());
        let capture = || Output::new(Box::new(Capture(Rc::clone(&captured), limits.memory)));
        let displaced = limits.captures_output.then(|| std::mem::replace(&mut cx.output, capture()));
        Environment { worker: self, time: limits.time, captured, displaced, has_ended: false }
    }
}

fn in_python(cx: &mut Cx, function: &str, arguments: &[Guest]) -> creole_vm::Result<Guest> {
    import::call(cx, "_guest", function, arguments)
}

/// The error that an exception stands for, unless describing it ends the program.
fn thrown(cx: &mut Cx, exception: &Guest) -> creole_vm::Result<Error> {
    if creole_python_runtime::errors::SYSTEM_EXIT.is_instance(cx, exception) {
        let status = creole_python_runtime::report::uncaught(cx, exception);
        return Err(cx.exit(status));
    }
    let message = match exception.as_object().and_then(|it| it.native()).map(|it| exception::details(cx, &it)) {
        Some(Ok(details)) => details.message.to_string(),
        Some(Err(raised)) => cx.catch(raised).map(|_| String::new())?,
        None => String::new(),
    };
    Ok(Error::Thrown { class: convert::type_name(exception).to_string(), message })
}

impl Environment<'_> {
    pub(crate) fn attempt<T>(&mut self, work: impl FnOnce(&mut Cx) -> creole_vm::Result<T>) -> Result<T, Error> {
        if self.has_ended {
            return Err(Error::Ended);
        }
        Deadline::keep(&mut self.worker.cx, self.time, |cx| {
            let outcome = work(cx).map_err(|raised| cx.catch(raised).and_then(|exception| thrown(cx, &exception)));
            let (status, is_full) = (cx.take_exit_status(), cx.output.push().is_err());
            self.has_ended = status.is_some() || is_full;
            let fatal = Some(session(cx))
                .filter(|it| it.has_failed)
                .and_then(|it| Some(it.last_error.as_ref()?.message.to_string()));
            match outcome {
                _ if is_full || status == Some(creole_vm::BROKEN_PIPE) => {
                    Err(Error::Fatal("The output cannot be written".into()))
                }
                Ok(result) => Ok(result),
                Err(Ok(error)) => Err(error),
                Err(Err(_)) if Deadline::has_passed(cx) => Err(Error::Timeout),
                Err(Err(_)) => Err(fatal.map_or(Error::Exited(status.unwrap_or(0)), Error::Fatal)),
            }
        })
    }

    /// Runs PHP statements as `eval` does, and gives what they `return`.
    pub fn php(&mut self, code: &str) -> Result<Value, Error> {
        // A box needs room before it for what its parser is given in the marker's place.
        let code = format!("  {code}");
        let source = Source { starts_in_code: true, ..Source::file("Environment code", code.as_bytes()) };
        self.attempt(|cx| include::run(cx, source, None).and_then(|result| Value::from_guest(cx, &PHP, &result)))
    }

    /// Runs Python in the module `__main__`. If the code is one expression, it gives its value.
    pub fn python(&mut self, code: &str) -> Result<Value, Error> {
        self.attempt(|cx| {
            in_python(cx, "evaluate", &[code.into()]).and_then(|result| Value::from_guest(cx, &PYTHON, &result))
        })
    }

    /// Calls a function of PHP (`f`, `Class::method`), of Python's `__main__` (`f`) or of a module (`module:f`).
    pub fn call(&mut self, function: &str, arguments: &[Value]) -> Result<Value, Error> {
        self.attempt(|cx| {
            let (callee, language) = match callable::resolve(cx, &function.into())? {
                Ok(callee) => (callee, &PHP),
                Err(_) => (in_python(cx, "find", &[function.into()])?, &PYTHON),
            };
            if callee.is_null() {
                throw!(cx, "Error", "Call to undefined function {function}()");
            }
            let arguments =
                arguments.iter().map(|it| it.to_guest(cx, language)).collect::<creole_vm::Result<Vec<_>>>()?;
            cx.call_positional(language, &callee, None, &arguments)
                .and_then(|result| Value::from_guest(cx, language, &result))
        })
    }

    /// Sets a global variable of PHP, or one of Python's `__main__`.
    pub fn set(&mut self, language: Language, name: &str, value: impl Into<Value>) -> Result<(), Error> {
        self.attempt(|cx| match (value.into().to_guest(cx, language.rules())?, language) {
            (value, Language::Php) => {
                names::global(cx, &name.into()).set(cx, value);
                Ok(())
            }
            (value, Language::Python) => {
                in_python(cx, "names", &[]).and_then(|all| protocol::set_item(cx, &all, &name.into(), value))
            }
        })
    }

    /// The value of such a variable; null if it is not set.
    pub fn get(&mut self, language: Language, name: &str) -> Result<Value, Error> {
        self.attempt(|cx| {
            let value = match language {
                Language::Php => names::global(cx, &name.into()).get(cx).clone(),
                Language::Python => in_python(cx, "names", &[])?
                    .as_dict()
                    .and_then(|all| all.find(cx, name))
                    .cloned()
                    .unwrap_or_default(),
            };
            Value::from_guest(cx, language.rules(), &value)
        })
    }

    fn decoded(&mut self, program: &Program) -> Result<Vec<u8>, Error> {
        match program.language {
            Language::Php => Ok(program.source.clone()),
            Language::Python => {
                self.attempt(|cx| Ok(import::decode_source(cx, &program.path, &program.source)?.into()))
            }
        }
    }

    /// Loads a source or a compiled file, and runs none of it.
    pub fn load(&mut self, program: &Program) -> Result<Module, Error> {
        let path = program.full_path();
        if file::is_compiled(&path) {
            return file::verified(&path, &program.source)
                .map(Module::new)
                .map_err(|why| Error::unreadable(&path, why));
        }
        let text = self.decoded(program)?;
        let unit =
            program.language.compile(&path, &text).map_err(|problem| Error::syntax(&program.path, &text, problem))?;
        Ok(Module::new(std::sync::Arc::unwrap_or_clone(unit)))
    }

    /// The bytes of a source's compiled file. Unless it is `stripped`, that holds the source too, for traces.
    pub fn compile(&mut self, program: &Program, stripped: bool) -> Result<Vec<u8>, Error> {
        let (text, path) = (self.decoded(program)?, &program.path);
        let name = std::path::Path::new(path).file_name().unwrap_or_default().to_string_lossy();
        file::write(&name, &text, !stripped, |placeholder| {
            let unit = program.language.compile(placeholder, &text).map_err(|problem| {
                // The message may mention the path.
                Error::syntax(path, &text, program.language.compile(path, &text).err().unwrap_or(problem))
            })?;
            unit.verify_all().map_err(|why| Error::unreadable(path, why))?;
            Ok(std::sync::Arc::unwrap_or_clone(unit))
        })
    }

    /// What has been captured since the last call of this.
    pub fn take_output(&mut self) -> Vec<u8> {
        self.captured.take()
    }

    /// Ends it as dropping does, and gives the captured output that has not been taken.
    pub fn finish(self) -> Vec<u8> {
        let captured = self.captured.clone();
        drop(self);
        captured.take()
    }
}

impl Drop for Environment<'_> {
    fn drop(&mut self) {
        let cx = &mut *self.worker.cx;
        Deadline::keep(cx, self.time, |cx| php::wind_up(cx, None));
        drop(cx.output.finish());
        self.displaced.take().into_iter().for_each(|output| cx.output = output);
        self.worker.end();
    }
}
