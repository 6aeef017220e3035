//! Backtraces.
//!
//! A frame is recorded with a first value for its instance (null for none, `true` if it is not kept), and then
//! its arguments. An unset value and an array follow if it has named ones that no parameter took.

use crate::{PHP, class, convert, resource, settings};
use creole_bytecode::{Constant, Instruction, Op};
use creole_heap::{Array, Kind, Object, Value};
use creole_vm::{Code, Cx, FrameRef, Thrown, TraceEntry, Type};

use crate::scope::is_constant_expression;

pub type Frames = Vec<(TraceEntry, Vec<Value>)>;

/// The trace of a fatal error stops here, for it may be of a recursion that used up the memory.
const MAX_FATAL_FRAMES: usize = 10_000;

#[derive(Clone, Copy)]
pub struct Detail {
    pub arguments: bool,
    pub instances: bool,
}

/// Whether the first register of a function is an instance or a class that its signature does not list.
pub fn has_receiver(code: &Code) -> bool {
    code.proto.flags.implicit_receiver || (code.builtin.is_some() && code.proto.qualified_name.contains("::"))
}

/// The name that messages give a function.
pub fn function_name(code: &Code) -> String {
    match code.scope.filter(|_| {
        if code.language == &PHP { !code.proto.flags.top_level } else { code.proto.flags.implicit_receiver }
    }) {
        Some(scope) => format!("{}::{}", scope.name, code.proto.name),
        None => code.proto.qualified_name.clone(),
    }
}

/// The positional arguments of a call, as its parameters hold them now.
pub fn arguments<'a>(cx: &'a Cx, frame: FrameRef) -> impl Iterator<Item = Value> + use<'a> {
    let (code, registers) = (frame.code(), frame.registers(cx));
    let (signature, skipped) = (&code.proto.signature, usize::from(has_receiver(code)));
    let after = registers.get(signature.parameters.len() + usize::from(signature.takes_keywords)..).unwrap_or_default();
    let rest = match after.first().filter(|_| signature.takes_rest) {
        Some(_) if code.builtin.is_some() => after,
        rest => rest.and_then(Value::as_tuple).map_or(cx.surplus(frame), |rest| rest),
    };
    let listed = registers.iter().take(frame.argument_count().min(signature.positional()));
    listed.skip(skipped).chain(rest).map(|value| value.resolve(cx).if_set().into())
}

/// What follows the positional arguments in a record.
fn named_arguments(cx: &Cx, frame: FrameRef) -> Vec<Value> {
    let signature = Some(&frame.code().proto.signature).filter(|signature| signature.takes_keywords);
    let named = signature.and_then(|it| frame.registers(cx).get(it.parameters.len())?.as_dict());
    let mut all = Array::new();
    named
        .iter()
        .flat_map(|named| named.iter(cx))
        .for_each(|(name, value)| _ = name.as_str().map(|name| all.insert(name, value)));
    if all.is_empty() { Vec::new() } else { vec![Value::UNSET, all.into()] }
}

pub fn record(cx: &Cx, frames: impl Iterator<Item = FrameRef>, detail: Detail) -> Frames {
    let describe = |frame: FrameRef| {
        let (code, entry) = (frame.code(), TraceEntry { code: frame.code(), pc: frame.pc() });
        if code.proto.flags.top_level {
            return (entry, Vec::new());
        }
        let receiver = match has_receiver(code) {
            true => frame.registers(cx).first().filter(|_| !code.proto.declaration.is_shared),
            false => code.scope.and_then(|_| crate::scope::local(cx, frame, "this")),
        };
        let instance =
            receiver.map(|it| it.resolve(cx)).filter(|it| it.as_object().is_some() && Type::from_value(it).is_none());
        let instance = instance.map(|it| if detail.instances { it.clone() } else { true.into() });
        (
            entry,
            std::iter::once(instance.into())
                .chain(
                    detail
                        .arguments
                        .then(|| arguments(cx, frame).chain(named_arguments(cx, frame)))
                        .into_iter()
                        .flatten(),
                )
                .collect(),
        )
    };
    frames.map(describe).collect()
}

/// What an exception has been thrown through, except the parts of another language's library that it hides itself.
pub(crate) fn shown_unwound<'a>(cx: &'a Cx, thrown: &'a Thrown) -> impl Iterator<Item = &'a creole_vm::TraceEntry> {
    thrown.unwound.get(cx).iter().filter(|entry| !entry.code.proto.flags.internal || entry.code.language == &crate::PHP)
}

