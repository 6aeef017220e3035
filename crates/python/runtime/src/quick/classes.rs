//! Asking about classes and attributes, and calling the builtin types.

use super::{SHORT, containers};
use crate::class::{ClassInfo, is_as_in_exceptions};
use crate::habits::{self, HONEST, JUDGES_BY_DESCENT};
use crate::types::{adapters, class::TYPE, dict::DICT, float::FLOAT, int, list::LIST, text::STR, tuple::TUPLE};
use crate::{PYTHON, TypeDef, type_of};
use creole_heap::{Dict, Kind, List, Locked, Object, Str, Tuple, Value};
use creole_vm::{Cx, Reading, Request, Thrown, Type, quick};

/// Whether a type descends from a class, or from any in a tuple, if their metaclasses leave it at that.
#[inline]
fn descends(cx: &mut Cx, own: &'static Type, classes: &Value, is_honest: bool) -> Option<Value> {
    for class in classes.as_tuple().map_or(std::slice::from_ref(classes), |classes| classes) {
        let wanted = Type::from_value(class)?;
        habits::has(cx, Type::of(class)?, JUDGES_BY_DESCENT).then_some(())?;
        if own.is_subtype(wanted) {
            return Some(true.into());
        }
        (is_honest && own.ruler == wanted.language).then_some(())?;
    }
    Some(false.into())
}

pub fn is_instance(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [object, classes] = arguments else { return None };
    let own = type_of(cx, object);
    if own.value().is(classes) {
        return Some(true.into());
    }
    let is_honest = object.as_object().is_none() || habits::has(cx, own, HONEST);
    descends(cx, own, classes, is_honest)
}

pub fn is_subclass(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [derived, classes] = arguments else { return None };
    descends(cx, Type::from_value(derived)?, classes, true)
}

/// An attribute, if there is one.
#[inline]
fn attribute(cx: &mut Cx, receiver: &Value, name: &Value) -> Option<Option<Value>> {
    let request = Request { receiver, name: name.as_str()?, flags: 0, for_call: false, scope: None, language: &PYTHON };
    match cx.read_member(request)? {
        Reading::Value(value) => Some(Some(value.clone())),
        Reading::Absent => Some(None),
        Reading::Method(..) => None,
    }
}

pub fn get_attribute(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let ([object, name] | [object, name, _]) = arguments else { return None };
    attribute(cx, object, name)?.or_else(|| arguments.get(2).cloned())
}

pub fn has_attribute(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let [object, name] = arguments else { return None };
    Some(attribute(cx, object, name)?.is_some().into())
}

pub fn instantiate(cx: &mut Cx, arguments: &[Value]) -> Option<Value> {
    let (class, arguments) = arguments.split_first()?;
    let class = Type::from_value(class)?;
    if !class.is_mixed
        && class.language == &PYTHON
        && ["__new__", "__init__"].iter().all(|it| is_as_in_exceptions(cx, class, it))
    {
        let thrown = Thrown { arguments: Locked::new(Tuple::new(arguments).into()), ..Thrown::default() };
        return Some(Object::with(class.shape, thrown).into());
    }
    let definition = ClassInfo::definition(class)?;
    let is = |other: &TypeDef| std::ptr::eq(definition, other);
    let only = match arguments {
        [] if is(&LIST) => return Some(List::new().into()),
        [] if is(&DICT) => return Some(Dict::new().into()),
        [] if is(&TUPLE) => return Some(Tuple::empty().into()),
        [left, right] if is(&adapters::ZIP) => return adapters::zip_sequences(cx, left, right),
        [only] => only,
        _ => return None,
    };
    match only.kind() {
        _ if is(&TYPE) => Some(type_of(cx, only).value().clone()),
        Kind::Str(text) if is(&STR) => Some(text.into()),
        Kind::Int(number) if is(&STR) => Some(Str::from_int(number).into()),
        Kind::Int(number) if is(&int::INT) => Some(number.into()),
        Kind::Str(text) if is(&int::INT) && text.len() < 20 => text.to_str()?.parse().ok().map(Value::int),
        Kind::Float(number) if is(&int::INT) && number.abs() < 1e18 => Some((number as i64).into()),
        Kind::Int(number) if is(&FLOAT) => Some((number as f64).into()),
        Kind::Float(number) if is(&FLOAT) => Some(number.into()),
        _ if is(&int::BOOL) => quick::truth(cx, only).map(Value::bool),
        _ if is(&TUPLE) => containers::as_tuple(cx, only).map(Value::from),
        _ if is(&LIST) => {
            quick::items(cx, only).filter(|items| items.len() < SHORT).map(|items| List::from_iter(items).into())
        }
        Kind::Dict(dict) if is(&DICT) && dict.len(cx) < SHORT => Some(dict.copy(cx).into()),
        _ if is(&adapters::ENUMERATE) => adapters::enumerate_sequence(cx, only),
        _ => None,
    }
}
