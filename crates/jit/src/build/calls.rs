//! Calls and returns. A callee gets a scope of its own; it is then inlined, or its frame is completed and run.

use super::guards::{Completion, Question};
use super::state::{Hold, Operand, Place, Region, Scope, Val};
use super::{Attempt, Builder, Declined};
use crate::exit::CodeRef;
use crate::ir::{Ref, Test};
use crate::profile::Callee;
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Op, Tag, Tags, aux};
use creole_heap::{Shape, layout::OBJECT_SHAPE};
use creole_vm::tier::{Frame, exit, layout, services};
use creole_vm::{Code, Constructor, Function};

const MAX_CALLEE_REGISTERS: u32 = 512;
const MAX_INLINED_DEPTH: usize = 6;
/// The length, in words of bytecode, of a callee that is inlined.
const MAX_INLINED_LENGTH: usize = 320;
/// The same for one that recurses, or is one of many at its site.
const MAX_MODEST_LENGTH: usize = 100;
/// The SSA words for one call of the entered function, and in all, past which nothing more is inlined.
const MAX_WORDS_FOR_CALL: u32 = 1200;
const MAX_WORDS: u32 = 16_000;

/// What a call will run.
struct Target {
    /// `None` for a class without an initialiser.
    function: Option<(Ref, &'static Code)>,
    constructor: Option<&'static Constructor>,
    /// The first argument that a bound function brings.
    bound: Option<Operand>,
    /// Whether the call's pair has a receiver.
    has_receiver: bool,
}

impl Target {
    fn leading(&self) -> usize {
        usize::from(self.constructor.is_some()) + usize::from(self.bound.is_some()) + usize::from(self.has_receiver)
    }
}

impl Callee {
    fn shape(self) -> &'static Shape {
        match self {
            Self::Code(shape, _) | Self::Bound(shape, ..) => shape,
            Self::Class(class) => class.value().as_object().expect("a class is an object").shape(),
        }
    }
}

