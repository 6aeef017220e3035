//! Attribute lookup, with its descriptors, and the recipes that repeat it.

use crate::class::ClassInfo;
use crate::native::{exact_payload, name, type_name};
use crate::types::descriptor::{self, Getter, SlotMember, Wrapped};
use crate::types::property::{Access, Property};
use crate::types::{class::TYPE, function, module, object::OBJECT};
use crate::{PYTHON, bail, errors, protocol, type_of};
use creole_heap::{Dict, HashMap, HashSet, List, Object, Str, Value};
use creole_vm::{Action, Cx, Found, Function, Raised, Recipe, Request, Result, Type};
use std::cell::RefCell;

/// Past this many names, a class's instances are being asked for arbitrary ones.
const MOST_REMEMBERED: usize = 1024;

/// A box has the access of the code around it.
fn request<'a>(cx: &Cx, receiver: &'a Value, name: &'a Str, for_call: bool) -> Request<'a> {
    let is_guarded = Type::of(receiver).is_some_and(|class| class.is_mixed || class.language != &PYTHON);
    Request {
        receiver,
        name,
        flags: 0,
        for_call,
        scope: is_guarded.then(|| cx.guest_frame()?.code().scope).flatten(),
        language: &PYTHON,
    }
}

/// `getattr`.
pub fn get(cx: &mut Cx, object: &Value, name: &Str) -> Result<Value> {
    cx.find_member(request(cx, object, name, false))?.map(|(value, _)| value).ok_or_else(|| missing(cx, object, name))
}

/// `getattr`, with `None` in place of an `AttributeError`.
pub fn find(cx: &mut Cx, object: &Value, name: &Str) -> Result<Option<Value>> {
    let found = errors::unless(cx, &errors::ATTRIBUTE_ERROR, |cx| cx.find_member(request(cx, object, name, false)))?;
    Ok(found.flatten().map(|(value, _)| value))
}

/// `object.name(*arguments)`.
pub fn call_method(cx: &mut Cx, object: &Value, method: &'static str, arguments: &[Value]) -> Result<Value> {
    let method = name(cx, method);
    match cx.find_member(request(cx, object, &method, true))? {
        Some((function, true)) => protocol::call_with(cx, &function, object, arguments),
        Some((callee, false)) => protocol::call(cx, &callee, arguments),
        None => Err(missing(cx, object, &method)),
    }
}

/// `setattr`, or `delattr` for an unset value.
pub fn set(cx: &mut Cx, object: &Value, name: &Str, value: Value) -> Result<()> {
    let request = request(cx, object, name, false);
    if value.is_unset() { cx.store_member(request, value).map(drop) } else { cx.assign_member(request, value) }
}

/// The names of an object's own attributes and of its class's members; or of a class's own and inherited members.
pub fn names(cx: &mut Cx, object: &Value) -> List {
    let class = Type::from_value(object).unwrap_or_else(|| type_of(cx, object));
    let own = object
        .as_object()
        .filter(|_| ClassInfo::has_dict(class))
        .map(|object| object.attributes(cx))
        .unwrap_or_default();
    let members = class.ancestors().iter().flat_map(|ancestor| ancestor.members.pairs(cx));
    let mut seen = HashSet::default();
    let names = own.into_iter().chain(members).map(|(name, _)| name);
    names.filter(|name| name.as_str().is_none_or(|name| seen.insert(name.clone()))).collect()
}

pub fn missing(cx: &mut Cx, object: &Value, name: &Str) -> Raised {
    let message = match (Type::from_value(object), module::name_of(cx, object)) {
        (Some(class), _) => format!("type object '{}' has no attribute '{name}'", class.name),
        (_, Some(module)) => format!("module '{module}' has no attribute '{name}'"),
        _ if object.tag() == creole_bytecode::Tag::DictView
            && crate::types::list::LIST.get(cx).members.get(cx, name).is_some() =>
        {
            format!("'dict' object has no attribute '{name}' ({})", crate::advice::ARRAYS_ARE_DICTS)
        }
        _ => format!("'{}' object has no attribute '{name}'", type_name(cx, object)),
    };
    errors::raise_with(cx, &errors::ATTRIBUTE_ERROR, message, [("name", name.into()), ("obj", object.clone())])
}

