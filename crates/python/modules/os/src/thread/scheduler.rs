//! Threads are coroutines of the worker. The main thread runs the others whenever it waits or its turn ends.

use crate::checked;
use creole_heap::{Interrupter, Value};
use creole_python_runtime::types::os_error;
use creole_python_runtime::{State, ThreadState, bail, errors};
use creole_vm::{Coroutine, Cx, FrameRef, Result};
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use std::sync::mpsc::{RecvTimeoutError, Sender, channel};
use std::time::{Duration, Instant};

const MAIN_IDENTITY: usize = 1;
/// For a thread's frames. It counts toward a limit on the process's data, although little of it is touched.
const FRAME_ROOM: usize = 16 << 20;

/// What a thread waits for. Any one of its parts ends the wait.
#[derive(Default)]
pub struct Waiter {
    is_woken: Cell<bool>,
    deadline: Option<Instant>,
    descriptors: RefCell<Vec<libc::pollfd>>,
}

struct Thread {
    identity: usize,
    /// The environment that started it.
    environment: u64,
    coroutine: Coroutine,
    /// The coroutine's own identity, once it has started.
    switch: Cell<usize>,
    waiter: RefCell<Rc<Waiter>>,
    state: RefCell<ThreadState>,
    captures: RefCell<creole_vm::Captures>,
    /// Its innermost frame, while another thread runs.
    frame: Cell<Option<FrameRef>>,
}

#[derive(Default)]
struct Scheduler {
    /// All but the main thread.
    threads: RefCell<Vec<Rc<Thread>>>,
    running: RefCell<Option<Rc<Thread>>>,
    main_frame: Cell<Option<FrameRef>>,
    started: Cell<usize>,
    /// The thread that forked this process, unless the main one did. The main one then only runs the others.
    successor: Cell<Option<usize>>,
    turn: Cell<Option<Duration>>,
    ticker: RefCell<Option<Ticker>>,
}

/// A thread that ends a turn now and then. It is gone once this has been dropped.
struct Ticker(Sender<()>, Option<std::thread::JoinHandle<()>>);

impl Drop for Ticker {
    fn drop(&mut self) {
        let _unless_ended = self.0.send(());
        self.1.take().map(std::thread::JoinHandle::join);
    }
}

/// Does something, such as a fork, while the ticker's thread cannot hold any of the process's locks.
pub fn without_ticker<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> Result<T> {
    cx.state::<Scheduler>().ticker.take();
    let result = work(cx);
    (count(cx) > 0).then(|| start_ticker(cx)).transpose().map(|_| result)
}

fn running(cx: &mut Cx) -> Option<Rc<Thread>> {
    cx.state::<Scheduler>().running.borrow().clone()
}

pub fn identity(cx: &mut Cx) -> usize {
    running(cx).map_or(MAIN_IDENTITY, |thread| thread.identity)
}

pub fn main_identity(cx: &mut Cx) -> usize {
    cx.state::<Scheduler>().successor.get().unwrap_or(MAIN_IDENTITY)
}

/// Leaves only the running thread, in a child process. The others keep what they hold, and never run again.
pub fn forget_others(cx: &mut Cx) {
    let (scheduler, own) = (cx.state::<Scheduler>(), running(cx));
    scheduler.successor.set(own.as_ref().map(|thread| thread.identity));
    std::mem::forget(scheduler.threads.replace(own.into_iter().collect()));
    super::forget_handles(cx);
}

/// The number of threads besides the main one.
pub fn count(cx: &mut Cx) -> usize {
    cx.state::<Scheduler>().threads.borrow().len()
}

/// Changes the state of each thread but the running one, whose record holds the main thread's meanwhile.
pub fn change_others(cx: &mut Cx, change: impl Fn(&mut ThreadState)) {
    cx.state::<Scheduler>().threads.borrow().iter().for_each(|thread| change(&mut thread.state.borrow_mut()));
}

