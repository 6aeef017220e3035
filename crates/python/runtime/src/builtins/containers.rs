//! The builtins for containers and iteration.

use crate::native::type_name;
use crate::types::{adapters, dict, list, memory_view, range, set, slice, tuple};
use crate::{TypeDef, bail, iteration, protocol, sort, unbox};
use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Kind, List, Value};
use creole_vm::{Builtin, Cx, Generator, Result, builtins};

pub static FUNCTIONS: &[&[Builtin]] = &[Functions::BUILTINS];

pub static TYPES: &[&TypeDef] = &[
    &list::LIST,
    &tuple::TUPLE,
    &dict::DICT,
    &set::SET,
    &set::FROZEN_SET,
    &slice::SLICE,
    &range::RANGE,
    &memory_view::MEMORY_VIEW,
    &adapters::ENUMERATE,
    &adapters::ZIP,
    &adapters::MAP,
    &adapters::FILTER,
    &adapters::REVERSED,
];

/// A running total. While it is a float, what rounding loses is kept aside (Neumaier's method).
struct Total {
    value: Value,
    lost: f64,
}

impl Total {
    #[inline]
    fn add(&mut self, cx: &mut Cx, item: &Value) -> Result<()> {
        let (total, term) = match (self.value.kind(), item.kind()) {
            (Kind::Float(total), Kind::Float(term)) => (total, term),
            (Kind::Float(total), Kind::Int(term)) => (total, term as f64),
            (Kind::Int(total), Kind::Int(term)) if let Some(sum) = total.checked_add(term) => {
                self.value = sum.into();
                return Ok(());
            }
            _ => return protocol::binary(cx, BinaryOp::Add, false, &self.take(), item).map(|sum| self.value = sum),
        };
        let (sum, (large, small)) =
            (total + term, if total.abs() >= term.abs() { (total, term) } else { (term, total) });
        (self.value, self.lost) = (sum.into(), self.lost + ((large - sum) + small));
        Ok(())
    }

    #[inline]
    fn take(&mut self) -> Value {
        match (self.value.as_float(), std::mem::take(&mut self.lost)) {
            (Some(total), lost) if lost != 0.0 && lost.is_finite() => (total + lost).into(),
            _ => self.value.take(),
        }
    }
}

fn extreme(
    cx: &mut Cx,
    beats: Comparison,
    arguments: &[Value],
    key: Option<&Value>,
    default: Option<Value>,
) -> Result<Value> {
    let name = if beats == Comparison::Less { "min" } else { "max" };
    let (key, mut best) = (key.filter(|key| !key.is_null()), None::<(Value, Value)>);
    let mut consider = |cx: &mut Cx, item: Value| {
        let rank = key.map_or_else(|| Ok(item.clone()), |key| protocol::call(cx, key, std::slice::from_ref(&item)))?;
        if best.as_ref().map_or(Ok(true), |(leader, _)| protocol::holds(cx, beats, &rank, leader))? {
            best = Some((rank, item));
        }
        Ok(())
    };
    match arguments {
        [] => bail!(cx, TYPE_ERROR, "{name} expected at least 1 argument, got 0"),
        [iterable] => iteration::for_each(cx, iterable, consider)?,
        _ if default.is_some() => {
            bail!(cx, TYPE_ERROR, "Cannot specify a default for {name}() with multiple positional arguments")
        }
        _ => arguments.iter().try_for_each(|item| consider(cx, item.clone()))?,
    }
    match best.map(|(_, item)| item).or(default) {
        Some(item) => Ok(item),
        None => bail!(cx, VALUE_ERROR, "{name}() iterable argument is empty"),
    }
}

/// [`extreme`] of two numbers.
#[inline]
fn either(beats: Comparison, arguments: &[Value]) -> Option<Value> {
    let [first, second] = arguments else { return None };
    Some(if creole_vm::quick::compare(beats, second, first)? { second } else { first }.clone())
}

fn any_has_truth(cx: &mut Cx, iterable: &Value, wanted: bool) -> Result<bool> {
    let source = iteration::iterator(cx, iterable)?;
    Ok(adapters::Filter { predicate: Value::NULL, source, wanted }.next(cx)?.is_some())
}

#[builtins]
impl Functions {
    fn iter(cx: &mut Cx, object: Value, sentinel: Option<Value>) -> Result<Value> {
        match sentinel {
            None => iteration::iterator(cx, &object),
            Some(sentinel) if protocol::is_callable(cx, &object) => Ok(adapters::until_sentinel(cx, object, sentinel)),
            Some(_) => bail!(cx, TYPE_ERROR, "iter(v, w): v must be callable"),
        }
    }

