//! The tools that pass some items on.

use super::apply;
use creole_heap::{Locked, Native, Trace, Value};
use creole_python_runtime::types::adapters::Filter;
use creole_python_runtime::{bail, errors, iteration, protocol};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

tool!(COMPRESS, Compress, "compress", CompressMethods);
tool!(DROP_WHILE, DropWhile, "dropwhile", DropMethods);
tool!(TAKE_WHILE, TakeWhile, "takewhile", TakeMethods);
tool!(FILTER_FALSE, Filter, "filterfalse", FilterMethods);
tool!(SLICE, Slice, "islice", SliceMethods);

#[derive(Trace)]
struct Compress {
    source: Value,
    selectors: Value,
}

impl Compress {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        while let Some(item) = iteration::next(cx, &self.source)?
            && let Some(selector) = iteration::next(cx, &self.selectors)?
        {
            if protocol::truth(cx, &selector)? {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

#[builtins]
impl CompressMethods {
    fn __new__(cx: &mut Cx, class: &Value, data: &Value, selectors: &Value) -> Result<Native<Compress>> {
        let (source, selectors) = (iteration::iterator(cx, data)?, iteration::iterator(cx, selectors)?);
        COMPRESS.make_as(cx, class, Compress { source, selectors })
    }
}

/// A source, and whether a predicate has held for all its items so far.
#[derive(Trace)]
struct Streak {
    predicate: Value,
    source: Value,
    is_unbroken: Cell<bool>,
}

impl Streak {
    fn new(cx: &mut Cx, predicate: Value, iterable: &Value) -> Result<Self> {
        Ok(Self { predicate, source: iteration::iterator(cx, iterable)?, is_unbroken: Cell::new(true) })
    }

    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let item = iteration::next(cx, &self.source)?;
        if let Some(item) = item.as_ref().filter(|_| self.is_unbroken.get()) {
            let verdict = apply(cx, &self.predicate, item)?;
            self.is_unbroken.set(protocol::truth(cx, &verdict)?);
        }
        Ok(item)
    }
}

#[derive(Trace)]
struct DropWhile(Streak);

impl DropWhile {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        loop {
            let item = self.0.next(cx)?;
            if item.is_none() || !self.0.is_unbroken.get() {
                return Ok(item);
            }
        }
    }
}

#[builtins]
impl DropMethods {
    fn __new__(cx: &mut Cx, class: &Value, predicate: Value, iterable: &Value) -> Result<Native<DropWhile>> {
        Streak::new(cx, predicate, iterable).and_then(|streak| DROP_WHILE.make_as(cx, class, DropWhile(streak)))
    }
}

#[derive(Trace)]
struct TakeWhile(Streak);

impl TakeWhile {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let item = if self.0.is_unbroken.get() { self.0.next(cx)? } else { None };
        Ok(item.filter(|_| self.0.is_unbroken.get()))
    }
}

#[builtins]
impl TakeMethods {
    fn __new__(cx: &mut Cx, class: &Value, predicate: Value, iterable: &Value) -> Result<Native<TakeWhile>> {
        Streak::new(cx, predicate, iterable).and_then(|streak| TAKE_WHILE.make_as(cx, class, TakeWhile(streak)))
    }
}

#[builtins]
impl FilterMethods {
    fn __new__(cx: &mut Cx, class: &Value, predicate: Value, iterable: &Value) -> Result<Native<Filter>> {
        let source = iteration::iterator(cx, iterable)?;
        FILTER_FALSE.make_as(cx, class, Filter { predicate, source, wanted: false })
    }
}

#[derive(Trace)]
struct Slice {
    /// Unset at the end.
    source: Locked<Value>,
    taken: Cell<u64>,
    wanted: Cell<u64>,
    stop: u64,
    step: u64,
}

impl Slice {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let Some(source) = self.source.get(cx).if_set().cloned() else { return Ok(None) };
        while (self.taken.get() < self.wanted.get() || self.taken.get() < self.stop)
            && let Some(item) = iteration::next(cx, &source)?
        {
            if self.taken.replace(self.taken.get() + 1) >= self.wanted.get() {
                self.wanted.update(|wanted| wanted.saturating_add(self.step).min(self.stop));
                return Ok(Some(item));
            }
        }
        self.source.set(cx, Value::UNSET);
        Ok(None)
    }
}

/// An argument of `islice`, unless it is not a count.
fn count(cx: &mut Cx, value: &Value, default: u64) -> Result<Option<u64>> {
    if value.is_null() {
        return Ok(Some(default));
    }
    Ok(errors::unless(cx, &errors::EXCEPTION, |cx| protocol::index(cx, value))?.and_then(|int| int.try_into().ok()))
}

#[builtins]
impl SliceMethods {
    fn __new__(cx: &mut Cx, class: &Value, arguments: &[Value]) -> Result<Native<Slice>> {
        const RANGE: &str = "must be None or an integer: 0 <= x <= sys.maxsize.";
        let (iterable, start, stop, step) = match arguments {
            [] | [_] => bail!(cx, TYPE_ERROR, "islice expected at least 2 arguments, got {}", arguments.len()),
            [iterable, stop] => (iterable, &Value::NULL, stop, &Value::NULL),
            [iterable, start, stop] => (iterable, start, stop, &Value::NULL),
            [iterable, start, stop, step] => (iterable, start, stop, step),
            _ => bail!(cx, TYPE_ERROR, "islice expected at most 4 arguments, got {}", arguments.len()),
        };
        let Some(stop) = count(cx, stop, u64::MAX)? else {
            bail!(cx, VALUE_ERROR, "Stop argument for islice() {RANGE}")
        };
        let Some(start) = count(cx, start, 0)? else { bail!(cx, VALUE_ERROR, "Indices for islice() {RANGE}") };
        let Some(step @ 1..) = count(cx, step, 1)? else {
            bail!(cx, VALUE_ERROR, "Step for islice() must be a positive integer or None.")
        };
        let source = Locked::new(iteration::iterator(cx, iterable)?);
        SLICE.make_as(cx, class, Slice { source, taken: Cell::new(0), wanted: Cell::new(start), stop, step })
    }
}
