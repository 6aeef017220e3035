//! How a request reaches CPython, and a call from there reaches its worker.
//!
//! CPython keeps its state by the system's threads and stacks, while Creole's threads and fibers are coroutines. So only
//! the worker that started CPython calls it directly, and only from its own stack. Any other caller has a *companion*:
//! a thread that makes its calls. A thread of CPython's own sends mail to the worker, which starts a thread to answer.

use crate::discovery::Installation;
use crate::message::{Message, Reply, Request, lock};
use crate::{ours, theirs, wake};
use creole_heap::{HashMap, Interrupter};
use creole_python_os::scheduler;
use creole_vm::{Cx, Raised, Result};
use rustix::event::{EventfdFlags, eventfd};
use std::cell::{Cell, OnceCell, RefCell};
use std::os::fd::{AsRawFd, OwnedFd};
use std::ptr::NonNull;
use std::rc::Rc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, TryRecvError, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

const ENDING: &str = "the program is ending";
const COMPANION_STACK: usize = 16 << 20;
/// Companions of coroutines that may have ended. Past this number the idle ones go.
const MOST_COMPANIONS: usize = 64;
/// Most answers come sooner than a sleeping thread could be woken.
const SPIN: Duration = Duration::from_micros(30);
const PATIENCE: Duration = Duration::from_millis(2);

/// What any thread may know of a worker.
pub struct Worker {
    pub number: u64,
    pub interrupter: Interrupter,
    pub thread: libc::pthread_t,
    mail: Mutex<Vec<(Line, Message)>>,
    /// Its objects that CPython has let go of, each with the number of times that it had been received.
    pub released: Mutex<Vec<(u64, u64)>>,
    pub has_released: AtomicBool,
}

static WORKERS: Mutex<Vec<Arc<Worker>>> = Mutex::new(Vec::new());

fn worker_numbered(number: u64) -> Option<Arc<Worker>> {
    lock(&WORKERS).get(number.wrapping_sub(1) as usize).cloned()
}

enum Down {
    Request(Request, Message),
    Answer(Reply),
}

enum Up {
    Reply(Reply),
    Call(Message),
}

/// A worker's end of a conversation with another thread.
struct Line {
    down: Sender<Down>,
    up: Receiver<Up>,
    bell: Arc<OwnedFd>,
}

struct FarEnd {
    worker: u64,
    down: Receiver<Down>,
    up: Sender<Up>,
    bell: Arc<OwnedFd>,
}

fn line(worker: u64) -> std::io::Result<(Line, FarEnd)> {
    let ((down, requests), (replies, up)) = (channel(), channel());
    let bell = Arc::new(eventfd(0, EventfdFlags::CLOEXEC | EventfdFlags::NONBLOCK)?);
    Ok((Line { down, up, bell: bell.clone() }, FarEnd { worker, down: requests, up: replies, bell }))
}

fn spin_for<T>(receiver: &Receiver<T>) -> std::result::Result<T, TryRecvError> {
    let start = Instant::now();
    loop {
        match receiver.try_recv() {
            Err(TryRecvError::Empty) if start.elapsed() < SPIN => std::hint::spin_loop(),
            outcome => return outcome,
        }
    }
}

/// A worker that waits, further up this thread's stack, for its own call of CPython.
struct Waiting<'a> {
    cx: &'a mut Cx,
    /// An exit that must go on once CPython returns.
    ending: Option<Raised>,
}

