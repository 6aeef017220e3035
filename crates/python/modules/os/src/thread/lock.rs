//! Plain and reentrant locks.

use super::scheduler::{self, Condition};
use creole_heap::{Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::{TypeDef, bail, protocol};
use creole_vm::{Cx, Keywords, Result, Type, builtins};
use std::cell::Cell;
use std::time::Duration;

pub const LONGEST_WAIT: f64 = (i64::MAX / 1_000_000_000) as f64;

#[derive(Default, Trace)]
pub struct Lock {
    holds: Cell<u64>,
    /// The thread that holds a reentrant lock.
    owner: Cell<usize>,
    is_reentrant: bool,
    released: Untraced<Condition>,
}

const fn lock_type(name: &'static str) -> TypeDef {
    TypeDef { module: "_thread", ..TypeDef::with_payload::<Lock>(name) }
}

pub static LOCK: TypeDef =
    TypeDef { methods: &[Methods::BUILTINS, Plain::BUILTINS], is_final: true, ..lock_type("lock") };
pub static REENTRANT: TypeDef = TypeDef { methods: &[Methods::BUILTINS, Reentrant::BUILTINS], ..lock_type("RLock") };

type This = Native<Lock>;

impl Lock {
    fn is_owned(&self, cx: &mut Cx) -> bool {
        self.is_reentrant && self.holds.get() > 0 && self.owner.get() == scheduler::identity(cx)
    }

    fn describe(&self) -> &'static str {
        if self.holds.get() > 0 { "locked" } else { "unlocked" }
    }
}

#[builtins]
impl Plain {
    fn __new__(cx: &mut Cx, _class: &Value) -> This {
        LOCK.make(cx, Lock::default())
    }

    fn __repr__(this: This) -> String {
        format!("<{} _thread.lock object at {:#x}>", this.describe(), this.object().address())
    }
}

#[builtins]
impl Reentrant {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        REENTRANT.make_as(cx, class, Lock { is_reentrant: true, ..Lock::default() })
    }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let name = creole_python_runtime::types::class::full_name(cx, Type::of_object(this.object()));
        let (count, address) = (this.holds.get(), this.object().address());
        let owner = if count > 0 { this.owner.get() } else { 0 };
        format!("<{} {name} object owner={owner} count={count} at {address:#x}>", this.describe())
    }

    fn _is_owned_(cx: &mut Cx, this: This) -> bool {
        this.is_owned(cx)
    }

    fn _recursion_count_(cx: &mut Cx, this: This) -> usize {
        if this.is_owned(cx) { this.holds.get() as usize } else { 0 }
    }

    fn _release_save_(cx: &mut Cx, this: This) -> Result<Tuple> {
        let holds @ 1.. = this.holds.take() else { bail!(cx, RUNTIME_ERROR, "cannot release un-acquired lock") };
        this.released.notify();
        Ok(Tuple::new([holds as usize, this.owner.get()]))
    }

    fn _acquire_restore_(cx: &mut Cx, this: This, state: Tuple) -> Result<()> {
        let [holds, owner] = &state[..] else { bail!(cx, TYPE_ERROR, "the state must be a count and an owner") };
        let (holds, owner) = (protocol::index(cx, holds)?, protocol::index(cx, owner)?);
        this.released.wait(cx, None, |_| this.holds.get() == 0)?;
        this.holds.set(holds.unsigned_abs());
        this.owner.set(owner as usize);
        Ok(())
    }
}

#[builtins]
impl Methods {
    #[name("acquire")]
    #[name("__enter__")]
    fn acquire(
        cx: &mut Cx,
        this: This,
        #[default(true)] blocking: bool,
        #[default(-1.0)] timeout: f64,
    ) -> Result<bool> {
        let limit = match (blocking, timeout) {
            (true, -1.0) => None,
            (false, -1.0) => Some(Duration::ZERO),
            (false, _) => bail!(cx, VALUE_ERROR, "can't specify a timeout for a non-blocking call"),
            (_, 0.0..=LONGEST_WAIT) => Some(Duration::from_secs_f64(timeout)),
            (_, 0.0..) => bail!(cx, OVERFLOW_ERROR, "timeout value is too large"),
            _ => bail!(cx, VALUE_ERROR, "timeout value must be a non-negative number"),
        };
        if this.holds.get() > 0 && !this.is_owned(cx) && !this.released.wait(cx, limit, |_| this.holds.get() == 0)? {
            return Ok(false);
        }
        this.holds.update(|holds| holds + 1);
        if this.is_reentrant {
            this.owner.set(scheduler::identity(cx));
        }
        Ok(true)
    }

    fn release(cx: &mut Cx, this: This) -> Result<()> {
        if this.is_reentrant && !this.is_owned(cx) {
            bail!(cx, RUNTIME_ERROR, "cannot release un-acquired lock");
        }
        let Some(holds) = this.holds.get().checked_sub(1) else { bail!(cx, RUNTIME_ERROR, "release unlocked lock") };
        this.holds.set(holds);
        if holds == 0 {
            this.released.notify();
        }
        Ok(())
    }

    fn __exit__(cx: &mut Cx, this: This, _exception: &[Value]) -> Result<()> {
        Self::release(cx, this)
    }

    fn locked(this: This) -> bool {
        this.holds.get() > 0
    }

    fn _at_fork_reinit_(this: This) {
        this.holds.set(0);
    }
}
