//! `==`, `===` and `<=>`.

use crate::arrays::{self, is_array};
use crate::convert::{self, as_float, foreign, numeric, string_of};
use crate::{PHP, class};
use creole_bytecode::{Comparison, Modifiers};
use creole_heap::{Array, Kind, Tag, Value};
use creole_vm::{Cx, Result, Type};
use std::cmp::Ordering;

fn numbers(left: &Value, right: &Value) -> Option<Ordering> {
    left.as_int()
        .zip(right.as_int())
        .map_or_else(|| as_float(left).partial_cmp(&as_float(right)), |(left, right)| Some(left.cmp(&right)))
}

/// Compares the insides of a container. A container that is inside itself is noticed within twice the cycle's length.
fn inside<T>(cx: &mut Cx, container: &Value, compare: impl FnOnce(&mut Cx) -> Result<T>) -> Result<T> {
    cx.check_depth()?;
    let open = &mut crate::session(cx).comparing;
    if open.len() > 2 && open[open.len().next_power_of_two() / 2 - 1] == container.bits() {
        crate::throw!(cx, "Error", "Nesting level too deep - recursive dependency?");
    }
    open.push(container.bits());
    let outcome = compare(cx);
    crate::session(cx).comparing.pop();
    outcome
}

fn arrays(cx: &mut Cx, left: &Array, right: &Array) -> Result<Option<Ordering>> {
    if left.len() != right.len() || left.address() == right.address() {
        return Ok(Some(left.len().cmp(&right.len())));
    }
    for (key, own) in left.iter() {
        let Some(other) = right.get(key) else { return Ok(None) };
        match order(cx, &own.resolve(cx).clone(), &other.resolve(cx).clone())? {
            Some(Ordering::Equal) => {}
            unequal => return Ok(unequal),
        }
    }
    Ok(Some(Ordering::Equal))
}

fn overflows(text: &Value, number: &Value) -> bool {
    number.as_float().is_some_and(|number| {
        number.is_infinite()
            || string_of(text).is_some_and(|text| text.iter().all(|&it| it == b'-' || it.is_ascii_digit()))
    })
}

/// `<=>`, with `None` for values that have no order.
pub fn order(cx: &mut Cx, left: &Value, right: &Value) -> Result<Option<Ordering>> {
    let is_number = |value: &Value| matches!(value.tag(), Tag::Int | Tag::Float);
    let as_number =
        |value: &Value| string_of(value).map_or_else(|| is_number(value).then(|| value.clone()), |text| numeric(text));
    let is_text = |value: &Value| string_of(value).is_some();
    Ok(match (left.kind(), right.kind()) {
        _ if is_number(left) && is_number(right) => numbers(left, right),
        (Kind::Null, _) | (_, Kind::Null) if is_text(left) || is_text(right) => {
            Some(convert::to_string(cx, left)?.cmp(&convert::to_string(cx, right)?))
        }
        (Kind::Null | Kind::Bool(_), _) | (_, Kind::Null | Kind::Bool(_)) => {
            Some(convert::to_bool(cx, left)?.cmp(&convert::to_bool(cx, right)?))
        }
        _ if foreign(left).or(foreign(right)).is_some() => cx.liaison().order(cx, left, right)?,
        _ if let Some((own, other)) =
            arrays::count(cx, left).zip(arrays::count(cx, right)).filter(|(own, other)| own != other) =>
        {
            Some(own.cmp(&other))
        }
        _ if let Some(resource) = crate::resource::of(left) => order(cx, &resource.id.into(), right)?,
        _ if let Some(resource) = crate::resource::of(right) => order(cx, left, &resource.id.into())?,
        _ if let Some(verdict) = crate::operators::overloaded(cx, "<=>", left, right)? => {
            verdict.as_int().map(|verdict| verdict.cmp(&0))
        }
        (Kind::Object(own), Kind::Object(other)) => match Type::of_object(own) {
            _ if own == other => Some(Ordering::Equal),
            _ if let Some(verdict) =
                crate::restore::ask_library(cx, left, "__compare", std::slice::from_ref(right))? =>
            {
                verdict.as_int().map(|verdict| verdict.cmp(&0))
            }
            _ if crate::callable::is_closure(left) => {
                crate::callable::same_target(left, right).then_some(Ordering::Equal)
            }
            class
                if class != Type::of_object(other)
                    || class::modifiers(class).has(Modifiers::ENUM)
                    || !class.shape.plan().numbered =>
            {
                None
            }
            _ => {
                let (own, other) =
                    (crate::lazy::initialised(cx, own)?.into(), crate::lazy::initialised(cx, other)?.into());
                let (own, other) = (arrays::to_array(cx, &own)?, arrays::to_array(cx, &other)?);
                inside(cx, left, |cx| arrays(cx, &own, &other))?
            }
        },
        (Kind::Object(object), _)
            if is_text(right) && class::method(cx, Type::of_object(object), "__tostring").is_some() =>
        {
            let text = convert::to_string(cx, left)?;
            order(cx, &text.into(), right)?
        }
        (Kind::Object(_), _) if crate::enums::case_name(cx, left).is_some() => None,
        (Kind::Object(_), _) if let Some(text) = crate::restore::ask_library(cx, left, "__tonumber", &[])? => {
            order(cx, &text, right)?
        }
        (Kind::Object(_), _) if is_number(right) => {
            let message = format!(
                "Object of class {} could not be converted to {}",
                convert::type_name(left),
                convert::type_name(right)
            );
            crate::warn(cx, crate::Level::Notice, message).map(|()| numbers(&1.into(), right))?
        }
        (Kind::Object(_), _) => Some(Ordering::Greater),
        (_, Kind::Object(_)) => order(cx, right, left)?.map(Ordering::reverse),
        _ if is_array(left) || is_array(right) => match (arrays::as_array(cx, left)?, arrays::as_array(cx, right)?) {
            (Some(own), Some(other)) => inside(cx, left, |cx| arrays(cx, &own, &other))?,
            (left, right) => Some(left.is_some().cmp(&right.is_some())),
        },
        _ => match as_number(left).and_then(|left| Some((left, as_number(right)?))) {
            // Strings of digits that are too long for integers may differ although their floats do not.
            Some((own, other))
                if is_text(left)
                    && is_text(right)
                    && (overflows(left, &own) || overflows(right, &other))
                    && numbers(&own, &other) == Some(Ordering::Equal) =>
            {
                string_of(left).zip(string_of(right)).map(|(left, right)| left[..].cmp(right))
            }
            Some((left, right)) => numbers(&left, &right),
            None if [left, right].iter().any(|it| it.as_float().is_some_and(f64::is_nan)) => None,
            None => Some(convert::to_string(cx, left)?.cmp(&convert::to_string(cx, right)?)),
        },
    })
}

