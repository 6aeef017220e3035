//! The SSA form from bytecode, recipes and profiles, in one walk that also optimises.
//!
//! Each instruction first guards, and only then has effects, so a failed guard leaves all of it to the interpreter.
//! What an instruction declines to do itself, it asks the interpreter to do without leaving machine code.

mod answers;
mod arguments;
mod arithmetic;
mod binding;
mod callees;
mod calls;
mod comparisons;
mod dispatch;
mod elements;
mod flow;
mod generators;
mod guards;
mod interpreter;
mod intrinsics;
mod loops;
mod members;
mod memory;
mod merge;
mod operands;
mod registers;
mod state;
mod text;
mod unborn;
mod variables;
mod versions;

use crate::exit::{CodeRef, Exit, Exits, Reason};
use crate::ir::{Binary, End, Graph, Host, Ref, Test, Width};
use crate::profile::{Profile, Profiles, Record};
use crate::runtime::{self, function, next_random};
use crate::tiering::{Compiled, Mode};
use creole_bytecode::{Instruction, Op, Tag, Tags};
use creole_heap::{HashMap, Value};
use creole_vm::tier::{Frame, layout};
use creole_vm::{Code, Cx};
use state::{Edge, Scope, Slot, State};
use std::mem::{offset_of, replace, take};

pub use members::linked_cells;

/// Past this much work nothing is inlined or peeled, and loops keep their values at home.
const FRUGAL_WORK: usize = 12_000;
const MAX_WORK: usize = 100_000;
/// The most cases into which one instruction is split.
const MAX_CASES: usize = 12;
const MAX_EXIT_CONSTANTS: usize = u16::MAX as usize;

pub struct Built {
    pub graph: Graph,
    pub exits: Exits,
    /// The addresses of the sites, cells and constructors that must stay as they are.
    pub assumptions: Vec<usize>,
    pub inlined: Vec<CodeRef>,
}

/// The instruction has done nothing, and leaves this case to the interpreter.
struct Declined;

type Attempt<T = ()> = Result<T, Declined>;

/// The answers that have been ruled out for the questions that an instruction asks.
type Excluded = Vec<(guards::Question, usize)>;

/// The cases of the instruction that is being built.
#[derive(Default)]
struct Cases {
    excluded: Excluded,
    waiting: Vec<(Edge, Excluded)>,
    declined: Vec<Edge>,
    finished: Vec<Edge>,
    /// Set once the instruction's callee has run, so that a failed guard cannot start it again.
    completion: Option<guards::Completion>,
}

struct Builder<'a> {
    cx: &'a Cx,
    profiles: &'a Profiles,
    compiled: &'a Compiled,
    ir: Graph,
    state: State,
    cases: Cases,
    exits: Vec<Exit>,
    /// The number of each constant that an exit needs.
    exit_constants: HashMap<u64, u16>,
    assumptions: Vec<usize>,
    inlined: Vec<CodeRef>,
    /// The blocks whose addresses are constants.
    constants: HashMap<usize, Value>,
    loops: HashMap<*const Code, std::rc::Rc<flow::Loops>>,
    /// The base and the offset of the entered frame's `top`.
    top: (Ref, usize),
    /// How far frames reach past that, and the most that they add to the depth.
    reach: (usize, u32),
    calls_directly: bool,
    /// Whether blocks may be left unborn, and whether any has been.
    delays_births: bool,
    has_delayed: bool,
    /// The number of words when the outermost inlined call began.
    inlining_since: u32,
    work: usize,
}

pub fn build(cx: &Cx, profiles: &Profiles, compiled: &Compiled) -> Option<Built> {
    build_with(cx, profiles, compiled, true)
}

