//! The tools that join sources, or items.

use creole_bytecode::BinaryOp;
use creole_heap::{Locked, Native, Trace, Tuple, Value};
use creole_python_runtime::types::alias::Generic;
use creole_python_runtime::{iteration, protocol};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;

tool!(ACCUMULATE, Accumulate, "accumulate", AccumulateMethods);
tool!(CHAIN, Chain, "chain", ChainMethods, class_methods: &[ChainClassMethods::BUILTINS, Generic::BUILTINS]);
tool!(STAR_MAP, StarMap, "starmap", StarMapMethods);
tool!(ZIP_LONGEST, ZipLongest, "zip_longest", ZipMethods);

#[derive(Trace)]
struct Accumulate {
    source: Value,
    function: Option<Value>,
    total: Locked<Option<Value>>,
    owes_initial: Cell<bool>,
}

impl Accumulate {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if !self.owes_initial.take() {
            let Some(item) = iteration::next(cx, &self.source)? else { return Ok(None) };
            let total = match (self.total.cloned(cx), &self.function) {
                (None, _) => item,
                (Some(total), None) => protocol::binary(cx, BinaryOp::Add, false, &total, &item)?,
                (Some(total), Some(function)) => protocol::call(cx, function, &[total, item])?,
            };
            self.total.set(cx, Some(total));
        }
        Ok(self.total.cloned(cx))
    }
}

#[builtins]
impl AccumulateMethods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        iterable: &Value,
        func: Option<Value>,
        #[named] initial: Option<Value>,
    ) -> Result<Native<Accumulate>> {
        let [function, initial] = [func, initial].map(|value| value.filter(|value| !value.is_null()));
        let (source, owes_initial) = (iteration::iterator(cx, iterable)?, Cell::new(initial.is_some()));
        ACCUMULATE.make_as(cx, class, Accumulate { source, function, total: Locked::new(initial), owes_initial })
    }
}

#[derive(Trace)]
struct Chain {
    iterables: Value,
    current: Locked<Option<Value>>,
}

impl Chain {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        loop {
            if let Some(current) = self.current.cloned(cx) {
                match iteration::next(cx, &current)? {
                    None => self.current.set(cx, None),
                    item => return Ok(item),
                }
            }
            let Some(iterable) = iteration::next(cx, &self.iterables)? else { return Ok(None) };
            let current = iteration::iterator(cx, &iterable)?;
            self.current.set(cx, Some(current));
        }
    }
}

#[builtins]
impl ChainMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterables: &[Value]) -> Result<Native<Chain>> {
        ChainClassMethods::from_iterable(cx, class, &Tuple::new(iterables).into())
    }
}

#[builtins]
impl ChainClassMethods {
    fn from_iterable(cx: &mut Cx, class: &Value, iterables: &Value) -> Result<Native<Chain>> {
        let iterables = iteration::iterator(cx, iterables)?;
        CHAIN.make_as(cx, class, Chain { iterables, current: Locked::new(None) })
    }
}

#[derive(Trace)]
struct StarMap {
    function: Value,
    source: Value,
}

impl StarMap {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let Some(row) = iteration::next(cx, &self.source)? else { return Ok(None) };
        iteration::collect(cx, &row).and_then(|arguments| protocol::call(cx, &self.function, &arguments)).map(Some)
    }
}

#[builtins]
impl StarMapMethods {
    fn __new__(cx: &mut Cx, class: &Value, function: Value, iterable: &Value) -> Result<Native<StarMap>> {
        iteration::iterator(cx, iterable).and_then(|source| STAR_MAP.make_as(cx, class, StarMap { function, source }))
    }
}

#[derive(Trace)]
struct ZipLongest {
    /// Each with whether it has ended.
    sources: Vec<(Value, Cell<bool>)>,
    fill: Value,
}

impl ZipLongest {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let mut row = Vec::with_capacity(self.sources.len());
        for (source, has_ended) in &self.sources {
            let item = if has_ended.get() { None } else { iteration::next(cx, source)? };
            has_ended.set(item.is_none());
            row.push(item.unwrap_or_else(|| self.fill.clone()));
        }
        Ok(self.sources.iter().any(|(_, has_ended)| !has_ended.get()).then(|| Tuple::new(row).into()))
    }
}

#[builtins]
impl ZipMethods {
    fn __new__(cx: &mut Cx, class: &Value, #[named] fillvalue: Option<Value>, iterables: &[Value]) -> Result<Value> {
        let sources = iterables.iter().map(|iterable| Ok((iteration::iterator(cx, iterable)?, Cell::new(false))));
        let zip = ZipLongest { sources: sources.collect::<Result<_>>()?, fill: fillvalue.into() };
        ZIP_LONGEST.make_as(cx, class, zip).map(Value::from)
    }
}
