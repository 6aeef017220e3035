//! Closures, and the strings, arrays and objects that can be called.

use crate::convert::{string_of, type_name};
use crate::{NativeClass, PHP, State, arrays, class, errors, member, names, throw};
use creole_bytecode::aux;
use creole_heap::{Array, Native, Object, PayloadKind, Str, Tag, Value};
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
        resolve(cx, value)?
            .map(Self)
            .map_err(|why| errors::argument_error(cx, "TypeError", index, &format!("must be a valid callback, {why}")))
    }
}

#[inline]
pub fn call(cx: &mut Cx, callee: &Value, arguments: &[Value]) -> Result<Value> {
    cx.call_from(&PHP, callee, Arguments::new(arguments))
}

pub fn is_closure(value: &Value) -> bool {
    value.payload::<Function>().is_some() || value.payload::<Bound>().is_some()
}

/// A closure that calls a function with this first argument.
pub fn bind(cx: &mut Cx, function: Value, receiver: Value) -> Value {
    let shape = cx
        .state::<State>()
        .bound_shape
        .get_or_init(|| names::builtin_class(cx, "Closure").shape_with(PayloadKind::of::<Bound>()));
    Object::with(shape, Bound { function, receiver }).into()
}

/// A closure that passes its arguments to `__call` or `__callStatic`.
pub(crate) fn forwarder(cx: &mut Cx, handler: Value, receiver: Value, name: &Str) -> Value {
    let forward = cx.builtin(&PHP, &Trampolines::BUILTINS[0], "");
    [handler, receiver, name.into()].into_iter().fold(forward, |function, argument| bind(cx, function, argument))
}

/// A closure that drops its first argument.
pub(crate) fn ignoring_receiver(cx: &mut Cx, callee: Value) -> Value {
    let skip = cx.builtin(&PHP, &Trampolines::BUILTINS[1], "");
    bind(cx, skip, callee)
}

