//! Resources: objects of a type that programs cannot name, with numbers of their own.

use crate::{errors, local, throw};
use creole_heap::{Object, PayloadKind, Trace, Untraced, Value, Weak};
use creole_vm::{Cx, Result, Type};
use std::any::Any;
use std::cell::{OnceCell, RefCell};
use std::rc::Rc;

/// What a resource holds until it is closed.
pub trait Handle: Any {
    /// The name that `get_resource_type` gives.
    fn kind(&self) -> &'static str;

    /// Runs once, when the resource is closed or dies.
    fn close(&self, _: &mut Cx) -> Result<()> {
        Ok(())
    }
}

#[derive(Trace)]
pub struct Resource {
    pub id: i64,
    handle: Untraced<RefCell<Option<Rc<dyn Handle>>>>,
}

impl Resource {
    pub fn is_open(&self) -> bool {
        self.handle.borrow().is_some()
    }

    pub fn kind(&self) -> &'static str {
        self.handle.borrow().as_ref().map_or("Unknown", |handle| handle.kind())
    }

    pub fn handle<T: Handle>(&self) -> Option<Rc<T>> {
        (self.handle.borrow().clone()? as Rc<dyn Any>).downcast().ok()
    }

    pub fn close(&self, cx: &mut Cx) -> Result<()> {
        self.handle.take().map_or(Ok(()), |handle| handle.close(cx))
    }
}

#[derive(Default)]
struct ResourceType(OnceCell<&'static Type>);

#[derive(Default)]
struct Made {
    last_id: i64,
    all: Vec<Weak>,
}

/// The numbers before the first free one belong to the three standard streams.
const RESERVED_IDS: i64 = 3;

pub fn new(cx: &mut Cx, handle: Rc<dyn Handle>) -> Value {
    local::<Made>(cx).last_id += 1;
    let id = local::<Made>(cx).last_id + RESERVED_IDS;
    with_id(cx, handle, id)
}

pub fn with_id(cx: &mut Cx, handle: Rc<dyn Handle>, id: i64) -> Value {
    let class = cx.state::<ResourceType>().0.get_or_init(|| {
        let class = crate::compose::hidden_type(cx, "resource", PayloadKind::of::<Resource>());
        class.shape.finalized.set(true);
        class
    });
    let resource = Object::with(class.shape, Resource { id, handle: Untraced(RefCell::new(Some(handle))) });
    let all = &mut local::<Made>(cx).all;
    if all.len() == all.capacity() {
        all.retain(|known| known.upgrade().is_some());
        all.reserve(all.len());
    }
    all.push(Weak::new(resource.object()));
    resource.into()
}

#[inline]
pub fn of(value: &Value) -> Option<&Resource> {
    value.payload()
}

/// The resources that are alive, oldest first.
pub fn all(cx: &mut Cx) -> Vec<Value> {
    local::<Made>(cx).all.iter().filter_map(Weak::upgrade).map(Value::from).collect()
}

/// The stream that stands for a value, if that is another language's file.
#[inline]
pub fn foreign(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    match Type::of(value) {
        Some(class) if class.language != &crate::PHP => (cx.state::<crate::State>().host().foreign_stream)(cx, value),
        _ => Ok(None),
    }
}

/// The handle of an argument of the running builtin, which must be an open resource of one kind.
pub fn argument<T: Handle>(cx: &mut Cx, value: &Value, index: usize, kind: &str) -> Result<Rc<T>> {
    if kind == "stream"
        && let Some(stream) = foreign(cx, value)?
    {
        return argument(cx, &stream, index, kind);
    }
    let Some(resource) = of(value) else {
        let complaint = format!("must be of type resource, {} given", crate::convert::value_name(value));
        return Err(errors::argument_error(cx, "TypeError", index, &complaint));
    };
    match resource.handle() {
        Some(handle) => Ok(handle),
        None if kind == "stream" && !resource.is_open() => {
            Err(errors::argument_error(cx, "TypeError", index, "must be an open stream resource"))
        }
        None => throw!(
            cx,
            "TypeError",
            "{}(): supplied resource is not a valid {kind} resource",
            errors::current_function(cx)
        ),
    }
}

/// Closes a resource that has died. One that outlives the script stays open for the last destructors.
pub(crate) fn finalize(cx: &mut Cx, object: &Object) -> Result<()> {
    let value = Value::from(object);
    of(&value).filter(|_| value.count() <= 2).map_or(Ok(()), |resource| resource.close(cx))
}
