//! `date`.

use crate::calendar::{self, Day};
use crate::clock::DAY;
use crate::datetime::DATETIME;
use crate::moment::{self, Moment, This};
use crate::{
    Field, add_limits, class_of, delta, format, is_exactly, iso, overlaid, pickling, scatter, shown_name, timestamp,
};
use creole_bytecode::Comparison;
use creole_heap::{Str, Tuple, Value};
use creole_python_runtime::types::object::not_implemented;
use creole_python_runtime::types::{int, tuple};
use creole_python_runtime::{Boxed, TypeDef, attribute, bail, comparisons, import, protocol, record, reduce};
use creole_vm::{Cx, FromArg, Result, Type, builtins};

pub static DATE: TypeDef = TypeDef {
    module: "datetime",
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS, format::Methods::BUILTINS],
    class_methods: &[ClassMethods::BUILTINS],
    getters: &[Getters::BUILTINS],
    finish: Some(|cx, class| {
        let limits = [Day::FIRST, Day::LAST].map(|day| Moment::date(day).into_value(cx));
        add_limits(cx, class, limits, DAY);
    }),
    ..TypeDef::with_payload::<Moment>("date")
};

static WEEK_DATE: TypeDef = TypeDef {
    module: "datetime",
    bases: &[&tuple::TUPLE],
    slots: &["year", "week", "weekday"],
    methods: &[record::Methods::BUILTINS, WeekDateMethods::BUILTINS],
    is_final: true,
    finish: Some(|cx, class| record::describe(cx, class, 3)),
    ..TypeDef::with_payload::<Boxed>("IsoCalendarDate")
};

#[builtins]
impl WeekDateMethods {
    fn __new__(cx: &mut Cx, _class: &Value, year: Field, week: Field, weekday: Field) -> Value {
        record::new(cx, &WEEK_DATE, [year, week, weekday].map(|field| field.0.into()))
    }

    /// The class has no public name, so it is pickled as a plain tuple.
    fn __reduce__(cx: &mut Cx, this: Tuple) -> Tuple {
        reduce::by_builtin(cx, "tuple", [this.into()])
    }
}

/// The day that a constructor's first arguments give.
pub fn required(cx: &mut Cx, given: [Option<&Value>; 3]) -> Result<Day> {
    let mut fields = [0; 3];
    for (index, name) in ["year", "month", "day"].into_iter().enumerate() {
        let Some(field) = given[index] else {
            bail!(cx, TYPE_ERROR, "function missing required argument '{name}' (pos {})", index + 1)
        };
        fields[index] = Field::from_arg(cx, field, index)?.0;
    }
    Day::new(cx, fields)
}

/// The days of two dates, unless either is a `datetime`.
fn days(this: &Moment, other: &Value) -> Option<(Day, Day)> {
    other.payload::<Moment>().filter(|other| !other.has_time && !this.has_time).map(|other| (*this.day, *other.day))
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Moment, other: &Value) -> Result<Value> {
    Ok(protocol::or_not_implemented(
        cx,
        days(this, other).map(|(this, other)| comparison.holds(Some(this.cmp(&other)))),
    ))
}

comparisons!(Comparisons, This, compare);

#[builtins]
impl ClassMethods {
    fn today(cx: &mut Cx, class: &Value) -> Result<Value> {
        let now = import::call(cx, "time", "time", &[])?;
        attribute::call_method(cx, class, "fromtimestamp", &[now])
    }

    fn fromtimestamp(cx: &mut Cx, class: &Value, timestamp: &Value) -> Result<Value> {
        let instant = timestamp::whole_seconds(cx, timestamp)?;
        Moment::date(*timestamp::local(cx, instant)?.day).build(cx, class)
    }

    fn fromordinal(cx: &mut Cx, class: &Value, ordinal: Field) -> Result<Value> {
        if ordinal.0 < 1 {
            bail!(cx, VALUE_ERROR, "ordinal must be >= 1");
        }
        Moment::date(Day::from_ordinal(cx, ordinal.0)?).build(cx, class)
    }