impl Builder<'_> {
    /// Splits the instruction by what an object is, and gives the function or the generator's frame in it.
    pub(super) fn choose_callee(&mut self, object: Ref, is_generator: bool) -> Attempt<(Callee, Ref)> {
        let (record, shape) = (self.record(), self.shape_of(object));
        let is_kind = |callee: &Callee| callee.shape().plan().payload.is::<creole_vm::Generator>() == is_generator;
        let mut shapes: Vec<_> =
            record.callees.iter().copied().filter(is_kind).map(|it| (it.shape().address(), it)).collect();
        shapes.sort_by_key(|(shape, _)| record.callees.iter().position(|callee| callee.shape().address() == *shape));
        shapes.dedup_by_key(|(shape, _)| *shape);
        let has_shape =
            |builder: &mut Self, callee: Callee| builder.ir.test(Test::Equal, shape, Ref::to(callee.shape()));
        let sample = self.choose(Question::Shape, shapes, record.has_other_callees, has_shape)?;
        self.learn_word(shape, Ref::to(sample.shape()));
        let (holder, offset) = match sample {
            Callee::Class(_) => return Ok((sample, object)),
            Callee::Code(..) if is_generator => {
                (self.read(Region::Frozen, object, layout::GENERATOR_FRAME), std::mem::offset_of!(Frame, code))
            }
            Callee::Code(..) => (object, layout::FUNCTION_CODE),
            Callee::Bound(_, inner, _) => {
                let function =
                    self.value_at(Place::new(Region::Frozen, object, layout::BOUND_FUNCTION), Tag::Object.into())?.bits;
                self.expect_word(Place::new(Region::Shapes, function, OBJECT_SHAPE), Ref::to(inner))?;
                (function, layout::FUNCTION_CODE)
            }
        };
        let running = self.read(Region::Frozen, holder, offset);
        let code_of = |callee| {
            if let Callee::Code(_, code) | Callee::Bound(.., code) = callee { Ref::to(code) } else { Ref::Int(0) }
        };
        let alike = record
            .callees
            .iter()
            .filter(|callee| std::ptr::eq(callee.shape(), sample.shape()))
            .map(|&it| (it.key(), it));
        let runs = |builder: &mut Self, callee| builder.ir.test(Test::Equal, running, code_of(callee));
        let callee = self.choose(Question::Callee, alike, record.has_other_callees, runs)?;
        self.learn_word(running, code_of(callee));
        Ok((callee, holder))
    }

    /// What an operand is as a callee, and the function or the class in it.
    pub(super) fn callee(&mut self, index: usize) -> Attempt<(Callee, Ref)> {
        let object = self.peek_through(index, Tags::NONE, Tags::NONE, Tag::Object.into())?.val.bits;
        match self.constant_at(object).and_then(Callee::of) {
            Some(callee @ Callee::Class(_)) => Ok((callee, object)),
            Some(callee @ Callee::Code(shape, _)) if shape.plan().payload.is::<Function>() => Ok((callee, object)),
            _ => self.choose_callee(object, false),
        }
    }

    fn target(&mut self, it: &Instruction) -> Attempt<Target> {
        let ((callee, function), slot) = (self.callee(1)?, self.slot_of(it.word(1)));
        let has_receiver = it.has(aux::RECEIVER) && {
            let (val, unset) = (self.tagged(slot + 1), Tags::from(Tag::Unset));
            let forms = [Tags::PLAIN, unset]
                .into_iter()
                .filter(|&tags| tags != unset || self.record().irregular || val.is(Tag::Unset));
            let forms: Vec<_> = forms.map(|tags| (tags.0 as usize, tags)).collect();
            let tags = self.choose(Question::Receiver, forms, false, |builder, tags| builder.has_tag(val, tags))?;
            !self.learn_tags(val, tags).is(Tag::Unset)
        };
        let mut target = Target { function: None, constructor: None, bound: None, has_receiver };
        match callee {
            Callee::Code(_, code) => target.function = Some((function, code)),
            Callee::Bound(.., code) => {
                let bound = self.lend(slot);
                let receiver =
                    self.value_at(Place::new(Region::Frozen, bound.val.bits, layout::BOUND_RECEIVER), Tags::PLAIN)?;
                (target.function, target.bound) =
                    (Some((function, code)), Some(Operand::new(receiver, bound.hold.inside())));
            }
            Callee::Class(class) => {
                let constructor = class.constructor.get().ok_or(Declined)?;
                self.assume(constructor);
                target.constructor = Some(constructor);
                if let Some(initialiser) = &constructor.initialiser {
                    let code =
                        initialiser.payload::<Function>().map(|it| it.code).filter(|code| code.builtin.is_none());
                    target.function = Some((self.constant(initialiser, Hold::Pinned).val.bits, code.ok_or(Declined)?));
                }
            }
        }
        Ok(target)
    }

    pub(super) fn branch_on_place(&mut self, it: &Instruction) -> Attempt {
        let target = self.target(it)?;
        let position = target.leading() + it.index(2);
        let wants_place = target.function.is_some_and(|(_, code)| code.takes_reference(position, None));
        self.decide(it, Ref::Int(wants_place.into()), true)
    }

    /// The registers of a frame whose first ones take so many arguments as they are, if they do.
    fn registers_for(code: &Code, given: usize) -> Attempt<usize> {
        let signature = &code.proto.signature;
        let has_rest =
            code.builtin.is_some() && signature.takes_rest && signature.positional() == code.registers as usize;
        match given {
            _ if code.registers > MAX_CALLEE_REGISTERS || given > MAX_CALLEE_REGISTERS as usize => Err(Declined),
            _ if code.binds_simply(given) => Ok(code.registers as usize),
            _ if has_rest && given > code.registers as usize => Ok(given),
            _ => Err(Declined),
        }
    }

    fn instantiate(&mut self, constructor: &'static Constructor) -> Operand {
        if constructor.prepare.is_some() {
            let frame = self.complete_frames();
            self.make_current(frame);
        }
        let [object] = self.ir.call(function!(runtime::instantiate), &[self.worker(), Ref::to(constructor)]);
        if constructor.prepare.is_none() {
            let shape = constructor.shape;
            self.remember(Place::new(Region::Shapes, object, OBJECT_SHAPE), Ref::to(shape));
            for slot in (0..shape.plan().declared).take(12) {
                let default = constructor.defaults.iter().find(|(index, _)| *index == slot);
                let tag = default.map_or(Tag::Unset, |(_, value)| value.tag());
                self.remember(Place::new(Region::Values, object, shape.offset_of(slot)), tag.into());
            }
        }
        Operand::owned(Tag::Object, object)
    }

    pub(super) fn call(&mut self, it: &Instruction) -> Attempt {
        if it.has(aux::SHAPED) {
            return Err(Declined);
        }
        let (target, slot, from) = (self.target(it)?, self.slot_of(it.word(1)), self.code().language);
        let (leading, count) = (target.leading(), it.rest().len());
        let Some((function, code)) = target.function else {
            let instance =
                target.constructor.filter(|_| leading + count == 1).map(|it| self.instantiate(it)).ok_or(Declined)?;
            self.discard(slot);
            return self.give(instance, []);
        };
        let registers = Self::registers_for(code, leading + count)?;
        if code.by_reference & ((1 << leading) - 1) != 0
            || (it.has(aux::RAW) && code.proto.declaration.returns_reference)
        {
            return Err(Declined);
        }
        let arguments =
            (0..count).map(|index| self.argument(it, 3 + index, code, leading + index)).collect::<Attempt<Vec<_>>>()?;
        let receiver = target.has_receiver.then(|| self.lend(slot + 1));
        for first in target.bound.iter().chain(&receiver) {
            self.expect_admissible(first.val, from, code.language)?;
        }
        if let Some(intrinsic) = code
            .builtin
            .and_then(|builtin| builtin.intrinsic)
            .filter(|_| from == code.language && leading == usize::from(target.has_receiver))
        {
            let operands: Vec<_> =
                receiver.into_iter().chain(arguments.iter().map(|argument| argument.operand)).collect();
            if let Some(result) = self.intrinsic(intrinsic, &operands)? {
                self.carry(result);
                (slot..slot + 1 + usize::from(it.has(aux::RECEIVER))).for_each(|slot| self.discard(slot));
                let result = self.put_down();
                return self.give(result, 3..3 + count);
            }
        }

        let first = self.state.slots.len();
        if let Some(constructor) = target.constructor {
            let instance = self.instantiate(constructor);
            self.set_slot(slot, instance);
            let instance = self.lend(slot);
            self.carry(instance);
        } else if self.state.slots[slot].hold == Hold::Pinned {
            self.discard(slot);
        }
        let receiver = receiver.map(|_| self.move_out(slot + 1));
        for first in target.bound.into_iter().chain(receiver) {
            let first = self.admit(first, from, code.language);
            self.carry(first);
        }
        for argument in arguments {
            let argument = self.pass_argument(argument, code);
            self.carry(argument);
        }
        for index in leading + count..registers {
            let has_default = code.builtin.is_none() && index < code.proto.signature.parameters.len();
            let default = has_default.then(|| {
                self.ir.call(function!(runtime::default_argument), &[self.worker(), function, Ref::Int(index as i64)])
            });
            self.carry(
                default.map_or(Val::UNSET, |words| Val::returned(Tags::PLAIN | Tag::Unset.into(), words)).into(),
            );
        }
        let how = match target.constructor {
            Some(_) => exit::CONSTRUCTS,
            None if from != code.language => exit::ADMITS,
            None => 0,
        };
        let inlines = self.should_inline(code);
        let scope = Scope {
            code: CodeRef(code),
            pc: 0,
            first,
            registers,
            offset: self.offset_after(self.state.scopes.len() - 1),
            weight: self.state.scope().weight + code.frame_weight,
            function,
            arguments: (leading + count) as u16,
            exit: if inlines { how } else { exit::TO_NATIVE },
            is_pushed: false,
            stored_pc: None,
        };
        self.reach = (self.reach.0.max(scope.offset + scope.size()), self.reach.1.max(scope.weight));
        self.state.scopes.push(scope);
        if inlines { self.inline(code) } else { self.call_directly(code, how) }
    }

    fn should_inline(&mut self, code: &'static Code) -> bool {
        if self.state.scopes.len() == 1 {
            self.inlining_since = self.ir.words;
        }
        let has_run = self.profiles.get(code).is_some_and(|profile| profile.records.contains_key(&0));
        let repeats = self.state.scopes.iter().filter(|scope| scope.code == CodeRef(code)).count();
        let is_leaf = || Instruction::all(&code.proto.code).all(|it| it.op != Op::Call);
        let is_one_of_many = self.record().callees.len() > 2;
        let limit = if repeats > 0 || is_one_of_many { MAX_MODEST_LENGTH } else { MAX_INLINED_LENGTH };
        has_run
            && !code.makes_generator()
            && code.proto.code.len() <= limit
            && (repeats == 0 || self.state.scopes.len() == 1)
            && (!is_one_of_many || is_leaf())
            && self.state.scopes.len() < MAX_INLINED_DEPTH
            && self.ir.words - self.inlining_since < MAX_WORDS_FOR_CALL
            && self.ir.words < MAX_WORDS
            && !self.is_frugal()
            && !self.ir.is_cold()
    }

    fn inline(&mut self, code: &'static Code) -> Attempt {
        if !self.inlined.contains(&CodeRef(code)) {
            self.inlined.push(CodeRef(code));
        }
        let start = self.suspend();
        let leaving = self.pass(vec![start], None).leaving;
        self.cases.finished.extend(leaving);
        Ok(())
    }

    fn pop_scope(&mut self) {
        let first = self.state.scope().first;
        self.state.scopes.pop();
        self.state.slots.truncate(first);
    }

    fn call_directly(&mut self, code: &'static Code, how: u8) -> Attempt {
        let frame = self.complete_frames();
        let given = if code.builtin.is_some() {
            self.make_current(frame);
            self.ir.call(function!(services::run_builtin), &[self.worker(), frame])
        } else {
            let entry = self.ir.word(Ref::to(code.entry.as_ptr()), 0);
            self.run_frame(frame, entry)
        };
        self.pop_scope();
        self.after_guest_code();
        self.raise_unless(given[0]);
        let completion = Completion(Val::returned(Tags::PLAIN, given), Some((CodeRef(code), how)));
        let result = self.accept_result(completion, 0, code.language)?;
        self.end_call(result, how)
    }

    /// Gives the caller's instruction a result that is in its language's form.
    fn end_call(&mut self, result: Operand, how: u8) -> Attempt {
        let slot = self.slot_of(self.it().word(1));
        let result = if how == exit::CONSTRUCTS { self.move_out(slot) } else { result };
        self.carry(result);
        self.discard(slot);
        let result = self.put_down();
        self.give(result, [])
    }

    pub(super) fn return_value(&mut self, it: &Instruction) -> Attempt {
        if it.has(aux::RAW) || self.code().makes_generator() {
            return Err(Declined);
        }
        let (scope, word) = (*self.state.scope(), it.word(0));
        let caller = self.state.scopes.iter().rev().nth(1).map(|caller| caller.code.language);
        let allowed = if scope.exit == exit::CONSTRUCTS { Tag::Null.into() } else { Tags::PLAIN };
        let mut result = self.peek_through(0, Tags::INDIRECT, Tags::NONE, allowed)?;
        caller.map(|caller| self.expect_admissible(result.val, scope.code.language, caller)).transpose()?;
        if word.constant().is_none() && result.cell.is_none() {
            result = self.move_out(self.slot_of(word));
        }
        self.carry(result);
        (scope.first..scope.first + scope.registers).for_each(|slot| self.discard(slot));
        let result = self.put_down();
        let Some(caller) = caller else {
            let val = self.own(result);
            return self.return_words(val);
        };
        self.pop_scope();
        let result = self.admit(result, scope.code.language, caller);
        self.end_call(result, scope.exit)
    }
}
