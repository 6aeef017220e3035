//! Seconds since 1970, and the system's own zone.

use crate::calendar::Day;
use crate::clock::{Clock, DAY, SECOND};
use crate::moment::Moment;
use crate::{delta, delta_arithmetic, timezone};
use creole_heap::Value;
use creole_python_os::local_zone_at;
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::int;
use creole_python_runtime::{bail, unbox};
use creole_vm::{Cx, Result};
use std::time::SystemTime;

const EPOCH: i64 = Day { year: 1970, ..Day::FIRST }.ordinal();
const DAY_SECONDS: i64 = DAY / SECOND;

#[derive(Clone, Copy)]
pub struct Instant {
    seconds: i64,
    microsecond: i64,
}

pub fn now() -> Instant {
    let since = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default();
    Instant { seconds: since.as_secs() as i64, microsecond: since.subsec_micros().into() }
}

/// A timestamp, rounded down to a second.
pub fn whole_seconds(cx: &mut Cx, timestamp: &Value) -> Result<Instant> {
    let seconds = match unbox(timestamp).as_float() {
        Some(real) if real.is_nan() => bail!(cx, VALUE_ERROR, "Invalid value NaN (not a number)"),
        Some(real) => real.floor() as i64,
        None => int::Index::of(cx, timestamp)?.get().saturated(),
    };
    if seconds.unsigned_abs() >= i64::MAX.unsigned_abs() {
        bail!(cx, OVERFLOW_ERROR, "timestamp out of range for platform time_t");
    }
    Ok(Instant { seconds, microsecond: 0 })
}

/// A timestamp, rounded to the nearest microsecond.
pub fn nearest(cx: &mut Cx, timestamp: &Value) -> Result<Instant> {
    if let Some(real) = unbox(timestamp).as_float() {
        let (whole, part) = (whole_seconds(cx, &real.trunc().into())?, (real.fract() * 1e6).round_ties_even() as i64);
        return Ok(Instant { seconds: whole.seconds + part.div_euclid(SECOND), microsecond: part.rem_euclid(SECOND) });
    }
    match int::try_index(cx, timestamp)? {
        Some(integer) => whole_seconds(cx, &integer),
        None => bail!(cx, TYPE_ERROR, "argument must be int or float, not {}", type_name(cx, timestamp)),
    }
}

/// The timestamp of a wall time in UTC.
pub fn seconds(cx: &mut Cx, wall: i64) -> Result<Value> {
    delta_arithmetic::quotient(cx, (wall - EPOCH * DAY).into(), SECOND.into())
}

fn whole(wall: i64) -> i64 {
    wall / SECOND - EPOCH * DAY_SECONDS
}

/// What clocks show in UTC, labelled with a zone.
pub fn universal(cx: &mut Cx, Instant { seconds, microsecond }: Instant, zone: Value) -> Result<Moment> {
    if seconds.unsigned_abs() >> 55 != 0 {
        // The system gives its own error for a year that it cannot hold.
        local_zone_at(cx, seconds)?;
    }
    let day = Day::from_ordinal(cx, EPOCH + seconds.div_euclid(DAY_SECONDS))?;
    Ok(Moment::new(day, Clock::at(seconds.rem_euclid(DAY_SECONDS) * SECOND + microsecond), zone))
}

fn ahead_at(cx: &mut Cx, seconds: i64) -> Result<i64> {
    local_zone_at(cx, seconds).map(|(ahead, _)| ahead)
}

/// What local clocks show.
pub fn local(cx: &mut Cx, instant: Instant) -> Result<Moment> {
    let ahead = ahead_at(cx, instant.seconds)?;
    let moment = universal(cx, Instant { seconds: instant.seconds + ahead, ..instant }, Value::NULL)?;
    let earlier = ahead_at(cx, instant.seconds - DAY_SECONDS)?;
    Ok(moment.with_fold(earlier > ahead && ahead_at(cx, instant.seconds + ahead - earlier)? == earlier))
}

/// The offset of local clocks when they show a moment. If they do so twice or never, its fold chooses between the
/// offsets before and after the change.
pub fn local_offset(cx: &mut Cx, moment: &Moment) -> Result<i64> {
    let (shown, toward) = (whole(moment.wall()), if moment.clock.fold { DAY_SECONDS } else { -DAY_SECONDS });
    let preferred = ahead_at(cx, shown + toward)?;
    let other = ahead_at(cx, shown - preferred)?;
    Ok(SECOND * if other != preferred && ahead_at(cx, shown - other)? == other { other } else { preferred })
}

/// The local `timezone` at a wall time in UTC.
pub fn local_zone(cx: &mut Cx, wall: i64) -> Result<Value> {
    let (ahead, name) = local_zone_at(cx, whole(wall))?;
    let offset = delta::small(cx, ahead * SECOND);
    timezone::new(cx, offset, Some(name.into()))
}
