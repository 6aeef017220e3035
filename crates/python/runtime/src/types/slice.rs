//! `slice`.

use crate::TypeDef;
use creole_heap::{Trace, Value};
use creole_vm::Cx;

#[derive(Trace)]
pub struct Slice {
    pub start: Value,
    pub stop: Value,
    pub step: Value,
}

pub static SLICE: TypeDef = TypeDef { is_final: true, ..TypeDef::with_payload::<Slice>("slice") };

pub fn new(cx: &mut Cx, start: Value, stop: Value, step: Value) -> Value {
    SLICE.make(cx, Slice { start, stop, step }).into()
}