fn build_with(cx: &Cx, profiles: &Profiles, compiled: &Compiled, delays_births: bool) -> Option<Built> {
    let (code, owner) = (compiled.code, std::ptr::from_ref(compiled) as usize);
    let mut ir = Graph::new(Host { thread_base: compiled.jit.thread_base, owner });
    let root = Scope {
        code: CodeRef(code),
        pc: compiled.pc,
        first: 0,
        registers: code.registers as usize,
        offset: 0,
        weight: 0,
        function: Ref::Unloaded,
        generator: None,
        arguments: 0,
        exit: 0,
        is_pushed: true,
        stored_pc: Some(compiled.pc),
    };
    let top = if code.makes_generator() {
        (ir.word(Ref::FRAME, offset_of!(Frame, top)), 0)
    } else {
        (Ref::FRAME, root.size())
    };
    let (state, cases, exits, assumptions, inlined, constants, loops) = Default::default();
    let (reach, calls_directly, inlining_since, work) = Default::default();
    let mut builder = Builder {
        cx,
        profiles,
        compiled,
        ir,
        state,
        cases,
        exits,
        exit_constants: HashMap::default(),
        assumptions,
        inlined,
        constants,
        loops,
        top,
        reach,
        calls_directly,
        delays_births,
        has_delayed: false,
        inlining_since,
        work,
    };
    builder.function(root);
    if builder.has_delayed && builder.ir.uses(|word| word.unborn().is_some()) {
        return build_with(cx, profiles, compiled, false);
    }
    let Builder { ir: graph, exits, exit_constants, mut assumptions, inlined, work, .. } = builder;
    let mut exits = Exits { all: exits.into(), constants: vec![0; exit_constants.len()].into() };
    exit_constants.into_iter().for_each(|(word, number)| exits.constants[usize::from(number)] = word);
    assumptions.sort_unstable();
    assumptions.dedup();
    (work <= MAX_WORK && exits.constants.len() <= MAX_EXIT_CONSTANTS).then_some(Built {
        graph,
        exits,
        assumptions,
        inlined,
    })
}

impl<'a> Builder<'a> {
    fn function(&mut self, root: Scope) {
        let is_fresh = root.pc == 0 && !self.loops_of(root.code.0).contains_key(&0);
        let given = if is_fresh { root.code.proto.signature.registers() } else { usize::MAX };
        let slot = |index| Slot::at_home(if index < given { Tags::ALL } else { Tag::Unset.into() });
        let slots = (0..root.registers).map(slot).collect();
        let (state, body) = (State { scopes: vec![root], slots, ..State::default() }, self.ir.block(false));
        let start = Edge { block: body, state: state.clone(), is_backward: false };
        match is_fresh {
            true => self.versions(start),
            false => drop(self.pass(vec![start], None)),
        }
        (self.ir.current, self.state) = (0, state);
        self.check_room();
        self.ir.end(End::Jump(body, Vec::new()));
    }

    /// Guards, once for the whole function, that every frame it pushes will fit.
    fn check_room(&mut self) {
        let (cx, (bytes, weight)) = (self.worker(), self.reach);
        debug_assert!(bytes < layout::STACK_SLACK);
        if bytes > 0 {
            let (top, end) =
                (self.ir.binary(Binary::Add, self.top.0, self.top.1 as i64), self.ir.word(cx, layout::CX_STACK_END));
            let is_past = self.ir.test(Test::Below, end, top);
            self.leave_if(is_past, true, Reason::NoRoom);
        }
        if weight > 0 {
            let depth = self.depth(weight);
            let limit = self.ir.load(Width::Half, cx, layout::CX_DEPTH_LIMIT);
            let is_too_deep = self.ir.test(Test::Greater, depth, limit);
            self.leave_if(is_too_deep, true, Reason::NoRoom);
        }
        if self.calls_directly {
            let (position, floor) = (self.ir.stack_pointer(), self.ir.word(cx, layout::CX_NATIVE_FLOOR));
            let is_past = self.ir.test(Test::Below, position, floor);
            self.leave_if(is_past, true, Reason::NoRoom);
            self.poll();
        }
    }

    fn worker(&self) -> Ref {
        Ref::to(self.compiled.jit.cx)
    }

    fn buffer(&self) -> Ref {
        Ref::to(self.compiled.jit.buffer.as_ptr())
    }

