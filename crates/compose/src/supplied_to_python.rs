//! The attributes that Python expects of every object, class, function and exception, for PHP's.

use crate::classes::is_php_closure;
use crate::helpers::{call_glue, to_python};
use creole_heap::{Dict, List, Str, Tuple, Value};
use creole_php_runtime::{PHP, callable, class, exception, instance, member, scope};
use creole_python_runtime::types::descriptor::Getter;
use creole_python_runtime::types::{class::TYPE, function, generator::GENERATOR, object};
use creole_python_runtime::{PYTHON, errors, protocol};
use creole_vm::{Cx, Function, Generator, Request, Result, Thrown, Type, builtins};

/// Python's type for values with the same payload, and the names that it lends.
fn lender(cx: &mut Cx, receiver: &Value) -> (&'static Type, &'static [&'static str]) {
    match () {
        () if Type::from_value(receiver).is_some() => (
            TYPE.get(cx),
            &[
                "__mro__",
                "__bases__",
                "__dict__",
                "__subclasses__",
                "__instancecheck__",
                "__subclasscheck__",
                "__flags__",
                "__type_params__",
            ],
        ),
        () if receiver.payload::<Thrown>().is_some() => (
            errors::EXCEPTION.get(cx),
            &["__cause__", "__context__", "__traceback__", "__suppress_context__", "with_traceback", "add_note"],
        ),
        () if receiver.payload::<Generator>().is_some() => {
            (GENERATOR.get(cx), &["close", "__name__", "__qualname__", "gi_running"])
        }
        () => (object::OBJECT.get(cx), &[]),
    }
}

fn lent(cx: &mut Cx, receiver: &Value, name: &Str) -> Option<Value> {
    let (class, names) = lender(cx, receiver);
    let class = match &*name.lossy() {
        "__hash__" | "__repr__" | "__str__" | "__format__" => object::OBJECT.get(cx),
        name => names.contains(&name).then_some(class)?,
    };
    class.find_member(cx, name).map(|(_, member)| member.clone())
}

/// The namespace as a module's name, and the last part.
fn split(name: &str) -> (String, &str) {
    let (namespace, own) = name.rsplit_once('\\').unwrap_or(("", name));
    (
        std::iter::once("php")
            .chain(namespace.split('\\').filter(|part| !part.is_empty()))
            .collect::<Vec<_>>()
            .join("."),
        own,
    )
}

/// What calling a value runs, and how many of its parameters the caller does not fill.
fn target(cx: &Cx, callee: &Value) -> Option<(&'static creole_vm::Code, usize)> {
    let method = |class, key| Some((class::method(cx, class, key)?.function.payload::<Function>()?.code, 1));
    match (callable::unwrap(callee), Type::from_value(callee)) {
        (Some((function, receivers)), _) => Some((function.code, receivers.len())),
        (_, Some(class)) => method(class, "__construct"),
        _ => method(Type::of(callee)?, "__invoke"),
    }
}

fn signature(cx: &mut Cx, callee: &Value) -> Result<Option<Value>> {
    let Some((code, filled)) = target(cx, callee) else {
        return Type::from_value(callee)
            .map(|_| call_glue(cx, "signature", &[List::new().into(), "".into()]))
            .transpose();
    };
    let (proto, parameters) = (code.proto, List::new());
    let declared = |name: &str| proto.declaration.parameters.iter().find(|it| it.name == name);
    let spelling =
        |constraint: Option<&creole_bytecode::Constraint>| Value::from(constraint.map_or("", |it| &it.spelling));
    for parameter in proto.signature.parameters.iter().skip(filled) {
        let default = match declared(&parameter.name).and_then(|it| it.default.as_ref()) {
            Some(default) => class::evaluate(cx, code.unit(), &default.initial, code.scope)
                .and_then(|value| to_python(cx, &value))?,
            None => object::ellipsis(cx),
        };
        let (name, kind) = (
            parameter.name.trim_start_matches('.'),
            if parameter.named_only { "KEYWORD_ONLY" } else { "POSITIONAL_OR_KEYWORD" },
        );
        let constraint = spelling(declared(name).and_then(|it| it.constraint.as_ref()));
        parameters.push(cx, Tuple::new([name.into(), kind.into(), parameter.optional.into(), default, constraint]));
    }
    let rest = proto.declaration.parameters.iter().find(|it| it.variadic);
    if rest.is_some() || (code.builtin.is_some() && proto.signature.takes_rest) {
        let (name, constraint) =
            (rest.map_or("args", |it| &it.name), spelling(rest.and_then(|it| it.constraint.as_ref())));
        parameters.push(cx, Tuple::new([name.into(), "VAR_POSITIONAL".into(), false.into(), Value::NULL, constraint]));
    }
    call_glue(cx, "signature", &[parameters.into(), spelling(proto.declaration.result.as_ref())]).map(Some)
}

/// The public properties of an instance.
fn variables(cx: &mut Cx, instance: &Value) -> Result<Dict> {
    let all = Dict::new();
    for (name, value) in
        instance.as_object().map(|object| member::variables(cx, object, None)).transpose()?.unwrap_or_default().iter()
    {
        let (name, value) = (creole_php_runtime::convert::to_string(cx, &name.into())?, value.resolve(cx).clone());
        let value = to_python(cx, &value)?;
        all.set(cx, name, value);
    }
    Ok(all)
}

pub fn member(cx: &mut Cx, request: Request<'_>) -> Result<Option<Value>> {
    let Request { receiver, name, .. } = request;
    let (as_class, Some(own)) = (Type::from_value(receiver), Type::of(receiver)) else { return Ok(None) };
    let function =
        callable::unwrap(receiver).filter(|_| is_php_closure(receiver)).map(|(function, _)| function.code.proto);
    let (full, text) = (as_class.map(class::name).or(function.map(|proto| proto.name.clone())), name.lossy());
    let thrown = receiver.as_object().and_then(|object| object.native::<Thrown>());
    Ok(match (&*text, full.as_deref()) {
        ("class_", Some(full)) => Some(full.into()),
        _ if own.language != &PHP => None,
        _ if let Some(member) = crate::streams::member(cx, receiver, name)? => Some(member),
        ("__class__", _) => Some(if as_class.is_some() { TYPE.value(cx) } else { own.value().clone() }),
        ("__name__" | "__qualname__", Some(full)) => Some(split(full).1.into()),
        ("__module__", full) => Some(split(full.unwrap_or(&class::name(own))).0.into()),
        ("__doc__", _) => {
            let notes = function
                .map(|proto| &proto.declaration.notes)
                .or_else(|| Some(&as_class.unwrap_or(own).meta::<class::Class>()?.plan.notes));
            Some(notes.and_then(|notes| notes.documentation.as_deref()).into())
        }
        ("__signature__", _) => signature(cx, receiver)?,
        ("__call__", _) if function.is_some() || as_class.is_some() => Some(receiver.clone()),
        ("__dict__", _) if as_class.is_none() => Some(variables(cx, receiver)?.into()),
        ("args", _) if let Some(thrown) = &thrown => {
            let message = exception::details(cx, thrown)?.message;
            Some(Tuple::new([to_python(cx, &message.into())?]).into())
        }
        ("__notes__", _) if let Some(thrown) = &thrown => {
            thrown.details.get(cx).as_ref().and_then(|details| details.get(cx, name)).cloned()
        }
        ("__cause__", _) if let Some(thrown) = thrown.clone().filter(|it| it.cause.get(cx).is_unset()) => {
            Some(exception::details(cx, &thrown)?.previous)
        }
        _ if let Some(builtin) = Methods::BUILTINS.iter().find(|builtin| builtin.name == text) => {
            let method = cx.builtin(&PYTHON, builtin, "object.");
            let is_own = as_class.is_none() || text == "__dir__";
            Some(if is_own { function::bound(cx, method, receiver.clone()) } else { method })
        }
        _ => match lent(cx, receiver, name) {
            Some(ref member) if let Some(getter) = member.payload::<Getter>() => {
                Some(protocol::call(cx, &getter.get, std::slice::from_ref(receiver))?)
            }
            method => method.map(|method| function::bound(cx, method, receiver.clone())),
        },
    })
}

/// Sets one of the attributes that Python keeps on every exception, and says whether the name is one.
pub fn store(cx: &mut Cx, request: Request<'_>, value: &Value) -> Result<bool> {
    let Some(thrown) = request.receiver.payload::<Thrown>() else { return Ok(false) };
    if request.name == "__notes__" {
        thrown.details.get_mut(cx).get_or_insert_default().clone().set(cx, request.name, value);
        return Ok(true);
    }
    let setter = lent(cx, request.receiver, request.name).and_then(|member| member.payload::<Getter>()?.set.clone());
    setter.map_or(Ok(false), |setter| {
        protocol::call(cx, &setter, &[request.receiver.clone(), value.into()]).map(|_| true)
    })
}

#[builtins]
impl Methods {
    fn __dir__(cx: &mut Cx, this: &Value) -> Result<List> {
        let (names, is_class) = (variables(cx, this)?, Type::from_value(this).is_some());
        let members = scope::class_of(this).and_then(|class| class::members(cx, class)).cloned().unwrap_or_default();
        let methods = members.methods.values().filter(|it| it.is_shown() && it.is_visible(None)).map(|it| &it.name);
        let values = members.constants.iter().chain(members.properties.values()).filter(|it| it.is_visible(None));
        let values = values.filter(|it| is_class && matches!(it.storage, class::Storage::Cell(..))).map(|it| &it.name);
        for name in methods.chain(values) {
            names.set(
                cx,
                creole_php_runtime::foreign_classes::foreign_spelling(name).map_or_else(|| name.clone(), Str::from),
                Value::NULL,
            );
        }
        Ok(names.pairs(cx).into_iter().map(|(name, _)| name).collect())
    }

    fn __copy__(cx: &mut Cx, this: &Value) -> Result<Value> {
        match creole_php_runtime::enums::case_name(cx, this) {
            Some(_) => Ok(this.clone()),
            None => instance::clone(cx, this, None),
        }
    }

    /// A PHP class decides in `__clone` how deep its copies go.
    fn __deepcopy__(cx: &mut Cx, this: &Value, _memo: &Value) -> Result<Value> {
        Self::__copy__(cx, this)
    }
}
