//! Setting a parser's handlers.

use super::Handle;
use creole_heap::{Object, Str, Trace, Value};
use creole_php_runtime::{callable, class, convert, errors, names};
use creole_php_support::{deprecated, deprecated_function, value_error};
use creole_vm::{Cx, Result, Type, builtins};

#[derive(Clone, Copy)]
pub enum Kind {
    Start,
    End,
    Text,
    Instruction,
    Default,
    UnparsedEntity,
    Notation,
    ExternalEntity,
    StartNamespace,
    EndNamespace,
}

#[derive(Clone, Trace)]
struct Handler {
    callee: Value,
    /// The name of the object's method that it is, and the function that set it.
    method: Option<(Str, &'static str)>,
}

#[derive(Default, Trace)]
pub struct Handlers {
    all: [Option<Handler>; 10],
    object: Option<Object>,
}

impl Handlers {
    pub fn callee(&self, kind: Kind) -> Option<Value> {
        self.all[kind as usize].as_ref().map(|it| it.callee.clone())
    }
}

/// A method of any visibility, bound to its object.
fn bound(cx: &mut Cx, object: &Object, name: &Str) -> Option<Value> {
    let method = class::method_named(cx, Type::of_object(object), &names::lowercase(name))?;
    Some(callable::bind(cx, method.function.clone(), object.into()))
}

/// Whether a value that is not callable may be the name of a method.
fn is_name(cx: &Cx, given: &Value) -> bool {
    let is_scalar = !given.is_null() && given.as_object().is_none() && given.as_array().is_none();
    convert::string_of(given).is_some() || (is_scalar && !creole_php_support::caller_is_strict(cx))
}

fn handler(cx: &mut Cx, parser: &Handle, given: &Value, index: usize) -> Result<Option<Handler>> {
    if given.is_null() {
        return Ok(None);
    } else if let Ok(callee) = callable::resolve(cx, given)? {
        return Ok(Some(Handler { callee, method: None }));
    } else if !is_name(cx, given) {
        return Err(errors::argument_error(cx, "TypeError", index, "must be of type callable|string|null"));
    }
    let name = convert::to_string(cx, given)?;
    if name.is_empty() {
        return Ok(None);
    }
    let object = parser.handlers.get(cx).object.clone();
    let object = object.ok_or_else(|| {
        value_error(cx, index, "an object must be set via xml_set_object() to be able to lookup method")
    })?;
    let missing = format!("method {}::{name}() does not exist", Type::of_object(&object).name);
    let callee = bound(cx, &object, &name).ok_or_else(|| value_error(cx, index, &missing))?;
    Ok(Some(Handler { callee, method: Some((name, errors::current_function(cx))) }))
}

fn set(cx: &mut Cx, parser: &Handle, given: &[(Kind, &Value)]) -> Result<bool> {
    let mut is_deprecated = false;
    for (_, value) in given {
        is_deprecated |= is_name(cx, value) && callable::resolve(cx, value)?.is_err();
    }
    is_deprecated.then(|| deprecated(cx, "Passing non-callable strings is deprecated since 8.4")).transpose()?;
    let handlers =
        given.iter().zip(1..).map(|(it, index)| handler(cx, parser, it.1, index)).collect::<Result<Vec<_>>>()?;
    given.iter().zip(handlers).for_each(|(it, handler)| parser.handlers.get_mut(cx).all[it.0 as usize] = handler);
    Ok(true)
}

macro_rules! functions {
    ($($name:ident: $kind:ident),*) => {
        #[builtins]
        impl Functions {
            $(fn $name(cx: &mut Cx, parser: Handle, handler: &Value) -> Result<bool> {
                set(cx, &parser, &[(Kind::$kind, handler)])
            })*

            fn xml_set_element_handler(
                cx: &mut Cx, parser: Handle, start_handler: &Value, end_handler: &Value,
            ) -> Result<bool> {
                set(cx, &parser, &[(Kind::Start, start_handler), (Kind::End, end_handler)])
            }

            fn xml_set_object(cx: &mut Cx, parser: Handle, object: Object) -> Result<bool> {
                set_object(cx, &parser, object).map(|()| true)
            }
        }
    };
}

functions! {
    xml_set_character_data_handler: Text,
    xml_set_processing_instruction_handler: Instruction,
    xml_set_default_handler: Default,
    xml_set_unparsed_entity_decl_handler: UnparsedEntity,
    xml_set_notation_decl_handler: Notation,
    xml_set_external_entity_ref_handler: ExternalEntity,
    xml_set_start_namespace_decl_handler: StartNamespace,
    xml_set_end_namespace_decl_handler: EndNamespace
}

fn set_object(cx: &mut Cx, parser: &Handle, object: Object) -> Result<()> {
    deprecated_function(cx, "8.4, provide a proper method callable to xml_set_*_handler() functions")?;
    let mut all = parser.handlers.get(cx).all.clone();
    for Handler { callee, method } in all.iter_mut().flatten() {
        if let Some((name, setter)) = method {
            let class = &Type::of_object(&object).name;
            let missing = format!(
                "cannot safely swap to object of class {class} as method \"{name}\" does not exist, \
                 which was set via {setter}()"
            );
            *callee = bound(cx, &object, name).ok_or_else(|| value_error(cx, 1, &missing))?;
        }
    }
    parser.handlers.set(cx, Handlers { all, object: Some(object) });
    Ok(())
}
