//! What the running code has around it: its class, its `$this` and its variables.

use creole_heap::{Dict, Value};
use creole_vm::{Cx, FrameRef, Linked, Type};

pub(crate) fn local<'a>(cx: &'a Cx, frame: FrameRef, name: &str) -> Option<&'a Value> {
    let index = frame.code().proto.locals.iter().position(|local| local == name)?;
    frame.registers(cx)[index].resolve(cx).if_set()
}

pub fn unit(cx: &Cx) -> &'static Linked {
    cx.guest_frame().expect("compiled code is running").code().unit()
}

/// The class whose private members the running code may use.
pub fn class(cx: &Cx) -> Option<&'static Type> {
    cx.guest_frame()?.code().scope
}

pub fn this(cx: &Cx) -> Option<Value> {
    local(cx, cx.guest_frame()?, "this").cloned()
}

/// A class, or the class of an object.
pub fn class_of(value: &Value) -> Option<&'static Type> {
    Type::from_value(value).or(Type::of(value))
}

/// What `static` stands for.
pub fn called_class(cx: &Cx) -> Option<&'static Type> {
    let frame = cx.guest_frame()?;
    local(cx, frame, "this").or_else(|| local(cx, frame, ".class")).and_then(class_of).or(frame.code().scope)
}

/// The table of the calling function's variables. Only a function that names `compact` or its like has one.
pub fn variables(cx: &Cx) -> Option<Dict> {
    local(cx, cx.guest_frame()?, ".variables")?.as_dict().cloned()
}
