//! `DateInterval`. Its amounts are ordinary properties, which programs may change.

use crate::civil::{Civil, DAY, MILLION, month_length};
use crate::objects;
use crate::parsed::Relative;
use crate::phrases;
use crate::zone::{Moment, Zone};
use creole_heap::{Array, Object, Str, Value};
use creole_php_runtime::{Level, convert, names, throw, throw_error, warn};
use creole_php_support::text::Scanner;
use creole_php_support::{OrFalse, element, inner};
use creole_vm::{Cx, FromArg, Result, builtins};

const KEYS: [&str; 11] = ["y", "m", "d", "h", "i", "s", "f", "invert", "days", "from_string", "date_string"];

#[derive(Clone, Default)]
pub struct Interval {
    pub relative: Relative,
    is_inverted: bool,
    days: Option<i64>,
    /// The words that it was made from.
    source: Option<Str>,
}

impl FromArg<'_> for Interval {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let (object, mut interval) = objects::argument::<Self>(cx, value, index, "DateInterval")?;
        interval.read_amounts(cx, &objects::members(cx, &object), 0).map(|()| interval)
    }
}

impl Interval {
    fn read_amounts(&mut self, cx: &mut Cx, properties: &Array, missing: i64) -> Result<()> {
        let mut fields = [missing; 7];
        for (field, key) in fields.iter_mut().zip(&KEYS[..6]) {
            *field = element(cx, properties, key)
                .filter(|it| !it.tag().is_counted() || it.as_str().is_some())
                .map_or(Ok(missing), |it| convert::to_int(cx, &it))?;
        }
        fields[6] = (convert::to_float(cx, &element(cx, properties, "f").into())? * 1e6).round() as i64;
        (self.relative.span, self.is_inverted) =
            (Civil::from_fields(fields), convert::to_bool(cx, &element(cx, properties, "invert").into())?);
        Ok(())
    }

    fn store(self, cx: &mut Cx, object: &Object) {
        let (span, source) = (self.relative.span, self.source.clone());
        let others = [
            (span.micro as f64 / 1e6).into(),
            i64::from(self.is_inverted).into(),
            self.days.or_false(),
            source.is_some().into(),
        ];
        let values = span.fields().into_iter().take(6).map(Value::int).chain(others).chain(source.map(Value::from));
        KEYS.into_iter().zip(values).for_each(|(key, value)| object.set_attribute(cx, &key.into(), value));
        inner::set(cx, object, self);
    }

    pub fn into_object(self, cx: &mut Cx) -> Result<Object> {
        inner::instance(cx, "DateInterval", ()).inspect(|object| self.store(cx, object))
    }

    /// `P1Y2M3DT4H`, or `P0001-02-03T04:00:00`.
    fn from_iso(text: &[u8]) -> Option<Self> {
        let (mut input, mut fields, mut is_time) = (Scanner::new(text.strip_prefix(b"P")?), [0_i64; 7], false);
        if matches!(input.rest, [_, _, _, _, b'-', ..]) {
            for (field, after) in fields.iter_mut().zip(["-", "-", "T", ":", ":", ""]) {
                *field = input.digits(4, 10).filter(|_| input.eat_text(after))?;
            }
        }
        while input.peek().is_some() || text.len() == 1 {
            is_time |= input.eat(b'T');
            let (amount, unit) = (input.digits(12, 10)?, input.byte()?);
            let at = if is_time {
                3 + b"HMS".iter().position(|&it| it == unit)?
            } else {
                b"YMDW".iter().position(|&it| it == unit)?.min(2)
            };
            fields[at] = fields[at].saturating_add(if unit == b'W' { 7 * amount } else { amount });
        }
        Some(Self { relative: Relative { span: Civil::from_fields(fields), ..Relative::default() }, ..Self::default() })
    }

    pub fn from_words(cx: &mut Cx, text: &Str) -> std::result::Result<Self, String> {
        let mut parsed = phrases::parse(cx, text);
        parsed.errors.extend(text.is_empty().then_some((0, "Empty string")));
        if let Some(&(at, why)) = parsed.errors.first() {
            return Err(format!(
                "Unknown or bad format ({text}) at position {at} ({}): {why}",
                crate::dates::character_at(text, at)
            ));
        } else if parsed.has_date || parsed.times > 0 || parsed.zones > 0 {
            return Err(format!("String '{text}' contains non-relative elements"));
        }
        Ok(Self { relative: parsed.relative.unwrap_or_default(), source: Some(text.clone()), ..Self::default() })
    }

    pub fn between(from: &Moment, to: &Moment) -> Self {
        let is_inverted = from.instant() > to.instant();
        let (early, late) = if is_inverted { (to, from) } else { (from, to) };
        let (start, end, shift) = (early.civil(), late.civil(), late.offset() - early.offset());
        // Within one place whole days are counted on the wall clock.
        let on_wall = matches!(early.zone, Zone::Named(_))
            && early.zone == late.zone
            && late.seconds.saturating_sub(early.seconds) >= DAY - shift.max(0);
        let mut span = end.plus(start.times(-1));
        let time = span.time() - if on_wall { 0 } else { shift } + span.micro.div_euclid(MILLION);
        let days = end.days() - start.days() + time.div_euclid(DAY);
        span.day += time.div_euclid(DAY);
        let mut borrowed = if is_inverted { start } else { end }.plus(Civil::date(0, -i64::from(!is_inverted), 0));
        while span.day < 0 {
            borrowed = Civil { day: 1, ..borrowed }.normal();
            (span.day, span.month) = (span.day + month_length(borrowed.year, borrowed.month), span.month - 1);
            borrowed.month += if is_inverted { 1 } else { -1 };
        }
        let (months, clock) = (span.year * 12 + span.month, Civil::from_seconds(time, span.micro.rem_euclid(MILLION)));
        let span = Civil { year: months.div_euclid(12), month: months.rem_euclid(12), day: span.day, ..clock };
        Self { relative: Relative { span, ..Relative::default() }, is_inverted, days: Some(days), source: None }
    }

