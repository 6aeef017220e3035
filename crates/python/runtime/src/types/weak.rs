//! `weakref.ref`.

use crate::native::type_name;
use crate::{TypeDef, bail, mapping, protocol};
use creole_bytecode::Comparison;
use creole_heap::{Locked, Native, Object, Trace, Value, Weak};
use creole_vm::{Cx, Keywords, Result, builtins};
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
    ..TypeDef::with_payload::<WeakReference>("ReferenceType")
};

pub(crate) fn notify(cx: &mut Cx, listener: &Object) -> Result<()> {
    let callback = listener.payload::<WeakReference>().map(|reference| reference.callback.replace(cx, Value::NULL));
    callback
        .filter(|callback| !callback.is_null())
        .map_or(Ok(()), |callback| protocol::call(cx, &callback, &[listener.into()]).map(drop))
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
        let Some(object) = target.as_object() else {
            bail!(cx, TYPE_ERROR, "cannot create weak reference to '{}' object", type_name(cx, target))
        };
        let payload =
            WeakReference { target: Weak::new(object), callback: Locked::new(callback.into()), hash: Cell::new(None) };
        let reference = WEAK_REFERENCE.make_as(cx, class, payload)?;
        reference.target.listen(reference.object());
        Ok(reference.into())
    }

    fn __init__(_this: &Value, _arguments: &[Value]) {}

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
}
