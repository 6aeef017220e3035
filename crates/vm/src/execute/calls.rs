//! Calling from an instruction, and returning to one.

use super::Step;
use crate::call::Started;
use crate::direct::Given;
use crate::frame::{FrameRef, exit};
use crate::{Arguments, BindError, Code, Cx, Generator, GeneratorState, Result};
use creole_bytecode::{Instruction, Op, Word, aux};
use creole_heap::{KeyRef, Kind, Str, Tag, Value};

impl Cx {
    /// The receiver in the second register of a callee's pair, if there is one.
    fn has_receiver(&self, frame: FrameRef, it: &Instruction) -> bool {
        it.has(aux::RECEIVER) && !frame.registers(self)[it.word(1).register() + 1].is_unset()
    }

    pub(super) fn takes_place(&mut self, frame: FrameRef, it: &Instruction) -> Result<bool> {
        let callee = frame.raw(self, it.word(1)).clone();
        let target = self.target(frame.code().language, &callee)?;
        let position = target.leading() + usize::from(self.has_receiver(frame, it)) + it.index(2);
        Ok(target.code().is_some_and(|code| code.takes_reference(position, None)))
    }

    fn argument(
        &mut self,
        frame: FrameRef,
        it: &Instruction,
        word: Word,
        callee: Option<&Code>,
        place: (usize, Option<&Str>),
    ) -> Result<Value> {
        let is_variable =
            it.has(aux::PLACES) && word.constant().is_none() && word.register() < frame.code().proto.locals.len();
        match callee {
            Some(code) if code.takes_reference(place.0, place.1) && is_variable => Ok(self.refer(frame, word)),
            Some(code) if code.takes_reference(place.0, place.1) && word.is_taken() => Ok(self.read_raw(frame, word)),
            Some(code) if code.language.ties_arrays && is_variable => {
                // SAFETY: the verifier has checked the register, and we hold the token.
                let tie = unsafe { (*Value::end_of_chain(frame.register(word.register()), Tag::Ref)).make_tie() };
                tie.map_or_else(|| self.read(frame, word), |tie| Ok(Value::cell(Tag::DictView, tie)))
            }
            _ => self.read(frame, word),
        }
    }

    /// Adds the contents of a container that the compiler has prepared for spreading.
    fn spread(&mut self, container: &Value, arguments: &mut Arguments) {
        match container.kind() {
            Kind::Tuple(items) => arguments.positional.extend(items.iter().cloned()),
            Kind::Dict(dict) => {
                arguments
                    .named
                    .extend(dict.iter(self).filter_map(|(name, value)| Some((name.as_str()?.clone(), value.clone()))));
            }
            Kind::Array(array) => array.iter().for_each(|(key, value)| match key {
                KeyRef::Int(_) => arguments.positional.push(value.clone()),
                KeyRef::Str(name) => arguments.named.push((name.clone(), value.clone())),
            }),
            _ => arguments.positional.push(container.clone()),
        }
    }

    /// Lends a call's arguments, unless one of them needs the long way.
    ///
    /// # Safety
    /// No guest code runs until they have been used.
    #[inline(always)]
    #[expect(unsafe_op_in_unsafe_fn, reason = "the registers hold every value that is lent")]
    unsafe fn gather(&self, frame: FrameRef, it: &Instruction, given: &mut Given) -> Option<()> {
        if self.has_receiver(frame, it) {
            given.add(&*frame.register(it.word(1).register() + 1))?;
        }
        let mut values = it.rest().map(|word| frame.raw(self, word));
        if !it.has(aux::SHAPED) {
            return values.try_for_each(|value| given.add(value));
        }
        let shape = values.next_back()?.as_tuple().filter(|shape| shape.len() == values.len())?;
        values.zip(shape.iter()).try_for_each(|(value, kind)| match (kind.tag(), value.kind()) {
            (Tag::Str, _) => given.add_named(kind, value),
            (Tag::Int, Kind::Tuple(items)) => items.iter().try_for_each(|item| given.add(item)),
            (Tag::Int, Kind::Array(array)) => array.packed()?.iter().try_for_each(|item| given.add(item)),
            (Tag::Int, Kind::Dict(dict)) => dict.iter(self).try_for_each(|(name, item)| given.add_named(name, item)),
            (Tag::Int, _) => None,
            _ => given.add(value),
        })
    }

    #[inline(always)]
    fn consume_arguments(&mut self, frame: FrameRef, it: &Instruction) {
        if it.has(aux::RECEIVER) {
            *frame.slot(self, it.word(1).register() + 1) = Value::UNSET;
        }
        it.rest().filter(|word| word.is_taken()).for_each(|word| *frame.slot(self, word.register()) = Value::UNSET);
    }

    #[inline(never)]
    pub(super) fn call_instruction(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        let (from, register, mut given) = (frame.code().language, it.word(1).register(), Given::default());
        // SAFETY: the registers hold the callee and the arguments, and nothing runs before these are copied.
        let direct = unsafe {
            given.aim(from, &*frame.register(register)).filter(|_| self.gather(frame, it, &mut given).is_some())
        };
        let Some(direct) = direct.filter(|_| !(from.ties_arrays && it.has(aux::PLACES))) else {
            return self.bind_and_call(frame, it);
        };
        // SAFETY: as above.
        let answer = unsafe { given.ask(self, &direct) };
        let result = match answer.and_then(|answer| self.noted(Some(answer).filter(|it| !it.is_unset()))) {
            Some(answer) => {
                self.consume_arguments(frame, it);
                answer
            }
            None => {
                let Some(inner) = self.push_direct(&direct, &given, true)? else {
                    return self.bind_and_call(frame, it);
                };
                let constructs = direct.constructor.is_some();
                self.consume_arguments(frame, it);
                if constructs {
                    inner.header().exit = exit::CONSTRUCTS;
                    *frame.slot(self, register) = inner.slot(self, 0).clone();
                }
                if inner.code().builtin.is_none() {
                    return Ok(Step::Entered);
                }
                self.run_builtin()?
            }
        };
        *frame.slot(self, register) = Value::UNSET;
        frame.assign(self, it.word(0).register(), result);
        Ok(Step::Next)
    }

