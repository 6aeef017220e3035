//! The tools that need not end.

use creole_bytecode::BinaryOp;
use creole_heap::{List, Locked, Native, Str, Trace, Value};
use creole_python_runtime::{attribute, bail, display, iteration, protocol, type_of};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

tool!(COUNT, Count, "count", CountMethods);
tool!(CYCLE, Cycle, "cycle", CycleMethods);
tool!(REPEAT, Repeat, "repeat", RepeatMethods);

#[derive(Trace)]
struct Count {
    number: Locked<Value>,
    step: Value,
}

impl Count {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let following = protocol::binary(cx, BinaryOp::Add, false, &self.number.cloned(cx), &self.step)?;
        Ok(Some(self.number.replace(cx, following)))
    }
}

#[builtins]
impl CountMethods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        #[default(Value::int(0))] start: Value,
        #[default(Value::int(1))] step: Value,
    ) -> Result<Native<Count>> {
        for number in [&start, &step] {
            let own = type_of(cx, number);
            if ["__index__", "__float__", "__complex__"].iter().all(|it| attribute::lookup(cx, own, it).is_none()) {
                bail!(cx, TYPE_ERROR, "a number is required");
            }
        }
        COUNT.make_as(cx, class, Count { number: Locked::new(start), step })
    }

    fn __repr__(cx: &mut Cx, this: Native<Count>) -> Result<Str> {
        let parts = [this.number.cloned(cx), this.step.clone()];
        display::call(cx, "count", &parts[..if this.step.as_int() == Some(1) { 1 } else { 2 }], &[])
    }
}

#[derive(Trace)]
struct Cycle {
    /// Unset after the first round.
    source: Locked<Value>,
    seen: List,
    position: Cell<usize>,
}

impl Cycle {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if let Some(source) = self.source.get(cx).if_set().cloned() {
            match iteration::next(cx, &source)? {
                None => self.source.set(cx, Value::UNSET),
                item => return Ok(item.inspect(|item| self.seen.push(cx, item))),
            }
        }
        let seen = self.seen.items(cx);
        Ok(seen.get(self.position.replace((self.position.get() + 1) % seen.len().max(1))).cloned())
    }
}

#[builtins]
impl CycleMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value) -> Result<Native<Cycle>> {
        let source = Locked::new(iteration::iterator(cx, iterable)?);
        CYCLE.make_as(cx, class, Cycle { source, seen: List::new(), position: Cell::new(0) })
    }
}

#[derive(Trace)]
struct Repeat {
    item: Value,
    left: Cell<Option<i64>>,
}

impl Repeat {
    fn next(&self, _: &mut Cx) -> Result<Option<Value>> {
        let left = self.left.replace(self.left.get().map(|left| (left - 1).max(0)));
        Ok((left != Some(0)).then(|| self.item.clone()))
    }
}

#[builtins]
impl RepeatMethods {
    fn __new__(cx: &mut Cx, class: &Value, object: Value, times: Option<i64>) -> Result<Native<Repeat>> {
        REPEAT.make_as(cx, class, Repeat { item: object, left: Cell::new(times.map(|times| times.max(0))) })
    }

    fn __repr__(cx: &mut Cx, this: Native<Repeat>) -> Result<Str> {
        let parts: Vec<_> = [this.item.clone()].into_iter().chain(this.left.get().map(Value::int)).collect();
        display::call(cx, "repeat", &parts, &[])
    }
}
