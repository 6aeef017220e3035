//! `object`, and the singletons.

use crate::attribute::{self, overridden};
use crate::class::ClassInfo;
use crate::native::type_name;
use crate::{State, TypeDef, bail, iteration, mapping, protocol, type_of};
use creole_heap::{Dict, List, Object, Str, Trace, Value};
use creole_vm::{Cx, Keywords, Result, Type, builtins};

pub static OBJECT: TypeDef = TypeDef {
    methods: &[ObjectMethods::BUILTINS, crate::reduce::Methods::BUILTINS],
    class_methods: &[ObjectClassMethods::BUILTINS],
    getters: &[ObjectGetters::BUILTINS],
    setters: &[ObjectSetters::BUILTINS],
    ..TypeDef::new("object")
};

#[derive(Trace)]
struct NotImplemented;

pub static NONE: TypeDef = TypeDef { methods: &[NoneMethods::BUILTINS], is_final: true, ..TypeDef::new("NoneType") };
pub static ELLIPSIS: TypeDef =
    TypeDef { methods: &[EllipsisMethods::BUILTINS], is_final: true, ..TypeDef::new("ellipsis") };
pub static NOT_IMPLEMENTED: TypeDef = TypeDef {
    methods: &[NotImplementedMethods::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<NotImplemented>("NotImplementedType")
};

pub fn ellipsis(cx: &mut Cx) -> Value {
    cx.state::<State>().ellipsis.get_or_init(|| ELLIPSIS.make(cx, ()).into()).clone()
}

pub fn not_implemented(cx: &mut Cx) -> Value {
    cx.state::<State>().not_implemented.get_or_init(|| NOT_IMPLEMENTED.make(cx, NotImplemented).into()).clone()
}

#[inline]
pub fn is_not_implemented(value: &Value) -> bool {
    value.payload::<NotImplemented>().is_some()
}

fn refuse_abstract(cx: &mut Cx, class: &'static Type) -> Result<()> {
    let Some(names) = crate::class::abstract_methods(cx, class) else { return Ok(()) };
    let mut names: Vec<_> =
        iteration::collect(cx, &names)?.iter().filter_map(Value::as_str).map(|name| format!("'{name}'")).collect();
    names.sort();
    let plural = if names.len() == 1 { "" } else { "s" };
    bail!(
        cx,
        TYPE_ERROR,
        "Can't instantiate abstract class {} without an implementation for abstract method{plural} {}",
        class.name,
        names.join(", ")
    )
}

#[builtins]
impl ObjectMethods {
    fn __new__(cx: &mut Cx, class: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Object> {
        if let Some(definition) = Type::from_value(class).and_then(ClassInfo::definition).filter(|it| it.is_final) {
            let name = format!("{}.{}", definition.module, definition.name);
            bail!(cx, TYPE_ERROR, "cannot create '{}' instances", name.trim_start_matches("builtins."));
        }
        let class = OBJECT.subclass(cx, class)?;
        if !class.shape.plan().payload.has_default() {
            bail!(cx, TYPE_ERROR, "cannot create '{}' instances", class.name);
        }
        if !arguments.is_empty() || keywords.0.is_some() {
            if overridden(cx, class, "__new__").is_some() {
                bail!(cx, TYPE_ERROR, "object.__new__() takes exactly one argument (the type to instantiate)");
            } else if overridden(cx, class, "__init__").is_none() {
                bail!(cx, TYPE_ERROR, "{}() takes no arguments", class.name);
            }
        }
        refuse_abstract(cx, class).map(|()| Object::new(class.shape))
    }

    fn __init__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        if !arguments.is_empty() || keywords.0.is_some() {
            let class = type_of(cx, this);
            if overridden(cx, class, "__init__").is_some() {
                bail!(cx, TYPE_ERROR, "object.__init__() takes exactly one argument (the instance to initialize)");
            } else if overridden(cx, class, "__new__").is_none() {
                bail!(cx, TYPE_ERROR, "{}() takes no arguments", class.name);
            }
        }
        Ok(())
    }

    fn __repr__(cx: &mut Cx, this: &Value) -> String {
        let class = type_of(cx, this);
        format!("<{} object at {:#x}>", super::class::full_name(cx, class), this.bits())
    }

    fn __str__(cx: &mut Cx, this: &Value) -> Result<Value> {
        protocol::shown(cx, this, "__repr__")
    }

    fn __format__(cx: &mut Cx, this: &Value, specification: Str) -> Result<Str> {
        if !specification.is_empty() {
            bail!(cx, TYPE_ERROR, "unsupported format string passed to {}.__format__", type_name(cx, this));
        }
        protocol::text(cx, this)
    }

    fn __hash__(this: &Value) -> i64 {
        mapping::hash_identity(this)
    }

    fn __eq__(cx: &mut Cx, this: &Value, other: &Value) -> Value {
        protocol::or_not_implemented(cx, this.is(other).then_some(true))
    }

    fn __ne__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        let equal = protocol::call_special(cx, this, "__eq__", std::slice::from_ref(other))?
            .filter(|it| !is_not_implemented(it));
        let equal = equal.map(|equal| protocol::truth(cx, &equal)).transpose()?;
        Ok(protocol::or_not_implemented(cx, equal.map(|equal| !equal)))
    }

    #[name("__lt__")]
    #[name("__le__")]
    #[name("__gt__")]
    #[name("__ge__")]
    fn unordered(cx: &mut Cx, _this: &Value, _other: &Value) -> Value {
        not_implemented(cx)
    }

    fn __dir__(cx: &mut Cx, this: &Value) -> Result<List> {
        let (names, class) = (attribute::names(cx, this), type_of(cx, this));
        // A proxy shows the names of the class that it claims.
        if overridden(cx, class, "__class__").is_some()
            && let Some(stated) =
                attribute::find(cx, this, &"__class__".into())?.filter(|it| Type::from_value(it).is_some())
        {
            return Ok(attribute::names(cx, &stated));
        }
        Ok(names)
    }

    fn __sizeof__(this: &Value) -> usize {
        size_of::<Value>() * (1 + this.as_object().map_or(0, |object| object.shape().plan().declared))
    }

    fn __getattribute__(cx: &mut Cx, this: &Value, name: Str) -> Result<Value> {
        attribute::generic_get(cx, this, &name)
    }

    fn __setattr__(cx: &mut Cx, this: &Value, name: Str, value: Value) -> Result<()> {
        attribute::generic_set(cx, this, &name, value).map(drop)
    }

    fn __delattr__(cx: &mut Cx, this: &Value, name: Str) -> Result<()> {
        attribute::generic_set(cx, this, &name, Value::UNSET).map(drop)
    }
}

