//! `time`.

use crate::calendar::Day;
use crate::clock::Clock;
use crate::moment::Moment;
use crate::{Field, add_limits, class_of, construct, format, is_exactly, iso, pickling, scatter, shown_name, zone};
use creole_bytecode::Comparison;
use creole_heap::{Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::types::object::not_implemented;
use creole_python_runtime::{TypeDef, bail, comparisons, import};
use creole_vm::{Cx, FromArg, Result, builtins};

#[derive(Trace)]
pub struct Time {
    pub clock: Untraced<Clock>,
    /// A `tzinfo`, or null.
    pub zone: Value,
}

type This = Native<Time>;

pub static TIME: TypeDef = TypeDef {
    module: "datetime",
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS, format::Methods::BUILTINS],
    class_methods: &[ClassMethods::BUILTINS],
    getters: &[Getters::BUILTINS],
    finish: Some(|cx, class| {
        let limits = [Clock::default(), Clock::LAST].map(|clock| Time::new(clock, Value::NULL).into_value(cx));
        add_limits(cx, class, limits, 1);
    }),
    ..TypeDef::with_payload::<Time>("time")
};

/// The attributes of anything with a `clock` and a `zone`.
macro_rules! clock_getters {
    ($table:ident, $this:ty) => {
        $crate::time::clock_getters!($table, $this; hour 0, minute 1, second 2, microsecond 3);
    };
    ($table:ident, $this:ty; $($name:ident $index:literal),*) => {
        #[builtins]
        impl $table {
            $(fn $name(this: $this) -> i64 {
                this.clock.fields()[$index]
            })*

            fn fold(this: $this) -> i64 {
                this.clock.fold.into()
            }

            fn tzinfo(this: $this) -> Value {
                this.zone.clone()
            }
        }
    };
}
pub(crate) use clock_getters;

clock_getters!(Getters, This);

impl Time {
    pub fn new(clock: Clock, zone: Value) -> Self {
        Self { clock: Untraced(clock), zone }
    }

    pub fn into_value(self, cx: &mut Cx) -> Value {
        TIME.make(cx, self).into()
    }

    fn build(self, cx: &mut Cx, class: &Value) -> Result<Value> {
        if is_exactly(class, &TIME) {
            return Ok(self.into_value(cx));
        }
        construct(cx, class, &self.clock.fields(), Some(&self.zone), self.clock.fold)
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Time, other: &Value) -> Result<Value> {
    let Some(other) = other.payload::<Time>() else { return Ok(not_implemented(cx)) };
    let apart = zone::apart(cx, [&this.zone, &other.zone], [&Value::NULL, &Value::NULL])?;
    if apart.is_none() && comparison.is_ordering() {
        bail!(cx, TYPE_ERROR, "can't compare offset-naive and offset-aware times");
    }
    Ok(comparison.holds(apart.map(|apart| (this.clock.since_midnight - apart).cmp(&other.clock.since_midnight))).into())
}

comparisons!(Comparisons, This, compare);

#[builtins]
impl ClassMethods {
    fn fromisoformat(cx: &mut Cx, class: &Value, text: &Value) -> Result<Value> {
        let (clock, zone) =
            iso::parse(cx, text, |text| iso::time(text.strip_prefix(b"T").unwrap_or(text)))?.resolve(cx)?;
        Time::new(clock, zone).build(cx, class)
    }

    fn strptime(cx: &mut Cx, class: Value, text: Str, format: Str) -> Result<Value> {
        import::call(cx, "_strptime", "_strptime_datetime_time", &[class, text.into(), format.into()])
    }
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        hour: Option<&Value>,
        minute: Option<&Value>,
        second: Option<Field>,
        microsecond: Option<Field>,
        tzinfo: Option<&Value>,
        #[named] fold: Option<Field>,
    ) -> Result<This> {
        let restored = hour.filter(|_| second.is_none()).map(|state| pickling::read_time(cx, state, minute));
        if let Some(time) = restored.transpose()?.flatten() {
            return TIME.make_as(cx, class, time);
        }
        let mut field = |given: Option<&Value>| given.map(|given| Field::from_arg(cx, given, 0)).transpose();
        let fields = [field(hour)?, field(minute)?, second, microsecond];
        let time = Time::new(Clock::default().replace(cx, fields, fold)?, zone::checked(cx, tzinfo)?);
        TIME.make_as(cx, class, time)
    }

    #[name("replace")]
    #[name("__replace__")]
    fn replace(
        cx: &mut Cx,
        this: This,
        hour: Option<Field>,
        minute: Option<Field>,
        second: Option<Field>,
        microsecond: Option<Field>,
        tzinfo: Option<&Value>,
        #[named] fold: Option<Field>,
    ) -> Result<Value> {
        let clock = this.clock.replace(cx, [hour, minute, second, microsecond], fold)?;
        let class = class_of(cx, &(&this).into());
        Time::new(clock, zone::checked(cx, tzinfo.or(Some(&this.zone)))?).build(cx, class)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let (time, zone) = (this.clock.listed(), zone::listed(cx, &this.zone)?);
        let fold = if this.clock.fold { ", fold=1" } else { "" };
        Ok(format!("{}({time}{zone}{fold})", shown_name(cx, &this.into())))
    }

    fn __hash__(cx: &mut Cx, this: This) -> Result<i64> {
        Ok(scatter(this.clock.since_midnight - zone::offset(cx, &this.zone, &Value::NULL)?.unwrap_or(0)))
    }

    #[name("__reduce__")]
    #[name("__reduce_ex__")]
    fn reduce(this: This, #[default(2)] protocol: i64) -> Tuple {
        pickling::reduce(this.object(), None, *this.clock, &this.zone, protocol)
    }

    fn isoformat(cx: &mut Cx, this: This, #[default("auto".into())] timespec: Str) -> Result<String> {
        Ok(this.clock.iso(cx, Some(&timespec))? + &format::offset(zone::offset(cx, &this.zone, &Value::NULL)?, ":"))
    }

    fn strftime(cx: &mut Cx, this: This, format: Str) -> Result<Value> {
        let moment = Moment::new(Day { year: 1900, ..Day::FIRST }, *this.clock, this.zone.clone());
        let fields = moment.time_tuple(cx, -1)?;
        format::strftime(cx, &format, &moment, &Value::NULL, fields)
    }

    fn utcoffset(cx: &mut Cx, this: This) -> Result<Value> {
        zone::ask(cx, &this.zone, "utcoffset", &Value::NULL)
    }

    fn dst(cx: &mut Cx, this: This) -> Result<Value> {
        zone::ask(cx, &this.zone, "dst", &Value::NULL)
    }

    fn tzname(cx: &mut Cx, this: This) -> Result<Value> {
        zone::name(cx, &this.zone, &Value::NULL)
    }
}
