//! `_weakref`, with its proxies.

use creole_bytecode::Comparison;
use creole_heap::{Dict, List, Native, Object, Str, Value, Weak};
use creole_python_runtime::types::weak::{WEAK_REFERENCE, WeakReference};
use creole_python_runtime::{ModuleDef, PYTHON, TypeDef, attribute, bail, comparisons, iteration, mapping, protocol};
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

static PROXY: TypeDef = proxy_type("ProxyType", &[Forwarding::BUILTINS, Comparisons::BUILTINS]);
static CALLABLE_PROXY: TypeDef =
    proxy_type("CallableProxyType", &[Forwarding::BUILTINS, Comparisons::BUILTINS, Calling::BUILTINS]);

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
    protocol::compare(cx, comparison, &this.0, other)
}

comparisons!(Comparisons, Target, compare);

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
