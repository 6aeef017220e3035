//! Counting, searching and summing.

use super::Trail;
use creole_bytecode::BinaryOp;
use creole_heap::{Array, KeyRef, Kind, Tag, Value};
use creole_php_runtime::{Level, arrays, compare, convert, operators, resource, warn};
use creole_php_support::{Ends, OrFalse, resolved, type_error, value_error, warning};
use creole_vm::{Cx, Result, Type, builtins};

fn count_nested(cx: &mut Cx, trail: &mut Trail, value: &Value) -> Result<usize> {
    let Some(array) = arrays::as_array(cx, value)? else { return Ok(0) };
    let total = trail.inside(cx, value, |cx, trail| {
        array.values().try_fold(array.len(), |total, inner| Ok(total + count_nested(cx, trail, &resolved(cx, inner))?))
    })?;
    total.map_or_else(|| warning(cx, "Recursion detected").map(|()| 0), Ok)
}

#[inline(always)]
fn matches(cx: &mut Cx, needle: &Value, element: &Value, strict: bool) -> Result<bool> {
    /// Only a string that starts below this can be numeric.
    const AFTER_DIGITS: u8 = b':';
    match (needle.kind(), element.kind()) {
        (Kind::Int(needle), Kind::Int(element)) => Ok(needle == element),
        (Kind::Str(needle), Kind::Str(element)) if strict || needle.first() >= Some(&AFTER_DIGITS) => {
            Ok(needle == element)
        }
        _ if strict && element.tag() <= Tag::Str && needle.tag() <= Tag::Str && element.tag() != needle.tag() => {
            Ok(false)
        }
        _ if strict => compare::same(cx, needle, &resolved(cx, element)),
        _ => compare::alike(cx, needle, &resolved(cx, element)),
    }
}

fn search<'a>(cx: &mut Cx, needle: &Value, haystack: &'a Array, strict: bool) -> Result<Option<KeyRef<'a>>> {
    if let Some(items) = haystack.packed() {
        for (index, element) in (0..).zip(items) {
            if matches(cx, needle, element, strict)? {
                return Ok(Some(KeyRef::Int(index)));
            }
        }
        return Ok(None);
    }
    let mut found = haystack
        .iter()
        .filter_map(|(key, element)| matches(cx, needle, element, strict).map(|it| it.then_some(key)).transpose());
    found.next().transpose()
}

fn fold(cx: &mut Cx, array: &Array, first: i64, op: BinaryOp, name: &str) -> Result<Value> {
    array.values().try_fold(Value::int(first), |total, element| {
        if let Some(sum) =
            total.as_int().zip(element.as_int()).filter(|_| op == BinaryOp::Add).and_then(|(a, b)| a.checked_add(b))
        {
            return Ok(sum.into());
        }
        let element = resolved(cx, element);
        let replacement = match (element.kind(), resource::of(&element)) {
            (_, Some(resource)) => Some(resource.id),
            (Kind::Str(text), _) if convert::leading_number(text).is_none() => Some(0),
            (Kind::Object(_), _) if convert::foreign(&element).is_none() => None,
            _ if arrays::is_array(&element) => None,
            _ => return operators::binary(cx, op, false, &total, &element),
        };
        warning(cx, format!("{name} is not supported on type {}", convert::type_name(&element)))?;
        replacement.map_or(Ok(total.clone()), |number| operators::binary(cx, op, false, &total, &number.into()))
    })
}