/// Each thread's identity and innermost frame.
pub fn frames(cx: &mut Cx) -> Vec<(usize, FrameRef)> {
    let (scheduler, own) = (cx.state::<Scheduler>(), identity(cx));
    let threads = scheduler.threads.borrow();
    let others = threads.iter().map(|thread| (thread.identity, thread.frame.get()));
    let all = others.chain([(MAIN_IDENTITY, scheduler.main_frame.get())]);
    all.filter_map(|(identity, frame)| Some((identity, if identity == own { cx.current_frame() } else { frame }?)))
        .collect()
}

pub fn turn(cx: &mut Cx) -> Duration {
    cx.state::<Scheduler>().turn.get().unwrap_or(Duration::from_millis(5))
}

pub fn set_turn(cx: &mut Cx, turn: Duration) -> Result<()> {
    let scheduler = cx.state::<Scheduler>();
    scheduler.turn.set(Some(turn));
    scheduler.ticker.take().map_or(Ok(()), |_| start_ticker(cx))
}

fn start_ticker(cx: &mut Cx) -> Result<()> {
    let ((stop, stopped), interrupter, turn) = (channel(), Interrupter::new(), turn(cx));
    let tick = move || {
        while stopped.recv_timeout(turn) == Err(RecvTimeoutError::Timeout) {
            interrupter.interrupt();
        }
    };
    let Ok(thread) = std::thread::Builder::new().name("turns".into()).spawn(tick) else {
        bail!(cx, RUNTIME_ERROR, "can't start new thread")
    };
    cx.on_interrupt.insert("threads", end_turn);
    cx.state::<Scheduler>().ticker.replace(Some(Ticker(stop, Some(thread))));
    Ok(())
}

/// Adds a thread, which first runs when this one waits, and gives its identity.
pub fn spawn(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> Result<()> + 'static) -> Result<usize> {
    let scheduler = cx.state::<Scheduler>();
    let room = FRAME_ROOM.max(cx.state::<super::StackSize>().0.get() as usize);
    let coroutine = cx.coroutine(room, |cx| {
        running(cx).inspect(|thread| thread.switch.set(cx.coroutine_identity()));
        work(cx).map(Value::from)
    });
    let Some(coroutine) = errors::unless(cx, &errors::MEMORY_ERROR, |_| coroutine)? else {
        bail!(cx, RUNTIME_ERROR, "can't start new thread")
    };
    if scheduler.ticker.borrow().is_none() {
        start_ticker(cx)?;
    }
    scheduler.started.update(|started| started + 1);
    let (identity, waiter) = (MAIN_IDENTITY + scheduler.started.get(), Waiter::ready().into());
    let thread = Thread {
        identity,
        environment: running(cx).map_or(cx.environment_number(), |parent| parent.environment),
        coroutine,
        switch: 0.into(),
        waiter,
        state: RefCell::default(),
        captures: RefCell::default(),
        frame: None.into(),
    };
    scheduler.threads.borrow_mut().push(Rc::new(thread));
    Ok(identity)
}

/// Serves signals, and lets the other threads run.
pub(crate) fn end_turn(cx: &mut Cx) -> Result<()> {
    if count(cx) == 0 || cx.state::<State>().thread.borrow().imports > 0 {
        return os_error::serve_signals(cx);
    }
    wait(cx, &Waiter::ready())
}

impl Waiter {
    fn ready() -> Rc<Self> {
        Rc::new(Self { is_woken: true.into(), ..Self::default() })
    }

