//! The part of `sys` that tells of the runtime itself.

use crate::ModuleDef;
use crate::types::frame;
use creole_vm::builtins;

pub(crate) static SYS: ModuleDef =
    ModuleDef { functions: &[frame::Functions::BUILTINS, Functions::BUILTINS], ..ModuleDef::new("sys") };

#[builtins]
impl Functions {
    /// Names of files become text as any foreign string does.
    fn getfilesystemencodeerrors() -> &'static str {
        "surrogateescape"
    }
}
