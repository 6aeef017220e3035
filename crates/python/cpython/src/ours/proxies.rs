//! The objects that stand for CPython's. Each of those has at most one on a worker, so identity holds.

use crate::message::{Form, Reference};
use creole_heap::{HashMap, Object, PayloadKind, Shape, Trace, Untraced, Value, Weak};
use creole_python_runtime::types::exception_fields::{field, set_field};
use creole_python_runtime::{Boxed, TypeDef};
use creole_vm::{Cx, Result, Thrown, Type};
use std::cell::RefCell;
use std::sync::Arc;

/// Where a proxy that needs another payload keeps its handle. No program can write this name.
const KEPT: &str = ".cpython";

type Layout = (&'static Type, Option<&'static Shape>);

#[derive(Default)]
struct Proxies {
    live: RefCell<HashMap<usize, Weak>>,
    /// The class that stands for each of CPython's, and the shape of its instances if a handle is their payload.
    classes: RefCell<HashMap<usize, Layout>>,
    /// Those of which an instance has come.
    instantiated: RefCell<HashMap<usize, Layout>>,
}

#[derive(Trace)]
pub struct Handle(Untraced<(Arc<Reference>, &'static Proxies)>);

impl Handle {
    pub fn reference(&self) -> &Arc<Reference> {
        &self.0.0.0
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        let (reference, proxies) = &*self.0;
        let mut live = proxies.live.borrow_mut();
        // The object may have another proxy by now, or this may have been only a bare handle on it.
        if let Some(other) = live.remove(&reference.address()).filter(|weak| weak.upgrade().is_some()) {
            live.insert(reference.address(), other);
        }
    }
}

/// The type of an object that can only be handed back.
static BARE: TypeDef = TypeDef { module: "_cpython", is_final: true, ..TypeDef::with_payload::<Handle>("Handle") };

fn handle(cx: &mut Cx, reference: &Arc<Reference>) -> Handle {
    Handle(Untraced((reference.clone(), cx.state())))
}

pub fn bare(cx: &mut Cx, reference: &Arc<Reference>) -> Value {
    let handle = handle(cx, reference);
    BARE.make(cx, handle).into()
}

/// The CPython object that a value stands for.
#[inline]
pub fn reference_of(cx: &Cx, value: &Value) -> Option<Arc<Reference>> {
    let own = |value: &Value| value.payload::<Handle>().map(|handle| handle.reference().clone());
    own(value).or_else(|| match (Type::from_value(value), value.payload::<Thrown>()) {
        (Some(class), _) => own(class.members.find(cx, KEPT)?),
        (_, Some(thrown)) => own(&field(cx, thrown, KEPT)?),
        _ => own(value.as_object()?.attribute(cx, &KEPT.into())?),
    })
}

/// Makes a class, an exception or an instance of a builtin type's subclass stand for what a bare handle holds.
pub fn attach(cx: &mut Cx, proxy: &Object, bare: &Value) {
    let (proxies, Some(reference)) = (cx.state::<Proxies>(), reference_of(cx, bare)) else { return };
    if let Some(class) = Type::from_value(&proxy.into()) {
        let is_plain = class.shape.plan().payload == PayloadKind::NONE;
        class.members.set(cx, KEPT, bare);
        proxies
            .classes
            .borrow_mut()
            .insert(reference.address(), (class, is_plain.then(|| class.shape_with(PayloadKind::of::<Handle>()))));
    } else if let Some(thrown) = proxy.payload::<Thrown>() {
        set_field(cx, thrown, KEPT, bare);
    } else {
        proxy.set_attribute(cx, &KEPT.into(), bare.clone());
        proxies.live.borrow_mut().insert(reference.address(), Weak::new(proxy));
    }
}

/// The class that stands for the one that a handle holds, if it has been made.
pub fn known_class(cx: &mut Cx, bare: &Value) -> Option<Value> {
    let address = reference_of(cx, bare)?.address();
    cx.state::<Proxies>().classes.borrow().get(&address).map(|(class, _)| class.value().clone())
}

/// What instances of the class at an address are made as. The first of them tells whether they have buffers.
fn layout_for(cx: &mut Cx, class: usize, instance: &Arc<Reference>) -> Result<Layout> {
    let Proxies { instantiated, classes, .. } = cx.state();
    if let Some(&known) = instantiated.borrow().get(&class) {
        return Ok(known);
    }
    let instance = bare(cx, instance);
    super::side(cx, "prepare_for", &[instance])?;
    let Some(layout) = classes.borrow().get(&class).copied() else {
        creole_python_runtime::bail!(cx, RUNTIME_ERROR, "an object has changed its class while it left CPython")
    };
    Ok(*instantiated.borrow_mut().entry(class).or_insert(layout))
}

pub fn proxy_for(cx: &mut Cx, reference: &Arc<Reference>, form: Form) -> Result<Value> {
    let (proxies, address) = (cx.state::<Proxies>(), reference.address());
    let (class, number) = match form {
        Form::Bare => return Ok(bare(cx, reference)),
        Form::Class => {
            let (known, held) = (proxies.classes.borrow().get(&address).map(|it| it.0), bare(cx, reference));
            return known.map_or_else(|| super::side(cx, "mirror", &[held]), |class| Ok(class.value().clone()));
        }
        Form::Instance(class, number) => (class, number),
    };
    let (class, shape) = layout_for(cx, class, reference)?;
    if let Some(known) = proxies.live.borrow().get(&address).and_then(Weak::upgrade) {
        return Ok(known.into());
    }
    if let Some(shape) = shape {
        let proxy = Object::with(shape, handle(cx, reference));
        proxies.live.borrow_mut().insert(address, Weak::new(proxy.object()));
        return Ok(proxy.into());
    }
    let held = bare(cx, reference);
    match number.filter(|_| class.shape.plan().payload.is::<Boxed>()) {
        Some(number) => {
            let proxy = Object::with(class.shape, Boxed(number.into()));
            attach(cx, proxy.object(), &held);
            Ok(proxy.into())
        }
        None => super::side(cx, "wrap", &[class.value().clone(), held]),
    }
}
