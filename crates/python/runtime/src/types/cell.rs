//! The variables that closures share, as objects.

use crate::{TypeDef, bail, protocol};
use creole_bytecode::Comparison;
use creole_heap::{Cell, Native, Trace, Value};
use creole_vm::{Cx, Result, builtins};

#[derive(Trace)]
pub struct Variable(pub Cell);

pub static CELL: TypeDef = TypeDef {
    methods: &[Methods::BUILTINS, Comparisons::BUILTINS],
    getters: &[Getters::BUILTINS],
    setters: &[Setters::BUILTINS],
    is_final: true,
    is_unhashable: true,
    ..TypeDef::with_payload::<Variable>("cell")
};

fn compare(cx: &mut Cx, comparison: Comparison, this: &Variable, other: &Value) -> Result<Value> {
    match other.payload::<Variable>().map(|other| [this, other].map(|cell| cell.0.get(cx).if_set().cloned())) {
        Some([Some(own), Some(other)]) => protocol::compare(cx, comparison, &own, &other),
        Some([own, other]) => Ok(comparison.holds(Some(own.is_some().cmp(&other.is_some()))).into()),
        None => Ok(super::object::not_implemented(cx)),
    }
}

crate::comparisons!(Comparisons, Native<Variable>, compare);

#[builtins]
impl Methods {
    fn __new__(cx: &mut Cx, _class: &Value, contents: Option<Value>) -> Native<Variable> {
        CELL.make(cx, Variable(Cell::new(contents.unwrap_or_default())))
    }

    fn __repr__(cx: &mut Cx, this: Native<Variable>) -> String {
        let contents = this
            .0
            .get(cx)
            .if_set()
            .cloned()
            .map(|it| format!("{} object at {:#x}", crate::type_of(cx, &it).name, it.bits()));
        format!("<cell at {:#x}: {}>", this.0.address(), contents.as_deref().unwrap_or("empty"))
    }
}

#[builtins]
impl Getters {
    fn cell_contents(cx: &mut Cx, this: Native<Variable>) -> Result<Value> {
        let Some(contents) = this.0.get(cx).if_set() else { bail!(cx, VALUE_ERROR, "Cell is empty") };
        Ok(contents.clone())
    }
}

#[builtins]
impl Setters {
    fn cell_contents(cx: &mut Cx, this: Native<Variable>, contents: Option<Value>) {
        this.0.set(cx, contents.unwrap_or_default());
    }
}
