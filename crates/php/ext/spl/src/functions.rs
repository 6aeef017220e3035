//! SPL's functions.

use creole_heap::{Array, Object, Value};
use creole_php_runtime::{Callable, arrays, convert, iteration, member, names};
use creole_php_support::{resolved, type_error};
use creole_vm::{Cx, Result, builtins};

fn require_iterable(cx: &mut Cx, value: &Value) -> Result<()> {
    if iteration::is_iterable(cx, value) { Ok(()) } else { Err(type_error(cx, 0, "Traversable|array", value)) }
}

/// Steps through an iterable while the visitor agrees, and counts. An `Iterator` is asked for no key or value.
fn walk(cx: &mut Cx, iterable: &Value, mut visit: impl FnMut(&mut Cx) -> Result<bool>) -> Result<i64> {
    let (mut count, is_iterator) =
        (0, names::is_instance(iterable, "Iterator") && iterable.payload::<creole_vm::Generator>().is_none());
    let mut entries = (!is_iterator).then(|| iteration::Entries::new(cx, iterable)).transpose()?;
    loop {
        let has_more = match &mut entries {
            Some(entries) => entries.next(cx)?.is_some(),
            None => {
                member::call(cx, iterable, if count == 0 { "rewind" } else { "next" }, &[])?;
                member::call(cx, iterable, "valid", &[]).and_then(|valid| convert::to_bool(cx, &valid))?
            }
        };
        count += i64::from(has_more);
        if !has_more || !visit(cx)? {
            return Ok(count);
        }
    }
}

#[builtins]
impl Functions {
    fn iterator_to_array(cx: &mut Cx, iterator: &Value, #[default(true)] preserve_keys: bool) -> Result<Array> {
        require_iterable(cx, iterator)?;
        let mut array = Array::new();
        iteration::for_each(cx, iterator, |cx, key, value| {
            if preserve_keys {
                arrays::to_key(cx, &key).map(|key| array.insert(&key, value))
            } else {
                Ok(_ = array.push(value))
            }
        })?;
        Ok(array)
    }

    fn iterator_count(cx: &mut Cx, iterator: &Value) -> Result<i64> {
        require_iterable(cx, iterator).and_then(|()| walk(cx, iterator, |_| Ok(true)))
    }

    fn iterator_apply(cx: &mut Cx, iterator: &Value, callback: Callable, args: Option<Array>) -> Result<i64> {
        if arrays::is_array(iterator) || !iteration::is_iterable(cx, iterator) {
            return Err(type_error(cx, 0, "Traversable", iterator));
        }
        let arguments: Vec<_> = args.iter().flat_map(Array::values).map(|argument| resolved(cx, argument)).collect();
        walk(cx, iterator, |cx| callback.call(cx, &arguments).and_then(|verdict| convert::to_bool(cx, &verdict)))
    }

    fn spl_classes(cx: &mut Cx) -> Array {
        let mut names: Vec<_> =
            creole_php_runtime::library_classes::all(cx, &crate::LIBRARY).iter().map(|plan| &plan.name[..]).collect();
        names.sort_unstable();
        names.into_iter().fold(Array::new(), |mut all, name| {
            all.put(name, name);
            all
        })
    }

    fn spl_object_id(object: Object) -> i64 {
        // An object of another language has no number, and no address is as small as one.
        if object.number() == 0 { object.address() as i64 } else { object.number().into() }
    }

    fn spl_object_hash(object: Object) -> String {
        format!("{:016x}{:016}", Self::spl_object_id(object), 0)
    }
}
