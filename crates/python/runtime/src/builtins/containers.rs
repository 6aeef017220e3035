//! The builtins for containers and iteration.

use crate::{TypeDef, types};
use creole_vm::Builtin;

pub static FUNCTIONS: &[&[Builtin]] = &[];

pub static TYPES: &[&TypeDef] = &[
    &types::list::LIST,
    &types::tuple::TUPLE,
    &types::dict::DICT,
    &types::set::SET,
    &types::slice::SLICE,
    &types::range::RANGE,
];
