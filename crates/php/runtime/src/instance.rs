//! Making, copying and destroying instances.

use crate::class::{self, Method, scope_words, visibility_word};
use crate::convert::{self, type_name};
use crate::errors::{Level, warn};
use crate::state::session;
use crate::{PHP, callable, exception, local, member, names, scope, throw};
use creole_bytecode::{Initial, Modifiers};
use creole_heap::{Array, HashMap, Object, Tag, Value};
use creole_vm::{Constructor, Cx, Result, Thrown, Type};
use std::cell::RefCell;

/// Gives a program's class its constants and static properties, ancestors first, as its first instance does.
fn evaluate_statics(cx: &mut Cx, class: &'static Type) -> Result<()> {
    let Some(members) = class::members(cx, class).filter(|_| !class::is_internal(class)) else { return Ok(()) };
    let is_wanted = |it: &&class::Property| matches!(it.storage, class::Storage::Cell(..)) && is_computed(it);
    let mut computed: Vec<_> =
        members.constants.iter().chain(members.properties.values()).copied().filter(is_wanted).collect();
    computed.sort_by_key(|it| it.owner.ancestors().len());
    // The constant whose expression makes this instance is already on its way.
    computed.into_iter().filter(|it| !it.is_being_computed()).try_for_each(|it| it.cell(cx).map(drop))
}

fn is_computed(property: &class::Property) -> bool {
    matches!(property.plan.initial, Initial::Function(_))
}

fn has_computed_defaults(cx: &Cx, class: &Type) -> bool {
    class::members(cx, class).is_some_and(|all| all.slots.iter().any(|it| is_computed(it)))
}

type Defaults = Vec<(usize, Value)>;

fn defaults(cx: &mut Cx, class: &'static Type, is_wanted: impl Fn(&class::Property) -> bool) -> Result<Defaults> {
    evaluate_statics(cx, class)?;
    let (slots, mut defaults) = (class::members(cx, class).map(|it| it.slots.clone()).unwrap_or_default(), Vec::new());
    for (slot, property) in slots.into_iter().enumerate().filter(|(_, property)| is_wanted(property)) {
        defaults.extend(property.first_value(cx)?.if_set().map(|value| (slot, value.clone())));
    }
    Ok(defaults)
}

fn is_exception(class: &Type) -> bool {
    class.shape.plan().payload.is::<Thrown>() && class::derives_from(class, "Throwable")
}

/// On a worker that is reused, the defaults that rest on the environment, by the address of their class's shape.
#[derive(Default)]
struct OwnDefaults(HashMap<usize, std::rc::Rc<Defaults>>);

fn give_own_defaults(cx: &mut Cx, object: &Object) {
    let class = Type::of_object(object);
    for (slot, value) in local::<OwnDefaults>(cx).0.get(&class.shape.address()).cloned().unwrap_or_default().iter() {
        if object.slots(cx)[*slot].is_unset() {
            object.slots_mut(cx)[*slot] = value.clone();
        }
    }
    is_exception(class).then(|| exception::prepare(cx, object));
}

fn plan_construction(cx: &mut Cx, class: &'static Type) -> Result<Constructor> {
    let is_partial = cx.is_reused && has_computed_defaults(cx, class);
    let defaults = defaults(cx, class, |property| !(is_partial && is_computed(property)))?;
    let prepare: Option<fn(&mut Cx, &Object)> =
        if is_partial { Some(give_own_defaults) } else { is_exception(class).then_some(exception::prepare) };
    let initialiser = class::method(cx, class, "__construct").map(|method| method.function.clone());
    Ok(Constructor { shape: class.shape, defaults, prepare, keeps_arguments: false, initialiser })
}

fn refuse_uninstantiable(cx: &mut Cx, class: &'static Type) -> Result<()> {
    let (modifiers, name) = (class::modifiers(class), &class.name);
    match class::kind_word(modifiers) {
        "class" if modifiers.has(Modifiers::ABSTRACT) => {
            throw!(cx, "Error", "Cannot instantiate abstract class {name}")
        }
        "class" if class.shape.plan().payload.has_default() => Ok(()),
        "class" if *name == "Generator" => {
            throw!(cx, "Error", "The \"{name}\" class is reserved for internal use and cannot be manually instantiated")
        }
        "class" if *name == "WeakReference" => {
            throw!(cx, "Error", "Direct instantiation of {name} is not allowed, use {name}::create instead")
        }
        "class" => throw!(cx, "Error", "Instantiation of class {name} is not allowed"),
        kind => throw!(cx, "Error", "Cannot instantiate {kind} {name}"),
    }
}

