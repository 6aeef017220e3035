//! What the classes share: their state as parameters, and their saved form.

use crate::zone::{Moment, Zone};
use creole_heap::{Array, KeyRef, Object, Value};
use creole_php_runtime::{class, convert, member, names, restore, throw, throw_error};
use creole_php_support::{inner, type_error};
use creole_vm::{Cx, FromArg, Raised, Result, Type};

pub fn uninitialised(cx: &mut Cx, object: &Object) -> Raised {
    let own = Type::of_object(object);
    let root = std::iter::successors(Some(own), |class| class::parent(class)).last().filter(|&root| root != own);
    let lineage = root.map(|root| format!(" (inheriting {})", root.name)).unwrap_or_default();
    throw_error(
        cx,
        "DateObjectError",
        format!(
            "Object of type {}{lineage} has not been correctly initialized by calling parent::__construct() in its constructor",
            own.name
        ),
    )
}

/// The object and the state of an argument of one class.
pub fn argument<T: Clone + 'static>(cx: &mut Cx, value: &Value, index: usize, class: &str) -> Result<(Object, T)> {
    let object = value
        .as_object()
        .filter(|_| names::is_instance(value, class))
        .ok_or_else(|| type_error(cx, index, class, value))?;
    inner::get(cx, object).map(|state| (object.clone(), state)).ok_or_else(|| uninitialised(cx, object))
}

impl FromArg<'_> for Moment {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Ok(argument(cx, value, index, "DateTimeInterface")?.1)
    }
}

impl FromArg<'_> for Zone {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Ok(argument(cx, value, index, "DateTimeZone")?.1)
    }
}

/// An instance, with this state, of the class that a static method was called on.
pub fn instance_of<T: 'static>(cx: &mut Cx, receiver: &Value, state: T) -> Result<Object> {
    let class = Type::from_value(receiver).or(Type::of(receiver)).expect("a static method takes a class or an object");
    class::blank_instance(cx, class).inspect(|object| inner::set(cx, object, state))
}

/// The object's own properties, by mangled name.
pub fn members(cx: &Cx, object: &Object) -> Array {
    let mut members = Array::new();
    member::properties(cx, object).into_iter().for_each(|it| members.insert(&it.mangled_name(), it.value));
    members
}

pub fn joined(mut first: Array, second: &Array) -> Array {
    second.iter().for_each(|(key, value)| first.insert(key, value));
    first
}

/// Gives an object the state that was read from its saved form, and the properties that are not part of that.
pub fn restore<T: 'static>(
    cx: &mut Cx,
    object: &Object,
    state: Option<T>,
    saved: &Array,
    own_keys: &[&str],
) -> Result<()> {
    let Some(state) = state else {
        let root = std::iter::successors(Some(Type::of_object(object)), |class| class::parent(class)).last();
        throw!(cx, "Error", "Invalid serialization data for {} object", root.map(class::name).unwrap_or_default())
    };
    inner::set(cx, object, state);
    for (key, value) in
        saved.iter().filter(|(key, _)| matches!(key, KeyRef::Str(key) if !own_keys.iter().any(|own| *key == own)))
    {
        let key = convert::to_string(cx, &key.into())?;
        // What was private to a class that is no ancestor is dropped.
        let is_ancestor = |owner| class::derives_from(Type::of_object(object), &String::from_utf8_lossy(owner));
        if restore::unmangle(&key).0.is_none_or(|owner| owner == b"*" || is_ancestor(owner)) {
            restore::set_property(cx, object, &key, value.clone())?;
        }
    }
    Ok(())
}

/// The class methods that save and restore, given `shown` and `restored` beside them.
macro_rules! with_saving {
    ($methods:ident $statics:ident $state:ty, $keys:expr, { $($own:tt)* } { $($own_statics:tt)* }) => {
        #[builtins]
        impl $methods {
            $($own)*

            fn __serialize(cx: &mut Cx, this: Object) -> Result<Array> {
                let state = inner::get::<$state>(cx, &this).ok_or_else(|| objects::uninitialised(cx, &this))?;
                Ok(objects::joined(shown(&state), &objects::members(cx, &this)))
            }

            fn __toArray(cx: &Cx, this: Object) -> Array {
                objects::joined(objects::members(cx, &this), &inner::get::<$state>(cx, &this).as_ref().map(shown).unwrap_or_default())
            }

            fn __unserialize(cx: &mut Cx, this: Object, data: Array) -> Result<()> {
                let state = restored(cx, &data);
                objects::restore(cx, &this, state, &data, $keys)
            }

            fn __wakeup(cx: &mut Cx, this: Object) -> Result<()> {
                creole_php_support::deprecated_function(cx, "8.5, this method is obsolete, as serialization hooks are provided by __unserialize() and __serialize()")?;
                Self::__unserialize(cx, this.clone(), objects::members(cx, &this))
            }
        }

        #[builtins]
        impl $statics {
            $($own_statics)*

            fn __set_state(cx: &mut Cx, class: &Value, array: Array) -> Result<Object> {
                let (object, state) = (objects::instance_of(cx, class, ())?, restored(cx, &array));
                objects::restore(cx, &object, state, &Array::new(), &[]).map(|()| object)
            }
        }
    };
}

pub(crate) use with_saving;
