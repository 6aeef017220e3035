//! Builtin functions and methods. One that is bound has the payload [`Bound`] in place of [`Function`].

use super::function::{Binding, BoundMethods, Calling, binds};
use crate::{State, TypeDef, attribute, bail, import, reduce, type_of};
use creole_heap::{Object, PayloadKind, Shape, Value};
use creole_vm::{Bound, Builtin, Code, Cx, Function, Result, builtins};
use std::cell::OnceCell;

const fn builtin_type(name: &'static str, methods: &'static [&'static [Builtin]]) -> TypeDef {
    TypeDef { methods, getters: &[Getters::BUILTINS], is_final: true, ..TypeDef::with_payload::<Function>(name) }
}

pub static BUILTIN: TypeDef = builtin_type("builtin_function_or_method", &[Calling::BUILTINS, Methods::BUILTINS]);
pub static METHOD_WRAPPER: TypeDef = builtin_type("method-wrapper", &[Calling::BUILTINS, Methods::BUILTINS]);
pub static BUILTIN_METHOD: TypeDef =
    builtin_type("method_descriptor", &[Calling::BUILTINS, Binding::BUILTINS, Methods::BUILTINS]);
pub static SLOT_WRAPPER: TypeDef =
    builtin_type("wrapper_descriptor", &[Calling::BUILTINS, Binding::BUILTINS, Methods::BUILTINS]);

#[derive(Default)]
struct BoundShapes([OnceCell<&'static Shape>; 2]);

/// Whether the method is one that an operator or a builtin calls.
fn is_special(code: &Code) -> bool {
    const ORDINARY: [&str; 7] =
        ["__reduce", "__format", "__dir", "__sizeof", "__init_subclass", "__subclass", "__class_getitem"];
    code.proto.name.starts_with("__") && !ORDINARY.iter().any(|start| code.proto.name.starts_with(start))
}

pub(crate) fn type_for(code: &Code) -> &'static TypeDef {
    match binds(code) {
        true if is_special(code) => &SLOT_WRAPPER,
        true => &BUILTIN_METHOD,
        false => &BUILTIN,
    }
}

pub(crate) fn bound(cx: &mut Cx, code: &Code, method: Bound) -> Value {
    let is_special = is_special(code);
    let (shape, class) =
        (&cx.state::<BoundShapes>().0[usize::from(is_special)], if is_special { &METHOD_WRAPPER } else { &BUILTIN });
    Object::with(shape.get_or_init(|| class.get(cx).shape_with(PayloadKind::of::<Bound>())), method).into()
}

fn parts<'a>(cx: &mut Cx, this: &'a Value) -> Result<(&'static Code, Option<&'a Value>)> {
    let bound = this.payload::<Bound>();
    match bound.map_or(this, |bound| &bound.function).payload::<Function>() {
        Some(function) => Ok((function.code, bound.map(|bound| &bound.receiver))),
        None => bail!(cx, TYPE_ERROR, "a builtin function is required"),
    }
}

/// The builtin type whose method this is.
fn owner(cx: &mut Cx, code: &'static Code) -> Option<Value> {
    let (name, types) = (code.proto.qualified_name.split_once('.')?.0, cx.state::<State>().native_types.borrow());
    types.values().find(|class| class.name == name).map(|class| class.value().clone())
}

#[builtins]
impl Methods {
    fn __repr__(cx: &mut Cx, this: &Value) -> Result<String> {
        let (code, receiver) = parts(cx, this)?;
        let (name, holder) =
            (&code.proto.name, receiver.map(|it| format!("{} object at {:#x}", type_of(cx, it).name, it.bits())));
        Ok(match (holder, code.proto.qualified_name.split_once('.').filter(|_| binds(code))) {
            (Some(holder), _) if is_special(code) => format!("<method-wrapper '{name}' of {holder}>"),
            (Some(holder), _) => format!("<built-in method {name} of {holder}>"),
            (_, Some((owner, _))) => {
                format!("<{} '{name}' of '{owner}' objects>", if is_special(code) { "slot wrapper" } else { "method" })
            }
            _ => format!("<built-in function {name}>"),
        })
    }

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<Value> {
        let (code, receiver) = parts(cx, this)?;
        let (name, holder) = (Value::from(code.proto.name.as_str()), receiver.cloned().or_else(|| owner(cx, code)));
        Ok(holder.map_or(name.clone(), |holder| reduce::by_builtin(cx, "getattr", [holder, name]).into()))
    }

    fn __eq__(cx: &mut Cx, this: &Value, other: &Value) -> Value {
        match this.as_object().and_then(|object| object.native()) {
            Some(bound) => BoundMethods::__eq__(cx, bound, other),
            None => crate::protocol::or_not_implemented(cx, this.is(other).then_some(true)),
        }
    }

    fn __hash__(cx: &mut Cx, this: &Value) -> Result<i64> {
        parts(cx, this).map(|(code, receiver)| {
            (std::ptr::from_ref(code) as i64 >> 4) ^ receiver.map_or(0, crate::mapping::hash_identity)
        })
    }
}

#[builtins]
impl Getters {
    fn __name__(cx: &mut Cx, this: &Value) -> Result<&'static str> {
        Ok(&parts(cx, this)?.0.proto.name)
    }

    fn __qualname__(cx: &mut Cx, this: &Value) -> Result<&'static str> {
        Ok(&parts(cx, this)?.0.proto.qualified_name)
    }

    fn __module__(cx: &mut Cx, this: &Value) -> Result<Option<&'static str>> {
        let code = parts(cx, this)?.0;
        let has = |module: &&import::ModuleDef| {
            module.functions.iter().copied().flatten().any(|it| code.builtin.is_some_and(|own| std::ptr::eq(own, it)))
        };
        Ok((code.proto.name == code.proto.qualified_name)
            .then(|| import::definitions(cx).find(has).map_or("builtins", |module| module.name)))
    }

    fn __self__(cx: &mut Cx, this: &Value) -> Result<Value> {
        match (parts(cx, this)?, Self::__module__(cx, this)?) {
            ((_, Some(receiver)), _) => Ok(receiver.clone()),
            (_, Some(module)) => import::import(cx, module),
            ((code, _), _) => {
                owner(cx, code).filter(|_| !binds(code)).ok_or_else(|| attribute::missing(cx, this, &"__self__".into()))
            }
        }
    }

    fn __objclass__(cx: &mut Cx, this: &Value) -> Result<Value> {
        let code = parts(cx, this)?.0;
        owner(cx, code).filter(|_| binds(code)).ok_or_else(|| attribute::missing(cx, this, &"__objclass__".into()))
    }

    fn __text_signature__(cx: &mut Cx, this: &Value) -> Result<String> {
        Ok(signature(parts(cx, this)?.0))
    }
}

