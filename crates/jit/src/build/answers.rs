//! Quick answers: those of builtins, languages and sites that need no frame, and change nothing that is remembered.

use super::guards::Question;
use super::registers::ALIASES;
use super::state::{Hold, Operand, Place, Region, Val};
use super::{Attempt, Builder, Declined};
use crate::exit::Reason;
use crate::ir::{Binary, Ref, Test};
use crate::operations;
use crate::runtime::function;
use creole_bytecode::{Instruction, Op, Role, Tag, Tags, UnaryOp, aux};
use creole_heap::Value;
use creole_vm::Quick;
use creole_vm::tier::layout;

const MAX_ARGUMENTS: usize = 16;

impl Builder<'_> {
    fn may_be_answered(&self) -> bool {
        self.record().answered || !self.record().refused
    }

    fn may_be_refused(&self) -> bool {
        self.record().refused || self.is_careful()
    }

    /// A builtin's quick answer. Gives `None`, having done nothing, in the case that must do without one.
    pub(super) fn ask(&mut self, quick: Quick, arguments: &[Val]) -> Option<Operand> {
        self.may_be_answered().then(|| self.ask_warily(quick, arguments, self.may_be_refused()))?
    }

    /// The same for a getter, of whose answers the profile knows nothing.
    pub(super) fn ask_getter(&mut self, quick: Quick, receiver: Val) -> Option<Operand> {
        self.ask_warily(quick, &[receiver], self.is_careful())
    }

    fn ask_warily(&mut self, quick: Quick, arguments: &[Val], may_be_refused: bool) -> Option<Operand> {
        const REFUSED: (Question, usize) = (Question::Answer, 0);
        if self.cases.excluded.contains(&REFUSED) || arguments.len() > MAX_ARGUMENTS {
            return None;
        }
        let [items, count] = self.fill_buffer(arguments);
        let answer = self.ir.call(("quick", Ref::to(quick as *const ())), &[self.worker(), items, count]);
        if may_be_refused {
            let (edge, excluded) = (self.fork(answer[0], false), &self.cases.excluded);
            self.cases.waiting.push((edge, [&excluded[..], &[REFUSED]].concat()));
        } else {
            self.leave_if(answer[0], false, Reason::Guard);
        }
        Some(Val::returned(Tags::PLAIN, answer).into())
    }

    pub(super) fn extension(&mut self, it: &Instruction) -> Attempt {
        let builtin = self.code().unit().extensions[it.index(1)];
        let quick = builtin.quick.filter(|_| !it.has(aux::RAW | aux::PLACES));
        let (quick, indexes) = (quick.filter(|_| self.may_be_answered()).ok_or(Declined)?, 3..3 + it.rest().len());
        let apart = |index| if index == 3 && builtin.intrinsic.is_some() { Tag::Tuple.into() } else { Tags::NONE };
        let operands =
            indexes.clone().map(|index| self.peek_apart(index, apart(index))).collect::<Attempt<Vec<_>>>()?;
        if let Some(intrinsic) = builtin.intrinsic
            && let Some(result) = self.intrinsic(intrinsic, &operands)?
        {
            return self.give(result, indexes);
        }
        let arguments: Vec<_> = operands.iter().map(|operand| operand.val).collect();
        self.ir.set_word(self.worker(), layout::CX_ASKER, Ref::to(self.code()));
        let answer = self.ask(quick, &arguments).ok_or(Declined)?;
        self.give(answer, indexes)
    }

    /// An operand as it is stored.
    fn stored(&mut self, it: &Instruction, index: usize) -> Val {
        match (it.op.roles()[index], it.word(index).constant()) {
            (Role::Int, _) => Val::of(Tag::Int, it.int(index).into()),
            (_, Some(constant)) => self.constant(&self.code().constants()[constant], Hold::Pinned).val,
            _ => self.loaded(self.slot_of(it.word(index))),
        }
    }

    /// Whether the result can be assigned with no more guards.
    fn is_result_ready(&self, it: &Instruction) -> bool {
        let tags = self.state.slots[self.slot_of(it.word(0))].val.tags;
        tags.within(ALIASES) || !tags.meets(ALIASES)
    }

    /// Builds the cases that have no inline form as a request for a quick answer, if the instruction can have one.
    pub(super) fn operate_quickly(&mut self) -> bool {
        let it = self.it();
        let is_truth = || matches!(UnaryOp::from_aux(it.aux), UnaryOp::Not | UnaryOp::Truth);
        let (work, operands) = match it.op {
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::And | Op::Xor | Op::Binary => {
                (function!(operations::binary), 2)
            }
            Op::AddInt | Op::SubInt | Op::MulInt | Op::RemInt => (function!(operations::binary), 2),
            Op::Compare | Op::Branch | Op::BranchInt => (function!(operations::compare), 2),
            Op::BranchTruth => (function!(operations::truth), 1),
            Op::Unary if is_truth() => (function!(operations::truth), 1),
            Op::Element => (function!(operations::element), 2),
            Op::Item => (function!(operations::item), 2),
            Op::Member => (function!(operations::member), 1),
            Op::Method => (function!(operations::method), 1),
            _ => return false,
        };
        if !self.may_be_answered() || (it.op.roles()[0] == Role::Out && !self.is_result_ready(&it)) {
            return false;
        }
        let vals: Vec<_> = (1..=operands).map(|index| self.stored(&it, index)).collect();
        let (is_member, [items, _]) = (matches!(it.op, Op::Member | Op::Method), self.fill_buffer(&vals));
        let asked = if is_member { Ref::to(&self.code().sites()[it.index(2)]) } else { Ref::to(self.code().language) };
        let answer = self.ir.call(work, &[self.worker(), asked, i64::from(it.aux).into(), items]);
        // A site may meet a new shape at any time.
        if is_member || self.may_be_refused() {
            let (refused, answered) = (self.fork(answer[0], !self.record().refused), self.suspend());
            self.resume(refused);
            self.interpret();
            self.resume(answered);
        } else {
            self.leave_if(answer[0], false, Reason::Guard);
        }
        self.use_answer(&it, answer, operands).is_ok()
    }

    fn use_answer(&mut self, it: &Instruction, answer: [Ref; 2], operands: usize) -> Attempt {
        let consumed = (1..=operands).filter(|&index| it.op.roles()[index] != Role::Int);
        match it.op {
            Op::Branch | Op::BranchInt | Op::BranchTruth => {
                self.consume(consumed);
                self.decide(it, answer[1], it.has(aux::WHEN))
            }
            Op::Unary if UnaryOp::from_aux(it.aux) == UnaryOp::Not => {
                let negated = self.ir.binary(Binary::Xor, answer[1], 1);
                self.give(Val::of(Tag::Bool, negated), consumed)
            }
            Op::Compare | Op::Unary => {
                let truth = self.ir.test(Test::NotEqual, answer[1], 0);
                self.give(Val::of(Tag::Bool, truth), consumed)
            }
            Op::Method => {
                let place = Place::new(Region::Volatile, self.buffer(), size_of::<Value>());
                let first = self.tag_at(place);
                let first = Val { tags: Tags::PLAIN | Tag::Unset.into(), ..self.with_bits(place, first) };
                self.consume(consumed);
                self.set_pair(it, Val::returned(Tags::PLAIN, answer).into(), first.into())
            }
            _ => self.give(Val::returned(Tags::PLAIN, answer), consumed),
        }
    }
}
