//! Loops. Their three registers hold a subject, a position and a detail; or a number, its bound and its step.

use super::Step;
use crate::frame::FrameRef;
use crate::{Cx, Fault, Generator, GeneratorState, Language, LoopStart, Part, Result, Type};
use creole_bytecode::{Instruction, Op};
use creole_heap::{Kind, Str, Tag, Tuple, Value};

/// A dict's detail is its length times this, plus the part that the loop takes.
pub const DICT_PARTS: i64 = 4;

struct Taken {
    key: Option<Value>,
    value: Value,
    position: usize,
}

impl Cx {
    /// The length of a container that must keep it while a loop goes through it.
    fn guarded_length(&self, subject: &Value) -> Option<i64> {
        match subject.kind() {
            Kind::Dict(dict) => Some(dict.len(self) as i64),
            Kind::DictView(view) => Some(view.get(self).as_array()?.len() as i64),
            _ => None,
        }
    }

    fn start_loop(&mut self, frame: FrameRef, first: usize, start: LoopStart, by_pairs: bool) {
        let (subject, position, detail) = match start {
            LoopStart::Count { start, stop, step } => (Value::int(start), stop, step),
            LoopStart::Paired { sequences, pairing, .. } if by_pairs => (sequences, 0, pairing as i64),
            LoopStart::Paired { iterator, .. } => (iterator, 0, Part::Values as i64),
            LoopStart::Over(subject, part) => {
                let length = self.guarded_length(&subject).unwrap_or(0);
                (subject, 0, length * DICT_PARTS + part as i64)
            }
        };
        *frame.slot(self, first) = subject;
        *frame.slot(self, first + 1) = position.into();
        *frame.slot(self, first + 2) = detail.into();
    }

    pub(super) fn iterate(&mut self, frame: FrameRef, it: &Instruction) -> Result<()> {
        let subject = self.read(frame, it.word(1))?;
        let start = match subject.tag() {
            Tag::Array | Tag::List | Tag::Tuple | Tag::ListView => LoopStart::Over(subject, Part::Values),
            _ => frame.code().language.rules.iterate(self, subject)?,
        };
        self.start_loop(frame, it.word(0).register(), start, it.has(creole_bytecode::aux::PAIRS));
        Ok(())
    }

    pub(super) fn count(&mut self, frame: FrameRef, it: &Instruction) -> bool {
        let bounds: Option<Vec<_>> = it.rest().map(|word| frame.raw(self, word).resolve(self).as_int()).collect();
        let start =
            match bounds.as_deref().filter(|_| Type::from_value(frame.raw(self, it.word(2))).is_some_and(Type::counts))
            {
                Some(&[stop]) => LoopStart::Count { start: 0, stop, step: 1 },
                Some(&[start, stop]) => LoopStart::Count { start, stop, step: 1 },
                Some(&[start, stop, step]) if step != 0 => LoopStart::Count { start, stop, step },
                _ => return false,
            };
        *frame.slot(self, it.word(2).register()) = Value::UNSET;
        self.start_loop(frame, it.word(1).register(), start, false);
        true
    }

    /// The next element of a container or a string, or the next value of an iterator.
    fn take_next(&mut self, subject: &Value, position: usize, detail: i64, keyed: bool) -> Result<Option<Taken>> {
        let indexed = |value: Value| Taken { key: None, value, position: position + 1 };
        let entry = |position: usize, key: Value, value: &Value| match detail % DICT_PARTS {
            0 => Taken { key: None, value: key, position: position + 1 },
            1 if !keyed => Taken { key: None, value: value.clone(), position: position + 1 },
            _ => Taken { key: Some(key), value: value.clone(), position: position + 1 },
        };
        if self.guarded_length(subject).is_some_and(|length| length != detail / DICT_PARTS) {
            return Err(self.fault(Fault::ResizedDuringLoop));
        }
        let array = subject.as_cell().map_or(subject, |view| view.get(self)).as_array();
        Ok(match (subject.kind(), array) {
            (Kind::ListView(_), Some(array)) if !array.is_list() => return Err(self.fault(Fault::NoLongerList)),
            (_, Some(array)) => array.at(position).map(|(at, key, value)| entry(at, key.into(), value.resolve(self))),
            (Kind::List(_) | Kind::Tuple(_), _) if detail >= crate::Pairing::Numbered as i64 => {
                crate::quick::pair_at(self, subject, position, detail)
                    .map(|(first, second)| Taken { key: Some(Value::clone(&first)), ..indexed(second.clone()) })
            }
            (Kind::List(list), _) => list.items(self).get(position).cloned().map(indexed),
            (Kind::Tuple(tuple), _) => tuple.get(position).cloned().map(indexed),
            (Kind::Str(text), _) => text
                .char_at(position)
                .map(|(code, position)| Taken { position, ..indexed(Str::from_code_point(code).into()) }),

            (Kind::Dict(dict), _) => dict.at(self, position).map(|(at, key, value)| entry(at, key.clone(), value)),
            (Kind::Object(iterator), _) => {
                let rules = Type::of_object(iterator).ruler.rules;
                let Some(value) = rules.next(self, subject)? else { return Ok(None) };
                Some(Taken { key: if keyed { rules.current_key(self, subject)? } else { None }, ..indexed(value) })
            }
            _ => None,
        })
    }

