//! `foreach` by reference, which sees the changes that its body makes.

use crate::errors::{Level, warn};
use crate::write::{self, Change};
use crate::{arrays, class, compose, convert, generator, iteration, lazy, member, names, scope, throw};
use creole_bytecode::Modifiers;
use creole_heap::{Array, Cell, KeyRef, Locked, Native, Object, PayloadKind, Tag, Trace, Value};
use creole_vm::{Cx, Generator, GeneratorState, Result, Resumed, Resumption, Type, builtins};
use std::cell::OnceCell;

#[derive(Trace)]
struct Walk {
    subject: Cell,
    /// The last key; unset at first.
    key: Locked<Value>,
    /// Where the last element was, and the address of its reference.
    last: std::cell::Cell<(usize, usize)>,
}

#[derive(Default)]
struct WalkType(OnceCell<&'static Type>);

impl Walk {
    /// Where to go on in an array, whose elements may have moved since the last step.
    fn resumption(&self, cx: &Cx, array: &Array) -> usize {
        let (position, address) = self.last.get();
        let Some(key) = KeyRef::of(self.key.get(cx)) else { return 0 };
        let is_last = |element: &Value| element.tag() == Tag::Ref && element.bits() == address as u64;
        if let Some(at) = array.position(key).filter(|_| array.get(key).is_some_and(is_last)) {
            return at + 1;
        }
        let is_in_place = array.at(position).is_none_or(|(at, ..)| at > position);
        let mut all = std::iter::successors(array.at(0), |(at, ..)| array.at(at + 1)).take_while(|_| !is_in_place);
        match (all.find(|(.., element)| is_last(element)), array.packed()) {
            (Some((at, ..)), _) => at + 1,
            (None, Some(_)) => position,
            (None, None) => array.position(key).map_or(position, |at| at + 1),
        }
    }

    fn in_array(&self, cx: &mut Cx) -> Option<Value> {
        let array = self.subject.get(cx).as_array()?;
        let (position, key) =
            array.at(self.resumption(cx, array)).map(|(position, key, _)| (position, Value::from(key)))?;
        let reference = self.subject.get_mut(cx).as_array_mut()?.value_at_mut(position).make_reference();
        self.key.set(cx, key);
        self.last.set((position, reference.address()));
        Some(Value::cell(Tag::Ref, reference))
    }

    /// Goes through another language's container, which is changed in place.
    fn in_container(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let (container, start) =
            (self.subject.get(cx).clone(), self.last.get().0 + usize::from(!self.key.get(cx).is_unset()));
        let next = match container.as_dict() {
            Some(dict) => dict.at(cx, start).map(|(position, key, _)| (position, key.clone())),
            None => (Some(start) < arrays::count(cx, &container)).then(|| (start, start.into())),
        };
        let Some((position, key)) = next else { return Ok(None) };
        let key = crate::PHP.admit(cx, cx.keeper(&container).unwrap_or(&crate::PHP), key)?;
        self.key.set(cx, key.clone());
        self.last.set((position, 0));
        write::write(cx, write::Root::Cell(&self.subject), &[Some(&key)], Change::Refer, true).map(Some)
    }

    fn in_object(&self, cx: &mut Cx, object: &Object) -> Result<Option<Value>> {
        let real = lazy::initialised(cx, object)?;
        let listed = member::reachable(cx, &real, scope::class(cx));
        let last = self.key.get(cx).as_str().map(|name| listed.iter().position(|it| it.name == *name));
        let start = last.map_or(0, |found| found.map_or(self.last.get().0, |at| at + 1));
        let is_there = |it: &member::Listed| {
            !it.value.is_unset() || it.declared.is_some_and(|it| it.hook(class::Hook::Get).is_some())
        };
        let Some((position, next)) = listed.into_iter().enumerate().skip(start).find(|(_, it)| is_there(it)) else {
            return Ok(None);
        };
        if let Some(property) = next.declared.filter(|it| it.modifiers.has(Modifiers::READONLY)) {
            throw!(cx, "Error", "Cannot acquire reference to readonly property {}", property.label());
        }
        let returns_value =
            |hook: &class::Method| hook.source.is_some_and(|(_, proto)| !proto.declaration.returns_reference);
        if let Some(property) = next.declared.filter(|it| it.hook(class::Hook::Get).is_some_and(returns_value)) {
            throw!(cx, "Error", "Cannot create reference to property {}", property.label());
        }
        self.key.set(cx, (&next.name).into());
        self.last.set((position, 0));
        write::in_member(cx, member::request(cx, &object.into(), &next.name, 0), &[], Change::Refer).map(Some)
    }

    fn in_generator(&self, cx: &mut Cx, running: &Native<Generator>) -> Result<Option<Value>> {
        if (!self.key.get(cx).is_unset() || running.state() == GeneratorState::Fresh)
            && let Resumed::Returned(_) = generator::resume(cx, running, Resumption::Send(Value::NULL))?
        {
            return Ok(None);
        }
        let Some((frame, key)) = running.resting_frame().zip(running.code().proto.key_register) else {
            return Ok(None);
        };
        let [key, value] = [key, key + 1].map(|register| frame.registers(cx)[register as usize].clone());
        self.key.set(cx, key);
        Ok(Some(if value.tag() == Tag::Ref { value } else { Value::cell(Tag::Ref, Cell::new(value)) }))
    }
}

/// What a loop by reference goes through in place of an iterator. One of the library has a generator for that.
fn walkable(cx: &mut Cx, value: Value) -> Result<Value> {
    let value = iteration::innermost(cx, value)?;
    let value = crate::restore::ask_library(cx, &value, "__references", &[])?.unwrap_or(value);
    match value.payload::<Generator>() {
        Some(it) if !it.code().proto.declaration.returns_reference => {
            throw!(
                cx,
                "Exception",
                "You can only iterate a generator by-reference if it declared that it yields by-reference"
            )
        }
        None if names::is_instance(&value, "Iterator") => {
            throw!(cx, "Error", "An iterator cannot be used with foreach by reference")
        }
        _ => Ok(value),
    }
}

#[builtins]
impl Extensions {
    #[name("php.walk")]
    fn walk(cx: &mut Cx, reference: &Value) -> Result<Native<Walk>> {
        let (mut subject, value) = (reference.clone().make_reference(), reference.resolve(cx).clone());
        if convert::is_object(&value) {
            subject = Cell::new(walkable(cx, value)?);
        } else if !arrays::is_array(&value) {
            warn(
                cx,
                Level::Warning,
                format!("foreach() argument must be of type array|object, {} given", convert::value_name(&value)),
            )?;
        } else if let creole_heap::Kind::DictView(tie) = value.kind()
            && subject.is_aliasing(cx)
        {
            subject = tie.clone();
        } else if value.tag() != Tag::Array && !subject.is_aliasing(cx) {
            let array = arrays::to_array(cx, &value)?;
            subject.set(cx, array.into());
        }
        let class =
            cx.state::<WalkType>().0.get_or_init(|| compose::hidden_type(cx, "Walk", PayloadKind::of::<Walk>()));
        Ok(Object::with(class.shape, Walk { subject, key: Locked::default(), last: Default::default() }))
    }

    /// A reference to the next element, or unset at the end.
    #[name("php.walk_next")]
    fn next(cx: &mut Cx, walk: Native<Walk>) -> Result<Value> {
        let next = match walk.subject.get(cx).as_object().cloned() {
            Some(object) if let Some(running) = object.native() => walk.in_generator(cx, &running)?,
            Some(object) => walk.in_object(cx, &object)?,
            None if walk.subject.get(cx).tag() != Tag::Array => walk.in_container(cx)?,
            None => walk.in_array(cx),
        };
        Ok(next.unwrap_or_default())
    }

    #[name("php.walk_key")]
    fn key(cx: &mut Cx, walk: Native<Walk>) -> Value {
        walk.key.cloned(cx)
    }
}
