//! The operators of `str`, `bytes` and `bytearray`.

use super::Strand;
use crate::native::type_name;
use crate::protocol::or_not_implemented;
use crate::types::int::operators::comparison_methods;
use crate::types::slice::Slice;
use crate::types::{bytes, int};
use crate::{TypeDef, bail};
use creole_heap::{Str, Trace, Value};
use creole_vm::{Cx, Result, builtins};
use std::cell::Cell;
use std::cmp::Ordering;

comparison_methods!(Comparisons, order);

/// UTF-8 sorts as its code points do.
fn order(cx: &Cx, left: &Value, right: &Value) -> Option<Option<Ordering>> {
    let own = Strand::of(cx, left)?;
    // Of the other kinds of buffer, only a `bytearray` takes any.
    let is_comparable = own.is_text() || matches!(own, Strand::Array(_)) || crate::unbox(right).as_bytes().is_some();
    Some(Some(own[..].cmp(&own.like(cx, right).filter(|_| is_comparable)?)))
}

/// A key as an index. The error calls the container `noun`.
#[inline]
pub fn index(cx: &mut Cx, noun: &str, key: &Value) -> Result<i64> {
    match int::try_index(cx, key)?.map(|index| index.as_int()) {
        Some(Some(index)) => Ok(index),
        Some(None) => bail!(cx, INDEX_ERROR, "cannot fit 'int' into an index-sized integer"),
        None if noun == "string" => {
            bail!(cx, TYPE_ERROR, "string indices must be integers, not '{}'", type_name(cx, key))
        }
        None => bail!(cx, TYPE_ERROR, "{noun} indices must be integers or slices, not {}", type_name(cx, key)),
    }
}

/// The position that an index names, which may count from the end. The error starts with `subject`.
#[inline]
pub fn position(cx: &mut Cx, subject: &str, index: i64, count: usize) -> Result<usize> {
    match usize::try_from(if index < 0 { index + count as i64 } else { index }) {
        Ok(position) if position < count => Ok(position),
        _ => bail!(cx, INDEX_ERROR, "{subject}index out of range"),
    }
}

/// A unit as the guest sees it.
fn element(strand: &Strand, unit: u32) -> Value {
    if strand.is_text() { Str::from_code_point(unit).into() } else { unit.into() }
}

/// `strand[key]`.
pub fn item(cx: &mut Cx, strand: &Strand, key: &Value) -> Result<Value> {
    let Some(slice) = key.payload::<Slice>() else {
        let (noun, subject) = match strand {
            Strand::Text(_) => ("string", "string "),
            Strand::Bytes(_) => ("byte", ""),
            Strand::Array(_) => ("bytearray", "bytearray "),
        };
        let index = index(cx, noun, key)?;
        let offset = strand.offset(position(cx, subject, index, strand.count())?);
        return Ok(strand.unit_at(offset).map(|(unit, _)| element(strand, unit)).into());
    };
    let (start, step, count) = slice.indices(cx, strand.count())?;
    if step == 1 {
        return Ok(strand.part(cx, strand.offset(start as usize)..strand.offset(start as usize + count)));
    }
    let positions = (0..count as i64).map(|index| (start + index * step) as usize);
    let picked: Str = match strand.wide() {
        None => positions.map(|position| strand[position]).collect::<Vec<_>>().into(),
        Some(text) => super::from_codes(positions.filter_map(|at| Some(text.char_at(text.char_offset(at))?.0))),
    };
    Ok(strand.with(cx, picked))
}

#[builtins]
impl Sequence {
    fn __len__(this: Strand) -> usize {
        this.count()
    }

    fn __getitem__(cx: &mut Cx, this: Strand, key: &Value) -> Result<Value> {
        item(cx, &this, key)
    }

    fn __contains__(cx: &mut Cx, this: Strand, key: &Value) -> Result<bool> {
        match this.like(cx, key) {
            Some(needle) => Ok(super::search::find(&this, &needle).is_some()),
            None if this.is_text() => {
                bail!(cx, TYPE_ERROR, "'in <string>' requires string as left operand, not {}", type_name(cx, key))
            }
            None if int::try_index(cx, key)?.is_none() => this.operand(cx, key, "").map(|_| false),
            None => Ok(this.contains(&bytes::byte(cx, key, "byte")?)),
        }
    }

