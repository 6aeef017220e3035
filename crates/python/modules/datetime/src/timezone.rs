//! `timezone`: a fixed offset from UTC.

use crate::clock::{DAY, MINUTE};
use crate::{datetime, delta, format, zone};
use creole_bytecode::Comparison;
use creole_heap::{Native, Trace, Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::{TypeDef, bail, comparisons, mapping, protocol, unbox};
use creole_vm::{Cx, Result, builtins};
use std::cell::OnceCell;

#[derive(Trace)]
pub struct Fixed {
    ahead: i64,
    /// The same, as a `timedelta`.
    offset: Value,
    name: Option<Value>,
}

type This = Native<Fixed>;

pub static TIMEZONE: TypeDef = TypeDef {
    module: "datetime",
    bases: &[&zone::TZINFO],
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS],
    is_final: true,
    finish: Some(|cx, class| {
        for (name, ahead) in [("min", MINUTE - DAY), ("max", DAY - MINUTE), ("utc", 0)] {
            let zone = unnamed(cx, ahead);
            class.members.set(cx, name, zone);
        }
    }),
    ..TypeDef::with_payload::<Fixed>("timezone")
};

#[derive(Default)]
struct Universal(OnceCell<Value>);

fn unnamed(cx: &mut Cx, ahead: i64) -> Value {
    let offset = delta::small(cx, ahead);
    let zone = TIMEZONE.make(cx, Fixed { ahead, offset, name: None }).into();
    if ahead == 0 { cx.state::<Universal>().0.get_or_init(|| zone).clone() } else { zone }
}

pub fn utc(cx: &mut Cx) -> Value {
    cx.state::<Universal>().0.get().cloned().unwrap_or_else(|| unnamed(cx, 0))
}

pub fn new(cx: &mut Cx, offset: Value, name: Option<Value>) -> Result<Value> {
    match zone::bounded(cx, &offset)? {
        Some(0) if name.is_none() => Ok(utc(cx)),
        Some(ahead) => Ok(TIMEZONE.make(cx, Fixed { ahead, offset, name }).into()),
        None => {
            bail!(cx, TYPE_ERROR, "timezone() argument 1 must be datetime.timedelta, not {}", type_name(cx, &offset))
        }
    }
}

/// The offset of a zone that is a `timezone`.
pub fn fixed(zone: &Value) -> Option<i64> {
    zone.payload::<Fixed>().map(|zone| zone.ahead)
}

fn check_subject(cx: &mut Cx, method: &str, given: &Value) -> Result<()> {
    if !given.is_null() && datetime::of(given).is_none() {
        bail!(
            cx,
            TYPE_ERROR,
            "{method}(dt) argument must be a datetime instance or None, not {}",
            type_name(cx, given)
        );
    }
    Ok(())
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Fixed, other: &Value) -> Result<Value> {
    Ok(protocol::or_not_implemented(cx, fixed(other).map(|other| (other == this.ahead) != comparison.is_negated())))
}

comparisons!(Comparisons, This, compare; __eq__ Equal, __ne__ NotEqual);

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, offset: Value, name: Option<Value>) -> Result<Value> {
        if let Some(other) = name.as_ref().filter(|name| unbox(name).as_str().is_none()) {
            let given = if other.is_null() { "None".into() } else { type_name(cx, other) };
            bail!(cx, TYPE_ERROR, "timezone() argument 2 must be str, not {given}");
        }
        new(cx, offset, name)
    }

    fn __getinitargs__(this: This) -> Tuple {
        std::iter::once(&this.offset).chain(&this.name).collect()
    }

    fn __hash__(cx: &mut Cx, this: This) -> Result<i64> {
        mapping::hash(cx, &this.offset)
    }

    fn __repr__(cx: &mut Cx, this: This) -> Result<String> {
        let offset = protocol::repr(cx, &this.offset)?;
        Ok(match &this.name {
            Some(name) => format!("datetime.timezone({offset}, {})", protocol::repr(cx, name)?),
            None if this.ahead == 0 => "datetime.timezone.utc".into(),
            None => format!("datetime.timezone({offset})"),
        })
    }

    fn __str__(this: This) -> Value {
        let offset = Some(this.ahead).filter(|&ahead| ahead != 0);
        this.name.clone().unwrap_or_else(|| format!("UTC{}", format::offset(offset, ":")).into())
    }

    fn tzname(cx: &mut Cx, this: This, dt: &Value) -> Result<Value> {
        check_subject(cx, "tzname", dt).map(|()| Self::__str__(this))
    }

    fn utcoffset(cx: &mut Cx, this: This, dt: &Value) -> Result<Value> {
        check_subject(cx, "utcoffset", dt).map(|()| this.offset.clone())
    }

    fn dst(cx: &mut Cx, _this: This, dt: &Value) -> Result<()> {
        check_subject(cx, "dst", dt)
    }

    fn fromutc(cx: &mut Cx, this: This, dt: &Value) -> Result<Value> {
        let moment = zone::own_moment(cx, &(&this).into(), dt)?;
        moment.shifted(cx, this.ahead.into())?.build_like(cx, &moment)
    }
}
