//! What PHP says about arguments that do not fit their parameters.

use crate::errors::{self, Level, warn};
use crate::{exception, throw, trace};
use creole_bytecode::{Instruction, Op, aux};
use creole_heap::Value;
use creole_vm::{BindError, Code, Cx, FrameRef, Result};

/// The words for where a frame of the program is.
pub(crate) fn called_in(cx: &Cx, frames_up: usize) -> Option<String> {
    let caller = cx
        .frames()
        .skip(frames_up)
        .find(|frame| !trace::is_transparent(frame.code()))
        .filter(|caller| !caller.code().proto.flags.internal)?;
    Some(format!("in {} on line {}", caller.code().path()?, caller.line()))
}

pub(crate) fn bind_error(cx: &mut Cx, code: &'static Code, error: BindError) -> Value {
    let (name, signature, hidden) =
        (trace::function_name(code), &code.proto.signature, usize::from(trace::has_receiver(code)));
    let (most, fewest) =
        (signature.positional() - hidden, signature.parameters.iter().filter(|it| !it.optional).count() - hidden);
    let is_variadic = signature.takes_rest && code.proto.flags.internal;
    let bound = |too_few| match too_few {
        _ if most == fewest && !is_variadic => "exactly",
        true => "at least",
        false => "at most",
    };
    let (class, message) = match &error {
        BindError::UnknownName(_) if code.builtin.is_some() && signature.takes_rest => {
            ("ArgumentCountError", format!("{name}() does not accept unknown named parameters"))
        }
        BindError::UnknownName(key) => ("Error", format!("Unknown named parameter ${key}")),
        BindError::Repeated(key) => ("Error", format!("Named parameter ${key} overwrites previous argument")),
        BindError::Missing { parameters, any_named: true, .. } => {
            let (number, parameter) = (parameters[0] + 1 - hidden, &signature.parameters[parameters[0]].name);
            ("ArgumentCountError", format!("{name}(): Argument #{number} (${parameter}) not passed"))
        }
        BindError::Missing { given, .. } if !code.proto.flags.internal => {
            let (given, place) =
                (given.saturating_sub(hidden), called_in(cx, 0).map(|place| format!(" {place}")).unwrap_or_default());
            (
                "ArgumentCountError",
                format!(
                    "Too few arguments to function {name}(), {given} passed{place} and {} {fewest} expected",
                    bound(true)
                ),
            )
        }
        BindError::Missing { given, .. } | BindError::TooMany { given } => {
            let (given, too_few) = (given.saturating_sub(hidden), *given < fewest + hidden);
            let count = if too_few { fewest } else { most };
            (
                "ArgumentCountError",
                format!(
                    "{name}() expects {} {count} argument{}, {given} given",
                    bound(too_few),
                    if count == 1 { "" } else { "s" }
                ),
            )
        }
    };
    let exception = errors::new_exception(cx, class, message);
    if class != "Error" {
        exception::place_in(cx, &exception, code, &[]);
    }
    exception.into()
}

/// The instruction that has made an argument of a frame's call.
fn origin(frame: FrameRef, index: usize) -> Option<Instruction<'static>> {
    let (call, code) = (frame.instruction(), &frame.code().proto.code);
    let word = call.rest().nth(index).filter(|word| word.constant().is_none())?;
    let writes = |it: &Instruction| {
        it.op.roles().first() == Some(&creole_bytecode::Role::Out) && it.word(0).register() == word.register()
    };
    Instruction::all(code).take_while(|it| it.pc < call.pc).filter(writes).last()
}

/// Whether it is the result of another call, or of `new`.
fn is_result(frame: FrameRef, index: usize) -> bool {
    let call = frame.instruction();
    call.has(aux::SHAPED) || call.rest().len() <= index || origin(frame, index).is_some_and(|it| it.op == Op::Call)
}

/// Whether it is `$this`, which may be passed for a reference although it cannot be assigned.
fn is_this(frame: FrameRef, index: usize) -> bool {
    let copy = origin(frame, index).filter(|it| it.op == Op::Move && it.word(1).constant().is_none());
    copy.and_then(|it| frame.code().proto.locals.get(it.word(1).register())).is_some_and(|local| &**local == "this")
}

pub(crate) fn report_value_for_reference(cx: &mut Cx, callee: &'static Code, index: usize) -> Result<()> {
    let Some(caller) = cx.frames().next().filter(|_| !matches!(&*callee.proto.name, "array_multisort" | "extract"))
    else {
        return Ok(());
    };
    let parameter =
        callee.proto.signature.parameters.get(index).map(|it| format!(" (${})", it.name)).unwrap_or_default();
    let index = index.saturating_sub(trace::has_receiver(callee).into());
    let subject = format!("{}(): Argument #{}{parameter}", trace::function_name(callee), index + 1);
    if caller.code().proto.flags.internal || caller.instruction().op != Op::Call {
        warn(cx, Level::Warning, subject + " must be passed by reference, value given")
    } else if is_this(caller, index) {
        Ok(())
    } else if is_result(caller, index) {
        warn(cx, Level::Notice, "Only variables should be passed by reference")
    } else {
        throw!(cx, "Error", "{subject} could not be passed by reference")
    }
}
