//! `_thread`.

mod local;
mod lock;
pub mod queue;
pub mod scheduler;

use creole_heap::{Dict, Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::lifecycle::IsEnding;
use creole_python_runtime::types::frame::Frame;
use creole_python_runtime::{ModuleDef, PYTHON, TypeDef, bail, errors, import, mapping, protocol, report};
use creole_vm::{Arguments, Cx, Keywords, Result, builtins};
use scheduler::Condition;
use std::cell::{Cell, RefCell};
use std::time::Duration;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&lock::LOCK, &lock::REENTRANT, &HANDLE, &local::LOCAL],
    finish: Some(|cx, names| {
        for (name, definition) in [("LockType", &lock::LOCK), ("error", &errors::RUNTIME_ERROR)] {
            let class = definition.value(cx);
            names.set(cx, name, class);
        }
        names.set(cx, "TIMEOUT_MAX", lock::LONGEST_WAIT);
        Ok(())
    }),
    ..ModuleDef::new("_thread")
};

pub static SYS: ModuleDef = ModuleDef { functions: &[Switching::BUILTINS], ..ModuleDef::new("sys") };

#[derive(Default, Trace)]
struct Handle {
    /// Zero until the thread is started.
    identity: Cell<usize>,
    is_done: Cell<bool>,
    ended: Untraced<Condition>,
}

