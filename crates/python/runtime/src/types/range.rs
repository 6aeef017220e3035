//! `range`. Its numbers may have any size; the operators take the quick way for small ones.

use super::slice::Slice;
use crate::native::type_name;
use crate::{TypeDef, bail, display, iteration, mapping, protocol, sequence};
use creole_bytecode::BinaryOp::{Add, FloorDiv, Mod, Mul, Sub};
use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Locked, Native, Str, Trace, Tuple, Value};
use creole_vm::{Cx, LoopStart, Result, builtins};
use std::cell::Cell;

#[derive(Trace)]
pub struct Range {
    start: Value,
    stop: Value,
    step: Value,
    pub length: Value,
}

pub static RANGE: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    loop_start: Some(|_, this| {
        this.payload::<Range>()?.small().map(|(start, stop, step)| LoopStart::Count { start, stop, step })
    }),
    finish: Some(|_, class| class.is_range.set(true)),
    ..TypeDef::with_payload::<Range>("range")
};

const ZERO: &Value = &Value::int(0);
const ONE: &Value = &Value::int(1);

fn apply(cx: &mut Cx, left: &Value, op: BinaryOp, right: &Value) -> Result<Value> {
    protocol::binary(cx, op, false, left, right)
}

fn less(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    protocol::holds(cx, Comparison::Less, left, right)
}

impl Range {
    fn new(cx: &mut Cx, start: Value, stop: Value, step: Value) -> Result<Self> {
        let (low, high, stride) = if less(cx, &step, ZERO)? {
            (&stop, &start, apply(cx, ZERO, Sub, &step)?)
        } else {
            (&start, &stop, step.clone())
        };
        let mut length = ZERO.clone();
        if less(cx, low, high)? {
            length = apply(cx, high, Sub, low)?;
            for (op, operand) in [(Sub, ONE), (FloorDiv, &stride), (Add, ONE)] {
                length = apply(cx, &length, op, operand)?;
            }
        }
        Ok(Self { start, stop, step, length })
    }

    fn small(&self) -> Option<(i64, i64, i64)> {
        Some((self.start.as_int()?, self.stop.as_int()?, self.step.as_int()?))
    }

    fn at(&self, cx: &mut Cx, index: &Value) -> Result<Value> {
        apply(cx, index, Mul, &self.step).and_then(|offset| apply(cx, &self.start, Add, &offset))
    }

    fn holds_index(&self, cx: &mut Cx, index: &Value) -> Result<bool> {
        Ok(!less(cx, index, ZERO)? && less(cx, index, &self.length)?)
    }

    fn find(&self, cx: &mut Cx, item: &Value) -> Result<Option<Value>> {
        if item.as_int().is_some() || item.payload::<super::int::Big>().is_some() {
            let offset = apply(cx, item, Sub, &self.start)?;
            let (index, rest) = (apply(cx, &offset, FloorDiv, &self.step)?, apply(cx, &offset, Mod, &self.step)?);
            return Ok((rest.is(ZERO) && self.holds_index(cx, &index)?).then_some(index));
        }
        let (iterator, mut index) = (self.iterator(cx), 0);
        while let Some(candidate) = iteration::next(cx, &iterator)? {
            if protocol::equal(cx, &candidate, item)? {
                return Ok(Some(Value::int(index)));
            }
            index += 1;
        }
        Ok(None)
    }

    fn iterator(&self, cx: &mut Cx) -> Value {
        match (self.small(), self.length.as_int()) {
            (Some((next, _, step)), Some(left)) => {
                ITERATOR.make(cx, Counting { next: Cell::new(next), step, left: Cell::new(left) }).into()
            }
            _ => {
                let state = Locked::new((self.start.clone(), self.length.clone()));
                LONG_ITERATOR.make(cx, LongCounting { state, step: self.step.clone() }).into()
            }
        }
    }

    /// The parts that decide which numbers it has.
    fn identity(&self) -> Value {
        let start = Some(&self.start).filter(|_| !self.length.is(ZERO));
        Tuple::new([Some(&self.length), start, start.and(Some(&self.step)).filter(|_| !self.length.is(ONE))]).into()
    }