#[builtins]
impl ObjectClassMethods {
    fn __init_subclass__(
        cx: &mut Cx,
        class: creole_heap::Native<creole_vm::ClassObject>,
        keywords: Keywords,
    ) -> Result<()> {
        if keywords.0.is_some() {
            bail!(
                cx,
                TYPE_ERROR,
                "{}.__init_subclass__() takes no keyword arguments",
                super::class::qualified_name(cx, class.0)
            );
        }
        Ok(())
    }

    fn __subclasshook__(cx: &mut Cx, _class: &Value, _derived: &[Value]) -> Value {
        not_implemented(cx)
    }
}

fn with_dict<'a>(cx: &mut Cx, this: &'a Value) -> Result<&'a Object> {
    let object = this.as_object().filter(|object| ClassInfo::has_dict(Type::of_object(object)));
    object.ok_or_else(|| attribute::missing(cx, this, &"__dict__".into()))
}

#[builtins]
impl ObjectGetters {
    #[quick(|cx, arguments| Some(type_of(cx, arguments.first()?).value().clone()))]
    fn __class__(cx: &mut Cx, this: &Value) -> Value {
        type_of(cx, this).value().clone()
    }
}

#[builtins]
impl ObjectSetters {
    fn __class__(cx: &mut Cx, this: &Value, class: Option<&Value>) -> Result<()> {
        let (old, Some(class)) = (type_of(cx, this), class) else {
            bail!(cx, TYPE_ERROR, "can't delete __class__ attribute")
        };
        let Some(new) = Type::from_value(class) else {
            bail!(cx, TYPE_ERROR, "__class__ must be set to a class, not '{}' object", type_name(cx, class))
        };
        let module = super::module::MODULE.get(cx);
        let is_mutable =
            |class: &Type| class.meta::<ClassInfo>().is_some_and(|info| info.definition.is_none()) || class == module;
        let Some(object) = this.as_object().filter(|_| is_mutable(old) && is_mutable(new)) else {
            bail!(cx, TYPE_ERROR, "__class__ assignment only supported for mutable types or ModuleType subclasses")
        };
        let layout = |class: &Type| {
            (class.shape.plan().payload, class.slots.clone(), ClassInfo::has_dict(class), class.is_subtype(module))
        };
        let builtin_root = |class: &Type| {
            class
                .ancestors()
                .iter()
                .copied()
                .find(|it| ClassInfo::definition(it).is_some() && !it.shape.plan().payload.is::<()>())
        };
        if layout(old) != layout(new)
            || (builtin_root(old) != builtin_root(new) && this.payload::<crate::Boxed>().is_some())
        {
            bail!(cx, TYPE_ERROR, "__class__ assignment: '{}' object layout differs from '{}'", new.name, old.name);
        }
        let (attributes, is_shared) = (object.spill(cx), object.shape().root().address() == old.shape.address());
        object.set_shape(if is_shared && new.shape.fits(object.shape()) {
            new.shape
        } else {
            new.shape_like(object.shape())
        });
        object.set_attributes(cx, attributes);
        object.set_finalized(new.shape.finalized.get());
        Ok(())
    }
}