/// The first member of that name among a class's ancestors, and the ancestor that has it.
fn inherited(cx: &Cx, class: &'static Type, name: &Str) -> Option<(&'static Type, Value)> {
    let search = || class.find_member(cx, name).map(|(owner, _)| owner);
    let owner = match class.meta::<ClassInfo>().map(|info| info.owners.borrow_mut()) {
        Some(mut known) => known.get(name).copied().unwrap_or_else(|| {
            let owner = search();
            (known.len() < MOST_REMEMBERED).then(|| known.insert(name.clone(), owner));
            owner
        }),
        None => search(),
    }?;
    Some((owner, owner.members.get(cx, name)?.clone()))
}

/// What recipes point to, by address. Each is kept once, however often it is looked up.
#[derive(Default)]
struct Pinned {
    cells: RefCell<HashMap<usize, Action>>,
    values: RefCell<HashMap<(u8, u64), &'static Value>>,
    actions: RefCell<HashMap<(u8, usize, usize), &'static Action>>,
}

fn read_cell(cx: &mut Cx, names: &Dict, name: &Str) -> Action {
    let cell = names.cell(cx, name);
    *cx.state::<Pinned>().cells.borrow_mut().entry(cell.address()).or_insert_with(|| Action::cell(cell))
}

fn unless_hidden(cx: &mut Cx, action: Action) -> Action {
    let address = |value: &Value| std::ptr::from_ref(value).addr();
    let key = match action {
        Action::Cell(cell) => (0, cell.address(), 0),
        Action::Bound(cell, _) => (1, cell.address(), 0),
        Action::Constant(value) => (2, address(value), 0),
        Action::Method(function) => (3, address(function), 0),
        Action::MethodOf(function, class) => (4, address(function), address(class)),
        Action::Bind { member, .. } => (5, address(member), 0),
        _ => return Action::Spilled(None),
    };
    Action::Spilled(Some(
        cx.state::<Pinned>().actions.borrow_mut().entry(key).or_insert_with(|| Box::leak(Box::new(action))),
    ))
}

pub(crate) fn pin(cx: &mut Cx, value: Value) -> &'static Value {
    cx.state::<Pinned>().values.borrow_mut().entry((value.tag() as u8, value.bits())).or_insert_with(|| value.pin())
}

/// A member of a type or of its ancestors, and whether it is another than that of `object` or `type`.
#[inline(always)]
fn special(cx: &mut Cx, class: &'static Type, spelling: &'static str) -> Option<(Value, bool)> {
    let known = class.meta::<ClassInfo>().and_then(|info| info.lookups.get(spelling));
    known.unwrap_or_else(|| search_special(cx, class, spelling))
}

#[cold]
fn search_special(cx: &mut Cx, class: &'static Type, spelling: &'static str) -> Option<(Value, bool)> {
    let (name, roots) = (name(cx, spelling), [OBJECT.get(cx), TYPE.get(cx)]);
    let found = class.find_member(cx, &name).map(|(owner, member)| (member.clone(), !roots.contains(&owner)));
    class.meta::<ClassInfo>().inspect(|info| info.lookups.insert(spelling, found.clone()));
    found
}

/// A member of a type or of its ancestors.
#[inline]
pub fn lookup(cx: &mut Cx, class: &'static Type, spelling: &'static str) -> Option<Value> {
    special(cx, class, spelling).map(|(member, _)| member)
}

/// A special method, unless it is the one that `object` or `type` defines.
#[inline]
pub fn overridden(cx: &mut Cx, class: &'static Type, spelling: &'static str) -> Option<Value> {
    special(cx, class, spelling).and_then(|(member, is_own)| is_own.then_some(member))
}

