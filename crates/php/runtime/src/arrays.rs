//! The one way to take an array: PHP's own, or another language's list, tuple or dict.

use crate::convert::{self, type_name};
use crate::errors::{Level, warn};
use crate::{PHP, class, member, purpose, resource, throw};
use creole_bytecode::aux;
use creole_heap::{Array, Key, KeyRef, Kind, Str, Tag, Value};
use creole_vm::{Cx, Result};

#[inline]
pub fn is_array(value: &Value) -> bool {
    matches!(value.tag(), Tag::Array | Tag::List | Tag::Tuple | Tag::Dict | Tag::DictView | Tag::ListView)
}

pub fn count(cx: &Cx, value: &Value) -> Option<usize> {
    match value.kind() {
        Kind::Array(array) => Some(array.len()),
        Kind::List(list) => Some(list.items(cx).len()),
        Kind::Tuple(tuple) => Some(tuple.len()),
        Kind::Dict(dict) => Some(dict.len(cx)),
        Kind::DictView(tie) | Kind::ListView(tie) => count(cx, tie.get(cx)),
        _ => None,
    }
}

/// A value for which [`is_array`] holds, as a real array.
pub fn as_array(cx: &mut Cx, value: &Value) -> Result<Option<Array>> {
    let keeper = cx.keeper(value).unwrap_or(&PHP);
    let items = match value.kind() {
        Kind::Array(array) => return Ok(Some(array.clone())),
        Kind::DictView(tie) | Kind::ListView(tie) => return Ok(tie.get(cx).as_array().cloned()),
        Kind::List(list) => list.items(cx).to_vec(),
        Kind::Tuple(tuple) => tuple.to_vec(),
        Kind::Dict(dict) => {
            let mut array = Array::new();
            for (key, element) in dict.pairs(cx) {
                let (key, before) = (PHP.admit(cx, keeper, key)?, array.len());
                let element = PHP.admit(cx, keeper, element)?;
                KeyRef::of(&key).inspect(|&key| array.insert(key, element));
                if array.len() == before {
                    throw!(
                        cx,
                        "TypeError",
                        "Cannot use a dict as an array: its keys are not distinct integers and strings"
                    );
                }
            }
            return Ok(Some(array));
        }
        _ => return Ok(None),
    };
    items.into_iter().map(|item| PHP.admit(cx, keeper, item)).collect::<Result<_>>().map(Some)
}

/// An array with at least the first and the last element of a value for which [`is_array`] holds. It takes no time.
pub fn ends(cx: &mut Cx, value: &Value) -> Result<Option<Array>> {
    let keys: Vec<Value> = match (value.kind(), count(cx, value)) {
        (Kind::List(_) | Kind::Tuple(_), Some(count @ 3..)) => vec![Value::int(0), (count - 1).into()],
        (Kind::Dict(dict), Some(3..)) => {
            [dict.at(cx, 0), dict.before(cx, usize::MAX)].into_iter().flatten().map(|(_, key, _)| key.clone()).collect()
        }
        _ => return as_array(cx, value),
    };
    let mut ends = Array::new();
    for key in &keys {
        let Some(own) = KeyRef::of(key).filter(|_| !creole_vm::Language::may_change(key)) else {
            return as_array(cx, value);
        };
        ends.insert(own, element(cx, value, key, 0)?);
    }
    Ok(Some(ends))
}

/// Makes an array the contents of another language's container, unless that cannot hold it.
pub fn refill(cx: &mut Cx, container: &Value, array: &Array) -> Result<bool> {
    let keeper = cx.keeper(container).unwrap_or(&PHP);
    let admitted = |cx: &mut Cx, element: &Value| keeper.admit(cx, &PHP, element.resolve(cx).clone());
    match container.kind() {
        Kind::DictView(tie) => *tie.get_mut(cx) = array.clone().into(),
        Kind::ListView(tie) if array.is_list() => *tie.get_mut(cx) = array.clone().into(),
        Kind::List(list) if array.is_list() => {
            let items = array.values().map(|item| admitted(cx, item)).collect::<Result<Vec<_>>>()?;
            list.items_mut(cx).clear();
            list.items_mut(cx).extend(items);
        }
        Kind::Dict(dict) => {
            dict.clear(cx);
            for (key, item) in array.iter() {
                let (key, item) = (admitted(cx, &key.into())?, admitted(cx, item)?);
                keeper.rules.set_item(cx, container, Some(&key), item)?;
            }
        }
        _ => return Ok(false),
    }
    Ok(true)
}

/// `(array)`.
pub fn to_array(cx: &mut Cx, value: &Value) -> Result<Array> {
    Ok(match (as_array(cx, value)?, value.as_object()) {
        (Some(array), _) => array,
        _ if let Some(shown) = crate::restore::ask_library(cx, value, "__toarray", &[])? => to_array(cx, &shown)?,
        (_, Some(object)) if let Some(instance) = crate::lazy::instance(cx, object) => to_array(cx, &instance.into())?,
        (_, Some(object)) if convert::is_object(value) && !crate::callable::is_closure(value) => {
            crate::exception::settle_trace(cx, object);
            let mut array = Array::new();
            let stored = member::stored(cx, object).into_iter().filter(|property| !property.value.is_unset());
            stored.for_each(|property| array.insert(&property.mangled_name(), property.value));
            array
        }
        _ => Some(value).filter(|value| !value.is_null()).into_iter().collect(),
    })
}

