//! `_abc`: what `ABCMeta` knows of each class. Types live as long as the worker, so it needs no weak references.

use creole_heap::{HashMap, List, Native, Str, Trace, Tuple, Untraced, Value};
use creole_python_runtime::class::{self, ClassInfo, Collection};
use creole_python_runtime::types::{object, set};
use creole_python_runtime::{ModuleDef, TypeDef, attribute, bail, iteration, mapping, protocol, type_of};
use creole_vm::{ClassObject, Cx, Result, Type, builtins};
use std::cell::{Cell, RefCell};

pub static MODULE: ModuleDef = ModuleDef { functions: &[Functions::BUILTINS], ..ModuleDef::new("_abc") };

#[derive(Default, Trace)]
struct Knowledge {
    registered: List,
    /// For each class that was asked about, the number of registrations when it was refused; none if it passed.
    verdicts: Untraced<RefCell<HashMap<u64, Option<i64>>>>,
}

static KNOWLEDGE: TypeDef =
    TypeDef { module: "_abc", is_final: true, ..TypeDef::with_payload::<Knowledge>("_abc_data") };

#[derive(Default)]
struct Registrations(Cell<i64>);

type Class = Native<ClassObject>;

fn knowledge(cx: &mut Cx, class: &Class) -> Result<Native<Knowledge>> {
    let found = class.0.members.find(cx, "_abc_impl").and_then(|it| it.as_object()?.native());
    found.ok_or_else(|| attribute::missing(cx, class.0.value(), &"_abc_impl".into()))
}

fn verdict(cx: &mut Cx, known: &Knowledge, derived: &Value) -> Option<bool> {
    let refused_at = *known.verdicts.borrow().get(&derived.bits())?;
    refused_at.map_or(Some(true), |count| (count == cx.state::<Registrations>().0.get()).then_some(false))
}

fn is_abstract(cx: &mut Cx, member: &Value) -> Result<bool> {
    attribute::find(cx, member, &"__isabstractmethod__".into())?.map_or(Ok(false), |mark| protocol::truth(cx, &mark))
}

fn mark_collection(class: &'static Type, kind: Collection) {
    let is_text = ["str", "bytes", "bytearray"]
        .iter()
        .any(|name| ClassInfo::definition(class).is_some_and(|it| it.name == *name));
    class.meta::<ClassInfo>().filter(|_| !is_text).inspect(|info| info.collection.set(Some(kind)));
}

fn decide(cx: &mut Cx, class: &Class, known: &Knowledge, derived: &Class) -> Result<bool> {
    let subject = derived.0.value();
    let answer = attribute::call_method(cx, class.0.value(), "__subclasshook__", std::slice::from_ref(subject))?;
    if let Some(answer) = answer.as_bool() {
        return Ok(answer);
    } else if !object::is_not_implemented(&answer) {
        bail!(cx, ASSERTION_ERROR, "__subclasshook__ must return either False, True, or NotImplemented");
    } else if derived.0.is_subtype(class.0) {
        return Ok(true);
    }
    let children = attribute::call_method(cx, class.0.value(), "__subclasses__", &[])?;
    let Some(children) = children.as_list() else { bail!(cx, TYPE_ERROR, "__subclasses__() must return a list") };
    let others = [known.registered.items(cx), children.items(cx)].concat();
    others.iter().try_fold(false, |found, other| Ok(found || class::is_subclass(cx, subject, other)?))
}

#[builtins]
impl Functions {
    fn get_cache_token(cx: &mut Cx) -> i64 {
        cx.state::<Registrations>().0.get()
    }

