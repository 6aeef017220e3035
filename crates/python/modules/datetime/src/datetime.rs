//! `datetime`.

use crate::calendar::Day;
use crate::clock::Clock;
use crate::moment::{self, Moment, This, offset};
use crate::time::{Time, clock_getters};
use crate::{
    Field, add_limits, date, delta, format, iso, overlaid, pickling, scatter, shown_name, timestamp, timezone, zone,
};
use creole_bytecode::Comparison;
use creole_heap::{Str, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::object::not_implemented;
use creole_python_runtime::{TypeDef, attribute, bail, comparisons, errors, import, unbox};
use creole_vm::{Cx, Result, builtins};

pub static DATETIME: TypeDef = TypeDef {
    module: "datetime",
    bases: &[&date::DATE],
    methods: &[Methods::BUILTINS, ZoneMethods::BUILTINS, Comparisons::BUILTINS],
    class_methods: &[ClassMethods::BUILTINS],
    getters: &[Getters::BUILTINS],
    finish: Some(|cx, class| {
        let limits = [(Day::FIRST, Clock::default()), (Day::LAST, Clock::LAST)];
        let limits = limits.map(|(day, clock)| Moment::new(day, clock, Value::NULL).into_value(cx));
        add_limits(cx, class, limits, 1);
    }),
    ..TypeDef::with_payload::<Moment>("datetime")
};

clock_getters!(Getters, This);

pub fn of(value: &Value) -> Option<This> {
    value.as_object()?.native().filter(|it: &This| it.has_time)
}

/// How much later one is than the other, unless only one of them is aware.
fn difference(cx: &mut Cx, this: &This, other: &This) -> Result<Option<i64>> {
    let apart = zone::apart(cx, [&this.zone, &other.zone], [&this.into(), &other.into()])?;
    Ok(apart.map(|apart| this.wall() - other.wall() - apart))
}

fn offset_with_fold(cx: &mut Cx, this: &This, fold: bool) -> Result<Option<i64>> {
    if fold == this.clock.fold || this.zone.is_null() || timezone::fixed(&this.zone).is_some() {
        return offset(cx, this);
    }
    let twin = this.with_fold(fold).into_value(cx);
    zone::offset(cx, &this.zone, &twin)
}

/// Whether clocks skip the time or show it twice. Such a time equals none in another zone.
fn is_ambiguous(cx: &mut Cx, this: &This) -> Result<bool> {
    Ok(offset_with_fold(cx, this, false)? != offset_with_fold(cx, this, true)?)
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &This, other: &Value) -> Result<Value> {
    let Some(other) = of(other) else { return Ok(not_implemented(cx)) };
    match difference(cx, this, &other)? {
        None if comparison.is_ordering() => {
            bail!(cx, TYPE_ERROR, "can't compare offset-naive and offset-aware datetimes")
        }
        Some(0) if !comparison.is_ordering() && !this.zone.is(&other.zone) => {
            Ok(((is_ambiguous(cx, this)? || is_ambiguous(cx, &other)?) == comparison.is_negated()).into())
        }
        difference => Ok(comparison.holds(difference.map(|it| it.cmp(&0))).into()),
    }
}

comparisons!(Comparisons, This, compare);

fn at_instant(cx: &mut Cx, class: &Value, instant: timestamp::Instant, zone: Value) -> Result<Value> {
    if zone.is_null() {
        return timestamp::local(cx, instant)?.build(cx, class);
    }
    let universal = timestamp::universal(cx, instant, zone.clone())?.build(cx, class)?;
    attribute::call_method(cx, &zone, "fromutc", &[universal])
}

fn deprecate(cx: &mut Cx, method: &str, instead: &str) -> Result<()> {
    let message = format!(
        "datetime.datetime.{method}() is deprecated and scheduled for removal in a future version. \
         Use timezone-aware objects to represent datetimes in UTC: datetime.datetime.{instead}datetime.UTC)."
    );
    errors::warn(cx, &errors::DEPRECATION_WARNING, &message)
}

#[builtins]
impl ClassMethods {
    fn now(cx: &mut Cx, class: &Value, tz: Option<&Value>) -> Result<Value> {
        zone::checked(cx, tz).and_then(|zone| at_instant(cx, class, timestamp::now(), zone))
    }

    fn utcnow(cx: &mut Cx, class: &Value) -> Result<Value> {
        deprecate(cx, "utcnow", "now(")?;
        timestamp::universal(cx, timestamp::now(), Value::NULL)?.build(cx, class)
    }

    fn fromtimestamp(cx: &mut Cx, class: &Value, timestamp: &Value, tz: Option<&Value>) -> Result<Value> {
        let (zone, instant) = (zone::checked(cx, tz)?, timestamp::nearest(cx, timestamp)?);
        at_instant(cx, class, instant, zone)
    }

    fn utcfromtimestamp(cx: &mut Cx, class: &Value, timestamp: &Value) -> Result<Value> {
        deprecate(cx, "utcfromtimestamp", "fromtimestamp(timestamp, ")?;
        let instant = timestamp::nearest(cx, timestamp)?;
        timestamp::universal(cx, instant, Value::NULL)?.build(cx, class)
    }

    fn combine(cx: &mut Cx, class: &Value, date: &Value, time: &Value, tzinfo: Option<&Value>) -> Result<Value> {
        let Some(date) = date.payload::<Moment>() else {
            bail!(cx, TYPE_ERROR, "combine() argument 1 must be datetime.date, not {}", type_name(cx, date))
        };
        let Some(time) = time.payload::<Time>() else {
            bail!(cx, TYPE_ERROR, "combine() argument 2 must be datetime.time, not {}", type_name(cx, time))
        };
        Moment::new(*date.day, *time.clock, zone::checked(cx, tzinfo.or(Some(&time.zone)))?).build(cx, class)
    }

    fn fromisoformat(cx: &mut Cx, class: &Value, text: &Value) -> Result<Value> {
        let (day, time) = iso::parse(cx, text, iso::date_and_time)?;
        let (day, (clock, zone)) = (Day::new(cx, day)?, time.resolve(cx)?);
        let day = if time.ends_day() { Day::from_ordinal(cx, day.ordinal() + 1)? } else { day };
        Moment::new(day, clock, zone).build(cx, class)
    }

    fn strptime(cx: &mut Cx, class: Value, text: Str, format: Str) -> Result<Value> {
        import::call(cx, "_strptime", "_strptime_datetime_datetime", &[class, text.into(), format.into()])
    }
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        year: Option<&Value>,
        month: Option<&Value>,
        day: Option<&Value>,
        hour: Option<Field>,
        minute: Option<Field>,
        second: Option<Field>,
        microsecond: Option<Field>,
        tzinfo: Option<&Value>,
        #[named] fold: Option<Field>,
    ) -> Result<This> {
        let restored = year.filter(|_| day.is_none()).map(|state| pickling::read_datetime(cx, state, month));
        let moment = match restored.transpose()?.flatten() {
            Some(moment) => moment,
            None => Moment::new(
                date::required(cx, [year, month, day])?,
                Clock::default().replace(cx, [hour, minute, second, microsecond], fold)?,
                zone::checked(cx, tzinfo)?,
            ),
        };
        DATETIME.make_as(cx, class, moment)
    }

    #[name("replace")]
    #[name("__replace__")]
    fn replace(
        cx: &mut Cx,
        this: This,
        year: Option<Field>,
        month: Option<Field>,
        day: Option<Field>,
        hour: Option<Field>,
        minute: Option<Field>,
        second: Option<Field>,
        microsecond: Option<Field>,
        tzinfo: Option<&Value>,
        #[named] fold: Option<Field>,
    ) -> Result<Value> {
        let day = Day::new(cx, overlaid([year, month, day], this.day.fields()))?;
        let clock = this.clock.replace(cx, [hour, minute, second, microsecond], fold)?;
        Moment::new(day, clock, zone::checked(cx, tzinfo.or(Some(&this.zone)))?).build_like(cx, &this)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let ([year, month, day], time) = (this.day.fields(), this.clock.listed());
        let (fold, zone) = (if this.clock.fold { ", fold=1" } else { "" }, zone::listed(cx, &this.zone)?);
        Ok(format!("{}({year}, {month}, {day}, {time}{fold}{zone})", shown_name(cx, &this.into())))
    }

    fn __str__(cx: &mut Cx, this: &Value) -> Result<Value> {
        attribute::call_method(cx, this, "isoformat", &[" ".into()])
    }

    fn __hash__(cx: &mut Cx, this: This) -> Result<i64> {
        Ok(scatter(this.wall() - offset_with_fold(cx, &this, false)?.unwrap_or(0)))
    }

    #[name("__reduce__")]
    #[name("__reduce_ex__")]
    fn reduce(this: This, #[default(2)] protocol: i64) -> Tuple {
        pickling::reduce(this.object(), Some(*this.day), *this.clock, &this.zone, protocol)
    }

    fn __sub__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match (other.payload(), of(other)) {
            (Some(delta), _) => moment::moved(cx, &this, delta, -1),
            (_, Some(other)) => match difference(cx, &this, &other)? {
                Some(length) => Ok(delta::small(cx, length)),
                None => bail!(cx, TYPE_ERROR, "can't subtract offset-naive and offset-aware datetimes"),
            },
            _ => Ok(not_implemented(cx)),
        }
    }

    fn date(cx: &mut Cx, this: This) -> Value {
        Moment::date(*this.day).into_value(cx)
    }

    fn time(cx: &mut Cx, this: This) -> Value {
        Time::new(*this.clock, Value::NULL).into_value(cx)
    }

    fn timetz(cx: &mut Cx, this: This) -> Value {
        Time::new(*this.clock, this.zone.clone()).into_value(cx)
    }

    fn isoformat(cx: &mut Cx, this: This, sep: Option<&Value>, #[default("auto".into())] timespec: Str) -> Result<Str> {
        const WANTED: &str = "isoformat() argument 1 must be a unicode character";
        let mut text = Str::from(this.day.to_string());
        match sep.map(|sep| (sep, unbox(sep).as_str())) {
            None => text.push("T"),
            Some((_, Some(sep))) if sep.char_count() == 1 => text.append(sep),
            Some((_, Some(sep))) => bail!(cx, TYPE_ERROR, "{WANTED}, not a string of length {}", sep.char_count()),
            Some((sep, None)) => bail!(cx, TYPE_ERROR, "{WANTED}, not {}", type_name(cx, sep)),
        }
        text.push(this.clock.iso(cx, Some(&timespec))?);
        text.push(format::offset(offset(cx, &this)?, ":"));
        Ok(text)
    }
}

