//! The words for calls that cannot be bound, and for arguments of the wrong type.

use crate::native::{type_name, type_of_tag};
use crate::types::{dict, list};
use crate::{bail, protocol, unbox};
use creole_heap::{Tag, Value};
use creole_vm::{BindError, Code, Cx, Result, Want};

fn plural(count: usize) -> &'static str {
    if count == 1 { "" } else { "s" }
}

fn builtin_count_error(code: &Code, given: usize) -> String {
    let (proto, receiver) = (code.proto, usize::from(code.proto.name != code.proto.qualified_name));
    let most = proto.signature.positional().saturating_sub(receiver);
    let fewest =
        proto.signature.parameters.iter().filter(|it| !it.optional && !it.named_only).count().saturating_sub(receiver);
    let Some(given) = given.checked_sub(receiver) else {
        return format!("unbound method {}() needs an argument", proto.qualified_name);
    };
    let is_exact = fewest == most && !proto.signature.takes_rest;
    let (bound, count) = if is_exact {
        ("", most)
    } else if given < fewest {
        ("at least ", fewest)
    } else {
        ("at most ", most)
    };
    match (is_exact, most) {
        (true, 0) => format!("{}() takes no arguments ({given} given)", proto.qualified_name),
        (true, 1) => format!("{}() takes exactly one argument ({given} given)", proto.qualified_name),
        _ => {
            let name =
                proto.qualified_name.trim_end_matches(".__new__").trim_end_matches(".__init__").rsplit('.').next();
            format!("{} expected {bound}{count} argument{}, got {given}", name.unwrap_or_default(), plural(count))
        }
    }
}

/// The exception for a call that cannot be bound.
pub fn refusal(cx: &mut Cx, code: &Code, name: &str, error: BindError) -> Value {
    let exception =
        crate::errors::new_exception(cx, &crate::errors::TYPE_ERROR, &[bind_error(code, name, error).into()]);
    crate::errors::set_context(cx, &exception);
    exception
}

fn bind_error(code: &Code, name: &str, error: BindError) -> String {
    let signature = &code.proto.signature;
    match error {
        BindError::TooMany { given } | BindError::Missing { given, .. } if code.builtin.is_some() => {
            builtin_count_error(code, given)
        }
        BindError::TooMany { given } => {
            let most = signature.positional();
            let fewest = signature.parameters[..most].iter().filter(|parameter| !parameter.optional).count();
            let takes = if fewest == most {
                format!("{most} positional argument{}", plural(most))
            } else {
                format!("from {fewest} to {most} positional arguments")
            };
            format!("{name}() takes {takes} but {given} {} given", if given == 1 { "was" } else { "were" })
        }
        BindError::Missing { parameters, .. } => {
            let named_only = signature.parameters[parameters[0]].named_only;
            let missing =
                parameters.iter().map(|&index| &signature.parameters[index]).filter(|it| it.named_only == named_only);
            let names: Vec<_> = missing.map(|parameter| format!("'{}'", parameter.name)).collect();
            let list = match &names[..] {
                [first @ .., last] if first.len() > 1 => format!("{}, and {last}", first.join(", ")),
                _ => names.join(" and "),
            };
            let kind = if named_only { "keyword-only" } else { "positional" };
            format!("{name}() missing {} required {kind} argument{}: {list}", names.len(), plural(names.len()))
        }
        BindError::UnknownName(key) if signature.parameters.iter().any(|parameter| key == *parameter.name) => {
            format!("{name}() got some positional-only arguments passed as keyword arguments: '{key}'")
        }
        BindError::UnknownName(key) => format!("{name}() got an unexpected keyword argument '{key}'"),
        BindError::Repeated(key) => format!("{name}() got multiple values for argument '{key}'"),
    }
}

/// The one optional argument of a constructor such as `list`.
pub fn at_most_one<'a>(cx: &mut Cx, name: &str, arguments: &'a [Value]) -> Result<Option<&'a Value>> {
    if arguments.len() > 1 {
        bail!(cx, TYPE_ERROR, "{name} expected at most 1 argument, got {}", arguments.len());
    }
    Ok(arguments.first())
}

pub fn convert_argument(cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value> {
    let wanted = match want {
        Want::Tag(tag) if unbox(value).tag() == tag => return Ok(unbox(value).clone()),
        Want::Tag(Tag::List) if value.tag() == Tag::ListView => return list::readable(cx, value).map(Value::from),
        Want::Tag(Tag::Dict) if value.tag() == Tag::DictView => return dict::readable(cx, value).map(Value::from),
        Want::Tag(Tag::Bool) => return protocol::truth(cx, value).map(Value::from),
        Want::Tag(Tag::Int) => return protocol::index(cx, value).map(Value::from),
        Want::Tag(Tag::Float) => return protocol::real(cx, value).map(Value::from),
        Want::Tag(tag) => Some(type_of_tag(cx, tag).name.clone()),
        Want::Payload(_) => None,
    };
    let (code, given) = (cx.frames().next().expect("a builtin is running").code(), type_name(cx, value));
    let owner = code.proto.qualified_name.split_once('.').map(|(owner, _)| owner);
    let name = owner.filter(|_| code.proto.name == "__new__").unwrap_or(&code.proto.name);
    match (owner, index, wanted) {
        (Some(owner), 0, _) => {
            bail!(cx, TYPE_ERROR, "descriptor '{name}' for '{owner}' objects doesn't apply to a '{given}' object")
        }
        (_, 1, Some(_)) if name.ends_with("attr") || name.ends_with("attr__") || name == "__getattribute__" => {
            bail!(cx, TYPE_ERROR, "attribute name must be string, not '{given}'")
        }
        (_, _, Some(wanted)) => bail!(
            cx,
            TYPE_ERROR,
            "{name}() argument {} must be {wanted}, not {given}",
            index + usize::from(owner.is_none())
        ),
        _ => bail!(cx, TYPE_ERROR, "{name}() cannot take an argument of type '{given}'"),
    }
}
