//! `tzinfo`, and asking one about a moment. A "subject" is that `datetime`, or null for a `time`.

use crate::clock::DAY;
use crate::delta::Delta;
use crate::moment::This;
use crate::{datetime, timezone};
use creole_heap::{Tuple, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::object::OBJECT;
use creole_python_runtime::{TypeDef, attribute, bail, protocol, type_of, unbox};
use creole_vm::{Cx, Keywords, Result, builtins};

pub static TZINFO: TypeDef = TypeDef { module: "datetime", methods: &[Methods::BUILTINS], ..TypeDef::new("tzinfo") };

/// An argument that is a zone or null.
pub fn checked(cx: &mut Cx, given: Option<&Value>) -> Result<Value> {
    match given {
        Some(zone) if !zone.is_null() && !TZINFO.is_instance(cx, zone) => {
            let name = type_name(cx, zone);
            bail!(cx, TYPE_ERROR, "tzinfo argument must be None or of a tzinfo subclass, not type '{name}'")
        }
        _ => Ok(given.into()),
    }
}

/// The length of a `timedelta`, which must be under a day. Anything else has none.
pub fn bounded(cx: &mut Cx, offset: &Value) -> Result<Option<i64>> {
    let length = offset.payload::<Delta>().map(|delta| delta.length());
    if length.is_some_and(|length| length.abs() >= DAY.into()) {
        let (limits, shown) = ("-timedelta(hours=24) and timedelta(hours=24)", protocol::repr(cx, offset)?);
        bail!(cx, VALUE_ERROR, "offset must be a timedelta strictly between {limits}, not {shown}");
    }
    Ok(length.map(|length| length as i64))
}

fn call(cx: &mut Cx, zone: &Value, method: &'static str, subject: &Value) -> Result<Value> {
    if zone.is_null() {
        Ok(Value::NULL)
    } else {
        attribute::call_method(cx, zone, method, std::slice::from_ref(subject))
    }
}

/// The answer of `utcoffset` or `dst`.
pub fn ask(cx: &mut Cx, zone: &Value, method: &'static str, subject: &Value) -> Result<Value> {
    let answer = call(cx, zone, method, subject)?;
    if bounded(cx, &answer)?.is_none() && !answer.is_null() {
        bail!(cx, TYPE_ERROR, "tzinfo.{method}() must return None or timedelta, not '{}'", type_name(cx, &answer));
    }
    Ok(answer)
}

pub fn offset(cx: &mut Cx, zone: &Value, subject: &Value) -> Result<Option<i64>> {
    match timezone::fixed(zone) {
        None => ask(cx, zone, "utcoffset", subject).and_then(|answer| bounded(cx, &answer)),
        fixed => Ok(fixed),
    }
}

/// The part of the offset that saves daylight.
pub fn saving(cx: &mut Cx, zone: &Value, subject: &Value) -> Result<Option<i64>> {
    ask(cx, zone, "dst", subject).and_then(|answer| bounded(cx, &answer))
}

pub fn name(cx: &mut Cx, zone: &Value, subject: &Value) -> Result<Value> {
    let name = call(cx, zone, "tzname", subject)?;
    if !name.is_null() && unbox(&name).as_str().is_none() {
        bail!(cx, TYPE_ERROR, "tzinfo.tzname() must return None or a string, not '{}'", type_name(cx, &name));
    }
    Ok(name)
}

/// How far the first zone is ahead of the second, unless only one has an offset. One zone is never asked.
pub fn apart(cx: &mut Cx, zones: [&Value; 2], subjects: [&Value; 2]) -> Result<Option<i64>> {
    if zones[0].is(zones[1]) {
        return Ok(Some(0));
    }
    Ok(match (offset(cx, zones[0], subjects[0])?, offset(cx, zones[1], subjects[1])?) {
        (None, None) => Some(0),
        (first, second) => first.zip(second).map(|(first, second)| first - second),
    })
}

/// The zone's part of a repr.
pub fn listed(cx: &mut Cx, zone: &Value) -> Result<String> {
    Ok(if zone.is_null() { String::new() } else { format!(", tzinfo={}", protocol::repr(cx, zone)?) })
}

/// The argument of `fromutc`.
pub fn own_moment(cx: &mut Cx, zone: &Value, given: &Value) -> Result<This> {
    match datetime::of(given) {
        Some(moment) if moment.zone.is(zone) => Ok(moment),
        Some(_) => bail!(cx, VALUE_ERROR, "fromutc: dt.tzinfo is not self"),
        None => bail!(cx, TYPE_ERROR, "fromutc: argument must be a datetime"),
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Value> {
        let (class, root) = (TZINFO.subclass(cx, class)?, OBJECT.value(cx));
        attribute::call_method(cx, &root, "__new__", std::slice::from_ref(class.value()))
    }

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<Tuple> {
        let arguments = match attribute::find(cx, this, &"__getinitargs__".into())? {
            Some(method) => protocol::call(cx, &method, &[])?,
            None => Tuple::empty().into(),
        };
        let state = attribute::call_method(cx, this, "__getstate__", &[])?;
        Ok(Tuple::new([type_of(cx, this).value().clone(), arguments, state]))
    }

    fn utcoffset(cx: &mut Cx, _this: &Value, _dt: &Value) -> Result<()> {
        bail!(cx, NOT_IMPLEMENTED_ERROR, "a tzinfo subclass must implement utcoffset()")
    }

    fn dst(cx: &mut Cx, _this: &Value, _dt: &Value) -> Result<()> {
        bail!(cx, NOT_IMPLEMENTED_ERROR, "a tzinfo subclass must implement dst()")
    }

    fn tzname(cx: &mut Cx, _this: &Value, _dt: &Value) -> Result<()> {
        bail!(cx, NOT_IMPLEMENTED_ERROR, "a tzinfo subclass must implement tzname()")
    }

    fn fromutc(cx: &mut Cx, this: &Value, dt: &Value) -> Result<Value> {
        let moment = own_moment(cx, this, dt)?;
        let Some(ahead) = offset(cx, this, dt)? else {
            bail!(cx, VALUE_ERROR, "fromutc: non-None utcoffset() result required")
        };
        let Some(saved) = saving(cx, this, dt)? else {
            bail!(cx, VALUE_ERROR, "fromutc: non-None dst() result required")
        };
        let standard = moment.shifted(cx, (ahead - saved).into())?;
        let subject = standard.clone().build_like(cx, &moment)?;
        match saving(cx, this, &subject)? {
            Some(0) => Ok(subject),
            Some(saved) => standard.shifted(cx, saved.into())?.build_like(cx, &moment),
            None => bail!(cx, VALUE_ERROR, "fromutc: tz.dst() gave inconsistent results; cannot convert"),
        }
    }
}
