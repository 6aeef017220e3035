//! `_datetime`: the classes of `datetime`.

mod calendar;
mod clock;
mod date;
mod datetime;
mod delta;
mod delta_arithmetic;
mod format;
mod iso;
mod moment;
mod pickling;
mod time;
mod timestamp;
mod timezone;
mod zone;

use creole_heap::Value;
use creole_python_runtime::class::ClassInfo;
use creole_python_runtime::{ModuleDef, PYTHON, TypeDef, bail, mapping, protocol, type_of};
use creole_vm::{Arguments, Cx, FromArg, Result, Type};

static MODULE: ModuleDef = ModuleDef {
    types: &[&delta::DELTA, &date::DATE, &time::TIME, &datetime::DATETIME, &zone::TZINFO, &timezone::TIMEZONE],
    finish: Some(|cx, names| {
        let utc = timezone::utc(cx);
        names.set(cx, "UTC", utc);
        names.set(cx, "MINYEAR", *calendar::YEARS.start());
        names.set(cx, "MAXYEAR", *calendar::YEARS.end());
        Ok(())
    }),
    ..ModuleDef::new("_datetime")
};

pub static MODULES: &[&ModuleDef] = &[&MODULE];

/// A parameter that is a field of a date or a time, which must fit in 32 bits.
#[derive(Clone, Copy)]
struct Field(i64);

impl FromArg<'_> for Field {
    /// Null is refused, rather than taken for a missing argument.
    const TAKES_NULL: bool = true;

    fn from_arg(cx: &mut Cx, value: &Value, _: usize) -> Result<Self> {
        match protocol::index(cx, value)? {
            number if number > i32::MAX.into() => bail!(cx, OVERFLOW_ERROR, "signed integer is greater than maximum"),
            number if number < i32::MIN.into() => bail!(cx, OVERFLOW_ERROR, "signed integer is less than minimum"),
            number => Ok(Self(number)),
        }
    }
}

/// The given fields, with the old ones in place of those that are missing.
fn overlaid<const N: usize>(given: [Option<Field>; N], old: [i64; N]) -> [i64; N] {
    std::array::from_fn(|index| given[index].map_or(old[index], |field| field.0))
}

fn is_exactly(class: &Value, definition: &'static TypeDef) -> bool {
    Type::from_value(class).and_then(ClassInfo::definition).is_some_and(|own| std::ptr::eq(own, definition))
}

fn class_of(cx: &mut Cx, value: &Value) -> &'static Value {
    type_of(cx, value).value()
}

/// The name that starts a repr.
fn shown_name(cx: &mut Cx, value: &Value) -> String {
    let class = type_of(cx, value);
    format!("{}{}", if ClassInfo::definition(class).is_some() { "datetime." } else { "" }, class.name)
}

/// Makes an instance of a subclass, whose constructor need not know of `fold` unless it is set.
fn construct(cx: &mut Cx, class: &Value, fields: &[i64], zone: Option<&Value>, fold: bool) -> Result<Value> {
    let arguments: Vec<_> = fields.iter().copied().map(Value::int).chain(zone.cloned()).collect();
    let named = fold.then(|| ("fold".into(), Value::int(1))).into_iter().collect();
    cx.call_from(&PYTHON, class, Arguments::new(&arguments).with_named(named))
}

/// Sets `min`, `max` and `resolution`.
fn add_limits(cx: &mut Cx, class: &'static Type, [least, greatest]: [Value; 2], resolution: i64) {
    let resolution = delta::small(cx, resolution);
    for (name, value) in [("min", least), ("max", greatest), ("resolution", resolution)] {
        class.members.set(cx, name, value);
    }
}

/// Spreads a count, whose low bits are mostly zero, over all the bits of a hash.
fn scatter(count: i64) -> i64 {
    mapping::valid_hash(count.wrapping_mul(0x2545_F491_4F6C_DD1D).rotate_left(29))
}
