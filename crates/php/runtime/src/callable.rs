//! The strings, arrays and objects that can be called.

use crate::convert::{string_of, type_name};
use crate::errors::{Level, warn};
use crate::state::session;
use crate::{PHP, State, arrays, class, errors, member, method, names, scope, throw};
use creole_bytecode::{Modifiers, aux};
use creole_heap::{Array, Native, Object, PayloadKind, Str, Value};
use creole_vm::{Arguments, Bound, Cx, FromArg, Function, Keywords, Request, Result, Type, builtins};

/// A parameter of a builtin that must be callable, as a closure.
#[derive(Clone)]
pub struct Callable(pub Value);

impl Callable {
    #[inline]
    pub fn call(&self, cx: &mut Cx, arguments: &[Value]) -> Result<Value> {
        call(cx, &self.0, arguments)
    }
}

impl FromArg<'_> for Callable {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        let resolved = resolve(cx, value)?.map(Self);
        resolved
            .map_err(|why| errors::argument_error(cx, "TypeError", index, &format!("must be a valid callback, {why}")))
    }
}

/// A callable that is kept, with the value that the program gave for it.
#[derive(Clone)]
pub struct Callback {
    pub given: Value,
    pub callee: Value,
}

impl FromArg<'_> for Callback {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        Ok(Self { given: value.clone(), callee: Callable::from_arg(cx, value, index)?.0 })
    }
}

#[inline]
pub fn call(cx: &mut Cx, callee: &Value, arguments: &[Value]) -> Result<Value> {
    cx.call_positional(&PHP, callee, None, arguments)
}

/// Calls an accessor, and gives the reference that it returns, if it returns one.
pub(crate) fn call_for_reference(cx: &mut Cx, callee: &Value, arguments: &[Value]) -> Result<Value> {
    let waiting = (cx.frames().next(), Value::UNSET);
    let (outer, result) = (std::mem::replace(&mut session(cx).returning, waiting), call(cx, callee, arguments));
    let (_, reference) = std::mem::replace(&mut session(cx).returning, outer);
    result.map(|value| if reference.is_unset() { value } else { reference })
}

pub fn is_closure(value: &Value) -> bool {
    value.payload::<Function>().is_some() || value.payload::<Bound>().is_some()
}

/// The function behind a callee, and the arguments that are bound to it, in order.
pub fn unwrap(mut callee: &Value) -> Option<(Native<Function>, Vec<Value>)> {
    let mut receivers = Vec::new();
    while let Some(bound) = callee.payload::<Bound>() {
        receivers.insert(0, bound.receiver.clone());
        callee = &bound.function;
    }
    Some((callee.as_object()?.native()?, receivers))
}

/// Whether two callees call the same function on the same receivers.
pub fn same_target(left: &Value, right: &Value) -> bool {
    let is_same =
        |(left, right): (&Value, &Value)| left.is(right) || left.as_str().is_some_and(|it| Some(it) == right.as_str());
    left.is(right)
        || unwrap(left).zip(unwrap(right)).is_some_and(|((left, own), (right, other))| {
            std::ptr::eq(left.code, right.code)
                && !crate::closure::is_literal(left.code)
                && own.iter().zip(&other).all(is_same)
        })
}

/// A callee that calls a function with this first argument. It has no number, so programs must not see it.
pub fn bind(cx: &mut Cx, function: Value, receiver: Value) -> Value {
    let shape = cx
        .state::<State>()
        .bound_shape
        .get_or_init(|| crate::closure::function_type(cx).shape_with(PayloadKind::of::<Bound>()));
    Object::with(shape, Bound { function, receiver }).into()
}

/// A callee that passes its arguments to `__call` or `__callStatic`.
pub(crate) fn forwarder(cx: &mut Cx, handler: Value, receiver: Value, name: &Str) -> Value {
    let forward = cx.builtin(&PHP, &Trampolines::BUILTINS[0], "");
    [handler, receiver, name.into()].into_iter().fold(forward, |function, argument| bind(cx, function, argument))
}

/// A callee that drops its first argument.
pub fn ignoring_receiver(cx: &mut Cx, callee: Value) -> Value {
    let skip = cx.builtin(&PHP, &Trampolines::BUILTINS[1], "");
    bind(cx, skip, callee)
}

