//! `timedelta`.

use crate::clock::{Clock, DAY, HOUR, MINUTE, SECOND};
use crate::{add_limits, delta_arithmetic, shown_name};
use creole_bytecode::Comparison;
use creole_heap::{Native, Trace, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::int::{self, Integer};
use creole_python_runtime::types::tuple;
use creole_python_runtime::{TypeDef, bail, comparisons, errors, protocol, raise, reduce, unbox};
use creole_vm::{Cx, Raised, Result, builtins};

const MOST_DAYS: i64 = 999_999_999;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Trace)]
pub struct Delta {
    pub days: i64,
    /// Less than a day, and not negative.
    pub rest: i64,
}

pub type This = Native<Delta>;

pub static DELTA: TypeDef = TypeDef {
    module: "datetime",
    methods: &[Methods::BUILTINS, delta_arithmetic::Operators::BUILTINS, Comparisons::BUILTINS],
    getters: &[Getters::BUILTINS],
    finish: Some(|cx, class| {
        let limits =
            [(-MOST_DAYS, 0), (MOST_DAYS, DAY - 1)].map(|(days, rest)| DELTA.make(cx, Delta { days, rest }).into());
        add_limits(cx, class, limits, 1);
    }),
    ..TypeDef::with_payload::<Delta>("timedelta")
};

pub fn too_long(cx: &mut Cx) -> Raised {
    raise(cx, &errors::OVERFLOW_ERROR, "Python int too large to convert to C int")
}

impl Delta {
    fn small(length: i64) -> Self {
        Self { days: length.div_euclid(DAY), rest: length.rem_euclid(DAY) }
    }

    fn new(cx: &mut Cx, length: i128) -> Result<Self> {
        if let Ok(length) = length.try_into() {
            return Ok(Self::small(length));
        }
        let days = i64::from(i32::try_from(length.div_euclid(DAY.into())).map_err(|_| too_long(cx))?);
        if days.abs() > MOST_DAYS {
            bail!(cx, OVERFLOW_ERROR, "days={days}; must have magnitude <= {MOST_DAYS}");
        }
        Ok(Self { days, rest: length.rem_euclid(DAY.into()) as i64 })
    }

    pub fn length(self) -> i128 {
        i128::from(self.days) * i128::from(DAY) + i128::from(self.rest)
    }

    fn fields(self) -> [i64; 3] {
        [self.days, self.rest / SECOND, self.rest % SECOND]
    }
}

pub fn small(cx: &mut Cx, length: i64) -> Value {
    DELTA.make(cx, Delta::small(length)).into()
}

pub fn new(cx: &mut Cx, length: i128) -> Result<Value> {
    Delta::new(cx, length).map(|delta| DELTA.make(cx, delta).into())
}

/// Saturates.
pub fn widened(integer: Integer) -> i128 {
    match integer {
        Integer::Small(small) => small.into(),
        Integer::Big(big) => big.try_into().unwrap_or(if integer.is_negative() { -i128::MAX } else { i128::MAX }),
    }
}

/// Adds up amounts of units, and rounds only once.
#[derive(Default)]
struct Sum {
    whole: i128,
    fraction: f64,
}

impl Sum {
    fn add(&mut self, cx: &mut Cx, name: &str, amount: &Value, unit: i64) -> Result<()> {
        let (count, part) = match (Integer::of(amount), unbox(amount).as_float()) {
            (Some(integer), _) => (widened(integer), 0.0),
            (_, Some(real)) => int::from_float(cx, real).map(|_| (real as i128, real.fract() * unit as f64))?,
            _ => bail!(cx, TYPE_ERROR, "unsupported type for timedelta {name} component: {}", type_name(cx, amount)),
        };
        let whole =
            count.checked_mul(unit.into()).and_then(|it| it.checked_add(self.whole)?.checked_add((part as i64).into()));
        self.whole = whole.ok_or_else(|| too_long(cx))?;
        self.fraction += part.fract();
        Ok(())
    }

    fn rounded(self) -> i128 {
        let parity = self.whole & 1;
        (self.whole - parity).saturating_add(match self.fraction.fract().abs() {
            0.5 => (self.fraction + parity as f64).round_ties_even() as i128,
            _ => i128::from(self.fraction.round() as i64) + parity,
        })
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Delta, other: &Value) -> Result<Value> {
    Ok(protocol::or_not_implemented(cx, other.payload().map(|other| comparison.holds(Some(this.cmp(other))))))
}

comparisons!(Comparisons, This, compare);

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        days: Option<&Value>,
        seconds: Option<&Value>,
        microseconds: Option<&Value>,
        milliseconds: Option<&Value>,
        minutes: Option<&Value>,
        hours: Option<&Value>,
        weeks: Option<&Value>,
    ) -> Result<This> {
        let mut sum = Sum::default();
        for (name, amount, unit) in [
            ("microseconds", microseconds, 1),
            ("milliseconds", milliseconds, 1000),
            ("seconds", seconds, SECOND),
            ("minutes", minutes, MINUTE),
            ("hours", hours, HOUR),
            ("days", days, DAY),
            ("weeks", weeks, 7 * DAY),
        ] {
            amount.map_or(Ok(()), |amount| sum.add(cx, name, amount, unit))?;
        }
        Delta::new(cx, sum.rounded()).and_then(|delta| DELTA.make_as(cx, class, delta))
    }

    fn __repr__(cx: &mut Cx, this: This) -> String {
        let fields = ["days", "seconds", "microseconds"].into_iter().zip(this.fields()).filter(|&(_, it)| it != 0);
        let fields = fields.map(|(name, count)| format!("{name}={count}")).collect::<Vec<_>>().join(", ");
        format!("{}({})", shown_name(cx, &this.into()), if fields.is_empty() { "0" } else { &fields })
    }

    fn __str__(cx: &mut Cx, this: This) -> Result<String> {
        let time = Clock::at(this.rest).iso(cx, None)?;
        let time = time.strip_prefix('0').unwrap_or(&time);
        Ok(match this.days {
            0 => time.into(),
            days => format!("{days} day{}, {time}", if days.abs() == 1 { "" } else { "s" }),
        })
    }

    fn __hash__(cx: &mut Cx, this: This) -> Result<i64> {
        tuple::hash(cx, &this.fields().map(Value::int))
    }

    fn __bool__(this: This) -> bool {
        this.length() != 0
    }

    fn __reduce__(this: This) -> Tuple {
        reduce::by_class(this.object(), this.fields().map(Value::int), None)
    }

    fn total_seconds(cx: &mut Cx, this: This) -> Result<Value> {
        delta_arithmetic::quotient(cx, this.length(), SECOND.into())
    }
}

#[builtins]
impl Getters {
    fn days(this: This) -> i64 {
        this.days
    }

    fn seconds(this: This) -> i64 {
        this.rest / SECOND
    }

    fn microseconds(this: This) -> i64 {
        this.rest % SECOND
    }
}
