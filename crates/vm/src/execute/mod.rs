//! The whole meaning of every instruction. The hot loop does the common cases itself, and comes here for the rest.

mod calls;
mod loops;
mod members;

use crate::frame::FrameRef;
use crate::{Cx, Result, quick};
use creole_bytecode::{BinaryOp, Comparison, Instruction, Op, SitePlan, Tags, UnaryOp, Word, aux};
use creole_heap::{Cell, KeyRef, Kind, Str, Tag, Value};
use smallvec::SmallVec;

pub use loops::DICT_PARTS;

/// Where to go after an instruction.
enum Step {
    Next,
    Jump,
    /// A frame was pushed, and is about to start or go on.
    Entered,
    /// A frame was left; the value is that of [`Cx::execute`].
    Left(Value),
}

impl From<bool> for Step {
    fn from(jumps: bool) -> Self {
        if jumps { Self::Jump } else { Self::Next }
    }
}

impl Cx {
    /// Runs the current frame's instruction, and moves on. Gives unset, or the value for whoever called [`Cx::run`].
    #[inline(never)]
    pub(crate) fn execute(&mut self) -> Result<Value> {
        self.execute_with(true)
    }

    #[inline(always)]
    pub(crate) fn execute_with(&mut self, polls_loops: bool) -> Result<Value> {
        let frame = self.frame;
        let it = frame.instruction();
        match self.perform(frame, &it)? {
            Step::Next => {
                self.glance(crate::Glance::AfterWork);
                self.serve()?;
                frame.set_pc(it.next());
            }
            Step::Jump => {
                self.serve()?;
                frame.set_pc(it.target().expect("only branches jump"));
                if polls_loops && frame.pc() <= it.pc {
                    return self.arrive();
                }
            }
            Step::Entered if polls_loops => return self.arrive(),
            Step::Entered => {}
            Step::Left(value) => return Ok(value),
        }
        Ok(Value::UNSET)
    }

    /// An operand's value. An unset variable reads as null if `quiet`, and is the language's business if not.
    #[inline(always)]
    fn read_with(&mut self, frame: FrameRef, word: Word, quiet: bool) -> Result<Value> {
        let value = self.read_raw(frame, word);
        if value.is_unset() || value.tag().is_indirect() {
            self.read_through(frame, word, quiet, value)
        } else {
            Ok(value)
        }
    }

    #[inline(never)]
    fn read_through(&mut self, frame: FrameRef, word: Word, quiet: bool, value: Value) -> Result<Value> {
        let value = if value.tag().is_indirect() { value.resolve(self).clone() } else { value };
        if !value.is_unset() {
            return Ok(value);
        }
        match frame.code().proto.locals.get(word.register()).filter(|_| !quiet) {
            Some(name) => frame.code().language.rules.unset_variable(self, name),
            None => Ok(Value::NULL),
        }
    }

    #[inline]
    fn read(&mut self, frame: FrameRef, word: Word) -> Result<Value> {
        self.read_with(frame, word, false)
    }

    #[inline(always)]
    fn read_raw(&mut self, frame: FrameRef, word: Word) -> Value {
        if word.is_taken() { frame.slot(self, word.register()).take() } else { frame.raw(self, word).clone() }
    }

    fn read_rest(&mut self, frame: FrameRef, it: &Instruction) -> Result<SmallVec<[Value; 8]>> {
        it.rest().map(|word| self.read_with(frame, word, it.has(aux::QUIET))).collect()
    }

    /// Makes a variable a reference, and gives that.
    fn refer(&mut self, frame: FrameRef, word: Word) -> Value {
        Value::cell(Tag::Ref, frame.binding(self, word.register()).make_reference())
    }

    /// The cell of a variable, which gets one if it has none.
    fn share(&mut self, frame: FrameRef, word: Word) -> Cell {
        let register = frame.slot(self, word.register());
        if register.tag() != Tag::Var {
            *register = Value::cell(Tag::Var, Cell::new(register.take()));
        }
        register.as_cell().expect("a shared variable has a cell").clone()
    }

    /// Runs something on a variable's cell, without leaving the variable slower than it was.
    fn with_variable<T>(&mut self, frame: FrameRef, word: Word, work: impl FnOnce(&mut Cx, &Cell) -> T) -> T {
        let result = {
            let cell = self.share(frame, word);
            work(self, &cell)
        };
        let register = frame.slot(self, word.register());
        if let Some(cell) = register.as_cell().filter(|_| register.tag() == Tag::Var && register.count() == 1).cloned()
        {
            let contents = cell.raw_mut(self).take();
            *frame.slot(self, word.register()) = contents;
        }
        result
    }

