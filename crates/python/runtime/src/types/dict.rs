//! `dict`.

use crate::{Boxed, TypeDef};

pub static DICT: TypeDef = TypeDef::with_payload::<Boxed>("dict");
