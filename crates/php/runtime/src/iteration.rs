//! `foreach` over objects, and going through any iterable.

use crate::convert::{self, foreign};
use crate::errors::{Level, warn};
use crate::{PHP, State, arrays, generator, member, names, throw};
use creole_heap::{Array, Object, PayloadKind, Trace, Value};
use creole_vm::{Cx, Generator, GeneratorState, LoopStart, Part, Result, Resumed, Resumption};
use std::cell::Cell;

use crate::properties_loop::PropertiesLoop;

/// A loop's way through an `Iterator`.
#[derive(Trace)]
struct Cursor {
    iterator: Value,
    started: Cell<bool>,
}

/// What an `IteratorAggregate` stands for; any other value as it is.
pub(crate) fn innermost(cx: &mut Cx, mut value: Value) -> Result<Value> {
    while names::is_instance(&value, "IteratorAggregate") {
        cx.poll()?;
        let class = convert::type_name(&value);
        value = member::call(cx, &value, "getiterator", &[])?;
        if foreign(&value).is_none() && !names::is_instance(&value, "Traversable") {
            throw!(
                cx,
                "Exception",
                "Objects returned by {class}::getIterator() must be traversable or implement interface Iterator"
            );
        }
    }
    Ok(value)
}

pub fn iterate(cx: &mut Cx, value: Value) -> Result<LoopStart> {
    if value.payload::<Generator>().is_some_and(|it| it.state() == GeneratorState::Fresh && it.code().language == &PHP)
    {
        return Ok(LoopStart::Over(value, Part::Values));
    }
    let value = innermost(cx, value)?;
    let value = crate::restore::ask_library(cx, &value, "__iterator", &[])?.filter(|it| !it.is_null()).unwrap_or(value);
    let subject = match (value.payload::<Generator>().map(Generator::state), foreign(&value), value.as_object()) {
        (_, Some(_), _) if !names::is_instance(&value, "Iterator") => return cx.liaison().iterate(cx, value),
        (Some(GeneratorState::Fresh), ..) => value,
        (Some(GeneratorState::Finished), ..) => throw!(cx, "Exception", "Cannot traverse an already closed generator"),
        _ if names::is_instance(&value, "Iterator") => {
            let class = cx
                .state::<State>()
                .cursor_type
                .get_or_init(|| crate::compose::hidden_type(cx, "InternalIterator", PayloadKind::of::<Cursor>()));
            Object::with(class.shape, Cursor { iterator: value, started: Cell::new(false) }).into()
        }
        (.., Some(object)) if convert::is_object(&value) => {
            match crate::restore::ask_library(cx, &value, "__variables", &[])? {
                Some(shown) => shown,
                None => PropertiesLoop::start(cx, object)?.into(),
            }
        }
        _ if arrays::is_array(&value) => value,
        _ => {
            warn(
                cx,
                Level::Warning,
                format!("foreach() argument must be of type array|object, {} given", convert::value_name(&value)),
            )?;
            Array::new().into()
        }
    };
    Ok(LoopStart::Over(subject, Part::Values))
}

pub(crate) fn next(cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
    if let Some(running) = iterator.as_object().and_then(Object::native) {
        return Ok(if let Resumed::Yielded(value) = generator::resume(cx, &running, Resumption::Send(Value::NULL))? {
            Some(value)
        } else {
            None
        });
    }
    if let Some(properties) = iterator.payload::<PropertiesLoop>() {
        return properties.next(cx);
    }
    let Some(Cursor { iterator, started }) = iterator.payload() else {
        throw!(cx, "TypeError", "{} is not an iterator", convert::type_name(iterator))
    };
    member::call(cx, iterator, if started.replace(true) { "next" } else { "rewind" }, &[])?;
    let valid = member::call(cx, iterator, "valid", &[])?;
    convert::to_bool(cx, &valid)?.then(|| member::call(cx, iterator, "current", &[])).transpose()
}

pub(crate) fn current_key(cx: &mut Cx, iterator: &Value) -> Result<Option<Value>> {
    match iterator.payload::<Cursor>() {
        None if let Some(properties) = iterator.payload::<PropertiesLoop>() => Ok(Some(properties.key.cloned(cx))),
        Some(cursor) => member::call(cx, &cursor.iterator, "key", &[]).map(Some),
        None => {
            Ok(iterator.payload::<Generator>().and_then(|generator| generator.current(cx)).map(|(key, _)| key.clone()))
        }
    }
}

pub fn is_iterable(cx: &mut Cx, value: &Value) -> bool {
    arrays::is_array(value)
        || creole_vm::Type::of(value).is_some_and(|own| {
            let traversable = names::builtin_class(cx, "Traversable");
            own.is_subtype(traversable) || (own.ruler != &PHP && cx.liaison().counts_as(cx, own, traversable))
        })
}

/// The keys and values of anything that `foreach` takes, one at a time.
#[derive(Trace)]
pub struct Entries {
    subject: Value,
    position: i64,
    /// The bound and the step, where the subject is a number that counts.
    counting: (i64, i64),
}

impl Entries {
    pub(crate) fn of_array(array: &Array) -> Self {
        Self { subject: array.into(), position: 0, counting: (0, 0) }
    }
    pub fn new(cx: &mut Cx, iterable: &Value) -> Result<Self> {
        if let Some(array) = iterable.as_array() {
            return Ok(Self::of_array(array));
        }
        let (subject, counting) = match iterate(cx, iterable.clone())? {
            LoopStart::Paired { iterator, .. } => (iterator, (0, 0)),
            LoopStart::Count { start, stop, step } => (start.into(), (stop, step)),
            LoopStart::Over(subject, part) => match arrays::as_array(cx, &subject)? {
                Some(array) if part == Part::Keys => {
                    (array.iter().map(|(key, _)| key).collect::<Array>().into(), (0, 0))
                }
                Some(array) if part == Part::Pairs => (
                    array
                        .iter()
                        .map(|(key, value)| Array::from_iter([key.into(), value.clone()]))
                        .collect::<Array>()
                        .into(),
                    (0, 0),
                ),
                array => (array.map_or(subject, Value::from), (0, 0)),
            },
        };
        Ok(Self { subject, position: 0, counting })
    }

    pub fn next(&mut self, cx: &mut Cx) -> Result<Option<(Value, Value)>> {
        let (index, (stop, step)) = (Value::int(self.position), self.counting);
        if let Some(array) = self.subject.as_array() {
            let Some((position, key, value)) = array.at(self.position as usize) else { return Ok(None) };
            self.position = position as i64 + 1;
            return Ok(Some((key.into(), value.resolve(cx).clone())));
        }
        cx.poll()?;
        self.position += 1;
        if let Some(number) = self.subject.as_int() {
            self.subject = number.saturating_add(step).into();
            return Ok((if step > 0 { number < stop } else { number > stop }).then(|| (index, number.into())));
        }
        let language = foreign(&self.subject).unwrap_or(&PHP);
        let Some(value) = language.rules.next(cx, &self.subject)? else { return Ok(None) };
        Ok(Some((language.rules.current_key(cx, &self.subject)?.unwrap_or(index), PHP.admit(cx, language, value)?)))
    }
}

pub fn for_each(
    cx: &mut Cx,
    iterable: &Value,
    mut body: impl FnMut(&mut Cx, Value, Value) -> Result<()>,
) -> Result<()> {
    let mut entries = Entries::new(cx, iterable)?;
    while let Some((key, value)) = entries.next(cx)? {
        body(cx, key, value)?;
    }
    Ok(())
}
