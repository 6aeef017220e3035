//! `bytes`.

use crate::{Boxed, TypeDef};

pub static BYTES: TypeDef = TypeDef::with_payload::<Boxed>("bytes");
