//! Composing a class from its declaration, parent, interfaces and traits.
//!
//! The same declaration with the same relatives gives the same type, in every environment of the worker.

use crate::class::{self, Class, Members, Storage};
use crate::errors::{Level, fatal_at, warn_at};
use crate::foreign_classes::own_spelling;
use crate::merge::Merger;
use crate::traits::{self, Declared};
use crate::{NativeClass, PHP, State, attributes, inheritance, names, throw};
use creole_bytecode::{ClassPlan, Initial, MemberKind, Modifiers, Relation};
use creole_heap::{HashSet, PayloadKind, Str};
use creole_vm::{ClassObject, Cx, Linked, Raised, Result, Type, TypeBuilder};

/// Room for dynamic properties in the instances of a class that expects them.
const SPARE_SLOTS: usize = 4;

pub(crate) fn refuse(cx: &mut Cx, unit: &Linked, plan: &ClassPlan, message: &str) -> Raised {
    // PHP gives no place for the complaints of its interfaces' own checks.
    let is_placed = !message.contains("must implement interface Traversable");
    fatal_at(cx, Level::CompileError, message, if is_placed { (&unit.unit.path, plan.line) } else { ("Unknown", 0) })
}

/// The type of PHP's classes as values.
fn metatype(cx: &mut Cx) -> &'static Type {
    cx.state::<State>().metatype.get_or_init(|| {
        let mut builder = TypeBuilder::new(&PHP, "class");
        builder.payload = PayloadKind::of::<ClassObject>();
        let metatype = builder.compose(None).expect("it has no parents");
        metatype.instantiate_as(metatype);

        metatype
    })
}

/// A type for objects that programs cannot name.
pub fn hidden_type(cx: &mut Cx, name: &str, payload: PayloadKind) -> &'static Type {
    let mut builder = TypeBuilder::new(&PHP, name);
    builder.payload = payload;
    let class = builder.compose(Some(metatype(cx))).expect("it has no parents");
    if let Some(liaison) = cx.liaison {
        liaison.class_made(cx, class).expect("a class with no ancestors has nothing to object to");
    }
    class
}

