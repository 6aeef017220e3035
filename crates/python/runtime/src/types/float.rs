//! `float`.

use crate::{Boxed, TypeDef};

pub static FLOAT: TypeDef = TypeDef::with_payload::<Boxed>("float");
