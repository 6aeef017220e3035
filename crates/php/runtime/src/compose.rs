//! Composing a class from its declaration, parent, interfaces and traits.
//!
//! The same declaration with the same relatives gives the same type, in every environment of the worker.

use crate::class::{self, Class, Members, Method, Property, Storage};
use crate::errors::fatal_at;
use crate::names::{self, lowercase};
use crate::{NativeClass, PHP, State, callable, throw};
use creole_bytecode::{ClassPlan, Initial, MemberKind, MemberPlan, Modifiers, Relation, Tags};
use creole_heap::{Array, PayloadKind, Str, Value};
use creole_vm::{Accepts, ClassObject, Cx, Linked, Raised, Result, Type, TypeBuilder, builtins};

/// The names that another language gives the special methods.
const FOREIGN_NAMES: [(&str, &str); 4] =
    [("__init__", "__construct"), ("__del__", "__destruct"), ("__str__", "__toString"), ("__call__", "__invoke")];

/// A member, with the unit that declares it.
#[derive(Clone)]
struct Declared {
    unit: &'static Linked,
    plan: &'static MemberPlan,
    name: Str,
    modifiers: Modifiers,
}

fn refuse(cx: &mut Cx, unit: &Linked, plan: &ClassPlan, message: String) -> Raised {
    fatal_at(cx, "Fatal error", &message, format!("{} on line {}", unit.unit.path, plan.line))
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
pub(crate) fn hidden_type(cx: &mut Cx, name: &str, payload: PayloadKind) -> &'static Type {
    let mut builder = TypeBuilder::new(&PHP, name);
    builder.payload = payload;
    builder.compose(Some(metatype(cx))).expect("it has no parents")
}

/// The class that a unit declares. With `if_ready`, gives `None` instead of loading a relative that is not declared.
pub(crate) fn class_of(
    cx: &mut Cx,
    unit: &'static Linked,
    index: usize,
    if_ready: bool,
) -> Result<Option<&'static Type>> {
    let (plan, mut relatives) = (&unit.unit.classes[index], Vec::new());
    for (relation, links) in &plan.parents {
        let kind = ["Class", "Interface", "Trait"][*relation as usize];
        match cx.resolve(unit, links, !if_ready)?.and_then(|(_, cell)| Type::from_value(cell.get(cx))) {
            Some(relative) => relatives.push((*relation, relative)),
            None if if_ready => return Ok(None),
            None => throw!(
                cx,
                "Error",
                "{kind} \"{}\" not found",
                links.iter().find(|it| it.space == names::CLASSES).map_or("", |it| &it.name)
            ),
        }
    }
    let composed = &cx.state::<State>().composed;
    let key = (
        std::ptr::from_ref(unit) as usize,
        index,
        relatives.iter().map(|(_, relative)| relative.shape.address()).collect(),
    );
    if let Some(&known) = composed.borrow().get(&key) {
        return Ok(Some(known));
    }
    let class = compose(cx, unit, index, &relatives)?;
    composed.borrow_mut().insert(key, class);
    Ok(Some(class))
}

fn check_relative(plan: &ClassPlan, relation: Relation, relative: &Type) -> Option<String> {
    let (own, other, is) = (&plan.name, &relative.name, |kind| class::modifiers(relative).has(kind));
    Some(match relation {
        Relation::Extends if is(Modifiers::INTERFACE) => format!("Class {own} cannot extend interface {other}"),
        Relation::Extends if is(Modifiers::TRAIT) => format!("Class {own} cannot extend trait {other}"),
        Relation::Extends if is(Modifiers::FINAL) => format!("Class {own} cannot extend final class {other}"),
        Relation::Implements if !is(Modifiers::INTERFACE) => {
            format!("{own} cannot implement {other} - it is not an interface")
        }
        Relation::Uses if !is(Modifiers::TRAIT) => format!("{own} cannot use {other} - it is not a trait"),
        _ => return None,
    })
}

