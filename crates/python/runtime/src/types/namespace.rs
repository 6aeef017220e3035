//! `mappingproxy` and `SimpleNamespace`.

use super::{alias, dict};
use crate::native::type_name;
use crate::{TypeDef, attribute, bail, display, iteration, mapping, protocol, type_of, unbox};
use creole_bytecode::{BinaryOp, Comparison};
use creole_heap::{Dict, Native, Object, Str, Tag, Trace, Value};
use creole_vm::{Cx, Keywords, Result, builtins};

#[derive(Trace)]
pub struct Proxy(pub Value);

pub static MAPPING_PROXY: TypeDef = TypeDef {
    methods: &[ProxyMethods::BUILTINS, ProxyComparisons::BUILTINS],
    class_methods: &[alias::Generic::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Proxy>("mappingproxy")
};

pub static SIMPLE_NAMESPACE: TypeDef = TypeDef {
    module: "types",
    methods: &[NamespaceMethods::BUILTINS],
    has_dict: true,
    is_unhashable: true,
    ..TypeDef::new("SimpleNamespace")
};

/// What a proxy shows to another operand's methods: a copy, so that they cannot write to a class's members.
fn operand(cx: &mut Cx, value: &Value) -> Value {
    let inner = value.payload::<Proxy>().map_or(value, |proxy| &proxy.0);
    inner.as_dict().map_or_else(|| inner.clone(), |dict| dict.copy(cx).into())
}

fn compare(cx: &mut Cx, comparison: Comparison, this: &Native<Proxy>, other: &Value) -> Result<Value> {
    let own = operand(cx, &this.into());
    protocol::compare(cx, comparison, &own, other)
}

crate::comparisons!(ProxyComparisons, Native<Proxy>, compare);

#[builtins]
impl ProxyMethods {
    fn __new__(cx: &mut Cx, _class: &Value, mapping: Value) -> Result<Native<Proxy>> {
        let (class, tag) = (type_of(cx, &mapping), unbox(&mapping).tag());
        if attribute::lookup(cx, class, "__getitem__").is_none()
            || matches!(tag, Tag::List | Tag::ListView | Tag::Tuple)
        {
            bail!(cx, TYPE_ERROR, "mappingproxy() argument must be a mapping, not {}", class.name);
        }
        Ok(MAPPING_PROXY.make(cx, Proxy(mapping)))
    }

    fn __repr__(cx: &mut Cx, this: Native<Proxy>) -> Result<Str> {
        display::call(cx, "mappingproxy", std::slice::from_ref(&this.0), &[])
    }

    fn __str__(cx: &mut Cx, this: Native<Proxy>) -> Result<Str> {
        protocol::text(cx, &this.0)
    }

    fn __hash__(cx: &mut Cx, this: Native<Proxy>) -> Result<i64> {
        mapping::hash(cx, &this.0)
    }

    fn __len__(cx: &mut Cx, this: Native<Proxy>) -> Result<usize> {
        protocol::length(cx, &this.0)
    }

    fn __iter__(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        iteration::iterator(cx, &this.0)
    }

    fn __reversed__(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "__reversed__", &[])
    }

    fn __contains__(cx: &mut Cx, this: Native<Proxy>, key: &Value) -> Result<bool> {
        protocol::contains(cx, &this.0, key)
    }

    fn __getitem__(cx: &mut Cx, this: Native<Proxy>, key: &Value) -> Result<Value> {
        protocol::item(cx, &this.0, key)
    }

    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        let [left, right] = [this, other].map(|value| operand(cx, value));
        protocol::binary(cx, BinaryOp::Or, false, &left, &right)
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        Self::__or__(cx, other, this)
    }

    fn get(cx: &mut Cx, this: Native<Proxy>, key: Value, default: Option<Value>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "get", &[key, default.into()])
    }

    fn keys(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "keys", &[])
    }

    fn values(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "values", &[])
    }

    fn items(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "items", &[])
    }

    fn copy(cx: &mut Cx, this: Native<Proxy>) -> Result<Value> {
        attribute::call_method(cx, &this.0, "copy", &[])
    }
}

#[builtins]
impl NamespaceMethods {
    fn __init__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        let (names, source) = (Dict::new(), crate::messages::at_most_one(cx, "SimpleNamespace", arguments)?);
        for source in source.into_iter().chain(&keywords.0.map(Value::from)) {
            dict::merge(cx, &(&names).into(), source)?;
        }
        names.pairs(cx).into_iter().try_for_each(|(name, value)| match name.as_str() {
            Some(name) => attribute::generic_set(cx, this, name, value).map(drop),
            None => bail!(cx, TYPE_ERROR, "keywords must be strings, not '{}'", type_name(cx, &name)),
        })
    }

    fn __repr__(cx: &mut Cx, this: Object) -> Result<Str> {
        let named = this.attributes(cx).into_iter().filter_map(|(name, value)| Some((name.as_str()?.clone(), value)));
        let (named, class) = (named.collect::<Vec<_>>(), creole_vm::Type::of_object(&this));
        let name = if class == SIMPLE_NAMESPACE.get(cx) { "namespace".into() } else { class.name.lossy() };
        display::guarded(cx, &this.into(), &format!("{name}(...)"), |cx| display::call(cx, &name, &[], &named))
    }

    fn __eq__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        match [this, other].map(|it| it.as_object().filter(|_| SIMPLE_NAMESPACE.is_instance(cx, it))) {
            [Some(own), Some(other)] => {
                let [own, other] = [own, other].map(|object| object.spill(cx).into());
                protocol::compare(cx, Comparison::Equal, &own, &other)
            }
            _ => Ok(super::object::not_implemented(cx)),
        }
    }

    fn __reduce__(cx: &mut Cx, this: Object) -> creole_heap::Tuple {
        creole_heap::Tuple::new([
            creole_vm::Type::of_object(&this).value().clone(),
            creole_heap::Tuple::empty().into(),
            this.spill(cx).into(),
        ])
    }

    fn __replace__(cx: &mut Cx, this: Object, keywords: Keywords) -> Result<Value> {
        let (copy, own) = (protocol::call(cx, creole_vm::Type::of_object(&this).value(), &[])?, this.spill(cx));
        Self::__init__(cx, &copy, keywords, &[own.into()]).map(|()| copy)
    }
}