    /// The value in a foreign place, for the running language: an array there is tied if that language sees views.
    fn view_of(&mut self, place: *mut Value) -> Option<Value> {
        // SAFETY: callers pass a register, slot or cell that they keep alive, and we hold the token.
        let tie =
            self.language().ties_arrays.then(|| unsafe { (*Value::end_of_chain(place, Tag::Ref)).make_tie() })??;
        Some(self.as_handed(Value::cell(Tag::DictView, tie)))
    }

    #[inline(always)]
    fn perform(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        let (code, quiet) = (frame.code(), it.has(aux::QUIET));
        let rules = code.language.rules;
        let result = match it.op {
            Op::Move | Op::Load => self.read_with(frame, it.word(1), quiet)?,
            Op::LoadInt => Value::int(it.int(1)),
            Op::Refer => self.refer(frame, it.word(1)),
            Op::Closure => {
                let captures = it.rest().map(|word| self.read_raw(frame, word)).collect();
                let inner = code.unit().code(self, it.index(1) as u32, code.scope)?;
                self.function(inner, captures)
            }
            Op::Admit => match self.view_of(frame.register(it.word(1).register())) {
                Some(view) => view,
                None => match self.read_with(frame, it.word(1), quiet)? {
                    value if crate::Language::may_change(&value) => rules.admit(self, value)?,
                    value => value,
                },
            },
            Op::Add | Op::Sub | Op::Mul | Op::Div | Op::And | Op::Xor | Op::Binary => {
                let (left, right) = (self.read(frame, it.word(1))?, self.read(frame, it.word(2))?);
                self.binary(frame, it, left, &right)?
            }
            Op::AddInt | Op::SubInt | Op::MulInt | Op::AndInt | Op::ShrInt | Op::RemInt => {
                let left = self.read(frame, it.word(1))?;
                self.binary(frame, it, left, &Value::int(it.int(2)))?
            }
            Op::Unary => {
                let (op, operand) = (UnaryOp::from_aux(it.aux), self.read(frame, it.word(1))?);
                let answer = quick::unary(self, op, &operand);
                self.noted(answer).map_or_else(|| rules.unary(self, op, &operand), Ok)?
            }
            Op::Join => self.join(frame, it)?,
            Op::Compare => self.compare(frame, it)?,
            Op::IsA => {
                let (value, class) = (self.read(frame, it.word(1))?, self.read(frame, it.word(2))?);
                quick::is_a(code.language, &value, &class).map_or_else(|| rules.is_a(self, &value, &class), Ok)?.into()
            }
            Op::Global => self.global(frame, it)?,
            Op::GlobalCell => {
                let SitePlan::Global(links) = &code.proto.sites[it.index(1)] else {
                    unreachable!("the unit is verified")
                };
                Value::cell(Tag::Var, self.linked_cells(code, it.index(1), links)[0].clone())
            }
            Op::Member => self.member(frame, it, false)?.0,
            Op::Element | Op::Item => {
                let container = self.read_with(frame, it.word(1), quiet)?;
                let key = self.read(frame, it.word(2))?;
                let find = if it.op == Op::Element { quick::element } else { quick::item };
                let answer = find(self, &container, &key).or_else(|| rules.quick_item(self, &container, &key, it.aux));
                self.noted(answer).map_or_else(|| rules.item(self, &container, &key, it.aux), Ok)?
            }
            Op::Pack => quick::pack(it.aux as u8, self.read_rest(frame, it)?.into_iter()),
            Op::Extension => self.extension(frame, it)?,
            _ => return self.perform_effect(frame, it),
        };
        frame.assign(self, it.word(0).register(), result);
        Ok(Step::Next)
    }

