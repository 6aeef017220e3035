//! Reading, copying and changing the elements of arrays.

use crate::array_argument;
use creole_heap::{Array, KeyRef, Str, Tag, Value};
use creole_php_runtime::{arrays, throw};
use creole_vm::{Cx, Reference, Result};

/// An element for another array: a reference stays one only while something else shares it.
#[inline(always)]
pub fn carried(cx: &Cx, element: &Value) -> Value {
    if element.tag() == Tag::Ref && element.count() > 1 { element } else { element.resolve(cx) }.clone()
}

/// The value that an element stands for.
#[inline(always)]
pub fn resolved(cx: &Cx, element: &Value) -> Value {
    element.resolve(cx).clone()
}

/// The value under a key that is spelled in Rust.
pub fn element(cx: &Cx, array: &Array, key: &str) -> Option<Value> {
    array.get(&Str::from(key)).map(|element| resolved(cx, element))
}

/// Adds an element under its key if that is a string or `keep_key`, and at the end otherwise.
#[inline]
pub fn add(array: &mut Array, key: KeyRef<'_>, value: Value, keep_key: bool) {
    match key {
        KeyRef::Int(_) if !keep_key => _ = array.push(value),
        _ => array.insert(key, value),
    }
}

/// The array in a first parameter that is passed by reference.
pub fn referenced_array(cx: &mut Cx, variable: &Reference) -> Result<Array> {
    array_argument(cx, 0, &variable.0.get(cx).clone())
}

/// Gives a variable a changed array. Another language's container is changed in place if the variable aliases it.
pub fn store_array(cx: &mut Cx, variable: &Reference, array: Array) -> Result<()> {
    let original = variable.0.get(cx).clone();
    let is_aliased = original.tag() != Tag::Array && arrays::is_array(&original) && variable.0.is_aliasing(cx);
    if !is_aliased && (original.tag() != Tag::ListView || !array.is_list()) {
        *variable.0.get_mut(cx) = array.into();
    } else if !arrays::refill(cx, &original, &array)? {
        throw!(cx, "TypeError", "Cannot change a tuple, or give a list keys other than 0, 1, 2, ...");
    }
    Ok(())
}

/// Changes the array in a first parameter that is passed by reference, without copying it.
#[inline]
pub fn change_array<T>(cx: &mut Cx, variable: &Reference, change: impl FnOnce(&Cx, &mut Array) -> T) -> Result<T> {
    if variable.0.get(cx).tag() != Tag::Array {
        let mut array = referenced_array(cx, variable)?;
        let result = change(cx, &mut array);
        return store_array(cx, variable, array).map(|()| result);
    }
    let mut taken = std::mem::replace(variable.0.get_mut(cx), Value::NULL);
    let result = change(cx, taken.as_array_mut().expect("the tag was checked"));
    *variable.0.get_mut(cx) = taken;
    Ok(result)
}
