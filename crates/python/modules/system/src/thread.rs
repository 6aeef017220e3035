//! `_thread`, for a program that has one thread. No other can be started.

use creole_heap::{Native, Trace, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Cx, Keywords, Result, builtins};
use std::cell::Cell;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&LOCK, &REENTRANT_LOCK, &HANDLE, &LOCAL],
    finish: Some(|cx, names| {
        for (name, definition) in [("LockType", &LOCK), ("error", &errors::RUNTIME_ERROR)] {
            let class = definition.value(cx);
            names.set(cx, name, class);
        }
        names.set(cx, "TIMEOUT_MAX", LONGEST_WAIT); Ok(()) }),
    ..ModuleDef::new("_thread")
};

const LONGEST_WAIT: f64 = (i64::MAX / 1_000_000_000) as f64;

static LOCAL: TypeDef = TypeDef { module: "_thread", has_dict: true, ..TypeDef::new("_local") };

#[derive(Trace)]
struct Handle { identity: usize, is_done: Cell<bool> }

static HANDLE: TypeDef = TypeDef { module: "_thread", methods: &[HandleMethods::BUILTINS], getters: &[HandleGetters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Handle>("_ThreadHandle") };

#[builtins]
impl HandleMethods {
    fn __new__(cx: &mut Cx, _class: &Value) -> Native<Handle> { Functions::_make_thread_handle_(cx, 0) }

    fn is_done(this: Native<Handle>) -> bool { this.is_done.get() }

    fn _set_done_(this: Native<Handle>) { this.is_done.set(true); }

    fn join(cx: &mut Cx, this: Native<Handle>, _timeout: Option<&Value>) -> Result<()> {
        match (this.identity, this.is_done.get()) {
            (0, _) => bail!(cx, RUNTIME_ERROR, "thread not started"),
            (_, false) => bail!(cx, RUNTIME_ERROR, "Cannot join current thread"),
            _ => Ok(()),
        }
    }
}

#[builtins]
impl HandleGetters {
    fn ident(this: Native<Handle>) -> usize { this.identity }
}

#[derive(Trace)]
struct Lock {
    holds: Cell<u64>,
    is_reentrant: bool,
}

const fn lock_type(name: &'static str) -> TypeDef {
    TypeDef { module: "_thread", methods: &[Methods::BUILTINS], ..TypeDef::with_payload::<Lock>(name) }
}

static LOCK: TypeDef = TypeDef { is_final: true, ..lock_type("lock") };
static REENTRANT_LOCK: TypeDef = TypeDef { methods: &[Methods::BUILTINS, Reentrant::BUILTINS], ..lock_type("RLock") };

#[builtins]
impl Reentrant {
    fn _is_owned_(this: Native<Lock>) -> bool { this.holds.get() > 0 }

    fn _recursion_count_(this: Native<Lock>) -> usize { this.holds.get() as usize }

    fn _release_save_(cx: &mut Cx, this: Native<Lock>) -> Result<usize> {
        Methods::release(cx, this.clone()).map(|()| this.holds.take() as usize + 1)
    }

    fn _acquire_restore_(this: Native<Lock>, holds: i64) { this.holds.set(holds.unsigned_abs()); }
}

#[builtins]
impl Functions {
    /// A worker's one thread is told from those of other workers by the worker's address.
    #[name("get_ident")] #[name("_get_main_thread_ident")] fn get_ident(cx: &mut Cx) -> usize {
        std::ptr::from_ref(cx) as usize
    }

    fn allocate_lock(cx: &mut Cx) -> Native<Lock> {
        LOCK.make(cx, Lock { holds: Cell::new(0), is_reentrant: false })
    }

    #[name("start_new_thread")]
    #[name("start_joinable_thread")]
    fn start(cx: &mut Cx, _keywords: Keywords, _arguments: &[Value]) -> Result<()> { bail!(cx, RUNTIME_ERROR, "can't start new thread") }

    fn _make_thread_handle_(cx: &mut Cx, identity: i64) -> Native<Handle> { HANDLE.make(cx, Handle { identity: identity as usize, is_done: false.into() }) }

    #[name("daemon_threads_allowed")]
    #[name("_is_main_interpreter")]
    fn is_main_interpreter() -> bool { true }

    /// The number of other threads.
    fn _count_() -> i64 { 0 }

    /// Waits for the other threads.
    fn _shutdown_() {}

    fn stack_size(cx: &mut Cx, size: Option<i64>) -> Result<i64> {
        if size.is_some_and(|size| size != 0) {
            bail!(cx, RUNTIME_ERROR, "setting stack size not supported");
        }
        Ok(0)
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value) -> Result<Native<Lock>> {
        if class.is(&LOCK.value(cx)) {
            return Ok(Functions::allocate_lock(cx));
        }
        REENTRANT_LOCK.make_as(cx, class, Lock { holds: Cell::new(0), is_reentrant: true })
    }

    #[name("acquire")]
    #[name("__enter__")]
    fn acquire(
        cx: &mut Cx,
        this: Native<Lock>,
        #[default(true)] blocking: bool,
        #[default(-1.0)] timeout: f64,
    ) -> Result<bool> {
        let is_free = this.is_reentrant || this.holds.get() == 0;
        match (blocking, timeout) {
    (false, timeout) if timeout != -1.0 => bail!(cx, VALUE_ERROR, "can't specify a timeout for a non-blocking call"),
    (true, -1.0) if !is_free => bail!(cx, RUNTIME_ERROR, "deadlock: the only thread holds this lock already"),
    (_, -1.0) => {}
    (_, 0.0..=LONGEST_WAIT) if !is_free => std::thread::sleep(std::time::Duration::from_secs_f64(timeout)),
    (_, 0.0..=LONGEST_WAIT) => {}
    (_, 0.0..) => bail!(cx, OVERFLOW_ERROR, "timeout value is too large"),
    _ => bail!(cx, VALUE_ERROR, "timeout value must be a non-negative number"),
}
        this.holds.update(|holds| holds + u64::from(is_free));
        Ok(is_free)
    }

    fn release(cx: &mut Cx, this: Native<Lock>) -> Result<()> {
        match this.holds.get().checked_sub(1) {
            Some(holds) => this.holds.set(holds),
            None if this.is_reentrant => bail!(cx, RUNTIME_ERROR, "cannot release un-acquired lock"),
            None => bail!(cx, RUNTIME_ERROR, "release unlocked lock"),
        }
        Ok(())
    }

    fn __exit__(cx: &mut Cx, this: Native<Lock>, _exception: &[Value]) -> Result<()> {
        Self::release(cx, this)
    }

    fn locked(this: Native<Lock>) -> bool {
        this.holds.get() > 0
    }

    fn _at_fork_reinit_(this: Native<Lock>) { this.holds.set(0); }
}
