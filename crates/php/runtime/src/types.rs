//! Checking values against declared types, and the conversions that weak mode allows.

use crate::class::{self, Property};
use crate::convert::{self, string_of, value_name};
use crate::errors::{self, Level, warn};
use crate::{arrays, callable, names, throw};
use creole_bytecode::{Constraint, Tags};
use creole_heap::{Kind, Tag, Value};
use creole_vm::{BindError, Code, Cx, Linked, Result, Type, Want};

/// Whether the code so many frames up converts no scalars.
fn is_strict(cx: &Cx, frames_up: usize) -> bool {
    cx.frames().nth(frames_up).is_some_and(|frame| frame.code().proto.flags.strict)
}

/// A scalar, converted to one of the types.
fn coerce(cx: &mut Cx, tags: Tags, value: &Value, strict: bool) -> Result<Option<Value>> {
    let number = match value.kind() {
        Kind::Int(int) if tags.has(Tag::Float) => return Ok(Some((int as f64).into())),
        _ if strict => return Ok(None),
        Kind::Object(_) if tags.has(Tag::Str) && names::is_instance(value, "Stringable") => {
            return convert::to_string(cx, value).map(|text| Some(text.into()));
        }
        Kind::Str(text) | Kind::Bytes(text) => convert::numeric(text),
        Kind::Int(_) | Kind::Float(_) => Some(value.clone()),
        Kind::Bool(truth) => Some(i64::from(truth).into()),
        _ => return Ok(None),
    };
    let fits = |float: f64| float >= i64::MIN as f64 && float < i64::MAX as f64;
    Ok(Some(match number.as_ref().map(Value::kind) {
        Some(Kind::Int(int)) if tags.has(Tag::Int) => int.into(),
        Some(Kind::Int(int)) if tags.has(Tag::Float) => (int as f64).into(),
        Some(Kind::Float(float)) if tags.has(Tag::Float) => float.into(),
        Some(Kind::Float(float))
            if tags.has(Tag::Int) && fits(float) && (float.fract() == 0.0 || !tags.has(Tag::Str)) =>
        {
            if float.fract() != 0.0 {
                let shown = string_of(value).map_or_else(
                    || format!("float {}", convert::format_float(float, None)),
                    |text| format!("float-string \"{text}\""),
                );
                warn(cx, Level::Deprecated, format!("Implicit conversion from {shown} to int loses precision"))?;
            }
            (float as i64).into()
        }
        _ if tags.has(Tag::Str) => convert::to_string(cx, value)?.into(),
        _ if tags.has(Tag::Bool) => convert::to_bool(cx, value)?.into(),
        _ => return Ok(None),
    }))
}

fn matches(
    cx: &mut Cx,
    constraint: &Constraint,
    unit: &'static Linked,
    scope: Option<&'static Type>,
    value: &Value,
) -> Result<bool> {
    let mut found = constraint.tags.has(value.tag());
    for all in constraint.classes.iter().filter(|_| value.as_object().is_some()) {
        found |= all.iter().try_fold(true, |so_far, links| {
            let class = cx
                .resolve(unit, links, convert::foreign(value).is_some())?
                .and_then(|(_, cell)| Type::from_value(cell.get(cx)));
            Ok(so_far && class.is_some_and(|class| class::is_instance(cx, value, class)))
        })?;
    }
    for keyword in &constraint.keywords {
        let class = match *keyword {
            "true" | "false" => (found |= value.as_bool() == Some(*keyword == "true"), None).1,
            "callable" => (found |= callable::resolve(cx, value)?.is_ok(), None).1,
            "iterable" => Some(names::builtin_class(cx, "Traversable")),
            "self" | "static" => scope,
            "parent" => scope.and_then(class::parent),
            _ => None,
        };
        found |= class.is_some_and(|class| class::is_instance(cx, value, class));
    }
    Ok(found)
}

fn conform(
    cx: &mut Cx,
    constraint: &Constraint,
    (unit, scope): (&'static Linked, Option<&'static Type>),
    value: &Value,
    strict: bool,
) -> Result<Option<Value>> {
    if matches(cx, constraint, unit, scope, value)? {
        Ok(Some(value.clone()))
    } else {
        coerce(cx, constraint.tags, value, strict)
    }
}

pub(crate) fn for_property(cx: &mut Cx, property: &Property, value: Value) -> Result<Value> {
    let Some(constraint) = property.constraint.filter(|_| !property.accepts.passes(&value)) else { return Ok(value) };
    match conform(cx, constraint, (property.unit, Some(property.owner)), &value, is_strict(cx, 0))? {
        Some(conformed) => {
            conformed.is(&value).then(|| property.accepts.learn(&value));
            Ok(conformed)
        }
        None => throw!(
            cx,
            "TypeError",
            "Cannot assign {} to property {}::${} of type {}",
            value_name(&value),
            property.owner.name,
            property.name,
            constraint.spelling
        ),
    }
}

