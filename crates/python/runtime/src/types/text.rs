//! `str`.

use crate::{Boxed, TypeDef};

pub static STR: TypeDef = TypeDef::with_payload::<Boxed>("str");
