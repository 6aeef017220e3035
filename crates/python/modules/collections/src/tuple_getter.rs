//! The descriptor for a field of a named tuple.

use creole_heap::{Locked, Native, Trace, Value};
use creole_python_runtime::native::type_name;
use creole_python_runtime::types::tuple;
use creole_python_runtime::{TypeDef, bail, unbox};
use creole_vm::{Cx, Result, builtins};

#[derive(Trace)]
struct Field {
    index: i64,
    documentation: Locked<Value>,
}

pub static TUPLE_GETTER: TypeDef = TypeDef {
    module: "collections",
    methods: &[Methods::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    is_final: true,
    ..TypeDef::with_payload::<Field>("_tuplegetter")
};

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, index: i64, doc: Value) -> Native<Field> {
        TUPLE_GETTER.make(cx, Field { index, documentation: Locked::new(doc) })
    }

    #[quick(|_, arguments| {
let [this, instance, _] = arguments else { return None };
unbox(instance).as_tuple()?.get(this.payload::<Field>()?.index as usize).cloned()
})]
    fn __get__(cx: &mut Cx, this: Native<Field>, instance: &Value, _owner: Option<&Value>) -> Result<Value> {
        match unbox(instance).as_tuple() {
            Some(items) => tuple::item(cx, items, &this.index.into()),
            None if instance.is_null() => Ok(this.into()),
            None => {
                let (index, given) = (this.index, type_name(cx, instance));
                bail!(
                    cx,
                    TYPE_ERROR,
                    "descriptor for index '{index}' for tuple subclasses doesn't apply to '{given}' object"
                )
            }
        }
    }

    fn __set__(cx: &mut Cx, _this: &Value, _instance: &Value, _value: &Value) -> Result<()> {
        bail!(cx, ATTRIBUTE_ERROR, "can't set attribute")
    }

    fn __delete__(cx: &mut Cx, _this: &Value, _instance: &Value) -> Result<()> {
        bail!(cx, ATTRIBUTE_ERROR, "can't delete attribute")
    }
}

#[builtins]
impl Getters {
    fn __doc__(cx: &mut Cx, this: Native<Field>) -> Value {
        this.documentation.cloned(cx)
    }
}

#[builtins]
impl Setters {
    fn __doc__(cx: &mut Cx, this: Native<Field>, text: Option<Value>) {
        this.documentation.set(cx, text.into());
    }
}
