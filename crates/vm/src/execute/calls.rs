//! Calling from an instruction, and returning to one.

use super::Step;
use crate::call::Started;
use crate::frame::{FrameRef, exit};
use crate::positional::Plain;
use crate::{Arguments, BindError, Bound, Code, Cx, Function, Generator, GeneratorState, Result, Type};
use creole_bytecode::{Instruction, Word, aux};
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

    /// Makes the call in the short way, if that applies.
    #[inline(always)]
    fn call_plainly(&mut self, frame: FrameRef, it: &Instruction) -> Result<Option<Step>> {
        let (from, register) = (frame.code().language, it.word(1).register());
        let mut callee = frame.raw(self, it.word(1)).clone();
        if let Some(class) =
            Type::of(&callee).filter(|_| callee.payload::<Function>().is_none() && callee.payload::<Bound>().is_none())
        {
            if Type::from_value(&callee).map(|class| self.constructor(class)).transpose()?.flatten().is_some() {
                return Ok(None);
            }
            callee = class.language.rules.callable(self, &callee)?;
            *frame.slot(self, register) = callee.clone();
        }
        let (mut has_receiver, mut words) = (self.has_receiver(frame, it), it.rest());
        let plain = Plain::of(from, &callee, usize::from(has_receiver) + words.len());
        let Some(plain) = plain.filter(|_| it.rest().all(|word| !frame.raw(self, word).resolve(self).is_unset()))
        else {
            return Ok(None);
        };
        self.push_plain(&plain, |cx| {
            let value = match std::mem::take(&mut has_receiver) {
                true => frame.slot(cx, register + 1).take(),
                false => words.next().map(|word| cx.read_raw(frame, word)).into(),
            };
            if value.tag().is_indirect() { value.resolve(cx).clone() } else { value }
        })?;
        if !plain.is_builtin() {
            return Ok(Some(Step::Entered));
        }
        let result = self.run_builtin()?;
        *frame.slot(self, register) = Value::UNSET;
        frame.assign(self, it.word(0).register(), result);
        Ok(Some(Step::Next))
    }

    #[inline(never)]
    pub(super) fn call_instruction(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        match if it.has(aux::SHAPED) { None } else { self.call_plainly(frame, it)? } {
            Some(step) => Ok(step),
            None => self.bind_and_call(frame, it),
        }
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
        if how & exit::GENERATOR != 0 {
            Generator::of_frame(frame).state.set(GeneratorState::Suspended);
        }
        self.frame = caller;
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
        let kept = caller.slot(self, it.word(1).register()).take();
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
