//! Making arrays from numbers, keys and values.

use super::{MAX_LENGTH, key_by_text, keys_ran_out};
use creole_heap::{Array, KeyRef, Kind, Str, Value};
use creole_php_runtime::{arrays, convert, member, throw};
use creole_php_support::{Number, add, carried, deprecated, resolved, size, type_error, value_error, warning};
use creole_vm::{Cx, FromArg, Result, builtins};

/// One end of a range: its number, and its byte if it may be a character.
struct End {
    number: Number,
    byte: Option<u8>,
}

const END_NAMES: [&str; 2] = ["#1 ($start)", "#2 ($end)"];

fn finite(cx: &mut Cx, index: usize, number: Number) -> Result<Number> {
    if number.float().is_finite() {
        return Ok(number);
    }
    Err(value_error(
        cx,
        index,
        &format!("must be a finite number, {} provided", convert::format_float(number.float().abs(), None)),
    ))
}

fn range_end(cx: &mut Cx, index: usize, value: &Value) -> Result<End> {
    let name = END_NAMES[index];
    let (number, byte) = match value.kind() {
        Kind::Str(text) | Kind::Bytes(text) => match convert::numeric(text) {
            Some(number) => (number, text.first().copied().filter(|_| text.len() == 1)),
            None if text.is_empty() => {
                warning(cx, format!("Argument {name} must not be empty, casted to 0")).map(|()| (0.into(), None))?
            }
            None if text.len() == 1 => (0.into(), Some(text[0])),
            None => {
                warning(cx, format!("Argument {name} must be a single byte, subsequent bytes are ignored"))?;
                (0.into(), Some(text[0]))
            }
        },
        Kind::Null => {
            deprecated(cx, format!("Passing null to parameter {name} of type string|int|float is deprecated"))?;
            (0.into(), None)
        }
        Kind::Int(_) | Kind::Float(_) | Kind::Bool(_) => (value.clone(), None),
        _ => return Err(type_error(cx, index, "string|int|float", value)),
    };
    Number::from_arg(cx, &number, index).and_then(|number| finite(cx, index, number)).map(|number| End { number, byte })
}

fn check_step(cx: &mut Cx, increases: bool, is_negative: bool, overshoots: bool) -> Result<()> {
    match () {
        () if increases && is_negative => Err(value_error(cx, 2, "must be greater than 0 for increasing ranges")),
        () if overshoots => Err(value_error(
            cx,
            2,
            "must be less than the range spanned by argument #1 ($start) and argument #2 ($end)",
        )),
        () => Ok(()),
    }
}

fn whole_range(cx: &mut Cx, first: i64, last: i64, step: i64, element: impl Fn(i64) -> Value) -> Result<Array> {
    let (distance, stride) = (first.abs_diff(last), step.unsigned_abs());
    check_step(cx, first < last, step < 0, distance > 0 && stride > distance)?;
    let steps = distance / stride;
    if steps >= MAX_LENGTH as u64 - 1 {
        let (excess, low, high) = (steps - (MAX_LENGTH as u64 - 1), first.min(last), first.max(last));
        throw!(
            cx,
            "ValueError",
            "The supplied range exceeds the maximum array size by {excess} elements: start={low}, end={high}, step={stride}. Calculated size: {steps}. Maximum size: {MAX_LENGTH}."
        );
    }
    cx.reserve(steps as usize + 1, size_of::<Value>())?;
    let step = if first < last { step.abs() } else { -step.abs() };
    Ok((0..steps as i64 + 1).map(|index| element(first.wrapping_add(index.wrapping_mul(step)))).collect())
}

fn float_range(cx: &mut Cx, first: f64, last: f64, step: f64) -> Result<Array> {
    let (distance, stride) = ((last - first).abs(), step.abs());
    check_step(cx, first < last, step < 0.0, distance > 0.0 && stride > distance)?;
    let count = distance / stride + 1.0;
    if count >= MAX_LENGTH as f64 {
        let (excess, low, high) = (count - MAX_LENGTH as f64, first.min(last), first.max(last));
        throw!(
            cx,
            "ValueError",
            "The supplied range exceeds the maximum array size by {excess:.1} elements: start={low:.1}, end={high:.1}, step={stride:.1}. Max size: {MAX_LENGTH}"
        );
    }
    cx.reserve(count as usize + 1, size_of::<Value>())?;
    let numbers = (0..count.round() as usize).map(|index| first + index as f64 * stride.copysign(last - first));
    Ok(numbers.take_while(|&number| if first < last { number <= last } else { number >= last }).collect())
}

