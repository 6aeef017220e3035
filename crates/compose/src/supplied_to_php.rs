//! The methods of PHP's interfaces, for the Python objects that count as having them.

use crate::helpers::{call_glue, to_php, to_python};
use creole_heap::{Tuple, Value};
use creole_php_runtime::{PHP, callable, exception};
use creole_python_runtime::{attribute, protocol, type_of};
use creole_vm::{Cx, Request, Result, builtins};

/// The special method that each of these needs.
const NEEDS: [(&str, &str); 6] = [
    ("count", "__len__"),
    ("getIterator", "__iter__"),
    ("offsetExists", "__getitem__"),
    ("offsetGet", "__getitem__"),
    ("offsetSet", "__setitem__"),
    ("offsetUnset", "__delitem__"),
];

pub fn member(cx: &mut Cx, request: Request<'_>) -> Result<Option<Value>> {
    if !request.for_call || request.receiver.as_object().is_none() {
        return Ok(None);
    }
    let class = type_of(cx, request.receiver);
    let Some((name, special)) = NEEDS.into_iter().find(|(name, _)| request.name.eq_ignore_ascii_case(name.as_bytes()))
    else {
        return Ok(exception::foreign_method(cx, request.receiver, request.name));
    };
    let builtin = Methods::BUILTINS
        .iter()
        .find(|builtin| builtin.name == name)
        .filter(|_| attribute::lookup(cx, class, special).is_some());
    Ok(builtin.map(|builtin| {
        let method = cx.builtin(&PHP, builtin, "Python\\object::");
        callable::bind(cx, method, request.receiver.clone())
    }))
}

#[builtins]
impl Methods {
    fn count(cx: &mut Cx, this: &Value) -> Result<usize> {
        protocol::length(cx, this)
    }

    fn getIterator(cx: &mut Cx, this: Value) -> Result<Value> {
        call_glue(cx, "values", &[Tuple::empty().into(), this])
    }

    fn offsetExists(cx: &mut Cx, this: &Value, offset: &Value) -> Result<bool> {
        creole_php_runtime::arrays::element(cx, this, offset, creole_bytecode::aux::QUIET).map(|item| !item.is_null())
    }

    fn offsetGet(cx: &mut Cx, this: &Value, offset: &Value) -> Result<Value> {
        to_python(cx, offset).and_then(|key| protocol::item(cx, this, &key)).and_then(|item| to_php(cx, item))
    }

    fn offsetSet(cx: &mut Cx, this: &Value, offset: &Value, value: Value) -> Result<()> {
        PHP.rules.set_item(cx, this, Some(offset).filter(|offset| !offset.is_null()), value)
    }

    fn offsetUnset(cx: &mut Cx, this: &Value, offset: &Value) -> Result<()> {
        PHP.rules.set_item(cx, this, Some(offset), Value::UNSET)
    }
}