/// The frames of an exception of any language: where it was made, or else what it has been thrown through.
pub(crate) fn of_exception(cx: &Cx, thrown: &Thrown) -> Frames {
    let unwound = || shown_unwound(cx, thrown).map(|&entry| (entry, Vec::new())).collect();
    Some(thrown.origin.cloned(cx)).filter(|origin| !origin.is_empty()).unwrap_or_else(unwound)
}

/// Builtins that only pass a call on, and so have no line in a trace.
pub(crate) fn is_transparent(code: &Code) -> bool {
    code.builtin.is_some_and(|it| {
        it.name.starts_with(['.', '$']) || matches!(it.name, "call_user_func" | "call_user_func_array" | "__destruct")
    })
}

/// The keyword with which a frame is running another file.
fn inclusion(caller: &TraceEntry) -> Option<&'static str> {
    let it = Instruction::at(&caller.code.proto.code, caller.pc).filter(|it| it.op == Op::Extension)?;
    match caller.code.unit().unit.extensions[it.index(1)] {
        "php.eval" => Some("eval"),
        "php.include" => match caller.code.proto.constants.get(it.rest().nth(1)?.constant()?)? {
            Constant::Int(kind) => crate::include::KINDS.get(*kind as usize).copied(),
            _ => None,
        },
        _ => None,
    }
}

fn shown_argument(cx: &mut Cx, code: &Code, index: usize, value: &Value) -> Value {
    let parameters = &code.proto.declaration.parameters;
    let parameter = parameters.get(index).or(parameters.last().filter(|last| last.variadic));
    // A builtin has no attributes.
    let builtin = code.builtin.and_then(|it| it.parameters.get(index + usize::from(has_receiver(code))));
    let is_password = builtin.is_some_and(|it| it.name == "password");
    if !is_password && parameter.is_none_or(|it| it.notes.attribute("SensitiveParameter").is_none()) {
        return value.clone();
    }
    let hidden = Object::new(crate::names::builtin_class(cx, "SensitiveParameterValue").shape);
    hidden.assign(cx, 0, value.clone());
    hidden.into()
}

fn shown_arguments(cx: &mut Cx, code: &Code, values: &[Value]) -> Array {
    let mut parts = values.split(Value::is_unset);
    let mut shown: Array = parts
        .next()
        .into_iter()
        .flatten()
        .enumerate()
        .map(|(index, value)| shown_argument(cx, code, index, value))
        .collect();
    for (name, value) in parts.flatten().filter_map(Value::as_array).flat_map(Array::iter) {
        shown.insert(name, shown_argument(cx, code, usize::MAX, value));
    }
    shown
}

/// The line in a trace for a member's constant expression, which has one if it is not where the program is.
fn constant_expression(entry: &TraceEntry, caller: &TraceEntry) -> Option<Array> {
    let (file, line, mut call) = (caller.code.path()?, caller.position().line, Array::new());
    call.put("file", file);
    call.put("line", line);
    call.put("function", "[constant expression]");
    (entry.code.scope.is_some() && (entry.code.path(), entry.position().line) != (Some(file), line)).then_some(call)
}

/// The calls in recorded frames, as `debug_backtrace` gives them.
pub fn calls(cx: &mut Cx, frames: &[(TraceEntry, Vec<Value>)], with_arguments: bool) -> Array {
    let frames: Vec<_> = frames.iter().filter(|(entry, _)| !is_transparent(entry.code)).collect();
    let mut calls = Array::new();
    for (index, (entry, values)) in frames.iter().enumerate() {
        let mut callers = frames[index + 1..].iter().map(|(caller, _)| caller);
        let (code, caller, mut call) = (entry.code, callers.find(|it| !is_constant_expression(it.code)), Array::new());
        if calls.is_empty() && is_constant_expression(code) {
            caller.and_then(|caller| constant_expression(entry, caller)).map(|call| calls.push(call));
        }
        let (proto, keyword) = (code.proto, caller.and_then(inclusion).filter(|_| code.proto.flags.top_level));
        // What a builtin of PHP's calls is shown, and no other part of a library's own work.
        let is_hiding =
            |it: &creole_vm::Code| it.proto.flags.internal && (it.builtin.is_none() || it.language != &crate::PHP);
        let is_inner = proto.flags.internal && caller.is_some_and(|it| is_hiding(it.code));
        if proto.flags.inline || is_inner || (proto.flags.top_level && keyword.is_none()) {
            continue;
        }
        if let Some(caller) = caller.filter(|caller| !caller.code.proto.flags.internal) {
            call.put("file", caller.code.path().unwrap_or_default());
            call.put("line", caller.position().line);
        }
        if let Some(keyword) = keyword {
            if keyword != "eval" && !calls.is_empty() {
                call.put("args", code.path().into_iter().collect::<Array>());
            }
            call.put("function", keyword);
            calls.push(call);
            continue;
        }
        call.put("function", crate::names::restored(&proto.name));
        let owner = proto.qualified_name.split_once("::").filter(|_| has_receiver(code)).map(|(owner, _)| owner.into());
        if let Some(owner) = code.scope.map(class::name).or(owner) {
            call.put("class", crate::names::restored(owner));
            values.first().and_then(Value::as_object).inspect(|&instance| call.put("object", instance));
            call.put(
                "type",
                if values.first().is_some_and(Value::is_null) && code.language == &PHP { "::" } else { "->" },
            );
        }
        if with_arguments {
            call.put("args", shown_arguments(cx, code, values.get(1..).unwrap_or_default()));
        }
        calls.push(call);
    }
    calls
}

