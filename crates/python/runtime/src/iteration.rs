//! Iterators and loops.

use crate::class::ClassInfo;
use crate::native::{Next, type_name};
use crate::types::{cursor, dict, generator, range};
use crate::{PYTHON, TypeDef, attribute, bail, errors, protocol, type_of};
use creole_heap::{Kind, Locked, Trace, Value};
use creole_vm::{Cx, Generator, LoopStart, Part, Result, Resumed, Resumption, Type, builtins};

#[builtins]
impl NativeIterator {
    fn __iter__(this: &Value) -> Value {
        this.clone()
    }

    fn __next__(cx: &mut Cx, this: &Value) -> Result<Value> {
        let native =
            Type::of(this).and_then(|class| class.ancestors().iter().find_map(|it| ClassInfo::definition(it)?.next));
        let Some(next) = native else { bail!(cx, TYPE_ERROR, "'{}' object is not an iterator", type_name(cx, this)) };
        next(cx, this)?.ok_or_else(|| stop(cx, Value::NULL))
    }
}

/// Raises `StopIteration` with a result.
pub fn stop(cx: &mut Cx, result: Value) -> creole_vm::Raised {
    let exception =
        errors::new_exception(cx, &errors::STOP_ITERATION, Some(result).filter(|it| !it.is_null()).as_slice());
    errors::raise_value(cx, exception)
}

/// Goes through anything with `__getitem__`, until `IndexError`. The sequence is unset at the end.
#[derive(Trace)]
struct ByIndex(Locked<(Value, i64)>);