/// Whether a class's member is a function that takes the instance first.
#[inline]
pub fn is_method(member: &Value) -> bool {
    member.payload::<Function>().is_some_and(|function| function::binds(function.code))
}

fn has(cx: &mut Cx, member: &Value, special: &'static str) -> bool {
    Type::of(member).is_some_and(|class| lookup(cx, class, special).is_some())
}

fn is_data_descriptor(cx: &mut Cx, member: &Value) -> bool {
    member.payload::<Property>().is_some()
        || member.payload::<Getter>().is_some()
        || member.payload::<SlotMember>().is_some()
        || !is_method(member) && (has(cx, member, "__set__") || has(cx, member, "__delete__"))
}

pub(crate) fn is_plain(cx: &mut Cx, member: &Value) -> bool {
    !is_method(member) && !has(cx, member, "__get__") && !is_data_descriptor(cx, member)
}

/// What a class's member gives when it is read through an instance, or through the class if there is none.
pub fn bind(cx: &mut Cx, member: &Value, instance: Option<&Value>, class: &'static Type) -> Result<Value> {
    if is_method(member) {
        return Ok(
            instance.map_or_else(|| member.clone(), |instance| function::bound(cx, member.clone(), instance.clone()))
        );
    }
    if let (Some(getter), Some(instance)) = (member.payload::<Getter>(), instance) {
        return getter.read(cx, instance);
    }
    if let (Some(property), Some(instance)) = (exact_payload::<Property>(member), instance) {
        return property.run(cx, Access::Get, instance, &[]);
    }
    if let Some(wrapped) =
        member.payload::<Wrapped>().filter(|_| Type::of(member) == Some(descriptor::CLASS_METHOD.get(cx)))
    {
        return Ok(function::bound(cx, wrapped.0.cloned(cx), class.value().clone()));
    }
    match Type::of(member).and_then(|own| lookup(cx, own, "__get__")) {
        Some(get) => protocol::call(cx, &get, &[member.clone(), instance.cloned().into(), class.value().clone()]),
        None => Ok(member.clone()),
    }
}

