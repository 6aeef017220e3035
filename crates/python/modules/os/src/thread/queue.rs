//! `_queue`.

use super::scheduler::Condition;
use creole_heap::{Locked, Native, Trace, Untraced, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, errors};
use creole_vm::{Cx, Keywords, Result, builtins};
use std::collections::VecDeque;
use std::time::Duration;

pub static MODULE: ModuleDef = ModuleDef { types: &[&QUEUE, &EMPTY], ..ModuleDef::new("_queue") };

static EMPTY: TypeDef = TypeDef { module: "_queue", bases: &[&errors::EXCEPTION], ..TypeDef::new("Empty") };

static QUEUE: TypeDef = TypeDef {
    module: "_queue",
    methods: &[Methods::BUILTINS],
    class_methods: &[creole_python_runtime::types::alias::Generic::BUILTINS],
    ..TypeDef::with_payload::<Queue>("SimpleQueue")
};

#[derive(Default, Trace)]
struct Queue {
    items: Locked<VecDeque<Value>>,
    filled: Untraced<Condition>,
}

type This = Native<Queue>;

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<This> {
        QUEUE.make_as(cx, class, Queue::default())
    }

    #[name("put")]
    #[name("put_nowait")]
    fn put(cx: &mut Cx, this: This, item: Value, _block: Option<bool>, _timeout: Option<&Value>) {
        this.items.get_mut(cx).push_back(item);
        this.filled.notify();
    }

    fn get(cx: &mut Cx, this: This, #[default(true)] block: bool, timeout: Option<f64>) -> Result<Value> {
        let limit = match timeout.map(Duration::try_from_secs_f64) {
            _ if !block => Some(Duration::ZERO),
            Some(Err(_)) if timeout > Some(0.0) => bail!(cx, OVERFLOW_ERROR, "timeout value is too large"),
            Some(Err(_)) => bail!(cx, VALUE_ERROR, "'timeout' must be a non-negative number"),
            limit => limit.and_then(|limit| limit.ok()),
        };
        this.filled.wait(cx, limit, |cx| !this.items.get(cx).is_empty())?;
        this.items.get_mut(cx).pop_front().ok_or_else(|| errors::raise_made(cx, &EMPTY, &[]))
    }

    fn get_nowait(cx: &mut Cx, this: This) -> Result<Value> {
        Self::get(cx, this, false, None)
    }

    fn empty(cx: &mut Cx, this: This) -> bool {
        this.items.get(cx).is_empty()
    }

    fn qsize(cx: &mut Cx, this: This) -> usize {
        this.items.get(cx).len()
    }
}
