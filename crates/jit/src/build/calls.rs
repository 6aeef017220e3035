//! Calls and returns. A callee gets a scope of its own; it is then inlined, or its frame is completed and run.

use super::arguments::{Argument, Form};
use super::binding::Binding;
use super::callees::Target;
use super::guards::Completion;
use super::state::{Hold, Operand, Place, Region, Scope, Val};
use super::{Attempt, Builder, Declined};
use crate::exit::CodeRef;
use crate::ir::{Ref, Test};
use crate::runtime::{self, function};
use creole_bytecode::{Instruction, Op, Tag, Tags, aux};
use creole_heap::{Value, layout::OBJECT_SHAPE};
use creole_vm::tier::{exit, services};
use creole_vm::{Code, Constructor, Function, Intrinsic};

const MAX_GETTER_REGISTERS: u32 = 512;
const MAX_INLINED_DEPTH: usize = 6;
/// The length, in words of bytecode, of a callee that is inlined.
const MAX_INLINED_LENGTH: usize = 320;
/// The same for one that recurses, or is one of many at its site.
const MAX_MODEST_LENGTH: usize = 100;
/// The SSA words for one call of the entered function, and in all, past which nothing more is inlined.
const MAX_WORDS_FOR_CALL: u32 = 1200;
const MAX_WORDS: u32 = 16_000;

