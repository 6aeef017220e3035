//! `foreach` over the properties of an object, which sees the changes that its body makes.

use crate::class::{self, Hook};
use crate::{callable, compose, lazy, property, restore, scope};
use creole_heap::{Locked, Native, Object, PayloadKind, Str, Trace, Value};
use creole_vm::{Cx, Result, Type};
use std::cell::{Cell, OnceCell};

#[derive(Trace)]
pub(crate) struct PropertiesLoop {
    object: Object,
    scope: Option<&'static Type>,
    /// Counts the declared slots, and then the dynamic properties.
    position: Cell<usize>,
    pub key: Locked<Value>,
}

#[derive(Default)]
struct LoopType(OnceCell<&'static Type>);

impl PropertiesLoop {
    pub fn start(cx: &mut Cx, object: &Object) -> Result<Native<Self>> {
        lazy::initialised(cx, object)?;
        let class = cx
            .state::<LoopType>()
            .0
            .get_or_init(|| compose::hidden_type(cx, "InternalIterator", PayloadKind::of::<Self>()));
        Ok(Object::with(
            class.shape,
            Self { object: object.clone(), scope: scope::class(cx), position: Cell::new(0), key: Locked::default() },
        ))
    }

    /// The first dynamic property at or after a position among them, with its own position.
    fn dynamic(cx: &Cx, object: &Object, position: usize) -> Option<(usize, Str)> {
        let Some(names) = object.spilled(cx) else {
            return Some((position, object.shape().added().get(position)?.clone()));
        };
        let mut entries = std::iter::successors(names.at(cx, position), |(at, ..)| names.at(cx, at + 1));
        entries.find_map(|(at, name, _)| Some((at, name.as_str()?.clone())))
    }

    pub fn next(&self, cx: &mut Cx) -> Result<Option<Value>> {
        let real = lazy::initialised(cx, &self.object)?;
        let class = Type::of_object(&real);
        let declared = class::members(cx, class).map_or(0, |members| members.slots.len());
        loop {
            let position = self.position.replace(self.position.get() + 1);
            let own = class::members(cx, class).and_then(|members| members.slots.get(position).copied());
            let (name, value) = match own {
                Some(own) if restore::is_hidden(own) || !own.is_visible(self.scope) => continue,
                Some(own)
                    if !property::declared(cx, class, &own.name, self.scope)
                        .is_some_and(|meant| std::ptr::eq(meant, own)) =>
                {
                    continue;
                }
                Some(own) if let Some(hook) = own.hook(Hook::Get) => {
                    (own.name.clone(), callable::call(cx, hook.function, &[(&self.object).into()])?)
                }
                Some(own) => (own.name.clone(), real.slots(cx)[position].resolve(cx).clone()),
                None => {
                    let Some((at, name)) = Self::dynamic(cx, &real, position - declared) else { return Ok(None) };
                    self.position.set(declared + at + 1);
                    if property::declared(cx, class, &name, self.scope)
                        .is_some_and(|it| matches!(it.storage, class::Storage::Slot(_)))
                    {
                        continue;
                    }
                    (Str::new(restore::unmangle(&name).1), real.attribute(cx, &name).cloned().unwrap_or_default())
                }
            };
            if !value.is_unset() {
                self.key.set(cx, name.into());
                return Ok(Some(value));
            }
        }
    }
}
