//! Making classes, and instances of them.

use crate::attribute::{self, lookup, overridden};
use crate::types::descriptor::{self, SlotMember, Wrapped};
use crate::types::{class::TYPE, object::OBJECT, super_object};
use crate::{PYTHON, TypeDef, bail, iteration, protocol, type_of};
use creole_heap::{Cell, Dict, Locked, Str, Trace, Tuple, Value};
use creole_vm::{Arguments, Constructor, Cx, Function, Keywords, Result, Type, TypeBuilder};

/// Slots for attributes that no method of the class assigns, and the most that an instance has in all.
const EXTRA_SLOTS: usize = 1;
const MAX_SPARE_SLOTS: usize = 64;

/// Python's meta-object.
pub struct ClassInfo {
    pub definition: Option<&'static TypeDef>,
    pub has_dict: bool,
    pub name: Locked<Str>,
    pub qualified_name: Locked<Str>,
}

impl ClassInfo {
    pub fn named(name: Str) -> Self {
        Self { definition: None, has_dict: false, name: Locked::new(name.clone()), qualified_name: Locked::new(name) }
    }

    pub fn has_dict(class: &Type) -> bool {
        class.meta::<Self>().is_some_and(|info| info.has_dict)
    }

    /// The table that a builtin type was made from.
    #[inline]
    pub fn definition(class: &Type) -> Option<&'static TypeDef> {
        class.meta::<Self>()?.definition
    }
}

/// The `__class__` variable of a class body, on its way to `type.__new__`.
#[derive(Trace)]
pub(crate) struct ClassCell(pub Cell);

pub(crate) static CLASS_CELL: TypeDef = TypeDef::with_payload::<ClassCell>("cell");

