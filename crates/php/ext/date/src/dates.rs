//! `DateTime` and `DateTimeImmutable`. A method that changes the one makes a new object of the other.

use crate::civil::{Civil, MILLION};
use crate::intervals::Interval;
use crate::objects::{self, with_saving};
use crate::parsed::{MICRO, Parsed};
use crate::zone::{Moment, Zone, default_zone};
use crate::{format, phrases, template, zones};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{convert, errors, local, names, throw};
use creole_php_support::{Number, OrFalse, Path, element, inner, record};
use creole_vm::{Cx, FromArg, Result, Type, builtins};

/// The warnings and errors of the last text that had any.
#[derive(Default)]
pub struct LastProblems(pub Option<Array>);

pub fn character_at(text: &[u8], at: usize) -> char {
    text.trim_ascii().get(at).filter(|&&byte| byte != 0).map_or(' ', |&byte| byte.into())
}

/// Keeps the problems for `getLastErrors`, and words the first error.
fn judge(cx: &mut Cx, parsed: Parsed, text: &Str) -> std::result::Result<Parsed, String> {
    local::<LastProblems>(cx).0 = (!parsed.errors.is_empty() || !parsed.warnings.is_empty()).then(|| parsed.problems());
    match parsed.errors.first() {
        Some(&(at, why)) => {
            Err(format!("Failed to parse time string ({text}) at position {at} ({}): {why}", character_at(text, at)))
        }
        None => Ok(parsed),
    }
}

/// The moment that a text means now, in free form or in a format.
pub fn read(cx: &mut Cx, format: Option<&Str>, text: &Str, zone: Option<Zone>) -> std::result::Result<Moment, String> {
    let parsed = format.map_or_else(|| phrases::parse(cx, text), |format| template::parse(format, text));
    let parsed = judge(cx, parsed, text)?;
    let zone =
        parsed.zone.clone().filter(|zone| matches!(zone, Zone::Named(_))).or(zone).unwrap_or_else(|| default_zone(cx));
    Ok(parsed.resolve(&Moment::now(zone), false))
}

pub fn modified(cx: &mut Cx, moment: &Moment, text: &Str) -> std::result::Result<Moment, String> {
    let mut parsed = phrases::parse(cx, text);
    parsed.errors.extend(text.is_empty().then_some((0, "Empty string")));
    let mut parsed = judge(cx, parsed, text)?;
    parsed.zone.take_if(|_| !text.contains(&b'@'));
    parsed.fields[MICRO].get_or_insert(moment.micro);
    Ok(parsed.resolve(moment, true))
}

/// A receiver that is about to change.
pub struct Subject {
    object: Object,
    pub moment: Moment,
}

impl FromArg<'_> for Subject {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let function = errors::current_function(cx);
        if function.starts_with("DateTimeImmutable::") && errors::is_result_discarded(cx) {
            let reason = format!(", as {function}() does not modify the object itself");
            errors::warn(
                cx,
                errors::Level::Warning,
                errors::discard_warning(&format!("method {function}()"), &reason),
            )?;
        }
        let class = if function.contains("::") { "DateTimeInterface" } else { "DateTime" };
        objects::argument(cx, value, index, class).map(|(object, moment)| Self { object, moment })
    }
}

impl Subject {
    pub fn become_(&self, cx: &mut Cx, moment: Moment) -> Object {
        let mut object = self.object.clone();
        if names::is_instance(&(&object).into(), "DateTimeImmutable") {
            let (slots, attributes) =
                (object.slots(cx)[..Type::of_object(&object).slots.len()].to_vec(), object.attributes(cx));
            object = Object::new(Type::of_object(&object).shape);
            slots
                .into_iter()
                .enumerate()
                .for_each(|(slot, value)| object.slots_mut(cx)[slot] = creole_php_support::resolved(cx, &value));
            attributes
                .into_iter()
                .for_each(|(name, value)| object.set_attribute(cx, &name.as_str().cloned().unwrap_or_default(), value));
        }
        inner::set(cx, &object, moment);
        object
    }

    fn change(&self, cx: &mut Cx, change: impl FnOnce(Civil) -> Civil) -> Object {
        self.become_(cx, self.moment.with(change(self.moment.civil())))
    }
}

fn shown(moment: &Moment) -> Array {
    objects::joined(record! { "date" => format::date(b"x-m-d H:i:s.u", moment) }, &zones::shown(&moment.zone))
}

fn restored(cx: &mut Cx, saved: &Array) -> Option<Moment> {
    let (text, zone) = (element(cx, saved, "date")?.as_str()?.clone(), zones::restored(cx, saved)?);
    read(cx, None, &text, Some(zone)).ok()
}