    /// The instructions that do not simply write their first operand.
    #[inline(always)]
    fn perform_effect(&mut self, frame: FrameRef, it: &Instruction) -> Result<Step> {
        let (code, when) = (frame.code(), it.has(aux::WHEN));
        let rules = code.language.rules;
        match it.op {
            Op::Clear => *frame.slot(self, it.word(0).register()) = Value::UNSET,
            Op::Unbind => *frame.binding(self, it.word(0).register()) = Value::UNSET,
            Op::Share => drop(self.share(frame, it.word(0))),
            Op::Bind => {
                let (cell, register) = (self.read_raw(frame, it.word(1)), it.word(0).register());
                *(if it.has(aux::RAW) { frame.slot(self, register) } else { frame.binding(self, register) }) = cell;
            }
            Op::Capture => *frame.slot(self, it.word(0).register()) = frame.closure().captures()[it.index(1)].clone(),
            Op::Jump => return Ok(Step::Jump),
            Op::Branch | Op::BranchInt => {
                let result = self.compare(frame, it)?;
                return Ok((self.truth(&result)? == when).into());
            }
            Op::BranchTruth => {
                let value = self.read(frame, it.word(1))?;
                let answer = quick::truth(self, &value);
                return Ok((self.noted(answer).map_or_else(|| rules.truth(self, &value), Ok)? == when).into());
            }
            Op::BranchTag => {
                let tags = Tags(it.word(2).0);
                let unset = tags.has(Tag::Unset) && frame.raw(self, it.word(1)).resolve(self).is_unset();
                let holds = unset || tags.has(self.read_with(frame, it.word(1), it.has(aux::QUIET))?.tag());
                return Ok((holds == when).into());
            }
            Op::BranchPlace => return self.takes_place(frame, it).map(Step::from),
            Op::SetGlobal => self.set_global(frame, it)?,
            Op::SetMember => self.set_member(frame, it)?,
            Op::Method => {
                let ((callee, receiver), pair) = (self.member(frame, it, true)?, it.word(0).register());
                *frame.slot(self, pair) = callee;
                *frame.slot(self, pair + 1) = receiver;
            }
            Op::SetElement | Op::PushElement => self.set_element(frame, it)?,
            Op::SetItem => {
                let (container, key) = (self.read(frame, it.word(0))?, self.read(frame, it.word(1))?);
                let value = self.read(frame, it.word(2))?;
                if let Some(value) = quick::set_item(self, &container, &key, value) {
                    rules.set_item(self, &container, Some(&key), value)?;
                }
            }
            Op::PushItem => {
                let (container, value) = (self.read(frame, it.word(0))?, self.read(frame, it.word(1))?);
                match container.as_list() {
                    Some(list) => list.push(self, value),
                    None => rules.set_item(self, &container, None, value)?,
                }
            }
            Op::Check => self.check(frame, it)?,
            Op::Call => return self.call_instruction(frame, it),
            Op::Return => {
                let value =
                    if it.has(aux::RAW) { self.read_raw(frame, it.word(0)) } else { self.read(frame, it.word(0))? };
                return self.leave(frame, value).map(Step::Left);
            }
            Op::Throw => {
                let value = self.read(frame, it.word(0))?;
                let exception = if it.has(aux::RAW) { value } else { rules.exception_for(self, value)? };
                return Err(self.raise(exception));
            }
            Op::Generate => {
                let generator = self.make_generator(it.next());
                return self.leave(frame, generator).map(Step::Left);
            }
            Op::Yield => {
                let value = self.read(frame, it.word(1))?;
                frame.assign(self, it.word(0).register(), Value::NULL);
                frame.set_pc(it.next());
                return self.leave_released(frame, value).map(Step::Left);
            }
            Op::Iterate => self.iterate(frame, it)?,
            Op::Count => return Ok(self.count(frame, it).into()),
            Op::Next | Op::NextPair => return self.advance(frame, it),
            _ => unreachable!("{:?} writes its first operand", it.op),
        }
        Ok(Step::Next)
    }

    /// A value's truth in the running language.
    #[inline]
    pub fn truth(&mut self, value: &Value) -> Result<bool> {
        quick::truth(self, value).map_or_else(|| self.language().rules.truth(self, value), Ok)
    }

    fn binary(&mut self, frame: FrameRef, it: &Instruction, mut left: Value, right: &Value) -> Result<Value> {
        let op = BinaryOp::from_aux(it.aux);
        if let (true, Some(_), Some(tail)) = (it.has(aux::JOINS), left.as_str(), right.as_str()) {
            self.reserve(left.as_str().map_or(0, |head| head.len()) + tail.len(), 1)?;
            if it.word(0) == it.word(1) {
                frame.assign(self, it.word(0).register(), Value::NULL);
            }
            left.as_str_mut().into_iter().for_each(|head| head.append(tail));
            return Ok(left);
        }
        let answer = frame.code().language.binary_quickly(self, it.aux, &left, right);
        self.noted(answer).map_or_else(|| self.language().rules.binary(self, op, it.has(aux::UPDATE), &left, right), Ok)
    }

    fn compare(&mut self, frame: FrameRef, it: &Instruction) -> Result<Value> {
        let (comparison, left) = (Comparison::from_aux(it.aux), self.read(frame, it.word(1))?);
        let right = if it.op == Op::BranchInt { Value::int(it.int(2)) } else { self.read(frame, it.word(2))? };
        let answer = frame.code().language.compare_quickly(self, comparison, &left, &right);
        match self.noted(answer) {
            Some(result) => Ok(result.into()),
            None => frame.code().language.rules.compare(self, comparison, &left, &right),
        }
    }