/// The C3 order of the ancestors of a class with these bases.
pub(crate) fn linearise(bases: &[&'static Type]) -> Option<Vec<&'static Type>> {
    let mut lists: Vec<_> = bases.iter().map(|base| base.ancestors()).chain([bases]).collect();
    let mut order = Vec::new();
    while lists.iter().any(|list| !list.is_empty()) {
        let is_ready = |head: &&&Type| lists.iter().all(|list| !list.iter().skip(1).any(|later| later == *head));
        let next = *lists.iter().filter_map(|list| list.first()).find(is_ready)?;
        lists.iter_mut().for_each(|list| *list = list.strip_prefix(&[next]).unwrap_or(list));
        order.push(next);
    }
    Some(order)
}

pub(crate) fn metaclass_for(cx: &mut Cx, mut winner: &'static Type, bases: &[Value]) -> Result<&'static Type> {
    for base in bases.iter().filter(|base| Type::of(base).is_some_and(|metatype| metatype.language == &PYTHON)) {
        let candidate = type_of(cx, base);
        if candidate.is_subtype(winner) {
            winner = candidate;
        } else if !winner.is_subtype(candidate) {
            bail!(
                cx,
                TYPE_ERROR,
                "metaclass conflict: the metaclass of a derived class must be a (non-strict) subclass of the metaclasses of all its bases"
            );
        }
    }
    Ok(winner)
}

/// `__build_class__`.
pub(crate) fn build(cx: &mut Cx, body: &Value, name: Str, written: &[Value], keywords: &Keywords) -> Result<Value> {
    let (written, mut bases, entries) = (Tuple::new(written), Vec::new(), Str::from("__mro_entries__"));
    for base in written.iter() {
        match if Type::from_value(base).is_some() { None } else { attribute::find(cx, base, &entries)? } {
            Some(replace) => {
                let replacements = protocol::call(cx, &replace, &[(&written).into()])?;
                bases.extend(iteration::collect(cx, &replacements)?);
            }
            None => bases.push(base.clone()),
        }
    }
    let (metaclass, named): (Vec<_>, Vec<_>) = keywords.pairs(cx).into_iter().partition(|(key, _)| key == "metaclass");
    let mut metaclass = metaclass.into_iter().next().map_or_else(|| TYPE.value(cx), |(_, metaclass)| metaclass);
    if let Some(class) = Type::from_value(&metaclass) {
        metaclass = metaclass_for(cx, class, &bases)?.value().clone();
    }
    let was_replaced = bases.len() != written.len() || bases.iter().zip(written.iter()).any(|(new, old)| !new.is(old));
    let mut arguments = vec![name.into(), Tuple::new(bases).into()];
    let names = match attribute::find(cx, &metaclass, &"__prepare__".into())? {
        Some(prepare) => cx.call_from(&PYTHON, &prepare, Arguments::new(&arguments).with_named(named.clone()))?,
        None => Dict::new().into(),
    };
    protocol::call(cx, body, std::slice::from_ref(&names))?;
    if was_replaced {
        protocol::set_item(cx, &names, &"__orig_bases__".into(), written.into())?;
    }
    arguments.push(names);
    cx.call_from(&PYTHON, &metaclass, Arguments::new(&arguments).with_named(named))
}

fn parents(cx: &mut Cx, bases: &[Value]) -> Result<Vec<&'static Type>> {
    let mut parents = Vec::new();
    for base in bases {
        match Type::from_value(base) {
            None => bail!(cx, TYPE_ERROR, "bases must be types"),
            Some(base) if parents.contains(&base) => bail!(cx, TYPE_ERROR, "duplicate base class {}", base.name),
            Some(base) if ClassInfo::definition(base).is_some_and(|definition| definition.is_final) => {
                bail!(cx, TYPE_ERROR, "type '{}' is not an acceptable base type", base.name)
            }
            Some(base) => parents.push(base),
        }
    }
    if parents.iter().all(|parent| parent.language != &PYTHON) {
        parents.push(OBJECT.get(cx));
    }
    Ok(parents)
}

/// The names in `__slots__`, if the class has it.
fn declared_slots(cx: &mut Cx, class_name: &Str, members: &Dict) -> Result<Option<Vec<Str>>> {
    let Some(declared) = members.find(cx, "__slots__").cloned() else { return Ok(None) };
    let names = if declared.as_str().is_some() { vec![declared] } else { iteration::collect(cx, &declared)? };
    let mangled = |name: &Str| match name.starts_with(b"__") && !name.ends_with(b"__") {
        true => format!("_{}{name}", class_name.lossy().trim_start_matches('_')).into(),
        false => name.clone(),
    };
    match names.iter().map(|name| name.as_str().map(mangled)).collect() {
        None => bail!(cx, TYPE_ERROR, "__slots__ items must be strings"),
        names => Ok(names),
    }
}

fn wrap_implicit_methods(cx: &mut Cx, members: &Dict) {
    let (unbound, on_class) = (&descriptor::STATIC_METHOD, &descriptor::CLASS_METHOD);
    for (name, wrapper) in [("__new__", unbound), ("__init_subclass__", on_class), ("__class_getitem__", on_class)] {
        if let Some(function) = members.find(cx, name).filter(|member| member.payload::<Function>().is_some()).cloned()
        {
            let wrapped = wrapper.make(cx, Wrapped(Locked::new(function)));
            members.set(cx, name, wrapped);
        }
    }
    if members.find(cx, "__eq__").is_some() && members.find(cx, "__hash__").is_none() {
        members.set(cx, "__hash__", Value::NULL);
    }
}

/// `type.__new__`.
pub fn new_class(
    cx: &mut Cx,
    metatype: &'static Type,
    name: Str,
    bases: &[Value],
    names: &Dict,
    keywords: &Keywords,
) -> Result<Value> {
    let (metatype, parents, members) = (metaclass_for(cx, metatype, bases)?, parents(cx, bases)?, names.copy(cx));
    let (cell, qualified_name) =
        (members.remove(cx, &"__classcell__".into()), members.remove(cx, &"__qualname__".into()));
    let slots = declared_slots(cx, &name, &members)?;
    let has_dict = slots.as_ref().is_none_or(|slots| slots.iter().any(|slot| slot == "__dict__"))
        || parents.iter().any(|parent| ClassInfo::has_dict(parent));
    let slots: Vec<_> =
        slots.into_iter().flatten().filter(|slot| slot != "__dict__" && slot != "__weakref__").collect();
    wrap_implicit_methods(cx, &members);
    let module = cx.guest_frame().and_then(|frame| frame.code().unit().globals.find(cx, "__name__").cloned());
    for (key, default) in [("__module__", module.unwrap_or_else(|| "__main__".into())), ("__doc__", Value::NULL)] {
        if members.find(cx, key).is_none() {
            members.set(cx, key, default);
        }
    }

    let mut builder = TypeBuilder::new(&PYTHON, &name);
    builder.order = linearise(&parents);
    let Some(order) = &builder.order else {
        let names: Vec<_> = parents.iter().map(|parent| parent.name.to_string()).collect();
        bail!(
            cx,
            TYPE_ERROR,
            "Cannot create a consistent method resolution order (MRO) for bases {}",
            names.join(", ")
        );
    };
    let assigned = order.iter().map(|ancestor| &ancestor.members).chain([&members]);
    let assigned = assigned.filter_map(|members| members.find(cx, "__static_attributes__")?.as_tuple());
    let assigned: creole_heap::HashSet<_> = assigned.flat_map(|names| names.iter().filter_map(Value::as_str)).collect();
    builder.spare_slots = if has_dict { (assigned.len().max(1) + EXTRA_SLOTS).min(MAX_SPARE_SLOTS) } else { 0 };
    builder.members = members.clone();
    parents.iter().for_each(|parent| builder.add_parent(parent));
    slots.iter().for_each(|slot| builder.add_attribute(slot.clone()));
    let Some(class) = builder.compose(Some(metatype)) else {
        bail!(cx, TYPE_ERROR, "multiple bases have instance lay-out conflict")
    };

    let info = ClassInfo { has_dict, ..ClassInfo::named(name) };
    qualified_name.as_ref().and_then(Value::as_str).inspect(|&name| info.qualified_name.set(cx, name.clone()));
    class.set_meta(info);
    for (index, slot) in (class.slots.len() - slots.len()..).zip(slots) {
        if members.get(cx, &slot).is_some() {
            bail!(cx, VALUE_ERROR, "'{slot}' in __slots__ conflicts with class variable");
        }
        let member = descriptor::SLOT_MEMBER.make(cx, SlotMember { owner: class, index });
        members.set(cx, slot, member);
    }
    if lookup(cx, class, "__del__").is_some() {
        class.shape.finalized.set(true);
    }
    cell.as_ref().and_then(Value::payload::<ClassCell>).inspect(|cell| cell.0.set(cx, class.value().clone()));
    for (key, member) in members.pairs(cx) {
        protocol::call_special(cx, &member, "__set_name__", &[class.value().clone(), key])?;
    }
    if let Some(hook) = super_object::inherited(cx, class, class.value(), class, &"__init_subclass__".into())? {
        cx.call_from(&PYTHON, &hook, Arguments::default().with_named(keywords.pairs(cx)))?;
    }
    Ok(class.value().clone())
}

/// Sets a class's own member, or deletes it for an unset value.
pub(crate) fn set_member(cx: &mut Cx, class: &'static Type, name: &Str, value: Value) -> Result<()> {
    if ClassInfo::definition(class).is_some() {
        bail!(cx, TYPE_ERROR, "cannot set '{name}' attribute of immutable type '{}'", class.name);
    }
    // Recipes read a plain member through its cell, so replacing it with another breaks none of them.
    let old = class.members.get(cx, name).cloned();
    let stays_plain =
        !value.is_unset() && attribute::is_plain(cx, &value) && old.is_some_and(|old| attribute::is_plain(cx, &old));
    if !value.is_unset() {
        class.members.set(cx, name, value);
    } else if class.members.remove(cx, name).is_none() {
        return Err(attribute::missing(cx, class.value(), name));
    }
    if name.starts_with(b"__") {
        class.shape.finalized.update(|finalized| finalized || name == "__del__");
        class.invalidate(cx, None);
    } else if !stays_plain {
        class.invalidate(cx, Some(name));
    }
    Ok(())
}

/// The constructor of a class whose instances are made by `object.__new__` and a function.
pub(crate) fn constructor(cx: &mut Cx, class: &'static Type) -> Option<&'static Constructor> {
    let metatype = type_of(cx, class.value());
    let is_usual = ClassInfo::definition(class).is_none()
        && class.shape.plan().payload.is::<()>()
        && class.ancestors().iter().all(|ancestor| ancestor.language == &PYTHON)
        && overridden(cx, metatype, "__call__").is_none()
        && overridden(cx, class, "__new__").is_none()
        && abstract_methods(cx, class).is_none();
    let initialiser = lookup(cx, class, "__init__").filter(|function| is_usual && attribute::is_method(function))?;
    let constructor =
        Constructor { shape: class.shape, defaults: Vec::new(), prepare: None, initialiser: Some(initialiser) };
    class.constructor.set(Some(Box::leak(Box::new(constructor))));
    class.constructor.get()
}

/// The names that keep a class from being instantiated, if there are any.
pub(crate) fn abstract_methods(cx: &mut Cx, class: &'static Type) -> Option<Value> {
    let names = class.members.find(cx, "__abstractmethods__")?.clone();
    protocol::length(cx, &names)
        .or_else(|raised| cx.catch(raised).map(|_| 0))
        .is_ok_and(|count| count > 0)
        .then_some(names)
}

/// `type.__call__`.
pub(crate) fn instantiate(
    cx: &mut Cx,
    class: &'static Type,
    arguments: &[Value],
    keywords: &Keywords,
) -> Result<Value> {
    if let ([object], true) = (arguments, class == TYPE.get(cx)) {
        return Ok(type_of(cx, object).value().clone());
    }
    let call = |cx: &mut Cx, callee: &Value, first: Option<&Value>| {
        cx.call_from(&PYTHON, callee, Arguments::new(first.into_iter().chain(arguments)).with_named(keywords.pairs(cx)))
    };
    let new = lookup(cx, class, "__new__").unwrap_or(Value::NULL);
    let new = match new.payload::<Wrapped>() {
        Some(wrapped) => wrapped.0.cloned(cx),
        None => attribute::bind(cx, &new, None, class)?,
    };
    let instance = call(cx, &new, Some(class.value()))?;
    let own = type_of(cx, &instance);
    // A builtin `__new__` has judged the arguments, which leaves nothing to `object.__init__`.
    let is_builtin = ClassInfo::definition(class).is_some();
    let initialiser = if is_builtin { overridden(cx, own, "__init__") } else { lookup(cx, own, "__init__") };
    if let Some(initialiser) = initialiser.filter(|_| own.is_subtype(class)) {
        let result = match attribute::is_method(&initialiser) {
            true => call(cx, &initialiser, Some(&instance))?,
            false => {
                attribute::bind(cx, &initialiser, Some(&instance), own).and_then(|bound| call(cx, &bound, None))?
            }
        };
        if !result.is_null() {
            creole_vm::Rules::initialiser_returned(&crate::rules::PythonRules, cx, result)?;
        }
    }
    Ok(instance)
}

/// Applies a test to a class, or to each in a tuple or a union, until one passes.
pub fn any_class(cx: &mut Cx, classes: &Value, test: &mut dyn FnMut(&mut Cx, &Value) -> Result<bool>) -> Result<bool> {
    let united = classes.payload::<crate::types::alias::Union>().map(|union| &union.0);
    let Some(classes) = crate::unbox(classes).as_tuple().or(united) else { return test(cx, classes) };
    cx.check_depth()?;
    classes.iter().try_fold(false, |found, class| Ok(found || any_class(cx, class, test)?))
}

/// `isinstance`.
pub fn is_instance(cx: &mut Cx, value: &Value, classes: &Value) -> Result<bool> {
    let own = type_of(cx, value);
    any_class(cx, classes, &mut |cx, class| {
        let metatype = type_of(cx, class);
        match (Type::from_value(class), overridden(cx, metatype, "__instancecheck__")) {
            (Some(class), hook) if hook.is_none() || class == own => Ok(own.is_subtype(class)),
            (_, Some(hook)) => protocol::call_member(cx, &hook, class, std::slice::from_ref(value))
                .and_then(|result| protocol::truth(cx, &result)),
            _ => bail!(cx, TYPE_ERROR, "isinstance() arg 2 must be a type, a tuple of types, or a union"),
        }
    })
}

/// `issubclass`.
pub fn is_subclass(cx: &mut Cx, derived: &Value, classes: &Value) -> Result<bool> {
    any_class(cx, classes, &mut |cx, class| {
        let metatype = type_of(cx, class);
        match (Type::from_value(derived), Type::from_value(class), overridden(cx, metatype, "__subclasscheck__")) {
            (.., Some(hook)) => protocol::call_member(cx, &hook, class, std::slice::from_ref(derived))
                .and_then(|result| protocol::truth(cx, &result)),
            (Some(derived), Some(class), _) => Ok(derived.is_subtype(class)),
            (None, ..) => bail!(cx, TYPE_ERROR, "issubclass() arg 1 must be a class"),
            _ => bail!(cx, TYPE_ERROR, "issubclass() arg 2 must be a class, a tuple of classes, or a union"),
        }
    })
}
