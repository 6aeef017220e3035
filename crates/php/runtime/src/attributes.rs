//! The attributes that the language itself acts on when a program runs.

use crate::errors::{self, Level, warn, warn_at};
use crate::{class, convert, trace};
use creole_bytecode::Notes;
use creole_heap::{Str, Value};
use creole_vm::{Cx, Linked, Result, Type, builtins};

/// An argument, by its position or its name, with a prefix; or nothing.
fn argument(cx: &mut Cx, arguments: &Value, position: i64, name: &str, prefix: &str) -> Result<String> {
    let given = arguments.as_array().and_then(|all| all.get(position).or_else(|| all.get(&Str::from(name))));
    if let Some(other) = given.filter(|it| {
        matches!(it.tag(), creole_heap::Tag::Array | creole_heap::Tag::Object)
            && !crate::names::is_instance(it, "Stringable")
    }) {
        let (number, given) = (position + 1, convert::value_name(other));
        crate::throw!(
            cx,
            "TypeError",
            "Deprecated::__construct(): Argument #{number} (${name}) must be of type ?string, {given} given"
        );
    }
    let text = convert::to_string(cx, given.unwrap_or(&Value::NULL))?;
    Ok(if text.is_empty() { String::new() } else { format!("{prefix}{text}") })
}

pub(crate) fn deprecation(cx: &mut Cx, subject: &str, arguments: &Value) -> Result<String> {
    Ok(format!(
        "{subject} is deprecated{}{}",
        argument(cx, arguments, 1, "since", " since ")?,
        argument(cx, arguments, 0, "message", ", ")?
    ))
}

/// Reports the use of something if it is deprecated, and says whether it is.
pub(crate) fn report_deprecated(
    cx: &mut Cx,
    unit: &'static Linked,
    notes: &Notes,
    scope: Option<&'static Type>,
    subject: &str,
) -> Result<bool> {
    let Some(attribute) = notes.attribute("Deprecated") else { return Ok(false) };
    // The message may use the very thing that is deprecated.
    let guard = (std::ptr::from_ref(notes) as u64, "deprecated", Str::empty());
    if !crate::session(cx).guards.insert(guard.clone()) {
        return Ok(true);
    }
    let message = class::evaluate(cx, unit, &attribute.arguments, scope).and_then(|it| deprecation(cx, subject, &it));
    crate::session(cx).guards.remove(&guard);
    let message = message?;
    warn(cx, if class::is_library(unit) { Level::Deprecated } else { Level::UserDeprecated }, message).map(|()| true)
}

#[builtins]
impl Extensions {
    /// Reports the call of the running function, which has this attribute, at its caller.
    #[name("php.report_call")]
    fn report_call(cx: &mut Cx, attribute: Str) -> Result<()> {
        let (code, caller) = (cx.guest_frame().expect("a function is running").code(), cx.frames().nth(1));
        let Some(found) = code.proto.declaration.notes.attribute(&attribute.lossy()) else { return Ok(()) };
        let visible = cx.frames().skip(1).find(|frame| !frame.code().proto.flags.internal);
        let place = visible.and_then(|frame| Some((frame.code().path()?, frame.line()))).unwrap_or(("Unknown", 0));
        let forwarded =
            caller.filter(|it| it.code().proto.name == ".magic").and_then(|it| it.registers(cx).get(2)?.as_str());
        let name = code
            .scope
            .zip(forwarded)
            .map_or_else(|| trace::function_name(code), |(class, name)| format!("{}::{name}", class.name));
        let subject = format!("{} {name}()", if code.scope.is_some() { "Method" } else { "Function" });
        let is_discarded = errors::is_result_discarded(cx);
        let arguments = class::evaluate(cx, code.unit(), &found.arguments, code.scope)?;
        if attribute == "Deprecated" {
            let level = if code.proto.flags.internal { Level::Deprecated } else { Level::UserDeprecated };
            deprecation(cx, &subject, &arguments).and_then(|message| warn_at(cx, level, message, place))?;
        } else if is_discarded {
            let (subject, reason) =
                (subject[..1].to_lowercase() + &subject[1..], argument(cx, &arguments, 0, "message", ", ")?);
            warn_at(cx, Level::UserWarning, errors::discard_warning(&subject, &reason), place)?;
        }
        Ok(())
    }
}
