//! The descriptors that the object model itself makes.

use super::function;
use crate::{TypeDef, attribute, bail, protocol, type_of};
use creole_heap::{Locked, Native, Object, Trace, Value};
use creole_vm::{Arguments, Cx, Keywords, Result, Type, builtins};

/// The function inside a `staticmethod` or a `classmethod`.
#[derive(Trace)]
pub struct Wrapped(pub Locked<Value>);

/// A computed attribute of a builtin type.
#[derive(Trace)]
pub struct Getter {
    pub owner: &'static Type,
    pub name: &'static str,
    pub get: Value,
    pub set: Option<Value>,
}

/// One name of `__slots__`.
#[derive(Trace)]
pub struct SlotMember {
    pub owner: &'static Type,
    pub index: usize,
}

const fn wrapper(name: &'static str, methods: &'static [&'static [creole_vm::Builtin]]) -> TypeDef {
    TypeDef {
        methods,
        getters: &[WrapperGetters::BUILTINS],
        class_methods: &[super::alias::Generic::BUILTINS],
        setters: &[WrapperSetters::BUILTINS],
        has_dict: true,
        ..TypeDef::with_payload::<Wrapped>(name)
    }
}

pub static STATIC_METHOD: TypeDef = wrapper("staticmethod", &[WrapperMethods::BUILTINS, StaticMethods::BUILTINS]);
pub static CLASS_METHOD: TypeDef = wrapper("classmethod", &[WrapperMethods::BUILTINS, ClassMethods::BUILTINS]);
pub static GETTER: TypeDef = TypeDef {
    methods: &[GetterMethods::BUILTINS, Described::BUILTINS],
    getters: &[Identity::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Getter>("getset_descriptor")
};
pub static SLOT_MEMBER: TypeDef = TypeDef {
    methods: &[SlotMethods::BUILTINS, Described::BUILTINS],
    getters: &[Identity::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<SlotMember>("member_descriptor")
};

#[builtins]
impl WrapperMethods {
    fn __init__(cx: &mut Cx, this: Native<Wrapped>, function: Value) -> Result<()> {
        for name in ["__module__", "__name__", "__qualname__", "__doc__"].map(Into::into) {
            attribute::find(cx, &function, &name)?
                .into_iter()
                .for_each(|value| this.object().set_attribute(cx, &name, value));
        }
        this.0.set(cx, function);
        Ok(())
    }

    fn __repr__(cx: &mut Cx, this: Native<Wrapped>) -> Result<String> {
        let kind = if CLASS_METHOD.is_instance(cx, &(&this).into()) { "classmethod" } else { "staticmethod" };
        Ok(format!("<{kind}({})>", protocol::repr(cx, &this.0.cloned(cx))?))
    }
}

#[builtins]
impl WrapperGetters {
    #[name("__func__")]
    #[name("__wrapped__")]
    fn function(cx: &mut Cx, this: Native<Wrapped>) -> Value {
        this.0.cloned(cx)
    }

    fn __isabstractmethod__(cx: &mut Cx, this: Native<Wrapped>) -> Result<Value> {
        Ok(attribute::find(cx, &this.0.cloned(cx), &"__isabstractmethod__".into())?.unwrap_or(false.into()))
    }

    fn __annotations__(cx: &mut Cx, this: Native<Wrapped>) -> Result<Value> {
        borrowed(cx, &this, "__annotations__")
    }

    fn __annotate__(cx: &mut Cx, this: Native<Wrapped>) -> Result<Value> {
        borrowed(cx, &this, "__annotate__")
    }
}

#[builtins]
impl StaticMethods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Wrapped>> {
        STATIC_METHOD.make_as(cx, class, Wrapped(Locked::new(Value::NULL)))
    }

    fn __get__(cx: &mut Cx, this: Native<Wrapped>, _instance: &Value, _owner: Option<&Value>) -> Value {
        this.0.cloned(cx)
    }

    fn __call__(cx: &mut Cx, this: Native<Wrapped>, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&crate::PYTHON, &this.0.cloned(cx), Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }
}

#[builtins]
impl ClassMethods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Wrapped>> {
        CLASS_METHOD.make_as(cx, class, Wrapped(Locked::new(Value::NULL)))
    }

    fn __get__(cx: &mut Cx, this: Native<Wrapped>, instance: &Value, owner: Option<Value>) -> Value {
        let class = owner.filter(|owner| !owner.is_null()).unwrap_or_else(|| type_of(cx, instance).value().clone());
        function::bound(cx, this.0.cloned(cx), class)
    }
}

impl Getter {
    pub fn read(&self, cx: &mut Cx, instance: &Value) -> Result<Value> {
        protocol::call_with(cx, &self.get, instance, &[])
    }
}

#[builtins]
impl GetterMethods {
    fn __get__(cx: &mut Cx, this: Native<Getter>, instance: &Value, _owner: Option<&Value>) -> Result<Value> {
        if instance.is_null() { Ok(this.into()) } else { this.read(cx, instance) }
    }

    #[name("__set__")]
    #[name("__delete__")]
    fn set(cx: &mut Cx, this: Native<Getter>, instance: &Value, value: Option<Value>) -> Result<Value> {
        match &this.set {
            Some(set)
                if value.is_none()
                    && set.payload::<creole_vm::Function>().is_some_and(|it| !it.code.binds_simply(1)) =>
            {
                bail!(cx, TYPE_ERROR, "{} may not be deleted", this.name)
            }
            Some(set) => protocol::call_with(cx, set, instance, value.as_slice()),
            None => {
                bail!(cx, ATTRIBUTE_ERROR, "attribute '{}' of '{}' objects is not writable", this.name, this.owner.name)
            }
        }
    }
}

impl SlotMember {
    fn holder<'a>(&self, cx: &mut Cx, instance: &'a Value) -> Result<&'a Object> {
        let (class, name) = (type_of(cx, instance), &self.owner.slots[self.index]);
        match instance.as_object().filter(|_| class.is_subtype(self.owner)) {
            Some(object) => Ok(object),
            None => bail!(
                cx,
                TYPE_ERROR,
                "descriptor '{name}' for '{}' objects doesn't apply to a '{}' object",
                self.owner.name,
                class.name
            ),
        }
    }

    fn read(&self, cx: &mut Cx, instance: &Value) -> Result<Value> {
        let value = self.holder(cx, instance)?.slots(cx)[self.index].resolve(cx).if_set().cloned();
        value.ok_or_else(|| attribute::missing(cx, instance, &self.owner.slots[self.index]))
    }
}