fn column_key(cx: &mut Cx, index: usize, key: Option<&Value>) -> Result<Option<Value>> {
    key.filter(|key| !key.is_null())
        .map(|key| match key.kind() {
            Kind::Int(_) | Kind::Str(_) => Ok(key.clone()),
            Kind::Bool(_) | Kind::Float(_) if !creole_php_support::caller_is_strict(cx) => {
                i64::from_arg(cx, key, index).map(Value::int)
            }
            Kind::Object(_) if creole_php_runtime::names::is_instance(key, "Stringable") => {
                Str::from_arg(cx, key, index).map(Value::from)
            }
            _ => Err(type_error(cx, index, "string|int|null", key)),
        })
        .transpose()
}

fn field(cx: &mut Cx, row: &Value, key: &Value) -> Result<Option<Value>> {
    let Some(object) = row.as_object() else {
        return Ok(arrays::as_array(cx, row)?.and_then(|row| Some(resolved(cx, row.get(KeyRef::of(key)?)?))));
    };
    let name = convert::to_string(cx, key)?;
    let value = member::get(cx, row, &name, creole_bytecode::aux::QUIET)?;
    let is_present =
        !value.is_null() || member::properties(cx, object).iter().any(|it| it.name == name && it.is_visible(None));
    Ok(is_present.then_some(value))
}

#[builtins]
impl Functions {
    fn range(cx: &mut Cx, start: &Value, end: &Value, #[default(Number::Int(1))] step: Number) -> Result<Array> {
        let step = match finite(cx, 2, step)? {
            _ if step.float() == 0.0 => return Err(value_error(cx, 2, "cannot be 0")),
            Number::Int(i64::MIN) => return Err(value_error(cx, 2, &format!("must be greater than {}", i64::MIN))),
            Number::Float(step) if step.fract() == 0.0 && step.abs() < i64::MAX as f64 => Number::Int(step as i64),
            step => step,
        };
        let ends = [range_end(cx, 0, start)?, range_end(cx, 1, end)?];
        let letter = ends.iter().position(|end| end.byte.is_some_and(|byte| !byte.is_ascii_digit()));
        match (ends[0].byte.zip(ends[1].byte), step, letter) {
            (Some((first, last)), Number::Int(step), _) => {
                return whole_range(cx, first.into(), last.into(), step, |code| Str::byte(code as u8).into());
            }
            (Some(_), _, Some(_)) => {
                warning(
                    cx,
                    "Argument #3 ($step) must be of type int when generating an array of characters, inputs converted to 0",
                )?;
                return Ok(creole_php_support::list![0.0]);
            }
            (None, _, Some(index)) => {
                let (own, other) = (END_NAMES[index], END_NAMES[1 - index]);
                warning(
                    cx,
                    format!(
                        "Argument {other} must be a single byte string if argument {own} is a single byte string, argument {own} converted to 0"
                    ),
                )?;
            }
            _ => {}
        }
        match (ends[0].number, ends[1].number, step) {
            (Number::Int(first), Number::Int(last), Number::Int(step)) => {
                whole_range(cx, first, last, step, Value::int)
            }
            (first, last, step) => float_range(cx, first.float(), last.float(), step.float()),
        }
    }

    fn array_fill(cx: &mut Cx, start_index: i64, count: i64, value: &Value) -> Result<Array> {
        if size(cx, 1, count)? >= MAX_LENGTH {
            return Err(value_error(cx, 1, "is too large"));
        }
        cx.reserve(count as usize, size_of::<Value>() * if start_index == 0 { 1 } else { 3 })?;
        if start_index == 0 || count == 0 {
            return Ok(std::iter::repeat_n(value, count as usize).collect());
        }
        let (last, mut array) = (start_index.checked_add(count - 1).ok_or_else(|| keys_ran_out(cx))?, Array::new());
        (start_index..=last).for_each(|key| array.insert(key, value));
        Ok(array)
    }

