//! `super`.

use creole_heap::{Locked, Native, Str, Trace, Value};
use creole_vm::{ClassObject, Cx, Found, Keywords, Request, Result, Type, builtins};

use crate::{TypeDef, attribute, bail, protocol, type_of};

/// Empty until it is initialised.
#[derive(Default, Trace)]
pub struct Super {
    after: std::cell::Cell<Option<&'static Type>>,
    /// The receiver, and the class whose ancestors are searched.
    bound: Locked<Option<(Value, &'static Type)>>,
}

pub static SUPER: TypeDef =
    TypeDef { methods: &[Methods::BUILTINS], getters: &[Getters::BUILTINS], ..TypeDef::with_payload::<Super>("super") };

fn next_member(cx: &Cx, after: &Type, start: &'static Type, name: &Str) -> Option<Value> {
    let mut later = start.ancestors().iter().skip_while(|ancestor| **ancestor != after).skip(1);
    later.find_map(|ancestor| ancestor.members.get(cx, name)).cloned()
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

/// What `callee().name` finds in a method of a class, if the callee is `super` and that is a plain function. It takes
/// the receiver, unless it is `__new__`.
pub(crate) fn plain_method(
    cx: &mut Cx,
    callee: &Value,
    after: &'static Type,
    receiver: &Value,
    name: &Str,
) -> Option<Value> {
    let as_class = Type::from_value(receiver).filter(|class| class.is_subtype(after));
    let start = as_class.or(Type::of(receiver)).filter(|start| !start.is_mixed && start.language == &crate::PYTHON)?;
    let member = next_member(cx, after, start, name).filter(|_| callee.is(SUPER.get(cx).value()))?;
    if name != "__new__" {
        return Some(member).filter(|member| as_class.is_none() && attribute::is_method(member));
    }
    let function = member
        .payload::<super::descriptor::Wrapped>()
        .filter(|_| Type::of(&member) == Some(super::descriptor::STATIC_METHOD.get(cx)));
    let is_builtin = member.payload::<creole_vm::Function>().is_some() && !attribute::is_method(&member);
    function.map(|wrapped| wrapped.0.cloned(cx)).or(is_builtin.then_some(member))
}

impl Super {
    pub(crate) fn member(&self, cx: &mut Cx, request: Request<'_>) -> Result<Found> {
        if let (Some(after), Some((receiver, start))) = (self.after.get(), self.bound.cloned(cx))
            && request.name != "__class__"
            && let Some(value) = inherited(cx, after, &receiver, start, request.name)?
        {
            return Ok(Found::Value(value));
        }
        attribute::generic(cx, request.receiver, request.name, request.for_call)
    }
}

fn start_for(cx: &mut Cx, after: &'static Type, receiver: &Value) -> Result<&'static Type> {
    let (own, as_class) = (type_of(cx, receiver), Type::from_value(receiver));
    if let Some(start) = as_class.into_iter().chain([own]).find(|start| start.is_subtype(after)) {
        return Ok(start);
    }
    let stated = attribute::find(cx, receiver, &"__class__".into())?;
    if let Some(start) = stated.as_ref().and_then(Type::from_value).filter(|start| start.is_subtype(after)) {
        return Ok(start);
    }
    let given = as_class.map_or_else(|| format!("instance of {}", own.name), |class| format!("type {}", class.name));
    bail!(cx, TYPE_ERROR, "super(type, obj): obj ({given}) is not an instance or subtype of type ({}).", after.name)
}

/// The class and the receiver of the running method, where the compiler could not pass them.
fn implied(cx: &mut Cx) -> Result<(&'static Type, Value)> {
    let Some(frame) = cx.guest_frame().filter(|frame| frame.code().proto.signature.positional() > 0) else {
        bail!(cx, RUNTIME_ERROR, "super(): no arguments")
    };
    let variable = |index: usize| frame.registers(cx)[index].resolve(cx).clone();
    let class = match frame.code().scope {
        // A method of another language's class has no cell for it.
        Some(class) if frame.code().proto.flags.implicit_receiver => Some(class.value().clone()),
        _ => frame.code().proto.locals.iter().position(|name| name == "__class__").map(variable),
    };
    match (variable(0), class) {
        (receiver, _) if receiver.is_unset() => bail!(cx, RUNTIME_ERROR, "super(): arg[0] deleted"),
        (_, None) => bail!(cx, RUNTIME_ERROR, "super(): __class__ cell not found"),
        (_, Some(class)) if class.is_unset() => bail!(cx, RUNTIME_ERROR, "super(): empty __class__ cell"),
        (receiver, Some(class)) => match Type::from_value(&class) {
            Some(class) => Ok((class, receiver)),
            None => bail!(cx, RUNTIME_ERROR, "super(): __class__ is not a type ({})", type_of(cx, &class).name),
        },
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Native<Super>> {
        SUPER.make_as(cx, class, Super::default())
    }

    fn __init__(cx: &mut Cx, this: Native<Super>, arguments: &[Value]) -> Result<()> {
        let (after, receiver) = match arguments {
            [] => implied(cx)?,
            [_, _, _, ..] => bail!(cx, TYPE_ERROR, "super() expected at most 2 arguments, got {}", arguments.len()),
            [after, rest @ ..] => match after.payload::<ClassObject>() {
                Some(after) => (after.0, rest.first().into()),
                None => bail!(cx, TYPE_ERROR, "super() argument 1 must be a type, not {}", type_of(cx, after).name),
            },
        };
        let start = (!receiver.is_null()).then(|| start_for(cx, after, &receiver)).transpose()?;
        this.after.set(Some(after));
        this.bound.set(cx, start.map(|start| (receiver, start)));
        Ok(())
    }

    fn __get__(cx: &mut Cx, this: Native<Super>, instance: Value, _owner: Option<&Value>) -> Result<Value> {
        match this.after.get().filter(|_| !instance.is_null() && this.bound.get(cx).is_none()) {
            Some(after) => {
                protocol::call(cx, Type::of_object(this.object()).value(), &[after.value().clone(), instance])
            }
            None => Ok(this.into()),
        }
    }

    fn __repr__(cx: &mut Cx, this: Native<Super>) -> String {
        let receiver =
            this.bound.get(cx).as_ref().map_or("NULL".into(), |(_, start)| format!("<{} object>", start.name));
        format!("<super: <class '{}'>, {receiver}>", this.after.get().map_or("NULL".into(), |after| after.name.lossy()))
    }
}

#[builtins]
impl Getters {
    fn __thisclass__(this: Native<Super>) -> Option<Value> {
        this.after.get().map(|after| after.value().clone())
    }

    fn __self__(cx: &mut Cx, this: Native<Super>) -> Option<Value> {
        this.bound.cloned(cx).map(|(receiver, _)| receiver)
    }

    fn __self_class__(cx: &mut Cx, this: Native<Super>) -> Option<Value> {
        this.bound.cloned(cx).map(|(_, start)| start.value().clone())
    }
}
