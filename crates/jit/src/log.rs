//! The report of what was compiled and inlined, and of why machine code was left.

use crate::build::Built;
use crate::exit::Exit;
use creole_vm::Code;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Log {
    #[default]
    Nothing,
    Events,
    /// The events, and the optimised SSA form of each function.
    Ir,
}

fn place(code: &Code, pc: usize) -> String {
    let file = code.path().and_then(|path| path.rsplit('/').next()).unwrap_or_default();
    let line = if pc == 0 { code.proto.line } else { code.proto.position(pc).line };
    format!("{} ({}, {file}:{line})", code.proto.qualified_name, code.language.name)
}

impl Log {
    pub(crate) fn event(self, what: &str, code: &Code, pc: usize, why: &str) {
        if self >= Self::Events {
            eprintln!("jit: {what} {}: {why}", place(code, pc));
        }
    }

    pub(crate) fn built(self, code: &Code, pc: usize, built: &Built) {
        self.event("compiled", code, pc, if pc == 0 { "from its start" } else { "from within" });
        built.inlined.iter().for_each(|callee| self.event("  inlined", callee, 0, "no call is left"));
        if self == Self::Ir {
            eprint!("{}", built.graph);
        }
    }

    pub(crate) fn departed(self, exit: &Exit) {
        if self >= Self::Events {
            let (code, pc) = exit.place();
            let op = creole_bytecode::Instruction::at(&code.proto.code, pc).map(|it| format!(" at {:?}", it.op));
            self.event("left", code, pc, &format!("{}{}", exit.reason.describe(), op.unwrap_or_default()));
        }
    }
}
