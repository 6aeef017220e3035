//! `list`.

use crate::{Boxed, TypeDef};

pub static LIST: TypeDef = TypeDef::with_payload::<Boxed>("list");
