//! What the running code has around it: its class, its `$this` and its variables.

use creole_heap::{Dict, Value};
use creole_vm::{Cx, FrameRef, Linked, Type};

/// A frame's variable, if it is set.
pub fn local<'a>(cx: &'a Cx, frame: FrameRef, name: &str) -> Option<&'a Value> {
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

pub(crate) fn is_constant_expression(code: &creole_vm::Code) -> bool {
    code.proto.flags.inline && code.proto.name == "{constant expression}"
}

pub(crate) fn is_in_constant(cx: &Cx) -> bool {
    cx.frames().next().is_some_and(|frame| is_constant_expression(frame.code()))
}

/// A class as the running constant expression names it, or else by its own name.
pub(crate) fn as_written(cx: &Cx, class: &Type) -> String {
    let text = cx
        .guest_frame()
        .filter(|_| is_in_constant(cx))
        .and_then(|frame| frame.code().unit().unit.source.get(frame.code().proto.position(frame.pc()).span.range()));
    let keyword = ["self", "parent"]
        .into_iter()
        .find(|word| text.is_some_and(|text| text.starts_with(format!("{word}::").as_bytes())));
    keyword.map_or_else(|| crate::class::short_name(class), String::from)
}
