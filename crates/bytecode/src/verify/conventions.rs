//! The rules for operands that every compiler keeps, and that the interpreter and machine code therefore rely on.

use crate::{BinaryOp, Constant, Instruction, Op, Proto, Role, SitePlan, Tag, Word, aux};

fn is_register(role: Role, word: Word) -> bool {
    matches!(role, Role::Out | Role::In | Role::Any | Role::Place | Role::Pair | Role::Loop)
        && word.constant().is_none()
}

/// The operator that an instruction's fast case assumes, and the one that may stand for it.
fn implied_operators(op: Op) -> Option<[BinaryOp; 2]> {
    Some(match op {
        Op::Add | Op::AddInt => [BinaryOp::Add, BinaryOp::Increment],
        Op::Sub | Op::SubInt => [BinaryOp::Sub, BinaryOp::Decrement],
        Op::Mul | Op::MulInt => [BinaryOp::Mul; 2],
        Op::Div => [BinaryOp::Div; 2],
        Op::And | Op::AndInt => [BinaryOp::And; 2],
        Op::Xor => [BinaryOp::Xor; 2],
        Op::ShrInt => [BinaryOp::Shr; 2],
        Op::RemInt => [BinaryOp::Rem, BinaryOp::Mod],
        _ => return None,
    })
}

/// Whether only temporaries are consumed, and none is read again by the instruction that consumes it.
fn consumes_properly(proto: &Proto, it: &Instruction) -> bool {
    let mut read = Vec::new();
    for (role, word) in it.operands().filter(|&(role, word)| is_register(role, word)) {
        let is_callee = role == Role::Place && matches!(it.op, Op::Call | Op::Count | Op::BranchPlace);
        if (word.is_taken() || is_callee || role == Role::Pair) && word.register() < proto.locals.len() {
            return false;
        } else if !matches!(role, Role::Out | Role::Pair | Role::Loop) {
            read.push((word.register(), word.is_taken() || is_callee));
            read.extend((is_callee && it.has(aux::RECEIVER)).then_some((word.register() + 1, true)));
        }
    }
    // The sort is stable, and a callee comes before its arguments.
    read.sort_by_key(|&(register, _)| register);
    read.windows(2).all(|pair| pair[0].0 != pair[1].0 || !pair[0].1)
}

pub(super) fn are_kept(proto: &Proto, constants: &[Constant], it: &Instruction) -> bool {
    let constant = |word: Word| constants.get(word.constant()?);
    let is_kind = |kind: &Constant| matches!(kind, Constant::Null | Constant::Str(_) | Constant::Int(1 | 2));
    let is_particular = match it.op {
        Op::Call if it.has(aux::SHAPED) => matches!(
            it.rest().next_back().and_then(constant),
            Some(Constant::Tuple(kinds)) if kinds.len() + 1 == it.rest().len() && kinds.iter().all(is_kind)
        ),
        Op::Pack => match Tag::ALL.get(it.aux as u8 as usize) {
            Some(Tag::Dict) => it.rest().len() == 0,
            tag => matches!(tag, Some(Tag::Array | Tag::List | Tag::Tuple)),
        },
        Op::Extension if it.has(aux::RAW) => it.rest().next().is_some_and(|word| word.constant().is_none()),
        Op::Global | Op::SetGlobal | Op::GlobalCell => {
            let site = &proto.sites[it.index(usize::from(it.op != Op::SetGlobal))];
            matches!(site, SitePlan::Global(links) if !links.is_empty())
        }
        Op::Check => matches!(&proto.sites[it.index(1)], SitePlan::Check(constraint, _) if constraint.is_sound()),
        Op::Capture => it.word(0).register() < proto.locals.len(),
        op => implied_operators(op).is_none_or(|operators| operators.contains(&BinaryOp::from_aux(it.aux))),
    };
    // The captures come first and in order, so that their names can be read off. A receiver may stand for some.
    let is_among_captures = it.pc < 3 * proto.captures as usize;
    let is_receiver =
        is_among_captures && it.op == Op::Move && it.word(1).0 == 0 && it.word(0).register() < proto.locals.len();
    let is_placed = (it.op == Op::Capture || is_receiver) == is_among_captures;
    is_particular && is_placed && (it.op != Op::Capture || it.pc == 3 * it.index(1)) && consumes_properly(proto, it)
}

/// Whether no two instructions share a site unless they ask the same of it.
pub(super) fn are_sites_apart(proto: &Proto) -> bool {
    let mut users = vec![None; proto.sites.len()];
    Instruction::all(&proto.code).all(|it| {
        let mut sites = it.operands().filter(|(role, _)| *role == Role::Site);
        sites.all(|(_, site)| *users[site.0 as usize].get_or_insert((it.op, it.aux)) == (it.op, it.aux))
    })
}
