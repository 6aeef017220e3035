//! `type`.

use super::namespace::{MAPPING_PROXY, Proxy};
use crate::class::{self, ClassInfo};
use crate::{PYTHON, TypeDef, attribute, bail, type_of, unbox};
use creole_heap::{Dict, List, Native, Str, Tuple, Value};
use creole_vm::{Arguments, ClassObject, Cx, Keywords, Result, Type, builtins};

pub static TYPE: TypeDef = TypeDef {
    methods: &[TypeMethods::BUILTINS, super::alias::Uniting::BUILTINS],
    class_methods: &[TypeClassMethods::BUILTINS],
    getters: &[TypeGetters::BUILTINS],
    setters: &[TypeSetters::BUILTINS],
    ..TypeDef::with_payload::<ClassObject>("type")
};

type Class = Native<ClassObject>;

fn module_of(cx: &Cx, class: &Type) -> Value {
    let own = || class.members.find(cx, "__module__").cloned().into();
    ClassInfo::definition(class).map_or_else(own, |definition| definition.module.into())
}

pub fn qualified_name(cx: &Cx, class: &Type) -> Str {
    class.meta::<ClassInfo>().map_or_else(|| class.name.clone(), |info| info.qualified_name.cloned(cx))
}

/// The qualified name, after the module's unless that is `builtins`.
pub fn full_name(cx: &Cx, class: &Type) -> String {
    match module_of(cx, class).as_str().filter(|module| *module != "builtins") {
        Some(module) => format!("{module}.{}", qualified_name(cx, class)),
        None => qualified_name(cx, class).to_string(),
    }
}

fn class_objects<T: FromIterator<Value>>(classes: &[&'static Type]) -> T {
    classes.iter().map(|class| class.value().clone()).collect()
}

#[builtins]
impl TypeMethods {
    fn __new__(cx: &mut Cx, metaclass: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let metatype = TYPE.subclass(cx, metaclass)?;
        let [name, bases, names] = arguments else { bail!(cx, TYPE_ERROR, "type() takes 1 or 3 arguments") };
        match (unbox(name).as_str(), unbox(bases).as_tuple(), unbox(names).as_dict()) {
            (Some(name), Some(bases), Some(names)) => {
                let winner = class::metaclass_for(cx, metatype, bases)?;
                if winner != metatype && attribute::overridden(cx, winner, "__new__").is_some() {
                    let new = attribute::get(cx, winner.value(), &"__new__".into())?;
                    let arguments = Arguments::new(std::iter::once(winner.value()).chain(arguments));
                    return cx.call_from(&PYTHON, &new, arguments.with_named(keywords.pairs(cx)));
                }
                class::new_class(cx, metatype, name.clone(), bases, names, &keywords)
            }
            _ => bail!(cx, TYPE_ERROR, "type.__new__() takes a str, a tuple and a dict"),
        }
    }

    fn __init__(_this: &Value, _keywords: Keywords, _arguments: &[Value]) {}

    fn __call__(cx: &mut Cx, this: Class, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        class::instantiate(cx, this.0, arguments, &keywords)
    }

    fn __repr__(cx: &mut Cx, this: Class) -> String {
        format!("<class '{}'>", full_name(cx, this.0))
    }

    fn __instancecheck__(cx: &mut Cx, this: Class, instance: &Value) -> bool {
        type_of(cx, instance).is_subtype(this.0)
    }

    fn __subclasscheck__(this: Class, derived: Class) -> bool {
        derived.0.is_subtype(this.0)
    }

    fn __subclasses__(this: Class) -> List {
        class_objects(&this.0.children())
    }

    fn mro(this: Class) -> List {
        class_objects(this.0.ancestors())
    }
}

#[builtins]
impl TypeClassMethods {
    fn __prepare__(_keywords: Keywords, _arguments: &[Value]) -> Dict {
        Dict::new()
    }
}

#[builtins]
impl TypeGetters {
    fn __name__(cx: &mut Cx, this: Class) -> Str {
        this.0.meta::<ClassInfo>().map_or_else(|| this.0.name.clone(), |info| info.name.cloned(cx))
    }

    fn __qualname__(cx: &mut Cx, this: Class) -> Str {
        qualified_name(cx, this.0)
    }

    fn __module__(cx: &mut Cx, this: Class) -> Value {
        module_of(cx, this.0)
    }

    fn __doc__(cx: &mut Cx, this: Class) -> Option<Value> {
        this.0.members.find(cx, "__doc__").filter(|_| ClassInfo::definition(this.0).is_none()).cloned()
    }

    fn __dict__(cx: &mut Cx, this: Class) -> Native<Proxy> {
        MAPPING_PROXY.make(cx, Proxy(this.0.members.clone().into()))
    }

    fn __mro__(this: Class) -> Tuple {
        class_objects(this.0.ancestors())
    }

    fn __bases__(this: Class) -> Tuple {
        class_objects(&this.0.parents)
    }

    fn __base__(this: Class) -> Option<Value> {
        this.0.parents.first().map(|parent| parent.value().clone())
    }
}

fn renamable(cx: &mut Cx, class: &'static Type) -> Result<&'static ClassInfo> {
    match class.meta::<ClassInfo>().filter(|info| info.definition.is_none()) {
        Some(info) => Ok(info),
        None => bail!(cx, TYPE_ERROR, "cannot set '__name__' attribute of immutable type '{}'", class.name),
    }
}

#[builtins]
impl TypeSetters {
    fn __name__(cx: &mut Cx, this: Class, name: Str) -> Result<()> {
        renamable(cx, this.0).map(|info| info.name.set(cx, name))
    }

    fn __qualname__(cx: &mut Cx, this: Class, name: Str) -> Result<()> {
        renamable(cx, this.0).map(|info| info.qualified_name.set(cx, name))
    }

    fn __module__(cx: &mut Cx, this: Class, module: Option<Value>) -> Result<()> {
        class::set_member(cx, this.0, &"__module__".into(), module.unwrap_or_default())
    }

    fn __doc__(cx: &mut Cx, this: Class, text: Option<Value>) -> Result<()> {
        class::set_member(cx, this.0, &"__doc__".into(), text.unwrap_or_default())
    }
}