/// The members that a class declares, after those that its traits give it.
fn declared_members(unit: &'static Linked, plan: &'static ClassPlan, traits: &[&'static Type]) -> Vec<Declared> {
    let mut members = Vec::new();
    for used in traits {
        let Some(meta) = used.meta::<Class>() else { continue };
        let is_used = |name: &String| used.name.eq_ignore_ascii_case(name.as_bytes());
        for mut member in declared_members(meta.source.0, &meta.source.0.unit.classes[meta.source.1], &meta.traits) {
            let rules = plan.aliases.iter().filter(|rule| {
                member.plan.kind == MemberKind::Method && member.plan.name.eq_ignore_ascii_case(&rule.method)
            });
            for rule in rules.clone().filter(|rule| rule.from.as_ref().is_none_or(is_used)) {
                let modifiers = rule.visibility.map_or(member.modifiers, |new| {
                    member.modifiers.without(Modifiers::PRIVATE | Modifiers::PROTECTED) | new
                });
                match &rule.new_name {
                    Some(name) => members.push(Declared { name: name.into(), modifiers, ..member.clone() }),
                    None => member.modifiers = modifiers,
                }
            }
            if !rules.flat_map(|rule| &rule.instead_of).any(is_used) {
                members.push(member);
            }
        }
    }
    let readonly = |member: &MemberPlan| {
        Modifiers::READONLY.when(plan.modifiers.has(Modifiers::READONLY) && member.kind == MemberKind::Attribute)
    };
    members.extend(plan.members.iter().map(|plan| Declared {
        unit,
        plan,
        name: (&plan.name).into(),
        modifiers: plan.modifiers | readonly(plan),
    }));
    members
}

fn takes_slot(member: &Declared) -> bool {
    member.plan.kind == MemberKind::Attribute && !member.modifiers.has(Modifiers::SHARED)
}

/// What a class inherits. Of a parent of another language, that is its functions.
fn inherited(cx: &Cx, parent: Option<&'static Type>, interfaces: &[&'static Type]) -> Members {
    let own = parent.and_then(|parent| parent.ancestors().iter().find_map(|ancestor| ancestor.meta::<Class>()));
    let mut members = own.map(|meta| meta.members.cloned(cx)).unwrap_or_default();
    for &owner in
        parent.iter().flat_map(|parent| parent.ancestors().iter().rev()).filter(|ancestor| ancestor.language != &PHP)
    {
        let is_written = |value: &Value| {
            value.payload::<creole_vm::Function>().is_some_and(|function| function.code.builtin.is_none())
        };
        for (name, function) in owner
            .members
            .iter(cx)
            .filter_map(|(name, value)| Some((name.as_str()?, value)))
            .filter(|(_, it)| is_written(it))
        {
            let name = own_spelling(name);
            members.methods.insert(
                lowercase(&name),
                Method { name, function: function.clone(), modifiers: Modifiers::PUBLIC, owner },
            );
        }
    }
    for interface in
        interfaces.iter().filter_map(|interface| interface.meta::<Class>()).map(|meta| meta.members.get(cx))
    {
        members.constants.extend(&interface.constants);
        interface
            .methods
            .iter()
            .for_each(|(key, method)| _ = members.methods.entry(key.clone()).or_insert_with(|| method.clone()));
    }
    members
}

fn own_spelling(name: &Str) -> Str {
    FOREIGN_NAMES.iter().find(|(foreign, _)| name == foreign).map_or_else(|| name.clone(), |&(_, own)| own.into())
}

fn add_method(cx: &mut Cx, members: &mut Members, method: Method) {
    let foreign = FOREIGN_NAMES.iter().find(|(_, own)| method.name.eq_ignore_ascii_case(own.as_bytes()));
    let key = lowercase(&method.name);
    if !method.modifiers.has(Modifiers::ABSTRACT) {
        method.owner.members.set(
            cx,
            foreign.map_or_else(|| method.name.clone(), |&(foreign, _)| foreign.into()),
            &method.function,
        );
    } else if members.methods.get(&key).is_some_and(|known| !known.modifiers.has(Modifiers::ABSTRACT)) {
        return;
    }
    members.methods.insert(key, method);
}

