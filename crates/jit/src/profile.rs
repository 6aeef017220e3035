//! What the interpreter has been seen to do: the paths that ran, the tags of their operands, and their callees.

use crate::saved::{Recalled, Saved};
use creole_bytecode::{Instruction, Op, Role, Tag, Tags};
use creole_heap::{Heap, Shape, Value};
use creole_vm::tier::DICT_PARTS;
use creole_vm::{Bound, Code, FrameRef, Function, Generator, Type, site_key};
use std::rc::Rc;

/// A variable's cell, a reference and a tie may stand before a value.
pub const LEVELS: usize = 4;
pub const MAX_CALLEES: usize = 6;
const MAX_SIGNATURES: usize = 4;
const MAX_TRAIL: usize = 64;

/// The tags that an operand has had as it is stored, then inside each cell.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub struct Seen {
    pub levels: [Tags; LEVELS],
    /// What the instruction wrote there.
    pub results: Tags,
}

#[derive(Clone, Copy)]
pub enum Callee {
    /// A function, or the generator that a loop resumes.
    Code(&'static Shape, &'static Code),
    /// The shape of a bound function, then that of the function.
    Bound(&'static Shape, &'static Shape, &'static Code),
    Class(&'static Type),
    /// Any other object.
    Instance(&'static Shape),
}

impl Callee {
    pub fn of(value: &Value) -> Option<Self> {
        let shape = value.as_object()?.shape();
        if let Some(Bound { function, .. }) = value.payload() {
            return Some(Self::Bound(shape, function.as_object()?.shape(), function.payload::<Function>()?.code));
        }
        let code = value.payload::<Function>().map(|it| it.code).or_else(|| value.payload().map(Generator::code));
        code.map(|code| Self::Code(shape, code))
            .or_else(|| Type::from_value(value).map(Self::Class))
            .or(Some(Self::Instance(shape)))
    }

    pub fn key(self) -> usize {
        match self {
            Self::Code(_, code) => std::ptr::from_ref(code) as usize,
            Self::Bound(.., code) => std::ptr::from_ref(code) as usize + 1,
            Self::Class(class) => std::ptr::from_ref(class) as usize,
            Self::Instance(shape) => shape.address(),
        }
    }
}

#[derive(Clone, Default)]
pub struct Record {
    pub ran: bool,
    /// Grows whenever something is learned about the instruction.
    pub version: u32,
    /// How often its guards have failed for a reason that observing does not reveal.
    pub misses: u8,
    /// The container was hashed, the index outside it, or the step other than one.
    pub irregular: bool,
    /// The array to write to was shared.
    pub shared: bool,
    /// One bit for each part of a dict that a loop took.
    pub parts: u8,
    /// A key for which the site had no recipe.
    pub stranger: Option<usize>,
    pub callees: Vec<Callee>,
    pub has_other_callees: bool,
    /// Whether it has had a quick answer, and whether it has gone without one.
    pub answered: bool,
    pub refused: bool,
}

pub struct Records {
    /// For each word, the place of its record, from 1.
    places: Vec<u32>,
    all: Vec<Record>,
}

impl Records {
    pub fn get(&self, pc: usize) -> Option<&Record> {
        self.all.get((*self.places.get(pc)? as usize).checked_sub(1)?)
    }

    pub fn of(&mut self, pc: usize) -> &mut Record {
        if self.places[pc] == 0 {
            self.all.push(Record::NEW);
            self.places[pc] = self.all.len() as u32;
        }
        &mut self.all[self.places[pc] as usize - 1]
    }
}

/// Both tables are by the address of a word: an instruction's first, and an operand's own.
pub struct Profile {
    pub records: Records,
    pub operands: Vec<Seen>,
    /// One more than [`MAX_SIGNATURES`] means that there were others.
    signatures: Vec<Signature>,
    recalled: Option<Rc<Recalled>>,
}

/// The tags of the first arguments of a call.
pub type Signature = [Tag; 6];

impl Profile {
    pub fn new(code: &Code) -> Self {
        let words = code.proto.code.len();
        Self {
            records: Records { places: vec![0; words], all: Vec::new() },
            operands: vec![Seen::default(); words],
            signatures: Vec::new(),
            recalled: None,
        }
    }

    /// The profile to go by for an instruction: this one, or an earlier run's if only that has seen it.
    pub fn for_instruction(&self, code: &Code, pc: usize) -> &Self {
        let recalled = self.recalled.as_ref().filter(|_| self.records.get(pc).is_none());
        recalled.and_then(|recalled| recalled.knowing(code, pc)).unwrap_or(self)
    }
    /// All the ways in which the function has been called, if they are few.
    pub fn signatures(&self) -> Option<&[Signature]> {
        (self.signatures.len() <= MAX_SIGNATURES).then_some(&self.signatures)
    }

    fn note_signature(&mut self, arguments: &[Value]) {
        let signature = std::array::from_fn(|index| arguments.get(index).map_or(Tag::Unset, Value::tag));
        if self.signatures().is_some_and(|known| !known.contains(&signature)) {
            self.signatures.push(signature);
            self.records.of(0).version += 1;
        }
    }
}

#[derive(Default)]
pub struct Profiles {
    /// By the code's number, from 1.
    codes: Vec<(&'static Code, Profile)>,
    pub saved: Saved,
    /// The instruction that was seen last in each of the innermost frames.
    trail: Vec<(FrameRef, &'static Code, usize)>,
    /// The instructions that have been seen since this was last taken.
    pub observed: u32,
}

fn add(tags: &mut Tags, tag: Tag) -> u32 {
    let is_new = !tags.has(tag);
    *tags = *tags | tag.into();
    is_new.into()
}

fn is_hashed(heap: &Heap, container: &Value) -> bool {
    let array = container.as_cell().map_or(container, |view| view.get(heap)).as_array();
    array.is_some_and(|array| array.packed().is_none())
}

impl Profiles {
    pub fn get(&self, code: &Code) -> Option<&Profile> {
        self.codes.get((code.tier_number.get() as usize).checked_sub(1)?).map(|(_, profile)| profile)
    }

    pub fn save(&mut self, hot: impl Iterator<Item = (&'static Code, usize)>) {
        self.saved.save(hot, self.codes.iter().map(|(code, profile)| (*code, profile)));
    }

    pub fn of(&mut self, code: &'static Code) -> &mut Profile {
        if code.tier_number.get() == 0 {
            self.codes.push((code, Profile { recalled: self.saved.recall(code), ..Profile::new(code) }));
            code.tier_number.set(self.codes.len() as u32);
        }
        &mut self.codes[code.tier_number.get() as usize - 1].1
    }

    pub fn note_answer(&mut self, frame: FrameRef, is_answered: bool) {
        let record = self.of(frame.code()).records.of(frame.pc());
        let flag = if is_answered { &mut record.answered } else { &mut record.refused };
        record.version += u32::from(!std::mem::replace(flag, true));
    }

    /// Notes the first result of an instruction.
    pub fn note_result(&mut self, code: &'static Code, it: &Instruction, value: &Value) {
        if let Some(index) = it.operands().position(|(role, _)| role == Role::Out) {
            let profile = self.of(code);
            let learned = add(&mut profile.operands[it.pc + 1 + index].results, value.tag());
            profile.records.of(it.pc).version += learned;
        }
    }

    /// Notes what the frame's previous instruction wrote, if that was seen too.
    fn follow_trail(&mut self, heap: &Heap, frame: FrameRef) {
        let (code, pc) = (frame.code(), frame.pc());
        let known = self.trail.iter().rposition(|(other, ..)| *other == frame);
        let previous = known.map(|index| self.trail[index]).filter(|(_, other, _)| std::ptr::eq(*other, code));
        self.trail.truncate(known.unwrap_or(if self.trail.len() < MAX_TRAIL { MAX_TRAIL } else { 0 }));
        self.trail.push((frame, code, pc));
        let previous = previous.and_then(|(.., pc)| Instruction::at(&code.proto.code, pc));
        let Some(it) = previous.filter(|it| it.target().unwrap_or(it.next()) == pc) else { return };
        let (profile, mut learned) = (self.of(code), 0);
        for (index, (_, word)) in it.operands().enumerate().filter(|(_, (role, _))| *role == Role::Out) {
            learned += add(&mut profile.operands[it.pc + 1 + index].results, frame.raw(heap, word).resolve(heap).tag());
        }
        profile.records.of(it.pc).version += learned;
    }

    /// Notes the instruction that a frame is about to run.
    pub fn observe(&mut self, heap: &Heap, frame: FrameRef) {
        self.observed = self.observed.saturating_add(1);
        self.follow_trail(heap, frame);
        let (code, it) = (frame.code(), frame.instruction());
        let profile = self.of(code);
        if it.pc == 0 {
            profile.note_signature(&frame.registers(heap)[..code.proto.signature.parameters.len()]);
        }
        let record = profile.records.of(it.pc);
        record.version += u32::from(!std::mem::replace(&mut record.ran, true));
        for (index, (role, word)) in it.operands().enumerate() {
            if matches!(role, Role::Out | Role::In | Role::Any | Role::Place | Role::Loop | Role::Pair) {
                let inside = |value: &&'_ Value| value.tag().is_indirect();
                let chain = std::iter::successors(Some(frame.raw(heap, word)), |&value| {
                    Some(value).filter(inside)?.as_cell().map(|cell| cell.raw(heap))
                });
                let levels = profile.operands[it.pc + 1 + index].levels.iter_mut();
                record.version += levels.zip(chain).map(|(tags, value)| add(tags, value.tag())).sum::<u32>();
            }
        }
        record.observe(heap, frame, &it);
    }
}

impl Record {
    pub const NEW: Self = Self {
        ran: false,
        version: 0,
        misses: 0,
        irregular: false,
        shared: false,
        parts: 0,
        stranger: None,
        callees: Vec::new(),
        has_other_callees: false,
        answered: false,
        refused: false,
    };

    fn note_irregular(&mut self, is_irregular: bool) {
        self.version += u32::from(is_irregular && !self.irregular);
        self.irregular |= is_irregular;
    }

    fn note_callee(&mut self, value: &Value) {
        match Callee::of(value) {
            Some(callee) if self.callees.iter().any(|known| known.key() == callee.key()) => return,
            Some(callee) if self.callees.len() < MAX_CALLEES => self.callees.push(callee),
            _ if self.has_other_callees => return,
            _ => self.has_other_callees = true,
        }
        self.version += 1;
    }

    fn observe(&mut self, heap: &Heap, frame: FrameRef, it: &Instruction) {
        let operand = |index| frame.raw(heap, it.word(index)).resolve(heap);
        let after = |index: usize, by: usize| &frame.registers(heap)[it.word(index).register() + by];
        match it.op {
            Op::Member | Op::Method | Op::SetMember => {
                let receiver = usize::from(it.op != Op::SetMember);
                let (key, site) = (site_key(operand(receiver)), &frame.code().sites()[it.index(receiver + 1)]);
                self.note_irregular(
                    site.any_entry(key).is_some_and(|entry| matches!(entry.action, creole_vm::Action::Getter(_))),
                );
                if site.entry(key).is_none() && self.stranger.is_none_or(|known| site.entry(known).is_some()) {
                    self.stranger = Some(key);
                    self.version += 1;
                }
            }
            Op::Element | Op::Item => self.note_irregular(is_hashed(heap, operand(1))),
            Op::SetElement | Op::SetItem | Op::PushElement => {
                let container = operand(0).as_cell().map_or(operand(0), |view| view.get(heap));
                let array = container.as_array();
                if array.is_some() && container.count() > 1 && !std::mem::replace(&mut self.shared, true) {
                    self.version += 1;
                }
                let is_outside = |length| operand(1).as_int().is_none_or(|index| index as usize >= length);
                self.note_irregular(array.is_some_and(|array| array.packed().is_none_or(|it| is_outside(it.len()))));
            }
            Op::Call | Op::BranchPlace => {
                self.note_callee(operand(1));
                if it.has(creole_bytecode::aux::RECEIVER) {
                    self.note_irregular(after(1, 1).is_unset());
                }
            }
            Op::Count => self.note_callee(operand(2)),
            Op::Next | Op::NextPair => match (operand(1).tag(), after(1, 2).as_int().unwrap_or(0)) {
                (Tag::Int, step) => self.note_irregular(step != 1),
                (Tag::Object, _) => self.note_callee(operand(1)),
                (Tag::List | Tag::Tuple, detail) => {
                    let parts = self.parts | 1 << detail.clamp(0, 7);
                    self.version += u32::from(std::mem::replace(&mut self.parts, parts) != parts);
                }
                (_, detail) => {
                    let parts = self.parts | 1 << detail.rem_euclid(DICT_PARTS);
                    self.version += u32::from(std::mem::replace(&mut self.parts, parts) != parts);
                    self.note_irregular(is_hashed(heap, operand(1)));
                }
            },
            _ => {}
        }
    }
}
