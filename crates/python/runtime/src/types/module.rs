//! Modules. Each that `import` makes has a shape of its own, so that sites can read its names through their cells.

use crate::{TypeDef, attribute, protocol};
use creole_heap::{Dict, List, Object, Str, Value};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: TypeDef = TypeDef { methods: &[Methods::BUILTINS], has_dict: true, ..TypeDef::new("module") };

/// A module with these names, and the names.
pub fn new(cx: &mut Cx, name: &Str, names: Dict) -> (Value, Dict) {
    let module = Object::new(MODULE.get(cx).unique_shape());
    module.set_attributes(cx, names.clone());
    Methods::__init__(cx, module.clone(), name.clone(), None);
    (module.into(), names)
}

/// The name of a module; `None` for any other value.
pub fn name_of(cx: &mut Cx, value: &Value) -> Option<Str> {
    let module = value.as_object().filter(|_| MODULE.is_instance(cx, value))?;
    module.attribute(cx, &"__name__".into())?.as_str().cloned()
}

#[builtins]
impl Methods {
    fn __init__(cx: &mut Cx, this: Object, name: Str, doc: Option<Value>) {
        let names = this.spill(cx);
        names.set(cx, "__name__", name);
        names.set(cx, "__doc__", doc);
        ["__package__", "__loader__", "__spec__"].into_iter().for_each(|key| names.set(cx, key, Value::NULL));
    }

    fn __getattr__(cx: &mut Cx, this: Object, name: Str) -> Result<Value> {
        match this.attribute(cx, &"__getattr__".into()).cloned() {
            Some(hook) => protocol::call(cx, &hook, &[name.into()]),
            None => Err(attribute::missing(cx, &this.into(), &name)),
        }
    }

    fn __dir__(cx: &mut Cx, this: Object) -> Result<Value> {
        match this.attribute(cx, &"__dir__".into()).cloned() {
            Some(hook) => protocol::call(cx, &hook, &[]),
            None => Ok(this.attributes(cx).into_iter().map(|(name, _)| name).collect::<List>().into()),
        }
    }

    fn __repr__(cx: &mut Cx, this: Object) -> String {
        let name = name_of(cx, &(&this).into()).unwrap_or_else(|| "?".into());
        match this.attribute(cx, &"__file__".into()).and_then(Value::as_str) {
            Some(file) => format!("<module '{name}' from '{file}'>"),
            None => format!("<module '{name}' (built-in)>"),
        }
    }
}
