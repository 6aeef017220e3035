//! The functions that call back for each element.

use super::Trail;
use creole_heap::{Array, Cell, Key, Object, Tag, Value};
use creole_php_runtime::{Callable, arrays, convert, member, throw, throw_error};
use creole_php_support::{array_arguments, carried, change_array, resolved, type_error};
use creole_vm::{Cx, FromArg, Reference, Result, builtins};

#[inline]
fn holds(cx: &mut Cx, callback: &Callable, arguments: &[Value]) -> Result<bool> {
    let verdict = callback.call(cx, arguments)?;
    verdict.as_bool().map_or_else(|| convert::cast_to_bool(cx, &verdict), Ok)
}

/// The first key and value for which the callback gives the verdict.
fn find(cx: &mut Cx, array: &Array, callback: &Callable, verdict: bool) -> Result<Option<[Value; 2]>> {
    for (key, element) in array.iter() {
        let entry = [resolved(cx, element), key.into()];
        if holds(cx, callback, &entry)? == verdict {
            return Ok(Some(entry));
        }
    }
    Ok(None)
}

struct Walk<'a> {
    callback: Callable,
    extra: Option<&'a Value>,
    is_recursive: bool,
}

impl Walk<'_> {
    fn visit(&self, cx: &mut Cx, trail: &mut Trail, element: Cell, key: Value) -> Result<()> {
        if self.is_recursive && arrays::is_array(element.get(cx)) {
            cx.check_depth()?;
            let identity =
                if element.get(cx).tag() == Tag::Array { element.address() as u64 } else { element.get(cx).bits() };
            if trail.0.contains(&identity) {
                return Err(throw_error(cx, "Error", "Recursion detected"));
            }
            trail.0.push(identity);
            return self.array(cx, trail, &Reference(element)).map(|()| _ = trail.0.pop());
        }
        let arguments = [Value::cell(Tag::Ref, element), key, self.extra.into()];
        self.callback.call(cx, &arguments[..2 + usize::from(self.extra.is_some())]).map(drop)
    }

    /// The callback may change the array, so each step starts from the variable.
    fn array(&self, cx: &mut Cx, trail: &mut Trail, variable: &Reference) -> Result<()> {
        if variable.0.get(cx).tag() != Tag::Array {
            let copy = Reference(Cell::new(creole_php_support::referenced_array(cx, variable)?.into()));
            self.array(cx, trail, &copy)?;
            return creole_php_support::referenced_array(cx, &copy)
                .and_then(|array| creole_php_support::store_array(cx, variable, array));
        }
        let mut position = 0;
        loop {
            if variable.0.get(cx).tag() != Tag::Array {
                throw!(cx, "TypeError", "Iterated value is no longer an array or object");
            }
            let step = change_array(cx, variable, |_, array| {
                let (at, key) = array.at(position).map(|(at, key, _)| (at, key.to_owned()))?;
                position = at + 1;
                Some((key, array.value_at_mut(at).make_reference()))
            })?;
            let Some((key, element)): Option<(Key, Cell)> = step else { return Ok(()) };
            self.visit(cx, trail, element, creole_heap::KeyRef::from(&key).into())?;
            // A plain element is quicker to read than a reference that nothing shares.
            let array = variable.0.get_mut(cx).as_array_mut();
            let lone = array.and_then(|array| array.get_mut(&key)).filter(|it| it.tag() == Tag::Ref && it.count() == 1);
            if let Some(value) = lone.map(Value::take).map(|reference| resolved(cx, &reference)) {
                change_array(cx, variable, |_, array| array.insert(&key, value))?;
            }
        }
    }

    fn object(&self, cx: &mut Cx, object: &Object) -> Result<()> {
        for property in member::properties(cx, object) {
            let element = Cell::new(property.value.clone());
            self.visit(cx, &mut Trail::default(), element.clone(), property.mangled_name().into())?;
            let changed = element.get(cx).clone();
            if !changed.is(&property.value) {
                creole_php_runtime::restore::set_property(cx, object, &property.mangled_name(), changed)?;
            }
        }
        Ok(())
    }

    fn run(&self, cx: &mut Cx, variable: &Reference) -> Result<bool> {
        let subject = variable.0.get(cx);
        match subject.as_object().cloned() {
            Some(object) => self.object(cx, &object)?,
            None if arrays::is_array(subject) => self.array(cx, &mut Trail::default(), variable)?,
            None => return Err(type_error(cx, 0, "array", &subject.clone())),
        }
        Ok(true)
    }
}