/// The members that a class gets with its instances' dicts and weak references.
#[builtins]
impl Storage {
    fn dict(cx: &mut Cx, this: &Value) -> Result<Value> {
        // A metaclass may have a plain class among its bases, before `type`.
        Ok(match Type::from_value(this) {
            Some(class) => super::class::members_proxy(cx, class).into(),
            None => with_dict(cx, this)?.spill(cx).into(),
        })
    }

    fn set_dict(cx: &mut Cx, this: &Value, attributes: Option<&Value>) -> Result<()> {
        let Some(dict) = attributes.map_or_else(|| Some(Dict::new()), |it| crate::unbox(it).as_dict().cloned()) else {
            bail!(cx, TYPE_ERROR, "__dict__ must be set to a dictionary, not a '{}'", type_name(cx, &attributes.into()))
        };
        let (object, class) = (with_dict(cx, this)?, type_of(cx, this));
        if super::module::MODULE.is_instance(cx, this) {
            bail!(cx, ATTRIBUTE_ERROR, "readonly attribute");
        } else if attributes.is_none() && ClassInfo::definition(class).is_some() {
            bail!(cx, TYPE_ERROR, "cannot delete __dict__");
        } else if object.shape().root().address() != class.shape.address() {
            // Sites read the old dict's cells for this shape.
            object.set_shape(class.shape_like(object.shape()));
        }
        object.set_attributes(cx, dict);
        Ok(())
    }

    fn weak_reference(this: Object) -> Option<Object> {
        creole_heap::Weak::new(&this).listeners().into_iter().next()
    }
}

fn add_getter(cx: &mut Cx, owner: &'static Type, name: &'static str, get: usize, set: Option<usize>) {
    let mut function = |index: usize| cx.builtin(&crate::PYTHON, &Storage::BUILTINS[index], "object.");
    let getter = super::descriptor::Getter { owner, name, get: function(get), set: set.map(function) };
    if owner.members.find(cx, name).is_none() {
        let getter = super::descriptor::GETTER.make(cx, getter);
        owner.members.set(cx, name, getter);
    }
}

pub(crate) fn add_dict_member(cx: &mut Cx, class: &'static Type) {
    add_getter(cx, class, "__dict__", 0, Some(1));
}

pub(crate) fn add_weak_reference_member(cx: &mut Cx, class: &'static Type) {
    add_getter(cx, class, "__weakref__", 2, None);
}

#[builtins]
impl NoneMethods {
    fn __new__(_class: &Value) {}

    fn __repr__(_this: &Value) -> &'static str {
        "None"
    }

    fn __bool__(_this: &Value) -> bool {
        false
    }

    fn __hash__(cx: &mut Cx, _this: &Value) -> Result<i64> {
        mapping::hash(cx, &Value::NULL)
    }
}

#[builtins]
impl EllipsisMethods {
    fn __new__(cx: &mut Cx, _class: &Value) -> Value {
        ellipsis(cx)
    }

    #[name("__repr__")]
    #[name("__reduce__")]
    fn name(_this: &Value) -> &'static str {
        "Ellipsis"
    }
}

#[builtins]
impl NotImplementedMethods {
    fn __new__(cx: &mut Cx, _class: &Value) -> Value {
        not_implemented(cx)
    }

    #[name("__repr__")]
    #[name("__reduce__")]
    fn name(_this: &Value) -> &'static str {
        "NotImplemented"
    }

    fn __bool__(cx: &mut Cx, _this: &Value) -> Result<bool> {
        bail!(cx, TYPE_ERROR, "NotImplemented should not be used in a boolean context")
    }
}