    fn next(cx: &mut Cx, iterator: &Value, default: Option<Value>) -> Result<Value> {
        // Without a default, a `StopIteration` that carries a result must get through as it is.
        if default.is_some() || protocol::foreign(iterator).is_some() || iteration::native_next(iterator).is_some() {
            if let Some(item) = iteration::next(cx, iterator)?.or(default) {
                return Ok(item);
            }
            let result = iterator
                .payload::<Generator>()
                .and_then(|it| Some((it.code().language, it.result.get(cx).if_set()?.clone())));
            let result = result.map(|(language, result)| crate::PYTHON.admit(cx, language, result)).transpose()?;
            return Err(iteration::stop(cx, result.into()));
        }
        if let Some(generator) = iterator.as_object().and_then(|object| object.native::<Generator>()) {
            return crate::types::generator::step(cx, &generator, creole_vm::Resumption::Send(Value::NULL));
        }
        match protocol::call_special(cx, iterator, "__next__", &[])? {
            Some(item) => Ok(item),
            None => bail!(cx, TYPE_ERROR, "'{}' object is not an iterator", type_name(cx, iterator)),
        }
    }

    fn aiter(cx: &mut Cx, iterable: &Value) -> Result<Value> {
        match protocol::call_special(cx, iterable, "__aiter__", &[])? {
            Some(iterator) => Ok(iterator),
            None => bail!(cx, TYPE_ERROR, "'{}' object is not an async iterable", type_name(cx, iterable)),
        }
    }

    fn anext(cx: &mut Cx, iterator: &Value, default: Option<Value>) -> Result<Value> {
        match protocol::call_special(cx, iterator, "__anext__", &[])? {
            Some(awaitable) if default.is_some() => {
                crate::import::call(cx, "_awaitables", "AwaitableWithDefault", &[awaitable, default.into()])
            }
            Some(awaitable) => Ok(awaitable),
            None => bail!(cx, TYPE_ERROR, "'{}' object is not an async iterator", type_name(cx, iterator)),
        }
    }

    fn sorted(
        cx: &mut Cx,
        iterable: &Value,
        #[named] key: Option<&Value>,
        #[named] reverse: Option<bool>,
    ) -> Result<List> {
        let mut items = iteration::collect(cx, iterable)?;
        sort::sort(cx, &mut items, key.filter(|key| !key.is_null()), reverse == Some(true))?;
        Ok(List::from_iter(items))
    }

    fn sum(cx: &mut Cx, iterable: &Value, #[default(Value::int(0))] start: Value) -> Result<Value> {
        match unbox(&start).kind() {
            Kind::Str(_) => bail!(cx, TYPE_ERROR, "sum() can't sum strings [use ''.join(seq) instead]"),
            Kind::Bytes(_) => bail!(cx, TYPE_ERROR, "sum() can't sum bytes [use b''.join(seq) instead]"),
            _ if start.payload::<crate::types::bytes::ByteArray>().is_some() => {
                bail!(cx, TYPE_ERROR, "sum() can't sum bytearray [use b''.join(seq) instead]")
            }
            _ => {}
        }
        let mut total = Total { value: start, lost: 0.0 };
        iteration::for_each(cx, iterable, |cx, item| total.add(cx, &item)).map(|()| total.take())
    }

    #[quick(|_, arguments| either(Comparison::Less, arguments))]
    fn min(
        cx: &mut Cx,
        #[named] key: Option<&Value>,
        #[named] default: Option<Value>,
        args: &[Value],
    ) -> Result<Value> {
        extreme(cx, Comparison::Less, args, key, default)
    }

    #[quick(|_, arguments| either(Comparison::Greater, arguments))]
    fn max(
        cx: &mut Cx,
        #[named] key: Option<&Value>,
        #[named] default: Option<Value>,
        args: &[Value],
    ) -> Result<Value> {
        extreme(cx, Comparison::Greater, args, key, default)
    }

    fn any(cx: &mut Cx, iterable: &Value) -> Result<bool> {
        any_has_truth(cx, iterable, true)
    }

    fn all(cx: &mut Cx, iterable: &Value) -> Result<bool> {
        Ok(!any_has_truth(cx, iterable, false)?)
    }
}
