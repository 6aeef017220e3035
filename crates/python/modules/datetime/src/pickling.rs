//! The bytes that stand for a date or a time in a pickle, which a constructor takes in place of its first field.

use crate::calendar::Day;
use crate::clock::{Clock, length};
use crate::moment::Moment;
use crate::time::Time;
use crate::zone::TZINFO;
use creole_heap::{Object, Tuple, Value};
use creole_python_runtime::{bail, reduce, unbox};
use creole_vm::{Cx, Result};

/// Marks a fold, in the month of a `datetime` or the hour of a `time`, from protocol 4 on.
const FOLD: u8 = 0x80;

pub fn day_bytes(day: Day) -> [u8; 4] {
    [(day.year >> 8) as u8, day.year as u8, day.month, day.day]
}

pub fn reduce(this: &Object, day: Option<Day>, clock: Clock, zone: &Value, protocol: i64) -> Tuple {
    let [hour, minute, second, microsecond] = clock.fields();
    let time = [hour, minute, second, microsecond >> 16, microsecond >> 8, microsecond].map(|field| field as u8);
    let mut state: Vec<_> = day.into_iter().flat_map(day_bytes).chain(time).collect();
    if clock.fold && protocol > 3 {
        state[if day.is_some() { 2 } else { 0 }] |= FOLD;
    }
    reduce::by_class(this, std::iter::once(Value::bytes(state)).chain((!zone.is_null()).then(|| zone.clone())), None)
}

/// The bytes of an argument that looks like a state. Python 2's come as text.
fn state<const N: usize>(
    cx: &mut Cx,
    class: &str,
    given: &Value,
    fits: fn([u32; N]) -> bool,
) -> Result<Option<[u8; N]>> {
    let codes: Vec<_> = match (unbox(given).as_bytes(), unbox(given).as_str()) {
        (Some(bytes), _) => bytes.iter().take(N + 1).map(|&byte| u32::from(byte)).collect(),
        (_, Some(text)) => text.code_points().take(N + 1).collect(),
        _ => return Ok(None),
    };
    let codes = <[u32; N]>::try_from(codes).ok().filter(|&codes| fits(codes));
    if codes.iter().flatten().any(|&code| code > 0xFF) {
        let advice = "pickle.load(data, encoding='latin1') is assumed.";
        bail!(cx, VALUE_ERROR, "Failed to encode latin1 string when unpickling a {class} object. {advice}");
    }
    Ok(codes.map(|codes| codes.map(|code| code as u8)))
}

/// As on CPython, a state's fields are taken on trust. Nothing that uses them relies on their ranges.
fn day([high, low, month, day]: [u8; 4]) -> Day {
    Day { year: u16::from_be_bytes([high, low]).into(), month, day }
}

fn time(cx: &mut Cx, bytes: [u8; 6], fold: u8, zone: Option<&Value>) -> Result<Time> {
    if zone.is_some_and(|zone| !zone.is_null() && !TZINFO.is_instance(cx, zone)) {
        bail!(cx, TYPE_ERROR, "bad tzinfo state arg");
    }
    let [hour, minute, second, high, middle, low] = bytes.map(i64::from);
    let since_midnight = length([hour, minute, second, high << 16 | middle << 8 | low]);
    let clock = Clock { since_midnight, fold: fold & FOLD != 0 };
    Ok(Time::new(clock, zone.into()))
}

pub fn read_date(cx: &mut Cx, given: &Value) -> Result<Option<Day>> {
    Ok(state(cx, "date", given, |codes| matches!(codes[2], 1..=12))?.map(day))
}

pub fn read_time(cx: &mut Cx, given: &Value, zone: Option<&Value>) -> Result<Option<Time>> {
    let Some(mut bytes) = state(cx, "time", given, |codes| codes[0] & 0x7F < 24)? else { return Ok(None) };
    let marked = bytes[0];
    bytes[0] &= !FOLD;
    time(cx, bytes, marked, zone).map(Some)
}

pub fn read_datetime(cx: &mut Cx, given: &Value, zone: Option<&Value>) -> Result<Option<Moment>> {
    let bytes = state::<10>(cx, "datetime", given, |codes| matches!(codes[2] & 0x7F, 1..=12))?;
    let Some([high, low, month, date, rest @ ..]) = bytes else { return Ok(None) };
    let time = time(cx, rest, month, zone)?;
    Ok(Some(Moment::new(day([high, low, month & !FOLD, date]), *time.clock, time.zone)))
}
