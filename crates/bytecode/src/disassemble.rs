//! A unit as text.

use crate::{
    BinaryOp, Comparison, Constant, Instruction, Op, Proto, Role, SitePlan, Tag, Tags, UnaryOp, Unit, Word, aux,
};
use std::fmt::{Display, Formatter, Result};

const FLAGS: [(u32, &str); 12] = [
    (aux::QUIET, "quiet"),
    (aux::RAW, "raw"),
    (aux::WHEN, "when"),
    (aux::JOINS, "joins"),
    (aux::UPDATE, "update"),
    (aux::SHARED, "shared"),
    (aux::CONSTANT, "constant"),
    (aux::RECEIVER, "receiver"),
    (aux::SHAPED, "shaped"),
    (aux::PAIRS, "pairs"),
    (aux::NEW, "new"),
    (aux::PLACES, "places"),
];

fn list<T>(items: impl IntoIterator<Item = T>, separator: &str, show: impl Fn(T) -> String) -> String {
    items.into_iter().map(show).collect::<Vec<_>>().join(separator)
}

impl Display for Constant {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        match self {
            Self::Null => write!(out, "null"),
            Self::Bool(value) => write!(out, "{value}"),
            Self::Int(value) => write!(out, "{value}"),
            Self::Float(bits) => write!(out, "{:?}", f64::from_bits(*bits)),
            Self::Str(text) => write!(out, "\"{}\"", text.escape_ascii()),
            Self::Bytes(text) => write!(out, "b\"{}\"", text.escape_ascii()),
            Self::Tuple(items) => write!(out, "({})", list(items, ", ", Self::to_string)),
            Self::Array(items) => {
                let show =
                    |(key, value): &(Option<Self>, Self)| list(key.iter().chain([value]), " => ", Self::to_string);
                write!(out, "[{}]", list(items, ", ", show))
            }
            Self::Made(name, argument) => write!(out, "{name}({argument})"),
        }
    }
}

impl Unit {
    fn operand(&self, proto: &Proto, it: &Instruction, role: Role, word: Word) -> String {
        match (role, word.constant()) {
            (Role::Int, _) if it.op == Op::BranchTag => list(Tags(word.0).iter(), "|", |tag| format!("{tag:?}")),
            (Role::Int, _) => (word.0 as i32).to_string(),
            (Role::Target, _) => format!("-> {}", it.target().unwrap_or_default()),
            (Role::Site, _) => match &proto.sites[word.0 as usize] {
                SitePlan::Global(links) => list(links.iter(), " | ", |link| format!("{} {}", link.space, link.name)),
                SitePlan::Member(name) => format!(".{name}"),
                SitePlan::Check(constraint, _) => constraint.spelling.clone(),
            },
            (Role::Function, _) => format!("function {}", word.0),
            (Role::Extension, _) => self.extensions[word.0 as usize].into(),
            (_, Some(index)) => proto.constants[index].to_string(),
            _ => match proto.locals.get(word.register()) {
                Some(name) => format!("%{name}"),
                None => format!("t{}{}", word.register() - proto.locals.len(), if word.is_taken() { "!" } else { "" }),
            },
        }
    }

    fn instruction(&self, proto: &Proto, it: &Instruction) -> String {
        let operator = match it.op {
            Op::Binary | Op::RemInt => Some(format!("{:?}", BinaryOp::from_aux(it.aux))),
            Op::Unary => Some(format!("{:?}", UnaryOp::from_aux(it.aux))),
            Op::Compare | Op::Branch | Op::BranchInt => Some(format!("{:?}", Comparison::from_aux(it.aux))),
            Op::Pack => Tag::ALL.get(it.aux as u8 as usize).map(|tag| format!("{tag:?}")),
            _ => None,
        };
        let flags = FLAGS.iter().filter(|(flag, _)| it.has(*flag)).map(|(_, name)| name.to_string());
        let name = list([format!("{:?}", it.op)].into_iter().chain(operator).chain(flags), ".", |part| part);
        let operands = it.operands().filter(|(role, _)| *role != Role::Rest);
        format!("{name:<24} {}", list(operands, ", ", |(role, word)| self.operand(proto, it, role, word)))
    }
}

/// Each line gives the source line, the address, and the instruction. `t0!` is a temporary that is consumed.
impl Display for Unit {
    fn fmt(&self, out: &mut Formatter<'_>) -> Result {
        for (index, proto) in self.functions.iter().enumerate() {
            let parameters = list(&proto.signature.parameters, ", ", |parameter| parameter.name.clone());
            let (name, language, registers) = (&proto.qualified_name, proto.language, proto.registers);
            writeln!(out, "function {index}: {name}({parameters}), {language}, {registers} registers")?;
            for it in Instruction::all(&proto.code) {
                writeln!(
                    out,
                    "{:>6} {:>5}  {}",
                    proto.position(it.pc).line,
                    it.pc,
                    self.instruction(proto, &it).trim_end()
                )?;
            }
            for handler in &proto.handlers {
                writeln!(out, "  handler {}..{} -> {}", handler.start, handler.end, handler.target)?;
            }
            writeln!(out)?;
        }
        self.classes.iter().try_for_each(|class| {
            writeln!(out, "class {}: {}", class.name, list(&class.members, ", ", |member| member.name.clone()))
        })
    }
}
