//! `slice`.

use crate::{TypeDef, bail, display, mapping, protocol, sequence};
use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Native, Str, Trace, Tuple, Value};
use creole_vm::{Cx, Result, builtins};

#[derive(Trace)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

pub static SLICE: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS],
    getters: &[Getters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Slice>("slice")
};

pub fn new(cx: &mut Cx, start: Value, stop: Value, step: Value) -> Value {
    SLICE.make(cx, Slice { start, stop, step }).into()
}

/// A bound as an integer. One that needs more than 64 bits is as good as the nearest that does not.
#[inline]
pub fn bound(cx: &mut Cx, value: &Value) -> Result<Option<i64>> {
    if value.is_null() || value.as_int().is_some() {
        return Ok(value.as_int());
    }
    let int = exact_bound(cx, value)?;
    Ok(int.as_int().or(Some(if less(cx, &int, &Value::int(0))? { i64::MIN } else { i64::MAX })))
}

fn exact_bound(cx: &mut Cx, value: &Value) -> Result<Value> {
    if !sequence::has_index(cx, value) {
        bail!(cx, TYPE_ERROR, "slice indices must be integers or None or have an __index__ method");
    }
    protocol::integer(cx, value)
}

fn less(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    protocol::holds(cx, Comparison::Less, left, right)
}

/// A slice whose parts are integers. Guest code has run by now, so a length that is read next stays true.
#[derive(Clone, Copy)]
pub struct Bounds {
    start: Option<i64>,
    stop: Option<i64>,
    step: i64,
}

impl Bounds {
    /// The start, stop and step within a sequence.
    #[inline]
    pub fn clamp(self, len: usize) -> (i64, i64, i64) {
        let (len, step) = (len as i64, self.step);
        let (lowest, highest) = if step > 0 { (0, len) } else { (-1, len - 1) };
        let (first, last) = if step > 0 { (lowest, highest) } else { (highest, lowest) };
        let place = |index: i64| if index < 0 { (index + len).max(lowest) } else { index.min(highest) };
        (self.start.map_or(first, place), self.stop.map_or(last, place), step)
    }

    /// The start, the step and the number of items.
    #[inline]
    pub fn indices(self, len: usize) -> (i64, i64, usize) {
        let (start, stop, step) = self.clamp(len);
        let distance = (if step > 0 { stop - start } else { start - stop }).max(0) as u64;
        (start, step, if step == 1 { distance } else { distance.div_ceil(step.unsigned_abs()) } as usize)
    }
}

impl Slice {
    #[inline]
    pub fn bounds(&self, cx: &mut Cx) -> Result<Bounds> {
        let step = bound(cx, &self.step)?.unwrap_or(1).max(-i64::MAX);
        if step == 0 {
            bail!(cx, VALUE_ERROR, "slice step cannot be zero");
        }
        Ok(Bounds { start: bound(cx, &self.start)?, stop: bound(cx, &self.stop)?, step })
    }

    /// The start, the step and the number of items, in a sequence whose length cannot change.
    #[inline]
    pub fn indices(&self, cx: &mut Cx, len: usize) -> Result<(i64, i64, usize)> {
        Ok(self.bounds(cx)?.indices(len))
    }

    /// [`Bounds::clamp`] for integers of any size.
    pub fn clamp_exactly(&self, cx: &mut Cx, len: &Value) -> Result<[Value; 3]> {
        let step = if self.step.is_null() { Value::int(1) } else { exact_bound(cx, &self.step)? };
        if step.as_int() == Some(0) {
            bail!(cx, VALUE_ERROR, "slice step cannot be zero");
        }
        let descends = less(cx, &step, &Value::int(0))?;
        let lowest = Value::int(-i64::from(descends));
        let highest = protocol::binary(cx, BinaryOp::Add, false, len, &lowest)?;
        let mut place = |bound: &Value, is_high: bool| {
            if bound.is_null() {
                return Ok(if is_high { &highest } else { &lowest }.clone());
            }
            let mut index = exact_bound(cx, bound)?;
            if less(cx, &index, &Value::int(0))? {
                index = protocol::binary(cx, BinaryOp::Add, false, &index, len)?;
            }
            let index = if less(cx, &index, &lowest)? { &lowest } else { &index };
            Ok(if less(cx, &highest, index)? { &highest } else { index }.clone())
        };
        Ok([place(&self.start, descends)?, place(&self.stop, !descends)?, step])
    }

    fn parts(&self) -> Tuple {
        Tuple::new([&self.start, &self.stop, &self.step])
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Slice, other: &Value) -> Result<Value> {
    let result = other.payload::<Slice>().map(|other| sequence::compare(cx, comparison, &this.parts(), &other.parts()));
    Ok(protocol::or_not_implemented(cx, result.transpose()?))
}

crate::comparisons!(Comparisons, Native<Slice>, compare);

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, arguments: &[Value]) -> Result<Value> {
        match arguments {
            [] => bail!(cx, TYPE_ERROR, "slice expected at least 1 argument, got 0"),
            [stop] => Ok(new(cx, Value::NULL, stop.clone(), Value::NULL)),
            [start, stop, step @ ..] if step.len() < 2 => Ok(new(cx, start.clone(), stop.clone(), step.first().into())),
            _ => bail!(cx, TYPE_ERROR, "slice expected at most 3 arguments, got {}", arguments.len()),
        }
    }

    fn __reduce__(this: Native<Slice>) -> Tuple {
        crate::reduce::by_class(this.object(), this.parts().to_vec(), None)
    }

    fn __repr__(cx: &mut Cx, this: Native<Slice>) -> Result<Str> {
        display::call(cx, "slice", &this.parts(), &[])
    }

    fn __hash__(cx: &mut Cx, this: Native<Slice>) -> Result<i64> {
        mapping::hash(cx, &this.parts().into())
    }

    fn indices(cx: &mut Cx, this: Native<Slice>, length: &Value) -> Result<Tuple> {
        let length = protocol::integer(cx, length)?;
        if less(cx, &length, &Value::int(0))? {
            bail!(cx, VALUE_ERROR, "length should not be negative");
        }
        this.clamp_exactly(cx, &length).map(Tuple::new)
    }
}

#[builtins]
impl Getters {
    fn start(this: Native<Slice>) -> Value {
        this.start.clone()
    }

    fn stop(this: Native<Slice>) -> Value {
        this.stop.clone()
    }

    fn step(this: Native<Slice>) -> Value {
        this.step.clone()
    }
}
