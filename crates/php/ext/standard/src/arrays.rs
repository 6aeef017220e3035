//! Making arrays, and cutting and joining them.

use crate::support::{Number, add, array_arguments, carried, size, span, type_error, value_error};
use creole_heap::{Array, Str, Value};
use creole_php_runtime::{Callable, arrays, convert, throw};
use creole_vm::{Cx, FromArg, Result, Type, builtins};

/// The most elements that `range` and `array_fill` make.
const MAX_LENGTH: usize = 1 << 30;

fn count_nested(cx: &mut Cx, value: &Value) -> Result<usize> {
    cx.check_depth()?;
    let Some(array) = arrays::as_array(cx, value)? else { return Ok(0) };
    array.values().try_fold(array.len(), |total, inner| Ok(total + count_nested(cx, &inner.resolve(cx).clone())?))
}

fn steps(cx: &mut Cx, last: u64, element: impl Fn(u64) -> Value) -> Result<Array> {
    if last >= MAX_LENGTH as u64 {
        throw!(cx, "ValueError", "The supplied range exceeds the maximum array size");
    }
    cx.reserve(last as usize + 1, size_of::<Value>())?;
    Ok((0..last + 1).map(element).collect())
}

/// The byte that an end of a range of characters stands for.
fn range_character(end: &Value) -> Option<i64> {
    let text = convert::string_of(end).filter(|text| text.len() == 1 || convert::numeric(text).is_none())?;
    text.first().map(|&byte| byte.into())
}

#[builtins]
impl Functions {
    #[name("count")]
    #[name("sizeof")]
    #[intrinsic(Count)]
    fn count(cx: &mut Cx, value: &Value, #[default(0)] mode: i64) -> Result<usize> {
        let counted = match (arrays::count(cx, value), mode) {
            _ if !(0..=1).contains(&mode) => {
                return Err(value_error(cx, 1, "must be either COUNT_NORMAL or COUNT_RECURSIVE"));
            }
            (Some(_), 1) => Some(count_nested(cx, value)?),
            (Some(count), _) => Some(count),
            (None, _) => Type::of(value).map_or(Ok(None), |class| class.language.rules.length(cx, value))?,
        };
        counted.ok_or_else(|| type_error(cx, 0, "Countable|array", value))
    }

    fn array_slice(
        cx: &Cx,
        array: Array,
        offset: i64,
        length: Option<i64>,
        #[default(false)] preserve_keys: bool,
    ) -> Array {
        let part = span(array.len(), offset, length);
        if let Some(items) = array.packed().filter(|_| !preserve_keys || part.start == 0) {
            return items[part].iter().map(|item| carried(cx, item)).collect();
        }
        let mut slice = Array::new();
        for (key, element) in array.iter().skip(part.start).take(part.len()) {
            add(&mut slice, key, carried(cx, element), preserve_keys);
        }
        slice
    }

    fn array_merge(cx: &mut Cx, arrays: &[Value]) -> Result<Array> {
        let arrays = array_arguments(cx, 0, arrays)?;
        let total = arrays.iter().map(Array::len).sum();
        cx.reserve(total, size_of::<Value>())?;
        let mut merged = Array::with_capacity(total);
        for array in &arrays {
            match array.packed().zip(merged.packed_mut()) {
                Some((more, items)) => items.extend(more.iter().map(|item| carried(cx, item))),
                None => array.iter().for_each(|(key, element)| add(&mut merged, key, carried(cx, element), false)),
            }
        }
        Ok(merged)
    }

    fn array_map(cx: &mut Cx, callback: &Value, array: Array, arrays: &[Value]) -> Result<Array> {
        let callback = Option::<Callable>::from_arg(cx, callback, 0)?;
        let mut mapped = Array::with_capacity(array.len());
        if arrays.is_empty() {
            let Some(callback) = callback else { return Ok(array) };
            for (key, element) in array.iter() {
                mapped.insert(key, callback.call(cx, &[element.resolve(cx).clone()])?);
            }
            return Ok(mapped);
        }
        let all = [vec![array], array_arguments(cx, 2, arrays)?].concat();
        let mut columns: Vec<_> = all.iter().map(Array::values).collect();
        for _ in 0..all.iter().map(Array::len).max().unwrap_or(0) {
            let row: Vec<Value> = columns.iter_mut().map(|it| it.next().map(|it| it.resolve(cx)).into()).collect();
            mapped.push(match &callback {
                Some(callback) => callback.call(cx, &row)?,
                None => Array::from_iter(row).into(),
            });
        }
        Ok(mapped)
    }

    fn array_fill(cx: &mut Cx, start_index: i64, count: i64, value: &Value) -> Result<Array> {
        if size(cx, 1, count)? > MAX_LENGTH {
            return Err(value_error(cx, 1, "is too large"));
        }
        cx.reserve(count as usize, size_of::<Value>())?;
        if start_index == 0 || count == 0 {
            return Ok(std::iter::repeat_n(value, count as usize).collect());
        }
        let Some(last) = start_index.checked_add(count - 1) else {
            throw!(cx, "Error", "Cannot add element to the array as the next element is already occupied")
        };
        let mut array = Array::new();
        (start_index..=last).for_each(|key| array.insert(key, value));
        Ok(array)
    }

    fn range(cx: &mut Cx, start: &Value, end: &Value, #[default(Number::Int(1))] step: Number) -> Result<Array> {
        if let Some((index, wrong)) =
            [start, end].into_iter().enumerate().find(|(_, end)| arrays::is_array(end) || end.as_object().is_some())
        {
            return Err(type_error(cx, index, "string|int|float", wrong));
        }
        let characters = range_character(start).zip(range_character(end));
        let (first, last) = match characters {
            Some((first, last)) => (first.into(), last.into()),
            None => (convert::to_number(cx, start, "int")?, convert::to_number(cx, end, "int")?),
        };
        let whole_step = match step {
            Number::Int(step) => Some(step.unsigned_abs()),
            Number::Float(step) => (step.fract() == 0.0).then_some(step.abs() as u64),
        };
        let (from, to, step) = (convert::as_float(&first), convert::as_float(&last), step.float());
        if let Some(index) = [from, to, step].iter().position(|number| !number.is_finite()) {
            let given = convert::format_float([from, to, step][index].abs(), None);
            return Err(value_error(cx, index, &format!("must be a finite number, {given} provided")));
        }
        let complaint = match step {
            0.0 => Some("cannot be 0"),
            ..0.0 if from < to => Some("must be greater than 0 for increasing ranges"),
            _ if from != to && step.abs() > (to - from).abs() => {
                Some("must be less than the range spanned by argument #1 ($start) and argument #2 ($end)")
            }
            _ => None,
        };
        if let Some(complaint) = complaint {
            return Err(value_error(cx, 2, complaint));
        }
        let (Some(first), Some(last), Some(step)) = (first.as_int(), last.as_int(), whole_step) else {
            let step = step.copysign(to - from);
            // The slack keeps an end that rounding puts just out of reach.
            let last = (to - from) / step * (1.0 + 2.0 * f64::EPSILON);
            return steps(cx, last as u64, |index| (from + index as f64 * step).into());
        };
        steps(cx, first.abs_diff(last) / step, |index| {
            let distance = (index * step) as i64;
            let number = if first < last { first.wrapping_add(distance) } else { first.wrapping_sub(distance) };
            if characters.is_some() { Str::byte(number as u8).into() } else { number.into() }
        })
    }
}
