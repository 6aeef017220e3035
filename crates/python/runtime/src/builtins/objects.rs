//! The builtin functions that ask something of any object.

use crate::{attribute, class, import, mapping, protocol, quick};
use creole_heap::{Str, Value};
use creole_vm::{Cx, Keywords, Result, builtins};

#[builtins]
impl Objects {
    fn __build_class__(cx: &mut Cx, body: &Value, name: Str, keywords: Keywords, bases: &[Value]) -> Result<Value> {
        class::build(cx, body, name, bases, &keywords)
    }

    #[intrinsic(Length)]
    #[quick(quick::containers::length)]
    fn len(cx: &mut Cx, object: &Value) -> Result<usize> {
        protocol::length(cx, object)
    }

    fn repr(cx: &mut Cx, object: &Value) -> Result<Value> {
        protocol::shown(cx, object, "__repr__")
    }

    fn ascii(cx: &mut Cx, object: &Value) -> Result<Value> {
        let shown = Self::repr(cx, object)?;
        Ok(crate::unbox(&shown)
            .as_str()
            .filter(|text| !text.is_ascii())
            .map_or(shown.clone(), |text| protocol::escape_wide(text).into()))
    }

    fn format(cx: &mut Cx, value: &Value, format_spec: Option<Str>) -> Result<Str> {
        protocol::format(cx, value, &format_spec.unwrap_or_default())
    }

    #[quick(|cx, arguments| if let [object] = arguments { quick::values::hash(cx, object).map(Value::int) } else { None })]
    fn hash(cx: &mut Cx, object: &Value) -> Result<i64> {
        mapping::hash(cx, object)
    }

    fn callable(cx: &mut Cx, object: &Value) -> bool {
        protocol::is_callable(cx, object)
    }

    #[intrinsic(ByClass)]
    #[quick(quick::classes::is_instance)]
    fn isinstance(cx: &mut Cx, object: &Value, classes: &Value) -> Result<bool> {
        class::is_instance(cx, object, classes)
    }

    #[intrinsic(ByClass)]
    #[quick(quick::classes::is_subclass)]
    fn issubclass(cx: &mut Cx, derived: &Value, classes: &Value) -> Result<bool> {
        class::is_subclass(cx, derived, classes)
    }

    #[quick(quick::classes::get_attribute)]
    fn getattr(cx: &mut Cx, object: &Value, name: Str, default: Option<Value>) -> Result<Value> {
        match default {
            Some(default) => Ok(attribute::find(cx, object, &name)?.unwrap_or(default)),
            None => attribute::get(cx, object, &name),
        }
    }

    #[quick(quick::classes::has_attribute)]
    fn hasattr(cx: &mut Cx, object: &Value, name: Str) -> Result<bool> {
        Ok(attribute::find(cx, object, &name)?.is_some())
    }

    fn setattr(cx: &mut Cx, object: &Value, name: Str, value: Value) -> Result<()> {
        attribute::set(cx, object, &name, value)
    }

    fn delattr(cx: &mut Cx, object: &Value, name: Str) -> Result<()> {
        attribute::set(cx, object, &name, Value::UNSET)
    }

    fn globals(cx: &mut Cx) -> Value {
        super::globals_object(cx, &import::globals(cx))
    }

    fn breakpoint(cx: &mut Cx, keywords: Keywords, arguments: &[Value]) -> Result<Value> {
        let hook = import::member(cx, "sys", "breakpointhook")?;
        cx.call_from(&crate::PYTHON, &hook, creole_vm::Arguments::new(arguments).with_named(keywords.pairs(cx)))
    }

    fn input(cx: &mut Cx, prompt: Option<Value>) -> Result<Value> {
        import::call(cx, "_console", "read_line", prompt.as_slice())
    }
}