fn add_member(cx: &mut Cx, owner: &'static Type, members: &mut Members, member: Declared) -> Result<()> {
    let Declared { unit, plan, ref name, modifiers } = member;
    if plan.kind == MemberKind::Method {
        let (Initial::Function(index) | Initial::Defined(index, _)) = plan.initial else { return Ok(()) };
        let code = unit.code(cx, index, Some(owner))?;
        let mut function = cx.function(code, Vec::new());
        if let Initial::Defined(_, link) = &plan.initial {
            callable::call(cx, &function, &[])?;
            function = cx.link_cell(unit, link).get(cx).clone();
        }
        add_method(cx, members, Method { name: own_spelling(name), function, modifiers, owner });
        return Ok(());
    }
    let storage = match members
        .properties
        .get(name)
        .filter(|known| known.owner == owner || !known.modifiers.has(Modifiers::PRIVATE))
    {
        _ if !takes_slot(&member) => Storage::Cell(cx.environment_slot(), false.into()),
        Some(Property { storage: Storage::Slot(slot), .. }) => Storage::Slot(*slot),
        _ => Storage::Slot(members.slots.len()),
    };
    let (constraint, name) = (plan.constraint.as_ref(), cx.intern(name));
    let accepts = Accepts::new(constraint.map_or(Tags::PLAIN, |constraint| constraint.tags));
    let property = &*Box::leak(Box::new(Property {
        name,
        kind: plan.kind,
        modifiers,
        owner,
        constraint,
        accepts,
        unit,
        initial: &plan.initial,
        storage,
    }));
    match property.storage {
        Storage::Slot(slot) if slot < members.slots.len() => members.slots[slot] = property,
        Storage::Slot(_) => members.slots.push(property),
        Storage::Cell(..) => {}
    }
    match plan.kind {
        MemberKind::Attribute => _ = members.properties.insert(property.name.clone(), property),
        _ => {
            members.constants.retain(|known| known.name != property.name);
            members.constants.push(property);
        }
    }
    Ok(())
}

fn add_native_methods(cx: &mut Cx, owner: &'static Type, members: &mut Members, native: &NativeClass) {
    for (table, modifiers) in [(native.methods, Modifiers::PUBLIC), (native.static_methods, Modifiers::SHARED)] {
        for builtin in table {
            let function = cx.builtin(&PHP, builtin, &format!("{}::", owner.name));
            add_method(cx, members, Method { name: builtin.name.into(), function, modifiers, owner });
        }
    }
}

fn missing_methods(plan: &ClassPlan, members: &Members) -> Option<String> {
    let missing = members.methods.values().filter(|method| method.modifiers.has(Modifiers::ABSTRACT));
    let mut missing: Vec<_> = missing.map(|method| format!("{}::{}", method.owner.name, method.name)).collect();
    missing.sort();
    let (count, plural) = (missing.len(), if missing.len() == 1 { "" } else { "s" });
    (count > 0 && !plan.modifiers.has(Modifiers::ABSTRACT | Modifiers::INTERFACE | Modifiers::TRAIT)).then(|| {
        let start = format!(
            "Class {} contains {count} abstract method{plural} and must therefore be declared abstract",
            plan.name
        );
        format!("{start} or implement the remaining method{plural} ({})", missing.join(", "))
    })
}

