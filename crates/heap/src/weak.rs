//! References that do not keep an object alive. All those to one object share one target, which its death clears.

use crate::alloc::cold;
use crate::free::report;
use crate::header::Counted;
use crate::object::{ObjectBody, WEAKLY_HELD};
use crate::{Death, Object};
use std::cell::{Cell, RefCell};
use std::ptr::NonNull;
use std::rc::Rc;

pub(crate) struct Target {
    object: Cell<Option<NonNull<ObjectBody>>>,
    listeners: RefCell<Vec<Weak>>,
}

#[derive(Clone)]
pub struct Weak(Rc<Target>);

impl Weak {
    pub fn new(object: &Object) -> Self {
        object.0.header().set(WEAKLY_HELD, true);
        let make = || Rc::new(Target { object: Cell::new(Some(object.0.0)), listeners: RefCell::default() });
        Self(cold(|cold| cold.weak.entry(object.address()).or_insert_with(make).clone()))
    }

    pub fn upgrade(&self) -> Option<Object> {
        let object = Object(Counted(self.0.object.get()?));
        object.0.header().retain();
        Some(object)
    }

    /// Reports [`Death::Notify`] for the listener when the target dies, if the listener is still alive.
    pub fn listen(&self, listener: &Object) {
        let mut listeners = self.0.listeners.borrow_mut();
        if listeners.len() == listeners.capacity() {
            listeners.retain(|listener| listener.0.object.get().is_some());
        }
        listeners.push(Self::new(listener));
    }

    /// The listeners that are alive, oldest first.
    pub fn listeners(&self) -> Vec<Object> {
        self.0.listeners.borrow().iter().filter_map(Self::upgrade).collect()
    }
}

/// Makes every weak reference to an object dead, without telling the listeners yet.
pub(crate) fn sever(address: usize) -> Option<Weak> {
    let target = cold(|cold| cold.weak.remove(&address))?;
    target.object.set(None);
    Some(Weak(target))
}

pub(crate) fn notify(severed: &Weak) {
    severed.listeners().into_iter().rev().for_each(|listener| report(Death::Notify(listener)));
}

pub(crate) fn clear(address: usize) {
    sever(address).iter().for_each(notify);
}
