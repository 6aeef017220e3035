//! Python's special methods, for the interfaces and classes of PHP's library that mean the same.

use crate::helpers::to_php;
use creole_heap::{Native, Str, Value};
use creole_php_runtime::{PHP, class, convert, exception, iteration, member, throw_error};
use creole_python_runtime::types::generator::GENERATOR;
use creole_python_runtime::{attribute, protocol};
use creole_vm::{Cx, LoopStart, Result, Thrown, Type, builtins};

pub fn add(cx: &mut Cx, class: &'static Type) {
    let is_hidden = class.meta::<class::Class>().is_none();
    let adapters = match &*class.name.lossy() {
        _ if !class::is_internal(class) => return,
        "Countable" => Sized::BUILTINS,
        "ArrayAccess" => Subscripted::BUILTINS,
        "Traversable" => Iterable::BUILTINS,
        "Iterator" => Stepping::BUILTINS,
        "Generator" => Resumable::BUILTINS,
        "Exception" | "Error" => Message::BUILTINS,
        "InternalIterator" if is_hidden => Itself::BUILTINS,
        "resource" if is_hidden => crate::streams::Special::BUILTINS,

        _ => return,
    };
    for builtin in adapters {
        let method = cx.builtin(&PHP, builtin, &format!("{}::", class.name));
        class.members.set(cx, builtin.name, method);
    }
}

#[builtins]
impl Sized {
    fn __len__(cx: &mut Cx, this: &Value) -> Result<i64> {
        member::call(cx, this, "count", &[]).and_then(|count| convert::to_int(cx, &count))
    }
}

#[builtins]
impl Subscripted {
    fn __getitem__(cx: &mut Cx, this: &Value, key: Value) -> Result<Value> {
        member::call(cx, this, "offsetget", &[key])
    }

    fn __setitem__(cx: &mut Cx, this: &Value, key: Value, value: Value) -> Result<()> {
        member::call(cx, this, "offsetset", &[key, value]).map(drop)
    }

    fn __delitem__(cx: &mut Cx, this: &Value, key: Value) -> Result<()> {
        member::call(cx, this, "offsetunset", &[key]).map(drop)
    }

    fn __contains__(cx: &mut Cx, this: &Value, key: Value) -> Result<bool> {
        member::call(cx, this, "offsetexists", &[key]).and_then(|exists| convert::to_bool(cx, &exists))
    }
}

#[builtins]
impl Iterable {
    fn __iter__(cx: &mut Cx, this: Value) -> Result<Value> {
        match iteration::iterate(cx, this)? {
            LoopStart::Over(iterator, _) if iterator.as_object().is_some() => Ok(iterator),
            LoopStart::Over(entries, _) => {
                let values = creole_php_runtime::arrays::to_array(cx, &entries)?
                    .values()
                    .map(|it| it.resolve(cx).clone())
                    .collect::<Vec<_>>();
                let values = values
                    .iter()
                    .map(|value| crate::helpers::to_python(cx, value))
                    .collect::<Result<creole_heap::List>>()?;
                creole_python_runtime::iteration::iterator(cx, &values.into())
            }
            LoopStart::Paired { iterator, .. } => Ok(iterator),
            LoopStart::Count { .. } => {
                Err(throw_error(cx, "TypeError", "getIterator() must return an iterator, not a range"))
            }
        }
    }
}

#[builtins]
impl Stepping {
    fn __next__(cx: &mut Cx, this: &Value) -> Result<Value> {
        if !member::call(cx, this, "valid", &[]).and_then(|valid| convert::to_bool(cx, &valid))? {
            return Err(creole_python_runtime::iteration::stop(cx, Value::NULL));
        }
        let current = member::call(cx, this, "current", &[])?;
        member::call(cx, this, "next", &[]).map(|_| current)
    }
}

#[builtins]
impl Resumable {
    fn __iter__(this: Value) -> Value {
        this
    }

    fn __next__(cx: &mut Cx, this: Value) -> Result<Value> {
        let class = GENERATOR.get(cx);
        let step = attribute::lookup(cx, class, "__next__").into();
        protocol::call(cx, &step, &[this]).and_then(|value| to_php(cx, value))
    }
}

#[builtins]
impl Message {
    fn __str__(cx: &mut Cx, this: Native<Thrown>) -> Result<Str> {
        Ok(exception::details(cx, &this)?.message)
    }
}

#[builtins]
impl Itself {
    fn __iter__(this: Value) -> Value {
        this
    }
}