    fn slice(&self, cx: &mut Cx, slice: &Slice) -> Result<Value> {
        let [start, stop, step] = slice.clamp_exactly(cx, &self.length)?;
        let (start, stop, step) = (self.at(cx, &start)?, self.at(cx, &stop)?, apply(cx, &self.step, Mul, &step)?);
        Self::new(cx, start, stop, step).map(|range| RANGE.make(cx, range).into())
    }
}

#[derive(Trace)]
struct Counting {
    next: Cell<i64>,
    step: i64,
    left: Cell<i64>,
}

static ITERATOR: TypeDef = TypeDef {
    next: Some(|_, this| {
        Ok(this.payload::<Counting>().filter(|it| it.left.get() > 0).map(|it| {
            it.left.update(|left| left - 1);
            it.next.replace(it.next.get().wrapping_add(it.step)).into()
        }))
    }),
    methods: &[CountingMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Counting>("range_iterator")
};

#[builtins]
impl CountingMethods {
    fn __length_hint__(this: Native<Counting>) -> i64 {
        this.left.get()
    }

    fn __reduce__(cx: &mut Cx, this: Native<Counting>) -> Result<creole_heap::Tuple> {
        let stop = super::int::from_big(
            cx,
            (i128::from(this.next.get()) + i128::from(this.left.get()) * i128::from(this.step)).into(),
        );
        let left = Range::new(cx, this.next.get().into(), stop, this.step.into()).map(|range| RANGE.make(cx, range))?;
        Ok(crate::reduce::by_builtin(cx, "iter", [left.into()]))
    }

    fn __setstate__(this: Native<Counting>, skipped: i64) {
        let skipped = skipped.clamp(0, this.left.get());
        this.next.update(|next| next.wrapping_add(skipped.wrapping_mul(this.step)));
        this.left.update(|left| left - skipped);
    }
}

#[derive(Trace)]
struct LongCounting {
    /// The next number, and how many are left.
    state: Locked<(Value, Value)>,
    step: Value,
}

static LONG_ITERATOR: TypeDef = TypeDef {
    next: Some(|cx, this| {
        let Some(it) = this.payload::<LongCounting>().filter(|it| !it.state.get(cx).1.is(ZERO)) else {
            return Ok(None);
        };
        let (next, left) = it.state.cloned(cx);
        let state = (apply(cx, &next, Add, &it.step)?, apply(cx, &left, Sub, ONE)?);
        it.state.set(cx, state);
        Ok(Some(next))
    }),
    methods: &[LongCountingMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<LongCounting>("longrange_iterator")
};

#[builtins]
impl LongCountingMethods {
    fn __length_hint__(cx: &mut Cx, this: Native<LongCounting>) -> Value {
        this.state.cloned(cx).1
    }

    fn __reduce__(cx: &mut Cx, this: Native<LongCounting>) -> Result<Tuple> {
        let (next, left) = this.state.cloned(cx);
        let stop = apply(cx, &left, Mul, &this.step).and_then(|span| apply(cx, &next, Add, &span))?;
        let left = RANGE.make(cx, Range { start: next, stop, step: this.step.clone(), length: left });
        Ok(crate::reduce::by_builtin(cx, "iter", [left.into()]))
    }

    fn __setstate__(cx: &mut Cx, this: Native<LongCounting>, skipped: &Value) -> Result<()> {
        let (skipped, (next, left)) = (protocol::integer(cx, skipped)?, this.state.cloned(cx));
        let skipped = if less(cx, &skipped, ZERO)? {
            ZERO
        } else if less(cx, &left, &skipped)? {
            &left
        } else {
            &skipped
        };
        let next = apply(cx, skipped, Mul, &this.step).and_then(|span| apply(cx, &next, Add, &span))?;
        apply(cx, &left, Sub, skipped).map(|left| this.state.set(cx, (next, left)))
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, arguments: &[Value]) -> Result<Native<Range>> {
        let [start, stop, step] = match arguments {
            [] => bail!(cx, TYPE_ERROR, "range expected at least 1 argument, got 0"),
            [stop] => [ZERO, stop, ONE],
            [start, stop] => [start, stop, ONE],
            [start, stop, step] => [start, stop, step],
            _ => bail!(cx, TYPE_ERROR, "range expected at most 3 arguments, got {}", arguments.len()),
        };
        let (start, stop, step) =
            (protocol::integer(cx, start)?, protocol::integer(cx, stop)?, protocol::integer(cx, step)?);
        if step.is(ZERO) {
            bail!(cx, VALUE_ERROR, "range() arg 3 must not be zero");
        }
        Range::new(cx, start, stop, step).map(|range| RANGE.make(cx, range))
    }

    fn __repr__(cx: &mut Cx, this: Native<Range>) -> Result<Str> {
        let parts = [this.start.clone(), this.stop.clone(), this.step.clone()];
        display::call(cx, "range", &parts[..if this.step.is(ONE) { 2 } else { 3 }], &[])
    }

    fn __len__(cx: &mut Cx, this: Native<Range>) -> Result<i64> {
        protocol::index(cx, &this.length)
    }

    fn __reduce__(this: Native<Range>) -> creole_heap::Tuple {
        crate::reduce::by_class(this.object(), [&this.start, &this.stop, &this.step].map(Value::clone), None)
    }

    fn __bool__(this: Native<Range>) -> bool {
        !this.length.is(ZERO)
    }

    fn __iter__(cx: &mut Cx, this: Native<Range>) -> Value {
        this.iterator(cx)
    }

    fn __reversed__(cx: &mut Cx, this: Native<Range>) -> Result<Value> {
        let start = apply(cx, &this.length, Sub, ONE).and_then(|last| this.at(cx, &last))?;
        let (stop, step) = (apply(cx, &this.start, Sub, &this.step)?, apply(cx, ZERO, Sub, &this.step)?);
        Ok(Range { start, stop, step, length: this.length.clone() }.iterator(cx))
    }

    fn __getitem__(cx: &mut Cx, this: Native<Range>, key: &Value) -> Result<Value> {
        if let Some(slice) = key.payload::<Slice>() {
            return this.slice(cx, slice);
        } else if !sequence::has_index(cx, key) {
            bail!(cx, TYPE_ERROR, "range indices must be integers or slices, not {}", type_name(cx, key));
        }
        let index = protocol::integer(cx, key)?;
        let index = if less(cx, &index, ZERO)? { apply(cx, &index, Add, &this.length)? } else { index };
        if !this.holds_index(cx, &index)? {
            bail!(cx, INDEX_ERROR, "range object index out of range");
        }
        this.at(cx, &index)
    }

    fn __contains__(cx: &mut Cx, this: Native<Range>, item: &Value) -> Result<bool> {
        Ok(this.find(cx, item)?.is_some())
    }

    fn __eq__(cx: &mut Cx, this: Native<Range>, other: &Value) -> Result<Value> {
        let equal = other.payload::<Range>().map(|other| protocol::equal(cx, &this.identity(), &other.identity()));
        Ok(protocol::or_not_implemented(cx, equal.transpose()?))
    }

    fn __hash__(cx: &mut Cx, this: Native<Range>) -> Result<i64> {
        mapping::hash(cx, &this.identity())
    }

    fn count(cx: &mut Cx, this: Native<Range>, item: &Value) -> Result<usize> {
        if item.as_int().is_some() || item.payload::<super::int::Big>().is_some() {
            return Ok(this.find(cx, item)?.is_some().into());
        }
        let (iterator, mut count) = (this.iterator(cx), 0);
        while iteration::yields(cx, &iterator, item)? {
            count += 1;
        }
        Ok(count)
    }

    fn index(cx: &mut Cx, this: Native<Range>, item: &Value) -> Result<Value> {
        match this.find(cx, item)? {
            Some(index) => Ok(index),
            None => bail!(cx, VALUE_ERROR, "range.index(x): x not in range"),
        }
    }
}

#[builtins]
impl Getters {
    fn start(this: Native<Range>) -> Value {
        this.start.clone()
    }

    fn stop(this: Native<Range>) -> Value {
        this.stop.clone()
    }

    fn step(this: Native<Range>) -> Value {
        this.step.clone()
    }
}
