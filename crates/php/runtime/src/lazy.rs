//! Lazy objects: ghosts, which initialise themselves, and proxies, which come to stand for another instance.
//!
//! The record is among the object's dynamic properties, under a key that no name can have. Its lazy slots are unset
//! and its shape is spilled, so every access to one misses the sites and comes here.

use crate::class::{self, Hook, Property, Storage};
use crate::property::{self, Meaning};
use crate::state::session;
use crate::{callable, compose, convert, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Locked, Lookup, Native, Object, PayloadKind, Trace, Value};
use creole_vm::{Cx, Request, Result, Type};
use std::cell::OnceCell;

/// It is an integer that hashes to itself, and is past the number of any slot.
const RECORD: i64 = 1 << 40;

#[derive(Trace)]
pub struct Lazy {
    /// As the program gave it, and as a callee.
    pub initialiser: (Value, Value),
    pub is_proxy: bool,
    /// Whether serializing leaves it lazy.
    pub serializes_as_is: bool,
    /// The real instance of a proxy that is initialised.
    instance: Option<Object>,
    /// The slots whose use initialises it.
    waiting: Locked<Vec<usize>>,
}

#[derive(Clone, Copy)]
pub(crate) enum Access {
    Read,
    Write,
    Unset,
}

#[derive(Default)]
struct RecordType(OnceCell<&'static Type>);

fn position(cx: &Cx, object: &Object) -> Option<usize> {
    if let Lookup::Found(position) = object.spilled(cx)?.lookup(cx, &RECORD.into()) { Some(position) } else { None }
}

#[inline]
pub fn state(cx: &Cx, object: &Object) -> Option<Native<Lazy>> {
    object.spilled(cx)?.value_at(cx, position(cx, object)?).as_object()?.native()
}

/// The real instance behind a proxy that is initialised.
pub fn instance(cx: &Cx, object: &Object) -> Option<Object> {
    state(cx, object)?.instance.clone()
}

/// The record of an object that has yet to be initialised, perhaps behind proxies.
pub fn pending(cx: &Cx, object: &Object) -> Option<Native<Lazy>> {
    std::iter::successors(state(cx, object), |lazy| state(cx, lazy.instance.as_ref()?))
        .find(|lazy| lazy.instance.is_none())
}

fn forget(cx: &mut Cx, object: &Object) {
    position(cx, object).map(|position| object.spill(cx).remove_at(cx, position));
}

fn record(cx: &mut Cx, object: &Object, lazy: Lazy) {
    let class = cx.state::<RecordType>().0.get_or_init(|| compose::hidden_type(cx, "Lazy", PayloadKind::of::<Lazy>()));
    object.spill(cx).add(cx, RECORD as u64, RECORD.into(), Object::with(class.shape, lazy).into());
}

/// Empties an object, and makes it a proxy for an instance.
pub(crate) fn stand_for(cx: &mut Cx, proxy: &Object, instance: Value) {
    proxy.slots_mut(cx).fill(Value::UNSET);
    proxy.spill(cx).clear(cx);
    let (instance, initialiser) = (instance.as_object().cloned(), Default::default());
    record(
        cx,
        proxy,
        Lazy { initialiser, is_proxy: true, serializes_as_is: false, instance, waiting: Locked::default() },
    );
}

fn slots_of(cx: &Cx, class: &Type) -> Vec<&'static Property> {
    class::members(cx, class).map(|members| members.slots.clone()).unwrap_or_default()
}

/// Makes lazy the properties of an object that a class, its own or an ancestor, has.
pub fn begin(
    cx: &mut Cx,
    object: &Object,
    class: &'static Type,
    initialiser: (Value, Value),
    is_proxy: bool,
    serializes_as_is: bool,
) {
    let is_settled = |slot: usize, property: &Property| {
        property.modifiers.has(Modifiers::READONLY) && property.owner != class && !object.slots(cx)[slot].is_unset()
    };
    let slots = slots_of(cx, class).into_iter().enumerate();
    let waiting: Vec<_> = slots
        .filter(|(slot, it)| !it.modifiers.has(Modifiers::VIRTUAL) && !is_settled(*slot, it))
        .map(|(slot, _)| slot)
        .collect();
    waiting.iter().for_each(|&slot| object.slots_mut(cx)[slot] = Value::UNSET);
    object.spill(cx).clear(cx);
    if !waiting.is_empty() {
        record(
            cx,
            object,
            Lazy { initialiser, is_proxy, serializes_as_is, instance: None, waiting: Locked::new(waiting) },
        );
    }
}

/// Takes a slot out of those that initialise the object, and says whether it was among them.
pub fn exempt(cx: &mut Cx, object: &Object, slot: usize) -> bool {
    let Some(lazy) = state(cx, object).filter(|lazy| lazy.waiting.get(cx).contains(&slot)) else { return false };
    lazy.waiting.get_mut(cx).retain(|&other| other != slot);
    lazy.waiting.get(cx).is_empty().then(|| forget(cx, object));
    true
}

pub fn is_waiting(cx: &Cx, object: &Object, slot: usize) -> bool {
    pending(cx, object).is_some_and(|lazy| lazy.waiting.get(cx).contains(&slot))
}

