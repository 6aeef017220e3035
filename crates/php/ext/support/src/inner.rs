//! The Rust state of an object whose class declares `private $__state` first.
//!
//! Clones share the state until one of them changes it, so the class needs no `__clone`.

use creole_heap::{Object, PayloadKind, Shape, Trace, Untraced};
use creole_php_runtime::{PHP, class, names};
use creole_vm::{Cx, Result, TypeBuilder};
use std::any::Any;
use std::cell::{OnceCell, RefCell};

#[derive(Trace)]
struct Holder(Untraced<RefCell<Box<dyn Any>>>);

#[derive(Default)]
struct HolderShape(OnceCell<&'static Shape>);

pub fn set<T: 'static>(cx: &mut Cx, object: &Object, state: T) {
    let shape = cx.state::<HolderShape>().0.get_or_init(|| {
        let mut builder = TypeBuilder::new(&PHP, "state");
        builder.payload = PayloadKind::of::<Holder>();
        builder.compose(None).expect("it has no parents").shape
    });
    object.assign(cx, 0, Object::with(shape, Holder(Untraced(RefCell::new(Box::new(state))))).into());
}

/// A copy of the state, unless the object has none of this type.
pub fn get<T: Clone + 'static>(cx: &Cx, object: &Object) -> Option<T> {
    object.slots(cx).first()?.payload::<Holder>()?.0.borrow().downcast_ref().cloned()
}

pub fn change<T: Clone + 'static, R>(cx: &mut Cx, object: &Object, work: impl FnOnce(&mut T) -> R) -> Option<R> {
    if object.slots(cx).first()?.count() > 1 {
        get::<T>(cx, object).map(|copy| set(cx, object, copy))?;
    }
    object.slots(cx)[0].payload::<Holder>()?.0.borrow_mut().downcast_mut().map(work)
}

/// An object of a library's class with this state. Its constructor does not run.
pub fn instance<T: 'static>(cx: &mut Cx, class: &str, state: T) -> Result<Object> {
    let class = names::builtin_class(cx, class);
    class::blank_instance(cx, class).inspect(|object| set(cx, object, state))
}