with_saving!(Methods Statics Moment, &["date", "timezone_type", "timezone"], {
    fn __construct(cx: &mut Cx, this: Object, #[default(Str::empty())] datetime: Str, timezone: Option<Zone>) -> Result<()> {
        let moment = read(cx, None, &datetime, timezone).or_else(|why| throw!(cx, "DateMalformedStringException", "{why}"))?;
        inner::set(cx, &this, moment);
        Ok(())
    }

    pub fn format(object: Moment, format: Str) -> Str { format::date(&format, &object) }

    pub fn getTimezone(cx: &mut Cx, object: Moment) -> Result<Object> { inner::instance(cx, "DateTimeZone", object.zone) }

    pub fn getOffset(object: Moment) -> i64 { object.offset() }

    pub fn getTimestamp(object: Moment) -> i64 { object.seconds }

    fn getMicrosecond(object: Moment) -> i64 { object.micro }

    pub fn diff(cx: &mut Cx, object: Moment, targetObject: Moment, #[default(false)] absolute: bool) -> Result<Object> {
        let interval = Interval::between(&object, &targetObject).into_object(cx)?;
        if absolute {
            interval.set_attribute(cx, &"invert".into(), 0.into());
        }
        Ok(interval)
    }

    fn modify(cx: &mut Cx, object: Subject, modifier: Str) -> Result<Object> {
        match modified(cx, &object.moment, &modifier) {
            Ok(moment) => Ok(object.become_(cx, moment)),
            Err(why) => throw!(cx, "DateMalformedStringException", "{}(): {why}", errors::current_function(cx)),
        }
    }

    pub fn add(cx: &mut Cx, object: Subject, interval: Interval) -> Object { object.become_(cx, interval.apply(&object.moment, 1)) }

    pub fn sub(cx: &mut Cx, object: Subject, interval: Interval) -> Result<Object> {
        let (function, why) = (errors::current_function(cx), "Only non-special relative time specifications are supported for subtraction");
        match interval.relative.is_special() {
            false => Ok(object.become_(cx, interval.apply(&object.moment, -1))),
            true if function.contains("::") => throw!(cx, "DateInvalidOperationException", "{function}(): {why}"),
            true => creole_php_support::warning(cx, why).map(|()| object.object),
        }
    }

    pub fn setTimezone(cx: &mut Cx, object: Subject, timezone: Zone) -> Object { object.become_(cx, Moment { zone: timezone, ..object.moment }) }

    pub fn setTimestamp(cx: &mut Cx, object: Subject, timestamp: i64) -> Object { object.become_(cx, Moment::at(Some(timestamp), object.moment.zone.clone())) }

    pub fn setTime(cx: &mut Cx, object: Subject, hour: i64, minute: i64, #[default(0)] second: i64, #[default(0)] microsecond: i64) -> Object {
        object.change(cx, |civil| Civil { hour, minute, second, micro: microsecond, ..civil })
    }

    pub fn setDate(cx: &mut Cx, object: Subject, year: i64, month: i64, day: i64) -> Object { object.change(cx, |civil| Civil { year, month, day, ..civil }) }

    pub fn setISODate(cx: &mut Cx, object: Subject, year: i64, week: i64, #[default(1)] dayOfWeek: i64) -> Object {
        Self::setDate(cx, object, year, 1, Civil::iso_day(year, week, dayOfWeek))
    }

    fn setMicrosecond(cx: &mut Cx, object: Subject, microsecond: i64) -> Result<Object> {
        if !(0..MILLION).contains(&microsecond) {
            return Err(errors::argument_error(cx, "DateRangeError", 1, &format!("must be between 0 and 999999, {microsecond} given")));
        }
        Ok(object.become_(cx, Moment { micro: microsecond, ..object.moment.clone() }))
    }

    fn __compare(cx: &mut Cx, this: Object, other: Object) -> Result<Option<i64>> {
        match (inner::get::<Moment>(cx, &this), inner::get::<Moment>(cx, &other)) {
            (Some(own), Some(other)) => Ok(Some(own.instant().cmp(&other.instant()) as i64)),
            _ if !names::is_instance(&other.into(), "DateTimeInterface") => Ok(None),
            _ => throw!(cx, "DateObjectError", "Trying to compare an incomplete DateTime or DateTimeImmutable object"),
        }
    }
} {
    fn createFromFormat(cx: &mut Cx, class: &Value, format: Str, datetime: Path, timezone: Option<Zone>) -> Result<Value> {
        Ok(read(cx, Some(&format), &datetime, timezone).ok().map(|moment| objects::instance_of(cx, class, moment)).transpose()?.or_false())
    }

    fn createFromInterface(cx: &mut Cx, class: &Value, object: Moment) -> Result<Object> { objects::instance_of(cx, class, object) }

    fn createFromTimestamp(cx: &mut Cx, class: &Value, timestamp: Number) -> Result<Object> {
        let (seconds, micro) = match timestamp {
            Number::Int(seconds) => (seconds, 0),
            Number::Float(seconds) if (i64::MIN as f64..i64::MAX as f64).contains(&seconds) => (seconds as i64, (seconds.fract() * 1e6).round() as i64),
            Number::Float(seconds) => {
                let complaint = format!("must be a finite number between {} and {}.999999, {} given", i64::MIN, i64::MAX, convert::format_float(seconds, Some(6)).replace("E+", "e+"));
                return Err(errors::argument_error(cx, "DateRangeError", 1, &complaint));
            }
        };
        objects::instance_of(cx, class, Moment::at(Some(seconds), Zone::Offset(0)).after(Civil { micro, ..Civil::default() }))
    }

    fn getLastErrors(cx: &mut Cx, _class: &Value) -> Value { local::<LastProblems>(cx).0.clone().or_false() }
});
