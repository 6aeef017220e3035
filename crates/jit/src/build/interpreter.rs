//! Calling out: completing the frames, letting the interpreter or a callee run, and catching what that raises.

use super::Builder;
use super::state::{Hold, Region, Slot, UNCOUNTED};
use crate::exit::Reason;
use crate::ir::{Binary, Ref, Test, Width};
use crate::runtime::function;
use creole_bytecode::{Instruction, Op, Role, Tag, Tags, aux};
use creole_vm::tier::{Frame, layout, services};
use std::mem::offset_of;

const DEPTH: usize = offset_of!(Frame, depth);
const _: () = assert!(
    cfg!(target_endian = "little") && offset_of!(Frame, arguments) == DEPTH + 4 && offset_of!(Frame, exit) == DEPTH + 6
);

impl Builder<'_> {
    /// The depth of a frame that adds so much to the entered one's.
    pub(super) fn depth(&mut self, weight: u32) -> Ref {
        let depth = self.ir.load(Width::Half, Ref::FRAME, DEPTH);
        self.ir.binary(Binary::Add, depth, i64::from(weight))
    }

    pub(super) fn frame_address(&mut self, depth: usize) -> Ref {
        let (base, offset) = self.frame_of(depth);
        self.ir.binary(Binary::Add, base, offset as i64)
    }

    /// Where a frame that a scope calls lies, from the entered frame's `top`.
    pub(super) fn offset_after(&self, depth: usize) -> usize {
        let scope = &self.state.scopes[depth];
        if depth == 0 { 0 } else { scope.offset + scope.size() }
    }

    pub(super) fn top_of(&mut self, depth: usize) -> Ref {
        self.ir.binary(Binary::Add, self.top.0, (self.top.1 + self.offset_after(depth)) as i64)
    }

    fn push_header(&mut self, depth: usize) {
        let (scope, (base, offset)) = (self.state.scopes[depth], self.frame_of(depth));
        if let Some((_, frame)) = scope.generator {
            return self.link_generator(frame, depth - 1, scope.weight, scope.exit);
        }
        let function = self.function_of(depth);
        let (caller, top, weight) = (self.frame_address(depth - 1), self.top_of(depth), self.depth(scope.weight));
        let counts = self.ir.binary(Binary::Or, weight, i64::from(scope.arguments) << 32 | i64::from(scope.exit) << 48);
        self.ir.set_word(base, offset + offset_of!(Frame, code), Ref::to(scope.code.0));
        self.ir.set_word(base, offset + offset_of!(Frame, caller), caller);
        self.ir.set_word(base, offset + offset_of!(Frame, top), top);
        self.ir.set_word(base, offset + offset_of!(Frame, function), function);
        self.ir.set_word(base, offset + DEPTH, counts);
    }

    /// Completes every frame, and gives the innermost one's address.
    pub(super) fn complete_frames(&mut self) -> Ref {
        (0..self.state.slots.len()).for_each(|index| self.send_home(index));
        for depth in 0..self.state.scopes.len() {
            let (scope, (base, offset)) = (self.state.scopes[depth], self.frame_of(depth));
            if !scope.is_pushed {
                self.push_header(depth);
            }
            if scope.stored_pc != Some(scope.pc) || !scope.is_pushed {
                self.ir.set_word(base, offset + offset_of!(Frame, pc), Ref::to(scope.code.address_of(scope.pc)));
            }
            (self.state.scopes[depth].is_pushed, self.state.scopes[depth].stored_pc) = (true, Some(scope.pc));
        }
        self.frame_address(self.state.scopes.len() - 1)
    }

    pub(super) fn make_current(&mut self, frame: Ref) {
        self.ir.set_word(self.worker(), layout::CX_FRAME, frame);
    }

    /// Forgets what guest code could change.
    pub(super) fn after_guest_code(&mut self) {
        self.state.memory.retain(|(place, _)| place.region == Region::Frozen);
        self.state.has_called = true;
    }

    /// The slots that the interpreter may change in running an instruction, and whether it then leaves each dead.
    fn touched(&self, it: &Instruction) -> Vec<(usize, bool)> {
        let locals = self.code().proto.locals.len();
        let changes_arguments = it.has(aux::PLACES) && it.op == Op::Call;
        let mut touched = Vec::new();
        for (index, (role, word)) in it.operands().enumerate().filter(|(_, (_, word))| word.constant().is_none()) {
            let is_variable = (changes_arguments && word.register() < locals)
                || (it.op == Op::Extension && it.has(aux::RAW) && index == 3);
            let (count, is_consumed) = match role {
                Role::Place if it.op == Op::Call => (1 + usize::from(it.has(aux::RECEIVER)), true),
                Role::In | Role::Any if word.is_taken() => (1, it.op != Op::Count),
                Role::Any if is_variable => (1, false),
                Role::Out | Role::Place => (1, false),
                Role::Pair => (2, false),
                Role::Loop => (3, false),
                _ => (0, false),
            };
            touched.extend((0..count).map(|by| (self.slot_of(word) + by, is_consumed)));
        }
        touched
    }

    /// Has the interpreter run the instruction.
    pub(super) fn interpret(&mut self) {
        let it = self.it();
        if matches!(it.op, Op::Return | Op::Yield | Op::Generate) {
            return self.leave(Reason::Farewell);
        }
        let (frame, touched) = (self.complete_frames(), self.touched(&it));
        self.make_current(frame);
        let step = match it.op {
            Op::Call => function!(services::step_call),
            Op::Next => function!(services::step_next),
            _ => function!(services::step),
        };
        let [next] = self.ir.call(step, &[self.worker()]);
        self.after_guest_code();
        self.state.scope_mut().stored_pc = None;
        touched.iter().for_each(|&(index, _)| self.state.slots[index] = Slot::at_home(Tags::ALL));
        if it.op == Op::Throw {
            return self.raise();
        }
        self.raise_unless(next);
        for &(index, _) in touched.iter().filter(|&&(index, _)| !touched.contains(&(index, false))) {
            self.state.slots[index] = Slot::dead(UNCOUNTED);
        }
        match it.target() {
            Some(target) if !it.op.falls_through() => self.go_to(target),
            Some(target) => {
                let has_jumped = self.ir.test(Test::Equal, next, Ref::to(self.code().address_of(target)));
                let other = self.fork(has_jumped, false);
                self.go_to(target);
                self.resume(other);
                self.go_to(it.next());
            }
            None => self.go_to(it.next()),
        }
    }

    /// The innermost scope that would catch what is raised here, with the handler and whether that has ever run.
    fn catcher(&self) -> Option<(usize, creole_bytecode::Handler, bool)> {
        // Only the interpreter ends a generator with an exception.
        let floor = self.state.scopes.iter().rposition(|scope| scope.generator.is_some()).unwrap_or(0);
        self.state.scopes.iter().enumerate().skip(floor).rev().find_map(|(depth, scope)| {
            let handler = *scope.code.proto.handler(scope.pc)?;
            let record =
                self.profiles.get(scope.code.0).and_then(|profile| profile.records.get(handler.target as usize));
            Some((depth, handler, record.is_some_and(|record| record.ran) && handler.target as usize > scope.pc))
        })
    }

    pub(super) fn raise_unless(&mut self, went_well: Ref) {
        if let Some((.., true)) = self.catcher() {
            let (failed, usual) = (self.fork(went_well, true), self.suspend());
            self.resume(failed);
            self.raise();
            return self.resume(usual);
        }
        self.leave_if(went_well, false, Reason::Raised { is_caught: self.catcher().is_some() });
    }

    /// Ends this case with the frames complete and an exception waiting.
    fn raise(&mut self) {
        let Some((depth, handler, true)) = self.catcher() else {
            return self.leave(Reason::Raised { is_caught: self.catcher().is_some() });
        };
        let frame = self.frame_address(depth);
        let [is_caught] = self.ir.call(function!(services::catch), &[self.worker(), frame]);
        self.leave_if(is_caught, false, Reason::Raised { is_caught: false });
        self.state.scopes.truncate(depth + 1);
        let scope = self.state.scope_mut();
        (scope.pc, scope.stored_pc) = (handler.target as usize, None);
        let (exception, end) = (scope.first + handler.register as usize, scope.first + scope.registers);
        self.state.slots.truncate(exception);
        self.state.slots.push(Slot::at_home(Tag::Object.into()));
        self.state.slots.resize(end, Slot::dead(UNCOUNTED));
        debug_assert!(self.state.slots.iter().all(|slot| matches!(slot.hold, Hold::Home | Hold::Dead)));
        self.go_to(handler.target as usize);
        self.cases.finished.last_mut().into_iter().for_each(|edge| edge.is_backward = false);
    }

    /// Runs the current frame, which exits to native code, with its machine code if that is not null.
    pub(super) fn run_frame(&mut self, frame: Ref, entry: Ref) -> [Ref; 2] {
        let (worker, (_, interpreter)) = (self.worker(), function!(services::interpret));
        let entry = self.ir.select(entry, entry, interpreter);
        self.make_current(frame);
        self.calls_directly = true;
        let [tag, bits] = self.ir.call(("frame", entry), &[worker, frame]);
        self.ir.unless(tag, [tag, bits], |ir| ir.call(function!(services::finish), &[worker, bits]))
    }
}
