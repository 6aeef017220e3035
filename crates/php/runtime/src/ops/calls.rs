//! Passing and receiving arguments, and returning.

use crate::convert::{self, string_of};
use crate::errors::{Level, warn};
use crate::state::session;
use crate::{arrays, callable, class, exception, iteration, member, scope, settings, throw, trace, types};
use creole_bytecode::aux;
use creole_heap::{Array, Cell, Dict, KeyRef, Object, Str, Tag, Tuple, Value};
use creole_vm::{Code, Cx, Request, Result, Type, builtins};

/// The code that a callee will run, and how many arguments go before the program's.
fn target(cx: &mut Cx, callee: &Value) -> Result<Option<(&'static Code, usize)>> {
    let callee = match Type::from_value(callee) {
        Some(class) => class::method(cx, class, "__construct").map(|method| method.function.clone()),
        None => callable::resolve(cx, callee)?.ok(),
    };
    let found = callee.as_ref().and_then(callable::unwrap);
    Ok(found.map(|(function, bound)| (function.code, bound.len().max(trace::has_receiver(function.code).into()))))
}

fn new_reference(value: Value) -> Value {
    Value::cell(Tag::Ref, Cell::new(value))
}

#[builtins]
impl Extensions {
    #[name("php.method_named")]
    #[quick(crate::quick::method_named)]
    fn method_named(cx: &mut Cx, holder: &Value, name: &Value, forwards: bool) -> Result<Value> {
        let Some(name) = string_of(name) else { throw!(cx, "Error", "Method name must be a string") };
        let request = Request { for_call: true, ..member::request(cx, holder, name, 0) };
        let callee = callable::method(cx, holder, name)?.map_or_else(|| member::missing(cx, request), Ok)?;
        Ok(match (callable::unwrap(&callee), scope::called_class(cx).filter(|_| forwards)) {
            (Some((function, _)), Some(called)) if function.code.proto.declaration.is_shared => {
                callable::bind(cx, function.into(), called.value().clone())
            }
            _ => callee,
        })
    }

    /// Whether a callee's language ties an array to the place that it came from.
    #[name("php.ties")]
    fn ties(cx: &mut Cx, callee: &Value) -> Result<bool> {
        let language = target(cx, callee)?.map(|(code, _)| code.language).or(convert::foreign(callee));
        Ok(language.is_some_and(|language| language.ties_arrays))
    }

    #[name("php.takes_reference")]
    fn takes_reference(cx: &mut Cx, callee: &Value, name: Str) -> Result<bool> {
        Ok(target(cx, callee)?.is_some_and(|(code, _)| code.takes_reference(0, Some(&name))))
    }

    /// The arguments that `...` stands for. The items may be a variable, whose elements can then become references.
    #[name("php.spread")]
    fn spread(cx: &mut Cx, items: &Value, callee: &Value, position: i64) -> Result<Array> {
        let (variable, items) = (items.as_cell().filter(|_| items.tag() == Tag::Var), items.resolve(cx).clone());
        if !iteration::is_iterable(cx, &items) {
            throw!(
                cx,
                "TypeError",
                "Only arrays and Traversables can be unpacked, {} given",
                convert::value_name(&items)
            );
        }
        if let Some(array) = items.as_array().filter(|array| array.is_empty()) {
            return Ok(array.clone());
        }
        let referring =
            target(cx, callee)?.filter(|(code, _)| code.by_reference != 0 || code.proto.signature.rest_by_reference);
        if let (Some(array), None) = (items.as_array().filter(|array| array.packed().is_some()), referring) {
            return Ok(array.clone());
        }
        let (mut arguments, mut any_named) = (Array::new(), false);
        iteration::for_each(cx, &items, |cx, given, mut value| {
            let Some(key) = KeyRef::of(&given) else {
                throw!(cx, "Error", "Keys must be of type int|string during argument unpacking")
            };
            let (name, index) =
                (if let KeyRef::Str(name) = key { Some(name) } else { None }, position as usize + arguments.len());
            if let Some((code, _)) = referring.filter(|(code, leading)| code.takes_reference(leading + index, name)) {
                if !arrays::is_array(&items) {
                    let subject =
                        format!("Cannot pass by-reference argument {} of {}()", index + 1, trace::function_name(code));
                    warn(cx, Level::Warning, subject + " by unpacking a Traversable, passing by-value instead")?;
                }
                let place = variable.and_then(|variable| variable.get_mut(cx).as_array_mut()?.get_mut(key));
                let stored = place.map(|place| Value::cell(Tag::Ref, place.make_reference()));
                let shared = || items.as_array()?.get(key).filter(|element| element.tag() == Tag::Ref).cloned();
                value = stored.or_else(shared).unwrap_or_else(|| new_reference(value));
            }
            match name {
                Some(name) if arguments.position(name).is_some() => {
                    throw!(cx, "Error", "Named parameter ${name} overwrites previous argument")
                }
                Some(name) => arguments.insert(name, value),
                None if any_named => {
                    throw!(cx, "Error", "Cannot use positional argument after named argument during unpacking")
                }
                None => _ = arguments.push(value),
            }
            any_named |= name.is_some();
            Ok(())
        })?;
        Ok(arguments)
    }

