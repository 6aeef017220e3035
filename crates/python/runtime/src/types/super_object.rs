//! `super`.

use crate::{TypeDef, attribute, bail, type_of};
use creole_heap::{Native, Str, Trace, Value};
use creole_vm::{Cx, Found, Request, Result, Type, builtins};

#[derive(Trace)]
pub struct Super {
    after: &'static Type,
    receiver: Value,
    /// The class whose ancestors are searched.
    start: &'static Type,
}

pub static SUPER: TypeDef = TypeDef { methods: &[Methods::BUILTINS], ..TypeDef::with_payload::<Super>("super") };

fn next_member(cx: &Cx, after: &Type, start: &'static Type, name: &Str) -> Option<Value> {
    let later = start.ancestors().iter().skip_while(|ancestor| **ancestor != after).skip(1);
    later.into_iter().find_map(|ancestor| ancestor.members.get(cx, name)).cloned()
}

/// The first member of that name among the ancestors of `start` that follow `after`, bound to the receiver.
pub(crate) fn inherited(
    cx: &mut Cx,
    after: &Type,
    receiver: &Value,
    start: &'static Type,
    name: &Str,
) -> Result<Option<Value>> {
    let instance = Some(receiver).filter(|receiver| !receiver.is(start.value()));
    next_member(cx, after, start, name).map(|member| attribute::bind(cx, &member, instance, start)).transpose()
}

impl Super {
    pub(crate) fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Found> {
        match inherited(cx, self.after, &self.receiver, self.start, request.name)?
            .filter(|_| request.name != "__class__")
        {
            Some(value) => Ok(Found::Value(value)),
            None => attribute::generic(cx, request.receiver, request.name, request.for_call),
        }
    }
}

#[builtins]
impl Methods {
    fn __new__(
        cx: &mut Cx,
        class: &Value,
        after: Option<Native<creole_vm::ClassObject>>,
        receiver: Option<Value>,
    ) -> Result<Native<Super>> {
        let (Some(after), Some(receiver)) = (after.map(|after| after.0), receiver) else {
            bail!(cx, RUNTIME_ERROR, "super(): no arguments")
        };
        let own = type_of(cx, &receiver);
        let Some(start) = Type::from_value(&receiver).into_iter().chain([own]).find(|start| start.is_subtype(after))
        else {
            bail!(
                cx,
                TYPE_ERROR,
                "super(type, obj): obj (instance of {}) is not an instance or subtype of type ({}).",
                own.name,
                after.name
            )
        };
        SUPER.make_as(cx, class, Super { after, receiver, start })
    }

    fn __init__(_this: &Value, _arguments: &[Value]) {}
}
