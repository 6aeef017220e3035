//! A bounded queue of copied values, which threads share.

use crate::parcel::{Enclosed, Parcel};
use crate::patiently;
use creole_heap::{Array, Native, Trace, Untraced, Value};
use creole_php_runtime::{local, throw, throw_error};
use creole_php_support::list;
use creole_php_support::opaque::Opaque;
use creole_vm::{Cx, Result, builtins};
use std::cell::RefCell;
use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

/// A sender also waits while this many bytes are queued.
const MOST_BYTES: usize = 64 << 20;

#[derive(Default)]
struct Contents {
    parcels: VecDeque<Parcel>,
    bytes: usize,
    is_closed: bool,
}

#[derive(Default)]
pub struct Queue {
    contents: Mutex<Contents>,
    changed: Condvar,
}

impl Queue {
    /// The contents, once the queue is closed or a condition holds, unless that takes too long.
    fn when(&self, time: Duration, holds: impl Fn(&Contents) -> bool) -> Option<MutexGuard<'_, Contents>> {
        let contents = self.contents.lock().unwrap_or_else(PoisonError::into_inner);
        let waiting = self.changed.wait_timeout_while(contents, time, |it| !it.is_closed && !holds(it));
        let (contents, _) = waiting.unwrap_or_else(PoisonError::into_inner);
        (contents.is_closed || holds(&contents)).then_some(contents).inspect(|_| self.changed.notify_all())
    }
}

#[derive(Default, Trace)]
pub struct End(Untraced<RefCell<Arc<Queue>>>);

impl Opaque for End {
    const CLASS: &'static str = "__Queue";
}

fn timed_out(cx: &mut Cx) -> creole_vm::Raised {
    throw_error(cx, "Creole\\Timeout", "The channel was not ready in time")
}

#[builtins]
impl Methods {
    /// Says whether the queue is still open.
    fn push(cx: &mut Cx, this: Native<End>, value: &Value, capacity: i64, seconds: Option<f64>) -> Result<bool> {
        let (queue, mut parcel) = (this.0.borrow().clone(), Some(Parcel::pack(cx, value)?));
        let pushed = patiently(cx, seconds, |time| {
            let mut contents = queue.when(time, |it| (it.parcels.len() as i64) < capacity && it.bytes < MOST_BYTES)?;
            let parcel = parcel.take().filter(|_| !contents.is_closed);
            contents.bytes += parcel.as_ref().map_or(0, |it| it.bytes.len());
            Some(parcel.map(|parcel| contents.parcels.push_back(parcel)).is_some())
        })?;
        pushed.ok_or_else(|| timed_out(cx))
    }

    /// A list of the next value, which is empty once the queue is closed and has no more.
    fn shift(cx: &mut Cx, this: Native<End>, seconds: Option<f64>) -> Result<Array> {
        let queue = this.0.borrow().clone();
        let taken = patiently(cx, seconds, |time| {
            let mut contents = queue.when(time, |it| !it.parcels.is_empty())?;
            Some(contents.parcels.pop_front().inspect(|parcel| contents.bytes -= parcel.bytes.len()))
        })?;
        taken.ok_or_else(|| timed_out(cx))?.into_iter().map(|parcel| parcel.open(cx)).collect()
    }

    fn close(this: Native<End>) {
        this.0.borrow().when(Duration::ZERO, |_| true).into_iter().for_each(|mut contents| contents.is_closed = true);
    }

    fn __serialize(cx: &mut Cx, this: Native<End>) -> Result<Array> {
        let Some(queues) = &mut local::<Enclosed>(cx).0 else {
            throw!(cx, "Exception", "Serialization of 'Creole\\Channel' is not allowed")
        };
        queues.push(this.0.borrow().clone());
        Ok(list![queues.len() - 1])
    }

    fn __unserialize(cx: &mut Cx, this: Native<End>, data: Array) -> Result<()> {
        let index = data.get(0).and_then(Value::as_int);
        let Some(queue) = local::<Enclosed>(cx).0.as_ref().and_then(|queues| queues.get(index? as usize)) else {
            throw!(cx, "Exception", "Unserialization of 'Creole\\Channel' is not allowed")
        };
        this.0.replace(queue.clone());
        Ok(())
    }
}
