//! An array's own pointer. An object's is kept beside it, over the properties that are visible.

use creole_heap::{Array, HashMap, Value, Weak};
use creole_php_runtime::{class, errors, local, member};
use creole_php_support::{Ends, OrFalse, change_array, deprecated, resolved};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};

#[derive(Default)]
struct ObjectCursors(HashMap<usize, (Weak, usize)>);

fn subject(cx: &mut Cx, value: &Value) -> Result<Array> {
    let Some(object) = value.as_object().filter(|_| creole_php_runtime::resource::of(value).is_none()) else {
        return Ends::from_arg(cx, value, 0).map(|ends| ends.0);
    };
    deprecated(cx, format!("Calling {}() on an object is deprecated", errors::current_function(cx)))?;
    let (mut array, scope) = (Array::new(), class::current_scope(cx));
    member::properties(cx, object)
        .into_iter()
        .filter(|it| it.is_visible(scope))
        .for_each(|it| array.insert(&it.name, it.value));
    let known = local::<ObjectCursors>(cx).0.get(&object.address()).filter(|(owner, _)| owner.upgrade().is_some());
    array.set_cursor(known.map_or(0, |&(_, position)| position));
    Ok(array)
}

fn current(cx: &Cx, array: &Array) -> Value {
    array.at(array.cursor()).map(|(.., element)| resolved(cx, element)).or_false()
}

/// Moves to a position, or else past the end.
#[inline]
fn shift(cx: &mut Cx, variable: &Reference, to: impl Fn(&Array) -> Option<usize>) -> Result<Value> {
    let change = |cx: &Cx, array: &mut Array| {
        array.set_cursor(to(array).unwrap_or_else(|| array.before(usize::MAX).map_or(0, |(last, ..)| last + 1)));
        current(cx, array)
    };
    let Some(object) = variable.0.get(cx).as_object().cloned() else {
        // Another language's container has no pointer, and must not be written for the sake of one.
        return match variable.0.get(cx).as_array().is_some() || !variable.0.is_aliasing(cx) {
            true => change_array(cx, variable, change),
            false => creole_php_support::referenced_array(cx, variable).map(|mut array| change(cx, &mut array)),
        };
    };
    let mut array = subject(cx, &(&object).into())?;
    let element = change(cx, &mut array);
    local::<ObjectCursors>(cx).0.insert(object.address(), (Weak::new(&object), array.cursor()));
    Ok(element)
}

#[builtins]
impl Functions {
    #[name("current")]
    #[name("pos")]
    fn current(cx: &mut Cx, array: &Value) -> Result<Value> {
        subject(cx, array).map(|array| current(cx, &array))
    }

    fn key(cx: &mut Cx, array: &Value) -> Result<Value> {
        subject(cx, array).map(|array| array.at(array.cursor()).map(|(_, key, _)| key).into())
    }

    fn reset(cx: &mut Cx, array: Reference) -> Result<Value> {
        shift(cx, &array, |_| Some(0))
    }

    fn end(cx: &mut Cx, array: Reference) -> Result<Value> {
        shift(cx, &array, |array| Some(array.before(usize::MAX)?.0))
    }

    fn next(cx: &mut Cx, array: Reference) -> Result<Value> {
        shift(cx, &array, |array| Some(array.at(array.cursor())?.0 + 1))
    }

    fn prev(cx: &mut Cx, array: Reference) -> Result<Value> {
        shift(cx, &array, |array| Some(array.before(array.at(array.cursor())?.0)?.0))
    }
}