/// Ends an object's laziness without its initialiser: the lazy properties get their defaults.
pub fn settle(cx: &mut Cx, object: &Object) -> Result<()> {
    let Some(lazy) = state(cx, object).filter(|lazy| lazy.instance.is_none()) else { return Ok(()) };
    let properties = slots_of(cx, Type::of_object(object));
    for slot in lazy.waiting.cloned(cx) {
        object.slots_mut(cx)[slot] = properties[slot].first_value(cx)?;
    }
    forget(cx, object);
    Ok(())
}

fn require_compatible(cx: &mut Cx, proxy: &Object, made: &Value) -> Result<()> {
    let class = Type::of_object(proxy);
    let Some(real) = Type::of(made) else {
        throw!(
            cx,
            "TypeError",
            "Lazy proxy factory must return an instance of a class compatible with {}, {} returned",
            class.name,
            convert::type_name(made)
        )
    };
    let owner = |class, name| class::method(cx, class, name).map(|method| method.owner);
    if !class.is_subtype(real)
        || class.slots.len() != real.slots.len()
        || ["__destruct", "__clone"].iter().any(|name| owner(class, name) != owner(real, name))
    {
        throw!(
            cx,
            "TypeError",
            "The real instance class {} is not compatible with the proxy class {}. The proxy must be a instance of the same class as the real \
             instance, or a sub-class with no additional properties, and no overrides of the __destructor or __clone methods.",
            real.name,
            class.name
        );
    } else if made.as_object().is_some_and(|made| made == proxy || state(cx, made).is_some()) {
        throw!(cx, "Error", "Lazy proxy factory must return a non-lazy object");
    }
    Ok(())
}

fn run_initialiser(cx: &mut Cx, object: &Object, lazy: &Lazy) -> Result<()> {
    if lazy.is_proxy {
        forget(cx, object)
    } else {
        settle(cx, object)?
    }
    let made = callable::call(cx, &lazy.initialiser.1, &[object.into()])?;
    if lazy.is_proxy {
        require_compatible(cx, object, &made)?;
        let guards = &mut session(cx).guards;
        let running: Vec<_> = guards.iter().filter(|guard| guard.0 == object.address() as u64).cloned().collect();
        guards.extend(running.into_iter().map(|(_, key, name)| (made.bits(), key, name)));
        stand_for(cx, object, made);
    } else if !made.is_null() {
        throw!(cx, "TypeError", "Lazy object initializer must return NULL or no value");
    }
    Ok(())
}

/// Whether an object's initialiser is running.
pub fn is_initialising(cx: &mut Cx, object: &Object) -> bool {
    session(cx).initialising.contains(&object.address())
}

/// The object that has the properties, once any initialiser has run. One that fails leaves a ghost as it was.
pub fn initialised(cx: &mut Cx, object: &Object) -> Result<Object> {
    let mut object = object.clone();
    while let Some(lazy) = state(cx, &object) {
        if let Some(instance) = &lazy.instance {
            object = instance.clone();
            continue;
        }
        let (slots, attributes) = (object.slots(cx).to_vec(), object.spill(cx).copy(cx));
        session(cx).initialising.push(object.address());
        let outcome = run_initialiser(cx, &object, &lazy);
        session(cx).initialising.retain(|&address| address != object.address());
        if outcome.is_err() && lazy.is_proxy {
            // What the factory has done to the proxy stays.
            object.spill(cx).add(cx, RECORD as u64, RECORD.into(), (&lazy).into());
        } else if outcome.is_err() {
            object.slots_mut(cx).clone_from_slice(&slots);
            object.set_attributes(cx, attributes);
            crate::typed_reference::hold_all(cx, &object);
        }
        outcome?;
    }
    Ok(object)
}

/// Initialises an object if an access needs it, and gives the instance that the access must go to instead, if any.
#[inline]
pub(crate) fn redirect(cx: &mut Cx, request: Request<'_>, object: &Object, access: Access) -> Result<Option<Value>> {
    let Some(lazy) = state(cx, object) else { return Ok(None) };
    let (hook, magic) = match access {
        Access::Read => (Some(Hook::Get), if request.flags & aux::QUIET == 0 { "__get" } else { "__isset" }),
        Access::Write => (Some(Hook::Set), "__set"),
        Access::Unset => (None, "__unset"),
    };
    let needs = match property::meaning(cx, Request { flags: request.flags | aux::QUIET, ..request }, object)? {
        Meaning::Slot(it, _) if it.modifiers.has(Modifiers::VIRTUAL) => false,
        Meaning::Slot(it, _)
            if hook.and_then(|hook| it.hook(hook)).is_some() && !property::is_in_hook(cx, it, object) =>
        {
            false
        }
        Meaning::Slot(Property { storage: Storage::Slot(slot), .. }, _) => {
            lazy.instance.is_some() || lazy.waiting.get(cx).contains(slot)
        }
        Meaning::Dynamic if lazy.instance.as_ref().is_some_and(|real| real.attribute(cx, request.name).is_some()) => {
            true
        }
        Meaning::Dynamic => {
            let guard = property::guard_of(cx, request, magic);
            class::method(cx, Type::of_object(object), magic).is_none() || session(cx).guards.contains(&guard)
        }
        _ => false,
    };
    Ok(needs.then(|| initialised(cx, object)).transpose()?.filter(|real| real != object).map(Value::from))
}