impl Builder<'_> {
    fn instantiate(&mut self, constructor: &'static Constructor) -> Operand {
        if let Some(object) = self.unborn_instance(constructor) {
            return Operand::owned(Tag::Object, object);
        }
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

    /// How many arguments the call lists, and the names of the last ones.
    fn listed(&self, it: &Instruction) -> Attempt<(usize, &'static [Value])> {
        if !it.has(aux::SHAPED) {
            return Ok((it.rest().len(), &[]));
        }
        let shape = it
            .rest()
            .next_back()
            .and_then(|word| self.code().constants()[word.constant()?].as_tuple())
            .ok_or(Declined)?;
        let names = &shape[shape.iter().take_while(|kind| kind.is_null()).count()..];
        let is_listed = shape.len() + 1 == it.rest().len() && names.iter().all(|name| name.as_str().is_some());
        is_listed.then_some((shape.len(), names)).ok_or(Declined)
    }

    /// The result of a builtin that needs no frame for these arguments.
    fn answer(
        &mut self,
        target: &Target,
        code: &Code,
        receiver: Option<Operand>,
        arguments: &[Argument],
    ) -> Attempt<Option<Operand>> {
        let is_plain = code.language == self.code().language
            && target.constructor.is_none()
            && arguments.iter().all(|it| it.form == Form::Value);
        let Some(builtin) = code.builtin.filter(|_| is_plain) else { return Ok(None) };
        let operands: Vec<_> =
            target.bound.into_iter().chain(receiver).chain(arguments.iter().map(|it| it.operand)).collect();
        if let Some(intrinsic) = builtin.intrinsic
            && let Some(result) = self.intrinsic(intrinsic, &operands)?
        {
            return Ok(Some(result));
        }
        if let (Some(Intrinsic::ByClass), Some(quick), [value, class]) =
            (builtin.intrinsic, builtin.quick, &operands[..])
            && let [.., last] = arguments
            && !self.record().refused
            && !self.is_careful()
            && (class.val.is(Tag::Object) || self.seen(last.index).levels[0] == Tag::Object.into())
        {
            let class = self.expect(class.val, Tag::Object)?.bits;
            let verdict = self.verdict(value.val, class, Some(quick));
            self.require(Test::GreaterOrEqual, verdict, 0)?;
            return Ok(Some(Operand::owned(Tag::Bool, verdict)));
        }
        let vals: Vec<_> = operands.iter().map(|operand| operand.val).collect();
        Ok(builtin.quick.filter(|_| code.takes_values).and_then(|quick| self.ask(quick, &vals)))
    }

    pub(super) fn call(&mut self, it: &Instruction) -> Attempt {
        let (count, names) = self.listed(it)?;
        let (target, slot, from) = (self.target(it)?, self.slot_of(it.word(1)), self.code().language);
        let leading = target.leading();
        let Some((function, code)) = target.function else {
            let instance =
                target.constructor.filter(|_| leading + count == 1).map(|it| self.instantiate(it)).ok_or(Declined)?;
            self.discard(slot);
            return self.give(instance, []);
        };
        let binding = Binding::of(code, leading + count - names.len(), names)?;
        if code.by_reference & ((1 << leading) - 1) != 0
            || (from != code.language && !names.is_empty())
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
        if names.is_empty()
            && let Some(result) = self.answer(&target, code, receiver, &arguments)?
        {
            self.carry(result);
            (slot..slot + 1 + usize::from(it.has(aux::RECEIVER))).for_each(|slot| self.discard(slot));
            let result = self.put_down();
            return self.give(result, 3..3 + count);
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
        if target.constructor.is_some_and(|constructor| constructor.keeps_arguments) {
            let given: Vec<_> =
                self.state.slots[first..][..leading + count - names.len()].iter().map(|it| it.val).collect();
            let [items, count] = self.fill_buffer(&given);
            let [] = self.ir.call(function!(runtime::keep_arguments), &[self.worker(), items, count]);
        }
        self.arrange(first, &binding, function, code);
        let how = match target.constructor {
            Some(_) => exit::CONSTRUCTS,
            None if from != code.language => exit::ADMITS,
            None => 0,
        };
        self.enter(first, function, code, binding.count, how)
    }

    /// Reads a member by calling a function with the receiver.
    pub(super) fn call_getter(&mut self, getter: &Value, receiver: Operand) -> Attempt {
        let is_fit = |code: &&Code| {
            code.language == self.code().language && code.takes_values && code.registers <= MAX_GETTER_REGISTERS
        };
        let code = getter.payload::<Function>().map(|it| it.code).filter(is_fit).ok_or(Declined)?;
        let binding = Binding::of(code, 1, &[])?;
        if let Some(result) = code.builtin.and_then(|builtin| self.ask_getter(builtin.quick?, receiver.val)) {
            return self.give(result, [1]);
        }
        let (function, receiver) = (self.constant(getter, Hold::Pinned).val.bits, self.acquire(1, receiver));
        let first = self.state.slots.len();
        self.carry(receiver);
        self.arrange(first, &binding, function, code);
        self.enter(first, function, code, 1, exit::READS)
    }

    /// Runs a callee whose registers are being carried from a slot on.
    fn enter(&mut self, first: usize, function: Ref, code: &'static Code, arguments: usize, how: u8) -> Attempt {
        let (inlines, registers) = (self.should_inline(code), self.state.slots.len() - first);
        let scope = Scope {
            code: CodeRef(code),
            pc: 0,
            first,
            registers,
            offset: self.offset_after(self.state.scopes.len() - 1),
            weight: self.state.scope().weight + code.frame_weight,
            function: if function.unborn().is_some() { Ref::Unloaded } else { function },
            generator: None,
            arguments: arguments as u16,
            exit: if inlines { how } else { exit::TO_NATIVE },
            is_pushed: false,
            stored_pc: None,
        };
        self.reach = (self.reach.0.max(scope.offset + scope.size()), self.reach.1.max(scope.weight));
        self.state.scopes.push(scope);
        if inlines { self.inline(code) } else { self.call_directly(code, how) }
    }

    pub(super) fn has_room_to_inline(&mut self, code: &Code) -> bool {
        if self.state.scopes.len() == 1 {
            self.inlining_since = self.ir.words;
        }
        code.proto.code.len() <= MAX_INLINED_LENGTH
            && self.state.scopes.len() < MAX_INLINED_DEPTH
            && self.ir.words - self.inlining_since < MAX_WORDS_FOR_CALL
            && self.ir.words < MAX_WORDS
            && !self.is_frugal()
            && !self.ir.is_cold()
    }

    fn should_inline(&mut self, code: &'static Code) -> bool {
        let has_run = self.profiles.get(code).is_some_and(|profile| profile.records.get(0).is_some());
        let repeats = self.state.scopes.iter().filter(|scope| scope.code == CodeRef(code)).count();
        let is_leaf = || Instruction::all(&code.proto.code).all(|it| it.op != Op::Call);
        let is_one_of_many = self.record().callees.len() > 2;
        self.has_room_to_inline(code)
            && has_run
            && !code.makes_generator()
            && (code.proto.code.len() <= MAX_MODEST_LENGTH || (repeats == 0 && !is_one_of_many))
            && (repeats == 0 || self.state.scopes.len() == 1)
            && (!is_one_of_many || is_leaf())
    }

    /// The slot in which the caller of an inlined scope has its callee.
    pub(super) fn callee_slot(&self, depth: usize) -> usize {
        let caller = self.state.scopes[depth - 1];
        caller.first
            + Instruction::at(&caller.code.0.proto.code, caller.pc).expect("the unit is verified").word(1).register()
    }

    /// The function of a scope that was called from another.
    pub(super) fn function_of(&mut self, depth: usize) -> Ref {
        match self.state.scopes[depth].function {
            Ref::Unloaded => self.loaded(self.callee_slot(depth)).bits,
            function => function,
        }
    }

    pub(super) fn note_inlined(&mut self, code: &'static Code) {
        if !self.inlined.contains(&CodeRef(code)) {
            self.inlined.push(CodeRef(code));
        }
    }

    fn inline(&mut self, code: &'static Code) -> Attempt {
        self.note_inlined(code);
        let start = self.suspend();
        let leaving = self.pass(vec![start], None).leaving;
        self.cases.finished.extend(leaving);
        Ok(())
    }

    pub(super) fn pop_scope(&mut self) {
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
            let given = self.run_frame(frame, entry);
            // The callee serves its own glances.
            self.ir.calls_out = false;
            given
        };
        self.pop_scope();
        self.after_guest_code();
        self.raise_unless(given[0]);
        let val = Val::returned(Tags::PLAIN, given);
        let val = super::versions::proven_results(code).map_or(val, |tags| self.learn_tags(val, tags));
        let completion = Completion(val, Some((CodeRef(code), how)));
        let result = self.accept_result(completion, 0, code.language)?;
        self.end_call(result, how)
    }

    /// Gives the caller's instruction a result that is in its language's form.
    fn end_call(&mut self, result: Operand, how: u8) -> Attempt {
        if how == exit::READS {
            return self.give(result, []);
        }
        let slot = self.slot_of(self.it().word(1));
        let result = if how == exit::CONSTRUCTS { self.move_out(slot) } else { result };
        self.carry(result);
        self.discard(slot);
        let result = self.put_down();
        self.give(result, [])
    }

    pub(super) fn return_value(&mut self, it: &Instruction) -> Attempt {
        if it.has(aux::RAW) {
            return Err(Declined);
        }
        let (scope, word) = (*self.state.scope(), it.word(0));
        let caller = self.state.scopes.iter().rev().nth(1).filter(|_| scope.generator.is_none());
        let caller = caller.map(|caller| caller.code.language);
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
            return if scope.code.makes_generator() { self.end_generator(val) } else { self.return_words(val) };
        };
        self.pop_scope();
        let result = self.admit(result, scope.code.language, caller);
        self.end_call(result, scope.exit)
    }
}
