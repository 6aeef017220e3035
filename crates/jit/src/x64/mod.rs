//! Machine code for x86-64 from the SSA form, in one pass that also gives out the registers.
//!
//! Hot blocks come first, so that they decide where words are, and cold ones follow. An exit stores nothing: a
//! table says where its words were.

mod arithmetic;
mod assembler;
mod edges;
mod effects;
mod liveness;
mod memory;
mod registers;
mod thunks;

use crate::ir::{End, Graph, Inst, Ref};
use assembler::{Arithmetic, Assembler, Condition, Label, RAX, RBX, RCX, RDX, RSI, RSP, Register, Section, Size};
use liveness::Liveness;
use registers::{Location, PRESERVED, Registers, Whereabouts};
use std::cmp::Reverse;
use std::collections::BinaryHeap;
use thunks::{FIRST_SLOT, Thunks};

pub use assembler::Assembly;
pub use memory::{CodeSpace, Installed};

/// A native frame stays well within the stack that is kept in reserve.
const MAX_SLOTS: u32 = 16_000;

/// The places at which machine code can leave.
#[derive(Default)]
pub struct Departures {
    /// Each one's exit, and where its words start among the `places`.
    starts: Vec<(u32, u32)>,
    /// Indexes among the words that are saved on leaving.
    places: Vec<u16>,
}

impl Departures {
    /// The exit, and the places of its words, which others may follow.
    pub fn get(&self, number: usize) -> (usize, &[u16]) {
        let (exit, start) = self.starts[number];
        (exit as usize, &self.places[start as usize..])
    }
}

/// What the segment register `fs` points to, if this thread can run the backend's code.
pub fn thread_base() -> Option<usize> {
    #[cfg(all(target_arch = "x86_64", target_os = "linux"))]
    if Thunks::prepare() {
        let base;
        // SAFETY: the ABI for thread-local storage puts the thread's base in its own first word.
        unsafe { std::arch::asm!("mov {}, fs:0", out(reg) base, options(nostack, readonly, preserves_flags)) };
        return Some(base);
    }
    None
}

struct Plan {
    label: Label,
    is_cold: bool,
    /// For the header of a loop, the last block that jumps back to it.
    loops_until: Option<usize>,
    /// How many hot blocks before it have still to jump here.
    awaits: u32,
    is_reached: bool,
    is_done: bool,
    /// Where the words that enter it are.
    entry: Vec<Whereabouts>,
}

struct Emitter<'a> {
    graph: &'a Graph,
    liveness: Liveness<'a>,
    code: Assembler,
    registers: Registers,
    blocks: Vec<Plan>,
    waiting: BinaryHeap<Reverse<(bool, usize)>>,
    block: usize,
    position: u32,
    /// The position of the block's next call, or one past every use in it.
    next_call: u32,
    /// Whether any hot block calls.
    makes_calls: bool,
    /// The condition under which the truth that was made last holds, if it is in no register.
    flags: Option<Condition>,
    moves: Vec<(Location, Location)>,
    departures: Departures,
    last_departure: Option<Label>,
    leaving: Label,
    returning: Label,
    thread_base: i64,
}

fn plan(graph: &Graph, code: &mut Assembler) -> Vec<Plan> {
    let plan = |block: &crate::ir::Block| Plan {
        label: code.label(),
        is_cold: block.is_cold,
        loops_until: None,
        awaits: 0,
        is_reached: false,
        is_done: false,
        entry: Vec::new(),
    };
    let mut plans: Vec<_> = graph.blocks.iter().map(plan).collect();
    for (number, block) in graph.blocks.iter().enumerate() {
        match block.end {
            End::Jump(target, _) if target <= number => plans[target].loops_until = Some(number),
            End::Jump(target, _) => plans[target].awaits += u32::from(!block.is_cold),
            End::Exit(_) => plans[number].is_cold |= number > 0 && block.insts.len() < 4,
            _ => {}
        }
    }
    plans
}

/// Gives `None` for a graph that needs too much of the native stack.
pub fn compile(graph: &Graph) -> Option<(Assembly, Departures)> {
    let mut code = Assembler::default();
    let (blocks, leaving, returning) = (plan(graph, &mut code), code.label(), code.label());
    let calls = |block: &crate::ir::Block| block.insts.iter().any(|inst| matches!(inst, Inst::Call { .. }));
    let mut emitter = Emitter {
        graph,
        liveness: Liveness::of(graph),
        code,
        registers: Registers::new(graph.words as usize),
        blocks,
        waiting: BinaryHeap::from([Reverse((false, 0))]),
        block: 0,
        position: 0,
        next_call: 0,
        makes_calls: graph.blocks.iter().any(|block| !block.is_cold && calls(block)),
        flags: None,
        moves: Vec::new(),
        departures: Departures::default(),
        last_departure: None,
        leaving,
        returning,
        thread_base: graph.host.thread_base as i64,
    };
    while let Some(Reverse((_, first))) = emitter.waiting.pop() {
        let mut next = Some(first);
        while let Some(block) = next.filter(|&block| !emitter.blocks[block].is_done) {
            next = emitter.emit(block);
        }
    }
    (emitter.registers.slot_count <= MAX_SLOTS).then(|| emitter.finish())
}