    fn fromisocalendar(
        cx: &mut Cx,
        class: &Value,
        year: int::Index,
        week: int::Index,
        day: int::Index,
    ) -> Result<Value> {
        let fields @ [year, week, day] = [year, week, day].map(|field| field.get().saturated());
        if fields.into_iter().any(|field| i32::try_from(field).is_err()) {
            bail!(cx, VALUE_ERROR, "ISO calendar component out of range");
        }
        calendar::check(cx, "year", year, calendar::YEARS)?;
        let Some(monday) = calendar::monday(year, week) else { bail!(cx, VALUE_ERROR, "Invalid week: {week}") };
        if !(1..=7).contains(&day) {
            bail!(cx, VALUE_ERROR, "Invalid weekday: {day} (range is [1, 7])");
        }
        Moment::date(Day::from_ordinal(cx, monday + day - 1)?).build(cx, class)
    }

    fn fromisoformat(cx: &mut Cx, class: &Value, text: &Value) -> Result<Value> {
        let fields = iso::parse(cx, text, iso::date)?;
        Moment::date(Day::new(cx, fields)?).build(cx, class)
    }

    fn strptime(cx: &mut Cx, class: Value, text: Str, format: Str) -> Result<Value> {
        import::call(cx, "_strptime", "_strptime_datetime_date", &[class, text.into(), format.into()])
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
    ) -> Result<This> {
        if !is_exactly(class, &DATE)
            && let Some(class) = Type::from_value(class).filter(|it| it.is_subtype(DATETIME.get(cx)))
        {
            bail!(cx, TYPE_ERROR, "date.__new__({0}) is not safe, use {0}.__new__()", class.name);
        }
        let restored = year.filter(|_| month.or(day).is_none()).map(|state| pickling::read_date(cx, state));
        let day = restored.transpose()?.flatten().map_or_else(|| required(cx, [year, month, day]), Ok)?;
        DATE.make_as(cx, class, Moment::date(day))
    }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let [year, month, day] = this.day.fields();
        format!("{}({year}, {month}, {day})", shown_name(cx, &this.into()))
    }

    fn __hash__(this: This) -> i64 {
        scatter(this.day.ordinal())
    }

    fn __reduce__(this: This) -> Tuple {
        reduce::by_class(this.object(), [Value::bytes(pickling::day_bytes(*this.day).to_vec())], None)
    }

    #[name("__add__")]
    #[name("__radd__")]
    fn plus(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match other.payload() {
            Some(delta) => moment::moved(cx, &this, delta, 1),
            None => Ok(not_implemented(cx)),
        }
    }

    fn __sub__(cx: &mut Cx, this: This, other: &Value) -> Result<Value> {
        match (other.payload(), days(&this, other)) {
            (Some(delta), _) => moment::moved(cx, &this, delta, -1),
            (_, Some((this, other))) => Ok(delta::small(cx, (this.ordinal() - other.ordinal()) * DAY)),
            _ => Ok(not_implemented(cx)),
        }
    }

    #[name("replace")]
    #[name("__replace__")]
    fn replace(
        cx: &mut Cx,
        this: This,
        year: Option<Field>,
        month: Option<Field>,
        day: Option<Field>,
    ) -> Result<Value> {
        let (day, class) = (Day::new(cx, overlaid([year, month, day], this.day.fields()))?, class_of(cx, &this.into()));
        Moment::date(day).build(cx, class)
    }

    fn toordinal(this: This) -> i64 {
        this.day.ordinal()
    }

    fn weekday(this: This) -> i64 {
        this.day.weekday()
    }

    fn isoweekday(this: This) -> i64 {
        this.day.weekday() + 1
    }

    fn isocalendar(cx: &mut Cx, this: This) -> Value {
        record::new(cx, &WEEK_DATE, this.day.week_date().map(Value::int))
    }

    fn timetuple(cx: &mut Cx, this: This) -> Result<Value> {
        Moment::date(*this.day).time_tuple(cx, -1)
    }

    fn isoformat(this: This) -> String {
        this.day.to_string()
    }

    fn ctime(this: This) -> String {
        format::ctime(&this)
    }

    fn strftime(cx: &mut Cx, this: This, format: Str) -> Result<Value> {
        let subject = Value::from(&this);
        let fields = attribute::call_method(cx, &subject, "timetuple", &[])?;
        format::strftime(cx, &format, &this, &subject, fields)
    }
}

#[builtins]
impl Getters {
    fn year(this: This) -> i64 {
        this.day.year.into()
    }

    fn month(this: This) -> i64 {
        this.day.month.into()
    }

    fn day(this: This) -> i64 {
        this.day.day.into()
    }
}