#[builtins]
impl Trampolines {
    fn __call(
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

    fn __forward(
        cx: &mut Cx,
        callee: &Value,
        _receiver: &Value,
        named: Keywords,
        arguments: &[Value],
    ) -> Result<Value> {
        cx.call_from(&PHP, callee, Arguments::new(arguments).with_named(named.pairs(cx)))
    }
}

/// A method of an object or a class as a closure, if the running code may call it.
pub fn method(cx: &mut Cx, receiver: &Value, name: &Str) -> Result<Option<Value>> {
    let flags = if Type::from_value(receiver).is_some() { aux::SHARED } else { 0 };
    let found = cx.find_member(Request { for_call: true, ..member::request(cx, receiver, name, flags) })?;
    Ok(found.map(|(callee, takes_receiver)| if takes_receiver { bind(cx, callee, receiver.clone()) } else { callee }))
}

fn method_of(cx: &mut Cx, holder: &Value, name: &Str) -> Result<std::result::Result<Value, String>> {
    let receiver = match string_of(holder) {
        Some(class_name) => match names::find_class(cx, class_name)? {
            Some(class) => class.value().clone(),
            None => return Ok(Err(format!("class \"{class_name}\" not found"))),
        },
        None => holder.clone(),
    };
    let Some(class) = Type::from_value(&receiver).or(Type::of(&receiver)) else {
        return Ok(Err("first array member is not a valid class name or object".into()));
    };
    Ok(method(cx, &receiver, name)?
        .ok_or_else(|| format!("class {} does not have a method \"{name}\"", class::name(class))))
}

/// Something that the VM can call for a value, or else why there is none.
pub fn resolve(cx: &mut Cx, value: &Value) -> Result<std::result::Result<Value, String>> {
    if let Some(text) = string_of(value) {
        return match text.windows(2).position(|pair| pair == b"::") {
            Some(at) => method_of(cx, &text.slice(0..at).into(), &text.slice(at + 2..text.len())),
            None => Ok(names::declared(cx, names::FUNCTIONS, text)
                .ok_or_else(|| format!("function \"{text}\" not found or invalid function name"))),
        };
    }
    if let Some(pair) = arrays::as_array(cx, value)? {
        return match (
            pair.len(),
            pair.get(0).map(|it| it.resolve(cx).clone()),
            pair.get(1).and_then(|it| it.resolve(cx).as_str()).cloned(),
        ) {
            (2, Some(holder), Some(name)) => method_of(cx, &holder, &name),
            _ => Ok(Err("array callback must have exactly two members".into())),
        };
    }
    let invoke = Type::of(value)
        .and_then(|class| class.find_member(cx, &"__call__".into()))
        .map(|(_, function)| function.clone());
    Ok(match invoke {
        _ if is_closure(value) || Type::from_value(value).is_some() => Ok(value.clone()),
        Some(function) => Ok(bind(cx, function, value.clone())),
        None => Err("no array or string given".into()),
    })
}

/// [`resolve`] for a call in the program.
pub(crate) fn require(cx: &mut Cx, value: &Value) -> Result<Value> {
    match (resolve(cx, value)?, value.tag()) {
        (Ok(callee), _) => Ok(callee),
        (_, Tag::Str) if !value.as_str().is_some_and(|text| text.contains(&b':')) => {
            throw!(cx, "Error", "Call to undefined function {}()", value.as_str().cloned().unwrap_or_default())
        }
        (Err(why), Tag::Str | Tag::Array) => throw!(cx, "Error", "{}{}", why[..1].to_uppercase(), &why[1..]),
        (_, Tag::Object) => throw!(cx, "Error", "Object of type {} is not callable", type_name(value)),
        _ => throw!(cx, "Error", "Value of type {} is not callable", type_name(value)),
    }
}

pub(crate) const CLOSURE: NativeClass = NativeClass {
    name: "Closure",
    payload: PayloadKind::of::<Function>(),
    methods: ClosureMethods::BUILTINS,
    static_methods: ClosureStatics::BUILTINS,
};

#[builtins]
impl ClosureMethods {
    fn __invoke(cx: &mut Cx, this: &Value, named: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&PHP, this, Arguments::new(arguments).with_named(named.pairs(cx)))
    }

    fn bindTo(cx: &mut Cx, this: Native<Function>, newThis: Option<Object>, newScope: Option<Value>) -> Result<Value> {
        let scope = match newScope.as_ref().map(|scope| (scope, string_of(scope))) {
            Some((_, Some(name))) if name != "static" => names::find_class(cx, name)?,
            Some((scope, None)) => Type::of(scope),
            _ => this.code.scope,
        };
        let Some(unit) = this.code.linked else { return Ok(this.into()) };
        let index = unit
            .unit
            .functions
            .iter()
            .position(|proto| std::ptr::eq(proto, this.code.proto))
            .expect("a unit has its own function");
        let (code, mut captures) = (unit.code(cx, index as u32, scope)?, this.captures().to_vec());
        if let Some(receiver) = captures.last_mut().filter(|_| code.proto.name.starts_with("{closure")) {
            *receiver = newThis.map(Value::from).or(scope.map(|class| class.value().clone())).unwrap_or_default();
        }
        Ok(cx.function(code, captures))
    }

    fn call(cx: &mut Cx, this: Native<Function>, newThis: Object, arguments: &[Value]) -> Result<Value> {
        Self::bindTo(cx, this, Some(newThis.clone()), Some(newThis.into()))
            .and_then(|bound| call(cx, &bound, arguments))
    }
}

#[builtins]
impl ClosureStatics {
    fn bind(
        cx: &mut Cx,
        _class: &Value,
        closure: Native<Function>,
        newThis: Option<Object>,
        newScope: Option<Value>,
    ) -> Result<Value> {
        ClosureMethods::bindTo(cx, closure, newThis, newScope)
    }

    fn fromCallable(_class: &Value, callback: Callable) -> Value {
        callback.0
    }
}
