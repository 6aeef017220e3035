//! `_functools`: what `functools` needs to be fast.

use creole_bytecode::Comparison;
use creole_heap::{Native, Trace, Value};
use creole_python_runtime::{ModuleDef, TypeDef, bail, comparisons, iteration, protocol};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: ModuleDef = ModuleDef {
    functions: &[Functions::BUILTINS],
    types: &[&crate::cache::CACHE, &crate::partial::PARTIAL, &crate::partial::PLACEHOLDER],
    finish: Some(|cx, names| {
        let placeholder = crate::partial::placeholder(cx);
        names.set(cx, "Placeholder", placeholder);
        Ok(())
    }),
    ..ModuleDef::new("_functools")
};

/// An item that compares by a function; or, without an item, what makes those.
#[derive(Trace)]
struct Key {
    function: Value,
    item: Option<Value>,
}

static KEY: TypeDef = TypeDef {
    module: "functools",
    methods: &[KeyMethods::BUILTINS, Comparisons::BUILTINS],
    getters: &[KeyGetters::BUILTINS],
    is_final: true,
    is_unhashable: true,
    ..TypeDef::with_payload::<Key>("KeyWrapper")
};

fn compare(cx: &mut Cx, comparison: Comparison, this: &Key, other: &Value) -> Result<Value> {
    let Some((own, other)) = this.item.clone().zip(other.payload::<Key>().and_then(|other| other.item.clone())) else {
        bail!(cx, TYPE_ERROR, "other argument must be K instance")
    };
    let order = protocol::call(cx, &this.function, &[own, other])?;
    protocol::compare(cx, comparison, &order, &Value::int(0))
}

comparisons!(Comparisons, Native<Key>, compare);

#[builtins]
impl KeyGetters {
    fn obj(this: Native<Key>) -> Option<Value> {
        this.item.clone()
    }
}

#[builtins]
impl KeyMethods {
    fn __call__(cx: &mut Cx, this: Native<Key>, obj: Value) -> Native<Key> {
        KEY.make(cx, Key { function: this.function.clone(), item: Some(obj) })
    }
}

#[builtins]
impl Functions {
    fn cmp_to_key(cx: &mut Cx, mycmp: Value) -> Native<Key> {
        KEY.make(cx, Key { function: mycmp, item: None })
    }

    fn reduce(cx: &mut Cx, function: &Value, iterable: &Value, initial: Option<Value>) -> Result<Value> {
        let Some(source) = iteration::try_iterator(cx, iterable)? else {
            bail!(cx, TYPE_ERROR, "reduce() arg 2 must support iteration")
        };
        let Some(mut total) = initial.map_or_else(|| iteration::next(cx, &source), |initial| Ok(Some(initial)))? else {
            bail!(cx, TYPE_ERROR, "reduce() of empty iterable with no initial value")
        };
        while let Some(item) = iteration::next(cx, &source)? {
            total = protocol::call(cx, function, &[total, item])?;
        }
        Ok(total)
    }
}
