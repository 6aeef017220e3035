//! Which registers a function changes, and where. Knowing this first lets one walk do for loops and handlers too.

use creole_bytecode::{Instruction, Op, Proto, Role, Unit, aux};
use creole_heap::HashMap;

#[derive(Clone, Copy)]
pub struct Write {
    pc: usize,
    pub register: usize,
    /// It is only an argument, which changes if the callee takes a reference.
    pub is_argument: bool,
}

#[derive(Clone, Copy, Default)]
pub struct Local {
    pub writes: u32,
    /// Whether it may change without an instruction of this function naming it.
    pub is_volatile: bool,
}

#[derive(Default)]
pub struct Effects {
    writes: Vec<Write>,
    pub locals: Vec<Local>,
    /// For each target of a backward jump, the last instruction that can lead back to it.
    pub loops: HashMap<usize, usize>,
    changes_capture: Vec<bool>,
}

/// The registers that an instruction may change.
pub fn written(instruction: Instruction<'_>) -> impl Iterator<Item = usize> {
    let changes_operands = instruction.op == Op::Extension && instruction.has(aux::RAW);
    let only_looks = matches!(instruction.op, Op::BranchPlace | Op::Share | Op::Admit | Op::Check);
    instruction.operands().flat_map(move |(role, word)| {
        let count = match role {
            Role::Out => 1,
            Role::Place => usize::from(!only_looks),
            Role::Pair => 2,
            Role::Loop => 3,
            Role::Any => usize::from(changes_operands && word.constant().is_none()),
            _ => 0,
        };
        word.register()..word.register() + count
    })
}

impl Effects {
    /// A closure has a lower number than the function that makes it.
    pub fn of_all(unit: &Unit) -> Vec<Self> {
        unit.functions.iter().fold(Vec::new(), |mut all, proto| {
            all.push(Self::of(unit, proto, &all));
            all
        })
    }

    fn of(unit: &Unit, proto: &Proto, inner: &[Self]) -> Self {
        let mut effects = Self { locals: vec![Local::default(); proto.locals.len()], ..Self::default() };
        let (mut captures, mut backward, mut follows_lookup) = (Vec::new(), Vec::new(), false);
        for it in Instruction::all(&proto.code) {
            backward.extend(it.target().filter(|&target| target <= it.pc).map(|target| (target, it.pc)));
            match it.op {
                Op::Capture => {
                    captures.push((it.index(1), it.word(0).register()));
                    continue;
                }
                Op::Refer => effects.expose(it.word(1).register()),
                Op::Bind if !follows_lookup => effects.expose(it.word(0).register()),
                Op::Closure => {
                    let changes = |index| inner.get(it.index(1)).is_none_or(|it| it.changes_capture[index]);
                    let changed = it.rest().enumerate().filter(|(index, _)| changes(*index));
                    changed.for_each(|(_, word)| effects.expose(word.register()));
                }
                Op::Call if it.has(aux::PLACES) => {
                    let variables = it.rest().filter(|word| word.constant().is_none() && !word.is_taken());
                    let write = |register| Write { pc: it.pc, register, is_argument: true };
                    effects.writes.extend(variables.map(|word| write(word.register())));
                }
                _ => {}
            }
            follows_lookup = it.op == Op::Extension && unit.extensions[it.index(1)] == "php.variable";
            for register in written(it) {
                effects.writes.push(Write { pc: it.pc, register, is_argument: false });
                effects.locals.get_mut(register).into_iter().for_each(|local| local.writes += 1);
            }
        }
        for (local, parameter) in effects.locals.iter_mut().zip(&proto.signature.parameters) {
            *local = Local { writes: local.writes + 1, is_volatile: local.is_volatile || parameter.by_reference };
        }
        effects.changes_capture = vec![false; proto.captures as usize];
        for (index, register) in captures {
            effects.changes_capture[index] =
                effects.locals.get(register).is_none_or(|it| it.is_volatile || it.writes > 0);
        }
        effects.note_loops(backward);
        effects
    }

    fn expose(&mut self, register: usize) {
        self.locals.get_mut(register).into_iter().for_each(|local| local.is_volatile = true);
    }

    /// With `goto`, loops may overlap without nesting.
    fn note_loops(&mut self, mut backward: Vec<(usize, usize)>) {
        backward.sort_unstable_by(|one, other| other.cmp(one));
        let mut later: Vec<(usize, usize)> = Vec::new();
        for (start, mut end) in backward {
            while let Some((_, other_end)) = later.pop_if(|(other_start, _)| *other_start <= end) {
                end = end.max(other_end);
            }
            later.push((start, end));
            self.loops.insert(start, end);
        }
    }

    pub fn between(&self, first: usize, last: usize) -> &[Write] {
        let later = &self.writes[self.writes.partition_point(|write| write.pc < first)..];
        &later[..later.partition_point(|write| write.pc <= last)]
    }
}
