//! Dates and times as text.

use crate::clock::Clock;
use crate::moment::Moment;
use crate::zone;
use creole_heap::{Str, Value};
use creole_python_runtime::{attribute, bail, import, protocol, unbox};
use creole_vm::{Cx, Result, builtins};

const WEEKDAYS: [&str; 7] = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];
const MONTHS: [&str; 12] = ["Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"];

/// An offset from UTC, or nothing.
pub fn offset(ahead: Option<i64>, separator: &str) -> String {
    let Some(ahead) = ahead else { return String::new() };
    let [hours, minutes, seconds, microseconds] = Clock::at(ahead.abs()).fields();
    let start = format!("{}{hours:02}{separator}{minutes:02}", if ahead < 0 { '-' } else { '+' });
    match (seconds, microseconds) {
        (0, 0) => start,
        (_, 0) => format!("{start}{separator}{seconds:02}"),
        _ => format!("{start}{separator}{seconds:02}.{microseconds:06}"),
    }
}

pub fn ctime(moment: &Moment) -> String {
    let ([year, month, day], [hour, minute, second, _]) = (moment.day.fields(), moment.clock.fields());
    let (weekday, month) = (WEEKDAYS[moment.day.weekday() as usize], MONTHS[month as usize - 1]);
    format!("{weekday} {month} {day:2} {hour:02}:{minute:02}:{second:02} {year:04}")
}

fn escaped_name(cx: &mut Cx, moment: &Moment, subject: &Value) -> Result<Str> {
    let name = zone::name(cx, &moment.zone, subject)?;
    if name.is_null() {
        return Ok(Str::empty());
    }
    match unbox(&attribute::call_method(cx, &name, "replace", &["%".into(), "%%".into()])?).as_str() {
        Some(escaped) => Ok(escaped.clone()),
        None => bail!(cx, TYPE_ERROR, "tzname.replace() did not return a string"),
    }
}

/// Fills in what the system does not know, or would not pad, and leaves the rest to it.
pub fn strftime(cx: &mut Cx, format: &Str, moment: &Moment, subject: &Value, fields: Value) -> Result<Value> {
    let (mut out, mut rest) = (Str::with_capacity(format.len()), &format[..]);
    while let Some(start) = rest.iter().position(|&byte| byte == b'%') {
        let length = if rest[start..].starts_with(b"%:z") { 3 } else { 2 };
        let (before, after) = rest.split_at(rest.len().min(start + length));
        out.push(&before[..start]);
        match &before[start..] {
            b"%z" => out.push(offset(zone::offset(cx, &moment.zone, subject)?, "")),
            b"%:z" => out.push(offset(zone::offset(cx, &moment.zone, subject)?, ":")),
            b"%Z" => {
                let name = escaped_name(cx, moment, subject)?;
                cx.reserve(out.len() + name.len(), 1).map(|()| out.append(&name))?;
            }
            b"%f" => out.push(format!("{:06}", moment.clock.fields()[3])),
            b"%Y" => out.push(format!("{:04}", moment.day.year)),
            b"%G" => out.push(format!("{:04}", moment.day.week_date()[0])),
            b"%C" => out.push(format!("{:02}", moment.day.year / 100)),
            b"%F" => out.push(moment.day.to_string()),
            other => out.push(other),
        }
        rest = after;
    }
    out.push(rest);
    import::call(cx, "time", "strftime", &[out.into(), fields])
}

#[builtins]
impl Methods {
    fn __str__(cx: &mut Cx, this: &Value) -> Result<Value> {
        attribute::call_method(cx, this, "isoformat", &[])
    }

    fn __format__(cx: &mut Cx, this: &Value, format: Str) -> Result<Value> {
        if format.is_empty() {
            return protocol::text(cx, this).map(Value::from);
        }
        attribute::call_method(cx, this, "strftime", &[format.into()])
    }
}
