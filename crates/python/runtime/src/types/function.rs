//! Functions, builtins and bound methods.

use super::frame::{CODE, CodeObject};
use crate::{PYTHON, TypeDef, attribute, mapping, protocol};
use creole_heap::{Dict, Native, Str, Tuple, Value};
use creole_vm::{Arguments, Bound, Code, Cx, Function, Keywords, Result, builtins};

const fn function_type(name: &'static str, methods: &'static [&'static [creole_vm::Builtin]]) -> TypeDef {
    TypeDef { methods, getters: &[Names::BUILTINS], is_final: true, ..TypeDef::with_payload::<Function>(name) }
}

pub static FUNCTION: TypeDef = TypeDef {
    getters: &[Names::BUILTINS, FunctionGetters::BUILTINS],
    setters: &[Renaming::BUILTINS, FunctionSetters::BUILTINS],
    has_dict: true,
    ..function_type("function", &[Calling::BUILTINS, Binding::BUILTINS, FunctionMethods::BUILTINS])
};
pub static BUILTIN: TypeDef =
    function_type("builtin_function_or_method", &[Calling::BUILTINS, FunctionMethods::BUILTINS]);
pub static BUILTIN_METHOD: TypeDef =
    function_type("method_descriptor", &[Calling::BUILTINS, Binding::BUILTINS, FunctionMethods::BUILTINS]);
pub static METHOD: TypeDef = TypeDef {
    methods: &[Calling::BUILTINS, BoundMethods::BUILTINS],
    getters: &[BoundGetters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Bound>("method")
};

/// Whether a function takes the instance first when a class holds it. Of the builtins, only a type's methods do.
#[inline]
pub fn binds(code: &Code) -> bool {
    match code.builtin {
        Some(builtin) => code.proto.qualified_name.len() > builtin.name.len(),
        None => code.language == &PYTHON || code.proto.flags.implicit_receiver,
    }
}

pub fn bound(cx: &mut Cx, function: Value, receiver: Value) -> Value {
    METHOD.make(cx, Bound { function, receiver }).into()
}

/// A function that calls a callee.
pub(crate) fn indirect(cx: &mut Cx, callee: Value) -> Value {
    let call = cx.builtin(&PYTHON, &Calling::BUILTINS[0], "function.");
    bound(cx, call, callee)
}

#[builtins]
impl Calling {
    fn __call__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&PYTHON, this, Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }
}

#[builtins]
impl Binding {
    fn __get__(cx: &mut Cx, this: Value, instance: Value, _owner: Option<&Value>) -> Value {
        if instance.is_null() { this } else { bound(cx, this, instance) }
    }
}

#[builtins]
impl FunctionMethods {
    fn __repr__(cx: &mut Cx, this: Native<Function>) -> Result<String> {
        Ok(match this.code.proto.qualified_name.split_once('.') {
            _ if this.code.builtin.is_none() => {
                let name = Names::__qualname__(cx, this.clone());
                format!("<function {} at {:#x}>", protocol::text(cx, &name)?, this.object().address())
            }
            Some((owner, name)) => format!("<method '{name}' of '{owner}' objects>"),
            None => format!("<built-in function {}>", this.code.proto.name),
        })
    }
}

fn renamed(cx: &Cx, function: &Function, name: &str) -> Option<Value> {
    function.details.get(cx).as_ref()?.find(cx, name).cloned()
}

#[builtins]
impl Names {
    fn __name__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__name__").unwrap_or_else(|| this.code.proto.name.as_str().into())
    }

    fn __qualname__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__qualname__").unwrap_or_else(|| this.code.proto.qualified_name.as_str().into())
    }

    fn __doc__(cx: &mut Cx, this: Native<Function>) -> Value {
        renamed(cx, &this, "__doc__").unwrap_or_else(|| this.code.proto.documentation.as_deref().into())
    }

    fn __module__(cx: &mut Cx, this: Native<Function>) -> Value {
        let own = this.code.linked.map_or_else(|| "builtins".into(), |unit| unit.globals.find(cx, "__name__").into());
        renamed(cx, &this, "__module__").unwrap_or(own)
    }
}

