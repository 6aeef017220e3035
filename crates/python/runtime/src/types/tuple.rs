//! `tuple`.

use crate::{Boxed, TypeDef};

pub static TUPLE: TypeDef = TypeDef::with_payload::<Boxed>("tuple");