/// An instance with its default properties, whose constructor has not run.
pub fn blank_instance(cx: &mut Cx, class: &'static Type) -> Result<Object> {
    refuse_uninstantiable(cx, class)?;
    Ok(construction(cx, class)?.0.instantiate(cx))
}

pub fn new_std_class(cx: &mut Cx) -> Object {
    Object::new(names::builtin_class(cx, "stdClass").shape)
}

/// The constructors that are known but may not be used without a check, or not in the next environment.
#[derive(Default)]
pub(crate) struct Constructors {
    /// Each with whether it needs [`OwnDefaults`].
    all: RefCell<HashMap<usize, (&'static Constructor, bool)>>,
    computed: RefCell<Vec<&'static Type>>,
}

impl Constructors {
    /// Forgets the constructors whose defaults were computed from the environment's constants.
    pub fn end_environment(&self, cx: &Cx) {
        for class in self.computed.take() {
            self.all.borrow_mut().remove(&class.shape.address());
            class.invalidate(cx, None);
        }
    }
}

/// A class's constructor, and whether each environment must ask for it again.
fn construction(cx: &mut Cx, class: &'static Type) -> Result<(&'static Constructor, bool)> {
    let (known, key) = (cx.state::<Constructors>(), class.shape.address());
    if !known.all.borrow().contains_key(&key) {
        let (constructor, is_computed) =
            (Box::leak(Box::new(plan_construction(cx, class)?)), has_computed_defaults(cx, class));
        known.all.borrow_mut().insert(key, (constructor, is_computed && cx.is_reused));
        known.computed.borrow_mut().extend((is_computed && !cx.is_reused).then_some(class));
    }
    let (constructor, is_partial) = known.all.borrow()[&key];
    if is_partial && !local::<OwnDefaults>(cx).0.contains_key(&key) {
        let own = defaults(cx, class, is_computed)?;
        local::<OwnDefaults>(cx).0.insert(key, own.into());
    }
    Ok((constructor, is_partial))
}

fn require_visible(cx: &mut Cx, class: &Type, method: &Method, kind: &str) -> Result<()> {
    let (scope, word) = (scope::class(cx), visibility_word(method.modifiers));
    if !method.is_visible(scope) {
        throw!(cx, "Error", "Call to {word} {kind}{}::{}() from {}", class.name, method.name, scope_words(scope));
    }
    Ok(())
}

/// The checks for a class whose instances another language makes.
pub(crate) fn require_instantiable(cx: &mut Cx, class: &'static Type) -> Result<()> {
    if class::modifiers(class).has(Modifiers::ABSTRACT) {
        refuse_uninstantiable(cx, class)?;
    }
    class::method(cx, class, "__construct").map_or(Ok(()), |method| require_visible(cx, method.owner, &method, ""))
}

/// Gives its declared properties their defaults, in an instance that another language has made.
pub fn complete(cx: &mut Cx, object: &Object) -> Result<()> {
    let (constructor, _) = construction(cx, Type::of_object(object))?;
    for (slot, value) in &constructor.defaults {
        if object.slots(cx)[*slot].is_unset() {
            object.slots_mut(cx)[*slot] = value.clone();
        }
    }
    constructor.prepare.inspect(|prepare| prepare(cx, object));
    Ok(())
}

pub(crate) fn constructor(cx: &mut Cx, class: &'static Type) -> Result<&'static Constructor> {
    refuse_uninstantiable(cx, class)?;
    let (constructor, is_partial) = construction(cx, class)?;
    match class::method(cx, class, "__construct").filter(|method| !method.is_visible(None)) {
        Some(method) => require_visible(cx, method.owner, &method, "")?,
        None if is_partial => {}
        None => class.constructor.set(Some(constructor)),
    }
    Ok(constructor)
}

pub fn destruct(cx: &mut Cx, object: &Object) -> Result<()> {
    let class = Type::of_object(object);
    let Some(method) = class::method(cx, class, "__destruct").filter(|_| crate::lazy::state(cx, object).is_none())
    else {
        return Ok(());
    };
    if cx.guest_frame().is_none() && !method.is_visible(None) {
        let subject = format!("Call to {} {}::__destruct()", visibility_word(method.modifiers), class.name);
        return warn(cx, Level::Warning, subject + " from global scope during shutdown ignored");
    }
    require_visible(cx, class, &method, "")?;
    callable::call(cx, method.function, &[object.into()]).map(drop)
}

/// A slot or an element for a copy: a reference stays one only while something else shares it.
pub fn carried(cx: &Cx, stored: &Value) -> Value {
    if stored.tag() == Tag::Ref && stored.count() > 1 { stored } else { stored.resolve(cx) }.clone()
}

/// Runs something during which each readonly property of an object may be written once more.
fn reopened(cx: &mut Cx, object: &Object, work: impl FnOnce(&mut Cx) -> Result<()>) -> Result<()> {
    session(cx).reopened.push((object.address(), Vec::new()));
    let outcome = work(cx);
    session(cx).reopened.pop();
    outcome
}

/// Whether `clone` can copy instances. One with a payload needs a method `.copy`, which takes the original.
pub fn is_cloneable(cx: &Cx, class: &Type) -> bool {
    let payload = class.shape.plan().payload;
    let is_forbidden = class::method(cx, class, "__clone")
        .is_some_and(|it| it.modifiers.has(Modifiers::PRIVATE) && class::is_internal(it.owner));
    class::members(cx, class).is_some()
        && !class::modifiers(class).has(Modifiers::ENUM)
        && !is_forbidden
        && (payload.is::<()>() || (payload.has_default() && class::method(cx, class, ".copy").is_some()))
}

/// `clone`, and then the changes to properties.
pub fn clone(cx: &mut Cx, value: &Value, changes: Option<&Array>) -> Result<Value> {
    let Some(original) = value.as_object().filter(|_| convert::is_object(value)) else {
        throw!(
            cx,
            "TypeError",
            "clone(): Argument #1 ($object) must be of type object, {} given",
            convert::value_name(value)
        )
    };
    let class = Type::of_object(original);
    if callable::is_closure(value) && class.language == &PHP {
        return Ok(crate::closure::copy(cx, value));
    } else if class.ruler != &PHP && !class.is_mixed {
        let copy = cx.liaison().copy(cx, value)?;
        for (name, value) in changes.into_iter().flat_map(Array::iter) {
            let (name, value) = (convert::to_string(cx, &name.into())?, value.resolve(cx).clone());
            crate::member::set(cx, &copy, &name, 0, value)?;
        }
        return Ok(copy);
    } else if !is_cloneable(cx, class) {
        throw!(cx, "Error", "Trying to clone an uncloneable object of class {}", type_name(value));
    }
    let hook = class::method(cx, class, "__clone");
    hook.iter().try_for_each(|method| require_visible(cx, class, method, "method "))?;
    let real = crate::lazy::initialised(cx, original)?;
    let copy = Object::new(class.shape);
    if real != *original {
        let instance = clone(cx, &real.into(), changes)?;
        crate::lazy::stand_for(cx, &copy, instance);
        return Ok(copy.into());
    }
    copy.set_shape(if original.shape().is_spilled() { class.shape } else { original.shape() });
    let slots: Vec<_> = original.slots(cx).iter().map(|slot| carried(cx, slot)).collect();
    copy.slots_mut(cx).iter_mut().zip(slots).for_each(|(slot, value)| *slot = value);
    if let Some(names) = original.spilled(cx).map(|names| names.copy(cx)) {
        // A dict's copy has no references, and PHP's keeps those that are shared.
        for shared in
            member::stored(cx, original).into_iter().filter(|it| it.declared.is_none() && it.value.tag() == Tag::Ref)
        {
            names.set(cx, shared.name, shared.value);
        }
        copy.set_attributes(cx, names);
    }
    crate::typed_reference::hold_all(cx, &copy);
    let result = Value::from(&copy);
    if !class.shape.plan().payload.is::<()>() {
        member::call(cx, &result, ".copy", std::slice::from_ref(value))?;
    }
    if let Some(method) = hook {
        reopened(cx, &copy, |cx| callable::call(cx, method.function, std::slice::from_ref(&result)).map(drop))?;
    }
    reopened(cx, &copy, |cx| {
        changes.into_iter().flat_map(Array::iter).try_for_each(|(name, value)| {
            let (name, value) = (convert::to_string(cx, &name.into())?, value.resolve(cx).clone());
            member::set(cx, &result, &name, 0, value)
        })
    })?;
    Ok(result)
}

/// `(object)`.
pub fn to_object(cx: &mut Cx, value: &Value) -> Result<Object> {
    if let Some(object) = value.as_object().filter(|_| convert::is_object(value)) {
        return Ok(object.clone());
    }
    let object = new_std_class(cx);
    match crate::arrays::as_array(cx, value)? {
        Some(array) => array.iter().try_for_each(|(key, element)| {
            let element = carried(cx, element);
            convert::to_string(cx, &key.into()).map(|name| object.set_attribute(cx, &name, element))
        })?,
        None if value.is_null() => {}
        None => object.set_attribute(cx, &"scalar".into(), value.clone()),
    }
    Ok(object)
}
