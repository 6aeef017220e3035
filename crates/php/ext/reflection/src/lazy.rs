//! Making and finishing lazy objects.

use crate::access::{slot_of, store};
use crate::handle::{Class, Member};
use creole_heap::{Object, Value};
use creole_php_runtime::callable::Callback;
use creole_php_runtime::{class, instance, lazy, throw};
use creole_vm::{Cx, Result, Type, builtins};

const SKIP_INITIALIZATION_ON_SERIALIZE: i64 = 8;
const SKIP_DESTRUCTOR: i64 = 16;

#[builtins]
impl Statics {
    /// Makes an object lazy; a new one if none is given.
    fn begin(
        cx: &mut Cx,
        _: &Value,
        class: Class,
        object: Option<Object>,
        initializer: Callback,
        is_proxy: bool,
        options: i64,
    ) -> Result<Object> {
        let own = object.as_ref().map_or(class.0, Type::of_object);
        match std::iter::successors(Some(own), |it| class::parent(it))
            .find(|it| class::is_internal(it) && it.name != "stdClass")
        {
            Some(internal) if internal == own => {
                throw!(cx, "Error", "Cannot make instance of internal class lazy: {} is internal", own.name)
            }
            Some(internal) => throw!(
                cx,
                "Error",
                "Cannot make instance of internal class lazy: {} inherits internal class {}",
                own.name,
                internal.name
            ),
            None => {}
        }
        if let Some(object) = &object {
            if lazy::is_initialising(cx, object) {
                throw!(cx, "Error", "Can not reset an object while it is being initialized");
            } else if lazy::state(cx, object).is_some() && lazy::instance(cx, object).is_none() {
                throw!(cx, "ReflectionException", "Object is already lazy");
            } else if options & SKIP_DESTRUCTOR == 0 {
                instance::destruct(cx, object)?;
            }
        }
        let object = object.map_or_else(|| class::blank_instance(cx, class.0), Ok)?;
        lazy::begin(
            cx,
            &object,
            class.0,
            (initializer.given, initializer.callee),
            is_proxy,
            options & SKIP_INITIALIZATION_ON_SERIALIZE != 0,
        );
        Ok(object)
    }

    fn initialize(cx: &mut Cx, _: &Value, object: Object) -> Result<Object> {
        lazy::initialised(cx, &object)
    }

    fn settle(cx: &mut Cx, _: &Value, object: Object) -> Result<Object> {
        lazy::settle(cx, &object).map(|()| lazy::instance(cx, &object).unwrap_or(object))
    }

    fn initializer(cx: &Cx, _: &Value, object: Object) -> Option<Value> {
        lazy::state(cx, &object)?.initialiser.0.if_set().cloned()
    }

    fn isLazy(cx: &mut Cx, _: &Value, member: Member, object: Object) -> Result<bool> {
        slot_of(cx, &member.0, &object).map(|(_, slot)| lazy::is_waiting(cx, &object, slot))
    }

    /// Gives a property a value, or its default, so that using it initialises nothing.
    fn exempt(cx: &mut Cx, _: &Value, member: Member, object: Object, value: Option<Value>) -> Result<()> {
        let (property, slot) = slot_of(cx, &member.0, &object)?;
        let object =
            std::iter::successors(Some(object), |proxy| lazy::instance(cx, proxy)).last().expect("there is a first");
        match value {
            Some(value) => store(cx, &object, (property, slot), value)?,
            None if lazy::is_waiting(cx, &object, slot) => object.slots_mut(cx)[slot] = property.first_value(cx)?,
            None => {}
        }
        lazy::exempt(cx, &object, slot);
        Ok(())
    }
}
