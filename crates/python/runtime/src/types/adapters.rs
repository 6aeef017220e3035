//! The builtin iterators that draw on something else: `enumerate`, `zip`, `map`, `filter`, `reversed`, and `iter`
//! with a sentinel.

use super::cursor;
use crate::native::type_name;
use crate::reduce;
use crate::{TypeDef, attribute, bail, errors, iteration, protocol, type_of};
use creole_bytecode::BinaryOp;
use creole_heap::{Locked, Native, Trace, Tuple, Value};
use creole_vm::{Arguments, Cx, LoopStart, Pairing, Result, builtins};
use std::cell::Cell;

/// Declares an iterator type. Its payload has `fn next(&self, cx: &mut Cx) -> Result<Option<Value>>`.
#[macro_export]
macro_rules! iterator_type {
    ($payload:ty, $name:literal $(, $field:ident: $value:expr)* $(,)?) => {
        $crate::TypeDef {
            next: Some(|cx, this| this.payload::<$payload>().map_or(Ok(None), |it| it.next(cx))),
            $($field: $value,)*
            ..$crate::TypeDef::with_payload::<$payload>($name)
        }
    };
}

pub static ENUMERATE: TypeDef = iterator_type!(Enumerate, "enumerate", loop_start: Some(Enumerate::start),
    methods: &[EnumerateMethods::BUILTINS], class_methods: &[super::alias::Generic::BUILTINS]);
pub static ZIP: TypeDef = iterator_type!(Zip, "zip", loop_start: Some(Zip::start), methods: &[ZipMethods::BUILTINS]);
pub static MAP: TypeDef = iterator_type!(Map, "map", methods: &[MapMethods::BUILTINS]);
pub static FILTER: TypeDef = iterator_type!(Filter, "filter", methods: &[FilterMethods::BUILTINS]);
pub static REVERSED: TypeDef = iterator_type!(Reversed, "reversed", methods: &[ReversedMethods::BUILTINS]);
static CALLS: TypeDef = iterator_type!(Calls, "callable_iterator", methods: &[CallsMethods::BUILTINS], is_final: true);

#[derive(Trace)]
struct Enumerate {
    source: Value,
    count: Locked<Value>,
}

pub(crate) fn enumerate_sequence(cx: &mut Cx, sequence: &Value) -> Option<Value> {
    let source = cursor::over_sequence(cx, sequence)?;
    Some(ENUMERATE.make(cx, Enumerate { source, count: Locked::new(Value::int(0)) }).into())
}

impl Enumerate {
    fn start(cx: &mut Cx, this: &Value) -> Option<LoopStart> {
        let own = this.payload::<Self>().filter(|own| this.count() == 1 && own.count.get(cx).as_int() == Some(0))?;
        let sequences = cursor::untouched_sequence(cx, &own.source)?;
        Some(LoopStart::Paired { iterator: this.clone(), sequences, pairing: Pairing::Numbered })
    }
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let Some(item) = iteration::next(cx, &self.source)? else { return Ok(None) };
        let following = protocol::binary(cx, BinaryOp::Add, false, &self.count.cloned(cx), &Value::int(1))?;
        Ok(Some(Tuple::new([self.count.replace(cx, following), item]).into()))
    }
}

#[builtins]
impl EnumerateMethods {
    fn __new__(cx: &mut Cx, class: &Value, iterable: &Value, start: Option<&Value>) -> Result<Native<Enumerate>> {
        let count = Locked::new(protocol::integer(cx, start.unwrap_or(&Value::int(0)))?);
        let source = iteration::iterator(cx, iterable)?;
        ENUMERATE.make_as(cx, class, Enumerate { source, count })
    }

    fn __reduce__(cx: &mut Cx, this: Native<Enumerate>) -> Tuple {
        reduce::by_class(this.object(), [this.source.clone(), this.count.cloned(cx)], None)
    }
}

#[derive(Trace)]
struct Zip {
    sources: Vec<Value>,
    is_strict: Cell<bool>,
}

pub(crate) fn zip_sequences(cx: &mut Cx, left: &Value, right: &Value) -> Option<Value> {
    let sources = vec![cursor::over_sequence(cx, left)?, cursor::over_sequence(cx, right)?];
    Some(ZIP.make(cx, Zip { sources, is_strict: Cell::new(false) }).into())
}