    fn is_ready(&self) -> bool {
        self.is_woken.get() || self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}

/// Wakes those whose descriptors have events. If none is ready, waits until one is or a signal arrives.
fn survey(waiters: &[Rc<Waiter>]) -> std::io::Result<()> {
    let mut entries: Vec<_> = waiters.iter().flat_map(|waiter| waiter.descriptors.borrow().clone()).collect();
    let limit = match waiters.iter().any(|waiter| waiter.is_ready()) {
        true if entries.is_empty() => return Ok(()),
        true => Some(Duration::ZERO),
        false => {
            waiters.iter().filter_map(|it| it.deadline).min().map(|it| it.saturating_duration_since(Instant::now()))
        }
    };
    let limit = limit.map(|it| libc::timespec { tv_sec: it.as_secs() as i64, tv_nsec: it.subsec_nanos().into() });
    let limit = limit.as_ref().map_or(std::ptr::null(), std::ptr::from_ref);
    // SAFETY: the pointer and the length are a vector's, and the other pointers are to a record or null.
    checked(unsafe { libc::ppoll(entries.as_mut_ptr(), entries.len() as _, limit, std::ptr::null()) })?;
    let mut entries = entries.into_iter();
    for waiter in waiters {
        for (own, entry) in waiter.descriptors.borrow_mut().iter_mut().zip(&mut entries) {
            *own = entry;
            waiter.is_woken.update(|is_woken| is_woken || entry.revents != 0);
        }
    }
    Ok(())
}

fn run(cx: &mut Cx, thread: &Rc<Thread>) -> Result<()> {
    let (scheduler, state) = (cx.state::<Scheduler>(), &cx.state::<State>().thread);
    scheduler.main_frame.set(cx.current_frame());
    scheduler.running.replace(Some(thread.clone()));
    state.swap(&thread.state);
    cx.output.swap_captures(&mut thread.captures.borrow_mut());
    // The output belongs to another client by now.
    let is_left_over = thread.environment != cx.environment_number();
    is_left_over.then(|| cx.output.captures.insert(0, Vec::new()));
    creole_python_runtime::tracing::follow_thread(cx);
    let outcome = cx.switch_to(&thread.coroutine);
    if is_left_over && !cx.output.captures.is_empty() {
        drop(std::io::Write::write_all(&mut std::io::stdout(), &cx.output.captures.remove(0)));
    }
    state.swap(&thread.state);
    cx.output.swap_captures(&mut thread.captures.borrow_mut());
    creole_python_runtime::tracing::follow_thread(cx);
    scheduler.running.take();
    if thread.coroutine.has_ended() {
        scheduler.threads.borrow_mut().retain(|other| !Rc::ptr_eq(other, thread));
        if count(cx) == 0 {
            scheduler.ticker.take();
        }
    }
    outcome.map(drop)
}

fn wait(cx: &mut Cx, waiter: &Rc<Waiter>) -> Result<()> {
    let own = running(cx);
    if let Some(thread) = own.as_ref().filter(|thread| thread.switch.get() == cx.coroutine_identity()) {
        thread.waiter.replace(waiter.clone());
        thread.frame.set(cx.current_frame());
        return cx.suspend(Value::NULL).transpose().map(drop);
    }
    loop {
        os_error::serve_signals(cx)?;
        // A thread that is inside another language's coroutine cannot switch, and nothing runs after the end.
        let runs_others = own.is_none() && !cx.state::<creole_python_runtime::lifecycle::IsEnding>().0.get();
        let threads = if runs_others { cx.state::<Scheduler>().threads.borrow().clone() } else { Vec::new() };
        let waiters: Vec<_> = threads.iter().map(|it| it.waiter.borrow().clone()).chain([waiter.clone()]).collect();
        match survey(&waiters) {
            Err(error) if error.kind() == std::io::ErrorKind::Interrupted => continue,
            outcome => outcome.map_err(|error| os_error::raise(cx, &error, None))?,
        }
        threads.iter().filter(|thread| thread.waiter.borrow().is_ready()).try_for_each(|thread| run(cx, thread))?;
        if own.is_none() && cx.state::<Scheduler>().successor.get().is_some() {
            waiter.is_woken.set(false);
            if count(cx) == 0 {
                return Err(cx.abort(0));
            }
        } else if waiter.is_ready() {
            // Only the main thread serves the signals that have come while others ran.
            return os_error::serve_signals(cx);
        }
    }
}

pub fn deadline(limit: Option<Duration>) -> Option<Instant> {
    Instant::now().checked_add(limit?)
}

pub fn sleep(cx: &mut Cx, length: Duration) -> Result<()> {
    wait(cx, &Rc::new(Waiter { deadline: deadline(Some(length)), ..Waiter::default() }))
}

/// Waits for events on descriptors, and gives those that each has.
pub fn poll(cx: &mut Cx, wanted: impl IntoIterator<Item = (i32, i16)>, limit: Option<Duration>) -> Result<Vec<i16>> {
    let descriptors: Vec<_> = wanted.into_iter().map(|(fd, events)| libc::pollfd { fd, events, revents: 0 }).collect();
    let waiter = Rc::new(Waiter { deadline: deadline(limit), descriptors: descriptors.into(), is_woken: false.into() });
    wait(cx, &waiter)?;
    Ok(waiter.descriptors.take().iter().map(|entry| entry.revents).collect())
}

fn may_hold_up_others(cx: &mut Cx, descriptor: i32) -> bool {
    count(cx) > 0
        && crate::raw::control(descriptor, libc::F_GETFL, 0).is_ok_and(|flags| flags & libc::O_NONBLOCK == 0)
        && crate::raw::status(descriptor).is_ok_and(|status| status.st_mode & libc::S_IFMT != libc::S_IFREG)
}

/// Lets the other threads run until a read would not block.
pub fn await_input(cx: &mut Cx, descriptor: i32) -> Result<()> {
    if may_hold_up_others(cx, descriptor) { poll(cx, [(descriptor, libc::POLLIN)], None).map(drop) } else { Ok(()) }
}

/// Lets the other threads run, for as long as there are any and a test holds that no descriptor can signal.
pub fn wait_while(cx: &mut Cx, test: impl Fn() -> bool) -> Result<()> {
    while count(cx) > 0 && test() {
        sleep(cx, Duration::from_millis(1))?;
    }
    Ok(())
}

/// Opens a file. A named pipe waits for its other end, which another thread may be about to open.
pub fn open(cx: &mut Cx, folder: i32, path: &crate::Path, flags: i32, mode: u32) -> Result<i32> {
    use std::os::unix::{ffi::OsStrExt, fs::FileTypeExt};
    let name = std::ffi::OsStr::from_bytes(path.bytes.to_bytes());
    let is_pipe = count(cx) > 0 && std::fs::metadata(name).is_ok_and(|it| it.file_type().is_fifo());
    if !is_pipe {
        return os_error::attempt(cx, Some(&path.given), || crate::raw::open(folder, &path.bytes, flags, mode));
    }
    let own = path.bytes.clone();
    let opener = std::thread::Builder::new().spawn(move || crate::raw::open(folder, &own, flags, mode));
    let opener = opener.map_err(|error| os_error::raise(cx, &error, None))?;
    while !opener.is_finished() {
        sleep(cx, Duration::from_millis(1))?;
    }
    let outcome = opener.join().unwrap_or_else(|_| Err(std::io::ErrorKind::Other.into()));
    outcome.map_err(|error| os_error::raise(cx, &error, Some(&path.given)))
}

/// Writes as a blocking descriptor does, while the other threads run.
pub fn write(cx: &mut Cx, descriptor: i32, bytes: &[u8]) -> Result<std::io::Result<usize>> {
    if !may_hold_up_others(cx, descriptor) {
        return os_error::uninterrupted(cx, || crate::raw::write(descriptor, bytes));
    }
    let mut written = 0;
    while written < bytes.len() {
        poll(cx, [(descriptor, libc::POLLOUT)], None)?;
        match crate::raw::write(descriptor, &bytes[written..bytes.len().min(written + libc::PIPE_BUF)]) {
            Ok(count) => written += count,
            Err(error) if written == 0 => return Ok(Err(error)),
            Err(_) => break,
        }
    }
    Ok(Ok(written))
}

/// The threads that wait for something to change.
#[derive(Default)]
pub struct Condition(RefCell<Vec<Rc<Waiter>>>);

impl Condition {
    pub fn notify(&self) {
        self.0.take().iter().for_each(|waiter| waiter.is_woken.set(true));
    }

    /// Waits until a test passes, and says whether it did within the limit.
    pub fn wait(&self, cx: &mut Cx, limit: Option<Duration>, test: impl Fn(&Cx) -> bool) -> Result<bool> {
        let deadline = deadline(limit);
        while !test(cx) {
            if deadline.is_some_and(|deadline| deadline <= Instant::now()) {
                return Ok(false);
            }
            let waiter = Rc::new(Waiter { deadline, ..Waiter::default() });
            self.0.borrow_mut().push(waiter.clone());
            let outcome = wait(cx, &waiter);
            self.0.borrow_mut().retain(|other| !Rc::ptr_eq(other, &waiter));
            outcome?;
        }
        Ok(true)
    }
}