    fn code(&self) -> &'static Code {
        self.state.scope().code.0
    }

    fn it(&self) -> Instruction<'static> {
        Instruction::at(&self.code().proto.code, self.state.scope().pc).expect("the unit is verified")
    }

    fn profile(&self) -> Option<&'a Profile> {
        self.profiles.get(self.code()).map(|profile| profile.for_instruction(self.code(), self.state.scope().pc))
    }

    fn record(&self) -> &'a Record {
        const NOTHING: &Record = &Record::NEW;
        self.profile().and_then(|profile| profile.records.get(self.state.scope().pc)).unwrap_or(NOTHING)
    }

    /// Whether the instruction's guards have failed before, so that it should assume less and never exit.
    fn is_careful(&self) -> bool {
        self.record().misses > 0
    }

    fn is_frugal(&self) -> bool {
        self.work > FRUGAL_WORK
    }

    fn assume<T>(&mut self, steady: *const T) {
        self.assumptions.push(steady as usize);
    }

    fn resume(&mut self, edge: Edge) {
        (self.ir.current, self.state) = (edge.block, edge.state);
    }

    fn suspend(&mut self) -> Edge {
        Edge { block: self.ir.current, state: take(&mut self.state), is_backward: false }
    }

    /// Builds the instruction that an edge leads to, and gives the edges that leave it.
    fn instruction(&mut self, edge: Edge) -> Vec<Edge> {
        self.work += 1 + edge.state.slots.len() / 32;
        self.resume(edge);
        if self.work > MAX_WORK || !(self.record().ran || self.compiled.is_thorough()) {
            self.leave(Reason::Unrun);
            return Vec::new();
        }
        self.tempt_fate();
        let (is_hopeless, edge) = (self.record().misses > 1 || !self.record().ran, self.suspend());
        let outer = replace(&mut self.cases, Cases { waiting: vec![(edge, Vec::new())], ..Cases::default() });
        let mut count = 0;
        while let Some((edge, excluded)) = self.cases.waiting.pop() {
            self.resume(edge);
            (self.cases.excluded, count) = (excluded, count + 1);
            if is_hopeless || count > MAX_CASES || self.attempt().is_err() {
                let edge = self.suspend();
                self.cases.declined.push(edge);
            }
        }
        let declined = take(&mut self.cases.declined);
        if !declined.is_empty() {
            let edge = self.merge(declined);
            self.resume(edge);
            if is_hopeless || !self.operate_quickly() {
                self.interpret();
            }
        }
        replace(&mut self.cases, outer).finished
    }

    fn tempt_fate(&mut self) {
        let jit = self.compiled.jit;
        if jit.mode == Mode::Stress && next_random(&jit.random).is_multiple_of(6) {
            let [is_lucky] = self.ir.call(function!(runtime::is_lucky), &[Ref::to(&raw const jit.random)]);
            self.leave_if(is_lucky, false, Reason::Stress);
        }
    }

    fn attempt(&mut self) -> Attempt {
        let it = self.it();
        self.prepare_results(&it)?;
        match it.op {
            Op::Move | Op::Load | Op::Admit => self.copy(&it),
            Op::LoadInt | Op::Clear | Op::Unbind | Op::Refer | Op::Bind | Op::Capture => self.variable(&it),
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::And | Op::Xor | Op::Binary => self.arithmetic(&it, true),
            Op::AddInt | Op::SubInt | Op::MulInt | Op::AndInt | Op::ShrInt | Op::RemInt => self.arithmetic(&it, false),
            Op::Unary => self.unary(&it),
            Op::Join => self.join(&it, 2..2 + it.rest().len()),
            Op::Compare | Op::Branch | Op::BranchInt => self.compare(&it),
            Op::IsA => self.is_a(&it),
            Op::Jump => self.decide(&it, Ref::Int(1), true),
            Op::BranchTruth => self.branch_on_truth(&it),
            Op::BranchTag => self.branch_on_tag(&it),
            Op::BranchPlace => self.branch_on_place(&it),
            Op::Global | Op::GlobalCell => self.global(&it),
            Op::SetGlobal => self.set_global(&it),
            Op::Member | Op::Method => self.member(&it),
            Op::SetMember => self.set_member(&it),
            Op::Check => self.check(&it),
            Op::Element | Op::Item => self.element(&it),
            Op::SetElement | Op::SetItem => self.set_element(&it),
            Op::PushElement | Op::PushItem => self.push_element(&it),
            Op::Pack => self.pack(&it),
            Op::Call => self.call(&it),
            Op::Return => self.return_value(&it),
            Op::Yield => self.yield_value(&it),
            Op::Iterate => self.iterate(&it),
            Op::Count => self.count(&it),
            Op::Next | Op::NextPair => self.advance(&it),
            Op::Share => self.share(&it),
            Op::Closure => self.closure(&it),
            Op::Extension => self.extension(&it),
            Op::Throw | Op::Generate => Err(Declined),
        }
    }
}
