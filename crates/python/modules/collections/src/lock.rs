//! `_thread`: locks, for a program that has one thread.

use creole_heap::{Native, Trace, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&LOCK, &REENTRANT_LOCK],
    finish: Some(|cx, names| {
        for (name, definition) in [("LockType", &LOCK), ("error", &errors::RUNTIME_ERROR)] {
            let class = definition.value(cx);
            names.set(cx, name, class);
        }
        Ok(())
    }),
    ..ModuleDef::new("_thread")
};

#[derive(Trace)]
struct Lock {
    holds: Cell<u64>,
    is_reentrant: bool,
}

const fn lock_type(name: &'static str) -> TypeDef {
    TypeDef { module: "_thread", methods: &[Methods::BUILTINS], ..TypeDef::with_payload::<Lock>(name) }
}

static LOCK: TypeDef = TypeDef { is_final: true, ..lock_type("lock") };
static REENTRANT_LOCK: TypeDef = lock_type("RLock");

#[builtins]
impl Functions {
    /// A worker's one thread is told from those of other workers by the worker's address.
    fn get_ident(cx: &mut Cx) -> usize {
        std::ptr::from_ref(cx) as usize
    }

    fn allocate_lock(cx: &mut Cx) -> Native<Lock> {
        LOCK.make(cx, Lock { holds: Cell::new(0), is_reentrant: false })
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
        if !is_free && blocking && timeout < 0.0 {
            bail!(cx, RUNTIME_ERROR, "deadlock: the only thread holds this lock already");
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
}