#[builtins]
impl Trampolines {
    #[name(".magic")]
    fn magic(
        cx: &mut Cx,
        handler: &Value,
        receiver: Value,
        name: Value,
        named: Keywords,
        arguments: &[Value],
    ) -> Result<Value> {
        let mut arguments: Array = arguments.iter().collect();
        named.pairs(cx).into_iter().for_each(|(name, value)| arguments.insert(&name, value));
        call(cx, handler, &[receiver, name, arguments.into()])
    }

    #[name(".forward")]
    fn forward(
        cx: &mut Cx,
        callee: &Value,
        _receiver: Option<&Value>,
        named: Keywords,
        arguments: &[Value],
    ) -> Result<Value> {
        cx.call_from(&PHP, callee, Arguments::new(arguments).with_named(named.pairs(cx)))
    }
}

/// A method of an object or a class as a callee, if the running code may call it.
pub fn method(cx: &mut Cx, receiver: &Value, name: &Str) -> Result<Option<Value>> {
    let flags = if Type::from_value(receiver).is_some() { aux::SHARED } else { 0 };
    let found = cx.find_member(Request { for_call: true, ..member::request(cx, receiver, name, flags) })?;
    Ok(found.map(|(callee, takes_receiver)| if takes_receiver { bind(cx, callee, receiver.clone()) } else { callee }))
}

type Resolved<T> = Result<std::result::Result<T, String>>;

