//! The builtin types.

pub mod bytes;
pub mod class;
pub mod complex;
pub mod cursor;
pub mod descriptor;
pub mod dict;
pub mod dict_view;
pub mod exception;
pub mod float;
pub mod function;
pub mod generator;
pub mod int;
pub mod list;
pub mod module;
pub mod object;
pub mod range;
pub mod set;
pub mod slice;
pub mod super_object;
pub mod text;
pub mod tuple;
pub mod weak;
