//! Converting between PHP's types.

use crate::errors::{Level, warn};
use crate::{PHP, class, member, throw};
use creole_heap::{Kind, Str, Value};
use creole_vm::{Cx, Result, Scalar, Type};

/// Significant digits when a float becomes a string.
pub const PRECISION: usize = 14;

/// The bytes of a value that PHP sees as a string.
#[inline]
pub fn string_of(value: &Value) -> Option<&Str> {
    value.as_str().or_else(|| value.as_bytes())
}

/// The language whose protocols an object follows, unless that is PHP.
#[inline]
pub fn foreign(value: &Value) -> Option<&'static creole_vm::Language> {
    Type::of(value).map(|class| class.ruler).filter(|language| *language != &PHP)
}

/// Whether PHP sees an object, and not a resource.
#[inline]
pub fn is_object(value: &Value) -> bool {
    value.as_object().is_some() && crate::resource::of(value).is_none()
}

/// The name that messages give a value's type.
pub fn type_name(value: &Value) -> String {
    match value.kind() {
        Kind::Unset | Kind::Null => "null",
        Kind::Bool(_) => "bool",
        Kind::Int(_) => "int",
        Kind::Float(_) => "float",
        Kind::Str(_) | Kind::Bytes(_) => "string",
        Kind::Object(_) if !is_object(value) => "resource",
        Kind::Object(object) => return class::short_name(Type::of_object(object)),
        _ => "array",
    }
    .into()
}

/// Like [`type_name`], but `true` and `false` for booleans.
pub fn value_name(value: &Value) -> String {
    value.as_bool().map_or_else(|| type_name(value), |truth| truth.to_string())
}

/// The number that a string starts with, and whether that is all of it, white space aside.
pub fn leading_number(text: &[u8]) -> Option<(Value, bool)> {
    let is_space = |byte: &&u8| matches!(byte, b' ' | b'\t'..=b'\r');
    let text = &text[text.iter().take_while(is_space).count()..];
    let digits = |from: usize| from + text.iter().skip(from).take_while(|byte| byte.is_ascii_digit()).count();
    let signed = |at: usize| at + usize::from(matches!(text.get(at), Some(b'+' | b'-')));
    let whole = digits(signed(0));
    let mut end = if text.get(whole) == Some(&b'.') { digits(whole + 1) } else { whole };
    if !text[..end].iter().any(u8::is_ascii_digit) {
        return None;
    }
    if matches!(text.get(end), Some(b'e' | b'E')) && digits(signed(end + 1)) > signed(end + 1) {
        end = digits(signed(end + 1));
    }
    let spelled = std::str::from_utf8(&text[..end]).ok()?;
    let number = spelled.parse().map(Value::int).or_else(|_| spelled.parse().map(Value::float)).ok()?;
    Some((number, text[end..].iter().all(|byte| is_space(&byte))))
}

/// The number that a whole string spells.
pub fn numeric(text: &[u8]) -> Option<Value> {
    leading_number(text).filter(|(_, whole)| *whole).map(|(number, _)| number)
}

/// A float with so many significant digits, or with as few as identify it.
pub fn format_float(number: f64, precision: Option<usize>) -> String {
    if !number.is_finite() {
        return if number.is_nan() {
            "NAN"
        } else if number > 0.0 {
            "INF"
        } else {
            "-INF"
        }
        .into();
    }
    let scientific = precision
        .map_or_else(|| format!("{:e}", number.abs()), |digits| format!("{:.*e}", digits.max(1) - 1, number.abs()));
    let (mantissa, exponent) = scientific.split_once('e').expect("the format has an exponent");
    let (digits, exponent) = (mantissa.replace('.', ""), exponent.parse::<i32>().expect("it is a number"));
    let digits = Some(digits.trim_end_matches('0')).filter(|digits| !digits.is_empty()).unwrap_or("0");
    let body = match exponent {
        _ if exponent < -4 || exponent >= precision.unwrap_or(17).max(1) as i32 => {
            format!("{}.{}E{exponent:+}", &digits[..1], if digits.len() > 1 { &digits[1..] } else { "0" })
        }
        ..0 => format!("0.{}{digits}", "0".repeat((-exponent - 1) as usize)),
        _ if digits.len() <= exponent as usize + 1 => format!("{digits:0<width$}", width = exponent as usize + 1),
        _ => format!("{}.{}", &digits[..=exponent as usize], &digits[exponent as usize + 1..]),
    };
    if number.is_sign_negative() { format!("-{body}") } else { body }
}

/// Wraps around, as a cast does.
pub fn float_to_int(number: f64) -> i64 {
    const TWO_TO_64: f64 = 18_446_744_073_709_551_616.0;
    if number.is_finite() { (number % TWO_TO_64) as i128 as i64 } else { 0 }
}

/// [`float_to_int`], with a warning if the number is out of range.
fn cast_float(cx: &mut Cx, number: f64) -> Result<i64> {
    if !(i64::MIN as f64..i64::MAX as f64).contains(&number) {
        warn(
            cx,
            Level::Warning,
            format!("The float {} is not representable as an int, cast occurred", format_float(number, None)),
        )?;
    }
    Ok(float_to_int(number))
}

/// A float where an integer is needed. The string is the one that spelled it, if any.
pub(crate) fn implicit_int(cx: &mut Cx, number: f64, spelling: Option<&Str>) -> Result<i64> {
    let int = if spelling.is_some() && number.is_finite() { number as i64 } else { cast_float(cx, number)? };
    if (number.fract() != 0.0 && !number.is_infinite()) || (spelling.is_some() && int as f64 != number) {
        let shown = spelling
            .map_or_else(|| format!("float {}", format_float(number, None)), |text| format!("float-string \"{text}\""));
        warn(cx, Level::Deprecated, format!("Implicit conversion from {shown} to int loses precision"))?;
    }
    Ok(int)
}

