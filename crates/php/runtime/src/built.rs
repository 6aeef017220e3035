//! Classes that a program builds. A skeleton in PHP declares the members, and the composer of declared classes puts it
//! together with the relatives and the functions that the program has given.

use crate::sources::Sources;
use crate::{PHP, Source, closure, compose, errors, include, names, session, throw, variance};
use creole_bytecode::{DeclaredParameter, MemberPlan, Modifiers, Proto, Relation};
use creole_heap::{HashMap, Str, Value};
use creole_vm::{Cx, FrameRef, Function, Linked, Result, Type};
use std::cell::{Cell, RefCell};

/// About how many bytes a class takes for each of its methods, and for itself.
const WEIGHT: usize = 4096;

/// What a class is made of, besides its skeleton.
#[derive(Clone)]
pub struct Parts {
    pub relatives: Vec<(Relation, &'static Type)>,
    /// Functions that [`can_be_method`], by the names of the skeleton's methods.
    pub methods: Vec<(Str, Value)>,
}

#[derive(Default)]
struct Builds {
    /// The frame of the builtin that is compiling or composing, and what it has given.
    current: Cell<Option<FrameRef>>,
    methods: RefCell<Vec<(Str, Value)>>,
    /// The last class of each skeleton.
    made: RefCell<HashMap<usize, (Parts, &'static Type)>>,
}

/// Does some compiling or composing for the running builtin, whose complaints are then thrown rather than fatal.
pub fn catchably<T>(cx: &mut Cx, work: impl FnOnce(&mut Cx) -> T) -> T {
    let current = &cx.state::<Builds>().current;
    let (outer, result) = (current.replace(cx.current_frame()), work(cx));
    current.set(outer);
    result
}
pub(crate) fn is_composing(cx: &mut Cx) -> bool {
    cx.state::<Builds>().current.get().is_some_and(|frame| Some(frame) == cx.current_frame())
}

/// Whether a value is a closure of PHP's, or a function that is written in another language.
pub fn can_be_method(value: &Value) -> bool {
    let is_written =
        |it: &Function| it.code.builtin.is_none() && (it.code.language != &PHP || closure::is_literal(it.code));
    value.payload().is_some_and(is_written)
}

/// What a function captures, except a closure's `$this` and class.
fn own_captures(function: &Function) -> &[Value] {
    let captures = function.captures();
    &captures[..captures.len().saturating_sub(if function.code.language == &PHP { 2 } else { 0 })]
}

impl Parts {
    fn is_same(&self, cx: &Cx, other: &Self) -> bool {
        let are_same = |left: &[Value], right: &[Value]| {
            let is_same = |(left, right): (&Value, &Value)| {
                left.is(right) || left.as_str().is_some_and(|it| Some(it) == right.as_str())
            };
            left.len() == right.len() && left.iter().zip(right).all(is_same)
        };
        let is_same_method = |((_, left), (_, right)): (&(Str, Value), &(Str, Value))| {
            left.payload::<Function>().zip(right.payload::<Function>()).is_some_and(|(left, right)| {
                std::ptr::eq(left.code.proto, right.code.proto)
                    && std::ptr::eq(left.code.unit(), right.code.unit())
                    && are_same(own_captures(left), own_captures(right))
                    && are_same(left.defaults.get(cx), right.defaults.get(cx))
            })
        };
        self.relatives == other.relatives && self.methods.iter().zip(&other.methods).all(is_same_method)
    }
}

/// Another language's function, declared as PHP's checks and Reflection need it.
fn with_declaration(proto: &Proto, takes_receiver: bool) -> Proto {
    let mut declared = proto.clone();
    let listed = proto.signature.parameters.iter().skip(takes_receiver.into());
    let parameters =
        listed.map(|it| DeclaredParameter { name: it.name.clone(), optional: it.optional, ..Default::default() });
    declared.declaration.parameters = parameters.collect();
    declared
}

/// The function that was given for a method of the class that is being built, and its declaration.
pub(crate) fn method_for(
    cx: &mut Cx,
    class: &'static Type,
    member: &MemberPlan,
) -> Result<Option<(Value, (&'static Linked, &'static Proto))>> {
    let own = class.meta::<crate::class::Class>().map_or(&[][..], |meta| &meta.plan.members);
    if !is_composing(cx) || !own.as_ptr_range().contains(&std::ptr::from_ref(member)) {
        return Ok(None);
    }
    let given = cx.state::<Builds>().methods.borrow().iter().find(|(name, _)| *name == *member.name).cloned();
    let Some(given) = given.as_ref().and_then(|(_, function)| function.payload::<Function>()) else { return Ok(None) };
    cx.prepare(given.code)?;
    let (unit, is_shared, count) = (given.code.unit(), member.modifiers.has(Modifiers::SHARED), given.captures().len());
    let proto = if given.code.language == &PHP {
        let (this, class) = (count.wrapping_sub(2), count.wrapping_sub(1));
        given.code.proto.with_receiver(&[this, class][is_shared.into()..])
    } else if is_shared {
        with_declaration(given.code.proto, false).with_receiver(&[])
    } else {
        Some(with_declaration(given.code.proto, true))
    };
    let Some(mut proto) = proto else { throw!(cx, "CompileError", "Method {} has too many variables", member.name) };
    (proto.name, proto.qualified_name) = (member.name.clone(), format!("{}::{}", class.name, member.name));
    (proto.declaration.is_shared, proto.flags.drops_foreign_surplus) = (is_shared, true);
    let (code, mut captures) =
        (unit.code_of(cx, Box::leak(Box::new(proto)), Some(class)), own_captures(given).to_vec());
    captures.resize(count, Value::UNSET);
    let (method, mut defaults) = (cx.function(code, captures), given.defaults.cloned(cx));
    if is_shared && !defaults.is_empty() {
        defaults.insert(0, Value::UNSET);
    }
    method.payload::<Function>().inspect(|method| method.defaults.set(cx, defaults));
    Ok(Some((method, (unit, code.proto))))
}

fn compose_and_declare(cx: &mut Cx, unit: &'static Linked, parts: Parts) -> Result<&'static Type> {
    let (plan, made) = (compose::plan_at(cx, unit, 0)?, &cx.state::<Builds>().made);
    let (name, key) = (names::restored(&plan.name), std::ptr::from_ref(unit).addr());
    if let Some(known) = names::declared(cx, names::CLASSES, &name) {
        throw!(cx, "CompileError", "{}", names::redeclaration(&name, &known, &known));
    }
    let earlier = made.borrow().get(&key).map(|(other, class)| other.is_same(cx, &parts).then_some(*class));
    if let Some(None) = earlier {
        cx.state::<Sources>().waste.update(|waste| waste + WEIGHT * (1 + parts.methods.len()));
    }
    let class = earlier.flatten().map_or_else(|| compose::compose(cx, unit, plan, &parts.relatives), Ok)?;
    // The checks may meet its name in a type.
    names::declare(cx, names::CLASSES, &name, class.value().clone())?;
    variance::verify(cx, class, true).inspect_err(|_| {
        names::cell(cx, names::CLASSES, &name).set(cx, Value::UNSET);
        session(cx).declared.retain(|(space, own)| *space != names::CLASSES || *own != name);
    })?;
    made.borrow_mut().insert(key, (parts, class));
    Ok(class)
}

/// Declares the class that a skeleton and its parts make. The same ones give the same type in every environment.
pub fn build(cx: &mut Cx, skeleton: &[u8], parts: Parts) -> Result<&'static Type> {
    let (builds, (file, line)) = (cx.state::<Builds>(), errors::location(cx));
    let (outer, path) = (builds.methods.replace(parts.methods.clone()), format!("{file}({line}) : built class"));
    let class = catchably(cx, |cx| {
        let loaded = include::link(cx, Source { starts_in_code: true, ..Source::file(&path, skeleton) })?;
        compose_and_declare(cx, loaded.unit, parts)
    });
    builds.methods.replace(outer);
    class
}