/// `==`.
pub fn alike(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    Ok(order(cx, left, right)? == Some(Ordering::Equal))
}

/// Whether a value is an integer that PHP's own do not reach.
fn is_wide(value: &Value) -> bool {
    foreign(value).is_some() && Type::of(value).is_some_and(|class| class.name == "int")
}

/// `===`.
pub fn same(cx: &mut Cx, left: &Value, right: &Value) -> Result<bool> {
    if let (Some(left), Some(right)) = (string_of(left), string_of(right)) {
        return Ok(left == right);
    }
    // Integers are values, however wide.
    if is_wide(left) && is_wide(right) {
        return alike(cx, left, right);
    }
    if !is_array(left) || !is_array(right) || left.is(right) {
        return Ok(left.as_float().zip(right.as_float()).map_or(left.is(right), |(left, right)| left == right));
    }
    let counts = [left, right].map(|it| arrays::count(cx, it));
    if counts[0] != counts[1] || counts[0] == Some(0) {
        return Ok(counts[0] == counts[1]);
    }
    let (own, other) = (arrays::to_array(cx, left)?, arrays::to_array(cx, right)?);
    inside(cx, left, |cx| {
        own.iter().zip(other.iter()).try_fold(true, |so_far, (own, other)| {
            Ok(so_far && own.0 == other.0 && same(cx, &own.1.resolve(cx).clone(), &other.1.resolve(cx).clone())?)
        })
    })
}

pub(crate) fn compare(cx: &mut Cx, comparison: Comparison, left: &Value, right: &Value) -> Result<Value> {
    match foreign(left).or(foreign(right)) {
        _ if comparison.is_strict() => Ok((same(cx, left, right)? != comparison.is_negated()).into()),
        // Beside an integer, however wide, a numeric string is a number.
        Some(_) if (is_wide(left) || is_wide(right)) && string_of(left).or(string_of(right)).is_some() => {
            Ok(comparison.holds(order(cx, left, right)?).into())
        }
        Some(language) => {
            let (left, right) = (language.admit(cx, &PHP, left.clone())?, language.admit(cx, &PHP, right.clone())?);
            language.rules.compare(cx, comparison, &left, &right).and_then(|result| PHP.admit(cx, language, result))
        }
        None => Ok(comparison.holds(order(cx, left, right)?).into()),
    }
}