/// The class that a unit declares. With `if_ready`, gives `None` instead of loading a relative that is not declared.
pub fn class_of(cx: &mut Cx, unit: &'static Linked, index: usize, if_ready: bool) -> Result<Option<&'static Type>> {
    let (plan, mut relatives) = (&unit.unit.classes[index], Vec::new());
    for (relation, links) in &plan.parents {
        let name = links.iter().find(|it| it.space == names::CLASSES).map_or("", |it| &it.name);
        match (cx.resolve(unit, links, !if_ready)?.and_then(|(_, cell)| Type::from_value(cell.get(cx))), relation) {
            (Some(relative), _) => relatives.push((*relation, relative)),
            (None, _) if if_ready => return Ok(None),
            (None, Relation::Uses) => return Err(refuse(cx, unit, plan, &format!("Trait \"{name}\" not found"))),
            (None, Relation::Extends) => throw!(cx, "Error", "Class \"{name}\" not found"),
            (None, Relation::Implements) => throw!(cx, "Error", "Interface \"{name}\" not found"),
        }
    }
    let (composed, addresses) = (&cx.state::<State>().composed, relatives.iter().map(|(_, it)| it.shape.address()));
    let key = (std::ptr::from_ref(unit) as usize, index, addresses.collect());
    let known = composed.borrow().get(&key).copied();
    if let Some(known) = known {
        rerun_boxes(cx, unit, plan, known)?;
        return Ok(Some(known));
    }
    let class = compose(cx, unit, plan, &relatives)?;
    if plan.modifiers.has(Modifiers::ANONYMOUS) {
        let unique = format!("{}\0{}:{}${:x}", plan.name, unit.unit.path, plan.line, composed.borrow().len());
        class.foreign_name.replace(Some(unique));
    }
    composed.borrow_mut().insert(key, class);
    Ok(Some(class))
}

/// Runs the boxes in the body of a class that an earlier environment has composed, for the names that they import.
fn rerun_boxes(cx: &mut Cx, unit: &'static Linked, plan: &ClassPlan, class: &'static Type) -> Result<()> {
    let defining =
        plan.members.iter().filter_map(|it| if let Initial::Defined { by, .. } = it.initial { Some(by) } else { None });
    let mut boxes: Vec<_> = plan.preludes.iter().copied().chain(defining).collect();
    boxes.dedup();
    if boxes.is_empty() || !crate::session(cx).opened_classes.insert(std::ptr::from_ref(plan).addr()) {
        return Ok(());
    }
    boxes.into_iter().try_for_each(|index| class::evaluate(cx, unit, &Initial::Function(index), Some(class)).map(drop))
}

pub(crate) fn takes_slot(member: &Declared) -> bool {
    member.plan.kind == MemberKind::Attribute && !member.modifiers.has(Modifiers::SHARED)
}

fn check_relatives(plan: &ClassPlan, relatives: &[(Relation, &'static Type)]) -> Option<String> {
    relatives.iter().enumerate().find_map(|(index, entry @ &(relation, relative))| {
        let repeated = (relation == Relation::Implements && relatives[..index].contains(entry)).then(|| {
            let kind = inheritance::capitalised(class::kind_word(plan.modifiers));
            format!("{kind} {} cannot implement previously implemented interface {}", plan.name, relative.name)
        });
        inheritance::relative(plan, relation, relative).or(repeated)
    })
}

fn compose(
    cx: &mut Cx,
    unit: &'static Linked,
    plan: &'static ClassPlan,
    relatives: &[(Relation, &'static Type)],
) -> Result<&'static Type> {
    let related = |wanted| relatives.iter().filter(|it| it.0 == wanted).map(|it| it.1).collect::<Vec<_>>();
    let (parent, mut interfaces, traits) =
        (related(Relation::Extends).pop(), related(Relation::Implements), related(Relation::Uses));
    let flattened = check_relatives(plan, relatives).map_or_else(|| traits::flatten(cx, unit, plan, &traits), Err);
    let flattened = flattened.map_err(|problem| refuse(cx, unit, plan, &problem))?;
    let is_textual = flattened.members.iter().any(|it| own_spelling(&it.name).eq_ignore_ascii_case(b"__tostring"));
    if is_textual && plan.name != "Stringable" && !plan.modifiers.has(Modifiers::TRAIT) {
        interfaces.push(names::builtin_class(cx, "Stringable"));
    }
    let is_internal = class::is_library(unit);
    let mut natives = cx.state::<State>().host().libraries.iter().flat_map(|library| library.native_classes);
    let native: Option<&NativeClass> = natives.find(|native| is_internal && native.name == plan.name);
    let inherited = parent.map(|parent| crate::foreign_classes::members_of(cx, parent)).unwrap_or_default();
    let modifiers =
        plan.modifiers | Modifiers::OPEN.when(parent.is_some_and(|it| class::modifiers(it).has(Modifiers::OPEN)));

    let mut builder = TypeBuilder::new(&PHP, names::restored(&plan.name));
    (builder.payload, builder.numbered) = (native.map_or(PayloadKind::NONE, |native| native.payload), true);
    builder.spare_slots = if modifiers.has(Modifiers::OPEN) { SPARE_SLOTS } else { 0 };
    parent.iter().chain(&interfaces).for_each(|relative| builder.add_parent(relative));
    let reusable = inherited
        .properties
        .values()
        .filter(|it| matches!(it.storage, Storage::Slot(_)) && !it.modifiers.has(Modifiers::PRIVATE));
    let reusable: HashSet<_> = reusable.map(|property| &property.name).collect();
    for member in flattened.members.iter().filter(|it| takes_slot(it) && !modifiers.has(Modifiers::INTERFACE)) {
        (!reusable.contains(&member.name)).then(|| builder.add_attribute(member.name.clone()));
    }
    let fits = parent.is_none_or(|parent| parent.slots.len() == inherited.slots.len());
    let Some(class) = fits.then(|| builder.compose(Some(metatype(cx)))).flatten() else {
        return Err(refuse(cx, unit, plan, &format!("Class {} cannot extend a class with this layout", plan.name)));
    };
    let (declared, members, obligations) = (flattened.members, Default::default(), Default::default());
    class.set_meta(Class { modifiers, parent, traits, members, unit, plan, declared, obligations });
    let meta = class.meta::<Class>().expect("it was just set");

    crate::session(cx).opened_classes.insert(std::ptr::from_ref(plan).addr());
    for &prelude in &plan.preludes {
        class::evaluate(cx, unit, &Initial::Function(prelude), Some(class))?;
    }
    let mut merger = Merger::new(class, meta, inherited);
    merger.add_own(cx, native)?;
    merger.inherit(cx, &interfaces, &flattened.repeated)?;
    let (members, obligations) = merger.finish(cx);
    class.shape.finalized.update(|inherited| inherited || members.methods.contains_key(&Str::from("__destruct")));
    meta.members.set(cx, members);
    cx.liaison.map(|liaison| liaison.class_made(cx, class)).transpose()?;
    if !is_internal {
        meta.obligations.replace(Some(obligations));
        review(cx, class, meta, &flattened.repeated)?;
    }
    Ok(class)
}

/// The checks and warnings for a class of the program that need all its members.
fn review(cx: &mut Cx, class: &'static Type, meta: &'static Class, repeated: &[(Declared, Declared)]) -> Result<()> {
    let (plan, members): (_, &Members) = (meta.plan, meta.members.get(cx));
    let has = |name| members.methods.contains_key(&Str::from(name));
    let is_outdated = class::derives_from(class, "Serializable") && !(has("__serialize") && has("__unserialize"));
    let hooks = || members.properties.values().filter(|it| it.owner == class).find_map(|it| inheritance::hooks(it));
    let problem =
        inheritance::special_interfaces(class, plan).or_else(|| inheritance::enum_magic(plan, members)).or_else(hooks);
    if is_outdated && !plan.modifiers.has(Modifiers::INTERFACE | Modifiers::ABSTRACT) {
        let advice = "Implement __serialize() and __unserialize() instead (or in addition, if support for old PHP versions is necessary)";
        let message = format!("{} implements the Serializable interface, which is deprecated. {advice}", plan.name);
        warn_at(cx, Level::Deprecated, message, (&meta.unit.unit.path, plan.line))?;
    }
    problem.map_or(Ok(()), |problem| Err(refuse(cx, meta.unit, plan, &problem)))?;
    for (later, first) in repeated.iter().filter(|(later, _)| later.plan.kind != MemberKind::Method) {
        traits::disagreement(cx, class, later, first)?
            .map_or(Ok(()), |problem| Err(refuse(cx, meta.unit, plan, &problem)))?;
    }
    for used in meta.traits.iter().filter_map(|used| used.meta::<Class>()) {
        attributes::report_deprecated(
            cx,
            used.unit,
            &used.plan.notes,
            None,
            &format!("Trait {} used by {}", used.plan.name, plan.name),
        )?;
    }
    Ok(())
}
