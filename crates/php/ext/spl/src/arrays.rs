//! The elements of `ArrayObject` and `ArrayIterator`: their own array, another one's, or an object's properties.

use creole_heap::{Array, Cell, Key, KeyRef, Object, Tag, Value};
use creole_php_runtime::{Level, arrays, class, convert, member, names, resource, restore, throw, warn};
use creole_php_support::resolved;
use creole_vm::{Cx, Result, builtins};

/// The slots that both classes declare first.
const STORAGE: usize = 0;
const POSITION: usize = 1;
const IS_SORTING: usize = 2;

pub enum Store {
    /// The object with the array.
    Array(Object),
    Properties(Object),
}

impl Store {
    #[inline]
    pub fn of(cx: &mut Cx, this: &Object) -> Result<Self> {
        let storage = this.slots(cx).get(STORAGE).map_or(Value::NULL, |storage| resolved(cx, storage));
        match storage.as_object().cloned() {
            None if storage.as_array().is_some() => Ok(Self::Array(this.clone())),
            Some(inner)
                if inner != *this
                    && ["ArrayObject", "ArrayIterator"].iter().any(|name| names::is_instance(&storage, name)) =>
            {
                cx.check_depth().and_then(|()| Self::of(cx, &inner))
            }
            inner => Ok(Self::Properties(inner.unwrap_or(this.clone()))),
        }
    }

    #[inline]
    fn elements(&self, cx: &Cx) -> Array {
        match self {
            Self::Array(holder) => holder.slots(cx)[STORAGE].resolve(cx).as_array().cloned().unwrap_or_default(),
            Self::Properties(object) => {
                let mut public = Array::new();
                member::properties(cx, object)
                    .into_iter()
                    .filter(|it| it.is_visible(None))
                    .for_each(|it| public.insert(&it.name, it.value));
                public
            }
        }
    }

    fn change<T>(cx: &mut Cx, holder: &Object, change: impl FnOnce(&mut Array) -> T) -> Result<T> {
        if holder.slots(cx)[IS_SORTING].as_bool() == Some(true) {
            throw!(cx, "Error", "Modification of ArrayObject during sorting is prohibited");
        }
        let mut array = Self::Array(holder.clone()).elements(cx);
        holder.assign(cx, STORAGE, Value::NULL);
        let result = change(&mut array);
        holder.assign(cx, STORAGE, array.into());
        Ok(result)
    }
}

fn elements(cx: &mut Cx, this: &Object) -> Result<Array> {
    Ok(Store::of(cx, this)?.elements(cx))
}

fn key(cx: &mut Cx, offset: &Value, verb: &str, place: &str) -> Result<Key> {
    if arrays::plain_key(offset).is_none() && resource::of(offset).is_none() {
        throw!(cx, "TypeError", "Cannot {verb} offset of type {} {place}", convert::type_name(offset));
    }
    arrays::to_key(cx, offset)
}

fn get(cx: &mut Cx, this: &Object, offset: &Value) -> Result<Value> {
    let key = key(cx, offset, "access", "on ArrayObject")?;
    let message = match (elements(cx, this)?.get(&key), &key) {
        (Some(element), _) => return Ok(resolved(cx, element)),
        (_, Key::Int(key)) => format!("Undefined array key {key}"),
        (_, Key::Str(key)) => format!("Undefined array key \"{key}\""),
    };
    warn(cx, Level::Warning, message).map(|()| Value::NULL)
}

fn set(cx: &mut Cx, this: &Object, offset: &Value, value: Value) -> Result<()> {
    let key = (!offset.is_null()).then(|| key(cx, offset, "access", "on ArrayObject")).transpose()?;
    match (Store::of(cx, this)?, key) {
        (Store::Array(holder), Some(key)) => Store::change(cx, &holder, |array| array.insert(&key, value)),
        (Store::Array(holder), None) => Store::change(cx, &holder, |array| _ = array.push(value)),
        (Store::Properties(object), key) => {
            let key = key.unwrap_or(Key::Int(elements(cx, this)?.next_key().unwrap_or(0)));
            let name = convert::to_string(cx, &KeyRef::from(&key).into())?;
            let is_declared = creole_vm::Type::of_object(&object).slots.contains(&name);
            if is_declared {
                restore::set_property(cx, &object, &name, value)
            } else {
                object.set_attribute(cx, &name, value);
                Ok(())
            }
        }
    }
}