/// Unlike an `Option`, it cannot be left out.
struct CallableOrNull(Option<Callable>);

impl FromArg<'_> for CallableOrNull {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match (!value.is_null()).then(|| creole_php_runtime::callable::resolve(cx, value)).transpose()?.transpose() {
            Ok(callee) => Ok(Self(callee.map(Callable))),
            Err(why) => Err(creole_php_runtime::errors::argument_error(
                cx,
                "TypeError",
                index,
                &format!("must be a valid callback or null, {why}"),
            )),
        }
    }
}

#[builtins]
impl Functions {
    fn array_map(cx: &mut Cx, callback: CallableOrNull, array: Array, arrays: &[Value]) -> Result<Array> {
        let CallableOrNull(callback) = callback;
        let mut mapped = Array::with_capacity(array.len());
        if arrays.is_empty() {
            let Some(callback) = callback else { return Ok(array) };
            for (key, element) in array.iter() {
                let result = callback.call(cx, &[carried(cx, element)])?;
                if array.packed().is_some() { _ = mapped.push(result) } else { mapped.insert(key, result) }
            }
            return Ok(mapped);
        }
        let all = [vec![array], array_arguments(cx, 2, arrays)?].concat();
        let mut columns: Vec<_> = all.iter().map(Array::values).collect();
        for _ in 0..all.iter().map(Array::len).max().unwrap_or(0) {
            let row: Vec<Value> = columns.iter_mut().map(|it| it.next().map(|it| carried(cx, it)).into()).collect();
            cx.reserve(0, 0)?;
            mapped.push(match &callback {
                Some(callback) => callback.call(cx, &row)?,
                None => Array::from_iter(row).into(),
            });
        }
        Ok(mapped)
    }

    fn array_filter(cx: &mut Cx, array: Array, callback: Option<Callable>, #[default(0)] mode: i64) -> Result<Array> {
        let mut kept = Array::new();
        for (key, element) in array.iter() {
            let value = resolved(cx, element);
            let keeps = match (&callback, mode) {
                (None, _) => convert::cast_to_bool(cx, &value)?,
                (Some(callback), 0) => holds(cx, callback, &[value])?,
                (Some(callback), 2) => holds(cx, callback, &[key.into()])?,
                (Some(callback), _) => holds(cx, callback, &[value, key.into()])?,
            };
            if keeps {
                kept.insert(key, carried(cx, element));
            }
        }
        Ok(kept)
    }

    fn array_reduce(cx: &mut Cx, array: Array, callback: Callable, initial: Option<Value>) -> Result<Value> {
        array.values().try_fold(initial.into(), |carry, element| {
            // Handing the carry over lets the callback change it in place.
            let arguments = creole_vm::Arguments {
                positional: [carry, resolved(cx, element)].into_iter().collect(),
                named: Vec::new(),
            };
            cx.call_from(&creole_php_runtime::PHP, &callback.0, arguments)
        })
    }

    fn array_find(cx: &mut Cx, array: Array, callback: Callable) -> Result<Option<Value>> {
        Ok(find(cx, &array, &callback, true)?.map(|[value, _]| value))
    }

    fn array_find_key(cx: &mut Cx, array: Array, callback: Callable) -> Result<Option<Value>> {
        Ok(find(cx, &array, &callback, true)?.map(|[_, key]| key))
    }

    fn array_any(cx: &mut Cx, array: Array, callback: Callable) -> Result<bool> {
        Ok(find(cx, &array, &callback, true)?.is_some())
    }

    fn array_all(cx: &mut Cx, array: Array, callback: Callable) -> Result<bool> {
        Ok(find(cx, &array, &callback, false)?.is_none())
    }

    fn array_walk(cx: &mut Cx, array: Reference, callback: Callable, arg: Option<&Value>) -> Result<bool> {
        Walk { callback, extra: arg, is_recursive: false }.run(cx, &array)
    }

    fn array_walk_recursive(cx: &mut Cx, array: Reference, callback: Callable, arg: Option<&Value>) -> Result<bool> {
        Walk { callback, extra: arg, is_recursive: true }.run(cx, &array)
    }
}