    #[name("php.variadic")]
    #[quick(crate::quick::variadic)]
    fn variadic(cx: &mut Cx, named: Dict, positional: Tuple) -> Result<Array> {
        let mut all: Array = positional.iter().collect();
        named
            .iter(cx)
            .filter_map(|(name, value)| Some((KeyRef::of(name)?, value)))
            .for_each(|(name, value)| all.insert(name, value));
        let parameters = &cx.guest_frame().expect("a function is running").code().proto.declaration.parameters;
        let Some(constraint) = parameters.last().and_then(|last| last.constraint.as_ref()) else { return Ok(all) };
        for position in 0..all.len() {
            let stored = all.value_at_mut(position);
            let value = stored.resolve(cx).clone();
            if !constraint.tags.has(value.tag()) {
                let checked = types::check(cx, constraint, Some(parameters.len() - 1 + position), value)?;
                match stored.as_cell().filter(|_| stored.tag() == Tag::Ref) {
                    Some(reference) => reference.set(cx, checked),
                    None => *stored = checked,
                }
            }
        }
        Ok(all)
    }

    /// A reference as it is, or else a new one with a notice.
    #[name("php.reference")]
    fn reference(cx: &mut Cx, value: Value, notice: Str) -> Result<Value> {
        if value.tag() == Tag::Ref {
            return Ok(value);
        } else if !notice.is_empty() {
            warn(cx, Level::Notice, notice)?;
        }
        Ok(new_reference(value))
    }

    /// Shows the reference that an accessor returns to the write that has called it.
    #[name("php.returning")]
    fn returning(cx: &mut Cx, reference: Value) -> Value {
        let caller = cx.frames().nth(1);
        let (waiting, returned) = &mut session(cx).returning;
        (*waiting == caller).then(|| *returned = reference.clone());
        reference
    }

    #[name("php.temporary_write")]
    fn temporary_write(cx: &mut Cx) -> Result<()> {
        throw!(cx, "Error", "Cannot use temporary expression in write context")
    }

    #[name("php.no_result")]
    fn no_result(cx: &mut Cx) -> Result<()> {
        let code = cx.guest_frame().expect("a function is running").code();
        let (name, wanted) =
            (trace::function_name(code), code.proto.declaration.result.as_ref().map_or("", |it| &it.spelling));
        if wanted == "never" {
            let kind = if code.scope.is_some() { "method" } else { "function" };
            throw!(cx, "TypeError", "{name}(): never-returning {kind} must not implicitly return");
        }
        throw!(cx, "TypeError", "{name}(): Return value must be of type {wanted}, none returned")
    }

    /// An object whose constructor has thrown is never destructed.
    #[name("php.unconstructed")]
    fn unconstructed(cx: &mut Cx, object: Object) {
        let caller = cx.frames().nth(1).filter(|caller| caller.code().builtin.is_none());
        caller.is_none_or(|caller| caller.instruction().has(aux::NEW)).then(|| object.set_finalized(false));
    }

    /// Keeps the exception that a `finally` block was running for, when the block throws another.
    #[name("php.chain")]
    fn chain(cx: &mut Cx, later: &Value, earlier: &Value) {
        exception::chain(cx, later, earlier);
    }

    #[name("php.asserting")]
    fn asserting(cx: &mut Cx) -> bool {
        settings::of(cx).assertions > 0
    }
}