/// The parameters, as `inspect` reads them. One whose name starts with two underscores takes no keyword.
pub(crate) fn signature(code: &'static Code) -> String {
    let (signature, has_receiver) = (&code.proto.signature, code.proto.name != code.proto.qualified_name);
    let spell = |it: &creole_bytecode::Parameter| {
        let name = it.name.trim_start_matches("__");
        format!(
            "{name}{}{}",
            if ["class", "from", "in"].contains(&name) { "_" } else { "" },
            if it.optional { "=None" } else { "" }
        )
    };
    let (positional, named) = signature.parameters.split_at(signature.positional());
    let positional = positional.get(has_receiver.into()..).unwrap_or_default();
    let mut parts = vec![if has_receiver { "$self" } else { "$module" }.to_string()];
    parts.extend(positional.iter().map(spell));
    let unnamed = if is_special(code) && code.proto.name != "__init__" && code.proto.name != "__new__" {
        positional.len()
    } else {
        positional.iter().take_while(|it| it.name.starts_with("__")).count()
    };
    parts.insert(1 + unnamed, "/".into());
    parts.extend(
        (signature.takes_rest || !named.is_empty()).then(|| if signature.takes_rest { "*args" } else { "*" }.into()),
    );
    parts.extend(named.iter().map(spell).chain(signature.takes_keywords.then(|| "**kwargs".into())));
    format!("({})", parts.join(", "))
}