#[builtins]
impl ZoneMethods {
    fn utcoffset(cx: &mut Cx, this: This) -> Result<Value> {
        zone::ask(cx, &this.zone, "utcoffset", &(&this).into())
    }

    fn dst(cx: &mut Cx, this: This) -> Result<Value> {
        zone::ask(cx, &this.zone, "dst", &(&this).into())
    }

    fn tzname(cx: &mut Cx, this: This) -> Result<Value> {
        zone::name(cx, &this.zone, &(&this).into())
    }

    fn timetuple(cx: &mut Cx, this: This) -> Result<Value> {
        let saving = zone::saving(cx, &this.zone, &(&this).into())?;
        this.time_tuple(cx, saving.map_or(-1, |saving| (saving != 0).into()))
    }

    fn utctimetuple(cx: &mut Cx, this: This) -> Result<Value> {
        let ahead = offset(cx, &this)?.unwrap_or(0);
        this.shifted(cx, (-ahead).into())?.time_tuple(cx, 0)
    }

    fn timestamp(cx: &mut Cx, this: This) -> Result<Value> {
        let ahead = match offset(cx, &this)? {
            Some(ahead) => ahead,
            None if this.zone.is_null() => timestamp::local_offset(cx, &this)?,
            None => bail!(cx, TYPE_ERROR, "can't subtract offset-naive and offset-aware datetimes"),
        };
        timestamp::seconds(cx, this.wall() - ahead)
    }

    fn astimezone(cx: &mut Cx, this: This, tz: Option<&Value>) -> Result<Value> {
        let zone = zone::checked(cx, tz)?;
        if !zone.is_null() && zone.is(&this.zone) {
            return Ok(this.into());
        }
        let ahead = offset(cx, &this)?.map_or_else(|| timestamp::local_offset(cx, &this), Ok)?;
        let mut universal = this.shifted(cx, (-ahead).into())?;
        universal.zone = if zone.is_null() { timestamp::local_zone(cx, universal.wall())? } else { zone };
        let (zone, universal) = (universal.zone.clone(), universal.build_like(cx, &this)?);
        attribute::call_method(cx, &zone, "fromutc", &[universal])
    }
}
