//! The worker's objects that CPython has proxies of, by number.

use crate::message::lock;
use crate::route::Routes;
use creole_heap::{HashMap, Value};
use creole_python_runtime::class::ClassInfo;
use creole_python_runtime::{PYTHON, State, bail, type_of};
use creole_vm::{Bound, Code, Cx, Function, Generator, Result, Type};
use std::cell::{Cell, RefCell};
use std::sync::atomic::Ordering;

#[derive(Default)]
struct Exports {
    /// Each with how many times it has been sent. It may be on its way again when CPython lets go of it.
    objects: RefCell<HashMap<u64, (Value, u64)>>,
    numbers: RefCell<HashMap<u64, u64>>,
    last: Cell<u64>,
}

pub fn export(cx: &mut Cx, object: &Value) -> u64 {
    let Exports { objects, numbers, last } = cx.state();
    let number =
        *numbers.borrow_mut().entry(object.bits()).or_insert_with(|| (last.update(|last| last + 1), last.get()).1);
    objects.borrow_mut().entry(number).or_insert_with(|| (object.clone(), 0)).1 += 1;
    number
}

pub fn exported(cx: &mut Cx, number: u64) -> Result<Value> {
    let found = cx.state::<Exports>().objects.borrow().get(&number).map(|(object, _)| object.clone());
    let Some(object) = found else {
        bail!(cx, REFERENCE_ERROR, "CPython has used an object of a request that has ended")
    };
    Ok(object)
}

fn forget(cx: &mut Cx, number: u64) {
    let exports = cx.state::<Exports>();
    let removed = exports.objects.borrow_mut().remove(&number);
    removed.map(|(object, _)| exports.numbers.borrow_mut().remove(&object.bits()));
}

/// Lets go of the objects that CPython has let go of.
#[inline]
pub fn settle(cx: &mut Cx) {
    let Some(worker) = cx.state::<Routes>().worker().filter(|worker| worker.has_released.load(Ordering::Acquire))
    else {
        return;
    };
    worker.has_released.store(false, Ordering::Release);
    for (number, received) in std::mem::take(&mut *lock(&worker.released)) {
        let left = cx.state::<Exports>().objects.borrow_mut().get_mut(&number).map(|(_, sent)| {
            *sent = sent.saturating_sub(received);
            *sent
        });
        (left == Some(0)).then(|| forget(cx, number));
    }
}

/// Whether an object's code belongs to the worker, and so still means what it did when an environment has ended.
fn outlasts_environment(cx: &mut Cx, object: &Value) -> bool {
    let modules = &cx.state::<State>().modules;
    let is_loaded = |cx: &Cx, code: &Code| {
        let Some(unit) = code.linked else { return code.language == &PYTHON };
        let module = unit.globals.find(cx, "__name__").and_then(Value::as_str).and_then(|name| modules.get(cx, name));
        module
            .and_then(|module| module.as_object()?.spilled(cx))
            .is_some_and(|names| names.address() == unit.globals.address())
    };
    let code = object.payload::<Function>().map(|it| it.code).or(object.payload().map(Generator::code));
    match (code, object.payload::<Bound>()) {
        (Some(code), _) => is_loaded(cx, code),
        (_, Some(Bound { function, receiver })) => {
            outlasts_environment(cx, function) && outlasts_environment(cx, receiver)
        }
        // A type lives as long as its worker, and so does CPython's class for it.
        _ if Type::from_value(object).is_some() => true,
        _ => {
            let class = type_of(cx, object);
            let is_lasting = |info: &ClassInfo| info.definition.is_some() || modules.find(cx, &info.module).is_some();
            !class.is_mixed && class.meta().is_some_and(is_lasting)
        }
    }
}

/// Takes from CPython the objects of the environment that is ending. Its modules have gone already.
pub fn end_environment(cx: &mut Cx) {
    settle(cx);
    let objects: Vec<_> =
        cx.state::<Exports>().objects.borrow().iter().map(|(&number, (object, _))| (number, object.clone())).collect();
    for (number, object) in objects {
        (!outlasts_environment(cx, &object)).then(|| forget(cx, number));
    }
}