    fn array_fill_keys(cx: &mut Cx, keys: Array, value: &Value) -> Result<Array> {
        let mut array = Array::new();
        keys.values().try_for_each(|key| key_by_text(cx, key).map(|key| array.insert(&key, value)))?;
        Ok(array)
    }

    fn array_combine(cx: &mut Cx, keys: Array, values: Array) -> Result<Array> {
        if keys.len() != values.len() {
            return Err(value_error(cx, 0, "and argument #2 ($values) must have the same number of elements"));
        }
        let mut array = Array::new();
        for (key, value) in keys.values().zip(values.values()) {
            array.insert(&key_by_text(cx, key)?, carried(cx, value));
        }
        Ok(array)
    }

    fn array_pad(cx: &mut Cx, array: Array, length: i64, value: &Value) -> Result<Array> {
        if length.unsigned_abs() > MAX_LENGTH as u64 {
            return Err(value_error(cx, 1, "must not exceed the maximum allowed array size"));
        }
        let missing = (length.unsigned_abs() as usize).saturating_sub(array.len());
        if missing == 0 {
            return Ok(array);
        }
        cx.reserve(missing, size_of::<Value>())?;
        let (before, after) = if length < 0 { (missing, 0) } else { (0, missing) };
        let mut padded: Array = std::iter::repeat_n(value, before).collect();
        array.iter().for_each(|(key, element)| add(&mut padded, key, carried(cx, element), false));
        (0..after).for_each(|_| _ = padded.push(value));
        Ok(padded)
    }

    fn array_values(cx: &Cx, array: Array) -> Array {
        if array.packed().is_some() { array } else { array.values().map(|element| carried(cx, element)).collect() }
    }

    fn array_flip(cx: &mut Cx, array: Array) -> Result<Array> {
        let mut flipped = Array::new();
        for (key, value) in array.iter() {
            match KeyRef::of(value.resolve(cx)) {
                Some(value) => flipped.insert(value, key),
                None => warning(cx, "Can only flip string and integer values, entry skipped")?,
            }
        }
        Ok(flipped)
    }

    fn array_count_values(cx: &mut Cx, array: Array) -> Result<Array> {
        let mut counts = Array::new();
        for value in array.values() {
            match KeyRef::of(value.resolve(cx)).map(|key| counts.entry(key)) {
                Some(count) => *count = (count.as_int().unwrap_or(0) + 1).into(),
                None => warning(cx, "Can only count string and integer values, entry skipped")?,
            }
        }
        Ok(counts)
    }

    fn array_change_key_case(cx: &Cx, array: Array, #[default(0)] case: i64) -> Array {
        let mut changed = Array::new();
        for (key, element) in array.iter() {
            match key {
                KeyRef::Str(key) if case == 0 => {
                    changed.insert(&Str::from(key.to_ascii_lowercase()), carried(cx, element))
                }
                KeyRef::Str(key) => changed.insert(&Str::from(key.to_ascii_uppercase()), carried(cx, element)),
                KeyRef::Int(_) => changed.insert(key, carried(cx, element)),
            }
        }
        changed
    }

    fn array_column(cx: &mut Cx, array: Array, column_key: &Value, index_key: Option<&Value>) -> Result<Array> {
        let (column, index) = (self::column_key(cx, 1, Some(column_key))?, self::column_key(cx, 2, index_key)?);
        let mut result = Array::new();
        for row in array.values() {
            let row = resolved(cx, row);
            let Some(value) = column.as_ref().map_or(Ok(Some(row.clone())), |column| field(cx, &row, column))? else {
                continue;
            };
            match index.as_ref().map_or(Ok(None), |index| field(cx, &row, index))? {
                Some(key) => result.insert(&arrays::to_key(cx, &key)?, value),
                None => _ = result.push(value),
            }
        }
        Ok(result)
    }
}