    fn _abc_init_(cx: &mut Cx, class: Class) -> Result<()> {
        let (mut names, own) = (Vec::new(), class.0.value());
        for (name, member) in class.0.members.pairs(cx) {
            names.extend(is_abstract(cx, &member)?.then_some(name));
        }
        for base in ClassInfo::bases(class.0) {
            let Some(inherited) = attribute::find(cx, base.value(), &"__abstractmethods__".into())? else { continue };
            for name in iteration::collect(cx, &inherited)?.iter().filter_map(Value::as_str) {
                let member = attribute::find(cx, own, name)?.into();
                names.extend(is_abstract(cx, &member)?.then(|| name.into()));
            }
        }
        let frozen = set::FROZEN_SET.value(cx);
        let (names, known) =
            (protocol::call(cx, &frozen, &[Tuple::new(names).into()])?, KNOWLEDGE.make(cx, Knowledge::default()));
        attribute::set(cx, own, &"__abstractmethods__".into(), names)?;
        attribute::set(cx, own, &"_abc_impl".into(), known.into())?;
        let flags = mapping::remove(cx, &class.0.members, &"__abc_tpflags__".into())?
            .and_then(|flags| flags.as_int())
            .unwrap_or(0);
        match [Collection::Sequence, Collection::Mapping]
            .into_iter()
            .filter(|&kind| flags & kind as i64 != 0)
            .collect::<Vec<_>>()[..]
        {
            [] => {}
            [kind] => mark_collection(class.0, kind),
            _ => bail!(cx, TYPE_ERROR, "__abc_tpflags__ cannot be both Py_TPFLAGS_SEQUENCE and Py_TPFLAGS_MAPPING"),
        }
        Ok(())
    }

    fn _abc_register_(cx: &mut Cx, class: Class, derived: Value) -> Result<Value> {
        let Some(other) = Type::from_value(&derived) else { bail!(cx, TYPE_ERROR, "Can only register classes") };
        if class::is_subclass(cx, &derived, class.0.value())? {
            return Ok(derived);
        } else if class::is_subclass(cx, class.0.value(), &derived)? {
            bail!(cx, RUNTIME_ERROR, "Refusing to create an inheritance cycle");
        }
        knowledge(cx, &class)?.registered.push(cx, &derived);
        cx.state::<Registrations>().0.update(|count| count + 1);
        ClassInfo::collection(class.0).inspect(|&kind| mark_collection(other, kind));
        Ok(derived)
    }

    fn _abc_instancecheck_(cx: &mut Cx, class: Class, instance: &Value) -> Result<bool> {
        let (known, own) = (knowledge(cx, &class)?, type_of(cx, instance).value());
        let stated = if protocol::foreign(instance).is_some() {
            own.clone()
        } else {
            attribute::find(cx, instance, &"__class__".into())?.unwrap_or_else(|| own.clone())
        };
        if let Some(answer) = verdict(cx, &known, own).filter(|_| stated.is(own)) {
            return Ok(answer);
        }
        let mut ask = |derived: &Value| {
            attribute::call_method(cx, class.0.value(), "__subclasscheck__", std::slice::from_ref(derived))
                .and_then(|it| protocol::truth(cx, &it))
        };
        Ok(ask(&stated)? || (!stated.is(own) && ask(own)?))
    }

    fn _abc_subclasscheck_(cx: &mut Cx, class: Class, derived: &Value) -> Result<bool> {
        let Some(other) = derived.as_object().and_then(|it| it.native()) else {
            bail!(cx, TYPE_ERROR, "issubclass() arg 1 must be a class")
        };
        let known = knowledge(cx, &class)?;
        if let Some(answer) = verdict(cx, &known, derived) {
            return Ok(answer);
        }
        let answer = decide(cx, &class, &known, &other)?;
        known.verdicts.borrow_mut().insert(derived.bits(), (!answer).then(|| Self::get_cache_token(cx)));
        Ok(answer)
    }

    fn _get_dump_(cx: &mut Cx, class: Class) -> Result<Tuple> {
        let (registered, absent) = (knowledge(cx, &class)?.registered.clone(), Str::from("(not kept)"));
        Ok(Tuple::new([registered.into(), (&absent).into(), absent.into(), Value::int(Self::get_cache_token(cx))]))
    }

    fn _reset_registry_(cx: &mut Cx, class: Class) -> Result<()> {
        knowledge(cx, &class).map(|known| known.registered.items_mut(cx).clear())
    }

    fn _reset_caches_(cx: &mut Cx, class: Class) -> Result<()> {
        knowledge(cx, &class).map(|known| known.verdicts.borrow_mut().clear())
    }
}
