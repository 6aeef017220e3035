//! `creole.Ref`: another language's reference, as an object.

use crate::{PYTHON, TypeDef, protocol};
use creole_bytecode::Tag;
use creole_heap::{Cell, Native, Trace, Value};
use creole_vm::{Cx, Language, Result, builtins};

/// The contents are in the form of the language that has references.
#[derive(Trace)]
pub struct Reference(pub Cell);

pub static REFERENCE: TypeDef = TypeDef {
    module: "creole",
    methods: &[Methods::BUILTINS],
    class_methods: &[crate::types::alias::Generic::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    ..TypeDef::with_payload::<Reference>("Ref")
};

pub(crate) fn keeper(cx: &Cx) -> &'static Language {
    cx.owner(&creole_heap::Array::new().into()).unwrap_or(&PYTHON)
}

/// What a foreign variable holds. An array is tied to it.
pub fn read(cx: &mut Cx, variable: &Cell) -> Result<Value> {
    match variable.raw(cx).as_cell().filter(|_| variable.raw(cx).tag() == Tag::Ref).cloned() {
        Some(inner) => read(cx, &inner),
        None if let Some(tie) = variable.raw_mut(cx).make_tie() => Ok(Value::cell(Tag::DictView, tie)),
        None => {
            let (keeper, value) = (keeper(cx), variable.get(cx).clone());
            PYTHON.admit(cx, keeper, value)
        }
    }
}

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, class: &Value, value: Option<Value>) -> Result<Native<Reference>> {
        let value = keeper(cx).admit(cx, &PYTHON, value.into())?;
        REFERENCE.make_as(cx, class, Reference(Cell::new(value)))
    }

    fn __repr__(cx: &mut Cx, this: Native<Reference>) -> Result<String> {
        let value = read(cx, &this.0)?;
        Ok(format!("Ref({})", protocol::repr(cx, &value)?))
    }
}

#[builtins]
impl Getters {
    fn value(cx: &mut Cx, this: Native<Reference>) -> Result<Value> {
        read(cx, &this.0)
    }
}

#[builtins]
impl Setters {
    fn value(cx: &mut Cx, this: Native<Reference>, value: Value) -> Result<()> {
        keeper(cx).admit(cx, &PYTHON, value).map(|value| this.0.set(cx, value))
    }
}
