//! `_weakref`, with its proxies.

use creole_bytecode::Comparison;
use creole_heap::{Dict, List, Native, Object, Str, Value, Weak};
use creole_python_runtime::types::weak::{WEAK_REFERENCE, WeakReference};
use creole_python_runtime::{
    ModuleDef, PYTHON, TypeDef, attribute, bail, comparisons, import, iteration, mapping, protocol,
};
use creole_vm::{Arguments, Builtin, Cx, FromArg, Keywords, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&WEAK_REFERENCE, &PROXY, &CALLABLE_PROXY],
    finish: Some(|cx, names| {
        let class = WEAK_REFERENCE.value(cx);
        names.set(cx, "ref", class);
        Ok(())
    }),
    ..ModuleDef::new("_weakref")
};

const fn proxy_type(name: &'static str, methods: &'static [&'static [Builtin]]) -> TypeDef {
    TypeDef {
        module: "weakref",
        methods,
        is_final: true,
        is_unhashable: true,
        ..TypeDef::with_payload::<WeakReference>(name)
    }
}

static PROXY: TypeDef = proxy_type("ProxyType", &[Forwarding::BUILTINS, Operators::BUILTINS, Comparisons::BUILTINS]);
static CALLABLE_PROXY: TypeDef = proxy_type(
    "CallableProxyType",
    &[Forwarding::BUILTINS, Operators::BUILTINS, Comparisons::BUILTINS, Calling::BUILTINS],
);

fn references_to(object: &Value) -> Vec<Object> {
    object.as_object().map(|object| Weak::new(object).listeners()).unwrap_or_default()
}

#[builtins]
impl Functions {
    fn proxy(cx: &mut Cx, object: &Value, callback: Option<Value>) -> Result<Value> {
        let class = if protocol::is_callable(cx, object) { &CALLABLE_PROXY } else { &PROXY }.get(cx);
        WeakReference::make(cx, class, object, callback.into())
    }

    fn getweakrefcount(object: &Value) -> usize {
        references_to(object).len()
    }

    fn getweakrefs(object: &Value) -> List {
        List::from_iter(references_to(object))
    }

    #[name("_remove_dead_weakref")]
    fn remove_if_dead(cx: &mut Cx, references: Dict, key: &Value) -> Result<()> {
        let found = mapping::get(cx, &references, key)?;
        if found.as_ref().and_then(Value::payload::<WeakReference>).is_some_and(|it| it.target.upgrade().is_none()) {
            mapping::remove(cx, &references, key)?;
        }
        Ok(())
    }
}

/// A parameter that is a proxy, as the object that it stands for.
struct Target(Value);

impl FromArg<'_> for Target {
    fn from_arg(cx: &mut Cx, value: &Value, index: usize) -> Result<Self> {
        match Native::<WeakReference>::from_arg(cx, value, index)?.target.upgrade() {
            Some(target) => Ok(Self(target.into())),
            None => bail!(cx, REFERENCE_ERROR, "weakly-referenced object no longer exists"),
        }
    }
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Target, other: &Value) -> Result<Value> {
    unproxied(cx, other).and_then(|other| protocol::compare(cx, comparison, &this.0, &other))
}

comparisons!(Comparisons, Target, compare);

/// The object that a value stands for, if it is a proxy.
fn unproxied(cx: &mut Cx, value: &Value) -> Result<Value> {
    let is_proxy = [&PROXY, &CALLABLE_PROXY].iter().any(|class| class.is_instance(cx, value));
    if is_proxy { Target::from_arg(cx, value, 0).map(|target| target.0) } else { Ok(value.clone()) }
}

macro_rules! operators {
    ($($op:ident $forward:ident $reflected:ident $updating:ident),*; $($special:ident $module:literal $function:literal),*) => {
        #[builtins]
        impl Operators {
            $(
                fn $forward(cx: &mut Cx, this: Target, other: &Value) -> Result<Value> {
                    unproxied(cx, other).and_then(|other| protocol::binary(cx, creole_bytecode::BinaryOp::$op, false, &this.0, &other))
                }

                fn $reflected(cx: &mut Cx, this: Target, other: &Value) -> Result<Value> {
                    protocol::binary(cx, creole_bytecode::BinaryOp::$op, false, other, &this.0)
                }

                fn $updating(cx: &mut Cx, this: Target, other: &Value) -> Result<Value> {
                    unproxied(cx, other).and_then(|other| protocol::binary(cx, creole_bytecode::BinaryOp::$op, true, &this.0, &other))
                }
            )*
            $(fn $special(cx: &mut Cx, this: Target) -> Result<Value> { import::call(cx, $module, $function, &[this.0]) })*
        }
    };
}

operators!(
    Add __add__ __radd__ __iadd__, Sub __sub__ __rsub__ __isub__, Mul __mul__ __rmul__ __imul__,
    Div __truediv__ __rtruediv__ __itruediv__, FloorDiv __floordiv__ __rfloordiv__ __ifloordiv__,
    Mod __mod__ __rmod__ __imod__, Pow __pow__ __rpow__ __ipow__, MatMul __matmul__ __rmatmul__ __imatmul__,
    And __and__ __rand__ __iand__, Or __or__ __ror__ __ior__, Xor __xor__ __rxor__ __ixor__,
    Shl __lshift__ __rlshift__ __ilshift__, Shr __rshift__ __rrshift__ __irshift__;
    __neg__ "operator" "neg", __pos__ "operator" "pos", __invert__ "operator" "invert", __index__ "operator" "index",
    __abs__ "builtins" "abs", __int__ "builtins" "int", __float__ "builtins" "float", __bytes__ "builtins" "bytes",
    __next__ "builtins" "next", __reversed__ "builtins" "reversed"
);

#[builtins]
impl Forwarding {
    fn __getattribute__(cx: &mut Cx, this: Target, name: Str) -> Result<Value> {
        attribute::get(cx, &this.0, &name)
    }

    #[name("__setattr__")]
    #[name("__delattr__")]
    fn set_attribute(cx: &mut Cx, this: Target, name: Str, value: Option<Value>) -> Result<()> {
        attribute::set(cx, &this.0, &name, value.unwrap_or_default())
    }

    fn __getitem__(cx: &mut Cx, this: Target, key: &Value) -> Result<Value> {
        protocol::item(cx, &this.0, key)
    }

    #[name("__setitem__")]
    #[name("__delitem__")]
    fn set_item(cx: &mut Cx, this: Target, key: &Value, value: Option<Value>) -> Result<()> {
        protocol::set_item(cx, &this.0, key, value.unwrap_or_default())
    }

    fn __contains__(cx: &mut Cx, this: Target, item: &Value) -> Result<bool> {
        protocol::contains(cx, &this.0, item)
    }

    fn __str__(cx: &mut Cx, this: Target) -> Result<Str> {
        protocol::text(cx, &this.0)
    }

    fn __bool__(cx: &mut Cx, this: Target) -> Result<bool> {
        protocol::truth(cx, &this.0)
    }

    fn __len__(cx: &mut Cx, this: Target) -> Result<usize> {
        protocol::length(cx, &this.0)
    }

    fn __iter__(cx: &mut Cx, this: Target) -> Result<Value> {
        iteration::iterator(cx, &this.0)
    }
}

#[builtins]
impl Calling {
    fn __call__(cx: &mut Cx, this: Target, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        cx.call_from(&PYTHON, &this.0, Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }
}