#[builtins]
impl Functions {
    #[name("count")]
    #[name("sizeof")]
    #[intrinsic(Count)]
    fn count(cx: &mut Cx, value: &Value, #[default(0)] mode: i64) -> Result<i64> {
        let counted = match (arrays::count(cx, value), mode) {
            (_, ..=-1 | 2..) => return Err(value_error(cx, 1, "must be either COUNT_NORMAL or COUNT_RECURSIVE")),
            (Some(_), 1) => Some(count_nested(cx, &mut Trail::default(), value)?),
            (Some(count), _) => Some(count),
            // A class of PHP may give a negative count.
            (None, _)
                if convert::foreign(value).is_none() && creole_php_runtime::names::is_instance(value, "Countable") =>
            {
                return creole_php_runtime::member::call(cx, value, "count", &[])
                    .and_then(|count| convert::to_int(cx, &count));
            }
            (None, _) => {
                // A class of PHP's may inherit its length from one of another language.
                let ancestors = Type::of(value).map_or(&[][..], |class| class.ancestors());
                let foreign = ancestors.iter().find(|class| class.language != &creole_php_runtime::PHP);
                foreign.map_or(Ok(None), |class| class.language.rules.length(cx, value))?
            }
        };
        counted.map(|count| count as i64).ok_or_else(|| type_error(cx, 0, "Countable|array", value))
    }

    #[quick(|_, arguments| {
let [needle, haystack, strict] = arguments else { return None };
let is_simple = |value: &Value| matches!(value.tag(), Tag::Int | Tag::Str);
(is_simple(needle) && matches!(strict.kind(), Kind::Bool(true))).then_some(())?;
for element in haystack.as_array()?.values() {
if !is_simple(element) { return None; }
if element.as_int() == needle.as_int() && element.as_str() == needle.as_str() { return Some(true.into()); }
}
Some(false.into())
})]
    fn in_array(cx: &mut Cx, needle: &Value, haystack: Array, #[default(false)] strict: bool) -> Result<bool> {
        Ok(search(cx, needle, &haystack, strict)?.is_some())
    }

    fn array_search(cx: &mut Cx, needle: &Value, haystack: Array, #[default(false)] strict: bool) -> Result<Value> {
        Ok(search(cx, needle, &haystack, strict)?.or_false())
    }

    #[name("array_key_exists")]
    #[name("key_exists")]
    #[quick(|_, arguments| {
let [key, array] = arguments else { return None };
Some(array.as_array()?.position(KeyRef::of(key)?).is_some().into())
})]
    fn array_key_exists(cx: &mut Cx, key: &Value, array: &Value) -> Result<bool> {
        match KeyRef::of(key) {
            Some(key) if let Some(array) = array.as_array() => Ok(array.position(key).is_some()),
            _ if !arrays::is_array(array) => Err(type_error(cx, 1, "array", array)),
            None if key.is_null() => {
                warn(
                    cx,
                    Level::Deprecated,
                    "Using null as the key parameter for array_key_exists() is deprecated, use an empty string instead",
                )?;
                Self::array_key_exists(cx, &"".into(), array)
            }
            _ => arrays::to_key(cx, key).map(|key| arrays::has_key(cx, array, &key)),
        }
    }

    fn array_keys(
        cx: &mut Cx,
        array: Array,
        filter_value: Option<&Value>,
        #[default(false)] strict: bool,
    ) -> Result<Array> {
        let mut keys = Array::with_capacity(if filter_value.is_some() { 0 } else { array.len() });
        for (key, element) in array.iter() {
            if filter_value.map_or(Ok(true), |wanted| matches(cx, wanted, element, strict))? {
                keys.push(key);
            }
        }
        Ok(keys)
    }

    fn array_key_first(array: Ends) -> Value {
        array.0.at(0).map(|(_, key, _)| key).into()
    }

    fn array_key_last(array: Ends) -> Value {
        array.0.before(usize::MAX).map(|(_, key, _)| key).into()
    }

    fn array_first(cx: &Cx, array: Ends) -> Option<Value> {
        array.0.at(0).map(|(.., element)| resolved(cx, element))
    }

    fn array_last(cx: &Cx, array: Ends) -> Option<Value> {
        array.0.before(usize::MAX).map(|(.., element)| resolved(cx, element))
    }

    fn array_sum(cx: &mut Cx, array: Array) -> Result<Value> {
        fold(cx, &array, 0, BinaryOp::Add, "Addition")
    }

    fn array_product(cx: &mut Cx, array: Array) -> Result<Value> {
        fold(cx, &array, 1, BinaryOp::Mul, "Multiplication")
    }
}