/// A scalar as a literal, with a long string cut short.
pub(crate) fn literal(cx: &mut Cx, value: &Value) -> Option<String> {
    let (limit, precision) = (settings::of(cx).trace_string_length, settings::of(cx).precision);
    let escaped = |&byte: &u8| match b"\n\r\t\x0c\x0b\\\x1b".iter().position(|&it| it == byte) {
        Some(at) => format!("\\{}", char::from(b"nrtfv\\e"[at])),
        None if (32..127).contains(&byte) => char::from(byte).into(),
        None => format!("\\x{byte:02X}"),
    };
    Some(match value.kind() {
        Kind::Str(text) | Kind::Bytes(text) => {
            let shown: String = text.iter().take(limit).map(escaped).collect();
            format!("'{shown}{}'", if text.len() > limit { "..." } else { "" })
        }
        Kind::Unset | Kind::Null => "NULL".into(),
        Kind::Bool(_) | Kind::Int(_) => format!("{value:?}"),
        Kind::Float(number) => match convert::format_float(number, precision) {
            text if number.is_finite() && !text.contains('.') => text + ".0",
            text => text,
        },
        _ => format!("{}::{}", convert::type_name(value), crate::enums::case_name(cx, value)?),
    })
}

fn argument_text(cx: &mut Cx, value: &Value) -> String {
    literal(cx, value).unwrap_or_else(|| match (resource::of(value), value.as_object()) {
        (Some(resource), _) => format!("Resource id #{}", resource.id),
        (_, Some(_)) => format!("Object({})", convert::type_name(value)),
        _ => "Array".into(),
    })
}

/// One numbered line for each call.
pub fn lines(cx: &mut Cx, calls: &Array) -> String {
    let mut text = String::new();
    for (number, call) in calls.values().filter_map(Value::as_array).enumerate() {
        let field = |name: &str| call.get(&creole_heap::Str::from(name));
        let word = |name: &str| {
            field(name).and_then(Value::as_str).map(|it| it.lossy().split('\0').take(1).collect::<String>())
        };
        let line = field("line").and_then(Value::as_int).unwrap_or(0);
        let from = word("file").map_or("[internal function]".into(), |file| format!("{file}({line})"));
        let arguments = field("args").and_then(Value::as_array).into_iter().flat_map(Array::iter);
        let label = |key| if let creole_heap::KeyRef::Str(name) = key { format!("{name}: ") } else { String::new() };
        let arguments: Vec<_> =
            arguments.map(|(key, it)| label(key) + &argument_text(cx, &it.resolve(cx).clone())).collect();
        let name: String = ["class", "type", "function"].into_iter().filter_map(word).collect();
        text += &format!("#{number} {from}: {name}({})\n", arguments.join(", "));
    }
    text
}

pub(crate) fn text(cx: &mut Cx, calls: &Array) -> String {
    format!("{}#{} {{main}}", lines(cx, calls), calls.len())
}

pub(crate) fn current_text(cx: &mut Cx) -> String {
    let arguments = !settings::of(cx).traces_ignore_arguments;
    let frames = record(cx, cx.frames().take(MAX_FATAL_FRAMES), Detail { arguments, instances: false });
    let calls = calls(cx, &frames, arguments);
    text(cx, &calls)
}