    pub(super) fn advance(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        let (first, language) = (it.word(1).register(), frame.code().language);
        let number_at = |offset: usize| frame.registers(self)[first + offset].as_int().unwrap_or(0);
        let (subject, position, detail) = (frame.registers(self)[first].clone(), number_at(1), number_at(2));
        if let Some(number) = subject.as_int() {
            let goes_on = if detail > 0 { number < position } else { number > position };
            if goes_on {
                *frame.slot(self, first) = number.saturating_add(detail).into();
                self.deliver(frame, it, language, None, subject)?;
            }
            return Ok(goes_on.into());
        }
        if let Some(generator) = subject.payload::<Generator>() {
            match generator.state() {
                GeneratorState::Running => return Err(self.fault(Fault::GeneratorRunning)),
                GeneratorState::Finished => *frame.slot(self, first) = Value::UNSET,
                _ => return self.enter_generator(generator, 0).map(|()| Step::Entered),
            }
            return Ok(Step::Next);
        }
        let keyed = it.op == Op::NextPair && language.keyed_loops;
        if !keyed && Type::of(&subject).is_some_and(|class| class.ruler == language) {
            let Some(value) = language.rules.next(self, &subject)? else {
                *frame.slot(self, first) = Value::UNSET;
                return Ok(Step::Next);
            };
            match it.op {
                Op::Next => frame.assign(self, it.word(2).register(), value),
                _ => self.deliver(frame, it, language, None, value)?,
            }
            return Ok(Step::Jump);
        }
        let Some(mut taken) = self.take_next(&subject, position as usize, detail, keyed)? else {
            *frame.slot(self, first) = Value::UNSET;
            return Ok(Step::Next);
        };
        *frame.slot(self, first + 1) = taken.position.into();
        let key = taken.key.or_else(|| keyed.then(|| position.into()));
        let keeper = self.keeper(&subject).unwrap_or(language);
        if language.ties_arrays
            && taken.value.tag() == Tag::Array
            && let Some(tie) = subject.as_cell().and_then(|view| view.tie_element(self, taken.position - 1))
        {
            taken.value = Value::cell(Tag::DictView, tie);
        }
        match subject.as_cell().is_some_and(|view| view.is_listing()) && keeper != language {
            true => {
                let value = language.admit(self, keeper, taken.value)?.into_listing_view(self);
                let key = key.map(|key| language.admit(self, keeper, key)).transpose()?;
                self.deliver(frame, it, language, key, value)?;
            }
            false => self.deliver(frame, it, keeper, key, taken.value)?,
        }
        Ok(Step::Jump)
    }

    /// Gives a loop what the generator in a frame has yielded, and says where the loop goes on.
    pub(super) fn deliver_yielded(
        &mut self,
        caller: FrameRef,
        it: &Instruction,
        frame: FrameRef,
        value: Value,
    ) -> Result<usize> {
        let mut key = None;
        if it.op == Op::NextPair && caller.code().language.keyed_loops {
            let count = caller.slot(self, it.word(1).register() + 1);
            let position = std::mem::replace(count, Value::int(count.as_int().unwrap_or(0) + 1));
            key = Some(Generator::of_frame(frame).current(self).map_or(position, |(key, _)| key.clone()));
        }
        let (from, to) = (frame.code().language, caller.code().language);
        let value = if from == to {
            value
        } else {
            to.admit(self, from, value).map(|value| self.as_handed_by(Some(frame.code()), value))?
        };
        self.deliver(caller, it, to, key, value)?;
        Ok(it.target().expect("a loop jumps"))
    }

    fn deliver(
        &mut self,
        frame: FrameRef,
        it: &Instruction,
        from: &Language,
        key: Option<Value>,
        value: Value,
    ) -> Result<()> {
        let language = frame.code().language;
        let (key, value) =
            (key.map(|key| language.admit(self, from, key)).transpose()?, language.admit(self, from, value)?);
        let (first, second) = match (it.op, key) {
            (Op::Next, None) => (value, None),
            (Op::Next, Some(key)) => (Tuple::new([key, value]).into(), None),
            (_, Some(key)) => (key, Some(value)),
            (_, None) => match value.as_tuple().map(|pair| &pair[..]) {
                Some([first, second]) => (first.clone(), Some(second.clone())),
                _ => language.rules.split_pair(self, value).map(|(first, second)| (first, Some(second)))?,
            },
        };
        frame.assign(self, it.word(2).register(), first);
        second.into_iter().for_each(|second| frame.assign(self, it.word(3).register(), second));
        Ok(())
    }
}