fn unset(cx: &mut Cx, this: &Object, offset: &Value) -> Result<()> {
    let key = key(cx, offset, "unset", "on ArrayObject")?;
    match Store::of(cx, this)? {
        Store::Array(holder) => Store::change(cx, &holder, |array| drop(array.remove(&key))),
        Store::Properties(object) => {
            let name = convert::to_string(cx, &KeyRef::from(&key).into())?;
            match creole_vm::Type::of_object(&object).slots.iter().position(|slot| *slot == name) {
                Some(slot) => object.slots_mut(cx)[slot] = Value::UNSET,
                None => drop(object.spill(cx).remove(cx, &name)),
            }
            Ok(())
        }
    }
}

/// Whether a method is still the library's.
pub fn is_inherited(cx: &Cx, this: &Object, method: &str) -> bool {
    class::method(cx, creole_vm::Type::of_object(this), method).is_some_and(|it| class::is_internal(it.owner))
}

/// A reference to an element, which is made if it is missing.
fn reference(cx: &mut Cx, this: &Object, offset: &Value) -> Result<Option<Cell>> {
    let key = (!offset.is_null()).then(|| key(cx, offset, "access", "on ArrayObject")).transpose()?;
    match (Store::of(cx, this)?, key) {
        (Store::Array(holder), key) => Store::change(cx, &holder, |array| {
            Some(array.entry(&key.or(array.next_key().map(Key::Int))?).make_reference())
        }),
        (Store::Properties(_), None) => Ok(None),
        (Store::Properties(object), Some(key)) => {
            let name = convert::to_string(cx, &KeyRef::from(&key).into())?;
            if let Some(slot) = creole_vm::Type::of_object(&object).slots.iter().position(|slot| *slot == name) {
                return Ok(Some(object.slots_mut(cx)[slot].make_reference()));
            }
            let names = object.spill(cx);
            names.position_of(cx, &name).is_none().then(|| names.set(cx, &name, Value::NULL));
            Ok(names.position_of(cx, &name).map(|position| names.place_at(cx, position).make_reference()))
        }
    }
}

/// The position, the key and the value that an iterator is at.
#[inline]
fn current(cx: &mut Cx, this: &Object) -> Result<Option<(usize, Value, Value)>> {
    let position = this.slots(cx)[POSITION].as_int().unwrap_or(0) as usize;
    Ok(elements(cx, this)?.at(position).map(|(position, key, value)| (position, key.into(), resolved(cx, value))))
}

macro_rules! array_methods {
    ($table:ident { $($own:tt)* }) => {
        #[builtins]
        impl $table {
            $($own)*

            fn offsetGet(cx: &mut Cx, this: Object, key: &Value) -> Result<Value> { get(cx, &this, key) }

            fn offsetSet(cx: &mut Cx, this: Object, key: &Value, value: Value) -> Result<()> { set(cx, &this, key, value) }

            fn offsetUnset(cx: &mut Cx, this: Object, key: &Value) -> Result<()> { unset(cx, &this, key) }

            fn offsetExists(cx: &mut Cx, this: Object, key: &Value) -> Result<bool> {
                let key = self::key(cx, key, "access", "in isset or empty")?;
                Ok(elements(cx, &this)?.get(&key).is_some())
            }

            fn __element(cx: &mut Cx, this: Object, key: &Value) -> Result<Option<Array>> {
                let cell = is_inherited(cx, &this, "offsetget").then(|| reference(cx, &this, key)).transpose()?.flatten();
                Ok(cell.map(|cell| creole_php_support::list![Value::cell(Tag::Ref, cell)]))
            }

            fn __hasValue(cx: &mut Cx, this: Object, key: &Value) -> Result<bool> {
                Ok(!is_inherited(cx, &this, "offsetexists") || !get(cx, &this, key)?.is_null())
            }

            fn count(cx: &mut Cx, this: Object) -> Result<usize> { Ok(elements(cx, &this)?.len()) }

            fn getArrayCopy(cx: &mut Cx, this: Object) -> Result<Array> { elements(cx, &this) }
        }
    };
}

array_methods!(ObjectMethods {});

array_methods!(IteratorMethods {
    fn rewind(cx: &mut Cx, this: Object) { this.assign(cx, POSITION, 0.into()); }

    fn valid(cx: &mut Cx, this: Object) -> Result<bool> { Ok(current(cx, &this)?.is_some()) }

    fn key(cx: &mut Cx, this: Object) -> Result<Option<Value>> { Ok(current(cx, &this)?.map(|(_, key, _)| key)) }

    fn current(cx: &mut Cx, this: Object) -> Result<Option<Value>> { Ok(current(cx, &this)?.map(|(.., value)| value)) }

    fn next(cx: &mut Cx, this: Object) -> Result<()> {
        current(cx, &this)?.into_iter().for_each(|(position, ..)| this.assign(cx, POSITION, (position + 1).into()));
        Ok(())
    }
});
