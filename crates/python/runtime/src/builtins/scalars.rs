//! The builtins for numbers and text.

use crate::{TypeDef, types};
use creole_vm::Builtin;

pub static FUNCTIONS: &[&[Builtin]] = &[];

pub static TYPES: &[&TypeDef] = &[
    &types::int::BOOL,
    &types::int::INT,
    &types::float::FLOAT,
    &types::complex::COMPLEX,
    &types::text::STR,
    &types::bytes::BYTES,
];