/// The key that a value stands for, unless it cannot be one. Reports nothing.
#[inline]
pub fn plain_key(value: &Value) -> Option<Key> {
    Some(match value.kind() {
        Kind::Int(key) => Key::Int(key),
        Kind::Str(key) | Kind::Bytes(key) => key.clone().into(),
        Kind::Null => Key::Str(Str::empty()),
        Kind::Bool(key) => Key::Int(key.into()),
        Kind::Float(key) => Key::Int(convert::float_to_int(key)),
        _ => return None,
    })
}

pub fn to_key(cx: &mut Cx, value: &Value) -> Result<Key> {
    key_for(cx, value, "access")
}

/// The key for an `access`, an `unset` or an `isset`.
pub(crate) fn key_for(cx: &mut Cx, value: &Value, verb: &str) -> Result<Key> {
    match (value.kind(), resource::of(value)) {
        (Kind::Float(number), _) => return convert::implicit_int(cx, number, None).map(Key::Int),
        (Kind::Null, _) if verb != "unset" => {
            warn(cx, Level::Deprecated, "Using null as an array offset is deprecated, use an empty string instead")?
        }
        (_, Some(&resource::Resource { id, .. })) => {
            return warn(cx, Level::Warning, format!("Resource ID#{id} used as offset, casting to integer ({id})"))
                .map(|()| Key::Int(id));
        }
        _ => {}
    }
    if convert::foreign(value).is_some()
        && let Some(creole_vm::Scalar::Is(own) | creole_vm::Scalar::Converts(own)) = cx.liaison().scalar(cx, value)?
    {
        return key_for(cx, &own, verb);
    }
    match plain_key(value) {
        Some(key) => Ok(key),
        None if verb == "isset" => {
            throw!(cx, "TypeError", "Cannot access offset of type {} in isset or empty", type_name(value))
        }
        None => throw!(cx, "TypeError", "Cannot {verb} offset of type {} on array", type_name(value)),
    }
}

pub(crate) fn undefined_key(cx: &mut Cx, key: &Key) -> Result<()> {
    let message = match key {
        Key::Int(key) => format!("Undefined array key {key}"),
        Key::Str(key) => format!("Undefined array key \"{key}\""),
    };
    warn(cx, Level::Warning, message)
}

pub(crate) fn string_offset(cx: &mut Cx, key: &Value) -> Result<i64> {
    match (key.kind(), convert::string_of(key).and_then(|text| convert::leading_number(text))) {
        (Kind::Int(offset), _) => Ok(offset),
        (_, Some((number, true))) if let Some(offset) = number.as_int() => Ok(offset),
        (Kind::Str(text), Some((number, _))) if let Some(offset) = number.as_int() => {
            warn(cx, Level::Warning, format!("Illegal string offset \"{text}\"")).map(|()| offset)
        }
        (Kind::Null | Kind::Bool(_) | Kind::Float(_), _) => {
            warn(cx, Level::Warning, "String offset cast occurred").and_then(|()| convert::to_int(cx, key))
        }
        _ => throw!(cx, "TypeError", "Cannot access offset of type {} on string", type_name(key)),
    }
}

fn character(cx: &mut Cx, text: &Str, key: &Value, flags: u32) -> Result<Value> {
    let quiet = flags & aux::QUIET != 0;
    let offset = match convert::string_of(key).map(|text| convert::numeric(text).and_then(|number| number.as_int())) {
        _ if !quiet => string_offset(cx, key)?,
        Some(Some(offset)) => offset,
        None if let Some(number) = key.as_float() => convert::implicit_int(cx, number, None)?,
        None if key.tag() < Tag::Str => convert::to_int(cx, key)?,
        _ => return Ok(Value::NULL),
    };
    match flags {
        _ if quiet && flags & purpose::EMPTINESS != 0 => {}
        _ if flags & purpose::HOLDER != 0 => throw!(cx, "Error", "Cannot use string offset as an object"),
        _ if flags & purpose::STEP != 0 => throw!(cx, "Error", "Cannot increment/decrement string offsets"),
        _ if flags & purpose::UPDATE != 0 => throw!(cx, "Error", "Cannot use assign-op operators with string offsets"),
        _ => {}
    }
    match usize::try_from(if offset < 0 { offset + text.len() as i64 } else { offset }).ok().and_then(|at| text.get(at))
    {
        Some(&byte) => Ok(Str::byte(byte).into()),
        None if quiet => Ok(Value::NULL),
        None => warn(cx, Level::Warning, format!("Uninitialized string offset {offset}")).map(|()| Str::empty().into()),
    }
}

