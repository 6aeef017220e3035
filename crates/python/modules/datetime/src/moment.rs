//! What a `date` or a `datetime` holds. They share a layout, as one is a subclass of the other.

use crate::calendar::{Day, ORDINALS};
use crate::clock::{Clock, DAY};
use crate::delta::Delta;
use crate::{class_of, construct, date::DATE, datetime::DATETIME, is_exactly, zone};
use creole_heap::{Native, Trace, Tuple, Untraced, Value};
use creole_python_runtime::{bail, import};
use creole_vm::{Cx, Result};

#[derive(Clone, Trace)]
pub struct Moment {
    pub day: Untraced<Day>,
    pub clock: Untraced<Clock>,
    /// A `tzinfo`, or null.
    pub zone: Value,
    pub has_time: bool,
}

pub type This = Native<Moment>;

impl Moment {
    pub fn date(day: Day) -> Self {
        Self { has_time: false, ..Self::new(day, Clock::default(), Value::NULL) }
    }

    pub fn new(day: Day, clock: Clock, zone: Value) -> Self {
        Self { day: Untraced(day), clock: Untraced(clock), zone, has_time: true }
    }

    /// The inverse of [`Moment::wall`].
    pub fn from_wall(cx: &mut Cx, wall: i64, zone: Value) -> Result<Self> {
        Ok(Self::new(Day::from_ordinal(cx, wall.div_euclid(DAY))?, Clock::at(wall.rem_euclid(DAY)), zone))
    }

    /// What a clock on the wall shows, in microseconds since the day whose ordinal is 0.
    pub fn wall(&self) -> i64 {
        self.day.ordinal() * DAY + self.clock.since_midnight
    }

    pub fn with_fold(&self, fold: bool) -> Self {
        Self::new(*self.day, Clock { fold, ..*self.clock }, self.zone.clone())
    }

    pub fn shifted(&self, cx: &mut Cx, length: i128) -> Result<Self> {
        match i64::try_from(i128::from(self.wall()) + length) {
            Ok(wall) if ORDINALS.contains(&(wall / DAY)) => {
                Ok(Self { has_time: self.has_time, ..Self::from_wall(cx, wall, self.zone.clone())? })
            }
            _ => bail!(cx, OVERFLOW_ERROR, "date value out of range"),
        }
    }

    pub fn into_value(self, cx: &mut Cx) -> Value {
        if self.has_time { &DATETIME } else { &DATE }.make(cx, self).into()
    }

    /// An instance of the class. That of a subclass is made by its constructor.
    pub fn build(self, cx: &mut Cx, class: &Value) -> Result<Value> {
        if is_exactly(class, if self.has_time { &DATETIME } else { &DATE }) {
            Ok(self.into_value(cx))
        } else if self.has_time {
            let fields = [&self.day.fields()[..], &self.clock.fields()].concat();
            construct(cx, class, &fields, Some(&self.zone), self.clock.fold)
        } else {
            construct(cx, class, &self.day.fields(), None, false)
        }
    }

    pub fn build_like(self, cx: &mut Cx, model: &This) -> Result<Value> {
        let class = class_of(cx, &model.into());
        self.build(cx, class)
    }

    /// A `time.struct_time`.
    pub fn time_tuple(&self, cx: &mut Cx, daylight: i64) -> Result<Value> {
        let ([year, month, day], [hour, minute, second, _]) = (self.day.fields(), self.clock.fields());
        let fields = [year, month, day, hour, minute, second, self.day.weekday(), self.day.day_of_year(), daylight];
        import::call(cx, "time", "struct_time", &[Tuple::new(fields).into()])
    }
}

/// The same class, moved by a `timedelta` forward (1) or back (-1). A `date` moves by whole days.
pub fn moved(cx: &mut Cx, this: &This, delta: &Delta, direction: i128) -> Result<Value> {
    let length = if this.has_time { *delta } else { Delta { rest: 0, ..*delta } }.length();
    this.shifted(cx, length * direction)?.build_like(cx, this)
}

/// How far ahead of UTC a moment is, if it knows.
pub fn offset(cx: &mut Cx, this: &This) -> Result<Option<i64>> {
    zone::offset(cx, &this.zone, &this.into())
}
