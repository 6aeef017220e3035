//! `Random\Randomizer`.

use crate::engines::Engine;
use crate::source::{Source, give_up};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{names, throw};
use creole_php_support::{inner, type_error, value_error};
use creole_vm::{Cx, FromArg, Result, builtins};

impl FromArg<'_> for Source {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match Object::from_arg(cx, value, index)?.slots(cx).first().and_then(|engine| engine.resolve(cx).as_object()) {
            Some(engine) => Ok(Self::Engine(engine.clone())),
            None => throw!(
                cx,
                "Error",
                "Typed property Random\\Randomizer::$engine must not be accessed before initialization"
            ),
        }
    }
}

fn length(cx: &mut Cx, index: usize, length: i64) -> Result<usize> {
    if length < 1 {
        Err(value_error(cx, index, "must be greater than 0"))
    } else {
        cx.reserve(length as usize, 1).map(|()| length as usize)
    }
}

/// One of the evenly spaced floats in an interval, by Goualard's γ-section. Counting starts at the end further from 0.
fn section(
    cx: &mut Cx,
    source: &Source,
    (low, high): (f64, f64),
    (has_low, has_high): (bool, bool),
) -> Result<Option<f64>> {
    let from_high = low.abs() <= high.abs();
    let gap = if from_high { high - high.next_down() } else { low.next_up() - low };
    let span = high / gap - low / gap;
    let error = if from_high { -low / gap - (span - high / gap) } else { high / gap - (span + low / gap) };
    let steps = span.ceil() as u64 + u64::from(span == span.ceil() && error > 0.0);
    let (has_start, has_end) = if from_high { (has_high, has_low) } else { (has_low, has_high) };
    let Some(most) = steps.checked_sub(u64::from(!has_start) + u64::from(!has_end)) else { return Ok(None) };
    let step = source.draw(cx, most, 8)? + u64::from(!has_start);
    let (start, end, gap) = if from_high { (high, low, -gap) } else { (low, high, gap) };
    Ok(Some(if step == steps { end } else { 4.0 * (start / 4.0 + (step >> 2) as f64 * gap) + (step & 3) as f64 * gap }))
}

#[builtins]
impl Methods {
    fn nextInt(cx: &mut Cx, this: Source) -> Result<i64> {
        Ok((this.next(cx)?.0 >> 1) as i64)
    }

    fn nextFloat(cx: &mut Cx, this: Source) -> Result<f64> {
        Ok((this.bits(cx, 8)? >> 11) as f64 / 2_f64.powi(53))
    }

    fn getInt(cx: &mut Cx, this: Source, min: i64, max: i64) -> Result<i64> {
        let is_legacy = |engine: &mut Engine| matches!(engine, Engine::Twister(twister) if twister.is_legacy);
        match &this {
            _ if max < min => Err(value_error(cx, 2, "must be greater than or equal to argument #1 ($min)")),
            Source::Engine(engine) if inner::change(cx, engine, is_legacy) == Some(true) => {
                Ok(crate::functions::scaled(this.bits(cx, 4)?, min, max))
            }
            _ => this.between(cx, min, max),
        }
    }

    fn getFloat(cx: &mut Cx, this: Source, min: f64, max: f64, boundary: Option<Object>) -> Result<f64> {
        let name = match boundary {
            Some(other) if !names::is_instance(&(&other).into(), "Random\\IntervalBoundary") => {
                return Err(type_error(cx, 3, "Random\\IntervalBoundary", &other.into()));
            }
            case => case.and_then(|case| case.slots(cx)[0].as_str().cloned()).unwrap_or("ClosedOpen".into()),
        };
        let ends = (name.starts_with(b"Closed"), name.ends_with(b"Closed"));
        match [min, max].iter().position(|end| !end.is_finite()) {
            Some(index) => Err(value_error(cx, index + 1, "must be finite")),
            None if ends == (true, true) && max < min => Err(value_error(cx, 2, "must be greater than or equal to argument #1 ($min)")),
            None if ends != (true, true) && max <= min => Err(value_error(cx, 2, "must be greater than argument #1 ($min)")),
            None => section(cx, &this, (min, max), ends)?.ok_or_else(|| {
                creole_php_runtime::throw_error(cx, "ValueError", "The given interval is empty, there are no floats between argument #1 ($min) and argument #2 ($max).")
            }),
        }
    }

    fn getBytes(cx: &mut Cx, this: Source, length: i64) -> Result<Str> {
        let (length, mut bytes) = (self::length(cx, 1, length)?, Vec::new());
        while bytes.len() < length {
            this.next(cx).map(|(bits, size)| bytes.extend(&bits.to_le_bytes()[..size]))?;
        }
        Ok(bytes[..length].into())
    }

    fn getBytesFromString(cx: &mut Cx, this: Source, string: Str, length: i64) -> Result<Str> {
        if string.is_empty() {
            return Err(value_error(cx, 1, "must not be empty"));
        }
        let (length, mask, mut bytes, mut failures) =
            (self::length(cx, 2, length)?, string.len().next_power_of_two() - 1, Vec::new(), 0);
        while bytes.len() < length {
            if string.len() > 256 {
                bytes.push(string[this.index(cx, string.len())?]);
                continue;
            }
            let (bits, size) = this.next(cx)?;
            for byte in bits.to_le_bytes()[..size].iter().map(|&draw| string.get(usize::from(draw) & mask)) {
                failures = if byte.is_some() { 0 } else { failures + 1 };
                bytes.extend(byte);
                if failures > 50 {
                    return give_up(cx);
                }
            }
        }
        Ok(bytes[..length].into())
    }

    fn shuffleArray(cx: &mut Cx, this: Source, array: Array) -> Result<Array> {
        this.shuffled_array(cx, &array)
    }

    fn shuffleBytes(cx: &mut Cx, this: Source, bytes: Str) -> Result<Str> {
        this.shuffled_bytes(cx, bytes)
    }

    fn pickArrayKeys(cx: &mut Cx, this: Source, array: Array, num: i64) -> Result<Array> {
        this.keys(cx, (&array, 1), num)
    }
}