    fn __add__(cx: &mut Cx, this: Strand, other: &Value) -> Result<Value> {
        let Some(tail) = this.like(cx, other) else {
            if this.is_text() || other.as_object().is_some() {
                return Ok(crate::types::object::not_implemented(cx));
            }
            let own = this.with(cx, "");
            bail!(cx, TYPE_ERROR, "can't concat {} to {}", type_name(cx, other), type_name(cx, &own))
        };
        cx.reserve(this.len() + tail.len(), 1)?;
        Ok(this.with(cx, Str::concat(&this.to_str(), &tail.to_str())))
    }

    #[name("__mul__")]
    #[name("__rmul__")]
    fn repeat(cx: &mut Cx, this: Strand, times: &Value) -> Result<Value> {
        let repeated = match int::try_index(cx, times)?.map(|times| times.as_int()) {
            None => None,
            Some(None) => bail!(cx, OVERFLOW_ERROR, "cannot fit 'int' into an index-sized integer"),
            Some(Some(1)) => Some(this.part(cx, 0..this.len())),
            Some(Some(times)) => {
                let times = times.max(0) as usize;
                cx.reserve(times, 2 * this.len())?;
                Some(this.with(cx, this.repeat(times)))
            }
        };
        Ok(or_not_implemented(cx, repeated))
    }

    fn __iter__(cx: &mut Cx, this: Strand) -> Value {
        let class = match &this {
            Strand::Text(text) if text.is_ascii() => &ASCII_ITERATOR,
            Strand::Text(_) => &TEXT_ITERATOR,
            _ => &BYTES_ITERATOR,
        };
        let source = this.part(cx, 0..this.len());
        units(cx, class, source)
    }
}

#[derive(Trace)]
struct Units {
    /// Null once it has ended.
    source: creole_heap::Locked<Value>,
    /// Past any length once the end has been reached.
    offset: Cell<usize>,
}

pub fn units(cx: &mut Cx, class: &'static TypeDef, source: Value) -> Value {
    class.make(cx, Units { source: creole_heap::Locked::new(source), offset: Cell::new(0) }).into()
}

fn next_unit(cx: &mut Cx, this: &Value) -> Result<Option<Value>> {
    Ok(this.payload::<Units>().and_then(|units| {
        let strand = Strand::of(cx, units.source.get(cx))?;
        let Some((unit, next)) = strand.unit_at(units.offset.replace(usize::MAX)) else {
            units.source.set(cx, Value::NULL);
            return None;
        };
        units.offset.set(next);
        Some(element(&strand, unit))
    }))
}

pub const fn iterator_type(name: &'static str) -> TypeDef {
    TypeDef {
        next: Some(next_unit),
        methods: &[UnitsMethods::BUILTINS],
        is_final: true,
        ..TypeDef::with_payload::<Units>(name)
    }
}

static ASCII_ITERATOR: TypeDef = iterator_type("str_ascii_iterator");
static TEXT_ITERATOR: TypeDef = iterator_type("str_iterator");
static BYTES_ITERATOR: TypeDef = iterator_type("bytes_iterator");

#[builtins]
impl UnitsMethods {
    fn __length_hint__(cx: &mut Cx, this: creole_heap::Native<Units>) -> usize {
        Strand::of(cx, this.source.get(cx))
            .map_or(0, |strand| strand.count_in(this.offset.get().min(strand.len())..strand.len()))
    }

    fn __reduce__(cx: &mut Cx, this: creole_heap::Native<Units>) -> creole_heap::Tuple {
        let done = Strand::of(cx, this.source.get(cx))
            .filter(|strand| this.offset.get() <= strand.len())
            .map(|strand| strand.count_in(0..this.offset.get()));
        crate::reduce::iterator(
            cx,
            "iter",
            done.map_or(Value::UNSET, |_| this.source.cloned(cx)),
            done.unwrap_or(0) as i64,
        )
    }

    fn __setstate__(cx: &mut Cx, this: creole_heap::Native<Units>, index: i64) {
        Strand::of(cx, this.source.get(cx)).inspect(|strand| this.offset.set(strand.offset(index.max(0) as usize)));
    }
}
