//! Modules. Each that `import` makes has a shape of its own, so that sites can read its names through their cells.

use crate::{TypeDef, attribute, protocol};
use creole_heap::{Dict, List, Object, Str, Value};
use creole_vm::{Cx, Result, builtins};

pub static MODULE: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    has_dict: true,
    ..TypeDef::new("module")
};

/// The names that only `importlib` can give a module.
pub(crate) const MACHINERY_NAMES: [&str; 2] = ["__loader__", "__spec__"];

/// A module with these names, and the names.
pub fn new(cx: &mut Cx, name: &Str, names: Dict) -> (Value, Dict) {
    let module = Object::new(MODULE.get(cx).unique_shape());
    module.set_attributes(cx, names.clone());
    for (key, value) in [("__name__", name.into()), ("__doc__", Value::NULL), ("__package__", Value::NULL)] {
        names.set(cx, key, value);
    }
    (module.into(), names)
}

/// The name of a module; `None` for any other value.
pub fn name_of(cx: &mut Cx, value: &Value) -> Option<Str> {
    let module = value.as_object().filter(|_| MODULE.is_instance(cx, value))?;
    module.attribute(cx, &"__name__".into())?.as_str().cloned()
}

/// Whether a class's `__getattr__` is that of modules, and would find nothing.
pub(crate) fn has_nothing_more(cx: &mut Cx, hook: &Value, module: &Value, name: &Str) -> bool {
    let is_usual = hook
        .payload::<creole_vm::Function>()
        .is_some_and(|it| it.code.builtin.is_some() && it.code.proto.qualified_name == "module.__getattr__");
    let own_hook = crate::native::name(cx, "__getattr__");
    is_usual
        && !MACHINERY_NAMES.iter().any(|special| name == *special)
        && module.as_object().is_some_and(|it| it.attribute(cx, &own_hook).is_none())
}

/// Whether a module's own code is still running.
pub(crate) fn is_initialising(cx: &Cx, module: &Value) -> bool {
    let names = module.as_object().and_then(|module| module.spilled(cx)).map(Dict::address);
    let mut bodies = cx.frames().map(|frame| frame.code()).filter(|code| code.proto.flags.top_level);
    bodies.any(|code| {
        code.linked.map(|unit| unit.globals.address()) == names
            && code.unit().globals.find(cx, "__name__").and_then(Value::as_str).is_some_and(|name| name != "__main__")
    })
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
        if MACHINERY_NAMES.iter().any(|special| name == *special) {
            crate::import::start_machinery(cx)?;
            if let Some(found) = this.attribute(cx, &name) {
                return Ok(found.clone());
            }
        }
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

    fn __repr__(cx: &mut Cx, this: Value) -> Result<Value> {
        crate::import::call(cx, "_frozen_importlib", "_module_repr", &[this])
    }
}

#[builtins]
impl Getters {
    fn __annotate__(cx: &mut Cx, this: Object) -> Option<Value> {
        this.attribute(cx, &"__annotate__".into()).cloned()
    }

    fn __annotations__(cx: &mut Cx, this: Object) -> Result<Value> {
        let (key, annotate) = ("__annotations__".into(), Self::__annotate__(cx, this.clone()).into());
        let known = this.attribute(cx, &key).cloned();
        if known.is_none() && is_initialising(cx, &(&this).into()) {
            return super::function::evaluate_annotations(cx, &annotate);
        }
        known.map_or_else(
            || {
                super::function::evaluate_annotations(cx, &annotate)
                    .inspect(|it| this.set_attribute(cx, &key, it.clone()))
            },
            Ok,
        )
    }
}

#[builtins]
impl Setters {
    fn __annotate__(cx: &mut Cx, this: Object, annotate: Option<Value>) -> Result<()> {
        let (names, annotate) = (this.spill(cx), super::function::checked_annotate(cx, annotate)?);
        if !annotate.is_null() {
            names.remove(cx, &"__annotations__".into());
        }
        names.set(cx, "__annotate__", annotate);
        Ok(())
    }

    fn __annotations__(cx: &mut Cx, this: Object, annotations: Option<Value>) -> Result<()> {
        let (names, key) = (this.spill(cx), Str::from("__annotations__"));
        names.remove(cx, &"__annotate__".into());
        match annotations {
            Some(annotations) => names.set(cx, key, annotations),
            None => drop(names.remove(cx, &key).ok_or_else(|| crate::raise(cx, &crate::errors::ATTRIBUTE_ERROR, key))?),
        }
        Ok(())
    }
}
