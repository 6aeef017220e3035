//! `set`.

use crate::{TypeDef, iteration, mapping};
use creole_heap::{Dict, Trace, Value};
use creole_vm::{Cx, Result};

#[derive(Trace)]
pub struct Set(Dict);

pub static SET: TypeDef = TypeDef::with_payload::<Set>("set");

pub fn from_iterable(cx: &mut Cx, items: &Value) -> Result<Value> {
    let members = Dict::new();
    iteration::for_each(cx, items, |cx, item| mapping::insert(cx, &members, item, Value::NULL))?;
    Ok(SET.make(cx, Set(members)).into())
}