    /// Adds the interval, or with a sign of -1 takes it away.
    pub fn apply(&self, moment: &Moment, sign: i64) -> Moment {
        let span = self.relative.span.times(if self.is_inverted && !self.relative.is_special() { -sign } else { sign });
        let shift = |moment: &Moment| moment.with(Relative { span, ..self.relative.clone() }.shift(moment.civil()));
        shift(moment).after(span)
    }

    fn restore(cx: &mut Cx, object: &Object, saved: &Array) -> Result<()> {
        let days = match element(cx, saved, "days") {
            Some(days) if days.as_bool() == Some(false) => None,
            Some(days) if days.as_object().is_none() && days.as_array().is_none() => Some(convert::to_int(cx, &days)?),
            _ => Some(-1),
        };
        let mut interval = Self { days, ..Self::default() };
        match element(cx, saved, "date_string").as_ref().and_then(Value::as_str) {
            Some(text) => {
                interval = Self::from_words(cx, text)
                    .map_err(|why| throw_error(cx, "Error", why.replace("): ", ") while unserializing: ")))?
            }
            None => interval.read_amounts(cx, saved, -1)?,
        }
        interval.store(cx, object);
        Ok(())
    }
}

#[builtins]
impl Methods {
    fn __construct(cx: &mut Cx, this: Object, duration: Str) -> Result<()> {
        let ends = duration
            .split(|byte| b"/ ".contains(byte))
            .filter(|end| end.ends_with(b"Z"))
            .map(|end| phrases::parse(cx, end));
        let ends: Vec<_> = ends
            .filter(|end| end.errors.is_empty())
            .map(|end| end.resolve(&Moment::at(Some(0), Zone::UTC), false))
            .collect();
        match (duration.split(|&byte| byte == b'/').find_map(Interval::from_iso), &ends[..]) {
            (Some(interval), _) => interval.store(cx, &this),
            (_, [start, end]) => Interval::between(start, end).store(cx, &this),
            (_, [_]) => throw!(cx, "DateMalformedIntervalStringException", "Failed to parse interval ({duration})"),
            _ => throw!(cx, "DateMalformedIntervalStringException", "Unknown or bad format ({duration})"),
        }
        Ok(())
    }

    pub fn format(object: Interval, format: Str) -> Str {
        let (fields, mut format, mut text) = (object.relative.span.fields(), Scanner::new(&format), Str::empty());
        loop {
            text.push(format.take_while(|byte| byte != b'%'));
            let Some(letter) = format.byte().and_then(|_| format.byte()) else { return text };
            match (letter, b"ymdhisf".iter().position(|&own| own == letter.to_ascii_lowercase())) {
                (b'F', _) => text.push(format!("{:06}", fields[6])),
                (b'A'..=b'Z', Some(at)) => text.push(format!("{:02}", fields[at])),
                (_, Some(at)) => text.push_int(fields[at]),
                (b'a', _) => text.push(object.days.map_or("(unknown)".into(), |days| days.to_string())),
                (b'r' | b'R', _) if object.is_inverted => text.push("-"),
                (b'r', _) => {}
                (b'R', _) => text.push("+"),
                (b'%', _) => text.push("%"),
                _ => text.push([b'%', letter]),
            }
        }
    }

    fn __toArray(cx: &Cx, this: Object) -> Array {
        let mut properties = objects::members(cx, &this);
        if inner::get::<Interval>(cx, &this).is_some_and(|it| it.source.is_some()) {
            KEYS[..9].iter().for_each(|&key| drop(properties.remove(&Str::from(key))));
        }
        properties
    }

    fn __serialize(cx: &mut Cx, this: Object) -> Result<Array> {
        let (all, mut own) =
            (Interval::from_arg(cx, &(&this).into(), 0).map(|_| Self::__toArray(cx, this))?, Array::new());
        KEYS.into_iter().for_each(|key| element(cx, &all, key).into_iter().for_each(|value| own.put(key, value)));
        Ok(objects::joined(own, &all))
    }

    fn __unserialize(cx: &mut Cx, this: Object, data: Array) -> Result<()> {
        objects::restore(cx, &this, Some(()), &data, &KEYS).and_then(|()| Interval::restore(cx, &this, &data))
    }

    fn __compare(cx: &mut Cx, _this: &Value, other: &Value) -> Result<()> {
        if names::is_instance(other, "DateInterval") {
            warn(cx, Level::Warning, "Cannot compare DateInterval objects")
        } else {
            Ok(())
        }
    }
}

#[builtins]
impl Statics {
    fn createFromDateString(cx: &mut Cx, _class: &Value, datetime: Str) -> Result<Object> {
        Interval::from_words(cx, &datetime)
            .map_err(|why| throw_error(cx, "DateMalformedIntervalStringException", why))?
            .into_object(cx)
    }

    fn __set_state(cx: &mut Cx, _class: &Value, array: Array) -> Result<Object> {
        let object = inner::instance(cx, "DateInterval", ())?;
        Interval::restore(cx, &object, &array).map(|()| object)
    }
}