    #[inline(never)]
    fn bind_and_call(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        let (from, callee_register) = (frame.code().language, it.word(1).register());
        let callee = frame.raw(self, it.word(1)).clone();
        let target = self.target(from, &callee)?;
        let (mut arguments, mut words) = (Arguments::default(), it.rest());
        if self.has_receiver(frame, it) {
            arguments.positional.push(frame.slot(self, callee_register + 1).take());
        }
        let shape = it.has(aux::SHAPED).then(|| words.next_back()).flatten().map(|word| frame.raw(self, word).clone());
        let shape = shape.as_ref().and_then(Value::as_tuple).map_or(&[][..], |shape| shape);
        for (index, word) in words.enumerate() {
            let (kind, position) = (shape.get(index), target.leading() + arguments.positional.len());
            if kind.is_some_and(|kind| kind.tag() == Tag::Int) {
                let container = self.read(frame, word)?;
                self.spread(&container, &mut arguments);
                continue;
            }
            let name = kind.and_then(Value::as_str);
            let value = self.argument(frame, it, word, target.code(), (position, name))?;
            match name {
                Some(name) => arguments.named.push((name.clone(), value)),
                None => arguments.positional.push(value),
            }
        }
        if let (None, Some((name, _))) = (&target.function, arguments.named.first()) {
            let exception = from.rules.bind_error(self, frame.code(), BindError::UnknownName(name.clone()));
            return Err(self.raise(exception));
        }
        drop(callee);
        match self.start(from, target, arguments)? {
            Started::Finished(result) => {
                *frame.slot(self, callee_register) = Value::UNSET;
                frame.assign(self, it.word(0).register(), result);
                Ok(Step::Next)
            }
            Started::Running(kept) => {
                *frame.slot(self, callee_register) = kept;
                Ok(Step::Entered)
            }
        }
    }

    /// Returns from the current frame. Gives what [`Cx::execute`] gives.
    pub(super) fn leave(&mut self, frame: FrameRef, value: Value) -> Result<Value> {
        let how = frame.header().exit;
        if how & exit::GENERATOR == 0 {
            frame.clear_from(self, 0);
            return self.leave_released(frame, value);
        }
        self.finish_generator(value);
        self.leave_finished(how)
    }

    /// Ends the loop whose generator has returned.
    fn leave_finished(&mut self, how: u8) -> Result<Value> {
        if how & exit::TO_NATIVE != 0 {
            return Ok(Value::NULL);
        }
        let (caller, it) = (self.frame, self.frame.instruction());
        *caller.slot(self, it.word(1).register()) = Value::UNSET;
        self.go_on(how, Ok(it.next()))
    }

    /// Gives the caller what a frame yields, or what it returns once its registers are released.
    pub(crate) fn leave_released(&mut self, frame: FrameRef, value: Value) -> Result<Value> {
        let (how, caller) = (frame.header().exit, frame.caller());
        self.frame = caller;
        if how & exit::GENERATOR != 0 {
            match &Generator::of_frame(frame).state {
                state if state.get() == GeneratorState::Finished => return self.leave_finished(how),
                state => state.set(GeneratorState::Suspended),
            }
        }
        if how & exit::TO_NATIVE != 0 {
            return Ok(if value.tag() == Tag::Ref { value.resolve(self).clone() } else { value });
        }
        let it = caller.instruction();
        let next = match how & exit::GENERATOR {
            0 => self.deliver_result(caller, &it, frame.code(), how, value),
            _ => self.deliver_yielded(caller, &it, frame, value),
        };
        self.go_on(how, next)
    }

    pub(crate) fn deliver_result(
        &mut self,
        caller: FrameRef,
        it: &Instruction,
        callee: &Code,
        how: u8,
        mut value: Value,
    ) -> Result<usize> {
        let kept = if it.op == Op::Call { caller.slot(self, it.word(1).register()).take() } else { Value::UNSET };
        if value.tag() == Tag::Ref && !it.has(aux::RAW) {
            value = value.resolve(self).clone();
        }
        if how & exit::CONSTRUCTS != 0 {
            self.judge_initialiser(callee.language, std::mem::replace(&mut value, kept))?;
        } else if how & exit::ADMITS != 0 {
            value = caller.code().language.admit(self, callee.language, value)?;
            value = self.as_handed_by(Some(callee), value);
        }
        caller.assign(self, it.word(0).register(), value);
        Ok(it.next())
    }

    /// Moves the caller on after a frame has left. Machine code that is waiting is told how that went.
    pub(crate) fn go_on(&mut self, how: u8, next: Result<usize>) -> Result<Value> {
        let next = next.and_then(|next| self.serve().map(|()| self.frame.set_pc(next)));
        if how & exit::TO_COMPILED == 0 { next.map(|()| Value::UNSET) } else { Ok(Value::bool(next.is_ok())) }
    }
}