impl Zip {
    fn start(cx: &mut Cx, this: &Value) -> Option<LoopStart> {
        let own = this.payload::<Self>().filter(|own| this.count() == 1 && !own.is_strict.get())?;
        let [left, right] = &own.sources[..] else { return None };
        let sequences =
            Tuple::new([cursor::untouched_sequence(cx, left)?, cursor::untouched_sequence(cx, right)?]).into();
        Some(LoopStart::Paired { iterator: this.clone(), sequences, pairing: Pairing::Parallel })
    }
    fn new(cx: &mut Cx, iterables: &[Value], strict: Option<bool>) -> Result<Self> {
        let sources = iterables.iter().map(|iterable| iteration::iterator(cx, iterable)).collect::<Result<_>>()?;
        Ok(Self { sources, is_strict: Cell::new(strict == Some(true)) })
    }

    /// One item of each source.
    #[inline]
    fn row(&self, cx: &mut Cx, name: &str) -> Result<Option<Arguments>> {
        let mut row = Arguments::default();
        for (index, source) in self.sources.iter().enumerate() {
            match iteration::next(cx, source)? {
                Some(item) => row.positional.push(item),
                None if self.is_strict.get() => return self.check_lengths(cx, name, index).map(|()| None),
                None => return Ok(None),
            }
        }
        Ok(Some(row).filter(|_| !self.sources.is_empty()))
    }

    fn check_lengths(&self, cx: &mut Cx, name: &str, ended: usize) -> Result<()> {
        let earlier = |count| if count == 1 { "argument 1".into() } else { format!("arguments 1-{count}") };
        if ended > 0 {
            bail!(cx, VALUE_ERROR, "{name}() argument {} is shorter than {}", ended + 1, earlier(ended));
        }
        for (index, source) in self.sources.iter().enumerate().skip(1) {
            if iteration::next(cx, source)?.is_some() {
                bail!(cx, VALUE_ERROR, "{name}() argument {} is longer than {}", index + 1, earlier(index));
            }
        }
        Ok(())
    }

    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if let ([left, right], false) = (&self.sources[..], self.is_strict.get()) {
            let Some(first) = iteration::next(cx, left)? else { return Ok(None) };
            return Ok(iteration::next(cx, right)?.map(|second| Tuple::new([first, second]).into()));
        }
        Ok(self.row(cx, "zip")?.map(|row| Tuple::new(row.positional).into()))
    }
}

#[builtins]
impl ZipMethods {
    fn __new__(cx: &mut Cx, class: &Value, #[named] strict: Option<bool>, iterables: &[Value]) -> Result<Native<Zip>> {
        Zip::new(cx, iterables, strict).and_then(|zip| ZIP.make_as(cx, class, zip))
    }

    fn __reduce__(this: Native<Zip>) -> Tuple {
        reduce::by_class(this.object(), this.sources.clone(), this.is_strict.get().then_some(true.into()))
    }

    fn __setstate__(this: Native<Zip>, is_strict: bool) {
        this.is_strict.set(is_strict);
    }
}

#[derive(Trace)]
struct Map {
    function: Value,
    rows: Zip,
}

impl Map {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        if let [only] = &self.rows.sources[..] {
            let Some(item) = iteration::next(cx, only)? else { return Ok(None) };
            return errors::unless(cx, &errors::STOP_ITERATION, |cx| protocol::call(cx, &self.function, &[item]));
        }
        let Some(row) = self.rows.row(cx, "map")? else { return Ok(None) };
        errors::unless(cx, &errors::STOP_ITERATION, |cx| cx.call_from(&crate::PYTHON, &self.function, row))
    }
}

#[builtins]
impl MapMethods {
    fn __new__(cx: &mut Cx, class: &Value, #[named] strict: Option<bool>, arguments: &[Value]) -> Result<Native<Map>> {
        let [function, _, ..] = arguments else { bail!(cx, TYPE_ERROR, "map() must have at least two arguments.") };
        let rows = Zip::new(cx, &arguments[1..], strict)?;
        MAP.make_as(cx, class, Map { function: function.clone(), rows })
    }

    fn __reduce__(this: Native<Map>) -> Tuple {
        reduce::by_class(
            this.object(),
            [&this.function].into_iter().chain(&this.rows.sources).cloned(),
            this.rows.is_strict.get().then_some(true.into()),
        )
    }

    fn __setstate__(this: Native<Map>, is_strict: bool) {
        this.rows.is_strict.set(is_strict);
    }
}