thread_local! {
    /// Set only while CPython itself runs within a direct call.
    static DIRECT: Cell<Option<(u64, NonNull<Waiting<'static>>)>> = const { Cell::new(None) };
    /// The innermost conversation whose requests this thread is answering.
    static FAR_END: RefCell<Option<Rc<FarEnd>>> = const { RefCell::new(None) };
}

impl FarEnd {
    fn send(&self, up: Up) {
        drop(self.up.send(up));
        let _unless_full = rustix::io::write(&self.bell, &1_u64.to_ne_bytes());
    }

    /// Answers requests until the worker's own answer comes. `remind` is called whenever that takes a while.
    fn converse(self: &Rc<Self>, remind: Option<&dyn Fn()>) -> Reply {
        let outer = FAR_END.replace(Some(self.clone()));
        let reply = loop {
            let next = spin_for(&self.down)
                .or_else(|_| self.down.recv_timeout(if remind.is_some() { PATIENCE } else { Duration::MAX }));
            match next {
                Ok(Down::Request(request, message)) => {
                    self.send(Up::Reply(theirs::perform(self.worker, request, message)))
                }
                Ok(Down::Answer(reply)) => break reply,
                Err(RecvTimeoutError::Timeout) => remind.into_iter().for_each(|remind| remind()),
                Err(RecvTimeoutError::Disconnected) => break Reply::Refused(ENDING),
            }
        };
        FAR_END.set(outer);
        reply
    }
}

/// The worker of a number. 0 stands for the one that the thread is working for, or else the first.
pub fn worker_meant(number: u64) -> u64 {
    let own =
        || FAR_END.with_borrow(|end| end.as_ref().map(|end| end.worker)).or(DIRECT.get().map(|(worker, _)| worker));
    if number == 0 { own().unwrap_or(1) } else { number }
}

pub fn release(worker: u64, number: u64, count: u64) {
    if let Some(worker) = worker_numbered(worker) {
        lock(&worker.released).push((number, count));
        worker.has_released.store(true, Ordering::Release);
    }
}

fn post(worker: &Worker, message: Message) -> Reply {
    // SAFETY: the function takes nothing.
    let is_own = worker.thread == unsafe { libc::pthread_self() };
    let Some((near, far)) =
        line(worker.number).ok().filter(|_| !is_own && STARTED_IN.get() == Some(&std::process::id()))
    else {
        return Reply::Refused("Creole cannot be called from here");
    };
    lock(&worker.mail).push((near, message));
    let remind = || {
        worker.interrupter.interrupt();
        // Mail for a thread that has ended is dropped, which ends the conversation.
        if !worker.interrupter.is_alive() {
            lock(&worker.mail).clear();
        } else if !lock(&worker.mail).is_empty() {
            wake::rouse(worker);
        }
    };
    remind();
    Rc::new(far).converse(Some(&remind))
}

/// Has a worker run a function of `_creole_side`. The calling thread is CPython's, and has given up its lock.
pub fn call_back(worker: u64, message: Message) -> Reply {
    if let Some((_, mut place)) = DIRECT.get().filter(|(own, _)| *own == worker) {
        let (direct, far_end) = (DIRECT.take(), FAR_END.take());
        wake::set_inside(false);
        // SAFETY: `directly` is waiting for CPython, and uses the record only afterwards. Taking it keeps others out.
        let Waiting { cx, ending } = unsafe { place.as_mut() };
        let reply = ending.is_none().then(|| ours::answer(cx, &message).map_err(|raised| *ending = Some(raised)).ok());
        wake::set_inside(true);
        DIRECT.set(direct);
        FAR_END.set(far_end);
        return reply.flatten().unwrap_or(Reply::Refused(ENDING));
    }
    match (FAR_END.with_borrow(|end| end.clone().filter(|end| end.worker == worker)), worker_numbered(worker)) {
        (Some(end), _) => (end.send(Up::Call(message)), end.converse(None)).1,
        (_, Some(worker)) => post(&worker, message),
        _ => Reply::Refused(ENDING),
    }
}

/// The process in which CPython was started. A child of it has none of its other threads.
static STARTED_IN: OnceLock<u32> = OnceLock::new();

#[derive(Default)]
pub struct Routes {
    worker: OnceCell<Arc<Worker>>,
    is_direct: Cell<bool>,
    /// By process and coroutine.
    lines: RefCell<HashMap<(u32, usize), Rc<Line>>>,
}

impl Routes {
    pub fn worker(&self) -> Option<&Worker> {
        self.worker.get().map(|worker| &**worker)
    }
}

/// Answers the mail that has come, each piece in a thread of its own.
fn open_mail(cx: &mut Cx) -> Result<bool> {
    let routes = cx.state::<Routes>();
    let mail = routes.worker().map(|worker| std::mem::take(&mut *lock(&worker.mail))).unwrap_or_default();
    let has_mail = !mail.is_empty();
    for (line, message) in mail {
        scheduler::spawn(cx, move |cx| {
            let (line, key) = (Rc::new(line), (std::process::id(), cx.coroutine_identity()));
            routes.lines.borrow_mut().insert(key, line.clone());
            let reply = ours::answer(cx, &message);
            routes.lines.borrow_mut().remove(&key);
            reply.map(|reply| drop(line.down.send(Down::Answer(reply))))
        })?;
    }
    Ok(has_mail)
}

/// Starts CPython unless another worker has, and lets this one reach it.
pub fn connect(cx: &mut Cx, installation: &Installation) -> std::result::Result<(), String> {
    static STARTED: OnceLock<std::result::Result<(), String>> = OnceLock::new();
    let routes = cx.state::<Routes>();
    let start = || {
        STARTED_IN.get_or_init(std::process::id);
        routes.is_direct.set(cx.coroutine_identity() == 0);
        if routes.is_direct.get() {
            return theirs::start(installation);
        }
        // CPython's main thread must last, and a coroutine's stack is not one that it could check.
        let (installation, (report, outcome)) = (installation.clone(), channel());
        let main = move || {
            drop(report.send(theirs::start(&installation)));
            loop {
                std::thread::park();
            }
        };
        std::thread::Builder::new()
            .stack_size(COMPANION_STACK)
            .spawn::<_, ()>(main)
            .map_err(|error| error.to_string())?;
        outcome.recv().map_err(|error| error.to_string())?
    };
    STARTED.get_or_init(start).clone()?;
    routes.worker.get_or_init(|| {
        let (mut workers, (mail, released, has_released)) = (lock(&WORKERS), Default::default());
        // SAFETY: the function takes nothing.
        let (number, thread) = (workers.len() as u64 + 1, unsafe { libc::pthread_self() });
        let worker = Arc::new(Worker { number, interrupter: Interrupter::new(), thread, mail, released, has_released });
        workers.push(worker.clone());
        routes.is_direct.get().then(|| wake::watch(worker.clone()));
        worker
    });
    cx.on_interrupt.insert("cpython", |cx| if open_mail(cx)? { scheduler::sleep(cx, Duration::ZERO) } else { Ok(()) });
    let python = cx.state::<creole_python_runtime::State>();
    python.on_wake.set(Some(|cx| open_mail(cx).map(drop)));
    python.method_finder.set(Some(ours::find_method));
    Ok(())
}

fn directly(cx: &mut Cx, worker: u64, request: Request, message: Message) -> Result<Reply> {
    let mut waiting = Waiting { cx, ending: None };
    DIRECT.set(Some((worker, NonNull::from(&mut waiting).cast())));
    wake::set_inside(true);
    let reply = theirs::perform(worker, request, message);
    wake::set_inside(false);
    DIRECT.set(None);
    waiting.ending.map_or(Ok(reply), Err)
}

fn companion(worker: u64) -> std::io::Result<Line> {
    let (near, far) = line(worker)?;
    let work = move || theirs::as_one_thread(|| drop(Rc::new(far).converse(None)));
    std::thread::Builder::new().name("cpython".into()).stack_size(COMPANION_STACK).spawn(work).map(|_| near)
}

impl Line {
    /// Other threads run meanwhile.
    fn request(&self, cx: &mut Cx, request: Request, message: Message) -> Result<Reply> {
        drop(self.down.send(Down::Request(request, message)));
        loop {
            match spin_for(&self.up) {
                Ok(Up::Reply(reply)) => return Ok(reply),
                Ok(Up::Call(message)) => drop(self.down.send(Down::Answer(ours::answer(cx, &message)?))),
                Err(TryRecvError::Disconnected) => {
                    return Ok(Reply::Refused("the thread that called CPython has ended"));
                }
                // The bell may have rung for what has been taken already, so it is silenced before the last look.
                Err(TryRecvError::Empty) if rustix::io::read(&self.bell, &mut [0; 8]).is_ok() => {}
                Err(TryRecvError::Empty) => {
                    scheduler::poll(cx, [(self.bell.as_raw_fd(), libc::POLLIN)], Some(PATIENCE * 25))?;
                    cx.poll()?;
                }
            }
        }
    }
}

#[inline]
pub fn request(cx: &mut Cx, worker: u64, request: Request, message: Message) -> Result<Reply> {
    let routes = cx.state::<Routes>();
    cx.check_depth()?;
    if routes.is_direct.get() && cx.coroutine_identity() == 0 {
        return directly(cx, worker, request, message);
    }
    let key = (std::process::id(), cx.coroutine_identity());
    let known = routes.lines.borrow().get(&key).cloned();
    let line = known.map_or_else(|| companion(worker).map(Rc::new), Ok);
    let line = line.map_err(|error| creole_python_runtime::types::os_error::raise(cx, &error, None))?;
    let mut lines = routes.lines.borrow_mut();
    if lines.insert(key, line.clone()).is_none() && lines.len() > MOST_COMPANIONS {
        lines.retain(|&(_, coroutine), line| coroutine == 0 || Rc::strong_count(line) > 1);
    }
    drop(lines);
    // A call that has been given up, as for Ctrl-C, may still be running, so its companion is of no more use.
    line.request(cx, request, message).inspect_err(|_| drop(routes.lines.borrow_mut().remove(&key)))
}