#[builtins]
impl SlotMethods {
    fn __get__(cx: &mut Cx, this: Native<SlotMember>, instance: &Value, _owner: Option<&Value>) -> Result<Value> {
        if instance.is_null() { Ok(this.into()) } else { this.read(cx, instance) }
    }

    fn __set__(cx: &mut Cx, this: Native<SlotMember>, instance: &Value, value: Value) -> Result<()> {
        this.holder(cx, instance).map(|object| object.assign(cx, this.index, value))
    }

    fn __delete__(cx: &mut Cx, this: Native<SlotMember>, instance: &Value) -> Result<()> {
        this.read(cx, instance)?;
        this.holder(cx, instance).map(|object| object.assign(cx, this.index, Value::UNSET))
    }
}

/// A wrapper's own attribute, or else that of its function.
fn borrowed(cx: &mut Cx, wrapper: &Native<Wrapped>, name: &'static str) -> Result<Value> {
    let own = wrapper.object().attribute(cx, &name.into()).cloned();
    own.map_or_else(|| attribute::named(cx, &wrapper.0.cloned(cx), name), Ok)
        .inspect(|value| wrapper.object().set_attribute(cx, &name.into(), value.clone()))
}

#[builtins]
impl WrapperSetters {
    fn __annotations__(cx: &mut Cx, this: Object, value: Option<Value>) -> Result<()> {
        set_own(cx, &this, "__annotations__", value)
    }

    fn __annotate__(cx: &mut Cx, this: Object, value: Option<Value>) -> Result<()> {
        set_own(cx, &this, "__annotate__", value)
    }
}

fn set_own(cx: &mut Cx, wrapper: &Object, name: &str, value: Option<Value>) -> Result<()> {
    match value {
        Some(value) => wrapper.set_attribute(cx, &name.into(), value),
        None => drop(
            wrapper
                .spill(cx)
                .remove(cx, &name.into())
                .ok_or_else(|| attribute::missing(cx, &wrapper.into(), &name.into()))?,
        ),
    }
    Ok(())
}

/// The owner and the name of a getter or a slot.
fn identity(cx: &mut Cx, descriptor: &Value) -> Result<(&'static Type, creole_heap::Str)> {
    match (descriptor.payload::<Getter>(), descriptor.payload::<SlotMember>()) {
        (Some(getter), _) => Ok((getter.owner, getter.name.into())),
        (_, Some(slot)) => Ok((slot.owner, slot.owner.slots[slot.index].clone())),
        _ => bail!(cx, TYPE_ERROR, "a descriptor is required"),
    }
}

#[builtins]
impl Identity {
    fn __name__(cx: &mut Cx, this: &Value) -> Result<Value> {
        Ok(identity(cx, this)?.1.into())
    }

    fn __objclass__(cx: &mut Cx, this: &Value) -> Result<Value> {
        Ok(identity(cx, this)?.0.value().clone())
    }

    fn __qualname__(cx: &mut Cx, this: &Value) -> Result<String> {
        identity(cx, this).map(|(owner, name)| format!("{}.{name}", super::class::qualified_name(cx, owner)))
    }
}

#[builtins]
impl Described {
    fn __repr__(cx: &mut Cx, this: &Value) -> Result<String> {
        let kind = if this.payload::<Getter>().is_some() { "attribute" } else { "member" };
        identity(cx, this).map(|(owner, name)| format!("<{kind} '{name}' of '{}' objects>", owner.name))
    }

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<creole_heap::Tuple> {
        identity(cx, this)
            .map(|(owner, name)| crate::reduce::by_builtin(cx, "getattr", [owner.value().clone(), name.into()]))
    }
}
