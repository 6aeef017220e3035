//! `time`.

use crate::{add_constants, checked};
use creole_heap::{Dict, Str, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::{float, namespace, os_error::attempt};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, import, protocol, record};
use creole_vm::{Cx, FromArg, Result, builtins};
use std::ffi::{CStr, CString};
use std::time::Duration;

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&MOMENT],
    finish: Some(add_values),
    ..ModuleDef::new("time")
};

static MOMENT: TypeDef = record!("time", "struct_time", 9, [tm_year tm_mon tm_mday tm_hour tm_min tm_sec tm_wday tm_yday tm_isdst tm_zone tm_gmtoff]);

fn add_values(cx: &mut Cx, names: &Dict) -> Result<()> {
    const YEAR: f64 = 365.25 * 86400.0;
    let january = (seconds(libc::CLOCK_REALTIME) / YEAR).floor() * YEAR;
    let mut halves = [split(cx, Some(january), true)?, split(cx, Some(january + YEAR / 2.0), true)?];
    halves.sort_by_key(|it| it.tm_gmtoff);
    names.set(cx, "timezone", -halves[0].tm_gmtoff);
    names.set(cx, "altzone", -halves[1].tm_gmtoff);
    names.set(cx, "daylight", i64::from(halves[0].tm_gmtoff != halves[1].tm_gmtoff));
    names.set(cx, "tzname", Tuple::new(halves.map(|it| zone(&it))));
    names.set(cx, "_STRUCT_TM_ITEMS", 11);
    add_constants!(cx, names; CLOCK_REALTIME CLOCK_MONOTONIC CLOCK_PROCESS_CPUTIME_ID CLOCK_THREAD_CPUTIME_ID);
    Ok(())
}

/// A parameter that is a length of time.
pub struct Seconds(pub Duration);

impl FromArg<'_> for Seconds {
    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        const LONGEST: f64 = i64::MAX as f64 / 1e9;
        match float::try_real(cx, value)? {
            None => {
                bail!(cx, TYPE_ERROR, "'{}' object cannot be interpreted as an integer or float", type_name(cx, value))
            }
            Some(seconds @ 0.0..LONGEST) => Ok(Self(Duration::from_secs_f64(seconds))),
            Some(..0.0) => bail!(cx, VALUE_ERROR, "sleep length must be non-negative"),
            Some(LONGEST..) => bail!(cx, OVERFLOW_ERROR, "timestamp out of range for C PyTime_t"),
            Some(_) => bail!(cx, VALUE_ERROR, "Invalid value NaN (not a number)"),
        }
    }
}

fn nanoseconds(clock: libc::clockid_t) -> i64 {
    let mut now = libc::timespec { tv_sec: 0, tv_nsec: 0 };
    // SAFETY: the function writes one record.
    unsafe { libc::clock_gettime(clock, &raw mut now) };
    now.tv_sec * 1_000_000_000 + now.tv_nsec
}

fn seconds(clock: libc::clockid_t) -> f64 {
    nanoseconds(clock) as f64 / 1e9
}

fn blank() -> libc::tm {
    // SAFETY: the record is numbers and a pointer that may be null.
    unsafe { std::mem::zeroed() }
}

fn zone(moment: &libc::tm) -> String {
    // SAFETY: the C library has set the name to a static string.
    unsafe { CStr::from_ptr(moment.tm_zone) }.to_string_lossy().into()
}

fn split(cx: &mut Cx, time: Option<f64>, is_local: bool) -> Result<libc::tm> {
    let (time, mut moment) = (time.unwrap_or_else(|| seconds(libc::CLOCK_REALTIME)).floor(), blank());
    if time.is_nan() {
        bail!(cx, VALUE_ERROR, "Invalid value NaN (not a number)");
    } else if time.abs() >= i64::MAX as f64 {
        bail!(cx, OVERFLOW_ERROR, "timestamp out of range for platform time_t");
    }
    let convert = if is_local { libc::localtime_r } else { libc::gmtime_r };
    // SAFETY: the function reads one number and writes one record.
    attempt(cx, None, || checked(-i32::from(unsafe { convert(&(time as i64), &raw mut moment) }.is_null())))?;
    Ok(moment)
}

/// How many seconds the system's zone is ahead of UTC at a time, and its name then.
pub fn local_zone_at(cx: &mut Cx, time: i64) -> Result<(i64, String)> {
    split(cx, Some(time as f64), true).map(|moment| (moment.tm_gmtoff, zone(&moment)))
}

fn to_value(cx: &mut Cx, it: libc::tm) -> Value {
    let numbers = [
        it.tm_year.saturating_add(1900),
        it.tm_mon + 1,
        it.tm_mday,
        it.tm_hour,
        it.tm_min,
        it.tm_sec,
        (it.tm_wday + 6) % 7,
        it.tm_yday + 1,
        it.tm_isdst,
    ];
    record::new(cx, &MOMENT, numbers.map(Value::from).into_iter().chain([zone(&it).into(), it.tm_gmtoff.into()]))
}

fn from_value(cx: &mut Cx, value: &Value) -> Result<libc::tm> {
    let Some(fields) = creole_python_runtime::unbox(value).as_tuple().filter(|it| it.len() == 9) else {
        bail!(cx, TYPE_ERROR, "Tuple or struct_time argument required")
    };
    let it = fields.iter().map(|field| Ok(crate::Int::from_arg(cx, field, 0)?.0)).collect::<Result<Vec<_>>>()?;
    Ok(libc::tm {
        tm_year: it[0].saturating_sub(1900),
        tm_mon: it[1].saturating_sub(1),
        tm_mday: it[2],
        tm_hour: it[3],
        tm_min: it[4],
        tm_sec: it[5],
        tm_wday: (it[6].rem_euclid(7) + 1) % 7,
        tm_yday: it[7].saturating_sub(1),
        tm_isdst: it[8],
        tm_gmtoff: attribute::find(cx, value, &"tm_gmtoff".into())?.and_then(|it| it.as_int()).unwrap_or(0),
        ..blank()
    })
}