    fn join(&mut self, frame: FrameRef, it: &Instruction) -> Result<Value> {
        let mut parts = SmallVec::<[Str; 8]>::new();
        for word in it.rest() {
            let part = self.read(frame, word)?;
            parts.push(match part.kind() {
                Kind::Str(text) => text.clone(),
                Kind::Int(number) => Str::from_int(number),
                _ => frame.code().language.rules.text(self, &part)?,
            });
        }
        let mut parts = parts.into_iter();
        let (mut joined, more) =
            (parts.next().unwrap_or_default(), parts.as_slice().iter().map(|part| part.len()).sum());
        if it.rest().next() == Some(it.word(0)) {
            self.reserve(more, 1)?;
            frame.assign(self, it.word(0).register(), Value::NULL);
        } else {
            self.reserve(joined.len() + more, 1)?;
        }
        if more > 0 {
            joined.reserve(more);
            parts.for_each(|part| joined.append(&part));
        }
        Ok(joined.into())
    }

    fn set_element(&mut self, frame: FrameRef, it: &Instruction) -> Result<()> {
        let key = (it.op == Op::SetElement).then(|| self.read(frame, it.word(1))).transpose()?;
        let value = self.read(frame, it.word(if key.is_some() { 2 } else { 1 }))?;
        // SAFETY: the verifier has checked the register, and we hold the token while no guest code runs.
        let container = unsafe { &mut *Value::end_of_chain(frame.register(it.word(0).register()), Tag::Tie) };
        if let Some(array) = container.as_array_mut() {
            match key.as_ref().map(KeyRef::of) {
                None if array.next_key().is_some() => {
                    array.push(value);
                    return Ok(());
                }
                Some(Some(key)) => {
                    // SAFETY: as above; the old element is dropped after the last use of the array.
                    drop(unsafe { Value::end_of_chain(array.entry(key), Tag::Ref).replace(value) });
                    return Ok(());
                }
                _ => {}
            }
        }
        self.with_variable(frame, it.word(0), |cx, variable| {
            cx.language().rules.set_element(cx, variable, key.as_ref(), value)
        })
    }

    fn check(&mut self, frame: FrameRef, it: &Instruction) -> Result<()> {
        let (code, value) = (frame.code(), frame.raw(self, it.word(0)).resolve(self).clone());
        let SitePlan::Check(constraint, parameter) = &code.proto.sites[it.index(1)] else {
            unreachable!("the unit is verified")
        };
        let accepts = &code.sites()[it.index(1)].accepts;
        if !accepts.passes(&value) {
            let checked =
                code.language.rules.check(self, constraint, parameter.map(|index| index as usize), value.clone())?;
            if !checked.is(&value) {
                frame.assign(self, it.word(0).register(), checked);
            } else if !constraint.keywords.contains(&"static") {
                accepts.learn(&value);
            }
        }
        Ok(())
    }

    fn extension(&mut self, frame: FrameRef, it: &Instruction) -> Result<Value> {
        let (extension, mut words) = (frame.code().unit().extensions[it.index(1)], it.rest());
        let variable = it.has(aux::RAW).then(|| words.next()).flatten();
        let mut arguments: SmallVec<[Value; 8]> = variable.iter().map(|_| Value::UNSET).collect();
        for word in words {
            let keeps_reference = it.has(aux::PLACES) && word.is_taken();
            arguments.push(if keeps_reference {
                self.read_raw(frame, word)
            } else {
                self.read_with(frame, word, it.has(aux::QUIET))?
            });
        }
        if arguments.len() < extension.parameters.len() {
            arguments.resize(extension.parameters.len(), Value::UNSET);
        }
        let Some(variable) = variable else {
            self.asker = Some(frame.code());
            let quick = extension.quick.filter(|_| !it.has(aux::PLACES));
            let answer = quick.map(|quick| quick(self, crate::Lent::new(&arguments[..it.rest().len()])));
            let answer = answer.and_then(|answer| self.noted(Some(answer).filter(|it| !it.is_unset())));
            return answer.map_or_else(|| (extension.run)(self, &arguments), Ok);
        };
        let result = self.with_variable(frame, variable, |cx, cell| {
            arguments[0] = Value::cell(Tag::Var, cell.clone());
            let result = (extension.run)(cx, &arguments);
            arguments.clear();
            result
        });
        if variable.is_taken() {
            *frame.slot(self, variable.register()) = Value::UNSET;
        }
        result
    }
}
