//! Whether each instruction runs in the right kind of frame. A generator's function must move its frame to the heap
//! once, before it yields or returns.

use crate::{Instruction, Op, Proto};

/// The first instruction that a path reaches in the wrong kind of frame. The operands have been checked.
pub(super) fn first_misplaced(proto: &Proto) -> Option<Instruction<'_>> {
    if !proto.flags.generator {
        return None;
    }
    // Only a handler that is reached before the move can lead anywhere before it, so the others need no walk.
    let (mut is_early, mut pending) = (vec![false; proto.code.len()], vec![0]);
    while let Some(it) = pending.pop().and_then(|pc| Instruction::at(&proto.code, pc)) {
        if matches!(it.op, Op::Yield | Op::Return) {
            return Some(it);
        } else if !std::mem::replace(&mut is_early[it.pc], true) && it.op != Op::Generate {
            pending.extend(it.target().into_iter().chain(it.op.falls_through().then(|| it.next())));
            pending.extend(proto.handler(it.pc).map(|handler| handler.target as usize));
        }
    }
    // An exception may be thrown into a generator that has not started, as if by its `Generate`.
    let goes_back = |it: &Instruction| {
        let next = it.target().into_iter().chain(it.op.falls_through().then(|| it.next()));
        let mut next = next.chain(proto.handler(it.pc).map(|handler| handler.target as usize));
        (!is_early[it.pc] || it.op == Op::Generate) && next.any(|pc| is_early[pc])
    };
    Instruction::all(&proto.code).find(|it| goes_back(it) || (it.op == Op::Generate && !is_early[it.pc]))
}