/// The items of a source for which a predicate has the wanted truth. A null predicate tests the item itself.
#[derive(Trace)]
pub struct Filter {
    pub predicate: Value,
    pub source: Value,
    pub wanted: bool,
}

impl Filter {
    pub fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        while let Some(item) = iteration::next(cx, &self.source)? {
            let verdict = match self.predicate.is_null() {
                true => item.clone(),
                false => protocol::call(cx, &self.predicate, std::slice::from_ref(&item))?,
            };
            if protocol::truth(cx, &verdict)? == self.wanted {
                return Ok(Some(item));
            }
        }
        Ok(None)
    }
}

#[builtins]
impl FilterMethods {
    fn __new__(cx: &mut Cx, class: &Value, predicate: Value, iterable: &Value) -> Result<Native<Filter>> {
        let source = iteration::iterator(cx, iterable)?;
        FILTER.make_as(cx, class, Filter { predicate, source, wanted: true })
    }

    fn __reduce__(this: Native<Filter>) -> Tuple {
        reduce::by_class(this.object(), [this.predicate.clone(), this.source.clone()], None)
    }
}

#[derive(Trace)]
struct Reversed {
    /// An empty tuple once it has ended.
    sequence: Locked<Value>,
    left: Cell<usize>,
}

impl Reversed {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let (sequence, index) = (self.sequence.replace(cx, Tuple::empty().into()), self.left.take().checked_sub(1));
        let Some(index) = index else { return Ok(None) };
        let item = errors::unless(cx, &errors::INDEX_ERROR, |cx| protocol::item(cx, &sequence, &index.into()))?;
        if item.is_some() {
            self.left.set(index);
            self.sequence.set(cx, sequence);
        }
        Ok(item)
    }
}

#[builtins]
impl ReversedMethods {
    fn __new__(cx: &mut Cx, class: &Value, sequence: Value) -> Result<Value> {
        if let Some(iterator) = protocol::call_special(cx, &sequence, "__reversed__", &[])? {
            return Ok(iterator);
        }
        let own = type_of(cx, &sequence);
        if attribute::lookup(cx, own, "__reversed__").is_some() || attribute::lookup(cx, own, "__getitem__").is_none() {
            bail!(cx, TYPE_ERROR, "'{}' object is not reversible", type_name(cx, &sequence));
        }
        let left = Cell::new(protocol::length(cx, &sequence)?);
        REVERSED.make_as(cx, class, Reversed { sequence: Locked::new(sequence), left }).map(Value::from)
    }

    fn __length_hint__(cx: &mut Cx, this: Native<Reversed>) -> Result<usize> {
        protocol::length(cx, &this.sequence.cloned(cx))
            .map(|length| if length < this.left.get() { 0 } else { this.left.get() })
    }

    fn __reduce__(cx: &mut Cx, this: Native<Reversed>) -> Tuple {
        reduce::by_class(this.object(), [this.sequence.cloned(cx)], Some((this.left.get() as i64 - 1).into()))
    }

    fn __setstate__(this: Native<Reversed>, index: i64) {
        this.left.set(index.saturating_add(1).max(0) as usize);
    }
}

#[derive(Trace)]
struct Calls {
    /// Unset once the sentinel has come.
    callable: Locked<Value>,
    sentinel: Value,
}

impl Calls {
    fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let Some(callable) = self.callable.get(cx).if_set().cloned() else { return Ok(None) };
        match errors::unless(cx, &errors::STOP_ITERATION, |cx| protocol::call(cx, &callable, &[]))? {
            Some(item) if !self.callable.get(cx).is_unset() && !protocol::equal(cx, &self.sentinel, &item)? => {
                return Ok(Some(item));
            }
            _ => self.callable.set(cx, Value::UNSET),
        }
        Ok(None)
    }
}

#[builtins]
impl CallsMethods {
    fn __reduce__(cx: &mut Cx, this: Native<Calls>) -> Tuple {
        match this.callable.cloned(cx) {
            ended if ended.is_unset() => reduce::iterator(cx, "iter", ended, 0),
            callable => reduce::by_builtin(cx, "iter", [callable, this.sentinel.clone()]),
        }
    }
}

pub fn until_sentinel(cx: &mut Cx, callable: Value, sentinel: Value) -> Value {
    CALLS.make(cx, Calls { callable: Locked::new(callable), sentinel }).into()
}