fn stored<'a>(cx: &'a Cx, container: &'a Value, key: &Key) -> Option<&'a Value> {
    match (container.kind(), key) {
        (Kind::Array(array), _) => array.get(key).map(|element| element.resolve(cx)),
        (Kind::DictView(tie) | Kind::ListView(tie), _) => stored(cx, tie.get(cx), key),
        (Kind::List(list), &Key::Int(index)) => list.items(cx).get(index as usize),
        (Kind::Tuple(tuple), &Key::Int(index)) => tuple.get(index as usize),
        (Kind::Dict(dict), _) => dict_position(cx, dict, key).map(|position| dict.value_at(cx, position)),
        _ => None,
    }
}

pub fn has_key(cx: &Cx, container: &Value, key: &Key) -> bool {
    stored(cx, container, key).is_some()
}

/// The key that an append to a dict gets.
pub(crate) fn next_key(cx: &Cx, dict: &creole_heap::Dict) -> i64 {
    let entries = std::iter::successors(dict.at(cx, 0), |(position, ..)| dict.at(cx, position + 1));
    entries.filter_map(|(_, key, _)| key.as_int()).max().map_or(0, |last| last.saturating_add(1))
}

/// An integer key also finds the string that spells it.
pub(crate) fn dict_position(cx: &Cx, dict: &creole_heap::Dict, key: &Key) -> Option<usize> {
    match key {
        Key::Str(name) => dict.position_of(cx, name),
        &Key::Int(number) => match dict.lookup(cx, &number.into()) {
            creole_heap::Lookup::Found(position) => Some(position),
            creole_heap::Lookup::Missing { .. } => None,
            creole_heap::Lookup::Undecided => {
                let entries = std::iter::successors(dict.at(cx, 0), |(position, ..)| dict.at(cx, position + 1));
                entries.filter(|(_, stored, _)| stored.as_int() == Some(number)).map(|(position, ..)| position).next()
            }
        }
        .or_else(|| dict.position_of(cx, &Str::from_int(number))),
    }
}

/// `$container[$key]`.
pub fn element(cx: &mut Cx, container: &Value, key: &Value, flags: u32) -> Result<Value> {
    let (quiet, destructures) = (flags & aux::QUIET != 0, flags & purpose::DESTRUCTURE != 0);
    let writes = flags & (purpose::UPDATE | purpose::HOLDER) != 0;
    match (container.kind(), convert::foreign(container)) {
        (Kind::Str(text) | Kind::Bytes(text), _) if !destructures => character(cx, text, key, flags),
        (_, Some(language)) if !crate::names::is_instance(container, "ArrayAccess") => {
            let key = language.admit(cx, &PHP, key.clone())?;
            language.rules.item(cx, container, &key, flags).and_then(|item| PHP.admit(cx, language, item))
        }
        _ if convert::is_object(container) => {
            require_array_access(cx, container)?;
            if let Some(value) = crate::restore::read_for(cx, container, key.clone(), true, flags)? {
                return Ok(value);
            }
            let present = !quiet
                || member::call(cx, container, "offsetexists", std::slice::from_ref(key))
                    .and_then(|it| convert::to_bool(cx, &it))?;
            match present && flags & purpose::PRESENCE == 0 {
                true => {
                    member::call(cx, container, "offsetget", std::slice::from_ref(key)).map(|it| it.resolve(cx).clone())
                }
                false if present => {
                    let has_value =
                        crate::restore::ask_library(cx, container, "__hasvalue", std::slice::from_ref(key))?;
                    Ok(has_value.is_none_or(|it| it.as_bool() != Some(false)).then_some(true).into())
                }
                false => Ok(Value::NULL),
            }
        }
        _ if is_array(container) || (writes && (container.is_null() || container.as_bool() == Some(false))) => {
            let (key, keeper) =
                (key_for(cx, key, if quiet { "isset" } else { "access" })?, cx.keeper(container).unwrap_or(&PHP));
            match stored(cx, container, &key).cloned() {
                Some(element) => PHP.admit(cx, keeper, element),
                None if quiet || flags & purpose::HOLDER != 0 => Ok(Value::NULL),
                None => undefined_key(cx, &key).map(|()| Value::NULL),
            }
        }
        _ if writes => throw!(cx, "Error", "Cannot use a scalar value as an array"),
        _ if quiet || (destructures && container.is_null()) => Ok(Value::NULL),
        _ if destructures => {
            warn(cx, Level::Warning, format!("Cannot use {} as array", type_name(container))).map(|()| Value::NULL)
        }
        _ => warn(cx, Level::Warning, format!("Trying to access array offset on {}", convert::value_name(container)))
            .map(|()| Value::NULL),
    }
}

pub(crate) fn require_array_access(cx: &mut Cx, object: &Value) -> Result<()> {
    // A class of the library may have the methods without the interface.
    let has_helper = |own| class::method(cx, own, "offsetget").is_some_and(|it| !it.is_shown());
    if !creole_vm::Type::of(object).is_some_and(|own| class::derives_from(own, "ArrayAccess") || has_helper(own)) {
        throw!(cx, "Error", "Cannot use object of type {} as array", type_name(object));
    }
    Ok(())
}