pub fn to_bool(cx: &mut Cx, value: &Value) -> Result<bool> {
    Ok(match (value.kind(), foreign(value)) {
        (Kind::Str(text) | Kind::Bytes(text), _) => !matches!(**text, [] | [b'0']),
        (_, Some(language)) => language.rules.truth(cx, value)?,
        (Kind::Object(_), _) => {
            crate::restore::ask_library(cx, value, "__tobool", &[])?.is_none_or(|it| it.as_bool() == Some(true))
        }
        (Kind::Float(number), _) => number != 0.0,
        _ => creole_vm::quick::truth(cx, value)
            .unwrap_or_else(|| crate::arrays::count(cx, value).is_some_and(|count| count > 0)),
    })
}

/// Warns if a value that becomes another type is `NAN`.
#[inline]
pub fn report_nan(cx: &mut Cx, value: &Value, target: &str) -> Result<()> {
    match value.as_float() {
        Some(number) if number.is_nan() => {
            warn(cx, Level::Warning, format!("unexpected NAN value was coerced to {target}"))
        }
        _ => Ok(()),
    }
}

/// [`to_bool`], with the warning that a comparison does not give.
#[inline]
pub fn cast_to_bool(cx: &mut Cx, value: &Value) -> Result<bool> {
    report_nan(cx, value, "bool").and_then(|()| to_bool(cx, value))
}

/// An `Int` or a `Float`, as a cast makes it.
pub fn to_number(cx: &mut Cx, value: &Value, target: &str) -> Result<Value> {
    Ok(match value.kind() {
        Kind::Int(_) | Kind::Float(_) => value.clone(),
        Kind::Str(text) | Kind::Bytes(text) => leading_number(text).map_or(Value::int(0), |(number, _)| number),
        _ if let Some(resource) = crate::resource::of(value) => resource.id.into(),
        Kind::Object(_) if let Some(text) = crate::restore::ask_library(cx, value, "__tonumber", &[])? => {
            to_number(cx, &text, target)?
        }
        Kind::Object(_) if foreign(value).is_some() => match cx.liaison().scalar(cx, value)? {
            Some(Scalar::Is(own) | Scalar::Converts(own)) => to_number(cx, &own, target)?,
            Some(Scalar::Wide(digits)) if target == "float" => digits.parse().unwrap_or(f64::NAN).into(),
            Some(Scalar::Wide(_)) => throw!(cx, "ValueError", "The integer does not fit in 64 bits"),
            None => throw!(cx, "TypeError", "Object of class {} could not be converted to {target}", type_name(value)),
        },
        Kind::Object(_) => {
            warn(
                cx,
                Level::Warning,
                format!("Object of class {} could not be converted to {target}", type_name(value)),
            )?;
            Value::int(1)
        }
        _ => Value::int(to_bool(cx, value)?.into()),
    })
}

#[inline]
pub fn to_int(cx: &mut Cx, value: &Value) -> Result<i64> {
    let number = to_number(cx, value, "int")?;
    match number.as_float() {
        None => Ok(number.bits() as i64),
        Some(float) if string_of(value).is_some() => Ok(if float.is_finite() { float as i64 } else { 0 }),
        Some(float) => cast_float(cx, float),
    }
}

#[inline]
pub fn to_float(cx: &mut Cx, value: &Value) -> Result<f64> {
    let is_negative = string_of(value).is_some_and(|text| text.trim_ascii_start().starts_with(b"-0"));
    to_number(cx, value, "float").map(|number| if is_negative { -as_float(&number).abs() } else { as_float(&number) })
}

/// An `Int` or a `Float`, as a float.
#[inline]
pub fn as_float(number: &Value) -> f64 {
    number.as_float().unwrap_or(number.bits() as i64 as f64)
}

pub fn to_string(cx: &mut Cx, value: &Value) -> Result<Str> {
    Ok(match (value.kind(), foreign(value)) {
        (Kind::Str(text) | Kind::Bytes(text), _) => text.clone(),
        (Kind::Int(number), _) => Str::from_int(number),
        (Kind::Float(number), _) if number.is_nan() => report_nan(cx, value, "string").map(|()| "NAN".into())?,
        (Kind::Float(number), _) => format_float(number, crate::settings::of(cx).precision).into(),
        (Kind::Bool(true), _) => Str::byte(b'1'),
        (Kind::Bool(false) | Kind::Null | Kind::Unset, _) => Str::empty(),
        (Kind::Indirect(cell), _) => return to_string(cx, &cell.get(cx).clone()),
        (_, Some(_)) if let Some(Scalar::Is(own)) = cx.liaison().scalar(cx, value)? => return to_string(cx, &own),
        (_, Some(language)) => {
            let text = language.rules.text(cx, value)?;
            string_of(&PHP.admit(cx, language, text.into())?).cloned().unwrap_or_default()
        }
        _ if let Some(resource) = crate::resource::of(value) => format!("Resource id #{}", resource.id).into(),
        (Kind::Object(_), _) => match member::call_if_defined(cx, value, "__tostring", &[])? {
            Some(text) => string_of(&text).cloned().unwrap_or_default(),
            None => throw!(cx, "Error", "Object of class {} could not be converted to string", type_name(value)),
        },
        _ => warn(cx, Level::Warning, "Array to string conversion").map(|()| "Array".into())?,
    })
}
