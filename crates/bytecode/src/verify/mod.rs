//! The checks that let the interpreter trust a unit's operands.

mod conventions;
mod declarations;
mod paths;

use crate::{BinaryOp, Comparison, Instruction, Op, Proto, Role, SitePlan, UnaryOp, Unit, Word, aux};

impl Unit {
    /// Checks every function as if it had come from a file.
    pub fn verify_all(&self) -> Result<(), String> {
        self.verify_declarations()?;
        self.functions.iter().enumerate().try_for_each(|(index, proto)| {
            let verdict = self.verify_operands(proto).and_then(|()| verify_conventions(proto));
            verdict.map_err(|problem| format!("in function {index}, {problem}"))
        })
    }

    /// Checks a function before it first runs. What a compiler has just made needs only the first of the checks.
    pub fn verify(&self, proto: &Proto) -> Result<(), String> {
        self.verify_operands(proto)?;
        if self.is_from_file { verify_conventions(proto) } else { Ok(()) }
    }
    /// Checks that no instruction of a function can reach outside its frame, its code or the unit's tables.
    fn verify_operands(&self, proto: &Proto) -> Result<(), String> {
        let mut starts = vec![false; proto.code.len()];
        let last = Instruction::all(&proto.code).inspect(|instruction| starts[instruction.pc] = true).last();
        if !last.is_some_and(|last| last.next() == proto.code.len() && !last.op.falls_through()) {
            return Err("the code does not end properly".into());
        }
        let is_start = |pc: usize| starts.get(pc) == Some(&true);
        let registers = proto.registers as usize;
        let mut ranges = proto.handlers.iter().chain(&proto.handling);
        let fits = registers < Word::MAX_REGISTERS
            && (proto.signature.registers()..=registers).contains(&proto.locals.len())
            && proto.key_register.is_none_or(|key| key as usize + 3 <= registers)
            && ranges.all(|range| is_start(range.target as usize) && range.register < proto.registers);
        if !fits {
            return Err("a table does not fit the frame".into());
        }
        let is_sound = |it: &Instruction| it.target().is_none_or(is_start) && self.operands_fit(proto, it);
        match Instruction::all(&proto.code).find(|instruction| !is_sound(instruction)) {
            Some(instruction) => Err(format!("{:?} at {} has a bad operand", instruction.op, instruction.pc)),
            None => Ok(()),
        }
    }

    fn operands_fit(&self, proto: &Proto, it: &Instruction) -> bool {
        let spans = |word: Word, count| {
            word.0 & !Word::TAKE < 1 << 16
                && word.0.is_multiple_of(2)
                && word.register() + count <= proto.registers as usize
        };
        let operands = it.operands().all(|(role, word)| match role {
            Role::Any if word.constant().is_some() => word.constant() < Some(proto.constants.count()),
            Role::Place if it.has(aux::RECEIVER) => spans(word, 2),
            Role::Out | Role::In | Role::Any | Role::Place => spans(word, 1),
            Role::Pair => spans(word, 2),
            Role::Loop => spans(word, 3),
            Role::Site => matches!(
                (it.op, proto.sites.get(word.0 as usize)),
                (Op::Global | Op::SetGlobal | Op::GlobalCell, Some(SitePlan::Global(_)))
                    | (Op::Member | Op::SetMember | Op::Method, Some(SitePlan::Member(_)))
                    | (Op::Check, Some(SitePlan::Check(..)))
            ),
            Role::Function => {
                self.functions.get(word.0 as usize).is_some_and(|f| f.captures as usize == it.rest().len())
            }
            Role::Extension => (word.0 as usize) < self.extensions.len(),
            Role::Int | Role::Target | Role::Rest => true,
        });
        let operator = it.aux as u8 as usize;
        operands
            && match it.op {
                Op::Capture => it.index(1) < proto.captures as usize,
                Op::ShrInt => (0..64).contains(&it.int(2)),
                Op::RemInt => it.int(2) > 0,
                Op::Unary => operator < UnaryOp::ALL.len(),
                Op::Compare | Op::Branch | Op::BranchInt => operator < Comparison::ALL.len(),
                Op::Yield | Op::Generate => proto.flags.generator,
                Op::Call => it.word(1).register() >= proto.locals.len(),
                _ => operator < BinaryOp::ALL.len(),
            }
    }
}

fn verify_conventions(proto: &Proto) -> Result<(), String> {
    let constants = proto.constants.peek();
    let is_temporary = |handler: &crate::Handler| handler.register as usize >= proto.locals.len();
    if constants.len() != proto.constants.count()
        || proto.code.len() <= 3 * proto.captures as usize
        || !proto.handlers.iter().all(is_temporary)
        || !conventions::are_sites_apart(proto)
    {
        return Err("a table does not fit the code".into());
    }
    let unconventional = Instruction::all(&proto.code).find(|it| !conventions::are_kept(proto, &constants, it));
    match unconventional.or_else(|| paths::first_misplaced(proto)) {
        Some(instruction) => Err(format!("{:?} at {} is out of place", instruction.op, instruction.pc)),
        None => Ok(()),
    }
}
