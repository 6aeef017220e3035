//! Loops over generators. A simple one is fused: its body is built into the loop, and works on its own frame.

use super::guards::Completion;
use super::state::{Edge, Hold, Operand, Place, Region, Scope, Slot, Val};
use super::{Attempt, Builder, Declined};
use crate::exit::{CodeRef, Reason};
use crate::ir::{Binary, Ref, Test, Width};
use crate::profile::Callee;
use crate::runtime::function;
use creole_bytecode::{Instruction, Op, Tags};
use creole_heap::Value;
use creole_vm::tier::{Frame, exit, layout, services};
use creole_vm::{Code, GeneratorState};
use std::mem::offset_of;

/// A fused generator goes on from at most so many places.
const MAX_RESUMPTIONS: usize = 4;

impl Builder<'_> {
    fn set_state(&mut self, generator: Ref, state: GeneratorState) {
        self.ir.store(Width::Byte, generator, layout::GENERATOR_STATE, state as i64);
    }

    /// Links a generator's frame to that of a scope, whose header is pushed.
    pub(super) fn link_generator(&mut self, frame: Ref, caller: usize, weight: u32, how: u8) {
        let (address, top, depth) = (self.frame_address(caller), self.top_of(caller), self.depth(weight));
        self.ir.set_word(frame, offset_of!(Frame, caller), address);
        self.ir.set_word(frame, offset_of!(Frame, top), top);
        self.ir.store(Width::Half, frame, offset_of!(Frame, depth), depth);
        self.ir.store(Width::Byte, frame, offset_of!(Frame, exit), i64::from(how));
    }

    /// The places that a generator has gone on from, if it is fit to be fused.
    fn resumptions(&mut self, code: &'static Code) -> Option<Vec<usize>> {
        let has_run = |&pc: &usize| self.profiles.get(code).is_some_and(|profile| profile.records.get(pc).is_some());
        let pauses = Instruction::all(&code.proto.code).filter(|it| matches!(it.op, Op::Generate | Op::Yield));
        let mut places: Vec<_> = pauses.map(|it| it.next()).filter(has_run).collect();
        // The first place is the rarest.
        places.reverse();
        let is_running = self.state.scopes.iter().any(|scope| scope.code == CodeRef(code));
        let is_fit = (1..=MAX_RESUMPTIONS).contains(&places.len()) && !is_running && !self.is_careful();
        (is_fit && self.has_room_to_inline(code)).then_some(places)
    }

    pub(super) fn resume_generator(&mut self, it: &Instruction, generator: Ref) -> Attempt {
        let Callee::Code(_, code) = self.choose_callee(generator, true)?.0 else { return Err(Declined) };
        let (language, wants_key) = (self.code().language, it.op == Op::NextPair);
        let key = code.proto.key_register.filter(|_| wants_key && code.language == language && language.keyed_loops);
        if wants_key && key.is_none() {
            return Err(Declined);
        }
        let state = self.ir.load(Width::Byte, generator, layout::GENERATOR_STATE);
        self.require(Test::LessOrEqual, state, GeneratorState::Suspended as i64)?;
        let frame = self.read(Region::Frozen, generator, layout::GENERATOR_FRAME);
        let (pc, weight) = (self.ir.word(frame, offset_of!(Frame, pc)), self.state.scope().weight + code.frame_weight);
        self.reach.1 = self.reach.1.max(weight);
        let places = self.resumptions(code).unwrap_or_default();
        let starts: Vec<_> =
            places.into_iter().map(|place| self.enter_generator(generator, frame, pc, code, place)).collect();
        if !starts.is_empty() {
            let (elsewhere, _) = (self.suspend(), self.note_inlined(code));
            let leaving = self.pass(starts, None).leaving;
            self.cases.finished.extend(leaving);
            self.resume(elsewhere);
            self.leave(Reason::Unrun);
            return Ok(());
        }
        self.complete_frames();
        self.link_generator(frame, self.state.scopes.len() - 1, weight, exit::GENERATOR | exit::TO_NATIVE);
        self.set_state(generator, GeneratorState::Running);

        // An entry is twice as wide as a word of the code.
        let doubled = self.ir.binary(Binary::Shl, pc, 1);
        let table = Ref::Address((code.entries() as usize).wrapping_sub(2 * code.address_of(0) as usize));
        let entry = self.ir.binary(Binary::Add, doubled, table);
        let entry = self.ir.word(entry, 0);
        let given = self.run_frame(frame, entry);
        self.after_guest_code();
        self.raise_unless(given[0]);

        let state = self.ir.load(Width::Byte, generator, layout::GENERATOR_STATE);
        let has_yielded = self.ir.test(Test::NotEqual, state, GeneratorState::Finished as i64);
        self.continue_if(it, has_yielded);
        self.set_state(generator, GeneratorState::Suspended);
        let val = Val::returned(Tags::PLAIN, given);
        let Some(key) = key else {
            let value = self.accept_result(Completion(val, None), 2, code.language)?;
            return self.deliver(it, &[value]);
        };
        let place = Place::new(Region::Volatile, frame, size_of::<Frame>() + key as usize * size_of::<Value>());
        self.cases.completion = Some(Completion(val, None));
        let key = self.value_at(place, Tags::PLAIN)?;
        self.cases.completion = None;
        let key = self.own(Operand::new(key, Hold::FROM_HEAP));
        self.deliver(it, &[key.into(), val.into()])
    }

    /// Gives the edge on which the generator goes on from a place, in a scope of its own, and goes on without it.
    fn enter_generator(&mut self, generator: Ref, frame: Ref, pc: Ref, code: &'static Code, place: usize) -> Edge {
        let is_there = self.ir.test(Test::Equal, pc, Ref::to(code.address_of(place)));
        let elsewhere = self.fork(is_there, false);
        self.set_state(generator, GeneratorState::Running);
        let (first, registers) = (self.state.slots.len(), code.registers as usize);
        let scope = Scope {
            code: CodeRef(code),
            pc: place,
            first,
            registers,
            offset: self.offset_after(self.state.scopes.len() - 1),
            weight: self.state.scope().weight + code.frame_weight,
            function: Ref::Unloaded,
            generator: Some((generator, frame)),
            arguments: 0,
            exit: exit::GENERATOR,
            is_pushed: false,
            stored_pc: None,
        };
        self.state.scopes.push(scope);
        self.state.slots.resize(first + registers, Slot::at_home(Tags::ALL));
        let inside = self.suspend();
        self.resume(elsewhere);
        inside
    }

    fn send_scope_home(&mut self) {
        let Scope { first, registers, .. } = *self.state.scope();
        (first..first + registers).for_each(|index| self.send_home(index));
    }

    /// Ends the innermost scope's generator. Its registers have been released.
    pub(super) fn end_generator(&mut self, result: Val) -> Attempt {
        self.send_scope_home();
        let (frame, bits) = (self.frame_address(self.state.scopes.len() - 1), self.born(result.bits));
        let [] = self.ir.call(function!(services::end_generator), &[self.worker(), frame, result.tag, bits]);
        if self.state.scopes.len() == 1 {
            return self.return_words(Val::NULL);
        }
        self.pop_scope();
        self.state.has_freed = true;
        self.end_loop(&self.it());
        Ok(())
    }

    pub(super) fn yield_value(&mut self, it: &Instruction) -> Attempt {
        let (value, scope) = (self.peek(1)?, *self.state.scope());
        let Some(((generator, frame), consumer)) = scope.generator.zip(self.state.scopes.iter().rev().nth(1).copied())
        else {
            let value = self.acquire(1, value);
            let val = self.own(value);
            self.assign(self.slot_of(it.word(0)), Val::NULL.into());
            self.state.scope_mut().pc = it.next();
            self.carry(val.into());
            self.send_scope_home();
            self.ir.set_word(Ref::FRAME, offset_of!(Frame, pc), Ref::to(scope.code.address_of(it.next())));
            let val = self.put_down().val;
            return self.return_words(val);
        };
        self.expect_admissible(value.val, scope.code.language, consumer.code.language)?;
        let advance = Instruction::at(&consumer.code.0.proto.code, consumer.pc).expect("the unit is verified");
        let key =
            scope.code.proto.key_register.filter(|_| advance.op == Op::NextPair).map(|it| scope.first + it as usize);
        if let Some(key) = key {
            let val = self.tagged(key);
            self.expect(val, Tags::PLAIN)?;
        }
        let value = self.acquire(1, value);
        let val = self.own(value);
        self.carry(val.into());
        if let Some(key) = key {
            let key = self.lend(key);
            let val = self.own(key);
            self.carry(val.into());
        }
        self.assign(self.slot_of(it.word(0)), Val::NULL.into());
        self.send_scope_home();
        self.ir.set_word(frame, offset_of!(Frame, pc), Ref::to(scope.code.address_of(it.next())));
        self.set_state(generator, GeneratorState::Suspended);
        let (key, value) = (key.map(|_| self.put_down()), self.put_down());
        self.pop_scope();
        let value = self.admit(value, scope.code.language, consumer.code.language);
        self.deliver(&advance, &key.into_iter().chain([value]).collect::<Vec<_>>())
    }
}