fn recipe(action: Action, watches: &[&'static Type], name: &Str) -> Recipe {
    Recipe { action, assumes: watches.iter().map(|class| class.watch(name)).collect() }
}

/// A recipe for a member that reads the same every time: a plain value, or a static method.
fn constant_member(cx: &mut Cx, owner: &'static Type, member: &Value, name: &Str) -> Option<Action> {
    if Type::of(member) == Some(descriptor::STATIC_METHOD.get(cx)) {
        let function = member.payload::<Wrapped>()?.0.cloned(cx);
        return Some(Action::Constant(pin(cx, function)));
    }
    is_plain(cx, member).then(|| read_cell(cx, &owner.members, name))
}

/// `type.__getattribute__`, after the metaclass's data descriptors.
fn class_member(
    cx: &mut Cx,
    class: &'static Type,
    metatype: &'static Type,
    name: &Str,
    [defers, for_call]: [bool; 2],
) -> Result<Option<Found>> {
    let Some((owner, member)) = inherited(cx, class, name) else {
        return Ok(None);
    };
    let action = if is_method(&member) {
        Some(read_cell(cx, &owner.members, name))
    } else {
        constant_member(cx, owner, &member, name)
    };
    Ok(Some(match action {
        Some(action) => Found::Recipe(recipe(action, &[class, metatype], name)),
        None if defers
            && for_call
            && let Some(action) = class_method(cx, &member, class) =>
        {
            Found::Recipe(recipe(action, &[class, metatype], name))
        }
        None if defers => Found::Recipe(recipe(binding(cx, member, false), &[class, metatype], name)),
        None => Found::Value(bind(cx, &member, None, class)?),
    }))
}

fn binding(cx: &mut Cx, member: Value, to_instance: bool) -> Action {
    Action::Bind { member: pin(cx, member), to_instance }
}

fn class_method(cx: &mut Cx, member: &Value, class: &'static Type) -> Option<Action> {
    let wrapped = member.payload::<Wrapped>().filter(|_| Type::of(member) == Some(descriptor::CLASS_METHOD.get(cx)))?;
    let function = Some(wrapped.0.cloned(cx)).filter(|it| it.payload::<Function>().is_some())?;
    Some(Action::MethodOf(pin(cx, function), class.value()))
}

/// The function that a property, or an attribute of a builtin type, is read with.
fn getter(cx: &mut Cx, member: &Value) -> Option<Action> {
    let of_property = || Some(exact_payload::<Property>(member)?.function(cx, Access::Get));
    let function = member.payload::<Getter>().map(|getter| getter.get.clone()).or_else(of_property)?;
    function
        .payload::<Function>()
        .is_some_and(|it| it.code.language == &PYTHON)
        .then(|| Action::Getter(pin(cx, function)))
}

/// A recipe for a name that is nowhere. Only so many are made, since each leaves a watch in the class.
fn absence(classes: &[&'static Type], name: &Str, is_spilled: bool) -> Found {
    let is_remembered =
        |class: &&Type| class.meta::<ClassInfo>().is_some_and(|info| info.owners.borrow().contains_key(name));
    let action = if is_spilled { Action::Spilled(Some(&Action::Absent)) } else { Action::Absent };
    if classes.iter().all(is_remembered) { Found::Recipe(recipe(action, classes, name)) } else { Found::Missing }
}

fn own_attribute(cx: &mut Cx, object: &Object, class: &'static Type, name: &Str) -> Option<Found> {
    if let Some(slot) = object.shape().slot_of(name) {
        return Some(Found::Recipe(recipe(Action::Slot { slot: slot as u32, ties: true }, &[class], name)));
    }
    let names = object.spilled(cx)?.clone();
    let value = names.get(cx, name)?.clone();
    let is_alone_in_shape = object.shape().root().address() != class.shape.address();
    Some(if is_alone_in_shape {
        Found::Recipe(recipe(read_cell(cx, &names, name), &[class], name))
    } else {
        Found::Value(value)
    })
}

/// `object.__getattribute__` and `type.__getattribute__`.
pub fn generic(cx: &mut Cx, receiver: &Value, name: &Str, for_call: bool) -> Result<Found> {
    search(cx, receiver, name, for_call, false)
}

/// With `defers`, a descriptor is left for the recipe to run, so the caller cannot catch what it raises.
fn search(cx: &mut Cx, receiver: &Value, name: &Str, for_call: bool, defers: bool) -> Result<Found> {
    let class = type_of(cx, receiver);
    let member = inherited(cx, class, name);
    if let Some((_, member)) =
        member.as_ref().filter(|(_, member)| is_data_descriptor(cx, member) && has(cx, member, "__get__"))
    {
        return Ok(match member.payload::<SlotMember>().filter(|slot| class.is_subtype(slot.owner)) {
            Some(slot) => Found::Recipe(recipe(Action::Slot { slot: slot.index as u32, ties: true }, &[class], name)),
            None if defers => {
                let action = getter(cx, member).unwrap_or_else(|| binding(cx, member.clone(), true));
                Found::Recipe(recipe(action, &[class], name))
            }
            None => Found::Value(bind(cx, member, Some(receiver), class)?),
        });
    }
    let own = match (Type::from_value(receiver), receiver.as_object()) {
        (Some(own_class), _) => class_member(cx, own_class, class, name, [defers, for_call])?,
        (_, Some(object)) => own_attribute(cx, object, class, name),
        _ => None,
    };
    let (as_class, is_spilled) =
        (Type::from_value(receiver), receiver.as_object().is_some_and(|it| it.shape().is_spilled()));
    let (owner, member) = match (own, member) {
        (Some(Found::Value(_)), _) if defers && is_spilled && as_class.is_none() => {
            return Ok(Found::Recipe(recipe(Action::Spilled(None), &[class], name)));
        }
        (Some(own), _) => return Ok(own),
        (None, Some(member)) => member,
        (None, None) if defers && receiver.as_cell().is_none() => {
            return Ok(
                as_class.map_or_else(|| absence(&[class], name, is_spilled), |own| absence(&[own, class], name, false))
            );
        }
        (None, None) => return Ok(Found::Missing),
    };
    // A shape that lists every attribute proves that the instance does not hide the member. Any other must be asked.
    let action = (as_class.is_none() && (defers || !is_spilled)).then(|| {
        constant_member(cx, owner, &member, name)
            .or_else(|| action_for(cx, (owner, &member), class, name, [defers, for_call]))
    });
    Ok(match action.flatten() {
        Some(action) if is_spilled => Found::Recipe(recipe(unless_hidden(cx, action), &[class], name)),
        Some(action) => Found::Recipe(recipe(action, &[class], name)),
        None if for_call && is_method(&member) => Found::Method(member),
        None => Found::Value(bind(cx, &member, Some(receiver), class)?),
    })
}

/// How the instances of a class get a member that binds to them.
fn action_for(
    cx: &mut Cx,
    (owner, member): (&'static Type, &Value),
    class: &'static Type,
    name: &Str,
    [defers, for_call]: [bool; 2],
) -> Option<Action> {
    match member.payload::<Function>() {
        _ if for_call && is_method(member) => Some(Action::Method(pin(cx, member.clone()))),
        _ if !defers => None,
        // A recipe that held a program's function would keep it alive, which a weak reference to it could tell.
        Some(function) if function.code.builtin.is_none() => match read_cell(cx, &owner.members, name) {
            Action::Cell(cell) if is_method(member) => Some(Action::Bound(cell, function::METHOD.get(cx).shape)),
            _ => None,
        },
        _ => class_method(cx, member, class).filter(|_| for_call).or_else(|| Some(binding(cx, member.clone(), true))),
    }
}

/// `object.__getattribute__`, as a value.
pub fn generic_get(cx: &mut Cx, receiver: &Value, name: &Str) -> Result<Value> {
    let found = generic(cx, receiver, name, false)?;
    value_of(cx, found, receiver).ok_or_else(|| missing(cx, receiver, name))
}

/// The value that a lookup found, without any site.
pub fn value_of(cx: &mut Cx, found: Found, receiver: &Value) -> Option<Value> {
    let value = match found {
        Found::Value(value) => value,
        Found::Recipe(Recipe { action: Action::Slot { slot, .. }, .. }) => {
            receiver.as_object()?.slots(cx)[slot as usize].resolve(cx).clone()
        }
        Found::Recipe(Recipe { action: Action::Cell(cell), .. }) => cell.get(cx).clone(),
        Found::Recipe(Recipe { action: Action::Constant(value), .. }) => value.clone(),
        _ => return None,
    };
    value.if_set().cloned()
}

/// Given a class's `__getattribute__` and a request for a call: what to call with any instance and the arguments.
pub type MethodFinder = fn(&mut Cx, &Value, Request<'_>) -> Result<Option<Value>>;

fn through_hook(cx: &mut Cx, hook: &Value, class: &'static Type, request: Request<'_>) -> Result<Found> {
    if let Some(finder) = cx.state::<crate::State>().method_finder.get().filter(|_| request.for_call)
        && let Some(method) = finder(cx, hook, request)?
    {
        return Ok(Found::Recipe(recipe(Action::Method(pin(cx, method)), &[class], request.name)));
    }
    protocol::call_member(cx, hook, request.receiver, &[request.name.into()]).map(Found::Value)
}

pub(crate) fn member(cx: &mut Cx, request: Request<'_>) -> Result<Found> {
    let (receiver, class) = (request.receiver, type_of(cx, request.receiver));
    if let Some(parent) = receiver.payload::<crate::types::super_object::Super>() {
        return parent.member(cx, request);
    }
    if let Some(found) = crate::array_view::own_member(cx, request) {
        return Ok(found);
    }
    let fallback = lookup(cx, class, "__getattr__");
    let defers = fallback.is_none() && request.language == &PYTHON && request.flags == 0 && !class.is_mixed;
    let attempt = |cx: &mut Cx| match overridden(cx, class, "__getattribute__") {
        Some(hook) => through_hook(cx, &hook, class, request),
        None => search(cx, receiver, request.name, request.for_call, defers),
    };
    let Some(fallback) = fallback else { return attempt(cx) };
    let is_empty = |cx: &Cx, found: &Found| match found {
        Found::Recipe(Recipe { action: Action::Slot { slot, .. }, .. }) => {
            receiver.as_object().is_none_or(|it| it.slots(cx)[*slot as usize].is_unset())
        }
        other => matches!(other, Found::Missing),
    };
    match errors::unless(cx, &errors::ATTRIBUTE_ERROR, attempt)? {
        Some(found) if !is_empty(cx, &found) => Ok(found),
        Some(_) if module::has_nothing_more(cx, &fallback, receiver, request.name) => Ok(Found::Missing),
        _ => protocol::call_member(cx, &fallback, receiver, &[request.name.into()]).map(Found::Value),
    }
}

pub(crate) fn set_member(cx: &mut Cx, receiver: &Value, name: &Str, value: Value) -> Result<Option<Recipe>> {
    let class = type_of(cx, receiver);
    match overridden(cx, class, if value.is_unset() { "__delattr__" } else { "__setattr__" }) {
        Some(hook) if value.is_unset() => protocol::call_member(cx, &hook, receiver, &[name.into()]).map(|_| None),
        Some(hook) => protocol::call_member(cx, &hook, receiver, &[name.into(), value]).map(|_| None),
        None => generic_set(cx, receiver, name, value),
    }
}

/// `object.__setattr__` and `type.__setattr__`, or their `__delattr__` for an unset value.
pub fn generic_set(cx: &mut Cx, receiver: &Value, name: &Str, value: Value) -> Result<Option<Recipe>> {
    let class = type_of(cx, receiver);
    let store = |slot: usize| Action::Store { slot: slot as u32, if_unset: true, if_set: true, accepts: None };
    let member = inherited(cx, class, name).map(|(_, member)| member);
    if let Some(member) = member.as_ref().filter(|member| is_data_descriptor(cx, member)) {
        let (special, arguments) = if value.is_unset() {
            ("__delete__", vec![receiver.clone()])
        } else {
            ("__set__", vec![receiver.clone(), value])
        };
        if protocol::call_special(cx, member, special, &arguments)?.is_none() {
            bail!(cx, ATTRIBUTE_ERROR, "{special}");
        }
        return Ok(member
            .payload::<SlotMember>()
            .filter(|slot| class.is_subtype(slot.owner))
            .map(|slot| recipe(store(slot.index), &[class], name)));
    }
    if let Some(target) = Type::from_value(receiver) {
        return crate::class::set_member(cx, target, name, value).map(|()| None);
    }
    let Some(object) = receiver.as_object().filter(|_| ClassInfo::has_dict(class)) else {
        match member {
            Some(_) => bail!(cx, ATTRIBUTE_ERROR, "'{}' object attribute '{name}' is read-only", class.name),
            None => bail!(
                cx,
                ATTRIBUTE_ERROR,
                "'{}' object has no attribute '{name}' and no __dict__ for setting new attributes",
                class.name
            ),
        }
    };
    if value.is_unset() {
        return object.spill(cx).remove(cx, name).map(|_| None).ok_or_else(|| missing(cx, receiver, name));
    }
    let before = object.shape();
    object.set_attribute(cx, name, value);
    let (shape, is_new) = (object.shape(), object.shape().address() != before.address());
    let action =
        shape.slot_of(name).map(|slot| if is_new { Action::Extend { slot: slot as u32, shape } } else { store(slot) });
    Ok(action.or(before.is_spilled().then_some(Action::StoreSpilled)).map(|action| recipe(action, &[class], name)))
}

/// `getattr`, for a name that is spelled in Rust.
pub fn named(cx: &mut Cx, object: &Value, spelling: &'static str) -> Result<Value> {
    let name = name(cx, spelling);
    get(cx, object, &name)
}