fn rename(cx: &mut Cx, function: &Function, name: &str, value: Option<Value>) {
    function.details.get_mut(cx).get_or_insert_default().clone().set(cx, name, value);
}

#[builtins]
impl Renaming {
    fn __name__(cx: &mut Cx, this: Native<Function>, name: Str) {
        rename(cx, &this, "__name__", Some(name.into()));
    }

    fn __qualname__(cx: &mut Cx, this: Native<Function>, name: Str) {
        rename(cx, &this, "__qualname__", Some(name.into()));
    }

    fn __doc__(cx: &mut Cx, this: Native<Function>, text: Option<Value>) {
        rename(cx, &this, "__doc__", text);
    }

    fn __module__(cx: &mut Cx, this: Native<Function>, module: Option<Value>) {
        rename(cx, &this, "__module__", module);
    }
}

#[builtins]
impl FunctionSetters {
    fn __defaults__(cx: &mut Cx, this: Native<Function>, given: Option<Tuple>) {
        let (signature, given, defaults) =
            (&this.code.proto.signature, given.unwrap_or_default(), this.defaults.get_mut(cx));
        defaults.resize(signature.parameters.len(), Value::UNSET);
        let mut given = given.iter().rev().cloned();
        defaults[..signature.positional()].iter_mut().rev().for_each(|place| *place = given.next().unwrap_or_default());
    }
}

#[builtins]
impl FunctionGetters {
    fn __globals__(this: Native<Function>) -> Option<Dict> {
        this.code.linked.map(|unit| unit.globals.clone())
    }

    fn __code__(cx: &mut Cx, this: Native<Function>) -> Option<Native<CodeObject>> {
        this.code.linked.map(|_| CODE.make(cx, CodeObject(this.code)))
    }

    fn __kwdefaults__(cx: &mut Cx, this: Native<Function>) -> Option<Dict> {
        let (defaults, parameters) = (Dict::new(), this.code.proto.signature.parameters.iter());
        for (parameter, default) in parameters.zip(this.defaults.cloned(cx)) {
            if parameter.named_only && !default.is_unset() {
                defaults.set(cx, &parameter.name, default);
            }
        }
        Some(defaults).filter(|defaults| defaults.len(cx) > 0)
    }

    fn __defaults__(cx: &mut Cx, this: Native<Function>) -> Option<Tuple> {
        let positional = this.defaults.get(cx).iter().take(this.code.proto.signature.positional());
        Some(positional.filter_map(Value::if_set).collect::<Tuple>()).filter(|defaults| !defaults.is_empty())
    }
}

#[builtins]
impl BoundMethods {
    fn __new__(cx: &mut Cx, _class: &Value, function: Value, instance: Value) -> Value {
        bound(cx, function, instance)
    }

    fn __getattr__(cx: &mut Cx, this: Native<Bound>, name: Str) -> Result<Value> {
        attribute::get(cx, &this.function, &name)
    }

    fn __eq__(cx: &mut Cx, this: Native<Bound>, other: &Value) -> Value {
        let same = other
            .payload::<Bound>()
            .map(|other| other.function.is(&this.function) && other.receiver.is(&this.receiver));
        protocol::or_not_implemented(cx, same)
    }

    fn __hash__(this: Native<Bound>) -> i64 {
        mapping::hash_identity(&this.function) ^ mapping::hash_identity(&this.receiver)
    }

    fn __repr__(cx: &mut Cx, this: Native<Bound>) -> Result<String> {
        let name = attribute::find(cx, &this.function, &"__qualname__".into())?.unwrap_or_else(|| "?".into());
        Ok(format!("<bound method {} of {}>", protocol::text(cx, &name)?, protocol::repr(cx, &this.receiver)?))
    }
}

#[builtins]
impl BoundGetters {
    fn __func__(this: Native<Bound>) -> Value {
        this.function.clone()
    }

    fn __self__(this: Native<Bound>) -> Value {
        this.receiver.clone()
    }
}