fn called_in(cx: &Cx, frames_up: usize) -> Option<String> {
    let caller = cx.frames().nth(frames_up).filter(|caller| !caller.code().proto.flags.internal)?;
    Some(format!("in {} on line {}", caller.code().path()?, caller.line()))
}

/// Checks a parameter or the result of the running function.
pub(crate) fn check(cx: &mut Cx, constraint: &Constraint, parameter: Option<usize>, value: Value) -> Result<Value> {
    let code = cx.frames().next().expect("a function is running").code();
    if let Some(conformed) =
        conform(cx, constraint, (code.unit(), code.scope), &value, is_strict(cx, usize::from(parameter.is_some())))?
    {
        return Ok(conformed);
    }
    let (name, wanted, given) = (
        &code.proto.qualified_name,
        &constraint.spelling,
        if value.is_unset() { "none".into() } else { value_name(&value) },
    );
    let Some(index) = parameter else {
        throw!(cx, "TypeError", "{name}(): Return value must be of type {wanted}, {given} returned")
    };
    let own = &code.proto.signature.parameters[index + usize::from(code.proto.flags.implicit_receiver)].name;
    let caller = called_in(cx, 1)
        .filter(|_| !code.proto.flags.internal)
        .map(|place| format!(", called {place}"))
        .unwrap_or_default();
    throw!(
        cx,
        "TypeError",
        "{name}(): Argument #{} (${own}) must be of type {wanted}, {given} given{caller}",
        index + 1
    )
}

pub(crate) fn convert_argument(cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value> {
    let (tag, strict) = (if let Want::Tag(tag) = want { tag } else { Tag::Unset }, is_strict(cx, 1));
    let wanted = match tag {
        Tag::Bool => "bool",
        Tag::Int => "int",
        Tag::Float => "float",
        Tag::Str => "string",
        Tag::Array => "array",
        _ => "object",
    };
    let converted = match (tag, value.kind()) {
        (Tag::Array, _) => arrays::as_array(cx, value)?.map(Value::from),
        (Tag::Str, Kind::Bytes(bytes)) => Some(bytes.into()),
        (Tag::Bool | Tag::Int | Tag::Float | Tag::Str, Kind::Null) if !strict => {
            let proto = cx.frames().next().expect("a builtin is running").code().proto;
            let (function, name) =
                (&proto.qualified_name, proto.signature.parameters.get(index).map_or("", |parameter| &parameter.name));
            warn(
                cx,
                Level::Deprecated,
                format!(
                    "{function}(): Passing null to parameter #{} (${name}) of type {wanted} is deprecated",
                    index + 1
                ),
            )?;
            if tag == Tag::Bool { Some(false.into()) } else { coerce(cx, tag.into(), &false.into(), false)? }
        }
        (Tag::Bool | Tag::Int | Tag::Float | Tag::Str, _) => coerce(cx, tag.into(), value, strict)?,
        _ => None,
    };
    converted.ok_or_else(|| {
        errors::argument_error(
            cx,
            "TypeError",
            index,
            &format!("must be of type {wanted}, {} given", value_name(value)),
        )
    })
}

pub(crate) fn bind_error(cx: &mut Cx, code: &'static Code, error: BindError) -> Value {
    let (name, signature) = (&code.proto.qualified_name, &code.proto.signature);
    let hidden = usize::from(code.proto.flags.implicit_receiver || (code.builtin.is_some() && name.contains("::")));
    let (most, fewest) =
        (signature.positional() - hidden, signature.parameters.iter().filter(|it| !it.optional).count() - hidden);
    let bound = |too_few| {
        if most == fewest && !signature.takes_rest {
            "exactly"
        } else if too_few {
            "at least"
        } else {
            "at most"
        }
    };
    let (class, message) = match error {
        BindError::UnknownName(key) => ("Error", format!("Unknown named parameter ${key}")),
        BindError::Repeated(key) => ("Error", format!("Named parameter ${key} overwrites previous argument")),
        BindError::Missing { parameters, any_named: true, .. } => (
            "ArgumentCountError",
            format!(
                "{name}(): Argument #{} (${}) not passed",
                parameters[0] + 1 - hidden,
                signature.parameters[parameters[0]].name
            ),
        ),
        BindError::Missing { given, .. } if code.builtin.is_none() => {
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
            let (given, too_few) = (given.saturating_sub(hidden), given < fewest + hidden);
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
    errors::new_exception(cx, class, message).into()
}
