//! Checking values against declared types, and the conversions that weak mode allows.

use crate::PHP;
use crate::binding::called_in;
use crate::class::{self, Property};
use crate::convert::{self, string_of, value_name};
use crate::errors::{self, Level, warn};
use crate::{arrays, callable, names, scope, throw, trace};
use creole_bytecode::{Constraint, Tags};
use creole_heap::{Kind, Tag, Value};
use creole_vm::{Cx, Linked, Result, Scalar, Type, Want};

/// Whether the code so many frames up converts no scalars.
pub(crate) fn is_strict(cx: &Cx, frames_up: usize) -> bool {
    cx.frames().nth(frames_up).is_some_and(|frame| frame.code().proto.flags.strict)
}

/// A scalar, converted to one of the types.
pub fn coerce(cx: &mut Cx, tags: Tags, value: &Value, strict: bool) -> Result<Option<Value>> {
    if convert::foreign(value).is_some() {
        match cx.liaison().scalar(cx, value)? {
            Some(Scalar::Is(own)) if tags.has(own.tag()) => return Ok(Some(own)),
            Some(Scalar::Is(own)) => return coerce(cx, tags, &own, strict),
            Some(Scalar::Converts(own)) if tags.has(own.tag()) => return Ok(Some(own)),
            Some(Scalar::Converts(own)) if !tags.has(Tag::Str) => return coerce(cx, tags, &own, strict),
            _ => {}
        }
    }
    let is_textual = value.as_object().is_some() && {
        let stringable = names::builtin_class(cx, "Stringable");
        class::is_instance(cx, value, stringable)?
    };
    let number = match value.kind() {
        Kind::Int(int) if tags.has(Tag::Float) => return Ok(Some((int as f64).into())),
        _ if strict => return Ok(None),
        Kind::Object(_) if tags.has(Tag::Str) && is_textual => {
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
            convert::implicit_int(cx, float, string_of(value))?.into()
        }
        _ if tags.has(Tag::Str) => convert::to_string(cx, value)?.into(),
        _ if tags.has(Tag::Bool) => convert::cast_to_bool(cx, value)?.into(),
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
    found &= crate::resource::of(value).is_none() || constraint.tags == Tags::PLAIN;
    let is_foreign = |links: &[creole_bytecode::Link]| links.iter().any(|link| !link.space.starts_with(PHP.name));
    let may_match =
        |all: &&Vec<Vec<_>>| !found && (value.as_object().is_some() || all.iter().any(|links| is_foreign(links)));
    for all in constraint.classes.iter().filter(may_match).collect::<smallvec::SmallVec<[_; 2]>>() {
        found |= all.iter().try_fold(true, |so_far, links| {
            let class =
                cx.resolve(unit, links, is_foreign(links))?.and_then(|(_, cell)| Type::from_value(cell.get(cx)));
            Ok(so_far && class.map_or(Ok(false), |class| class::is_instance(cx, value, class))?)
        })?;
    }
    for keyword in &constraint.keywords {
        let class = match *keyword {
            "true" | "false" => (found |= value.as_bool() == Some(*keyword == "true"), None).1,
            "callable" => (found |= callable::resolve(cx, value)?.is_ok(), None).1,
            "iterable" => Some(names::builtin_class(cx, "Traversable")),
            "self" => scope,
            "static" => scope::called_class(cx).or(scope),
            "parent" => scope.and_then(class::parent),
            _ => None,
        };
        found |= class.map_or(Ok(false), |class| class::is_instance(cx, value, class))?;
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

pub(crate) fn for_member(cx: &mut Cx, property: &Property, value: &Value, strict: bool) -> Result<Option<Value>> {
    let Some(constraint) = property.constraint.filter(|_| !property.accepts.passes(value)) else {
        return Ok(Some(value.clone()));
    };
    let conformed = conform(cx, constraint, (property.unit, Some(property.owner)), value, strict)?;
    conformed.as_ref().is_some_and(|it| it.is(value)).then(|| property.accepts.learn(value));
    Ok(conformed)
}

fn refuse_for<T>(cx: &mut Cx, property: &Property, value: &Value) -> Result<T> {
    let kind = if property.kind == creole_bytecode::MemberKind::Attribute { "property" } else { "class constant" };
    let wanted = property.constraint.map_or("", |constraint| &constraint.spelling);
    throw!(cx, "TypeError", "Cannot assign {} to {kind} {} of type {wanted}", value_name(value), property.label())
}

pub(crate) fn for_property(cx: &mut Cx, property: &Property, value: Value) -> Result<Value> {
    for_member(cx, property, &value, is_strict(cx, 0))?.map_or_else(|| refuse_for(cx, property, &value), Ok)
}

/// The value that a property or a constant is declared with.
pub(crate) fn for_initial(cx: &mut Cx, property: &Property, value: Value) -> Result<Value> {
    for_member(cx, property, &value, true)?.map_or_else(|| refuse_for(cx, property, &value), Ok)
}

/// What `__get` gives for a property that has been unset.
pub(crate) fn for_magic(cx: &mut Cx, property: &Property, value: Value) -> Result<Value> {
    let Some(conformed) = for_member(cx, property, &value, false)? else {
        let (given, wanted) =
            (convert::type_name(&value), property.constraint.map_or("", |constraint| &constraint.spelling));
        let (class, label) = (&property.owner.name, property.label());
        throw!(
            cx,
            "TypeError",
            "Value of type {given} returned from {class}::__get() must be compatible with unset property {label} of type {wanted}"
        )
    };
    Ok(conformed)
}

/// What null becomes for a scalar parameter of the library, with a deprecation.
fn null_for(cx: &mut Cx, tags: Tags, label: &str, wanted: &str) -> Result<Option<Value>> {
    let Some(value) =
        [Value::int(0), Value::float(0.0), "".into(), false.into()].into_iter().find(|it| tags.has(it.tag()))
    else {
        return Ok(None);
    };
    let message =
        format!("{}(): Passing null to parameter {label} of type {wanted} is deprecated", errors::current_function(cx));
    warn(cx, Level::Deprecated, message).map(|()| Some(value))
}

/// Checks a parameter or the result of the running function.
pub fn check(cx: &mut Cx, constraint: &Constraint, parameter: Option<usize>, value: Value) -> Result<Value> {
    let (code, strict) =
        (cx.frames().next().expect("a function is running").code(), is_strict(cx, usize::from(parameter.is_some())));
    let value = if value.is_unset() { crate::rules::returned_variable(cx)? } else { value };
    if let Some(conformed) = conform(cx, constraint, (code.unit(), code.scope), &value, strict)? {
        return Ok(conformed);
    }
    let (name, given, is_internal) = (trace::function_name(code), value_name(&value), code.proto.flags.internal);
    let called = scope::called_class(cx).filter(|_| constraint.keywords.contains(&"static")).map(class::short_name);
    let wanted = called.map_or(constraint.spelling.clone(), |called| constraint.spelling.replace("static", &called));
    let Some(index) = parameter else {
        throw!(cx, "TypeError", "{name}(): Return value must be of type {wanted}, {given} returned")
    };
    let declared = code.proto.declaration.parameters.get(index).filter(|it| !it.variadic);
    let label = format!("#{}{}", index + 1, declared.map(|it| format!(" (${})", it.name)).unwrap_or_default());
    if is_internal
        && value.is_null()
        && !strict
        && let Some(converted) = null_for(cx, constraint.tags, &label, &wanted)?
    {
        return Ok(converted);
    } else if is_internal
        && wanted.ends_with("callable")
        && let Err(why) = callable::resolve(cx, &value)?
    {
        throw!(
            cx,
            "TypeError",
            "{name}(): Argument {label} must be a valid callback{}, {why}",
            if wanted.starts_with('?') { " or null" } else { "" }
        );
    }
    let caller = called_in(cx, 1).filter(|_| !is_internal).map(|place| format!(", called {place}")).unwrap_or_default();
    throw!(cx, "TypeError", "{name}(): Argument {label} must be of type {wanted}, {given} given{caller}")
}

pub(crate) fn convert_argument(cx: &mut Cx, index: usize, value: &Value, want: Want) -> Result<Value> {
    let (tag, strict) = (if let Want::Tag(tag) = want { tag } else { Tag::Unset }, is_strict(cx, 1));
    let wanted = match tag {
        Tag::Bool => "bool",
        Tag::Int => "int",
        Tag::Float => "float",
        Tag::Str => "string",
        Tag::Array => "array",
        _ if matches!(want, Want::Payload(kind) if kind.is::<creole_vm::Thrown>()) => "Throwable",
        _ => "object",
    };
    let builtin = cx.frames().next().and_then(|frame| frame.code().builtin);
    let mark = if builtin.and_then(|it| it.parameters.get(index)).is_some_and(|it| it.nullable) { "?" } else { "" };
    let converted = match (tag, value.kind()) {
        (Tag::Array, _) => arrays::as_array(cx, value)?.map(Value::from),
        (Tag::Str, Kind::Bytes(bytes)) => Some(bytes.into()),
        (_, Kind::Null) if !strict => null_for(cx, tag.into(), &errors::argument_label(cx, index), wanted)?,
        (Tag::Bool | Tag::Int | Tag::Float | Tag::Str, _) => coerce(cx, tag.into(), value, strict)?,
        _ => None,
    };
    converted.ok_or_else(|| {
        errors::argument_error(
            cx,
            "TypeError",
            index,
            &format!("must be of type {mark}{wanted}, {} given", value_name(value)),
        )
    })
}
