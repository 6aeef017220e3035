//! `_ffi`: a thin layer over libffi and the dynamic linker. The library's `_ctypes` gives it the form of `ctypes`.
//!
//! A program that names an address vouches for it, as it would in C. The `unsafe` blocks here rest on that.

mod call;
mod library;
mod memory;

use creole_python_runtime::ModuleDef;

pub static MODULES: &[&ModuleDef] = &[&ModuleDef {
    functions: &[call::Functions::BUILTINS, library::Functions::BUILTINS, memory::Functions::BUILTINS],
    ..ModuleDef::new("_ffi")
}];