#[builtins]
impl Functions {
    fn time() -> f64 {
        seconds(libc::CLOCK_REALTIME)
    }

    fn time_ns() -> i64 {
        nanoseconds(libc::CLOCK_REALTIME)
    }

    #[name("monotonic")]
    #[name("perf_counter")]
    fn monotonic() -> f64 {
        seconds(libc::CLOCK_MONOTONIC)
    }

    #[name("monotonic_ns")]
    #[name("perf_counter_ns")]
    fn monotonic_ns() -> i64 {
        nanoseconds(libc::CLOCK_MONOTONIC)
    }

    fn process_time() -> f64 {
        seconds(libc::CLOCK_PROCESS_CPUTIME_ID)
    }

    fn process_time_ns() -> i64 {
        nanoseconds(libc::CLOCK_PROCESS_CPUTIME_ID)
    }

    fn thread_time() -> f64 {
        seconds(libc::CLOCK_THREAD_CPUTIME_ID)
    }

    fn clock_gettime(clock: crate::Int) -> f64 {
        seconds(clock.0 as _)
    }

    fn get_clock_info(cx: &mut Cx, name: Str) -> Result<Value> {
        if !["time", "monotonic", "perf_counter", "process_time", "thread_time"].contains(&&*name.lossy()) {
            bail!(cx, VALUE_ERROR, "unknown clock");
        }
        let (facts, is_wall) = (namespace::SIMPLE_NAMESPACE.make(cx, ()), name == "time");
        for (key, value) in [
            ("adjustable", is_wall.into()),
            ("implementation", "clock_gettime()".into()),
            ("monotonic", (!is_wall).into()),
            ("resolution", Value::float(1e-9)),
        ] {
            facts.object().set_attribute(cx, &key.into(), value);
        }
        Ok(facts.into())
    }

    fn sleep(cx: &mut Cx, length: Seconds) -> Result<()> {
        crate::scheduler::sleep(cx, length.0)
    }

    fn gmtime(cx: &mut Cx, seconds: Option<f64>) -> Result<Value> {
        split(cx, seconds, false).map(|moment| to_value(cx, moment))
    }

    fn localtime(cx: &mut Cx, seconds: Option<f64>) -> Result<Value> {
        split(cx, seconds, true).map(|moment| to_value(cx, moment))
    }

    fn mktime(cx: &mut Cx, moment: &Value) -> Result<f64> {
        let mut moment = libc::tm { tm_wday: -1, ..from_value(cx, moment)? };
        // SAFETY: the function reads and writes one record.
        match unsafe { libc::mktime(&raw mut moment) } {
            -1 if moment.tm_wday == -1 => bail!(cx, OVERFLOW_ERROR, "mktime argument out of range"),
            time => Ok(time as f64),
        }
    }

    fn strftime(cx: &mut Cx, format: Str, moment: Option<Value>) -> Result<Str> {
        let given = moment.map_or_else(|| Self::localtime(cx, None), Ok)?;
        let (mut it, zone) = (from_value(cx, &given)?, attribute::find(cx, &given, &"tm_zone".into())?);
        for (field, lowest, highest, name) in [
            (&mut it.tm_mon, 0, 11, "month"),
            (&mut it.tm_mday, 1, 31, "day of month"),
            (&mut it.tm_yday, 0, 365, "day of year"),
            (&mut it.tm_hour, 0, 23, "hour"),
            (&mut it.tm_min, 0, 59, "minute"),
            (&mut it.tm_sec, 0, 61, "seconds"),
        ] {
            if !(lowest - 1..=highest).contains(field) {
                bail!(cx, VALUE_ERROR, "{name} out of range");
            }
            *field = lowest.max(*field);
        }
        let zone = zone.as_ref().and_then(Value::as_str).and_then(|zone| CString::new(&zone[..]).ok());
        (it.tm_zone, it.tm_isdst) =
            (zone.as_ref().map_or(std::ptr::null(), |zone| zone.as_ptr()) as _, it.tm_isdst.signum());
        cx.reserve(format.len(), 64)?;
        let parts = format.split(|&byte| byte == 0).map(|part| {
            let (part, mut out) = (CString::new(part).unwrap_or_default(), vec![0_u8; 64 * (part.len() + 1)]);
            // SAFETY: the buffer has that length, the format ends in a zero, and the fields are in range.
            let length = unsafe { libc::strftime(out.as_mut_ptr().cast(), out.len(), part.as_ptr(), &raw const it) };
            out[..length].to_vec()
        });
        Ok(parts.collect::<Vec<_>>().join(&0).into())
    }

    fn asctime(cx: &mut Cx, moment: Option<Value>) -> Result<Str> {
        Self::strftime(cx, "%a %b %e %H:%M:%S %Y".into(), moment)
    }

    fn ctime(cx: &mut Cx, seconds: Option<f64>) -> Result<Str> {
        Self::localtime(cx, seconds).and_then(|moment| Self::asctime(cx, Some(moment)))
    }

    fn strptime(cx: &mut Cx, arguments: &[Value]) -> Result<Value> {
        import::member(cx, "_strptime", "_strptime_time").and_then(|parse| protocol::call(cx, &parse, arguments))
    }
}
