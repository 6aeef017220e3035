//! `collections.defaultdict`, and the loop of `Counter`.

use creole_bytecode::BinaryOp;
use creole_heap::{Dict, Str, Value};
use creole_python_runtime::types::{dict, object};
use creole_python_runtime::{TypeDef, attribute, bail, display, errors, iteration, protocol, raise, type_of};
use creole_vm::{Cx, FromArg, Keywords, Result, builtins};

const FACTORY: &str = "default_factory";

pub static DEFAULT_DICT: TypeDef = TypeDef {
    module: "collections",
    bases: &[&dict::DICT],
    slots: &[FACTORY],
    methods: &[Methods::BUILTINS],
    ..TypeDef::new("defaultdict")
};

fn factory(cx: &mut Cx, this: &Value) -> Value {
    let holder = this.as_object().filter(|_| DEFAULT_DICT.is_instance(cx, this));
    holder.and_then(|object| object.slots(cx)[0].resolve(cx).if_set()).into()
}

/// A dict of the same class and factory, with the entries of `first` and then of `second`.
fn combine(cx: &mut Cx, this: &Value, first: &Value, second: Option<&Value>) -> Result<Value> {
    if [first].into_iter().chain(second).any(|operand| dict::subject(operand).is_none()) {
        return Ok(object::not_implemented(cx));
    }
    let (class, arguments) = (type_of(cx, this), [factory(cx, this), first.clone()]);
    let combined = protocol::call(cx, class.value(), &arguments)?;
    dict::subject(&combined).zip(second).map(|(target, second)| dict::merge(cx, target, second)).transpose()?;
    Ok(combined)
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, _keywords: Keywords, _arguments: &[Value]) -> Result<Value> {
        let made = DEFAULT_DICT.make_as(cx, class, creole_python_runtime::Boxed(Dict::new().into()))?;
        made.object().assign(cx, 0, Value::NULL);
        Ok(made.into())
    }

    fn __init__(cx: &mut Cx, this: &Value, keywords: Keywords, arguments: &[Value]) -> Result<()> {
        let (factory, rest) = (Value::from(arguments.first()), arguments.get(1..).unwrap_or_default());
        if !factory.is_null() && !protocol::is_callable(cx, &factory) {
            bail!(cx, TYPE_ERROR, "first argument must be callable or None");
        }
        let entries = Dict::from_arg(cx, this, 0)?.into();
        attribute::set(cx, this, &FACTORY.into(), factory)?;
        dict::update(cx, &entries, "dict", rest, &keywords)
    }

    fn __missing__(cx: &mut Cx, this: &Value, key: &Value) -> Result<Value> {
        let factory = Some(factory(cx, this)).filter(|factory| !factory.is_null());
        let value =
            factory.ok_or_else(|| raise(cx, &errors::KEY_ERROR, key)).and_then(|it| protocol::call(cx, &it, &[]))?;
        let subject = dict::subject(this).cloned().unwrap_or_default();
        // The factory may have set the key itself.
        match dict::get(cx, &subject, key)? {
            Some(set) => Ok(set),
            None => protocol::set_item(cx, this, key, value.clone()).map(|()| value),
        }
    }

    fn __repr__(cx: &mut Cx, this: &Value) -> Result<Str> {
        let (pairs, factory) = (Dict::from_arg(cx, this, 0)?.pairs(cx), factory(cx, this));
        let entries = display::guarded(cx, this, "{...}", |cx| display::pairs(cx, &pairs))?;
        let factory = display::guarded(cx, &factory, "...", |cx| protocol::repr(cx, &factory))?;
        Ok(format!("{}({factory}, {entries})", type_of(cx, this).name).into())
    }

    #[name("copy")]
    #[name("__copy__")]
    fn copy(cx: &mut Cx, this: &Value) -> Result<Value> {
        combine(cx, this, this, None)
    }

    fn __or__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, this, this, Some(other))
    }

    fn __ror__(cx: &mut Cx, this: &Value, other: &Value) -> Result<Value> {
        combine(cx, this, other, Some(this))
    }

    fn __reduce__(cx: &mut Cx, this: &Value) -> Result<creole_heap::Tuple> {
        let pairs = attribute::call_method(cx, this, "items", &[]).and_then(|items| iteration::iterator(cx, &items))?;
        let arguments: creole_heap::Tuple = Some(factory(cx, this)).into_iter().filter(|it| !it.is_null()).collect();
        Ok(creole_heap::Tuple::new([
            type_of(cx, this).value().clone(),
            arguments.into(),
            Value::NULL,
            Value::NULL,
            pairs,
        ]))
    }
}

#[builtins]
impl Functions {
    #[name("_count_elements")]
    fn count_elements(cx: &mut Cx, counts: &Value, iterable: &Value) -> Result<()> {
        let is_plain = ["get", "__setitem__"].into_iter().all(|method| dict::inherits(cx, counts, method));
        let plain = dict::subject(counts).filter(|_| is_plain);
        iteration::for_each(cx, iterable, |cx, key| {
            let count = match plain {
                Some(subject) => dict::get(cx, subject, &key)?.unwrap_or(Value::int(0)),
                None => attribute::call_method(cx, counts, "get", &[key.clone(), Value::int(0)])?,
            };
            let count = protocol::binary(cx, BinaryOp::Add, false, &count, &Value::int(1))?;
            protocol::set_item(cx, plain.unwrap_or(counts), &key, count)
        })
    }
}
