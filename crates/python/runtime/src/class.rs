//! Making classes, and instances of them.

use crate::attribute::{self, lookup, overridden};
use crate::lookups::Lookups;
use crate::types::cell::Variable;
use crate::types::descriptor::{self, SlotMember, Wrapped};
use crate::types::{
    class::TYPE,
    object::{self, OBJECT},
    super_object,
};
use crate::{PYTHON, TypeDef, bail, iteration, protocol, type_of};
use creole_heap::{Dict, HashMap, Locked, Str, Tuple, Value};
use creole_vm::{Arguments, Constructor, Cx, Function, Keywords, Result, Type, TypeBuilder};
use std::cell::RefCell;

/// Slots for attributes that no method of the class assigns, and the most that an instance has in all.
const EXTRA_SLOTS: usize = 1;
const MAX_SPARE_SLOTS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Collection {
    Sequence = 1 << 5,
    Mapping = 1 << 6,
}

/// Python's meta-object.
pub struct ClassInfo {
    pub definition: Option<&'static TypeDef>,
    pub has_dict: bool,
    /// The module that it was made in.
    pub module: String,
    pub name: Locked<Str>,
    pub qualified_name: Locked<Str>,
    pub allows_weak_references: bool,
    /// The bases, once they have been changed.
    pub bases: std::cell::Cell<Option<&'static [&'static Type]>>,
    /// Which patterns of `match` take its instances, if it says.
    pub collection: std::cell::Cell<Option<Collection>>,
    pub(crate) lookups: Lookups,
    /// The ancestor that has each name that was asked for, if any has.
    pub(crate) owners: RefCell<HashMap<Str, Option<&'static Type>>>,
}

impl ClassInfo {
    pub fn named(name: Str) -> Self {
        Self {
            definition: None,
            has_dict: false,
            module: String::new(),
            name: Locked::new(name.clone()),
            qualified_name: Locked::new(name),
            allows_weak_references: true,
            bases: None.into(),
            collection: None.into(),
            lookups: Lookups::default(),
            owners: RefCell::default(),
        }
    }

    pub fn has_dict(class: &Type) -> bool {
        class.meta::<Self>().map_or(class.is_mixed, |info| info.has_dict)
    }

    /// The table that a builtin type was made from.
    #[inline]
    pub fn definition(class: &Type) -> Option<&'static TypeDef> {
        class.meta::<Self>()?.definition
    }

    pub fn bases(class: &'static Type) -> &'static [&'static Type] {
        class.meta::<Self>().and_then(|info| info.bases.get()).unwrap_or(&class.parents)
    }

    pub fn collection(class: &Type) -> Option<Collection> {
        class.ancestors().iter().find_map(|ancestor| ancestor.meta::<Self>()?.collection.get())
    }

    pub fn allows_weak_references(class: &Type) -> bool {
        class.meta::<Self>().is_none_or(|info| info.allows_weak_references)
    }

    pub fn forget_lookups(class: &'static Type) {
        let mut pending = vec![class];
        while let Some(class) = pending.pop() {
            class.meta::<Self>().map(|info| (info.lookups.clear(), info.owners.take()));
            class.habits.take();
            pending.extend(class.children());
        }
    }
}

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
                if crate::unbox(&replacements).as_tuple().is_none() {
                    bail!(cx, TYPE_ERROR, "__mro_entries__ must return a tuple");
                }
                bases.extend(iteration::collect(cx, &replacements)?);
            }
            None => bases.push(base.clone()),
        }
    }
    let (metaclass, named): (Vec<_>, Vec<_>) = keywords.pairs(cx).into_iter().partition(|(key, _)| key == "metaclass");
    let implied = bases
        .first()
        .filter(|base| protocol::foreign(base).is_none())
        .map(|base| type_of(cx, base))
        .unwrap_or_else(|| TYPE.get(cx));
    let mut metaclass =
        metaclass.into_iter().next().map_or_else(|| implied.value().clone(), |(_, metaclass)| metaclass);
    if let Some(class) = Type::from_value(&metaclass) {
        metaclass = metaclass_for(cx, class, &bases)?.value().clone();
    }
    let was_replaced = bases.len() != written.len() || bases.iter().zip(written.iter()).any(|(new, old)| !new.is(old));
    let mut arguments = vec![name.into(), Tuple::new(bases).into()];
    let names = match attribute::find(cx, &metaclass, &"__prepare__".into())? {
        Some(prepare) => cx.call_from(&PYTHON, &prepare, Arguments::new(&arguments).with_named(named.clone()))?,
        None => Dict::new().into(),
    };
    let kind = type_of(cx, &names);
    if lookup(cx, kind, "__getitem__").is_none() {
        let owner = Type::from_value(&metaclass).map_or("<metaclass>".into(), |class| class.name.clone());
        bail!(cx, TYPE_ERROR, "{owner}.__prepare__() must return a mapping, not {}", kind.name);
    }
    protocol::call(cx, body, std::slice::from_ref(&names))?;
    let cell = crate::unbox(&names).as_dict().and_then(|names| names.find(cx, "__classcell__")).cloned();
    if was_replaced {
        protocol::set_item(cx, &names, &"__orig_bases__".into(), written.into())?;
    }
    arguments.push(names);
    let class = cx.call_from(&PYTHON, &metaclass, Arguments::new(&arguments).with_named(named))?;
    let seen = cell.as_ref().and_then(Value::payload::<Variable>).map(|cell| cell.0.get(cx).clone());
    if let Some(seen) = seen.filter(|seen| !seen.is(&class) && Type::from_value(&class).is_some()) {
        let (name, made) = (protocol::repr(cx, &arguments[0])?, protocol::repr(cx, &class)?);
        if seen.is_unset() {
            bail!(
                cx,
                RUNTIME_ERROR,
                "__class__ not set defining {name} as {made}. Was __classcell__ propagated to type.__new__?"
            );
        }
        bail!(cx, TYPE_ERROR, "__class__ set to {} defining {name} as {made}", protocol::repr(cx, &seen)?);
    }
    Ok(class)
}

