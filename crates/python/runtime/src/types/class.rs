//! `type`.

use super::namespace::{MAPPING_PROXY, Proxy};
use crate::class::{self, ClassInfo};
use crate::{PYTHON, TypeDef, attribute, bail, protocol, unbox};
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

pub(crate) fn members_proxy(cx: &mut Cx, class: &Type) -> Native<Proxy> {
    MAPPING_PROXY.make(cx, Proxy(class.members.clone().into()))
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
        match (unbox(name).as_str(), unbox(bases).as_tuple(), super::dict::subject(names)) {
            (Some(name), Some(bases), Some(_)) => {
                let ordered = Dict::new();
                super::dict::merge(cx, &(&ordered).into(), names)?;
                let names = &ordered;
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

    fn __init__(cx: &mut Cx, _this: &Value, _keywords: Keywords, arguments: &[Value]) -> Result<()> {
        if !matches!(arguments.len(), 1 | 3) {
            bail!(cx, TYPE_ERROR, "type.__init__() takes 1 or 3 arguments");
        }
        Ok(())
    }

    #[quick(crate::quick::classes::instantiate)]
    fn __call__(cx: &mut Cx, this: Class, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        class::instantiate(cx, this.0, arguments, &keywords)
    }

    fn __repr__(cx: &mut Cx, this: Class) -> String {
        format!("<class '{}'>", full_name(cx, this.0))
    }

    fn __instancecheck__(cx: &mut Cx, this: &Value, instance: &Value) -> Result<bool> {
        class::is_plain_instance(cx, instance, this)
    }

    fn __subclasscheck__(cx: &mut Cx, this: &Value, derived: &Value) -> Result<bool> {
        class::is_plain_subclass(cx, derived, this)
    }

    fn __subclasses__(this: Class) -> List {
        class_objects(&this.0.children())
    }

    fn mro(cx: &mut Cx, this: Class) -> Result<List> {
        Ok(class_objects(&class::usual_order(cx, this.0)?))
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
    fn __name__(cx: &Cx, this: Class) -> Str {
        this.0.meta::<ClassInfo>().map_or_else(|| this.0.name.clone(), |info| info.name.cloned(cx))
    }

    fn __qualname__(cx: &mut Cx, this: Class) -> Str {
        qualified_name(cx, this.0)
    }

    fn __module__(cx: &mut Cx, this: Class) -> Value {
        module_of(cx, this.0)
    }

    fn __doc__(cx: &mut Cx, this: Class) -> Result<Option<Value>> {
        let own = this.0.members.find(cx, "__doc__").filter(|_| ClassInfo::definition(this.0).is_none()).cloned();
        own.map(|text| attribute::bind(cx, &text, None, this.0)).transpose()
    }

    fn __dict__(cx: &mut Cx, this: Class) -> Native<Proxy> {
        members_proxy(cx, this.0)
    }

    fn __mro__(this: Class) -> Tuple {
        class_objects(this.0.ancestors())
    }

    fn __bases__(this: Class) -> Tuple {
        class_objects(ClassInfo::bases(this.0))
    }

    fn __base__(this: Class) -> Option<Value> {
        let weight = |base: &&&Type| (!base.shape.plan().payload.is::<()>(), base.slots.len());
        ClassInfo::bases(this.0).iter().rev().max_by_key(weight).map(|base| base.value().clone())
    }

    fn __abstractmethods__(cx: &mut Cx, this: Class) -> Result<Value> {
        own_member(cx, this.0, "__abstractmethods__")
            .ok_or_else(|| crate::raise(cx, &crate::errors::ATTRIBUTE_ERROR, "__abstractmethods__"))
    }

    fn __type_params__(cx: &mut Cx, this: Class) -> Value {
        own_member(cx, this.0, "__type_params__").unwrap_or_else(|| Tuple::empty().into())
    }

    fn __annotate__(cx: &mut Cx, this: Class) -> Result<Option<Value>> {
        if ClassInfo::definition(this.0).is_some() {
            return Err(attribute::missing(cx, this.0.value(), &"__annotate__".into()));
        }
        Ok(own_member(cx, this.0, "__annotate__").or_else(|| own_member(cx, this.0, "__annotate_func__")))
    }

    fn __annotations__(cx: &mut Cx, this: Class) -> Result<Value> {
        if ClassInfo::definition(this.0).is_some() {
            return Err(attribute::missing(cx, this.0.value(), &"__annotations__".into()));
        } else if let Some(own) =
            own_member(cx, this.0, "__annotations__").or_else(|| own_member(cx, this.0, CACHED_ANNOTATIONS))
        {
            return attribute::bind(cx, &own, None, this.0);
        }
        let annotate = attribute::named(cx, this.0.value(), "__annotate__")?;
        let annotations = super::function::evaluate_annotations(cx, &annotate)?;
        this.0.members.set(cx, CACHED_ANNOTATIONS, &annotations);
        Ok(annotations)
    }

    fn __text_signature__(cx: &mut Cx, this: Class) -> Option<String> {
        let named = |name| this.0.members.find(cx, name)?.payload::<creole_vm::Function>().map(|it| it.code);
        let mut makers = ["__new__", "__init__"].into_iter().filter_map(named).filter(|code| code.builtin.is_some());
        if this.0.parents.is_empty() && ClassInfo::definition(this.0).is_some() {
            return Some("()".into());
        }
        let signature = super::builtin_function::signature(makers.find(|code| !code.proto.signature.takes_rest)?);
        Some(signature.replace("$self, /, ", "").replace("$self, /", "").replace("$self, ", ""))
    }

    fn __flags__(cx: &mut Cx, this: Class) -> i64 {
        const IMMUTABLE: i64 = 1 << 8;
        const HEAP_TYPE: i64 = 1 << 9;
        const BASE_TYPE: i64 = 1 << 10;
        const ABSTRACT: i64 = 1 << 20;
        let definition = ClassInfo::definition(this.0);
        (if definition.is_some() { IMMUTABLE } else { HEAP_TYPE })
            | (BASE_TYPE * i64::from(definition.is_none_or(|it| !it.is_final)))
            | (ABSTRACT * i64::from(class::abstract_methods(cx, this.0).is_some()))
            | ClassInfo::collection(this.0).map_or(0, |kind| kind as i64)
    }

    fn __basicsize__(this: Class) -> usize {
        (1 + this.0.slots.len()) * size_of::<Value>()
    }

    fn __itemsize__(_this: Class) -> i64 {
        0
    }

    fn __dictoffset__(this: Class) -> i64 {
        -i64::from(ClassInfo::has_dict(this.0))
    }

    fn __weakrefoffset__(this: Class) -> i64 {
        -i64::from(ClassInfo::allows_weak_references(this.0))
    }
}

const CACHED_ANNOTATIONS: &str = "__annotations_cache__";

fn own_member(cx: &Cx, class: &Type, name: &str) -> Option<Value> {
    class.members.find(cx, name).filter(|_| ClassInfo::definition(class).is_none()).cloned()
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
        if name.contains(&0) {
            bail!(cx, VALUE_ERROR, "type name must not contain null characters");
        }
        renamable(cx, this.0).map(|info| info.name.set(cx, name))
    }

    fn __qualname__(cx: &mut Cx, this: Class, name: Str) -> Result<()> {
        renamable(cx, this.0).map(|info| info.qualified_name.set(cx, name))
    }

    fn __module__(cx: &mut Cx, this: Class, module: Option<Value>) -> Result<()> {
        this.0.members.remove(cx, &"__firstlineno__".into());
        class::set_member(cx, this.0, &"__module__".into(), module.unwrap_or_default())
    }

    fn __doc__(cx: &mut Cx, this: Class, text: Option<Value>) -> Result<()> {
        let Some(text) = text else {
            bail!(cx, TYPE_ERROR, "cannot delete '__doc__' attribute of immutable type '{}'", this.0.name)
        };
        class::set_member(cx, this.0, &"__doc__".into(), text)
    }

    fn __abstractmethods__(cx: &mut Cx, this: Class, names: Option<Value>) -> Result<()> {
        class::set_member(cx, this.0, &"__abstractmethods__".into(), names.unwrap_or_default())
    }

    fn __type_params__(cx: &mut Cx, this: Class, parameters: Value) -> Result<()> {
        class::set_member(cx, this.0, &"__type_params__".into(), parameters)
    }

    fn __annotate__(cx: &mut Cx, this: Class, annotate: Option<Value>) -> Result<()> {
        let annotate = super::function::checked_annotate(cx, annotate)?;
        if !annotate.is_null() {
            this.0.members.remove(cx, &CACHED_ANNOTATIONS.into());
        }
        class::set_member(cx, this.0, &"__annotate_func__".into(), annotate)
    }

    fn __annotations__(cx: &mut Cx, this: Class, annotations: Option<Value>) -> Result<()> {
        let key =
            if own_member(cx, this.0, "__annotations__").is_some() { "__annotations__" } else { CACHED_ANNOTATIONS };
        class::set_member(cx, this.0, &key.into(), annotations.unwrap_or_default())?;
        this.0.members.remove(cx, &"__annotate__".into());
        class::set_member(cx, this.0, &"__annotate_func__".into(), Value::NULL)
    }

    fn __bases__(cx: &mut Cx, this: Class, bases: &Value) -> Result<()> {
        let (class, info, old) = (this.0, renamable(cx, this.0)?, ClassInfo::bases(this.0));
        let Some(bases) = unbox(bases).as_tuple().filter(|bases| !bases.is_empty()) else {
            bail!(
                cx,
                TYPE_ERROR,
                "can only assign non-empty tuple to {}.__bases__, not {}",
                class.name,
                protocol::repr(cx, bases)?
            )
        };
        let new = class::parents(cx, bases)?;
        // A class's own order may leave out its bases, so this follows the links between classes.
        let (mut pending, mut descendants) = (vec![class], creole_heap::HashSet::default());
        while let Some(next) = pending.pop() {
            pending.extend(descendants.insert(next.value().bits()).then(|| next.children()).into_iter().flatten());
        }
        if new.iter().any(|base| descendants.contains(&base.value().bits()) || base.is_subtype(class)) {
            bail!(cx, TYPE_ERROR, "a __bases__ item causes an inheritance cycle");
        }
        let payload =
            |bases: &[&Type]| bases.iter().map(|base| base.shape.plan().payload).find(|payload| !payload.is::<()>());
        let module = super::module::MODULE.get(cx);
        let root = |bases: &[&'static Type]| bases.iter().find_map(|base| class::builtin_root(base, module));
        if payload(&new) != payload(old) || root(&new) != root(old) {
            bail!(
                cx,
                TYPE_ERROR,
                "__bases__ assignment: '{}' object layout differs from '{}'",
                new[0].name,
                old[0].name
            );
        }
        let adopt = |bases: &'static [&'static Type]| {
            class.move_under(ClassInfo::bases(class), bases);
            info.bases.set(Some(bases));
        };
        let new = &*new.leak();
        adopt(new);
        class::reorder(cx, class).or_else(|raised| {
            let error = cx.catch(raised)?;
            // A change that was made meanwhile stays.
            if std::ptr::eq(ClassInfo::bases(class), new) && !old.iter().any(|base| base.is_subtype(class)) {
                adopt(old);
                class::reorder(cx, class)?;
            }
            Err(cx.raise(error))
        })
    }
}