static BY_INDEX: TypeDef = TypeDef {
    next: Some(|cx, this| {
        let Some(ByIndex(state)) = this.payload() else { return Ok(None) };
        let (sequence, index) = state.cloned(cx);
        let item = sequence.if_set().map(|sequence| {
            errors::unless(cx, &errors::STOP_ITERATION, |cx| {
                errors::unless(cx, &errors::INDEX_ERROR, |cx| protocol::item(cx, sequence, &index.into()))
            })
            .map(Option::flatten)
        });
        let item = item.transpose()?.flatten();
        state.set(cx, (if item.is_some() { sequence } else { Value::UNSET }, index.saturating_add(1)));
        Ok(item)
    }),
    methods: &[ByIndexMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<ByIndex>("iterator")
};

pub fn by_index(cx: &mut Cx, sequence: Value) -> Value {
    BY_INDEX.make(cx, ByIndex(Locked::new((sequence, 0)))).into()
}

#[builtins]
impl ByIndexMethods {
    fn __reduce__(cx: &mut Cx, this: creole_heap::Native<ByIndex>) -> creole_heap::Tuple {
        let (sequence, index) = this.0.cloned(cx);
        crate::reduce::iterator(cx, "iter", sequence, index)
    }

    fn __setstate__(cx: &mut Cx, this: creole_heap::Native<ByIndex>, index: i64) {
        this.0.get_mut(cx).1 = index.max(0);
    }
}

/// `iter`, unless the value is not iterable.
pub fn try_iterator(cx: &mut Cx, value: &Value) -> Result<Option<Value>> {
    match value.kind() {
        Kind::List(_) | Kind::Tuple(_) => return Ok(cursor::over_sequence(cx, value)),
        _ if plain_generator(value).is_some() => return Ok(Some(value.clone())),
        Kind::Dict(_) => return Ok(Some(cursor::over_dict(cx, value, Part::Keys, false))),
        _ if native_next(value).is_some() => return Ok(Some(value.clone())),
        _ => {}
    }
    crate::advice::note_loop(cx, value);
    let class = type_of(cx, value);
    let Some(iterator) = protocol::call_special(cx, value, "__iter__", &[])? else {
        let is_sequence =
            attribute::lookup(cx, class, "__iter__").is_none() && attribute::lookup(cx, class, "__getitem__").is_some();
        return Ok(is_sequence.then(|| by_index(cx, value.clone())));
    };
    let own = type_of(cx, &iterator);
    if own.language == &PYTHON && attribute::lookup(cx, own, "__next__").is_none() {
        bail!(cx, TYPE_ERROR, "iter() returned non-iterator of type '{}'", own.name);
    }
    Ok(Some(iterator))
}

/// `iter`.
pub fn iterator(cx: &mut Cx, value: &Value) -> Result<Value> {
    match try_iterator(cx, value)? {
        Some(iterator) => Ok(iterator),
        None => bail!(cx, TYPE_ERROR, "'{}' object is not iterable", type_name(cx, value)),
    }
}

/// The step of an iterator that is written in Rust.
#[inline]
pub(crate) fn native_next(iterator: &Value) -> Option<Next> {
    ClassInfo::definition(Type::of(iterator)?)?.next
}

#[inline]
fn plain_generator(value: &Value) -> Option<&Generator> {
    value.payload::<Generator>().filter(|it| it.code().language == &PYTHON && !it.code().proto.flags.asynchronous)
}

/// `next`, with `None` at the end.
#[inline]
pub fn next(cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
    cx.poll()?;
    if let Some(generator) = plain_generator(iterator) {
        // The caller's hold on it may be a place that it changes.
        let kept = iterator.clone();
        return cx.next_yielded(generator).inspect(|_| drop(kept));
    }
    if let Some(next) = native_next(iterator) {
        cx.check_depth()?;
        return next(cx, iterator);
    }
    next_by_protocol(cx, iterator)
}

fn next_by_protocol(cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
    if let Some(running) = iterator
        .as_object()
        .and_then(|object| object.native::<Generator>())
        .filter(|it| !it.code().proto.flags.asynchronous)
    {
        let Resumed::Yielded(value) = generator::resume(cx, &running, Resumption::Send(Value::NULL))? else {
            return Ok(None);
        };
        return Ok(Some(value));
    }
    let class = type_of(cx, iterator);
    if let Some(language) = protocol::foreign(iterator).filter(|_| attribute::lookup(cx, class, "__next__").is_none()) {
        return language.rules.next(cx, iterator)?.map(|value| PYTHON.admit(cx, language, value)).transpose();
    }
    match errors::unless(cx, &errors::STOP_ITERATION, |cx| protocol::call_special(cx, iterator, "__next__", &[]))? {
        Some(None) => bail!(cx, TYPE_ERROR, "'{}' object is not an iterator", type_name(cx, iterator)),
        value => Ok(value.flatten()),
    }
}

/// Whether an iterator comes to an equal item.
pub fn yields(cx: &mut Cx, iterator: &Value, item: &Value) -> Result<bool> {
    while let Some(candidate) = next(cx, iterator)? {
        if protocol::equal(cx, &candidate, item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

pub fn for_each(cx: &mut Cx, iterable: &Value, mut body: impl FnMut(&mut Cx, Value) -> Result<()>) -> Result<()> {
    if matches!(iterable.kind(), Kind::List(_) | Kind::Tuple(_)) {
        let mut index = 0;
        while let Some(item) = creole_vm::quick::items(cx, iterable).and_then(|items| items.get(index)).cloned() {
            body(cx, item)?;
            index += 1;
        }
        return Ok(());
    }
    let iterator = iterator(cx, iterable)?;
    while let Some(item) = next(cx, &iterator)? {
        body(cx, item)?;
    }
    Ok(())
}

/// Refuses at once a range whose items could not all be kept.
pub fn reserve_for(cx: &mut Cx, iterable: &Value) -> Result<usize> {
    let len = iterable.payload::<range::Range>().map_or(Ok(0), |range| protocol::index(cx, &range.length))? as usize;
    cx.reserve(len, size_of::<Value>()).map(|()| len)
}

/// All the items of an iterable.
pub fn collect(cx: &mut Cx, iterable: &Value) -> Result<Vec<Value>> {
    let mut items = match iterable.kind() {
        Kind::List(list) => return Ok(list.items(cx).to_vec()),
        Kind::Tuple(tuple) => return Ok(tuple.to_vec()),
        _ => Vec::with_capacity(reserve_for(cx, iterable)?),
    };
    for_each(cx, iterable, |cx, item| {
        if items.len() == items.capacity() {
            cx.reserve(items.len() * 2, size_of::<Value>())?;
        }
        items.push(item);
        Ok(())
    })?;
    Ok(items)
}

pub(crate) fn loop_start(cx: &mut Cx, value: Value) -> Result<LoopStart> {
    crate::advice::note_loop(cx, &value);
    let shortcut = Type::of(&value).and_then(|class| ClassInfo::definition(class)?.loop_start);
    Ok(match (value.kind(), shortcut.and_then(|start| start(cx, &value))) {
        (_, Some(start)) => start,
        (Kind::Dict(_) | Kind::DictView(_), _) => LoopStart::Over(value, Part::Keys),
        (Kind::Str(_), _) => LoopStart::Over(value, Part::Values),
        _ if value.payload::<Generator>().is_some_and(|it| !it.code().proto.flags.asynchronous) => {
            LoopStart::Over(value, Part::Values)
        }
        _ => LoopStart::Over(iterator(cx, &value)?, Part::Values),
    })
}

/// The items for a list of targets, of which one may be starred.
pub fn unpack(cx: &mut Cx, value: &Value, count: usize, star: Option<usize>) -> Result<Vec<Value>> {
    let is_sized = matches!(value.kind(), Kind::List(_) | Kind::Tuple(_));
    let source = if is_sized { Some(value.clone()) } else { try_iterator(cx, value)? };
    let Some(source) = source else {
        bail!(cx, TYPE_ERROR, "cannot unpack non-iterable {} object", type_name(cx, value))
    };
    let mut items = match is_sized || star.is_some() {
        true => collect(cx, &source)?,
        false => std::iter::from_fn(|| next(cx, &source).transpose()).take(count + 1).collect::<Result<_>>()?,
    };
    let given = items.len();
    match star {
        None if given < count => bail!(cx, VALUE_ERROR, "not enough values to unpack (expected {count}, got {given})"),
        None if given > count && is_sized => {
            bail!(cx, VALUE_ERROR, "too many values to unpack (expected {count}, got {given})")
        }
        None if given > count && value.as_dict().is_some() => {
            bail!(cx, VALUE_ERROR, "too many values to unpack (expected {count}, got {})", dict::length(cx, value))
        }
        None if given > count => bail!(cx, VALUE_ERROR, "too many values to unpack (expected {count})"),
        Some(_) if given + 1 < count => {
            bail!(cx, VALUE_ERROR, "not enough values to unpack (expected at least {}, got {given})", count - 1)
        }
        Some(star) => {
            let middle: creole_heap::List = items.drain(star..star + given + 1 - count).collect();
            items.insert(star, middle.into());
        }
        None => {}
    }
    Ok(items)
}