static HANDLE: TypeDef = TypeDef {
    module: "_thread",
    methods: &[HandleMethods::BUILTINS],
    getters: &[HandleGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Handle>("_ThreadHandle")
};

/// The threads that the end of the program waits for.
#[derive(Default)]
struct Awaited(RefCell<Vec<Native<Handle>>>);

/// Every handle that is still in use.
#[derive(Default)]
struct Handles(RefCell<Vec<creole_heap::Weak>>);

fn remember(cx: &mut Cx, handle: &Native<Handle>) {
    let mut handles = cx.state::<Handles>().0.borrow_mut();
    if handles.len() == handles.capacity() {
        handles.retain(|handle| handle.upgrade().is_some());
    }
    handles.push(creole_heap::Weak::new(handle.object()));
}

/// Marks every thread but the running one as ended.
fn forget_handles(cx: &mut Cx) {
    let (own, handles) = (scheduler::identity(cx), cx.state::<Handles>().0.borrow());
    let others = handles
        .iter()
        .filter_map(|handle| handle.upgrade()?.native::<Handle>())
        .filter(|handle| handle.identity.get() != own);
    others.for_each(|handle| handle.is_done.set(true));
}

#[derive(Default)]
struct StackSize(Cell<i64>);

fn start(cx: &mut Cx, function: Value, arguments: Arguments, handle: Native<Handle>) -> Result<usize> {
    if !protocol::is_callable(cx, &function) {
        bail!(cx, TYPE_ERROR, "first arg must be callable");
    } else if cx.state::<IsEnding>().0.get() {
        bail!(cx, PYTHON_FINALIZATION_ERROR, "can't create new thread at interpreter shutdown");
    } else if handle.identity.get() != 0 {
        bail!(cx, RUNTIME_ERROR, "thread already started");
    }
    let own = handle.clone();
    let identity = scheduler::spawn(cx, move |cx| {
        errors::unless(cx, &errors::SYSTEM_EXIT, |cx| cx.call_from(&PYTHON, &function, arguments))
            .map(drop)
            .or_else(|raised| report::unraisable(cx, raised, "in thread started by", &function))?;
        drop(function);
        local::forget_thread(cx)?;
        cx.state::<Awaited>().0.borrow_mut().retain(|other| other.object() != own.object());
        HandleMethods::_set_done_(cx, own)
    })?;
    handle.identity.set(identity);
    remember(cx, &handle);
    Ok(identity)
}

#[builtins]
impl HandleMethods {
    fn __new__(cx: &mut Cx, _class: &Value) -> Native<Handle> {
        HANDLE.make(cx, Handle::default())
    }

    fn __repr__(this: Native<Handle>) -> String {
        format!("<_thread._ThreadHandle object: ident={}>", this.identity.get())
    }

    fn is_done(this: Native<Handle>) -> bool {
        this.is_done.get()
    }

    fn _set_done_(cx: &mut Cx, this: Native<Handle>) -> Result<()> {
        if this.identity.get() == 0 {
            bail!(cx, RUNTIME_ERROR, "thread not started");
        }
        this.is_done.set(true);
        this.ended.notify();
        Ok(())
    }

    fn join(cx: &mut Cx, this: Native<Handle>, timeout: Option<f64>) -> Result<()> {
        match this.identity.get() {
            _ if this.is_done.get() => return Ok(()),
            0 => bail!(cx, RUNTIME_ERROR, "thread not started"),
            own if own == scheduler::identity(cx) => bail!(cx, RUNTIME_ERROR, "Cannot join current thread"),
            _ if cx.state::<IsEnding>().0.get() => {
                bail!(cx, PYTHON_FINALIZATION_ERROR, "cannot join thread at interpreter shutdown")
            }
            _ => {}
        }
        let limit = timeout.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        this.ended.wait(cx, limit, |_| this.is_done.get()).map(drop)
    }
}

#[builtins]
impl HandleGetters {
    fn ident(this: Native<Handle>) -> usize {
        this.identity.get()
    }
}

#[builtins]
impl Functions {
    fn get_ident(cx: &mut Cx) -> usize {
        scheduler::identity(cx)
    }

    fn _get_main_thread_ident_(cx: &mut Cx) -> usize {
        scheduler::main_identity(cx)
    }

    /// Threads share one of the system's, so this is the process's number for the main one, and made up for the rest.
    fn get_native_id(cx: &mut Cx) -> usize {
        const PAST_ANY_PROCESS: usize = 1 << 22;
        let own = scheduler::identity(cx);
        if own == scheduler::main_identity(cx) { std::process::id() as usize } else { PAST_ANY_PROCESS + own }
    }

    fn allocate_lock(cx: &mut Cx) -> Native<lock::Lock> {
        lock::LOCK.make(cx, lock::Lock::default())
    }

    fn start_new_thread(cx: &mut Cx, function: Value, args: Tuple, kwargs: Option<Dict>) -> Result<usize> {
        let (arguments, handle) = (Arguments::new(args.iter()), HANDLE.make(cx, Handle::default()));
        start(cx, function, arguments.with_named(Keywords(kwargs).pairs(cx)), handle)
    }

    fn start_joinable_thread(
        cx: &mut Cx,
        function: Value,
        handle: Option<Native<Handle>>,
        #[default(true)] daemon: bool,
    ) -> Result<Native<Handle>> {
        let handle = handle.unwrap_or_else(|| HANDLE.make(cx, Handle::default()));
        start(cx, function, Arguments::default(), handle.clone())?;
        cx.state::<Awaited>().0.borrow_mut().extend((!daemon).then(|| handle.clone()));
        Ok(handle)
    }

    fn _make_thread_handle_(cx: &mut Cx, identity: i64) -> Native<Handle> {
        let handle = HANDLE.make(cx, Handle { identity: Cell::new(identity as usize), ..Handle::default() });
        remember(cx, &handle);
        handle
    }

    fn exit(cx: &mut Cx) -> Result<()> {
        Err(errors::raise_made(cx, &errors::SYSTEM_EXIT, &[]))
    }

    fn interrupt_main(cx: &mut Cx, #[default(crate::Int(libc::SIGINT))] signum: crate::Int) -> Result<()> {
        crate::signal::simulate(cx, signum)
    }

    #[name("daemon_threads_allowed")]
    #[name("_is_main_interpreter")]
    fn is_main_interpreter() -> bool {
        true
    }

    fn _count_(cx: &mut Cx) -> usize {
        scheduler::count(cx)
    }

    fn _shutdown_(cx: &mut Cx) -> Result<()> {
        let awaited = &cx.state::<Awaited>().0;
        std::iter::from_fn(|| awaited.borrow_mut().pop()).try_for_each(|handle| HandleMethods::join(cx, handle, None))
    }

    fn stack_size(cx: &mut Cx, #[default(0)] size: i64) -> Result<i64> {
        match size {
            ..=-1 => bail!(cx, VALUE_ERROR, "size must be 0 or a positive value"),
            1..0x8000 => bail!(cx, VALUE_ERROR, "size not valid: {size} bytes"),
            _ => Ok(cx.state::<StackSize>().0.replace(size)),
        }
    }
}

#[builtins]
impl Switching {
    fn _settraceallthreads_(cx: &mut Cx, function: Value) -> Result<Value> {
        scheduler::change_others(cx, |state| state.set_tracer(Some(function.clone()).filter(|it| !it.is_null())));
        import::call(cx, "sys", "settrace", &[function])
    }

    fn _setprofileallthreads_(cx: &mut Cx, function: Value) -> Result<Value> {
        scheduler::change_others(cx, |state| state.set_profiler(Some(function.clone()).filter(|it| !it.is_null())));
        import::call(cx, "sys", "setprofile", &[function])
    }

    fn getswitchinterval(cx: &mut Cx) -> f64 {
        scheduler::turn(cx).as_secs_f64()
    }

    fn setswitchinterval(cx: &mut Cx, interval: f64) -> Result<()> {
        match Duration::try_from_secs_f64(interval) {
            Ok(turn) if interval > 0.0 => scheduler::set_turn(cx, turn),
            _ => bail!(cx, VALUE_ERROR, "switch interval must be strictly positive"),
        }
    }

    fn _current_frames_(cx: &mut Cx) -> Result<Dict> {
        let frames = Dict::new();
        for (identity, innermost) in scheduler::frames(cx) {
            if let Some(frame) = Frame::snapshot(cx, innermost) {
                mapping::insert(cx, &frames, identity.into(), frame.into())?;
            }
        }
        Ok(frames)
    }
}