fn class_named(cx: &mut Cx, name: &Str, scope: Option<&'static Type>, reports: bool) -> Resolved<&'static Type> {
    let keyword = names::lowercase(name).to_string();
    let class = match (keyword.as_str(), scope) {
        ("self" | "parent" | "static", None) => {
            return Ok(Err(format!("cannot access \"{keyword}\" when no class scope is active")));
        }
        ("self", _) => scope,
        ("parent", Some(scope)) => class::parent(scope),
        ("static", _) => scope::called_class(cx),
        _ => return Ok(names::find_class(cx, name)?.ok_or_else(|| format!("class \"{name}\" not found"))),
    };
    if reports && class.is_some() {
        warn(cx, Level::Deprecated, format!("Use of \"{keyword}\" in callables is deprecated"))?;
    }
    Ok(class.ok_or_else(|| "cannot access \"parent\" when current class scope has no parent".into()))
}

fn split(text: &Str) -> Option<(Str, Str)> {
    text.windows(2).rposition(|pair| pair == b"::").map(|at| (text.slice(0..at), text.slice(at + 2..text.len())))
}

fn method_of(cx: &mut Cx, holder: &Value, name: &Str) -> Resolved<Value> {
    let own = match string_of(holder) {
        Some(class) => class_named(cx, class, scope::class(cx), true)?,
        None => scope::class_of(holder).ok_or_else(|| "first array member is not a valid class name or object".into()),
    };
    let (qualifier, name) = split(name).map_or((None, name.clone()), |(class, name)| (Some(class), name));
    let own = match own {
        Ok(own) => own,
        Err(why) => return Ok(Err(why)),
    };
    let class = match qualifier.as_ref().map(|it| class_named(cx, it, Some(own), false)).transpose()? {
        Some(Err(why)) => return Ok(Err(why)),
        Some(Ok(class)) if !own.is_subtype(class) => {
            return Ok(Err(format!("class {} is not a subclass of {}", own.name, class.name)));
        }
        Some(Ok(class)) => {
            let written = format!("[\"{}\", \"{}::{name}\"]", own.name, qualifier.unwrap_or_default());
            warn(cx, Level::Deprecated, format!("Callables of the form {written} are deprecated")).map(|()| class)?
        }
        None => own,
    };
    let instance = holder.as_object().filter(|_| Type::from_value(holder).is_none()).map(Value::from);
    let receiver = instance.clone().filter(|_| class == own).unwrap_or_else(|| class.value().clone());
    let (request, instance) =
        (member::request(cx, &receiver, &name, 0), instance.or_else(|| method::current_instance(cx, class)));
    let is_relative =
        string_of(holder).is_some_and(|it| ["self", "parent"].iter().any(|word| names::lowercase(it) == *word));
    let found = method::named(cx, class, request);
    if let Some(found) = found.as_ref().filter(|it| it.is_visible(request.scope) && it.source.is_some()) {
        let (label, called) =
            (format!("{}::{}()", class.name, found.name), scope::called_class(cx).filter(|_| is_relative));
        let first = match instance {
            _ if found.modifiers.has(Modifiers::ABSTRACT) => {
                return Ok(Err(format!("cannot call abstract method {label}")));
            }
            _ if found.modifiers.has(Modifiers::SHARED) => {
                called.unwrap_or(if string_of(holder).is_some() { class } else { own }).value().clone()
            }
            Some(instance) => instance,
            None => return Ok(Err(format!("non-static method {label} cannot be called statically"))),
        };
        return Ok(Ok(bind(cx, found.function.clone(), first)));
    }

    Ok(method(cx, &receiver, &name)?.ok_or_else(|| match found {
        Some(it) => format!("cannot access {} method {}::{name}()", class::visibility_word(it.modifiers), class.name),
        None => format!("class {} does not have a method \"{name}\"", class::short_name(class)),
    }))
}

/// Something that the VM can call for a value, or else why there is none.
pub fn resolve(cx: &mut Cx, value: &Value) -> Resolved<Value> {
    if let Some(text) = string_of(value) {
        return match split(text) {
            Some((class, name)) => method_of(cx, &class.into(), &name),
            None => Ok(names::find_function(cx, text)?
                .ok_or_else(|| format!("function \"{text}\" not found or invalid function name"))),
        };
    }
    if let Some(pair) = arrays::as_array(cx, value)? {
        return match (pair.len(), [0, 1].map(|index| pair.get(index).map(|it| it.resolve(cx).clone()))) {
            (2, [Some(holder), Some(name)]) => match string_of(&name) {
                None if string_of(&holder).is_some() || holder.as_object().is_some() => {
                    Ok(Err("second array member is not a valid method".into()))
                }
                name => method_of(cx, &holder, &name.cloned().unwrap_or_default()),
            },
            (2, _) => Ok(Err("array callback has to contain indices 0 and 1".into())),
            _ => Ok(Err("array callback must have exactly two members".into())),
        };
    }
    Ok(match Type::of(value).and_then(|class| class.find_member(cx, &"__call__".into())).map(|(_, it)| it.clone()) {
        _ if is_closure(value) || Type::from_value(value).is_some() => Ok(value.clone()),
        Some(_) if crate::convert::foreign(value).is_some() => Ok(value.clone()),
        Some(function) => Ok(bind(cx, function, value.clone())),
        None => Err("no array or string given".into()),
    })
}

/// [`resolve`] for a call in the program.
pub(crate) fn require(cx: &mut Cx, value: &Value) -> Result<Value> {
    let why = match resolve(cx, value)? {
        Ok(callee) => return Ok(callee),
        Err(why) => why.replace("two members", "two elements"),
    };
    let pair = |array: &Array| Some((array.get(0)?.resolve(cx).clone(), array.get(1)?.resolve(cx).as_str()?.clone()));
    let parts =
        value.as_array().and_then(pair).or_else(|| split(value.as_str()?).map(|(class, name)| (class.into(), name)));
    match (parts.filter(|_| why.contains("have a method") || why.starts_with("cannot access p")), string_of(value)) {
        (Some((holder, name)), _) => {
            let holder =
                string_of(&holder).and_then(|class| names::declared(cx, names::CLASSES, class)).unwrap_or(holder);
            member::missing(cx, Request { for_call: true, ..member::request(cx, &holder, &name, 0) })
        }
        (_, Some(name)) if split(name).is_none() => {
            throw!(cx, "Error", "Call to undefined function {}()", name.lossy().trim_start_matches('\\'))
        }
        (_, name) if name.is_some() || arrays::is_array(value) => {
            throw!(cx, "Error", "{}", crate::inheritance::capitalised(&why))
        }
        _ if crate::convert::is_object(value) => {
            throw!(cx, "Error", "Object of type {} is not callable", type_name(value))
        }
        _ => throw!(cx, "Error", "Value of type {} is not callable", type_name(value)),
    }
}
