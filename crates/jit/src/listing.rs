//! The SSA form as text, which is the same from run to run.

use crate::ir::{End, Graph, Inst, Ref};
use std::fmt::{Display, Formatter, Result};

impl Display for Ref {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match *self {
            Self::FRAME => write!(out, "frame"),
            Self::Int(value) => write!(out, "{value}"),
            Self::Address(_) => write!(out, "@"),
            Self::Float(bits) => write!(out, "{:?}", f64::from_bits(bits)),
            Self::Word(number) => write!(out, "v{number}"),
            Self::FloatWord(number) => write!(out, "f{number}"),
            Self::Unborn(_) | Self::Unloaded | Self::Varying => write!(out, "?"),
        }
    }
}

fn list(refs: &[Ref]) -> String {
    refs.iter().map(Ref::to_string).collect::<Vec<_>>().join(", ")
}

impl Display for Inst {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        let place =
            |base: &Ref, offset| if let Ref::Address(_) = base { "[@]".into() } else { format!("[{base} + {offset}]") };
        let counted = |tag: &Option<Ref>| tag.map(|tag| format!(" if {tag} is counted")).unwrap_or_default();
        match self {
            Self::Binary(result, op, left, right) => write!(out, "{result} = {op:?} {left}, {right}"),
            Self::Checked(results, op, left, right) => write!(out, "{} = Checked{op:?} {left}, {right}", list(results)),
            Self::Unary(result, op, operand) => write!(out, "{result} = {op:?} {operand}"),
            Self::Test(result, test, left, right) => write!(out, "{result} = {test:?} {left}, {right}"),
            Self::Select(result, condition, then, other) => {
                write!(out, "{result} = Select {condition}, {then}, {other}")
            }
            Self::StackPointer(result) => write!(out, "{result} = StackPointer"),
            Self::Load(result, width, base, offset) => write!(out, "{result} = {width:?} {}", place(base, offset)),
            Self::Store(width, base, offset, value) => write!(out, "{width:?} {} = {value}", place(base, offset)),
            Self::Call { results, name, arguments, .. } => {
                let assigned = if results.is_empty() { String::new() } else { format!("{} = ", list(results)) };
                write!(out, "{assigned}Call {name}({})", list(arguments))
            }
            Self::Retain(tag, block) => write!(out, "Retain {block}{}", counted(tag)),
            Self::Release(tag, block) => write!(out, "Release {block}{}", counted(tag)),
            Self::Guard(truth, true, exit) => write!(out, "Guard {truth}, exit {exit}"),
            Self::Guard(truth, false, exit) => write!(out, "Guard not {truth}, exit {exit}"),
        }
    }
}

impl Display for Graph {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (number, block) in self.blocks.iter().enumerate() {
            writeln!(out, "b{number}({}):{}", list(&block.parameters), if block.is_cold { " cold" } else { "" })?;
            block.insts.iter().try_for_each(|inst| writeln!(out, "  {inst}"))?;
            match &block.end {
                End::Open => writeln!(out, "  Unreachable"),
                End::Jump(target, arguments) => writeln!(out, "  Jump b{target}({})", list(arguments)),
                End::Branch(condition, taken, other) => writeln!(out, "  Branch {condition}, b{taken}, b{other}"),
                End::Exit(exit) => writeln!(out, "  Exit {exit}"),
                End::Return(tag, bits) => writeln!(out, "  Return {tag}, {bits}"),
            }?;
        }
        Ok(())
    }
}
