//! `WeakReference`, and what `WeakMap` needs to notice that a key has died.

use crate::{NativeClass, compose, convert, local, member, names, throw};
use creole_heap::{HashMap, Native, Object, PayloadKind, Trace, Untraced, Value, Weak};
use creole_vm::{Cx, Result, Type, builtins};
use std::cell::OnceCell;

pub(crate) const REFERENCE: NativeClass = NativeClass {
    name: "WeakReference",
    payload: PayloadKind::of::<Reference>(),
    methods: ReferenceMethods::BUILTINS,
    static_methods: ReferenceStatics::BUILTINS,
};
pub(crate) const MAP: NativeClass =
    NativeClass { name: "WeakMap", payload: PayloadKind::NONE, methods: MapMethods::BUILTINS, static_methods: &[] };

#[derive(Trace)]
struct Reference(Untraced<Weak>);

/// An object has one `WeakReference` at a time. These are they, by the object's address.
#[derive(Default)]
struct References(HashMap<usize, Weak>);

/// Listens for the death of one key of a map.
#[derive(Trace)]
struct Watcher {
    key: Untraced<Weak>,
    address: usize,
    map: Untraced<Weak>,
}

#[derive(Default)]
struct WatcherType(OnceCell<&'static Type>);

pub(crate) fn notify(cx: &mut Cx, listener: &Object) -> Result<()> {
    let Some((watcher, map)) = listener.payload::<Watcher>().and_then(|it| Some((it, it.map.upgrade()?))) else {
        return Ok(());
    };
    member::call(cx, &map.into(), "forget", &[watcher.address.into()]).map(drop)
}

#[builtins]
impl ReferenceStatics {
    fn create(cx: &mut Cx, _class: &Value, object: Object) -> Native<Reference> {
        let known =
            local::<References>(cx).0.get(&object.address()).and_then(|known| known.upgrade()?.native::<Reference>());
        known.filter(|known| known.0.upgrade().is_some()).unwrap_or_else(|| {
            let reference =
                Object::with(names::builtin_class(cx, "WeakReference").shape, Reference(Untraced(Weak::new(&object))));
            let all = &mut local::<References>(cx).0;
            if all.len() == all.capacity() {
                all.retain(|_, known| known.upgrade().is_some());
                all.reserve(all.len());
            }
            all.insert(object.address(), Weak::new(reference.object()));
            reference
        })
    }
}

#[builtins]
impl ReferenceMethods {
    fn get(this: Native<Reference>) -> Option<Object> {
        this.0.upgrade()
    }

    fn __debugInfo(this: Native<Reference>) -> creole_heap::Array {
        let mut shown = creole_heap::Array::new();
        shown.put("object", this.0.upgrade());
        shown
    }
}

#[builtins]
impl MapMethods {
    #[name(".address")]
    fn address(cx: &mut Cx, _this: &Value, key: &Value) -> Result<i64> {
        if convert::is_object(key) {
            Ok(key.bits() as i64)
        } else {
            throw!(cx, "TypeError", "WeakMap key must be an object")
        }
    }

    #[name(".watch")]
    fn watch(cx: &mut Cx, this: Object, key: Object) -> Native<Watcher> {
        let class = cx
            .state::<WatcherType>()
            .0
            .get_or_init(|| compose::hidden_type(cx, "Watcher", PayloadKind::of::<Watcher>()));
        let watcher = Object::with(
            class.shape,
            Watcher { key: Untraced(Weak::new(&key)), address: key.address(), map: Untraced(Weak::new(&this)) },
        );
        watcher.key.listen(watcher.object());
        watcher
    }

    #[name(".key")]
    fn key(_this: &Value, watcher: Native<Watcher>) -> Option<Object> {
        watcher.key.upgrade()
    }
}