impl Emitter<'_> {
    /// Gives the block that should follow.
    fn emit(&mut self, number: usize) -> Option<usize> {
        let (block, is_cold) = (&self.graph.blocks[number], self.blocks[number].is_cold);
        (self.block, self.blocks[number].is_done, self.next_call) = (number, true, 0);
        self.code.section = if is_cold { Section::Cold } else { Section::Hot };
        self.code.bind(self.blocks[number].label);
        self.liveness.scan(number);
        self.arrive(number);
        for (position, inst) in (0..).zip(&block.insts) {
            self.position = position;
            if self.next_call <= position {
                let later = block.insts[position as usize + 1..].iter();
                self.next_call = position + 1 + later.take_while(|it| !matches!(it, Inst::Call { .. })).count() as u32;
            }
            if self.liveness.is_needed(inst) {
                self.inst(inst);
                self.expire();
            }
        }
        self.position = block.insts.len() as u32;
        self.end(&block.end).filter(|&next| self.blocks[next].is_cold == is_cold && self.blocks[next].awaits == 0)
    }

    fn inst(&mut self, inst: &Inst) {
        match *inst {
            Inst::Binary(result, op, left, right) => self.binary(result, op, left, right),
            Inst::Checked(results, op, left, right) => self.checked(results, op, left, right),
            Inst::Unary(result, op, operand) => self.unary(result, op, operand),
            Inst::Test(result, test, left, right) => self.test(result, test, left, right),
            Inst::Select(result, truth, then, otherwise) => self.select(result, truth, then, otherwise),
            Inst::StackPointer(result) => {
                let register = self.define(result);
                self.code.copy(register, RSP);
            }
            Inst::Load(result, width, base, offset) => self.load(result, width, base, offset),
            Inst::Store(width, base, offset, value) => self.store(width, base, offset, value),
            Inst::Call { ref results, target, ref arguments, .. } => self.call(results, target, arguments),
            Inst::Retain(tag, block) => self.count(tag, block, Arithmetic::Add),
            Inst::Release(tag, block) => self.count(tag, block, Arithmetic::Sub),
            Inst::Guard(truth, wanted, exit) => {
                let (holds, departure) = (self.ask(truth), self.departure(exit));
                self.code.jump_if(if wanted { holds.negated() } else { holds }, departure);
            }
        }
    }

    fn end(&mut self, end: &End) -> Option<usize> {
        match *end {
            End::Open => self.code.trap(),
            End::Jump(target, ref arguments) => {
                self.jump_to(target, arguments);
                self.blocks[target].awaits -= u32::from(target > self.block && !self.graph.blocks[self.block].is_cold);
                return Some(target);
            }
            End::Branch(truth, mut near, mut far) => {
                let mut goes_far = self.ask(truth).negated();
                if self.blocks[near].is_cold && !self.blocks[far].is_cold {
                    (near, far, goes_far) = (far, near, goes_far.negated());
                }
                let [far_label, near_label] = [far, near].map(|block| self.landing(block));
                self.code.jump_if(goes_far, far_label);
                self.code.jump(near_label);
                return Some(near).filter(|&near| self.blocks[near].is_reached);
            }
            End::Exit(exit) => {
                let departure = self.departure(exit);
                self.code.jump(departure);
            }
            End::Return(tag, bits) => {
                for (register, word) in [(RAX, tag), (RDX, bits)] {
                    let from = self.registers.locate(word);
                    self.transfer(Location::Register(register), from);
                }
                self.code.jump(self.returning);
            }
        }
        None
    }

    /// Where a branch goes for a block.
    fn landing(&mut self, block: usize) -> Label {
        match self.graph.blocks[block].end {
            End::Exit(exit) if self.graph.blocks[block].insts.is_empty() => self.departure(exit),
            _ => {
                self.branch_to(block);
                self.blocks[block].label
            }
        }
    }

    /// Code that takes an exit with the words where they are now.
    fn departure(&mut self, exit: usize) -> Label {
        let Departures { starts, places } = &mut self.departures;
        let start = places.len();
        places.extend(self.graph.exits[exit].iter().map(|&word: &Ref| match self.registers.locate(word) {
            Location::Register(register) => u16::from(register.0),
            Location::Slot(slot) => (FIRST_SLOT + slot) as u16,
            Location::Constant(_) => unreachable!("an exit keeps its own constants"),
        }));
        if let (Some(label), Some(&(same, before))) = (self.last_departure, starts.last())
            && same as usize == exit
            && places[before as usize..start] == places[start..]
        {
            places.truncate(start);
            return label;
        }
        let (label, number) = (self.code.label(), starts.len());
        starts.push((exit as u32, start as u32));
        self.code.aside(|code| {
            code.bind(label);
            code.constant(RAX, number as i64);
            code.jump(self.leaving);
        });
        *self.last_departure.insert(label)
    }

    fn finish(mut self) -> (Assembly, Departures) {
        let kept: Vec<_> = Register::all(self.registers.ever_occupied & PRESERVED | RBX.bit()).collect();
        // With the return address, the frame is a multiple of 16 bytes.
        let slots = self.registers.slot_count as usize;
        let (code, room) = (&mut self.code, 8 * (slots + (slots + kept.len() + 1) % 2) as i32);
        let adjust = |code: &mut Assembler, op| (room > 0).then(|| code.arithmetic_with(op, Size::Word, RSP, room));

        code.section = Section::Prologue;
        kept.iter().for_each(|&register| code.push(register));
        adjust(code, Arithmetic::Sub);
        code.copy(RBX, RSI);

        code.section = Section::Hot;
        code.bind(self.returning);
        adjust(code, Arithmetic::Add);
        kept.iter().rev().for_each(|&register| code.pop(register));
        code.leave();

        code.section = Section::Stubs;
        code.bind(self.leaving);
        code.constant(RCX, self.graph.host.owner as i64);
        code.call(Thunks::get().depart);
        code.jump(self.returning);

        self.departures.starts.shrink_to_fit();
        self.departures.places.shrink_to_fit();
        (self.code.finish(), self.departures)
    }
}
