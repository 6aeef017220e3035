//! `complex`.

use crate::TypeDef;
use creole_heap::{Trace, Value};
use creole_vm::Cx;

#[derive(Trace)]
pub struct Complex {
    pub real: f64,
    pub imaginary: f64,
}

pub static COMPLEX: TypeDef = TypeDef::with_payload::<Complex>("complex");

pub fn new(cx: &mut Cx, real: f64, imaginary: f64) -> Value {
    COMPLEX.make(cx, Complex { real, imaginary }).into()
}
