//! `slice`.

use crate::{TypeDef, bail, errors, protocol};
use creole_bytecode::Comparison;
use creole_heap::{Trace, Value};
use creole_vm::{Cx, Result};

#[derive(Trace)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

pub static SLICE: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Slice>("slice") };

pub fn new(cx: &mut Cx, start: Value, stop: Value, step: Value) -> Value {
    SLICE.make(cx, Slice { start, stop, step }).into()
}

/// A bound as an integer. One that needs more than 64 bits is as good as the nearest that does not.
pub fn bound(cx: &mut Cx, value: &Value) -> Result<Option<i64>> {
    if value.is_null() || value.as_int().is_some() {
        return Ok(value.as_int());
    }
    let Some(int) = protocol::call_special(cx, value, "__index__", &[])? else {
        bail!(cx, TYPE_ERROR, "slice indices must be integers or None or have an __index__ method")
    };
    match errors::unless(cx, &errors::OVERFLOW_ERROR, |cx| protocol::index(cx, &int))? {
        None if protocol::holds(cx, Comparison::Less, &int, &Value::int(0))? => Ok(Some(i64::MIN)),
        fitting => Ok(Some(fitting.unwrap_or(i64::MAX))),
    }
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
}