fn compose(
    cx: &mut Cx,
    unit: &'static Linked,
    index: usize,
    relatives: &[(Relation, &'static Type)],
) -> Result<&'static Type> {
    let plan = &unit.unit.classes[index];
    if let Some(problem) = relatives.iter().find_map(|&(relation, relative)| check_relative(plan, relation, relative)) {
        return Err(refuse(cx, unit, plan, problem));
    }
    let related = |wanted| {
        relatives.iter().filter(|(relation, _)| *relation == wanted).map(|&(_, relative)| relative).collect::<Vec<_>>()
    };
    let (parent, mut interfaces, traits) =
        (related(Relation::Extends).pop(), related(Relation::Implements), related(Relation::Uses));
    let declared = declared_members(unit, plan, &traits);
    if plan.name != "Stringable"
        && !plan.modifiers.has(Modifiers::TRAIT)
        && declared.iter().any(|it| own_spelling(&it.name).eq_ignore_ascii_case(b"__tostring"))
    {
        interfaces.push(names::builtin_class(cx, "Stringable"));
    }
    let is_internal = unit.unit.functions[unit.unit.main as usize].flags.internal;
    let mut natives = cx.state::<State>().host().libraries.iter().flat_map(|library| library.native_classes);
    let native = natives.find(|native| is_internal && native.name == plan.name);
    let mut members = inherited(cx, parent, &interfaces);

    let mut builder = TypeBuilder::new(&PHP, &plan.name);
    builder.payload = native.map_or(PayloadKind::NONE, |native| native.payload);
    builder.numbered = !builder.payload.is::<creole_vm::Function>();
    parent.iter().chain(&interfaces).for_each(|relative| builder.add_parent(relative));
    let mut new_slots = Vec::new();
    for member in declared.iter().filter(|member| takes_slot(member)) {
        let is_inherited =
            |known: &&Property| matches!(known.storage, Storage::Slot(_)) && !known.modifiers.has(Modifiers::PRIVATE);
        if !members.properties.get(&member.name).is_some_and(is_inherited) && !new_slots.contains(&&member.name) {
            new_slots.push(&member.name);
            builder.add_attribute(member.name.clone());
        }
    }
    let fits = parent.is_none_or(|parent| parent.slots.len() == members.slots.len());
    let Some(class) = fits.then(|| builder.compose(Some(metatype(cx)))).flatten() else {
        return Err(refuse(cx, unit, plan, format!("Class {} cannot extend a class with this layout", plan.name)));
    };
    let modifiers = plan.modifiers
        | Modifiers::OPEN.when(parent.is_some_and(|parent| class::modifiers(parent).has(Modifiers::OPEN)));
    class.set_meta(Class { modifiers, parent, traits, members: Default::default(), source: (unit, index) });
    // Its own methods are closures.
    if is_internal && plan.name == "Closure" {
        cx.state::<State>().closure_type.get_or_init(|| class);
    }

    declared.into_iter().try_for_each(|member| add_member(cx, class, &mut members, member))?;
    let cases = NativeClass {
        name: "",
        payload: PayloadKind::NONE,
        methods: &[],
        static_methods: &EnumMethods::BUILTINS[..if class.slots.len() > 1 { 3 } else { 1 }],
    };
    native
        .into_iter()
        .chain(modifiers.has(Modifiers::ENUM).then_some(&cases))
        .for_each(|native| add_native_methods(cx, class, &mut members, native));
    if let Some(problem) = missing_methods(plan, &members) {
        return Err(refuse(cx, unit, plan, problem));
    }
    class.shape.finalized.update(|inherited| inherited || members.methods.contains_key(&Str::from("__destruct")));
    class.meta::<Class>().inspect(|meta| meta.members.set(cx, members));
    Ok(class)
}

fn enum_of(receiver: &Value) -> &'static Type {
    Type::from_value(receiver).or(Type::of(receiver)).expect("a static method takes a class or an object")
}

#[builtins]
impl EnumMethods {
    fn cases(cx: &mut Cx, class: &Value) -> Result<Array> {
        let constants =
            enum_of(class).meta::<Class>().map(|meta| meta.members.get(cx).constants.clone()).unwrap_or_default();
        constants
            .into_iter()
            .filter(|it| it.kind == MemberKind::Case)
            .map(|case| Ok(case.cell(cx)?.get(cx).clone()))
            .collect()
    }

    fn tryFrom(cx: &mut Cx, class: &Value, value: &Value) -> Result<Option<Value>> {
        let (cases, wanted) = (Self::cases(cx, class)?, crate::convert::to_string(cx, value)?);
        let backs =
            |backing: &Value| backing.as_int().map(Str::from_int).as_ref().or(backing.as_str()) == Some(&wanted);
        Ok(cases
            .values()
            .find(|case| case.as_object().and_then(|case| case.slots(cx).get(1)).is_some_and(backs))
            .cloned())
    }

    #[name("from")]
    fn require(cx: &mut Cx, class: &Value, value: &Value) -> Result<Value> {
        match Self::tryFrom(cx, class, value)? {
            Some(case) => Ok(case),
            None => throw!(cx, "ValueError", "{value:?} is not a valid backing value for enum {}", enum_of(class).name),
        }
    }
}