/// The most general builtin ancestor that gives a class's instances their form.
pub(crate) fn builtin_root(class: &'static Type, module: &Type) -> Option<&'static Type> {
    let gives_form =
        |it: &&Type| ClassInfo::definition(it).is_some() && (!it.shape.plan().payload.is::<()>() || *it == module);
    class.ancestors().iter().copied().rfind(gives_form)
}

pub(crate) fn parents(cx: &mut Cx, bases: &[Value]) -> Result<Vec<&'static Type>> {
    let mut parents = Vec::new();
    for base in bases {
        match Type::from_value(base) {
            None if attribute::find(cx, base, &"__mro_entries__".into())?.is_some() => {
                bail!(cx, TYPE_ERROR, "type() doesn't support MRO entry resolution; use types.new_class()")
            }
            None => bail!(cx, TYPE_ERROR, "bases must be types"),
            Some(base) if parents.contains(&base) => bail!(cx, TYPE_ERROR, "duplicate base class {}", base.name),
            Some(base) if ClassInfo::definition(base).is_some_and(|definition| definition.is_final) => {
                bail!(
                    cx,
                    TYPE_ERROR,
                    "type '{}' is not an acceptable base type",
                    crate::types::class::full_name(cx, base)
                )
            }
            Some(base) => parents.push(base),
        }
    }
    // These share a payload or have none, so the layout alone does not keep them apart.
    let module = crate::types::module::MODULE.get(cx);
    let roots: Vec<_> = parents.iter().filter_map(|parent| builtin_root(parent, module)).collect();
    let is_plain = |root: &Type| root == module || root.shape.plan().payload.is::<crate::Boxed>();
    if roots.iter().any(|first| is_plain(first) && roots.iter().any(|second| first != second)) {
        bail!(cx, TYPE_ERROR, "multiple bases have instance lay-out conflict");
    }
    let is_raisable = |it: &&Type| it.shape.plan().payload.is::<creole_vm::Thrown>();
    if parents.iter().any(is_raisable) && parents.iter().filter(|it| it.ruler == &PYTHON).all(|it| !is_raisable(it)) {
        parents.push(crate::errors::EXCEPTION.get(cx));
    } else if parents.iter().all(|parent| parent.ruler != &PYTHON) {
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
    let mut slots: Vec<Str> = Vec::new();
    for name in &names {
        let Some(text) = crate::unbox(name).as_str() else {
            bail!(cx, TYPE_ERROR, "__slots__ items must be strings, not '{}'", type_of(cx, name).name)
        };
        if attribute::call_method(cx, &text.into(), "isidentifier", &[])?.as_bool() != Some(true) {
            bail!(cx, TYPE_ERROR, "__slots__ must be identifiers");
        }
        slots.extend(Some(mangled(text)).filter(|slot| !slots.contains(slot)));
    }
    Ok(Some(slots))
}

fn wrap_implicit_methods(cx: &mut Cx, members: &Dict) {
    let (unbound, on_class) = (&descriptor::STATIC_METHOD, &descriptor::CLASS_METHOD);
    for (name, wrapper) in [("__new__", unbound), ("__init_subclass__", on_class), ("__class_getitem__", on_class)] {
        if let Some(function) = members
            .find(cx, name)
            .filter(|member| member.payload::<Function>().is_some_and(|it| it.code.builtin.is_none()))
            .cloned()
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
    let members_cell = members.remove(cx, &"__classdictcell__".into());
    if name.contains(&0) {
        bail!(cx, VALUE_ERROR, "type name must not contain null characters");
    } else if let Some(other) = qualified_name.as_ref().filter(|name| crate::unbox(name).as_str().is_none()) {
        bail!(cx, TYPE_ERROR, "type __qualname__ must be a str, not {}", type_of(cx, other).name);
    } else if let Some(other) = cell.as_ref().filter(|cell| cell.payload::<Variable>().is_none()) {
        bail!(cx, TYPE_ERROR, "__classcell__ must be a nonlocal cell, not <class '{}'>", type_of(cx, other).name);
    }
    if members.iter(cx).any(|(key, _)| crate::unbox(key).as_str().is_none()) {
        crate::errors::warn(
            cx,
            &crate::errors::RUNTIME_WARNING,
            &format!("non-string key in the __dict__ of class {name}"),
        )?;
    }
    let slots = declared_slots(cx, &name, &members)?;
    let declares = |name: &str| slots.as_ref().is_none_or(|slots| slots.iter().any(|slot| slot == name));
    let (adds_dict, adds_weak_references) = (
        declares("__dict__")
            && !parents.iter().any(|parent| ClassInfo::has_dict(parent) || parent.is_subtype(TYPE.get(cx))),
        declares("__weakref__") && !parents.iter().any(|parent| ClassInfo::allows_weak_references(parent)),
    );
    let allows_weak_references =
        declares("__weakref__") || parents.iter().any(|parent| ClassInfo::allows_weak_references(parent));
    let has_dict = slots.as_ref().is_none_or(|slots| slots.iter().any(|slot| slot == "__dict__"))
        || parents.iter().any(|parent| ClassInfo::has_dict(parent));
    let mut slots: Vec<_> =
        slots.into_iter().flatten().filter(|slot| slot != "__dict__" && slot != "__weakref__").collect();
    slots.sort_by(|left, right| left[..].cmp(right));
    wrap_implicit_methods(cx, &members);
    let module = cx.guest_frame().and_then(|frame| frame.code().unit().globals.find(cx, "__name__").cloned());
    for (key, default) in [("__module__", module.unwrap_or_else(|| "__main__".into())), ("__doc__", Value::NULL)] {
        if members.find(cx, key).is_none() && !slots.iter().any(|slot| slot == key) {
            members.set(cx, key, default);
        }
    }

    let mut builder = TypeBuilder::new(&PYTHON, &name);
    builder.order = linearise(&parents);
    // `object` comes last, after the other language's classes too.
    let root = OBJECT.get(cx);
    builder.order.iter_mut().for_each(|order| order.sort_by_key(|ancestor| *ancestor == root));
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

    let module = members.find(cx, "__module__").and_then(Value::as_str).map(Str::to_string).unwrap_or_default();
    let info = ClassInfo { module, has_dict, allows_weak_references, ..ClassInfo::named(name) };
    qualified_name.as_ref().and_then(Value::as_str).inspect(|&name| info.qualified_name.set(cx, name.clone()));
    class.set_meta(info);
    for (index, slot) in (class.slots.len() - slots.len()..).zip(slots) {
        if members.get(cx, &slot).is_some() {
            bail!(cx, VALUE_ERROR, "'{slot}' in __slots__ conflicts with class variable");
        }
        let member = descriptor::SLOT_MEMBER.make(cx, SlotMember { owner: class, index });
        members.set(cx, slot, member);
    }
    if adds_dict {
        object::add_dict_member(cx, class);
    }
    if adds_weak_references {
        object::add_weak_reference_member(cx, class);
    }
    for (cell, value) in [(cell, class.value().clone()), (members_cell, members.clone().into())] {
        cell.as_ref().and_then(Value::payload::<Variable>).inspect(|cell| cell.0.set(cx, value));
    }
    if overridden(cx, metatype, "mro").is_some() {
        reorder(cx, class)?;
    }
    if class.is_mixed {
        cx.liaison().class_made(cx, class)?;
    }
    if lookup(cx, class, "__del__").is_some() {
        class.shape.finalized.set(true);
    }
    for (key, member) in members.pairs(cx) {
        if let Err(raised) = protocol::call_special(cx, &member, "__set_name__", &[class.value().clone(), key.clone()])
        {
            let (error, key) = (cx.catch(raised)?, protocol::repr(cx, &key)?);
            let note = format!(
                "Error calling __set_name__ on '{}' instance {key} in '{}'",
                type_of(cx, &member).name,
                class.name
            );
            attribute::call_method(cx, &error, "add_note", &[note.into()])?;
            return Err(cx.raise(error));
        }
    }
    if let Some(hook) = super_object::inherited(cx, class, class.value(), class, &"__init_subclass__".into())? {
        cx.call_from(&PYTHON, &hook, Arguments::default().with_named(keywords.pairs(cx)))?;
    }
    Ok(class.value().clone())
}

/// The order that a class's bases give it.
pub(crate) fn usual_order(cx: &mut Cx, class: &'static Type) -> Result<Vec<&'static Type>> {
    match linearise(ClassInfo::bases(class)) {
        Some(order) => Ok([vec![class], order].concat()),
        None => bail!(
            cx,
            TYPE_ERROR,
            "Cannot create a consistent method resolution order (MRO) for the bases of {}",
            class.name
        ),
    }
}

/// Asks a class and its subclasses for their order again.
pub(crate) fn reorder(cx: &mut Cx, class: &'static Type) -> Result<()> {
    cx.check_depth()?;
    let order = protocol::call_special(cx, class.value(), "mro", &[])?.into();
    let Some(order) = iteration::collect(cx, &order)?
        .iter()
        .map(Type::from_value)
        .collect::<Option<Vec<_>>>()
        .filter(|order| !order.is_empty())
    else {
        bail!(cx, TYPE_ERROR, "mro() returned a non-class")
    };
    let fits = |other: &&Type| {
        other.shape.plan().payload.is::<()>() || other.shape.plan().payload == class.shape.plan().payload
    };
    if let Some(other) = order.iter().find(|other| !fits(other) || !class.slots.starts_with(&other.slots)) {
        bail!(cx, TYPE_ERROR, "mro() returned base with unsuitable layout ('{}')", other.name);
    }
    class.set_ancestors(cx, order);
    ClassInfo::forget_lookups(class);
    class.children().into_iter().try_for_each(|child| reorder(cx, child))
}

/// Sets a class's own member, or deletes it for an unset value.
pub(crate) fn set_member(cx: &mut Cx, class: &'static Type, name: &Str, value: Value) -> Result<()> {
    if ClassInfo::definition(class).is_some() {
        bail!(cx, TYPE_ERROR, "cannot set '{name}' attribute of immutable type '{}'", class.name);
    }
    // Recipes read a plain member through its cell, so replacing it with another breaks none of them.
    let old = class.members.get(cx, name).cloned();
    let comes_or_goes = old.is_none() || value.is_unset();
    let stays_plain =
        !value.is_unset() && attribute::is_plain(cx, &value) && old.is_some_and(|old| attribute::is_plain(cx, &old));
    if !value.is_unset() {
        class.members.set(cx, name, value);
    } else if class.members.remove(cx, name).is_none() {
        return Err(attribute::missing(cx, class.value(), name));
    }
    if name.starts_with(b"__") || name == "mro" {
        ClassInfo::forget_lookups(class);
        let mut heirs = Vec::from_iter((name == "__del__").then_some(class));
        while let Some(heir) = heirs.pop() {
            heir.shape.finalized.set(true);
            heirs.extend(heir.children());
        }
        // Any class may be a metaclass's instance, and have a constructor that does without its `__call__`.
        let is_far_reaching = name == "__call__" && class.ancestors().contains(&TYPE.get(cx));
        if is_far_reaching { OBJECT.get(cx) } else { class }.invalidate(cx, None);
    } else if !stays_plain {
        comes_or_goes.then(|| ClassInfo::forget_lookups(class));
        class.invalidate(cx, Some(name));
    }
    Ok(())
}

/// Whether a class of exceptions has a special method as `BaseException` has it.
pub(crate) fn is_as_in_exceptions(cx: &mut Cx, class: &'static Type, special: &'static str) -> bool {
    class.shape.plan().payload.is::<creole_vm::Thrown>() && {
        let root = crate::errors::BASE_EXCEPTION.get(cx);
        lookup(cx, class, special).zip(lookup(cx, root, special)).is_some_and(|(own, usual)| own.is(&usual))
    }
}

/// The constructor of a class whose instances are made by the `__new__` of `object` or `BaseException`, and a function.
pub(crate) fn constructor(cx: &mut Cx, class: &'static Type) -> Option<&'static Constructor> {
    let metatype = type_of(cx, class.value());
    let has_own_initialiser = |it: Value| it.payload::<Function>().is_some_and(|it| it.code.builtin.is_none());
    let keeps_arguments =
        is_as_in_exceptions(cx, class, "__new__") && lookup(cx, class, "__init__").is_some_and(has_own_initialiser);
    let is_usual = ClassInfo::definition(class).is_none()
        && (class.shape.plan().payload.is::<()>() || keeps_arguments)
        && class.ancestors().iter().all(|ancestor| ancestor.language == &PYTHON)
        && overridden(cx, metatype, "__call__").is_none()
        && (keeps_arguments || overridden(cx, class, "__new__").is_none())
        && abstract_methods(cx, class).is_none();
    let Some(initialiser) = lookup(cx, class, "__init__").filter(|function| is_usual && attribute::is_method(function))
    else {
        if !class.is_mixed {
            class.add_habits(creole_vm::Habits::LACKS_CONSTRUCTOR);
        }
        return None;
    };
    let constructor = Constructor {
        shape: class.shape,
        defaults: Vec::new(),
        prepare: None,
        keeps_arguments,
        initialiser: Some(initialiser),
    };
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
    if let ([object], true) = (arguments, class == TYPE.get(cx) && keywords.0.is_none()) {
        return Ok(type_of(cx, object).value().clone());
    }
    let call = |cx: &mut Cx, callee: &Value, first: Option<&Value>| {
        if keywords.0.is_none()
            || callee.payload::<Function>().is_none_or(|it| it.code.builtin.is_none_or(|it| it.takes_keywords))
        {
            return cx.call_with_keywords(&PYTHON, callee, first, arguments, keywords.0.as_ref());
        }
        let mut named = keywords.pairs(cx);
        // A builtin `__new__` leaves the keywords that it does not know to a program's `__init__`, and the reverse.
        let code = callee
            .payload::<Function>()
            .map(|it| it.code)
            .filter(|code| !named.is_empty() && code.builtin.is_some_and(|it| !it.takes_keywords));
        if let Some(code) = code
            && let Some(other) = lookup(cx, class, if code.proto.name == "__new__" { "__init__" } else { "__new__" })
            && other.payload::<Function>().is_none_or(|other| other.code.builtin.is_none())
        {
            named.retain(|(name, _)| code.parameter_for(0, Some(name)).is_some());
        }
        cx.call_from(&PYTHON, callee, Arguments::new(first.into_iter().chain(arguments)).with_named(named))
    };
    let new = lookup(cx, class, "__new__").unwrap_or(Value::NULL);
    let new = match new.payload::<Wrapped>() {
        None if new.payload::<Function>().is_some() => new,
        Some(wrapped) if Type::of(&new) == Some(descriptor::STATIC_METHOD.get(cx)) => wrapped.0.cloned(cx),
        _ => attribute::bind(cx, &new, None, class)?,
    };
    let instance = call(cx, &new, Some(class.value()))?;
    let own = type_of(cx, &instance);
    if own.is_mixed {
        cx.liaison().instance_made(cx, &instance)?;
    }
    // `__new__` has judged the arguments, which leaves nothing to `object.__init__`.
    let is_judged = ClassInfo::definition(class).is_some() || (own == class && Type::from_value(&instance).is_none());
    let initialiser = if is_judged { overridden(cx, own, "__init__") } else { lookup(cx, own, "__init__") };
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
    any_class_within(cx, classes, 0, test)
}

fn any_class_within(
    cx: &mut Cx,
    classes: &Value,
    depth: usize,
    test: &mut dyn FnMut(&mut Cx, &Value) -> Result<bool>,
) -> Result<bool> {
    const DEEPEST: usize = 10_000;
    let united = classes.payload::<crate::types::alias::Union>().map(|union| &union.0);
    let Some(classes) = crate::unbox(classes).as_tuple().or(united) else { return test(cx, classes) };
    if depth == DEEPEST {
        return Err(cx.fault(creole_vm::Fault::TooDeep));
    }
    cx.check_depth()?;
    classes.iter().try_fold(false, |found, class| Ok(found || any_class_within(cx, class, depth + 1, test)?))
}

/// The bases of something that only acts as a class.
fn stated_bases(cx: &mut Cx, class: &Value) -> Result<Option<Tuple>> {
    Ok(attribute::find(cx, class, &"__bases__".into())?.and_then(|bases| bases.as_tuple().cloned()))
}

fn states_descent(cx: &mut Cx, derived: &Value, class: &Value) -> Result<bool> {
    cx.check_depth()?;
    if derived.is(class) {
        return Ok(true);
    }
    let bases = stated_bases(cx, derived)?.unwrap_or_default();
    bases.iter().try_fold(false, |found, base| Ok(found || states_descent(cx, base, class)?))
}

fn counts_as(cx: &mut Cx, own: &'static Type, wanted: &'static Type) -> bool {
    own.ruler != wanted.language && cx.liaison().counts_as(cx, own, wanted)
}

/// `type.__instancecheck__`.
pub(crate) fn is_plain_instance(cx: &mut Cx, value: &Value, class: &Value) -> Result<bool> {
    let own = type_of(cx, value);
    let Some(wanted) = Type::from_value(class) else {
        if stated_bases(cx, class)?.is_none() {
            bail!(cx, TYPE_ERROR, "isinstance() arg 2 must be a type, a tuple of types, or a union");
        }
        return attribute::find(cx, value, &"__class__".into())?
            .map_or(Ok(false), |stated| states_descent(cx, &stated, class));
    };
    if own.is_subtype(wanted) || counts_as(cx, own, wanted) {
        return Ok(true);
    }
    let may_pose = value.as_object().is_some()
        && (overridden(cx, own, "__class__").is_some() || overridden(cx, own, "__getattribute__").is_some());
    let stated = if may_pose { attribute::find(cx, value, &"__class__".into())? } else { None };
    Ok(stated.as_ref().and_then(Type::from_value).is_some_and(|stated| stated.is_subtype(wanted)))
}

/// `type.__subclasscheck__`.
pub(crate) fn is_plain_subclass(cx: &mut Cx, derived: &Value, class: &Value) -> Result<bool> {
    match (Type::from_value(derived), Type::from_value(class)) {
        (Some(derived), Some(class)) => Ok(derived.is_subtype(class) || counts_as(cx, derived, class)),
        (None, _) if stated_bases(cx, derived)?.is_none() => {
            bail!(cx, TYPE_ERROR, "issubclass() arg 1 must be a class")
        }
        (_, None) if stated_bases(cx, class)?.is_none() => {
            bail!(cx, TYPE_ERROR, "issubclass() arg 2 must be a class, a tuple of classes, or a union")
        }
        _ => states_descent(cx, derived, class),
    }
}

type Test = fn(&mut Cx, &Value, &Value) -> Result<bool>;

fn ask(cx: &mut Cx, class: &Value, hook: &'static str, subject: &Value, usual: Test) -> Result<bool> {
    let metatype = type_of(cx, class);
    let Some(hook) = overridden(cx, metatype, hook) else { return usual(cx, subject, class) };
    protocol::call_member(cx, &hook, class, std::slice::from_ref(subject))
        .and_then(|result| protocol::truth(cx, &result))
}

/// `isinstance`.
pub fn is_instance(cx: &mut Cx, value: &Value, classes: &Value) -> Result<bool> {
    let own = type_of(cx, value).value();
    if own.is(classes) {
        return Ok(true);
    }
    any_class(cx, classes, &mut |cx, class| {
        Ok(own.is(class) || ask(cx, class, "__instancecheck__", value, is_plain_instance)?)
    })
}

/// `issubclass`.
pub fn is_subclass(cx: &mut Cx, derived: &Value, classes: &Value) -> Result<bool> {
    any_class(cx, classes, &mut |cx, class| ask(cx, class, "__subclasscheck__", derived, is_plain_subclass))
}
