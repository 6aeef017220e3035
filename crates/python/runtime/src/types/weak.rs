//! `weakref.ref`.

use crate::class::ClassInfo;
use crate::native::type_name;
use crate::{TypeDef, bail, mapping, protocol, report};
use creole_bytecode::Comparison;
use creole_heap::{Locked, Native, Object, Trace, Value, Weak};
use creole_vm::{Cx, Keywords, Result, Type, builtins};
use std::cell::Cell;

#[derive(Trace)]
pub struct WeakReference {
    pub target: Weak,
    callback: Locked<Value>,
    /// Kept, so that the reference can still be found in a set once its target is gone.
    hash: Cell<Option<i64>>,
}

pub static WEAK_REFERENCE: TypeDef = TypeDef {
    module: "weakref",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    class_methods: &[super::alias::Generic::BUILTINS],
    ..TypeDef::with_payload::<WeakReference>("ReferenceType")
};

impl WeakReference {
    /// An instance of a class with this payload. Those of a builtin class that have no callback are shared.
    pub fn make(cx: &mut Cx, class: &'static Type, target: &Value, callback: Value) -> Result<Value> {
        let Some(target) =
            target.as_object().filter(|it| ClassInfo::allows_weak_references(Type::of_object(it))).map(Weak::new)
        else {
            bail!(cx, TYPE_ERROR, "cannot create weak reference to '{}' object", type_name(cx, target))
        };
        let is_plain = |other: &Object| {
            Type::of_object(other) == class && other.payload::<Self>().is_some_and(|it| it.callback.get(cx).is_null())
        };
        let may_share = callback.is_null() && ClassInfo::definition(class).is_some();
        if let Some(shared) = may_share.then(|| target.listeners().into_iter().find(is_plain)).flatten() {
            return Ok(shared.into());
        }
        let reference =
            Object::with(class.shape, Self { target, callback: Locked::new(callback), hash: Cell::new(None) });
        reference.target.listen(reference.object());
        Ok(reference.into())
    }
}

pub(crate) fn notify(cx: &mut Cx, listener: &Object) -> Result<()> {
    let callback = listener.payload::<WeakReference>().map(|reference| reference.callback.replace(cx, Value::NULL));
    callback.filter(|callback| !callback.is_null()).map_or(Ok(()), |callback| {
        protocol::call(cx, &callback, &[listener.into()])
            .map(drop)
            .or_else(|raised| report::unraisable(cx, raised, "while calling weakref callback", &callback))
    })
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        target: &Value,
        callback: Option<Value>,
        _keywords: Keywords,
        _rest: &[Value],
    ) -> Result<Value> {
        WEAK_REFERENCE.subclass(cx, class).and_then(|class| WeakReference::make(cx, class, target, callback.into()))
    }

    fn __init__(_this: &Value, __target: &Value, __callback: Option<&Value>) {}

    fn __call__(this: Native<WeakReference>) -> Option<Object> {
        this.target.upgrade()
    }

    fn __hash__(cx: &mut Cx, this: Native<WeakReference>) -> Result<i64> {
        let hash = match (this.hash.get(), this.target.upgrade()) {
            (Some(hash), _) => hash,
            (None, Some(target)) => mapping::hash(cx, &target.into())?,
            (None, None) => bail!(cx, TYPE_ERROR, "weak object has gone away"),
        };
        this.hash.set(Some(hash));
        Ok(hash)
    }

    fn __eq__(cx: &mut Cx, this: Native<WeakReference>, other: &Value) -> Result<Value> {
        match (this.target.upgrade(), other.payload::<WeakReference>().map(|other| other.target.upgrade())) {
            (Some(own), Some(Some(other))) => protocol::compare(cx, Comparison::Equal, &own.into(), &other.into()),
            (_, comparable) => Ok(protocol::or_not_implemented(cx, comparable.map(|_| other.is(&this.into())))),
        }
    }

    fn __repr__(cx: &mut Cx, this: Native<WeakReference>) -> String {
        let address = this.object().address();
        this.target.upgrade().map_or(format!("<weakref at {address:#x}; dead>"), |target| {
            format!(
                "<weakref at {address:#x}; to '{}' at {:#x}>",
                super::class::full_name(cx, Type::of_object(&target)).trim_start_matches("__main__."),
                target.address()
            )
        })
    }
}

#[builtins]
impl Getters {
    fn __callback__(cx: &mut Cx, this: Native<WeakReference>) -> Value {
        this.callback.cloned(cx)
    }
}
